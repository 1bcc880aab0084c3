//! The names of tags.

use saphyr_parser::Tag;

/// The signs that any tag may have without an escape, beside letters and digits.
const SIGNS: &str = "-#;/?:@&=+$_.~*'()";
/// The further signs of a tag between `!<` and `>`.
const VERBATIM_SIGNS: &str = ",![]";

/// Whether a collection's tag says more than that it is one. A tag such as CloudFormation's `!If` is data.
pub(super) fn is_data(tag: &Tag) -> bool {
    !matches!(&*tag_name(tag), "!" | "!!map" | "!!seq")
}

/// The shortest way to write the tag.
pub(super) fn tag_name(tag: &Tag) -> String {
    let whole = format!("{}{}", tag.handle, tag.suffix);
    match whole.strip_prefix("tag:yaml.org,2002:") {
        Some(type_name) if !type_name.is_empty() => format!("!!{}", escaped(type_name, "")),
        _ if whole == "!" => whole,
        _ if tag.handle == "!" => format!("!{}", escaped(&tag.suffix, "")),
        _ => format!("!<{}>", escaped(&whole, VERBATIM_SIGNS)),
    }
}

/// Puts back the percent escapes that the parser has resolved.
fn escaped(text: &str, further_signs: &str) -> String {
    let mut written = String::new();
    for character in text.chars() {
        if character.is_ascii_alphanumeric() || SIGNS.contains(character) || further_signs.contains(character)
        {
            written.push(character);
            continue;
        }
        // The parser does not decode UTF-8: it makes a code of the bytes as they stand, and takes at most two.
        let [.., first, last] = u32::from(character).to_be_bytes();
        if first != 0 {
            written.push_str(&format!("%{first:02X}"));
        }
        written.push_str(&format!("%{last:02X}"));
    }
    written
}
