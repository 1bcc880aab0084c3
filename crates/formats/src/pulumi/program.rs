//! Where a Pulumi run deploys. No step shows the settings of a default provider: they are the stack's configuration.

use std::collections::BTreeMap;

use setwise_model::{Definition, Plan, Program, ValueRef};

/// `config` has entries such as `aws:region`.
pub(super) fn read(config: Option<ValueRef<'_>>, plan: &Plan) -> Program {
    let mut settings: Vec<_> = config.into_iter().flat_map(ValueRef::children).collect();
    settings.sort_by_key(|setting| setting.key());
    let mut by_package: BTreeMap<&str, Definition> = BTreeMap::new();
    for setting in settings {
        // A secret has another ciphertext each time.
        if let Some((package, name)) = setting.key().split_once(':')
            && setting.get("secure").is_none()
        {
            by_package.entry(package).or_default().absorb(name, &Definition::given(setting.reveal()));
        }
    }
    let mut program = Program::default();
    for change in &plan.changes {
        let Some(reference) = change.resource.record.as_ref().and_then(|record| record.provider.as_ref())
        else {
            continue;
        };
        // A reference is a URN and an id. A default provider's name ends in its version.
        let urn = reference.rsplit_once("::").map_or("", |(urn, _)| urn);
        let is_default =
            urn.rsplit("::").next().is_some_and(|name| name == "default" || name.starts_with("default_"));
        let package = change.resource.type_name.split(':').next().unwrap_or_default();
        let provider = if is_default {
            by_package.get(package).cloned().unwrap_or_default()
        } else {
            Definition::given(urn.to_owned())
        };
        program.definitions.insert(Program::provider(&change.resource.address), provider);
    }
    program
}
