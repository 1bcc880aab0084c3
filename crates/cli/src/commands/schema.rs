use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use setwise_model::Schemas;

use crate::args::SchemaCommand;
use crate::setup::load_schemas;
use crate::{input, output};

pub(super) fn run(command: SchemaCommand) -> Result<()> {
    match command {
        SchemaCommand::Show { type_name, schema } => {
            let schema = load_schemas(Schemas::builtin(), &schema)?.for_value(Some(&type_name));
            let schema = schema
                .with_context(|| format!("there is no schema for {type_name}; pass one with --schema"))?;
            output::print(setwise_report::describe_schema(schema.view()).as_bytes())
        }
        SchemaCommand::Pack { files, output } => {
            ensure!(
                output.is_some() || !io::stdout().is_terminal(),
                "packed schemas are binary; name a file with --output"
            );
            let files = if files.is_empty() { vec![PathBuf::from(input::STDIN)] } else { files };
            let schemas = load_schemas(Schemas::new(), &files)?;
            ensure!(
                schemas.types().next().is_some(),
                "there are no provider schemas to pack; pass the output of `terraform providers schema -json`"
            );
            output::deliver(output.as_deref(), &schemas.pack())
        }
        SchemaCommand::Report => output::print(setwise_report::report_schema().as_bytes()),
        SchemaCommand::Config => output::print(setwise_ignore::config_schema().as_bytes()),
    }
}
