//! Leaves a covered value unknown where only the second plan can tell which element it comes from.

use setwise_diff::Position;
use setwise_model::{Builder, Kind, Shape, Value, ValueError, ValueRef, is_unset};

use super::build;

/// Copies the carried value, with an unknown wherever the second plan could carry something else.
#[derive(Default)]
pub(super) struct Opener {
    pub(super) has_opened: bool,
}

impl Opener {
    pub(super) fn open(
        &mut self,
        existing: &Value,
        wanted: &Value,
        carried: &Value,
        root: Position<'_>,
    ) -> Result<Value, ValueError> {
        let sources = vec![Source { value: Some(existing.view()), at: root, is_open: false }];
        build(|out| self.write(out, wanted.view(), carried.view(), sources))
    }

    fn write<'a>(
        &mut self,
        out: &mut Builder,
        wanted: ValueRef<'a>,
        carried: ValueRef<'a>,
        mut sources: Vec<Source<'a>>,
    ) {
        sources.retain(|source| source.at.has_rules() && (source.is_open || carried.contains_unknown()));
        if sources.is_empty()
            || sources.iter().any(|source| !source.is_open && source.at.ignored_by().is_some())
        {
            return out.value(carried);
        }
        if sources.iter().any(|source| source.is_open && may_replace(source, wanted)) {
            self.has_opened = true;
            return out.unknown();
        }
        match (wanted.kind(), carried.kind()) {
            (Kind::Object, Kind::Object) => out.map(carried, |out, member| {
                let inner = sources.iter().map(|source| source.member(member.key())).collect();
                self.write(out, wanted.get(member.key()).unwrap_or(member), member, inner);
            }),
            (Kind::Array, Kind::Array) => {
                let mut inner: Vec<_> = wanted.children().map(|_| Vec::new()).collect();
                for source in &sources {
                    source.add_elements(wanted, carried.contains_unknown(), &mut inner);
                }
                let mut elements = wanted.children().zip(inner);
                out.map(carried, |out, element| match elements.next() {
                    Some((wanted, inner)) => self.write(out, wanted, element, inner),
                    None => out.value(element),
                });
            }
            _ => out.value(carried),
        }
    }
}

/// Whether a carry from this source would change `wanted` in a way that no unknown inside it can stand for.
fn may_replace(source: &Source<'_>, wanted: ValueRef<'_>) -> bool {
    if source.value == Some(wanted) || is_unset(source.value) && is_unset(Some(wanted)) {
        return false;
    }
    // A path into a map can add or remove an entry, and one into a string changes the string.
    let shape = source.at.schema().map(|schema| schema.shape());
    source.at.ignored_by().is_some() || !matches!(shape, Some(Shape::Object | Shape::List | Shape::Set))
}

/// A part of the existing resource that faces a part of the wanted one.
struct Source<'a> {
    /// `None` if the existing resource has nothing there.
    value: Option<ValueRef<'a>>,
    at: Position<'a>,
    /// Whether only the second plan can tell if the two really belong together.
    is_open: bool,
}

impl<'a> Source<'a> {
    fn member(&self, key: &str) -> Self {
        Self {
            value: self.value.and_then(|value| value.get(key)),
            at: self.at.member(key),
            is_open: self.is_open,
        }
    }

    /// Adds this array's elements to the sources of each element of `wanted`.
    ///
    /// If the array `has_unknowns`, an element that no key or equality ties yet may turn out to be any that is left.
    ///
    /// An unknown could also turn out a twin of an element that has an equal partner, and put that pair in
    /// doubt. Allowing for it would make every kept value unknown; as it is, that doubt stops the resource
    /// in the second plan.
    fn add_elements(&self, wanted: ValueRef<'a>, has_unknowns: bool, sources: &mut [Vec<Self>]) {
        let Some(existing) = self.value.filter(|value| value.kind() == Kind::Array) else { return };
        let alignment = self.at.align(existing, wanted);
        let existing: Vec<_> = existing.children().collect();
        let source = |old: usize, new: usize, is_open: bool| Self {
            value: Some(existing[old]),
            at: alignment.position(Some(old), Some(new)),
            is_open,
        };

        let mut is_taken = vec![false; existing.len()];
        let mut is_settled = vec![false; sources.len()];
        for (pair, _) in alignment.pairs().iter().zip(alignment.ties()).filter(|(_, tie)| tie.carries()) {
            let (old, new) = (pair.old_index(), pair.new_index());
            sources[new].push(source(old, new, self.is_open));
            is_taken[old] = true;
            is_settled[new] = true;
        }
        // A rule that names an index of a list needs no pairing.
        if !self.at.is_set() {
            let is_block = existing.len() == 1 && sources.len() == 1;
            for (index, (&old, sources)) in existing.iter().zip(sources.iter_mut()).enumerate() {
                let at = if is_block && old.kind() == Kind::Object {
                    self.at.only_element()
                } else {
                    self.at.index(index)
                };
                sources.push(Self { value: Some(old), at, is_open: self.is_open });
            }
        }
        if !has_unknowns {
            return;
        }
        for new in (0..sources.len()).filter(|&new| !is_settled[new]) {
            for old in (0..existing.len()).filter(|&old| !is_taken[old]) {
                sources[new].push(source(old, new, true));
            }
        }
    }
}
