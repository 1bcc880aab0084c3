//! Schemas from JSON Schema, with the extensions of Kubernetes and CloudFormation.

use std::collections::HashMap;

use serde_json::Value as Json;

use super::keywords::{CHOICES, References};
use super::write_only::{self, Stock};
use super::{FieldDef, Node, NodeId, Schema, SchemaError, Shape, flag};

/// A longer chain of `$ref` and one-branch `allOf` is taken for a loop.
const MAX_INDIRECTIONS: usize = 64;
const DYNAMIC: NodeId = 0;
const SECRET: NodeId = 1;

impl Schema {
    /// Reads a JSON Schema. References must point into the same document, and may be recursive.
    ///
    /// An array is a set if it has `x-kubernetes-list-type` `set` or `map`, or `insertionOrder: false`.
    /// `uniqueItems` is not enough: unique items may still be ordered. `readOnly` properties and
    /// `readOnlyProperties` are computed; `writeOnly` properties and `writeOnlyProperties` are sensitive.
    /// A choice between several schemas is [`Shape::Dynamic`].
    pub fn from_json_schema(json: &Json) -> Result<Self, SchemaError> {
        convert(json, Dialect::Standard)
    }

    /// The schema of a Rust type, in which a `HashSet` or `BTreeSet` is a set.
    #[cfg(feature = "schemars")]
    pub fn of<T: schemars::JsonSchema + ?Sized>() -> Result<Self, SchemaError> {
        let settings = schemars::generate::SchemaSettings::draft2020_12().for_serialize();
        convert(settings.into_generator().into_root_schema_for::<T>().as_value(), Dialect::Rust)
    }
}

/// Who wrote a JSON Schema. It decides which further keywords make a set.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Standard,
    /// An array of unique items is a set.
    Rust,
    /// An array that a strategic merge patch merges is a set, unless it has a list type.
    Kubernetes,
}

/// Converts several schemas of one document into one graph. Returns its nodes, and the node of each schema.
#[cfg(feature = "providers")]
pub(crate) fn convert_all<'a>(
    document: &'a Json,
    schemas: &[&'a Json],
    dialect: Dialect,
) -> Result<(Vec<Node>, Vec<NodeId>), SchemaError> {
    let mut converter = Converter::new(document, dialect);
    let roots = schemas.iter().map(|schema| converter.add(schema)).collect::<Result<_, _>>()?;
    Ok((converter.nodes, roots))
}

fn convert(root: &Json, dialect: Dialect) -> Result<Schema, SchemaError> {
    let mut converter = Converter::new(root, dialect);
    let top = converter.add(root)?;
    for (list, flags) in [("readOnlyProperties", flag::COMPUTED), ("writeOnlyProperties", flag::SENSITIVE)] {
        for pointer in strings(&root[list]) {
            converter.flag(top, pointer.strip_prefix("/properties/").unwrap_or(pointer), flags);
        }
    }
    converter.nodes[top as usize].is_plain = root.get("typeName").is_none();
    Ok(Schema::new(converter.nodes, top))
}

fn strings(json: &Json) -> impl Iterator<Item = &str> {
    json.as_array().into_iter().flatten().filter_map(Json::as_str)
}

struct Converter<'a> {
    references: References<'a>,
    has_secrets: bool,
    dialect: Dialect,
    nodes: Vec<Node>,
    ids: HashMap<*const Json, NodeId>,
    pending: Vec<(NodeId, &'a Json)>,
}

impl<'a> Converter<'a> {
    fn new(root: &'a Json, dialect: Dialect) -> Self {
        Self {
            references: References { root },
            has_secrets: write_only::occurs_in(root),
            dialect,
            nodes: vec![Node::default(), Node { is_secret: true, ..Node::default() }],
            ids: HashMap::new(),
            pending: Vec::new(),
        }
    }

    /// Converts a schema and all that it leads to.
    fn add(&mut self, json: &'a Json) -> Result<NodeId, SchemaError> {
        let top = self.id(json)?;
        // A work list, since a chain of references may be longer than the stack is deep.
        while let Some((id, json)) = self.pending.pop() {
            self.nodes[id as usize] = self.node(json)?;
        }
        Ok(top)
    }

    fn id(&mut self, json: &'a Json) -> Result<NodeId, SchemaError> {
        // A reference with keywords of its own beside it is a schema of its own. Any keyword may lead to a secret.
        let refines =
            ["insertionOrder", "x-kubernetes-list-type"].iter().any(|word| json.get(word).is_some());
        let json = if refines || self.has_secrets { json } else { self.resolve(json)? };
        Ok(*self.ids.entry(json).or_insert_with(|| {
            self.pending.push((self.nodes.len() as NodeId, json));
            self.nodes.push(Node::default());
            self.nodes.len() as NodeId - 1
        }))
    }

    /// Follows references, and choices whose only other branch is null.
    fn resolve(&self, mut json: &'a Json) -> Result<&'a Json, SchemaError> {
        for _ in 0..MAX_INDIRECTIONS {
            if ["properties", "items"].iter().any(|word| json.get(word).is_some()) {
                return Ok(json);
            }
            if let Some(reference) = json["$ref"].as_str() {
                json = self.references.target(reference).ok_or_else(|| {
                    SchemaError::malformed(format!("$ref {reference:?} is not in this file"))
                })?;
                continue;
            }
            let choices = CHOICES.iter().filter_map(|word| json[word].as_array());
            let mut branches = choices.flatten().filter(|branch| branch["type"] != "null");
            match (branches.next(), branches.next()) {
                (Some(only), None) if json.get("type").is_none() => json = only,
                _ => return Ok(json),
            }
        }
        Err(SchemaError::malformed("a $ref leads back to itself"))
    }

    fn node(&mut self, outer: &'a Json) -> Result<Node, SchemaError> {
        let json = self.resolve(outer)?;
        let word = |name: &str| outer.get(name).unwrap_or(&json[name]);
        let types: Vec<_> =
            strings(&json["type"]).chain(json["type"].as_str()).filter(|t| *t != "null").collect();
        let open = word("x-kubernetes-preserve-unknown-fields") == true;
        // The schemas that the fields and the element of the node are made from.
        let mut placed = Vec::new();
        let mut node = match (types.as_slice(), json["properties"].as_object()) {
            (["string"], _) => Node::new(Shape::String, None),
            (["integer" | "number"], _) => Node::new(Shape::Number, None),
            (["boolean"], _) => Node::new(Shape::Bool, None),
            (["array"] | [], None) if !types.is_empty() || json.get("items").is_some() => {
                let is_tuple = json.get("prefixItems").is_some();
                let items = json.get("items").filter(|items| items.is_object() && !is_tuple);
                placed.extend(items);
                let list_type = word("x-kubernetes-list-type").as_str();
                let strategy = word("x-kubernetes-patch-strategy").as_str().unwrap_or_default();
                let is_merged = self.dialect == Dialect::Kubernetes && strategy.contains("merge");
                let mut key: Vec<_> =
                    strings(word("x-kubernetes-list-map-keys")).map(str::to_owned).collect();
                if key.is_empty()
                    && is_merged
                    && let Some(merge_key) = word("x-kubernetes-patch-merge-key").as_str()
                {
                    key.push(merge_key.to_owned());
                }
                let unordered = matches!(list_type, Some("set" | "map"))
                    || (is_merged && list_type.is_none())
                    || word("insertionOrder") == false
                    || (self.dialect == Dialect::Rust && word("uniqueItems") == true);
                Node {
                    key,
                    single: word("maxItems") == 1,
                    ..Node::new(
                        if unordered { Shape::Set } else { Shape::List },
                        Some(self.or_dynamic(items)?),
                    )
                }
            }
            (["object"] | [], Some(properties)) => {
                let mut node = Node::new(Shape::Object, open.then_some(DYNAMIC));
                for (name, property) in properties {
                    let target = self.resolve(property)?;
                    let says = |word: &str| property[word] == true || target[word] == true;
                    let mut flags = if says("readOnly") { flag::COMPUTED } else { flag::OPTIONAL };
                    if self.has_secrets && write_only::is_secret(self.references, property) {
                        flags |= flag::SENSITIVE;
                    }
                    placed.push(property);
                    node.fields.push(FieldDef::new(name.clone(), self.id(property)?, flags));
                }
                node
            }
            (["object"], None) if !open => {
                let patterns = json["patternProperties"].as_object().filter(|patterns| patterns.len() == 1);
                let additional = json.get("additionalProperties").filter(|schema| schema.is_object());
                match additional.or(patterns.and_then(|patterns| patterns.values().next())) {
                    Some(element) => {
                        placed.push(element);
                        Node::new(Shape::Map, Some(self.id(element)?))
                    }
                    // Often an empty block, such as `Allow: {}`, whose presence is its meaning.
                    None => Node::new(Shape::Object, Some(DYNAMIC)),
                }
            }
            _ => Node::default(),
        };
        if self.has_secrets {
            write_only::mark(
                &mut node,
                outer,
                &placed,
                self.references,
                &Stock { dynamic: DYNAMIC, secret: SECRET },
            );
        }
        Ok(node)
    }

    fn or_dynamic(&mut self, json: Option<&'a Json>) -> Result<NodeId, SchemaError> {
        json.map_or(Ok(DYNAMIC), |json| self.id(json))
    }

    /// Flags one property. The nodes on the way are copied, since other properties may share them.
    fn flag(&mut self, mut at: NodeId, pointer: &str, flags: u8) {
        let (mut steps, mut holder) = (pointer.split('/'), None::<(NodeId, usize)>);
        while let Some(step) = steps.next() {
            // The wildcard for an array's items is often left out.
            while let (Some(element), true) = (self.nodes[at as usize].element, self.is_collection(at)) {
                let copy = self.copy(element);
                self.nodes[at as usize].element = Some(copy);
                at = copy;
                if step == "*" || self.is_collection(at) {
                    break;
                }
            }
            if step == "*" {
                continue;
            }
            let Some(position) = self.nodes[at as usize].fields.iter().position(|field| field.name == step)
            else {
                // A secret that cannot be followed to its place hides the nearest field that holds it.
                if let Some((object, position)) = holder.filter(|_| flags == flag::SENSITIVE) {
                    self.nodes[object as usize].fields[position].flags |= flags;
                } else if flags == flag::SENSITIVE {
                    self.nodes[at as usize].fields.push(FieldDef::new(
                        step.to_owned(),
                        DYNAMIC,
                        flag::OPTIONAL | flags,
                    ));
                }
                return;
            };
            holder = Some((at, position));
            let copy = self.copy(self.nodes[at as usize].fields[position].node);
            let field = &mut self.nodes[at as usize].fields[position];
            (field.node, at) = (copy, copy);
            if steps.clone().all(|rest| rest == "*") {
                field.flags =
                    if flags == flag::COMPUTED { field.flags & !flag::OPTIONAL } else { field.flags } | flags;
            }
        }
    }

    fn is_collection(&self, id: NodeId) -> bool {
        matches!(self.nodes[id as usize].shape, Shape::List | Shape::Set | Shape::Map)
    }

    fn copy(&mut self, id: NodeId) -> NodeId {
        self.nodes.push(self.nodes[id as usize].clone());
        self.nodes.len() as NodeId - 1
    }
}
