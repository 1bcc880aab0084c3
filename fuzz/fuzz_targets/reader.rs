//! Any bytes through the reader, and whatever it accepts through comparing and every report.
#![no_main]

use std::sync::LazyLock;

use setwise_diff::{Options, Review};
use setwise_formats::{Format, Input, Reader, parse_yaml};
use setwise_model::{Schemas, Tool};
use setwise_report::Report;

static SCHEMAS: LazyLock<Schemas> = LazyLock::new(Schemas::builtin);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let reader = Reader::new(&SCHEMAS).keep_unchanged(bytes.len().is_multiple_of(2));
    let (options, mut report) = (Options::new().explain(true).yaml_reader(parse_yaml), Report::new());
    drop(reader.read_as(Format::ALL[bytes.len() % Format::ALL.len()], bytes));
    match reader.read(bytes) {
        Ok(Input::Document(document)) => {
            // What is written back must read as the same value.
            let Ok(text) = document.write(document.value(), document.syntax(), Tool::Pulumi) else { return };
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
});
