use std::fmt;
use std::hash::{Hash, Hasher};

/// Terraform writes numbers without an exponent, so `1e400` takes 401 characters.
pub(super) const MAX_LENGTH: usize = 4_096;
/// Exponents are never expanded; the limit only keeps arithmetic on them from overflowing.
pub(super) const MAX_EXPONENT: u32 = 1_000_000;

/// An exact decimal that keeps its spelling: `1.0` equals `1`, and 2^53 differs from 2^53 + 1.
#[derive(Clone, Copy)]
pub struct Number<'a>(pub(super) &'a str);

impl<'a> Number<'a> {
    /// Reads a number in JSON's grammar. `None` for other text, and past the limits on length and exponent.
    pub fn parse(text: &'a str) -> Option<Self> {
        let exponent = || text.rsplit_once(['e', 'E']).map_or(Ok(0), |parts| parts.1.parse::<i32>());
        let is_in_range =
            || is_digits(text) || exponent().is_ok_and(|exponent| exponent.unsigned_abs() <= MAX_EXPONENT);
        (text.len() <= MAX_LENGTH && Self::is_well_formed(text) && is_in_range()).then_some(Self(text))
    }

    pub(super) fn is_well_formed(text: &str) -> bool {
        let is_whole = |part: &str| is_digits(part) && (part.len() == 1 || !part.starts_with('0'));
        is_whole(text) || {
            let (whole, fraction, exponent) = parts(text.strip_prefix('-').unwrap_or(text));
            is_whole(whole)
                && fraction.is_none_or(is_digits)
                && is_digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent))
        }
    }

    /// The number as it was written.
    pub fn as_str(self) -> &'a str {
        self.0
    }

    /// The number, if it is whole and fits.
    pub fn as_i64(self) -> Option<i64> {
        self.0.parse().ok().or_else(|| {
            let (negative, digits, exponent) = self.normal();
            let magnitude = if digits.is_empty() { 0 } else { digits.parse::<i128>().ok()? };
            let magnitude = magnitude.checked_mul(10_i128.checked_pow(exponent.try_into().ok()?)?)?;
            i64::try_from(if negative { -magnitude } else { magnitude }).ok()
        })
    }

    /// The sign, the digits without zeros at either end, and the power of ten that they are multiplied by.
    fn normal(self) -> (bool, String, i64) {
        let (whole, fraction, exponent) = parts(self.0.trim_start_matches('-'));
        let fraction = fraction.unwrap_or_default();
        let all = [whole, fraction].concat();
        let digits = all.trim_matches('0');
        if digits.is_empty() {
            return (false, String::new(), 0);
        }
        let zeros = all.len() - all.trim_end_matches('0').len();
        let exponent = exponent.parse::<i64>().unwrap_or(0) + zeros as i64 - fraction.len() as i64;
        (self.0.starts_with('-'), digits.to_owned(), exponent)
    }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// What stands before the point, after it, and after the `e`.
fn parts(unsigned: &str) -> (&str, Option<&str>, &str) {
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    mantissa
        .split_once('.')
        .map_or((mantissa, None, exponent), |(whole, fraction)| (whole, Some(fraction), exponent))
}

impl PartialEq for Number<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
            || match (self.as_i64(), other.as_i64()) {
                (None, None) => self.normal() == other.normal(),
                (ours, theirs) => ours == theirs,
            }
    }
}

impl Eq for Number<'_> {}

impl Hash for Number<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.as_i64() {
            Some(whole) => whole.hash(state),
            None => self.normal().hash(state),
        }
    }
}

impl fmt::Display for Number<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl fmt::Debug for Number<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}
