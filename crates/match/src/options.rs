use std::sync::Arc;

use setwise_model::{Origin, Resource, Schema, Semantics, Sides, Value};
use setwise_paths::{Matcher, Path, Segment};

use crate::Detail;

/// What a rule does at the places that its path matches.
#[derive(Clone, Debug)]
pub(crate) enum Effect {
    Ignore(Arc<str>, Option<Selection>),
    Set,
    Key(Vec<String>),
}

/// How the path of an ignore rule chooses the elements or keys at which it ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selection {
    /// By their values, as `[name="backup"]` does.
    Exact,
    /// By a pattern, as `[name~"bot-*"]` does.
    Pattern,
}

/// The question that a comparison answers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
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
pub enum Stage {
    /// It was planned again.
    Replanned,
    /// It was applied to an object. The legacy SDK then fills computed fields that it planned as null.
    Updated,
    /// It became a new object. The legacy SDK then also stores the service's defaults for what was not set.
    Created,
    /// It is the configuration of a data source, which was read. That fills whatever was not set.
    Read,
}

/// How to compare. With the default the values are plain data: every array is a list, and null, empty and
/// absent all differ.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(crate) schema: Option<Schema>,
    pub(crate) matcher: Arc<Matcher>,
    /// By the matcher's numbers.
    pub(crate) effects: Arc<Vec<Effect>>,
    pub(crate) yaml: Option<fn(&str) -> Option<Value>>,
    pub(crate) strict: bool,
    pub(crate) mode: Mode,
    pub(crate) semantics: Semantics,
    pub(crate) detail: Detail,
}

impl Options {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// The schema of both values.
    #[must_use]
    pub fn schema(mut self, schema: Schema) -> Self {
        if !schema.view().is_plain() {
            self.semantics.narrow_to(Origin::Provider);
        }
        self.semantics.is_legacy = schema.view().is_legacy();
        Self { schema: Some(schema), ..self }
    }

    /// Compares the values as this resource: with its schema, and with its semantics in place of any earlier ones.
    #[must_use]
    pub fn resource(mut self, resource: &Resource) -> Self {
        self.semantics = resource.semantics;
        if !resource.type_name.is_empty() {
            self.semantics.narrow_to(Origin::Resource);
        }
        match resource.schema.clone().or(self.schema.take()) {
            Some(schema) => self.schema(schema),
            None => self,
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

    /// Like [`Options::ignore`], with the name that results give the rule.
    #[must_use]
    pub fn ignore_as(self, path: &Path, name: impl Into<Arc<str>>) -> Self {
        let selection = match path.segments().last() {
            Some(Segment::Select(_) | Segment::Exact(_)) => Some(Selection::Exact),
            Some(Segment::SelectLike(_) | Segment::Like(_)) => Some(Selection::Pattern),
            _ => None,
        };
        self.rule(path, Effect::Ignore(name.into(), selection))
    }

    /// Turns off the rules `empty`, `zero`, `computed` and `spelling`.
    #[must_use]
    pub fn strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    /// Keeps each difference that is set aside, and has a report show those and why elements were paired.
    #[must_use]
    pub fn explain(mut self, explain: bool) -> Self {
        self.detail.explain = explain;
        self.detail.keeps_set_aside = explain;
        self
    }

    /// Keeps each difference that is set aside, for a report whose reader can ask for them.
    #[must_use]
    pub fn keep_set_aside(mut self) -> Self {
        self.detail.keeps_set_aside = true;
        self
    }

    /// Gives the whole of each element that a change lies in as its context.
    #[must_use]
    pub fn whole_elements(mut self, whole_elements: bool) -> Self {
        self.detail.whole_elements = whole_elements;
        self
    }

    /// Puts secrets into the result in clear.
    #[must_use]
    pub fn show_sensitive(mut self, show_sensitive: bool) -> Self {
        self.detail.show_sensitive = show_sensitive;
        self
    }

    /// Says what the two values are to each other. Call it after [`Options::resource`].
    #[must_use]
    pub fn sides(mut self, sides: Sides) -> Self {
        self.semantics.sides = sides;
        self
    }

    /// Says which question the comparison answers.
    #[must_use]
    pub fn in_mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// Drops the rules that have a path.
    #[must_use]
    pub fn without_rules(self) -> Self {
        Self { matcher: Arc::default(), effects: Arc::default(), ..self }
    }

    /// Looks into strings that hold YAML, with this reader. JSON in strings needs none.
    #[must_use]
    pub fn yaml_reader(self, reader: fn(&str) -> Option<Value>) -> Self {
        Self { yaml: Some(reader), ..self }
    }

    /// Whether the path of some ignore rule ends at selected elements or keys.
    pub fn has_selections(&self) -> bool {
        self.effects.iter().any(|effect| matches!(effect, Effect::Ignore(_, Some(_))))
    }

    /// Where the values come from.
    #[inline]
    pub fn semantics(&self) -> &Semantics {
        &self.semantics
    }

    /// What the result is to hold.
    #[inline]
    pub fn detail(&self) -> Detail {
        self.detail
    }

    /// The question that the comparison answers.
    #[inline]
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// Whether the options are [strict](Options::strict).
    #[inline]
    pub fn is_strict(&self) -> bool {
        self.strict
    }

    /// Whether the old value is a plan that the new one is held against.
    #[inline]
    pub fn is_verifying(&self) -> bool {
        matches!(self.mode, Mode::Verify(_))
    }

    /// Whether the values are a provider's, in which absent, null and empty stand for one another.
    #[inline]
    pub(crate) fn has_empty_rule(&self) -> bool {
        matches!(self.semantics.origin, Origin::Provider | Origin::Resource) && !self.strict
    }

    /// Whether the sides are [`Sides::OutputsToInputs`].
    #[inline]
    pub fn is_outputs_to_inputs(&self) -> bool {
        self.semantics.sides == Sides::OutputsToInputs
    }

    /// Whether the sides are [`Sides::InputsToOutputs`].
    #[inline]
    pub(crate) fn is_inputs_to_outputs(&self) -> bool {
        self.semantics.sides == Sides::InputsToOutputs
    }

    fn rule(mut self, path: &Path, effect: Effect) -> Self {
        Arc::make_mut(&mut self.matcher).add(path);
        Arc::make_mut(&mut self.effects).push(effect);
        self
    }
}
