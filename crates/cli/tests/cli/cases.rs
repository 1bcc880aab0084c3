//! The inputs with known answers in `tests/cases`, and the saved plans beside their JSON.

use std::path::PathBuf;
use std::sync::LazyLock;

use rstest::rstest;
use serde_json::{Map, Value as Json};

use crate::{FORMATS, command, finish, items, path, run};

static REPORT_SCHEMA: LazyLock<jsonschema::Validator> =
    LazyLock::new(|| jsonschema::validator_for(&run(".", "schema report").json()).unwrap());

/// A change names only sides that the entry names, so pairing unrelated elements is a fault.
fn lies_within(change: &Json, entry: &Json) -> bool {
    ["old", "new"].iter().all(|side| {
        match (change[format!("{side}_pointer")].as_str(), entry[side].as_str()) {
            (Some(pointer), place) => {
                place.is_some_and(|place| format!("{pointer}/").starts_with(&format!("{place}/")))
            }
            (None, _) => true,
        }
    })
}

#[rstest]
fn gives_the_known_answer(#[files("tests/cases/*/*/case.json")] file: PathBuf) {
    let case: Json = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
    let texts = |key: &str| items(&case[key]).filter_map(Json::as_str);
    let run = |flags: &[&str]| finish(command(file.parent().unwrap()).args(texts("args")).args(flags));
    let result = run(&["--format", "json"]);
    assert!(
        case["exit"].as_i64().map_or(result.status < 2, |exit| exit == i64::from(result.status)),
        "{result:?}"
    );
    assert!(texts("stderr").all(|text| result.err.contains(text)), "{result:?}");
    if result.status == 2 {
        return assert!(result.out.is_empty() || result.json()["errored"] == true, "{result:?}");
    }
    let report = result.json();
    if let Some(output) = case.get("output") {
        return assert_eq!(&report, output);
    }
    for format in FORMATS {
        let other = run(&["--format", format, "--explain"]);
        assert_eq!(other.status, result.status, "{other:?}");
        assert!(
            texts("hidden").all(|secret| [&other.out, &other.err, &result.out]
                .iter()
                .all(|text| !text.contains(secret))),
            "{other:?}"
        );
        assert!(format != "json" || REPORT_SCHEMA.is_valid(&other.json()), "{other:?}");
    }

    let [text, markdown] = ["text", "markdown"].map(|format| run(&["--format", format]).out);
    assert!(
        texts("shown").all(|shown| text.contains(shown) && markdown.contains(shown)),
        "{text}\n{markdown}"
    );
    assert!(texts("not_shown").all(|noise| !text.contains(noise)), "{text}");
    let lines = text.lines().filter(|line| !line.trim().is_empty()).count() as u64;
    assert!(case["max_lines"].as_u64().is_none_or(|most| lines <= most), "{text}");
    if case["changes"] == "any" {
        return;
    }

    let with_action = |actions: [&'static str; 3]| {
        items(&report["resources"]).filter(move |r| actions.iter().any(|action| r["action"] == *action))
    };
    let address = |resource: &Json| resource["address"].as_str().unwrap().to_owned();
    let actions: Map<_, _> =
        with_action(["create", "delete", "replace"]).map(|r| (address(r), r["action"].clone())).collect();
    assert_eq!(actions, case["actions"].as_object().cloned().unwrap_or_default());
    let changes: Vec<_> = with_action(["update", "replace", "no-op"])
        .flat_map(|r| items(&r["changes"]).map(move |c| (address(r), c)))
        .collect();
    for (address, change) in &changes {
        let mut entries = items(&case["changes"][address]).chain(items(&case["may"][address]));
        assert!(entries.any(|entry| lies_within(change, entry)), "false alarm in {address}: {change}");
    }
    for (address, entries) in case["changes"].as_object().into_iter().flatten() {
        for entry in items(entries) {
            assert!(
                changes.iter().any(|(at, change)| at == address && lies_within(change, entry)),
                "hidden in {address}: {entry}"
            );
        }
    }
}

#[rstest]
fn a_saved_plan_agrees_with_its_json(#[files("tests/saved-plans/*.tfplan")] file: PathBuf) {
    let json_file = file.with_extension("json.gz");
    let text = setwise_formats::decode_text(&std::fs::read(&json_file).unwrap()).unwrap();
    let json: Json = serde_json::from_str(&text).unwrap();
    let from_json = run(crate::folder(&[("plan.json", &json)]), "plan plan.json --format json --explain");
    let saved = finish(command(&path("")).arg("plan").arg(&file).args(["--format", "json", "--explain"]));
    assert_eq!((saved.status, saved.json()), (from_json.status, from_json.json()));
    assert_eq!(finish(command(&path("")).arg("verify").arg(&file).arg(&json_file)).status, 0);
}
