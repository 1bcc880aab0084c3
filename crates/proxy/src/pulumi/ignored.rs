//! A resource's `ignoreChanges`: which of its paths follow the element, and copying by position.

use setwise_diff::{Options, Position};
use setwise_model::{Builder, Kind, Mark, Value, ValueError, ValueRef};
use setwise_paths::{Path, Segment};

use crate::logic::build;

pub(super) struct IgnoredPath {
    pub(super) text: String,
    pub(super) path: Path,
}

#[derive(Default)]
pub(super) struct Ignored {
    /// The paths with a wildcard that stands for the elements of an array.
    pub(super) followed: Vec<IgnoredPath>,
    /// The paths that mean what they do without setwise.
    pub(super) positional: Vec<Path>,
}

impl Ignored {
    /// Only the data tells whether a wildcard stands for the elements of an array or the entries of a map.
    pub(super) fn of(texts: &[String], inputs: &Value) -> Self {
        let mut ignored = Self::default();
        for text in texts {
            let Ok(path) = text.parse::<Path>() else { continue };
            let segments = path.segments();
            // Pulumi skips a path that it cannot parse, as one with a selector.
            if !segments
                .iter()
                .all(|step| matches!(step, Segment::Key(_) | Segment::Index(_) | Segment::Wildcard))
            {
                continue;
            }
            if enters_elements(inputs.view(), segments) {
                ignored.followed.push(IgnoredPath { text: text.clone(), path });
            } else {
                ignored.positional.push(path);
            }
        }
        ignored
    }

    /// Whether any path could be followed, whatever the data.
    pub(super) fn may_follow(texts: &[String]) -> bool {
        texts.iter().any(|text| text.contains('*'))
    }

    /// The options with each followed path as an ignore rule, under the program's own spelling.
    pub(super) fn added_to(&self, mut options: Options) -> Options {
        for followed in &self.followed {
            options = options.ignore_as(&followed.path, followed.text.as_str());
        }
        options
    }

    pub(super) fn follows_into(&self, property: &str) -> bool {
        let mut first_steps = self.followed.iter().filter_map(|followed| followed.path.segments().first());
        first_steps.any(|step| covers(step, property))
    }

    pub(super) fn is_followed(&self, text: &str) -> bool {
        self.followed.iter().any(|followed| followed.text == text)
    }
}

fn covers(step: &Segment, key: &str) -> bool {
    *step == Segment::Wildcard || matches!(step, Segment::Key(name) if name == key)
}

/// Whether a wildcard of the path stands for elements that can be recognised. A scalar is nothing but its value.
fn enters_elements(value: ValueRef<'_>, path: &[Segment]) -> bool {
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
pub(super) fn overlay(target: &Value, source: &Value, path: &Path) -> Result<Value, ValueError> {
    build(|out| write_overlay(out, target.view(), source.view(), path.segments()))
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

/// A part of a secret stays one where it goes.
pub(super) fn write_with_secrecy(out: &mut Builder, value: ValueRef<'_>) {
    if value.is_secret() {
        out.mark(Mark::Sensitive);
    }
    out.value(value);
}

/// Whether each element on the path that faces an old one is that one by key or equality, so that copying by index is right.
pub(super) fn keeps_positions(
    old: ValueRef<'_>,
    new: ValueRef<'_>,
    path: &[Segment],
    at: &Position<'_>,
) -> bool {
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
