//! Holds a resource against a policy that is written as paths, each with a value that it must not have.
//!
//! `cargo run -p setwise-paths --example check_policy`

use std::error::Error;

use setwise_model::Value;
use setwise_paths::Path;

const SECURITY_GROUP: &str = r#"{
    "ingress": [
        {"from_port": 443, "cidr_blocks": ["0.0.0.0/0"]},
        {"from_port": 22, "cidr_blocks": ["10.0.0.0/8", "0.0.0.0/0"]},
        {"from_port": 5432, "cidr_blocks": ["10.0.0.0/8"]}
    ]
}"#;

/// A selector finds the element by what it is, so the order of the set does not matter.
const FORBIDDEN: [(&str, &str); 2] = [
    ("ingress[from_port=22].cidr_blocks[*]", "0.0.0.0/0"),
    ("ingress[from_port=5432].cidr_blocks[*]", "0.0.0.0/0"),
];

fn main() -> Result<(), Box<dyn Error>> {
    for violation in violations(&SECURITY_GROUP.parse()?)? {
        println!("{violation}");
    }
    Ok(())
}

fn violations(resource: &Value) -> Result<Vec<String>, Box<dyn Error>> {
    let mut violations = Vec::new();
    for (path, forbidden) in FORBIDDEN {
        let path: Path = path.parse()?;
        if path.select(resource.view()).iter().any(|found| found.as_str() == Some(forbidden)) {
            violations.push(format!("{path} must not be {forbidden}"));
        }
    }
    Ok(violations)
}

#[test]
fn only_the_open_ssh_port_is_a_violation() {
    let found = violations(&SECURITY_GROUP.parse().unwrap()).unwrap();
    assert_eq!(found, ["ingress[from_port=22].cidr_blocks[*] must not be 0.0.0.0/0"]);
}
