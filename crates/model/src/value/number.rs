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
        let digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
        if text.len() <= MAX_LENGTH && digits(text) && !text.starts_with('0') {
            return Some(Self(text));
        }
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, "0"));
        let valid = text.len() <= MAX_LENGTH
            && digits(whole)
            && (whole.len() == 1 || !whole.starts_with('0'))
            && digits(fraction)
            && exponent.parse::<i32>().is_ok_and(|exponent| exponent.unsigned_abs() <= MAX_EXPONENT);
        valid.then_some(Self(text))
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
        let unsigned = self.0.trim_start_matches('-');
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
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
