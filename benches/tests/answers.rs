//! A benchmark of a wrong answer would mean nothing.

use rstest::rstest;
use setwise_api::{Outcome, Settings, Source};

fn run(name: &str, size: usize) -> (Outcome, usize) {
    let workload = workloads::generate(name, size).unwrap();
    let mut settings = Settings::new();
    if let Some(type_name) = workload.type_name {
        settings.type_name(type_name);
    }
    if let Some(set) = workload.set {
        settings.set(set).unwrap();
    }
    let source = |value| Source::new(name, workload.layout.write(value).into_bytes());
    let outcome = if workload.is_plan() {
        setwise_api::plan([source(&workload.new)], &settings)
    } else {
        setwise_api::diff(source(&workload.old), source(&workload.new), &settings)
    };
    (outcome.unwrap(), workload.changes)
}

#[rstest]
fn every_workload_gives_the_changes_that_were_made(#[values(100, 600)] size: usize) {
    for name in workloads::NAMES.into_iter().chain(workloads::DOCUMENTS) {
        let (outcome, changes) = run(name, size);
        let resources = outcome.report().reviews().flat_map(|(_, review)| &review.resources);
        assert_eq!(resources.map(|entry| entry.diff.changes().len()).sum::<usize>(), changes, "{name}");
    }
}

#[rstest]
fn no_password_is_printed(#[values("secrets", "manifests")] name: &str) {
    let (outcome, _) = run(name, 100);
    let text = outcome.render();
    assert!(text.contains("(sensitive)") && !text.contains("pw-"), "{text}");
}
