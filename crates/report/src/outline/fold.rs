//! A resource's changes as lines, with repetition said once.

use std::collections::{HashMap, HashSet};

use setwise_diff::{ChangeKind, Hint, ResourceDiff};
use setwise_model::{Action, Schema};
use setwise_paths::Segment;

use super::item::{Item, text_of};
use super::values::pack;
use super::{Line, Sign};
use crate::summary::{count_of, grouped};

/// From this many elements on, the same change in each is one line.
const MIN_REPEATS: usize = 4;
/// How many elements a folded line names.
const MAX_NAMES: usize = 40;

/// Also returns how many swaps of one block for another there are, which are two changes in JSON and one here.
pub(super) fn lines(result: &ResourceDiff, explains: bool) -> (Vec<Line>, usize) {
    // A contradiction about a whole resource has a note, and no values.
    let changes = result
        .diff
        .changes()
        .iter()
        .filter(|c| c.old_value().or(c.new_value()).is_some() || c.moved().is_some());
    let mut items = choices(changes.clone().map(Item::new).collect());
    let swaps = changes.count() - items.len();
    drop_mirrors(&mut items, result.resource.schema.as_ref());
    let is_renewed = matches!(result.action, Action::Create | Action::Replace);
    let follows = |item: &mut Item<'_>| {
        is_renewed && item.change.kind() == ChangeKind::Unknown && !item.change.forces_replacement()
    };
    let unknowns: Vec<_> = items.extract_if(.., follows).map(|item| text_of(&item.path)).collect();

    let repeats = repeats(&mut items);
    let mut lines = by_element(items, result.action == Action::Create, explains);
    lines.extend(repeats);
    let sign = if result.action == Action::Create { Sign::Add } else { Sign::Change };
    lines.extend(
        pack(unknowns)
            .into_iter()
            .map(|paths| Line { new: Some(paths), ..Line::new(0, sign, "known after apply") }),
    );
    (lines, swaps)
}

/// Joins a removed and an added block that are all that changed in their parent.
fn choices(items: Vec<Item<'_>>) -> Vec<Item<'_>> {
    let mut joined = Vec::with_capacity(items.len());
    let mut items = items.into_iter().peekable();
    while let Some(first) = items.next() {
        let parent = first.path[..first.path.len().saturating_sub(1)].to_vec();
        let mut siblings = vec![first];
        siblings.extend(std::iter::from_fn(|| {
            items.next_if(|next| next.path.split_last().is_some_and(|path| path.1 == parent))
        }));
        match &siblings[..] {
            [a, b] => joined.extend(
                Item::choice(a, b).or_else(|| Item::choice(b, a)).map_or(siblings, |choice| vec![choice]),
            ),
            _ => joined.extend(siblings),
        }
    }
    joined
}

/// Leaves out the changes in `tags_all` that only repeat those in `tags`.
fn drop_mirrors(items: &mut Vec<Item<'_>>, schema: Option<&Schema>) {
    let describe = |item: &Item<'_>, field: &str| {
        (field.to_owned(), text_of(&item.path[1..]), item.head.clone(), item.body.clone())
    };
    let field = |item: &Item<'_>| {
        if let Some(Segment::Key(name)) = item.path.first() { Some(name.clone()) } else { None }
    };
    let source = |item: &Item<'_>| schema?.view().field(&field(item)?)?.source();
    let sources: HashSet<_> = items.iter().filter_map(source).collect();
    let originals = items.iter().filter_map(|item| Some(describe(item, sources.get(field(item)?.as_str())?)));
    let originals: HashSet<_> = originals.collect();
    let is_mirror =
        |item: &mut Item<'_>| source(item).is_some_and(|source| originals.contains(&describe(item, source)));
    let mirrors = items
        .extract_if(.., is_mirror)
        .filter_map(|item| Some((describe(&item, source(&item)?), field(&item)?)));
    let mirrors: HashMap<_, _> = mirrors.collect();
    for item in items.iter_mut().filter(|_| !mirrors.is_empty()) {
        let mirror = field(item).and_then(|name| mirrors.get(&describe(item, &name)));
        item.head.remarks.extend(mirror.map(|name| format!("also in {name}")));
    }
}

/// Takes out the changes that many elements of one array share, and gives a line for each such change.
fn repeats(items: &mut Vec<Item<'_>>) -> Vec<Line> {
    let pattern = |item: &Item<'_>| {
        let length = Some(item.element_length()).filter(|&length| length > 0 && item.body.is_empty())?;
        let path = [&item.path[..length - 1], &[Segment::Wildcard], &item.path[length..]].concat();
        let is_rank = matches!(item.change.hint(), Some(Hint::OrderKept | Hint::OrderChanged));
        let mut line = Line { label: text_of(&path), ..item.head.clone() };
        match item.step().filter(|_| is_rank) {
            Some(step) => (line.label, line.old, line.new) = (format!("{} {step:+}", line.label), None, None),
            None if item.change.kind() == ChangeKind::Unknown => line.old = None,
            None => {}
        }
        Some(line)
    };
    let patterns: Vec<_> = items.iter().map(pattern).collect();
    let mut groups: HashMap<&Line, Vec<usize>> = HashMap::new();
    patterns
        .iter()
        .enumerate()
        .for_each(|(at, line)| line.iter().for_each(|line| groups.entry(line).or_default().push(at)));
    let mut groups: Vec<_> = groups.into_iter().filter(|group| group.1.len() >= MIN_REPEATS).collect();
    groups.sort_by_key(|group| group.1[0]);

    let (mut lines, mut is_folded) = (Vec::new(), vec![false; items.len()]);
    for (line, members) in groups {
        members.iter().for_each(|&at| is_folded[at] = true);
        let (first, mut line) = (&items[members[0]], line.clone());
        let many = plural(&first.path[..first.element_length() - 1]);
        let on = format!("on {}", count_of(members.len(), "element", &many));
        if line.old.is_none() && line.new.is_none() && first.step().is_some() {
            // Which elements were renumbered follows from their old numbers.
            let ranks = || {
                members.iter().filter_map(|&at| items[at].change.old_value()?.view().as_number()?.as_i64())
            };
            line.label +=
                &format!(" {on} ({} to {} before)", ranks().min().unwrap_or(0), ranks().max().unwrap_or(0));
            if members.len() > MAX_NAMES / 4 {
                lines.push(line);
                continue;
            }
        } else {
            line.remarks.insert(0, on);
        }
        let names = members.iter().map(|&at| items[at].path[items[at].element_length() - 1].to_string());
        lines.extend(
            [line]
                .into_iter()
                .chain(pack(names.take(MAX_NAMES)).into_iter().map(|names| Line::new(1, Sign::None, names))),
        );
        let more = members.len().saturating_sub(MAX_NAMES);
        lines.extend((more > 0).then(|| {
            Line::new(1, Sign::None, format!("and {} more (--format json lists all)", grouped(more)))
        }));
    }
    let mut is_folded = is_folded.into_iter();
    items.retain(|_| is_folded.next() != Some(true));
    lines
}

/// "rules", for the elements of `rule`.
fn plural(array: &[Segment]) -> String {
    match array.last() {
        Some(Segment::Key(name)) if name.ends_with('s') && !name.ends_with("ss") => name.clone(),
        Some(Segment::Key(name)) if !name.ends_with(['s', 'x', 'y', 'h']) => format!("{name}s"),
        _ => "elements".to_owned(),
    }
}

/// Puts the changes inside one element under its name.
fn by_element(items: Vec<Item<'_>>, is_creation: bool, explains: bool) -> Vec<Line> {
    let (mut lines, mut element) = (Vec::<Line>::new(), Vec::new());
    for item in items {
        let length = item.element_length();
        let Item { change, mut path, mut head, body } = item;
        let is_scalar =
            head.old.iter().chain(&head.new).any(|text| !text.starts_with('{')) && head.sign != Sign::Change;
        path.pop_if(|last| is_creation && is_scalar && matches!(last, Segment::Index(_)));
        let mut pairings: Vec<_> = change.pairings().filter(|_| explains).collect();
        if length > 0 && element != path[..length] {
            let mut heading = Line::new(0, Sign::None, text_of(&path[..length]));
            heading.remarks.extend(
                pairings
                    .iter()
                    .filter(|(at, _)| at.segments().len() == length)
                    .map(|(_, by)| format!("paired by {by}")),
            );
            lines.push(heading);
        }
        element = path[..length].to_vec();
        pairings.retain(|(at, _)| at.segments().len() > length);
        head.remarks.extend(
            pairings.iter().map(|(at, by)| format!("{} paired by {by}", text_of(&at.segments()[length..]))),
        );
        (head.depth, head.label) = (usize::from(length > 0), text_of(&path[length..]));
        if head.label.is_empty() && !body.is_empty() {
            head.label = "value".to_owned();
        }
        let is_member = is_scalar && path.len() < change.path().segments().len();
        if !(is_member && lines.last_mut().is_some_and(|last| join(last, &head))) {
            let depth = head.depth;
            lines.push(head);
            lines.extend(body.into_iter().map(|line| Line { depth: line.depth + depth, ..line }));
        }
    }
    lines
}

/// Adds a scalar member to the line of the one before it, if there is room.
fn join(line: &mut Line, next: &Line) -> bool {
    let is_alike = (line.depth, line.sign, &line.label, &line.remarks)
        == (next.depth, next.sign, &next.label, &next.remarks);
    let texts = line.old.as_mut().or(line.new.as_mut()).zip(next.old.as_ref().or(next.new.as_ref()));
    let texts =
        texts.filter(|(text, more)| is_alike && text.len() + more.len() + next.label.len() < super::WIDTH);
    texts.map(|(text, more)| text.extend([", ", more])).is_some()
}
