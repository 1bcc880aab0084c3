//! A state or a stack export against the plan that was applied.

use foldhash::{HashMap, HashSet};
use setwise_match::{Rules, Stage};
use setwise_model::{Action, Plan, ResourceChange, Sides, State, Stored, Tool};

use super::{
    Checker, Completion, contradiction, goes, has_other_mark, may_be_absent, missing, review, still_there,
};
use crate::review::note::Note;
use crate::review::resource::{ResourceDiff, either_lacks_marks, identity};
use crate::review::secrets::InputSecrets;
use crate::review::{Review, pulumi};
use crate::secrets::holders;

impl Review {
    /// Checks a state or a stack export against the plan that was applied.
    pub fn of_later_state(plan: &Plan, later: &State, rules: &dyn Rules) -> Self {
        let checker =
            Checker { tool: plan.tool, secrets: InputSecrets::new(&[plan], &[later], rules), rules };
        let (plan, later) = (&*holders::marked_plan(plan), &*holders::marked_state(later));
        let found: HashMap<_, _> =
            later.resources.iter().map(|stored| (identity(&stored.resource), stored)).collect();
        let planned: HashSet<_> = plan.changes.iter().map(|change| identity(&change.resource)).collect();
        let unplanned: Vec<_> = later
            .resources
            .iter()
            .map(|stored| &stored.resource)
            .filter(|resource| !planned.contains(&identity(resource)))
            .collect();
        // An object whose deletion failed or is pending stays at its address, under a key of its own.
        let lingering: HashSet<_> = unplanned.iter().map(|resource| resource.address.as_str()).collect();

        let mut resources = Vec::new();
        for change in plan.changes.iter().filter(|change| !change.deferred && change.action != Action::Invoke)
        {
            let resource = &change.resource;
            let destroys =
                change.action == Action::Delete || change.action == Action::Replace && !change.forgets_old;
            if destroys && resource.deposed.is_none() && lingering.contains(resource.address.as_str()) {
                resources.push(still_there(change));
            } else if let Some(&stored) = found.get(&identity(resource)) {
                resources.extend(checker.against_stored(change, stored));
            } else if !(may_be_absent(change) || change.action == Action::NoOp && resource.is_data) {
                resources.push(missing(change));
            }
        }
        // A preview leaves out what does not change, so there the others say nothing.
        if plan.tool != Tool::Pulumi {
            resources.extend(unplanned.into_iter().filter_map(|resource| checker.only_on_one_side(resource)));
        }
        review(&[plan], resources, rules)
    }
}

impl Checker<'_> {
    fn against_stored(&self, planned: &ResourceChange, stored: &Stored) -> Option<ResourceDiff> {
        if goes(planned) {
            return Some(still_there(planned));
        }
        if stored.resource.is_tainted && planned.action != Action::NoOp {
            return Some(contradiction(&planned.resource, Note::Tainted));
        }
        if let Some(record) = &stored.resource.record
            && let Some(note) = pulumi::verify::unplanned_in_export(planned, record)
        {
            return Some(contradiction(&planned.resource, note));
        }
        let resource = either_lacks_marks(&planned.resource, &stored.resource);
        let expected = planned.after.as_ref()?;
        let stage = match planned.action {
            Action::Read => Stage::Read,
            Action::Update if self.tool == Tool::Terraform => Stage::Updated,
            Action::Create | Action::Replace if self.tool == Tool::Terraform => Stage::Created,
            _ => Stage::Replanned,
        };
        let is_outputs = self.tool == Tool::Pulumi && !planned.pulumi.compares_outputs;
        let sides = if is_outputs { Sides::InputsToOutputs } else { Sides::Alike };
        let mut outcome =
            self.check(&resource, Completion { sides, ..Completion::new(expected, &stored.value, stage) });
        if is_outputs && let Some(inputs) = stored.stated_inputs() {
            let of_inputs = self.check(&resource, Completion::new(expected, inputs, Stage::Replanned));
            pulumi::verify::add_those_of_inputs(&mut outcome, of_inputs);
        }
        if !outcome.has_real() && resource.is_output && has_other_mark(planned, &stored.value) {
            return Some(contradiction(&resource, Note::MarkChanged));
        }
        self.listed(&resource, outcome)
    }
}
