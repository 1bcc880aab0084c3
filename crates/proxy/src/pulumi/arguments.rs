//! What setwise needs to know of Pulumi's command line.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::RunError;

/// The subcommands that never ask a provider about a change. One that is not known here might.
const NEVER_DEPLOY: [&str; 23] = [
    "about",
    "cancel",
    "config",
    "console",
    "convert",
    "deployment",
    "env",
    "gen-completion",
    "help",
    "install",
    "login",
    "logout",
    "logs",
    "new",
    "org",
    "package",
    "plugin",
    "policy",
    "schema",
    "stack",
    "state",
    "version",
    "whoami",
];
/// The options that can stand before the subcommand.
const WITH_VALUE: [&str; 7] = ["-C", "--cwd", "--color", "--profiling", "--tracing", "-v", "--verbose"];
const SWITCHES: [&str; 10] = [
    "-e",
    "--emoji",
    "-h",
    "--help",
    "--logflow",
    "--logtostderr",
    "--non-interactive",
    "-Q",
    "--fully-qualify-stack-names",
    "--version",
];

/// The folder that `--cwd` names.
pub(crate) fn directory(args: &[OsString]) -> Option<PathBuf> {
    let mut folder = None;
    let mut args = args.iter().map(|arg| arg.as_bytes());
    while let Some(arg) = args.next() {
        if arg == b"-C" || arg == b"--cwd" {
            folder = args.next();
        } else if let Some(rest) =
            [&b"--cwd="[..], b"-C=", b"-C"].iter().find_map(|start| arg.strip_prefix(*start))
        {
            folder = Some(rest);
        }
    }
    folder.map(|folder| OsStr::from_bytes(folder).into())
}

/// Whether the command needs setwise in front of its plugins. Refuses one that setwise cannot get into.
pub(super) fn may_deploy(args: &[OsString]) -> Result<bool, RunError> {
    let args: Vec<_> = args.iter().map(|arg| arg.to_string_lossy()).collect();
    let mut rest = args.iter().map(AsRef::as_ref);
    let subcommand = loop {
        let Some(arg): Option<&str> = rest.next() else { return Ok(false) };
        if !arg.starts_with('-') {
            break arg;
        }
        if WITH_VALUE.contains(&arg) {
            rest.next();
        } else if !SWITCHES.contains(&arg) && !arg.contains('=') {
            return Err(RunError::unsupported("put Pulumi's subcommand before its options"));
        }
    };
    if matches!(subcommand, "deployment" | "env") && rest.any(|arg| arg == "run") {
        return Err(RunError::unsupported(format!(
            "`pulumi {subcommand} run` runs its command where no rule would hold"
        )));
    }
    if NEVER_DEPLOY.contains(&subcommand) {
        return Ok(false);
    }
    let has = |option: &str| args.iter().any(|arg| arg.split('=').next() == Some(option));
    if has("--client") {
        return Err(RunError::unsupported(
            "an inline program has no language host, so setwise cannot see the values that it asks for",
        ));
    }
    if has("--remote") {
        return Err(RunError::unsupported(
            "a remote operation runs on another machine, where no rule would hold",
        ));
    }
    // Pulumi reads `-yC folder` too, and the project in that folder would go unchecked.
    let hides_folder = |arg: &str| {
        let letters = arg.strip_prefix('-').unwrap_or_default();
        let after_switches = letters.trim_start_matches(['d', 'e', 'f', 'j', 'Q', 'r', 'y']);
        after_switches.len() < letters.len() && after_switches.starts_with('C')
    };
    if args.iter().any(|arg| hides_folder(arg)) {
        return Err(RunError::unsupported("write Pulumi's -C apart from its other options"));
    }
    Ok(true)
}
