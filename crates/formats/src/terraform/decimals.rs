//! The strings of a saved plan that may be numbers.
//!
//! cty writes a number as a string if neither an `i64` nor an `f64` holds it exactly, as with 0.9. Only the
//! type tells it from a real string, so where there is no schema it is marked as either.

use setwise_model::{Builder, Mark, SchemaRef, Shape, Value, ValueRef};

use super::places::child_schema;
use crate::error::ReadError;

/// No `f64` has more digits after its point.
const MAX_DECIMALS: usize = 1_074;

pub(super) fn mark_untyped(value: Value, schema: Option<SchemaRef<'_>>) -> Result<Value, ReadError> {
    if !value.view().descendants().filter_map(ValueRef::as_str).any(may_be_number) {
        return Ok(value);
    }
    let mut builder = Builder::new();
    write(&mut builder, value.view(), schema);
    Ok(builder.finish()?)
}

fn write(builder: &mut Builder, value: ValueRef<'_>, schema: Option<SchemaRef<'_>>) {
    // A dynamic value brings its type along.
    if schema.is_some_and(|schema| schema.shape() == Shape::Dynamic) {
        return builder.value(value);
    }
    if schema.is_none() && value.as_str().is_some_and(may_be_number) {
        builder.mark(Mark::MayBeNumber);
    }
    builder.map(value, |builder, child| write(builder, child, child_schema(schema, child.key())));
}

/// Whether cty would write some number as this string: in plain digits, with no zero to spare.
fn may_be_number(text: &str) -> bool {
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let Some((whole, fraction)) = unsigned.split_once('.') else {
        return is_digits(unsigned) && !unsigned.starts_with('0') && text.parse::<i64>().is_err();
    };
    let is_plain = is_digits(whole)
        && is_digits(fraction)
        && (whole == "0" || !whole.starts_with('0'))
        && !fraction.ends_with('0');
    let is_exact = |float: f64| format!("{float:.MAX_DECIMALS$}").trim_end_matches('0') == text;
    // A binary fraction ends in 5 when it is written as a decimal.
    is_plain && !(fraction.ends_with('5') && text.parse().is_ok_and(is_exact))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    #[rstest]
    #[case("0.9", true)]
    #[case("-12.35", true)]
    #[case("9223372036854775808", true)]
    #[case("0.5", false)]
    #[case("12", false)]
    #[case("1.10", false)]
    #[case("01.1", false)]
    #[case("1.2.3", false)]
    #[case("1e-1", false)]
    fn only_what_cty_writes_may_be_a_number(#[case] text: &str, #[case] expected: bool) {
        assert_eq!(super::may_be_number(text), expected);
    }
}
