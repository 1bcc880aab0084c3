//! Finds the enforced rules that could not do what they say, from schemas alone and so before anything is planned.

use std::fmt;

use setwise_model::{Field, Kind, Resource, SchemaRef};
use setwise_paths::{Path, Segment, Wanted};

use crate::ends::{End, Strings};
use crate::fit::{Fit, Subject, fit};
use crate::{Rule, Ruleset};

/// Why a rule cannot be enforced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RefusalKind {
    /// Its path, or that of a condition, leads nowhere.
    NoSuchField,
    /// It covers a field of which the state has no value.
    WriteOnly,
    /// It covers only fields that no configuration can set.
    ComputedOnly,
    /// Its path has an index into a set.
    IndexIntoSet,
    /// A condition asks for a kind of value that its field never has.
    NeverHolds,
}

/// A rule that cannot be enforced. `Display` says where it is written and what is wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    kind: RefusalKind,
    message: String,
}

impl Refusal {
    fn new(kind: RefusalKind, rule: &Rule, cause: impl fmt::Display) -> Self {
        let source = rule.source().map(|source| source + ": ").unwrap_or_default();
        Self { kind, message: format!("{source}cannot enforce {}: {cause}", rule.pattern()) }
    }

    /// What is wrong.
    pub fn kind(&self) -> RefusalKind {
        self.kind
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl Ruleset {
    /// Holds each enforced rule against the schemas of the types that it is for. Addresses play no part.
    ///
    /// A rule for several types must suit one of them, and be harmless in all. So give all that a glob names
    /// together. A rule is let be if it is for none of these types, or if it is a JSONPath query.
    pub fn check_enforced(&self, resources: &[&Resource]) -> Vec<Refusal> {
        let mut refusals = Vec::new();
        for rule in self.rules().filter(|rule| rule.is_enforced()) {
            let in_scope = resources.iter().filter(|resource| rule.matches_type(&resource.type_name));
            let types: Vec<_> = in_scope.filter_map(|resource| Type::of(resource)).collect();
            refusals.extend(rule.path().and_then(|path| refusal_of(rule, path, &types)));
        }
        refusals
    }
}

#[derive(Clone, Copy)]
struct Type<'s> {
    name: &'s str,
    schema: SchemaRef<'s>,
}

impl<'s> Type<'s> {
    fn of(resource: &'s Resource) -> Option<Self> {
        Some(Self { name: &resource.type_name, schema: resource.schema.as_ref()?.view() })
    }

    fn nearest(self, path: &Path) -> Option<Fit<'s>> {
        fit(path, Subject::Schema(vec![End::root(self.schema, Strings::Open)]))
    }

    fn exact(self, path: &Path) -> Option<Fit<'s>> {
        self.nearest(path).filter(|fit| fit.nearest == *path)
    }

    fn lacks(self, path: &Path) -> String {
        let suggestion = self.nearest(path).map(|fit| format!("; did you mean {}?", fit.nearest));
        format!("{} has no field {path}{}", self.name, suggestion.unwrap_or_default())
    }
}

fn refusal_of(rule: &Rule, path: &Path, types: &[Type<'_>]) -> Option<Refusal> {
    let mut suits_one = false;
    let mut closest = None;
    for &of_type in types {
        let Some(fit) = of_type.exact(path) else { continue };
        if let Some(field) = fit.ends.iter().find_map(|end| end.write_only_field()) {
            let cause =
                format!("{field} of {} is write-only, so the state has no value to keep", of_type.name);
            return Some(Refusal::new(RefusalKind::WriteOnly, rule, cause));
        }
        if !suits_one {
            closest = misfit(rule, &fit, of_type);
            suits_one = closest.is_none();
        }
    }
    // Only a type that has the field can say more than that it lacks it.
    if suits_one || closest.is_some() {
        return closest;
    }
    let cause = match types {
        [] => return None,
        [only] => only.lacks(path),
        _ => "none of the types that it is for has such a field".to_owned(),
    };
    Some(Refusal::new(RefusalKind::NoSuchField, rule, cause))
}

/// Why a rule whose path fits this type would still do nothing there, or the wrong thing.
fn misfit(rule: &Rule, fit: &Fit<'_>, of_type: Type<'_>) -> Option<Refusal> {
    if fit.ends.iter().all(|end| end.is_computed_only) {
        let cause = format!("in {} it is computed-only, so no configuration can change it", of_type.name);
        return Some(Refusal::new(RefusalKind::ComputedOnly, rule, cause));
    }
    if let [Segment::Key(name), Segment::Like(_)] = fit.nearest.segments()
        && let Some(source) = of_type.schema.field(name).and_then(Field::source)
    {
        let cause = format!("the provider makes {name} out of {source}. Select the keys in {source}");
        return Some(Refusal::new(RefusalKind::ComputedOnly, rule, cause));
    }
    if fit.indexes_a_set {
        let cause = "a set has no fixed order. Use [*], or a selector such as [name=\"x\"]";
        return Some(Refusal::new(RefusalKind::IndexIntoSet, rule, cause));
    }
    for (condition, wanted) in rule.conditions() {
        let (table, kind) = match wanted {
            Wanted::Exactly(value) => ("where", value.view().kind()),
            Wanted::Like(_) => ("like", Kind::String),
        };
        let Some(fit) = of_type.exact(condition) else {
            let cause = format!("in `{table}`, {}", of_type.lacks(condition));
            return Some(Refusal::new(RefusalKind::NoSuchField, rule, cause));
        };
        if !fit.ends.iter().any(|end| end.can_hold(kind)) {
            let cause =
                format!("in `{table}`, {condition} of {} never has a value of that kind", of_type.name);
            return Some(Refusal::new(RefusalKind::NeverHolds, rule, cause));
        }
    }
    None
}
