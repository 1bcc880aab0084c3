//! Shows the engine each unused block of a huge type with nothing inside, and catches every value that has one.
//!
//! An absent block is an empty collection under either schema, so values pass unchanged, and the bare engine reads the
//! plan. A block is never left out: that would change the type of the values.

use std::collections::BTreeMap;

use bytes::Bytes;
use parking_lot::Mutex;
use prost::Message;
use setwise_formats::codec::protobuf::{fields, put};

use super::super::enforce::decode;
use super::super::schema::ProviderSchema;
use super::super::wire::{
    ChangeRequest, Encoded, FirstValue, ImportResponse, Method, NamedEntry, TypeName, TypedValue,
    UpgradeRequest, nesting,
};
use super::blocks::Blocks;

/// The field of a type's schema, and of a nested block, that has the block itself.
const BLOCK: usize = 2;
/// The field that a block repeats for each nested one.
const NESTED: usize = 3;

/// What one rehearsal shows, and what it has missed.
pub(in crate::terraform) struct Hollowing {
    /// By the names of the types.
    shown: BTreeMap<String, Blocks>,
    missed: Mutex<Option<BTreeMap<String, Blocks>>>,
}

#[derive(Message)]
struct NestedHead {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(int32, tag = "3")]
    nesting: i32,
}

impl Hollowing {
    pub(super) fn new(shown: BTreeMap<String, Blocks>) -> Self {
        Self { shown, missed: Mutex::default() }
    }

    pub(super) fn type_names(&self) -> Vec<&String> {
        self.shown.keys().collect()
    }

    pub(super) fn has_missed(&self) -> bool {
        self.missed.lock().is_some()
    }

    /// The same with the missed blocks shown. `None` if that would change nothing.
    pub(super) fn widened(&self) -> Option<Self> {
        let mut shown = self.shown.clone();
        for (name, missed) in self.missed.lock().iter().flatten() {
            shown.get_mut(name)?.add(missed);
        }
        (shown != self.shown).then(|| Self::new(shown))
    }

    /// A type's entry in a provider's schema, if the type is to be hollowed.
    pub(super) fn entry(&self, entry: &NamedEntry) -> Option<Vec<u8>> {
        let schema = with_block(&entry.content, Some(self.shown.get(&entry.name)?))?;
        Some(NamedEntry { name: entry.name.clone(), content: schema.into() }.encode_to_vec())
    }

    /// Whether a request, or its answer, has nothing in a hollow block. What cannot be read may have.
    pub(in crate::terraform) fn admits(
        &self,
        schema: &ProviderSchema,
        method: Method,
        request: &Bytes,
        answer: Option<&Bytes>,
    ) -> bool {
        let Some(values) = values_in(method, request, answer) else {
            self.missed.lock().get_or_insert_default();
            return false;
        };
        let mut is_whole = true;
        for (type_name, value) in values.iter().filter(|(_, value)| !value.is_null()) {
            let Some(shown) = self.shown.get(type_name) else { continue };
            let found = schema.resource_type(type_name).ok().and_then(|of_type| {
                let mut found = Blocks::default();
                found.add_present(of_type.declared.view(), decode(&of_type, value, "value").ok()?.view());
                Some(found)
            });
            if !found.as_ref().is_some_and(|found| shown.includes(found)) {
                log::debug!("event=hollow-block-missed type={type_name}");
                let mut missed = self.missed.lock();
                missed
                    .get_or_insert_default()
                    .entry(type_name.clone())
                    .or_default()
                    .add(&found.unwrap_or_default());
                is_whole = false;
            }
        }
        is_whole
    }
}

/// The values of resources in the answer, or else in the request, each with its type.
fn values_in(method: Method, request: &Bytes, answer: Option<&Bytes>) -> Option<Vec<(String, Encoded)>> {
    let TypeName { type_name } = TypeName::decode(request.clone()).ok()?;
    let values = match (method, answer) {
        (Method::ValidateResource | Method::Read, None) => {
            vec![TypedValue::decode(request.clone()).ok()?.value]
        }
        (Method::Upgrade, None) => {
            let json = UpgradeRequest::decode(request.clone()).ok()?.state?.json;
            vec![Some(Encoded { msgpack: Bytes::new(), json })]
        }
        (Method::Plan, None) => {
            let ChangeRequest { prior, proposed, config, .. } =
                ChangeRequest::decode(request.clone()).ok()?;
            vec![prior, proposed, config]
        }
        (Method::ValidateResource, Some(_)) | (Method::Import, None) => Vec::new(),
        (Method::Import, Some(answer)) => {
            let imported = ImportResponse::decode(answer.clone()).ok()?.resources.into_iter();
            return Some(
                imported.map(|resource| (resource.type_name, resource.value.unwrap_or_default())).collect(),
            );
        }
        // All three have the value first.
        (Method::Upgrade | Method::Read | Method::Plan, Some(answer)) => {
            vec![FirstValue::decode(answer.clone()).ok()?.value]
        }
        _ => return None,
    };
    Some(values.into_iter().flatten().map(|value| (type_name.clone(), value)).collect())
}

/// A type's schema or a nested block, in whose own block only `used` have a content. With none, it has none itself.
fn with_block(message: &[u8], used: Option<&Blocks>) -> Option<Vec<u8>> {
    let mut result = Vec::new();
    for field in fields(message) {
        match (field.ok()?, used) {
            (field, Some(used)) if field.number == BLOCK => {
                put(&mut result, BLOCK, &block(field.content, used)?)
            }
            (field, None) if field.number == BLOCK => put(&mut result, BLOCK, &[]),
            (field, _) => result.extend_from_slice(field.whole),
        }
    }
    Some(result)
}

fn block(message: &[u8], used: &Blocks) -> Option<Vec<u8>> {
    let mut result = Vec::new();
    for field in fields(message) {
        let field = field.ok()?;
        let head = if field.number == NESTED { Some(NestedHead::decode(field.content).ok()?) } else { None };
        match head {
            Some(head) if matches!(head.nesting, nesting::LIST | nesting::SET) => {
                put(&mut result, NESTED, &with_block(field.content, used.get(&head.name))?);
            }
            _ => result.extend_from_slice(field.whole),
        }
    }
    Some(result)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::{Value as Json, json};

    use super::super::super::sample;
    use super::super::super::tests::editing::encoded;
    use super::super::super::wire::ReadResponse;
    use super::super::Shortcuts;
    use super::*;

    fn hollow_site() -> Hollowing {
        Hollowing::new([("depot_site".to_owned(), Blocks::default())].into())
    }

    #[test]
    fn an_unused_block_keeps_its_name_and_loses_its_content() {
        let full = sample::schema();
        let names = Some(std::sync::Arc::new(["depot_site".to_owned()].into()));
        let shortcuts = Shortcuts { names, hollowing: Some(hollow_site().into()), spares_provider: false };
        let shown = ProviderSchema::new(full.protocol(), shortcuts.schema(full.message()).unwrap()).unwrap();
        let site = shown.resource_type("depot_site").unwrap();
        let login = site.declared.view().field("login").unwrap().schema();
        assert!(login.is_single() && login.element().unwrap().fields().next().is_none());
        assert_eq!(site.declared.view().fields().count(), 4);
    }

    #[rstest]
    #[case(json!([]), true)]
    #[case(json!([{}]), false)]
    #[case(json!("?"), false)]
    fn a_value_in_a_hollow_block_is_a_miss_in_either_direction(
        #[case] login: Json,
        #[case] is_admitted: bool,
        #[values(false, true)] is_answer: bool,
    ) {
        let value = encoded(&json!({"list": null, "login": login, "set": null, "tags": null}));
        let request =
            TypedValue { type_name: "depot_site".into(), value: value.clone() }.encode_to_vec().into();
        let answer = ReadResponse { state: value, diagnostics: Vec::new() }.encode_to_vec().into();
        let hollowing = hollow_site();
        assert_eq!(
            hollowing.admits(&sample::schema(), Method::Read, &request, is_answer.then_some(&answer)),
            is_admitted
        );
        let is_admitted_next = |next: Hollowing| next.admits(&sample::schema(), Method::Read, &request, None);
        assert_eq!(hollowing.widened().map(is_admitted_next), (!is_admitted).then_some(true));
    }
}
