//! What the name of a field suggests, whatever the resource.

use crate::fingerprint::mix;

const NAMES: [&str; 5] = ["name", "key", "sid", "identifier", "id"];
const SUFFIXES: [&str; 8] = ["_name", "Name", "_id", "Id", "ID", "_key", "Key", "_identifier"];

/// Which of the lower-case `words` the text is, in any case. The first letter rules out nearly all.
#[inline(always)]
pub fn position_among(words: &[&str], text: &str) -> Option<usize> {
    let first = text.bytes().next()?.to_ascii_lowercase();
    words.iter().position(|word| word.as_bytes()[0] == first && text.eq_ignore_ascii_case(word))
}

/// How much a field's name suggests an identity; lower is more. `None` if it does not.
pub fn name_rank(field: &str) -> Option<usize> {
    let whole = position_among(&NAMES, field);
    whole.or_else(|| SUFFIXES.iter().any(|suffix| field.ends_with(suffix)).then_some(NAMES.len()))
}

/// Whether the field is called `name` or the like. One like `subnet_id` may as well refer to something else.
pub(super) fn is_own_name(field: &str) -> bool {
    position_among(&NAMES, field).is_some()
}

/// Whether the field is named after the elements of its array, as `origin_id` is in `origin` and `ruleName` in
/// `rules`. `array` is the [`noun_hash`] of the array's name.
pub(super) fn is_named_after(field: &str, array: u64) -> bool {
    let mut stems = SUFFIXES.iter().filter_map(|suffix| field.strip_suffix(suffix));
    stems.any(|stem| noun_hash(stem) == array)
}

/// Equal for a noun in the singular and the plural, in snake case and in camel case.
pub(crate) fn noun_hash(noun: &str) -> u64 {
    let stem = noun.trim_end_matches(['s', 'e']).trim_end_matches(['i', 'y']);
    let letters = stem.bytes().filter(u8::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase());
    letters.fold(0, |hash, letter| mix(hash, letter.into()))
}

/// Whether a field tells where an element stands, and so is apt to pass from one element to another.
pub fn is_positional(field: &str) -> bool {
    let names = ["priority", "order", "position", "index", "sequence", "precedence", "rank"];
    let numbered = ["rule_no", "ruleno", "rule_number", "rulenumber", "rule_sequence", "rulesequence"];
    position_among(&names, field).is_some() || position_among(&numbered, field).is_some()
}

/// Whether a field says whom an element is for, as in a grant.
pub(super) fn is_principal(field: &str) -> bool {
    let field = field.to_ascii_lowercase();
    let stem = field.trim_end_matches("arn").trim_end_matches("id").trim_end_matches('_');
    ["principal", "grantee", "member", "email", "user", "account"].iter().any(|word| stem.ends_with(word))
}

/// Whether a field says where an element is drawn, as a dashboard's tiles do. A place passes on like a rank.
pub(super) fn is_coordinate(field: &str) -> bool {
    position_among(&["x", "y", "xpos", "ypos", "x_pos", "y_pos", "row", "column", "col"], field).is_some()
}

/// What one of an element's own fields holds, to judge by its name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Port,
    Setting,
    Name,
    Other,
}

impl Role {
    pub(super) fn of(field: &str) -> Self {
        if is_port(field) {
            Self::Port
        } else if is_setting(field) {
            Self::Setting
        } else if name_rank(field).is_some() {
            Self::Name
        } else {
            Self::Other
        }
    }
}

fn is_port(field: &str) -> bool {
    let field = field.strip_suffix('s').unwrap_or(field);
    field == "port" || field.ends_with("_port") || field.ends_with("Port")
}

/// Whether the field says how an element behaves, and not which one it is. Unrelated elements often agree in
/// such a field, be it an enumeration or a stock description.
fn is_setting(field: &str) -> bool {
    #[rustfmt::skip]
    const LAST_WORDS: [&str; 26] = [
        "access", "action", "behavior", "class", "comment", "description", "direction", "effect", "format", "level",
        "mode", "operator", "permission", "policy", "protocol", "region", "role", "scheme", "scope", "state", "status",
        "strategy", "tier", "type", "unit", "version",
    ];
    let start = field.bytes().rposition(|byte| byte == b'_' || byte.is_ascii_uppercase()).unwrap_or(0);
    let last_word = field[start..].strip_prefix('_').unwrap_or(&field[start..]);
    position_among(&LAST_WORDS, last_word).is_some()
}

/// For one end of a range, such as `from_port` or `toPort`, what the names of both ends have in common.
pub(super) fn range_of(field: &str) -> Option<&str> {
    let mut rests =
        ["from", "to", "From", "To", "start", "end"].iter().filter_map(|end| field.strip_prefix(end));
    rests.find(|rest| {
        rest.is_empty() || rest.starts_with(|next: char| next == '_' || next.is_ascii_uppercase())
    })
}
