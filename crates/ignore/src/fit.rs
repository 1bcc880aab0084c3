//! Whether a path fits a schema or some values, and if not, the nearest path that does.

use setwise_model::{Kind, SchemaRef, Shape, Value, ValueRef};
use setwise_paths::{Path, Segment, selector_field};

/// How alike a misspelt key and a real one must be, from 0 to 1.
const MIN_LIKENESS: f64 = 0.7;
/// How many of the members under a wildcard are tried against a schema.
const MAX_BRANCHES: usize = 256;

/// What a path is held against at one step.
#[derive(Clone)]
pub(crate) enum Subject<'s> {
    Schema(Vec<SchemaRef<'s>>),
    Data(Vec<Value>),
}

#[derive(Default)]
pub(crate) struct Fit {
    /// The path itself if it fits.
    pub(crate) nearest: Vec<Segment>,
    pub(crate) indexes_a_set: bool,
}

/// `None` if nothing near the path fits either.
pub(crate) fn fit(path: &Path, mut subject: Subject<'_>) -> Option<Fit> {
    let mut fit = Fit::default();
    for segment in path.segments() {
        fit.indexes_a_set |= subject.is_set() && index_of(segment).is_some();
        let mut segment = segment.clone();
        if subject.step(&segment).is_none() {
            // A key straight after an array lacks its `[*]`.
            if let (Segment::Key(_), Some(elements)) = (&segment, subject.elements(|_, _| true)) {
                fit.nearest.extend(subject.is_many().then_some(Segment::Wildcard));
                subject = elements;
            }
            segment = subject.respell(&segment)?;
        }
        subject = subject.step(&segment)?;
        fit.nearest.push(segment);
    }
    Some(fit)
}

pub(crate) fn index_of(segment: &Segment) -> Option<usize> {
    match segment {
        Segment::Index(index) => usize::try_from(*index).ok(),
        Segment::Key(key) => key.parse().ok(),
        _ => None,
    }
}

fn is_array(schema: SchemaRef<'_>) -> bool {
    matches!(schema.shape(), Shape::List | Shape::Set)
}

impl<'s> Subject<'s> {
    fn step(&self, segment: &Segment) -> Option<Self> {
        let member = |key: &str| self.members(|name| name == key);
        match segment {
            Segment::Wildcard => self.elements(|_, _| true).or_else(|| self.members(|_| true)),
            Segment::Key(key) => member(key)
                .or_else(|| {
                    self.elements(|index, _| key.parse() == Ok(index)).filter(|_| index_of(segment).is_some())
                })
                .or_else(|| {
                    self.elements(|_, _| true).filter(|_| !self.is_many())?.members(|name| name == key)
                }),
            Segment::Exact(value) => {
                value.view().as_str().and_then(member).or_else(|| self.elements(|_, e| e == value.view()))
            }
            Segment::Index(_) => {
                index_of(segment).and_then(|wanted| self.elements(|index, _| index == wanted))
            }
            Segment::OldIndex(wanted) | Segment::NewIndex(wanted) => {
                self.elements(|index, _| index == *wanted)
            }
            Segment::Select(terms) => {
                let selected = self.elements(|_, e| {
                    terms.iter().all(|(field, value)| selector_field(e, field) == Some(value.view()))
                })?;
                let has = |field: &str| {
                    selected.members(|name| name == field || field.split('.').next() == Some(name)).is_some()
                };
                terms.iter().all(|term| has(&term.0)).then(|| selected.clone())
            }
            _ => None,
        }
    }

    fn respell(&self, segment: &Segment) -> Option<Segment> {
        match segment {
            Segment::Key(key) => self.nearest_name(key).map(Segment::Key),
            Segment::Select(terms) => {
                let elements = self.elements(|_, _| true)?;
                let term =
                    |(field, value): &(String, Value)| Some((elements.nearest_name(field)?, value.clone()));
                terms.iter().map(term).collect::<Option<_>>().map(Segment::Select)
            }
            _ => None,
        }
    }

    /// Letter case and underscores do not count, so Pulumi's names find Terraform's and back.
    fn nearest_name(&self, wanted: &str) -> Option<String> {
        let names: Vec<String> = match self {
            Self::Schema(schemas) => {
                schemas.iter().flat_map(|s| s.fields()).map(|field| field.name().to_owned()).collect()
            }
            Self::Data(values) => {
                let objects = values.iter().map(Value::view).filter(|value| value.kind() == Kind::Object);
                objects
                    .take(MAX_BRANCHES)
                    .flat_map(ValueRef::children)
                    .map(|member| member.key().to_owned())
                    .collect()
            }
        };
        let plain = |name: &str| name.replace('_', "").to_lowercase();
        let scored = names
            .into_iter()
            .map(|name| (strsim::normalized_damerau_levenshtein(&plain(wanted), &plain(&name)), name));
        scored.filter(|name| name.0 >= MIN_LIKENESS).max_by(|a, b| a.0.total_cmp(&b.0)).map(|name| name.1)
    }

    fn members(&self, wanted: impl Fn(&str) -> bool) -> Option<Self> {
        match self {
            Self::Schema(schemas) => Self::of_schemas(schemas.iter().flat_map(|&schema| {
                let schema = schema.document().unwrap_or(schema);
                let rest = match schema.shape() {
                    Shape::Dynamic => Some(schema),
                    _ => schema.element().filter(|_| !is_array(schema)),
                };
                schema.fields().filter(|field| wanted(field.name())).map(|field| field.schema()).chain(rest)
            })),
            Self::Data(values) => Self::of_children(values, Kind::Object, |_, member| wanted(member.key())),
        }
    }

    /// A schema knows no values, so there every element is `wanted`.
    fn elements(&self, wanted: impl Fn(usize, ValueRef<'_>) -> bool) -> Option<Self> {
        match self {
            Self::Schema(schemas) => Self::of_schemas(schemas.iter().filter_map(|&schema| {
                let schema = schema.document().unwrap_or(schema);
                if schema.shape() == Shape::Dynamic {
                    Some(schema)
                } else {
                    schema.element().filter(|_| is_array(schema))
                }
            })),
            Self::Data(values) => Self::of_children(values, Kind::Array, wanted),
        }
    }

    fn of_schemas(schemas: impl Iterator<Item = SchemaRef<'s>>) -> Option<Self> {
        let schemas: Vec<_> = schemas.take(MAX_BRANCHES).collect();
        (!schemas.is_empty()).then_some(Self::Schema(schemas))
    }

    fn of_children(
        values: &[Value],
        kind: Kind,
        wanted: impl Fn(usize, ValueRef<'_>) -> bool,
    ) -> Option<Self> {
        let mut children = Vec::new();
        for value in values {
            // Text of several lines may be YAML, in which any path may fit.
            children.extend(
                value
                    .view()
                    .as_str()
                    .filter(|text| {
                        text.contains('\n') && text.contains(": ") && !text.starts_with(['{', '['])
                    })
                    .map(|_| value.clone()),
            );
            let document = value.view().as_str().and_then(|text| text.parse::<Value>().ok());
            let parent =
                Some(document.as_ref().unwrap_or(value).view()).filter(|parent| parent.kind() == kind);
            let found = parent
                .iter()
                .flat_map(|parent| parent.children())
                .enumerate()
                .filter(|&(n, child)| wanted(n, child));
            children.extend(found.map(|child| child.1.to_value()));
        }
        (!children.is_empty()).then_some(Self::Data(children))
    }

    /// Whether this is an array that needs an index or a wildcard, and no one-item block.
    fn is_many(&self) -> bool {
        match self {
            Self::Schema(schemas) => {
                schemas.iter().any(|s| !s.is_single() && (s.shape() == Shape::Set || !s.key().is_empty()))
            }
            Self::Data(values) => values.iter().all(|value| value.view().children().len() != 1),
        }
    }

    fn is_set(&self) -> bool {
        matches!(self, Self::Schema(schemas) if schemas.iter().any(|s| s.shape() == Shape::Set && !s.is_single()))
    }
}
