//! What the reports look like, how they fold, and that values stay text.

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

fn acl(rules: impl Iterator<Item = (String, usize)>) -> Json {
    json!({"rule": rules.map(|(name, priority)| json!({"name": name, "priority": priority, "key": format!("tenant:{}", &name[1..])})).collect::<Json>()})
}

#[test]
fn a_renumbering_is_one_line_except_in_json() {
    let [old, new] = [0, 1].map(|shift| acl((0..2_000).map(|n| (format!("r{n}"), n + shift))));
    let folder = folder(&[("a", &old), ("b", &new)]);
    let text = run(&folder, "diff a b --type aws_wafv2_web_acl").out;
    assert_eq!(
        text,
        "~ rule[*].priority +1 on 2,000 rules (0 to 1999 before)  # order of evaluation unchanged\n\n2,000 changes.\n"
    );
    assert_eq!(run(&folder, "diff a b --type aws_wafv2_web_acl --format json").changes().len(), 2_000);
}

#[test]
fn the_same_change_in_many_resources_is_shown_once() {
    let entries =
        (0..3).map(|n| entry(&format!("a_b.c[{n}]"), &["update"], json!({"size": 1}), json!({"size": 2})));
    let text = run(folder(&[("p", &plan(entries))]), "plan p").out;
    assert_eq!((text.matches("1 → 2").count(), text.matches("a_b.c[").count()), (1, 3));
}

#[rstest]
#[case::yaml_data("a: 1\nb: 2\n", "a: 1\nb: 3\n", "~ s.b: 2 → 3")]
#[case::yaml_comment("#cloud-config\na: 1\nb: 2\n", "#other\na: 1\nb: 3\n", "- | #cloud-config")]
#[case::yaml_layout("a: [1]\nb: 2\n", "a:\n- 1\nb: 2\n", "+ | - 1")]
#[case::yaml_digits("tag: 1.10\nb: 2\n", "tag: 1.1\nb: 3\n", "+ | tag: 1.1")]
#[case::yaml_quotes("on: no\nb: 2\n", "on: 'no'\nb: 3\n", "+ | on: 'no'")]
#[case::long_line(&format!("{0}1{0}", "ab ".repeat(99)), &format!("{0}2{0}", "ab ".repeat(99)), "\"…ab ab ab ab ab ab ab ab 2ab ab ab ab ab ab ab ab ab …\"")]
fn looks_inside_a_string(#[case] old: &str, #[case] new: &str, #[case] expected: &str) {
    let text = run(folder(&[("a", &json!({"s": old})), ("b", &json!({"s": new}))]), "diff a b").out;
    assert!(text.contains(expected), "{text}");
}

#[rstest]
fn markdown_fits_and_says_what_it_dropped(#[values(100, 500, 2_000, 8_000, 30_000)] size: usize) {
    let updates = (0..200).map(|n| {
        entry(
            &format!("a_b.u{n}"),
            &["update"],
            json!({"n": n}),
            json!({"n": n + 1, "text": "x".repeat(900)}),
        )
    });
    let deletions = (0..30).map(|n| entry(&format!("a_b.d{n}"), &["delete"], json!({}), json!(null)));
    let text = run(
        folder(&[("p", &plan(updates.chain(deletions)))]),
        &format!("plan p --format markdown --max-size {size}"),
    )
    .out;
    assert!(text.chars().count() <= size && text.to_lowercase().contains("dropped"), "{text}");
    let listed = text.matches("- **delete**").count();
    assert!(
        listed == 30
            || text.contains(&format!("{} more deletions", 30 - listed))
            || text.starts_with("30 to delete"),
        "{text}"
    );
    assert!(listed == 30 || !text.contains("a_b.u"), "{text}");
    assert_eq!(text.matches("```").count() % 2, 0);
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
