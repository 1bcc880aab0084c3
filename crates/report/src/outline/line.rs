//! One line of an outline.

use crate::escape::printable;

/// Lines are packed up to about this many characters.
pub(super) const WIDTH: usize = 100;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Sign {
    Add,
    Remove,
    Change,
    /// A heading inside a resource, or an unchanged line of a text.
    #[default]
    None,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Line {
    pub(crate) depth: usize,
    pub(crate) sign: Sign,
    pub(crate) label: String,
    pub(crate) old: Option<String>,
    pub(crate) new: Option<String>,
    pub(crate) remarks: Vec<String>,
}

impl Line {
    pub(super) fn new(depth: usize, sign: Sign, label: impl Into<String>) -> Self {
        Self { depth, sign, label: label.into(), ..Self::default() }
    }

    /// Puts the text on the side that the sign says, and on both if it is unchanged.
    pub(super) fn showing(self, text: String) -> Self {
        match self.sign {
            Sign::Add => Self { new: Some(text), ..self },
            Sign::Remove => Self { old: Some(text), ..self },
            _ => Self { old: Some(text.clone()), new: Some(text), ..self },
        }
    }

    /// The label and the values, without the sign and the remarks.
    pub(crate) fn body(&self) -> String {
        let values = match (&self.old, &self.new) {
            (Some(old), Some(new)) if self.sign != Sign::None => format!("{old} → {new}"),
            (_, Some(only)) | (Some(only), None) => only.clone(),
            (None, None) => return self.label.clone(),
        };
        if self.label.is_empty() { values } else { format!("{}: {values}", self.label) }
    }

    /// The remarks, to follow the body.
    pub(crate) fn comment(&self) -> String {
        if self.remarks.is_empty() { String::new() } else { format!("  # {}", self.remarks.join("; ")) }
    }

    pub(super) fn made_printable(mut self) -> Self {
        let texts =
            [&mut self.label].into_iter().chain(&mut self.old).chain(&mut self.new).chain(&mut self.remarks);
        for text in texts {
            // A tab is white space to every reader. In a quoted value it is an escape already.
            *text = text.split('\t').map(printable).collect::<Vec<_>>().join("\t");
        }
        self
    }
}
