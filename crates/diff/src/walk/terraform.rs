//! What the walk must know of Terraform: what a plan's configuration sets, fields that the provider merges,
//! fields that it fills in later, and how the files write numbers and dynamic values.

use std::sync::LazyLock;

use serde::Deserialize;
use setwise_match::{Both, Mode, Stage};
use setwise_model::{Field, Kind, Mark, Number, Value, ValueRef, is_unset};

use crate::Position;
use crate::change::Step;

/// Matching a block to an element is quadratic over a set. Beyond this, every block is a candidate.
const MAX_NARROWED: usize = 256;

/// The longest value of an enumeration, and the most digits in one, as in `AES256`.
const MAX_KEYWORD: usize = 32;
const MAX_DIGITS_IN_KEYWORD: usize = 3;

static NO_DEFAULTS: LazyLock<NoDefaults> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../data/no-defaults.json")).expect("a test reads the names")
});

/// What the names have of the fields that no service fills in.
#[derive(Deserialize)]
struct NoDefaults {
    content: Vec<String>,
    content_endings: Vec<String>,
    naming_words: Vec<String>,
}

/// Whether the object lives on through the change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lifetime {
    Continues,
    /// It is made anew, so whatever the provider computes turns unknown for that reason alone.
    Restarts,
}

/// Whether the field at `at` merges a sibling that stays as it is, and so changes for a reason of its own.
/// If `tags_all` turns unknown while `tags` stays, the provider's default tags are changing.
pub(super) fn changes_by_itself(at: &Position<'_>, parents: Both<Option<ValueRef<'_>>>) -> bool {
    let Some(source) = at.field().and_then(Field::source) else { return false };
    let has_entries = |map: &ValueRef<'_>| map.kind() == Kind::Unknown || map.children().len() > 0;
    let sources = parents.map(|parent| parent?.get(source).filter(has_entries));
    parents.old.is_some() && sources.old == sources.new
}

/// Whether a provider may give this value to a field that it planned as not set.
pub(super) fn is_filled_after_plan(
    planned: Option<ValueRef<'_>>,
    later: Option<ValueRef<'_>>,
    at: &Position<'_>,
) -> bool {
    let Mode::Verify(stage) = at.options().mode() else { return false };
    let is_vacant = is_unset(planned) || planned.is_some_and(|value| at.vacancy(value).is_some());
    let is_legacy_field = at.options().semantics().is_legacy && at.field().is_some();
    let is_computed = at.field().is_some_and(|field| field.is_computed() && !holds_content(field.name()));
    is_vacant
        && match stage {
            Stage::Replanned => false,
            Stage::Updated => is_legacy_field && is_computed,
            Stage::Created => is_legacy_field && (is_computed || may_be_default(planned, later, at)),
            Stage::Read => at.is_lenient(),
        }
}

/// Whether a value looks like a service's default for a setting of the resource: a scalar or one block, at the
/// top level. Tags, rules and other members of collections are somebody's additions.
fn may_be_default(planned: Option<ValueRef<'_>>, later: Option<ValueRef<'_>>, at: &Position<'_>) -> bool {
    let Some(later) = later else { return false };
    at.depth() == 1
        && match later.kind() {
            Kind::String => is_unset(planned) && is_keyword(later) && !names_something(later.key()),
            Kind::Number | Kind::Bool => is_unset(planned),
            Kind::Array => {
                later.children().len() == 1 && at.holds_blocks() && (at.is_single() || !at.is_set())
            }
            _ => false,
        }
}

/// Whether a string looks like one of an enumeration, such as `ENABLED` or `gp2`, and not like a script, a hash or an id.
fn is_keyword(value: ValueRef<'_>) -> bool {
    let text = value.as_str().unwrap_or_default();
    text.len() <= MAX_KEYWORD
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
        && text.bytes().filter(u8::is_ascii_digit).count() <= MAX_DIGITS_IN_KEYWORD
}

/// Whether a field holds what somebody wrote, as `user_data` does. No provider makes that up.
fn holds_content(field: &str) -> bool {
    NO_DEFAULTS.content.iter().any(|part| field.contains(part))
        || NO_DEFAULTS.content_endings.iter().any(|ending| field.ends_with(ending))
}

/// Whether a field holds somebody's content, or refers to another object. No service has a default for those.
fn names_something(field: &str) -> bool {
    field.split('_').any(|word| NO_DEFAULTS.naming_words.iter().any(|known| known == word))
}

/// Whether one side is a number, and the other the string that a saved plan wrote for it.
pub(super) fn is_respelled_number(old: Option<ValueRef<'_>>, new: Option<ValueRef<'_>>) -> bool {
    let (Some(old), Some(new)) = (old, new) else { return false };
    let spells = |text: ValueRef<'_>, number: ValueRef<'_>| {
        text.has(Mark::MayBeNumber)
            && number.kind() == Kind::Number
            && text.as_str().and_then(Number::parse) == number.as_number()
    };
    spells(old, new) || spells(new, old)
}

/// The step into `{"value": …, "type": …}`, if a file has that around the member.
pub(super) fn wrapper(members: Both<Option<ValueRef<'_>>>) -> Option<Step> {
    let sides = members.map(|member| member.is_some_and(|member| member.has(Mark::Wrapped)));
    (sides.old || sides.new).then_some(Step::FileOnly { key: "value", sides })
}

/// Whether `configuration` proves that `field` is unset in the last of `trail`, the planned containers
/// from the resource inward. It does not list a `dynamic` block, so of a field that holds blocks it proves less.
pub(super) fn leaves_unset(configuration: ValueRef<'_>, trail: &[Value], field: &str) -> bool {
    let mut blocks = vec![configuration];
    for step in trail.windows(2) {
        let (parent, child) = (step[0].view(), step[1].view());
        let inner = if parent.kind() == Kind::Object {
            blocks.iter().map(|block| block.get(child.key())).collect()
        } else {
            static_blocks(&blocks, parent, child)
        };
        let Some(inner) = inner else { return false };
        blocks = inner;
    }
    let is_unset = |block: &ValueRef<'_>| {
        block.kind() == Kind::Object && block.get(field).is_none_or(|value| value.kind() == Kind::Null)
    };
    !blocks.is_empty() && blocks.iter().all(is_unset)
}

/// Whether a field is unknown in every one of several elements, the last of `trail` among them. The legacy SDK
/// does that to a computed block when any element changes, and its schemas cannot say that a block is computed.
pub(super) fn is_unknown_in_all_siblings(trail: &[Value], field: &str) -> bool {
    let [.., array, _] = trail else { return false };
    let siblings = array.view().children();
    let is_unknown =
        |sibling: ValueRef<'_>| sibling.get(field).is_some_and(|value| value.kind() == Kind::Unknown);
    array.view().kind() == Kind::Array && siblings.len() > 1 && siblings.take(MAX_NARROWED).all(is_unknown)
}

/// Whether a value that no schema describes turns unknown, although the configuration does not set it.
pub(super) fn is_unconfigured(
    configuration: ValueRef<'_>,
    trail: &[Value],
    old: Option<ValueRef<'_>>,
    new: ValueRef<'_>,
) -> bool {
    // A `dynamic` block is not listed, and may be what sets an array of objects.
    let held_blocks = old.and_then(|old| old.at(0)).is_some_and(|first| first.kind() == Kind::Object);
    let is_member = trail.last().is_some_and(|parent| parent.view().kind() == Kind::Object);
    is_member && !held_blocks && leaves_unset(configuration, trail, new.key())
}

/// The blocks that may have made `element`. `None` if the array has elements that no static block made.
fn static_blocks<'c>(
    lists: &[ValueRef<'c>],
    array: ValueRef<'_>,
    element: ValueRef<'_>,
) -> Option<Vec<ValueRef<'c>>> {
    let is_complete =
        |list: &ValueRef<'_>| list.kind() == Kind::Array && list.children().len() == array.children().len();
    if !lists.iter().all(is_complete) {
        return None;
    }
    let mut blocks: Vec<_> = lists.iter().flat_map(|list| list.children()).collect();
    if blocks.len() <= MAX_NARROWED {
        blocks.retain(|block| may_have_made(*block, element));
    }
    Some(blocks)
}

/// Only strings are compared with strings: Terraform converts a constant to the field's type.
fn may_have_made(block: ValueRef<'_>, element: ValueRef<'_>) -> bool {
    let mut constants = block.children().filter_map(|set| set.as_str().zip(element.get(set.key())?.as_str()));
    constants.all(|(configured, planned)| configured == planned)
}
