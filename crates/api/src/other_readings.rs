//! What two documents are by their content, whatever format or type was stated. No flag that says how to
//! compare may unmask a secret.

use setwise_formats::Input;
use setwise_model::{Plan, Resource, State, Stored};

use crate::settings::Settings;
use crate::source::Named;

pub(crate) struct OtherReadings<'n> {
    pub(crate) plans: Vec<&'n Plan>,
    states: Vec<&'n State>,
    /// The manifests, templates and Pulumi values, each with its own schema.
    documents: State,
}

impl<'n> OtherReadings<'n> {
    pub(crate) fn of(sides: [&'n Named; 2], settings: &Settings) -> Self {
        let mut readings = Self { plans: Vec::new(), states: Vec::new(), documents: State::default() };
        for named in sides {
            match named.by_content.as_ref().or(settings.type_name.as_ref().map(|_| &named.input)) {
                Some(Input::Plans(plans)) => readings.plans.extend(plans),
                Some(Input::State(state)) => readings.states.push(state),
                Some(Input::Document(document)) => {
                    let value = document.value();
                    readings.documents.resources.push(
                        match setwise_formats::recognise(&settings.schemas, &[value.view()], None) {
                            Some(found) => Stored::new(found.resource.clone(), found.comparable(value)),
                            None => Stored::new(Resource::default(), value.clone()),
                        },
                    );
                }
                _ => {}
            }
        }
        readings
    }

    /// Whether a plan or a state may have secrets that neither its marks nor a schema tell of.
    pub(crate) fn may_have_unknown_secrets(&self) -> bool {
        let planned = self.plans.iter().flat_map(|plan| &plan.changes).map(|change| &change.resource);
        let stored = self.states.iter().flat_map(|state| &state.resources).map(|stored| &stored.resource);
        planned.chain(stored).any(|resource| {
            let is_undescribed = resource.schema.is_none() || resource.semantics.has_doubted_schema;
            resource.semantics.may_lack_marks && is_undescribed && !resource.is_output
        })
    }

    pub(crate) fn states(&self) -> Vec<&State> {
        self.states.iter().copied().chain([&self.documents]).collect()
    }
}
