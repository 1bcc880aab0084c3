//! What the reports of real files look like, and that values stay text.

use rstest::rstest;
use serde_json::{Value as Json, json};

use crate::{FORMATS, case, entry, folder, plan, run};

#[rstest]
fn snapshot(
    #[values("text", "json", "markdown", "html")] format: &str,
    #[values("", "--explain")] flag: &str,
) {
    let files = "plan/whole-plan-mixed/plan.json plan/replace-with-paths/plan.json strings/helm-values-one-line/plan.json";
    let report = run(case(""), &format!("plan {files} --format {format} {flag}")).out;
    // The style and the script are the browser test's matter.
    let body = report.split_once("<body>").map_or(&*report, |page| page.1.split("<script>").next().unwrap());
    insta::assert_snapshot!(format!("{format}{flag}"), body);
}

#[rstest]
#[case::yaml_data("a: 1\nb: 2\n", "a: 1\nb: 3\n", "~ s.b: 2 → 3")]
#[case::yaml_comment("#cloud-config\na: 1\nb: 2\n", "#other\na: 1\nb: 3\n", "- | #cloud-config")]
#[case::yaml_layout("a: [1]\nb: 2\n", "a:\n- 1\nb: 2\n", "+ | - 1")]
#[case::yaml_digits("tag: 1.10\nb: 2\n", "tag: 1.1\nb: 3\n", "+ | tag: 1.1")]
#[case::yaml_quotes("on: no\nb: 2\n", "on: 'no'\nb: 3\n", r#"no → "no""#)]
#[case::long_line(&format!("{0}1{0}", "ab ".repeat(99)), &format!("{0}2{0}", "ab ".repeat(99)), "\"…ab ab ab ab ab ab ab ab 2ab ab ab ab ab ab ab ab ab …\"")]
fn looks_inside_a_string(#[case] old: &str, #[case] new: &str, #[case] expected: &str) {
    let text = run(folder(&[("a", &json!({"s": old})), ("b", &json!({"s": new}))]), "diff a b").out;
    assert!(text.contains(expected), "{text}");
}

pub(crate) const HOSTILE: &str = "x\n::error::y ##vso[task.complete] \x1b[2J\u{202e}\u{85} ``` | @all </script><img src=x onerror=alert(1)>";

/// The text stands in addresses, keys, labels, values and lines.
pub(crate) fn hostile_plan() -> Json {
    let value = |n: u8| json!({"tags": {HOSTILE: n}, "s": [{"name": HOSTILE, "n": n}], "text": format!("{HOSTILE}\n{n}")});
    plan([
        entry(&format!("a_b.c[{HOSTILE}]"), &["update"], value(1), value(2)),
        entry(&format!("a_b.d[{HOSTILE}]"), &["delete"], value(1), json!(null)),
        entry("a_b.e", &["create"], json!(null), value(1)),
    ])
}

#[test]
fn values_stay_text() {
    let folder = folder(&[("p", &hostile_plan())]);
    for format in FORMATS {
        let text = run(&folder, &format!("plan p --format {format} --explain")).out;
        assert!(
            text.contains("@all")
                && !text.contains(['\x1b', '\u{202e}', '\u{85}'])
                && !text.contains("##vso["),
            "{text}"
        );
        assert!(text.lines().all(|line| !line.trim_start().starts_with("::")), "{text}");
        assert!(format != "html" || !text.contains("<img"), "{text}");
        // Outside fenced blocks and code spans, which are opened by four backticks here, nothing of it is left.
        assert!(
            format != "markdown"
                || text
                    .split("````")
                    .step_by(2)
                    .all(|prose| !prose.contains("@all") && !prose.contains("<img")),
            "{text}"
        );
    }
    assert_eq!(
        run(&folder, "plan p --format json").json()["resources"][0]["address"],
        format!("a_b.c[{HOSTILE}]")
    );
}
