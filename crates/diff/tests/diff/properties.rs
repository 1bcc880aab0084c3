//! Laws of `diff`, on seeded values.

use std::collections::{BTreeMap, HashSet};

use fastrand::Rng;
use serde_json::Value as Json;
use setwise_diff::{Change, ChangeKind, Diff, Reason};
use setwise_paths::{Path, Segment};

use crate::generator::{SEEDS, TYPE, distribution, edit, noisy, pair, shuffled};
use crate::{compare, listed, typed};

#[test]
fn a_value_has_no_changes_against_itself_or_a_noisy_copy() {
    for seed in SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let json = distribution(rng, seed % 2 == 0);
        let same = compare(&json, &json, &typed(TYPE));
        assert_eq!((same.changes().len(), same.counts().count()), (0, 0), "seed {seed}");
        assert_eq!(
            listed(&compare(&noisy(rng, &json), &noisy(rng, &json), &typed(TYPE))),
            [""; 0],
            "seed {seed}"
        );
    }
}

#[test]
fn a_real_edit_is_reported_under_any_noise() {
    for seed in SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let old = distribution(rng, seed % 2 == 0);
        let mut new = old.clone();
        edit(rng, &mut new);
        let (old, new) = (noisy(rng, &old), noisy(rng, &new));
        assert!(!compare(&old, &new, &typed(TYPE)).changes().is_empty(), "seed {seed}");
        assert!(!compare(&new, &old, &typed(TYPE)).changes().is_empty(), "seed {seed}");
    }
}

/// All that a diff says, but for pointers, index labels and the count of `order`.
fn gist(diff: &Diff) -> (Vec<String>, Vec<(Reason, usize)>) {
    let unindexed = |segment: &Segment| match segment {
        Segment::Index(_) | Segment::OldIndex(_) | Segment::NewIndex(_) => Segment::Wildcard,
        other => other.clone(),
    };
    let describe = |change: &Change| {
        let scalars = [change.old_value(), change.new_value()]
            .map(|value| value.filter(|value| value.view().children().len() == 0));
        format!(
            "{:?} {} {scalars:?}",
            change.kind(),
            change.path().segments().iter().map(unindexed).collect::<Path>()
        )
    };
    (
        diff.changes().iter().map(describe).collect(),
        diff.counts().filter(|count| count.0 != Reason::Order).collect(),
    )
}

#[test]
fn shuffling_sets_changes_nothing_else() {
    for seed in SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let (old, new) = pair(rng, seed % 2 == 0);
        let again = compare(&shuffled(rng, &old), &shuffled(rng, &new), &typed(TYPE));
        assert_eq!(gist(&compare(&old, &new, &typed(TYPE))), gist(&again), "seed {seed}");
    }
}

/// Applies changes to the old value without looking at the new one.
///
/// Each change comes with its steps, of which `depth` lead to `old`.
fn apply(old: &Json, changes: &[(&Change, Vec<String>)], depth: usize) -> Option<Json> {
    let here =
        changes.iter().filter(|(change, steps)| steps.len() == depth && change.kind() != ChangeKind::Move);
    if let Some((change, _)) = here.into_iter().next() {
        return change.new_value().map(Json::from);
    }
    let mut inside: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    changes
        .iter()
        .filter(|change| change.1.len() > depth)
        .for_each(|change| inside.entry(&change.1[depth]).or_default().push(change.clone()));
    if inside.is_empty() {
        return Some(old.clone());
    }
    if old.is_object() {
        let mut members = old.as_object().unwrap().clone();
        for (key, changes) in inside {
            let applied = apply(&members.remove(key).unwrap_or_default(), &changes, depth + 1);
            members.extend(applied.map(|member| (key.to_owned(), member)));
        }
        return Some(members.into());
    }
    let (mut kept, mut placed) = (Vec::new(), BTreeMap::new());
    for (index, element) in old.as_array().into_iter().flatten().enumerate() {
        let changes = inside.remove(&*index.to_string()).unwrap_or_default();
        let moved =
            changes.iter().find_map(|(change, steps)| change.moved().filter(|_| steps.len() == depth + 1));
        match (apply(element, &changes, depth + 1), moved) {
            (Some(element), Some((_, to))) => _ = placed.insert(to, element),
            (element, _) => kept.extend(element),
        }
    }
    placed.extend(inside.into_iter().map(|(step, changes)| {
        (step[1..].parse().unwrap(), apply(&Json::Null, &changes, depth + 1).unwrap())
    }));
    placed.into_iter().for_each(|(index, element): (usize, _)| kept.insert(index.min(kept.len()), element));
    Some(kept.into())
}

#[test]
fn applying_the_changes_gives_the_new_value() {
    for seed in SEEDS {
        let (old, new) = pair(&mut Rng::with_seed(seed), seed % 2 == 0);
        let options = typed(TYPE);
        let diff = compare(&old, &new, &options);
        let changes: Vec<_> =
            diff.changes().iter().map(|change| (change, steps_in_old(change, &old, &new))).collect();
        assert_eq!(
            listed(&compare(&apply(&old, &changes, 0).unwrap(), &new, &options)),
            [""; 0],
            "seed {seed}"
        );
    }
}

/// The keys and old indexes that lead to a change. The index of an added element is its new one, after a `+`.
fn steps_in_old(change: &Change, old: &Json, new: &Json) -> Vec<String> {
    let tokens = |pointer: String| {
        pointer.split('/').skip(1).map(|token| token.replace("~1", "/")).collect::<Vec<_>>()
    };
    if let Some(pointer) = change.old_pointer() {
        return tokens(pointer);
    }
    // An addition has no old pointer, so its parents are found through the public pairing.
    let (options, values) = (typed(TYPE), [old, new].map(crate::value));
    let (mut at, mut old, mut new) =
        (setwise_diff::Position::root(&options), Some(values[0].view()), values[1].view());
    let step = |token: String| match token.parse::<usize>() {
        Ok(index) => {
            let alignment = old.filter(|old| old.children().len() > 0).map(|old| at.align(old, new));
            let partner = alignment
                .iter()
                .flat_map(|a| a.pairs())
                .find(|pair| pair.new_index() == index)
                .map(|pair| pair.old_index());
            (at, old, new) = (
                at.index(index),
                old.zip(partner).and_then(|(old, partner)| old.at(partner)),
                new.at(index).unwrap(),
            );
            partner.map_or(format!("+{index}"), |partner| partner.to_string())
        }
        Err(_) => {
            (at, old, new) =
                (at.member(&token), old.and_then(|old| old.get(&token)), new.get(&token).unwrap());
            token
        }
    };
    tokens(change.new_pointer().unwrap()).into_iter().map(step).collect()
}

#[test]
fn a_reported_path_ignores_its_change_and_no_sibling() {
    for seed in SEEDS {
        let rng = &mut Rng::with_seed(seed);
        // Among twins, leaving a field out of identity may rightly pair them in another way.
        let (old, new) = pair(rng, true);
        let diff = compare(&old, &new, &typed(TYPE));
        let Some(chosen) = rng.choice(diff.changes()).map(Change::path) else { continue };
        let rest = compare(&old, &new, &typed(TYPE).ignore(&chosen.to_string().parse().unwrap()));
        let others = diff
            .changes()
            .iter()
            .map(Change::path)
            .filter(|path| !path.segments().starts_with(chosen.segments()));
        let left: HashSet<_> = rest.changes().iter().map(|change| change.path().to_string()).collect();
        assert_eq!(left, others.map(|path| path.to_string()).collect(), "seed {seed}, {chosen}");
    }
}
