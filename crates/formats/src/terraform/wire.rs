//! The Protocol Buffers messages of a saved plan, as far as setwise reads them.
//!
//! Two bytes in the file can unfold into a hundred in memory. So a message with repeated fields stays
//! encoded until its turn, and its items are counted before it is decoded.

use prost::Message;
use prost::bytes::Bytes;

use crate::error::ReadError;

const MAX_ITEMS: usize = 2_000_000;

pub(super) fn refuse(cause: impl std::fmt::Display) -> ReadError {
    ReadError::unsupported(format!(
        "cannot read this saved plan: {cause}. Pass the output of `terraform show -json PLAN`"
    ))
}

/// Decodes a message that has no repeated field.
pub(super) fn decode<T: Message + Default>(bytes: &Bytes) -> Result<T, ReadError> {
    T::decode(bytes.clone()).map_err(|_| refuse("it is damaged, or of a form that is not known"))
}

/// A message with repeated fields.
pub(super) trait Counted: Message + Default {
    /// Counts the items of those fields by decoding each as `()`, which takes no memory.
    fn count(bytes: &Bytes) -> Result<usize, ReadError>;
}

/// Decodes the messages of one plan, up to [`MAX_ITEMS`] in all.
#[derive(Default)]
pub(super) struct Decoder {
    items: usize,
}

impl Decoder {
    pub(super) fn decode<T: Counted>(&mut self, bytes: &Bytes) -> Result<T, ReadError> {
        self.items += T::count(bytes)?;
        if self.items > MAX_ITEMS {
            return Err(ReadError::limit("the saved plan is past the limit of 2 million entries"));
        }
        decode(bytes)
    }
}

#[derive(Message)]
pub(super) struct Backend {
    #[prost(string, tag = "3")]
    pub(super) workspace: String,
}

#[derive(Message)]
pub(super) struct File {
    #[prost(uint64, tag = "1")]
    pub(super) version: u64,
    #[prost(bytes = "bytes", repeated, tag = "2")]
    pub(super) variables: Vec<Bytes>,
    #[prost(bytes = "bytes", repeated, tag = "3")]
    pub(super) resources: Vec<Bytes>,
    #[prost(bytes = "bytes", repeated, tag = "4")]
    pub(super) outputs: Vec<Bytes>,
    /// One of the addresses of `-target`, and one of those of OpenTofu's `-exclude`.
    #[prost(bytes = "bytes", optional, tag = "5")]
    pub(super) target: Option<Bytes>,
    #[prost(bytes = "bytes", optional, tag = "6")]
    pub(super) exclusion: Option<Bytes>,
    #[prost(message, optional, tag = "13")]
    pub(super) backend: Option<Backend>,
    #[prost(bytes = "bytes", repeated, tag = "15")]
    pub(super) relevant_attributes: Vec<Bytes>,
    #[prost(int32, tag = "17")]
    pub(super) mode: i32,
    #[prost(bytes = "bytes", repeated, tag = "18")]
    pub(super) drift: Vec<Bytes>,
    #[prost(bool, tag = "20")]
    pub(super) errored: bool,
    #[prost(bytes = "bytes", repeated, tag = "27")]
    pub(super) deferred_resources: Vec<Bytes>,
    #[prost(bytes = "bytes", repeated, tag = "30")]
    pub(super) invocations: Vec<Bytes>,
    #[prost(bytes = "bytes", repeated, tag = "31")]
    pub(super) deferred_invocations: Vec<Bytes>,
}

impl Counted for File {
    fn count(bytes: &Bytes) -> Result<usize, ReadError> {
        #[derive(Message)]
        struct Items {
            #[prost(message, repeated, tag = "2")]
            variables: Vec<()>,
            #[prost(message, repeated, tag = "3")]
            resources: Vec<()>,
            #[prost(message, repeated, tag = "4")]
            outputs: Vec<()>,
            #[prost(message, repeated, tag = "15")]
            relevant_attributes: Vec<()>,
            #[prost(message, repeated, tag = "18")]
            drift: Vec<()>,
            #[prost(message, repeated, tag = "27")]
            deferred_resources: Vec<()>,
            #[prost(message, repeated, tag = "30")]
            invocations: Vec<()>,
            #[prost(message, repeated, tag = "31")]
            deferred_invocations: Vec<()>,
        }
        let items: Items = decode(bytes)?;
        let deferred = items.deferred_resources.len() + items.deferred_invocations.len();
        let planned = items.resources.len() + items.outputs.len() + items.invocations.len();
        Ok(items.variables.len() + items.relevant_attributes.len() + items.drift.len() + planned + deferred)
    }
}

#[derive(Message)]
pub(super) struct Variable {
    #[prost(string, tag = "1")]
    pub(super) name: String,
    #[prost(message, required, tag = "2")]
    pub(super) value: Encoded,
}

/// What happens to one resource.
#[derive(Message)]
pub(super) struct Entry {
    #[prost(string, tag = "13")]
    pub(super) address: String,
    #[prost(string, tag = "14")]
    pub(super) previous_address: String,
    #[prost(string, tag = "7")]
    pub(super) deposed: String,
    #[prost(string, tag = "8")]
    pub(super) provider: String,
    #[prost(bytes = "bytes", tag = "9")]
    pub(super) change: Bytes,
    #[prost(bytes = "bytes", tag = "10")]
    pub(super) private: Bytes,
    #[prost(bytes = "bytes", repeated, tag = "11")]
    pub(super) replace_paths: Vec<Bytes>,
    #[prost(uint32, tag = "12")]
    pub(super) reason: u32,
}

impl Counted for Entry {
    fn count(bytes: &Bytes) -> Result<usize, ReadError> {
        #[derive(Message)]
        struct Items {
            #[prost(message, repeated, tag = "11")]
            replace_paths: Vec<()>,
        }
        Ok(decode::<Items>(bytes)?.replace_paths.len())
    }
}

/// An [`Entry`] or an [`Invocation`] that is put off to a later plan.
#[derive(Message)]
pub(super) struct Deferred {
    #[prost(message, required, tag = "1")]
    pub(super) cause: DeferralCause,
    #[prost(bytes = "bytes", tag = "2")]
    pub(super) content: Bytes,
}

#[derive(Message)]
pub(super) struct DeferralCause {
    #[prost(uint32, tag = "1")]
    pub(super) reason: u32,
}

#[derive(Message)]
pub(super) struct Invocation {
    #[prost(string, tag = "1")]
    pub(super) address: String,
    #[prost(message, optional, tag = "4")]
    pub(super) configuration: Option<Encoded>,
    #[prost(bytes = "bytes", repeated, tag = "5")]
    pub(super) sensitive: Vec<Bytes>,
    #[prost(message, required, tag = "6")]
    pub(super) trigger: Trigger,
}

impl Counted for Invocation {
    fn count(bytes: &Bytes) -> Result<usize, ReadError> {
        #[derive(Message)]
        struct Items {
            #[prost(message, repeated, tag = "5")]
            sensitive: Vec<()>,
        }
        Ok(decode::<Items>(bytes)?.sensitive.len())
    }
}

#[derive(Message)]
pub(super) struct Trigger {
    #[prost(string, tag = "1")]
    pub(super) resource_address: String,
}

#[derive(Message)]
pub(super) struct Output {
    #[prost(string, tag = "1")]
    pub(super) name: String,
    #[prost(bytes = "bytes", tag = "2")]
    pub(super) change: Bytes,
    #[prost(bool, tag = "3")]
    pub(super) is_sensitive: bool,
}

#[derive(Message)]
pub(super) struct Change {
    #[prost(int32, tag = "1")]
    pub(super) action: i32,
    #[prost(message, repeated, tag = "2")]
    pub(super) values: Vec<Encoded>,
    #[prost(bytes = "bytes", repeated, tag = "3")]
    pub(super) sensitive_before: Vec<Bytes>,
    #[prost(bytes = "bytes", repeated, tag = "4")]
    pub(super) sensitive_after: Vec<Bytes>,
    #[prost(bytes = "bytes", optional, tag = "5")]
    pub(super) importing: Option<Bytes>,
}

impl Counted for Change {
    fn count(bytes: &Bytes) -> Result<usize, ReadError> {
        #[derive(Message)]
        struct Items {
            #[prost(message, repeated, tag = "2")]
            values: Vec<()>,
            #[prost(message, repeated, tag = "3")]
            sensitive_before: Vec<()>,
            #[prost(message, repeated, tag = "4")]
            sensitive_after: Vec<()>,
        }
        let items: Items = decode(bytes)?;
        Ok(items.values.len() + items.sensitive_before.len() + items.sensitive_after.len())
    }
}

#[derive(Message)]
pub(super) struct Encoded {
    #[prost(bytes = "bytes", tag = "1")]
    pub(super) msgpack: Bytes,
}

#[derive(Message)]
pub(super) struct Path {
    #[prost(message, repeated, tag = "1")]
    pub(super) steps: Vec<Step>,
}

impl Counted for Path {
    fn count(bytes: &Bytes) -> Result<usize, ReadError> {
        #[derive(Message)]
        struct Items {
            #[prost(message, repeated, tag = "1")]
            steps: Vec<()>,
        }
        Ok(decode::<Items>(bytes)?.steps.len())
    }
}

#[derive(Message)]
pub(super) struct Step {
    #[prost(string, optional, tag = "1")]
    pub(super) attribute: Option<String>,
    #[prost(message, optional, tag = "2")]
    pub(super) key: Option<Encoded>,
}

/// An attribute that a planned change depends on.
#[derive(Message)]
pub(super) struct RelevantAttribute {
    #[prost(string, tag = "1")]
    pub(super) resource: String,
}
