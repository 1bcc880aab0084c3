//! What a document will become, where a plan knows only that it comes from a data source that is read later.
//!
//! One unknown argument makes Terraform defer the whole read, and so the whole policy that it makes. The other
//! arguments are in the plan, and the catalogue says how they become a document.

use foldhash::{HashMap, HashSet};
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
struct Coming<'p> {
    address: &'p str,
    document: Value,
}

/// All such documents of a plan, indexed so that no field is held against each of them.
#[derive(Default)]
pub(super) struct ComingDocuments<'p> {
    all: Vec<Coming<'p>>,
    /// Their numbers, by the address of the data source with and without its instance key.
    by_source: HashMap<&'p str, Vec<usize>>,
    /// Their numbers in rising order, by each string in them.
    by_string: HashMap<String, Vec<usize>>,
}

pub(super) fn coming_documents(plan: &Plan) -> ComingDocuments<'_> {
    let mut coming = ComingDocuments::default();
    for read in plan.changes.iter().filter(|change| change.action == Action::Read) {
        if let (Some(schema), Some(arguments)) = (&read.resource.schema, &read.after)
            && let Some(document) = schema.view().render(arguments.view())
        {
            let (address, number) = (read.resource.address.as_str(), coming.all.len());
            for end in address.match_indices('[').map(|(end, _)| end).chain([address.len()]) {
                coming.by_source.entry(&address[..end]).or_default().push(number);
            }
            for text in strings(&document) {
                coming.by_string.entry(text.to_owned()).or_default().push(number);
            }
            coming.all.push(Coming { address, document });
        }
    }
    coming
}

pub(super) fn of(
    change: &ResourceChange,
    coming: &ComingDocuments<'_>,
    walk: Walk<'_>,
    options: &Options,
) -> Vec<Forecast> {
    let (Some(before), Some(after), false) = (&change.before, &change.after, coming.all.is_empty()) else {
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
        let named = referenced.map(|source| coming.by_source.get(source).map_or(&[][..], Vec::as_slice));
        let (source, is_sure) = match named {
            Some(&[only]) => (Some(&coming.all[only]), true),
            _ => (coming.most_alike(&old, named), false),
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

impl ComingDocuments<'_> {
    /// The one document that has more of the old one's strings than any other, if that is over half of them.
    /// `named` limits the choice to these numbers.
    fn most_alike(&self, old: &Value, named: Option<&[usize]>) -> Option<&Coming<'_>> {
        let known = strings(old);
        let holders: Vec<_> = known.iter().filter_map(|text| self.by_string.get(*text)).collect();
        let rare =
            holders.iter().filter(|numbers| numbers.len() <= MAX_HOLDERS).flat_map(|numbers| numbers.iter());
        let candidates: HashSet<usize> = match named {
            Some(named) if named.len() <= MAX_HOLDERS => named.iter().copied().collect(),
            _ => rare
                .copied()
                .filter(|number| named.is_none_or(|named| named.binary_search(number).is_ok()))
                .collect(),
        };
        let shared =
            |number: usize| holders.iter().filter(|numbers| numbers.binary_search(&number).is_ok()).count();
        let mut scored: Vec<_> = candidates.into_iter().map(|number| (shared(number), number)).collect();
        scored.sort_unstable();
        let (shared, best) = scored.pop()?;
        let has_rival = scored.last().is_some_and(|(as_many, _)| *as_many == shared);
        (2 * shared > known.len() && shared > BOILERPLATE && !has_rival).then(|| &self.all[best])
    }
}

/// A string that more documents have than this points to none of them.
const MAX_HOLDERS: usize = 32;
/// Any two policies share this many strings, such as their version and `Allow`.
const BOILERPLATE: usize = 2;

fn strings(document: &Value) -> HashSet<&str> {
    document.view().descendants().filter_map(ValueRef::as_str).collect()
}
