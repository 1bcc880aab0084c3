use std::path::Path;

use anyhow::Result;
use setwise_api::{Syntax, WarningKind};

use crate::args::{DocumentFormat, IgnoreArgs};
use crate::{advice, config, input, output, progress, settings};

pub(super) fn run(args: &IgnoreArgs) -> Result<()> {
    let mut settings = settings::for_rules(&args.rules)?;
    if let Some(address) = &args.address {
        settings.address(address);
    }
    if let Some(format) = args.format {
        settings.syntax(match format {
            DocumentFormat::Json => Syntax::Json,
            DocumentFormat::Yaml => Syntax::Yaml,
        });
    }
    let (old, new) = input::two_sources(&args.old, &args.new, &args.rules.input_format)?;
    progress::say("pairing".to_owned());
    let rewritten = setwise_api::ignore(old, new, &settings)?;

    for path in config::files(&args.rules.config, args.rules.no_config, Path::new("."))? {
        output::diagnose("note", &format!("rules from {}", input::name(&path)));
    }
    // Whoever pipes JSON on expects no comments in it.
    let pipes_json = args.output.is_none() && matches!(args.format, Some(DocumentFormat::Json));
    advice::warn(
        rewritten
            .warnings()
            .iter()
            .filter(|warning| !pipes_json || warning.kind() != WarningKind::LostComments),
    );
    if args.explain {
        for carry in rewritten.carries() {
            output::diagnose("note", &carry.to_string());
        }
    }
    output::deliver(args.output.as_deref(), rewritten.text().as_bytes())
}
