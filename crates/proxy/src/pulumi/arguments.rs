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
/// Those that can stand after it too. The argument behind one is its value, whatever it looks like.
const WITH_VALUE_AFTER: [&str; 14] = [
    "--config",
    "--config-file",
    "--event-log",
    "--exclude",
    "--message",
    "--parallel",
    "--plan",
    "--policy-pack",
    "--policy-pack-config",
    "--replace",
    "--secrets-provider",
    "--stack",
    "--target",
    "--target-replace",
];
const SHORT_WITH_VALUE: &[u8] = b"cCmpstvx";
/// The short options that take no value, and so can have another right after them, as in `-yC folder`.
const SHORT_SWITCHES: &[u8] = b"defjQry";

/// The arguments of a command, and the environment that may add to them.
#[derive(Clone, Copy)]
pub(crate) struct CommandLine<'c> {
    pub(crate) args: &'c [OsString],
    pub(crate) surroundings: &'c Surroundings,
}

/// The folder that `--cwd` names.
pub(crate) fn directory(args: &[OsString]) -> Option<PathBuf> {
    CommandLine { args, surroundings: &Surroundings::own().ok()? }.directory()
}

/// The arguments with one more option, which wins over any earlier one of its name.
pub(crate) fn with_option(args: &[OsString], name: &str, value: impl AsRef<OsStr>) -> Vec<OsString> {
    let mut option = OsString::from(format!("--{name}="));
    option.push(value);
    let mut args = args.to_vec();
    args.insert(args.iter().position(|arg| arg == "--").unwrap_or(args.len()), option);
    args
}

impl<'c> CommandLine<'c> {
    pub(crate) fn directory(self) -> Option<PathBuf> {
        self.value("cwd", Some(b'C')).map(PathBuf::from)
    }

    /// The value of an option that takes one. `short` is its letter, if it has one.
    pub(crate) fn value(self, name: &str, short: Option<u8>) -> Option<&'c OsStr> {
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

    /// Whether `--replace` or `--target-replace` has a wildcard.
    pub(super) fn replaces_by_pattern(self) -> bool {
        let is_pattern = |text: &OsStr| text.as_bytes().contains(&b'*');
        ["replace", "target-replace"].iter().any(|name| {
            // The option may be repeated, so any argument may be one of its values.
            self.value(name, None)
                .is_some_and(|last| is_pattern(last) || self.args.iter().any(|arg| is_pattern(arg)))
        })
    }

    /// Whether a switch is on. `short` is its letter, if it has one. The last mention decides, and else the variable.
    pub(crate) fn is_on(self, name: &str, short: Option<u8>) -> bool {
        let mut is_on = is_true(self.variable(name));
        for option in options(self.args).into_iter().map(|option| &option[0]).take_while(|arg| *arg != "--") {
            let (switches, bytes) = (switches_in(option), option.as_bytes());
            let value = if is_option(option, name) {
                &bytes["--".len() + name.len()..]
            } else if let Some(place) = switches.iter().rposition(|&letter| Some(letter) == short) {
                &bytes["-".len() + place + 1..]
            } else {
                continue;
            };
            // These are the words that Go takes for true.
            is_on = value
                .strip_prefix(b"=")
                .is_none_or(|word| matches!(word, b"1" | b"t" | b"T" | b"true" | b"True" | b"TRUE"));
        }
        is_on
    }

    pub(crate) fn skips_confirmation(self) -> bool {
        self.is_on("yes", Some(b'y')) || is_true(self.surroundings.variable("PULUMI_SKIP_CONFIRMATIONS"))
    }

    pub(crate) fn is_one_of(self, subcommands: &[&str]) -> bool {
        matches!(self.subcommand(), Ok(Some((name, _))) if subcommands.iter().any(|known| name == *known))
    }

    /// The arguments of another subcommand, without the options that it lacks. Each of those has its letter.
    pub(crate) fn as_subcommand(self, subcommand: &str, lacking: &[(&str, Option<u8>)]) -> Vec<OsString> {
        let Ok(Some((_, rest))) = self.subcommand() else { return self.args.to_vec() };
        let mut args = self.args[..self.args.len() - rest.len() - 1].to_vec();
        args.push(subcommand.into());
        let is_lacking = |letter: &u8| lacking.iter().any(|(_, short)| *short == Some(*letter));
        for option in options(rest) {
            let (arg, switches) = (&option[0], switches_in(&option[0]));
            if lacking.iter().any(|(name, _)| is_option(arg, name)) {
                continue;
            }
            if !switches.iter().any(is_lacking) {
                args.extend_from_slice(option);
                continue;
            }
            let after = &arg.as_bytes()[1 + switches.len()..];
            let is_value_of_lacking = after.starts_with(b"=") && switches.last().is_some_and(is_lacking);
            let mut bytes = vec![b'-'];
            bytes.extend(switches.iter().filter(|letter| !is_lacking(letter)));
            bytes.extend(if is_value_of_lacking { &[] } else { after });
            if bytes != b"-" {
                args.push(OsStr::from_bytes(&bytes).to_owned());
                args.extend_from_slice(&option[1..]);
            }
        }
        args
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
        self.is_one_of(&RUN_THE_PROGRAM)
    }

    /// Whether the command needs setwise in front of its plugins. Refuses one that setwise cannot get into.
    pub(crate) fn may_deploy(self) -> Result<bool, RunError> {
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
        if self.is_on("remote", None) {
            return Err(RunError::unsupported(
                "a remote operation runs on another machine, where no rule would hold",
            ));
        }
        Ok(true)
    }
}

/// Each argument, together with the next one if that is its value.
fn options(mut args: &[OsString]) -> Vec<&[OsString]> {
    let mut options = Vec::new();
    while let Some(arg) = args.first() {
        let ends_in_letter = match arg.as_bytes() {
            [b'-', letters @ ..] => {
                matches!(&letters[switches_in(arg).len()..], [letter] if SHORT_WITH_VALUE.contains(letter))
            }
            _ => false,
        };
        let takes_value =
            ends_in_letter || WITH_VALUE.iter().chain(&WITH_VALUE_AFTER).any(|name| arg == name);
        let (option, rest) = args.split_at(args.len().min(1 + usize::from(takes_value)));
        options.push(option);
        args = rest;
    }
    options
}

fn is_option(arg: &OsStr, name: &str) -> bool {
    let rest = arg.as_bytes().strip_prefix(b"--").and_then(|long| long.strip_prefix(name.as_bytes()));
    matches!(rest, Some([] | [b'=', ..]))
}

/// The letters of the switches that an argument such as `-ry` or `-ysprod` starts with.
fn switches_in(arg: &OsStr) -> &[u8] {
    let letters = arg.as_bytes().strip_prefix(b"-").unwrap_or_default();
    &letters[..letters.iter().take_while(|letter| SHORT_SWITCHES.contains(letter)).count()]
}

/// How Pulumi reads a variable that is a switch.
pub(super) fn is_true(value: Option<&OsStr>) -> bool {
    value.is_some_and(|value| value == "1" || value.eq_ignore_ascii_case("true"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[rstest::rstest]
    #[case("-C a up --yes=true -s prod", "-C a preview -s prod")]
    #[case("up -ry -y -ysy", "preview -r -sy")]
    #[case("up -y=false -m -yaml -ym -y", "preview -m -yaml -m -y")]
    #[case("update -m=yes --yes-no", "preview -m=yes --yes-no")]
    fn an_update_becomes_its_preview(#[case] update: &str, #[case] preview: &str) {
        let args: Vec<_> = update.split(' ').map(OsString::from).collect();
        let line = CommandLine { args: &args, surroundings: &Surroundings::own().unwrap() };
        assert_eq!(line.as_subcommand("preview", &[("yes", Some(b'y'))]).join(OsStr::new(" ")), preview);
    }

    #[rstest::rstest]
    #[case("up -ry", None, true)]
    #[case("up", Some("true"), true)]
    #[case("up --yes=false", Some("true"), false)]
    #[case("up --yes=0", None, false)]
    #[case("up -y -y=False", None, false)]
    #[case("up -m -yaml --message --yes", None, false)]
    fn a_switch_is_read_as_pulumi_reads_it(
        #[case] text: &str,
        #[case] variable: Option<&str>,
        #[case] is_on: bool,
    ) {
        let args: Vec<_> = text.split(' ').map(OsString::from).collect();
        let own =
            Surroundings::own().unwrap().with_variables(&[("PULUMI_OPTION_YES", variable.map(Into::into))]);
        assert_eq!(CommandLine { args: &args, surroundings: &own }.is_on("yes", Some(b'y')), is_on);
    }
}
