//! Changes in what Pulumi records of a resource beside its properties. None has a place in a value, so each
//! is a change of the whole resource with a note.

use setwise_model::{Action, Record, ResourceChange};

use crate::review::note::Note;

/// The resource options that are switched on or off.
pub(in crate::review) fn changed_options(old: &Record, new: &Record) -> Vec<Note> {
    let mut notes = Vec::new();
    if old.is_protected != new.is_protected {
        notes.push(Note::OptionChanged { name: "protect", is_on: new.is_protected });
    }
    if old.is_retained != new.is_retained {
        notes.push(Note::OptionChanged { name: "retainOnDelete", is_on: new.is_retained });
    }
    notes
}

/// What a step changes that its values do not show.
pub(super) fn of_step(change: &ResourceChange) -> Vec<Note> {
    let (Some(old), Some(new)) = (&change.pulumi.old_record, &change.resource.record) else {
        return Vec::new();
    };
    let mut notes = changed_options(old, new);
    if change.pulumi.compares_outputs {
        if is_another_object(old, new) {
            notes.push(Note::AnotherObject);
        }
    } else if change.action == Action::Update && old.has_init_errors {
        notes.push(Note::RetriesInitialisation);
    }
    notes
}

/// What differs between two exports' entries for one resource, the id aside.
pub(in crate::review) fn between_exports(old: &Record, new: &Record) -> Vec<Note> {
    let mut notes = changed_options(old, new);
    let flags = [
        ("initErrors", old.has_init_errors, new.has_init_errors),
        ("external", old.is_external, new.is_external),
        ("pendingReplacement", old.is_pending_replacement, new.is_pending_replacement),
    ];
    for (name, was_on, is_on) in flags {
        if was_on != is_on {
            notes.push(Note::OptionChanged { name, is_on });
        }
    }
    notes
}

pub(in crate::review) fn is_another_object(old: &Record, new: &Record) -> bool {
    old.id.is_some() && new.id.is_some() && old.id != new.id
}
