//! Where the walk is in the old and the new value.

use std::fmt::Write;

use setwise_model::pointer_token;
use setwise_paths::{Path, Segment};

#[derive(Clone, Copy)]
pub(super) enum Step<'p> {
    Member(&'p str),
    /// An index is missing on a side that lacks the element, or has it bare in place of its array.
    Element {
        old: Option<usize>,
        new: Option<usize>,
        is_block: bool,
    },
    /// Into the document that a string holds.
    Document,
    /// Into a secret, whose keys are secret too.
    Secret,
}

/// The steps from the root. Text is built only for a place that is reported.
#[derive(Clone, Copy, Default)]
pub(super) struct Place<'p> {
    last: Option<(&'p Place<'p>, Step<'p>)>,
    /// Whether a value around this place is marked sensitive, on each side.
    pub(super) old_is_secret: bool,
    pub(super) new_is_secret: bool,
    /// Whether the walk is for selected elements and keys alone. Those that only the old value has are then added.
    pub(super) only_selected: bool,
}

impl<'p> Place<'p> {
    pub(super) fn for_selected() -> Self {
        Self { only_selected: true, ..Self::default() }
    }

    pub(super) fn step(&'p self, step: Step<'p>) -> Self {
        Self { last: Some((self, step)), ..*self }
    }

    /// Whether a value that is carried here would otherwise lose its secrecy.
    pub(super) fn leaves_a_secret(&self) -> bool {
        self.old_is_secret && !self.new_is_secret
    }

    pub(super) fn old_pointer(&self) -> String {
        self.pointer(|old, _| old)
    }

    pub(super) fn new_pointer(&self) -> String {
        self.pointer(|_, new| new)
    }

    /// The path to this place in every element around it. `None` inside a secret.
    pub(super) fn path(&self) -> Option<Path> {
        let mut segments = Vec::new();
        for step in self.steps() {
            match step {
                Step::Member(key) => segments.push(Segment::key(key)),
                Step::Element { is_block: false, .. } => segments.push(Segment::Wildcard),
                Step::Element { is_block: true, .. } | Step::Document => {}
                Step::Secret => return None,
            }
        }
        Some(segments.into_iter().collect())
    }

    fn pointer(&self, index_of: impl Fn(Option<usize>, Option<usize>) -> Option<usize>) -> String {
        let mut pointer = String::new();
        for step in self.steps() {
            match step {
                Step::Member(key) => pointer.extend(["/", &pointer_token(key)]),
                Step::Element { old, new, .. } => {
                    if let Some(index) = index_of(old, new) {
                        write!(pointer, "/{index}").expect("a String takes any text");
                    }
                }
                Step::Document | Step::Secret => break,
            }
        }
        pointer
    }

    /// Outermost first.
    fn steps(&self) -> Vec<Step<'p>> {
        let mut steps = Vec::new();
        let mut place = self;
        while let Some((parent, step)) = place.last {
            steps.push(step);
            place = parent;
        }
        steps.reverse();
        steps
    }
}
