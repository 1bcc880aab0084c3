//! Two objects, member by member.

use foldhash::HashMap;
use setwise_match::Both;
use setwise_model::{Kind, SchemaRef, ValueRef};

use super::Scrutiny;
use super::finding::Verdict;
use super::terraform::{self, Lifetime};
use super::walker::{Scope, Walker};
use super::{twins, yaml};
use crate::change::{SecretKey, Step};
use crate::{Change, ChangeKind, Position, Reason};

/// What each side has at one place.
type Values<'v> = Both<Option<ValueRef<'v>>>;

impl Walker<'_> {
    pub(super) fn object(&mut self, old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>, at: &Position<'_>) {
        let objects = Both { old, new };
        if let (Some(old), Some(new)) = (old, new) {
            if let Some(twins) = at.schema().and_then(SchemaRef::twins)
                && !at.options().is_strict()
                && let Some(rest) = twins::without_moved(Both { old, new }, twins)
            {
                self.record_with(Verdict::Aside(Reason::Spelling), at, |_| {
                    Change::without_values(ChangeKind::Move)
                });
                return self.object(Some(rest.old.view()), Some(rest.new.view()), at);
            }
            if has_same_keys(old, new) {
                return self.members_in_step(Both { old, new }, at);
            }
            self.saw_respelling |= at.is_in_document() && is_reordered(old, new);
        }
        for members in by_key(objects) {
            self.member(members, objects, at);
        }
    }

    /// Walks two objects that have the same keys in the same order. Only the members that differ are sorted.
    fn members_in_step(&mut self, objects: Both<ValueRef<'_>>, at: &Position<'_>) {
        let mut differing = Vec::new();
        for (old, new) in objects.old.children().zip(objects.new.children()) {
            if !self.is_untouched(old, new) || yaml::key_quotes(old, new).is_some() {
                differing.push(Both { old, new });
            }
        }
        differing.sort_unstable_by_key(|members| members.old.key());
        for members in differing {
            self.member(members.map(Some), objects.map(Some), at);
        }
    }

    fn member(&mut self, members: Values<'_>, objects: Values<'_>, parent: &Position<'_>) {
        let Both { old, new } = members;
        let Some(key) = old.or(new).map(ValueRef::key) else { return };
        let at = parent.member(key);
        let start = self.outcome.findings.len();
        if is_internal(members, &at) {
            if old != new {
                self.record(Verdict::Aside(Reason::Internal), old, new, &at);
            }
        } else if self.walk.lifetime == Lifetime::Continues && terraform::changes_by_itself(&at, objects) {
            let scope = Scope { scrutiny: Scrutiny::SeekingCause, ..self.scope.clone() };
            self.within(scope, |walker| walker.value(old, new, &at));
        } else {
            self.value(old, new, &at);
        }
        if let Some(wrapper) = terraform::wrapper(members) {
            self.unwind(start, || wrapper);
        }
        if let (Some(old), Some(new)) = (old, new)
            && let Some(hint) = yaml::key_quotes(old, new)
        {
            self.requoted_key(key, hint, &at);
        }
        let secrets = self.walk.secrets;
        self.unwind(start, || match secrets.mask_key(key, parent) {
            Some(masked) => Step::SecretKey(Box::new(SecretKey { key: key.to_owned(), masked })),
            None => Step::Key(key.into()),
        });
    }
}

/// Whether nothing but bookkeeping stands here. One side may have left the member unset.
#[inline]
fn is_internal(members: Values<'_>, at: &Position<'_>) -> bool {
    match (members.old, members.new) {
        (Some(old), Some(new)) if at.is_internal(old) => {
            at.is_internal(new) || is_unset_by_schema(new, old, at)
        }
        (Some(old), Some(new)) => is_unset_by_schema(old, new, at),
        (Some(only), None) | (None, Some(only)) => at.is_internal(only),
        (None, None) => false,
    }
}

/// Whether one side is null where the other has only what the schema calls internal. A chart that has no
/// annotations to give often writes `annotations:`, and the server then adds its own.
fn is_unset_by_schema(value: ValueRef<'_>, other: ValueRef<'_>, at: &Position<'_>) -> bool {
    value.kind() == Kind::Null && at.schema().is_some_and(|schema| schema.is_internal(other))
}

/// Whether both have the same keys in the same order, as two objects from one tool mostly do.
fn has_same_keys(old: ValueRef<'_>, new: ValueRef<'_>) -> bool {
    old.children().len() == new.children().len()
        && old.children().zip(new.children()).all(|(old, new)| old.key() == new.key())
}

fn is_reordered(old: ValueRef<'_>, new: ValueRef<'_>) -> bool {
    let places: HashMap<_, usize> = old.children().map(ValueRef::key).zip(0..).collect();
    !new.children().filter_map(|member| places.get(member.key())).is_sorted()
}

/// The members of both objects, sorted by key.
fn by_key<'v>(objects: Values<'v>) -> impl Iterator<Item = Values<'v>> {
    let Both { mut old, mut new } = objects.map(|object| {
        let mut members: Vec<_> = object.iter().flat_map(|object| object.children()).collect();
        members.sort_by_key(|member| member.key());
        members.into_iter().peekable()
    });
    std::iter::from_fn(move || {
        let key = old.peek().into_iter().chain(new.peek()).map(|member| member.key()).min()?;
        let has_key = |member: &ValueRef<'_>| member.key() == key;
        Some(Both { old: old.next_if(has_key), new: new.next_if(has_key) })
    })
}
