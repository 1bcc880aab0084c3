//! One change as lines, before any folding.

use setwise_diff::{Change, ChangeKind, SetAside};
use setwise_model::{Kind, Value, ValueRef};
use setwise_paths::{Path, Segment};

use super::{Line, Sign, strings, values};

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
    pub(super) fn new(change: &'c Change) -> Self {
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
            (None, None) => item
                .head
                .remarks
                .extend(change.moved().map(|(from, to)| format!("moved from index {from} to {to}"))),
        }
        item.head
            .remarks
            .extend((change.kind() == ChangeKind::Incomparable).then(|| "cannot be compared".to_owned()));
        item.head.remarks.extend(change.hint().map(|hint| hint.to_string()));
        item.head.remarks.extend(change.forces_replacement().then(|| "forces replacement".to_owned()));
        item
    }

    fn show_both(&mut self, old: ValueRef<'_>, new: ValueRef<'_>) {
        match old.as_str().zip(new.as_str()) {
            Some((old, new)) if old.contains('\n') || new.contains('\n') => {
                self.body = strings::line_diff(old, new)
            }
            Some((old, new)) => [self.head.old, self.head.new] = strings::differing_parts(old, new).map(Some),
            None => [self.head.old, self.head.new] = [old, new].map(|value| Some(values::inline(value))),
        }
    }

    /// Joins one block's removal and its sibling's addition: `action: allow → block`.
    pub(super) fn choice(removed: &Self, added: &Self) -> Option<Self> {
        let block = |item: &Self, sign| {
            let value = item.change.old_value().or(item.change.new_value())?.view();
            let Segment::Key(name) = item.path.last()? else { return None };
            let (head, mut body) = values::show(Line::new(0, sign, name), value);
            body.insert(0, head);
            body.iter_mut().for_each(|line| line.depth += 1);
            (value.kind() == Kind::Object && item.head.sign == sign)
                .then(|| (name.clone(), if values::inline(value) == "{}" { Vec::new() } else { body }))
        };
        let ((old, old_body), (new, new_body)) = block(removed, Sign::Remove).zip(block(added, Sign::Add))?;
        let head = Line { sign: Sign::Change, old: Some(old), new: Some(new), ..added.head.clone() };
        let path = added.path[..added.path.len() - 1].to_vec();
        (!path.is_empty()).then(|| Self {
            change: added.change,
            path,
            head,
            body: [old_body, new_body].concat(),
        })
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
