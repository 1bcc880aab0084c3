//! What the pairing says of two elements.

use std::fmt;
use std::sync::Arc;

/// Why two elements were taken for the same one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pairing {
    /// They are equal, apart from what is set aside or ignored.
    Equal,
    /// They agree in a declared key.
    Key(Arc<[String]>),
    /// They agree in a name-like field that is unique on both sides.
    InferredKey(Arc<str>),
    /// They share this percentage of their content, in which telling values weigh most.
    Similarity(u8),
    /// They stand at the same place in a list.
    Position,
    /// Each is the only element on its side that holds this kind of block.
    Kind,
}

impl fmt::Display for Pairing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Equal => f.write_str("equal content"),
            Self::Key(fields) => write!(f, "key {}", fields.join(", ")),
            Self::InferredKey(field) => write!(f, "inferred key {field}"),
            Self::Similarity(percent) => write!(f, "similarity {percent}%"),
            Self::Position => f.write_str("position"),
            Self::Kind => f.write_str("kind of block"),
        }
    }
}

/// An old and a new element that are taken for the same one.
#[derive(Clone, Debug)]
pub struct Pair {
    pub(crate) old: usize,
    pub(crate) new: usize,
    pub(crate) by: Pairing,
    pub(super) is_sure: bool,
    /// Whether they have the same declared rule number, in an array where no number has passed on.
    pub(super) has_reliable_number: bool,
    pub(super) rivals: Option<Arc<[usize]>>,
    pub(super) is_contested: bool,
}

impl Pair {
    /// The index in the old array.
    pub fn old_index(&self) -> usize {
        self.old
    }

    /// The index in the new array.
    pub fn new_index(&self) -> usize {
        self.new
    }

    /// Why they are paired.
    pub fn pairing(&self) -> &Pairing {
        &self.by
    }

    /// Whether the two surely are the same element. A report marks any other pair as only likely.
    /// To carry a value takes more, which [`Tie`](crate::Tie) tells.
    ///
    /// Elements with the same known key are sure. So are those that are equal but for ignored fields, or
    /// that agree in far more than they differ in, if no other element fits as well. A renamed one never is.
    pub fn is_sure(&self) -> bool {
        self.is_sure
    }

    /// Old elements that fit the new one just as well. They are listed only where the path of a rule leads.
    pub fn rivals(&self) -> &[usize] {
        self.rivals.as_deref().unwrap_or_default()
    }

    /// Whether another new element, with no better partner, fits the old one just as well.
    pub fn is_contested(&self) -> bool {
        self.is_contested
    }
}
