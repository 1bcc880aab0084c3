//! Lists the sets and the secrets of a resource type, as one would before writing ignore rules for it.
//!
//! `cargo run -p setwise-model --features catalogue --example audit_schema -- aws_lb_listener`

use std::error::Error;

use setwise_model::{SchemaRef, Schemas, Shape};

/// A schema may contain itself, as WAF's statements do.
const MAX_DEPTH: usize = 3;

fn main() -> Result<(), Box<dyn Error>> {
    let type_name = std::env::args().nth(1).unwrap_or_else(|| "aws_cloudfront_distribution".to_owned());
    for line in audit(&type_name)? {
        println!("{line}");
    }
    Ok(())
}

fn audit(type_name: &str) -> Result<Vec<String>, Box<dyn Error>> {
    let schema = Schemas::builtin().get(type_name).ok_or("the catalogue has no such type")?;
    let mut lines = Vec::new();
    audit_fields(schema.view(), "", 1, &mut lines);
    Ok(lines)
}

fn audit_fields(object: SchemaRef<'_>, prefix: &str, depth: usize, lines: &mut Vec<String>) {
    for field in object.fields() {
        let (path, schema) = (format!("{prefix}{}", field.name()), field.schema());
        if field.is_sensitive() {
            lines.push(format!("{path} is secret"));
        } else if schema.shape() == Shape::Set && schema.key().is_empty() {
            lines.push(format!("{path} is a set"));
        } else if schema.shape() == Shape::Set {
            lines.push(format!("{path} is a set, keyed by {}", schema.key().join(" and ")));
        }
        if depth < MAX_DEPTH
            && let Some(element) = schema.element()
        {
            audit_fields(element, &format!("{path}[*]."), depth + 1, lines);
        }
    }
}

#[test]
fn finds_keyed_sets_and_secrets() {
    let distribution = audit("aws_cloudfront_distribution").unwrap();
    assert!(distribution.contains(&"origin is a set, keyed by origin_id".to_owned()), "{distribution:?}");
    assert!(audit("aws_db_instance").unwrap().contains(&"password is secret".to_owned()));
}
