use setwise_model::{SchemaRef, Shape};
use setwise_paths::{Path, Segment};

use crate::printable;

/// Lists a type's sets, keys and embedded documents, one path to a line.
///
/// A block that occurs again, as in WAF's nested statements, is described where it is first met.
pub fn describe_schema(schema: SchemaRef<'_>) -> String {
    let (mut lines, mut seen) = (Vec::new(), Vec::new());
    let mut pending = std::collections::VecDeque::from([(Vec::new(), schema)]);
    while let Some((path, schema)) = pending.pop_front() {
        let key = (!schema.key().is_empty()).then(|| format!(", key {}", schema.key().join(" + ")));
        let kind = match schema.shape() {
            Shape::Set if !schema.is_single() => Some("set"),
            Shape::List if key.is_some() => Some("list"),
            _ => schema.document().map(|_| "JSON document"),
        };
        let name = path.iter().cloned().collect::<Path>().to_string();
        lines.extend(kind.map(|kind| (name, format!("{kind}{}", key.unwrap_or_default()))));
        if schema.fields().next().is_some() {
            if seen.contains(&schema) {
                continue;
            }
            seen.push(schema);
        }
        let below = |segment: Option<Segment>| path.iter().cloned().chain(segment).collect::<Vec<_>>();
        for field in schema.fields() {
            // Pulumi's two names for a field share its schema. It goes by the plural unless it is flattened.
            let twins = schema
                .fields()
                .filter(|other| other.schema().allows_bare_element() && other.schema() == field.schema());
            let mut names = twins.map(|twin| twin.name()).filter(|name| is_same_word(name, field.name()));
            let usual = if field.schema().is_single() { names.next() } else { names.take(2).last() };
            pending.extend(
                usual
                    .is_none_or(|name| name == field.name())
                    .then(|| (below(Some(Segment::key(field.name()))), field.schema())),
            );
        }
        let element = schema
            .element()
            .filter(|_| path.len() < setwise_model::Value::MAX_DEPTH && schema.shape() != Shape::Object);
        pending.extend(
            element
                .filter(|element| *element != schema)
                .map(|element| (below((!schema.is_single()).then_some(Segment::Wildcard)), element)),
        );
    }
    lines.sort();
    let lines = lines.into_iter().map(|(path, what)| {
        format!("{}: {}\n", printable(if path.is_empty() { "(root)" } else { &path }), printable(&what))
    });
    Some(lines.collect::<String>())
        .filter(|text| !text.is_empty())
        .unwrap_or_else(|| "No sets and no keys.\n".to_owned())
}

/// Whether one name may be the plural of the other.
fn is_same_word(a: &str, b: &str) -> bool {
    let shared = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
    shared + 2 >= a.len().min(b.len()) && a.len().abs_diff(b.len()) <= 2
}
