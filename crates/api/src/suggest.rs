//! From the drift that a plan undoes to the rules that would keep it.

use std::fmt::Write;

use setwise_diff::{Change, ChangeKind, ResourceDiff, Review};
use setwise_model::{Action, Kind, Resource, Value};
use setwise_paths::{Path, Segment};
use setwise_report::printable;

use crate::error::Error;
use crate::settings::Settings;
use crate::source::Source;

/// A longer value is left out of a comment.
const MAX_SHOWN: usize = 60;

/// Gives the narrowest enforced rules that would keep the drift which a plan or a preview undoes, as text for
/// `setwise.toml`. A comment says what each keeps, and names the drift that no rule can. The text holds no secret.
pub fn suggest(source: Source<'_>, settings: &Settings) -> Result<String, Error> {
    let mut settings = settings.clone();
    settings.show_sensitive(false);
    let rules = settings.ruleset(settings.options())?.enforced();
    let mut text = String::new();
    for plan in source.read(settings.reader())?.into_plans()? {
        if plan.status != setwise_model::Status::Complete {
            text.push_str("\n# The plan did not run to its end, so there may be more drift than this.\n");
        }
        let review = Review::of_plan(&plan, &rules);
        for planned in &review.resources {
            let is_same = |drift: &&ResourceDiff| drift.resource.address == planned.resource.address;
            write_resource(&mut text, planned, review.drift.iter().find(is_same));
        }
    }
    if text.is_empty() {
        text.push_str("\n# The plan undoes no drift. Only one with a refresh can show any: for Pulumi, preview with --refresh.\n");
    }
    Ok(text)
}

fn write_resource(text: &mut String, planned: &ResourceDiff, drift: Option<&ResourceDiff>) {
    let resource = &planned.resource;
    if planned.action == Action::Create && drift.is_some_and(|drift| drift.action == Action::Delete) {
        return comment(
            text,
            &format!("No rule keeps {} deleted. Remove it from the configuration.", resource.address),
        );
    }
    if !matches!(planned.action, Action::Update | Action::Replace) || resource.is_output {
        return;
    }
    let drifted = drift.map_or(&[][..], |drift| drift.diff.changes());
    for change in planned.diff.changes().iter().filter(|change| !is_derived(resource, change)) {
        let cause = drifted.iter().find(|drift| is_at_same_place(drift, change));
        if cause.is_none() && !change.is_from_outputs() {
            continue;
        }
        let place = format!("{} of {}", change.path_text(), resource.address);
        match obstacle(change, cause) {
            Some(obstacle) => comment(text, &format!("No rule for {place}: {obstacle}.")),
            None => {
                comment(text, &format!("Keeps {place}{}.", what_is_kept(change)));
                write_rule(text, resource, &change.path());
            }
        }
    }
}

/// Whether the provider makes the field out of another, as it does `tags_all`.
fn is_derived(resource: &Resource, change: &Change) -> bool {
    let path = change.path();
    let Some((Segment::Key(name), schema)) = path.segments().first().zip(resource.schema.as_ref()) else {
        return false;
    };
    schema.view().field(name).is_some_and(|field| field.source().is_some() || field.is_computed_only())
}

/// The drift ends at the value from which the planned change starts.
fn is_at_same_place(drift: &Change, planned: &Change) -> bool {
    let pointer = drift.new_pointer().filter(|_| !drift.is_embedded());
    drift.path() == planned.path() || pointer.is_some() && pointer == planned.old_pointer()
}

/// Why no rule should be suggested against this change, if none should.
fn obstacle(change: &Change, drift: Option<&Change>) -> Option<&'static str> {
    let path = change.path();
    let is_element = matches!(path.segments().last(), Some(segment) if !matches!(segment, Segment::Key(_)));
    let is_by_place = |segment: &Segment| {
        matches!(segment, Segment::Index(_) | Segment::OldIndex(_) | Segment::NewIndex(_))
    };
    let is_edited_too = drift.is_some_and(|drift| {
        change.kind() == ChangeKind::Update
            && drift.kind() == ChangeKind::Update
            && drift.old_value() != change.new_value()
    });
    if change.kind() == ChangeKind::Move {
        Some("no rule keeps the order of a list")
    } else if change.kind() == ChangeKind::Add && is_element {
        Some("it was deleted outside, and an element that only the configuration has is always created")
    } else if path.segments().iter().any(is_by_place) || change.has_secret_key() {
        Some("nothing that may be printed names the element or key. Write a selector or a glob for it")
    } else if is_edited_too || change.kind() == ChangeKind::Unknown {
        Some("the configuration changes it too, and a rule would swallow that")
    } else {
        None
    }
}

fn what_is_kept(change: &Change) -> String {
    let shown = |value: Option<&Value>| {
        let value =
            value.filter(|value| matches!(value.view().kind(), Kind::String | Kind::Number | Kind::Bool))?;
        Some(value.to_string()).filter(|text| text.len() <= MAX_SHOWN)
    };
    match (change.kind(), shown(change.old_value()), shown(change.new_value())) {
        (ChangeKind::Remove, ..) => ", which the plan removes".to_owned(),
        (ChangeKind::Add, ..) => " unset".to_owned(),
        (_, Some(existing), Some(planned)) => {
            format!(" as it exists, now {existing}, where the plan writes {planned}")
        }
        _ => " as it exists".to_owned(),
    }
}

fn comment(text: &mut String, sentence: &str) {
    _ = write!(text, "\n# {}\n", printable(sentence));
}

fn write_rule(text: &mut String, resource: &Resource, path: &Path) {
    // A glob has no way to spell a star, and any one character is the nearest to it.
    let glob = |name: &str| quoted(&name.replace('*', "?"));
    let (type_name, address) = (glob(&resource.type_name), glob(&resource.address));
    let path = quoted(&path.to_string());
    _ = write!(text, "[[ignore]]\ntype = {type_name}\naddress = {address}\npath = {path}\nenforce = true\n");
}

/// A TOML string, in which no character can act on a terminal.
fn quoted(text: &str) -> String {
    if text.contains('"') && !text.contains('\'') && printable(text) == text {
        return format!("'{text}'");
    }
    let mut result = String::from('"');
    for letter in text.chars() {
        let alone = letter.to_string();
        match letter {
            '"' | '\\' => result.extend(['\\', letter]),
            _ if letter.is_control() || printable(&alone) != alone => {
                _ = write!(result, "\\U{:08X}", u32::from(letter))
            }
            _ => result.push(letter),
        }
    }
    result + "\""
}
