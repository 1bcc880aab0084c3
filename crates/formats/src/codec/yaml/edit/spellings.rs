//! How another text spells its values.
//!
//! An engine compares a string that holds YAML as text. So a value that is carried into one must be written
//! as it was, or the engine still sees a change.

use std::collections::HashMap;

use setwise_model::{Mark, Value, ValueRef};

use super::{by_key, is_same};
use crate::codec::yaml::decode_stream;
use crate::codec::yaml::layout::{Entry, Form, Layout, Node};
use crate::codec::yaml::lines::{BREAKS, column};

/// A value, and its key unless it is an element.
#[derive(PartialEq, Eq, Hash)]
struct Keyed {
    name: Option<String>,
    value: Value,
}

#[derive(Default)]
pub(super) struct Spellings {
    first: HashMap<Keyed, Spelling>,
}

pub(super) struct Spelling {
    value: Value,
    /// What follows the colon or the dash.
    text: String,
    /// Where the key or the dash stands. It is 0 if the text has one line.
    column: usize,
    form: Form,
}

impl Spellings {
    pub(super) fn of(text: &str) -> Option<Self> {
        let mut spellings = Self::default();
        let values = decode_stream(text).ok()?;
        for (document, value) in Layout::read(text)?.documents.iter().zip(&values) {
            spellings.learn_inside(text, &document.node, value.view());
        }
        Some(spellings)
    }

    /// Returns whether the node's text means the same anywhere, which it does not with an anchor or an alias.
    fn learn_inside(&mut self, text: &str, node: &Node<'_>, value: ValueRef<'_>) -> bool {
        let content = if value.has(Mark::Tagged) { value.children().next().unwrap_or(value) } else { value };
        let (members, mut elements) = (by_key(content), content.children());
        let mut stands_alone = node.anchor.is_none() && !matches!(node.form, Form::Alias(_));
        for entry in &node.entries {
            let child = match entry.name() {
                Some(name) => members.get(name).copied(),
                None => elements.next(),
            };
            match child {
                Some(child) if self.learn_inside(text, &entry.node, child) => self.learn(text, entry, child),
                _ => stands_alone = false,
            }
        }
        stands_alone
    }

    fn learn(&mut self, text: &str, entry: &Entry<'_>, value: ValueRef<'_>) {
        let keyed = Keyed { name: entry.name().map(str::to_owned), value: value.to_value() };
        self.first.entry(keyed).or_insert_with(|| {
            let written = &text[entry.indicator_end.unwrap_or(entry.node.range.start)..entry.end()];
            let column = if written.contains(BREAKS) { column(text, entry.start) } else { 0 };
            let gap = if written.is_empty() || written.starts_with([' ', '\r', '\n']) { "" } else { " " };
            let text = format!("{gap}{}", written.replace("\r\n", "\n"));
            Spelling { value: value.to_value(), text, column, form: entry.node.form }
        });
    }

    pub(super) fn get(&self, name: Option<&str>, value: ValueRef<'_>) -> Option<&Spelling> {
        let spelling = self.first.get(&Keyed { name: name.map(str::to_owned), value: value.to_value() })?;
        is_same(spelling.value.view(), value).then_some(spelling)
    }
}

impl Spelling {
    /// The text, indented for a key or a dash in this column.
    pub(super) fn value_at(&self, column: usize) -> String {
        let mut lines = self.text.split('\n');
        let mut text = lines.next().unwrap_or_default().to_owned();
        let (old_margin, new_margin) = (" ".repeat(self.column), " ".repeat(column));
        for line in lines {
            text.push('\n');
            match line.strip_prefix(&old_margin) {
                Some(rest) if !line.is_empty() => text.extend([&new_margin, rest]),
                _ => text.push_str(line),
            }
        }
        text
    }

    /// The text, if it may stand in brackets.
    pub(super) fn on_one_line(&self) -> Option<&str> {
        let fits = self.form != Form::Block && !self.text.is_empty() && !self.text.contains('\n');
        fits.then(|| self.text.trim_start())
    }
}
