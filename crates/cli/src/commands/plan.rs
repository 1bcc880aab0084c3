use std::path::PathBuf;

use anyhow::{Context, Result};
use setwise_diff::Review;
use setwise_report::Report;

use crate::args::ReportArgs;
use crate::setup::Setup;
use crate::{input, progress};

pub(super) fn run(files: &[PathBuf], setup: &Setup<'_>, args: &ReportArgs) -> Result<u8> {
    let standard_input = [PathBuf::from(input::STDIN)];
    let mut plans = Vec::new();
    for path in if files.is_empty() { &standard_input } else { files } {
        let found = input::read(path, setup.reader())?.into_plans().with_context(|| input::name(path))?;
        let has_several = found.len() > 1;
        for (number, plan) in found.into_iter().enumerate() {
            let place = if has_several { format!(" #{}", number + 1) } else { String::new() };
            let label = plan.label.as_ref().map(|label| format!(" ({label})")).unwrap_or_default();
            plans.push((format!("{}{place}{label}", input::name(path)), plan));
        }
    }
    let rules = setup.rules(super::options(args))?;
    setup.check(&rules, &plans.iter().flat_map(|plan| super::subjects(&plan.1)).collect::<Vec<_>>())?;
    let mut report = Report::new();
    for (name, plan) in &plans {
        progress::say(format!("comparing {name}"));
        report.add(name, Review::of_plan(plan, &rules));
    }
    super::finish(report, setup, args)
}
