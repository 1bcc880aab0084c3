//! What setwise needs to know of Pulumi's command line. Each option can also be a variable, `PULUMI_OPTION_NAME`.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::RunError;
use crate::process::Surroundings;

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
/// The subcommands that ask the program for its plugins before they start a provider.
const RUN_THE_PROGRAM: [&str; 5] = ["up", "update", "preview", "pre", "watch"];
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
/// The short options that take no value, and so can have another right after them, as in `-yC folder`.
const SHORT_SWITCHES: &[u8] = b"defjQry";

/// The arguments of a command, and the environment that may add to them.
#[derive(Clone, Copy)]
pub(super) struct CommandLine<'c> {
    pub(super) args: &'c [OsString],
    pub(super) surroundings: &'c Surroundings,
}

/// The folder that `--cwd` names.
pub(crate) fn directory(args: &[OsString]) -> Option<PathBuf> {
    CommandLine { args, surroundings: &Surroundings::own().ok()? }.directory()
}

/// The arguments with one more option, which wins over any earlier one of its name.
pub(super) fn with_option(args: &[OsString], name: &str, value: impl AsRef<OsStr>) -> Vec<OsString> {
    let mut option = OsString::from(format!("--{name}="));
    option.push(value);
    let mut args = args.to_vec();
    args.insert(args.iter().position(|arg| arg == "--").unwrap_or(args.len()), option);
    args
}

impl<'c> CommandLine<'c> {
    pub(super) fn directory(self) -> Option<PathBuf> {
        self.value("cwd", Some(b'C')).map(PathBuf::from)
    }

    /// The value of an option that takes one. `short` is its letter, if it has one.
    pub(super) fn value(self, name: &str, short: Option<u8>) -> Option<&'c OsStr> {
        let mut value = None;
        let mut args = self.args.iter().map(|arg| arg.as_bytes()).take_while(|arg| arg != b"--");
        while let Some(arg) = args.next() {
            let rest = match arg {
                [b'-', b'-', long @ ..] => {
                    long.strip_prefix(name.as_bytes()).filter(|rest| matches!(rest, [] | [b'=', ..]))
                }
                [b'-', letters @ ..] => {
                    let start = letters.iter().position(|letter| !SHORT_SWITCHES.contains(letter));
                    start.filter(|&start| Some(letters[start]) == short).map(|start| &letters[start + 1..])
                }
                _ => None,
            };
            match rest {
                Some([]) => value = args.next(),
                Some(rest) => value = Some(rest.strip_prefix(b"=").unwrap_or(rest)),
                None => {}
            }
        }
        value.map(OsStr::from_bytes).or_else(|| self.variable(name)).filter(|value| !value.is_empty())
    }

    fn is_on(self, name: &str) -> bool {
        let option = format!("--{name}");
        let mut args = self.args.iter().map(|arg| arg.to_string_lossy());
        args.any(|arg| arg.split('=').next() == Some(&option) && !arg.ends_with("=false"))
            || is_true(self.variable(name))
    }

    fn variable(self, option: &str) -> Option<&'c OsStr> {
        self.surroundings.variable(&format!("PULUMI_OPTION_{}", option.to_uppercase().replace('-', "_")))
    }

    /// The subcommand, and the arguments after it.
    fn subcommand(self) -> Result<Option<(&'c OsStr, &'c [OsString])>, RunError> {
        let mut rest = self.args;
        while let [arg, after @ ..] = rest {
            let text = arg.to_string_lossy();
            if !text.starts_with('-') {
                return Ok(Some((arg, after)));
            }
            rest = after;
            if WITH_VALUE.contains(&&*text) {
                rest = after.get(1..).unwrap_or_default();
            } else if !SWITCHES.contains(&&*text) && !text.contains('=') {
                return Err(RunError::unsupported("put Pulumi's subcommand before its options"));
            }
        }
        Ok(None)
    }

    pub(super) fn runs_the_program(self) -> bool {
        matches!(self.subcommand(), Ok(Some((name, _))) if RUN_THE_PROGRAM.iter().any(|known| name == *known))
    }

    /// Whether the command needs setwise in front of its plugins. Refuses one that setwise cannot get into.
    pub(super) fn may_deploy(self) -> Result<bool, RunError> {
        let Some((subcommand, rest)) = self.subcommand()? else { return Ok(false) };
        if (subcommand == "deployment" || subcommand == "env") && rest.iter().any(|arg| arg == "run") {
            let name = subcommand.display();
            return Err(RunError::unsupported(format!(
                "`pulumi {name} run` runs its command where no rule would hold"
            )));
        }
        // Further on, such an argument could be the value of another option.
        let asks_for_help = rest.first().is_some_and(|arg| arg == "--help" || arg == "-h");
        if asks_for_help || NEVER_DEPLOY.iter().any(|name| subcommand == *name) {
            return Ok(false);
        }
        if self.value("client", None).is_some() {
            return Err(RunError::unsupported(
                "an inline program has no language host, so setwise cannot see the values that it asks for",
            ));
        }
        if self.is_on("remote") {
            return Err(RunError::unsupported(
                "a remote operation runs on another machine, where no rule would hold",
            ));
        }
        Ok(true)
    }
}

/// How Pulumi reads a variable that is a switch.
pub(super) fn is_true(value: Option<&OsStr>) -> bool {
    value.is_some_and(|value| value == "1" || value.eq_ignore_ascii_case("true"))
}
