//! Runs a parsed query. jsonpath-rust evaluates each selector, comparison and function.
//!
//! The steps between them are taken here, for two reasons. A rule needs each node once, where the
//! library keeps the repeats that every `..` multiplies. And its 1.0.13 tests `@` itself in `@[?…]`,
//! where RFC 9535 tests the children.

use std::collections::HashSet;
use std::ptr;

use jsonpath_rust::parser::model::{Filter, FilterAtom, JpQuery, Segment, Selector, Test};
use jsonpath_rust::query::state::State;
use jsonpath_rust::query::{JsonPathEvalContext, Query, js_path_process};
use serde_json::Value as Json;

/// The nodes that the query selects, each once.
pub(super) fn run<'j>(query: &JpQuery, root: &'j Json) -> Vec<&'j Json> {
    Run { root, context: JsonPathEvalContext::default() }.segments(&query.segments, root)
}

struct Run<'j> {
    root: &'j Json,
    /// It keeps the compiled regular expressions.
    context: JsonPathEvalContext,
}

impl<'j> Run<'j> {
    fn segments(&mut self, segments: &[Segment], start: &'j Json) -> Vec<&'j Json> {
        let mut nodes = vec![start];
        for segment in segments {
            nodes = self.segment(segment, nodes);
        }
        nodes
    }

    fn segment(&mut self, segment: &Segment, nodes: Vec<&'j Json>) -> Vec<&'j Json> {
        let selectors = match segment {
            Segment::Descendant(inner) => return self.segment(inner, with_descendants(nodes)),
            Segment::Selector(selector) => std::slice::from_ref(selector),
            Segment::Selectors(selectors) => selectors,
        };
        let mut selected = Vec::new();
        for selector in selectors {
            self.selector(selector, &nodes, &mut selected);
        }
        let mut seen = HashSet::new();
        selected.retain(|&node| seen.insert(ptr::from_ref(node)));
        selected
    }

    fn selector(&mut self, selector: &Selector, nodes: &[&'j Json], selected: &mut Vec<&'j Json>) {
        if let Selector::Filter(filter) = selector {
            let candidates = nodes.iter().flat_map(|node| children(node));
            selected.extend(candidates.filter(|child| self.passes(filter, child)));
            return;
        }
        let step = JpQuery::new(vec![Segment::Selector(selector.clone())]);
        for node in nodes {
            let found = js_path_process(&step, *node).unwrap_or_default();
            selected.extend(found.into_iter().map(|found| found.val()));
        }
    }

    fn passes(&mut self, filter: &Filter, node: &'j Json) -> bool {
        let atom = match filter {
            Filter::Or(filters) => return filters.iter().any(|filter| self.passes(filter, node)),
            Filter::And(filters) => return filters.iter().all(|filter| self.passes(filter, node)),
            Filter::Atom(atom) => atom,
        };
        match atom {
            FilterAtom::Filter { expr, not } => return self.passes(expr, node) != *not,
            FilterAtom::Test { expr, not } => match &**expr {
                Test::RelQuery(segments) => return self.segments(segments, node).is_empty() == *not,
                Test::AbsQuery(query) => return self.segments(&query.segments, self.root).is_empty() == *not,
                Test::Function(_) => {}
            },
            FilterAtom::Comparison(_) => {}
        }
        let state = State { root: self.root, ..State::root(node) };
        atom.process_with_context(state, &mut self.context).ok_val() == Some(Json::Bool(true))
    }
}

fn children(node: &Json) -> impl Iterator<Item = &Json> {
    let members = node.as_object().into_iter().flat_map(|object| object.values());
    node.as_array().into_iter().flatten().chain(members)
}

fn with_descendants(mut pending: Vec<&Json>) -> Vec<&Json> {
    let mut seen = HashSet::new();
    let mut nodes = Vec::new();
    while let Some(node) = pending.pop() {
        if seen.insert(ptr::from_ref(node)) {
            nodes.push(node);
            pending.extend(children(node));
        }
    }
    nodes
}
