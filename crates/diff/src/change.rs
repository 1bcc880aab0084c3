//! The result of comparing two values.

use std::fmt::{self, Write};
use std::sync::Arc;

use setwise_model::Value;
use setwise_paths::{Path, Segment};

use crate::side::{Both, Side};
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
}

impl Reason {
    const ALL: [Self; 8] = [
        Self::Order,
        Self::Empty,
        Self::Zero,
        Self::Computed,
        Self::Internal,
        Self::Spelling,
        Self::Ignored,
        Self::Unconfirmed,
    ];

    /// The rule's name in reports.
    pub fn name(self) -> &'static str {
        ["order", "empty", "zero", "computed", "internal", "spelling", "ignored", "unconfirmed"]
            [self as usize]
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Step {
    Key(Arc<str>),
    Element(Arc<Element>),
    /// Into a string. Paths go on, and pointers end.
    Document,
    /// Into the `value` that the old and the new file may have around a dynamic value. Paths leave it out.
    Wrapper(Both<bool>),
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
}

impl Change {
    pub(crate) fn between(kind: ChangeKind, old: Option<Value>, new: Option<Value>) -> Self {
        let (has_old, has_new, steps) = (old.is_some(), new.is_some(), Vec::new());
        Self {
            kind,
            steps,
            has_old,
            has_new,
            old,
            new,
            hint: None,
            forces_replacement: false,
            from_outputs: false,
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
                    text.extend([if text.is_empty() { "" } else { "." }, key])
                }
                Step::Key(key) => text.push_str(&Segment::key(key).to_string()),
                Step::Element(element) => text.push_str(&element.text),
                Step::Document | Step::Wrapper(..) => {}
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

    /// The JSON pointer into the old value. Inside an embedded document, it points at the string.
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

    /// Whether the change lies inside a JSON or YAML document that a string holds.
    pub fn is_embedded(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Document))
    }

    /// Why each element around the change was paired, outermost first, with the element's path.
    pub fn pairings(&self) -> impl Iterator<Item = (Path, &Pairing)> {
        self.steps.iter().enumerate().rev().filter_map(|(depth, step)| match step {
            Step::Element(element) if element.label.is_some() => {
                element.pairing.as_ref().map(|pairing| (path_of(&self.steps[depth..]), pairing))
            }
            _ => None,
        })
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
        self.outer_steps().filter_map(|step| if let Step::Key(key) = step { Some(&**key) } else { None })
    }

    fn outer_steps(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().rev().take_while(|step| !matches!(step, Step::Document))
    }

    fn has(&self, side: Side) -> bool {
        if side == Side::Old { self.has_old } else { self.has_new }
    }

    fn location(&self, side: Side) -> Option<Path> {
        let segments = self.outer_steps().filter_map(|step| match step {
            Step::Key(key) => Some(Segment::key(key)),
            _ => step.index(side).map(|index| Segment::Index(index as i64)),
        });
        self.has(side).then(|| segments.collect())
    }

    fn pointer(&self, side: Side) -> Option<String> {
        let mut pointer = self.has(side).then(|| String::with_capacity(24 * self.steps.len()))?;
        for step in self.outer_steps() {
            match (step, step.index(side)) {
                (Step::Wrapper(is_wrapped), _) if is_wrapped[side] => pointer.push_str("/value"),
                (Step::Key(key), _) if key.bytes().any(|byte| byte == b'~' || byte == b'/') => {
                    pointer.extend(["/", &key.replace('~', "~0").replace('/', "~1")]);
                }
                (Step::Key(key), _) => pointer.extend(["/", key]),
                (_, Some(0)) => pointer.push_str("/0"),
                (_, Some(index)) => write!(pointer, "/{index}").expect("a String takes any text"),
                (_, None) => {}
            }
        }
        Some(pointer)
    }
}

impl Step {
    fn index(&self, side: Side) -> Option<usize> {
        let Self::Element(element) = self else { return None };
        if side == Side::Old { element.old } else { element.new }
    }
}

fn path_of(steps: &[Step]) -> Path {
    let segments = steps.iter().rev().filter_map(|step| match step {
        Step::Key(key) => Some(Segment::key(key)),
        Step::Element(element) => element.label.clone(),
        Step::Document | Step::Wrapper(..) => None,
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

/// A difference that a rule set aside.
#[derive(Clone, Debug)]
pub struct SetAside {
    pub(crate) reason: Reason,
    pub(crate) rule: Option<Arc<str>>,
    pub(crate) difference: Change,
}

impl SetAside {
    /// The rule.
    pub fn reason(&self) -> Reason {
        self.reason
    }

    /// For [`Reason::Ignored`], which ignore rule it was.
    pub fn rule(&self) -> Option<&str> {
        self.rule.as_deref()
    }

    /// The difference.
    pub fn difference(&self) -> &Change {
        &self.difference
    }
}

/// The real changes between two values, and what was set aside.
#[derive(Clone, Debug, Default)]
pub struct Diff {
    pub(crate) changes: Vec<Change>,
    pub(crate) set_aside: Vec<SetAside>,
    pub(crate) counts: [usize; Reason::ALL.len()],
}

impl Diff {
    /// The real changes. Their order does not depend on the order of any set.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// Each difference that was set aside. Empty unless [`Options::explain`](crate::Options::explain) is on.
    pub fn set_aside(&self) -> &[SetAside] {
        &self.set_aside
    }

    /// How many differences this rule set aside.
    pub fn count(&self, reason: Reason) -> usize {
        self.counts[reason as usize]
    }

    /// The rules that set anything aside, with how much.
    pub fn counts(&self) -> impl Iterator<Item = (Reason, usize)> {
        Reason::ALL.into_iter().zip(self.counts).filter(|entry| entry.1 > 0)
    }
}
