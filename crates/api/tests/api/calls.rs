//! Each step that a front end could forget is taken by the calls themselves.

use rstest::rstest;
use serde_json::{Value as Json, json};
use setwise_api::{ErrorKind, Format, ReportFormat, Settings, Source, Verdict, WarningKind};

use crate::source;

fn plan(action: &str, before: Json, after: Json, marks: Json) -> Json {
    let change = json!({"actions": [action], "before": before, "after": after, "before_sensitive": marks, "after_sensitive": marks});
    json!({"format_version": "1.2", "resource_changes": [{"address": "a_b.c", "change": change}]})
}

#[test]
fn verify_compares_resources_that_both_plans_leave_alone() {
    let [approved, later] =
        [1, 2].map(|size| plan("no-op", json!({"size": size}), json!({"size": size}), json!({})));
    let outcome =
        setwise_api::verify(source("a", &approved), Some(source("b", &later)), &Settings::new()).unwrap();
    assert_eq!(outcome.verdict(), Verdict::Fail);
}

#[test]
fn an_errored_plan_never_passes() {
    let mut errored = plan("no-op", json!({}), json!({}), json!({}));
    errored["errored"] = true.into();
    let outcome = setwise_api::plan([source("p", &errored)], Settings::new().fail_on([])).unwrap();
    assert_eq!(outcome.verdict(), Verdict::Incomplete);
    assert_eq!(outcome.warnings()[0].kind(), WarningKind::Report);
}

#[test]
fn no_plan_at_all_is_an_error() {
    assert_eq!(setwise_api::plan([], &Settings::new()).unwrap_err().kind(), ErrorKind::WrongInput);
}

#[test]
fn no_form_of_an_outcome_has_a_string_of_a_secret_yaml_text() {
    let values = |copy: &str| json!({"values": "db:\n  password: correct-horse\n", "copy": copy});
    let plan = plan("update", values("none"), values("correct-horse"), json!({"values": true}));
    let outcome = setwise_api::plan([source("p", &plan)], &Settings::new()).unwrap();
    for text in [serde_json::to_string(&outcome).unwrap(), outcome.render(), format!("{outcome:?}")] {
        assert!(text.contains("copy") && !text.contains("correct-horse"), "{text}");
    }
}

#[test]
fn an_outcome_serializes_as_its_json_report() {
    let plan = plan("update", json!({"n": 1.5, "s": "a"}), json!({"n": [2], "s": "b"}), json!({}));
    let outcome =
        setwise_api::plan([source("p", &plan)], Settings::new().report_format(ReportFormat::Json)).unwrap();
    let report: Json = serde_json::from_str(&outcome.render()).unwrap();
    assert_eq!(
        serde_json::to_value(&outcome).unwrap(),
        json!({"verdict": "fail", "warnings": [], "report": report})
    );
}

#[test]
fn ignore_pairs_by_the_schema_of_the_type() {
    let origins = |list: [(&str, &str); 2]| json!({"origin": list.map(|(id, path)| json!({"origin_id": id, "origin_path": path}))});
    let mut settings = Settings::new();
    settings.type_name("aws_cloudfront_distribution").ignore("origin[*].origin_path").unwrap();
    let (old, new) = (origins([("a", "/1"), ("b", "/2")]), origins([("b", "/x"), ("a", "/y")]));
    let rewritten = setwise_api::ignore(source("old", &old), source("new", &new), &settings).unwrap();
    assert_eq!(serde_json::from_str::<Json>(rewritten.text()).unwrap(), origins([("b", "/2"), ("a", "/1")]));
    assert_eq!(rewritten.carries().len(), 2);
    assert!(!format!("{rewritten:?}{}", serde_json::to_string(&rewritten).unwrap()).contains("\"/2\""));
}

#[test]
fn pulumi_inputs_may_omit_what_the_provider_chose() {
    let outputs = json!({"name": "q", "maxMessageSize": 1024, "kmsDataKeyReusePeriodSeconds": 300});
    let inputs = json!({"__defaults": [], "name": "q", "maxMessageSize": 1024});
    let mut settings = Settings::new();
    settings.type_name("aws:sqs/queue:Queue");
    let outcome = setwise_api::diff(source("old", &outputs), source("new", &inputs), &settings).unwrap();
    assert_eq!(outcome.verdict(), Verdict::Pass);
}

#[test]
fn files_of_two_tools_are_not_compared() {
    let state =
        json!({"version": 4, "terraform_version": "1.9.0", "serial": 1, "lineage": "x", "resources": []});
    let export = json!({"version": 3, "deployment": {"manifest": {"magic": "m"}, "resources": []}});
    let settings = Settings::new();
    let error = setwise_api::diff(source("a", &state), source("b", &export), &settings).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NotComparable);
    let approved = plan("create", Json::Null, json!({}), json!({}));
    let error =
        setwise_api::verify(source("a", &approved), Some(source("b", &export)), &settings).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::WrongInput);
    assert_eq!(
        setwise_api::plan([source("a", &state)], &settings).unwrap_err().kind(),
        ErrorKind::StateForPlan
    );
}

#[test]
fn a_named_format_overrules_the_guess() {
    let [old, new] = ["create", "delete"].map(|action| plan(action, json!({}), json!({}), json!({})));
    let plain = |json| source("p", json).format(Format::Json);
    let outcome = setwise_api::diff(plain(&old), plain(&new), &Settings::new()).unwrap();
    assert!(outcome.render().contains(r#""create" → "delete""#), "{}", outcome.render());
}

#[rstest]
fn messages_name_no_flag(#[values(ReportFormat::Text, ReportFormat::Json)] format: ReportFormat) {
    let (old, new) =
        (json!({"list": [1, 2], "text": "{\"a\": 1}"}), json!({"list": [2, 1], "text": "{\"a\":1}"}));
    let mut settings = Settings::new();
    settings.type_name("no_such_type").report_format(format);
    let outcome = setwise_api::diff(source("old", &old), source("new", &new), &settings).unwrap();
    let text = format!("{}{}", outcome.render(), outcome.warnings()[0]);
    assert!(
        text.contains("only the order changed") && text.contains("no schema") && !text.contains("--"),
        "{text}"
    );
}

#[test]
fn the_page_always_has_what_was_set_aside() {
    let (old, new) = (json!({"text": "{\"a\": 1}"}), json!({"text": "{\"a\":1}"}));
    let outcome = setwise_api::diff(
        source("old", &old),
        source("new", &new),
        Settings::new().report_format(ReportFormat::Html),
    );
    assert!(outcome.unwrap().render().contains(r#"<tbody class="aside">"#));
}

#[test]
fn pulumis_keys_apply_where_the_type_or_the_other_side_is_pulumis() {
    let verdict = |old: Json, settings: &Settings| {
        let new = json!({"__meta": "b", "size": 1});
        setwise_api::diff(source("old", &old), source("new", &new), settings).unwrap().verdict()
    };
    let plain = json!({"__meta": "a", "size": 1});
    assert_eq!(verdict(plain.clone(), &Settings::new()), Verdict::Fail);
    assert_eq!(verdict(plain, Settings::new().type_name("aws:s3/bucket:Bucket")), Verdict::Pass);
    assert_eq!(verdict(json!({"__defaults": [], "__meta": "a", "size": 1}), &Settings::new()), Verdict::Pass);
}

#[test]
fn large_sides_keep_their_places_and_the_old_one_is_blamed_first() {
    let text = |size: u8| json!({"padding": "x".repeat(1 << 20), "size": size}).to_string();
    let diff = |old: &str, new: &str| {
        let [old, new] = [("a", old), ("b", new)].map(|(name, text)| Source::new(name, text.as_bytes()));
        setwise_api::diff(old, new, &Settings::new())
    };
    assert!(diff(&text(1), &text(2)).unwrap().render().contains("1 → 2"));
    let cut = &text(1)[..1 << 19];
    assert!(diff(cut, cut).unwrap_err().to_string().starts_with("a:"));
}
