//! The fields of Pulumi's messages that setwise reads or writes. Properties stay bytes until they are needed.

use std::collections::BTreeMap;

use bytes::Bytes;
use prost::Message;
use prost::encoding::{WireType, encode_key, encode_varint};

use crate::transport::replace_fields;

/// Why a call fails. It never quotes a value.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("setwise cannot read a message between Pulumi and its plugin")]
    Unreadable,
    #[error("setwise cannot follow the elements of this resource, which is too large or too deeply nested")]
    TooLarge,
    #[error("setwise cannot listen on loopback")]
    NoPort,
    #[error(
        "setwise cannot make ignoreChanges {0} follow the element: the elements have changed places, Pulumi has copied by index, and a transform or a program that setwise cannot see hides the program's own values. Remove the transform, or use an enforced rule in place of this path"
    )]
    Hidden(String),
    #[error("setwise cannot make ignoreChanges {0} follow the element: it covers a reference to a resource")]
    Reference(String),
    #[error("setwise cannot tell which saved values are secrets, because `pulumi stack export` has failed")]
    UnknownSecrecy,
    #[error("setwise has stopped the run before its first step, because a plugin is not installed")]
    MissingPlugin,
    #[error("setwise has failed on this resource, which is a bug in setwise")]
    Bug,
}

impl From<Failure> for tonic::Status {
    fn from(failure: Failure) -> Self {
        Self::failed_precondition(failure.to_string())
    }
}

impl From<setwise_model::ValueError> for Failure {
    fn from(_: setwise_model::ValueError) -> Self {
        Self::TooLarge
    }
}

pub(super) fn read<M: Message + Default>(message: &Bytes) -> Result<M, Failure> {
    M::decode(message.clone()).map_err(|_| Failure::Unreadable)
}

/// Appends a field that holds text, bytes or a message.
pub(super) fn put(out: &mut Vec<u8>, number: u32, content: &[u8]) {
    encode_key(number, WireType::LengthDelimited, out);
    encode_varint(content.len() as u64, out);
    out.extend_from_slice(content);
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
        put(&mut result, number, content.as_ref());
    }
    Ok(result.into())
}

#[derive(Message)]
pub(super) struct RunRequest {
    #[prost(string, tag = "1")]
    pub(super) project: String,
    #[prost(string, tag = "2")]
    pub(super) stack: String,
    #[prost(bool, tag = "7")]
    pub(super) is_preview: bool,
    #[prost(string, tag = "9")]
    pub(super) monitor: String,
    #[prost(string, tag = "12")]
    pub(super) organization: String,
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
}

/// The kind of a plugin that is a provider.
pub(super) const PROVIDER_KIND: &str = "resource";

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

#[derive(Message)]
pub(super) struct RegisterRequest {
    #[prost(string, tag = "1")]
    pub(super) token: String,
    #[prost(string, tag = "2")]
    pub(super) name: String,
    #[prost(string, tag = "3")]
    pub(super) parent: String,
    #[prost(bytes = "bytes", tag = "5")]
    pub(super) inputs: Bytes,
    #[prost(string, repeated, tag = "12")]
    pub(super) ignore_changes: Vec<String>,
    #[prost(string, repeated, tag = "23")]
    pub(super) replace_on_changes: Vec<String>,
    #[prost(bytes = "bytes", repeated, tag = "31")]
    pub(super) transforms: Vec<Bytes>,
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

    pub(super) fn is_replacement(&self) -> bool {
        !self.replaces.is_empty() || self.entries.values().any(|entry| entry.replaces())
    }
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verb {
    Add = 0,
    Delete = 2,
    Update = 4,
}

impl DiffEntry {
    pub(super) fn new(verb: Verb, is_from_inputs: bool, replaces: bool) -> Self {
        Self { kind: verb as i32 + i32::from(replaces), is_from_inputs }
    }

    pub(super) fn replaces(self) -> bool {
        self.kind % 2 == 1
    }
}

#[derive(Message)]
pub(super) struct UpdateRequest {
    #[prost(string, tag = "2")]
    pub(super) urn: String,
    #[prost(bytes = "bytes", tag = "3")]
    pub(super) outputs: Bytes,
    #[prost(bytes = "bytes", tag = "4")]
    pub(super) inputs: Bytes,
    #[prost(string, repeated, tag = "6")]
    pub(super) ignore_changes: Vec<String>,
}

impl UpdateRequest {
    pub(super) const INPUTS: u32 = 4;
    pub(super) const IGNORE_CHANGES: u32 = 6;
}

#[derive(Message)]
pub(super) struct ReadRequest {
    #[prost(string, tag = "2")]
    pub(super) urn: String,
    #[prost(bytes = "bytes", tag = "3")]
    pub(super) outputs: Bytes,
    #[prost(bytes = "bytes", tag = "4")]
    pub(super) inputs: Bytes,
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
