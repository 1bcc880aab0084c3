//! The result for one resource.

use setwise_match::Both;
use setwise_model::{Action, Resource, Value};

use super::forecast::Forecast;
use super::note::Note;
use super::renames::Successor;
use crate::secrets::Secrets;
use crate::tally::Tally;
use crate::walk::{Outcome, Verdict, Walk};
use crate::{Change, ChangeKind, Diff, Options, Position, Reason};

/// The result for one resource or output.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ResourceDiff {
    /// The resource.
    pub resource: Resource,
    /// What happens to it.
    pub action: Action,
    /// Its changes. A creation lists its non-empty values, and a deletion has `values` instead.
    pub diff: Diff,
    /// The address that it moves from.
    pub previous_address: Option<String>,
    /// Whether it is imported.
    pub imported: bool,
    /// Whether the change is put off to a later plan.
    pub deferred: bool,
    /// Whether a Terraform replacement creates the new object before it destroys the old one.
    pub creates_first: bool,
    /// Whether a Terraform replacement forgets the old object, which stays alive, and does not destroy it.
    pub forgets_old: bool,
    /// In a verification, the deletion or the replacement that the later plan has and nobody approved.
    pub unapproved: Option<Action>,
    /// The tool's own word for why it chose the action.
    pub reason: Option<String>,
    /// The top-level fields in which something forces a replacement.
    pub forced_by: Vec<String>,
    /// What is deleted or forgotten, what a data source is to read, or what an action is invoked with.
    pub values: Option<Value>,
    /// The changes to come in fields that the plan has as unknown.
    pub forecasts: Vec<Forecast>,
    /// For a deletion, a created resource that is much like it.
    pub successor: Option<Successor>,
    /// Why the action is to fail no gate, if a rule allows it.
    pub allowed: Option<String>,
    /// For drift, whether the plan changes this resource, or something that depends on it.
    pub bears_on_plan: bool,
    /// What else a reviewer should know.
    pub notes: Vec<Note>,
}

impl ResourceDiff {
    /// Whether this counts as a real change. A bare move, import or read does not.
    pub fn is_real(&self) -> bool {
        match self.action {
            _ if self.deferred => true,
            Action::Create | Action::Delete | Action::Replace | Action::Invoke | Action::Forget => true,
            Action::Read => false,
            _ => !self.diff.changes.is_empty(),
        }
    }

    /// [`Action::Delete`] or [`Action::Replace`] if that happens to a resource, whether it is planned or, in a
    /// verification, unapproved.
    pub fn destruction(&self) -> Option<Action> {
        let action = self.unapproved.unwrap_or(self.action);
        (matches!(action, Action::Delete | Action::Replace) && !self.resource.is_output).then_some(action)
    }

    /// Whether [`Action::Delete`] or [`Action::Replace`] happens to this resource, or to one that it describes, as
    /// a template does.
    pub fn undergoes(&self, action: Action) -> bool {
        self.destruction() == Some(action) || self.notes.iter().any(|note| note.destruction() == Some(action))
    }

    /// Whether this is an update that has no real change, ignored or not.
    pub fn is_noise_only(&self) -> bool {
        self.action == Action::Update && !self.is_real() && self.diff.count(Reason::Ignored) == 0
    }

    pub(super) fn new(resource: &Resource, action: Action, outcome: Outcome, options: &Options) -> Self {
        let has_unreadable = outcome.findings.iter().any(|finding| finding.verdict == Verdict::Unreadable);
        let has_withheld = outcome.has_withheld;
        let diff = outcome.into_diff(options);
        let mut notes = Vec::new();
        if has_withheld && !diff.changes.is_empty() {
            notes.push(Note::ValuesWithheld);
        }
        if has_unreadable && options.is_verifying() {
            notes.push(Note::SecretsUnchecked);
        }
        Self { diff, notes, ..Self::without_changes(resource, action) }
    }

    pub(super) fn without_changes(resource: &Resource, action: Action) -> Self {
        Self { resource: resource.clone(), action, ..Self::default() }
    }

    /// An action that compares nothing, with the values that say what it is done to.
    pub(super) fn with_values(
        resource: &Resource,
        action: Action,
        value: Option<&Value>,
        secrets: &Secrets,
        options: Options,
    ) -> Self {
        let options = options.strict(false);
        let sides = Both { old: None, new: value.map(Value::view) };
        let values = secrets.redact(sides, &Position::root(&options), &[]).new;
        let values = values.filter(|values| resource.is_output || values.view().children().len() > 0);
        Self { values, ..Self::without_changes(resource, action) }
    }

    /// The non-empty values of something new. Nothing is ignored in a creation, and nothing is set aside.
    pub(super) fn of_creation(
        resource: &Resource,
        value: Option<&Value>,
        walk: Walk<'_>,
        options: Options,
    ) -> Self {
        let Some(value) = value else { return Self::without_changes(resource, Action::Create) };
        let options = options.without_rules().strict(false).explain(false);
        let outcome = Outcome { unlisted: Tally::default(), ..walk.run(None, Some(value.view()), &options) };
        Self::new(resource, Action::Create, outcome, &options)
    }

    /// A finding about the resource as a whole, which the note explains.
    pub(super) fn of_whole(resource: &Resource, kind: ChangeKind, note: Note) -> Self {
        let mut result = Self::without_changes(resource, Action::Update);
        result.diff.changes.push(Change::without_values(kind));
        result.notes.push(note);
        result
    }

    /// Says of every change that its old side is a Pulumi resource's outputs.
    pub(super) fn mark_as_from_outputs(&mut self) {
        for change in &mut self.diff.changes {
            change.from_outputs = true;
        }
    }
}

/// Tells apart the entries of a plan or a state.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Identity<'r> {
    address: &'r str,
    deposed: Option<&'r str>,
}

pub(super) fn identity(resource: &Resource) -> Identity<'_> {
    Identity { address: &resource.address, deposed: resource.deposed.as_deref() }
}

/// The resource for comparing two files' values of it: if either file may lack marks, both values may.
pub(super) fn either_lacks_marks(resource: &Resource, other: &Resource) -> Resource {
    let mut resource = resource.clone();
    resource.semantics.may_lack_marks |= other.semantics.may_lack_marks;
    resource
}
