//! Plans and states, in one form for Terraform, OpenTofu and Pulumi.

use std::fmt;

use crate::{Program, PulumiStep, Record, Schema, Semantics, Value};

/// The family of tools that wrote a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tool {
    /// Terraform or OpenTofu.
    #[default]
    Terraform,
    /// Pulumi.
    Pulumi,
}

/// What happens to a resource.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Action {
    /// Nothing, apart from a move or an import.
    #[default]
    NoOp,
    /// It is created.
    Create,
    /// It is changed in place.
    Update,
    /// It is destroyed and created again, in either order.
    Replace,
    /// It is destroyed.
    Delete,
    /// It is only read.
    Read,
    /// It leaves the state and stays alive.
    Forget,
    /// It is no resource, but one of a provider's actions, which the plan invokes.
    Invoke,
}

impl Action {
    /// The action's name in reports. They list an invocation as a read, with the reason `action_invoked`.
    pub fn name(self) -> &'static str {
        match self {
            Self::NoOp => "no-op",
            Self::Create => "create",
            Self::Update => "update",
            Self::Replace => "replace",
            Self::Delete => "delete",
            Self::Read | Self::Invoke => "read",
            Self::Forget => "forget",
        }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// How the run that wrote a plan ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It ran to its end.
    #[default]
    Complete,
    /// It met an error, so the plan may lack changes.
    Failed,
    /// It stopped early, so the plan may lack changes.
    Interrupted,
}

impl Status {
    /// The status's name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Complete => "complete",
            Self::Failed => "failed",
            Self::Interrupted => "interrupted",
        }
    }
}

/// Which resource or output a value belongs to, and what is known about its type.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Resource {
    /// The Terraform address, the Pulumi URN, `output.NAME`, or nothing for a bare value.
    pub address: String,
    /// The Terraform type or the Pulumi token. Empty for an output, and for a bare value of no type.
    pub type_name: String,
    /// Set for an old instance that awaits deletion beside its successor.
    pub deposed: Option<String>,
    /// The schema of the type, if one is at hand.
    pub schema: Option<Schema>,
    /// Whether this is a Terraform output.
    pub is_output: bool,
    /// Whether this is a Terraform data source.
    pub is_data: bool,
    /// How its values are to be compared.
    pub semantics: Semantics,
    /// Whether a state records that creating the object failed, or that it must be replaced.
    pub is_tainted: bool,
    /// Pulumi: what the state, or a step's new state, records beside the properties.
    pub record: Option<Box<Record>>,
}

impl Resource {
    /// A resource with no schema.
    pub fn new(address: impl Into<String>, type_name: impl Into<String>) -> Self {
        Self { address: address.into(), type_name: type_name.into(), ..Self::default() }
    }

    /// A Terraform output. Its value is dynamic: no kind of emptiness stands for another.
    pub fn output(name: &str) -> Self {
        Self { is_output: true, schema: Some(Schema::dynamic()), ..Self::new(format!("output.{name}"), "") }
    }

    /// Whether this is the root of a Pulumi stack, whose outputs are those of the stack.
    pub fn is_pulumi_stack(&self) -> bool {
        self.type_name == "pulumi:pulumi:Stack"
    }
}

/// What a plan does to one resource.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ResourceChange {
    /// The resource.
    pub resource: Resource,
    /// The action.
    pub action: Action,
    /// The value before; for a Pulumi step, its old inputs.
    pub before: Option<Value>,
    /// The planned value; for a Pulumi step, its new inputs.
    pub after: Option<Value>,
    /// The address that the resource moves from.
    pub previous_address: Option<String>,
    /// Whether the plan imports the resource.
    pub imported: bool,
    /// Whether the change is put off to a later plan.
    pub deferred: bool,
    /// Whether a Terraform replacement creates the new object before it destroys the old one.
    pub creates_first: bool,
    /// Whether a replacement forgets the old object, which stays alive, and does not destroy it.
    pub forgets_old: bool,
    /// The tool's own word for why it chose the action, such as `replace_by_request`.
    pub reason: Option<String>,
    /// The keys and indexes that lead to each value that forces a replacement.
    pub replace_paths: Vec<Vec<String>>,
    /// What the configuration sets: constants as they are, other expressions as unknown, static blocks as arrays.
    pub configuration: Option<Value>,
    /// The top-level fields that the configuration sets to the result of one data source, each with its address.
    pub sources: Vec<(String, String)>,
    /// JSON pointers into `before`, to where `setwise run` has kept a value that differs from the configured one.
    pub kept_places: Vec<String>,
    /// What only a Pulumi step has. It is empty for Terraform.
    pub pulumi: PulumiStep,
}

impl ResourceChange {
    /// A change with nothing but its values.
    pub fn new(resource: Resource, action: Action, before: Option<Value>, after: Option<Value>) -> Self {
        Self { resource, action, before, after, ..Self::default() }
    }

    /// Whether a Pulumi step switches `protect` or `retainOnDelete`, which even one with no action may do.
    pub fn changes_options(&self) -> bool {
        let (Some(old), Some(new)) = (&self.pulumi.old_record, &self.resource.record) else { return false };
        old.is_protected != new.is_protected || old.is_retained != new.is_retained
    }
}

/// A Terraform plan, or a Pulumi preview or run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Plan {
    /// The tool that wrote it.
    pub tool: Tool,
    /// How the run ended.
    pub status: Status,
    /// The changes to resources and outputs. In a refresh, the drift.
    pub changes: Vec<ResourceChange>,
    /// What an ordinary plan found changed outside the tool.
    pub drift: Vec<ResourceChange>,
    /// The addresses of the resources whose values the planned changes depend on, where the tool says so.
    pub referenced: Vec<String>,
    /// Whether the plan only refreshes the state.
    pub is_refresh: bool,
    /// Whether the reader left out the values of the resources that stay unchanged. Nothing can be
    /// verified against such a plan.
    pub omits_unchanged: bool,
    /// Further secrets, such as sensitive variables, to hide wherever they recur.
    pub secrets: Vec<Value>,
    /// What the configuration says beyond the values. It is read only with the values of unchanged resources.
    pub program: Program,
    /// The name that a wrapper such as Terragrunt printed before the plan.
    pub label: Option<String>,
}

/// A Terraform state or a Pulumi stack export.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct State {
    /// The tool that wrote it.
    pub tool: Tool,
    /// The resources and outputs.
    pub resources: Vec<Stored>,
}

/// One resource or output of a [`State`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stored {
    /// The resource.
    pub resource: Resource,
    /// Its value: for Pulumi the outputs, or the inputs if it has none.
    pub value: Value,
    /// Pulumi: the inputs, perhaps empty, if `value` is the outputs.
    pub inputs: Option<Value>,
}

impl Stored {
    /// A resource with one value.
    pub fn new(resource: Resource, value: Value) -> Self {
        Self { resource, value, inputs: None }
    }

    /// The value, and the inputs if there are any.
    pub fn values(&self) -> impl Iterator<Item = &Value> {
        [&self.value].into_iter().chain(&self.inputs)
    }

    /// The inputs, unless they are empty.
    pub fn stated_inputs(&self) -> Option<&Value> {
        self.inputs.as_ref().filter(|inputs| inputs.view().children().len() > 0)
    }
}

impl Plan {
    /// Each resource as it is before the plan is applied; none for one that does not exist yet.
    pub fn current_values(&self) -> impl Iterator<Item = (&Resource, Option<&Value>)> {
        let current = self.changes.iter().filter(|change| change.resource.deposed.is_none());
        current.map(|change| {
            let value = if self.is_refresh { &change.after } else { &change.before };
            (&change.resource, value.as_ref())
        })
    }
}

impl State {
    /// Each resource with the value that a configuration is held against: for Pulumi, its inputs.
    pub fn current_values(&self) -> impl Iterator<Item = (&Resource, &Value)> {
        let current = self.resources.iter().filter(|stored| stored.resource.deposed.is_none());
        current.map(|stored| (&stored.resource, stored.stated_inputs().unwrap_or(&stored.value)))
    }
}
