//! What setwise says under a resource in the engine's own output. Nothing here comes from a value.

use std::collections::BTreeSet;

use prost::Message;
use setwise_model::Value;
use tokio::sync::OnceCell;
use tonic::Request;

use super::server::connect;
use super::wire::LogRequest;
use crate::logic::Kept;
use crate::transport::Upstream;

/// Where one plugin logs. The engine has several such addresses, and only a provider's leads to the display of steps.
pub(super) struct EngineLog {
    address: String,
    connection: OnceCell<Upstream>,
}

impl EngineLog {
    pub(super) fn at(address: &str) -> Self {
        Self { address: address.to_owned(), connection: OnceCell::new() }
    }

    pub(super) async fn send(&self, entry: &LogRequest) -> Result<(), String> {
        let engine = self
            .connection
            .get_or_try_init(|| connect(&self.address))
            .await
            .map_err(|cause| cause.to_string())?;
        let sent = engine.unary("/pulumirpc.Engine/Log", Request::new(entry.encode_to_vec().into())).await;
        sent.map(drop).map_err(|status| status.message().to_owned())
    }
}

/// What there is to say of one resource.
#[derive(Default)]
pub(super) struct Notice {
    kept: BTreeSet<String>,
    /// The rules that would have kept a value in an update, and keep none in this replacement.
    lost: BTreeSet<String>,
    remarks: BTreeSet<String>,
    /// The rules whose values have been changed outside since the last refresh.
    pub(super) unrefreshed: BTreeSet<String>,
    /// The paths of `ignoreChanges` on which the engine or the bridge would have copied by index.
    pub(super) followed: BTreeSet<String>,
    /// Whether this is about the inputs of a replacement, which set aside all that was kept before.
    pub(super) is_replacement: bool,
    pub(super) is_undecided: bool,
    pub(super) real_changes: Vec<String>,
}

impl Notice {
    /// Takes what a carry did, and gives its result.
    pub(super) fn record(&mut self, kept: Kept) -> Value {
        self.remarks.extend(kept.remarks());
        self.is_undecided |= kept.is_undecided;
        self.kept.extend(kept.kept);
        kept.value
    }

    /// Adds what a later call about the resource has brought.
    pub(super) fn add(&mut self, mut later: Self) {
        if later.is_replacement {
            self.lost.append(&mut self.kept);
            self.remarks.clear();
        }
        // After `--replace`, the engine still asks for a diff, and nothing that is carried into that is deployed.
        if self.is_replacement && !later.is_replacement {
            self.lost.append(&mut later.kept);
        }
        self.is_replacement |= later.is_replacement;
        self.is_undecided |= later.is_undecided;
        self.kept.append(&mut later.kept);
        self.lost.append(&mut later.lost);
        self.remarks.append(&mut later.remarks);
        self.unrefreshed.append(&mut later.unrefreshed);
        self.followed.append(&mut later.followed);
        self.real_changes.append(&mut later.real_changes);
    }

    pub(super) fn message(&self, urn: &str) -> Option<LogRequest> {
        let mut lines = Vec::new();
        let lost = &self.lost - &self.kept;
        if !lost.is_empty() {
            lines.push(format!(
                "setwise does not keep these values in a replacement, so they are lost: {}",
                listed(&lost)
            ));
        }
        if !self.kept.is_empty() && self.is_replacement {
            lines.push(format!("setwise gives the replacement the existing values: {}", listed(&self.kept)));
        } else if !self.kept.is_empty() {
            lines.push(format!("setwise keeps existing values: {}", listed(&self.kept)));
        }
        if !self.unrefreshed.is_empty() {
            lines.push(format!(
                "setwise keeps values that have changed since the last refresh: {}",
                listed(&self.unrefreshed)
            ));
        }
        if !self.followed.is_empty() {
            // The reader of previews knows this line by its beginning.
            lines.push(format!(
                "setwise has made ignoreChanges follow the element, also where elements are added or removed: {}",
                listed(&self.followed)
            ));
        }
        if self.is_undecided {
            lines.push(
                "setwise cannot recognise some elements until their values are known, so what they keep is decided during the update.".to_owned(),
            );
        }
        lines.extend(self.remarks.iter().map(|remark| format!("setwise: {remark}")));
        if !self.real_changes.is_empty() {
            // With `--diff`, the engine prints a notice apart from its resource.
            let name = urn.rsplit("::").next().unwrap_or(urn);
            lines.push(format!(
                "setwise: Pulumi's diff cannot show these elements as they are. The real changes in {name}:"
            ));
            lines.extend(self.real_changes.iter().map(|change| format!("  {change}")));
        }
        if lines.is_empty() {
            return None;
        }
        let is_warning = !lost.is_empty() || !self.remarks.is_empty();
        let severity = if is_warning { LogRequest::WARNING } else { LogRequest::INFO };
        Some(LogRequest { severity, message: lines.join("\n"), urn: urn.to_owned() })
    }
}

fn listed(paths: &BTreeSet<String>) -> String {
    paths.iter().map(String::as_str).collect::<Vec<_>>().join(", ")
}
