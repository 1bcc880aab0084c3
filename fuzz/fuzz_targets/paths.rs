//! Any text as a path, a JSONPath query or `setwise.toml`: parsed, printed, checked and applied.
#![no_main]

use setwise_diff::Rules;
use setwise_ignore::{Rule, Ruleset, carry_over};
use setwise_model::{Resource, Value};
use setwise_paths::Path;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(path) = text.parse::<Path>() {
        let printed = path.to_string();
        assert_eq!(printed.parse::<Path>().map(|again| again.to_string()), Ok(printed));
    }
    let mut rules = Ruleset::default();
    if let Ok(pattern) = text.parse() {
        rules.add(Rule::ignore(pattern));
    } else if rules.add_config(text).is_err() {
        return;
    }
    let [old, new] =
        [r#"{"a":[{"b":1,"c":"x"},{"b":[2]}],"b":"{\"a\":1}"}"#, r#"{"a":[{"b":[3]}],"b":"{}"}"#]
            .map(|json| json.parse::<Value>().unwrap());
    let resource = Resource::default();
    rules.check(&[(&resource, vec![&old, &new])]);
    carry_over(&old, &new, &rules.options(&resource, Some(old.view()), Some(new.view())));
});
