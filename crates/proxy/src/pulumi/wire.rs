//! The fields of Pulumi's messages that setwise reads or writes. Properties stay bytes until they are needed.

use std::collections::BTreeMap;

use bytes::Bytes;
use prost::Message;
use setwise_diff::pulumi::Verb;
use setwise_formats::codec::protobuf::put;

use super::failure::Failure;
use crate::transport::replace_fields;

pub(super) fn read<M: Message + Default>(message: &Bytes) -> Result<M, Failure> {
    Ok(M::decode(message.clone())?)
}

/// The message with these contents for one field, and the very bytes of all others.
pub(super) fn with_field(
    message: &[u8],
    number: u32,
    contents: &[impl AsRef<[u8]>],
) -> Result<Bytes, Failure> {
    let mut result: Vec<u8> =
        replace_fields(message, &[number.into()], &()).ok_or(Failure::Unreadable)?.into();
    for content in contents {
        put(&mut result, number as usize, content.as_ref());
    }
    Ok(result.into())
}

#[derive(Message)]
pub(super) struct RunRequest {
    #[prost(string, tag = "1")]
    pub(super) project: String,
    #[prost(string, tag = "2")]
    pub(super) stack: String,
    #[prost(string, tag = "9")]
    pub(super) monitor: String,
    #[prost(string, tag = "12")]
    pub(super) organization: String,
    /// The address at which the engine gives the schemas of packages.
    #[prost(string, tag = "15")]
    pub(super) loader: String,
}

impl RunRequest {
    pub(super) const MONITOR: u32 = 9;
}

/// The answers to `GetRequiredPackages` and to the older `GetRequiredPlugins` begin alike.
#[derive(Message)]
pub(super) struct Requirements {
    #[prost(message, repeated, tag = "1")]
    pub(super) plugins: Vec<Requirement>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Requirement {
    #[prost(string, tag = "1")]
    pub(super) name: String,
    #[prost(string, tag = "2")]
    pub(super) kind: String,
    /// Empty if any will do.
    #[prost(string, tag = "3")]
    pub(super) version: String,
    #[prost(string, tag = "4")]
    pub(super) server: String,
    #[prost(btree_map = "string, bytes", tag = "5")]
    pub(super) checksums: Checksums,
    #[prost(message, optional, tag = "6")]
    pub(super) parameters: Option<Parameters>,
}

/// Those of a plugin's archives, by platform.
pub(super) type Checksums = BTreeMap<String, Vec<u8>>;

impl Requirement {
    /// The name with which the tokens of its resources begin.
    pub(super) fn package(&self) -> &str {
        self.parameters.as_ref().map_or(&self.name, |parameters| &parameters.name)
    }
}

/// What makes a plugin into a package of another name.
#[derive(Clone, PartialEq, Message)]
pub(super) struct Parameters {
    #[prost(string, tag = "1")]
    pub(super) name: String,
    #[prost(string, tag = "2")]
    pub(super) version: String,
    #[prost(bytes = "vec", tag = "3")]
    pub(super) value: Vec<u8>,
}

/// The kind of a plugin that is a provider.
pub(super) const PROVIDER_KIND: &str = "resource";
/// The type of a provider resource is this, and the name of its package.
pub(super) const PROVIDER_TYPE: &str = "pulumi:providers:";

#[derive(Message)]
pub(super) struct SchemaRequest {
    #[prost(string, tag = "1")]
    pub(super) name: String,
    #[prost(string, tag = "2")]
    pub(super) version: String,
    #[prost(string, tag = "3")]
    pub(super) server: String,
    #[prost(message, optional, tag = "4")]
    pub(super) parameters: Option<Parameters>,
}

#[derive(Message)]
pub(super) struct SchemaResponse {
    #[prost(bytes = "bytes", tag = "1")]
    pub(super) json: Bytes,
}

#[derive(Message)]
pub(super) struct RunPluginRequest {
    #[prost(string, repeated, tag = "3")]
    pub(super) args: Vec<String>,
    #[prost(string, repeated, tag = "4")]
    pub(super) environment: Vec<String>,
    #[prost(bytes = "bytes", tag = "5")]
    pub(super) folders: Bytes,
    #[prost(string, tag = "6")]
    pub(super) kind: String,
}

impl RunPluginRequest {
    pub(super) const ENVIRONMENT: u32 = 4;
    pub(super) const FOLDERS: u32 = 5;
}

#[derive(Message)]
pub(super) struct Folders {
    #[prost(string, tag = "1")]
    pub(super) root: String,
    #[prost(string, tag = "2")]
    pub(super) program: String,
}

impl Folders {
    pub(super) const FIELDS: [u64; 2] = [1, 2];
}

/// One message in reply to `RunPlugin`. It has no output if it is about standard error or the exit status.
#[derive(Message)]
pub(super) struct PluginOutput {
    #[prost(bytes = "vec", tag = "1")]
    pub(super) stdout: Vec<u8>,
}

#[derive(Message)]
pub(super) struct ConstructRequest {
    #[prost(string, tag = "6")]
    pub(super) monitor: String,
}

impl ConstructRequest {
    pub(super) const MONITOR: u32 = 6;
}

#[derive(Message)]
pub(super) struct CallRequest {
    #[prost(string, tag = "12")]
    pub(super) monitor: String,
}

impl CallRequest {
    pub(super) const MONITOR: u32 = 12;
}

#[derive(Clone, Message)]
pub(super) struct RegisterRequest {
    #[prost(string, tag = "1")]
    pub(super) token: String,
    #[prost(string, tag = "2")]
    pub(super) name: String,
    #[prost(string, tag = "3")]
    pub(super) parent: String,
    #[prost(bool, tag = "4")]
    pub(super) is_custom: bool,
    #[prost(bytes = "bytes", tag = "5")]
    pub(super) inputs: Bytes,
    /// Empty for the package's default provider.
    #[prost(string, tag = "8")]
    pub(super) provider: String,
    #[prost(string, tag = "11")]
    pub(super) version: String,
    #[prost(string, repeated, tag = "12")]
    pub(super) ignore_changes: Vec<String>,
    #[prost(bool, tag = "20")]
    pub(super) is_remote: bool,
    #[prost(string, repeated, tag = "23")]
    pub(super) replace_on_changes: Vec<String>,
    #[prost(string, tag = "24")]
    pub(super) server: String,
    #[prost(btree_map = "string, bytes", tag = "30")]
    pub(super) checksums: Checksums,
    /// Each is a [`Callback`].
    #[prost(bytes = "bytes", repeated, tag = "31")]
    pub(super) transforms: Vec<Bytes>,
    /// Empty unless `RegisterPackage` has named the plugin.
    #[prost(string, tag = "33")]
    pub(super) package: String,
}

impl RegisterRequest {
    pub(super) const TRANSFORMS: u32 = 31;
}

/// A function of the program that the engine can call.
#[derive(Message)]
pub(super) struct Callback {
    #[prost(string, tag = "1")]
    pub(super) target: String,
    #[prost(string, tag = "2")]
    pub(super) token: String,
}

#[derive(Message)]
pub(super) struct CallbackRequest {
    #[prost(string, tag = "1")]
    pub(super) token: String,
    #[prost(bytes = "bytes", tag = "2")]
    pub(super) content: Bytes,
}

#[derive(Message)]
pub(super) struct CallbackResponse {
    #[prost(bytes = "bytes", tag = "1")]
    pub(super) content: Bytes,
}

#[derive(Message)]
pub(super) struct TransformRequest {
    #[prost(string, tag = "1")]
    pub(super) token: String,
    #[prost(string, tag = "2")]
    pub(super) name: String,
    #[prost(string, tag = "4")]
    pub(super) parent: String,
}

/// What is missing here stays as it was.
#[derive(Message)]
pub(super) struct TransformResponse {
    #[prost(bytes = "bytes", optional, tag = "1")]
    pub(super) inputs: Option<Bytes>,
    #[prost(message, optional, tag = "2")]
    pub(super) options: Option<TransformOptions>,
}

#[derive(Message)]
pub(super) struct TransformOptions {
    #[prost(string, repeated, tag = "3")]
    pub(super) ignore_changes: Vec<String>,
    #[prost(string, repeated, tag = "4")]
    pub(super) replace_on_changes: Vec<String>,
    #[prost(string, tag = "5")]
    pub(super) version: String,
    #[prost(string, tag = "7")]
    pub(super) provider: String,
    #[prost(string, tag = "9")]
    pub(super) server: String,
}

/// The answers to `Handshake` and to `Configure` begin alike.
#[derive(Message)]
pub(super) struct Abilities {
    #[prost(bool, tag = "1")]
    pub(super) accepts_secrets: bool,
}

#[derive(Message)]
pub(super) struct CheckRequest {
    #[prost(string, tag = "1")]
    pub(super) urn: String,
    #[prost(bytes = "bytes", tag = "2")]
    pub(super) old_inputs: Bytes,
    #[prost(bytes = "bytes", tag = "3")]
    pub(super) inputs: Bytes,
}

impl CheckRequest {
    pub(super) const INPUTS: u32 = 3;
}

/// The answer to `Check` begins with the inputs, and that to `Update` with the outputs.
#[derive(Message)]
pub(super) struct PropertiesResponse {
    #[prost(bytes = "bytes", tag = "1")]
    pub(super) properties: Bytes,
}

impl PropertiesResponse {
    pub(super) const PROPERTIES: u32 = 1;
}

/// What a failed call has beside its message: `google.rpc.Status`.
#[derive(Message)]
pub(super) struct ErrorDetails {
    #[prost(message, repeated, tag = "3")]
    pub(super) details: Vec<ErrorDetail>,
}

impl ErrorDetails {
    pub(super) const DETAILS: u64 = 3;
}

#[derive(Message)]
pub(super) struct ErrorDetail {
    #[prost(string, tag = "1")]
    pub(super) type_url: String,
    #[prost(bytes = "bytes", tag = "2")]
    pub(super) content: Bytes,
}

/// The detail of an update that failed half way. The engine saves its outputs.
#[derive(Message)]
pub(super) struct PartialFailure {
    #[prost(bytes = "bytes", tag = "2")]
    pub(super) outputs: Bytes,
}

impl PartialFailure {
    pub(super) const TYPE: &str = "pulumirpc.ErrorResourceInitFailed";
    pub(super) const OUTPUTS: u32 = 2;
}

#[derive(Message)]
pub(super) struct DiffRequest {
    #[prost(string, tag = "2")]
    pub(super) urn: String,
    #[prost(bytes = "bytes", tag = "3")]
    pub(super) outputs: Bytes,
    #[prost(bytes = "bytes", tag = "4")]
    pub(super) inputs: Bytes,
    #[prost(string, repeated, tag = "5")]
    pub(super) ignore_changes: Vec<String>,
    #[prost(bytes = "bytes", tag = "6")]
    pub(super) old_inputs: Bytes,
}

impl DiffRequest {
    pub(super) const INPUTS: u32 = 4;
    pub(super) const IGNORE_CHANGES: u32 = 5;
}

#[derive(Message)]
pub(super) struct DiffResponse {
    #[prost(string, repeated, tag = "1")]
    pub(super) replaces: Vec<String>,
    #[prost(int32, tag = "4")]
    pub(super) changes: i32,
    #[prost(string, repeated, tag = "5")]
    pub(super) properties: Vec<String>,
    #[prost(btree_map = "string, message", tag = "6")]
    pub(super) entries: BTreeMap<String, DiffEntry>,
    #[prost(bool, tag = "7")]
    pub(super) has_entries: bool,
}

impl DiffResponse {
    pub(super) const UNDECIDED: i32 = 0;
    pub(super) const SOME_CHANGES: i32 = 2;
    pub(super) const CHANGE_FIELDS: [u64; 4] = [4, 5, 6, 7];
    pub(super) const ENTRY_FIELDS: [u64; 2] = [6, 7];
}

#[derive(Clone, Copy, PartialEq, Message)]
pub(super) struct DiffEntry {
    /// A [`Verb`], or one more for the same with a replacement.
    #[prost(int32, tag = "1")]
    pub(super) kind: i32,
    /// Whether the engine takes the old value from the saved inputs, and not from the outputs.
    #[prost(bool, tag = "2")]
    pub(super) is_from_inputs: bool,
}

impl DiffEntry {
    pub(super) fn new(verb: Verb, is_from_inputs: bool, replaces: bool) -> Self {
        let kind = match verb {
            Verb::Add => 0,
            Verb::Delete => 2,
            Verb::Update => 4,
        };
        Self { kind: kind + i32::from(replaces), is_from_inputs }
    }

    pub(super) fn replaces(self) -> bool {
        self.kind % 2 == 1
    }
}

#[derive(Message)]
pub(super) struct UpdateRequest {
    #[prost(string, tag = "1")]
    pub(super) id: String,
    #[prost(string, tag = "2")]
    pub(super) urn: String,
    #[prost(bytes = "bytes", tag = "3")]
    pub(super) outputs: Bytes,
    #[prost(bytes = "bytes", tag = "4")]
    pub(super) inputs: Bytes,
    #[prost(string, repeated, tag = "6")]
    pub(super) ignore_changes: Vec<String>,
    #[prost(bool, tag = "7")]
    pub(super) is_preview: bool,
    #[prost(bytes = "bytes", tag = "8")]
    pub(super) old_inputs: Bytes,
    #[prost(string, tag = "9")]
    pub(super) name: String,
    #[prost(string, tag = "10")]
    pub(super) token: String,
}

impl UpdateRequest {
    pub(super) const OUTPUTS: u32 = 3;
    pub(super) const INPUTS: u32 = 4;
    pub(super) const IGNORE_CHANGES: u32 = 6;
}

#[derive(Message)]
pub(super) struct ReadRequest {
    #[prost(string, tag = "1")]
    pub(super) id: String,
    #[prost(string, tag = "2")]
    pub(super) urn: String,
    #[prost(bytes = "bytes", tag = "3")]
    pub(super) outputs: Bytes,
    #[prost(bytes = "bytes", tag = "4")]
    pub(super) inputs: Bytes,
    #[prost(string, tag = "5")]
    pub(super) name: String,
    #[prost(string, tag = "6")]
    pub(super) token: String,
}

#[derive(Message)]
pub(super) struct ReadResponse {
    #[prost(string, tag = "1")]
    pub(super) id: String,
    #[prost(bytes = "bytes", tag = "2")]
    pub(super) outputs: Bytes,
    #[prost(bytes = "bytes", tag = "3")]
    pub(super) inputs: Bytes,
}

impl ReadResponse {
    pub(super) const OUTPUTS: u32 = 2;
    pub(super) const INPUTS: u32 = 3;
}

#[derive(Message)]
pub(super) struct MappingRequest {
    #[prost(string, tag = "1")]
    pub(super) key: String,
}

#[derive(Message)]
pub(super) struct MappingResponse {
    #[prost(bytes = "bytes", tag = "2")]
    pub(super) json: Bytes,
}

#[derive(Message)]
pub(super) struct LogRequest {
    #[prost(int32, tag = "1")]
    pub(super) severity: i32,
    #[prost(string, tag = "2")]
    pub(super) message: String,
    #[prost(string, tag = "3")]
    pub(super) urn: String,
}

impl LogRequest {
    pub(super) const INFO: i32 = 1;
    pub(super) const WARNING: i32 = 2;
}
