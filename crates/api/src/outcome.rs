//! The result of a review, a diff or a verification.

use std::io;

use serde::Serialize;
use setwise_report::Report;

use crate::settings::{ReportFormat, Settings};
use crate::warning::{Warning, WarningKind};

/// What a gate should do. Only [`Verdict::Pass`] is a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    /// Nothing that [`Settings::fail_on`] names was found.
    Pass,
    /// Something was.
    Fail,
    /// A plan errored, a run failed or was interrupted, or a verification could not check all. The report has what it got to.
    Incomplete,
}

/// A report with its verdict. It holds no secret, unless the settings asked for them.
#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    verdict: Verdict,
    warnings: Vec<Warning>,
    report: Report,
    #[serde(skip)]
    format: ReportFormat,
}

impl Outcome {
    pub(crate) fn new(mut report: Report, mut warnings: Vec<Warning>, settings: &Settings) -> Self {
        report.filter(&settings.include, &settings.exclude);
        report.set_drift(settings.shown_drift());
        report.set_controls(settings.controls.clone());
        if !settings.configs.is_empty() {
            let names: Vec<_> = settings.configs.iter().map(|config| config.name.as_str()).collect();
            report.set_config(names.join(", "));
        }
        warnings.extend(report.warnings().iter().map(|message| Warning::new(WarningKind::Report, message)));
        let verdict = if report.is_incomplete() {
            Verdict::Incomplete
        } else if report.fails(&settings.fail_on) {
            Verdict::Fail
        } else if report.has_unchecked() && !settings.fail_on.is_empty() {
            Verdict::Incomplete
        } else {
            Verdict::Pass
        };
        Self { verdict, warnings, report, format: settings.report_format }
    }

    /// Takes the verdict that the same inputs get without the found configurations.
    pub(crate) fn overrule(&mut self, verdict: Verdict) {
        self.verdict = verdict;
        let message = self.report.note_overruled_config();
        self.warnings.push(Warning::new(WarningKind::Report, message));
    }

    /// What a gate should do.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// What the user should hear of beside the report.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The report in the form that [`Settings::report_format`] names.
    pub fn render(&self) -> String {
        match self.format {
            ReportFormat::Text => self.report.text(),
            ReportFormat::ColoredText => self.report.colored_text(),
            ReportFormat::Json => self.report.json(),
            ReportFormat::Markdown { max_size } => self.report.markdown(max_size),
            ReportFormat::Html => self.report.html(),
            ReportFormat::DetailedDiff => self.report.detailed_diff(),
        }
    }

    /// Writes what [`Outcome::render`] gives. A JSON report, which never folds, is not held in memory whole.
    pub fn write_to(&self, mut out: impl io::Write) -> io::Result<()> {
        match self.format {
            ReportFormat::Json => self.report.write_json(out),
            _ => out.write_all(self.render().as_bytes()),
        }
    }

    /// The report itself, for its reviews and their changes.
    pub fn report(&self) -> &Report {
        &self.report
    }
}
