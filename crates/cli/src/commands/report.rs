//! The commands that end in a report: `plan`, `diff` and `verify`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use setwise_api::{Outcome, Verdict};

use crate::args::{ReportArgs, RuleArgs};
use crate::{ERROR, FAILED, PASSED, advice, input, output, progress, settings, tree};

pub(super) fn plan(files: &[PathBuf], rules: &RuleArgs, report: &ReportArgs) -> Result<u8> {
    let settings = settings::for_report(rules, report)?;
    let sources = input::plan_sources(&input::or_standard_input(files), &rules.input_format)?;
    progress::say("comparing".to_owned());
    finish(setwise_api::plan(sources, &settings)?)
}

pub(super) fn diff(old: &Path, new: &Path, rules: &RuleArgs, report: &ReportArgs) -> Result<u8> {
    let settings = settings::for_report(rules, report)?;
    if old.is_dir() || new.is_dir() {
        ensure!(
            rules.input_format.is_empty(),
            "--input-format is for files; in a directory, content says what each is"
        );
        return finish(setwise_api::diff_trees(&tree::read(old)?, &tree::read(new)?, &settings)?);
    }
    let (old, new) = input::two_sources(old, new, &rules.input_format)?;
    progress::say("comparing".to_owned());
    finish(setwise_api::diff(old, new, &settings)?)
}

pub(super) fn verify(plan: &Path, later: Option<&Path>, rules: &RuleArgs, report: &ReportArgs) -> Result<u8> {
    let settings = settings::for_report(rules, report)?;
    let paths: Vec<_> = [plan].into_iter().chain(later).collect();
    let mut sources = input::sources(&paths, &rules.input_format)?;
    let plan = sources.remove(0);
    progress::say("verifying".to_owned());
    finish(setwise_api::verify(plan, sources.pop(), &settings)?)
}

fn finish(outcome: Outcome) -> Result<u8> {
    // The process ends next, and freeing thousands of changes one by one would only cost time.
    let outcome = std::mem::ManuallyDrop::new(outcome);
    output::print_with(|stdout| outcome.write_to(stdout))?;
    advice::warn(outcome.warnings());
    Ok(match outcome.verdict() {
        Verdict::Pass => PASSED,
        Verdict::Fail => FAILED,
        _ => ERROR,
    })
}
