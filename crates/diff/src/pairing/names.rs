//! What the name of a field suggests, whatever the resource.

const NAMES: [&str; 5] = ["name", "key", "sid", "identifier", "id"];
const SUFFIXES: [&str; 8] = ["_name", "Name", "_id", "Id", "ID", "_key", "Key", "_identifier"];

/// How much a field's name suggests an identity; lower is more. `None` if it does not.
pub(crate) fn name_rank(field: &str) -> Option<usize> {
    let whole = NAMES.iter().position(|name| field.eq_ignore_ascii_case(name));
    whole.or_else(|| SUFFIXES.iter().any(|suffix| field.ends_with(suffix)).then_some(NAMES.len()))
}

/// Whether the field is called `name` or the like. One like `subnet_id` may as well refer to something else.
pub(super) fn is_own_name(field: &str) -> bool {
    NAMES.iter().any(|name| field.eq_ignore_ascii_case(name))
}

/// Whether a field tells where an element stands, and so is apt to pass from one element to another.
pub(crate) fn is_positional(field: &str) -> bool {
    let names = ["priority", "order", "position", "index", "sequence", "precedence", "rank"];
    let numbered = ["rule_no", "ruleNo", "rule_number", "ruleNumber", "rule_sequence", "ruleSequence"];
    names.iter().chain(&numbered).any(|name| field.eq_ignore_ascii_case(name))
}

pub(super) fn is_port(field: &str) -> bool {
    let field = field.strip_suffix('s').unwrap_or(field);
    field == "port" || field.ends_with("_port") || field.ends_with("Port")
}

/// Whether the field is free text for people, which is often the same stock phrase everywhere.
pub(super) fn is_remark(field: &str) -> bool {
    field.eq_ignore_ascii_case("description") || field.eq_ignore_ascii_case("comment")
}

/// For one end of a range, such as `from_port` or `toPort`, what the names of both ends have in common.
pub(super) fn range_of(field: &str) -> Option<&str> {
    let mut rests =
        ["from", "to", "From", "To", "start", "end"].iter().filter_map(|end| field.strip_prefix(end));
    rests.find(|rest| {
        rest.is_empty() || rest.starts_with(|next: char| next == '_' || next.is_ascii_uppercase())
    })
}
