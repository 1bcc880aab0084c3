//! A deleted and a created resource that are much alike: often one object whose address changed.
//!
//! The resources of one type are paired as the elements of a set are.

use std::collections::{BTreeMap, BTreeSet};

use setwise_match::{Both, Rules};
use setwise_model::{Action, Builder, Kind, Mark, Plan, ResourceChange, Value, ValueRef};

use super::resource::either_lacks_marks;
use super::rules::options_for;
use super::secrets::InputSecrets;
use crate::walk::{Lifetime, Walk};
use crate::{ChangeKind, Diff, Options, Path, Position};

/// A created resource that is much like a deleted one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Successor {
    /// Its address.
    pub address: String,
    /// How its known values differ from those of the deleted one.
    pub diff: Diff,
}

impl Successor {
    /// The deleted resource's values, with each field masked of which the comparison hides anything. What
    /// stands in the place of the successor's secret may be that secret's old value, and have no mark.
    pub(super) fn mask_in(&self, values: &Value) -> Option<Value> {
        let is_hidden =
            |old: &Value| old.view().contains(Mark::Sensitive) || old.view().contains(Mark::PartlyMasked);
        let mut hidden = BTreeSet::new();
        for change in self.diff.changes().iter().filter(|change| change.old_value().is_some_and(is_hidden)) {
            hidden.insert(change.keys().next()?);
        }
        if hidden.is_empty() {
            return Some(values.clone());
        }
        let (mut builder, mask) = (Builder::new(), Value::masked());
        builder.begin_object();
        for member in values.view().children().filter(|member| !member.has(Mark::Incidental)) {
            builder.key(member.key()).value(if hidden.contains(member.key()) { mask.view() } else { member });
        }
        builder.end();
        builder.finish().ok()
    }
}

/// The successors in a plan, by the addresses of the deleted resources.
pub(super) fn find<'p>(
    plan: &'p Plan,
    secrets: &InputSecrets<'_>,
    rules: &dyn Rules,
) -> BTreeMap<&'p str, Successor> {
    let mut by_type: BTreeMap<&str, Both<Vec<&ResourceChange>>> = BTreeMap::new();
    for change in
        plan.changes.iter().filter(|change| !change.resource.is_output && change.resource.deposed.is_none())
    {
        match (change.action, &change.before, &change.after) {
            (Action::Delete, Some(_), _) => {
                by_type.entry(&change.resource.type_name).or_default().old.push(change)
            }
            (Action::Create, _, Some(_)) => {
                by_type.entry(&change.resource.type_name).or_default().new.push(change)
            }
            _ => {}
        }
    }
    let mut successors = BTreeMap::new();
    for changes in by_type.values().filter(|changes| !changes.old.is_empty() && !changes.new.is_empty()) {
        let old = array(changes.old.iter().filter_map(|change| change.before.as_ref()));
        let new = array(changes.new.iter().filter_map(|change| change.after.as_ref()));
        let (Some(old), Some(new)) = (old, new) else { continue };
        let options = Options::new().resource(&changes.old[0].resource).set(&Path::default());
        for pair in Position::root(&options).align(old.view(), new.view()).pairs() {
            let (deleted, created) = (changes.old[pair.old_index()], changes.new[pair.new_index()]);
            if let Some(diff) = differences(deleted, created, secrets, rules) {
                let successor = Successor { address: created.resource.address.clone(), diff };
                successors.insert(deleted.resource.address.as_str(), successor);
            }
        }
    }
    successors
}

fn array<'v>(values: impl Iterator<Item = &'v Value>) -> Option<Value> {
    let mut builder = Builder::new();
    builder.begin_array();
    for value in values {
        builder.value(value.view());
    }
    builder.end();
    builder.finish().ok()
}

/// `None` if half of what is known of the new resource differs. Then the two only share defaults.
fn differences(
    deleted: &ResourceChange,
    created: &ResourceChange,
    secrets: &InputSecrets<'_>,
    rules: &dyn Rules,
) -> Option<Diff> {
    let (old, new) = (deleted.before.as_ref()?, created.after.as_ref()?);
    let resource = either_lacks_marks(&deleted.resource, &created.resource);
    let options = options_for(rules, &resource, Some(old), Some(new)).explain(false);
    let secrets = secrets.of_both(&deleted.resource, &created.resource);
    let mut outcome =
        Walk { lifetime: Lifetime::Restarts, ..Walk::new(&secrets) }.between(old, new, &options);
    outcome.findings.retain(|finding| finding.change.kind != ChangeKind::Unknown);
    let says_something =
        |part: &ValueRef<'_>| !part.is_container() && !matches!(part.kind(), Kind::Null | Kind::Unknown);
    let known = new.view().descendants().filter(says_something).count();
    let differing = outcome.findings.iter().filter(|finding| finding.is_change()).count();
    (2 * differing < known).then(|| outcome.into_diff(&options))
}
