//! A resource type as the engine sees it.
//!
//! [`setwise_model::Schema`] has what pairing needs. To do the engine's own work on a configuration, setwise
//! must also know a block from an attribute, and what is write-only.

use std::collections::BTreeMap;

use setwise_model::{Kind, ValueRef};

use super::pool::Pool;

#[derive(Debug)]
pub(super) enum Layout {
    String,
    Number,
    Bool,
    /// A dynamic value or a tuple, in which the schema names nothing.
    Any,
    Object(BTreeMap<String, Field>),
    List(Box<Layout>),
    Set(Box<Layout>),
    Map(Box<Layout>),
}

#[derive(Debug)]
pub(super) struct Field {
    pub(super) layout: Layout,
    pub(super) form: Form,
    pub(super) is_optional: bool,
    pub(super) is_computed: bool,
    pub(super) is_write_only: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    /// An attribute that the engine takes as a whole, or a part of one.
    Plain,
    /// An attribute whose own attributes can each be optional or computed.
    Nested,
    Block,
}

impl Field {
    pub(super) fn is_computed_only(&self) -> bool {
        self.is_computed && !self.is_optional
    }
}

impl Layout {
    pub(super) fn field(&self, name: &str) -> Option<&Field> {
        match self {
            Self::Object(fields) => fields.get(name),
            _ => None,
        }
    }

    pub(super) fn element(&self) -> Option<&Self> {
        match self {
            Self::List(element) | Self::Set(element) | Self::Map(element) => Some(element),
            _ => None,
        }
    }

    /// The name of a write-only field inside, at any depth.
    pub(super) fn write_only_field(&self) -> Option<&str> {
        let Self::Object(fields) = self else { return self.element()?.write_only_field() };
        fields.iter().find_map(|(name, field)| {
            if field.is_write_only { Some(name.as_str()) } else { field.layout.write_only_field() }
        })
    }

    /// Whether two values are the same to the engine: a set has no order, and unknowns are alike.
    pub(super) fn are_same(&self, one: ValueRef<'_>, other: ValueRef<'_>) -> bool {
        if one.is_identical(other) {
            return true;
        }
        if one.kind() != other.kind() || one.children().len() != other.children().len() {
            return false;
        }
        match (self, one.kind()) {
            (Self::Set(element), Kind::Array) => {
                let mut left = Pool::new(element, other.children());
                one.children().all(|ours| left.take(ours, |theirs| element.are_same(ours, theirs)).is_some())
            }
            (Self::List(element), Kind::Array) => {
                one.children().zip(other.children()).all(|(ours, theirs)| element.are_same(ours, theirs))
            }
            (Self::Object(_) | Self::Map(_), Kind::Object) => one.children().all(|ours| {
                let field = self.field(ours.key()).map(|field| &field.layout);
                let layout = field.or(self.element()).unwrap_or(&Self::Any);
                other.get(ours.key()).is_some_and(|theirs| layout.are_same(ours, theirs))
            }),
            _ => one == other,
        }
    }
}

/// What `parent` has under the key or at the index that `child` has in another value.
pub(super) fn counterpart<'v>(
    parent: Option<ValueRef<'v>>,
    child: ValueRef<'_>,
    index: usize,
) -> Option<ValueRef<'v>> {
    let parent = parent?;
    if parent.kind() == Kind::Array { parent.at(index) } else { parent.get(child.key()) }
}
