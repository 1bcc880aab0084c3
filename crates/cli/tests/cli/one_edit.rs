//! One edit reads as one edit, and the folding that this takes hides no other.

use rstest::rstest;
use serde_json::{Value as Json, json};

use crate::{entry, folder, plan, run};

fn report(old: Json, new: Json) -> String {
    run(folder(&[("plan", &plan([entry("x_y.z", &["update"], old, new)]))]), "plan plan").out
}

#[test]
fn ids_that_stay_at_their_index_are_one_line_with_no_schema() {
    let rules = |first: usize| -> Json {
        (first..6)
            .map(|at| json!({"name": format!("rule-{at}"), "id": format!("id-{}", at - first)}))
            .collect()
    };
    let text = report(json!({"rule": rules(0)}), json!({"rule": rules(1)}));
    assert!(text.contains("~ rule[*].id  # on 5 rules; the id stays at its index"), "{text}");
}

#[rstest]
#[case::throughout("a:\n\tb\n\t\tc\n\td\nlimit 1\n", "a:\n  b\n    c\n  d\nlimit 2\n", true)]
#[case::one_line_leaves_its_block("a:\n\tb\n\tc\n\td\n\te\n", "a:\n  b\n  c\n  d\ne\n", false)]
#[case::a_block_is_flattened("a:\n\tb\n\tc\n\td\n", "a:\nb\nc\nd\n", false)]
fn indentation_is_said_once_only_if_the_nesting_stays(
    #[case] old: &str,
    #[case] new: &str,
    #[case] is_folded: bool,
) {
    let text = report(json!({"script": old}), json!({"script": new}));
    assert_eq!(text.contains("indentation goes from tabs to spaces on 3 lines"), is_folded, "{text}");
    assert_eq!(text.contains("- | \tb  # has a tab"), !is_folded, "{text}");
}

#[test]
fn the_same_edit_under_many_keys_is_one_line_beside_another_edit() {
    let services = |image: &str, last: &str| json!({"services": {"a": {"image": image}, "b": {"image": image}, "c": {"image": image}, "d": {"image": image}, "e": {"image": last}}});
    let text = report(services("v1", "v1"), services("v2", "v3"));
    assert!(
        text.contains("~ services[*].image: \"v1\" → \"v2\"  # under 4 keys\n      a, b, c, d\n"),
        "{text}"
    );
    assert!(text.contains("services.e.image: \"v1\" → \"v3\""), "{text}");
}

#[test]
fn the_empty_members_of_an_exported_document_are_named_once() {
    let new = r#"{"a":[],"b":null,"c":[],"d":[],"allow":{},"period":2}"#;
    let text = report(json!({"json": r#"{"period":1}"#}), json!({"json": new}));
    assert!(text.contains("+ json: 4 members that are null or []\n      a, b, c, d\n"), "{text}");
    assert!(text.contains("json.allow") && text.contains("json.period: 1 → 2"), "{text}");
}

#[rstest]
#[case::kustomize("7bk2m9tg4c", "f58hd6k2tm", "replace")]
#[case::commit("3f9a1c0", "b72e44d", "replace")]
#[case::no_digit_by_chance("xkcdq", "b7n2m", "replace")]
#[case::any_letters("a8k3e", "q2uob", "replace")]
#[case::pod("5d8f7c9b6d-x2x9z", "7c6b8d5f4c-q7k4m", "replace")]
#[case::zones("use1a", "use1b", "create")]
#[case::words("https", "smtps", "create")]
#[case::numbers("shard1", "shard2", "create")]
fn only_a_generated_suffix_is_followed(#[case] old: &str, #[case] new: &str, #[case] action: &str) {
    let stream = |suffix: &str| {
        let object =
            |name: &str| format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n");
        object(&format!("app-{suffix}")) + &object("other")
    };
    let files = folder(&[("old", &stream(old)), ("new", &stream(new))]);
    let result = run(&files, "diff old new --format json --fail-on delete --ignore metadata.name");
    assert_eq!((result.status, &result.json()["resources"][0]["action"]), (1, &json!(action)));
}

#[rstest]
#[case::settings("retries: 2\ntimeout: 30", "retries: 5\ntimeout: 45\nextra: 1", true)]
#[case::other_names("name: a\nport: 1", "name: b\nport: 2", false)]
fn documents_are_paired_by_keys_that_only_they_have(
    #[case] old: &str,
    #[case] new: &str,
    #[case] is_paired: bool,
) {
    let files = folder(&[("old", &format!("x: 1\n---\n{old}\n")), ("new", &format!("x: 1\n---\n{new}\n"))]);
    let changes = run(&files, "diff old new --format json").changes();
    assert_eq!(changes.iter().any(|change| change.starts_with("update")), is_paired, "{changes:?}");
}

#[test]
fn a_port_that_keeps_its_name_is_edited() {
    let service = |port: u16| {
        json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "a"},
               "spec": {"ports": [{"name": "http", "port": port, "protocol": "TCP"}]}})
    };
    let result = run(folder(&[("old", &service(80)), ("new", &service(81))]), "diff old new --format json");
    assert_eq!(result.changes(), [r#"update spec.ports[name="http"].port"#]);
}

#[test]
fn objects_with_one_generated_name_pair_by_content() {
    let jobs = |images: &[&str]| -> String {
        let job = |image| {
            format!("---\napiVersion: batch/v1\nkind: Job\nmetadata: {{generateName: m-}}\nspec: {image}\n")
        };
        images.iter().map(job).collect()
    };
    let files = folder(&[("old", &jobs(&["a", "b", "c"])), ("new", &jobs(&["c", "d", "a"]))]);
    let text = run(&files, "diff old new").out;
    assert!(text.contains(r#""b" → "d""#) && text.contains("1 change"), "{text}");
}

#[test]
fn an_id_that_stays_at_its_index_is_no_key() {
    let rules = |first: usize| -> Json {
        (first..6).map(|at| json!({"id": format!("P{}", at - first), "ref": format!("P{}", at - first), "target": format!("user-{at}"), "delay": 90 + at})).collect()
    };
    let text = report(json!({"rule": rules(0)}), json!({"rule": rules(1)}));
    assert!(text.contains("user-0") && !text.contains("~ target"), "{text}");
}

#[test]
fn a_flat_text_with_brackets_shows_its_one_edit() {
    let text = report(
        json!({"conf": "a {\nb {\nc;\n}\nd;\nport 1;\n}\n"}),
        json!({"conf": "a {\n  b {\n    c;\n  }\n  d;\n  port 2;\n}\n"}),
    );
    assert!(text.contains("indentation changes on 4 lines") && text.matches("+ |").count() == 1, "{text}");
}
