//! Words a change for a notice, with no value and no key that is data.

use setwise_diff::Change;
use setwise_model::{SchemaRef, Shape};
use setwise_paths::{Path, Segment};

/// The schema of a field of a block, or of the blocks in an array. A key of a map is no field.
fn field_schema<'s>(schema: SchemaRef<'s>, key: &str) -> Option<SchemaRef<'s>> {
    let is_array = matches!(schema.shape(), Shape::List | Shape::Set);
    let block = if is_array { schema.element()? } else { schema };
    Some(block.field(key)?.schema())
}

/// A change by its indexes and the names of its fields, for a notice.
///
/// A provider is not always told which values are secret, so a path ends before the first key that is data.
pub(super) fn describe(change: &Change, schema: Option<SchemaRef<'_>>) -> String {
    let shown = |location: &Path| {
        let mut schema = schema;
        let mut segments = Vec::new();
        for segment in location.segments() {
            match segment {
                Segment::Index(_) => {}
                Segment::Key(key) => {
                    schema = schema.and_then(|schema| field_schema(schema, key));
                    if schema.is_none() && !segments.is_empty() {
                        break;
                    }
                }
                _ => break,
            }
            segments.push(segment.clone());
        }
        segments.into_iter().collect::<Path>()
    };
    let (old, new) = (change.old_location(), change.new_location());
    let Some(location) = new.as_ref().or(old.as_ref()) else { return String::new() };
    let path = shown(location);
    match (&old, &new) {
        (Some(old), Some(_)) if shown(old) != path => format!("~ {path}, which was {}", shown(old)),
        (None, _) if path == *location => format!("+ {path}"),
        (_, None) if path == *location => format!("- {path}"),
        _ => format!("~ {path}"),
    }
}
