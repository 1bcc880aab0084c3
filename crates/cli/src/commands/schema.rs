use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::args::SchemaCommand;
use crate::{input, output};

pub(super) fn run(command: SchemaCommand) -> Result<()> {
    match command {
        SchemaCommand::Show { type_name, schema } => {
            let paths: Vec<_> = schema.iter().map(PathBuf::as_path).collect();
            output::print(setwise_api::describe_type(&type_name, input::sources(&paths, &[])?)?.as_bytes())
        }
        SchemaCommand::Pack { files, output } => {
            ensure!(
                output.is_some() || !io::stdout().is_terminal(),
                "packed schemas are binary; name a file with --output"
            );
            let sources = input::sources(&input::or_standard_input(&files), &[])?;
            output::deliver(output.as_deref(), &setwise_api::pack_schemas(sources)?)
        }
        SchemaCommand::Report => output::print(setwise_report::report_schema().as_bytes()),
        SchemaCommand::Config => output::print(setwise_ignore::config_schema().as_bytes()),
    }
}
