//! A log must have the plan of each unit. The lines follow those of Terragrunt 1.0.6.

use rstest::rstest;
use serde_json::json;
use setwise_formats::{ReadError, Reader};
use setwise_model::Schemas;

const LIST: &str = "10:00:00.000 \x1b[0;32mINFO  \x1b[0m - Unit a\n- Unit net/b\n\n";

/// A plan that creates some resources.
fn plan(creations: usize) -> String {
    let create =
        |n| json!({"address": format!("a_b.c[{n}]"), "change": {"actions": ["create"], "after": {}}});
    json!({"format_version": "1.2", "resource_changes": (0..creations).map(create).collect::<Vec<_>>()})
        .to_string()
        + "\n"
}

fn summary(unit: &str, creations: usize) -> String {
    format!(
        "10:00:01.000 STDOUT [{unit}] tofu: \x1b[1mPlan:\x1b[0m {creations} to add, 0 to change, 0 to destroy.\n"
    )
}

fn labels(parts: &[&str]) -> Result<Vec<String>, ReadError> {
    let plans = Reader::new(&Schemas::new()).read(parts.concat().as_bytes())?.into_plans()?;
    Ok(plans.into_iter().map(|plan| plan.label.unwrap_or_default()).collect())
}

#[rstest]
fn each_listed_unit_needs_a_plan(
    #[values(
        LIST,
        "time=2026-01-01T10:00:00Z level=info msg=- Unit a\n- Unit b\n\n",
        "INFO[0000] - Unit a\n- Unit b\n\n",
        "{\"time\":\"2026\", \"level\":\"info\", \"msg\":\"- Unit a\\n- Unit b\\n\"}\n",
        "10:00:00.000 INFO   The following units will be run, starting with dependencies:\n.\n╰── a\n    ╰── b\n",
        "10:00:00.000 INFO   The stack at . will be processed in the following order for command show:\n\
         Group 1\n- Module ./a\n\nGroup 2\n- Module ./b\n\n",
        "2026-01-01T10:00:00Z 10:00:00.000 INFO   - Unit a\n2026-01-01T10:00:00Z - Unit b\n"
    )]
    list: &str,
) {
    assert_eq!(labels(&[list, &plan(0), &plan(1)]).unwrap().len(), 2);
    assert!(labels(&[list, &plan(0)]).unwrap_err().to_string().contains("only 1 of the 2"));
}

#[rstest]
#[case("10:00:02.000 \x1b[0;31mERROR \x1b[0m Run failed: 2 errors occurred:\n")]
#[case("time=2026 level=error msg=error occurred:\n")]
#[case("ERRO[0000] Module ./a has finished with an error\n")]
#[case("{\"level\":\"error\",\"msg\":\"Run failed: 1 error occurred:\\n\"}\n")]
#[case("* Failed to execute \"tofu show -json p.out\" in ./a\n")]
#[case("❯❯ Run Summary  2 units  1s\n   ────\n   Succeeded    1\n   Failed       1\n")]
#[case("╷\n\x1b[31m│\x1b[0m \x1b[1mError: \x1b[0mFailed to load plugin schemas\n╵\n")]
fn a_failure_beside_the_plans_is_refused(#[case] failure: &str) {
    for parts in [[failure, &plan(0)], [&plan(0), failure]] {
        let error = labels(&parts).unwrap_err();
        assert!(error.to_string().contains("missing or stale") && error.place().is_some(), "{error}");
    }
}

#[rstest]
#[case::warning("10:00:00.000 ERROR  [a] tofu: │ Warning: Deprecated\n")]
#[case::value("10:00:00.000 STDOUT [a] tofu:   + text = \"ERROR Run failed INFO - Unit x\"\n")]
#[case::retried("10:00:00.000 STDERR [a] tofu: │ Error: timeout\n")]
#[case::success("❯❯ Run Summary  2 units  1s\n   ────\n   Succeeded    2\n")]
fn other_lines_do_no_harm(#[case] line: &str) {
    assert_eq!(labels(&[LIST, line, &plan(0), &plan(0)]).unwrap().len(), 2);
}

#[test]
fn two_units_with_changes_need_two_plans_with_changes() {
    let told = summary("a", 1) + &summary("b", 1);
    assert!(labels(&[&told, &plan(1), &plan(1)]).is_ok());
    assert!(labels(&[&told, &plan(1), &plan(0)]).unwrap_err().to_string().contains("no plan"));
}

#[test]
fn a_last_run_that_was_cut_before_its_plans_is_refused() {
    assert!(labels(&[&plan(0), LIST]).is_err());
}

#[test]
fn a_plan_is_named_only_where_the_log_leaves_no_doubt() {
    let named = |told: &str, first, second| labels(&[LIST, told, LIST, &plan(first), &plan(second)]).unwrap();
    assert_eq!(named(&(summary("a", 1) + &summary("net/b", 2)), 2, 1), ["net/b", "a"]);
    assert_eq!(named(&summary("a", 1), 0, 1), ["net/b", "a"]);
    assert_eq!(named(&(summary("a", 1) + &summary("net/b", 1)), 1, 1), ["", ""]);
    assert_eq!(named("", 0, 1), ["", ""]);
    assert_eq!(labels(&["10:00:00.000 INFO   - Unit only\n\n", &plan(0)]).unwrap(), ["only"]);
}
