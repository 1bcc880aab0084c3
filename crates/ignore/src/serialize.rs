//! Results and problems through serde, with secrets hidden.

use serde::ser::{Serialize, SerializeStruct, Serializer};
use setwise_model::{Builder, Kind, Mark, SchemaRef, Shape, Value, ValueRef};

use crate::{Carried, Carry, Problem, ProblemKind, Skip, SuggestedKey};

/// `value`, `carries` and `skips`. What is marked sensitive in the value, or is so by its schema, is hidden.
impl Serialize for Carried {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Carried", 3)?;
        fields.serialize_field("value", &self.marked)?;
        fields.serialize_field("carries", self.carries())?;
        fields.serialize_field("skips", self.skips())?;
        fields.end()
    }
}

/// `rule`, `from` and `to`.
impl Serialize for Carry {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Carry", 3)?;
        fields.serialize_field("rule", self.rule())?;
        fields.serialize_field("from", &self.from())?;
        fields.serialize_field("to", self.to())?;
        fields.end()
    }
}

/// `reason`, `rule`, `from`, `at`, `key`, and the sentence of `Display` as `message`.
impl Serialize for Skip {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Skip", 6)?;
        fields.serialize_field("reason", self.reason().name())?;
        fields.serialize_field("rule", &self.rule())?;
        fields.serialize_field("from", &self.from())?;
        fields.serialize_field("at", self.at())?;
        fields.serialize_field("key", &self.key())?;
        fields.serialize_field("message", &self.to_string())?;
        fields.end()
    }
}

/// `path` and `fields`.
impl Serialize for SuggestedKey {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("SuggestedKey", 2)?;
        fields.serialize_field("path", &self.path().to_string())?;
        fields.serialize_field("fields", self.fields())?;
        fields.end()
    }
}

/// `kind`, `is_error`, `path`, `line`, `suggestion`, and the sentence of `Display` as `message`.
impl Serialize for Problem {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let kind = match self.kind() {
            ProblemKind::Misfit => "misfit",
            ProblemKind::Unmatched => "unmatched",
            ProblemKind::IndexIntoSet => "index-into-set",
        };
        let mut fields = serializer.serialize_struct("Problem", 6)?;
        fields.serialize_field("kind", kind)?;
        fields.serialize_field("is_error", &self.is_error())?;
        fields.serialize_field("path", &self.path)?;
        fields.serialize_field("line", &self.line())?;
        fields.serialize_field("suggestion", &self.suggestion().map(ToString::to_string))?;
        fields.serialize_field("message", &self.to_string())?;
        fields.end()
    }
}

/// The value with a mark on every field that the schema calls sensitive.
pub(crate) fn with_marks(value: &Value, schema: Option<SchemaRef<'_>>) -> Value {
    if !schema.is_some_and(SchemaRef::holds_secrets) {
        return value.clone();
    }
    let mut builder = Builder::new();
    write(&mut builder, value.view(), schema);
    builder.finish().unwrap_or_else(|_| Value::masked())
}

fn write(builder: &mut Builder, value: ValueRef<'_>, schema: Option<SchemaRef<'_>>) {
    let Some(mut schema) = schema.filter(|schema| schema.holds_secrets()) else {
        return builder.value(value);
    };
    // A block may be written without the array around it.
    if value.kind() == Kind::Object && matches!(schema.shape(), Shape::List | Shape::Set) {
        schema = schema.element().unwrap_or(schema);
    }
    builder.map(value, |builder, child| match schema.field(child.key()) {
        Some(field) if field.is_sensitive() => builder.mark(Mark::Sensitive).value(child),
        Some(field) => write(builder, child, Some(field.schema())),
        None => write(builder, child, schema.element().or(Some(schema))),
    });
}
