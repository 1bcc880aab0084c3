//! `setwise git-diff`. Git stops at a driver that fails, so a file that cannot be compared is only reported.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use setwise_api::Source;
use setwise_report::printable;

use crate::args::{ReportArgs, RuleArgs};
use crate::{advice, input, output, settings};

/// What git passes for a version that does not exist, on every system.
const ABSENT: &str = "/dev/null";

pub(super) fn run(arguments: &[PathBuf], rules: &RuleArgs, report: &ReportArgs) -> Result<()> {
    let (path, old_file, old_mode, new_file, new_mode, rename) = match arguments {
        [path] => return print_line(&format!("setwise {}: unmerged", path.display())),
        [path, old_file, _, old_mode, new_file, _, new_mode, rename @ ..] => {
            (path, old_file, old_mode, new_file, new_mode, rename)
        }
        _ => bail!(
            "git-diff takes the arguments that git gives to a diff driver; for two files use `setwise diff`"
        ),
    };
    let new_path = rename.first().unwrap_or(path);
    // Git runs a driver at the top of the repository, and the file's own rules may be further down.
    let folder = new_path.ancestors().skip(1).find(|folder| folder.is_dir()).unwrap_or(Path::new("."));
    let mut settings = settings::for_report_in(rules, report, folder)?;
    // Git stops at any other status than 0, so this is no gate.
    settings.fail_on([]);

    let (old_name, new_name) = (format!("a/{}", path.display()), format!("b/{}", new_path.display()));
    print_line(&format!("diff --setwise {old_name} {new_name}"))?;
    let old = version(old_name, old_file, rules)?;
    let new = version(new_name, new_file, rules)?;
    match (&old, &new) {
        (None, _) => print_line("new file")?,
        (_, None) => print_line("deleted file")?,
        _ if old_mode != new_mode => {
            print_line(&format!("mode {} → {}", old_mode.display(), new_mode.display()))?
        }
        _ => {}
    }
    match setwise_api::diff_versions(old, new, &settings) {
        Ok(outcome) => {
            output::print(outcome.render().as_bytes())?;
            advice::warn(outcome.warnings());
            Ok(())
        }
        Err(error) => {
            print_line(&format!("! The file differs, and cannot be compared: {error}"))?;
            print_line("! `git diff --no-ext-diff` shows its lines.")
        }
    }
}

fn version(name: String, file: &Path, rules: &RuleArgs) -> Result<Option<Source<'static>>> {
    if file == Path::new(ABSENT) {
        return Ok(None);
    }
    let source = Source::new(name, input::bytes(file)?);
    Ok(Some(match rules.input_format.first() {
        Some(&format) => source.format(format),
        None => source,
    }))
}

fn print_line(text: &str) -> Result<()> {
    output::print(format!("{}\n", printable(text)).as_bytes())
}
