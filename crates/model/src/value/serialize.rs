//! Values through serde, with their secrets hidden.

use serde::{Serialize, Serializer};

use super::{Kind, Number, Value, ValueRef};

/// Gives what `Display` shows: a secret is the string `(sensitive)`, and an unknown `(known after apply)`.
///
/// No number is rounded. One that neither a 64-bit integer nor a float holds becomes a string of its digits.
impl Serialize for ValueRef<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.is_secret() {
            return serializer.serialize_str(self.placeholder());
        }
        match self.kind() {
            Kind::Null => serializer.serialize_unit(),
            Kind::Bool => serializer.serialize_bool(self.as_bool() == Some(true)),
            Kind::Number => serialize_number(Number(self.arena.text(self.node())), serializer),
            Kind::String => serializer.serialize_str(self.arena.text(self.node())),
            Kind::Array => serializer.collect_seq(self.children()),
            Kind::Object => serializer.collect_map(self.children().map(|member| (member.key(), member))),
            Kind::Unknown | Kind::Sealed => serializer.serialize_str(self.placeholder()),
        }
    }
}

/// As for [`ValueRef`]: secrets are hidden, and no number is rounded.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.view().serialize(serializer)
    }
}

fn serialize_number<S: Serializer>(number: Number<'_>, serializer: S) -> Result<S::Ok, S::Error> {
    if let Some(whole) = number.as_i64() {
        return serializer.serialize_i64(whole);
    }
    if let Ok(whole) = number.as_str().parse::<u64>() {
        return serializer.serialize_u64(whole);
    }
    if let Ok(float) = number.as_str().parse::<f64>()
        && Number::parse(&float.to_string()) == Some(number)
    {
        return serializer.serialize_f64(float);
    }
    serializer.serialize_str(number.as_str())
}
