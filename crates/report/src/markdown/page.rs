//! One rendering of the Markdown report, within given limits.

use std::fmt::Write;

use setwise_model::Action;

use super::limits::{Cut, Limits};
use crate::escape::{code, fence, html};
use crate::outline::{Entry, Line, SHARED, Section, Sign};
use crate::summary::Summary;
use crate::wording::{count, count_of, grouped};

/// A line is never cut shorter than this, in characters.
const SHORT_LINE: usize = 300;
/// An entry with this many lines or fewer starts unfolded, in a report with as few entries.
const OPEN: usize = 20;

pub(super) struct Page {
    limits: Limits,
    text: String,
    dropped: Dropped,
}

#[derive(Default)]
struct Dropped {
    deletions: usize,
    replacements: usize,
    other_entries: usize,
    plan_summaries: usize,
    lines: usize,
    line_ends: usize,
}

/// An entry below the list of deletions and replacements.
#[derive(Clone, Copy)]
struct Listed<'s> {
    entry: &'s Entry,
    is_drift: bool,
    /// Whether there is room for it.
    is_kept: bool,
}

impl Page {
    pub(super) fn new(limits: Limits) -> Self {
        Self { limits, text: String::new(), dropped: Dropped::default() }
    }

    pub(super) fn write(mut self, sections: &[Section], summary: &Summary, sentences: &str) -> String {
        for section in sections {
            if let Some(status) = section.status {
                _ = writeln!(self.text, "> **{status}**{}\n", origin(section.name.as_ref()));
            }
        }
        let counts = [summary.create, summary.update, summary.replace, summary.delete, summary.noise_only]
            .map(grouped);
        _ = writeln!(
            self.text,
            "| Create | Update | Replace | Delete | Noise only |\n|--:|--:|--:|--:|--:|\n| {} |\n\n{sentences}",
            counts.join(" | ")
        );
        self.plan_summaries(sections);
        self.destructive(sections);

        let mut listed: Vec<_> = sections.iter().map(listed_in).collect();
        let mut by_rank: Vec<_> = listed.iter_mut().flatten().collect();
        by_rank.sort_by_key(|listed| rank(listed));
        for listed in by_rank.into_iter().take(self.limits.on(Cut::OtherEntries)) {
            listed.is_kept = true;
        }
        let is_small = sections.iter().map(|section| section.entries.len()).sum::<usize>() <= OPEN;
        for (section, listed) in sections.iter().zip(&listed) {
            self.section(section, listed, is_small);
        }
        self.notice();
        self.text
    }

    fn plan_summaries(&mut self, sections: &[Section]) {
        let plans: Vec<_> = sections
            .iter()
            .filter_map(|section| section.name.as_ref().zip(section.summary.as_ref()))
            .collect();
        let room = self.limits.on(Cut::PlanSummaries).min(plans.len());
        if room > 0 {
            self.text += "\n";
        }
        for (name, summary) in &plans[..room] {
            _ = writeln!(self.text, "- {}: {summary}", code(name));
        }
        self.dropped.plan_summaries = plans.len() - room;
    }

    fn destructive(&mut self, sections: &[Section]) {
        let mut written = 0;
        for action in [Action::Delete, Action::Replace] {
            for section in sections {
                for entry in
                    section.entries.iter().filter(|entry| entry.is_destructive && entry.action == action)
                {
                    let room = self.limits.on(Cut::DestructiveEntries) - written;
                    let cause = if entry.remarks.is_empty() {
                        String::new()
                    } else {
                        format!(": {}", code(&entry.remarks.join("; ")))
                    };
                    for (index, address) in entry.addresses.iter().enumerate().take(room) {
                        if written == 0 {
                            self.text += "\n### Deletions and replacements\n\n";
                        }
                        let origin = origin(entry.plans.get(index).or(section.name.as_ref()));
                        _ = writeln!(self.text, "- **{action}** {}{origin}{cause}", code(address));
                        written += 1;
                    }
                    let dropped = entry.addresses.len().saturating_sub(room);
                    match action {
                        Action::Delete => self.dropped.deletions += dropped,
                        _ => self.dropped.replacements += dropped,
                    }
                }
            }
        }
    }

    /// A heading is written when the first entry below it is.
    fn section(&mut self, section: &Section, listed: &[Listed<'_>], is_small: bool) {
        let mut heading = match &section.name {
            Some(name) => Some(format!("### {}", code(name))),
            None => section.is_shared.then(|| format!("### {SHARED}")),
        };
        // In a section with no heading, what follows the deletions and replacements needs one of its own.
        let follows_destructive =
            heading.is_none() && section.entries.iter().any(|entry| entry.is_destructive);
        let mut others_heading = follows_destructive.then(|| "### Other changes".to_owned());
        let level = if heading.is_some() { "####" } else { "###" };
        let mut drift_heading = Some(format!("{level} {}", section.drift_heading));
        for &Listed { entry, is_drift, is_kept } in listed {
            if is_kept {
                self.heading(heading.take());
                if is_drift {
                    self.heading(drift_heading.take());
                } else if !entry.is_destructive {
                    self.heading(others_heading.take());
                }
                self.entry(entry, is_drift, is_small);
            } else if entry.is_destructive && !is_drift {
                self.dropped.lines += entry.lines.len();
            } else {
                self.dropped.other_entries += entry.addresses.len();
            }
        }
    }

    fn heading(&mut self, heading: Option<String>) {
        if let Some(heading) = heading {
            _ = writeln!(self.text, "\n{heading}");
        }
    }

    fn entry(&mut self, entry: &Entry, is_drift: bool, is_small: bool) {
        let action = if entry.is_real || entry.action != Action::Update {
            entry.action.name()
        } else {
            "no real change"
        };
        let subject = match &entry.addresses[..] {
            [only] => only.clone(),
            many => format!("{} and {} more", many[0], grouped(many.len() - 1)),
        };
        let texts = [subject, entry.remarks.join("; ")];
        let texts = texts.iter().filter(|text| !text.is_empty());
        let lines = self.details(entry, is_drift);
        if lines.is_empty() {
            let last_line = self.text.lines().next_back().unwrap_or_default();
            let continues_list = last_line.starts_with("- ") && !last_line.starts_with("- **");
            if !continues_list {
                self.text += "\n";
            }
            _ = writeln!(
                self.text,
                "- {action}{}",
                texts.map(|text| format!(" {}", code(text))).collect::<String>()
            );
            return;
        }
        // Inside HTML there are no code spans, and an @ must not make a mention.
        let title: String = texts
            .map(|text| format!(" <code>{}</code>", html(text).replace('@', "&#64;").replace('`', "&#96;")))
            .collect();
        let open =
            if is_small && lines.len() <= OPEN && entry.action != Action::Create { " open" } else { "" };
        let body = lines.join("\n");
        let fence = fence(&body, 3);
        _ = writeln!(
            self.text,
            "\n<details{open}><summary>{action}{title}</summary>\n\n{fence}diff\n{body}\n{fence}\n\n</details>"
        );
    }

    /// The lines of an entry that there is room for.
    fn details(&mut self, entry: &Entry, is_drift: bool) -> Vec<String> {
        let cut = match entry.action {
            _ if is_drift => Cut::DriftLines,
            Action::Create => Cut::CreationLines,
            Action::Replace | Action::Delete => Cut::ReplacementLines,
            _ => Cut::UpdateLines,
        };
        let sharing = if entry.addresses.len() > 1 { entry.subjects() } else { Vec::new() };
        let comment = |text: &String| format!("# {text}");
        // The change comes before the resources that share it, since the end is what is cut.
        let all = entry
            .notes
            .iter()
            .map(comment)
            .chain(entry.lines.iter().map(diff_line))
            .chain(sharing.iter().map(comment));
        let mut lines: Vec<_> = all.take(self.limits.on(cut)).collect();
        for line in entry.set_aside.iter().take(self.limits.on(Cut::SetAside)) {
            lines.push(format!("# set aside: {}{}", line.body(), line.comment()));
        }
        for line in &mut lines {
            if let Some((end, _)) =
                line.char_indices().nth(self.limits.on(Cut::LongLines).saturating_add(SHORT_LINE))
            {
                line.replace_range(end.., "…");
                self.dropped.line_ends += 1;
            }
        }
        let dropped =
            entry.notes.len() + entry.lines.len() + sharing.len() + entry.set_aside.len() - lines.len();
        self.dropped.lines += dropped;
        if dropped > 0 && !lines.is_empty() {
            lines.push(format!("# {} dropped", count_of(dropped, "more line", "more lines")));
        }
        lines
    }

    fn notice(&mut self) {
        let dropped = [
            (self.dropped.deletions, "more deletion"),
            (self.dropped.replacements, "more replacement"),
            (self.dropped.other_entries, "other resource"),
            (self.dropped.plan_summaries, "summary line"),
            (self.dropped.lines, "detail line"),
            (self.dropped.line_ends, "line end"),
        ];
        let parts: Vec<_> = dropped
            .into_iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, noun)| count(number, noun))
            .collect();
        if !parts.is_empty() {
            _ = writeln!(
                self.text,
                "\n> **Dropped to fit the size limit: {}.** The text report has all.",
                parts.join(", ")
            );
        }
    }
}

fn listed_in(section: &Section) -> Vec<Listed<'_>> {
    let has_details =
        |entry: &Entry| !entry.lines.is_empty() || !entry.set_aside.is_empty() || !entry.notes.is_empty();
    let destructive = section.entries.iter().filter(|entry| entry.is_destructive && has_details(entry));
    let others = section.entries.iter().filter(|entry| !entry.is_destructive);
    let planned = destructive.chain(others).map(|entry| Listed { entry, is_drift: false, is_kept: false });
    planned
        .chain(section.drift.iter().map(|entry| Listed { entry, is_drift: true, is_kept: false }))
        .collect()
}

/// Where entries must go, those of the highest rank go first.
fn rank(listed: &Listed<'_>) -> u8 {
    match listed.entry.action {
        _ if listed.is_drift || !listed.entry.is_real => 3,
        // These are named above already.
        Action::Replace | Action::Delete => 2,
        Action::Create => 1,
        _ => 0,
    }
}

fn origin(plan: Option<&String>) -> String {
    plan.map(|name| format!(" in {}", code(name))).unwrap_or_default()
}

/// The sign comes first, where a `diff` block colours by it.
fn diff_line(line: &Line) -> String {
    let sign = match line.sign {
        Sign::Add => '+',
        Sign::Remove => '-',
        Sign::Change => '!',
        Sign::None => ' ',
    };
    format!("{sign} {}{}{}", "  ".repeat(line.depth), line.body(), line.comment())
}
