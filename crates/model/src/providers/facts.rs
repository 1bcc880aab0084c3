//! Adds what `data/facts.toml` knows to a provider's schema.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use wildmatch::WildMatch;

use crate::Shape;
use crate::schema::{FieldDef, Node, NodeId, Template, flag};

static FACTS: LazyLock<Facts> =
    LazyLock::new(|| toml::from_str(include_str!("../../data/facts.toml")).expect("a test reads the facts"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Facts {
    /// By type globs, then by paths.
    types: BTreeMap<String, BTreeMap<String, Fact>>,
    /// By the data source.
    templates: BTreeMap<String, Template>,
    documents: BTreeMap<String, Document>,
    spellings: BTreeMap<String, BTreeMap<String, String>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Fact {
    key: Vec<String>,
    volatile: bool,
    source: Option<String>,
    document: Option<String>,
    spellings: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Document {
    sets: Vec<String>,
    lists: Vec<String>,
    keys: BTreeMap<String, Vec<String>>,
    bare_elements: bool,
}

/// Returns how many of the nodes are the type's own. Those of embedded documents follow them.
pub(super) fn apply(type_name: &str, nodes: &mut Vec<Node>, root: NodeId) -> usize {
    let mut documents = Vec::new();
    for (fact, paths) in facts_of(type_name) {
        for (object, position) in
            paths.split_whitespace().flat_map(|path| find(nodes, root, path)).collect::<Vec<_>>()
        {
            let id = detach(nodes, object, position);
            let flags = &mut nodes[object].fields[position].flags;
            if fact.volatile && *flags & (flag::COMPUTED | flag::OPTIONAL) == flag::COMPUTED {
                *flags |= flag::VOLATILE;
            }
            let node = &mut nodes[id];
            if !fact.key.is_empty() && !node.single {
                node.key.clone_from(&fact.key);
            }
            node.source = fact.source.clone().or(node.source.take());
            let spellings = fact.spellings.iter().flat_map(|name| &FACTS.spellings[name]);
            node.spellings.extend(spellings.map(|(other, canonical)| (other.clone(), canonical.clone())));
            documents.extend(
                fact.document.as_ref().filter(|_| node.shape == Shape::String).map(|name| (id, name)),
            );
        }
    }
    nodes[root as usize].template = FACTS.templates.get(type_name).cloned().map(Arc::new);
    let own = nodes.len();
    for (id, name) in documents {
        nodes[id].document = Some(document(nodes, &FACTS.documents[name]));
    }
    own
}

/// Facts about documents come last, so that no other fact copies their nodes afterwards.
fn facts_of(type_name: &str) -> Vec<(&'static Fact, &'static str)> {
    let matches = |globs: &str| {
        globs
            .split_whitespace()
            .any(|glob| glob == type_name || glob.contains('*') && WildMatch::new(glob).matches(type_name))
    };
    let tables = FACTS.types.iter().filter(|(globs, _)| matches(globs));
    let mut facts: Vec<_> =
        tables.flat_map(|(_, facts)| facts).map(|(paths, fact)| (fact, paths.as_str())).collect();
    facts.sort_by_key(|(fact, _)| fact.document.is_some());
    facts
}

/// The objects that have the field at `path`, each with the field's position.
fn find(nodes: &mut Vec<Node>, root: NodeId, path: &str) -> Vec<(usize, usize)> {
    let position = |node: &Node, name: &str| node.fields.iter().position(|field| field.name == name);
    if let Some(name) = path.strip_prefix("**.") {
        return nodes.iter().enumerate().filter_map(|(id, node)| Some((id, position(node, name)?))).collect();
    }
    let (mut object, mut steps) = (root as usize, path.split('.').peekable());
    while let Some(at) = steps.next().and_then(|name| position(&nodes[object], name)) {
        if steps.peek().is_none() {
            return vec![(object, at)];
        }
        object = detach(nodes, object, at);
        if let Some(element) = nodes[object].element {
            nodes[object].element = Some(push(nodes, nodes[element as usize].clone()));
            object = nodes.len() - 1;
        }
    }
    Vec::new()
}

/// Gives a field a node of its own, so that a fact about it reaches no other field of the same shape.
fn detach(nodes: &mut Vec<Node>, object: usize, position: usize) -> usize {
    let copy = nodes[nodes[object].fields[position].node as usize].clone();
    nodes[object].fields[position].node = push(nodes, copy);
    nodes.len() - 1
}

fn push(nodes: &mut Vec<Node>, node: Node) -> NodeId {
    nodes.push(node);
    nodes.len() as NodeId - 1
}

/// Builds the schema of a document. Whatever it does not name is dynamic.
fn document(nodes: &mut Vec<Node>, document: &Document) -> NodeId {
    let root = push(nodes, Node::default());
    let sets = document.sets.iter().map(|path| (path, Shape::Set));
    let mut arrays: Vec<_> = sets.chain(document.lists.iter().map(|path| (path, Shape::List))).collect();
    arrays.sort_by_key(|(path, _)| path.len());
    for (path, shape) in arrays {
        let steps = path.split('.').filter(|step| !step.is_empty());
        let id = steps.fold(root, |at, step| member(nodes, at, step)) as usize;
        let element = push(nodes, Node::default());
        let key = document.keys.get(path).cloned().unwrap_or_default();
        nodes[id] = Node { key, bare_element: document.bare_elements, ..Node::new(shape, Some(element)) };
    }
    root
}

fn member(nodes: &mut Vec<Node>, mut at: NodeId, step: &str) -> NodeId {
    if let Node { shape: Shape::List | Shape::Set, element: Some(element), .. } = nodes[at as usize] {
        at = element;
    }
    let at = at as usize;
    if nodes[at].shape == Shape::Dynamic {
        nodes[at] = Node::new(Shape::Object, Some(push(nodes, Node::default())));
    }
    let (name, optional) = step.strip_suffix('?').map_or((step, 0), |name| (name, flag::OPTIONAL));
    let known = nodes[at].fields.iter().find(|field| field.name == name).map(|field| field.node);
    known.or(nodes[at].element.filter(|_| name == "*")).unwrap_or_else(|| {
        let id = push(nodes, Node::default());
        nodes[at].fields.push(FieldDef::new(name.to_owned(), id, optional));
        id
    })
}

#[cfg(all(test, feature = "catalogue"))]
mod tests {
    use super::*;
    use crate::Schemas;

    #[test]
    fn every_fact_names_fields_that_the_catalogue_has() {
        let schemas = Schemas::builtin();
        let mut unused = Vec::new();
        for (globs, facts) in &FACTS.types {
            let mut trees = Vec::new();
            for glob in globs.split_whitespace() {
                let (pattern, before) = (WildMatch::new(glob), trees.len());
                trees.extend(
                    schemas
                        .types()
                        .filter(|name| pattern.matches(name))
                        .filter_map(|name| schemas.tree(name)),
                );
                unused.extend((trees.len() == before).then(|| glob.to_owned()));
            }
            for (paths, fact) in facts {
                for path in paths.split_whitespace() {
                    let used = trees.iter_mut().any(|(nodes, root)| {
                        find(nodes, *root, path).into_iter().any(|(object, position)| {
                            let element = nodes[nodes[object].fields[position].node as usize].element;
                            let has = |key: &String| {
                                element.is_some_and(|id| {
                                    nodes[id as usize].fields.iter().any(|f| f.name == *key)
                                })
                            };
                            fact.key.iter().all(has)
                        })
                    });
                    unused.extend((!used).then(|| format!("{globs}: {path}")));
                }
                assert!(fact.document.iter().all(|name| FACTS.documents.contains_key(name)));
                assert!(fact.spellings.iter().all(|name| FACTS.spellings.contains_key(name)));
            }
        }
        assert_eq!(unused, Vec::<String>::new());
    }
}
