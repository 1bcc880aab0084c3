//! Pulumi's tokens and property names, mapped onto Terraform's.

use crate::Shape;
use crate::schema::{FieldDef, Node};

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
    let is_array: Vec<_> = nodes.iter().map(|node| matches!(node.shape, Shape::List | Shape::Set)).collect();
    for (node, &array) in nodes.iter_mut().zip(&is_array) {
        node.bare_element = array;
        for name in
            node.key.iter_mut().chain(&mut node.source).chain(node.fields.iter_mut().map(|f| &mut f.0))
        {
            *name = camel_case(name);
        }
        for position in 0..node.fields.len() {
            let FieldDef(name, id, flags) = node.fields[position].clone();
            for plural in plurals(&name).filter(|_| is_array.get(id as usize) == Some(&true)) {
                if node.fields.iter().all(|sibling| sibling.0 != plural) {
                    node.fields.push(FieldDef(plural, id, flags));
                }
            }
        }
    }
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

fn plurals(name: &str) -> impl Iterator<Item = String> {
    let irregular = [("ndex", "ndices"), ("sis", "ses"), ("y", "ies"), ("um", "a"), ("ion", "ia")]
        .into_iter()
        .filter(move |(ending, _)| *ending != "ion" || name.ends_with("riterion"))
        .find_map(move |(ending, plural)| Some([name.strip_suffix(ending)?, plural].concat()));
    let hissing = ["x", "ch", "ss", "sh", "us", "lias"].iter().any(|ending| name.ends_with(ending));
    let regular = match name {
        _ if hissing => Some(format!("{name}es")),
        _ if name.ends_with('s') => None,
        _ => Some(format!("{name}s")),
    };
    regular.into_iter().chain(irregular)
}
