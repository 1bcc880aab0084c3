//! The replacement of a Kubernetes object.

use setwise_diff::{Change, Note, Options, Reason, diff};
use setwise_model::{FixedField, Refusal, Resource, Value, ValueRef, fixed_fields};

use super::fields::{is_refused, keys_of, values_of};

/// The replacement of an object that the server would refuse to edit.
pub(crate) fn of_object(resource: &Resource, old: &Value, new: &Value) -> Option<Note> {
    let old_name = metadata(old, "name");
    if old_name.is_none() || old_name != metadata(new, "name") || old.view().is_identical(new.view()) {
        return None;
    }
    let kind = match new.view().get("apiVersion")?.as_str()?.split_once('/') {
        Some((group, _)) => format!("{}.{group}", resource.type_name),
        None => resource.type_name.clone(),
    };
    // The server may have filled in the very value that the new version states. In an object that it has stored, it has.
    let was_left_to_server = |field: &FixedField| {
        field.refusal == Refusal::OfAnotherValue && values_of(field, Some(old.view())).is_empty()
    };
    let is_stored = metadata(new, "uid").is_some();
    let mut fields = fixed_fields(&kind);
    fields.retain(|field| {
        is_refused(field, Some(old.view()), Some(new.view())) && !(is_stored && was_left_to_server(field))
    });
    if fields.is_empty() {
        return None;
    }
    let edits = edited_keys(resource, old, new);
    let is_edited = |field: &&FixedField| {
        edits.iter().any(|keys| keys.iter().zip(field.path.split('.')).all(|(key, step)| key == step))
    };
    let field = fields.iter().find(is_edited)?;
    let is_certain = field.is_certain && !was_left_to_server(field);
    Some(Note::Recreated { name: None, field: field.path.to_owned(), is_certain })
}

/// The replacement of an object by one whose name has another generated suffix.
pub(crate) fn of_renamed(resource: &Resource, old: &Value, new: &Value) -> Option<Note> {
    let is_renamed = !resource.type_name.is_empty() && metadata(old, "name") != metadata(new, "name");
    is_renamed.then(|| Note::Recreated { name: None, field: "metadata.name".to_owned(), is_certain: true })
}

fn metadata<'v>(object: &'v Value, key: &str) -> Option<ValueRef<'v>> {
    object.view().get("metadata")?.get(key)
}

/// The keys that lead to each difference that the server sees. It does not read the JSON in a string.
fn edited_keys(resource: &Resource, old: &Value, new: &Value) -> Vec<Vec<String>> {
    let found = diff(old, new, &Options::new().resource(resource).show_sensitive(true).explain(true));
    let holds_json = |change: &&Change| {
        change.new_value().and_then(|new| Value::from_embedded_json(new.view().as_str()?)).is_some()
    };
    let respelled = found.set_aside().iter().filter(|aside| aside.reason() == Reason::Spelling);
    let respelled_json = respelled.map(|aside| aside.difference()).filter(holds_json);
    found.changes().iter().chain(respelled_json).map(keys_of).collect()
}
