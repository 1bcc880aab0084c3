//! Counts what is set aside.

use crate::Reason;

/// How many differences each rule set aside.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tally([usize; Reason::ALL.len()]);

impl Tally {
    pub(crate) fn add(&mut self, reason: Reason) {
        self.0[reason as usize] += 1;
    }

    pub(crate) fn add_all(&mut self, other: Self) {
        for reason in Reason::ALL {
            self.0[reason as usize] += other.of(reason);
        }
    }

    pub(crate) fn of(&self, reason: Reason) -> usize {
        self.0[reason as usize]
    }

    /// The rules that set anything aside, with how much.
    pub(crate) fn entries(self) -> impl Iterator<Item = (Reason, usize)> {
        Reason::ALL.into_iter().zip(self.0).filter(|(_, count)| *count > 0)
    }
}
