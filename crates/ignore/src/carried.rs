use std::fmt;
use std::sync::Arc;

use setwise_model::Value;
use setwise_paths::Path;

/// The result of [`carry_over`](crate::carry_over).
#[derive(Clone, Debug)]
pub struct Carried {
    pub(crate) value: Value,
    /// The value with what its schema calls sensitive marked so, for `Serialize`.
    #[cfg(feature = "serde")]
    pub(crate) marked: Value,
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

    /// The same result with other JSON pointers, for two values that are parts of larger ones.
    #[must_use]
    pub fn with_pointers(mut self, old: impl Fn(&str) -> String, new: impl Fn(&str) -> String) -> Self {
        for carry in &mut self.carries {
            carry.from = carry.from.as_deref().map(&old);
            carry.to = new(&carry.to);
            carry.old_place = old(&carry.old_place);
        }
        for skip in &mut self.skips {
            skip.from = skip.from.as_deref().map(&old);
            skip.at = new(&skip.at);
        }
        self
    }
}

/// One value that was carried over, or removed because the old side has none.
///
/// A pointer ends at a string that holds a document, and at a secret, whose keys are secret too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Carry {
    pub(crate) rule: Arc<str>,
    pub(crate) from: Option<String>,
    pub(crate) to: String,
    pub(crate) old_place: String,
    pub(crate) addition: Option<Addition>,
}

/// How [`keep_selected`](crate::keep_selected) has added an element to an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addition {
    /// No other element has another index for it, or the array is a set or inside a string.
    Beside,
    /// It stands in a list before elements of the new value, which have moved on.
    InFront,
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

    /// The JSON pointer into the new value. For an addition, it leads to the element that the added one stands before.
    pub fn to(&self) -> &str {
        &self.to
    }

    /// The JSON pointer to where the old value has the carried one, or lacks the removed one.
    pub fn old_place(&self) -> &str {
        &self.old_place
    }

    /// Whether this is an element that the new value lacked.
    pub fn addition(&self) -> Option<Addition> {
        self.addition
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
    /// The path leads into an encrypted secret, an unknown, or a string that cannot be read or rewritten.
    Opaque,
    /// The element is likely an edit of an old one, but only likeness says so. [`Skip::key`] may settle it.
    Unsure,
    /// The element looks like an old one, but has another key, and so is a new one.
    Renamed,
    /// The old value is not at hand: it is masked, unknown, or encrypted where the new one is not.
    Masked,
    /// The old side has a value, and the new side lacks the object or array that would hold it.
    NoPlace,
    /// An old element has a value, and no new element is taken for the same one.
    NoPartner,
    /// The result would be past the limits of a value, so nothing at all was carried.
    TooLarge,
}

impl SkipReason {
    /// The reason's name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ambiguous => "ambiguous",
            Self::Opaque => "opaque",
            Self::Unsure => "unsure",
            Self::Renamed => "renamed",
            Self::Masked => "masked",
            Self::NoPlace => "no-place",
            Self::NoPartner => "no-partner",
            Self::TooLarge => "too-large",
        }
    }
}

/// A key that would settle a doubt, as [`Options::key`](setwise_match::Options::key) takes it.
///
/// It fits the data. Only the user knows whether these fields really identify an element.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SuggestedKey {
    pub(crate) path: Path,
    pub(crate) fields: Vec<String>,
    /// Whether the doubtful elements agree in it. If not, it says that they are different ones.
    pub(crate) confirms: bool,
}

impl SuggestedKey {
    /// The path of the array.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The fields that together tell its elements apart.
    pub fn fields(&self) -> &[String] {
        &self.fields
    }
}

/// A place where nothing was carried.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skip {
    pub(crate) reason: SkipReason,
    pub(crate) rule: Option<Arc<str>>,
    pub(crate) from: Option<String>,
    pub(crate) at: String,
    pub(crate) key: Option<SuggestedKey>,
}

impl Skip {
    /// Why.
    pub fn reason(&self) -> SkipReason {
        self.reason
    }

    /// The ignore rule that found a value. None where the path could not be followed to its end.
    pub fn rule(&self) -> Option<&str> {
        self.rule.as_deref()
    }

    /// The JSON pointer to what was left in the old value.
    pub fn from(&self) -> Option<&str> {
        self.from.as_deref()
    }

    /// The JSON pointer into the new value. Where the place is missing, it leads to the nearest that exists.
    pub fn at(&self) -> &str {
        &self.at
    }

    /// For a pair in doubt, a key under which the value would be carried, if the data has one.
    pub fn key(&self) -> Option<&SuggestedKey> {
        self.key.as_ref().filter(|key| key.confirms)
    }

    /// Where there is no such key, one under which the pair would be two different elements.
    pub fn separating_key(&self) -> Option<&SuggestedKey> {
        self.key.as_ref().filter(|key| !key.confirms)
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (from, at) = (self.from().unwrap_or_default(), self.at());
        match self.reason {
            SkipReason::NoPlace | SkipReason::NoPartner => write!(f, "nothing was carried from {from}")?,
            _ if at.is_empty() => f.write_str("nothing was carried")?,
            _ => write!(f, "nothing was carried to {at}")?,
        }
        if let Some(rule) = self.rule() {
            write!(f, " ({rule})")?;
        }
        match self.reason {
            SkipReason::Ambiguous => f.write_str(": it is ambiguous, as several elements fit equally well"),
            SkipReason::Unsure => write!(f, ": the element is likely an edit of {from}, but not surely"),
            SkipReason::Renamed => write!(f, ": the element looks like {from}, but has another key"),
            SkipReason::Opaque => f.write_str(": a path leads into a value that cannot be opened"),
            SkipReason::Masked => f.write_str(": the old value is masked, encrypted or unknown"),
            SkipReason::NoPlace => f.write_str(": the new value has no place for it"),
            SkipReason::NoPartner => f.write_str(": its element has no partner in the new value"),
            SkipReason::TooLarge => f.write_str(": the result would be past the limits of a value"),
        }?;
        match (self.key(), self.reason) {
            (Some(key), _) => write!(f, "; the key {} would settle it", key.fields.join(", ")),
            (None, SkipReason::Ambiguous | SkipReason::Unsure) => f.write_str("; a key would settle it"),
            (None, _) => Ok(()),
        }
    }
}
