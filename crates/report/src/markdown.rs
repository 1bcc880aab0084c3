//! The report for a comment on a pull request.

use std::fmt::Write;

use setwise_model::Action;

use crate::Report;
use crate::escape::{code, fence, html};
use crate::outline::{self, Entry, Line, Section, Sign};
use crate::summary::{Summary, count, count_of, grouped};

/// What can be cut, least important first. Each has a limit: on characters, on lines for each entry, or on entries.
#[derive(Clone, Copy)]
enum Cut {
    SetAside,
    LongLines,
    DriftLines,
    CreationLines,
    UpdateLines,
    ReplacementLines,
    OtherEntries,
    DestructiveEntries,
}

type Limits = [usize; Cut::DestructiveEntries as usize + 1];

/// A line is never cut shorter than this, in characters.
const SHORT_LINE: usize = 300;
/// An entry with this many lines or fewer starts unfolded, in a report with as few entries.
const OPEN: usize = 20;

impl Report {
    /// The report as GitHub-flavoured Markdown of at most `max_size` bytes, and so characters.
    ///
    /// To fit, it drops what was set aside, the ends of long lines, then the details of drift, creations, updates and replacements,
    /// then entries, and deletions and replacements last. It always says what it dropped.
    pub fn markdown(&self, max_size: usize) -> String {
        let sections = outline::sections(self, false);
        let summary = Summary::as_shown(self, &sections);
        let sentences = summary.sentences(self, code);
        let render =
            |limits: Limits| Page { limits, ..Page::default() }.write(&sections, &summary, &sentences);
        let mut limits = [usize::MAX; _];
        let whole = render(limits);
        if whole.len() <= max_size {
            return whole;
        }
        for cut in 0..limits.len() {
            limits[cut] = 0;
            if render(limits).len() <= max_size {
                // Each line or entry takes more than a byte, so the limit is below the size.
                for bit in (0..=max_size.ilog2()).rev() {
                    let mut wider = limits;
                    wider[cut] += 1 << bit;
                    limits = if render(wider).len() <= max_size { wider } else { limits };
                }
                return render(limits);
            }
        }
        let state = if self.is_incomplete() { "The run failed. " } else { "" };
        let (delete, replace) = (summary.delete, summary.replace);
        let mut last_resort =
            format!("{state}{delete} to delete, {replace} to replace. All else was dropped to fit.\n");
        last_resort.truncate(max_size);
        last_resort
    }
}

#[derive(Default)]
struct Page {
    limits: Limits,
    text: String,
    dropped_lines: usize,
    dropped_ends: usize,
    dropped_entries: usize,
    dropped_destructive: [usize; 2],
}

impl Page {
    fn write(mut self, sections: &[Section], summary: &Summary, sentences: &str) -> String {
        for section in sections.iter().filter(|section| section.status.is_some()) {
            _ = writeln!(self.text, "> **{}**{}\n", section.status.unwrap_or_default(), origin(section));
        }
        let counts = [summary.create, summary.update, summary.replace, summary.delete, summary.noise_only]
            .map(grouped);
        _ = writeln!(
            self.text,
            "| Create | Update | Replace | Delete | Noise only |\n|--:|--:|--:|--:|--:|\n| {} |\n\n{sentences}",
            counts.join(" | ")
        );
        self.destructive(sections);

        let is_small = sections.iter().map(|section| section.entries.len()).sum::<usize>() <= OPEN;
        // Where entries must go, creations and drift go before updates.
        let mut ranks: Vec<_> = sections
            .iter()
            .flat_map(|s| s.listed())
            .map(|(entry, is_drift)| rank(entry, is_drift))
            .zip(0_usize..)
            .collect();
        ranks.sort_unstable();
        let mut is_kept = vec![false; ranks.len()];
        ranks.iter().take(self.limits[Cut::OtherEntries as usize]).for_each(|rank| is_kept[rank.1] = true);
        let mut is_kept = is_kept.into_iter();
        for section in sections {
            let mut headings = [
                section.name.as_ref().map(|name| format!("### {}", code(name))),
                Some(format!("#### {}", section.drift_heading)),
            ];
            for (entry, is_drift) in section.listed() {
                if is_kept.next() == Some(true) {
                    let due = headings.iter_mut().take(1 + usize::from(is_drift)).filter_map(Option::take);
                    due.for_each(|heading| _ = writeln!(self.text, "\n{heading}"));
                    self.entry(entry, is_drift, is_small);
                } else if entry.is_destructive && !is_drift {
                    self.dropped_lines += entry.lines.len();
                } else {
                    self.dropped_entries += entry.addresses.len();
                }
            }
            let is_quiet = section.listed().next().is_none() && self.limits[Cut::OtherEntries as usize] > 0;
            headings[0]
                .iter()
                .filter(|_| is_quiet)
                .for_each(|heading| _ = writeln!(self.text, "\n{heading}\n\nNothing to report."));
        }
        self.notice();
        self.text
    }

    fn destructive(&mut self, sections: &[Section]) {
        let mut written = 0;
        for action in [Action::Delete, Action::Replace] {
            let entries =
                sections.iter().flat_map(|section| section.entries.iter().map(move |entry| (section, entry)));
            for (section, entry) in
                entries.filter(|(_, entry)| entry.is_destructive && entry.action == action)
            {
                for address in &entry.addresses {
                    if written == self.limits[Cut::DestructiveEntries as usize] {
                        self.dropped_destructive[usize::from(action == Action::Replace)] += 1;
                        continue;
                    }
                    self.text += if written == 0 { "\n### Deletions and replacements\n\n" } else { "" };
                    let cause = if entry.remarks.is_empty() {
                        String::new()
                    } else {
                        format!(": {}", code(&entry.remarks.join("; ")))
                    };
                    _ = writeln!(self.text, "- **{action}** {}{}{cause}", code(address), origin(section));
                    written += 1;
                }
            }
        }
    }

    fn entry(&mut self, entry: &Entry, is_drift: bool, is_small: bool) {
        let cut = match entry.action {
            _ if is_drift => Cut::DriftLines,
            Action::Create => Cut::CreationLines,
            Action::Replace => Cut::ReplacementLines,
            _ => Cut::UpdateLines,
        };
        let others = entry
            .addresses
            .iter()
            .filter(|_| entry.addresses.len() > 1)
            .map(|address| format!("# {address}"));
        let notes = entry.notes.iter().map(|note| format!("# {note}"));
        // The change comes before the resources that share it, since the end is what is cut.
        let mut lines: Vec<_> = notes
            .chain(entry.lines.iter().map(diff_line))
            .chain(others)
            .take(self.limits[cut as usize])
            .collect();
        let aside = entry.set_aside.iter().take(self.limits[Cut::SetAside as usize]);
        lines.extend(aside.map(|line| format!("# set aside: {}{}", line.body(), line.comment())));
        let total = entry.notes.len()
            + entry.lines.len()
            + entry.set_aside.len()
            + if entry.addresses.len() > 1 { entry.addresses.len() } else { 0 };
        let dropped = total - lines.len();
        self.dropped_lines += dropped;
        for line in &mut lines {
            if let Some((end, _)) =
                line.char_indices().nth(self.limits[Cut::LongLines as usize].saturating_add(SHORT_LINE))
            {
                line.replace_range(end.., "…");
                self.dropped_ends += 1;
            }
        }

        let action = if entry.is_real || entry.action != Action::Update {
            entry.action.name()
        } else {
            "no real change"
        };
        let subject = match &entry.addresses[..] {
            [only] if only.is_empty() => String::new(),
            [only] => only.clone(),
            many => format!("{} and {} more", many[0], grouped(many.len() - 1)),
        };
        let texts = [subject, entry.remarks.join("; ")];
        let texts = texts.iter().filter(|text| !text.is_empty());
        if lines.is_empty() {
            self.text += if self
                .text
                .lines()
                .next_back()
                .is_some_and(|last| last.starts_with("- ") && !last.starts_with("- **"))
            {
                ""
            } else {
                "\n"
            };
            _ = writeln!(
                self.text,
                "- {action}{}",
                texts.map(|text| format!(" {}", code(text))).collect::<String>()
            );
            return;
        }
        lines.extend(
            (dropped > 0).then(|| format!("# {} dropped", count_of(dropped, "more line", "more lines"))),
        );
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

    fn notice(&mut self) {
        let dropped = [
            (self.dropped_destructive[0], "more deletion"),
            (self.dropped_destructive[1], "more replacement"),
            (self.dropped_entries, "other resource"),
            (self.dropped_lines, "detail line"),
            (self.dropped_ends, "line end"),
        ];
        let parts: Vec<_> =
            dropped.iter().filter(|part| part.0 > 0).map(|part| count(part.0, part.1)).collect();
        if !parts.is_empty() {
            _ = writeln!(
                self.text,
                "\n> **Dropped to fit the size limit: {}.** The text report has all.",
                parts.join(", ")
            );
        }
    }
}

impl Section {
    /// The entries below the list of deletions and replacements, each with whether it is drift.
    fn listed(&self) -> impl Iterator<Item = (&Entry, bool)> {
        let has_more = |entry: &&Entry| {
            !entry.lines.is_empty() || !entry.set_aside.is_empty() || !entry.notes.is_empty()
        };
        let replaced = self.entries.iter().filter(|entry| entry.is_destructive).filter(has_more);
        let entries = replaced.chain(self.entries.iter().filter(|entry| !entry.is_destructive));
        entries.map(|entry| (entry, false)).chain(self.drift.iter().map(|entry| (entry, true)))
    }
}

fn rank(entry: &Entry, is_drift: bool) -> u8 {
    match entry.action {
        _ if is_drift || !entry.is_real => 3,
        // These are named above already.
        Action::Replace => 2,
        Action::Create => 1,
        _ => 0,
    }
}

fn origin(section: &Section) -> String {
    section.name.iter().map(|name| format!(" in {}", code(name))).collect()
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
