//! What two stack exports differ in, beyond the outputs at each URN.

use foldhash::{HashMap, HashSet};
use setwise_match::{Both, Rules};
use setwise_model::{Record, Resource, Sides, Value};

use super::claims::place_of;
use crate::review::places::Places;
use crate::review::resource::{Identity, identity};
use crate::review::rules::options_for;
use crate::walk::{Finding, Outcome, Walk};

/// The edits of inputs that no output echoes, as with a write-only property or a switch of the provider's own.
///
/// Where the outputs agree with the inputs on both sides, they tell all that happened to the resource.
pub(in crate::review) fn unechoed_edits(
    resource: &Resource,
    inputs: Both<&Value>,
    outputs: Both<&Value>,
    of_outputs: &Outcome,
    walk: Walk<'_>,
    rules: &dyn Rules,
) -> Vec<Finding> {
    let options = options_for(rules, resource, Some(inputs.old), Some(inputs.new));
    let mut edits = walk.between(inputs.old, inputs.new, &options).findings;
    let changed = of_outputs.findings.iter().filter(|finding| finding.is_change());
    let reported: HashSet<_> = changed.map(|finding| place_of(&finding.change)).collect();
    edits.retain(|edit| edit.is_change() && !reported.contains(&place_of(&edit.change)));
    if edits.is_empty() {
        return edits;
    }
    let mut unechoed: Places = Places::default();
    for (outputs, inputs) in [(outputs.old, inputs.old), (outputs.new, inputs.new)] {
        let options = options_for(rules, resource, Some(outputs), Some(inputs)).sides(Sides::OutputsToInputs);
        for finding in walk.between(outputs, inputs, &options).findings {
            // What only the outputs have is no input.
            if finding.is_change() && finding.change.has_new {
                unechoed.entry(place_of(&finding.change));
            }
        }
    }
    edits.retain(|edit| unechoed.touch(&place_of(&edit.change)));
    edits
}

/// One object in the cloud. Another provider may give the same id to another, as in another region, and some
/// give every object the same one. A rename keeps the time of creation.
#[derive(PartialEq, Eq, Hash)]
struct Object<'r> {
    type_name: &'r str,
    provider: &'r str,
    id: &'r str,
    created: &'r str,
}

impl<'r> Object<'r> {
    fn of(resource: &'r Resource) -> Option<Self> {
        let Record { id, provider, created, .. } = resource.record.as_deref()?;
        Some(Self {
            type_name: &resource.type_name,
            provider: provider.as_deref()?,
            id: id.as_deref()?,
            created: created.as_deref()?,
        })
    }
}

/// For each of the `added` resources that an alias made of one of the `removed`, the one that it was.
///
/// Newer exports do not keep aliases, so the same object under another URN counts too.
pub(in crate::review) fn renamed<'r>(
    removed: &[&'r Resource],
    added: &[&'r Resource],
) -> HashMap<Identity<'r>, &'r Resource> {
    let mut unclaimed = HashMap::default();
    let mut urns_by_object: HashMap<_, Vec<_>> = HashMap::default();
    for &resource in removed.iter().filter(|resource| resource.deposed.is_none()) {
        unclaimed.insert(resource.address.as_str(), resource);
        if let Some(object) = Object::of(resource) {
            urns_by_object.entry(object).or_default().push(resource.address.as_str());
        }
    }
    let mut renamed = HashMap::default();
    for &resource in added.iter().filter(|resource| resource.deposed.is_none()) {
        let Some(record) = &resource.record else { continue };
        let mut old_urns: Vec<_> = record.aliases.iter().map(String::as_str).collect();
        if let Some(object) = Object::of(resource)
            && let Some([only]) = urns_by_object.get(&object).map(Vec::as_slice)
        {
            old_urns.push(only);
        }
        if let Some(was) = old_urns.into_iter().find_map(|urn| unclaimed.remove(urn)) {
            renamed.insert(identity(resource), was);
        }
    }
    renamed
}
