//! The types that dynamic values carry.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};
use setwise_model::{Kind, ValueRef};

#[derive(Clone, Debug)]
pub(super) enum Type {
    Dynamic,
    String,
    Number,
    Bool,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
    Object(BTreeMap<String, Type>),
    Tuple(Vec<Type>),
}

impl Type {
    /// Reads cty's JSON notation, such as `["list","string"]`.
    pub(super) fn parse(notation: &[u8]) -> Option<Self> {
        Self::from_json(&serde_json::from_slice(notation).ok()?)
    }

    fn from_json(json: &Json) -> Option<Self> {
        if let Some(name) = json.as_str() {
            return match name {
                "dynamic" => Some(Self::Dynamic),
                "string" => Some(Self::String),
                "number" => Some(Self::Number),
                "bool" => Some(Self::Bool),
                _ => None,
            };
        }
        let inner = json.get(1)?;
        match json.get(0)?.as_str()? {
            "list" => Some(Self::List(Box::new(Self::from_json(inner)?))),
            "set" => Some(Self::Set(Box::new(Self::from_json(inner)?))),
            "map" => Some(Self::Map(Box::new(Self::from_json(inner)?))),
            "tuple" => inner.as_array()?.iter().map(Self::from_json).collect::<Option<_>>().map(Self::Tuple),
            "object" => {
                let mut fields = BTreeMap::new();
                for (name, field) in inner.as_object()? {
                    fields.insert(name.clone(), Self::from_json(field)?);
                }
                Some(Self::Object(fields))
            }
            _ => None,
        }
    }

    pub(super) fn to_json(&self) -> Json {
        match self {
            Self::Dynamic => json!("dynamic"),
            Self::String => json!("string"),
            Self::Number => json!("number"),
            Self::Bool => json!("bool"),
            Self::List(element) => json!(["list", element.to_json()]),
            Self::Set(element) => json!(["set", element.to_json()]),
            Self::Map(element) => json!(["map", element.to_json()]),
            Self::Tuple(elements) => json!(["tuple", elements.iter().map(Self::to_json).collect::<Json>()]),
            Self::Object(fields) => {
                let fields = fields.iter().map(|(name, field)| (name.as_str(), field.to_json()));
                json!(["object", fields.collect::<Json>()])
            }
        }
    }

    /// The type of the member with this key, or of the element with this index.
    pub(super) fn child(&self, key: &str, index: usize) -> &Self {
        let child = match self {
            Self::List(element) | Self::Set(element) | Self::Map(element) => Some(&**element),
            Self::Object(fields) => fields.get(key),
            Self::Tuple(elements) => elements.get(index),
            Self::Dynamic | Self::String | Self::Number | Self::Bool => None,
        };
        child.unwrap_or(&Self::Dynamic)
    }

    /// Whether this can be the type that `value` carries.
    pub(super) fn describes(&self, value: ValueRef<'_>) -> bool {
        let length = value.children().len();
        let has_the_form = match (self, value.kind()) {
            (_, Kind::Null | Kind::Unknown) => true,
            (Self::String, Kind::String) | (Self::Number, Kind::Number) | (Self::Bool, Kind::Bool) => true,
            (Self::List(_) | Self::Set(_), Kind::Array) | (Self::Map(_), Kind::Object) => true,
            (Self::Tuple(elements), Kind::Array) => elements.len() == length,
            (Self::Object(fields), Kind::Object) => {
                fields.len() == length && value.children().all(|member| fields.contains_key(member.key()))
            }
            _ => false,
        };
        has_the_form
            && value.children().enumerate().all(|(index, child)| match self.child(child.key(), index) {
                Self::Dynamic => true,
                of_child => of_child.describes(child),
            })
    }

    /// This type, with each part that does not describe `value` replaced by what the configuration
    /// language would infer: objects and tuples of primitives.
    pub(super) fn adapted_to(&self, value: ValueRef<'_>) -> Self {
        if self.describes(value) {
            return self.clone();
        }
        let children = value.children().enumerate();
        let adapted =
            children.map(|(index, child)| (child.key(), self.child(child.key(), index).adapted_to(child)));
        match value.kind() {
            Kind::Bool => Self::Bool,
            Kind::Number => Self::Number,
            Kind::Array => Self::Tuple(adapted.map(|(_, element)| element).collect()),
            Kind::Object => Self::Object(adapted.map(|(key, field)| (key.to_owned(), field)).collect()),
            _ => Self::String,
        }
    }
}
