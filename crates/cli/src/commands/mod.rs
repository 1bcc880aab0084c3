//! One module for each command. Each returns its exit status.

mod diff;
mod ignore;
mod manual;
mod plan;
mod schema;
mod verify;

use anyhow::Result;
use setwise_diff::Options;
use setwise_model::{Plan, Resource, Value};
use setwise_report::{FailOn, Report};

use crate::args::{Command, Condition, Format, ReportArgs};
use crate::setup::Setup;
use crate::{ERROR, FAILED, PASSED, output, progress};

pub(crate) fn run(command: Command) -> Result<u8> {
    match command {
        Command::Plan { files, rules, report } => plan::run(&files, &Setup::new(&rules)?, &report),
        Command::Diff { old, new, rules, report } => diff::run(&old, &new, &Setup::new(&rules)?, &report),
        Command::Verify { plan, later, rules, report } => {
            verify::run(&plan, later.as_deref(), &Setup::new(&rules)?, &report)
        }
        Command::Ignore(args) => ignore::run(&args).map(|()| PASSED),
        Command::Schema(command) => schema::run(command).map(|()| PASSED),
        Command::Completions { shell } => output::print(&manual::completions(shell)).map(|()| PASSED),
        Command::Man => output::print(&manual::man_page()?).map(|()| PASSED),
    }
}

fn options(args: &ReportArgs) -> Options {
    Options::new().explain(args.explain || args.format == Format::Html).show_sensitive(args.show_sensitive)
}

/// The resources of a plan with their values, to check rules against.
fn subjects(plan: &Plan) -> impl Iterator<Item = (&Resource, Vec<&Value>)> {
    let changes = plan.changes.iter().chain(&plan.drift);
    changes.map(|change| {
        (
            &change.resource,
            [&change.before, &change.after, &change.old_outputs].into_iter().flatten().collect(),
        )
    })
}

fn finish(report: Report, setup: &Setup<'_>, args: &ReportArgs) -> Result<u8> {
    // The process ends next, and freeing thousands of changes one by one would only cost time.
    let mut report = std::mem::ManuallyDrop::new(report);
    progress::say("writing the report".to_owned());
    report.filter(&args.include, &args.exclude);
    report.set_explain(args.explain);
    setup.config_name().into_iter().for_each(|name| report.set_config(name));
    let text = match args.format {
        Format::Text if output::wants_color(args.color) => report.colored_text(),
        Format::Text => report.text(),
        Format::Json => report.json(),
        Format::Markdown => report.markdown(args.max_size as usize),
        Format::Html => report.html(),
        Format::DetailedDiff => report.detailed_diff(),
    };
    output::print(text.as_bytes())?;
    report.warnings().iter().for_each(|warning| output::diagnose("warning", warning));

    let conditions = args.fail_on.iter().filter_map(|condition| match condition {
        Condition::Change => Some(FailOn::Change),
        Condition::Delete => Some(FailOn::Delete),
        Condition::Replace => Some(FailOn::Replace),
        Condition::Drift => Some(FailOn::Drift),
        Condition::Never => None,
    });
    Ok(match report.fails(&conditions.collect::<Vec<_>>()) {
        _ if report.is_incomplete() => ERROR,
        true => FAILED,
        false => PASSED,
    })
}
