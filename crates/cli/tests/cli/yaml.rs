//! What YAML says beside its data: quotes that decide a type, and comments.

use rstest::rstest;

use crate::{Run, folder, run};

fn on_files(command: &str, old: &str, new: &str, flags: &str) -> Run {
    run(folder(&[("old", &old), ("new", &new)]), &format!("{command} old new {flags}"))
}

#[rstest]
#[case::word("a: yes", "a: 'yes'", "", "update a")]
#[case::octal("a: {mode: 0644}", "a: {mode: \"0644\"}", "", "update a.mode")]
#[case::against_json("a: no", r#"{"a": "no"}"#, "", "update a")]
#[case::key("on: {push: {}}", "'on': {push: {}}", "", "update on")]
#[case::key_among_unsorted_ones("a: {z: 1, on: 1}", "a: {z: 1, 'on': 1}", "", "update a.on")]
#[case::through_an_alias("a: &x off\nb: *x", "a: off\nb: 'off'", "", "update b")]
#[case::in_a_list("a: [22:22, b]", "a: ['22:22', b]", "", "update a[0]")]
#[case::in_a_set(
    "a: [{name: b, v: on}, {name: c}]",
    "a: [{name: c}, {name: b, v: 'on'}]",
    "--set a",
    r#"update a[name="b"].v"#
)]
#[case::in_a_string("a: |\n  b: 1\n  c: no\n", "a: |\n  b: 1\n  c: 'no'\n", "", "update a.c")]
fn quotes_that_decide_a_type_are_a_change(
    #[case] one: &str,
    #[case] other: &str,
    #[case] flags: &str,
    #[case] change: &str,
) {
    for (old, new) in [(one, other), (other, one)] {
        let result = on_files("diff", old, new, &format!("{flags} --format json"));
        assert_eq!((result.status, result.changes()), (1, vec![change.to_owned()]));
        assert!(result.out.contains("no string in YAML 1.1"), "{result:?}");
    }
}

#[rstest]
#[case::strings_to_all("[10.0.0.1, 1a2b, 100m, 8080:80]", "['10.0.0.1', '1a2b', '100m', '8080:80']", "")]
#[case::other_quotes("'on': 'yes'", "\"on\": !!str yes", "")]
#[case::after_a_tag("a: !Ref on", "a: !Ref 'on'", "")]
#[case::shuffled_set("a: [no, 'no', {on: 1}, {'on': 1}]", "a: [{'on': 1}, {on: 1}, 'no', no]", "--set a")]
#[case::ignored("a: yes\non: 1", "a: 'yes'\n'on': 1", "--ignore a --ignore on")]
fn other_quotes_are_none(#[case] old: &str, #[case] new: &str, #[case] flags: &str) {
    let result = on_files("diff", old, new, flags);
    assert_eq!(result.status, 0, "{result:?}");
}

#[rstest]
#[case("text", r#"yes → "yes""#)]
#[case("markdown", r#"yes → "yes""#)]
#[case("html", "&quot;yes&quot;")]
#[case("json", r#""yes""#)]
fn every_report_tells_which_side_has_the_quotes(#[case] format: &str, #[case] shown: &str) {
    let result = on_files("diff", "a: yes\n'on': 1", "a: 'yes'\non: 1", &format!("--format {format}"));
    for part in [shown, "quotes added;", "quotes removed from the key"] {
        assert!(result.out.contains(part), "{part} is not in {}", result.out);
    }
}

#[test]
fn ignore_keeps_comments_and_layout() {
    let new = "---\r\n# Values\r\nimage: &i {tag: 'v2'}  # pinned\r\n\r\nreplicas: 1  # scaled\r\nother: *i\r\nmode: 0x1F\r\n";
    let result = on_files("ignore", "replicas: 7\nenabled: yes\n", new, "--ignore replicas --ignore enabled");
    assert_eq!(result.out, new.replace("replicas: 1", "replicas: 7") + "enabled: yes\r\n");
    assert_eq!(result.err, "");
}

#[rstest]
#[case::kept("--ignore a --output out", false)]
#[case::removed_with_its_member("--ignore b", true)]
#[case::json_into_a_file("--ignore a --format json --output out", true)]
#[case::json_into_a_pipe("--ignore a --format json", false)]
fn ignore_warns_only_of_comments_that_are_lost(#[case] flags: &str, #[case] warns: bool) {
    let result = on_files("ignore", "a: 1\n", "a: 2\nb: 2 # why\n", flags);
    assert_eq!((result.status, result.err.contains("lacks comments")), (0, warns), "{result:?}");
}
