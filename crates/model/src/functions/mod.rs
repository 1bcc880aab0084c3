//! CloudFormation's intrinsic functions, such as `Ref` and `Fn::Join`. No other code knows their names.

mod rewrite;

pub use rewrite::{in_long_form, with_whole_documents};

use crate::{Kind, ValueRef};

/// The function whose arguments are alternatives for the value in whose place it stands, long and short.
pub(crate) const CHOICE: [&str; 2] = ["Fn::If", "!If"];

/// The long and short names of the other functions that take an array.
pub(crate) fn taking_arrays() -> impl Iterator<Item = String> {
    let functions = ["Cidr", "FindInMap", "GetAtt", "Join", "Select", "Split", "Sub", "Transform"];
    functions.into_iter().flat_map(|function| [format!("Fn::{function}"), format!("!{function}")])
}

/// Whether a key is the long name of a function. Outside a template `Ref` is an ordinary key, as among tags.
pub fn is_name(key: &str, is_in_template: bool) -> bool {
    key.starts_with("Fn::") || is_in_template && key == "Ref"
}

/// Whether a key names the function that joins pieces of text.
#[inline]
pub fn is_join(key: &str) -> bool {
    matches!(key, "Fn::Join" | "!Join")
}

/// Whether a key names a loop. Its arguments are a variable, that variable's values, and resources.
pub fn is_loop(key: &str) -> bool {
    key.starts_with("Fn::ForEach::")
}

/// Whether the value of a template's field only says where CloudFormation is to get the value from.
pub fn is_reference(value: ValueRef<'_>) -> bool {
    let Some(function) = call(value) else { return value.as_str().is_some_and(is_dynamic_reference) };
    match function.key() {
        "Ref" | "Fn::GetAtt" | "Fn::ImportValue" => true,
        "Fn::Sub" => function.at(0).unwrap_or(function).as_str().is_some_and(is_dynamic_reference),
        "Fn::Join" => {
            let pieces = function.at(1).into_iter().flat_map(ValueRef::children);
            is_dynamic_reference(&pieces.filter_map(ValueRef::as_str).collect::<String>())
        }
        _ => false,
    }
}

/// Whether the value is a call whose result may be made of its own arguments.
pub fn may_have_literal(value: ValueRef<'_>) -> bool {
    let name = call(value)
        .and_then(|function| function.key().strip_prefix("Fn::").or(function.key().strip_prefix('!')));
    matches!(name, Some("Base64" | "If" | "Join" | "Select" | "Sub" | "!binary")) && !is_reference(value)
}

/// A part of a template that a function draws on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source<'v> {
    /// A parameter or a resource.
    Name(&'v str),
    /// A condition.
    Condition(&'v str),
    /// A mapping's name and two keys. Those that a function or a loop gives are not known.
    Mapping([Option<&'v str>; 3]),
}

/// What this one part of a template in its long form draws on, without the parts inside it.
pub fn sources(part: ValueRef<'_>) -> Vec<Source<'_>> {
    let literal = |index| part.at(index)?.as_str().filter(|text| !text.contains("${"));
    match (part.key(), part.as_str()) {
        ("Ref", Some(name)) => vec![Source::Name(name)],
        ("Condition", Some(name)) => vec![Source::Condition(name)],
        ("Fn::If", _) => literal(0).map(Source::Condition).into_iter().collect(),
        ("Fn::FindInMap", _) => vec![Source::Mapping([0, 1, 2].map(literal))],
        (_, Some(text)) => {
            text.split("${").skip(1).filter_map(|rest| Some(Source::Name(rest.split_once('}')?.0))).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether the text is one `{{resolve:…}}` and nothing more.
fn is_dynamic_reference(text: &str) -> bool {
    let inside = text.strip_prefix("{{resolve:").and_then(|rest| rest.strip_suffix("}}"));
    inside.is_some_and(|inside| !inside.contains("}}"))
}

/// The one member of an object that may be a function call.
fn call(value: ValueRef<'_>) -> Option<ValueRef<'_>> {
    if value.kind() == Kind::Object && value.children().len() == 1 { value.children().next() } else { None }
}
