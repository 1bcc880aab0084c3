use std::sync::Arc;

use setwise_model::{Resource, Schema, Value};
use setwise_paths::{Matcher, Path};

/// What a rule does at the places that its path matches.
#[derive(Clone, Debug)]
pub(crate) enum Effect {
    Ignore(Arc<str>),
    Set,
    Key(Vec<String>),
}

/// The question that a comparison answers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Mode {
    /// What changed from the old value to the new one?
    #[default]
    Diff,
    /// The same, where both values were read from the cloud, so that no difference is anybody's edit to a program.
    Refresh,
    /// Is the new value one that the old one, a plan with unknowns, allows?
    Verify(Stage),
}

/// What has happened to a planned value by the time of the later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// It was planned again.
    Replanned,
    /// It was applied to an object. The legacy SDK then fills computed fields that it planned as null.
    Updated,
    /// It became a new object. The legacy SDK then also stores the service's defaults for what was not set.
    Created,
    /// It is the configuration of a data source, which was read. That fills whatever was not set.
    Read,
}

/// Whether a provider has filled in its defaults. Only then is a field that is not set known to mean its
/// zero value, and not a default such as `true`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Defaults {
    #[default]
    Filled,
    /// The value is Terraform's, and so has every field, unless a person took one out.
    FilledWhereNull,
    Unknown,
}

/// What the two values are to each other. Pulumi keeps two values of a resource: the inputs that the
/// program gave, and the outputs, which add what the provider chose and may lose parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Sides {
    #[default]
    Alike,
    OutputsToInputs,
    InputsToOutputs,
}

/// How to compare. With the default the values are plain data: every array is a list, and null, empty and
/// absent all differ.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(crate) schema: Option<Schema>,
    pub(crate) matcher: Matcher,
    /// By the matcher's numbers.
    pub(crate) effects: Vec<Effect>,
    pub(crate) yaml: Option<fn(&str) -> Option<Value>>,
    pub(crate) is_resource: bool,
    /// Whether the resource is plain data all the same.
    pub(crate) is_document: bool,
    pub(crate) is_stream: bool,
    pub(crate) is_legacy: bool,
    pub(crate) may_lack_marks: bool,
    pub(crate) strict: bool,
    pub(crate) explain: bool,
    pub(crate) whole_elements: bool,
    pub(crate) show_sensitive: bool,
    pub(crate) defaults: Defaults,
    pub(crate) is_untyped_resource: bool,
    /// Whether the schema is a provider's, and does not describe plain data.
    pub(crate) has_provider_schema: bool,
    pub(crate) mode: Mode,
    pub(crate) sides: Sides,
}

impl Options {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// The schema of both values.
    #[must_use]
    pub fn schema(self, schema: Schema) -> Self {
        let has_provider_schema = !schema.view().is_plain();
        Self { is_legacy: schema.view().is_legacy(), has_provider_schema, schema: Some(schema), ..self }
    }

    /// Compares the values as this resource: with its schema and, if it has a type, with the rule `zero`.
    #[must_use]
    pub fn resource(self, resource: &Resource) -> Self {
        let options = Self {
            is_resource: !resource.type_name.is_empty(),
            is_document: resource.is_document,
            is_stream: resource.is_stream,
            may_lack_marks: resource.may_lack_marks,
            ..self
        };
        match &resource.schema {
            Some(schema) => options.schema(schema.clone()),
            None => options,
        }
    }

    /// Treats the arrays at `path` as sets.
    #[must_use]
    pub fn set(self, path: &Path) -> Self {
        self.rule(path, Effect::Set)
    }

    /// Identifies the elements of the arrays at `path` by these fields together.
    #[must_use]
    pub fn key<S: Into<String>>(self, path: &Path, fields: impl IntoIterator<Item = S>) -> Self {
        self.rule(path, Effect::Key(fields.into_iter().map(Into::into).collect()))
    }

    /// Sets aside what `path` covers, and leaves it out of the identity of elements.
    #[must_use]
    pub fn ignore(self, path: &Path) -> Self {
        self.ignore_as(path, path.to_string())
    }

    /// Like [`Options::ignore`], with the text that [`SetAside::rule`](crate::SetAside::rule) gives.
    #[must_use]
    pub fn ignore_as(self, path: &Path, name: impl Into<Arc<str>>) -> Self {
        self.rule(path, Effect::Ignore(name.into()))
    }

    /// Turns off the rules `empty`, `zero`, `computed` and `spelling`.
    #[must_use]
    pub fn strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    /// Keeps each difference that is set aside, and not only their number.
    #[must_use]
    pub fn explain(self, explain: bool) -> Self {
        Self { explain, ..self }
    }

    /// Gives the whole of each element that a change lies in as its [context](crate::Enclosing::context).
    #[must_use]
    pub fn whole_elements(self, whole_elements: bool) -> Self {
        Self { whole_elements, ..self }
    }

    /// Puts secrets into the result in clear.
    #[must_use]
    pub fn show_sensitive(self, show_sensitive: bool) -> Self {
        Self { show_sensitive, ..self }
    }

    /// Says that the old value is a Pulumi resource's outputs and the new one its inputs, which omit
    /// whatever the provider chooses.
    #[must_use]
    pub fn outputs_against_inputs(self, new_is_inputs: bool) -> Self {
        let sides = if new_is_inputs { Sides::OutputsToInputs } else { Sides::Alike };
        Self { sides, ..self }
    }

    /// Says that the values are a resource's, although their type is not known. The rule `empty` then applies.
    #[must_use]
    pub fn untyped_resource(self, is_untyped_resource: bool) -> Self {
        Self { is_untyped_resource, ..self }
    }

    /// Looks into strings that hold YAML, with this reader. JSON in strings needs none.
    #[must_use]
    pub fn yaml_reader(self, reader: fn(&str) -> Option<Value>) -> Self {
        Self { yaml: Some(reader), ..self }
    }

    #[inline]
    pub(crate) fn is_verifying(&self) -> bool {
        matches!(self.mode, Mode::Verify(_))
    }

    /// Whether the values are a resource's, in which absent, null and empty stand for one another.
    #[inline]
    pub(crate) fn has_empty_rule(&self) -> bool {
        let is_providers = self.is_resource || self.has_provider_schema || self.is_untyped_resource;
        is_providers && !self.is_document && !self.strict
    }

    pub(crate) fn is_outputs_to_inputs(&self) -> bool {
        self.sides == Sides::OutputsToInputs
    }

    pub(crate) fn is_inputs_to_outputs(&self) -> bool {
        self.sides == Sides::InputsToOutputs
    }

    fn rule(mut self, path: &Path, effect: Effect) -> Self {
        self.matcher.add(path);
        self.effects.push(effect);
        self
    }
}
