//! Tests of the calls, and of the laws that hold over whole plans.

mod approval;
mod calls;
mod secrecy;

use serde_json::Value as Json;
use setwise_api::Source;

fn source(name: &str, json: &Json) -> Source<'static> {
    Source::new(name, json.to_string().into_bytes())
}
