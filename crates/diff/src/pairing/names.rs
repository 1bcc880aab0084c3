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

/// Whether the field says how an element behaves, and not which one it is. Unrelated elements often agree in
/// such a field, be it an enumeration or a stock description.
pub(super) fn is_setting(field: &str) -> bool {
    #[rustfmt::skip]
    const LAST_WORDS: [&str; 26] = [
        "access", "action", "behavior", "class", "comment", "description", "direction", "effect", "format", "level",
        "mode", "operator", "permission", "policy", "protocol", "region", "role", "scheme", "scope", "state", "status",
        "strategy", "tier", "type", "unit", "version",
    ];
    let start = field.bytes().rposition(|byte| byte == b'_' || byte.is_ascii_uppercase()).unwrap_or(0);
    let last_word = field[start..].strip_prefix('_').unwrap_or(&field[start..]);
    LAST_WORDS.iter().any(|word| last_word.eq_ignore_ascii_case(word))
}

/// For one end of a range, such as `from_port` or `toPort`, what the names of both ends have in common.
pub(super) fn range_of(field: &str) -> Option<&str> {
    let mut rests =
        ["from", "to", "From", "To", "start", "end"].iter().filter_map(|end| field.strip_prefix(end));
    rests.find(|rest| {
        rest.is_empty() || rest.starts_with(|next: char| next == '_' || next.is_ascii_uppercase())
    })
}

#[cfg(test)]
mod tests {
    use setwise_model::{Field, SchemaRef, Schemas, Shape};

    use super::name_rank;

    /// The sets of objects that a configuration can fill, one for each field name.
    fn sets_of(root: SchemaRef<'_>) -> Vec<Field<'_>> {
        let mut sets: Vec<Field<'_>> = Vec::new();
        let mut seen = Vec::new();
        let mut pending = vec![root];
        while let Some(object) = pending.pop() {
            for field in object.fields().filter(|field| !field.is_computed() || field.is_optional()) {
                let schema = field.schema();
                let inner = schema.element().unwrap_or(schema);
                if inner.shape() != Shape::Object {
                    continue;
                }
                let is_set = schema.shape() == Shape::Set && !schema.is_single();
                if is_set && sets.iter().all(|set| set.name() != field.name()) {
                    sets.push(field);
                }
                if !seen.contains(&inner) {
                    seen.push(inner);
                    pending.push(inner);
                }
            }
        }
        sets
    }

    fn may_be_inferred(field: Field<'_>) -> bool {
        let is_providers = field.is_computed() && (!field.is_optional() || field.name() == "id");
        let is_scalar = matches!(field.schema().shape(), Shape::String | Shape::Number);
        is_scalar && !is_providers && name_rank(field.name()).is_some()
    }

    #[test]
    fn the_manual_says_how_many_sets_have_a_key() {
        let schemas = Schemas::builtin();
        let (mut all, mut declared, mut inferable) = (0, 0, 0);
        for name in schemas.types().filter(|name| !name.starts_with("data.")) {
            let schema = schemas.get(name).unwrap();
            for set in sets_of(schema.view()) {
                all += 1;
                if !set.schema().key().is_empty() {
                    declared += 1;
                } else if set.schema().element().unwrap().fields().any(may_be_inferred) {
                    inferable += 1;
                }
            }
        }
        let row = format!("| {all} | {declared} | {inferable} | {} |", all - declared - inferable);
        let manual =
            std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/pairing.md")).unwrap();
        assert!(manual.contains(&row), "docs/pairing.md lacks {row}");
    }
}
