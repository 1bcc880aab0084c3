//! No marked secret reaches any format or any error message.

use fastrand::Rng;
use serde_json::{Value as Json, json};

use crate::{FORMATS, folder, plan, run};

/// Every secret holds this, in any escaping.
const CORE: &str = "Zq7hush";

/// A value, and its mask. Copies of the secret that no mask covers stand in strings, documents and keys.
fn value(rng: &mut Rng, secret: &str, depth: u8) -> (Json, Json) {
    let copy = match rng.u8(..if depth == 0 { 8 } else { 12 }) {
        0 => return (json!(secret), json!(true)),
        1 => return (json!({secret: [secret]}), json!(true)),
        2 => json!(format!("user:{secret}@host")),
        3 => json!(json!({"token": secret, "n": rng.u8(..2)}).to_string()),
        4 => json!(format!("n: {}\nkey: |\n  {}\n", rng.u8(..2), secret.replace('\n', "\n  "))),
        5 => json!({secret: rng.u8(..2)}),
        6 | 7 => json!(rng.u8(..3)),
        8 | 9 => {
            let (values, masks): (Vec<_>, Vec<_>) =
                (0..rng.usize(..6)).map(|_| value(rng, secret, depth - 1)).unzip();
            return (values.into(), masks.into());
        }
        _ => {
            let (values, masks): (Vec<_>, Vec<_>) = ["name", "a", "b"]
                .map(|key| (key, value(rng, secret, depth - 1)))
                .into_iter()
                .map(|(key, (v, m))| ((key, v), (key, m)))
                .unzip();
            return (values.into_iter().collect(), masks.into_iter().collect());
        }
    };
    (copy, json!(false))
}

fn secret_plan(rng: &mut Rng) -> String {
    let [(before, before_mask), (after, after_mask)] = ["old", "new"].map(|side| {
        let secret = format!("{side}{CORE}{}", rng.choice(["", "\"<&\\", "\nsecond line"]).unwrap());
        let (body, mask) = value(rng, &secret, 3);
        (json!({"password": secret, "body": body}), json!({"password": true, "body": mask}))
    });
    let actions = rng.choice([json!(["update"]), json!(["delete", "create"])]).unwrap();
    let change = json!({"actions": actions, "before": before, "after": after, "before_sensitive": before_mask, "after_sensitive": after_mask});
    let mut plan = plan([json!({"address": "a_b.c", "change": change})]);
    plan["output_changes"] =
        json!({"echo": {"actions": ["update"], "before": before["body"], "after": after["body"]}});
    plan.to_string()
}

#[test]
fn no_format_prints_a_secret() {
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let folder = folder(&[("p", &secret_plan(rng))]);
        let flags =
            rng.choice(["", "--strict", "--set body", "--ignore 'body[*].a'", "--ignore body.nme"]).unwrap();
        for format in FORMATS.into_iter().chain(["detailed-diff"]) {
            let result = run(&folder, &format!("plan p --explain --format {format} {flags}"));
            assert!(result.status == 1 && !format!("{result:?}").contains(CORE), "seed {seed}: {result:?}");
        }
        assert!(run(&folder, "plan p --show-sensitive").out.contains(CORE));
    }
}

#[test]
fn no_error_quotes_a_secret() {
    let mut refused = 0;
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let mut text = secret_plan(rng);
        let at = rng.usize(..text.len());
        match rng.u8(..3) {
            0 => text.truncate(at),
            1 => text.insert(at, rng.choice(['"', '}', '\n', '[', '\\']).unwrap()),
            _ => {
                text = text.replacen(
                    rng.choice(["\"actions\":", "\"change\":", "\"resource_changes\":"]).unwrap(),
                    &format!("\"actions\":\"{CORE}\",\"change\":\"{CORE}\",\"x\":"),
                    1,
                )
            }
        }
        let result = run(folder(&[("p", &text)]), "plan p");
        assert!(!result.err.contains(CORE), "seed {seed}: {result:?}");
        refused += usize::from(result.status == 2);
    }
    assert!(refused > 100, "most of these files must be broken");
}
