//! What a refresh saves. The bridge rebuilds the inputs of a set by index, from outputs in another order.

use setwise_diff::{Change, Options, Position, Reason, diff};
use setwise_model::{Builder, Kind, Mark, Shape, Value, ValueError, ValueRef};
use setwise_paths::Segment;

use super::ignored::write_with_secrecy;
use crate::logic::{build, is_empty};

/// Whether two outputs differ in nothing but order and emptiness. A new lock token is news to a provider.
///
/// The legacy SDK also reads back as `0` or `false` what it has written as null.
pub(super) fn is_noise(old: &Value, new: &Value, options: &Options, is_legacy: bool) -> bool {
    let fills_zero = |change: &Change| {
        let is_zero =
            |value: ValueRef<'_>| matches!(value.kind(), Kind::Number | Kind::Bool) && is_empty(value);
        change.old_value().is_none_or(|old| old.view().kind() == Kind::Null)
            && change.new_value().is_some_and(|new| is_zero(new.view()))
            && change
                .old_pointer()
                .or(change.new_pointer())
                .is_some_and(|at| old.view().pointer(&at).is_some())
            && change.new_location().is_none_or(|at| matches!(at.segments().last(), Some(Segment::Key(_))))
    };
    let found = diff(old, new, options);
    let is_harmless =
        |reason| matches!(reason, Reason::Order | Reason::Empty | Reason::Zero | Reason::Internal);
    let gains_secret = new.view().children().any(|member| {
        member.contains(Mark::Sensitive)
            && !old.view().get(member.key()).is_some_and(|old| old.contains(Mark::Sensitive))
    });
    !gains_secret
        && found.changes().iter().all(|change| is_legacy && fills_zero(change))
        && found.counts().all(|(reason, count)| count == 0 || is_harmless(reason))
}

/// The outputs before and after a refresh, at one place.
#[derive(Clone, Copy)]
pub(super) struct Outputs<'v> {
    pub(super) old: Option<ValueRef<'v>>,
    pub(super) new: Option<ValueRef<'v>>,
}

/// The inputs that the provider has `returned`, in which each property with a set of blocks is the `saved` one
/// with the drift in it.
pub(super) fn rebuilt_inputs(
    saved: &Value,
    returned: &Value,
    outputs: Outputs<'_>,
    options: &Options,
) -> Result<Value, ValueError> {
    let options = options.clone().outputs_against_inputs(true);
    let root = Position::root(&options);
    let is_rebuilt =
        |key: &str| saved.view().get(key).is_some_and(|saved| holds_set(saved, &root.member(key)));
    build(|out| {
        out.begin_object();
        for member in returned.view().children().filter(|member| !is_rebuilt(member.key())) {
            out.key(member.key()).value(member);
        }
        for member in saved.view().children().filter(|member| is_rebuilt(member.key())) {
            write_member(out, member, outputs.member(member.key()), &root.member(member.key()));
        }
        out.end();
    })
}

fn holds_set(value: ValueRef<'_>, at: &Position<'_>) -> bool {
    match value.kind() {
        Kind::Object => value.children().any(|member| holds_set(member, &at.member(member.key()))),
        Kind::Array => value.children().enumerate().any(|(index, element)| {
            element.kind() == Kind::Object && (at.is_set() || holds_set(element, &at.index(index)))
        }),
        _ => false,
    }
}

impl<'v> Outputs<'v> {
    fn member(self, key: &str) -> Self {
        Self { old: self.old.and_then(|old| old.get(key)), new: self.new.and_then(|new| new.get(key)) }
    }

    fn are_alike(self) -> bool {
        self.old == self.new || self.old.is_none_or(is_vacant) && self.new.is_none_or(is_vacant)
    }
}

/// An empty block is not vacant: `allow: {}` says something.
fn is_vacant(value: ValueRef<'_>) -> bool {
    value.kind() == Kind::Null
        || value.as_str() == Some("")
        || value.kind() == Kind::Array && value.children().len() == 0
}

fn write_member(out: &mut Builder, saved: ValueRef<'_>, outputs: Outputs<'_>, at: &Position<'_>) {
    if outputs.are_alike() || !outputs.new.is_none_or(is_vacant) {
        write(out.key(saved.key()), saved, outputs, at);
    }
}

fn write(out: &mut Builder, saved: ValueRef<'_>, outputs: Outputs<'_>, at: &Position<'_>) {
    let Some(new) = outputs.new else { return out.value(saved) };
    if outputs.are_alike() {
        return out.value(saved);
    }
    if saved.has(Mark::Sensitive) {
        out.mark(Mark::Sensitive);
    }
    match (saved.kind(), new.kind()) {
        (Kind::Object, Kind::Object) => {
            out.begin_object();
            for member in saved.children() {
                write_member(out, member, outputs.member(member.key()), &at.member(member.key()));
            }
            for member in new.children().filter(|member| saved.get(member.key()).is_none()) {
                if has_drifted(outputs.member(member.key()), at, member.key()) {
                    write_found_member(out, member, at);
                }
            }
            out.end();
        }
        (Kind::Array, Kind::Array) => write_array(out, saved, outputs.old, new, at),
        _ if saved.contains(Mark::Sensitive) => write_found(out.mark(Mark::Sensitive), new, at),
        _ => write_found(out, new, at),
    }
}

/// Whether a field that the inputs leave out has really changed, beyond the order of a set.
fn has_drifted(outputs: Outputs<'_>, parent: &Position<'_>, key: &str) -> bool {
    match (outputs.old, outputs.new) {
        _ if outputs.are_alike() => false,
        (Some(old), Some(new)) if old.kind() == Kind::Array && parent.member(key).is_set() => {
            old.children().len() != new.children().len()
                || !new.children().all(|element| old.children().any(|other| other == element))
        }
        _ => true,
    }
}

/// A likely pair will do here, since each field that differs across it is taken from the new outputs.
fn write_array(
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
    let mut elements: Vec<_> =
        new.children().map(|new| (None, Outputs { old: None, new: Some(new) })).collect();
    for pair in at.align(old, new).pairs() {
        let (saved_index, outputs) = &mut elements[pair.new_index()];
        *saved_index = saved_of_old[pair.old_index()];
        outputs.old = Some(old_elements[pair.old_index()]);
    }
    if at.is_set() {
        elements.sort_by_key(|(saved_index, _)| saved_index.unwrap_or(usize::MAX));
    }
    out.begin_array();
    for (index, (saved_index, outputs)) in elements.into_iter().enumerate() {
        if let Some(saved_index) = saved_index {
            write(out, saved_elements[saved_index], outputs, &at.index(index));
        } else if let Some(new) = outputs.new {
            write_found(out, new, &at.index(index));
        }
    }
    out.end();
}

/// Writes an output as an input: without vacant fields, and without those that only the provider sets.
fn write_found(out: &mut Builder, output: ValueRef<'_>, at: &Position<'_>) {
    if output.is_secret() {
        out.mark(Mark::Sensitive);
    }
    match output.kind() {
        Kind::Object
            if at.schema().is_some_and(|schema| !matches!(schema.shape(), Shape::Map | Shape::Dynamic)) =>
        {
            out.map(output, |out, member| write_found_member(out, member, at));
        }
        Kind::Array => out.map(output, |out, element| write_found(out, element, &at.index(0))),
        _ => write_with_secrecy(out, output),
    }
}

fn write_found_member(out: &mut Builder, member: ValueRef<'_>, parent: &Position<'_>) {
    let key = member.key();
    let field = parent.schema().and_then(|schema| schema.field(key).or_else(|| schema.element()?.field(key)));
    if !is_vacant(member) && !field.is_some_and(|field| field.is_computed() && !field.is_optional()) {
        write_found(out.key(key), member, &parent.member(key));
    }
}
