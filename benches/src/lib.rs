//! Seeded inputs for the benchmarks: web ACLs, plans, manifests, and the shapes that are hard to pair.

mod api_form;
mod manifests;
mod plans;
mod shapes;
mod web_acl;
mod yaml;

use fastrand::Rng;
use serde_json::Value;

/// The plans, and the values that come with a type or a rule, by the names that [`generate`] takes.
pub const NAMES: [&str; 10] = [
    "few",
    "renumber",
    "keyless",
    "combinations",
    "near-identical",
    "ip-set",
    "moves",
    "plan",
    "secrets",
    "preview",
];

/// The other workloads. setwise recognises them by their content, so they are measured only as whole runs.
pub const DOCUMENTS: [&str; 4] = ["few-api", "renumber-api", "keyless-api", "manifests"];

/// Two versions of a value, or one plan.
#[derive(Debug, Default)]
pub struct Workload {
    /// The old value; null for a plan.
    pub old: Value,
    /// The new value, or the plan.
    pub new: Value,
    /// How the tool that makes such values writes them.
    pub layout: Layout,
    /// The resource type, if setwise has to be told.
    pub type_name: Option<&'static str>,
    /// The array that is a set, if no type says so.
    pub set: Option<&'static str>,
    /// How many changes were made. A tool that pairs well reports this many.
    pub changes: usize,
}

/// How a workload is written to a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    /// JSON on one line.
    #[default]
    Compact,
    /// Indented JSON.
    Indented,
    /// One YAML document for each element of an array.
    YamlStream,
}

impl Layout {
    /// The text of a file that holds the value.
    pub fn write(self, value: &Value) -> String {
        match self {
            Self::Compact => value.to_string(),
            Self::Indented => format!("{value:#}"),
            Self::YamlStream => yaml::stream(value),
        }
    }
}

impl Workload {
    /// Whether there is one plan, and not two versions of a value.
    pub fn is_plan(&self) -> bool {
        self.old.is_null()
    }
}

/// The workload of that name with about `size` elements; for a plan, half as many resources.
pub fn generate(name: &str, size: usize) -> Option<Workload> {
    let rng = &mut Rng::with_seed(1);
    Some(match name {
        "few" => web_acl::few(rng, size),
        "renumber" => web_acl::renumber(rng, size),
        "keyless" => web_acl::keyless(rng, size),
        "few-api" => api_form::of(web_acl::few(rng, size)),
        "renumber-api" => api_form::of(web_acl::renumber(rng, size)),
        "keyless-api" => api_form::of(web_acl::keyless(rng, size)),
        "combinations" => shapes::combinations(rng, size),
        "near-identical" => shapes::near_identical(rng, size),
        "ip-set" => shapes::ip_set(rng, size),
        "moves" => shapes::moves(rng, size),
        "plan" => plans::security_groups(rng, size / 2),
        "secrets" => plans::secrets(rng, size / 2),
        "preview" => plans::preview(rng, size / 2),
        "manifests" => manifests::release(rng, size),
        _ => return None,
    })
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}
