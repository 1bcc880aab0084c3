//! A release pipeline sets each origin's path. This prepares an update that leaves those paths as they are,
//! with the rules of a `setwise.toml`.
//!
//! `cargo run -p setwise-ignore --example keep_deployed_paths`

use std::error::Error;

use setwise_ignore::{Carried, Ruleset, carry_over};
use setwise_match::{Rules, Value};
use setwise_model::Resource;

const CONFIG: &str = r#"
[[ignore]]
type = "aws_cloudfront_distribution"
path = "origin[*].origin_path"
"#;

const DEPLOYED: &str = r#"{"origin": [
    {"origin_id": "assets", "origin_path": "/v41"},
    {"origin_id": "docs", "origin_path": "/2.3"}
]}"#;

/// A new origin comes first, so every index differs.
const CONFIGURED: &str = r#"{"origin": [
    {"origin_id": "api", "origin_path": "/prod"},
    {"origin_id": "assets", "origin_path": "/v1"},
    {"origin_id": "docs", "origin_path": "/1.0"}
]}"#;

fn main() -> Result<(), Box<dyn Error>> {
    let update = update()?;
    println!("{}", update.value().view().reveal_pretty());
    for carry in update.carries() {
        eprintln!("{carry}");
    }
    // An old value that a rule found and could not place is never dropped in silence.
    for skip in update.skips() {
        eprintln!("warning: {skip}");
    }
    Ok(())
}

fn update() -> Result<Carried, Box<dyn Error>> {
    let mut rules = Ruleset::default();
    rules.add_config(CONFIG)?;
    let mut resource = Resource::default();
    resource.type_name = "aws_cloudfront_distribution".to_owned();

    let (deployed, configured): (Value, Value) = (DEPLOYED.parse()?, CONFIGURED.parse()?);
    let options = rules.options(&resource, Some(deployed.view()), Some(configured.view()));
    Ok(carry_over(&deployed, &configured, &options))
}

#[test]
fn each_path_stays_with_its_origin() {
    let update = update().unwrap();
    let origins = update.value().view().get("origin").unwrap().children();
    let paths: Vec<_> = origins.map(|origin| origin.get("origin_path").unwrap().as_str().unwrap()).collect();
    assert_eq!(paths, ["/prod", "/v41", "/2.3"]);
    assert_eq!(update.skips(), []);
}
