//! CloudFormation templates. Each resource has the schema of its `Type`.

use std::collections::{BTreeMap, BTreeSet};

use super::compose::Composer;
use super::{Form, Recognised, document, text_of};
use crate::schema::{FieldDef, Node, NodeId, flag};
use crate::{Kind, Schemas, Shape, ValueRef};

const TYPE_NAME: &str = "cloudformation-template";
/// How the name of a loop starts. Its arguments are a variable, that variable's values, and resources.
const LOOP: &str = "Fn::ForEach::";

pub(super) fn recognise(
    schemas: &Schemas,
    versions: &[ValueRef<'_>],
    type_name: Option<&str>,
) -> Option<Recognised> {
    let is_meant = match type_name {
        Some(name) => name == TYPE_NAME,
        // One version is enough, or its secrets would show beside one that has no resources yet.
        None => versions.iter().copied().any(is_template),
    };
    if !is_meant {
        return None;
    }
    let mut composer = Composer::new();
    let listed: Vec<_> = versions.iter().flat_map(|template| entries(*template, "Resources")).collect();
    let sections = vec![
        field("Resources", resources(&mut composer, schemas, &listed)),
        field("Parameters", parameters(&mut composer, versions)),
    ];
    let root = composer.open_object(sections);
    Some(Recognised {
        resource: document(String::new(), TYPE_NAME, composer.finish_plain(root)),
        description: Some("a CloudFormation template".to_owned()),
        form: Form::Template,
    })
}

fn is_template(value: ValueRef<'_>) -> bool {
    let is_aws = |name: &str| ["AWS::", "Custom::", "Alexa::"].iter().any(|start| name.starts_with(start));
    let mut types = entries(value, "Resources").filter_map(|resource| text_of(resource, "Type"));
    value.get("Resources").is_some_and(|resources| resources.kind() == Kind::Object)
        && (value.get("AWSTemplateFormatVersion").is_some() || types.any(is_aws))
}

fn entries<'v>(template: ValueRef<'v>, section: &str) -> impl Iterator<Item = ValueRef<'v>> {
    template.get(section).into_iter().flat_map(ValueRef::children)
}

fn field(name: &str, node: NodeId) -> FieldDef {
    FieldDef::new(name, node, flag::OPTIONAL)
}

/// The schema of an object that has these resources and loops in its versions.
fn resources(composer: &mut Composer, schemas: &Schemas, listed: &[ValueRef<'_>]) -> NodeId {
    let mut types_by_id: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    let mut loops: BTreeMap<&str, Vec<ValueRef<'_>>> = BTreeMap::new();
    for entry in listed {
        if entry.key().starts_with(LOOP) {
            let body = entry.at(2).into_iter().flat_map(ValueRef::children);
            loops.entry(entry.key()).or_default().extend(body);
        } else {
            types_by_id.entry(entry.key()).or_default().extend(text_of(*entry, "Type"));
        }
    }
    let depends_on =
        composer.add(Node { bare_element: true, ..Node::new(Shape::Set, Some(Composer::DYNAMIC)) });
    let mut nodes_by_types = BTreeMap::new();
    let mut fields = Vec::new();
    for (logical_id, types) in &types_by_id {
        let node = *nodes_by_types.entry(types).or_insert_with(|| {
            let properties = properties(composer, schemas, types);
            composer.open_object(vec![field("Properties", properties), field("DependsOn", depends_on)])
        });
        fields.push(field(logical_id, node));
    }
    for (name, listed) in &loops {
        let body = resources(composer, schemas, listed);
        fields.push(field(name, composer.add(Node::new(Shape::List, Some(body)))));
    }
    composer.open_object(fields)
}

/// The schema of the properties of a resource that has these types in its versions.
fn properties(composer: &mut Composer, schemas: &Schemas, types: &BTreeSet<&str>) -> NodeId {
    let known: Vec<_> =
        types.iter().filter(|name| name.contains("::")).filter_map(|name| schemas.get(name)).collect();
    if let ([schema], 1) = (&known[..], types.len()) {
        let root = composer.import_as_written(schema);
        return composer.opened(root);
    }
    // Neither type's schema fits both versions, and the secrets of both must stay hidden.
    let fields = known.iter().flat_map(|schema| schema.view().fields());
    let secret = fields.filter(|field| field.is_sensitive() || field.schema().holds_secrets());
    composer.open_object(secret.map(|secret| field(secret.name(), Composer::SECRET)).collect())
}

/// The default of a parameter with `NoEcho` is a secret.
fn parameters(composer: &mut Composer, versions: &[ValueRef<'_>]) -> NodeId {
    let is_secret = |parameter: &ValueRef<'_>| {
        parameter.get("NoEcho").is_some_and(|switch| {
            switch.as_bool() != Some(false)
                && !switch.as_str().is_some_and(|text| text.eq_ignore_ascii_case("false"))
        })
    };
    let parameters = versions.iter().flat_map(|template| entries(*template, "Parameters"));
    let names: BTreeSet<_> = parameters.filter(is_secret).map(ValueRef::key).collect();
    let secret = composer
        .open_object(vec![field("Default", Composer::SECRET), field("AllowedValues", Composer::SECRET)]);
    composer.open_object(names.into_iter().map(|name| field(name, secret)).collect())
}
