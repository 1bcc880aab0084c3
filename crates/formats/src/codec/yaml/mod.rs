//! YAML that keeps the digits of its numbers, its tags, and the quotes of what is ambiguous without them.
//!
//! It is read from the parser's events, because a serde reader would round numbers.
//!
//! ```
//! use setwise_formats::codec::yaml;
//!
//! let text = "countries:\n  - NO\n  - \"no\"\nbucket: !Ref logs\nrate: 1.50\n";
//! assert_eq!(yaml::encode(yaml::decode(text)?.view()), text);
//! # Ok::<(), setwise_formats::ReadError>(())
//! ```

mod lookahead;
mod read;
mod write;

use setwise_model::Value;

pub use read::decode;
pub use write::encode;
pub(crate) use write::encode_like;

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
