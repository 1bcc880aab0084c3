//! What differs between the tools that values come from.

/// What a comparison must know of where its values come from. A reader hands it over with each
/// [`Resource`](crate::Resource), so the code that compares knows no tool. The default is plain data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Semantics {
    /// Who wrote the values.
    pub origin: Origin,
    /// Whether their writer has filled in its defaults.
    pub defaults: Defaults,
    /// What the two values are to each other.
    pub sides: Sides,
    /// Whether their writer cannot tell null from `0` and `false`. A schema says so.
    pub is_legacy: bool,
    /// Whether each is an array of documents, at any of which the path of a rule may start.
    pub is_stream: bool,
    /// Whether their file may leave unmarked what the provider's schema calls sensitive.
    pub may_lack_marks: bool,
    /// Whether nobody vouches for their schema, so that it cannot say that a value is no secret.
    pub has_doubted_schema: bool,
    /// Whether a number can reach its service as a text, so that `8` and `8.0` differ unless a schema calls for a number.
    pub may_send_numbers_as_text: bool,
}

impl Semantics {
    /// Takes this origin, unless a more exact one is known.
    pub fn narrow_to(&mut self, origin: Origin) {
        self.origin = self.origin.max(origin);
    }
}

/// Who wrote a value. Each origin is more exact knowledge than those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// Nothing is known, so null, empty and absent all differ.
    #[default]
    Unknown,
    /// A provider, to which null, empty and absent are the same.
    Provider,
    /// A provider, for a resource of a named type. An unset field may also come back as its zero value.
    Resource,
    /// A person or an API, although the value has a type. Null, empty and absent all differ.
    Document,
}

/// Whether a provider has filled in its defaults. Only then is a field that is not set known to mean its
/// zero value, and not a default such as `true`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Defaults {
    /// It has.
    #[default]
    Filled,
    /// The value has every field, null where it is unset, unless a person took one out.
    FilledWhereNull,
    /// Nothing shows that it has.
    Unknown,
}

/// What two values are to each other. A tool may keep two values of a resource: the inputs that the
/// program gave, and the outputs, which add what the provider chose and may lose parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sides {
    /// Both are of one kind.
    #[default]
    Alike,
    /// The old one is outputs, and the new one inputs.
    OutputsToInputs,
    /// The old one is inputs, and the new one outputs.
    InputsToOutputs,
}
