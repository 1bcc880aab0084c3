//! Conversions from and to Rust's own types and `serde_json::Value`.

use serde_json::Value as Json;

use super::{Builder, Kind, Value, ValueError, ValueRef};

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::scalar(|builder| builder.string(text))
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self::scalar(|builder| builder.bool(value))
    }
}

impl From<i64> for Value {
    fn from(value: i64) -> Self {
        Self::scalar(|builder| builder.number(&value.to_string()))
    }
}

/// Fails only past the limits, such as [`Value::MAX_DEPTH`].
impl TryFrom<&Json> for Value {
    type Error = ValueError;

    fn try_from(json: &Json) -> Result<Self, ValueError> {
        let mut builder = Builder::new();
        write(&mut builder, json);
        builder.finish()
    }
}

impl TryFrom<Json> for Value {
    type Error = ValueError;

    fn try_from(json: Json) -> Result<Self, ValueError> {
        Self::try_from(&json)
    }
}

fn write(builder: &mut Builder, json: &Json) {
    match json {
        _ if builder.error().is_some() => {}
        Json::Null => builder.null(),
        Json::Bool(value) => builder.bool(*value),
        Json::Number(number) => builder.number(&number.to_string()),
        Json::String(text) => builder.string(text),
        Json::Array(items) => {
            builder.begin_array();
            items.iter().for_each(|item| write(builder, item));
            builder.end();
        }
        Json::Object(members) => {
            builder.begin_object();
            members.iter().for_each(|(key, member)| write(builder.key(key), member));
            builder.end();
        }
    }
}

/// Gives the data as [`ValueRef::reveal`] does, **with secrets in clear**. Numbers are rounded as
/// `serde_json` rounds them, and one that it cannot hold at all becomes a string.
impl From<ValueRef<'_>> for Json {
    fn from(value: ValueRef<'_>) -> Self {
        let text = || value.arena.text(value.node());
        match value.kind() {
            Kind::Null => Self::Null,
            Kind::Bool => Self::Bool(value.as_bool() == Some(true)),
            Kind::Number => text().parse().map_or_else(|_| text().into(), Self::Number),
            Kind::String => text().into(),
            Kind::Array => value.children().map(Self::from).collect(),
            Kind::Object => value.children().map(|member| (member.key(), Self::from(member))).collect(),
            Kind::Unknown | Kind::Sealed => value.placeholder().into(),
        }
    }
}

impl From<&Value> for Json {
    fn from(value: &Value) -> Self {
        value.view().into()
    }
}
