//! Edits in a collection that is laid out by indentation.

use setwise_model::ValueRef;

use super::{Editor, Manner, Step, flow};
use crate::codec::yaml::layout::{Entry, Form};
use crate::codec::yaml::lines::{
    BLANKS, before_spaces, column, line_end, line_start, next_line_start, starts_its_line,
};
use crate::codec::yaml::write::{self, Start};

impl Editor<'_> {
    /// Gives an entry another value. Its key, its anchor and the comment on its first line stay.
    pub(super) fn replace_in_block(&mut self, entry: &Entry<'_>, wanted: ValueRef<'_>) {
        let node = &entry.node;
        let column = column(self.text, entry.start);
        let written = self.block_value(entry, wanted, column);
        let (first_line, other_lines) = written.split_at(line_end(&written, 0));

        let start = entry.indicator_end.unwrap_or(entry.end());
        let mut text = String::new();
        if entry.indicator_end.is_none() {
            // A key that is announced with `?` needs no colon until it has a value.
            text = format!("\n{}:", " ".repeat(column));
        }
        if let Some(anchor) = &node.anchor {
            text.extend([" ", anchor.text]);
        }
        text.push_str(first_line);
        let gap = &self.text[start..node.range.start];
        if other_lines.is_empty() && gap.len() > 1 && gap.bytes().all(|byte| byte == b' ') {
            // The values of neighbouring lines may be aligned.
            text.insert_str(0, &gap[1..]);
        }
        text.extend([self.rest_of_line(entry, start), other_lines]);
        self.replace(start..line_end(self.text, entry.end()), text);
    }

    /// What follows the entry's colon or dash, with no final line break.
    fn block_value(&self, entry: &Entry<'_>, wanted: ValueRef<'_>, column: usize) -> String {
        let node = &entry.node;
        if node.anchor.is_none()
            && let Some(spelling) = self.borrowed(entry.name(), wanted)
        {
            return spelling.value_at(column);
        }
        if let Some(quoted) = flow::quoted_like(node, wanted) {
            return format!(" {quoted}");
        }
        let was_in_brackets = node.form == Form::Flow && !node.entries.is_empty();
        if self.manner == Manner::OneLine || was_in_brackets {
            return format!(" {}", write::in_flow(wanted));
        }
        let follows_dash = entry.key.is_none() && node.anchor.is_none();
        write::in_block(wanted, column, if follows_dash { Start::SameLine } else { Start::NextLine })
    }

    /// The comment, with the spaces before it, that stays when the value from `start` on is replaced.
    fn rest_of_line(&self, entry: &Entry<'_>, start: usize) -> &str {
        let first_line_end = line_end(self.text, start);
        let next = self.comments.get(self.comments.partition_point(|comment| comment.start < start));
        match next {
            Some(comment) if comment.start < first_line_end => {
                &self.text[before_spaces(self.text, comment.start).max(start)..comment.end]
            }
            // What follows a block belongs to its last entry.
            _ if entry.node.form == Form::Block => "",
            _ => &self.text[entry.end()..line_end(self.text, entry.end())],
        }
    }

    /// Removes and adds entries. The comments on lines of their own between entries stay.
    pub(super) fn rearrange_block(&mut self, steps: &[Step<'_>], first_kept: &Entry<'_>) {
        let mut previous = None;
        for (index, step) in steps.iter().enumerate() {
            match *step {
                Step::Keep(entry) => previous = Some(entry),
                Step::Remove(entry) => {
                    self.remove_from_block(entry, steps.get(index + 1).and_then(Step::kept))
                }
                Step::Add(value) => self.add_to_block(value, previous, first_kept),
            }
        }
    }

    /// `next` is the entry right after it, if that stays.
    fn remove_from_block(&mut self, entry: &Entry<'_>, next: Option<&Entry<'_>>) {
        if starts_its_line(self.text, entry.start) {
            return self.delete(line_start(self.text, entry.start)..next_line_start(self.text, entry.end()));
        }
        // It shares its line with the dash of its parent.
        let end = line_end(self.text, entry.end());
        match next {
            Some(next) if self.text[end..next.start].trim_matches(BLANKS).is_empty() => {
                self.delete(entry.start..next.start);
            }
            _ => self.delete(before_spaces(self.text, entry.start)..end),
        }
    }

    fn add_to_block(&mut self, value: ValueRef<'_>, previous: Option<&Entry<'_>>, first_kept: &Entry<'_>) {
        let column = column(self.text, first_kept.start);
        let margin = " ".repeat(column);
        let name = first_kept.key.as_ref().map(|_| value.key());
        let indicator = if name.is_some() { write::key_in_block(value, &margin) } else { "-".to_owned() };
        let start = if name.is_some() { Start::NextLine } else { Start::SameLine };
        let written = match self.borrowed(name, value) {
            Some(spelling) => indicator + &spelling.value_at(column),
            None if self.manner == Manner::OneLine => format!("{indicator} {}", write::in_flow(value)),
            None => indicator + &write::in_block(value, column, start),
        };
        match previous {
            Some(previous) => {
                self.insert(next_line_start(self.text, previous.end()), format!("{margin}{written}\n"));
            }
            None => self.insert(first_kept.start, format!("{written}\n{margin}")),
        }
    }
}
