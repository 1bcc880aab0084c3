//! `setwise run` around a script that plays the engine. `e2e/` has the tests with real ones.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use rstest::rstest;
use tempfile::TempDir;

use super::{command, finish};

const ENFORCED: &str = "[[ignore]]\ntype = 'a_b'\npath = 'c'\nenforce = true\n";

/// A folder in which `./terraform` is a shell, which takes the subcommand for the name of a script.
fn stack(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    std::os::unix::fs::symlink("/bin/sh", folder.path().join("terraform")).unwrap();
    fs::create_dir(folder.path().join("tmp")).unwrap();
    for (name, content) in [("plan", "echo planned"), ("init", "echo initialised")].iter().chain(files) {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    folder
}

fn setwise(folder: &Path, line: &str) -> Command {
    let mut command = command(folder);
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    command.env("HOME", folder).env("TMPDIR", folder.join("tmp")).args(line.split(' '));
    command
}

fn leftovers(folder: &Path) -> usize {
    folder.join("tmp").read_dir().unwrap().count()
}

#[rstest]
#[case("read -r line; echo \"$1 $line\"; echo oops >&2; exit 2", 2)]
#[case("read -r line; echo \"$1 $line\"; echo oops >&2; kill -KILL $$", 137)]
fn the_streams_and_the_status_are_the_commands(#[case] script: &str, #[case] status: i32) {
    let folder = stack(&[("plan", script), ("answer", "yes\n")]);
    let answer = fs::File::open(folder.path().join("answer")).unwrap();
    let run = finish(setwise(folder.path(), "run -- ./terraform plan --config").stdin(answer));
    assert_eq!((run.status, &*run.out, &*run.err), (status, "--config yes\n", "oops\n"));
    assert_eq!(leftovers(folder.path()), 0);
}

const LOCK: &str = "provider \"example.test/a/b\" {\n  version = \"1.0.0\"\n}\n";
const REMOTE: &str = r#"{"backend": {"type": "remote", "config": {"token": "s3cr3t"}}}"#;

#[rstest]
#[case::usage("run ./terraform plan", &[], "unexpected argument")]
#[case::both_flags("run --config a --no-config -- ./terraform plan", &[], "cannot be used with")]
#[case::other_command("run -- make plan", &[], "must be terraform, tofu or pulumi")]
#[case::not_found("run -- ./tofu plan", &[], "cannot start ./tofu")]
#[case::no_such_config("run --config none.toml -- ./terraform plan", &[], "none.toml")]
#[case::broken_config("run -- ./terraform plan", &[("setwise.toml", "[[ignore]]\npath = 'a'\nenforce = true")], "needs a `type`")]
#[case::address("run -- ./terraform plan", &[("setwise.toml", &*format!("{ENFORCED}address = 'a_b.c'"))], "setwise.toml: line 3: cannot enforce c")]
#[case::config_where_chdir_leads("run -- ./terraform -chdir=web plan", &[("web/setwise.toml", "?")], "web/setwise.toml: line 1")]
#[case::not_installed("run -- ./terraform plan", &[(".terraform.lock.hcl", LOCK)], "is not installed")]
#[case::broken_lock("run -- ./terraform plan", &[(".terraform.lock.hcl", "provider {")], ".terraform.lock.hcl: line 1")]
#[case::remote_backend("run -- ./terraform plan", &[(".terraform/terraform.tfstate", REMOTE)], "another machine")]
#[case::overrides("run -- ./terraform plan", &[(".terraformrc", "provider_installation {\n  dev_overrides {")], "has dev_overrides")]
fn what_cannot_be_done_is_refused_before_the_command_starts(
    #[case] line: &str,
    #[case] files: &[(&str, &str)],
    #[case] cause: &str,
) {
    let folder = stack(files);
    let run = finish(&mut setwise(folder.path(), line));
    assert!(run.status == 125 && run.out.is_empty() && run.err.contains(cause), "{run:?}");
    assert!(!run.err.contains("s3cr3t"));
    assert_eq!(leftovers(folder.path()), 0);
}

#[test]
fn a_remote_backend_can_plan_here_and_init_just_runs() {
    let folder = stack(&[(".terraform/terraform.tfstate", REMOTE)]);
    let local = finish(setwise(folder.path(), "run -- ./terraform plan").env("TF_FORCE_LOCAL_BACKEND", "1"));
    assert_eq!(local.out, "planned\n");
    fs::write(folder.path().join(".terraform.lock.hcl"), LOCK).unwrap();
    assert_eq!(finish(&mut setwise(folder.path(), "run -- ./terraform init")).out, "initialised\n");
}

#[rstest]
#[case::to_setwise_alone("INT", "")]
#[case::to_the_group("INT", "-")]
#[case::termination("TERM", "")]
fn a_signal_reaches_the_command_once(#[case] signal: &str, #[case] group: &str) {
    let script = "count=0; trap 'count=$((count + 1))' INT TERM; sleep 1; echo ready
        while [ $count = 0 ]; do sleep 0.1; done; sleep 1; exit $count";
    let folder = stack(&[("plan", script)]);
    let mut setwise = setwise(folder.path(), "run -- ./terraform plan");
    let mut child = setwise.process_group(0).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let kill = format!("kill -s {signal} -- {group}{}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert_eq!(leftovers(folder.path()), 0);
}
