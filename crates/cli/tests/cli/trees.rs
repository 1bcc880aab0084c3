//! `setwise diff DIR DIR`.

use rstest::rstest;
use tempfile::TempDir;

use crate::run;

const MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {url: none}\n";
const SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {a: Plover-5520-k}\n";
const TEMPLATE: &str = "Resources:\n  Jobs: {Type: AWS::SQS::Queue}\n  Mail: {Type: AWS::SQS::Queue}\n";

fn trees(files: &[(&str, &str)]) -> TempDir {
    let root = TempDir::new().unwrap();
    for folder in ["old/deep", "new/deep"] {
        std::fs::create_dir_all(root.path().join(folder)).unwrap();
    }
    for (path, content) in files {
        std::fs::write(root.path().join(path), content).unwrap();
    }
    root
}

#[rstest]
#[case::moved_to_another_file(&[("old/a.yaml", MAP), ("new/deep/b", MAP)], "", 0, "No real changes")]
#[case::pruned(&[("old/a", MAP), ("new/a", "")], "--fail-on delete", 1, "- ConfigMap/a")]
#[case::new_secret(&[("old/a", "null\n"), ("new/a", SECRET)], "--fail-on delete", 0, "+ Secret/s")]
#[case::values(&[("old/v.yaml", "a: 1"), ("new/v.yaml", "a: 2")], "", 1, "~ v.yaml\n    ~ a: 1 → 2")]
#[case::heading_of_prose(&[("old/NOTES", "# One\na: b"), ("new/NOTES", "# Two\na: b")], "", 1, "~ NOTES")]
#[case::same_template_source(&[("old/t.yaml", "{{ if }}: ["), ("new/t.yaml", "{{ if }}: [")], "", 0, "No real")]
#[case::broken(&[("old/a.yaml", MAP), ("new/a.yaml", "a: [")], "", 2, "a.yaml: line")]
#[case::template_is_gone(&[("old/t.yaml", TEMPLATE), ("new/a", MAP)], "--fail-on delete", 1, "- t.yaml")]
#[case::template_loses_a_queue(
    &[("old/t.yaml", TEMPLATE), ("new/t.yaml", "Resources:\n  Jobs: {Type: AWS::SQS::Queue}\n")],
    "--fail-on delete",
    1,
    "Mail is deleted"
)]
#[case::idle_gate(&[("old/v.yaml", "a: 1"), ("new/v.yaml", "b: 1")], "--fail-on delete", 2, "can never fail")]
#[case::directive(&[("old/a.h", "#define DEBUG 0"), ("new/a.h", "#define DEBUG 1")], "", 1, "~ a.h")]
#[case::empty_switch(&[("old/a", MAP), ("new/a", MAP), ("new/.disabled", "")], "", 1, "+ .disabled")]
#[case::rendered_nothing(&[("old/a.yaml", "# Source: a\n"), ("new/a.yaml", "")], "", 0, "No real")]
#[case::values_of_another_place(&[("old/v.yaml", "a: 1"), ("new/deep/v.yaml", "a: 1")], "", 1, "- v.yaml")]
#[case::put_aside(&[("old/a.yaml", MAP), ("new/a.yaml.bak", MAP)], "--fail-on delete", 1, "- ConfigMap/a")]
#[case::unread(&[("old/a", MAP), ("new/a", MAP), ("old/b", "a: ["), ("new/b", "b: [")], "--fail-on delete", 2, "b differs")]
#[case::unread_and_excluded(
    &[("old/a", MAP), ("new/a", MAP), ("old/b", "a: ["), ("new/b", "b: [")],
    "--fail-on delete --exclude b",
    0,
    "1 resource excluded"
)]
#[case::nothing(&[], "", 2, "have no files")]
fn each_file_counts(
    #[case] files: &[(&str, &str)],
    #[case] flags: &str,
    #[case] status: i32,
    #[case] said: &str,
) {
    let root = trees(files);
    for line in ["diff old new", "old new diff"] {
        let result = run(&root, &format!("{line} {flags}"));
        assert!(result.status == status && (result.out.clone() + &result.err).contains(said), "{result:?}");
    }
}

#[test]
fn no_secret_of_any_file_is_printed() {
    let copy = MAP.replace("none", "Plover-5520-k");
    let files = [
        ("old/s", SECRET),
        ("new/s", SECRET),
        ("old/a", MAP),
        ("new/a", &copy),
        ("old/pass.txt", "Marten-1"),
        ("new/pass.txt", "Marten-2"),
    ];
    let result = run(trees(&files), "diff old new");
    assert!(result.out.contains("~ pass.txt") && result.out.contains("data.url"), "{result:?}");
    assert!(!result.out.contains("Plover") && !result.out.contains("Marten"), "{result:?}");
}
