//! The rules that set a difference aside, by name.

/// The rule by which a difference is set aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// The elements of a set stand in another order.
    Order,
    /// A field is absent, null or an empty collection on each side.
    Empty,
    /// A field has its type's zero value on one side and null on the other.
    Zero,
    /// The provider chooses the value.
    Computed,
    /// The tool's own bookkeeping.
    Internal,
    /// The same thing is written in another way.
    Spelling,
    /// An ignore rule covers it.
    Ignored,
    /// A Pulumi provider names a change that neither the inputs nor the outputs bear out.
    Unconfirmed,
    /// In a verification, the inputs differ in something that an approval does not cover, such as the
    /// values that a later plan starts from.
    Uncovered,
}

impl Reason {
    /// All of them, each at the index that `as usize` gives.
    pub const ALL: [Self; 9] = [
        Self::Order,
        Self::Empty,
        Self::Zero,
        Self::Computed,
        Self::Internal,
        Self::Spelling,
        Self::Ignored,
        Self::Unconfirmed,
        Self::Uncovered,
    ];

    /// The rule's name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Order => "order",
            Self::Empty => "empty",
            Self::Zero => "zero",
            Self::Computed => "computed",
            Self::Internal => "internal",
            Self::Spelling => "spelling",
            Self::Ignored => "ignored",
            Self::Unconfirmed => "unconfirmed",
            Self::Uncovered => "uncovered",
        }
    }
}
