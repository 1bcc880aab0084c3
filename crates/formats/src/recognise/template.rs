//! CloudFormation templates. Each resource has the schema of its `Type`.

use std::collections::{BTreeMap, BTreeSet};

use setwise_model::{Kind, PartId, SchemaBuilder, Schemas, Shape, ValueRef, functions};

use super::{Form, Recognised, document, field, open_object, text_of};

pub(super) fn recognise(
    schemas: &Schemas,
    versions: &[ValueRef<'_>],
    type_name: Option<&str>,
) -> Option<Recognised> {
    let is_meant = match type_name {
        Some(name) => name == Recognised::TEMPLATE,
        // One version is enough, or its secrets would show beside one that has no resources yet.
        None => versions.iter().copied().any(is_template),
    };
    if !is_meant {
        return None;
    }
    let mut builder = SchemaBuilder::new();
    let listed: Vec<_> = versions.iter().flat_map(|template| entries(*template, "Resources")).collect();
    let sections = vec![
        field("Resources", resources(&mut builder, schemas, &listed)),
        field("Parameters", parameters(&mut builder, versions)),
    ];
    let root = open_object(&mut builder, sections);
    let mut resource = document(String::new(), Recognised::TEMPLATE, builder.finish_plain(root));
    resource.semantics.may_send_numbers_as_text = true;
    Some(Recognised {
        resource,
        description: Some("a CloudFormation template".to_owned()),
        form: Form::Template,
    })
}

fn is_template(value: ValueRef<'_>) -> bool {
    let is_aws = |name: &str| ["AWS::", "Custom::", "Alexa::"].iter().any(|start| name.starts_with(start));
    let loops = entries(value, "Resources").filter(|entry| functions::is_loop(entry.key()));
    let resources = entries(value, "Resources").chain(loops.flat_map(ValueRef::descendants));
    let mut types = resources.filter_map(|resource| text_of(resource, "Type"));
    value.get("Resources").is_some_and(|resources| resources.kind() == Kind::Object)
        && (value.get("AWSTemplateFormatVersion").is_some() || types.any(is_aws))
}

fn entries<'v>(template: ValueRef<'v>, section: &str) -> impl Iterator<Item = ValueRef<'v>> {
    template.get(section).into_iter().flat_map(ValueRef::children)
}

/// The schema of an object that has these resources and loops in its versions.
fn resources(builder: &mut SchemaBuilder, schemas: &Schemas, listed: &[ValueRef<'_>]) -> PartId {
    let mut types_by_id: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    let mut loops: BTreeMap<&str, Vec<ValueRef<'_>>> = BTreeMap::new();
    for entry in listed {
        if functions::is_loop(entry.key()) {
            let body = entry.at(2).into_iter().flat_map(ValueRef::children);
            loops.entry(entry.key()).or_default().extend(body);
        } else {
            types_by_id.entry(entry.key()).or_default().extend(text_of(*entry, "Type"));
        }
    }
    let dynamic = builder.scalar(Shape::Dynamic);
    let names = builder.collection(Shape::Set, dynamic);
    let depends_on = builder.with_bare_element(names);
    let mut nodes_by_types = BTreeMap::new();
    let mut fields = Vec::new();
    for (logical_id, types) in &types_by_id {
        let node = *nodes_by_types.entry(types).or_insert_with(|| {
            let properties = properties(builder, schemas, types);
            open_object(builder, vec![field("Properties", properties), field("DependsOn", depends_on)])
        });
        fields.push(field(logical_id, node));
    }
    for (name, listed) in &loops {
        let body = resources(builder, schemas, listed);
        fields.push(field(name, builder.collection(Shape::List, body)));
    }
    open_object(builder, fields)
}

/// The schema of the properties of a resource that has these types in its versions.
fn properties(builder: &mut SchemaBuilder, schemas: &Schemas, types: &BTreeSet<&str>) -> PartId {
    let known: Vec<_> =
        types.iter().filter(|name| name.contains("::")).filter_map(|name| schemas.get(name)).collect();
    if let ([schema], 1) = (&known[..], types.len()) {
        let root = builder.import_as_written(schema.view());
        return builder.opened(root);
    }
    // Neither type's schema fits both versions, and the secrets of both must stay hidden.
    let fields = known.iter().flat_map(|schema| schema.view().fields());
    let secret = fields.filter(|field| field.is_sensitive() || field.schema().holds_secrets());
    let hidden = builder.secret();
    open_object(builder, secret.map(|secret| field(secret.name(), hidden)).collect())
}

/// The default of a parameter with `NoEcho` is a secret.
fn parameters(builder: &mut SchemaBuilder, versions: &[ValueRef<'_>]) -> PartId {
    let is_secret = |parameter: &ValueRef<'_>| {
        parameter.get("NoEcho").is_some_and(|switch| {
            switch.as_bool() != Some(false)
                && !switch.as_str().is_some_and(|text| text.eq_ignore_ascii_case("false"))
        })
    };
    let parameters = versions.iter().flat_map(|template| entries(*template, "Parameters"));
    let names: BTreeSet<_> = parameters.filter(is_secret).map(ValueRef::key).collect();
    let hidden = builder.secret();
    let secret = open_object(builder, vec![field("Default", hidden), field("AllowedValues", hidden)]);
    open_object(builder, names.into_iter().map(|name| field(name, secret)).collect())
}
