//! An element as a bag of leaves: each scalar or empty block in it, with its path. Indexes are no part of a path.

use foldhash::HashMap;
use setwise_model::{Kind, Mark, Value, ValueRef};

use super::grade::{Grade, echoes};
use super::names::{Role, is_coordinate, range_of};
use crate::Position;
use crate::fingerprint::{hash, mix, scalar};
use crate::side::Side;

/// The path of the element itself.
const ROOT: u64 = 0;
/// These bits of a path's hash stand for the element's own field that it leads through. So sorting
/// leaves by path puts those of one field together.
const FIELD_BITS: u64 = u64::MAX << 32;
/// No value nests deeper. A longer chain of parents could only be a circle of colliding hashes.
const MAX_ANCESTORS: usize = Value::MAX_DEPTH + 1;

#[derive(Clone, Copy, Debug)]
pub(super) struct Leaf {
    pub(super) path: u64,
    /// The hash of the path and the value together.
    pub(super) id: u64,
    pub(super) grade: Grade,
    pub(super) is_block: bool,
    /// Whether it stands in one of the element's own fields, and not in a block below one.
    pub(super) is_direct: bool,
    /// It can agree, but no difference in it counts: a `0` or `false` that the provider may have written for
    /// nothing, a value that is made from the element's name and changes with it, or where the element is drawn.
    pub(super) never_differs: bool,
    /// In how many elements the census found it, on the side that has it more often. Narrow, since a large
    /// set has millions of leaves.
    pub(super) count: u16,
    pub(super) spread: Spread,
}

impl Leaf {
    /// Equal for the leaves under one of the element's own fields. The two ends of a range are one field.
    pub(super) fn field(&self) -> u64 {
        self.path & FIELD_BITS
    }
}

/// Where else a leaf occurs in the two arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Spread {
    /// Only one side has it.
    OneSided,
    /// Each side has it in exactly one element.
    Unique,
    Shared,
    /// Most elements have it, so it is boilerplate.
    Common,
}

#[derive(Debug, Default)]
pub(super) struct Bag {
    /// Sorted by path and id, without repeats.
    pub(super) leaves: Vec<Leaf>,
    /// The paths at which the element is unknown or sealed.
    unreadable: Box<[u64]>,
}

impl Bag {
    /// The leaves of each path.
    pub(super) fn paths(&self) -> impl Iterator<Item = &[Leaf]> {
        self.leaves.chunk_by(|a, b| a.path == b.path)
    }
}

/// Makes the bags of one array's elements.
#[derive(Default)]
pub(super) struct Collector<'k> {
    /// The fields that name an element.
    key: &'k [String],
    /// Each path's parent. Kept only if some element has an unknown, which covers the paths below it.
    parents: Option<HashMap<u64, u64>>,
    /// Whether each element is only a wrapper around one block, whose fields then count as the element's own.
    unwraps: bool,
    /// The leaves of the bag in the making. The bag gets a copy with no room to spare.
    leaves: Vec<Leaf>,
    /// By the hash of its name. The elements of an array have mostly the same few fields.
    own_fields: HashMap<u64, OwnField>,
}

/// What the name of one of an element's own fields says.
#[derive(Clone, Copy)]
struct OwnField {
    /// The hash of the name, or of what the two ends of a range have in common.
    group: u64,
    role: Role,
    is_in_key: bool,
}

/// One bag in the making.
struct Filling<'f> {
    unreadable: Vec<u64>,
    side: Side,
    element_name: &'f str,
    /// How many leaves and unknowns so far are surely something.
    substance: usize,
}

/// Where in its element a value stands.
#[derive(Clone, Copy)]
struct Within {
    path: u64,
    /// How many objects are around the value, the element included.
    depth: u8,
    /// The element's own field, unless an object lies between that and the value.
    field: Option<OwnField>,
}

impl<'k> Collector<'k> {
    pub(super) fn new(key: &'k [String], parents: Option<HashMap<u64, u64>>, unwraps: bool) -> Self {
        Self { key, parents, unwraps, ..Self::default() }
    }

    pub(super) fn bag(&mut self, at: &Position<'_>, element: ValueRef<'_>, side: Side) -> Bag {
        let element_name = self.key.iter().find_map(|field| element.get(field)?.as_str()).unwrap_or_default();
        let mut filling = Filling { unreadable: Vec::new(), side, element_name, substance: 0 };
        self.leaves.clear();
        self.collect(&mut filling, at, element, Within { path: ROOT, depth: 0, field: None });
        self.leaves.sort_unstable_by_key(|leaf| u128::from(leaf.path) << 64 | u128::from(leaf.id));
        self.leaves.dedup_by_key(|leaf| leaf.id);
        Bag { leaves: self.leaves.clone(), unreadable: filling.unreadable.into() }
    }

    /// Whether `path` lies at or below a place where the bag is unknown or sealed.
    #[inline]
    pub(super) fn is_unreadable(&self, bag: &Bag, path: u64) -> bool {
        let Some(parents) = &self.parents else { return false };
        let ancestors = std::iter::successors(Some(path), |path| parents.get(path).copied());
        !bag.unreadable.is_empty() && ancestors.take(MAX_ANCESTORS).any(|path| bag.unreadable.contains(&path))
    }

    fn collect(&mut self, into: &mut Filling<'_>, at: &Position<'_>, value: ValueRef<'_>, within: Within) {
        match value.kind() {
            Kind::Unknown | Kind::Sealed => {
                into.unreadable.push(within.path);
                into.substance += 1;
            }
            Kind::Array => {
                for (at, element) in at.elements(value, into.side) {
                    if at.ignored_by().is_none() {
                        self.collect(into, &at, element, within);
                    }
                }
            }
            Kind::Object => {
                let before = into.substance;
                at.identifying_members(value, |at, member| {
                    // Even where an empty string is data, it tells no more than a field that is left out.
                    if member.as_str() == Some("") {
                        return;
                    }
                    let inner = self.step(within, member);
                    // Most members are scalars, and this spares them a call.
                    if matches!(member.kind(), Kind::String | Kind::Number | Kind::Bool) {
                        self.add_leaf(into, at, member, inner);
                    } else {
                        self.collect(into, at, member, inner);
                    }
                });
                // A block with nothing in it, such as `allow {}`, is a leaf itself.
                if within.path != ROOT && into.substance == before {
                    self.add_leaf(into, at, value, Within { field: None, ..within });
                }
            }
            _ => self.add_leaf(into, at, value, within),
        }
    }

    #[inline(always)]
    fn step(&mut self, parent: Within, member: ValueRef<'_>) -> Within {
        let name = member.key_hash();
        let mut field = None;
        if parent.depth <= u8::from(self.unwraps) {
            field = Some(match self.own_fields.get(&name) {
                Some(field) => *field,
                None => self.add_own_field(name, member.key()),
            });
        }
        let through = field.map_or(parent.path, |field| mix(parent.path, field.group));
        let path = (through & FIELD_BITS) | (mix(parent.path, name) & !FIELD_BITS);
        if let Some(parents) = &mut self.parents {
            parents.insert(path, parent.path);
        }
        Within { path, depth: parent.depth + 1, field }
    }

    #[cold]
    fn add_own_field(&mut self, name: u64, key: &str) -> OwnField {
        let is_in_key = self.key.iter().any(|part| part == key);
        let field = OwnField { group: range_of(key).map_or(name, hash), role: Role::of(key), is_in_key };
        self.own_fields.insert(name, field);
        field
    }

    #[inline(always)]
    fn add_leaf(&mut self, into: &mut Filling<'_>, at: &Position<'_>, value: ValueRef<'_>, within: Within) {
        let is_name = within.field.is_some_and(|field| field.is_in_key);
        let is_echo = !is_name && value.as_str().is_some_and(|text| echoes(text, into.element_name));
        let grade = match within.field {
            _ if is_name => Grade::Name,
            _ if is_echo => Grade::Flag,
            Some(field) => Grade::in_role(field.role, value),
            None => Grade::nested(value),
        };
        let content = if value.kind() == Kind::String {
            at.scalar_fingerprint(value, into.side)
        } else {
            scalar(value)
        };
        let may_be_unset = at.is_legacy_zero(value);
        into.substance += usize::from(!may_be_unset);
        self.leaves.push(Leaf {
            path: within.path,
            id: mix(within.path, content),
            grade,
            is_block: value.kind() == Kind::Object,
            is_direct: within.field.is_some(),
            never_differs: may_be_unset
                || is_echo
                || value.kind() == Kind::Number && is_coordinate(value.key()),
            count: 0,
            spread: Spread::OneSided,
        });
    }
}

/// Whether anything inside is unknown or sealed.
pub(super) fn has_unreadable_parts(value: ValueRef<'_>) -> bool {
    value.contains_unknown()
        || value.contains(Mark::Sensitive) && value.descendants().any(|part| part.kind() == Kind::Sealed)
}
