use std::collections::HashMap;

use setwise_diff::Review;
use setwise_formats::{Input, Recognised};
use setwise_model::{Action, Kind, State, Stored};
use setwise_report::{FailOn, Report};

use crate::documents::{Collection, Collections, Versions};
use crate::error::{Error, ErrorKind};
use crate::other_readings::OtherReadings;
use crate::outcome::Outcome;
use crate::settings::Settings;
use crate::source::{Named, Source, decode_alike};
use crate::subjects::{Subjects, bare_resource};
use crate::warning::Warning;
use crate::{gate, generated_names, lifecycle, sides};

/// What a gate can fail on where the inputs have resources, and where they are plain values.
const OF_RESOURCES: [FailOn; 4] = [FailOn::Change, FailOn::Remove, FailOn::Delete, FailOn::Replace];
const OF_VALUES: [FailOn; 2] = [FailOn::Change, FailOn::Remove];

/// Compares two values in JSON or YAML, two streams of documents, two Terraform states, or two Pulumi stack exports.
///
/// With the feature `parallel`, two large inputs are read at the same time.
pub fn diff(old: Source<'_>, new: Source<'_>, settings: &Settings) -> Result<Outcome, Error> {
    gate::distrusting_found((old, new), settings, |(old, new), settings| {
        let (old, new) = sides::read(old, new, settings.reader())?;
        compare(old, new, settings)
    })
}

/// Like [`diff`], for two versions of a file that may not exist in one of them.
pub fn diff_versions(
    old: Option<Source<'_>>,
    new: Option<Source<'_>>,
    settings: &Settings,
) -> Result<Outcome, Error> {
    match (old, new) {
        (Some(old), Some(new)) => diff(old, new, settings),
        (Some(old), None) => gate::distrusting_found(old, settings, |old, settings| {
            let old = old.read(settings.reader())?;
            let new = emptied(&old, settings)?;
            compare(old, new, settings)
        }),
        (None, Some(new)) => gate::distrusting_found(new, settings, |new, settings| {
            let new = new.read(settings.reader())?;
            compare(emptied(&new, settings)?, new, settings)
        }),
        (None, None) => Err(Error::new(ErrorKind::NotComparable, "neither version exists")),
    }
}

/// An input of the same kind that holds nothing.
fn emptied(named: &Named, settings: &Settings) -> Result<Named, Error> {
    let empty_text = match &named.input {
        Input::State(state) => {
            let mut empty = state.clone();
            empty.resources.clear();
            return Ok(Named {
                name: named.name.clone(),
                input: Input::State(empty),
                is_guessed: false,
                by_content: None,
            });
        }
        Input::Document(document) if document.value().view().kind() == Kind::Array => "[]",
        _ => "{}",
    };
    Source::new(&named.name, empty_text.as_bytes()).read(settings.reader())
}

fn compare(mut old: Named, mut new: Named, settings: &Settings) -> Result<Outcome, Error> {
    decode_alike(&mut old, &mut new, settings.type_name.as_deref())?;
    gate::doubt_found_schemas(&mut old.input, settings);
    gate::doubt_found_schemas(&mut new.input, settings);
    let is_guessed = old.is_guessed && new.is_guessed;
    let mut warnings = Vec::new();
    let readings = OtherReadings::of([&old, &new], settings);
    let review = match (&old.input, &new.input) {
        (Input::Document(old), Input::Document(new)) => {
            let versions = Versions { old, new, is_guessed };
            match versions.collections(settings, &mut warnings)? {
                Some(collections) => each_document(collections, settings, &mut warnings)?,
                None => documents(versions, &readings, settings, &mut warnings)?,
            }
        }
        (Input::State(old), Input::State(new)) if old.tool == new.tool => {
            states(old, new, settings, &mut warnings)?
        }
        _ => {
            let cause =
                format!("{old} and {new}. A diff compares two values, two states or two stack exports");
            return Err(Error::new(ErrorKind::NotComparable, cause));
        }
    };
    let mut report = Report::new();
    report.add(new.name, review);
    Ok(Outcome::new(report, warnings, settings))
}

fn documents(
    versions: Versions<'_>,
    readings: &OtherReadings<'_>,
    settings: &Settings,
    warnings: &mut Vec<Warning>,
) -> Result<Review, Error> {
    let Versions { old, new, .. } = versions;
    let rules = settings.ruleset(settings.options())?;
    let recognised = versions.recognise(settings);
    let is_template = recognised.as_ref().is_some_and(Recognised::is_template);
    if is_template {
        gate::check_can_fail(settings, &OF_RESOURCES, "two templates")?;
    } else {
        gate::check_can_fail(settings, &OF_VALUES, "two plain values")?;
    }
    let (mut resource, read_as, old, new) = match recognised {
        Some(found) => {
            let (old, new) = (found.comparable(old.value()), found.comparable(new.value()));
            (found.resource, found.description, old, new)
        }
        None => (bare_resource(settings, warnings), None, old.value().clone(), new.value().clone()),
    };
    versions.describe(&mut resource.semantics);
    if readings.may_have_unknown_secrets() {
        resource.semantics.may_lack_marks = true;
        resource.semantics.has_doubted_schema = true;
    }
    let mut subjects = Subjects::default();
    subjects.add(&resource, [&old, &new]);
    warnings.extend(subjects.check(&rules, settings)?);
    let mut review =
        Review::of_values_beside(&resource, [&old, &new], &readings.plans, &readings.states(), &rules);
    review.read_as = read_as;
    for entry in &mut review.resources {
        if is_template {
            entry.notes.extend(lifecycle::of_template(&resource, &old, &new));
        } else {
            entry.notes.extend(lifecycle::of_object(&resource, &old, &new));
        }
    }
    Ok(review)
}

/// Objects are compared as the resources of two states are. The other documents are one more, a list.
pub(crate) fn each_document(
    mut collections: Collections,
    settings: &Settings,
    warnings: &mut Vec<Warning>,
) -> Result<Review, Error> {
    let rules = settings.ruleset(settings.options())?;
    generated_names::follow_successors(&mut collections.old.objects, &collections.new.objects);
    generated_names::follow_equals(&mut collections.old.objects, &collections.new.objects);
    let collections = &collections;
    let mut addressed = collections.old.addressed().chain(collections.new.addressed()).peekable();
    let has_values = collections.has_documents() || addressed.peek().is_some();
    if has_values && !addressed.any(|object| !object.resource.type_name.is_empty()) {
        gate::check_can_fail(settings, &OF_VALUES, "streams without Kubernetes objects")?;
    } else {
        gate::check_can_fail(settings, &OF_RESOURCES, "two versions of manifests")?;
    }
    warnings.extend(collections.subjects(&collections.other_documents()).check(&rules, settings)?);
    let as_state = |collection: &Collection| {
        let mut state = State::default();
        for object in collection.addressed() {
            state.resources.push(Stored::new(object.resource.clone(), object.value.clone()));
        }
        if let Some(resource) = &collections.others {
            state.resources.push(Stored::new(resource.clone(), collection.others.clone()));
        }
        state
    };
    let mut review = Review::of_states(&as_state(&collections.old), &as_state(&collections.new), &rules);
    review.tool = None;
    mark_replacements(&mut review, collections);
    mark_replacements_by_later_copies(&mut review, collections);
    Ok(review)
}

fn mark_replacements(review: &mut Review, collections: &Collections) {
    let [old, new] = [&collections.old, &collections.new].map(|collection| {
        let objects = collection.addressed();
        objects.map(|object| (&object.resource.address, &object.value)).collect::<HashMap<_, _>>()
    });
    for entry in &mut review.resources {
        let address = &entry.resource.address;
        let (Some(old), Some(new)) = (old.get(address), new.get(address)) else { continue };
        if entry.resource.type_name == Recognised::TEMPLATE {
            entry.notes.extend(lifecycle::of_template(&entry.resource, old, new));
        } else if let Some(note) = lifecycle::of_renamed(&entry.resource, old, new)
            .or_else(|| lifecycle::of_object(&entry.resource, old, new))
        {
            entry.action = Action::Replace;
            entry.notes.push(note);
        }
    }
}

/// Of an object that a version has several times, the cluster keeps the last copy. One that is new can replace it.
fn mark_replacements_by_later_copies(review: &mut Review, collections: &Collections) {
    let last_old: HashMap<_, _> =
        collections.old.objects.iter().map(|object| (object.unnumbered_address(), object)).collect();
    let repeated = collections.new.objects.iter().filter(|object| object.is_repeated);
    let repeated: HashMap<_, _> = repeated.map(|object| (object.resource.address.as_str(), object)).collect();
    for entry in review.resources.iter_mut().filter(|entry| entry.action == Action::Create) {
        if let Some(new) = repeated.get(entry.resource.address.as_str())
            && let Some(old) = last_old.get(new.unnumbered_address())
        {
            entry.notes.extend(lifecycle::of_object(&entry.resource, &old.value, &new.value));
        }
    }
}

fn states(
    old: &State,
    new: &State,
    settings: &Settings,
    warnings: &mut Vec<Warning>,
) -> Result<Review, Error> {
    let rules = settings.ruleset(settings.options())?;
    gate::check_can_fail(settings, &OF_RESOURCES, "two states")?;
    let mut subjects = Subjects::default();
    subjects.add_state(old);
    subjects.add_state(new);
    warnings.extend(subjects.check(&rules, settings)?);
    Ok(Review::of_states(old, new, &rules))
}
