//! The unchanged fields that say which element changed, and what its change means.

use setwise_match::names::{name_rank, position_among};
use setwise_match::{Both, Side};
use setwise_model::{Builder, Kind, Mark, Value, ValueRef};
use setwise_paths::Segment;

use crate::secrets::Secrets;
use crate::{Alignment, Position};

/// A line of context has at most this many fields.
const MAX_FIELDS: usize = 5;
/// A longer array or text does not fit on that line.
const MAX_ITEMS: usize = 4;
const MAX_TEXT: usize = 60;
/// A label with this many fields says as well as a name does which element it is.
const ENOUGH_TERMS: usize = 3;
/// How many siblings are asked whether a field tells an element from them.
const MAX_SIBLINGS: usize = 16;
/// The fields that say whether a rule allows or denies, and what. They give any edit of a rule its meaning.
const MEANINGFUL: [&str; 8] =
    ["effect", "access", "action", "direction", "protocol", "ip_protocol", "ports", "resources"];

/// Why a field is worth showing, the best reason first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Worth {
    GivesMeaning,
    TellsApart,
    Describes,
}

/// A field that both sides of an element have alike.
struct Unchanged<'v> {
    worth: Worth,
    key: &'v str,
    members: Both<ValueRef<'v>>,
}

/// The context of a paired element that has this label. `None` if there is nothing to add.
///
/// `previous` is the context of the element before. Siblings often have the same, and then share one copy.
pub(super) fn of(
    alignment: &Alignment<'_, '_>,
    indexes: Both<usize>,
    at: &Position<'_>,
    label: &Segment,
    previous: Option<&Value>,
    secrets: &Secrets,
) -> Option<Value> {
    let elements = Both::from_fn(|side| alignment.values(side)[indexes[side]]);
    if elements.new.kind() != Kind::Object
        || secrets.cover(elements.old, at)
        || secrets.cover(elements.new, at)
    {
        return None;
    }
    if at.options().detail().whole_elements {
        return secrets.redact(elements.map(Some), at, &[]).new;
    }
    let terms = match label {
        Segment::Select(terms) => terms.as_slice(),
        _ => &[],
    };
    let is_labelled = |key: &str| terms.iter().any(|(field, _)| field == key);
    let is_named = terms.len() >= ENOUGH_TERMS || terms.iter().any(|(field, _)| name_rank(field).is_some());
    let mut unchanged = Vec::with_capacity(elements.new.children().len());
    for member in elements.new.children() {
        let gives_meaning = gives_meaning(member.key());
        if is_named && !gives_meaning || !is_brief(member) || is_labelled(member.key()) {
            continue;
        }
        let Some(old) = elements.old.get(member.key()).filter(|old| *old == member) else { continue };
        let worth = if gives_meaning {
            Worth::GivesMeaning
        } else if tells_apart(member, alignment) {
            Worth::TellsApart
        } else {
            Worth::Describes
        };
        unchanged.push(Unchanged { worth, key: member.key(), members: Both { old, new: member } });
    }
    unchanged.sort_by_key(|field| (field.worth, field.key));
    let (telling, describing) =
        unchanged.split_at(unchanged.partition_point(|field| field.worth != Worth::Describes));
    // With no marks, what may be shown of one element may be shown of its sibling.
    if let Some(previous) = previous
        && !secrets.has_marks()
        && shows(previous, if telling.is_empty() { describing } else { telling })
    {
        return Some(previous.clone());
    }
    let mut fields = best_printable(telling, at, secrets);
    // What every sibling has too says something only if nothing else does.
    if fields.is_empty() {
        fields = best_printable(describing, at, secrets);
    }
    if fields.is_empty() {
        return None;
    }
    let mut builder = Builder::new();
    builder.begin_object();
    for (key, shown) in &fields {
        builder.key(key).value(shown.view());
    }
    builder.end();
    builder.finish().ok()
}

/// Whether a context is just the first of these fields.
fn shows(context: &Value, fields: &[Unchanged<'_>]) -> bool {
    let members = context.view().children();
    members.len() == fields.len().min(MAX_FIELDS)
        && members
            .zip(fields)
            .all(|(member, field)| member.key() == field.key && member.is_identical(field.members.new))
}

/// The keys and copies of the first fields that may be shown.
fn best_printable<'v>(
    fields: &[Unchanged<'v>],
    element: &Position<'_>,
    secrets: &Secrets,
) -> Vec<(&'v str, Value)> {
    let shown = |field: &Unchanged<'v>| Some((field.key, printable(field.members, element, secrets)?));
    fields.iter().filter_map(shown).take(MAX_FIELDS).collect()
}

/// Whether any word of the name is "port", as in `port_range`. That is worth showing, though it may hold no port.
pub(super) fn mentions_port(field: &str) -> bool {
    let is_word = |word: &[u8]| word.eq_ignore_ascii_case(b"port");
    let has_first_letter = field.bytes().any(|byte| matches!(byte, b'p' | b'P'));
    has_first_letter && (field.ends_with("Port") || field.as_bytes().split(|&byte| byte == b'_').any(is_word))
}

fn gives_meaning(field: &str) -> bool {
    position_among(&MEANINGFUL, field).is_some() || mentions_port(field)
}

/// Whether a member says something, and fits on a line with others.
fn is_brief(member: ValueRef<'_>) -> bool {
    let is_short = |value: ValueRef<'_>| match value.as_str() {
        Some(text) => (1..=MAX_TEXT).contains(&text.len()),
        None => value.kind() == Kind::Number || value.as_bool() == Some(true),
    };
    if member.kind() == Kind::Array {
        return (1..=MAX_ITEMS).contains(&member.children().len()) && member.children().all(is_short);
    }
    is_short(member) && !member.has(Mark::Incidental)
}

fn tells_apart(member: ValueRef<'_>, alignment: &Alignment<'_, '_>) -> bool {
    let siblings = &alignment.values(Side::New);
    siblings.len() > MAX_SIBLINGS || siblings.iter().any(|sibling| sibling.get(member.key()) != Some(member))
}

/// A copy of an unchanged member, unless it is the provider's own or anything in it is secret.
fn printable(members: Both<ValueRef<'_>>, element: &Position<'_>, secrets: &Secrets) -> Option<Value> {
    let at = element.member(members.new.key());
    if at.is_computed_only() || secrets.mask_key(members.new.key(), element).is_some() {
        return None;
    }
    secrets.redact(members.map(Some), &at, &[]).new.filter(|shown| !shown.view().contains(Mark::Sensitive))
}
