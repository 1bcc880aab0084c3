//! What a scalar means: by YAML 1.2's core schema, and to the many readers that still follow YAML 1.1.

use setwise_model::{Builder, Mark, Number};

const TRUE_IN_YAML_1_1: [&str; 4] = ["y", "yes", "on", "true"];
const FALSE_IN_YAML_1_1: [&str; 4] = ["n", "no", "off", "false"];
/// Null, the merge key and the default key.
const OTHER_WORDS: [&str; 5] = ["", "~", "null", "<<", "="];
const LONGEST_WORD: usize = "false".len();

/// Adds a scalar that has neither quotes nor a tag.
///
/// Where the two versions of YAML disagree, as on `NO` and `012`, it stays text and gets a mark. So does an
/// infinity, for which JSON has no number.
pub(super) fn add_plain(builder: &mut Builder, text: &str) {
    match text {
        "true" | "True" | "TRUE" => builder.bool(true),
        "false" | "False" | "FALSE" => builder.bool(false),
        _ if is_null(text) => builder.null(),
        _ if !needs_quotes(text) => builder.string(text),
        _ if Number::parse(text).is_some() => builder.number(text),
        _ => match json_number(text) {
            Some(number) => builder.number(&number),
            None => builder.mark(Mark::Unquoted).string(not_finite(text).unwrap_or(text)),
        },
    }
}

/// Adds a scalar with a standard tag such as `!!int`, of which `type_name` is the `int`. Returns false, having
/// added nothing, if JSON has nothing like the type, or if the text is not of it.
pub(super) fn add_typed(builder: &mut Builder, type_name: &str, text: &str) -> bool {
    match type_name {
        "str" => builder.string(text),
        "null" if is_null(text) => builder.null(),
        "bool" if is_one_of(&TRUE_IN_YAML_1_1, text) => builder.bool(true),
        "bool" if is_one_of(&FALSE_IN_YAML_1_1, text) => builder.bool(false),
        "int" | "float" if is_numeric(text) => add_plain(builder, text),
        "timestamp" if is_timestamp(text) => add_plain(builder, text),
        _ => return false,
    }
    true
}

/// Adds an unquoted scalar with an application's tag. The tag decides what the text means, so only what JSON
/// spells alike is taken for a number, a boolean or null.
pub(super) fn add_after_tag(builder: &mut Builder, text: &str) {
    if is_json_literal(text) {
        add_plain(builder, text);
    } else {
        builder.string(text);
    }
}

pub(super) fn is_json_literal(text: &str) -> bool {
    matches!(text, "null" | "true" | "false") || Number::parse(text).is_some()
}

pub(super) fn is_null(text: &str) -> bool {
    matches!(text, "" | "~" | "null" | "Null" | "NULL")
}

/// Whether a reader in wide use takes this text, without quotes, for something other than a string.
pub(super) fn needs_quotes(text: &str) -> bool {
    if text.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '+' | '-' | '.')) {
        return is_numeric(text) || is_timestamp(text);
    }
    text.len() <= LONGEST_WORD
        && (is_one_of(&TRUE_IN_YAML_1_1, text)
            || is_one_of(&FALSE_IN_YAML_1_1, text)
            || is_one_of(&OTHER_WORDS, text))
}

fn is_one_of(words: &[&str], text: &str) -> bool {
    words.iter().any(|word| text.eq_ignore_ascii_case(word))
}

fn is_digits(text: &str, radix: u32) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_digit(radix))
}

fn without_sign(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

/// The one spelling of an infinity, or of "not a number".
fn not_finite(text: &str) -> Option<&'static str> {
    match without_sign(text) {
        ".inf" | ".Inf" | ".INF" if text.starts_with('-') => Some("-.inf"),
        ".inf" | ".Inf" | ".INF" => Some(".inf"),
        ".nan" | ".NaN" | ".NAN" if text.starts_with('.') => Some(".nan"),
        _ => None,
    }
}

/// A decimal without its sign. Either side of the point may be empty.
struct Decimal<'t> {
    whole: &'t str,
    fraction: &'t str,
    exponent: Option<&'t str>,
}

impl<'t> Decimal<'t> {
    fn parse(unsigned: &'t str) -> Option<Self> {
        let (mantissa, exponent) = match unsigned.split_once(['e', 'E']) {
            Some((mantissa, exponent)) => (mantissa, Some(exponent)),
            None => (unsigned, None),
        };
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let is_well_formed = !(whole.is_empty() && fraction.is_empty())
            && whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit())
            && exponent.is_none_or(|exponent| is_digits(without_sign(exponent), 10));
        is_well_formed.then_some(Self { whole, fraction, exponent })
    }
}

/// A number of the core schema as JSON spells it. One with a leading zero has none: it is octal in YAML 1.1
/// and decimal in YAML 1.2.
fn json_number(text: &str) -> Option<String> {
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = text.strip_prefix(prefix)
            && is_digits(digits, radix)
        {
            return u128::from_str_radix(digits, radix).ok().map(|number| number.to_string());
        }
    }
    let Decimal { whole, fraction, exponent } = Decimal::parse(without_sign(text))?;
    let mut number = String::from(if text.starts_with('-') { "-" } else { "" });
    number.push_str(if whole.is_empty() { "0" } else { whole });
    if !fraction.is_empty() {
        number.extend([".", fraction]);
    }
    if let Some(exponent) = exponent {
        number.extend(["e", exponent]);
    }
    Number::parse(&number)?;
    Some(number)
}

/// Whether it is a number in either version. YAML 1.1 also has `1_000`, `0b101`, `-0x1F` and `22:30`.
fn is_numeric(text: &str) -> bool {
    if not_finite(text).is_some() {
        return true;
    }
    let unsigned = without_sign(text);
    if unsigned.contains('_') {
        return !unsigned.starts_with('_') && is_unsigned_number(&unsigned.replace('_', ""));
    }
    is_unsigned_number(unsigned)
}

fn is_unsigned_number(text: &str) -> bool {
    match text.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => is_digits(digits, 16),
        Some(("0o" | "0O", digits)) => is_digits(digits, 8),
        Some(("0b" | "0B", digits)) => is_digits(digits, 2),
        _ => Decimal::parse(text).is_some() || is_base_60(text),
    }
}

fn is_base_60(text: &str) -> bool {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
    let Some((first, others)) = whole.split_once(':') else { return false };
    let is_below_60 = |place: &str| matches!(place.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']);
    is_digits(first, 10)
        && others.split(':').all(is_below_60)
        && fraction.bytes().all(|byte| byte.is_ascii_digit())
}

/// A date such as `2012-10-17`, alone or with a time of day and its zone.
fn is_timestamp(text: &str) -> bool {
    let Some((date, rest)) = text.split_once(['T', 't', ' ', '\t']) else { return is_date(text) };
    let rest = rest.trim_start();
    let (time, zone) = rest.split_at(rest.find(['Z', '+', '-', ' ', '\t']).unwrap_or(rest.len()));
    let (clock, fraction) = time.split_once('.').unwrap_or((time, "0"));
    let is_zone = match zone.trim_start() {
        "" | "Z" => true,
        offset => matches!(count_short_numbers(without_sign(offset), ':'), Some(1 | 2)),
    };
    is_date(date) && count_short_numbers(clock, ':') == Some(3) && is_digits(fraction, 10) && is_zone
}

fn is_date(text: &str) -> bool {
    let Some((year, rest)) = text.split_once('-') else { return false };
    year.len() == 4 && is_digits(year, 10) && count_short_numbers(rest, '-') == Some(2)
}

/// How many parts the separator divides the text into, if each has one digit or two.
fn count_short_numbers(text: &str, separator: char) -> Option<usize> {
    let is_short_number = |part: &str| part.len() <= 2 && is_digits(part, 10);
    text.split(separator).all(is_short_number).then(|| text.split(separator).count())
}
