//! Tests of the built binary.

mod approval;
mod as_deployed;
mod browser;
mod cases;
mod catalogue;
mod commands;
mod cty;
mod docs;
mod documents;
mod gates;
mod git;
mod keys;
mod kubernetes_secrets;
mod large_files;
mod one_edit;
mod pulumi;
mod pulumi_records;
mod reports;
mod review;
mod run;
mod secrets;
mod spellings;
mod strangers;
mod suggest;
mod trees;
mod true_notes;
mod unmarked_secrets;
mod yaml;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value as Json, json};
use tempfile::TempDir;

const FORMATS: [&str; 4] = ["text", "json", "markdown", "html"];

#[derive(Debug)]
struct Run {
    status: i32,
    out: String,
    err: String,
}

impl Run {
    fn json(&self) -> Json {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{self:?}"))
    }

    /// Each change of a JSON report as its kind and path.
    fn changes(&self) -> Vec<String> {
        let changes: Vec<_> = items(&self.json()["resources"])
            .flat_map(|resource| items(&resource["changes"]))
            .cloned()
            .collect();
        changes
            .iter()
            .map(|change| {
                format!("{} {}", change["kind"].as_str().unwrap(), change["path"].as_str().unwrap())
            })
            .collect()
    }
}

fn items(json: &Json) -> impl Iterator<Item = &Json> {
    json.as_array().into_iter().flatten()
}

fn command(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_setwise"));
    command.current_dir(folder).env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
    command
}

fn finish(command: &mut Command) -> Run {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Run { status: output.status.code().unwrap(), out, err }
}

/// `line` is split as a shell would.
fn run(folder: impl AsRef<Path>, line: &str) -> Run {
    finish(command(folder.as_ref()).args(shlex::split(line).unwrap()))
}

fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

fn case(name: &str) -> PathBuf {
    path("tests/cases").join(name)
}

fn folder(files: &[(&str, &dyn ToString)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    files
        .iter()
        .for_each(|(name, content)| std::fs::write(folder.path().join(name), content.to_string()).unwrap());
    folder
}

fn entry(address: &str, actions: &[&str], before: Json, after: Json) -> Json {
    json!({"address": address, "change": {"actions": actions, "before": before, "after": after, "after_sensitive": {}}})
}

fn plan(entries: impl IntoIterator<Item = Json>) -> Json {
    json!({"format_version": "1.2", "resource_changes": entries.into_iter().collect::<Json>()})
}

/// Fails to compile if a public type loses one of these traits.
const _: () = {
    const fn is_shareable<T: Send + Sync + std::fmt::Debug>() {}
    is_shareable::<(setwise_model::Plan, setwise_model::State, setwise_model::Schemas, setwise_model::Builder)>(
    );
    is_shareable::<(setwise_paths::Matcher, setwise_paths::Cursor<'_>, setwise_paths::PathError)>();
    is_shareable::<(setwise_diff::Options, setwise_diff::Alignment<'_, '_>, setwise_report::Report)>();
    is_shareable::<(setwise_ignore::Ruleset, setwise_ignore::Carried, setwise_ignore::Problem)>();
    is_shareable::<(setwise_formats::Reader<'_>, setwise_formats::Input, setwise_formats::ReadError)>();
};
