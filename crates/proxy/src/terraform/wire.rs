//! The few messages of the plugin protocol that setwise reads, with only the fields that it needs.
//!
//! Protocols 5 and 6 number them alike, except in an attribute's schema.

use std::collections::BTreeMap;

use bytes::Bytes;
use prost::Message;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Protocol {
    Five = 5,
    Six = 6,
}

impl Protocol {
    pub(super) fn schema_method(self) -> String {
        self.method(if self == Self::Five { "GetSchema" } else { "GetProviderSchema" })
    }

    pub(super) fn read_method(self) -> String {
        self.method("ReadResource")
    }

    fn method(self, name: &str) -> String {
        format!("/tfplugin{}.Provider/{name}", self as u8)
    }
}

/// What a call is to setwise.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Method {
    /// It belongs to the plugin library, and is about a process that the engine does not own.
    Plumbing,
    Schema,
    /// The engine also makes it to a provider that it has not configured.
    NeedsNoSettings,
    Configure,
    Stop,
    Identities,
    ValidateProvider,
    ValidateResource,
    Upgrade,
    Read,
    Import,
    /// It has or gives the value of a resource, in a way that setwise does not read.
    OtherWithValue,
    Plan,
    Apply,
    OpenEphemeral,
    CloseEphemeral,
    Other,
}

impl Method {
    pub(super) fn needs_settings(self) -> bool {
        !matches!(
            self,
            Self::NeedsNoSettings | Self::Identities | Self::ValidateProvider | Self::ValidateResource
        )
    }

    pub(super) fn has_resource_values(self) -> bool {
        use Method::{Apply, Import, OtherWithValue, Plan, Read, Upgrade, ValidateResource};
        matches!(self, ValidateResource | Upgrade | Read | Import | OtherWithValue | Plan | Apply)
    }

    pub(super) fn of(path: &str) -> Self {
        if path.starts_with("/plugin.") {
            return Self::Plumbing;
        }
        let name = path.strip_prefix("/tfplugin5.Provider/").or(path.strip_prefix("/tfplugin6.Provider/"));
        match name.unwrap_or_default() {
            "GetSchema" | "GetProviderSchema" => Self::Schema,
            "Configure" | "ConfigureProvider" => Self::Configure,
            "Stop" | "StopProvider" => Self::Stop,
            "GetResourceIdentitySchemas" => Self::Identities,
            "ValidateResourceTypeConfig" | "ValidateResourceConfig" => Self::ValidateResource,
            "UpgradeResourceState" => Self::Upgrade,
            "ReadResource" => Self::Read,
            "ImportResourceState" => Self::Import,
            "MoveResourceState" | "GenerateResourceConfig" => Self::OtherWithValue,
            "PlanResourceChange" => Self::Plan,
            "ApplyResourceChange" => Self::Apply,
            "OpenEphemeralResource" => Self::OpenEphemeral,
            "CloseEphemeralResource" => Self::CloseEphemeral,
            "PrepareProviderConfig" | "ValidateProviderConfig" => Self::ValidateProvider,
            "GetMetadata" | "GetFunctions" | "CallFunction" => Self::NeedsNoSettings,
            name if name.starts_with("Validate") => Self::NeedsNoSettings,
            _ => Self::Other,
        }
    }
}

#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct ConfigureRequest {
    #[prost(bytes = "bytes", tag = "2")]
    pub(super) config: Bytes,
}

#[derive(Message)]
pub(super) struct ConfigureResponse {
    #[prost(message, repeated, tag = "1")]
    pub(super) diagnostics: Vec<Diagnostic>,
}

/// What a provider has written to its standard output or error.
#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct PrintedOutput {
    #[prost(bytes = "bytes", tag = "2")]
    pub(super) data: Bytes,
}

/// A resource's value. The engine always sends MessagePack, and a provider may answer in JSON.
#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub(super) struct Encoded {
    #[prost(bytes = "bytes", tag = "1")]
    pub(super) msgpack: Bytes,
    #[prost(string, tag = "2")]
    pub(super) json: String,
}

impl Encoded {
    pub(super) fn null() -> Self {
        Self { msgpack: Bytes::from_static(&[0xc0]), json: String::new() }
    }

    pub(super) fn is_null(&self) -> bool {
        self.json.is_empty() && matches!(&self.msgpack[..], [] | [0xc0])
    }
}

/// A request to plan a change, or to apply one.
#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct ChangeRequest {
    #[prost(string, tag = "1")]
    pub(super) type_name: String,
    #[prost(message, optional, tag = "2")]
    pub(super) prior: Option<Encoded>,
    /// What the engine proposes; in a request to apply, what was planned.
    #[prost(message, optional, tag = "3")]
    pub(super) proposed: Option<Encoded>,
    #[prost(message, optional, tag = "4")]
    pub(super) config: Option<Encoded>,
    #[prost(bytes = "bytes", tag = "5")]
    pub(super) private: Bytes,
}

/// What only a request to apply has.
#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct ApplyRequest {
    #[prost(bytes = "bytes", optional, tag = "6")]
    pub(super) provider_meta: Option<Bytes>,
    #[prost(bytes = "bytes", optional, tag = "7")]
    pub(super) identity: Option<Bytes>,
}

#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct ReadRequest {
    #[prost(string, tag = "1")]
    pub(super) type_name: String,
    #[prost(message, optional, tag = "2")]
    pub(super) state: Option<Encoded>,
    #[prost(bytes = "bytes", tag = "3")]
    pub(super) private: Bytes,
    #[prost(bytes = "bytes", optional, tag = "4")]
    pub(super) provider_meta: Option<Bytes>,
    #[prost(bytes = "bytes", optional, tag = "6")]
    pub(super) identity: Option<Bytes>,
}

#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct ReadResponse {
    #[prost(message, optional, tag = "1")]
    pub(super) state: Option<Encoded>,
    #[prost(message, repeated, tag = "2")]
    pub(super) diagnostics: Vec<Diagnostic>,
}

impl ChangeRequest {
    pub(super) const PRIOR: u64 = 2;
    pub(super) const PROPOSED: u64 = 3;
    pub(super) const CONFIG: u64 = 4;
    pub(super) const PRIVATE: u64 = 5;
}

#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct PlanResponse {
    #[prost(message, optional, tag = "1")]
    pub(super) planned: Option<Encoded>,
    #[prost(bytes = "bytes", repeated, tag = "2")]
    pub(super) replace_paths: Vec<Bytes>,
    #[prost(bytes = "bytes", tag = "3")]
    pub(super) private: Bytes,
    #[prost(message, repeated, tag = "4")]
    pub(super) diagnostics: Vec<Diagnostic>,
    /// Set by the legacy SDK. The engine then does not hold the plan against the configuration.
    #[prost(bool, tag = "5")]
    pub(super) is_legacy: bool,
}

impl PlanResponse {
    pub(super) const PLANNED: u64 = 1;
    pub(super) const PRIVATE: u64 = 3;
}

#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct ApplyResponse {
    #[prost(message, optional, tag = "1")]
    pub(super) state: Option<Encoded>,
    #[prost(bytes = "bytes", tag = "2")]
    pub(super) private: Bytes,
    #[prost(message, repeated, tag = "3")]
    pub(super) diagnostics: Vec<Diagnostic>,
    #[prost(bytes = "bytes", optional, tag = "5")]
    pub(super) identity: Option<Bytes>,
}

/// Any request about a type of resource.
#[derive(Message)]
pub(super) struct TypeName {
    #[prost(string, tag = "1")]
    pub(super) type_name: String,
}

/// A request to validate or to read, or an imported resource.
#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct TypedValue {
    #[prost(string, tag = "1")]
    pub(super) type_name: String,
    #[prost(message, optional, tag = "2")]
    pub(super) value: Option<Encoded>,
}

/// The answer to a request to upgrade, to read or to plan.
#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct FirstValue {
    #[prost(message, optional, tag = "1")]
    pub(super) value: Option<Encoded>,
}

/// What an answer to a request to plan has if the provider puts the change off.
#[derive(Message)]
pub(super) struct Deferral {
    #[prost(bytes = "bytes", optional, tag = "6")]
    pub(super) reason: Option<Bytes>,
}

#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct ImportResponse {
    #[prost(message, repeated, tag = "1")]
    pub(super) resources: Vec<TypedValue>,
}

#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct UpgradeRequest {
    #[prost(string, tag = "1")]
    pub(super) type_name: String,
    #[prost(int64, tag = "2")]
    pub(super) version: i64,
    #[prost(message, optional, tag = "3")]
    pub(super) state: Option<RawState>,
}

#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct RawState {
    #[prost(string, tag = "1")]
    pub(super) json: String,
}

/// One entry of a map from the names of types to their schemas.
#[derive(Message)]
pub(super) struct NamedEntry {
    #[prost(string, tag = "1")]
    pub(super) name: String,
    #[prost(bytes = "bytes", tag = "2")]
    pub(super) content: Bytes,
}

#[derive(Message)]
pub(super) struct IdentitiesResponse {
    #[prost(message, repeated, tag = "2")]
    pub(super) diagnostics: Vec<Diagnostic>,
}

#[derive(Message)]
pub(super) struct Diagnostic {
    #[prost(int32, tag = "1")]
    pub(super) severity: i32,
    #[prost(string, tag = "2")]
    pub(super) summary: String,
    #[prost(string, tag = "3")]
    pub(super) detail: String,
}

impl Diagnostic {
    pub(super) const ERROR: i32 = 1;
    pub(super) const WARNING: i32 = 2;

    pub(super) fn first_error(diagnostics: &[Self]) -> Option<&Self> {
        diagnostics.iter().find(|diagnostic| diagnostic.severity == Self::ERROR)
    }
}

#[derive(Message)]
pub(super) struct SchemaResponse {
    /// Each is a [`ResourceSchema`], decoded only when it is needed.
    #[prost(btree_map = "string, bytes", tag = "2")]
    pub(super) resources: BTreeMap<String, Bytes>,
    #[prost(btree_map = "string, bytes", tag = "3")]
    pub(super) data_sources: BTreeMap<String, Bytes>,
    #[prost(message, repeated, tag = "4")]
    pub(super) diagnostics: Vec<Diagnostic>,
    #[prost(message, optional, tag = "6")]
    pub(super) capabilities: Option<Capabilities>,
}

#[derive(Message)]
pub(super) struct Capabilities {
    /// Whether a process works without having been asked for its schema.
    #[prost(bool, tag = "2")]
    pub(super) is_schema_optional: bool,
}

#[derive(Message)]
pub(super) struct ResourceSchema {
    #[prost(int64, tag = "1")]
    pub(super) version: i64,
    #[prost(message, optional, tag = "2")]
    pub(super) block: Option<Block>,
}

#[derive(Message)]
pub(super) struct Block {
    /// Each is an [`Attribute5`] or an [`Attribute`], by the protocol.
    #[prost(bytes = "bytes", repeated, tag = "2")]
    pub(super) attributes: Vec<Bytes>,
    #[prost(message, repeated, tag = "3")]
    pub(super) blocks: Vec<NestedBlock>,
    /// Whether the provider may fill in such blocks where a configuration has none.
    #[prost(bool, tag = "8")]
    pub(super) is_computed: bool,
}

#[derive(Message)]
pub(super) struct NestedBlock {
    #[prost(string, tag = "1")]
    pub(super) name: String,
    #[prost(message, optional, tag = "2")]
    pub(super) block: Option<Block>,
    #[prost(int32, tag = "3")]
    pub(super) nesting: i32,
    #[prost(int64, tag = "5")]
    pub(super) max_items: i64,
}

/// How blocks, or the objects of a nested attribute, are collected. Any other number means just one.
pub(super) mod nesting {
    pub(in crate::terraform) const LIST: i32 = 2;
    pub(in crate::terraform) const SET: i32 = 3;
    pub(in crate::terraform) const MAP: i32 = 4;
}

/// An attribute in protocol 6.
#[derive(Message)]
pub(super) struct Attribute {
    #[prost(string, tag = "1")]
    pub(super) name: String,
    /// Its type in cty's JSON notation, unless it is nested.
    #[prost(bytes = "bytes", tag = "2")]
    pub(super) notation: Bytes,
    #[prost(bool, tag = "5")]
    pub(super) is_optional: bool,
    #[prost(bool, tag = "6")]
    pub(super) is_computed: bool,
    #[prost(bool, tag = "7")]
    pub(super) is_sensitive: bool,
    #[prost(message, optional, tag = "10")]
    pub(super) nested: Option<NestedAttributes>,
    #[prost(bool, tag = "11")]
    pub(super) is_write_only: bool,
}

#[derive(Message)]
pub(super) struct NestedAttributes {
    #[prost(message, repeated, tag = "1")]
    pub(super) attributes: Vec<Attribute>,
    #[prost(int32, tag = "3")]
    pub(super) nesting: i32,
}

/// An attribute in protocol 5, which has no nested ones.
#[derive(Message)]
pub(super) struct Attribute5 {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(bytes = "bytes", tag = "2")]
    notation: Bytes,
    #[prost(bool, tag = "5")]
    is_optional: bool,
    #[prost(bool, tag = "6")]
    is_computed: bool,
    #[prost(bool, tag = "7")]
    is_sensitive: bool,
    #[prost(bool, tag = "10")]
    is_write_only: bool,
}

impl Attribute {
    pub(super) fn read(bytes: Bytes, protocol: Protocol) -> Result<Self, prost::DecodeError> {
        if protocol == Protocol::Six {
            return Self::decode(bytes);
        }
        let Attribute5 { name, notation, is_optional, is_computed, is_sensitive, is_write_only } =
            Attribute5::decode(bytes)?;
        Ok(Self { name, notation, is_optional, is_computed, is_sensitive, nested: None, is_write_only })
    }
}
