//! JSON text into values. A pull parser keeps the digits of numbers, which `serde_json` would round.

use std::str::FromStr;

use jiter::{Jiter, JiterError, Peek};

use super::{Builder, Value, ValueError, ValueErrorKind};

impl FromStr for Value {
    type Err = ValueError;

    /// Reads one JSON value. A duplicate key is an error.
    fn from_str(text: &str) -> Result<Self, ValueError> {
        let (mut parser, mut builder) = (Jiter::new(text.as_bytes()), Builder::new());
        builder.reserve_for(text.len());
        let read = parser.peek().and_then(|first| value(&mut parser, first, text, &mut builder));
        if let Some(error) = builder.error() {
            return Err(error.clone().at(parser.current_index()));
        }
        read.and_then(|()| parser.finish()).map_err(syntax)?;
        builder.finish()
    }
}

fn syntax(error: JiterError) -> ValueError {
    let detail = error.error_type.to_string();
    if detail.starts_with("EOF") {
        ValueError::new(ValueErrorKind::Truncated, "the JSON is truncated: it ends inside a value")
    } else {
        ValueError::new(ValueErrorKind::Syntax, format!("invalid JSON: {detail}"))
    }
    .at(error.index)
}

/// Stops where the builder has a fault, which also bounds the recursion.
fn value(parser: &mut Jiter<'_>, first: Peek, text: &str, builder: &mut Builder) -> Result<(), JiterError> {
    match first {
        Peek::Array => {
            let mut next = parser.known_array()?;
            if next.is_none() {
                builder.empty_array();
                return Ok(());
            }
            builder.begin_array();
            while let (Some(first), None) = (next, builder.error()) {
                value(parser, first, text, builder)?;
                next = if builder.error().is_none() { parser.array_step()? } else { None };
            }
            builder.end();
        }
        Peek::Object => {
            builder.begin_object();
            let mut next = parser.known_object()?;
            while let (Some(key), None) = (next, builder.error()) {
                builder.key(key);
                let first = parser.peek()?;
                value(parser, first, text, builder)?;
                next = if builder.error().is_none() { parser.next_key()? } else { None };
            }
            builder.end();
        }
        Peek::String => builder.string(parser.known_str()?),
        Peek::Null => {
            parser.known_null()?;
            builder.null();
        }
        Peek::True | Peek::False => builder.bool(parser.known_bool(first)?),
        _ => {
            let start = parser.current_index();
            parser.known_number_bytes(first)?;
            builder.number(text.get(start..parser.current_index()).unwrap_or_default());
        }
    }
    Ok(())
}
