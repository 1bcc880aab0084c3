//! What a refresh saves. The bridge rebuilds the inputs of a set by index, from outputs in another order.

use setwise_diff::{Change, Options, Position, Reason, diff};
use setwise_model::{Builder, Kind, Mark, Shape, Value, ValueError, ValueRef};
use setwise_paths::Segment;

use super::ignored::write_with_secrecy;
use super::properties::{DEFAULTS, lists_defaults};
use crate::logic::{build, is_empty, is_unset};

/// Whether two outputs differ in nothing but order and emptiness.
///
/// Whatever else a report sets aside must reach the state: a new lock token, or the status of a Kubernetes object.
pub(super) fn is_noise(
    old: &Value,
    new: &Value,
    options: &Options,
    is_legacy: bool,
) -> Result<bool, ValueError> {
    // The bridge's notes on the outputs change with their order.
    let without_notes = |outputs: &Value| {
        build(|out| {
            out.map(outputs.view(), |out, member| {
                if !member.has(Mark::Incidental) {
                    out.value(member);
                }
            });
        })
    };
    let found = diff(&without_notes(old)?, &without_notes(new)?, options);
    let is_harmless = |reason| matches!(reason, Reason::Order | Reason::Empty | Reason::Zero);
    Ok(found.changes().iter().all(|change| is_legacy && fills_zero(change, old))
        && found.counts().all(|(reason, count)| count == 0 || is_harmless(reason)))
}

/// The legacy SDK reads back as `0` or `false` a field that it has written as null.
pub(super) fn fills_zero(change: &Change, old: &Value) -> bool {
    let is_zero = change.new_value().map(Value::view).is_some_and(is_zero);
    let pointer = change.old_pointer().or(change.new_pointer());
    let was_written = pointer.is_some_and(|pointer| old.view().pointer(&pointer).is_some());
    let was_null = is_unset(change.old_value().map(Value::view));
    let is_field =
        change.new_location().is_none_or(|at| matches!(at.segments().last(), Some(Segment::Key(_))));
    is_zero && was_written && was_null && is_field
}

fn is_zero(value: ValueRef<'_>) -> bool {
    matches!(value.kind(), Kind::Number | Kind::Bool) && is_empty(value)
}

/// The outputs before and after a refresh, at one place.
#[derive(Clone, Copy)]
pub(super) struct Outputs<'v> {
    pub(super) old: Option<ValueRef<'v>>,
    pub(super) new: Option<ValueRef<'v>>,
}

impl Outputs<'_> {
    fn member(self, key: &str) -> Self {
        Self { old: self.old.and_then(|old| old.get(key)), new: self.new.and_then(|new| new.get(key)) }
    }
}

/// The inputs that the provider has `returned`, in which each property with a set is the `saved` one with the
/// drift in it.
pub(super) fn rebuilt_inputs(
    saved: &Value,
    returned: &Value,
    outputs: Outputs<'_>,
    options: &Options,
    is_legacy: bool,
) -> Result<Value, ValueError> {
    let options = options.clone().sides(setwise_model::Sides::OutputsToInputs);
    let root = Position::root(&options);
    let rebuilder = Rebuilder { is_legacy, lists_defaults: lists_defaults(saved) };
    let is_rebuilt =
        |key: &str| saved.view().get(key).is_some_and(|saved| holds_set(saved, &root.member(key)));
    build(|out| {
        out.begin_object();
        for member in returned.view().children().filter(|member| !is_rebuilt(member.key())) {
            out.key(member.key()).value(member);
        }
        for member in saved.view().children().filter(|member| is_rebuilt(member.key())) {
            rebuilder.write_member(out, member, outputs.member(member.key()), &root.member(member.key()));
        }
        out.end();
    })
}

fn holds_set(value: ValueRef<'_>, at: &Position<'_>) -> bool {
    match value.kind() {
        Kind::Object => value.children().any(|member| holds_set(member, &at.member(member.key()))),
        Kind::Array => value
            .children()
            .enumerate()
            .any(|(index, element)| at.is_set() || holds_set(element, &at.index(index))),
        _ => false,
    }
}

/// An empty block is not vacant: `allow: {}` says something.
fn is_vacant(value: ValueRef<'_>) -> bool {
    value.kind() == Kind::Null
        || value.as_str() == Some("")
        || value.kind() == Kind::Array && value.children().len() == 0
}

struct Rebuilder {
    is_legacy: bool,
    /// Whether each block lists which of its fields have defaults. The bridge takes an old value for the default
    /// of a field if that list has the field or is missing, and may take it from another element.
    lists_defaults: bool,
}

/// One element that a refresh has found.
struct Element<'v> {
    /// Its place in the saved inputs, if it has one.
    saved_index: Option<usize>,
    outputs: Outputs<'v>,
}

impl Rebuilder {
    fn are_alike(&self, outputs: Outputs<'_>) -> bool {
        let Outputs { old, new } = outputs;
        let fills_zero = self.is_legacy && is_unset(old) && new.is_some_and(is_zero);
        old == new || fills_zero || old.is_none_or(is_vacant) && new.is_none_or(is_vacant)
    }

    fn write_member(&self, out: &mut Builder, saved: ValueRef<'_>, outputs: Outputs<'_>, at: &Position<'_>) {
        if self.are_alike(outputs) || !outputs.new.is_none_or(is_vacant) {
            self.write(out.key(saved.key()), saved, outputs, at);
        }
    }

    fn write(&self, out: &mut Builder, saved: ValueRef<'_>, outputs: Outputs<'_>, at: &Position<'_>) {
        let Some(new) = outputs.new else { return out.value(saved) };
        if self.are_alike(outputs) {
            return out.value(saved);
        }
        if saved.has(Mark::Sensitive) {
            out.mark(Mark::Sensitive);
        }
        match (saved.kind(), new.kind()) {
            (Kind::Object, Kind::Object) => self.write_object(out, saved, outputs, at),
            (Kind::Array, Kind::Array) => self.write_array(out, saved, outputs.old, new, at),
            _ if saved.contains(Mark::Sensitive) => self.write_found(out.mark(Mark::Sensitive), new, at),
            _ => self.write_found(out, new, at),
        }
    }

    fn write_object(&self, out: &mut Builder, saved: ValueRef<'_>, outputs: Outputs<'_>, at: &Position<'_>) {
        out.begin_object();
        for member in saved.children() {
            if member.key() == DEFAULTS && member.kind() == Kind::Array {
                // A value that has drifted is no default any more.
                out.key(DEFAULTS).map(member, |out, name| {
                    if self.are_alike(outputs.member(name.as_str().unwrap_or_default())) {
                        out.value(name);
                    }
                });
            } else {
                self.write_member(out, member, outputs.member(member.key()), &at.member(member.key()));
            }
        }
        for member in outputs.new.into_iter().flat_map(ValueRef::children) {
            let key = member.key();
            if saved.get(key).is_none() && self.has_drifted(outputs.member(key), &at.member(key)) {
                self.write_found_member(out, member, at);
            }
        }
        out.end();
    }

    /// Whether a field that the inputs leave out has really changed, beyond the order of a set.
    fn has_drifted(&self, outputs: Outputs<'_>, at: &Position<'_>) -> bool {
        match (outputs.old, outputs.new) {
            _ if self.are_alike(outputs) => false,
            (Some(old), Some(new)) if old.kind() == Kind::Array && at.is_set() => {
                old.children().len() != new.children().len()
                    || !new.children().all(|element| old.children().any(|other| other == element))
            }
            _ => true,
        }
    }

    /// A likely pair will do here, since each field that differs across it is taken from the new outputs.
    fn write_array(
        &self,
        out: &mut Builder,
        saved: ValueRef<'_>,
        old: Option<ValueRef<'_>>,
        new: ValueRef<'_>,
        at: &Position<'_>,
    ) {
        let old = old.filter(|old| old.kind() == Kind::Array).unwrap_or(saved);
        let saved_elements: Vec<_> = saved.children().collect();
        let old_elements: Vec<_> = old.children().collect();
        let mut saved_of_old = vec![None; old_elements.len()];
        for pair in at.align(old, saved).pairs() {
            saved_of_old[pair.old_index()] = Some(pair.new_index());
        }
        let unpaired = |new| Element { saved_index: None, outputs: Outputs { old: None, new: Some(new) } };
        let mut elements: Vec<_> = new.children().map(unpaired).collect();
        for pair in at.align(old, new).pairs() {
            let element = &mut elements[pair.new_index()];
            element.saved_index = saved_of_old[pair.old_index()];
            element.outputs.old = Some(old_elements[pair.old_index()]);
        }
        if at.is_set() {
            elements.sort_by_key(|element| element.saved_index.unwrap_or(usize::MAX));
        }
        out.begin_array();
        for (index, Element { saved_index, outputs }) in elements.into_iter().enumerate() {
            if let Some(saved_index) = saved_index {
                self.write(out, saved_elements[saved_index], outputs, &at.index(index));
            } else if let Some(new) = outputs.new {
                self.write_found(out, new, &at.index(index));
            }
        }
        out.end();
    }

    /// Writes an output as an input: without vacant fields, and without those that only the provider sets.
    fn write_found(&self, out: &mut Builder, output: ValueRef<'_>, at: &Position<'_>) {
        if output.is_secret() {
            out.mark(Mark::Sensitive);
        }
        let is_block =
            at.schema().is_some_and(|schema| !matches!(schema.shape(), Shape::Map | Shape::Dynamic));
        match output.kind() {
            Kind::Object if is_block => {
                out.begin_object();
                if self.lists_defaults {
                    out.key(DEFAULTS).mark(Mark::Incidental).begin_array();
                    out.end();
                }
                for member in output.children() {
                    self.write_found_member(out, member, at);
                }
                out.end();
            }
            Kind::Array => out.map(output, |out, element| self.write_found(out, element, &at.index(0))),
            _ => write_with_secrecy(out, output),
        }
    }

    fn write_found_member(&self, out: &mut Builder, member: ValueRef<'_>, parent: &Position<'_>) {
        let key = member.key();
        let field =
            parent.schema().and_then(|schema| schema.field(key).or_else(|| schema.element()?.field(key)));
        if !is_vacant(member) && !field.is_some_and(|field| field.is_computed() && !field.is_optional()) {
            self.write_found(out.key(key), member, &parent.member(key));
        }
    }
}
