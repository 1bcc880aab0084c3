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
    #[prost(string, tag = "9")]
    pub(super) monitor: String,
}

#[derive(Message)]
pub(super) struct ConstructRequest {
    #[prost(string, tag = "6")]
    pub(super) monitor: String,
}

#[derive(Message)]
pub(super) struct CallRequest {
    #[prost(string, tag = "12")]
    pub(super) monitor: String,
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

#[derive(Message)]
pub(super) struct CheckResponse {
    #[prost(bytes = "bytes", tag = "1")]
    pub(super) inputs: Bytes,
}

impl CheckResponse {
    pub(super) const INPUTS: u32 = 1;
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
    pub(super) const SOME_CHANGES: i32 = 2;
    pub(super) const ENTRY_FIELDS: [u64; 2] = [6, 7];
}

#[derive(Clone, Copy, PartialEq, Message)]
pub(super) struct DiffEntry {
    /// One more than each of the constants stands for the same with a replacement.
    #[prost(int32, tag = "1")]
    pub(super) kind: i32,
    #[prost(bool, tag = "2")]
    pub(super) is_from_inputs: bool,
}

impl DiffEntry {
    pub(super) const ADD: Self = Self { kind: 0, is_from_inputs: true };
    pub(super) const DELETE: Self = Self { kind: 2, is_from_inputs: true };
    pub(super) const UPDATE: Self = Self { kind: 4, is_from_inputs: true };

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
