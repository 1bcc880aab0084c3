//! Turns the DNS records that exist, and those that are wanted, into the calls that a service needs.
//!
//! `cargo run -p setwise-match --example sync_records`

use std::error::Error;

use setwise_match::{Options, Path, Side, Value, align};

const EXISTING: &str = r#"[
    {"host": "www", "type": "A", "value": "192.0.2.1"},
    {"host": "www", "type": "AAAA", "value": "2001:db8::1"},
    {"host": "ftp", "type": "A", "value": "192.0.2.9"}
]"#;

const WANTED: &str = r#"[
    {"host": "api", "type": "CNAME", "value": "www"},
    {"host": "www", "type": "AAAA", "value": "2001:db8::1"},
    {"host": "www", "type": "A", "value": "192.0.2.2"}
]"#;

fn main() -> Result<(), Box<dyn Error>> {
    for call in calls()? {
        println!("{call}");
    }
    Ok(())
}

fn calls() -> Result<Vec<String>, Box<dyn Error>> {
    let (existing, wanted): (Value, Value) = (EXISTING.parse()?, WANTED.parse()?);
    // The empty path is the whole value.
    let records = Path::default();
    let options = Options::new().set(&records).key(&records, ["host", "type"]);
    let alignment = align(&existing, &wanted, &options);
    let (existing, wanted) = (alignment.values(Side::Old), alignment.values(Side::New));

    let mut calls: Vec<_> = alignment.leftovers(Side::Old).map(|index| format!("delete {index}")).collect();
    for pair in alignment.pairs() {
        if existing[pair.old_index()] != wanted[pair.new_index()] {
            calls.push(format!("update {} to {}", pair.old_index(), wanted[pair.new_index()]));
        }
    }
    calls.extend(alignment.leftovers(Side::New).map(|index| format!("create {}", wanted[index])));
    Ok(calls)
}

#[test]
fn a_record_that_only_moved_needs_no_call() {
    let expected = [
        "delete 2",
        r#"update 0 to {"host":"www","type":"A","value":"192.0.2.2"}"#,
        r#"create {"host":"api","type":"CNAME","value":"www"}"#,
    ];
    assert_eq!(calls().unwrap(), expected);
}
