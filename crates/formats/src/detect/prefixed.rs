//! The prefixes that wrappers put before a tool's lines.

use std::borrow::Cow;

use anstream::adapter::strip_str;

/// How many objects may be printed at once. The lines of one that is given up are refused as remnants.
const MAX_OPEN: usize = 64;

pub(super) fn without_colours(text: &str) -> Cow<'_, str> {
    if text.contains('\x1b') { Cow::Owned(strip_str(text).to_string()) } else { Cow::Borrowed(text) }
}

/// The unit that Terragrunt names in a prefix, as `[name]` or as `prefix=name`.
pub(super) fn unit_name(prefix: &str) -> Option<String> {
    let prefix = without_colours(prefix);
    if let Some((_, rest)) = prefix.split_once('[')
        && let Some((name, _)) = rest.split_once(']')
    {
        return Some(name.to_owned());
    }
    prefix.split(' ').find_map(|word| word.strip_prefix("prefix=")).map(str::to_owned)
}

/// Whether a tool's own output starts right after this prefix.
pub(super) fn is_before_output(prefix: &str) -> bool {
    prefix.ends_with("] ") || prefix.contains("STDOUT") && without_colours(prefix).ends_with(": ")
}

/// Whether the prefix makes what follows a value in YAML: it is an indentation, a dash, or a key.
pub(super) fn is_inside_yaml(prefix: &str) -> bool {
    let key = prefix.trim_start_matches([' ', '-']);
    !prefix.is_empty()
        && (key.is_empty() || key.strip_suffix(": ").is_some_and(|key| !key.contains([' ', '['])))
}

/// An indented object whose last line has not come yet.
struct OpenObject<'t> {
    prefix: &'t str,
    text: String,
}

/// Joins an indented object that has a prefix on every line into its last line. Other lines stay in place.
pub(super) fn join(text: &str) -> Cow<'_, str> {
    if !(text.contains(" {\n") || text.contains(" {\r\n")) {
        return Cow::Borrowed(text);
    }
    let mut joined = String::new();
    // Parallel runs interleave their lines.
    let mut open: Vec<OpenObject<'_>> = Vec::new();
    let mut lines = text.lines().peekable();
    while let Some(line) = lines.next() {
        // An object that only starts behind a prefix goes on with a key.
        let goes_on_bare = lines.peek().is_some_and(|next| next.trim_start().starts_with('"'));
        if let Some(index) = open.iter().position(|object| has_prefix(line, object.prefix)) {
            let content = &line[open[index].prefix.len()..];
            open[index].text.push_str(content);
            if content.starts_with('}') {
                joined.push_str(&open.remove(index).text);
            }
        } else if let Some(prefix) = line.strip_suffix('{')
            && may_be_prefix(prefix)
            && open.len() < MAX_OPEN
            && !goes_on_bare
        {
            open.push(OpenObject { prefix, text: line.to_owned() });
        } else {
            joined.push_str(line);
        }
        joined.push('\n');
    }
    for unfinished in open {
        joined.push_str(&unfinished.text);
        joined.push('\n');
    }
    Cow::Owned(joined)
}

fn may_be_prefix(text: &str) -> bool {
    text.ends_with(' ') && !text.starts_with([' ', '\t']) && !text.contains(['"', '{', '='])
}

/// Prefixes differ in their timestamps, so any digit stands for any other.
fn has_prefix(line: &str, prefix: &str) -> bool {
    let is_alike = |(a, b): (u8, u8)| a == b || a.is_ascii_digit() && b.is_ascii_digit();
    line.get(..prefix.len()).is_some_and(|own| prefix.bytes().zip(own.bytes()).all(is_alike))
}
