//! From flags to the settings of the library.

use std::path::Path;

use anyhow::{Context, Result};
use setwise_api::{Drift, FailOn, ReportFormat, Settings};

use crate::args::{Condition, Format, ReportArgs, RuleArgs, ShownDrift};
use crate::{advice, config, input, output};

/// A mistake in a rule is found here, so that it does not wait for a slow input.
pub(crate) fn for_rules(args: &RuleArgs) -> Result<Settings> {
    for_rules_in(args, Path::new("."))
}

fn for_rules_in(args: &RuleArgs, folder: &Path) -> Result<Settings> {
    let mut settings = Settings::new();
    settings.strict(args.strict);
    if let Some(type_name) = &args.type_name {
        settings.type_name(type_name);
    }
    // The configuration comes first, so that --schema wins over the schemas that it names.
    config::add_named_or_found(&mut settings, &args.config, args.no_config, folder)?;
    for path in &args.schema {
        settings.schema(input::source(path)?)?;
    }
    for path in &args.ignore {
        settings.ignore(path).context("--ignore")?;
    }
    for path in &args.set {
        settings.set(path).context("--set")?;
    }
    for key in &args.key {
        let (path, fields) = split_key(key)
            .with_context(|| format!("--key {key}: expected PATH=FIELD[,FIELD], such as rule=name"))?;
        settings.key(path, fields).context("--key")?;
    }
    Ok(settings)
}

pub(crate) fn for_report(rules: &RuleArgs, args: &ReportArgs) -> Result<Settings> {
    for_report_in(rules, args, Path::new("."))
}

/// The search for `setwise.toml` starts in `folder`.
pub(crate) fn for_report_in(rules: &RuleArgs, args: &ReportArgs, folder: &Path) -> Result<Settings> {
    let mut settings = for_rules_in(rules, folder)?;
    settings
        .explain(args.explain)
        .whole_elements(args.context)
        .show_sensitive(args.show_sensitive)
        .fail_on(args.fail_on.iter().copied().filter_map(fail_on))
        .report_format(report_format(args))
        .controls(advice::controls());
    if let Some(drift) = args.drift {
        settings.drift(match drift {
            ShownDrift::Relevant => Drift::Relevant,
            ShownDrift::All => Drift::All,
            ShownDrift::None => Drift::None,
        });
    }
    for glob in &args.include {
        settings.include(glob);
    }
    for glob in &args.exclude {
        settings.exclude(glob);
    }
    Ok(settings)
}

/// Splits at the last `=`, since a selector in the path may have one too.
fn split_key(key: &str) -> Option<(&str, Vec<&str>)> {
    let (path, fields) = key.rsplit_once('=')?;
    let are_fields = fields.split(',').all(|field| !field.is_empty() && !field.contains(']'));
    are_fields.then(|| (path, fields.split(',').map(str::trim).collect()))
}

fn fail_on(condition: Condition) -> Option<FailOn> {
    match condition {
        Condition::Change => Some(FailOn::Change),
        Condition::Delete => Some(FailOn::Delete),
        Condition::Replace => Some(FailOn::Replace),
        Condition::Remove => Some(FailOn::Remove),
        Condition::Drift => Some(FailOn::Drift),
        Condition::Never => None,
    }
}

fn report_format(args: &ReportArgs) -> ReportFormat {
    match args.format {
        Format::Text if output::wants_color(args.color) => ReportFormat::ColoredText,
        Format::Text => ReportFormat::Text,
        Format::Json => ReportFormat::Json,
        Format::Markdown => ReportFormat::Markdown { max_size: args.max_size as usize },
        Format::Html => ReportFormat::Html,
        Format::DetailedDiff => ReportFormat::DetailedDiff,
    }
}
