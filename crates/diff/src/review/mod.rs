//! Whole plans and states: each resource compared, with its action and what else a reviewer should know.

mod contradictions;
mod note;
mod plan;
mod states;
mod step;

use setwise_model::{Action, Resource, Status, Tool, Value, ValueRef};

use crate::secrets::Secrets;
use crate::walk::{Outcome, Verdict, Walk};
use crate::{Change, ChangeKind, Diff, Options, Reason};

pub use note::Note;

/// The type of the resource that holds a Pulumi stack's outputs.
const PULUMI_STACK: &str = "pulumi:pulumi:Stack";

/// Gives the options for each comparison of a [`Review`]. [`Options`] gives itself for all.
pub trait Rules: Sync {
    /// The options for two values of `resource`. Its schema is added afterwards.
    fn options(&self, resource: &Resource, old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>) -> Options;
}

impl Rules for Options {
    fn options(&self, _: &Resource, _: Option<ValueRef<'_>>, _: Option<ValueRef<'_>>) -> Options {
        self.clone()
    }
}

/// What a [`Review`] is of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReviewKind {
    /// A plan or a preview.
    Plan,
    /// A refresh, whose changes have already happened.
    Refresh,
    /// Two values or two states.
    #[default]
    Comparison,
    /// A plan against a later plan or state. Its changes are contradictions.
    Verification,
}

/// The result for a whole plan, or for two states or values. It holds no secret, unless the options asked.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Review {
    /// What was reviewed.
    pub kind: ReviewKind,
    /// The tool that wrote the input; none for bare values.
    pub tool: Option<Tool>,
    /// How the run that wrote the input ended.
    pub status: Status,
    /// Every resource and output that has anything to report.
    pub resources: Vec<ResourceDiff>,
    /// What an ordinary plan found changed outside the tool.
    pub drift: Vec<ResourceDiff>,
}

/// The result for one resource or output.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ResourceDiff {
    /// The resource.
    pub resource: Resource,
    /// What happens to it.
    pub action: Action,
    /// Its changes. A creation lists its non-empty values, and a deletion nothing.
    pub diff: Diff,
    /// The address that it moves from.
    pub previous_address: Option<String>,
    /// Whether it is imported.
    pub imported: bool,
    /// Whether the change is put off to a later plan.
    pub deferred: bool,
    /// Whether a Terraform replacement creates the new object before it destroys the old one.
    pub creates_first: bool,
    /// The tool's own word for why it chose the action.
    pub reason: Option<String>,
    /// The top-level fields in which something forces a replacement.
    pub forced_by: Vec<String>,
    /// What else a reviewer should know.
    pub notes: Vec<Note>,
}

impl ResourceDiff {
    /// Whether this counts as a real change. A bare move, import, read or forget does not.
    pub fn is_real(&self) -> bool {
        match self.action {
            _ if self.deferred => true,
            Action::Create | Action::Delete | Action::Replace => true,
            Action::Read | Action::Forget => false,
            _ => !self.diff.changes.is_empty(),
        }
    }

    /// Whether this is an update that has no real change, ignored or not.
    pub fn is_noise_only(&self) -> bool {
        self.action == Action::Update && !self.is_real() && self.diff.count(Reason::Ignored) == 0
    }

    fn new(resource: &Resource, action: Action, outcome: Outcome, options: &Options) -> Self {
        let is_unchecked =
            options.is_verifying() && outcome.findings.iter().any(|f| f.verdict == Verdict::Unreadable);
        let is_withheld = outcome.has_withheld;
        let diff = outcome.into_diff(options);
        let notes = [
            (is_withheld && !diff.changes.is_empty(), Note::ValuesWithheld),
            (is_unchecked, Note::SecretsUnchecked),
        ];
        let notes = notes.into_iter().filter(|note| note.0).map(|note| note.1).collect();
        Self { resource: resource.clone(), action, diff, notes, ..Self::default() }
    }

    fn is_worth_listing(&self) -> bool {
        self.action != Action::NoOp || self.diff.counts().next().is_some()
    }
}

fn options_for(rules: &dyn Rules, resource: &Resource, old: Option<&Value>, new: Option<&Value>) -> Options {
    rules.options(resource, old.map(Value::view), new.map(Value::view)).resource(resource)
}

/// Adds the secrets in some values of one resource.
fn learn<'v>(
    secrets: &mut Secrets,
    rules: &dyn Rules,
    resource: &Resource,
    values: impl IntoIterator<Item = &'v Value>,
) {
    let options = options_for(rules, resource, None, None);
    values.into_iter().for_each(|value| secrets.learn(value.view(), &options));
}

/// The non-empty values of something new. Nothing is ignored in a creation, and nothing is set aside.
fn creation(walk: Walk<'_>, resource: &Resource, value: Option<&Value>, options: Options) -> ResourceDiff {
    let options = Options { matcher: Default::default(), strict: false, explain: false, ..options };
    let outcome = value.map(|value| walk.run(None, Some(value.view()), &options)).unwrap_or_default();
    ResourceDiff::new(resource, Action::Create, Outcome { unlisted: Diff::default(), ..outcome }, &options)
}

/// The resource for comparing two files' values of it: if either file may lack marks, both values may.
fn either_lacks_marks(resource: &Resource, other: &Resource) -> Resource {
    let mut resource = resource.clone();
    resource.may_lack_marks |= other.may_lack_marks;
    resource
}

/// Whether the values may repeat those of any other resource.
fn holds_outputs(resource: &Resource) -> bool {
    resource.is_output || resource.type_name == PULUMI_STACK
}

/// Tells apart the entries of a plan or state.
fn identity(resource: &Resource) -> (&str, Option<&str>) {
    (&resource.address, resource.deposed.as_deref())
}

/// A finding about the resource as a whole.
fn whole(resource: &Resource, kind: ChangeKind, note: Note) -> ResourceDiff {
    let mut result = ResourceDiff::new(resource, Action::Update, Outcome::default(), &Options::new());
    let (has_old, has_new) = (kind != ChangeKind::Add, kind != ChangeKind::Remove);
    result.diff.changes.push(Change { has_old, has_new, ..Change::between(kind, None, None) });
    result.notes.push(note);
    result
}
