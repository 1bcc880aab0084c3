//! Carries the ignored values of an old value over into a new one.

mod array;
mod document;
mod object;
mod place;
mod selected;
mod stranded;

use std::sync::Arc;

use setwise_match::{Options, Position};
use setwise_model::{Builder, Kind, Mark, Shape, Value, ValueError, ValueRef};

use self::object::function_of;
use self::place::{Place, Step};
use crate::{Carried, Carry, Skip, SkipReason};

/// Returns `new` with whatever the ignore paths of `options` cover taken from `old`.
///
/// Wildcards and selectors follow the pairing of [`setwise_match`], in which ignored fields play no part,
/// and a value crosses only a pair that a key or equality [ties](setwise_match::Tie). Likeness carries nothing.
/// An element with no partner keeps its own values, no array changes its length, and no parent is
/// created, except a schema's map that is null. An index into a list is a position on both sides.
/// If `old` is null, as in a creation, nothing is ignored.
///
/// Wherever a rule finds an old value that is not carried, [`Carried::skips`] says so.
pub fn carry_over(old: &Value, new: &Value, options: &Options) -> Carried {
    carry(old, new, options, Place::default())
}

/// Returns `new` with the elements and keys of `old` that a path ends at with a selector or a glob. Other paths carry
/// nothing here, so [`carry_over`] comes next.
///
/// So the selected elements end as `old` has them, each after its old predecessor, and all others as `new` has them.
/// A collection that `new` leaves out is made, unless its schema says that it is computed: then it is left to others.
pub fn keep_selected(old: &Value, new: &Value, options: &Options) -> Carried {
    carry(old, new, options, Place::for_selected())
}

fn carry(old: &Value, new: &Value, options: &Options, top: Place<'_>) -> Carried {
    let root = Position::root(options);
    let mut merge = Merge::default();
    let mut value = new.clone();
    if old.view().kind() != Kind::Null {
        match merge.value(old.view(), new.view(), &root, &top) {
            Ok(Some(changed)) => value = changed,
            Ok(None) => {}
            Err(_) => {
                merge = Merge::default();
                merge.skip(SkipReason::TooLarge, None, &Place::default());
            }
        }
    }
    merge.skips.dedup();
    Carried {
        #[cfg(feature = "serde")]
        marked: crate::serialize::with_marks(&value, root.schema()),
        value,
        carries: merge.carries,
        skips: merge.skips,
    }
}

/// The changed value, or `None` if the new one stays as it is. An error means that it is past a limit.
type Outcome = Result<Option<Value>, ValueError>;

/// A walk over both values along the paths of the rules, with what it has done so far.
#[derive(Default)]
struct Merge {
    carries: Vec<Carry>,
    skips: Vec<Skip>,
}

impl Merge {
    fn value(
        &mut self,
        old: ValueRef<'_>,
        new: ValueRef<'_>,
        at: &Position<'_>,
        place: &Place<'_>,
    ) -> Outcome {
        if let Some(rule) = at.ignored_by() {
            if place.only_selected && at.selected_by().is_none() {
                return Ok(None);
            }
            let is_secret = old.contains(Mark::Sensitive) || place.leaves_a_secret();
            if old.is_identical(new) && (!is_secret || new.contains(Mark::Sensitive)) {
                return Ok(None);
            }
            return self.take(old, Some(new), rule, place);
        }
        if !at.has_rules() {
            return Ok(None);
        }
        if !old.has(Mark::Sensitive) && !new.has(Mark::Sensitive) {
            return self.inside(old, new, at, place);
        }
        let mut place = place.step(Step::Secret);
        place.old_is_secret |= old.has(Mark::Sensitive);
        place.new_is_secret |= new.has(Mark::Sensitive);
        self.inside(old, new, at, &place)
    }

    /// Follows the paths that go on below this place.
    fn inside(
        &mut self,
        old: ValueRef<'_>,
        new: ValueRef<'_>,
        at: &Position<'_>,
        place: &Place<'_>,
    ) -> Outcome {
        let is_map = at.schema().is_some_and(|schema| schema.shape() == Shape::Map);
        let allows_bare = at.schema().is_some_and(|schema| schema.allows_bare_element());
        match (old.kind(), new.kind()) {
            (Kind::Object, Kind::Object) if function_of(old, at) != function_of(new, at) => {
                self.skip_stranded(SkipReason::NoPlace, old, at, place, place);
            }
            (Kind::Object, Kind::Object) => return self.object(old, new, at, place),
            (Kind::Object, Kind::Null) if is_map => return self.object(old, new, at, place),
            (Kind::Object, Kind::Null) if place.only_selected && selected::has_selected_key(old, at) => {
                return self.object(old, new, at, place);
            }
            (Kind::Array, Kind::Null) if place.only_selected && !selected::is_left_to_others(at) => {
                return self.array(old, stranded::EMPTY_ARRAY.view(), at, place);
            }
            (Kind::Null, Kind::Object) => return self.object_without_old(new, at, place),
            (Kind::Array, Kind::Array) => return self.array(old, new, at, place),
            (Kind::Array, Kind::Object) | (Kind::Object, Kind::Array) if allows_bare => {
                return self.array(old, new, at, place);
            }
            _ if old.is_identical(new) => {}
            (Kind::String, Kind::String) => return self.document(old, new, at, place),
            (Kind::Sealed, _) | (_, Kind::Sealed) => self.skip(SkipReason::Opaque, None, place),
            (_, Kind::Unknown) => self.skip_stranded(SkipReason::Opaque, old, at, place, place),
            _ => self.skip_stranded(SkipReason::NoPlace, old, at, place, place),
        }
        Ok(None)
    }

    /// The old value, to stand in place of `new` or where the new side has none.
    fn take(
        &mut self,
        old: ValueRef<'_>,
        new: Option<ValueRef<'_>>,
        rule: &Arc<str>,
        place: &Place<'_>,
    ) -> Outcome {
        if !can_replace(old, new) {
            self.skip(SkipReason::Masked, Some(rule), place);
            return Ok(None);
        }
        let old_place = place.old_pointer();
        let (from, to) = (Some(old_place.clone()), place.new_pointer());
        self.carries.push(Carry { rule: Arc::clone(rule), from, to, old_place, addition: None });
        if !place.leaves_a_secret() {
            return Ok(Some(old.to_value()));
        }
        let mut builder = Builder::new();
        builder.mark(Mark::Sensitive).value(old);
        builder.finish().map(Some)
    }

    fn skip(&mut self, reason: SkipReason, rule: Option<&Arc<str>>, place: &Place<'_>) {
        let from = Some(place.old_pointer());
        self.skips.push(Skip { reason, rule: rule.cloned(), from, at: place.new_pointer(), key: None });
    }

    /// Takes over what a trial did.
    fn adopt(&mut self, mut trial: Self) {
        self.carries.append(&mut trial.carries);
        self.skips.append(&mut trial.skips);
    }
}

/// Whether all of the old value is really there. A mask or an unknown only stands for a value, and a
/// ciphertext is of use only where the new side has one too, and so is meant for a reader with the key.
fn can_replace(old: ValueRef<'_>, new: Option<ValueRef<'_>>) -> bool {
    let is_masked = |part: ValueRef<'_>| part.as_sealed() == Some("");
    let has_ciphertext = |value: ValueRef<'_>| {
        value.descendants().any(|part| part.as_sealed().is_some_and(|ciphertext| !ciphertext.is_empty()))
    };
    if old.contains_unknown() || old.contains(Mark::PartlyMasked) || old.descendants().any(is_masked) {
        return false;
    }
    !has_ciphertext(old) || new.is_some_and(has_ciphertext)
}
