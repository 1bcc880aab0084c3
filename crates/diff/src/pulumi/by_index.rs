//! `ignoreChanges` as the engine and the bridge apply it: by index.

use setwise_model::{Builder, Kind, Value, ValueError, ValueRef};
use setwise_paths::{Path, Segment};

use super::write_with_secrecy;
use crate::{Options, Position};

/// Whether a step of a path leads to the member with this key. A wildcard stands for a map's entries too.
pub fn covers(step: &Segment, key: &str) -> bool {
    *step == Segment::Wildcard || matches!(step, Segment::Key(name) if name == key)
}

/// Whether a wildcard of the path stands for elements that can be recognised. A scalar is nothing but its value.
pub fn enters_elements(value: ValueRef<'_>, path: &[Segment]) -> bool {
    match (path, value.kind()) {
        ([Segment::Wildcard], Kind::Array) => value.children().any(|element| element.kind() == Kind::Object),
        ([Segment::Wildcard, ..], Kind::Array) => true,
        ([Segment::Index(index), rest @ ..], Kind::Array) => {
            value.children().nth(*index as usize).is_some_and(|element| enters_elements(element, rest))
        }
        ([step, rest @ ..], Kind::Object) => {
            value.children().any(|member| covers(step, member.key()) && enters_elements(member, rest))
        }
        _ => false,
    }
}

/// `target` with what `source` has at the same positions along `path`, or lacks at its end.
pub fn overlay(target: &Value, source: &Value, path: &Path) -> Result<Value, ValueError> {
    let mut out = Builder::new();
    write_overlay(&mut out, target.view(), source.view(), path.segments());
    out.finish()
}

fn write_overlay(out: &mut Builder, target: ValueRef<'_>, source: ValueRef<'_>, path: &[Segment]) {
    let Some((step, rest)) = path.split_first() else { return write_with_secrecy(out, source) };
    match (target.kind(), source.kind()) {
        (Kind::Object, Kind::Object) => {
            out.marks_of(target).begin_object();
            for member in target.children() {
                let key = member.key();
                if !covers(step, key) {
                    out.key(key).value(member);
                } else if let Some(source) = source.get(key) {
                    write_overlay(out.key(key), member, source, rest);
                } else if !rest.is_empty() {
                    out.key(key).value(member);
                }
            }
            for member in source.children() {
                if rest.is_empty() && covers(step, member.key()) && target.get(member.key()).is_none() {
                    write_with_secrecy(out.key(member.key()), member);
                }
            }
            out.end();
        }
        (Kind::Array, Kind::Array) => {
            let mut sources = source.children().enumerate();
            out.map(target, |out, element| match sources.next() {
                Some((index, source))
                    if *step == Segment::Wildcard || *step == Segment::Index(index as i64) =>
                {
                    write_overlay(out, element, source, rest);
                }
                _ => out.value(element),
            });
        }
        _ => out.value(target),
    }
}

/// The part of an [`overlay`] that moves values: `inputs`, in which each element that faces another one in
/// `outputs` has that one's value, if the two differ.
pub(crate) fn as_copied_from_outputs(
    inputs: &Value,
    outputs: &Value,
    path: &Path,
    options: &Options,
) -> Result<Value, ValueError> {
    let mut out = Builder::new();
    write_moved(&mut out, inputs.view(), outputs.view(), path.segments(), &Position::root(options));
    out.finish()
}

fn write_moved(
    out: &mut Builder,
    input: ValueRef<'_>,
    output: ValueRef<'_>,
    path: &[Segment],
    at: &Position<'_>,
) {
    match (path, output.kind(), input.kind()) {
        ([step, rest @ ..], Kind::Object, Kind::Object) if !rest.is_empty() => {
            out.map(input, |out, member| {
                if covers(step, member.key())
                    && let Some(output) = output.get(member.key())
                {
                    write_moved(out, member, output, rest, &at.member(member.key()));
                } else {
                    out.value(member);
                }
            })
        }
        ([Segment::Wildcard, rest @ ..], Kind::Array, Kind::Array) if !rest.is_empty() => {
            let alignment = at.align(output, input);
            let outputs: Vec<_> = output.children().collect();
            let inner: Path = rest.iter().cloned().collect();
            out.marks_of(input).begin_array();
            for (index, element) in input.children().enumerate() {
                match (alignment.old_partner(index), outputs.get(index)) {
                    (Some(own), Some(&faced)) if own == index => {
                        write_moved(out, element, faced, rest, &alignment.position(Some(own), Some(index)));
                    }
                    (Some(own), Some(&faced)) if inner.select(faced) != inner.select(outputs[own]) => {
                        write_overlay(out, element, faced, rest);
                    }
                    _ => out.value(element),
                }
            }
            out.end();
        }
        _ => out.value(input),
    }
}

/// Whether each element on the path that faces an old one is that one by key or equality, so that copying by index is right.
pub fn keeps_positions(old: ValueRef<'_>, new: ValueRef<'_>, path: &[Segment], at: &Position<'_>) -> bool {
    let [step, rest @ ..] = path else { return true };
    match (old.kind(), new.kind()) {
        (Kind::Object, Kind::Object) => {
            new.children().filter(|member| covers(step, member.key())).all(|member| {
                old.get(member.key())
                    .is_none_or(|old| keeps_positions(old, member, rest, &at.member(member.key())))
            })
        }
        // The engine has overwritten whole elements, so only their number tells that something has changed.
        (Kind::Array, Kind::Array) if rest.is_empty() => {
            *step != Segment::Wildcard || old.children().len() == new.children().len()
        }
        (Kind::Array, Kind::Array) if old != new => {
            let alignment = at.align(old, new);
            let mut pairs = alignment.pairs().iter().zip(alignment.ties());
            old.children().zip(new.children()).enumerate().all(|(index, (old, new))| {
                let stays = pairs.next().is_some_and(|(pair, tie)| {
                    tie.carries() && pair.old_index() == index && pair.new_index() == index
                });
                stays && keeps_positions(old, new, rest, &alignment.position(Some(index), Some(index)))
            })
        }
        _ => true,
    }
}
