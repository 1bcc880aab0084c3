//! Seeded inputs for the benchmarks: web ACLs, and the shapes that are hard to pair.

mod shapes;
mod web_acl;

use fastrand::Rng;
use serde_json::Value;

/// Every workload, by the name that [`generate`] takes.
pub const NAMES: [&str; 8] =
    ["few", "renumber", "keyless", "combinations", "near-identical", "ip-set", "moves", "plan"];

/// Two versions of a value, or one plan.
#[derive(Debug)]
pub struct Workload {
    /// The old value; null for a plan.
    pub old: Value,
    /// The new value, or the plan.
    pub new: Value,
    /// The resource type, if there is one.
    pub type_name: Option<&'static str>,
    /// The array that is a set, if no type says so.
    pub set: Option<&'static str>,
    /// How many changes were made. A tool that pairs well reports this many.
    pub changes: usize,
}

/// The workload of that name with about `size` elements; for a plan, half as many resources.
pub fn generate(name: &str, size: usize) -> Option<Workload> {
    let rng = &mut Rng::with_seed(1);
    Some(match name {
        "few" => web_acl::few(rng, size),
        "renumber" => web_acl::renumber(rng, size),
        "keyless" => web_acl::keyless(rng, size),
        "combinations" => shapes::combinations(rng, size),
        "near-identical" => shapes::near_identical(rng, size),
        "ip-set" => shapes::ip_set(rng, size),
        "moves" => shapes::moves(rng, size),
        "plan" => shapes::plan(rng, size / 2),
        _ => return None,
    })
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}
