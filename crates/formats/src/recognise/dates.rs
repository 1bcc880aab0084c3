//! Dates that YAML has without quotes.

use setwise_model::{Builder, Mark, Value, ValueRef};

/// AWS reads a date such as a policy's `Version` as text, with quotes or without.
pub(super) fn with_plain_dates(value: &Value) -> Value {
    if !value.view().contains(Mark::Unquoted) {
        return value.clone();
    }
    let mut builder = Builder::new();
    write_plain_dates(&mut builder, value.view());
    builder.finish().unwrap_or_else(|_| value.clone())
}

fn unquoted_date(value: ValueRef<'_>) -> Option<&str> {
    let text = value.as_str().filter(|_| value.has(Mark::Unquoted))?;
    let is_date = text.split('-').map(str::len).eq([4, 2, 2]);
    is_date.then_some(text)
}

fn write_plain_dates(builder: &mut Builder, value: ValueRef<'_>) {
    match unquoted_date(value) {
        Some(date) => builder.string(date),
        None => builder.map(value, write_plain_dates),
    }
}
