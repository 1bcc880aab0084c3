//! Version constraints, such as `>= 1.2, != 1.4.0` or `~> 6.0`.

use std::cmp::Ordering;

use semver::Version;

/// Longer operators come first, so that none is taken for its own beginning.
const OPERATORS: [&str; 7] = ["~>", ">=", "<=", "!=", ">", "<", "="];

struct Constraint {
    operator: &'static str,
    version: Version,
    /// How many of the three numbers are written.
    numbers: usize,
}

/// Whether a version meets all these constraints together. `None` if one of the texts cannot be read.
pub(super) fn are_met(constraints: &[&str], version: &str) -> Option<bool> {
    let version = Version::parse(version).ok()?;
    let parts =
        constraints.iter().flat_map(|text| text.split(',')).map(str::trim).filter(|part| !part.is_empty());
    let constraints = parts.map(Constraint::read).collect::<Option<Vec<_>>>()?;
    // A range never takes in a prerelease.
    let is_eligible = version.pre.is_empty()
        || constraints.is_empty()
        || constraints.iter().any(|constraint| constraint.operator == "=");
    Some(is_eligible && constraints.iter().all(|constraint| constraint.allows(&version)))
}

impl Constraint {
    fn read(text: &str) -> Option<Self> {
        let operator = OPERATORS.into_iter().find(|operator| text.starts_with(operator));
        let text = text[operator.map_or(0, str::len)..].trim_start().trim_start_matches('v');
        let (release, rest) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
        let numbers = release.split('.').count();
        let version =
            Version::parse(&format!("{release}{}{rest}", ".0".repeat(3_usize.checked_sub(numbers)?))).ok()?;
        Some(Self { operator: operator.unwrap_or("="), version, numbers })
    }

    fn allows(&self, version: &Version) -> bool {
        let order = version.cmp_precedence(&self.version);
        match self.operator {
            "=" => order == Ordering::Equal,
            "!=" => order != Ordering::Equal,
            ">" => order == Ordering::Greater,
            "<" => order == Ordering::Less,
            ">=" => order != Ordering::Less,
            "<=" => order != Ordering::Greater,
            // `~>` lets the last number that is written grow, though never the first.
            _ => {
                order != Ordering::Less
                    && version.major == self.version.major
                    && (self.numbers < 3 || version.minor == self.version.minor)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    #[rstest]
    #[case(&[], "1.0.0", Some(true))]
    #[case(&[">= 2.0.0"], "1.0.0", Some(false))]
    #[case(&["1.0"], "1.0.0", Some(true))]
    #[case(&["~> 1.2"], "1.9.0", Some(true))]
    #[case(&["~> 1.2"], "2.0.0", Some(false))]
    #[case(&["~> 1.2.3"], "1.3.0", Some(false))]
    #[case(&["~>1"], "1.3.0", Some(true))]
    #[case(&[">= 1, < 2", "!= 1.4.0"], "1.4.0", Some(false))]
    #[case(&[">= 1"], "2.0.0-beta1", Some(false))]
    #[case(&[">= 1", "2.0.0-beta1"], "2.0.0-beta1", Some(true))]
    #[case(&["latest"], "1.0.0", None)]
    fn constraints_mean_what_they_do_to_the_engine(
        #[case] constraints: &[&str],
        #[case] version: &str,
        #[case] expected: Option<bool>,
    ) {
        assert_eq!(super::are_met(constraints, version), expected);
    }
}
