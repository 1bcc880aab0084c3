use setwise_model::{Kind, Mark, Value, ValueRef};

use super::is_ambiguous;

/// Block style. What was ambiguous and unquoted stays so, and so means the same to the next reader.
pub(crate) fn encode(value: ValueRef<'_>) -> String {
    let mut out = String::new();
    node(&mut out, value, 0, true);
    out.trim_start_matches([' ', '\n']).to_owned()
}

/// Writes what follows a `key:` or a `-`, with its line break. After a `-` a collection starts on the same line.
fn node(out: &mut String, value: ValueRef<'_>, indent: usize, is_inline: bool) {
    if let Some(tagged) =
        value.children().next().filter(|_| value.has(Mark::Tagged) && value.children().len() == 1)
    {
        out.extend([" ", tagged.key()]);
        return node(out, tagged, indent, false);
    }
    if value.children().len() == 0 {
        let text = value
            .as_str()
            .map_or_else(|| value.reveal(), |text| scalar(text, value.has(Mark::Unquoted), indent));
        return out.extend([" ", &text, "\n"]);
    }
    out.push(if is_inline { ' ' } else { '\n' });
    for (index, child) in value.children().enumerate() {
        if index > 0 || !is_inline {
            out.push_str(&" ".repeat(indent));
        }
        match value.kind() {
            Kind::Array => out.push('-'),
            _ => out.extend([&one_line(child.key(), child.has(Mark::UnquotedKey)), ":"]),
        }
        node(out, child, indent + 2, value.kind() == Kind::Array);
    }
}

fn is_printable(c: char) -> bool {
    !c.is_control() && !matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn scalar(text: &str, is_unquoted: bool, indent: usize) -> String {
    let body = text.strip_suffix('\n').unwrap_or(text);
    let is_literal = text.contains('\n')
        && indent > 0
        && body.trim() == body
        && !body.is_empty()
        && body.split('\n').all(|line| line.chars().all(is_printable) && !line.ends_with(' '));
    if !is_literal {
        return one_line(text, is_unquoted);
    }
    let lines = body
        .split('\n')
        .map(|line| if line.is_empty() { "\n".to_owned() } else { format!("\n{:indent$}{line}", "") });
    lines.fold(if text.ends_with('\n') { "|" } else { "|-" }.to_owned(), |all, line| all + &line)
}

fn one_line(text: &str, is_unquoted: bool) -> String {
    let is_plain = text.starts_with(|c: char| c.is_alphanumeric() || "/_$^(".contains(c))
        && text.chars().all(is_printable)
        && !(text.ends_with([' ', ':']) || text.contains(": ") || text.contains(" #") || is_ambiguous(text));
    if is_plain || is_unquoted {
        return text.to_owned();
    }
    let quoted = Value::from(text).to_string();
    quoted
        .chars()
        .map(|c| if is_printable(c) { c.to_string() } else { format!("\\u{:04x}", u32::from(c)) })
        .collect()
}
