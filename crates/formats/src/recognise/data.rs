//! The content of `data/documents.toml`, which says what each field means.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

pub(super) static DOCUMENTS: LazyLock<Documents> = LazyLock::new(|| {
    toml::from_str(include_str!("../../data/documents.toml")).expect("a test reads the documents")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Documents {
    pub(super) kinds: Vec<DocumentKind>,
    pub(super) signs: BTreeMap<String, Signs>,
    /// By resource type.
    pub(super) objects: BTreeMap<String, Vec<String>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct DocumentKind {
    #[serde(rename = "type")]
    pub(super) type_name: String,
    pub(super) field: Option<String>,
    pub(super) is_element: bool,
    pub(super) description: String,
    pub(super) signs: String,
    pub(super) envelopes: Vec<String>,
    pub(super) volatile: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Signs {
    pub(super) has: Vec<String>,
    pub(super) has_any: Vec<String>,
    pub(super) only: Vec<String>,
    pub(super) values: BTreeMap<String, Vec<String>>,
    pub(super) each: BTreeMap<String, String>,
}
