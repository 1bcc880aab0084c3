//! Old values that a rule covers, and that have nowhere to go.

use std::sync::{Arc, LazyLock};

use setwise_match::Position;
use setwise_model::{Kind, Mark, Value, ValueRef};

use super::Merge;
use super::object::hidden_by_schema;
use super::place::{Place, Step};
use crate::{Skip, SkipReason};

pub(super) static EMPTY_ARRAY: LazyLock<Value> = LazyLock::new(|| "[]".parse().expect("this is JSON"));

struct Stranded {
    rule: Arc<str>,
    pointer: String,
}

impl Merge {
    /// Notes a skip if a rule covers anything in `old`. `nearest` is the last place that the new side has.
    pub(super) fn skip_stranded(
        &mut self,
        reason: SkipReason,
        old: ValueRef<'_>,
        at: &Position<'_>,
        place: &Place<'_>,
        nearest: &Place<'_>,
    ) {
        if let Some(Stranded { rule, pointer }) = first_covered(old, at, place) {
            let at = nearest.new_pointer();
            self.skips.push(Skip { reason, rule: Some(rule), from: Some(pointer), at, key: None });
        }
    }
}

fn first_covered(old: ValueRef<'_>, at: &Position<'_>, place: &Place<'_>) -> Option<Stranded> {
    if !at.has_rules() || is_blank(old) {
        return None;
    }
    if let Some(rule) = at.ignored_by() {
        return Some(Stranded { rule: Arc::clone(rule), pointer: place.old_pointer() });
    }
    let place = if old.has(Mark::Sensitive) { place.step(Step::Secret) } else { *place };
    match old.kind() {
        Kind::Object => old.children().find_map(|member| {
            let key = member.key();
            first_covered(member, &at.member(key), &hidden_by_schema(&place.step(Step::Member(key)), at, key))
        }),
        Kind::Array => {
            let alignment = at.align(old, EMPTY_ARRAY.view());
            old.children().enumerate().find_map(|(index, element)| {
                let step = Step::Element { old: Some(index), new: None, is_block: false };
                first_covered(element, &alignment.position(Some(index), None), &place.step(step))
            })
        }
        _ => {
            let document = at.embedded(old.as_str()?)?;
            first_covered(document.view(), &at.document(), &place.step(Step::Document))
        }
    }
}

/// Whether leaving the value behind loses nothing. Providers write these for every field that is not set.
fn is_blank(value: ValueRef<'_>) -> bool {
    match value.kind() {
        Kind::Null => true,
        Kind::Array | Kind::Object => value.children().len() == 0,
        _ => value.as_str() == Some(""),
    }
}
