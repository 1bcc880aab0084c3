//! The report of `setwise run --review`.

use std::path::Path;

use anyhow::Result;
use setwise_api::{Controls, ReportFormat, Settings, Source};
use setwise_proxy::Proposal;

use crate::args::RunArgs;
use crate::{advice, config, input, output};

pub(super) struct Reviewer {
    settings: Settings,
}

impl Reviewer {
    pub(super) fn new(args: &RunArgs, folder: &Path) -> Result<Self> {
        let mut settings = Settings::new();
        config::add_named_or_found(&mut settings, &args.config, args.no_config, folder)?;
        // The flags of `setwise plan` cannot be given here, so the report names none.
        settings.fail_on([]).controls(Controls::default());
        Ok(Self { settings })
    }

    pub(super) fn report(&mut self, proposal: &Proposal) -> Result<String, String> {
        self.try_report(proposal).map_err(|error| format!("{error:#}"))
    }

    fn try_report(&mut self, proposal: &Proposal) -> Result<String> {
        if let Some(schemas) = proposal.schemas() {
            self.settings.provider_schemas(schemas);
        }
        if proposal.hides_outputs() {
            self.settings.exclude("*::pulumi:pulumi:Stack::*");
        }
        let has_colors = !proposal.is_plain() && output::wants_color(clap::ColorChoice::Auto);
        self.settings.report_format(if has_colors { ReportFormat::ColoredText } else { ReportFormat::Text });
        let plan = Source::new("the plan", input::read_file(proposal.file())?);
        let outcome = setwise_api::plan([plan], &self.settings)?;
        advice::warn(outcome.warnings());
        let mut text = Vec::new();
        outcome.write_to(&mut text)?;
        Ok(String::from_utf8(text)?)
    }
}
