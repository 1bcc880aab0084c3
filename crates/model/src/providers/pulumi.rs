//! Pulumi's tokens and property names, mapped onto Terraform's.

use crate::Shape;
use crate::schema::{FieldDef, Node, flag};

/// The tokens that the naming rule misses or gets wrong. `scripts/pulumi_tokens.py` writes it.
const TOKENS: &str = include_str!("../../data/pulumi-tokens.tsv");

/// The Terraform type behind a token such as `aws:ec2/securityGroup:SecurityGroup`, among `types`.
pub(super) fn terraform_type<'a>(token: &str, types: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let [package, module, name] = token.split(':').collect::<Vec<_>>()[..] else { return None };
    // Bridged providers repeat the name after the module. Native ones have a version there, or nothing.
    let (module, _) = module.split_once('/').filter(|(_, file)| file.eq_ignore_ascii_case(name))?;
    let row = format!("\n{package}:{module}:{name}\t");
    if let Some((_, rest)) = TOKENS.split_once(&row) {
        return rest.lines().next().filter(|listed| *listed != "-");
    }
    let prefix = match package {
        "azure" => "azurerm",
        "gcp" => "google",
        other => other,
    };
    let wanted = [prefix, if module == "index" { "" } else { module }, name].concat().to_ascii_lowercase();
    let letters = |name: &'a str| name.bytes().filter(|&byte| byte != b'_');
    let mut matches = types.filter(|name| name.starts_with(prefix) && letters(name).eq(wanted.bytes()));
    let first = matches.next()?;
    matches.all(|other| other == first).then_some(first)
}

/// Gives every field its Pulumi names. Whether a block is flattened or pluralised differs between
/// providers and versions, so both names are accepted and the data decides the shape.
pub(super) fn rename(nodes: &mut [Node]) {
    for id in 0..nodes.len() {
        let mut node = nodes[id].clone();
        node.bare_element = is_array(&node);
        for name in node.key.iter_mut().chain(&mut node.source) {
            *name = camel_case(name);
        }
        for field in &mut node.fields {
            field.name = camel_case(&field.name);
        }
        for position in 0..node.fields.len() {
            if let Some(value) = nodes.get(node.fields[position].node as usize)
                && is_array(value)
            {
                add_plurals(&mut node.fields, position, value.single);
            }
        }
        nodes[id] = node;
    }
}

fn is_array(node: &Node) -> bool {
    matches!(node.shape, Shape::List | Shape::Set)
}

/// Adds the plural names of one field. All its names but the usual one are aliases: a one-item block goes by
/// the singular, and any other array by the likeliest plural.
fn add_plurals(fields: &mut Vec<FieldDef>, position: usize, is_single: bool) {
    let singular = fields[position].clone();
    let mut usual = position;
    for plural in plurals(&singular.name) {
        if fields.iter().any(|sibling| sibling.name == plural) {
            continue;
        }
        if usual == position && !is_single {
            usual = fields.len();
        }
        fields.push(FieldDef::new(plural, singular.node, singular.flags | flag::ALIAS));
    }
    fields[position].flags |= flag::ALIAS;
    fields[usual].flags &= !flag::ALIAS;
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let mut camel = words.next().unwrap_or_default().to_owned();
    for word in words {
        let mut letters = word.chars();
        camel.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        camel.push_str(letters.as_str());
    }
    camel
}

/// The plurals that a provider may have chosen, the likeliest first.
fn plurals(name: &str) -> Vec<String> {
    let mut plurals = Vec::new();
    if ["x", "ch", "ss", "sh", "us", "lias"].iter().any(|ending| name.ends_with(ending)) {
        plurals.push(format!("{name}es"));
    } else if !name.ends_with('s') {
        plurals.push(format!("{name}s"));
    }
    for (ending, plural) in
        [("ndex", "ndices"), ("sis", "ses"), ("y", "ies"), ("um", "a"), ("riterion", "riteria")]
    {
        let Some(stem) = name.strip_suffix(ending) else { continue };
        let is_likeliest = ending == "riterion" || ending == "y" && !stem.ends_with(['a', 'e', 'o', 'u']);
        let place = if is_likeliest { 0 } else { plurals.len() };
        plurals.insert(place, format!("{stem}{plural}"));
    }
    plurals
}
