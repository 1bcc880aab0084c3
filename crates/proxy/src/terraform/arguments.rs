//! What setwise needs to know of the engine's command line.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::RunError;

/// A file name may go on, as `terraform_1.9` does.
const ENGINES: [&str; 3] = ["terraform", "tofu", "opentofu"];

/// The subcommands that never ask a provider to plan a change. One that is not known here might.
const NEVER_PLAN: [&str; 24] = [
    "console",
    "env",
    "fmt",
    "force-unlock",
    "get",
    "graph",
    "help",
    "import",
    "init",
    "login",
    "logout",
    "metadata",
    "modules",
    "output",
    "providers",
    "query",
    "refresh",
    "show",
    "state",
    "taint",
    "untaint",
    "validate",
    "version",
    "workspace",
];

/// The folder that `-chdir` names. It counts only before the subcommand.
pub(crate) fn directory(args: &[OsString]) -> Option<PathBuf> {
    let options = args.iter().take_while(|arg| is_option(arg));
    let folder = options.filter_map(|arg| arg.as_bytes().strip_prefix(b"-chdir=")).last()?;
    Some(OsStr::from_bytes(folder).into())
}

/// Whether the command needs setwise in front of its providers. Refuses one that setwise cannot get into.
pub(super) fn makes_a_plan(program: &OsStr, args: &[OsString]) -> Result<bool, RunError> {
    let name = Path::new(program).file_name().unwrap_or_default().to_string_lossy();
    if name.starts_with("terragrunt") {
        return Err(RunError::unsupported(
            "Terragrunt chooses its own folders, so setwise must run inside it: set TG_TF_PATH to a script that runs the engine through setwise",
        ));
    }
    if !ENGINES.iter().any(|engine| name.starts_with(engine)) {
        return Err(RunError::unsupported(format!(
            "the command must be terraform, tofu or pulumi, and not {name}"
        )));
    }
    let Some(subcommand) = args.iter().find(|arg| !arg.is_empty() && !is_option(arg)) else {
        // This variable can supply a subcommand.
        let asks_for_version = args.iter().any(|arg| arg == "-version" || arg == "--version" || arg == "-v");
        return Ok(!asks_for_version && std::env::var_os("TF_CLI_ARGS").is_some());
    };
    // After `--`, these are the names of files.
    let mut options = args.iter().take_while(|arg| *arg != "--");
    if options.any(|arg| arg == "-help" || arg == "--help" || arg == "-h") {
        return Ok(false);
    }
    let is_cloud_run =
        |arg: &OsString| arg.to_string_lossy().trim_start_matches('-').starts_with("cloud-run");
    if subcommand == "stacks"
        || subcommand == "test" && args.iter().any(|arg| is_option(arg) && is_cloud_run(arg))
    {
        return Err(RunError::unsupported("this command plans on another machine, where no rule would hold"));
    }
    Ok(!NEVER_PLAN.iter().any(|name| subcommand == name))
}

fn is_option(arg: &OsStr) -> bool {
    arg.as_bytes().starts_with(b"-")
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn words(line: &str) -> Vec<OsString> {
        line.split(' ').map(OsString::from).collect()
    }

    #[rstest]
    #[case("terraform plan", Some(true))]
    #[case("/opt/tofu_1.11 -chdir=init apply plan.out", Some(true))]
    #[case("tofu a-subcommand-of-the-future", Some(true))]
    #[case("terraform apply -- -help", Some(true))]
    #[case("terraform -chdir=plan init", Some(false))]
    #[case("terraform -version", Some(false))]
    #[case("terraform apply -help", Some(false))]
    #[case("terraform test -cloud-run=org/module", None)]
    #[case("terragrunt plan", None)]
    #[case("make plan", None)]
    fn only_what_may_plan_is_proxied(#[case] line: &str, #[case] expected: Option<bool>) {
        let words = words(line);
        assert_eq!(makes_a_plan(&words[0], &words[1..]).ok(), expected);
    }

    #[rstest]
    #[case("-chdir=a/b plan", Some("a/b"))]
    #[case("plan -chdir=a", None)]
    fn chdir_counts_before_the_subcommand(#[case] line: &str, #[case] expected: Option<&str>) {
        assert_eq!(directory(&words(line)), expected.map(PathBuf::from));
    }
}
