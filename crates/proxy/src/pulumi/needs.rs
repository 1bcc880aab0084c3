//! The calls of a program, beside registrations, for which the engine may load a plugin.

use prost::Message;

use super::wire::{Checksums, PROVIDER_KIND, Parameters, Requirement};

/// The plugin of the package that a token begins with.
pub(super) fn plugin_for(token: &str, version: String, server: String, checksums: Checksums) -> Requirement {
    let name = token.split(':').next().unwrap_or_default().to_owned();
    Requirement { name, kind: PROVIDER_KIND.to_owned(), version, server, checksums, parameters: None }
}

/// `RegisterPackage`, which names a plugin for later calls.
#[derive(Message)]
pub(super) struct PackageRequest {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(string, tag = "2")]
    version: String,
    #[prost(string, tag = "3")]
    server: String,
    #[prost(btree_map = "string, bytes", tag = "4")]
    checksums: Checksums,
    #[prost(message, optional, tag = "5")]
    parameters: Option<Parameters>,
}

impl PackageRequest {
    pub(super) fn plugin(self) -> Requirement {
        Requirement {
            parameters: self.parameters,
            ..plugin_for(&self.name, self.version, self.server, self.checksums)
        }
    }
}

/// `Invoke`, which calls a provider's function.
#[derive(Message)]
pub(super) struct InvokeRequest {
    #[prost(string, tag = "1")]
    token: String,
    #[prost(string, tag = "3")]
    provider: String,
    #[prost(string, tag = "4")]
    version: String,
    #[prost(string, tag = "6")]
    server: String,
    #[prost(btree_map = "string, bytes", tag = "8")]
    checksums: Checksums,
    #[prost(string, tag = "9")]
    package: String,
}

impl InvokeRequest {
    pub(super) fn plugin(self) -> Option<Requirement> {
        let is_named_elsewhere = !self.provider.is_empty() || !self.package.is_empty();
        (!is_named_elsewhere).then(|| plugin_for(&self.token, self.version, self.server, self.checksums))
    }
}

/// `ReadResource`, which looks up a resource that the program does not own.
#[derive(Message)]
pub(super) struct LookupRequest {
    #[prost(string, tag = "2")]
    token: String,
    #[prost(string, tag = "7")]
    provider: String,
    #[prost(string, tag = "8")]
    version: String,
    #[prost(string, tag = "13")]
    server: String,
    #[prost(btree_map = "string, bytes", tag = "15")]
    checksums: Checksums,
    #[prost(string, tag = "16")]
    package: String,
}

impl LookupRequest {
    pub(super) fn plugin(self) -> Option<Requirement> {
        let is_named_elsewhere = !self.provider.is_empty() || !self.package.is_empty();
        (!is_named_elsewhere).then(|| plugin_for(&self.token, self.version, self.server, self.checksums))
    }
}

/// `Call`, which calls a resource's method.
#[derive(Message)]
pub(super) struct MethodRequest {
    #[prost(string, tag = "1")]
    token: String,
    #[prost(string, tag = "4")]
    provider: String,
    #[prost(string, tag = "5")]
    version: String,
    #[prost(string, tag = "13")]
    server: String,
    #[prost(btree_map = "string, bytes", tag = "16")]
    checksums: Checksums,
    #[prost(string, tag = "17")]
    package: String,
}

impl MethodRequest {
    pub(super) fn plugin(self) -> Option<Requirement> {
        let is_named_elsewhere = !self.provider.is_empty() || !self.package.is_empty();
        (!is_named_elsewhere).then(|| plugin_for(&self.token, self.version, self.server, self.checksums))
    }
}
