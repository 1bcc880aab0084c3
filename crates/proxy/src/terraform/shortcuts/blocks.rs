//! Which of a type's nested blocks are used.

use std::collections::BTreeMap;

use hcl_edit::structure::Body;
use setwise_model::{Form, Kind, SchemaRef, Shape, ValueRef};

/// By their names, each with the blocks that are used inside it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Blocks(BTreeMap<String, Self>);

impl Blocks {
    pub(super) fn get(&self, name: &str) -> Option<&Self> {
        self.0.get(name)
    }

    fn enter(&mut self, name: &str) -> &mut Self {
        self.0.entry(name.to_owned()).or_default()
    }

    /// Adds the blocks that a configuration writes. A `dynamic` one counts even if it makes none.
    pub(super) fn add_written(&mut self, body: &Body) {
        for block in body.blocks() {
            match (block.ident.as_str(), block.labels.first()) {
                ("dynamic", Some(name)) => {
                    let inner = self.enter(name.as_str());
                    block.body.get_blocks("content").for_each(|content| inner.add_written(&content.body));
                }
                (name, _) => self.enter(name).add_written(&block.body),
            }
        }
    }

    /// Adds the blocks that a resource, or a block of one, has or may turn out to have.
    pub(super) fn add_present(&mut self, schema: SchemaRef<'_>, object: ValueRef<'_>) {
        for member in object.children() {
            let Some(field) = schema.field(member.key()).filter(|field| field.form() == Form::Block) else {
                continue;
            };
            let is_single = field.schema().shape() == Shape::Object;
            if member.kind() == Kind::Null
                || !is_single && member.kind() != Kind::Unknown && member.children().len() == 0
            {
                continue;
            }
            let inner = self.enter(member.key());
            match field.schema().element() {
                Some(element) => member.children().for_each(|block| inner.add_present(element, block)),
                None => inner.add_present(field.schema(), member),
            }
        }
    }

    pub(super) fn add(&mut self, other: &Self) {
        other.0.iter().for_each(|(name, inner)| self.enter(name).add(inner));
    }

    pub(super) fn includes(&self, other: &Self) -> bool {
        other.0.iter().all(|(name, inner)| self.get(name).is_some_and(|own| own.includes(inner)))
    }
}
