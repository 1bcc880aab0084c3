//! What two plans differ in that their values cannot show: providers, provisioners, and what is behind an unknown.

use foldhash::HashMap;
use setwise_model::{Action, Definition, Kind, Program, ResourceChange, Value};

use crate::review::note::Note;
use crate::{Options, Position};

pub(super) struct ProgramChanges<'p> {
    approved: &'p Program,
    later: &'p Program,
    /// For each part that differs or uses one that does, the part that differs.
    causes: HashMap<&'p str, Cause<'p>>,
    /// Whether something differs that may reach any part, through what could not be read.
    is_in_doubt: bool,
    /// Whether a variable differs, and a summary may leave out a `dynamic` block that uses it.
    may_differ_in_blocks: bool,
}

#[derive(Clone, Copy)]
struct Cause<'p> {
    name: &'p str,
    /// Otherwise the difference may only be that between a source file and its summary, or lie in what a plan lacks.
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
        let may_differ_in_blocks = !(approved.is_from_sources && later.is_from_sources)
            && pending.iter().any(|(name, cause)| cause.is_certain && name.starts_with("var."));
        for name in approved.readings.keys().filter(|name| reading_differs(approved, later, name)) {
            pending.push((name, Cause { name, is_certain: are_alike }));
        }
        for (name, _) in
            approved.definitions.iter().chain(&later.definitions).filter(|(_, part)| part.is_partial)
        {
            pending.push((name, Cause { name, is_certain: false }));
        }
        // The certain causes are followed first, so that they win.
        pending.sort_by_key(|(_, cause)| cause.is_certain);
        let mut causes = HashMap::default();
        while let Some((name, cause)) = pending.pop() {
            if !causes.contains_key(name) {
                causes.insert(name, cause);
                pending.extend(users.get(name).into_iter().flatten().map(|&user| (user, cause)));
            }
        }
        Self { approved, later, causes, is_in_doubt, may_differ_in_blocks }
    }

    /// What is not as approved in a step that both plans take. [`Note::ConfigurationUnchecked`] if there is no telling.
    pub(super) fn of(&self, planned: &ResourceChange, options: &Options) -> Option<Note> {
        if !planned.resource.is_output && reading_differs(self.approved, self.later, Program::WORKSPACE) {
            return Some(Note::WorkspaceChanged);
        }
        let block = self.later.block_of(self.approved.block_of(&planned.resource.address));
        let mut parts = vec![(Program::provider(block), Note::ProviderChanged)];
        let mut is_unchecked = self.is_in_doubt;
        if matches!(planned.action, Action::Create | Action::Replace | Action::Delete) {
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
                let has_blocks = field.children().any(|element| element.kind() == Kind::Object);
                is_unchecked |=
                    self.may_differ_in_blocks && has_blocks && !self.later.definitions.contains_key(&name);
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

    fn behind_unknown(&self, field: &str, name: &str) -> Note {
        let cause = self.causes.get(name).map(|cause| cause.name).filter(|cause| *cause != name);
        Note::UnknownChanged { field: field.to_owned(), cause: cause.unwrap_or("its expression").to_owned() }
    }
}

fn reading_differs(approved: &Program, later: &Program, name: &str) -> bool {
    approved.readings.get(name).zip(later.readings.get(name)).is_some_and(|(old, new)| old != new)
}
