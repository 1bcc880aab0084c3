//! What a document will become, where a plan knows only that it comes from a data source that is read later.
//!
//! One unknown argument makes Terraform defer the whole read, and so the whole policy that it makes. The other
//! arguments are in the plan, and the catalogue says how they become a document.

use foldhash::HashSet;
use setwise_model::{Action, Kind, Plan, ResourceChange, Value, ValueRef};

use crate::change::Step;
use crate::walk::Walk;
use crate::{Diff, Options, Position};

/// The changes to come in a field that a plan has as unknown.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Forecast {
    /// The top-level field.
    pub field: String,
    /// The address of the data source that makes its new value.
    pub source: String,
    /// Whether the configuration says so. Otherwise the data source was chosen for its likeness to the old value.
    pub is_sure: bool,
    /// From the old document to the one that the data source's arguments give.
    pub diff: Diff,
}

/// The document that a deferred read will give.
pub(super) struct Coming<'p> {
    address: &'p str,
    document: Value,
}

pub(super) fn coming_documents(plan: &Plan) -> Vec<Coming<'_>> {
    let mut coming = Vec::new();
    for read in plan.changes.iter().filter(|change| change.action == Action::Read) {
        if let (Some(schema), Some(arguments)) = (&read.resource.schema, &read.after)
            && let Some(document) = schema.view().render(arguments.view())
        {
            coming.push(Coming { address: &read.resource.address, document });
        }
    }
    coming
}

pub(super) fn of(
    change: &ResourceChange,
    coming: &[Coming<'_>],
    walk: Walk<'_>,
    options: &Options,
) -> Vec<Forecast> {
    let (Some(before), Some(after), false) = (&change.before, &change.after, coming.is_empty()) else {
        return Vec::new();
    };
    let mut forecasts = Vec::new();
    for unknown in after.view().children().filter(|member| member.kind() == Kind::Unknown) {
        let field = unknown.key();
        let at = Position::root(options).member(field);
        let Some(old) = before.view().get(field).and_then(|old| old_document(old, unknown, &at, walk)) else {
            continue;
        };
        let referenced =
            change.sources.iter().find(|(name, _)| name == field).map(|(_, address)| address.as_str());
        let named: Vec<_> = coming
            .iter()
            .filter(|one| referenced.is_some_and(|source| is_instance(one.address, source)))
            .collect();
        let (source, is_sure) = match named[..] {
            [only] => (Some(only), true),
            [] if referenced.is_none() => (most_alike(&old, coming.iter().collect()), false),
            _ => (most_alike(&old, named), false),
        };
        let Some(source) = source else { continue };
        let mut outcome = walk.run_at(Some(old.view()), Some(source.document.view()), &at.document());
        for finding in &mut outcome.findings {
            finding.change.steps.extend([Step::Document, Step::Key(field.into())]);
        }
        let (field, source) = (field.to_owned(), source.address.to_owned());
        forecasts.push(Forecast { field, source, is_sure, diff: outcome.into_diff(options) });
    }
    forecasts
}

/// The old value as a document, if the catalogue knows its kind and its parts may be shown.
fn old_document(
    old: ValueRef<'_>,
    unknown: ValueRef<'_>,
    at: &Position<'_>,
    walk: Walk<'_>,
) -> Option<Value> {
    at.schema()?.document()?;
    let text = old.as_str()?;
    let is_secret = walk.secrets.cover(old, at) || walk.secrets.cover(unknown, at) || old.is_secret();
    let document = Value::from_embedded_json(text).filter(|document| at.has_room_for(document))?;
    (!is_secret && at.ignored_by().is_none() && walk.secrets.stay_whole_in(text, &document))
        .then_some(document)
}

/// Whether an address is that of `resource`, or of one of its instances.
fn is_instance(address: &str, resource: &str) -> bool {
    address.strip_prefix(resource).is_some_and(|rest| rest.is_empty() || rest.starts_with('['))
}

/// The one document that has more of the old one's strings than any other, if that is over half of them.
fn most_alike<'c, 'p>(old: &Value, candidates: Vec<&'c Coming<'p>>) -> Option<&'c Coming<'p>> {
    let known = strings(old);
    let mut scored: Vec<_> = candidates
        .into_iter()
        .map(|one| (strings(&one.document).intersection(&known).count(), one))
        .collect();
    scored.sort_by_key(|(shared, _)| *shared);
    let (shared, best) = scored.pop()?;
    let has_rival = scored.last().is_some_and(|(as_many, _)| *as_many == shared);
    (2 * shared > known.len() && shared > BOILERPLATE && !has_rival).then_some(best)
}

/// Any two policies share this many strings, such as their version and `Allow`.
const BOILERPLATE: usize = 2;

fn strings(document: &Value) -> HashSet<&str> {
    document.view().descendants().filter_map(ValueRef::as_str).collect()
}
