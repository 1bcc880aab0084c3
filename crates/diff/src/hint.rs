//! Remarks on changes that look harmless. They stay changes: only the provider knows whether they are.

use std::fmt;

use setwise_model::{Mark, ValueRef};

/// Something to know about a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Hint {
    /// The strings differ only in letter case.
    LetterCase,
    /// The strings differ only in a final dot.
    TrailingDot,
    /// The strings differ only in white space.
    Whitespace,
    /// The strings are the same duration or quantity, such as `60m` and `1h`.
    SameAmount,
    /// The text is the same and the type is not, such as `80` and `"80"`.
    OnlyType,
    /// The strings hold the same JSON or YAML data.
    SameData,
    /// An array with no schema changed only in order, which is nothing if it is a set.
    OnlyOrder,
    /// A priority changed, and the elements that both sides have keep their order.
    OrderKept,
    /// A priority changed, and so did the order of the elements.
    OrderChanged,
    /// The texts differ only in their line endings.
    LineEndings,
    /// The value turns unknown, and the configuration does not set it. With no schema, it may be computed.
    NotConfigured,
    /// YAML such as `yes` or `0644` gets quotes. Without them, some readers take it for another type.
    QuotesAdded,
    /// The reverse of [`Hint::QuotesAdded`].
    QuotesRemoved,
    /// Like [`Hint::QuotesAdded`], for the member's key. The change has no values.
    KeyQuotesAdded,
    /// The reverse of [`Hint::KeyQuotesAdded`].
    KeyQuotesRemoved,
    /// A list has shifted, and the plan gives this element the id that stood at its new index.
    StaysAtIndex,
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::LetterCase => "only letter case differs",
            Self::TrailingDot => "only a trailing dot differs",
            Self::Whitespace => "only white space differs",
            Self::SameAmount => "looks like the same amount in other units",
            Self::OnlyType => "only the type differs",
            Self::SameData => "the same data, written differently",
            Self::OnlyOrder => "only the order changed; this is nothing if the array is a set",
            Self::OrderKept => "order of evaluation unchanged",
            Self::OrderChanged => "order of evaluation changed",
            Self::LineEndings => "only line endings differ",
            Self::NotConfigured => "not set in the configuration",
            Self::QuotesAdded => "quotes added; without them it is no string in YAML 1.1",
            Self::QuotesRemoved => "quotes removed; without them it is no string in YAML 1.1",
            Self::KeyQuotesAdded => "quotes added to the key; without them it is no string in YAML 1.1",
            Self::KeyQuotesRemoved => "quotes removed from the key; without them it is no string in YAML 1.1",
            Self::StaysAtIndex => "the id stays at its index while the list shifts",
        })
    }
}

/// Units in nanoseconds.
const DURATIONS: [(&str, u128); 5] = [
    ("ms", 1_000_000),
    ("s", 1_000_000_000),
    ("m", 60_000_000_000),
    ("h", 3_600_000_000_000),
    ("d", 86_400_000_000_000),
];
/// Kubernetes' suffixes, in thousandths.
const QUANTITIES: [(&str, u128); 10] = [
    ("m", 1),
    ("", 1_000),
    ("k", 1_000_000),
    ("M", 1_000_000_000),
    ("G", 1_000_000_000_000),
    ("T", 1_000_000_000_000_000),
    ("Ki", 1_000 << 10),
    ("Mi", 1_000 << 20),
    ("Gi", 1_000 << 30),
    ("Ti", 1_000 << 40),
];

pub(crate) fn between(old: ValueRef<'_>, new: ValueRef<'_>) -> Option<Hint> {
    if old.has(Mark::Unquoted) != new.has(Mark::Unquoted) && old == new {
        return Some(if old.has(Mark::Unquoted) { Hint::QuotesAdded } else { Hint::QuotesRemoved });
    }
    let (old, new) = match (old.as_str(), new.as_str()) {
        (Some(old), Some(new)) if old == new => return None,
        (Some(old), Some(new)) => (old, new),
        (Some(text), None) => return is_spelled(new, text).then_some(Hint::OnlyType),
        (None, Some(text)) => return is_spelled(old, text).then_some(Hint::OnlyType),
        (None, None) => return None,
    };
    let amounts = [&DURATIONS[..], &QUANTITIES].map(|units| amount(old, units).zip(amount(new, units)));
    if amounts.iter().any(Option::is_some) {
        // `256M` and `256m` differ in far more than letter case, and `1.10` and `1.1` may be versions.
        let has_unit = [old, new].iter().any(|text| text.ends_with(char::is_alphabetic));
        return (has_unit && amounts.iter().flatten().any(|(old, new)| old == new))
            .then_some(Hint::SameAmount);
    }
    if differ_visibly(old, new) {
        None
    } else if old.ends_with('\n') == new.ends_with('\n') && old.lines().eq(new.lines()) {
        Some(Hint::LineEndings)
    } else if old.eq_ignore_ascii_case(new) {
        Some(Hint::LetterCase)
    } else if old.strip_suffix('.') == Some(new) || new.strip_suffix('.') == Some(old) {
        Some(Hint::TrailingDot)
    } else {
        old.split_whitespace().eq(new.split_whitespace()).then_some(Hint::Whitespace)
    }
}

/// Whether the texts part ways at two printing characters, as most do. That rules out every hint on their form.
fn differ_visibly(old: &str, new: &str) -> bool {
    let first_difference = old.bytes().zip(new.bytes()).find(|(old, new)| !old.eq_ignore_ascii_case(new));
    first_difference.is_some_and(|(old, new)| old.is_ascii_graphic() && new.is_ascii_graphic())
}

fn is_spelled(value: ValueRef<'_>, text: &str) -> bool {
    value.as_number().is_some_and(|number| number.as_str() == text)
        || value.as_bool().is_some_and(|flag| text.parse() == Ok(flag))
}

/// The sum of terms such as `1h30m` or `0.5Gi`.
fn amount(mut text: &str, units: &[(&str, u128)]) -> Option<u128> {
    let mut total = text.starts_with(|c: char| c.is_ascii_digit()).then_some(0_u128)?;
    while !text.is_empty() {
        let (number, rest) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let (unit, rest) = rest.split_at(rest.find(|c: char| !c.is_alphabetic()).unwrap_or(rest.len()));
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let &(_, scale) = units.iter().find(|(name, _)| *name == unit)?;
        let term = [whole, fraction].concat().parse::<u128>().ok()?.checked_mul(scale)?;
        let divisor = 10_u128.checked_pow(fraction.len() as u32).filter(|divisor| term % divisor == 0)?;
        (total, text) = (total.checked_add(term / divisor)?, rest);
    }
    Some(total)
}
