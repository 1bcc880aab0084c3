use std::fmt;

use serde::Serialize;
use setwise_formats::{Document, Input, Recognised, Syntax};
use setwise_ignore::Carry;
use setwise_model::{Resource, Tool, Value};

use crate::documents::Versions;
use crate::error::{Error, ErrorKind};
use crate::ignore_each::{Merged, carry, carry_each};
use crate::settings::Settings;
use crate::source::{Named, Source, decode_alike, refusal};
use crate::subjects::{Subjects, bare_resource};
use crate::warning::{Warning, WarningKind};

/// How many addresses a message offers.
const MAX_LISTED: usize = 20;

/// The result of [`ignore`](ignore()). `Debug` and `Serialize` leave out the text, which may hold secrets.
#[derive(Clone, Serialize)]
pub struct Rewritten {
    #[serde(skip)]
    text: String,
    carries: Vec<Carry>,
    warnings: Vec<Warning>,
}

impl Rewritten {
    /// The new value with the old values in it. It is a document and no report, so its secrets are in the form
    /// that their tool gives them: **in clear** for Terraform.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What was carried where.
    pub fn carries(&self) -> &[Carry] {
        &self.carries
    }

    /// The rules that fit nothing, the places where nothing was carried, and comments that the text lacks.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

impl fmt::Debug for Rewritten {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rewritten")
            .field("carries", &self.carries)
            .field("warnings", &self.warnings)
            .finish_non_exhaustive()
    }
}

/// Gives `new`, a value in JSON or YAML, with what the ignore rules cover carried over from `old`.
///
/// `old` is a value too, or a state, a stack export or one plan that has the resource. In two streams or
/// Kubernetes lists, each document gets the values of its own old version.
pub fn ignore(old: Source<'_>, new: Source<'_>, settings: &Settings) -> Result<Rewritten, Error> {
    let mut old = old.read(settings.reader().keep_unchanged(true))?;
    let mut new = new.read(settings.reader())?;
    decode_alike(&mut old, &mut new, settings.type_name.as_deref())?;
    let Input::Document(document) = &new.input else {
        let cause = format!("{new}; the new side must be one resource's value, in JSON or YAML");
        return Err(Error::new(ErrorKind::WrongInput, cause));
    };
    let mut warnings = Vec::new();
    let rules = settings.ruleset(settings.options())?;
    let versions = match &old.input {
        Input::Document(before) => {
            Some(Versions { old: before, new: document, is_guessed: old.is_guessed && new.is_guessed })
        }
        _ => None,
    };
    let collections = match versions {
        Some(versions) => versions.collections(settings, &mut warnings)?,
        None if document.is_stream() => {
            let cause = format!("{old}, and {} has several documents; they need old documents", new.name);
            return Err(Error::new(ErrorKind::WrongInput, cause));
        }
        None => None,
    };
    let (merged, tool) = if let Some(collections) = collections {
        warnings.extend(collections.subjects(&collections.other_documents()).check(&rules, settings)?);
        (carry_each(&collections, document.value(), &rules)?, None)
    } else {
        let Sides { resource, old, new, tool, recognised } = match versions {
            Some(versions) => bare(versions, settings, &mut warnings),
            None => existing(&old, document.value(), settings)?,
        };
        let mut subjects = Subjects::default();
        subjects.add(&resource, old.iter().chain([&new]));
        warnings.extend(subjects.check(&rules, settings)?);
        let mut merged = Merged::unchanged(&new);
        if let Some(old) = &old {
            let carried = carry(&resource, old, &new, &rules);
            merged.note(&carried);
            merged.value = carried.value().clone();
            if let Some(recognised) = &recognised {
                merged.warn_of_functions(recognised, old, &rules);
            }
        }
        (merged, tool)
    };
    warnings.extend(merged.warnings);
    let text = document.write(&merged.value, syntax(document, settings), tool);
    let text = text.map_err(|error| refusal(&new.name, &error))?;
    if document.loses_comments_in(&text) {
        let message = format!("the result lacks comments that {} has", new.name);
        warnings.push(Warning::new(WarningKind::LostComments, message));
    }
    Ok(Rewritten { text, carries: merged.carries, warnings })
}

fn syntax(new: &Document, settings: &Settings) -> Syntax {
    match settings.syntax {
        Some(Syntax::Json) if new.syntax() == Syntax::CompactJson => Syntax::CompactJson,
        Some(syntax) => syntax,
        None => new.syntax(),
    }
}

/// One resource, with the value to carry from and the value to carry into.
struct Sides {
    resource: Resource,
    /// `None` if the resource is still to be created, or the old value is another resource's.
    old: Option<Value>,
    new: Value,
    /// The tool whose form its secrets have; none for a plain document.
    tool: Option<Tool>,
    /// What two bare values have shown themselves to be.
    recognised: Option<Recognised>,
}

fn bare(versions: Versions<'_>, settings: &Settings, warnings: &mut Vec<Warning>) -> Sides {
    let (mut old, mut new) = (versions.old.value().clone(), versions.new.value().clone());
    let recognised = versions.recognise(settings).filter(Recognised::fits_as_written);
    let mut resource = match &recognised {
        Some(found) => {
            if syntax(versions.new, settings) != Syntax::Yaml {
                (old, new) = (found.for_json(&old), found.for_json(&new));
            }
            found.resource.clone()
        }
        None => bare_resource(settings, warnings),
    };
    resource.address = settings.address.clone().unwrap_or_default();
    let mut old = Some(old);
    if let Some([from, to]) = versions.different_objects(settings) {
        let message = format!(
            "nothing was carried to {to}: the old version is {from}. Name the type to carry between two objects"
        );
        warnings.push(Warning::new(WarningKind::NotCarried, message));
        old = None;
    }
    Sides { resource, old, new, tool: versions.old.is_pulumi().then_some(Tool::Pulumi), recognised }
}

fn existing(old: &Named, new: &Value, settings: &Settings) -> Result<Sides, Error> {
    match &old.input {
        Input::State(state) => {
            let entries = state.current_values().map(|(resource, value)| (resource, Some(value)));
            choose(&old.name, state.tool, entries.collect(), new, settings)
        }
        Input::Plans(plans) if plans.len() == 1 => {
            choose(&old.name, plans[0].tool, plans[0].current_values().collect(), new, settings)
        }
        _ => {
            let cause = format!("{old}; the old side must be a value, a state, a stack export or one plan");
            Err(Error::new(ErrorKind::WrongInput, cause))
        }
    }
}

/// The entry at the address of the settings, or else the only resource.
fn choose(
    name: &str,
    tool: Tool,
    entries: Vec<(&Resource, Option<&Value>)>,
    new: &Value,
    settings: &Settings,
) -> Result<Sides, Error> {
    let is_meant = |resource: &Resource| match &settings.address {
        Some(address) => *address == resource.address,
        None => !resource.is_output && !resource.is_data,
    };
    let found: Vec<_> = entries.iter().filter(|(resource, _)| is_meant(resource)).collect();
    let [&(resource, value)] = found[..] else {
        let some: Vec<_> =
            entries.iter().take(MAX_LISTED).map(|(resource, _)| resource.address.as_str()).collect();
        let (kind, problem) = match &settings.address {
            Some(address) => (ErrorKind::WrongInput, format!("there is no resource {address}")),
            None => (ErrorKind::NoAddress, "it is not clear which resource is meant".to_owned()),
        };
        return Err(Error::within(
            name,
            kind,
            format_args!("{problem}. It has {}: {}", entries.len(), some.join(", ")),
        ));
    };
    if let Some(type_name) = &settings.type_name
        && *type_name != resource.type_name
    {
        let cause = format!("{} is not of the type {type_name}", resource.address);
        return Err(Error::within(name, ErrorKind::WrongInput, cause));
    }
    let (old, new) = (value.cloned(), new.clone());
    Ok(Sides { resource: resource.clone(), old, new, tool: Some(tool), recognised: None })
}
