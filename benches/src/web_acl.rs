//! Web ACLs as the AWS provider stores them: every block is a list, and most lists are empty.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::{Workload, pick};

const STATEMENTS: &str = "and asn_match byte_match geo_match ip_set_reference label_match not or regex_match \
                          regex_pattern_set_reference size_constraint sqli_match xss_match";
const OUTER_STATEMENTS: &str = "managed_rule_group rate_based rule_group_reference";
const PARTS: &str = "all_query_arguments body cookies header_order headers ja3_fingerprint ja4_fingerprint json_body \
                     method query_string single_header single_query_argument uri_fragment uri_path";
const EDITS: usize = 10;

/// A block in which one of the alternatives is set.
fn choice(alternatives: &str, suffix: &str, chosen: &str, body: &Value) -> Value {
    alternatives
        .split(' ')
        .map(|name| (format!("{name}{suffix}"), if name == chosen { json!([body]) } else { json!([]) }))
        .collect()
}

fn statement(kind: &str, body: &Value) -> Value {
    choice(STATEMENTS, "_statement", kind, body)
}

fn action(kind: &str) -> Value {
    let handling = if kind == "block" { "custom_response" } else { "custom_request_handling" };
    json!([choice("allow block captcha challenge count", "", kind, &json!({handling: []}))])
}

fn word(rng: &mut Rng) -> String {
    format!(
        "{}-{:010x}",
        pick(rng, &["billing", "docs", "images", "orders", "signup", "status"]),
        rng.u64(..1 << 40)
    )
}

fn byte_match(rng: &mut Rng) -> Value {
    let steps = ["URL_DECODE", "LOWERCASE", "NORMALIZE_PATH"].into_iter().take(rng.usize(1..=3));
    json!({
        "field_to_match": [choice(PARTS, "", pick(rng, &["uri_path", "query_string", "method"]), &json!({}))],
        "positional_constraint": pick(rng, &["STARTS_WITH", "ENDS_WITH", "EXACTLY"]),
        "search_string": format!("/{}", word(rng)),
        "text_transformation": steps.zip(0..).map(|(kind, n)| json!({"priority": n, "type": kind})).collect::<Value>(),
    })
}

fn rule(rng: &mut Rng, priority: usize) -> Value {
    let path = statement("byte_match", &byte_match(rng));
    let countries = ["AR", "CH", "EG", "NZ", "SE", "VN"]
        .into_iter()
        .filter(|_| rng.bool())
        .chain(["PT"])
        .collect::<Value>();
    let country = statement("geo_match", &json!({"country_codes": countries, "forwarded_ip_config": []}));
    let arn = format!("arn:aws:wafv2:eu-west-1:111122223333:regional/ipset/{}", word(rng));
    let (kind, body) = match rng.u8(..5) {
        0 => ("byte_match", byte_match(rng)),
        1 => ("ip_set_reference", json!({"arn": arn, "ip_set_forwarded_ip_config": []})),
        2 => ("and", json!({"statement": [country, path]})),
        3 => ("or", json!({"statement": [statement("not", &json!({"statement": [country]})), path]})),
        _ => (
            "rate_based",
            json!({
                "aggregate_key_type": "IP", "custom_key": [], "evaluation_window_sec": 300, "forwarded_ip_config": [],
                "limit": 100 * rng.u32(1..40), "scope_down_statement": [path],
            }),
        ),
    };
    let mut rule = json!({
        "action": action(pick(rng, &["block", "count"])), "captcha_config": [], "challenge_config": [], "override_action": [],
        "priority": priority, "rule_label": [],
        "statement": [choice(&format!("{STATEMENTS} {OUTER_STATEMENTS}"), "_statement", kind, &body)],
        "visibility_config": [{"cloudwatch_metrics_enabled": true, "sampled_requests_enabled": false}],
    });
    rename(rng, &mut rule);
    rule
}

fn rename(rng: &mut Rng, rule: &mut Value) {
    rule["name"] = word(rng).into();
    rule["visibility_config"][0]["metric_name"] = rule["name"].clone();
}

/// `edit` changes a copy of the rules, and says how many changes that makes.
fn edited(rng: &mut Rng, size: usize, edit: impl FnOnce(&mut Rng, &mut Vec<Value>) -> usize) -> Workload {
    let old: Vec<_> = (0..size).map(|priority| rule(rng, priority)).collect();
    let mut new = old.clone();
    let changes = edit(rng, &mut new);
    rng.shuffle(&mut new);
    let [old, new] = [old, new].map(|rules| json!({"default_action": [{"allow": [{}], "block": []}], "name": "edge", "rule": rules, "scope": "REGIONAL"}));
    Workload { old, new, type_name: Some("aws_wafv2_web_acl"), changes, ..Workload::default() }
}

/// A few actions swapped, which is two changes each, and one rule put in the place of another.
pub(crate) fn few(rng: &mut Rng, size: usize) -> Workload {
    edited(rng, size, |rng, rules| {
        rules
            .iter_mut()
            .skip(1)
            .step_by(size.div_ceil(EDITS))
            .for_each(|rule| rule["action"] = action("captcha"));
        rules[0] = rule(rng, size);
        2 * (size - 1).div_ceil(size.div_ceil(EDITS)) + 2
    })
}

/// A rule inserted in the middle, and every later priority raised.
pub(crate) fn renumber(rng: &mut Rng, size: usize) -> Workload {
    edited(rng, size, |rng, rules| {
        (size / 2..size).for_each(|at| rules[at]["priority"] = (at + 1).into());
        rules.push(rule(rng, size / 2));
        size - size / 2 + 1
    })
}

/// Every name, metric name and priority is new, so only content pairs the rules.
pub(crate) fn keyless(rng: &mut Rng, size: usize) -> Workload {
    edited(rng, size, |rng, rules| {
        for (at, rule) in rules.iter_mut().enumerate() {
            rename(rng, rule);
            rule["priority"] = (2 * size - at).into();
        }
        3 * size
    })
}
