//! Compares the firewall that a controller wants with the one that an API returns, in an order of its own.
//!
//! `cargo run -p setwise-diff --example detect_drift`

use std::error::Error;

use setwise_diff::{Diff, Options, Value, diff};

const WANTED: &str = r#"{"rules": [
    {"name": "web", "port": 443, "sources": ["0.0.0.0/0", "::/0"]},
    {"name": "ssh", "port": 22, "sources": ["10.0.0.0/8"]}
]}"#;

const LIVE: &str = r#"{"etag": "a81f", "rules": [
    {"name": "ssh", "port": 22, "sources": ["203.0.113.7/32", "10.0.0.0/8"]},
    {"name": "web", "port": 443, "sources": ["::/0", "0.0.0.0/0"]}
]}"#;

fn main() -> Result<(), Box<dyn Error>> {
    let drift = drift()?;
    for change in drift.changes() {
        println!("{change}");
    }
    for (reason, count) in drift.counts() {
        println!("set aside as {}: {count}", reason.name());
    }
    Ok(())
}

fn drift() -> Result<Diff, Box<dyn Error>> {
    let (wanted, live): (Value, Value) = (WANTED.parse()?, LIVE.parse()?);
    // With no schema, the options say which arrays are sets.
    let options =
        Options::new().set(&"rules".parse()?).set(&"rules[*].sources".parse()?).ignore(&"etag".parse()?);
    Ok(diff(&wanted, &live, &options))
}

#[test]
fn only_the_new_source_is_drift() {
    let drift = drift().unwrap();
    let [change] = drift.changes() else { panic!("{drift:?}") };
    assert_eq!(change.kind().name(), "add");
    assert_eq!(change.new_pointer().unwrap(), "/rules/0/sources/0");
}
