//! The schemas of Kubernetes objects, as manifests have them and as Pulumi's provider does.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use super::facts::{self, FACTS};
use super::{Tree, bundle, graph, openapi};
use crate::schema::{Dialect, Meaningful, Node, NodeId, convert_all, flag};
use crate::{Schema, Shape};

/// The name of no kind. Only the facts about all kinds apply to it.
const ANY_KIND: &str = "/";

/// Every object has the same `metadata`, and a CustomResourceDefinition does not describe it.
static METADATA: LazyLock<Tree> = LazyLock::new(|| {
    const TESTED: &str = "a test reads the metadata";
    let json = serde_json::from_str(include_str!("../../data/kubernetes-metadata.json")).expect(TESTED);
    let (mut nodes, roots) = convert_all(&json, &[&json], Dialect::Kubernetes).expect(TESTED);
    graph::set_meaningful(&mut nodes, Meaningful::EmptyString);
    graph::drop_empty_collections(&mut nodes);
    (nodes, roots[0])
});

/// Kinds by names such as `apps/v1/Deployment`.
pub(super) type Kinds = BTreeMap<String, Kind>;

/// One version of a kind, as its source describes it.
#[derive(Clone)]
pub(super) struct Kind {
    /// The kinds of one source share these.
    pub(super) nodes: Arc<[Node]>,
    pub(super) root: NodeId,
    /// The server stores its own kinds in a form that cannot tell an empty collection from none. It stores a
    /// custom resource as it is written, and gives defaults only to what is absent.
    pub(super) is_built_in: bool,
    /// Without that, `status` is written like any other field.
    pub(super) has_status_subresource: bool,
}

impl Kind {
    /// A kind that nothing describes. Nearly every kind has a status subresource.
    fn unknown() -> Self {
        Self { nodes: [Node::default()].into(), root: 0, is_built_in: false, has_status_subresource: true }
    }

    /// The kind's own nodes, with `metadata` and `status`.
    pub(super) fn tree(&self) -> Tree {
        let (mut nodes, described) = graph::extract(&self.nodes, self.root);
        let meaningful = if self.is_built_in { Meaningful::EmptyString } else { Meaningful::Everything };
        graph::set_meaningful(&mut nodes, meaningful);
        if self.is_built_in {
            graph::drop_empty_collections(&mut nodes);
        }
        let mut object = nodes[described as usize].clone();
        if object.shape != Shape::Object {
            object = Node::new(Shape::Object, None);
        }
        let (metadata_nodes, metadata) = &*METADATA;
        let metadata = graph::import(&mut nodes, metadata_nodes, *metadata);
        graph::set_field(&mut object, "metadata", metadata, flag::OPTIONAL);
        let root = graph::push(&mut nodes, object);
        (nodes, root)
    }

    fn with_facts(&self, name: &str) -> Tree {
        let (mut nodes, root) = self.tree();
        facts::apply(name, &mut nodes, root);
        if self.has_status_subresource {
            facts::mark_internal(&mut nodes, root, &FACTS.kubernetes.status_subresource);
        }
        (nodes, root)
    }
}

/// The kinds that a user has added, and those of the catalogue behind them.
pub(super) struct Known<'k> {
    pub(super) added: &'k Kinds,
    pub(super) has_catalogue: bool,
}

impl Known<'_> {
    /// The schema for a name such as `apps/v1/Deployment`, or a token such as `kubernetes:apps/v1:Deployment`.
    pub(super) fn schema(&self, type_name: &str) -> Option<Schema> {
        if let Some(rest) = type_name.strip_prefix("kubernetes:") {
            let (api_version, kind) = rest.split_once(':')?;
            return self.of_token(api_version, kind);
        }
        if !type_name.contains('/') {
            return None;
        }
        self.tree(type_name).map(plain)
    }

    fn of_token(&self, api_version: &str, kind: &str) -> Option<Schema> {
        let (group, _) = api_version.split_once('/')?;
        if FACTS.kubernetes.pulumi_modules.iter().any(|module| module == group) {
            return None;
        }
        let name = format!("{}/{kind}", api_version.strip_prefix("core/").unwrap_or(api_version));
        let known = self.tree(&name).or_else(|| self.tree(name.strip_suffix("Patch")?));
        let (mut nodes, root) = known.unwrap_or_else(|| Kind::unknown().with_facts(ANY_KIND));
        graph::allow_defaults(&mut nodes);
        Some(Schema::new(nodes, root))
    }

    fn tree(&self, name: &str) -> Option<Tree> {
        if let Some(kind) = self.kind(name) {
            return Some(kind.with_facts(name));
        }
        let item_name = name.strip_suffix("List")?;
        let (mut nodes, item) = self.kind(item_name)?.with_facts(item_name);
        let items = graph::push(&mut nodes, Node::new(Shape::List, Some(item)));
        let (list_nodes, list) = Kind::unknown().with_facts(ANY_KIND);
        let root = graph::import(&mut nodes, &list_nodes, list);
        graph::set_field(&mut nodes[root as usize], "items", items, flag::OPTIONAL);
        Some((nodes, root))
    }

    pub(super) fn kind(&self, name: &str) -> Option<Kind> {
        if let Some(kind) = self.added.get(name) {
            return Some(kind.clone());
        }
        if !self.has_catalogue {
            return None;
        }
        let document = bundle::KUBERNETES.get(name)?;
        openapi::read(&document).expect("a test reads every kind").remove(name)
    }
}

/// The schema of an object whose kind nothing describes. Its `status` may be one that people write.
pub(super) fn any_object() -> Schema {
    static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
        plain(Kind { has_status_subresource: false, ..Kind::unknown() }.with_facts(ANY_KIND))
    });
    SCHEMA.clone()
}

fn plain((mut nodes, root): Tree) -> Schema {
    graph::make_plain(&mut nodes, root);
    Schema::new(nodes, root)
}
