//! Adds what `data/facts.toml` knows to a type's schema. That file describes the notation.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use wildmatch::WildMatch;

use super::document::Document;
use super::graph::{push, push_copy, set_field};
use crate::Shape;
use crate::schema::{Dropped, Node, NodeId, Template, Twins, flag};

pub(super) static FACTS: LazyLock<Facts> =
    LazyLock::new(|| toml::from_str(include_str!("../../data/facts.toml")).expect("a test reads the facts"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Facts {
    /// By type globs, then by paths.
    types: BTreeMap<String, BTreeMap<String, Fact>>,
    /// By the data source.
    templates: BTreeMap<String, Template>,
    pub(super) documents: BTreeMap<String, Document>,
    spellings: BTreeMap<String, BTreeMap<String, String>>,
    pub(super) kubernetes: Kubernetes,
    pub(super) cloudformation: CloudFormation,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Kubernetes {
    pub(super) status_subresource: Vec<String>,
    pub(super) pulumi_modules: Vec<String>,
    pub(super) quantity: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CloudFormation {
    pub(super) pulumi_internal: Vec<String>,
    pub(super) pulumi_modules: BTreeMap<String, String>,
    pub(super) pulumi_types: BTreeMap<String, String>,
    pub(super) terraform_words: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Fact {
    array: Option<Array>,
    key: Vec<String>,
    volatile: bool,
    secret: bool,
    internal: Vec<String>,
    source: Option<String>,
    default: Option<i64>,
    document: Option<String>,
    spellings: Option<String>,
    dropped: Option<Dropped>,
    twins: Option<Twins>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Array {
    Set,
    List,
}

/// A field of an object.
#[derive(Clone, Copy)]
struct Place {
    object: NodeId,
    position: usize,
}

/// The path of the type itself.
const ROOT: &str = ".";

/// Returns how many of the nodes are the type's own. Those of embedded documents follow them.
pub(super) fn apply(type_name: &str, nodes: &mut Vec<Node>, root: NodeId) -> usize {
    let mut documents = Vec::new();
    for (fact, paths) in facts_of(type_name) {
        if paths == ROOT {
            mark_internal(nodes, root, &fact.internal);
            if let Some(twins) = &fact.twins {
                nodes[root as usize].twins = Some(Arc::new(twins.clone()));
            }
            continue;
        }
        for path in paths.split_whitespace() {
            for place in find(nodes, root, path) {
                let id = fact.apply(nodes, place);
                if let Some(name) = &fact.document {
                    documents.push((id, &FACTS.documents[name]));
                }
            }
        }
    }
    nodes[root as usize].template = FACTS.templates.get(type_name).cloned().map(Arc::new);
    let own = nodes.len();
    for (id, document) in documents {
        embed(nodes, id as usize, document);
    }
    own
}

/// That order matters is said after the opposite, so that it wins. Facts about documents come last, so that no
/// other fact copies their nodes afterwards.
fn facts_of(type_name: &str) -> Vec<(&'static Fact, &'static str)> {
    let matches = |globs: &str| {
        globs
            .split_whitespace()
            .any(|glob| glob == type_name || glob.contains('*') && WildMatch::new(glob).matches(type_name))
    };
    let tables = FACTS.types.iter().filter(|(globs, _)| matches(globs));
    let mut facts: Vec<_> =
        tables.flat_map(|(_, facts)| facts).map(|(paths, fact)| (fact, paths.as_str())).collect();
    facts.sort_by_key(|(fact, _)| (fact.document.is_some(), fact.array == Some(Array::List)));
    facts
}

impl Fact {
    /// Applies all but `document` to one field, and returns the field's node.
    fn apply(&self, nodes: &mut Vec<Node>, place: Place) -> NodeId {
        let field = &mut nodes[place.object as usize].fields[place.position];
        if self.volatile && field.flags & (flag::COMPUTED | flag::OPTIONAL) == flag::COMPUTED {
            field.flags |= flag::VOLATILE;
        }
        // A block may have a field of its own name, and a copy of it would miss what is said of that field next.
        let shared = field.node;
        if !nodes[shared as usize].fields.is_empty() && self.internal.is_empty() {
            let block = &mut nodes[shared as usize];
            block.dropped = self.dropped.unwrap_or(block.dropped);
            return shared;
        }
        let id = detach(nodes, place);
        nodes[id as usize].dropped = self.dropped.unwrap_or(nodes[id as usize].dropped);
        if self.secret {
            mark_secret(nodes, place, id as usize);
        }
        if !self.internal.is_empty() {
            let holder = if nodes[id as usize].shape == Shape::Map { id } else { block_of(nodes, id) };
            mark_internal(nodes, holder, &self.internal);
        }
        let has_key = self.key.iter().any(|name| element_has_field(nodes, id, name));
        let node = &mut nodes[id as usize];
        if let (Some(array), Shape::List | Shape::Set) = (self.array, node.shape) {
            node.shape = if array == Array::Set { Shape::Set } else { Shape::List };
        }
        if has_key && !node.single {
            node.key.clone_from(&self.key);
        }
        node.default = self.default.or(node.default);
        if self.source.is_some() {
            node.source.clone_from(&self.source);
        }
        let spellings = self.spellings.iter().flat_map(|name| &FACTS.spellings[name]);
        node.spellings.extend(spellings.map(|(other, canonical)| (other.clone(), canonical.clone())));
        id
    }
}

fn element_has_field(nodes: &[Node], array: NodeId, name: &str) -> bool {
    nodes[array as usize].element.is_some_and(|element| place_in(nodes, element, name).is_some())
}

/// Blocks are left to the facts about their own fields, and a switch or a number is no secret.
fn mark_secret(nodes: &mut Vec<Node>, place: Place, id: usize) {
    let holds_blocks = nodes[id].element.is_some_and(|element| !nodes[element as usize].fields.is_empty());
    match nodes[id].shape {
        Shape::Bool | Shape::Number => {}
        _ if holds_blocks => {}
        Shape::Map => nodes[id].element = Some(push(nodes, Node { is_secret: true, ..Node::default() })),
        _ => nodes[place.object as usize].fields[place.position].flags |= flag::SENSITIVE,
    }
}

/// Marks members of an object or entries of a map, whether or not its schema has them.
pub(super) fn mark_internal(nodes: &mut Vec<Node>, holder: NodeId, names: &[String]) {
    for name in names {
        let id = match place_in(nodes, holder, name) {
            Some(place) => detach(nodes, place),
            None => {
                let id = push(nodes, Node::default());
                set_field(&mut nodes[holder as usize], name, id, flag::OPTIONAL);
                id
            }
        };
        nodes[id as usize].is_internal = true;
    }
}

/// Says that a string holds the document. A value that has no shape of its own may also be the document itself.
fn embed(nodes: &mut Vec<Node>, id: usize, document: &Document) {
    let is_shapeless =
        matches!(nodes[id].shape, Shape::Dynamic | Shape::Object) && nodes[id].fields.is_empty();
    if nodes[id].shape != Shape::String && !is_shapeless {
        return;
    }
    let root = document.build(nodes);
    if is_shapeless {
        nodes[id] = Node { meaningful: nodes[id].meaningful, ..nodes[root as usize].clone() };
    }
    nodes[id].document = Some(root);
}

/// The fields that `path` names.
fn find(nodes: &mut Vec<Node>, root: NodeId, path: &str) -> Vec<Place> {
    match path.strip_prefix("**.") {
        Some(rest) => (0..nodes.len() as NodeId).filter_map(|object| follow(nodes, object, rest)).collect(),
        None => follow(nodes, root, path).into_iter().collect(),
    }
}

/// The field at `path` from one object. The blocks on the way get nodes of their own.
fn follow(nodes: &mut Vec<Node>, object: NodeId, path: &str) -> Option<Place> {
    if nodes[object as usize].fields.is_empty() {
        return None;
    }
    let Some((name, rest)) = path.split_once('.') else { return place_in(nodes, object, path) };
    let value = detach(nodes, place_in(nodes, object, name)?);
    let block = block_of(nodes, value);
    follow(nodes, block, rest)
}

/// Gives a collection an element of its own, and returns that. Any other node is returned as it is.
fn block_of(nodes: &mut Vec<Node>, id: NodeId) -> NodeId {
    let Node { shape: Shape::List | Shape::Set | Shape::Map, element: Some(element), .. } =
        nodes[id as usize]
    else {
        return id;
    };
    let copy = push_copy(nodes, element);
    nodes[id as usize].element = Some(copy);
    copy
}

fn place_in(nodes: &[Node], object: NodeId, name: &str) -> Option<Place> {
    let position = nodes[object as usize].fields.iter().position(|field| field.name == name)?;
    Some(Place { object, position })
}

/// Gives a field a node of its own, so that a fact about it reaches no other field of the same shape.
fn detach(nodes: &mut Vec<Node>, Place { object, position }: Place) -> NodeId {
    let copy = push_copy(nodes, nodes[object as usize].fields[position].node);
    nodes[object as usize].fields[position].node = copy;
    copy
}

#[cfg(all(test, feature = "catalogue"))]
mod tests {
    use super::*;
    use crate::Schemas;
    use crate::providers::{Tree, bundle, cloudformation, kubernetes};

    /// The catalogue's types that a glob names, before any fact is applied.
    fn trees_of(schemas: &Schemas, glob: &str) -> Vec<Tree> {
        let pattern = WildMatch::new(glob);
        let is_named = |name: &&str| pattern.matches(name);
        let kinds = kubernetes::Known { added: &schemas.kinds, has_catalogue: true };
        let mut trees: Vec<_> =
            schemas.types().filter(is_named).filter_map(|name| schemas.tree(name)).collect();
        trees.extend(bundle::CLOUDFORMATION.names().filter(is_named).filter_map(cloudformation::tree));
        trees.extend(
            bundle::KUBERNETES.names().filter(is_named).filter_map(|name| Some(kinds.kind(name)?.tree())),
        );
        trees
    }

    fn fits(fact: &Fact, nodes: &[Node], place: Place) -> bool {
        let id = nodes[place.object as usize].fields[place.position].node;
        let is_array = matches!(nodes[id as usize].shape, Shape::List | Shape::Set);
        (is_array || fact.array.is_none()) && fact.key.iter().all(|name| element_has_field(nodes, id, name))
    }

    #[test]
    fn every_fact_names_fields_that_the_catalogue_has() {
        let schemas = Schemas::builtin();
        let mut unused = Vec::new();
        for (globs, facts) in &FACTS.types {
            let mut trees = Vec::new();
            for glob in globs.split_whitespace() {
                let named = trees_of(&schemas, glob);
                if named.is_empty() {
                    unused.push(glob.to_owned());
                }
                trees.extend(named);
            }
            for (paths, fact) in facts {
                for path in paths.split_whitespace().filter(|path| *path != ROOT) {
                    let is_used = trees.iter_mut().any(|(nodes, root)| {
                        find(nodes, *root, path).into_iter().any(|place| fits(fact, nodes, place))
                    });
                    if !is_used {
                        unused.push(format!("{globs}: {path}"));
                    }
                }
                assert!(fact.document.iter().all(|name| FACTS.documents.contains_key(name)));
                assert!(fact.spellings.iter().all(|name| FACTS.spellings.contains_key(name)));
            }
        }
        assert_eq!(unused, Vec::<String>::new());
    }

    #[test]
    fn every_entry_of_the_bundles_gives_a_schema() {
        let schemas = Schemas::builtin();
        for name in bundle::KUBERNETES.names().chain(bundle::CLOUDFORMATION.names()) {
            assert!(schemas.get(name).is_some_and(|schema| schema.view().is_plain()), "{name}");
        }
    }
}
