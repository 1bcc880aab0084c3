//! Kinds of scalar that a service reads alike in several spellings. The catalogue says which fields hold one.

use std::borrow::Cow;

use serde::Deserialize;

use crate::{Mark, ValueRef};

/// A kind of scalar with more than one spelling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Notation {
    /// An amount in Kubernetes, such as `500m` for `0.5`, or `1Gi` for `1024Mi`.
    Quantity,
    /// An AWS account as a principal: its id, or the ARN of its root.
    AwsAccount,
    /// A switch or a number, which may stand in quotes.
    Quotable,
    /// A switch or a whole number in a manifest. kubectl reads `yes` as `true`, and `0644` as 420.
    ManifestNumber,
    /// A text in a manifest. kubectl takes a date or a time for one, with quotes or without.
    ManifestText,
}

/// A quantity is exact down to a billionth.
const QUANTITY_DECIMALS: i32 = 9;
/// The suffixes of quantities, with their powers of ten.
const DECIMAL_SUFFIXES: [(&str, i32); 10] =
    [("n", -9), ("u", -6), ("m", -3), ("", 0), ("k", 3), ("M", 6), ("G", 9), ("T", 12), ("P", 15), ("E", 18)];
/// The same with their powers of two.
const BINARY_SUFFIXES: [(&str, u32); 6] =
    [("Ki", 10), ("Mi", 20), ("Gi", 30), ("Ti", 40), ("Pi", 50), ("Ei", 60)];
const DIGITS_OF_ACCOUNT: usize = 12;

impl Notation {
    /// Whether two values are spellings of the same thing.
    pub fn reads_alike(self, one: ValueRef<'_>, other: ValueRef<'_>) -> bool {
        // Two ARNs that differ are in different partitions, whatever their account.
        let is_arn = |value: ValueRef<'_>| value.as_str().is_some_and(|text| text.starts_with("arn:"));
        !(is_arn(one) && is_arn(other))
            && self.meaning(one).is_some_and(|meaning| Some(meaning) == self.meaning(other))
    }

    /// A text that is the same for all values which read alike. `None` if the value is not of this kind.
    pub fn meaning(self, value: ValueRef<'_>) -> Option<Cow<'_, str>> {
        let text = match value.as_bool() {
            Some(true) => "true",
            Some(false) => "false",
            None => value.as_str().or_else(|| Some(value.as_number()?.as_str()))?,
        };
        match self {
            Self::ManifestNumber if value.has(Mark::Unquoted) => as_kubectl_reads(text),
            Self::ManifestNumber => value.as_str().is_none().then_some(text.into()),
            Self::ManifestText => is_date_or_time(text).then_some(text.into()),
            // Other readers of YAML disagree on what such a text is.
            _ if value.has(Mark::Unquoted) => None,
            Self::Quantity => billionths(text).map(|amount| amount.to_string().into()),
            Self::AwsAccount => account(text).map(Cow::Borrowed),
            Self::Quotable => {
                let is_whole_number = text.parse::<i64>().is_ok_and(|number| number.to_string() == text);
                // A decimal with a final zero would lose it on its way to a text.
                let is_decimal =
                    text.contains('.') && text.parse::<f64>().is_ok_and(|number| number.to_string() == text);
                (is_whole_number || is_decimal || matches!(text, "true" | "false")).then_some(text.into())
            }
        }
    }
}

/// The switch or the octal number that a text without quotes is in YAML 1.1.
fn as_kubectl_reads(text: &str) -> Option<Cow<'_, str>> {
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some("true".into()),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some("false".into()),
        _ => Some(u32::from_str_radix(text.strip_prefix('0')?, 8).ok()?.to_string().into()),
    }
}

fn is_date_or_time(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit()) && (text.contains(':') || text.matches('-').count() >= 2)
}

/// `None` also for an amount that the server would round or cap.
fn billionths(quantity: &str) -> Option<i128> {
    let is_in_number = |c: char| c.is_ascii_digit() || c == '.';
    let (number, suffix) = quantity.split_at(quantity.find(|c| !is_in_number(c)).unwrap_or(quantity.len()));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let mut amount: i128 = [whole, fraction].concat().parse().ok()?;
    let mut power = QUANTITY_DECIMALS.checked_sub(fraction.len().try_into().ok()?)?;
    if let Some((_, bits)) = BINARY_SUFFIXES.iter().find(|(name, _)| *name == suffix) {
        amount = amount.checked_mul(1 << bits)?;
    } else if let Some((_, tens)) = DECIMAL_SUFFIXES.iter().find(|(name, _)| *name == suffix) {
        power = power.checked_add(*tens)?;
    } else {
        power = power.checked_add(suffix.strip_prefix(['e', 'E'])?.parse().ok()?)?;
    }
    let scale = 10_i128.checked_pow(power.unsigned_abs())?;
    let amount = if power >= 0 {
        amount.checked_mul(scale)?
    } else {
        (amount % scale == 0).then(|| amount / scale)?
    };
    (amount / 10_i128.pow(QUANTITY_DECIMALS.unsigned_abs()) <= i128::from(i64::MAX)).then_some(amount)
}

fn account(principal: &str) -> Option<&str> {
    let id = match principal.strip_prefix("arn:aws") {
        Some(rest) => {
            let (_partition, rest) = rest.split_once(':')?;
            rest.strip_prefix("iam::")?.strip_suffix(":root")?
        }
        None => principal,
    };
    (id.len() == DIGITS_OF_ACCOUNT && id.bytes().all(|byte| byte.is_ascii_digit())).then_some(id)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::Notation::{self, AwsAccount, Quantity, Quotable};
    use crate::Value;

    #[rstest]
    #[case(Quantity, r#"["500m", 0.5]"#, true)]
    #[case(Quantity, r#"["1.5Gi", "1536Mi"]"#, true)]
    #[case(Quantity, r#"["129e6", "129M"]"#, true)]
    #[case(Quantity, r#"["1E", "1e18"]"#, true)]
    #[case(Quantity, r#"["1G", "1Gi"]"#, false)]
    #[case(Quantity, r#"["256M", "256m"]"#, false)]
    #[case(Quantity, r#"["1K", "1000"]"#, false)]
    #[case(Quantity, r#"["1e99", "10e98"]"#, false)]
    #[case(Quantity, r#"["", "0"]"#, false)]
    #[case(AwsAccount, r#"["111122223333", "arn:aws:iam::111122223333:root"]"#, true)]
    #[case(AwsAccount, r#"[111122223333, "arn:aws-us-gov:iam::111122223333:root"]"#, true)]
    #[case(AwsAccount, r#"["111122223333", "arn:aws:iam::111122223333:user/root"]"#, false)]
    #[case(AwsAccount, r#"["111122223334", "arn:aws:iam::111122223333:root"]"#, false)]
    #[case(AwsAccount, r#"["arn:aws-cn:iam::111122223333:root", "arn:aws:iam::111122223333:root"]"#, false)]
    #[case(Quotable, r#"["true", true]"#, true)]
    #[case(Quotable, r#"["60", 60]"#, true)]
    #[case(Quotable, r#"["0.5", 0.5]"#, true)]
    #[case(Quotable, r#"["060", 60]"#, false)]
    #[case(Quotable, r#"["1.10", 1.10]"#, false)]
    #[case(Quotable, r#"["false", true]"#, false)]
    fn only_spellings_of_one_thing_read_alike(
        #[case] notation: Notation,
        #[case] pair: &str,
        #[case] expected: bool,
    ) {
        let pair: Value = pair.parse().unwrap();
        let [one, other] = [0, 1].map(|index| pair.view().at(index).unwrap());
        assert_eq!([notation.reads_alike(one, other), notation.reads_alike(other, one)], [expected; 2]);
    }
}
