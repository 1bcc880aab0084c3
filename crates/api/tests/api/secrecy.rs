//! A marked string that is planted anywhere in a plan appears in no output.

use fastrand::Rng;
use serde_json::{Value as Json, json};
use setwise_api::{Outcome, ReportFormat, Settings};

use crate::source;

/// Every secret holds this, in any escaping.
const CORE: &str = "Zq7hush";
const FORMATS: [ReportFormat; 5] = [
    ReportFormat::Text,
    ReportFormat::Json,
    ReportFormat::Markdown { max_size: 65_000 },
    ReportFormat::Html,
    ReportFormat::DetailedDiff,
];

fn ascii_json(text: &str) -> String {
    let escape =
        |unit: u16| if unit < 128 { char::from(unit as u8).to_string() } else { format!("\\u{unit:04x}") };
    json!(text).to_string().encode_utf16().map(escape).collect()
}

fn url_encoded(text: &str) -> String {
    let escape = |byte: u8| {
        if byte.is_ascii_alphanumeric() { char::from(byte).to_string() } else { format!("%{byte:02X}") }
    };
    text.bytes().map(escape).collect()
}

/// A value with copies of the secret that nothing marks.
fn copies(rng: &mut Rng, secret: &str, depth: u8) -> Json {
    let other = rng.u8(..3);
    match rng.u8(..if depth == 0 { 9 } else { 14 }) {
        0 => json!(secret),
        1 => json!(format!("user{other}:{secret}@host")),
        2 => json!(format!("#!/bin/sh\necho {other}\necho '{{\"pw\": {}}}'\n", ascii_json(secret))),
        3 => json!(format!("https://host/?n={other}&token={}", url_encoded(secret))),
        4 => json!(format!("n: {other}\nkey: |\n  {}\n", secret.replace('\n', "\n  "))),
        5 => json!({secret: other}),
        6 => json!({format!("for {secret}"): [other], "plain": other}),
        7 | 8 => json!(other),
        9 => json!(copies(rng, secret, depth - 1).to_string()),
        10 | 11 => (0..rng.usize(..5)).map(|_| copies(rng, secret, depth - 1)).collect(),
        _ => ["name", "a", "b"].map(|key| (key, copies(rng, secret, depth - 1))).into_iter().collect(),
    }
}

fn entry(rng: &mut Rng, secret: &str, name: &str) -> Json {
    let actions = rng.choice([
        json!(["update"]),
        json!(["create"]),
        json!(["delete"]),
        json!(["read"]),
        json!(["delete", "create"]),
    ]);
    let [before, after] =
        [(); 2].map(|()| json!({"name": copies(rng, secret, 0), "body": copies(rng, secret, 3)}));
    let change = json!({"actions": actions, "before": before, "after": after, "before_sensitive": {}, "after_sensitive": {}, "replace_paths": [["body", secret]]});
    json!({"address": format!("acme_thing.{name}"), "type": "acme_thing", "change": change})
}

/// A plan full of copies, in which the secret is marked in one place.
fn plan(rng: &mut Rng, secret: &str) -> Json {
    let mut plan = json!({
        "format_version": "1.2",
        "resource_changes": [entry(rng, secret, "a"), entry(rng, secret, "b")],
        "resource_drift": [entry(rng, secret, "c")],
        "deferred_changes": [{"resource_change": entry(rng, secret, "d")}],
        "action_invocations": [{"address": "action.acme_call.a", "type": "acme_call", "config_values": {"body": copies(rng, secret, 1)}}],
        "output_changes": {"echo": {"actions": ["update"], "before": copies(rng, secret, 2), "after": copies(rng, secret, 2)}},
    });
    let (held, marks) = (json!({"result": secret}), json!({"result": true}));
    let holder = |action: &str, type_name: &str, marks: &Json| {
        let change = json!({"actions": [action], "before": held, "after": held, "before_sensitive": marks, "after_sensitive": marks});
        json!({"address": format!("{type_name}.holder"), "type": type_name, "change": change})
    };
    let action = rng.choice(["no-op", "create", "update", "delete", "forget", "read"]).unwrap();
    let mut add = |section: &str, entry: Json| plan[section].as_array_mut().unwrap().push(entry);
    match rng.u8(..7) {
        0 => add("resource_changes", holder(action, "acme_login", &marks)),
        1 => add("resource_changes", holder(action, "random_password", &json!({}))),
        2 => add("resource_drift", holder("update", "acme_login", &marks)),
        3 => add("deferred_changes", json!({"resource_change": holder(action, "acme_login", &marks)})),
        4 => {
            let stored = json!({"address": "data.acme_login.x", "mode": "data", "type": "acme_login", "values": held, "sensitive_values": marks});
            plan["prior_state"] = json!({"values": {"root_module": {"resources": [stored]}}});
        }
        5 => {
            plan["output_changes"]["held"] = json!({"actions": ["no-op"], "before": held, "after": held, "before_sensitive": true, "after_sensitive": true});
        }
        _ => {
            plan["variables"] = json!({"v": {"value": if rng.bool() { json!(secret) } else { held }}});
            plan["configuration"] = json!({"root_module": {"variables": {"v": {"sensitive": true}}}});
        }
    }
    plan
}

fn all_that_shows(outcome: &Outcome) -> String {
    format!("{}{outcome:?}{}", outcome.render(), json!(outcome))
}

#[test]
fn a_marked_string_that_is_planted_anywhere_appears_in_no_output() {
    let mut revealed = 0;
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let secret = format!(
            "{CORE}-{}",
            rng.choice(["1", "\"<&\\", "ä😀 '", "\nsecond line", ": [a, b] #c"]).unwrap()
        );
        let (approved, later) = (plan(rng, &secret), plan(rng, &secret));
        let mut settings = Settings::new();
        settings.explain(true).strict(rng.bool()).report_format(rng.choice(FORMATS).unwrap());
        match rng.u8(..4) {
            0 => _ = settings.set("body").unwrap().set("body.a").unwrap(),
            1 => _ = settings.ignore("body[*].a").unwrap(),
            2 => _ = settings.ignore("body.Zq7hus-1").unwrap(),
            _ => {}
        }
        let planned = setwise_api::plan([source("p", &approved)], &settings).unwrap();
        let verified =
            setwise_api::verify(source("p", &approved), Some(source("q", &later)), &settings).unwrap();
        for shown in [all_that_shows(&planned), all_that_shows(&verified)] {
            let leak = shown.lines().find(|line| line.contains(CORE));
            assert!(leak.is_none(), "seed {seed}: {leak:?}");
        }
        let in_clear = setwise_api::plan([source("p", &approved)], settings.show_sensitive(true)).unwrap();
        revealed += usize::from(all_that_shows(&in_clear).contains(CORE));
    }
    assert!(revealed > 350, "the plans must have the secret where it would show: {revealed}");
}
