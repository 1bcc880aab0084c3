//! What two plans differ in that their values cannot show: providers, provisioners, and what is behind an unknown.

use foldhash::HashMap;
use setwise_model::{Action, Definition, Program, ResourceChange, Value};

use crate::review::note::Note;
use crate::{Options, Position};

pub(super) struct ProgramChanges<'p> {
    approved: &'p Program,
    later: &'p Program,
    /// For each part that differs or uses one that does, the part that differs.
    causes: HashMap<&'p str, Cause<'p>>,
    /// Whether something differs that may reach any part, through what could not be read.
    is_in_doubt: bool,
}

#[derive(Clone, Copy)]
struct Cause<'p> {
    name: &'p str,
    /// Otherwise the difference may only be that between a source file and its summary.
    is_certain: bool,
}

impl<'p> ProgramChanges<'p> {
    /// Takes time linear in the size of both programs.
    pub(super) fn between(approved: &'p Program, later: &'p Program) -> Self {
        let is_whole = |program: &Program| program.unread == Definition::default();
        let are_whole = is_whole(approved) && is_whole(later);
        let are_alike =
            approved.is_from_sources == later.is_from_sources && is_whole(approved) == is_whole(later);
        let nothing = Definition::default();
        let mut users: HashMap<&str, Vec<&str>> = HashMap::default();
        let mut pending = Vec::new();
        for (name, definition) in approved.definitions.iter().chain(&later.definitions) {
            for used in &definition.uses {
                users.entry(used).or_default().push(name);
            }
            let [old, new] =
                [approved, later].map(|program| program.definitions.get(name).unwrap_or(&nothing));
            if old.outline != new.outline || are_alike && old.text != new.text {
                pending.push((
                    name.as_str(),
                    Cause { name, is_certain: are_alike || old.is_given && new.is_given },
                ));
            }
        }
        let is_in_doubt = approved.unread != later.unread || !are_whole && !pending.is_empty();
        // The certain causes are followed first, so that they win.
        pending.sort_by_key(|(_, cause)| cause.is_certain);
        let mut causes = HashMap::default();
        while let Some((name, cause)) = pending.pop() {
            if !causes.contains_key(name) {
                causes.insert(name, cause);
                pending.extend(users.get(name).into_iter().flatten().map(|&user| (user, cause)));
            }
        }
        Self { approved, later, causes, is_in_doubt }
    }

    /// What is not as approved in a step that both plans take. [`Note::ConfigurationUnchecked`] if there is no telling.
    pub(super) fn of(&self, planned: &ResourceChange, options: &Options) -> Option<Note> {
        let block = self.later.block_of(self.approved.block_of(&planned.resource.address));
        let mut parts = vec![(Program::provider(block), Note::ProviderChanged)];
        let mut is_unchecked = self.is_in_doubt;
        if matches!(planned.action, Action::Create | Action::Replace | Action::Delete) {
            is_unchecked |= self.hides_text_of(&Program::provisioners(block));
            parts.push((Program::provisioners(block), Note::ProvisionersChanged));
        }
        let after = planned.after.as_ref().map(Value::view);
        if planned.resource.is_output && after.is_some_and(|value| value.contains_unknown()) {
            parts.push((block.to_owned(), self.behind_unknown("value", block)));
        }
        for field in after.into_iter().flat_map(|value| value.children()) {
            if field.contains_unknown() && Position::root(options).member(field.key()).ignored_by().is_none()
            {
                let name = Program::argument(block, field.key());
                let note = self.behind_unknown(field.key(), &name);
                parts.push((name, note));
            }
        }
        for (name, note) in parts {
            match self.causes.get(name.as_str()) {
                Some(cause) if cause.is_certain => return Some(note),
                cause => is_unchecked |= cause.is_some(),
            }
        }
        is_unchecked.then_some(Note::ConfigurationUnchecked)
    }

    /// Whether a plan has only what a part refers to, and not the text around that, such as a command.
    fn hides_text_of(&self, name: &str) -> bool {
        [self.approved, self.later].iter().any(|program| {
            !program.is_from_sources
                && program.definitions.get(name).is_some_and(|part| !part.uses.is_empty())
        })
    }

    fn behind_unknown(&self, field: &str, name: &str) -> Note {
        let cause = self.causes.get(name).map(|cause| cause.name).filter(|cause| *cause != name);
        Note::UnknownChanged { field: field.to_owned(), cause: cause.unwrap_or("its expression").to_owned() }
    }
}
