use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use setwise_diff::Review;
use setwise_formats::Input;
use setwise_model::Plan;
use setwise_report::Report;

use crate::args::ReportArgs;
use crate::setup::Setup;
use crate::{input, progress};

pub(super) fn run(
    plan_path: &Path,
    later_path: Option<&Path>,
    setup: &Setup<'_>,
    args: &ReportArgs,
) -> Result<u8> {
    let read = |path| input::read(path, setup.reader().keep_unchanged(true));
    let (first, later) = match (read(plan_path)?, later_path) {
        (Input::Mismatch(diffs), None) => {
            let [first, second] = *diffs;
            (Input::Plans(vec![first]), Input::Plans(vec![second]))
        }
        (Input::Mismatch(_), Some(_)) => bail!("{} holds both diffs; pass it alone", input::name(plan_path)),
        (first, Some(path)) => (first, read(path)?),
        (_, None) => {
            bail!("name a later plan, a state or a stack export to check {} against", input::name(plan_path))
        }
    };
    let later_path = later_path.unwrap_or(plan_path);
    let kinds = format!(
        "{} is {} and {} is {}",
        input::name(plan_path),
        first.description(),
        input::name(later_path),
        later.description()
    );
    let plan = only_plan(first).with_context(|| input::name(plan_path))?;
    let rules = setup.rules(super::options(args))?;
    setup.check(&rules, &super::subjects(&plan).collect::<Vec<_>>())?;
    progress::say("verifying".to_owned());
    let review = match later {
        Input::State(state) if state.tool == plan.tool => Review::of_later_state(&plan, &state, &rules),
        Input::Plans(plans) if plans.len() == 1 && plans[0].tool == plan.tool => {
            Review::of_later_plan(&plan, &plans[0], &rules)
        }
        _ => bail!("{kinds}. The second must be one later plan, state or stack export of the same tool"),
    };
    let mut report = Report::new();
    report.add(input::name(plan_path), review);
    super::finish(report, setup, args)
}

fn only_plan(input: Input) -> Result<Plan> {
    let [plan] = input
        .into_plans()?
        .try_into()
        .map_err(|_| anyhow!("this holds several plans; verify one at a time"))?;
    Ok(plan)
}
