use foldhash::HashMap;
use setwise_model::{Kind, Mark, ValueRef};

use super::{Verdict, Walker};
use crate::change::Step;
use crate::side::Both;
use crate::{Position, Reason};

type Members<'v> = (Option<ValueRef<'v>>, Option<ValueRef<'v>>);

impl Walker<'_> {
    pub(super) fn object(&mut self, old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>, at: &Position<'_>) {
        if let (Some(ours), Some(theirs)) = (old, new)
            && has_same_sorted_keys(ours, theirs)
        {
            for (ours, theirs) in ours.children().zip(theirs.children()) {
                if !self.is_untouched(ours, theirs) {
                    self.member((Some(ours), Some(theirs)), (old, new), at);
                }
            }
        } else {
            self.saw_respelling |=
                at.in_document && old.zip(new).is_some_and(|(old, new)| is_reordered(old, new));
            by_key(old, new).for_each(|members| self.member(members, (old, new), at));
        }
    }

    fn member(&mut self, (old, new): Members<'_>, parents: Members<'_>, at: &Position<'_>) {
        let Some(key) = old.or(new).map(ValueRef::key) else { return };
        let (at, start) = (at.member(key), self.outcome.findings.len());
        if old.iter().chain(&new).all(|member| member.has(Mark::Incidental)) {
            if old != new {
                self.record(Verdict::Aside(Reason::Internal), old, new, &at);
            }
        } else {
            // If `tags_all` turns unknown while `tags` stays, the provider's default tags are changing.
            let source = at.field().and_then(|field| field.source()).filter(|_| !self.walk.is_replacement);
            let is_own_cause = source.is_some_and(|source| {
                let [old, new] =
                    [parents.0, parents.1].map(|parent| parent?.get(source).filter(|tags| !is_blank(*tags)));
                parents.0.is_some() && old == new
            });
            let wanted = self.walk.wants_causes;
            self.walk.wants_causes |= is_own_cause;
            self.value(old, new, &at);
            self.walk.wants_causes = wanted;
        }
        let is_wrapped =
            Both { old, new }.map(|member| member.is_some_and(|member| member.has(Mark::Wrapped)));
        if is_wrapped.old || is_wrapped.new {
            self.unwind(start, || Step::Wrapper(is_wrapped));
        }
        self.unwind(start, || Step::Key(key.into()));
    }
}

/// Terraform writes objects so, and then their members can be walked in step.
fn has_same_sorted_keys(old: ValueRef<'_>, new: ValueRef<'_>) -> bool {
    let mut previous = "";
    old.children().len() == new.children().len()
        && old
            .children()
            .zip(new.children())
            .all(|(a, b)| a.key() == b.key() && std::mem::replace(&mut previous, a.key()) <= a.key())
}

fn is_reordered(old: ValueRef<'_>, new: ValueRef<'_>) -> bool {
    let places: HashMap<_, _> = old.children().map(ValueRef::key).zip(0..).collect();
    !new.children().filter_map(|member| places.get(member.key())).is_sorted_by_key(|place: &usize| *place)
}

fn is_blank(map: ValueRef<'_>) -> bool {
    map.kind() != Kind::Unknown && map.children().len() == 0
}

/// The members of both objects, sorted by key.
fn by_key<'v>(old: Option<ValueRef<'v>>, new: Option<ValueRef<'v>>) -> impl Iterator<Item = Members<'v>> {
    let [mut old, mut new] = [old, new].map(|object| {
        let mut members: Vec<_> = object.iter().flat_map(|object| object.children()).collect();
        members.sort_by_key(|member| member.key());
        members.into_iter().peekable()
    });
    std::iter::from_fn(move || {
        let key = old.peek().into_iter().chain(new.peek()).map(|member| member.key()).min()?;
        Some((old.next_if(|member| member.key() == key), new.next_if(|member| member.key() == key)))
    })
}
