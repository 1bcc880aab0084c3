//! Web ACLs as `aws wafv2 get-web-acl` prints them: no list around a block, and nothing for what is not set.

use serde_json::{Map, Value, json};

use crate::{Layout, Workload};

/// The same edits, in the API's form. No type is given, since setwise recognises it.
pub(crate) fn of(stored: Workload) -> Workload {
    let [old, new] = [&stored.old, &stored.new].map(response);
    Workload { old, new, layout: Layout::Indented, changes: stored.changes, ..Workload::default() }
}

fn response(stored: &Value) -> Value {
    const ID: &str = "5f0c1b7e-2d4a-4c39-8e61-9a7b3c2d1e0f";
    let acl = json!({
        "ARN": format!("arn:aws:wafv2:eu-west-1:111122223333:regional/webacl/edge/{ID}"),
        "Capacity": 1500,
        "DefaultAction": {"Allow": {}},
        "Id": ID,
        "Name": "edge",
        "Rules": convert("rule", &stored["rule"]),
        "VisibilityConfig": {"CloudWatchMetricsEnabled": true, "MetricName": "edge", "SampledRequestsEnabled": false},
    });
    json!({"LockToken": "0b9d6a52-7c1e-4f83-a2d5-6e4f8c7b9a10", "WebACL": acl})
}

/// `field` is the provider's name of the member that holds the value.
fn convert(field: &str, value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(|item| convert(field, item)).collect(),
        Value::Object(members) => {
            let mut object = Map::new();
            for (key, member) in members {
                match member.as_array().map(Vec::as_slice) {
                    Some([]) => {}
                    Some(_) if is_list_of_blocks(field, key) => {
                        object.insert(api_name(key) + "s", convert(key, member));
                    }
                    Some([block]) if block.is_object() => {
                        object.insert(api_name(key), convert(key, block));
                    }
                    _ => {
                        object.insert(api_name(key), member.clone());
                    }
                }
            }
            Value::Object(object)
        }
        scalar => scalar.clone(),
    }
}

fn is_list_of_blocks(parent: &str, field: &str) -> bool {
    field == "text_transformation"
        || field == "statement" && matches!(parent, "and_statement" | "or_statement")
}

fn api_name(field: &str) -> String {
    let words = field.split('_').map(|word| match word {
        "arn" | "ip" => word.to_uppercase(),
        "cloudwatch" => "CloudWatch".to_owned(),
        _ => word[..1].to_uppercase() + &word[1..],
    });
    words.collect()
}
