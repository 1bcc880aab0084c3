//! Makes the command line of one subcommand out of that of another.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::{CommandLine, Flag};
use crate::process::Surroundings;

/// A command line that is made of another. Any user can read a process's arguments, so the options that came from
/// a variable stay in one.
pub(crate) struct Respelled {
    pub(crate) args: Vec<OsString>,
    /// The value for the subcommand's own `TF_CLI_ARGS`.
    pub(crate) variable: Option<OsString>,
}

impl CommandLine {
    /// Whether the engine surely splits those variables into the same words as [`Self::with_variables`] does. It
    /// knows no comments, and stops at a shell's operator that has no quotes around it.
    pub(crate) fn has_plain_variables(&self, surroundings: &Surroundings) -> bool {
        self.variable_texts(surroundings).into_iter().all(|text| {
            let text = String::from_utf8_lossy(text);
            let spread = text.replace([';', '&', '|', '<', '>', '(', ')', '`', '#'], " a b ");
            let count = |text: &str| shlex::split(text).map(|words| words.len());
            count(&text).is_some() && count(&text) == count(&spread)
        })
    }

    /// Has each `-var-file` name the file that `replace` gives for its own.
    pub(crate) fn replace_variable_files(
        &mut self,
        mut replace: impl FnMut(&Path) -> io::Result<PathBuf>,
    ) -> io::Result<()> {
        let options = self.flags.iter_mut().filter(|flag| flag.name == "var-file");
        for file in options.filter_map(|flag| flag.value.as_mut()) {
            *file = replace(Path::new(file))?.into();
        }
        Ok(())
    }

    /// Adds files of variables that all other options override.
    pub(crate) fn add_first_variable_files(&mut self, files: Vec<PathBuf>) {
        self.from_variables += files.len();
        let option = |file: PathBuf| Flag { name: "var-file".to_owned(), value: Some(file.into()) };
        self.flags.splice(0..0, files.into_iter().map(option));
    }

    /// Another subcommand in the same folder, with those of the options that `is_kept`.
    pub(crate) fn as_subcommand(&self, subcommand: &str, is_kept: impl Fn(&str) -> bool) -> Respelled {
        let leading = &self.args[..self.subcommand.unwrap_or(self.args.len())];
        let (from_variables, own) = self.flags.split_at(self.from_variables);
        let spelled = |flags: &[Flag]| -> Vec<_> {
            flags.iter().filter(|flag| is_kept(&flag.name)).map(Flag::spelled).collect()
        };
        let quoted: Vec<_> = spelled(from_variables).iter().map(|option| in_single_quotes(option)).collect();
        Respelled {
            args: leading.iter().cloned().chain([subcommand.into()]).chain(spelled(own)).collect(),
            variable: (!quoted.is_empty()).then(|| quoted.join(OsStr::new(" "))),
        }
    }
}

fn in_single_quotes(word: &OsStr) -> OsString {
    let pieces: Vec<_> = word.as_bytes().split(|&byte| byte == b'\'').collect();
    OsString::from_iter([OsStr::new("'"), OsStr::from_bytes(&pieces.join(&br"'\''"[..])), OsStr::new("'")])
}
