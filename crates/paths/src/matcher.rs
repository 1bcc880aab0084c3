//! Many paths in one trie, stepped along with a walk over values.

use std::collections::{BTreeMap, HashMap};

use setwise_model::{Kind, Value, ValueRef};

use crate::{Path, Segment, Wanted};

#[derive(Clone, Debug, Default)]
struct Node {
    /// The paths that end here.
    ends: Vec<usize>,
    keys: HashMap<String, usize>,
    /// Keys that never index an array.
    exact_keys: HashMap<String, usize>,
    indexes: HashMap<(Side, usize), usize>,
    /// Where each wildcard, selector and scalar leads.
    targets: HashMap<Segment, usize>,
    /// The selectors, by the field and the value of their first term.
    selectors: BTreeMap<String, HashMap<Value, Vec<Test>>>,
    /// All that cannot be looked up so.
    tests: Vec<Test>,
}

/// A segment, and the node that it leads to.
type Test = (Segment, usize);

impl Node {
    fn add_test(&mut self, test: &Segment, fresh: usize) -> usize {
        if let Some(&known) = self.targets.get(test) {
            return known;
        }
        self.targets.insert(test.clone(), fresh);
        if let Segment::Exact(value) = test {
            self.exact_keys.extend(value.view().as_str().map(|key| (key.to_owned(), fresh)));
        }
        let first_term = if let Segment::Select(terms) = test { terms.first() } else { None };
        let tests = match first_term.filter(|(_, value)| value.view().kind() == Kind::String) {
            Some((field, value)) => {
                self.selectors.entry(field.clone()).or_default().entry(value.clone()).or_default()
            }
            None => &mut self.tests,
        };
        tests.push((test.clone(), fresh));
        fresh
    }

    /// The tests that an element may pass.
    fn tests_for(&self, element: ValueRef<'_>) -> impl Iterator<Item = &Test> {
        let looked_up = self.selectors.iter().filter_map(move |(field, by_value)| {
            by_value.get(&Value::from(selector_field(element, field)?.as_str()?))
        });
        self.tests.iter().chain(looked_up.flatten())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Side {
    Both,
    Old,
    New,
}

/// A set of paths, compiled for matching.
///
/// Keys, indexes and selectors that begin with a string are looked up, so a step costs the same for any number
/// of them. Other selectors at one place are tried in turn.
#[derive(Clone, Debug, Default)]
pub struct Matcher {
    nodes: Vec<Node>,
    paths: usize,
}

impl Matcher {
    /// A matcher with no paths.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a path, and returns the number that [`Cursor::matches`] gives for it: 0, 1, 2 and so on.
    pub fn add(&mut self, path: &Path) -> usize {
        self.nodes.resize_with(self.nodes.len().max(1), Node::default);
        let mut at = 0;
        for segment in path.segments() {
            let fresh = self.nodes.len();
            let node = &mut self.nodes[at];
            let mut index = |side, index| *node.indexes.entry((side, index)).or_insert(fresh);
            at = match segment {
                Segment::Index(position) => {
                    index(Side::Both, usize::try_from(*position).unwrap_or(usize::MAX))
                }
                Segment::OldIndex(position) => index(Side::Old, *position),
                Segment::NewIndex(position) => index(Side::New, *position),
                Segment::Key(key) => *node.keys.entry(key.clone()).or_insert(fresh),
                test => node.add_test(test, fresh),
            };
            self.nodes.resize_with(fresh.max(at + 1), Node::default);
        }
        self.nodes[at].ends.push(self.paths);
        self.paths += 1;
        self.paths - 1
    }

    /// For each path by its number, whether it leads to something in the value by keys and selectors alone.
    pub fn found_in(&self, value: ValueRef<'_>) -> Vec<bool> {
        fn walk(cursor: &Cursor<'_>, value: ValueRef<'_>, found: &mut [bool]) {
            cursor.matches().for_each(|path| found[path] = true);
            for (index, child) in value.children().enumerate() {
                let inner = match value.kind() {
                    Kind::Array => cursor.element(None, Some((index, child))),
                    _ => cursor.member(child.key()),
                };
                if !inner.is_exhausted() {
                    walk(&inner, child, found);
                }
            }
        }
        let mut found = vec![false; self.paths];
        walk(&self.start(), value, &mut found);
        found
    }

    /// The cursor at the root of a value.
    pub fn start(&self) -> Cursor<'_> {
        let states = self.nodes.first().map(|_| State { node: 0, skipped: false });
        Cursor { nodes: &self.nodes, states: states.into_iter().collect() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct State {
    node: usize,
    /// An index was left out, so only a key may follow. A wildcard here would reach one level too deep.
    skipped: bool,
}

/// How far the paths of a [`Matcher`] have matched at one place in a value.
#[derive(Clone, Debug)]
pub struct Cursor<'m> {
    nodes: &'m [Node],
    states: Vec<State>,
}

/// Two cursors are equal if the same paths of the same matcher have matched equally far.
impl PartialEq for Cursor<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.nodes, other.nodes) && self.states == other.states
    }
}

impl Eq for Cursor<'_> {}

impl<'m> Cursor<'m> {
    /// The paths that end exactly here.
    #[inline]
    pub fn matches(&self) -> impl Iterator<Item = usize> {
        self.direct().flat_map(|node| &node.ends).copied()
    }

    /// Whether no path leads here, or further.
    #[inline]
    pub fn is_exhausted(&self) -> bool {
        self.states.is_empty()
    }

    /// The cursor of the same matcher at a place to which no path leads.
    #[inline]
    pub fn exhausted(&self) -> Self {
        Self { nodes: self.nodes, states: Vec::new() }
    }

    /// Steps to a member of an object.
    #[inline]
    pub fn member(&self, key: &str) -> Self {
        if self.is_exhausted() { self.exhausted() } else { self.named_or_any(key) }
    }

    fn named_or_any(&self, key: &str) -> Self {
        let wildcards = self.direct().flat_map(|node| &node.tests).filter(|test| test.0 == Segment::Wildcard);
        let tests = self.states.iter().flat_map(|state| &self.nodes[state.node].tests);
        let patterns = tests.filter(|test| matches!(&test.0, Segment::Like(glob) if glob.matches(key)));
        self.named(key).union(self.to(wildcards.chain(patterns).map(|test| &test.1)))
    }

    /// Like [`Cursor::member`], for the paths that spell the key, and not for wildcards.
    pub fn named(&self, key: &str) -> Self {
        let nodes = self.states.iter().map(|state| &self.nodes[state.node]);
        self.to(nodes.flat_map(|node| [node.keys.get(key), node.exact_keys.get(key)]).flatten())
    }

    /// Steps to an element by what it is: wildcards, selectors, `[old:n]` and `[new:n]`.
    ///
    /// Each side is the element's index and value in that array. A selector that fits either side matches.
    pub fn element(&self, old: Option<(usize, ValueRef<'_>)>, new: Option<(usize, ValueRef<'_>)>) -> Self {
        let mut next = self.exhausted();
        for node in self.direct().filter(|node| !node.indexes.is_empty() || !node.targets.is_empty()) {
            for (side, element) in [(Side::Old, old), (Side::New, new)] {
                if let Some((index, _)) = element {
                    next.reach(node.indexes.get(&(side, index)));
                }
            }
            let start = next.states.len();
            for (_, element) in old.into_iter().chain(new) {
                for (test, target) in node.tests_for(element) {
                    if passes(test, element)
                        && !next.states[start..].iter().any(|state| state.node == *target)
                    {
                        next.reach(Some(target));
                    }
                }
            }
            // Paths that were added first come first.
            next.states[start..].sort_unstable_by_key(|state| state.node);
        }
        next
    }

    /// Steps to an element by its position: `[3]` and `.3`.
    pub fn index(&self, index: usize) -> Self {
        let mut next = self.exhausted();
        for node in self.direct() {
            next.reach(node.indexes.get(&(Side::Both, index)));
            if !node.keys.is_empty() {
                next.reach(node.keys.get(&index.to_string()));
            }
        }
        next
    }

    /// Steps into a one-item block for the paths that leave out its `[0]`.
    pub fn skip_index(&self) -> Self {
        let states =
            self.states.iter().filter(|state| !state.skipped).map(|state| State { skipped: true, ..*state });
        Self { nodes: self.nodes, states: states.collect() }
    }

    /// Follows the paths of both cursors, which must come from the same matcher.
    #[must_use]
    pub fn union(mut self, other: Self) -> Self {
        for state in other.states {
            if std::ptr::eq(self.nodes, other.nodes) && !self.states.contains(&state) {
                self.states.push(state);
            }
        }
        self
    }

    #[inline]
    fn direct(&self) -> impl Iterator<Item = &'m Node> {
        self.states.iter().filter(|state| !state.skipped).map(|state| &self.nodes[state.node])
    }

    #[inline]
    fn reach(&mut self, node: Option<&usize>) {
        if let Some(&node) = node {
            self.states.push(State { node, skipped: false });
        }
    }

    #[inline]
    fn to(&self, nodes: impl IntoIterator<Item = &'m usize>) -> Self {
        Self {
            nodes: self.nodes,
            states: nodes.into_iter().map(|&node| State { node, skipped: false }).collect(),
        }
    }
}

fn passes(test: &Segment, element: ValueRef<'_>) -> bool {
    let has = |(field, wanted): &(String, Value)| match selector_field(element, field) {
        Some(found) => found == wanted.view(),
        None => element.kind() == Kind::Object && wanted.view().kind() == Kind::Null,
    };
    match test {
        Segment::Select(terms) => terms.iter().all(has),
        Segment::Exact(wanted) => wanted.view() == element,
        Segment::SelectLike(terms) => {
            terms.iter().all(|(field, wanted)| match (selector_field(element, field), wanted) {
                (Some(found), _) => wanted.fits(found),
                (None, Wanted::Exactly(value)) => {
                    element.kind() == Kind::Object && value.view().kind() == Kind::Null
                }
                (None, Wanted::Like(_)) => false,
            })
        }
        Segment::Like(glob) => element.as_str().is_some_and(|text| glob.matches(text)),
        _ => true,
    }
}

/// The value that a selector's field names in an element: a member, or a dotted path through objects
/// and one-item blocks, such as `metadata.name`.
pub fn selector_field<'v>(element: ValueRef<'v>, field: &str) -> Option<ValueRef<'v>> {
    element.get(field).or_else(|| {
        let (first, rest) = field.split_once('.')?;
        let inner = element.get(first)?;
        selector_field(inner.at(0).filter(|_| inner.children().len() == 1).unwrap_or(inner), rest)
    })
}
