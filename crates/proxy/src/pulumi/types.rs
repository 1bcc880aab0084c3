//! The schemas of one provider's resource types, each looked up when its first resource needs it.

use std::collections::HashMap;
use std::sync::Arc;

use prost::Message;
use setwise_model::Schemas;
use tokio::sync::Mutex;
use tokio::task::spawn_blocking;
use tonic::{Code, Request};

use super::failure::Failure;
use super::mapping::{Mapping, ResourceType};
use super::mapping_cache::MappingCache;
use super::wire::{MappingRequest, MappingResponse, read};
use crate::transport::Upstream;

/// Calls wait for each other here, so that a provider is asked for its mapping once.
pub(super) struct Types(Mutex<Known>);

struct Known {
    by_token: HashMap<String, ResourceType>,
    /// The provider's whole mapping, if the cache has lacked a type.
    mapping: Option<Arc<Mapping>>,
    cache: Option<MappingCache>,
}

impl Types {
    /// There is no cache for a plugin that is source code, since no one file tells when that has changed.
    pub(super) fn new(cache: Option<MappingCache>) -> Self {
        Self(Mutex::new(Known { by_token: HashMap::new(), mapping: None, cache }))
    }

    pub(super) async fn add_parameters(&self, request: &[u8], response: &[u8]) {
        let mut known = self.0.lock().await;
        known.mapping = None;
        if let Some(cache) = &mut known.cache {
            cache.add_parameters(request, response);
        }
    }

    pub(super) async fn get(
        &self,
        token: &str,
        provider: &Upstream,
        catalogue: &Arc<Schemas>,
    ) -> Result<ResourceType, Failure> {
        let mut known = self.0.lock().await;
        if let Some(of_type) = known.by_token.get(token) {
            return Ok(of_type.clone());
        }
        let mapping = known.mapping_for(token, provider).await?;
        let (catalogue, wanted) = (Arc::clone(catalogue), token.to_owned());
        let find = move || mapping.resource_type(&wanted, catalogue.get(&wanted));
        let of_type = spawn_blocking(find).await.map_err(|_| Failure::Bug)?;
        log::debug!(
            "event=schema type={token} known={} bridged={}",
            of_type.schema.is_some(),
            of_type.is_mapped
        );
        known.by_token.insert(token.to_owned(), of_type.clone());
        Ok(of_type)
    }
}

impl Known {
    async fn mapping_for(&mut self, token: &str, provider: &Upstream) -> Result<Arc<Mapping>, Failure> {
        if let Some(kept) = self.cache.as_ref().and_then(|cache| cache.load(token)) {
            return Ok(Arc::new(kept));
        }
        let mapping = match &self.mapping {
            Some(mapping) => Arc::clone(mapping),
            None => Arc::new(fetch_mapping(provider).await?),
        };
        self.mapping = Some(Arc::clone(&mapping));
        // A cache that cannot be written only costs the next run some time.
        if let Some(Err(cause)) = self.cache.as_ref().map(|cache| cache.store(token, &mapping)) {
            log::debug!("event=cache-not-written cause={:?}", cause.to_string());
        }
        Ok(mapping)
    }
}

async fn fetch_mapping(provider: &Upstream) -> Result<Mapping, Failure> {
    let request = Request::new(MappingRequest { key: "terraform".to_owned() }.encode_to_vec().into());
    let response = match provider.unary("/pulumirpc.ResourceProvider/GetMapping", request).await {
        Ok(response) => response,
        // That is how a provider that is not bridged answers. Python's library turns it into an unknown error.
        Err(status)
            if status.code() == Code::Unimplemented || status.message().contains("not implemented") =>
        {
            return Ok(Mapping::default());
        }
        Err(status) => return Err(Failure::NoMapping(status.message().to_owned())),
    };
    let MappingResponse { json } = read(response.get_ref())?;
    let mapping = spawn_blocking(move || Mapping::read(&json)).await.map_err(|_| Failure::Bug)?;
    mapping.map_err(|cause| Failure::NoMapping(cause.to_string()))
}
