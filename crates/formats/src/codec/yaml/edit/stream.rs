//! Edits of whole documents.

use setwise_model::ValueRef;

use super::walk::Parent;
use super::{Editor, Manner, Step};
use crate::codec::yaml::layout::Entry;
use crate::codec::yaml::lines::{line_start, next_line_start, starts_its_line};
use crate::codec::yaml::write::{encode, in_flow};

impl Editor<'_> {
    /// Returns false if the layout does not fit the values.
    pub(super) fn stream(
        &mut self,
        documents: &[Entry<'_>],
        current: &[ValueRef<'_>],
        wanted: &[ValueRef<'_>],
    ) -> bool {
        let steps = self.elements(documents, Parent::Stream, current, wanted);
        let mut previous = None;
        for step in &steps {
            match *step {
                Step::Keep(document) => previous = Some(document),
                Step::Remove(document) => {
                    self.delete(
                        line_start(self.text, document.start)..next_line_start(self.text, document.end()),
                    );
                }
                Step::Add(value) => self.add_document(value, previous, documents.first()),
            }
        }
        !steps.is_empty()
    }

    /// The document's marker and anchor stay.
    pub(super) fn replace_document(&mut self, document: &Entry<'_>, wanted: ValueRef<'_>) {
        let range = document.node.range.clone();
        let mut text = document.node.anchor.as_ref().map_or("", |anchor| anchor.text).to_owned();
        if !text.is_empty() || !starts_its_line(self.text, range.start) {
            text.push('\n');
        }
        text.push_str(&self.document_text(wanted));
        self.replace(range, text);
    }

    fn add_document(&mut self, value: ValueRef<'_>, previous: Option<&Entry<'_>>, first: Option<&Entry<'_>>) {
        let text = self.document_text(value);
        match (previous, first) {
            (Some(previous), _) => {
                self.insert(next_line_start(self.text, previous.end()), format!("---\n{text}\n"));
            }
            (None, Some(first)) if first.indicator_end.is_none() => {
                self.insert(line_start(self.text, first.start), format!("{text}\n---\n"));
            }
            (None, Some(first)) => self.insert(first.start, format!("---\n{text}\n")),
            (None, None) => self.insert(self.text.len(), format!("---\n{text}\n")),
        }
    }

    /// With no final line break.
    fn document_text(&self, value: ValueRef<'_>) -> String {
        if self.manner == Manner::OneLine {
            in_flow(value)
        } else {
            encode(value).trim_end_matches('\n').to_owned()
        }
    }
}
