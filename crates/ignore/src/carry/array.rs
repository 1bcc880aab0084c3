//! Carrying between the elements of two arrays: across a key or equality, and then by index.

use setwise_match::{Alignment, Both, Pair, Pairing, Position, Tie};
use setwise_model::{Builder, Kind, Value, ValueError, ValueRef};

use super::place::{Place, Step};
use super::selected::Selected;
use super::{Merge, Outcome};
use crate::{Skip, SkipReason, SuggestedKey};

/// With more rivals than this, an element is ambiguous without asking what each would give.
const MAX_RIVALS: usize = 16;

/// Two arrays at one place. A value that is no array stands bare for the array of only itself.
pub(super) struct Arrays<'a, 'v> {
    pub(super) at: &'a Position<'a>,
    place: &'a Place<'a>,
    pub(super) alignment: Alignment<'a, 'v>,
    pub(super) old: Vec<ValueRef<'v>>,
    pub(super) new: Vec<ValueRef<'v>>,
    old_is_bare: bool,
    new_is_bare: bool,
}

/// What carrying does to one new element.
#[derive(Default)]
struct Element {
    changed: Option<Value>,
    merge: Merge,
}

/// A pair that would change a value, and may not.
struct Doubtful<'p> {
    pair: &'p Pair,
    tie: Tie,
}

impl Merge {
    pub(super) fn array(
        &mut self,
        old: ValueRef<'_>,
        new: ValueRef<'_>,
        at: &Position<'_>,
        place: &Place<'_>,
    ) -> Outcome {
        let arrays = Arrays {
            at,
            place,
            alignment: at.align(old, new),
            old: elements_of(old),
            new: elements_of(new),
            old_is_bare: old.kind() != Kind::Array,
            new_is_bare: new.kind() != Kind::Array,
        };
        let mut elements: Vec<_> = arrays.new.iter().map(|_| Element::default()).collect();
        let mut doubtful = Vec::new();
        let selected = Selected::among(&arrays);
        for &Both { old, new } in &selected.same {
            elements[new] = arrays.trial(old, new, arrays.new[new])?;
        }
        for &(pair, tie) in &selected.other_pairs {
            let element = arrays.trial(pair.old_index(), pair.new_index(), arrays.new[pair.new_index()])?;
            if element.changed.is_none() || tie.carries() || arrays.rivals_agree(pair, &element)? {
                elements[pair.new_index()] = element;
            } else {
                doubtful.push(Doubtful { pair, tie });
            }
        }
        let doubtful = arrays.those_that_matter(doubtful)?;
        if !at.is_set() {
            for (index, element) in elements.iter_mut().enumerate().take(arrays.old.len()) {
                arrays.carry_by_index(index, element)?;
            }
        }

        let mut results = Vec::new();
        for element in elements {
            results.push(element.changed);
            self.adopt(element.merge);
        }
        self.skip_doubtful(&arrays, &doubtful, &results)?;
        self.skip_left_over(&arrays, &selected);
        let mut additions = Vec::new();
        if place.only_selected {
            additions = self.take_selected(&arrays, &selected)?;
        }
        if additions.is_empty() && (arrays.new_is_bare || results.iter().all(Option::is_none)) {
            return Ok(results.pop().flatten());
        }
        let mut builder = Builder::new();
        builder.marks_of(new).begin_array();
        let mut additions = additions.iter().peekable();
        for (index, (&element, changed)) in arrays.new.iter().zip(&results).enumerate() {
            while let Some(added) = additions.next_if(|added| added.before == index) {
                builder.value(added.element.view());
            }
            builder.value(changed.as_ref().map_or(element, Value::view));
        }
        additions.for_each(|added| builder.value(added.element.view()));
        builder.end();
        builder.finish().map(Some)
    }

    /// Notes the pairs that carry nothing, unless an index has brought their values over anyway.
    fn skip_doubtful(
        &mut self,
        arrays: &Arrays<'_, '_>,
        doubtful: &[Doubtful<'_>],
        results: &[Option<Value>],
    ) -> Result<(), ValueError> {
        if doubtful.is_empty() {
            return Ok(());
        }
        let key = arrays.suggest_key(&doubtful.iter().map(|doubtful| doubtful.pair).collect::<Vec<_>>());
        for &Doubtful { pair, tie } in doubtful {
            let (old, new) = (pair.old_index(), pair.new_index());
            let so_far = results[new].as_ref().map_or(arrays.new[new], Value::view);
            let Some(missed) = arrays.trial(old, new, so_far)?.merge.carries.into_iter().next() else {
                continue;
            };
            let has_rival = pair.is_contested() || pair.rivals().iter().any(|&rival| rival != old);
            let place = arrays.place_of(Some(old), Some(new));
            self.skips.push(Skip {
                reason: match tie {
                    Tie::DifferentKeys => SkipReason::Renamed,
                    _ if has_rival => SkipReason::Ambiguous,
                    _ => SkipReason::Unsure,
                },
                rule: Some(missed.rule),
                from: Some(place.old_pointer()),
                at: place.new_pointer(),
                key: key.clone(),
            });
        }
        Ok(())
    }

    /// Notes the old elements whose values reached no new element.
    fn skip_left_over(&mut self, arrays: &Arrays<'_, '_>, selected: &Selected<'_>) {
        for (index, &element) in arrays.old.iter().enumerate() {
            let place = arrays.place_of(Some(index), None);
            let by_index = arrays.at.index(index);
            if !arrays.at.is_set() && by_index.has_rules() {
                if index >= arrays.new.len() {
                    self.skip_stranded(SkipReason::NoPlace, element, &by_index, &place, arrays.place);
                }
            } else if selected.partners[index].is_none() {
                let at = arrays.alignment.position(Some(index), None);
                if arrays.place.only_selected && at.selected_by().is_some() {
                    continue;
                }
                self.skip_stranded(SkipReason::NoPartner, element, &at, &place, arrays.place);
            }
        }
    }
}

impl Arrays<'_, '_> {
    /// What the old element at one index would do to `element`, which stands at the other.
    fn trial(&self, old: usize, new: usize, element: ValueRef<'_>) -> Result<Element, ValueError> {
        let mut merge = Merge::default();
        let mut at = self.alignment.position(Some(old), Some(new));
        // Only what an element is now makes it somebody else's, and not what the new side would make of it.
        if at.selected_by().is_some() {
            at = self.alignment.position(Some(old), None);
        }
        let changed = merge.value(self.old[old], element, &at, &self.place_of(Some(old), Some(new)))?;
        Ok(Element { changed, merge })
    }

    /// Whether the new element surely is one of several old ones, all of which would give it the same.
    fn rivals_agree(&self, pair: &Pair, chosen: &Element) -> Result<bool, ValueError> {
        if *pair.pairing() != Pairing::Equal || pair.is_contested() || pair.rivals().len() > MAX_RIVALS {
            return Ok(false);
        }
        for &rival in pair.rivals() {
            if self.trial(rival, pair.new_index(), self.new[pair.new_index()])?.changed != chosen.changed {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Leaves out each pair whose new element has the values of its partner, or of a rival that no other has taken.
    fn those_that_matter<'p>(&self, doubtful: Vec<Doubtful<'p>>) -> Result<Vec<Doubtful<'p>>, ValueError> {
        let mut is_taken = vec![false; self.old.len()];
        for pair in self.alignment.pairs() {
            is_taken[pair.old_index()] = true;
        }
        for doubt in &doubtful {
            is_taken[doubt.pair.old_index()] = false;
        }
        let mut mattering = Vec::new();
        'doubts: for doubt in doubtful {
            let (partner, rivals) = (doubt.pair.old_index(), doubt.pair.rivals());
            for &old in [partner].iter().chain(rivals.iter().take(MAX_RIVALS)) {
                if !is_taken[old] && !self.would_change(old, doubt.pair.new_index())? {
                    is_taken[old] = true;
                    continue 'doubts;
                }
            }
            mattering.push(doubt);
        }
        Ok(mattering)
    }

    /// Whether the old element would give the new one more than another spelling of what it has.
    fn would_change(&self, old: usize, new: usize) -> Result<bool, ValueError> {
        let at = self.alignment.position(Some(old), Some(new));
        let changed = self.trial(old, new, self.new[new])?.changed;
        Ok(changed.is_some_and(|changed| !at.is_equivalent(changed.view(), self.new[new])))
    }

    /// Applies the rules that name this index of a list. They overrule those that follow the pairing.
    fn carry_by_index(&self, index: usize, element: &mut Element) -> Result<(), ValueError> {
        let is_one_object = |side: &[ValueRef<'_>]| matches!(side, [only] if only.kind() == Kind::Object);
        let is_block = is_one_object(&self.old) && is_one_object(&self.new);
        let at = if is_block { self.at.only_element() } else { self.at.index(index) };
        if !at.has_rules() {
            return Ok(());
        }
        let so_far = element.changed.as_ref().map_or(self.new[index], Value::view);
        let mut merge = Merge::default();
        if let Some(changed) =
            merge.value(self.old[index], so_far, &at, &self.place_of(Some(index), Some(index)))?
        {
            for carry in &merge.carries {
                let inside = format!("{}/", carry.to);
                element
                    .merge
                    .carries
                    .retain(|earlier| earlier.to != carry.to && !earlier.to.starts_with(&inside));
            }
            element.changed = Some(changed);
        }
        merge.skips.retain(|skip| !element.merge.skips.contains(skip));
        element.merge.adopt(merge);
        Ok(())
    }

    fn suggest_key(&self, pairs: &[&Pair]) -> Option<SuggestedKey> {
        let path = self.place.path()?;
        if let Some(fields) = self.alignment.settling_key(pairs) {
            return Some(SuggestedKey { path, fields, confirms: true });
        }
        Some(SuggestedKey { path, fields: self.alignment.separating_key(pairs.first()?)?, confirms: false })
    }

    pub(super) fn place_of(&self, old: Option<usize>, new: Option<usize>) -> Place<'_> {
        self.place.step(Step::Element {
            old: if self.old_is_bare { None } else { old },
            new: if self.new_is_bare { None } else { new },
            is_block: self.at.schema().is_some_and(|schema| schema.is_single()),
        })
    }
}

fn elements_of(array: ValueRef<'_>) -> Vec<ValueRef<'_>> {
    if array.kind() == Kind::Array { array.children().collect() } else { vec![array] }
}
