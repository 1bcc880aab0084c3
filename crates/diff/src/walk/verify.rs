//! How verify pairs a planned array with a later one: by which elements fit, and not by which are alike.

use setwise_match::Side;
use setwise_model::ValueRef;

use super::pulumi;
use super::walker::{Purpose, Visibility, Walker};
use crate::{Alignment, Position};

/// What is left to do with an array once it is paired.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Next {
    WalkElements,
    /// This is a probe, and it has its answer.
    Nothing,
}

impl Walker<'_> {
    pub(super) fn pair_with_plan(&mut self, alignment: &mut Alignment<'_, '_>) -> Next {
        if pulumi::may_come_back_shuffled(alignment.at()) {
            alignment.disregard_order();
        }
        if alignment.is_set() { self.pair_set(alignment) } else { self.pair_list(alignment) }
    }

    fn pair_set(&mut self, alignment: &mut Alignment<'_, '_>) -> Next {
        let surplus = alignment.pair_compatible(&|planned, later, at| self.fits(planned, later, at));
        if !self.is_probe() {
            alignment.pair_nearest(&surplus);
            return Next::WalkElements;
        }
        if leftovers(alignment).any(|at| at.ignored_by().is_none()) {
            self.purpose = Purpose::Refuted;
        }
        Next::Nothing
    }

    fn pair_list(&mut self, alignment: &mut Alignment<'_, '_>) -> Next {
        let length = alignment.values(Side::Old).len();
        if length == alignment.values(Side::New).len()
            && (0..length).all(|index| self.elements_fit(alignment, index, index))
        {
            alignment.pair_by_index();
            return if self.is_probe() { Next::Nothing } else { Next::WalkElements };
        }
        if self.is_probe() && !leftovers(alignment).any(|at| at.ignored_by().is_some()) {
            self.purpose = Purpose::Refuted;
            return Next::Nothing;
        }
        alignment.pair();
        Next::WalkElements
    }

    fn elements_fit(&self, alignment: &Alignment<'_, '_>, old: usize, new: usize) -> bool {
        let at = alignment.position(Some(old), Some(new));
        self.fits(alignment.values(Side::Old)[old], alignment.values(Side::New)[new], &at)
    }

    /// Whether the two values differ in nothing real.
    fn fits(&self, planned: ValueRef<'_>, later: ValueRef<'_>, at: &Position<'_>) -> bool {
        let mut probe =
            Walker { purpose: Purpose::Probe, trail: self.trail.clone(), ..Walker::new(self.walk) };
        probe.scope.visibility = Visibility::Hidden;
        probe.scope.scrutiny = self.scope.scrutiny;
        probe.value(Some(planned), Some(later), at);
        probe.purpose != Purpose::Refuted
    }
}

/// The positions of the elements that have no partner.
fn leftovers<'a>(alignment: &Alignment<'a, '_>) -> impl Iterator<Item = Position<'a>> {
    let removed = alignment.leftovers(Side::Old).map(|index| alignment.position(Some(index), None));
    removed.chain(alignment.leftovers(Side::New).map(|index| alignment.position(None, Some(index))))
}
