//! The summary in sentences, which every format for people has.

use setwise_diff::{ResourceDiff, ReviewKind};

use crate::summary::Summary;
use crate::wording::{self, count, count_of, grouped};
use crate::{Report, printable};

/// What differs between the formats.
pub(crate) struct Phrasing {
    /// Marks up the name of the configuration, which is the only text from users here.
    pub(crate) quote: fn(&str) -> String,
    /// How to see what was set aside, such as "the switch below shows".
    pub(crate) reveal: Option<String>,
}

impl Phrasing {
    pub(crate) fn new(report: &Report, quote: fn(&str) -> String) -> Self {
        Self { quote, reveal: report.controls.explain.as_ref().map(|control| format!("{control} lists")) }
    }
}

pub(crate) fn sentences(summary: &Summary, report: &Report, phrasing: &Phrasing) -> String {
    let mut sentences = vec![verdict(summary, report)];
    if summary.noise_only > 0 {
        sentences.push(format!("{} noise only.", count_of(summary.noise_only, "update is", "updates are")));
    }
    if summary.deferred > 0 {
        sentences.push(format!("{} deferred.", count_of(summary.deferred, "change is", "changes are")));
    }
    if summary.drift > 0 {
        sentences.push(format!("{} drifted.", count(summary.drift, "resource")));
    }
    if summary.ignored > 0 {
        sentences.push(ignored(summary.ignored, report));
    }
    if summary.excluded > 0 {
        sentences.push(excluded(summary));
    }
    let aside = summary.set_aside.values().sum::<usize>() - summary.ignored;
    if aside > 0 {
        let how = match &phrasing.reveal {
            Some(reveal) if !report.explain => format!(" ({reveal} {})", pronoun(aside)),
            _ => String::new(),
        };
        sentences.push(format!("{} set aside{how}.", count(aside, "difference")));
    }
    if let Some(name) = &report.config {
        sentences.push(format!("Rules from {}.", (phrasing.quote)(&printable(name))));
    }
    sentences.join(" ")
}

fn pronoun(number: usize) -> &'static str {
    if number == 1 { "it" } else { "them" }
}

fn ignored(number: usize, report: &Report) -> String {
    let changes = count(number, "change");
    match report.sources.iter().find(|source| source.review.kind == ReviewKind::Plan) {
        Some(plan) => {
            let tool = wording::tool(&plan.review);
            format!("{changes} ignored in this report only: {tool} will still apply {}.", pronoun(number))
        }
        None => format!("{changes} ignored."),
    }
}

fn excluded(summary: &Summary) -> String {
    let resources = count(summary.excluded, "resource");
    match summary.excluded_destructive {
        0 => format!("{resources} excluded."),
        destructive => format!("{resources} excluded, {destructive} of them to delete or replace."),
    }
}

fn verdict(summary: &Summary, report: &Report) -> String {
    let caveat = if report.is_incomplete() {
        " so far"
    } else if summary.excluded > 0 {
        " in what is included"
    } else {
        ""
    };
    if is_all(report, ReviewKind::Verification) {
        return contradictions(summary, caveat);
    }
    let counts = counts(summary, report).join(", ");
    match (report.resources().any(ResourceDiff::is_real), counts.is_empty()) {
        (true, true) => "No changes yet.".to_owned(),
        (true, false) => format!("{counts}."),
        (false, true) => format!("No real changes{caveat}."),
        (false, false) => format!("No real changes{caveat}: {counts}."),
    }
}

fn contradictions(summary: &Summary, caveat: &str) -> String {
    if summary.changes == 0 {
        return format!("No contradictions{caveat}.");
    }
    let resources = summary.update + summary.replace + summary.delete + summary.outputs;
    let mut parts =
        vec![format!("{} in {}", count(summary.changes, "contradiction"), count(resources, "resource"))];
    for (number, noun) in
        [(summary.delete, "unapproved deletion"), (summary.replace, "unapproved replacement")]
    {
        if number > 0 {
            parts.push(count(number, noun));
        }
    }
    parts.join(", ") + "."
}

/// "2 resources to create", "1 to update", "3 changes".
fn counts(summary: &Summary, report: &Report) -> Vec<String> {
    let is_past = is_all(report, ReviewKind::Comparison) || is_all(report, ReviewKind::Refresh);
    let is_bare = report.sources.iter().all(|source| source.review.tool.is_none());
    let actions = [
        (summary.create, "to create", "created"),
        (if is_bare { 0 } else { summary.update }, "to update", "changed"),
        (summary.replace, "to replace", "replaced"),
        (summary.delete, "to delete", "deleted"),
        (summary.import, "to import", "imported"),
        (summary.r#move, "to move", "moved"),
        (summary.forget, "to forget", "forgotten"),
        (summary.read, "to read", "read"),
    ];
    let mut parts = Vec::new();
    for (number, planned, past) in actions {
        if number > 0 {
            let subject = if parts.is_empty() { count(number, "resource") } else { grouped(number) };
            parts.push(format!("{subject} {}", if is_past { past } else { planned }));
        }
    }
    if summary.outputs > 0 {
        parts.push(format!(
            "{} {}",
            count(summary.outputs, "output"),
            if is_past { "changed" } else { "to change" }
        ));
    }
    if summary.changes > 0 {
        parts.push(count(summary.changes, "change"));
    }
    parts
}

fn is_all(report: &Report, kind: ReviewKind) -> bool {
    report.sources.iter().all(|source| source.review.kind == kind)
}
