//! `setwise git-diff`, as git itself calls it.

use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::{Run, finish, folder, run};

fn git(folder: &Path, arguments: &str) -> Run {
    let driver = format!("diff.setwise.command='{}' git-diff --", env!("CARGO_BIN_EXE_setwise"));
    let mut command = Command::new("git");
    command.current_dir(folder).env("GIT_CONFIG_GLOBAL", "/dev/null").env_remove("GIT_EXTERNAL_DIFF");
    command.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").env_remove("GIT_WORK_TREE");
    let result = finish(command.args(["-c", &driver]).args(arguments.split(' ')));
    assert_eq!(result.status, 0, "{result:?}");
    result
}

fn state(password: &str, retention: u32) -> serde_json::Value {
    let instance = json!({"attributes": {"password": password, "backup_retention_period": retention}});
    let resource =
        json!({"mode": "managed", "type": "aws_db_instance", "name": "main", "instances": [instance]});
    json!({"version": 4, "terraform_version": "1.9.0", "serial": 1, "lineage": "a", "resources": [resource]})
}

#[test]
fn git_shows_changed_new_deleted_and_unreadable_files() {
    let repository = folder(&[
        (".gitattributes", &"*.tfstate diff=setwise\n*.yaml diff=setwise\n"),
        ("a-template.yaml", &"replicas: 1\n"),
        ("db.tfstate", &state("first-password", 7)),
        ("gone.tfstate", &state("third-password", 3)),
        ("web.yaml", &"ports:\n- {name: http, port: 80}\n- {name: dns, port: 53}\n"),
    ]);
    let root = repository.path();
    git(root, "init -q");
    git(root, "add .");
    std::fs::write(root.join("a-template.yaml"), "replicas: [\n").unwrap();
    std::fs::write(root.join("db.tfstate"), state("second-password", 1).to_string()).unwrap();
    std::fs::write(root.join("web.yaml"), "ports:\n- {name: http, port: 8080}\n- {name: dns, port: 53}\n")
        .unwrap();
    std::fs::write(root.join("new.yaml"), "kind: Namespace\n").unwrap();
    std::fs::remove_file(root.join("gone.tfstate")).unwrap();
    git(root, "add -N new.yaml");

    let shown = git(root, "diff").out;
    for expected in [
        "a-template.yaml\n! The file differs, and cannot be compared",
        "backup_retention_period: 7 → 1",
        "password: (sensitive) → (sensitive)",
        "deleted file\n- aws_db_instance.main",
        "new file\n+ kind: \"Namespace\"",
        "port: 80 → 8080",
    ] {
        assert!(shown.contains(expected), "{expected} in {shown}");
    }
    assert!(!shown.contains("-password"), "{shown}");
}

#[test]
fn the_driver_names_an_unmerged_file_and_refuses_other_arguments() {
    assert_eq!(run(".", "git-diff -- a.yaml").out, "setwise a.yaml: unmerged\n");
    let refused = run(".", "git-diff a.yaml b.yaml");
    assert!(refused.status == 2 && refused.err.contains("`setwise diff`"), "{refused:?}");
}
