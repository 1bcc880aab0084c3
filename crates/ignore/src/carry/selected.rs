//! Elements and keys that a path ends at with a selector or a glob. They belong to somebody else, and stay as they exist.

use std::sync::Arc;

use setwise_match::{Both, Pair, Pairing, Position, Selection, Tie};
use setwise_model::{Value, ValueError, ValueRef};

use super::Merge;
use super::array::Arrays;
use crate::Addition;

/// The pairs of two arrays, once selected elements have been kept from those that only happen to face them.
pub(super) struct Selected<'p> {
    /// The selected elements that both sides have.
    pub(super) same: Vec<Both<usize>>,
    /// The pairs that carry, or raise a doubt, as any other does.
    pub(super) other_pairs: Vec<(&'p Pair, Tie)>,
    /// For each old element, the new one that it is taken for.
    pub(super) partners: Vec<Option<usize>>,
}

/// An old element that goes into the new array.
pub(super) struct Added {
    /// The index of the new element that it stands before.
    pub(super) before: usize,
    pub(super) element: Value,
}

impl<'p> Selected<'p> {
    pub(super) fn among(arrays: &'p Arrays<'_, '_>) -> Self {
        let alignment = &arrays.alignment;
        let rules = Both {
            old: (0..arrays.old.len())
                .map(|index| alignment.position(Some(index), None).selected_by())
                .collect::<Vec<_>>(),
            new: (0..arrays.new.len())
                .map(|index| alignment.position(None, Some(index)).selected_by())
                .collect(),
        };
        let mut selected =
            Self { same: Vec::new(), other_pairs: Vec::new(), partners: vec![None; arrays.old.len()] };
        let mut is_settled = vec![false; arrays.new.len()];
        let mut in_doubt = Vec::new();
        for (pair, tie) in alignment.pairs().iter().zip(alignment.ties()) {
            let (old, new) = (pair.old_index(), pair.new_index());
            // Its place in a list does not make a selected element the one that the new side has there.
            let only_faces = *pair.pairing() == Pairing::Position
                && matches!(tie, Tie::Equality | Tie::Likeness)
                && arrays.old[old] != arrays.new[new];
            if rules.old[old].is_some() && *pair.pairing() != Pairing::Equal && (only_faces || !tie.carries())
            {
                if tie != Tie::DifferentKeys
                    && rules.new[new].is_some()
                    && arrays.new[new].children().len() > 0
                {
                    in_doubt.push((pair, Tie::Likeness));
                }
            } else if tie.carries() {
                selected.add_pair(pair, tie);
                is_settled[new] = true;
            } else {
                in_doubt.push((pair, tie));
            }
        }

        // A selector that fits one element on each side names it, as a key would.
        for (old, rule) in rules.old.iter().enumerate() {
            if let (Some((rule, Selection::Exact)), None) = (rule, selected.partners[old])
                && only_one_under(&rules.old, rule).is_some()
                && let Some(new) = only_one_under(&rules.new, rule)
                && !is_settled[new]
                && !alignment.have_different_keys(old, new)
            {
                selected.same.push(Both { old, new });
                selected.partners[old] = Some(new);
                is_settled[new] = true;
            }
        }
        for (pair, tie) in in_doubt {
            if selected.partners[pair.old_index()].is_none() && !is_settled[pair.new_index()] {
                selected.add_pair(pair, tie);
            }
        }
        selected.other_pairs.sort_by_key(|(pair, _)| pair.new_index());
        selected
    }

    fn add_pair(&mut self, pair: &'p Pair, tie: Tie) {
        self.other_pairs.push((pair, tie));
        self.partners[pair.old_index()] = Some(pair.new_index());
    }
}

/// The index of the element that this rule selects, if it selects just one.
fn only_one_under(rules: &[Option<(&Arc<str>, Selection)>], rule: &Arc<str>) -> Option<usize> {
    let mut found = (0..rules.len()).filter(|&index| rules[index].is_some_and(|(other, _)| other == rule));
    found.next().filter(|_| found.next().is_none())
}

impl Merge {
    /// The selected elements that only the old array has, in the order in which they go into the new one.
    pub(super) fn take_selected(
        &mut self,
        arrays: &Arrays<'_, '_>,
        selected: &Selected<'_>,
    ) -> Result<Vec<Added>, ValueError> {
        let mut additions = Vec::new();
        let mut before = 0;
        for (index, &element) in arrays.old.iter().enumerate() {
            if let Some(partner) = selected.partners[index] {
                before = partner + 1;
                continue;
            }
            let Some((rule, _)) = arrays.alignment.position(Some(index), None).selected_by() else {
                continue;
            };
            let Some(element) =
                self.take(element, None, rule, &arrays.place_of(Some(index), Some(before)))?
            else {
                continue;
            };
            let moves_others =
                before < arrays.new.len() && !arrays.at.is_set() && !arrays.at.is_in_document();
            if let Some(carry) = self.carries.last_mut() {
                carry.addition = Some(if moves_others { Addition::InFront } else { Addition::Beside });
            }
            additions.push(Added { before, element });
        }
        additions.sort_by_key(|added| added.before);
        Ok(additions)
    }
}

/// Whether a glob selects the member here. A key that is spelled out is a field like any other.
pub(super) fn is_selected_key(member: &Position<'_>) -> bool {
    matches!(member.selected_by(), Some((_, Selection::Pattern)))
}

/// Whether an object of which no schema is known has such a member, and so is a map.
pub(super) fn has_selected_key(object: ValueRef<'_>, at: &Position<'_>) -> bool {
    at.schema().is_none() && object.children().any(|member| is_selected_key(&at.member(member.key())))
}

/// Whether a collection that the new side leaves out stays as it is. To give it some elements would remove the rest.
pub(super) fn is_left_to_others(collection: &Position<'_>) -> bool {
    collection.field().is_some_and(|field| field.is_computed())
}
