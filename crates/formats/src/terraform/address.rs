/// The names in an address, without instance keys: `module.a["x.y"].t.n[0]` gives `module`, `a`, `t`, `n`.
pub(super) fn names(address: &str) -> Vec<&str> {
    let (mut names, mut rest) = (Vec::new(), address);
    while !rest.is_empty() {
        let (name, after) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
        names.push(name);
        let (mut in_string, mut is_escaped) = (false, false);
        let dot = after.find(|c| {
            in_string ^= c == '"' && !is_escaped;
            is_escaped = c == '\\' && !is_escaped;
            c == '.' && !in_string
        });
        rest = dot.map_or("", |dot| &after[dot + 1..]);
    }
    names
}

/// The type in an address, and whether it is that of a data source.
pub(super) fn type_of(address: &str) -> (&str, bool) {
    let names = names(address);
    let mut rest = &names[..];
    while let ["module", _, inner @ ..] = rest {
        rest = inner;
    }
    match rest {
        ["data", type_name, _, ..] => (type_name, true),
        _ => (rest.first().copied().unwrap_or_default(), false),
    }
}

/// An address without its instance key.
pub(super) fn join(module: Option<&str>, is_data: bool, type_name: &str, name: &str) -> String {
    [module, is_data.then_some("data"), Some(type_name), Some(name)]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(".")
}

/// Terraform 0.11 writes `aws_instance.web.0` for `aws_instance.web[0]`.
pub(super) fn from_legacy(id: &str) -> String {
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
    (depth, if type_of(address).1 { key.replacen("data\u{1}", "\0", 1) } else { key })
}
