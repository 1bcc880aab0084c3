//! The summary in sentences, which every format for people has.

use setwise_diff::{Reason, ResourceDiff, ReviewKind};
use setwise_model::{Action, Status};

use crate::report::Source;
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
    let mut sentences = vec![verdict(summary, &report.sources, report)];
    if summary.allowed > 0 {
        sentences.push(format!("{} allowed.", count_of(summary.allowed, "action is", "actions are")));
    }
    if summary.noise_only > 0 {
        sentences.push(format!("{} noise only.", count_of(summary.noise_only, "update is", "updates are")));
    }
    if summary.deferred > 0 {
        sentences.push(format!("{} deferred.", count_of(summary.deferred, "change is", "changes are")));
    }
    if summary.drift > 0 {
        sentences.push(drifted(summary.drift, report));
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
    for kind in report.sources.iter().filter_map(|source| source.review.read_as.as_ref()) {
        sentences.push(format!("Read as {kind}."));
    }
    if let Some(name) = &report.config {
        sentences.push(format!("Rules from {}.", (phrasing.quote)(&printable(name))));
    }
    if report.is_config_overruled {
        sentences.push(report.controls.overruled_config());
    }
    sentences.join(" ")
}

/// The line of one source among several. `swaps` is as for [`Summary::as_shown`].
pub(crate) fn summary_line(source: &Source, swaps: usize, report: &Report) -> String {
    let sources = std::slice::from_ref(source);
    let mut summary = Summary::of_sources(sources);
    summary.changes -= swaps;
    let verdict = verdict(&summary, sources, report);
    match summary.drift {
        0 => verdict,
        drift => format!("{verdict} {} drifted.", count(drift, "resource")),
    }
}

fn drifted(number: usize, report: &Report) -> String {
    let resources = count(number, "resource");
    let hidden = report.drift().filter(|entry| entry.is_real() && !report.shown_drift.shows(entry)).count();
    if hidden == 0 {
        return format!("{resources} drifted.");
    }
    let share = if hidden == number { String::new() } else { format!("{} of them ", grouped(hidden)) };
    let how = match &report.controls.drift {
        Some(control) => format!(" ({control} shows {})", pronoun(hidden)),
        None => String::new(),
    };
    format!("{resources} drifted, {share}not shown{how}.")
}

fn pronoun(number: usize) -> &'static str {
    if number == 1 { "it" } else { "them" }
}

fn ignored(number: usize, report: &Report) -> String {
    let changes = count(number, "change");
    // What is ignored in drift has happened already, and no plan applies it.
    let planned_in = |source: &Source| -> usize {
        let steps = source.review.resources.iter().filter(|entry| entry.action != Action::NoOp);
        steps.map(|entry| entry.diff.count(Reason::Ignored)).sum()
    };
    let mut plans = report.sources.iter().filter(|source| source.review.kind == ReviewKind::Plan);
    let planned: usize = plans.clone().map(planned_in).sum();
    let Some(plan) = plans.find(|source| planned_in(source) > 0) else {
        return format!("{changes} ignored.");
    };
    let which =
        if planned == number { pronoun(number).to_owned() } else { format!("{} of them", grouped(planned)) };
    format!(
        "{changes} ignored in this report only: {} will still apply {which}.",
        wording::tool(&plan.review)
    )
}

fn excluded(summary: &Summary) -> String {
    let resources = count(summary.excluded, "resource");
    match summary.excluded_destructive {
        0 => format!("{resources} excluded."),
        destructive => format!("{resources} excluded, {destructive} of them to delete or replace."),
    }
}

fn verdict(summary: &Summary, sources: &[Source], report: &Report) -> String {
    let caveat = if sources.iter().any(|source| source.review.status != Status::Complete) {
        " so far"
    } else if report.excluded.len() + report.excluded_drift > 0 {
        " in what is included"
    } else if report.has_unchecked() {
        " in what could be checked"
    } else {
        ""
    };
    if is_all(sources, ReviewKind::Verification) {
        return contradictions(summary, caveat);
    }
    let counts = counts(summary, sources).join(", ");
    let has_real = sources.iter().flat_map(|source| &source.review.resources).any(ResourceDiff::is_real);
    match (has_real, counts.is_empty()) {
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
fn counts(summary: &Summary, sources: &[Source]) -> Vec<String> {
    let is_past = is_all(sources, ReviewKind::Comparison) || is_all(sources, ReviewKind::Refresh);
    let mut resources = sources.iter().flat_map(|source| &source.review.resources);
    let is_bare = sources.iter().all(|source| source.review.tool.is_none())
        && resources.all(|result| result.resource.address.is_empty());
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

fn is_all(sources: &[Source], kind: ReviewKind) -> bool {
    sources.iter().all(|source| source.review.kind == kind)
}
