//! Changes under the names of the elements that they lie in.

use setwise_diff::{Certainty, Change};
use setwise_model::{Action, Value};
use setwise_paths::{Path, Segment};

use super::item::{Item, LIKELY, text_of};
use super::line::{Line, Sign, WIDTH};
use super::values;
use crate::report::Report;

/// Puts the changes inside one element under its name.
pub(super) fn by_element(items: Vec<Item<'_>>, action: Action, report: &Report) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    let mut current_element = Vec::new();
    let mut described: Vec<Path> = Vec::new();
    for item in items {
        let length = item.element_length();
        let Item { change, mut path, mut head, body } = item;
        let is_scalar =
            head.sign != Sign::Change && head.old.iter().chain(&head.new).any(|text| !text.starts_with('{'));
        if action == Action::Create && is_scalar && matches!(path.last(), Some(Segment::Index(_))) {
            path.pop();
        }
        let mut heading = Line::new(0, Sign::None, text_of(&path[..length]));
        // A doubt about the outermost element is said once, beside its name.
        if length > 0 && doubted_from(change) <= length {
            head.remarks.retain(|remark| remark != LIKELY);
            heading.remarks.push(LIKELY.to_owned());
        }
        if report.explain {
            explain_pairings(change, length, &mut heading, &mut head);
        }
        let contexts: Vec<_> = change
            .elements()
            .filter_map(|element| element.context().map(|context| (element.path(), context)))
            .collect();
        let mut whole = Vec::new();
        for (element, context) in &contexts {
            let inner = element.segments().get(length..).unwrap_or_default();
            match (report.whole_elements, inner.is_empty()) {
                (true, true) if current_element != path[..length] => {
                    whole = values::unchanged(context.view())
                }
                (false, true) => heading.remarks.insert(0, fields(context)),
                (false, false) if element.segments() == path => head.remarks.push(fields(context)),
                (false, false) if !described.contains(element) => {
                    head.remarks.push(format!("{} has {}", text_of(inner), fields(context)));
                }
                _ => {}
            }
        }
        described = contexts.into_iter().map(|(element, _)| element).collect();
        if length > 0 && current_element != path[..length] {
            lines.push(heading);
            lines.extend(whole);
        }
        current_element = path[..length].to_vec();

        head.depth = usize::from(length > 0);
        head.label = text_of(&path[length..]);
        if head.label.is_empty() && !body.is_empty() {
            head.label = "value".to_owned();
        }
        let is_member = is_scalar && path.len() < change.path().segments().len();
        if is_member && lines.last_mut().is_some_and(|last| join(last, &head)) {
            continue;
        }
        let depth = head.depth;
        lines.push(head);
        lines.extend(body.into_iter().map(|line| Line { depth: line.depth + depth, ..line }));
    }
    lines
}

/// `from_port: 22, protocol: "tcp"`.
fn fields(context: &Value) -> String {
    context.view().children().map(values::member).collect::<Vec<_>>().join(", ")
}

/// How many segments lead to the outermost element whose pair is only likely. With none, more than any path has.
fn doubted_from(change: &Change) -> usize {
    let likely = change.elements().find(|element| element.certainty() == Some(Certainty::Likely));
    likely.map_or(usize::MAX, |element| element.path().segments().len())
}

/// Says why the outermost element, whose path has `length` segments, was paired, and why those inside it were.
fn explain_pairings(change: &Change, length: usize, heading: &mut Line, head: &mut Line) {
    let doubted_from = doubted_from(change);
    for element in change.elements() {
        let Some(by) = element.pairing() else { continue };
        let element = element.path();
        let paired = if element.segments().len() < doubted_from { "surely paired" } else { "paired" };
        match element.segments().get(length..) {
            Some([]) => heading.remarks.push(format!("{paired} by {by}")),
            Some(inner) => head.remarks.push(format!("{} {paired} by {by}", text_of(inner))),
            None => {}
        }
    }
}

/// Adds a scalar member to the line of the one before it, and returns whether there was room.
fn join(line: &mut Line, next: &Line) -> bool {
    let is_alike = line.depth == next.depth
        && line.sign == next.sign
        && line.label == next.label
        && line.remarks == next.remarks;
    let (Some(text), Some(more)) =
        (line.old.as_mut().or(line.new.as_mut()), next.old.as_ref().or(next.new.as_ref()))
    else {
        return false;
    };
    let fits = is_alike && text.len() + more.len() + next.label.len() < WIDTH;
    if fits {
        text.extend([", ", more]);
    }
    fits
}
