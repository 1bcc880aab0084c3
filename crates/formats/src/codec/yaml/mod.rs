//! YAML, read from the parser's events, because a serde reader would round numbers.

mod read;
mod write;

use setwise_model::Value;

pub(crate) use read::decode;
pub(crate) use write::encode;

/// Reads one YAML document; `None` if the text is not one. It fits `Options::yaml_reader` of setwise-diff.
pub fn parse_yaml(text: &str) -> Option<Value> {
    decode(text).ok()
}

/// Whether some YAML reader takes this text, without quotes, for something other than a string.
fn is_ambiguous(text: &str) -> bool {
    let words = [
        "y", "n", "yes", "no", "on", "off", "true", "false", "null", "~", "<<", "=", ".inf", "-.inf",
        "+.inf", ".nan",
    ];
    let is_numeric = |c: char| c.is_ascii_hexdigit() || "xXoOTtZ_.:+- ".contains(c);
    words.iter().any(|word| text.eq_ignore_ascii_case(word))
        || text.trim_start_matches(['+', '-', '.']).starts_with(|c: char| c.is_ascii_digit())
            && text.chars().all(is_numeric)
            && text.matches('.').count() <= 1
}
