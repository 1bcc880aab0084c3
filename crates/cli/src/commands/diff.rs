use std::path::Path;

use anyhow::{Result, bail};
use setwise_diff::Review;
use setwise_formats::Input;
use setwise_report::Report;

use crate::args::ReportArgs;
use crate::setup::Setup;
use crate::{input, progress};

pub(super) fn run(old_path: &Path, new_path: &Path, setup: &Setup<'_>, args: &ReportArgs) -> Result<u8> {
    let (old, new) = (input::read(old_path, setup.reader())?, input::read(new_path, setup.reader())?);
    progress::say("comparing".to_owned());
    let review = match (&old, &new) {
        (Input::Document(old), Input::Document(new)) => {
            let resource = setup.bare_resource();
            let rules = setup.rules(
                super::options(args)
                    .outputs_against_inputs(new.is_pulumi_inputs() && !old.is_pulumi_inputs()),
            )?;
            setup.check(&rules, &[(&resource, vec![old.value(), new.value()])])?;
            Review::of_values(&resource, old.value(), new.value(), &rules)
        }
        (Input::State(old), Input::State(new)) if old.tool == new.tool => {
            let rules = setup.rules(super::options(args))?;
            let subjects =
                old.resources.iter().chain(&new.resources).map(|(resource, value)| (resource, vec![value]));
            setup.check(&rules, &subjects.collect::<Vec<_>>())?;
            Review::of_states(old, new, &rules)
        }
        _ => bail!(
            "{} is {} and {} is {}. `setwise diff` compares two values, two states or two stack exports; \
             for a plan use `setwise plan` or `setwise verify`",
            input::name(old_path),
            old.description(),
            input::name(new_path),
            new.description(),
        ),
    };
    let mut report = Report::new();
    report.add(input::name(new_path), review);
    super::finish(report, setup, args)
}
