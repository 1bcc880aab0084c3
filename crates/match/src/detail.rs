//! What a result is to hold.

/// What the result of a comparison holds beside its changes. It never sways which elements pair.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Detail {
    /// Whether a report says why elements were paired, and what was set aside.
    pub explain: bool,
    /// Whether each difference that is set aside is kept, and not only counted.
    pub keeps_set_aside: bool,
    /// Whether each element that a change lies in is given whole.
    pub whole_elements: bool,
    /// Whether secrets are in clear.
    pub show_sensitive: bool,
}
