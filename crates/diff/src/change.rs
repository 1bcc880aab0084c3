//! One difference, and its place.

use std::fmt;
use std::sync::Arc;

use setwise_match::{Both, Side};
use setwise_model::{Value, pointer_token};
use setwise_paths::{Path, Segment};

use crate::{Hint, Pairing};

/// What happened to a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ChangeKind {
    /// It is new.
    Add,
    /// It is gone.
    Remove,
    /// It is different.
    Update,
    /// It has another place in its list.
    Move,
    /// It is known only after apply.
    Unknown,
    /// It is a secret that cannot be read on one side or both, so it may or may not differ.
    Incomparable,
}

impl ChangeKind {
    /// The kind's name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Add => "add",
            Self::Remove => "remove",
            Self::Update => "update",
            Self::Move => "move",
            Self::Unknown => "unknown",
            Self::Incomparable => "incomparable",
        }
    }
}

/// One step on the way from the whole value to a change.
#[derive(Clone, Debug)]
pub(crate) enum Step {
    Key(Arc<str>),
    /// Into a member whose key holds a secret. Paths have the masked key, and pointers end.
    SecretKey(Box<SecretKey>),
    Element(Arc<Element>),
    /// Into a string. Paths go on, and pointers end.
    Document,
    /// Into a member that the files of these sides have, and the value does not. Only pointers name it.
    FileOnly {
        key: &'static str,
        sides: Both<bool>,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct SecretKey {
    /// It is kept only while a review matches the change with what a plan says of it.
    pub(crate) key: String,
    pub(crate) masked: String,
}

#[derive(Debug)]
pub(crate) struct Element {
    /// An index is missing where the element is, and where it stands bare for its array.
    pub(crate) old: Option<usize>,
    pub(crate) new: Option<usize>,
    /// Missing for a one-item block.
    pub(crate) label: Option<Segment>,
    /// The label as it is printed.
    pub(crate) text: String,
    pub(crate) pairing: Option<Pairing>,
    /// Whether the element is paired, and not surely.
    pub(crate) is_likely: bool,
    pub(crate) context: Option<Value>,
    /// If the element moved in its list.
    pub(crate) passed: Option<Box<Passed>>,
}

/// The elements that stayed where they were, and that a moved one went past.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Passed {
    /// Whether it now stands before them. Otherwise it stands after them.
    pub is_earlier: bool,
    /// How many there are.
    pub count: usize,
    /// The labels of the first few, in the order of the list.
    pub labels: Vec<Segment>,
}

/// How sure it is that the elements around a change are the same on both sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Certainty {
    /// Every pair around it [is sure](crate::Pair::is_sure).
    Sure,
    /// One of them may really be a removal and an addition.
    Likely,
}

impl Certainty {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sure => "sure",
            Self::Likely => "likely",
        }
    }
}

/// An element that a [`Change`] lies in.
#[derive(Clone, Copy, Debug)]
pub struct Enclosing<'c> {
    element: &'c Element,
    /// From the element outward.
    steps: &'c [Step],
}

impl<'c> Enclosing<'c> {
    /// Where the element is.
    pub fn path(self) -> Path {
        path_of(self.steps)
    }

    /// Why it was paired. None if it is added or removed, or a one-item block.
    pub fn pairing(self) -> Option<&'c Pairing> {
        self.element.pairing.as_ref().filter(|_| self.element.label.is_some())
    }

    /// How sure its pair is. None if it has no pair, or is a one-item block that is in no doubt.
    pub fn certainty(self) -> Option<Certainty> {
        if self.element.is_likely { Some(Certainty::Likely) } else { self.pairing().map(|_| Certainty::Sure) }
    }

    /// An object of the unchanged fields that tell it from its siblings or give the change its meaning.
    pub fn context(self) -> Option<&'c Value> {
        self.element.context.as_ref()
    }
}

/// One difference between two values. It holds no secret, unless the options asked for them.
#[derive(Clone, Debug)]
pub struct Change {
    pub(crate) kind: ChangeKind,
    /// Innermost first, as they are added while the walk unwinds.
    pub(crate) steps: Vec<Step>,
    pub(crate) has_old: bool,
    pub(crate) has_new: bool,
    pub(crate) old: Option<Value>,
    pub(crate) new: Option<Value>,
    pub(crate) hint: Option<Hint>,
    pub(crate) forces_replacement: bool,
    pub(crate) from_outputs: bool,
    pub(crate) is_decoded: bool,
    /// Whether an element goes with it, also one inside a value that is not shown.
    pub(crate) drops_elements: bool,
}

impl Change {
    /// A change at the root, which has a place on each side that has a value.
    pub(crate) fn between(kind: ChangeKind, old: Option<Value>, new: Option<Value>) -> Self {
        Self { has_old: old.is_some(), has_new: new.is_some(), old, new, ..Self::without_values(kind) }
    }

    /// A change at the root that shows no values, and has a place on each side that its kind implies.
    pub(crate) fn without_values(kind: ChangeKind) -> Self {
        Self {
            kind,
            steps: Vec::new(),
            has_old: kind != ChangeKind::Add,
            has_new: kind != ChangeKind::Remove,
            old: None,
            new: None,
            hint: None,
            forces_replacement: false,
            from_outputs: false,
            is_decoded: false,
            drops_elements: false,
        }
    }

    /// What happened.
    pub fn kind(&self) -> ChangeKind {
        self.kind
    }

    /// Where, by the identity of elements. As an ignore rule it covers this change and no sibling.
    pub fn path(&self) -> Path {
        path_of(&self.steps)
    }

    /// [`Change::path`] as text, which is cheaper than printing that.
    pub fn path_text(&self) -> String {
        let mut text = String::with_capacity(32 * self.steps.len());
        for step in self.steps.iter().rev() {
            match step {
                Step::Key(key) if Segment::is_bare_key(key) => {
                    if !text.is_empty() {
                        text.push('.');
                    }
                    text.push_str(key);
                }
                Step::Key(key) => text.push_str(&Segment::key(key).to_string()),
                Step::SecretKey(secret) => text.push_str(&Segment::key(&secret.masked).to_string()),
                Step::Element(element) => text.push_str(&element.text),
                Step::Document | Step::FileOnly { .. } => {}
            }
        }
        text
    }

    /// The old value. What is secret in it is [sealed](setwise_model::Kind::Sealed). A move has none.
    pub fn old_value(&self) -> Option<&Value> {
        self.old.as_ref()
    }

    /// The new value, in the manner of [`Change::old_value`].
    pub fn new_value(&self) -> Option<&Value> {
        self.new.as_ref()
    }

    /// The JSON pointer into the old value. Inside an embedded document, it points at the string, and
    /// below a key that holds a secret, at the object.
    pub fn old_pointer(&self) -> Option<String> {
        self.pointer(Side::Old)
    }

    /// The JSON pointer into the new value.
    pub fn new_pointer(&self) -> Option<String> {
        self.pointer(Side::New)
    }

    /// The place of [`Change::old_pointer`] as keys and indexes.
    pub fn old_location(&self) -> Option<Path> {
        self.location(Side::Old)
    }

    /// The place of [`Change::new_pointer`] as keys and indexes.
    pub fn new_location(&self) -> Option<Path> {
        self.location(Side::New)
    }

    /// For a move, the old and the new index.
    pub fn moved(&self) -> Option<(usize, usize)> {
        match (self.kind, self.steps.first()?) {
            (ChangeKind::Move, Step::Element(element)) => element.old.zip(element.new),
            _ => None,
        }
    }

    /// For a move, the elements that it went past.
    pub fn passed(&self) -> Option<&Passed> {
        match (self.kind, self.steps.first()?) {
            (ChangeKind::Move, Step::Element(element)) => element.passed.as_deref(),
            _ => None,
        }
    }

    /// The elements that the change lies in, outermost first.
    pub fn elements(&self) -> impl Iterator<Item = Enclosing<'_>> {
        self.steps.iter().enumerate().rev().filter_map(|(depth, step)| match step {
            Step::Element(element) => Some(Enclosing { element, steps: &self.steps[depth..] }),
            _ => None,
        })
    }

    /// Whether the values are those of a text that the string holds in base64.
    pub fn is_decoded(&self) -> bool {
        self.is_decoded
    }

    /// Whether a key on the way holds a secret, so that [`Change::path`] has it masked and leads nowhere.
    pub fn has_secret_key(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::SecretKey(_)))
    }

    /// Whether the change lies inside a document or an encoded text that a string holds.
    pub fn is_embedded(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Document))
    }

    /// How sure the pairs around the change are. None if it lies in no paired element but one-item blocks.
    pub fn certainty(&self) -> Option<Certainty> {
        self.elements().filter_map(Enclosing::certainty).max()
    }

    /// Whether an element may leave a set or a list by this change. So it does if it is removed, if its array goes
    /// or becomes unknown, and if it is only [likely](Certainty::Likely) the element that it is paired with.
    pub fn may_remove_elements(&self) -> bool {
        self.drops_elements
            || self.elements().any(|inside| inside.element.is_likely && inside.pairing().is_some())
    }

    /// Something to know about the change.
    pub fn hint(&self) -> Option<Hint> {
        self.hint
    }

    /// Whether the plan names this place as a cause of the replacement.
    pub fn forces_replacement(&self) -> bool {
        self.forces_replacement
    }

    /// Whether the old side is a Pulumi resource's outputs, and not its inputs.
    pub fn is_from_outputs(&self) -> bool {
        self.from_outputs
    }

    /// The keys on the way, without the elements between them.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        self.outer_steps().filter_map(Step::key)
    }

    /// Whether it lies inside a document that a string holds.
    pub fn is_in_document(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Document))
    }

    /// The keys and indexes on the way on one side, as text.
    pub(crate) fn tokens(&self, side: Side) -> Option<Vec<String>> {
        let tokens = self.outer_steps().filter_map(|step| match step.key() {
            Some(key) => Some(key.to_owned()),
            None => step.index(side).map(|index| index.to_string()),
        });
        self.has(side).then(|| tokens.collect())
    }

    pub(crate) fn forget_secret_keys(&mut self) {
        for step in &mut self.steps {
            if let Step::SecretKey(secret) = step {
                secret.key.clone_from(&secret.masked);
            }
        }
    }

    /// The steps from the root inward, as far as a pointer can follow them.
    fn pointed_steps(&self) -> impl Iterator<Item = &Step> {
        self.outer_steps().take_while(|step| !matches!(step, Step::SecretKey(_)))
    }

    /// The steps from the root inward, up to a string that holds a document.
    fn outer_steps(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().rev().take_while(|step| !matches!(step, Step::Document))
    }

    fn has(&self, side: Side) -> bool {
        if side == Side::Old { self.has_old } else { self.has_new }
    }

    fn location(&self, side: Side) -> Option<Path> {
        let segments = self.pointed_steps().filter_map(|step| match step {
            Step::Key(key) => Some(Segment::key(key)),
            _ => step.index(side).map(|index| Segment::Index(index as i64)),
        });
        self.has(side).then(|| segments.collect())
    }

    fn pointer(&self, side: Side) -> Option<String> {
        if !self.has(side) {
            return None;
        }
        let mut pointer = String::with_capacity(24 * self.steps.len());
        for step in self.pointed_steps() {
            match (step, step.index(side)) {
                (Step::Key(key), _) => pointer.extend(["/", &pointer_token(key)]),
                (Step::FileOnly { key, sides }, _) if sides[side] => pointer.extend(["/", key]),
                (_, Some(index)) => pointer.extend(["/", itoa::Buffer::new().format(index)]),
                (_, None) => {}
            }
        }
        Some(pointer)
    }
}

impl Step {
    fn key(&self) -> Option<&str> {
        match self {
            Self::Key(key) => Some(key),
            Self::SecretKey(secret) => Some(&secret.key),
            _ => None,
        }
    }

    fn index(&self, side: Side) -> Option<usize> {
        let Self::Element(element) = self else { return None };
        if side == Side::Old { element.old } else { element.new }
    }
}

fn path_of(steps: &[Step]) -> Path {
    let segments = steps.iter().rev().filter_map(|step| match step {
        Step::Key(key) => Some(Segment::key(key)),
        Step::SecretKey(secret) => Some(Segment::key(&secret.masked)),
        Step::Element(element) => element.label.clone(),
        Step::Document | Step::FileOnly { .. } => None,
    });
    segments.collect()
}

/// One line, such as `update rule[name="a"].limit: 100 → 50`.
impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind.name(), self.path())?;
        match (&self.old, &self.new) {
            (Some(old), Some(new)) => write!(f, ": {old} → {new}"),
            (Some(only), None) | (None, Some(only)) => write!(f, ": {only}"),
            (None, None) => Ok(()),
        }
    }
}
