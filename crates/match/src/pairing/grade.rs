//! How much a value tells about which element it is in. Among five elements rarity says little, so
//! this goes by what the value looks like.

use setwise_model::{Kind, ValueRef};

use super::names::{Role, is_coordinate, is_positional};

/// The start of a long string is enough to tell what it is.
const MAX_READ: usize = 256;

/// From the least telling to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Grade {
    /// A priority or a rule number, which passes from one element to another.
    #[default]
    Rank,
    /// A boolean, a zero, a tiny string, or a mere echo of the element's name.
    Flag,
    /// A number, an empty block, a description, or a word that looks like one of an enumeration.
    Setting,
    /// One of the element's own ports, or a word that somebody chose for it.
    Label,
    /// An address, a path, an ARN, or the name of something else.
    Text,
    /// A part of the key that names the element.
    Name,
}

impl Grade {
    /// How much it speaks for two elements being the same that they agree in such a value.
    ///
    /// These weights and the next are log-odds, scaled and rounded. They come from a logistic fit to edits
    /// and swaps in small sets; docs/pairing.md has the method.
    pub(super) fn agreement(self) -> u32 {
        match self {
            Self::Rank => 10,
            Self::Flag => 15,
            Self::Setting => 25,
            Self::Label => 40,
            Self::Text | Self::Name => 50,
        }
    }

    /// How much it speaks against it that they differ. It varies less: any field may be the edited one.
    pub(super) fn disagreement(self) -> u32 {
        match self {
            Self::Rank => 20,
            Self::Flag | Self::Setting => 30,
            Self::Label => 35,
            Self::Text => 40,
            Self::Name => 50,
        }
    }

    /// Whether people would know an element by such a value.
    pub(super) fn is_telling(self) -> bool {
        self >= Self::Label
    }

    /// The grade of a scalar or an empty block in one of the element's own fields.
    pub(super) fn in_field(field: &str, value: ValueRef<'_>) -> Self {
        Self::in_role(Role::of(field), value)
    }

    /// Like [`Grade::in_field`], where the field's role is known.
    #[inline(always)]
    pub(super) fn in_role(role: Role, value: ValueRef<'_>) -> Self {
        if role == Role::Port && value.kind() != Kind::Bool {
            return Self::Label;
        }
        let grade = Self::nested(value);
        let Some(text) = value.as_str() else { return grade };
        if grade < Self::Setting {
            return grade;
        }
        if role == Role::Setting {
            // A role or a policy may be given by its ARN or its path.
            let is_reference = text.contains([':', '/']) && !text.contains(' ');
            return if is_reference { grade } else { Self::Setting };
        }
        if grade == Self::Text || role == Role::Name {
            return Self::Text;
        }
        // A constant such as `ENABLED` is a setting by any name, but a list of them is somebody's choice.
        let is_in_list = value.key().is_empty();
        if is_in_list || text.contains(|letter: char| letter.is_lowercase()) {
            Self::Label
        } else {
            Self::Setting
        }
    }

    /// The grade of a scalar or an empty block further down, where the names of fields say little.
    #[inline(always)]
    pub(super) fn nested(value: ValueRef<'_>) -> Self {
        match value.kind() {
            Kind::String => Self::of_text(value.as_str().unwrap_or_default()),
            Kind::Number if is_positional(value.key()) || is_coordinate(value.key()) => Self::Rank,
            Kind::Number if value.as_number().is_some_and(|number| number.as_str() == "0") => Self::Flag,
            Kind::Bool | Kind::Null => Self::Flag,
            _ => Self::Setting,
        }
    }

    fn of_text(text: &str) -> Self {
        let start = &text.as_bytes()[..text.len().min(MAX_READ)];
        if text.len() <= 2 {
            return if start.iter().any(u8::is_ascii_alphanumeric) { Self::Setting } else { Self::Flag };
        }
        let (mut has_dot, mut digits) = (false, 0);
        for byte in start {
            match byte {
                b'/' | b':' | b'@' | b' ' => return Self::Text,
                b'.' => has_dot = true,
                _ => digits += usize::from(byte.is_ascii_digit()),
            }
        }
        if matches!(text, "true" | "false") {
            return Self::Flag;
        }
        let is_long = text.len() >= 24;
        let is_address = text.len() >= 8 && (has_dot || digits > 0);
        let is_serial = text.len() >= 5 && digits >= 2 && !has_dot;
        if is_long || is_address || is_serial { Self::Text } else { Self::Setting }
    }
}

/// Whether a value is made from the name, like a rule's `metric_name`, and so changes with it.
/// An address or a path that has the name in it is more than that.
pub(super) fn echoes(text: &str, name: &str) -> bool {
    fn letters(text: &str) -> impl Iterator<Item = u8> {
        text.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase())
    }
    if name.len() < 3 {
        return false;
    }
    let has_name =
        text.starts_with(name) || text.ends_with(name) || name.is_ascii() && letters(text).eq(letters(name));
    has_name && !text.contains(['.', '/', ':', '@', ' '])
}
