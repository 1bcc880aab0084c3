//! The addresses of resources, such as `module.net["eu"].aws_subnet.private[0]`.

use setwise_model::{Kind, ValueRef};

/// What an address names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mode {
    Managed,
    Data,
    /// Opened for one run, and in no state. It has no values, and never changes anything.
    Ephemeral,
    Action,
}

impl Mode {
    /// From a file's `mode`, or from the word that an address has before its type.
    pub(super) fn named(word: Option<&str>) -> Self {
        match word {
            Some("data") => Self::Data,
            Some("ephemeral") => Self::Ephemeral,
            Some("action") => Self::Action,
            _ => Self::Managed,
        }
    }

    fn prefix(self) -> &'static str {
        match self {
            Self::Managed => "",
            Self::Data => "data.",
            Self::Ephemeral => "ephemeral.",
            Self::Action => "action.",
        }
    }
}

/// The names in an address, without instance keys: `module.a["x.y"].t.n[0]` gives `module`, `a`, `t`, `n`.
pub(super) fn names(address: &str) -> Vec<&str> {
    let mut names = Vec::new();
    let mut rest = address;
    while !rest.is_empty() {
        let (name, after) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
        names.push(name);
        rest = after_next_dot(after);
    }
    names
}

/// What follows the first dot that is outside any quoted key.
fn after_next_dot(text: &str) -> &str {
    let mut in_string = false;
    let mut is_escaped = false;
    for (offset, byte) in text.bytes().enumerate() {
        if byte == b'"' && !is_escaped {
            in_string = !in_string;
        } else if byte == b'.' && !in_string {
            return &text[offset + 1..];
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    ""
}

pub(super) fn type_and_mode(address: &str) -> (&str, Mode) {
    let names = names(address);
    let mut rest = &names[..];
    while let ["module", _, inner @ ..] = rest {
        rest = inner;
    }
    match rest {
        [word @ ("data" | "ephemeral" | "action"), type_name, _, ..] => (type_name, Mode::named(Some(word))),
        _ => (rest.first().copied().unwrap_or_default(), Mode::Managed),
    }
}

/// The type of the managed resource at a Terraform address. `None` for a data source and the like.
pub fn terraform_type_of(address: &str) -> Option<&str> {
    let (type_name, mode) = type_and_mode(address);
    (mode == Mode::Managed).then_some(type_name)
}

pub(super) fn is_module(address: &str) -> bool {
    names(address).chunks(2).all(|step| step[0] == "module")
}

/// An address without its instance key.
pub(super) fn join(module: Option<&str>, mode: Mode, type_name: &str, name: &str) -> String {
    match module {
        Some(module) => format!("{module}.{}{type_name}.{name}", mode.prefix()),
        None => format!("{}{type_name}.{name}", mode.prefix()),
    }
}

/// How an address ends for an instance key: `["a"]`, `[0]`, or with nothing.
pub(super) fn instance(key: Option<ValueRef<'_>>) -> String {
    match key {
        Some(key) if key.kind() != Kind::Null => {
            format!("[{}]", key.as_str().map_or_else(|| key.to_string(), quote))
        }
        _ => String::new(),
    }
}

/// A string in HCL's quotes. Its escapes are not JSON's.
fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for (offset, c) in text.char_indices() {
        match c {
            '\n' => quoted.push_str("\\n"),
            '\r' => quoted.push_str("\\r"),
            '\t' => quoted.push_str("\\t"),
            '"' | '\\' => quoted.extend(['\\', c]),
            // These would start a template.
            '$' | '%' if text[offset + 1..].starts_with('{') => quoted.extend([c, c]),
            _ if is_printable(c) => quoted.push(c),
            '\0'..='\u{ffff}' => quoted.push_str(&format!("\\u{:04x}", u32::from(c))),
            _ => quoted.push_str(&format!("\\U{:08x}", u32::from(c))),
        }
    }
    quoted + "\""
}

/// Go prints letters, marks, numbers, punctuation, symbols and the plain space. Rust's `escape_debug`
/// leaves the same characters alone, provided that a combining mark has a letter before it.
fn is_printable(c: char) -> bool {
    if c.is_ascii() {
        return !c.is_ascii_control();
    }
    format!("a{c}").escape_debug().count() == 2
}

/// Terraform 0.11 writes `aws_instance.web.0` for `aws_instance.web[0]`.
pub(super) fn from_flat_id(id: &str) -> String {
    match id.rsplit_once('.') {
        Some((name, index)) if name.contains('.') && index.parse::<u32>().is_ok() => {
            format!("{name}[{index}]")
        }
        _ => id.to_owned(),
    }
}

/// Sorts as `show -json` does: by module, data sources first, then by name, with indexes as numbers.
#[cfg(feature = "saved-plan")]
pub(super) fn order(address: &str) -> (usize, String) {
    let depth = names(address).chunks(2).take_while(|step| step[0] == "module").count();
    let padded =
        address.split_inclusive(['[', ']']).map(|part| match part.strip_suffix(']').map(str::parse::<u32>) {
            Some(Ok(index)) => format!("{index:010}]"),
            _ => part.to_owned(),
        });
    // A dot must sort before anything that a longer name goes on with.
    let key = padded.collect::<String>().replace(['.', '['], "\u{1}");
    let (_, mode) = type_and_mode(address);
    (depth, if mode == Mode::Data { key.replacen("data\u{1}", "\0", 1) } else { key })
}

/// What stands before the type in the address of a managed resource: `module.a["x"].` or nothing.
pub(super) fn module_prefix(address: &str) -> &str {
    let names = names(address);
    let own = names.len().checked_sub(2).map_or(address, |index| names[index]);
    // The names are slices of the address.
    &address[..own.as_ptr().addr() - address.as_ptr().addr()]
}
