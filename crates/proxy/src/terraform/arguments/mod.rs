//! What setwise needs to know of the engine's command line.

mod respelling;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::change::Purpose;
use crate::RunError;
use crate::process::Surroundings;

pub(crate) use respelling::Respelled;

/// A file name may go on, as `terraform_1.9` does.
pub(super) const ENGINES: [&str; 3] = ["terraform", "tofu", "opentofu"];

/// The subcommands that never ask a provider to plan a change. One that is not known here might.
const NEVER_PLAN: [&str; 23] = [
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

/// The options whose value can be the next argument.
const WITH_VALUE: [&str; 20] = [
    "backup",
    "chdir",
    "cloud-run",
    "deprecation",
    "exclude",
    "exclude-file",
    "filter",
    "generate-config-out",
    "invoke",
    "json-into",
    "junit-xml",
    "lock-timeout",
    "out",
    "parallelism",
    "replace",
    "state",
    "state-out",
    "target",
    "target-file",
    "test-directory",
];
/// The same, for the options that give variables.
const VARIABLES: [&str; 2] = ["var", "var-file"];
/// The options that decide which resources a plan has, and with which values.
const PLANNING: [&str; 10] = [
    "exclude",
    "exclude-file",
    "parallelism",
    "refresh",
    "replace",
    "state",
    "target",
    "target-file",
    "var",
    "var-file",
];
/// With one of these, the engine only prints something about itself.
const ONLY_PRINT: [&str; 4] = ["h", "help", "v", "version"];

/// One option, without its dashes.
#[derive(Clone)]
struct Flag {
    name: String,
    value: Option<OsString>,
}

impl Flag {
    fn spelled(&self) -> OsString {
        let mut option = OsString::from(format!("-{}", self.name));
        if let Some(value) = &self.value {
            option.push("=");
            option.push(value);
        }
        option
    }
}

/// A command line, without the program's name.
#[derive(Clone)]
pub(crate) struct CommandLine {
    args: Vec<OsString>,
    /// Those before the subcommand.
    leading: Vec<Flag>,
    /// The subcommand's index in `args`.
    subcommand: Option<usize>,
    flags: Vec<Flag>,
    /// How many of those, at their start, come from `TF_CLI_ARGS` and its siblings.
    from_variables: usize,
    /// The index of the first argument after the subcommand's options.
    operand: Option<usize>,
}

/// Reads the options from `start` on. Also gives the index of the first argument that is none.
fn flags_from(args: &[OsString], start: usize) -> (Vec<Flag>, Option<usize>) {
    let mut flags = Vec::new();
    let mut rest = args.iter().enumerate().skip(start).filter(|(_, arg)| !arg.is_empty());
    while let Some((index, arg)) = rest.next() {
        if arg == "--" {
            return (flags, rest.next().map(|(index, _)| index));
        }
        let Some(text) = arg.as_bytes().strip_prefix(b"-") else { return (flags, Some(index)) };
        let mut parts = text.strip_prefix(b"-").unwrap_or(text).splitn(2, |&byte| byte == b'=');
        let name = String::from_utf8_lossy(parts.next().unwrap_or_default()).into_owned();
        let mut value = parts.next().map(|value| OsStr::from_bytes(value).to_owned());
        if value.is_none() && WITH_VALUE.iter().chain(&VARIABLES).any(|known| *known == name) {
            value = rest.next().map(|(_, value)| value.clone());
        }
        flags.push(Flag { name, value });
    }
    (flags, None)
}

impl CommandLine {
    pub(crate) fn read(args: &[OsString]) -> Self {
        let (leading, subcommand) = flags_from(args, 0);
        let (flags, operand) = subcommand.map(|index| flags_from(args, index + 1)).unwrap_or_default();
        Self { args: args.to_vec(), leading, subcommand, flags, from_variables: 0, operand }
    }

    /// The command line as the engine sees it, with what `TF_CLI_ARGS` and its siblings add.
    pub(crate) fn with_variables(&self, surroundings: &Surroundings) -> Self {
        let Some(index) = self.subcommand else { return self.clone() };
        let mut args = self.args.clone();
        for text in self.variable_texts(surroundings) {
            let words = shlex::bytes::split(text).unwrap_or_default();
            args.splice(index + 1..index + 1, words.iter().map(|word| OsStr::from_bytes(word).to_owned()));
        }
        let line = Self::read(&args);
        Self { from_variables: line.flags.len().saturating_sub(self.flags.len()), ..line }
    }

    fn variable_texts<'s>(&self, surroundings: &'s Surroundings) -> [&'s [u8]; 2] {
        let subcommand =
            self.subcommand.map(|index| self.args[index].display().to_string()).unwrap_or_default();
        let own = format!("TF_CLI_ARGS_{subcommand}").replace('-', "_");
        ["TF_CLI_ARGS", &own].map(|name| surroundings.variable(name).unwrap_or_default().as_bytes())
    }

    /// Whether an option lacks its value.
    pub(crate) fn is_cut_short(&self) -> bool {
        let takes_value = |flag: &&Flag| WITH_VALUE.iter().chain(&VARIABLES).any(|known| *known == flag.name);
        self.flags.iter().filter(takes_value).any(|flag| flag.value.is_none())
    }

    pub(crate) fn is(&self, subcommand: &str) -> bool {
        self.subcommand.is_some_and(|index| self.args[index] == subcommand)
    }

    /// The folder that `-chdir` names. It counts only before the subcommand.
    pub(super) fn directory(&self) -> Option<PathBuf> {
        self.leading.iter().rfind(|flag| flag.name == "chdir")?.value.as_ref().map(PathBuf::from)
    }

    /// The file that `-out` names.
    pub(crate) fn plan_to_save(&self) -> Option<&Path> {
        self.flags
            .iter()
            .rfind(|flag| flag.name == "out")?
            .value
            .as_deref()
            .filter(|file| !file.is_empty())
            .map(Path::new)
    }

    pub(super) fn plan_to_apply(&self) -> Option<&Path> {
        self.operand.filter(|_| self.is("apply")).map(|index| Path::new(&self.args[index]))
    }

    pub(crate) fn has(&self, option: &str) -> bool {
        self.flags.iter().any(|flag| flag.name == option)
    }

    pub(super) fn variable_files(&self) -> impl Iterator<Item = &Path> {
        self.flags
            .iter()
            .filter(|flag| flag.name == "var-file")
            .filter_map(|flag| flag.value.as_deref().map(Path::new))
    }

    /// The options with which `plan` makes the plan of this command.
    pub(super) fn planning_options(&self) -> Vec<OsString> {
        self.flags.iter().filter(|flag| PLANNING.contains(&flag.name.as_str())).map(Flag::spelled).collect()
    }

    /// Whether a switch is given, and not turned off. The words are those that Go takes for true.
    pub(crate) fn is_on(&self, option: &str) -> bool {
        let is_true =
            |value: &OsString| ["1", "t", "T", "true", "True", "TRUE"].iter().any(|word| value == word);
        self.flags
            .iter()
            .rfind(|flag| flag.name == option)
            .is_some_and(|flag| flag.value.as_ref().is_none_or(is_true))
    }

    pub(crate) fn has_operand(&self) -> bool {
        self.operand.is_some()
    }

    pub(super) fn purpose(&self) -> Purpose {
        if self.is("destroy") || self.is_on("destroy") {
            Purpose::Destroying
        } else if self.is("console") {
            Purpose::Asking
        } else if self.is("test") {
            Purpose::Testing
        } else if self.plan_to_apply().is_some() {
            Purpose::ApplyingSaved
        } else if self.plan_to_save().is_some() {
            Purpose::Saving
        } else {
            Purpose::Deploying
        }
    }

    /// The arguments, with another plan to apply and a further first option of the subcommand.
    pub(super) fn edited(&self, plan: Option<&Path>, option: Option<OsString>) -> Vec<OsString> {
        let mut args = self.args.clone();
        if let Some((index, plan)) = self.operand.zip(plan) {
            args[index] = plan.into();
        }
        if let Some((index, option)) = self.subcommand.zip(option) {
            args.insert(index + 1, option);
        }
        args
    }

    /// Whether the command needs setwise in front of its providers. Refuses one that setwise cannot get into.
    pub(crate) fn makes_a_plan(&self, surroundings: &Surroundings) -> Result<bool, RunError> {
        if self.leading.iter().chain(&self.flags).any(|flag| ONLY_PRINT.contains(&flag.name.as_str())) {
            return Ok(false);
        }
        if let Some(unknown) = self.leading.iter().find(|flag| flag.name != "chdir") {
            return Err(RunError::unsupported(format!(
                "setwise does not know the option -{} before a subcommand; put it after the subcommand",
                unknown.name
            )));
        }
        if self.subcommand.is_none() && surroundings.variable("TF_CLI_ARGS").is_some() {
            return Err(RunError::unsupported(
                "name the subcommand on the command line, and not in TF_CLI_ARGS",
            ));
        }
        self.with_variables(surroundings).refuse_remote()?;
        Ok(self.subcommand.is_some() && !NEVER_PLAN.iter().any(|name| self.is(name)))
    }

    pub(super) fn refuse_remote(&self) -> Result<(), RunError> {
        if self.is("stacks") || self.flags.iter().any(|flag| flag.name == "cloud-run") {
            return Err(RunError::unsupported(
                "this command plans on another machine, where no rule would hold",
            ));
        }
        Ok(())
    }
}

pub(crate) fn directory(args: &[OsString]) -> Option<PathBuf> {
    CommandLine::read(args).directory()
}

pub(super) fn check_program(program: &OsStr) -> Result<(), RunError> {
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
    Ok(())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn line(text: &str) -> CommandLine {
        CommandLine::read(&text.split(' ').map(OsString::from).collect::<Vec<_>>())
    }

    fn with(variables: &[(&str, &str)]) -> Surroundings {
        let environment = variables.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        let mut surroundings = Surroundings::own().unwrap();
        surroundings.environment = environment;
        surroundings
    }

    #[rstest]
    #[case("plan", Some(true))]
    #[case("-chdir=init apply plan.out", Some(true))]
    #[case("-chdir init apply", Some(true))]
    #[case("console -plan", Some(true))]
    #[case("a-subcommand-of-the-future", Some(true))]
    #[case("apply -- -help", Some(true))]
    #[case("apply -var -help", Some(true))]
    #[case("-chdir=plan init", Some(false))]
    #[case("-version", Some(false))]
    #[case("apply -help", Some(false))]
    #[case("test -cloud-run=org/module", None)]
    #[case("-profile init apply", None)]
    fn only_what_may_plan_is_proxied(#[case] text: &str, #[case] expected: Option<bool>) {
        assert_eq!(line(text).makes_a_plan(&with(&[])).ok(), expected);
    }

    #[rstest]
    #[case("-chdir=a/b plan", Some("a/b"))]
    #[case("--chdir=a plan", Some("a"))]
    #[case("-chdir a plan", Some("a"))]
    #[case("plan -chdir=a", None)]
    fn chdir_counts_before_the_subcommand(#[case] text: &str, #[case] expected: Option<&str>) {
        assert_eq!(line(text).directory(), expected.map(PathBuf::from));
    }

    #[rstest]
    #[case("apply -auto-approve plan.out", Some("plan.out"))]
    #[case("apply -var-file prod.tfvars", None)]
    #[case("plan -out plan.out", None)]
    fn the_value_of_an_option_is_no_saved_plan(#[case] text: &str, #[case] expected: Option<&str>) {
        assert_eq!(line(text).plan_to_apply(), expected.map(Path::new));
    }

    #[rstest]
    #[case("-var 'a=b;c' -var=d=\"#\"", true)]
    #[case("-target='a.b", false)]
    #[case("-var a=b;c -target=a.b", false)]
    #[case("-var a=b # -destroy", false)]
    fn a_variable_that_the_engine_may_split_otherwise_is_known(#[case] text: &str, #[case] is_plain: bool) {
        assert_eq!(line("apply").has_plain_variables(&with(&[("TF_CLI_ARGS_apply", text)])), is_plain);
    }

    #[rstest]
    #[case("plan", "my plan")]
    #[case("plan -out own", "own")]
    fn options_can_come_from_variables(#[case] text: &str, #[case] expected: &str) {
        let surroundings = with(&[("TF_CLI_ARGS_plan", "-destroy -out='my plan'")]);
        let line = line(text).with_variables(&surroundings);
        assert_eq!(
            (line.plan_to_save(), line.purpose() == Purpose::Destroying),
            (Some(Path::new(expected)), true)
        );
    }
}
