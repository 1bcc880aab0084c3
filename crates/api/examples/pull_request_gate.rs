//! A gate for pull requests: prints a comment in Markdown, and fails if the plan deletes or replaces anything.
//!
//! `cargo run -p setwise-api --example pull_request_gate -- [PLAN]`

use std::error::Error;
use std::process::ExitCode;

use setwise_api::{FailOn, Outcome, ReportFormat, Settings, Source, Verdict};

/// The most that GitHub takes in one comment.
const MAX_COMMENT_SIZE: usize = 65_536;

const SAMPLE: &str = r#"{"format_version": "1.2", "resource_changes": [{
    "address": "aws_wafv2_ip_set.office",
    "type": "aws_wafv2_ip_set",
    "change": {
        "actions": ["update"],
        "before": {"addresses": ["198.51.100.0/24", "203.0.113.0/24"]},
        "after": {"addresses": ["192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24"]}
    }
}]}"#;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let bytes = match std::env::args_os().nth(1) {
        Some(path) => std::fs::read(path)?,
        None => SAMPLE.into(),
    };
    let outcome = review(&bytes)?;
    for warning in outcome.warnings() {
        eprintln!("warning: {warning}");
    }
    print!("{}", outcome.render());
    // An incomplete plan is no pass either.
    Ok(if outcome.verdict() == Verdict::Pass { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn review(plan: &[u8]) -> Result<Outcome, setwise_api::Error> {
    let mut settings = Settings::new();
    settings.fail_on([FailOn::Delete]).report_format(ReportFormat::Markdown { max_size: MAX_COMMENT_SIZE });
    setwise_api::plan([Source::new("plan", plan)], &settings)
}

#[test]
fn an_update_passes_and_a_replacement_does_not() {
    let update = review(SAMPLE.as_bytes()).unwrap();
    assert_eq!(update.verdict(), Verdict::Pass);
    assert!(update.render().contains("192.0.2.0/24"));

    let replacement = SAMPLE.replace(r#"["update"]"#, r#"["delete", "create"]"#);
    assert_eq!(review(replacement.as_bytes()).unwrap().verdict(), Verdict::Fail);
}
