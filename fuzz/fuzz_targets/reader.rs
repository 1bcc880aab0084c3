//! Any bytes through the reader, and whatever it accepts through comparing and every report.
#![no_main]

use std::sync::LazyLock;

use setwise_api::{Settings, Source};
use setwise_diff::{Options, Review};
use setwise_formats::{Format, Input, Reader};
use setwise_model::{Schemas, Tool};
use setwise_report::Report;

static SCHEMAS: LazyLock<Schemas> = LazyLock::new(Schemas::builtin);
static WITH_A_RULE: LazyLock<Settings> = LazyLock::new(|| {
    let mut settings = Settings::new();
    settings.explain(true).ignore("*.*").unwrap();
    settings
});
static NO_RULES: LazyLock<Settings> = LazyLock::new(Settings::new);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    read_and_review(bytes);
    if let Ok(text) = str::from_utf8(bytes) {
        compare(text);
    }
});

/// Two sides take the way of manifests, templates and all else that is recognised in a document.
fn compare(text: &str) {
    let (old, new) = setwise_fuzz::two_sides(text);
    let (old, new) = (Source::new("old", old.as_bytes()), Source::new("new", new.as_bytes()));
    if let Ok(outcome) = setwise_api::diff(old.clone(), new.clone(), &NO_RULES) {
        drop((outcome.render(), outcome.report().json()));
        drop(setwise_api::ignore(old, new, &WITH_A_RULE));
    }
}

fn read_and_review(bytes: &[u8]) {
    let reader = Reader::new(&SCHEMAS).keep_unchanged(bytes.len().is_multiple_of(2));
    let (options, mut report) = (
        Options::new().explain(true).yaml_reader(|text| setwise_formats::codec::yaml::decode(text).ok()),
        Report::new(),
    );
    drop(reader.read_as(Format::ALL[bytes.len() % Format::ALL.len()], bytes));
    match reader.read(bytes) {
        Ok(Input::Document(document)) => {
            // What is written back must read as the same value.
            let Ok(text) = document.write(document.value(), document.syntax(), Some(Tool::Pulumi)) else {
                return;
            };
            if let Ok(Input::Document(again)) = reader.read(text.as_bytes()) {
                assert_eq!(again.value(), document.value(), "{text}");
            }
        }
        Ok(Input::State(state)) => report.add("", Review::of_states(&Default::default(), &state, &options)),
        Ok(other) => {
            for plan in other.into_plans().unwrap() {
                report.add("", Review::of_plan(&plan, &options));
                report.add("", Review::of_later_plan(&plan, &plan, &options));
            }
        }
        Err(_) => return,
    }
    assert!(report.markdown(600).len() <= 600);
    drop((report.html(), report.json(), report.detailed_diff()));
}
