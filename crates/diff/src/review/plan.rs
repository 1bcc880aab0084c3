//! What a plan really changes.

use std::sync::LazyLock;
use std::thread;

use foldhash::HashMap;
use setwise_model::{Action, Mark, Plan, ResourceChange, Tool, Value};

use super::{
    Note, ResourceDiff, Review, ReviewKind, Rules, creation, holds_outputs, learn, options_for, step,
};
use crate::secrets::{Secrets, sealed};
use crate::walk::{Finding, Holder, Outcome, Verdict, Walk};
use crate::{Change, ChangeKind, Options};

impl Review {
    /// Reviews a plan, a preview or a refresh.
    pub fn of_plan(plan: &Plan, rules: &dyn Rules) -> Self {
        let secrets = PlanSecrets::new(plan, rules);
        let for_outputs = LazyLock::new(|| secrets.of_all());
        let review = |changes: &[ResourceChange], is_planned| {
            let listed = changes.iter().filter(|c| {
                c.action != Action::NoOp || c.previous_address.is_some() || c.imported || c.deferred
            });
            let review = |change: &ResourceChange| match holds_outputs(&change.resource) {
                true => review(change, plan.tool, is_planned, &for_outputs, rules),
                false => review(change, plan.tool, is_planned, &secrets.of(&change.resource.address), rules),
            };
            map_on_all_cores(&listed.collect::<Vec<_>>(), |change| review(change))
        };
        Self {
            kind: if plan.is_refresh { ReviewKind::Refresh } else { ReviewKind::Plan },
            tool: Some(plan.tool),
            status: plan.status,
            resources: review(&plan.changes, !plan.is_refresh),
            drift: review(&plan.drift, false),
        }
    }
}

/// With fewer resources for each thread, starting one costs more than it saves.
const MIN_PER_THREAD: usize = 200;

/// Keeps the order. Where no thread can be had, the caller's does the work.
fn map_on_all_cores<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let map = |chunk: &[T]| chunk.iter().map(&work).collect::<Vec<_>>();
    let wanted = items.len() / MIN_PER_THREAD;
    if wanted < 2 {
        return map(items);
    }
    let threads = wanted.min(thread::available_parallelism().map_or(1, usize::from));
    let (own, others) = items.split_at(items.len().div_ceil(threads));
    thread::scope(|scope| {
        let spawn = |chunk| (chunk, thread::Builder::new().spawn_scoped(scope, move || map(chunk)));
        let started: Vec<_> = others.chunks(own.len()).map(spawn).collect();
        let mut results = map(own);
        results.extend(started.into_iter().flat_map(|(chunk, thread)| match thread {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(_) => map(chunk),
        }));
        results
    })
}

/// A plan's secrets, by where they must stay hidden.
pub(super) struct PlanSecrets<'p> {
    rules: &'p dyn Rules,
    everywhere: Secrets,
    /// A resource's drift, its change and its deposed instances may mark different copies of one secret.
    by_address: HashMap<&'p str, Vec<&'p ResourceChange>>,
}

impl<'p> PlanSecrets<'p> {
    pub(super) fn new(plan: &'p Plan, rules: &'p dyn Rules) -> Self {
        let mut everywhere = Secrets::default();
        plan.secrets.iter().for_each(|secret| everywhere.learn(secret.view(), &Options::new()));
        everywhere.any_mark = false;
        let mut by_address: HashMap<_, Vec<_>> = HashMap::default();
        for change in plan.changes.iter().chain(&plan.drift) {
            let addresses = [&change.resource.address].into_iter().chain(&change.previous_address);
            addresses.for_each(|address| by_address.entry(address.as_str()).or_default().push(change));
        }
        Self { rules, everywhere, by_address }
    }

    pub(super) fn of(&self, address: &str) -> Secrets {
        self.gather(self.by_address.get(address).into_iter().flatten())
    }

    pub(super) fn of_all(&self) -> Secrets {
        self.gather(self.by_address.values().flatten())
    }

    fn gather<'c>(&self, changes: impl Iterator<Item = &'c &'p ResourceChange>) -> Secrets
    where
        'p: 'c,
    {
        let mut secrets = self.everywhere.clone();
        for change in changes {
            let values = [&change.before, &change.after, &change.old_outputs];
            learn(&mut secrets, self.rules, &change.resource, values.into_iter().flatten());
        }
        secrets
    }
}

fn review(
    change: &ResourceChange,
    tool: Tool,
    is_planned: bool,
    secrets: &Secrets,
    rules: &dyn Rules,
) -> ResourceDiff {
    let (before, after) = (change.before.as_ref(), change.after.as_ref());
    let options = options_for(rules, &change.resource, before, after);
    let walk = Walk {
        configuration: change.configuration.as_ref().map(Value::view),
        is_replacement: change.action == Action::Replace,
        ..Walk::new(secrets)
    };
    let mut result = match change.action {
        Action::Create => creation(walk, &change.resource, after, options),
        Action::Update | Action::Replace | Action::NoOp => {
            let (outcome, notes) = match tool == Tool::Pulumi {
                true => step::judge(change, walk, &options, rules),
                false => compare(change, walk, &options, is_planned),
            };
            let mut result = ResourceDiff::new(&change.resource, change.action, outcome, &options);
            result.notes.extend(notes);
            result
        }
        action => ResourceDiff::new(&change.resource, action, Outcome::default(), &options),
    };
    result.diff.changes.iter_mut().for_each(|found| found.from_outputs |= change.compares_outputs);
    if change.action == Action::Replace {
        mark_causes(change, &mut result);
    }
    ResourceDiff {
        previous_address: change.previous_address.clone(),
        imported: change.imported,
        deferred: change.deferred,
        creates_first: change.creates_first,
        reason: change.reason.clone(),
        ..result
    }
}

fn compare(
    change: &ResourceChange,
    walk: Walk<'_>,
    options: &Options,
    is_planned: bool,
) -> (Outcome, Vec<Note>) {
    let (before, after) = (change.before.as_ref().map(Value::view), change.after.as_ref().map(Value::view));
    if before.is_none() && after.is_none() {
        return Default::default();
    }
    let outcome = walk.run(before, after, options);
    if outcome.has_changes() || !is_planned || change.action != Action::Update {
        return (outcome, Vec::new());
    }
    let mut outcome = Walk { wants_causes: true, ..walk }.run(before, after, options);
    let only_marks =
        before == after && before.into_iter().chain(after).any(|value| value.contains(Mark::Sensitive));
    // An output that stops being sensitive gives its secret away.
    if only_marks && change.resource.is_output {
        let change = Change::between(ChangeKind::Update, Some(sealed()), Some(sealed()));
        outcome.findings.push(Finding { verdict: Verdict::Real, change, holder: Holder::Entry });
    }
    (outcome, only_marks.then_some(Note::OnlyMarksChange).into_iter().collect())
}

fn mark_causes(change: &ResourceChange, result: &mut ResourceDiff) {
    let claimed = change.claims.iter().filter(|claim| claim.replaces).map(|claim| step::keys(&claim.path));
    let claimed: Vec<_> = claimed.collect();
    let is_named = |found: &Change| {
        let pointers = [found.old_pointer(), found.new_pointer()];
        let on_path = |path: &Vec<String>| {
            let tokens = || path.iter().map(|step| step.replace('~', "~0").replace('/', "~1"));
            pointers
                .iter()
                .flatten()
                .any(|pointer| pointer.split('/').skip(1).zip(tokens()).all(|(a, b)| a == b))
        };
        change.replace_paths.iter().any(on_path) || claimed.iter().any(|keys| step::overlaps(keys, found))
    };
    result.diff.changes.iter_mut().for_each(|found| found.forces_replacement = is_named(found));
    // Deeper steps may be keys inside a secret.
    result.forced_by =
        change.replace_paths.iter().chain(&claimed).filter_map(|path| path.first().cloned()).collect();
    result.forced_by.sort();
    result.forced_by.dedup();
}
