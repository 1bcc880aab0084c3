//! The report for a terminal or a log.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use setwise_model::Action;

use crate::Report;
use crate::outline::{self, Entry, Line, Section, Sign};
use crate::sentences::{Phrasing, sentences};
use crate::summary::Summary;
use crate::wording::count;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const GREEN: Style = AnsiColor::Green.on_default();
const RED: Style = AnsiColor::Red.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();

impl Report {
    /// The report as plain text.
    pub fn text(&self) -> String {
        self.write_text(false)
    }

    /// The report as text with ANSI colours.
    pub fn colored_text(&self) -> String {
        self.write_text(true)
    }

    fn write_text(&self, has_color: bool) -> String {
        let mut out = Writer { text: String::new(), has_color };
        let sections = outline::sections(self, self.explain);
        for section in &sections {
            out.section(section);
        }
        let summary = Summary::as_shown(self, outline::swaps(&sections));
        out.line(0, &[(BOLD, &sentences(&summary, self, &Phrasing::new(self, str::to_owned)))]);
        out.text
    }
}

struct Writer {
    text: String,
    has_color: bool,
}

impl Writer {
    fn line(&mut self, indent: usize, parts: &[(Style, &str)]) {
        self.text.push_str(&" ".repeat(indent));
        for (style, text) in parts.iter().filter(|(_, text)| !text.is_empty()) {
            let style = if self.has_color { *style } else { Style::new() };
            _ = write!(self.text, "{style}{text}{style:#}");
        }
        self.text.push('\n');
    }

    fn section(&mut self, section: &Section) {
        let heading = if section.is_shared { Some(outline::SHARED) } else { section.name.as_deref() };
        if let Some(name) = heading {
            self.line(0, &[(BOLD, &format!("== {name} =="))]);
        }
        if let Some(status) = section.status {
            self.line(0, &[(RED.bold(), &format!("! {status}\n"))]);
        }
        if !section.drift.is_empty() {
            self.line(0, &[(BOLD, &format!("{}:", section.drift_heading))]);
            for entry in &section.drift {
                self.entry(entry, 2);
            }
            self.line(0, &[]);
        }
        for entry in &section.entries {
            self.entry(entry, 0);
        }
        if let Some(summary) = &section.summary {
            self.line(0, &[(Style::new(), summary)]);
        }
        if !section.entries.is_empty() || section.name.is_some() {
            self.line(0, &[]);
        }
    }

    fn entry(&mut self, entry: &Entry, indent: usize) {
        let (style, symbol) = symbol(entry);
        let remarks = Line { remarks: entry.remarks.clone(), ..Line::default() }.comment();
        let mut inner = indent + 4;
        match &entry.addresses[..] {
            [only] if only.is_empty() => inner = indent,
            [only] => self.line(indent, &[(style, symbol), (BOLD, only), (DIM, &remarks)]),
            many => {
                let heading = format!("{} with the same changes", count(many.len(), "resource"));
                self.line(indent, &[(style, symbol), (BOLD, &heading), (DIM, &remarks)]);
                for subject in entry.subjects() {
                    self.line(indent + 2, &[(DIM, "· "), (BOLD, &subject)]);
                }
            }
        }
        for note in &entry.notes {
            self.line(inner, &[(YELLOW, "! "), (Style::new(), note)]);
        }
        for line in &entry.lines {
            let (style, sign) = match line.sign {
                Sign::Add => (GREEN, "+ "),
                Sign::Remove => (RED, "- "),
                Sign::Change => (YELLOW, "~ "),
                Sign::None if line.label.is_empty() => (DIM, "  "),
                Sign::None => (Style::new(), ""),
            };
            let body_style = if line.sign == Sign::Change { Style::new() } else { style };
            self.line(
                inner + 2 * line.depth,
                &[(style, sign), (body_style, &line.body()), (DIM, &line.comment())],
            );
        }
        for line in &entry.set_aside {
            self.line(inner, &[(DIM, &format!("= {}{}", line.body(), line.comment()))]);
        }
    }
}

fn symbol(entry: &Entry) -> (Style, &'static str) {
    match entry.action {
        Action::Create => (GREEN, "+ "),
        Action::Delete => (RED, "- "),
        Action::Replace => (RED, "-/+ "),
        Action::Read | Action::Invoke => (DIM, "<= "),
        Action::Forget => (DIM, ". "),
        _ if entry.is_real => (YELLOW, "~ "),
        _ => (DIM, "= "),
    }
}
