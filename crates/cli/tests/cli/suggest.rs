//! `setwise suggest`.

use rstest::rstest;
use serde_json::{Value as Json, json};

use crate::{entry, folder, plan, run};

const ADDRESS: &str = "aws_cloudfront_distribution.site";

fn site(origins: &[(&str, &str)]) -> Json {
    json!({"origin": origins.iter().map(|(id, path)| json!({"origin_id": id, "origin_path": path})).collect::<Json>()})
}

fn drifted(saved: Json, existing: Json, configured: Json) -> Json {
    let mut plan = plan([entry(ADDRESS, &["update"], existing.clone(), configured)]);
    plan["resource_drift"] = json!([entry(ADDRESS, &["update"], saved, existing)]);
    plan
}

fn paths_in(text: &str) -> Vec<&str> {
    text.lines().filter_map(|line| line.strip_prefix("path = ")).collect()
}

#[test]
fn the_rules_cover_the_drift_and_not_the_edit() {
    let saved = site(&[("a", "/1"), ("b", "/1")]);
    let existing = site(&[("a", "/2"), ("b", "/1"), ("added", "/x")]);
    let folder = folder(&[("p", &drifted(saved, existing, site(&[("a", "/1"), ("b", "/edited")])))]);
    let text = run(&folder, "suggest p").out;
    assert_eq!(paths_in(&text), [r#"'origin[origin_id="a"].origin_path'"#, r#"'origin[origin_id="added"]'"#]);
    assert!(text.contains(r#"now "/2", where the plan writes "/1""#), "{text}");

    std::fs::write(folder.path().join("setwise.toml"), text).unwrap();
    assert_eq!(paths_in(&run(&folder, "suggest p").out), [""; 0]);
}

#[rstest]
#[case::deleted(site(&[]), site(&[("a", "/1")]), "is always created")]
#[case::edited_too(site(&[("a", "/2")]), site(&[("a", "/3")]), "would swallow that")]
fn a_comment_names_what_no_rule_keeps(
    #[case] existing: Json,
    #[case] configured: Json,
    #[case] reason: &str,
) {
    let text = run(folder(&[("p", &drifted(site(&[("a", "/1")]), existing, configured))]), "suggest p").out;
    assert!(paths_in(&text).is_empty() && text.contains(reason), "{text}");
}

#[test]
fn a_secret_is_in_no_rule_and_no_comment() {
    let mut plan = drifted(
        site(&[("a", "/1")]),
        site(&[("a", "/hush-path"), ("hush-name", "/x")]),
        site(&[("a", "/1")]),
    );
    let marks = json!({"origin": [{"origin_path": true}, {"origin_id": true}]});
    plan["resource_changes"][0]["change"]["before_sensitive"] = marks.clone();
    plan["resource_drift"][0]["change"]["after_sensitive"] = marks;
    let text = run(folder(&[("p", &plan)]), "suggest p").out;
    assert!(text.contains("origin_path") && !text.contains("hush"), "{text}");
}
