//! `setwise run` around a script that plays the engine. `e2e/` has the tests with real ones.
#![cfg(target_os = "linux")]

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use rstest::rstest;
use tempfile::TempDir;

use super::{command, finish};

const ENFORCED: &str = "[[ignore]]\ntype = 'a_b'\npath = 'c'\nenforce = true\n";
const FIRST_LINE: &str = "setwise: read setwise.toml; enforcing 0 rules\n";
/// Like an engine, it reads the file of variables to its end, and fails on an open comment.
const READ_THE_GATE: &str = r#"gate=; while IFS= read -r line; do gate=$line; done < "${1#-var-file=}"
case $gate in *'*/') shift ;; *) exit 1 ;; esac
"#;

/// A folder in which `./terraform` is a shell, which takes the subcommand for the name of a script. So `./tofu` is a
/// wrapper, and `plan` the engine's own work.
fn stack(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    std::os::unix::fs::symlink("/bin/sh", folder.path().join("terraform")).unwrap();
    fs::create_dir(folder.path().join("tmp")).unwrap();
    let usual = [("setwise.toml", ""), ("plan", "echo planned"), ("init", "echo initialised")];
    for &(name, content) in usual.iter().chain(files) {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(
            path,
            if name.ends_with("plan") { format!("{READ_THE_GATE}{content}") } else { content.to_owned() },
        )
        .unwrap();
    }
    // A file that this process has written could still be open in another test's child, and then cannot be run.
    if folder.path().join("wrapper").exists() {
        let install = Command::new("sh")
            .args(["-c", "(echo '#!/bin/sh'; cat wrapper) > tofu; chmod +x tofu"])
            .current_dir(&folder)
            .status();
        assert!(install.unwrap().success());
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
    assert_eq!((run.status, &*run.out, run.err), (status, "--config yes\n", format!("{FIRST_LINE}oops\n")));
    assert_eq!(leftovers(folder.path()), 0);
}

const LOCK: &str = "provider \"example.test/a/b\" {\n  version = \"1.0.0\"\n}\n";
const NEEDS_TWO: &str = "terraform {\n required_providers {\n  b = { source = \"example.test/a/b\", version = \">= 2\" }\n }\n}\n";
const REMOTE: &str = r#"{"backend": {"type": "remote", "config": {"token": "s3cr3t"}}}"#;
const OVERRIDES: &str = "provider_installation {\n  dev_overrides { \"example.test/a/b\" = \"/build\" }\n}";

#[rstest]
#[case::usage("run ./terraform plan", &[], "unexpected argument")]
#[case::both_flags("run --config a --no-config -- ./terraform plan", &[], "cannot be used with")]
#[case::other_command("run -- make plan", &[], "must be terraform, tofu or pulumi")]
#[case::terragrunt("run -- terragrunt plan", &[], "TG_TF_PATH")]
#[case::not_found("run -- ./tofu plan", &[], "cannot start ./tofu")]
#[case::no_such_config("run --config none.toml -- ./terraform plan", &[], "none.toml")]
#[case::broken_config("run -- ./terraform plan", &[("setwise.toml", "[[ignore]]\npath = 'a'\nenforce = true")], "needs a `type`")]
#[case::config_where_chdir_leads("run -- ./terraform -chdir=web plan", &[("web/setwise.toml", "?")], "web/setwise.toml: line 1")]
#[case::not_installed("run -- ./terraform plan", &[(".terraform.lock.hcl", LOCK)], "is not installed")]
#[case::broken_lock("run -- ./terraform plan", &[(".terraform.lock.hcl", "provider {")], ".terraform.lock.hcl: line 1")]
#[case::version("run -- ./terraform plan", &[(".terraform.lock.hcl", LOCK), ("main.tf", NEEDS_TWO)], "needs >= 2")]
#[case::remote_backend("run -- ./terraform plan", &[(".terraform/terraform.tfstate", REMOTE)], "another machine")]
#[case::overrides("run -- ./terraform plan", &[(".terraformrc", OVERRIDES), ("main.tf", NEEDS_TWO)], "has dev_overrides")]
#[case::own_attachment("run -- ./tofu plan", &[("wrapper", "TF_REATTACH_PROVIDERS={} exec ./terraform \"$@\"")], "is set already")]
#[case::folder_with_other_rules(
    "run -- ./tofu plan",
    &[("wrapper", "cd web && exec ../terraform \"$@\""), ("web/plan", "echo planned"), ("web/setwise.toml", ENFORCED)],
    "has other rules"
)]
#[case::wrapper_that_tries_again(
    "run -- ./tofu plan",
    &[("wrapper", "./terraform \"$@\" || ./terraform \"$@\""), (".terraform.lock.hcl", LOCK)],
    "is not installed"
)]
#[case::wrapper_that_drops_arguments("run -- ./tofu plan", &[("wrapper", "true")], "no engine came through")]
fn what_cannot_be_done_is_refused_before_anything_is_planned(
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
fn with_no_file_the_engine_starts_only_if_that_is_meant() {
    let folder = stack(&[]);
    fs::remove_file(folder.path().join("setwise.toml")).unwrap();
    let refused = finish(&mut setwise(folder.path(), "run -- ./terraform plan"));
    assert!(
        refused.status == 125 && refused.out.is_empty() && refused.err.contains("--no-config"),
        "{refused:?}"
    );
    let meant = finish(&mut setwise(folder.path(), "run --no-config -- ./terraform plan"));
    assert_eq!((&*meant.out, &*meant.err), ("planned\n", "setwise: read no file; enforcing 0 rules\n"));
}

#[test]
fn the_first_line_names_every_file_and_counts_the_rules() {
    let folder = stack(&[("setwise.toml", ENFORCED), ("web/setwise.toml", ENFORCED), ("web/plan", "")]);
    let run = finish(setwise(&folder.path().join("web"), "run -- ../terraform plan").env("TMPDIR", "/tmp"));
    assert_eq!(
        (run.status, &*run.err),
        (0, "setwise: read setwise.toml, ../setwise.toml; enforcing 2 rules\n")
    );
}

#[test]
fn a_remote_backend_can_plan_here_and_init_just_runs() {
    let folder = stack(&[(".terraform/terraform.tfstate", REMOTE), (".terraformrc", OVERRIDES)]);
    let local = finish(setwise(folder.path(), "run -- ./terraform plan").env("TF_FORCE_LOCAL_BACKEND", "1"));
    assert_eq!(local.out, "planned\n");
    fs::write(folder.path().join(".terraform.lock.hcl"), LOCK).unwrap();
    assert_eq!(finish(&mut setwise(folder.path(), "run -- ./terraform init")).out, "initialised\n");
}

#[test]
fn the_trace_is_on_only_when_it_is_asked_for() {
    let folder = stack(&[]);
    let traced = finish(setwise(folder.path(), "run -- ./terraform plan").env("SETWISE_LOG", "1"));
    assert!(traced.err.starts_with(FIRST_LINE) && traced.err.contains("event=engine-admitted"), "{traced:?}");
    assert_eq!(finish(&mut setwise(folder.path(), "run -- ./terraform plan")).err, FIRST_LINE);
}

#[test]
fn the_run_lasts_until_an_engine_has_ended_that_outlives_its_wrapper() {
    let wrapper = "./terraform \"$@\" > /dev/null 2>&1 &\nwhile [ ! -e started ]; do sleep 0.05; done";
    let folder = stack(&[("wrapper", wrapper), ("plan", ": > started; sleep 0.5; : > ended")]);
    assert_eq!(finish(&mut setwise(folder.path(), "run -- ./tofu plan")).status, 0);
    assert!(folder.path().join("ended").exists());
}

#[rstest]
#[case::to_setwise_alone("terraform", "INT", "")]
#[case::to_the_group("terraform", "INT", "-")]
#[case::termination("terraform", "TERM", "")]
#[case::past_a_wrapper("tofu", "TERM", "")]
fn a_signal_reaches_the_engine_once(#[case] program: &str, #[case] signal: &str, #[case] group: &str) {
    let script = "count=0; trap 'count=$((count + 1))' INT TERM; sleep 1; echo ready
        while [ $count = 0 ]; do sleep 0.1; done; sleep 1; exit $count";
    let folder = stack(&[("plan", script), ("wrapper", "./terraform \"$@\"; exit $?")]);
    let mut setwise = setwise(folder.path(), &format!("run -- ./{program} plan"));
    let mut child = setwise.process_group(0).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let kill = format!("kill -s {signal} -- {group}{}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert_eq!(leftovers(folder.path()), 0);
}
