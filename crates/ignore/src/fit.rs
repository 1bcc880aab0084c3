//! Whether a path fits a schema or some values, and if not, the nearest path that does.
//!
//! In values, setwise-paths says what each step matches, so a path fits exactly where a rule applies.

use setwise_model::{Kind, SchemaRef, Shape, Value, ValueRef};
use setwise_paths::{Path, Segment};

/// How alike a misspelt key and a real one must be, from 0 to 1.
const MIN_LIKENESS: f64 = 0.7;
/// How many of the members under a wildcard are tried against a schema.
const MAX_BRANCHES: usize = 256;

/// What a path is held against at one step.
pub(crate) enum Subject<'s> {
    Schema(Vec<SchemaRef<'s>>),
    Data(Vec<Value>),
}

pub(crate) struct Fit {
    /// The path itself if it fits.
    pub(crate) nearest: Path,
    pub(crate) indexes_a_set: bool,
    /// Whether the path ends where the schema says nothing, so that any other would fit as well.
    pub(crate) is_vague: bool,
}

/// `None` if nothing near the path fits either.
pub(crate) fn fit(path: &Path, mut subject: Subject<'_>) -> Option<Fit> {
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
    Some(Fit { nearest: nearest.into_iter().collect(), indexes_a_set, is_vague: subject.is_dynamic() })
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
            Self::Schema(schemas) => Self::Schema(step_in_schemas(schemas, segment)).unless_empty(),
            Self::Data(values) => Self::Data(step_in_values(values, segment)).unless_empty(),
        }
    }

    /// The elements of the arrays here, if there are any.
    fn elements(&self) -> Option<Self> {
        match self {
            Self::Schema(schemas) => Self::Schema(elements_of(schemas)).unless_empty(),
            Self::Data(values) => {
                let arrays: Vec<_> =
                    values.iter().map(opened).filter(|v| v.view().kind() == Kind::Array).collect();
                Self::Data(arrays).step(&Segment::Wildcard)
            }
        }
    }

    fn unless_empty(self) -> Option<Self> {
        let is_empty = match &self {
            Self::Schema(schemas) => schemas.is_empty(),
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
            _ => None,
        }
    }

    /// Letter case and underscores do not count, so Pulumi's names find Terraform's and back.
    fn nearest_name(&self, wanted: &str) -> Option<String> {
        let names: Vec<&str> = match self {
            Self::Schema(schemas) => {
                schemas.iter().flat_map(|schema| schema.fields()).map(|field| field.name()).collect()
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
            Self::Schema(schemas) => schemas.iter().any(|&schema| needs_an_index(schema)),
            Self::Data(values) => values.iter().all(|value| opened(value).view().children().len() != 1),
        }
    }

    fn is_dynamic(&self) -> bool {
        matches!(self, Self::Schema(schemas) if schemas.iter().all(|schema| schema.shape() == Shape::Dynamic))
    }

    fn is_set(&self) -> bool {
        matches!(self, Self::Schema(schemas) if schemas.iter().any(|s| s.shape() == Shape::Set && !s.is_single()))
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

/// A schema knows no values, so there a selector fits if the elements have its fields.
fn step_in_schemas<'s>(schemas: &[SchemaRef<'s>], segment: &Segment) -> Vec<SchemaRef<'s>> {
    let elements = elements_of(schemas);
    let members = match segment {
        Segment::Wildcard if elements.is_empty() => members_of(schemas, |_| true),
        Segment::Key(key) => members_of(schemas, |name| name == key),
        Segment::Exact(key) if key.view().kind() == Kind::String => {
            members_of(schemas, |name| key.view().as_str() == Some(name))
        }
        _ => Vec::new(),
    };
    if !members.is_empty() {
        return members;
    }
    let has_field = |field: &str| {
        !members_of(&elements, |name| name == field || field.split('.').next() == Some(name)).is_empty()
    };
    match segment {
        Segment::Wildcard | Segment::Exact(_) | Segment::OldIndex(_) | Segment::NewIndex(_) => elements,
        Segment::Select(terms) if terms.iter().all(|(field, _)| has_field(field)) => elements,
        _ if index_of(segment).is_some() => elements,
        Segment::Key(key) if !schemas.iter().any(|&schema| needs_an_index(schema)) => {
            members_of(&elements, |name| name == key)
        }
        _ => Vec::new(),
    }
}

fn members_of<'s>(schemas: &[SchemaRef<'s>], is_wanted: impl Fn(&str) -> bool) -> Vec<SchemaRef<'s>> {
    let mut members = Vec::new();
    for &schema in schemas {
        let schema = schema.document().unwrap_or(schema);
        members.extend(schema.fields().filter(|field| is_wanted(field.name())).map(|field| field.schema()));
        match schema.shape() {
            Shape::Dynamic => members.push(schema),
            Shape::List | Shape::Set => {}
            _ => members.extend(schema.element()),
        }
    }
    members.truncate(MAX_BRANCHES);
    members
}

fn elements_of<'s>(schemas: &[SchemaRef<'s>]) -> Vec<SchemaRef<'s>> {
    let mut elements = Vec::new();
    for &schema in schemas {
        let schema = schema.document().unwrap_or(schema);
        match schema.shape() {
            Shape::Dynamic => elements.push(schema),
            Shape::List | Shape::Set => elements.extend(schema.element()),
            _ => {}
        }
    }
    elements
}

fn needs_an_index(schema: SchemaRef<'_>) -> bool {
    !schema.is_single() && (schema.shape() == Shape::Set || !schema.key().is_empty())
}
