//! CloudFormation's resource types, as templates have them and as the providers do that are generated from
//! them: Pulumi's aws-native and Terraform's awscc.

use super::facts::{self, FACTS};
use super::{Tree, bundle, graph};
use crate::schema::{Dialect, Meaningful, Node, NodeId, convert_all, flag};
use crate::{Notation, Schema, Shape};

/// The schema for `AWS::S3::Bucket`, `aws-native:s3:Bucket` or `awscc_s3_bucket`.
pub(super) fn schema(type_name: &str) -> Option<Schema> {
    if let Some(rest) = type_name.strip_prefix("aws-native:") {
        let (module, resource) = rest.split_once(':')?;
        let renamed = FACTS.cloudformation.pulumi_types.get(rest).map(String::as_str);
        let service = FACTS.cloudformation.pulumi_modules.get(module).map_or(module, String::as_str);
        return of_aws_native(renamed.or_else(|| find(service, resource))?);
    }
    if let Some(rest) = type_name.strip_prefix("awscc_") {
        let (service, resource) = rest.split_once('_')?;
        return of_awscc(find(service, &resource.replace('_', ""))?, resource);
    }
    if type_name.contains("::") {
        return of_template(type_name);
    }
    None
}

/// The type of this service and this name, whatever their case.
fn find(service: &str, resource: &str) -> Option<&'static str> {
    let wanted = format!("{service}::{resource}");
    let is_wanted =
        |name: &&str| name.split_once("::").is_some_and(|(_, rest)| rest.eq_ignore_ascii_case(&wanted));
    bundle::CLOUDFORMATION.names().find(is_wanted)
}

pub(super) fn tree(name: &str) -> Option<Tree> {
    let json = bundle::CLOUDFORMATION.get(name)?;
    let (nodes, roots) = convert_all(&json, &[&json], Dialect::Standard).expect("a test reads every type");
    Some((nodes, roots[0]))
}

/// In a template, an empty list often clears what an absent one leaves as it is.
fn of_template(name: &str) -> Option<Schema> {
    let (mut nodes, root) = tree(name)?;
    graph::set_meaningful(&mut nodes, Meaningful::Everything);
    // CloudFormation converts a scalar to the type of its property.
    for node in
        nodes.iter_mut().filter(|node| matches!(node.shape, Shape::Bool | Shape::Number | Shape::String))
    {
        node.notation = Some(Notation::Quotable);
    }
    facts::apply(name, &mut nodes, root);
    graph::make_plain(&mut nodes, root);
    Some(Schema::new(nodes, root))
}

fn of_aws_native(name: &str) -> Option<Schema> {
    let (mut nodes, root) = of_provider(name, pulumi_name)?;
    // The provider takes some read-only properties as inputs, and to remove one of those is an edit.
    for field in &mut nodes[root as usize].fields {
        field.flags |= flag::OPTIONAL;
    }
    rename_field(&mut nodes[root as usize], "id", "awsId");
    facts::mark_internal(&mut nodes, root, &FACTS.cloudformation.pulumi_internal);
    Some(Schema::new(nodes, root))
}

/// Terraform reserves the names `id` and `provider`. The provider adds an `id` of its own.
fn of_awscc(name: &str, resource: &str) -> Option<Schema> {
    let (mut nodes, root) = of_provider(name, terraform_name)?;
    let id = graph::push(&mut nodes, Node::new(Shape::String, None));
    let object = &mut nodes[root as usize];
    rename_field(object, "id", &format!("{resource}_id"));
    rename_field(object, "provider", "provider_name");
    graph::set_field(object, "id", id, flag::COMPUTED);
    Some(Schema::new(nodes, root))
}

fn of_provider(name: &str, rename: fn(&str) -> String) -> Option<(Vec<Node>, NodeId)> {
    let (mut nodes, root) = tree(name)?;
    graph::set_meaningful(&mut nodes, Meaningful::EmptyString);
    graph::allow_defaults(&mut nodes);
    let own = facts::apply(name, &mut nodes, root);
    // The keys of a document are the service's own, also where it stands as an object.
    for node in nodes[..own].iter_mut().filter(|node| node.document.is_none()) {
        for name in node.key.iter_mut().chain(node.fields.iter_mut().map(|field| &mut field.name)) {
            *name = rename(name);
        }
    }
    Some((nodes, root))
}

/// Does nothing if the new name is taken.
fn rename_field(object: &mut Node, old: &str, new: &str) {
    if object.fields.iter().all(|field| field.name != new)
        && let Some(field) = object.fields.iter_mut().find(|field| field.name == old)
    {
        field.name = new.to_owned();
    }
}

/// aws-native writes an acronym as a word: `DBSubnetARNs` is `dbSubnetArns`.
fn pulumi_name(property: &str) -> String {
    let letters = property.as_bytes();
    let mut name = String::with_capacity(property.len());
    for (at, letter) in property.char_indices() {
        let follows_capital = at > 0 && letters[at - 1].is_ascii_uppercase();
        let begins_word = match letters[at + 1..] {
            [b's'] => false,
            [b's', next, ..] => next.is_ascii_lowercase(),
            [next, ..] => next.is_ascii_lowercase(),
            [] => false,
        };
        let is_lowered = at == 0 || follows_capital && !begins_word;
        name.push(if is_lowered { letter.to_ascii_lowercase() } else { letter });
    }
    name
}

/// awscc parts words where the case changes, and around digits but after a capital: `S3Ipv6ARN` is `s3_ipv_6_arn`.
fn terraform_name(property: &str) -> String {
    let mut property = property.to_owned();
    for (spelling, one_word) in &FACTS.cloudformation.terraform_words {
        property = property.replace(spelling, one_word);
    }
    let letters = property.as_bytes();
    let mut name = String::with_capacity(property.len());
    for (at, &letter) in letters.iter().enumerate() {
        let is_before_lowercase = letters.get(at + 1).is_some_and(u8::is_ascii_lowercase);
        let begins_word = match letters[..at].last() {
            Some(b'a'..=b'z') => letter.is_ascii_uppercase() || letter.is_ascii_digit(),
            Some(b'0'..=b'9') => letter.is_ascii_alphabetic(),
            Some(b'A'..=b'Z') => letter.is_ascii_uppercase() && is_before_lowercase,
            _ => false,
        };
        if begins_word {
            name.push('_');
        }
        name.push(if letter.is_ascii_alphanumeric() { char::from(letter.to_ascii_lowercase()) } else { '_' });
    }
    name
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::{pulumi_name, terraform_name};

    #[rstest]
    #[case("BucketName", "bucketName", "bucket_name")]
    #[case("DBInstanceClass", "dbInstanceClass", "db_instance_class")]
    #[case("S3Key", "s3Key", "s3_key")]
    #[case("Ipv6CidrBlock", "ipv6CidrBlock", "ipv_6_cidr_block")]
    #[case("TargetGroupARNs", "targetGroupArns", "target_group_ar_ns")]
    #[case("CloudWatchMetricsEnabled", "cloudWatchMetricsEnabled", "cloudwatch_metrics_enabled")]
    #[case("TTL", "ttl", "ttl")]
    fn a_property_has_each_providers_name(
        #[case] property: &str,
        #[case] pulumi: &str,
        #[case] terraform: &str,
    ) {
        assert_eq!(pulumi_name(property), pulumi);
        assert_eq!(terraform_name(property), terraform);
    }
}
