//! Lists what a plan would destroy, whichever tool wrote it and however a pipeline saved it.
//!
//! `cargo run -p setwise-formats --example list_destroyed -- [PLAN]`

use std::error::Error;

use setwise_formats::Reader;
use setwise_model::{Action, Schemas, Status};

/// A plan as a CI wrapper prints it.
const SAMPLE: &str = r#"[command]terraform show -json plan.out
{"format_version": "1.2", "resource_changes": [
    {"address": "aws_vpc.main", "change": {"actions": ["update"], "before": {"tags": {}}, "after": {"tags": {"a": "1"}}}},
    {"address": "aws_instance.web", "change": {"actions": ["delete", "create"], "before": {"ami": "a"}, "after": {"ami": "b"}}},
    {"address": "aws_eip.old", "change": {"actions": ["delete"], "before": {"id": "e"}, "after": null}}
]}
"#;

fn main() -> Result<(), Box<dyn Error>> {
    let bytes = match std::env::args_os().nth(1) {
        Some(path) => std::fs::read(path)?,
        None => SAMPLE.into(),
    };
    for address in destroyed(&bytes)? {
        println!("{address}");
    }
    Ok(())
}

fn destroyed(bytes: &[u8]) -> Result<Vec<String>, Box<dyn Error>> {
    let mut addresses = Vec::new();
    for plan in Reader::new(&Schemas::builtin()).read(bytes)?.into_plans()? {
        if plan.status != Status::Complete {
            return Err("the plan is incomplete, so the list would be too".into());
        }
        for change in plan.changes {
            let destroys =
                change.action == Action::Delete || change.action == Action::Replace && !change.forgets_old;
            if destroys {
                addresses.push(change.resource.address);
            }
        }
    }
    Ok(addresses)
}

#[test]
fn a_replacement_destroys_too_and_a_cut_plan_is_refused() {
    assert_eq!(destroyed(SAMPLE.as_bytes()).unwrap(), ["aws_instance.web", "aws_eip.old"]);
    assert!(destroyed(&SAMPLE.as_bytes()[..SAMPLE.len() - 20]).is_err());
}
