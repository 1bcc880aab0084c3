//! Completions and the manual page, both made from the definition of the command line.

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;

use crate::args::Cli;

pub(super) fn completions(shell: Shell) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "setwise", &mut script);
    script
}

/// One page, with a section for each command.
pub(super) fn man_page() -> Result<Vec<u8>> {
    let (mut command, mut page) = (Cli::command().disable_help_subcommand(true), Vec::new());
    command.build();
    Man::new(command.clone()).render(&mut page)?;
    let mut pending: Vec<_> = command.get_subcommands().collect();
    while !pending.is_empty() {
        let subcommand = pending.remove(0);
        pending.splice(0..0, subcommand.get_subcommands());
        let (man, mut sections) = (Man::new(subcommand.clone()), Vec::new());
        man.render_synopsis_section(&mut sections)?;
        man.render_description_section(&mut sections)?;
        man.render_options_section(&mut sections)?;
        let title = subcommand.get_bin_name().unwrap_or_default().to_uppercase();
        page.extend(
            format!(".SH \"{title}\"\n{}", String::from_utf8(sections)?.replace(".SH ", ".SS ")).bytes(),
        );
    }
    Ok(page)
}
