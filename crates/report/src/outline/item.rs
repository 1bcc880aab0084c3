//! One change as lines, before any folding.

use setwise_diff::{Certainty, Change, ChangeKind, Hint, Passed, SetAside};
use setwise_model::{Kind, Mark, Value, ValueRef};
use setwise_paths::{Path, Segment};

use super::line::{Line, Sign};
use super::{strings, values};
use crate::wording::{Controls, grouped};

/// The remark on a change inside a pair that is not sure.
pub(super) const LIKELY: &str = "likely the same element";

pub(super) struct Item<'c> {
    pub(super) change: &'c Change,
    pub(super) path: Vec<Segment>,
    /// Its label is still empty.
    pub(super) head: Line,
    /// What does not fit on the first line, with depths from 1.
    pub(super) body: Vec<Line>,
}

pub(super) fn text_of(segments: &[Segment]) -> String {
    segments.iter().cloned().collect::<Path>().to_string()
}

impl<'c> Item<'c> {
    pub(super) fn new(change: &'c Change, controls: &Controls) -> Self {
        let (old, new) = (change.old_value().map(Value::view), change.new_value().map(Value::view));
        let mut item = Self {
            change,
            path: change.path().segments().to_vec(),
            head: Line::new(0, Sign::Change, ""),
            body: Vec::new(),
        };
        match (old, new) {
            (Some(old), Some(new)) => item.show_both(old, new),
            (Some(only), None) | (None, Some(only)) => {
                item.head.sign = if old.is_some() { Sign::Remove } else { Sign::Add };
                (item.head, item.body) = values::show(item.head, only);
                // A scalar member of a set is its own label, and need not be said twice.
                item.path.pop_if(|last| matches!(last, Segment::Exact(member) if member.view() == only));
            }
            (None, None) => {}
        }
        let remarks = &mut item.head.remarks;
        if let Some((from, to)) = change.moved() {
            remarks.push(format!("moved from index {from} to {to}"));
        }
        remarks.extend(change.passed().map(passed));
        if change.is_decoded() {
            remarks.push(values::BASE64.to_owned());
        }
        if change.kind() == ChangeKind::Incomparable {
            remarks.push("cannot be compared".to_owned());
        }
        if change.certainty() == Some(Certainty::Likely) {
            remarks.push(LIKELY.to_owned());
        }
        // A remark on the line endings with no line below it says as much as that hint.
        let is_said = |hint: &Hint| *hint == Hint::LineEndings && item.body.is_empty();
        if let Some(hint) = change.hint().filter(|hint| !is_said(hint)) {
            remarks.push(controls.hint(hint));
        }
        if change.forces_replacement() {
            remarks.push("forces replacement".to_owned());
        }
        item
    }

    fn show_both(&mut self, old: ValueRef<'_>, new: ValueRef<'_>) {
        match old.as_str().zip(new.as_str()) {
            Some(_) if old.has(Mark::Unquoted) || new.has(Mark::Unquoted) => {
                [self.head.old, self.head.new] = [old, new].map(|value| Some(values::inline(value)));
            }
            Some((old, new)) if old.contains('\n') || new.contains('\n') => self.show_texts(old, new),
            Some((old, new)) => [self.head.old, self.head.new] = strings::differing_parts(old, new).map(Some),
            None if new.kind() == Kind::Unknown => {
                (self.head.old, self.head.new) = (Some(values::outgoing(old)), Some(values::inline(new)));
            }
            None => [self.head.old, self.head.new] = [old, new].map(|value| Some(values::inline(value))),
        }
    }

    /// A text that goes from one kind of line ending to the other has one remark for that, and its edits.
    fn show_texts(&mut self, old: &str, new: &str) {
        match (strings::line_ending(old), strings::line_ending(new)) {
            (Some(before), Some(after)) if before != after => {
                self.head.remarks.push(format!("line endings go from {before} to {after}"));
                self.body = strings::line_diff(
                    &old.replace("\r\n", "\n"),
                    &new.replace("\r\n", "\n"),
                    &mut self.head.remarks,
                );
            }
            _ => self.body = strings::line_diff(old, new, &mut self.head.remarks),
        }
    }

    /// Joins one block's removal and its sibling's addition: `action: allow → block`.
    pub(super) fn choice(removed: &Self, added: &Self) -> Option<Self> {
        let (_, parent) = added.path.split_last()?;
        if parent.is_empty() {
            return None;
        }
        let (old, mut body) = removed.as_block(Sign::Remove)?;
        let (new, new_body) = added.as_block(Sign::Add)?;
        body.extend(new_body);
        let head = Line { sign: Sign::Change, old: Some(old), new: Some(new), ..added.head.clone() };
        Some(Self { change: added.change, path: parent.to_vec(), head, body })
    }

    /// The name and the lines of the block, if one is removed or added as `sign` says.
    fn as_block(&self, sign: Sign) -> Option<(String, Vec<Line>)> {
        let value = self.change.old_value().or(self.change.new_value())?.view();
        let Segment::Key(name) = self.path.last()? else { return None };
        if value.kind() != Kind::Object || self.head.sign != sign {
            return None;
        }
        if values::inline(value) == "{}" {
            return Some((name.clone(), Vec::new()));
        }
        let (head, mut lines) = values::show(Line::new(0, sign, name), value);
        lines.insert(0, head);
        for line in &mut lines {
            line.depth += 1;
        }
        Some((name.clone(), lines))
    }

    /// The top-level field that the change lies in.
    pub(super) fn field(&self) -> Option<&str> {
        if let Some(Segment::Key(name)) = self.path.first() { Some(name) } else { None }
    }

    /// How much a whole number changes by.
    pub(super) fn step(&self) -> Option<i128> {
        let whole = |value: Option<&Value>| value?.view().as_number()?.as_i64().map(i128::from);
        Some(whole(self.change.new_value())? - whole(self.change.old_value())?)
    }

    /// How many segments lead to the outermost element that the change lies inside; 0 if there is none.
    pub(super) fn element_length(&self) -> usize {
        let is_element = |segment: &Segment| !matches!(segment, Segment::Key(_) | Segment::Exact(_));
        self.path
            .iter()
            .position(is_element)
            .map(|at| at + 1)
            .filter(|&length| length < self.path.len())
            .unwrap_or(0)
    }
}

/// `now before [name="a"], [name="b"] and 3 more`.
fn passed(passed: &Passed) -> String {
    let labels: Vec<_> = passed.labels.iter().map(Segment::to_string).collect();
    let place = if passed.is_earlier { "before" } else { "after" };
    match passed.count - labels.len() {
        0 => format!("now {place} {}", labels.join(", ")),
        more => format!("now {place} {} and {} more", labels.join(", "), grouped(more)),
    }
}

pub(super) fn set_aside(aside: &SetAside) -> Line {
    let change = aside.difference();
    let shown = |value: Option<&Value>| value.map(|value| values::brief(value.view()));
    let (old, new) = (shown(change.old_value()), shown(change.new_value()));
    let absent = || (old.is_some() || new.is_some()).then(|| "(absent)".to_owned());
    let rule = [aside.reason().name()].into_iter().chain(aside.rule()).collect::<Vec<_>>().join(" by ");
    let label = Some(change.path().to_string())
        .filter(|path| !path.is_empty())
        .unwrap_or_else(|| "(root)".to_owned());
    Line {
        old: old.clone().or_else(absent),
        new: new.clone().or_else(absent),
        remarks: vec![rule],
        ..Line::new(0, Sign::Change, label)
    }
}
