//! The fields that cannot be changed in place, for the tools that make no plan to say so.

use std::sync::LazyLock;

use foldhash::HashMap;

/// One line for each type: its name, and after a tab its fields. `scripts/bundles.py` writes it.
const CLOUDFORMATION: &str = include_str!("../../data/cloudformation-fixed.tsv");
const WRITTEN_BY_HAND: &str = include_str!("../../data/fixed.tsv");

static BY_TYPE: LazyLock<HashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let mut by_type: HashMap<_, Vec<_>> = HashMap::default();
    for (name, fields) in
        WRITTEN_BY_HAND.lines().chain(CLOUDFORMATION.lines()).filter_map(|line| line.split_once('\t'))
    {
        by_type.entry(name).or_default().push(fields);
    }
    by_type
});

/// A field whose edit takes a new object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FixedField {
    /// The keys that lead to it, with dots between them. They go through arrays, and `*` is any key.
    pub path: &'static str,
    /// Whether every edit of it does. Otherwise only some do.
    pub is_certain: bool,
    /// Which edits do.
    pub refusal: Refusal,
    /// A top-level switch of the old object without which the field is free.
    pub switch: Option<&'static str>,
}

/// The edits of a field that cannot be made in place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// Any difference.
    OfAnyEdit,
    /// The server fills the field in, so to leave it out is no edit.
    OfAnotherValue,
    /// To leave the field out is to give it this text.
    OfAnotherValueThan(&'static str),
    /// It is a quantity that can only grow.
    OfDecrease,
    /// It is a map, and each entry makes resources of its own.
    OfLostEntry,
}

/// The fixed fields of a CloudFormation type such as `AWS::S3::Bucket`, or of a Kubernetes kind with its group,
/// such as `Deployment.apps` or `Service`.
pub fn fixed_fields(type_name: &str) -> Vec<FixedField> {
    BY_TYPE
        .get(type_name)
        .into_iter()
        .flatten()
        .flat_map(|fields| fields.split_whitespace())
        .map(parse)
        .collect()
}

fn parse(entry: &'static str) -> FixedField {
    let (switch, entry) = match entry.split_once(':') {
        Some((switch, rest)) => (Some(switch), rest),
        None => (None, entry),
    };
    let (path, refusal) = match entry.split_once('=') {
        Some((path, "")) => (path, Refusal::OfAnotherValue),
        Some((path, default)) => (path, Refusal::OfAnotherValueThan(default)),
        None if entry.ends_with('<') => (entry, Refusal::OfDecrease),
        None if entry.ends_with('-') => (entry, Refusal::OfLostEntry),
        None => (entry, Refusal::OfAnyEdit),
    };
    FixedField {
        path: path.trim_end_matches(['?', '<', '-']),
        is_certain: !path.ends_with('?'),
        refusal,
        switch,
    }
}
