//! Whether two elements are the same one.
//!
//! Each of their fields casts a vote: for, if they agree in it, and against, if they differ. The vote
//! weighs by its value's [`Grade`], and a field that partly agrees splits it. The elements are likely
//! the same if the votes for outweigh those against. They surely are if most fields agree, and the lead
//! is a clear one for each field that differs.

use std::cmp::Ordering;

use super::grade::Grade;
use super::leaves::{Bag, Collector, Leaf, Spread};
use crate::side::{Both, Side};

/// Scores are thousandths.
const FULL: u32 = 1_000;
/// The head start of elements that mostly agree. Edits are more common than replacements.
const HEAD_START: u32 = 20;
/// Flags and boilerplate together count for at most this, since unrelated elements share any number of them.
const MAX_BOILERPLATE: u32 = 60;
/// Both leaving a field blank that others use is like agreeing in a flag, for this many fields.
const MAX_BLANKS: u32 = 2;
/// The vote of something outside the values: the same place in a list, or being unique in a large set.
const CIRCUMSTANCE: u32 = 50;
/// The lead that a sure pair needs for each field that differs. It doubles if no telling value agrees
/// while one differs.
const CLEAR_LEAD: u32 = 20;

/// What is known of the arrays that two elements come from.
pub(super) struct Surroundings<'k> {
    pub(super) collector: Collector<'k>,
    pub(super) is_large: bool,
    /// Whether a side has several elements, so that what never varies can be told from what agrees.
    pub(super) knows_boilerplate: bool,
    /// Whether the elements have a name or a number as their key. Then a changed rank is a renumbering, and no edit.
    pub(super) has_key: bool,
    pub(super) fields_in_use: u32,
    /// The side that is a Pulumi resource's outputs, against inputs. Its further fields are the provider's.
    pub(super) outputs: Option<Side>,
}

/// The votes on two elements.
#[derive(Clone, Copy, Default)]
pub(super) struct Evidence {
    support: u32,
    against: u32,
    /// What would be against, if the unknowns turned out to differ.
    unproven: u32,
    /// Fields in which most elements agree do not count.
    agreeing_fields: u32,
    pub(super) differing_fields: u32,
    /// The summed agreement of all the leaves that both have.
    shared: u32,
    telling_agrees: bool,
    telling_differs: bool,
    /// They differ in one field, or agree in at least as many as they differ in.
    mostly_agrees: bool,
    /// They share a value, other than a flag or a rank, that no other element has.
    pub(super) shares_unique_value: bool,
}

impl Evidence {
    pub(super) fn of(bags: Both<&Bag>, surroundings: &Surroundings<'_>) -> Self {
        let mut evidence = Self::default();
        let mut boilerplate = 0;
        let mut common = 0;
        let mut fields = 0;
        let mut lone_fields = Both::<u32>::default();
        let mut rest = bags.map(|bag| bag.leaves.as_slice());
        while let Some(field) = Field::take(&mut rest, bags, surroundings) {
            fields += 1;
            evidence.unproven += field.unproven;
            if field.shared == 0 && field.own == 0 {
                continue;
            }
            if let Some(side) = field.only_side() {
                lone_fields[side] += u32::from(surroundings.outputs != Some(side));
                evidence.telling_differs |= surroundings.outputs != Some(side) && field.best_own.is_telling();
                continue;
            }
            if !field.varies {
                common += field.support();
            } else if field.is_boilerplate {
                boilerplate += field.support();
            } else {
                evidence.support += field.support();
            }
            evidence.tally(&field, surroundings);
        }

        // One field left out and another filled in, as with a route's targets, is one edit.
        let exchanged = lone_fields.old.min(lone_fields.new);
        let surplus = lone_fields.old.abs_diff(lone_fields.new);
        // Several fields added, or several dropped, are usually one edit too, so further ones count half.
        let lone_edits_in_halves = 2 * exchanged + surplus + surplus.min(1);
        evidence.against += Grade::Setting.disagreement() * lone_edits_in_halves / 2;
        evidence.differing_fields += exchanged + surplus;

        // An element that differs in one field has only the rest to be known by, however common that is.
        let is_one_edit = evidence.differing_fields <= 1;
        boilerplate += if is_one_edit { common } else { common / 3 };
        // Where all that is telling differs, whatever agrees is boilerplate.
        if evidence.telling_differs && !evidence.telling_agrees {
            boilerplate += std::mem::take(&mut evidence.support);
        }
        if evidence.support + boilerplate > 0 {
            let blanks = surroundings.fields_in_use.saturating_sub(fields).min(MAX_BLANKS);
            boilerplate += blanks * Grade::Flag.agreement();
            evidence.agreeing_fields += blanks;
            evidence.support += boilerplate.min(MAX_BOILERPLATE);
            // Between two single elements, any agreement may be in a field that never varies.
            let has_majority =
                surroundings.knows_boilerplate && evidence.agreeing_fields >= evidence.differing_fields;
            evidence.mostly_agrees = is_one_edit || has_majority;
            if evidence.mostly_agrees {
                evidence.support += HEAD_START;
            }
        }
        if surroundings.is_large && evidence.shares_unique_value {
            evidence.support += CIRCUMSTANCE;
        }
        evidence
    }

    /// Counts a field that both elements have, apart from its support.
    fn tally(&mut self, field: &Field, surroundings: &Surroundings<'_>) {
        self.against += field.against();
        self.shared += field.shared;
        self.shares_unique_value |= field.shares_unique_value;
        self.agreeing_fields += u32::from(field.own == 0 && field.varies);
        self.telling_agrees |= field.shared > 0 && !field.is_boilerplate && field.best_shared.is_telling();
        let is_renumbering = surroundings.has_key && field.best_own == Grade::Rank;
        if field.own > 0 && !is_renumbering {
            self.differing_fields += 1;
            self.telling_differs |= field.best_own.is_telling();
        }
    }

    /// With one more vote for, from outside the values.
    pub(super) fn with_circumstance(self) -> Self {
        Self { support: self.support + CIRCUMSTANCE, ..self }
    }

    /// The share of the votes that are for. An unknown proves nothing, so a known match ranks above it.
    pub(super) fn score(&self) -> u32 {
        match self.support + self.against + self.unproven / 4 {
            0 => FULL,
            total => ((u64::from(FULL) * u64::from(self.support) / u64::from(total)) as u32).max(1),
        }
    }

    /// Whether they share more than one trivial value, such as `on`, which elements of any two names may have.
    pub(super) fn shares_enough_for_rename(&self) -> bool {
        self.shared > Grade::Label.agreement()
    }

    pub(super) fn is_likely(&self) -> bool {
        self.support > self.against || self.against + self.unproven == 0
    }

    /// Whether the pair is sure, if it has no rival.
    pub(super) fn is_convincing(&self) -> bool {
        if self.against + self.unproven == 0 {
            return true;
        }
        // An unknown may be the very value that tells the elements apart.
        let doubts = self.differing_fields + u32::from(self.unproven > 0);
        let is_unwitnessed = !self.telling_agrees && (self.telling_differs || self.unproven > 0);
        let lead = doubts * if is_unwitnessed { 2 * CLEAR_LEAD } else { CLEAR_LEAD };
        let against = if is_unwitnessed { self.against + self.unproven } else { self.against };
        self.mostly_agrees && self.support >= against + lead
    }
}

/// The leaves that two elements have under one of their own fields.
#[derive(Default)]
struct Field {
    is_present: Both<bool>,
    /// The summed agreement of the leaves that both have, and of those that only one has.
    shared: u32,
    own: u32,
    /// The disagreement of the most telling leaf that faces an unknown.
    unproven: u32,
    /// The most telling grade among the shared leaves, without boilerplate if there are others.
    best_shared: Grade,
    best_own: Grade,
    /// Whether all the shared leaves are flags or common.
    is_boilerplate: bool,
    /// Whether some shared leaf is not common.
    varies: bool,
    shares_unique_value: bool,
    differing_paths: u32,
}

impl Field {
    /// Takes the next field's leaves off the front of both sides.
    #[inline]
    fn take(rest: &mut Both<&[Leaf]>, bags: Both<&Bag>, surroundings: &Surroundings<'_>) -> Option<Self> {
        let name = rest.old.first().into_iter().chain(rest.new.first()).map(Leaf::field).min()?;
        let mut field = Self { is_boilerplate: true, ..Self::default() };
        let mut last_differing_path = None;
        loop {
            let old = rest.old.first().filter(|leaf| leaf.field() == name);
            let new = rest.new.first().filter(|leaf| leaf.field() == name);
            let (side, leaf) = match (old, new) {
                (None, None) => return Some(field),
                (Some(old), None) => (Side::Old, old),
                (None, Some(new)) => (Side::New, new),
                (Some(old), Some(new)) => match (old.path, old.id).cmp(&(new.path, new.id)) {
                    Ordering::Less => (Side::Old, old),
                    Ordering::Greater => (Side::New, new),
                    Ordering::Equal => {
                        field.add_shared(old);
                        *rest = rest.map(|leaves| &leaves[1..]);
                        continue;
                    }
                },
            };
            rest[side] = &rest[side][1..];
            field.is_present[side] = true;
            if leaf.never_differs {
                continue;
            }
            if surroundings.collector.is_unreadable(bags[side.other()], leaf.path) {
                field.unproven = field.unproven.max(leaf.grade.disagreement());
                continue;
            }
            field.own += leaf.grade.agreement();
            field.best_own = field.best_own.max(leaf.grade);
            if last_differing_path != Some(leaf.path) && !leaf.is_direct {
                last_differing_path = Some(leaf.path);
                field.differing_paths += 1;
            }
        }
    }

    #[inline]
    fn add_shared(&mut self, leaf: &Leaf) {
        self.is_present = Both { old: true, new: true };
        self.shared += leaf.grade.agreement();
        self.varies |= leaf.spread != Spread::Common;
        let is_boilerplate = leaf.grade == Grade::Flag || leaf.spread == Spread::Common;
        if is_boilerplate == self.is_boilerplate {
            self.best_shared = self.best_shared.max(leaf.grade);
        } else if !is_boilerplate {
            self.best_shared = leaf.grade;
            self.is_boilerplate = false;
        }
        self.shares_unique_value |= leaf.spread == Spread::Unique && leaf.grade > Grade::Flag;
    }

    /// The side that has the field, if the other leaves it blank.
    fn only_side(&self) -> Option<Side> {
        Side::BOTH.into_iter().find(|side| !self.is_present[side.other()])
    }

    /// Two lists of plain words often overlap by chance, so their part is taken twice over.
    fn support(&self) -> u32 {
        let support = self.part(self.best_shared.agreement(), self.shared);
        if self.best_shared.is_telling() { support } else { self.part(support, self.shared) }
    }

    /// A block that differs in many places counts for up to two fields.
    fn against(&self) -> u32 {
        let quarters = 3 + self.differing_paths.clamp(1, 5);
        let vote = self.best_own.disagreement() * quarters / 4;
        // The settings around a telling value do not make up for it.
        if self.best_own.is_telling() && !self.best_shared.is_telling() {
            vote
        } else {
            self.part(vote, self.own)
        }
    }

    /// The part of a vote that falls to the leaves of this summed weight.
    fn part(&self, vote: u32, weight: u32) -> u32 {
        // Most fields agree or differ as a whole, and dividing is slow.
        if self.shared == 0 || self.own == 0 {
            return if weight == 0 { 0 } else { vote };
        }
        (u64::from(vote) * u64::from(weight)).div_ceil(u64::from(self.shared + self.own)) as u32
    }
}
