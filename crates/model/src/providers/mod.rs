//! Schemas by resource type: those of providers, of Kubernetes and of CloudFormation.

mod bundle;
mod cloudformation;
mod document;
mod facts;
mod graph;
mod kubernetes;
mod openapi;
mod pack;
mod pulumi;
#[cfg(feature = "catalogue")]
mod recreation;
mod terraform;

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use crate::schema::{Node, NodeId};
use crate::{PartId, Schema, SchemaBuilder, SchemaError, SchemaErrorKind, Tool};
use kubernetes::Kinds;
use pack::Pack;
#[cfg(feature = "catalogue")]
pub use recreation::{FixedField, Refusal, fixed_fields};

/// The nodes of a type, and which one is the type's own. In a provider's type, children come before parents.
type Tree = (Vec<Node>, NodeId);

/// It is opened only when a type is looked up, which a diff of plain values never does.
#[cfg(feature = "catalogue")]
static CATALOGUE: std::sync::LazyLock<Pack> = std::sync::LazyLock::new(|| {
    let bytes: &[u8] = include_bytes!("../../data/catalogue.pack");
    Pack::open(bytes.into()).expect("a test opens the catalogue")
});

/// The types of other providers that hold a document which the facts describe.
#[cfg(feature = "catalogue")]
static DESCRIBED: std::sync::LazyLock<terraform::Types> = std::sync::LazyLock::new(|| {
    let types = terraform::Types::read(include_bytes!("../../data/described-types.json"));
    types.ok().flatten().expect("a test reads the described types")
});

#[derive(Clone)]
enum Source {
    Parsed(Arc<terraform::Types>),
    Packed(Arc<Pack>),
    #[cfg(feature = "catalogue")]
    Catalogue,
}

impl Source {
    fn names(&self) -> Box<dyn Iterator<Item = &str> + '_> {
        match self {
            Self::Parsed(types) => Box::new(types.names()),
            Self::Packed(pack) => Box::new(pack.names()),
            #[cfg(feature = "catalogue")]
            Self::Catalogue => Box::new(CATALOGUE.names().chain(DESCRIBED.names())),
        }
    }

    fn tree(&self, name: &str) -> Option<Tree> {
        match self {
            Self::Parsed(types) => types.tree(name),
            Self::Packed(pack) => pack.tree(name),
            #[cfg(feature = "catalogue")]
            Self::Catalogue => CATALOGUE.tree(name).or_else(|| DESCRIBED.tree(name)),
        }
    }
}

/// Schemas by the names of their types.
///
/// | Of | Name |
/// |---|---|
/// | A Terraform resource or data source | `aws_s3_bucket`, `awscc_s3_bucket`, `data.aws_vpc` |
/// | A Pulumi resource | `aws:s3/bucket:Bucket`, `aws-native:s3:Bucket`, `kubernetes:apps/v1:Deployment` |
/// | A Kubernetes object | `apps/v1/Deployment`, `v1/Secret` |
/// | The `Properties` of a CloudFormation resource | `AWS::S3::Bucket` |
/// | An IAM policy | `iam-policy` |
///
/// A type is decoded when it is first asked for, and gains the keys, volatile fields and
/// kinds of document that provider schemas lack.
#[derive(Default)]
pub struct Schemas {
    /// Later sources win.
    sources: Vec<Source>,
    /// It wins over all else.
    lookup: Option<crate::SchemaLookup>,
    json_schemas: Vec<(Option<String>, Schema)>,
    kinds: Kinds,
    has_catalogue: bool,
    /// Where one of these has secrets, it wins over all others.
    guard: Option<Arc<Self>>,
    decoded: Mutex<HashMap<String, Option<Schema>>>,
}

impl Schemas {
    /// No schemas.
    pub fn new() -> Self {
        Self::default()
    }

    /// The catalogue: widely used providers, the kinds of Kubernetes, and CloudFormation's resource types.
    #[cfg(feature = "catalogue")]
    pub fn builtin() -> Self {
        Self { sources: vec![Source::Catalogue], has_catalogue: true, ..Self::default() }
    }

    /// Adds the output of `providers schema -json`, of [`Schemas::pack`], a JSON Schema, a Kubernetes
    /// cluster's OpenAPI, a CustomResourceDefinition, or a `List` that has some. It wins over what was there.
    ///
    /// A JSON Schema serves the type that its `typeName` gives, and [`Schemas::for_value`].
    pub fn add(&mut self, bytes: &[u8]) -> Result<(), SchemaError> {
        if Self::is_packed(bytes) {
            let pack = Pack::open(bytes.to_vec().into())?;
            pack.check()?;
            self.sources.push(Source::Packed(Arc::new(pack)));
        } else if let Some(types) = terraform::Types::read(bytes)? {
            self.sources.push(Source::Parsed(Arc::new(types)));
        } else {
            self.add_json(&serde_json::from_slice(bytes).map_err(terraform::invalid)?)?;
        }
        self.decoded = Mutex::default();
        Ok(())
    }

    /// Asks `lookup` for each type first, as when the providers themselves are at hand.
    pub fn prefer(&mut self, lookup: crate::SchemaLookup) {
        self.lookup = Some(lookup);
        self.decoded = Mutex::default();
    }

    /// Lets no schema here take the place of one in `trusted` that has secrets.
    pub fn keep_secrets_of(&mut self, trusted: &Self) {
        self.guard = Some(Arc::new(trusted.clone()));
        self.decoded = Mutex::default();
    }

    /// Whether the bytes are the output of [`Schemas::pack`], which is no text.
    pub fn is_packed(bytes: &[u8]) -> bool {
        bytes.starts_with(pack::MAGIC)
    }

    /// The schema of a type. That of a Pulumi token has Pulumi's own names.
    pub fn get(&self, type_name: &str) -> Option<Schema> {
        let mut decoded = self.decoded.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = decoded.get(type_name) {
            return known.clone();
        }
        let schema = (self.lookup.as_ref().and_then(|lookup| lookup.get(type_name)))
            .or_else(|| self.guarded(|trusted| trusted.get(type_name)))
            .or_else(|| self.json_schema(|name| name == Some(type_name)))
            .or_else(|| self.decode(type_name));
        decoded.insert(type_name.to_owned(), schema.clone());
        schema
    }

    /// The schema of a Kubernetes object. Of a kind that nothing describes, only `metadata` is known.
    pub fn for_object(&self, api_version: &str, kind: &str) -> Schema {
        match self.get(&format!("{api_version}/{kind}")) {
            Some(schema) if schema.view().is_plain() => schema,
            _ => kubernetes::any_object(),
        }
    }

    /// The schema for a bare value, whose type may not be named. A JSON Schema with no `typeName` comes first.
    pub fn for_value(&self, type_name: Option<&str>) -> Option<Schema> {
        if let Some(schema) = self.guarded(|trusted| trusted.for_value(type_name)) {
            return Some(schema);
        }
        match type_name {
            Some(type_name) => self.json_schema(|name| name.is_none()).or_else(|| self.get(type_name)),
            None => self.json_schema(|_| true),
        }
    }

    /// The names of all Terraform types, sorted.
    pub fn types(&self) -> impl Iterator<Item = &str> {
        self.sources.iter().flat_map(Source::names).collect::<BTreeSet<_>>().into_iter()
    }

    /// The names of the Kubernetes kinds that [`Schemas::add`] has read, sorted.
    pub fn added_kinds(&self) -> impl Iterator<Item = &str> {
        self.kinds.keys().map(String::as_str)
    }

    /// All Terraform types in a compact form that every later release of [`Schemas::add`] reads.
    pub fn pack(&self) -> Vec<u8> {
        pack::write(self.types().filter_map(|name| Some((name, self.tree(name)?))))
    }

    fn add_json(&mut self, json: &serde_json::Value) -> Result<(), SchemaError> {
        let kinds = openapi::read(json)?;
        if !kinds.is_empty() {
            self.kinds.extend(kinds);
            return Ok(());
        }
        let is_object = json["apiVersion"].is_string() && json["kind"].is_string();
        if is_object
            || !["$schema", "$ref", "properties", "items", "type"].iter().any(|word| json.get(word).is_some())
        {
            let cause = "this is no schema: expected the output of `terraform providers schema -json`, packed schemas, a JSON Schema, a cluster's OpenAPI, or a CustomResourceDefinition";
            return Err(SchemaError::new(SchemaErrorKind::WrongKind, cause));
        }
        self.json_schemas
            .push((json["typeName"].as_str().map(str::to_owned), Schema::from_json_schema(json)?));
        Ok(())
    }

    /// Whether [`Schemas::for_value`] would give a JSON Schema that was added.
    pub fn has_json_schema(&self, type_name: Option<&str>) -> bool {
        self.json_schema(|name| name.is_none() || type_name.is_none() || name == type_name).is_some()
    }

    fn guarded(&self, look_up: impl Fn(&Self) -> Option<Schema>) -> Option<Schema> {
        look_up(self.guard.as_ref()?).filter(|schema| schema.view().holds_secrets())
    }

    fn json_schema(&self, wanted: impl Fn(Option<&str>) -> bool) -> Option<Schema> {
        self.json_schemas.iter().rev().find(|entry| wanted(entry.0.as_deref())).map(|entry| entry.1.clone())
    }

    fn tree(&self, name: &str) -> Option<Tree> {
        self.sources.iter().rev().find_map(|source| source.tree(name))
    }

    fn decode(&self, type_name: &str) -> Option<Schema> {
        if let Some(schema) = self.of_provider(type_name) {
            return Some(schema);
        }
        let kinds = kubernetes::Known { added: &self.kinds, has_catalogue: self.has_catalogue };
        if let Some(schema) = kinds.schema(type_name) {
            return Some(schema);
        }
        if !self.has_catalogue {
            return None;
        }
        cloudformation::schema(type_name).or_else(|| document::schema(type_name))
    }

    /// The schema of a Terraform type, or of a token of a provider that is bridged from Terraform's.
    fn of_provider(&self, type_name: &str) -> Option<Schema> {
        let is_token = type_name.contains(':');
        let names = self.sources.iter().flat_map(Source::names);
        let name = if is_token { pulumi::terraform_type(type_name, names)? } else { type_name };
        let tool = if is_token { Tool::Pulumi } else { Tool::Terraform };
        Some(with_facts(self.tree(name)?, name, tool))
    }
}

impl Clone for Schemas {
    fn clone(&self) -> Self {
        Self {
            sources: self.sources.clone(),
            lookup: self.lookup.clone(),
            json_schemas: self.json_schemas.clone(),
            kinds: self.kinds.clone(),
            has_catalogue: self.has_catalogue,
            guard: self.guard.clone(),
            decoded: Mutex::default(),
        }
    }
}

impl fmt::Debug for Schemas {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Schemas").field("sources", &self.sources.len()).finish_non_exhaustive()
    }
}

impl SchemaBuilder {
    /// The schema of a Terraform type, with the keys, secrets and documents that the catalogue knows of it.
    ///
    /// The fields must have Terraform's names. For [`Tool::Pulumi`] they get those of a bridged provider.
    pub fn finish_type(self, root: PartId, type_name: &str, tool: Tool) -> Schema {
        with_facts((self.nodes, root.0), type_name, tool)
    }
}

fn with_facts((mut nodes, root): Tree, type_name: &str, tool: Tool) -> Schema {
    let own = facts::apply(type_name, &mut nodes, root);
    if tool == Tool::Pulumi {
        pulumi::rename(&mut nodes[..own]);
    }
    Schema::new(nodes, root)
}

/// One type out of the nodes of many, in which children come before parents.
fn extract(nodes: &[Node], root: NodeId) -> Tree {
    let mut builder = SchemaBuilder::new();
    let root = builder.add_tree(nodes, root);
    (builder.nodes, root)
}
