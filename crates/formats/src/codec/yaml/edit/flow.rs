//! Edits in a collection in brackets.

use saphyr_parser::ScalarStyle;
use setwise_model::{Mark, ValueRef};

use super::{Editor, Step};
use crate::codec::yaml::layout::{Entry, Form, Node};
use crate::codec::yaml::lines::{
    after_spaces, before_spaces, column, ends_its_line, line_end, line_start, next_line_start,
    starts_its_line,
};
use crate::codec::yaml::write;

impl Editor<'_> {
    /// Gives an entry another value. Its key and its anchor stay.
    pub(super) fn replace_in_flow(&mut self, entry: &Entry<'_>, wanted: ValueRef<'_>) {
        let node = &entry.node;
        let mut text = String::new();
        if entry.key.is_some() && entry.indicator_end.is_none() {
            text.push(':');
        }
        if node.range.is_empty() {
            text.push(' ');
        }
        if let Some(anchor) = &node.anchor {
            text.extend([anchor.text, " "]);
        }
        let borrowed = self.borrowed_for_flow(entry.name(), wanted);
        text.push_str(
            &borrowed.or_else(|| quoted_like(node, wanted)).unwrap_or_else(|| write::in_flow(wanted)),
        );
        self.replace(node.range.clone(), text);
    }

    fn borrowed_for_flow(&self, name: Option<&str>, value: ValueRef<'_>) -> Option<String> {
        self.borrowed(name, value)?.on_one_line().map(str::to_owned)
    }

    /// Removes and adds entries. There is a comma after the last one only if there was before.
    pub(super) fn rearrange_flow(&mut self, steps: &[Step<'_>], first_kept: &Entry<'_>) {
        let last_survivor = steps.iter().rposition(|step| !matches!(step, Step::Remove(_))).unwrap_or(0);
        let ends_in_comma = steps.iter().all(|step| match step {
            Step::Keep(entry) | Step::Remove(entry) => entry.comma.is_some(),
            Step::Add(_) => true,
        });
        let mut previous = None;
        for (index, step) in steps.iter().enumerate() {
            let needs_comma = index < last_survivor || ends_in_comma;
            match *step {
                Step::Keep(entry) => {
                    match entry.comma {
                        None if needs_comma => self.insert(entry.end(), ",".to_owned()),
                        Some(comma) if !needs_comma => self.delete(comma..comma + 1),
                        _ => {}
                    }
                    previous = Some(entry);
                }
                Step::Remove(entry) => {
                    self.remove_from_flow(entry, index < last_survivor && previous.is_none())
                }
                Step::Add(value) => {
                    let mut text = self.flow_entry(value, first_kept);
                    if needs_comma {
                        text.push(',');
                    }
                    self.add_to_flow(&text, previous, first_kept);
                }
            }
        }
    }

    /// An entry takes the spaces before it along, and one at the front those after it.
    fn remove_from_flow(&mut self, entry: &Entry<'_>, is_at_front: bool) {
        let end = end_with_comma(entry);
        if self.has_own_lines(entry) {
            self.delete(line_start(self.text, entry.start)..next_line_start(self.text, end));
        } else if !is_at_front && !starts_its_line(self.text, entry.start) {
            self.delete(before_spaces(self.text, entry.start)..end);
        } else if ends_its_line(self.text, end) {
            self.delete(entry.start..end);
        } else {
            self.delete(entry.start..after_spaces(self.text, end));
        }
    }

    /// A new member or element, as `sibling` is one or the other.
    fn flow_entry(&self, value: ValueRef<'_>, sibling: &Entry<'_>) -> String {
        let name = sibling.key.as_ref().map(|_| value.key());
        let written = self.borrowed_for_flow(name, value).unwrap_or_else(|| write::in_flow(value));
        if name.is_some() { format!("{} {written}", write::key_in_flow(value)) } else { written }
    }

    /// The new entry gets a line of its own if its neighbour has one.
    fn add_to_flow(&mut self, text: &str, previous: Option<&Entry<'_>>, first_kept: &Entry<'_>) {
        let neighbour = previous.unwrap_or(first_kept);
        let mut end = end_with_comma(neighbour);
        let mut separator = " ".to_owned();
        if self.has_own_lines(neighbour) {
            end = line_end(self.text, end);
            separator = format!("\n{}", " ".repeat(column(self.text, neighbour.start)));
        }
        if previous.is_some() {
            self.insert(end, format!("{separator}{text}"));
        } else {
            self.insert(first_kept.start, format!("{text}{separator}"));
        }
    }

    fn has_own_lines(&self, entry: &Entry<'_>) -> bool {
        starts_its_line(self.text, entry.start) && ends_its_line(self.text, end_with_comma(entry))
    }
}

fn end_with_comma(entry: &Entry<'_>) -> usize {
    entry.comma.map_or(entry.end(), |comma| comma + 1)
}

/// A string in the kind of quotes that the scalar has which it replaces.
pub(super) fn quoted_like(replaced: &Node<'_>, value: ValueRef<'_>) -> Option<String> {
    let text = value.as_str()?;
    match replaced.form {
        _ if value.has(Mark::Unquoted) => None,
        Form::Scalar(ScalarStyle::SingleQuoted) => write::single_quoted(text),
        Form::Scalar(ScalarStyle::DoubleQuoted) => Some(write::double_quoted(text)),
        _ => None,
    }
}
