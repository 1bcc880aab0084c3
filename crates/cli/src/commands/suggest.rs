//! `setwise suggest`.

use std::path::Path;

use anyhow::Result;

use crate::args::RuleArgs;
use crate::{input, output, settings};

pub(super) fn run(plan: &Path, rules: &RuleArgs) -> Result<()> {
    let settings = settings::for_rules(rules)?;
    let source = input::sources(&[plan], &rules.input_format)?.remove(0);
    output::print(setwise_api::suggest(source, &settings)?.as_bytes())
}
