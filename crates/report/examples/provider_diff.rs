//! What a Pulumi provider's `Diff` method does: from a resource's schema and two values to a `detailedDiff`.
//!
//! `cargo run -p setwise-report --example provider_diff`

use std::collections::BTreeMap;
use std::error::Error;

use serde_json::{Value as Json, json};
use setwise_diff::{Options, Schema, Value, diff};
use setwise_report::{PropertyDiff, detailed_diff};

/// Only the provider knows which properties cannot be updated in place.
const REPLACED_ON_CHANGE: [&str; 1] = ["region"];

fn main() -> Result<(), Box<dyn Error>> {
    println!("{:#}", response()?);
    Ok(())
}

/// The part of a `DiffResponse` that says what changes.
fn response() -> Result<Json, Box<dyn Error>> {
    let schema = Schema::from_json_schema(&json!({
        "type": "object",
        "properties": {
            "region": {"type": "string"},
            "rules": {
                "type": "array",
                "insertionOrder": false,
                "items": {
                    "type": "object",
                    "properties": {"name": {"type": "string"}, "limit": {"type": "integer"}},
                },
            },
        },
    }))?;
    let olds = Value::try_from(json!({
        "region": "eu-west-1",
        "rules": [{"name": "geo", "limit": 5}, {"name": "rate", "limit": 100}, {"name": "bots", "limit": 1}],
    }))?;
    // The first and the last rule trade places, which in a set is no change.
    let news = Value::try_from(json!({
        "region": "eu-west-2",
        "rules": [{"name": "bots", "limit": 1}, {"name": "rate", "limit": 50}, {"name": "geo", "limit": 5}],
    }))?;

    let changes = diff(&olds, &news, &Options::new().schema(schema));
    let mut entries: BTreeMap<String, PropertyDiff> = detailed_diff(&changes);
    for (path, entry) in &mut entries {
        if REPLACED_ON_CHANGE.contains(&path.as_str()) {
            *entry = entry.replacing();
        }
    }
    Ok(json!({"hasDetailedDiff": true, "detailedDiff": entries}))
}

#[test]
fn only_the_limit_and_the_region_differ() {
    let expected = json!({
        "region": {"kind": "update-replace", "inputDiff": true},
        "rules[1].limit": {"kind": "update", "inputDiff": true},
    });
    assert_eq!(response().unwrap()["detailedDiff"], expected);
}
