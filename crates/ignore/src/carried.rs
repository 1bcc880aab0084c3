use std::fmt;
use std::sync::Arc;

use setwise_model::Value;

/// The result of [`carry_over`](crate::carry_over).
#[derive(Clone, Debug)]
pub struct Carried {
    pub(crate) value: Value,
    pub(crate) carries: Vec<Carry>,
    pub(crate) skips: Vec<Skip>,
}

impl Carried {
    /// The new value with the old values in it.
    pub fn value(&self) -> &Value {
        &self.value
    }

    /// What was carried where. A value that was equal already is not listed.
    pub fn carries(&self) -> &[Carry] {
        &self.carries
    }

    /// Where nothing was carried although a path leads there.
    pub fn skips(&self) -> &[Skip] {
        &self.skips
    }
}

/// One value that was carried over, or removed because the old side has none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Carry {
    pub(crate) rule: Arc<str>,
    pub(crate) from: Option<String>,
    pub(crate) to: String,
}

impl Carry {
    /// The ignore rule.
    pub fn rule(&self) -> &str {
        &self.rule
    }

    /// The JSON pointer into the old value; none for a removal.
    pub fn from(&self) -> Option<&str> {
        self.from.as_deref()
    }

    /// The JSON pointer into the new value.
    pub fn to(&self) -> &str {
        &self.to
    }
}

impl fmt::Display for Carry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.from {
            Some(from) => write!(f, "carried {from} to {} ({})", self.to, self.rule),
            None => write!(f, "removed {}, which the old value lacks ({})", self.to, self.rule),
        }
    }
}

/// Why nothing was carried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SkipReason {
    /// Several elements fit equally well, and the choice would matter.
    Ambiguous,
    /// The path leads into an encrypted secret, an unknown, or a string that holds no JSON.
    Opaque,
}

/// A place where nothing was carried.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skip {
    pub(crate) reason: SkipReason,
    pub(crate) at: String,
}

impl Skip {
    /// Why.
    pub fn reason(&self) -> SkipReason {
        self.reason
    }

    /// The JSON pointer into the new value.
    pub fn at(&self) -> &str {
        &self.at
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let why = match self.reason {
            SkipReason::Ambiguous => {
                "it is ambiguous, as several elements fit equally well; a key would settle it"
            }
            SkipReason::Opaque => "a path leads into a value that cannot be opened",
        };
        write!(f, "nothing was carried to {}: {why}", self.at)
    }
}
