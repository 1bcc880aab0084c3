//! Whether a path fits a schema or some values, and if not, the nearest path that does.
//!
//! In values, setwise-paths says what each step matches, so a path fits exactly where a rule applies.

use setwise_model::{Kind, Shape, Value, ValueRef};
use setwise_paths::{Path, Segment};

use crate::ends::{self, End, elements_of};

/// How alike a misspelt key and a real one must be, from 0 to 1.
const MIN_LIKENESS: f64 = 0.7;
/// How many of the members under a wildcard are tried against a schema.
pub(crate) const MAX_BRANCHES: usize = 256;

/// What a path is held against at one step.
pub(crate) enum Subject<'s> {
    Schema(Vec<End<'s>>),
    Data(Vec<Value>),
}

pub(crate) struct Fit<'s> {
    /// The path itself if it fits.
    pub(crate) nearest: Path,
    pub(crate) indexes_a_set: bool,
    /// Whether the path ends where the schema says nothing, so that any other would fit as well.
    pub(crate) is_vague: bool,
    /// Where the nearest path leads in a schema.
    pub(crate) ends: Vec<End<'s>>,
}

/// `None` if nothing near the path fits either.
pub(crate) fn fit<'s>(path: &Path, mut subject: Subject<'s>) -> Option<Fit<'s>> {
    let mut nearest = Vec::new();
    let mut indexes_a_set = false;
    for segment in path.segments() {
        indexes_a_set |= subject.is_set() && index_of(segment).is_some();
        if let Some(next) = subject.step(segment) {
            subject = next;
            nearest.push(segment.clone());
            continue;
        }
        // A key straight after an array lacks its `[*]`.
        if let (Segment::Key(_), Some(elements)) = (segment, subject.elements()) {
            if subject.is_many() {
                nearest.push(Segment::Wildcard);
            }
            subject = elements;
        }
        let respelled = subject.respell(segment)?;
        subject = subject.step(&respelled)?;
        nearest.push(respelled);
    }
    let is_vague = subject.is_dynamic();
    let ends = match subject {
        Subject::Schema(ends) => ends,
        Subject::Data(_) => Vec::new(),
    };
    Some(Fit { nearest: nearest.into_iter().collect(), indexes_a_set, is_vague, ends })
}

pub(crate) fn index_of(segment: &Segment) -> Option<usize> {
    match segment {
        Segment::Index(index) => usize::try_from(*index).ok(),
        Segment::Key(key) => key.parse().ok(),
        _ => None,
    }
}

impl Subject<'_> {
    /// What one segment leads to, if anything.
    fn step(&self, segment: &Segment) -> Option<Self> {
        match self {
            Self::Schema(ends) => Self::Schema(ends::step(ends, segment)).unless_empty(),
            Self::Data(values) => Self::Data(step_in_values(values, segment)).unless_empty(),
        }
    }

    /// The elements of the arrays here, if there are any.
    fn elements(&self) -> Option<Self> {
        match self {
            Self::Schema(ends) => Self::Schema(elements_of(ends)).unless_empty(),
            Self::Data(values) => {
                let arrays: Vec<_> =
                    values.iter().map(opened).filter(|v| v.view().kind() == Kind::Array).collect();
                Self::Data(arrays).step(&Segment::Wildcard)
            }
        }
    }

    fn unless_empty(self) -> Option<Self> {
        let is_empty = match &self {
            Self::Schema(ends) => ends.is_empty(),
            Self::Data(values) => values.is_empty(),
        };
        if is_empty { None } else { Some(self) }
    }

    fn respell(&self, segment: &Segment) -> Option<Segment> {
        match segment {
            Segment::Key(key) => self.nearest_name(key).map(Segment::Key),
            Segment::Select(terms) => {
                let elements = self.elements()?;
                let mut respelled = Vec::new();
                for (field, value) in terms {
                    respelled.push((elements.nearest_name(field)?, value.clone()));
                }
                Some(Segment::Select(respelled))
            }
            Segment::SelectLike(terms) => {
                let elements = self.elements()?;
                let respelled =
                    terms.iter().map(|(field, wanted)| Some((elements.nearest_name(field)?, wanted.clone())));
                respelled.collect::<Option<_>>().map(Segment::SelectLike)
            }
            _ => None,
        }
    }

    /// Letter case and underscores do not count, so Pulumi's names find Terraform's and back.
    fn nearest_name(&self, wanted: &str) -> Option<String> {
        let names: Vec<&str> = match self {
            Self::Schema(ends) => {
                ends.iter().flat_map(|end| end.schema.fields()).map(|field| field.name()).collect()
            }
            Self::Data(values) => {
                let objects = values.iter().map(Value::view).filter(|value| value.kind() == Kind::Object);
                objects.take(MAX_BRANCHES).flat_map(ValueRef::children).map(ValueRef::key).collect()
            }
        };
        let plain = |name: &str| name.replace('_', "").to_lowercase();
        let wanted = plain(wanted);
        let mut nearest = None;
        let mut to_reach = MIN_LIKENESS;
        for name in names {
            let likeness = strsim::normalized_damerau_levenshtein(&wanted, &plain(name));
            if likeness >= to_reach {
                nearest = Some(name);
                to_reach = likeness;
            }
        }
        nearest.map(str::to_owned)
    }

    /// Whether this is an array that needs an index or a wildcard, and no one-item block.
    fn is_many(&self) -> bool {
        match self {
            Self::Schema(ends) => ends.iter().any(|end| end.needs_an_index()),
            Self::Data(values) => values.iter().all(|value| opened(value).view().children().len() != 1),
        }
    }

    fn is_dynamic(&self) -> bool {
        matches!(self, Self::Schema(ends) if ends.iter().all(|end| end.schema.shape() == Shape::Dynamic))
    }

    fn is_set(&self) -> bool {
        matches!(self, Self::Schema(ends) if ends.iter().any(|end| end.schema.shape() == Shape::Set && !end.schema.is_single()))
    }
}

fn step_in_values(values: &[Value], segment: &Segment) -> Vec<Value> {
    let step: Path = [segment.clone()].into_iter().collect();
    let mut found = Vec::new();
    for value in values.iter().map(opened) {
        // Text of several lines may be YAML. There is no reader for it here, so any path may fit.
        if value.view().as_str().is_some_and(|text| text.contains('\n') && text.contains(": ")) {
            found.push(value);
        } else {
            found.extend(step.select(value.view()).into_iter().map(ValueRef::to_value));
        }
    }
    found
}

/// The document that a string holds, and any other value as it is.
fn opened(value: &Value) -> Value {
    value.view().as_str().and_then(Value::from_embedded_json).unwrap_or_else(|| value.clone())
}
