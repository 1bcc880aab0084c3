//! Objects that say themselves that they hold secrets, as a Kubernetes Secret does. No schema is needed, so they
//! are found wherever they stand. `data/secret-holders.json` describes them. A member with a secret's
//! [name](super::names) is found on the same walk.

use std::borrow::Cow;
use std::sync::LazyLock;

use serde::Deserialize;
use setwise_model::{Builder, Kind, Mark, Plan, State, Stored, Value, ValueRef, functions};

use super::holder_text::seems_to_hold;
use super::names::{self, NAMES};

pub(super) static HOLDERS: LazyLock<Vec<Holder>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../data/secret-holders.json")).expect("a test reads the holders")
});

/// One kind of such object.
#[derive(Deserialize)]
pub(super) struct Holder {
    /// An object is of this kind if this member has the string `word`.
    pub(super) member: String,
    pub(super) word: String,
    /// The members whose entries are secret.
    pub(super) maps: Vec<String>,
    list: List,
    /// The last words of keys, such as `username`, whose entries name something. They are hidden like any
    /// other, but not sought elsewhere: a user `postgres` would mask every image and host of that name.
    keys_of_names: Vec<String>,
}

/// An object with an array of holders that need not say what they are. Its `word` starts with the holder's.
#[derive(Deserialize)]
struct List {
    word: String,
    items: String,
}

/// A secret of a holder.
#[derive(Clone, Copy)]
pub(super) struct Entry<'v> {
    pub(super) value: ValueRef<'v>,
    /// Whether a copy of it in another place is a secret too.
    pub(super) is_sought: bool,
}

impl Holder {
    fn has_word(&self, value: ValueRef<'_>, word: &str) -> bool {
        value.get(&self.member).and_then(ValueRef::as_str) == Some(word)
    }

    fn is_map(&self, member: ValueRef<'_>) -> bool {
        self.maps.iter().any(|name| name == member.key())
    }

    fn is_key_of_name(&self, key: &str) -> bool {
        let last_word = key.rsplit(['-', '_', '.']).next().unwrap_or(key);
        self.keys_of_names.iter().any(|name| name.eq_ignore_ascii_case(last_word))
    }
}

/// What a value is to a holder around it.
#[derive(Clone, Copy)]
enum Role<'v> {
    /// Nothing.
    Free,
    Items(&'static Holder),
    Holder(&'static Holder),
    Map(&'static Holder),
    /// A sibling has this tree, with `true` in the places of the value's secrets.
    Marked(ValueRef<'v>),
    /// A sibling has this list of the paths of the value's secrets.
    Listed(ValueRef<'v>),
    /// An array whose elements have secrets under this key, or such an element.
    Generator(&'static str),
    Secret {
        is_sought: bool,
    },
}

impl<'v> Role<'v> {
    /// The role of `value`, if its parent gives it this one.
    fn settled(self, value: ValueRef<'_>) -> Self {
        match self {
            // No piece of such a text tells by itself whether it is a part of the data.
            Self::Free if is_joined_holder(value) => Self::Secret { is_sought: false },
            Self::Free => match HOLDERS.iter().find(|holder| holder.has_word(value, &holder.word)) {
                Some(holder) => Self::Holder(holder),
                None => Self::Free,
            },
            Self::Map(_) if !matches!(value.kind(), Kind::Object | Kind::Null | Kind::Unknown) => {
                Self::Secret { is_sought: true }
            }
            Self::Marked(tree) if tree.as_bool() == Some(true) && value.kind() != Kind::Null => {
                Self::Secret { is_sought: true }
            }
            Self::Marked(tree) if !tree.descendants().any(|part| part.as_bool() == Some(true)) => {
                Self::Free.settled(value)
            }
            other => other,
        }
    }

    /// The role of each child of `parent`, which has this role.
    fn of_children(self, parent: ValueRef<'v>) -> impl Iterator<Item = (ValueRef<'v>, Self)> {
        let mut previous = None;
        parent.children().enumerate().map(move |(index, child)| {
            let before = previous.replace(child).filter(|_| parent.kind() == Kind::Array);
            if before.is_some_and(|before| names::is_value_of_option(before, child)) {
                return (
                    child,
                    Self::Secret { is_sought: child.as_str().is_some_and(names::is_worth_seeking) },
                );
            }
            (child, self.of_child(parent, index, child))
        })
    }

    fn of_child(self, parent: ValueRef<'v>, index: usize, child: ValueRef<'_>) -> Self {
        let given = match self {
            Self::Free if names::is_blank(child) => return Self::Free,
            Self::Free => Self::by_name(parent, child),
            Self::Marked(tree) => {
                let inner = if tree.kind() == Kind::Array { tree.at(index) } else { tree.get(child.key()) };
                match Self::by_name(parent, child) {
                    Self::Free => inner.map_or(Self::Free, Self::Marked),
                    named => named,
                }
            }
            // The steps after the first are written in several ways, so the whole attribute is hidden.
            Self::Listed(paths) => {
                let mut attributes = paths.children().filter_map(|path| path.at(0)?.get("value")?.as_str());
                if attributes.any(|name| name == child.key()) {
                    Self::Secret { is_sought: !child.is_container() }
                } else {
                    Self::by_name(parent, child)
                }
            }
            Self::Generator(_) if parent.kind() == Kind::Array => self,
            Self::Generator(key) if child.key() == key => Self::Secret { is_sought: false },
            Self::Generator(_) => Self::by_name(parent, child),
            Self::Items(holder) => Self::Holder(holder),
            Self::Holder(holder) if holder.is_map(child) => Self::Map(holder),
            Self::Holder(_) => Self::Free,
            Self::Map(holder) => Self::Secret { is_sought: !holder.is_key_of_name(child.key()) },
            Self::Secret { .. } => self,
        };
        given.settled(child)
    }

    /// The role that a child has by its key and its siblings alone.
    fn by_name(parent: ValueRef<'v>, child: ValueRef<'_>) -> Self {
        if parent.kind() != Kind::Object {
            return Self::Free;
        }
        let key = child.key();
        let lists = |holder: &&Holder| key == holder.list.items && holder.has_word(parent, &holder.list.word);
        if let Some(holder) = HOLDERS.iter().find(lists) {
            Self::Items(holder)
        } else if names::is_flagged(parent, child) || names::is_named(parent, child) {
            Self::Secret { is_sought: child.as_str().is_some_and(names::is_worth_seeking) }
        } else if let Some(member) = NAMES.generators.get(key) {
            Self::Generator(member)
        } else if let Some(tree) = NAMES.trees.get(key).and_then(|sibling| parent.get(sibling)) {
            Self::Marked(tree)
        } else {
            NAMES.path_lists.get(key).and_then(|sibling| parent.get(sibling)).map_or(Self::Free, Self::Listed)
        }
    }
}

/// Whether the value is the arguments of a template's function that joins texts, and they put a holder's text together.
fn is_joined_holder(value: ValueRef<'_>) -> bool {
    value.kind() == Kind::Array
        && functions::is_join(value.key())
        && seems_to_hold(&value.descendants().filter_map(ValueRef::as_str).collect::<String>())
}

/// Whether there can be a holder in the value, or in one of its strings.
pub(super) fn may_be_in(value: ValueRef<'_>) -> bool {
    let text = value.all_text();
    HOLDERS.iter().any(|holder| text.contains(&holder.word))
        || names::has_stem(text)
        || value.may_have_key(names::may_tell)
}

/// Whether `member` is the map of secrets of the holder `object`.
pub(super) fn is_map_of(object: ValueRef<'_>, member: ValueRef<'_>) -> bool {
    HOLDERS.iter().any(|holder| holder.is_map(member) && holder.has_word(object, &holder.word))
}

/// The secrets of all the holders in a value. It does not look into strings.
pub(super) fn entries(value: ValueRef<'_>) -> Vec<Entry<'_>> {
    let mut found = Vec::new();
    if may_be_in(value) {
        collect(value, Role::Free.settled(value), &mut found);
    }
    found
}

fn collect<'v>(value: ValueRef<'v>, role: Role<'v>, found: &mut Vec<Entry<'v>>) {
    if let Role::Secret { is_sought } = role {
        return found.push(Entry { value, is_sought });
    }
    for (child, role) in role.of_children(value) {
        collect(child, role, found);
    }
}

/// How [`rewrite`] writes the parts of a value that have nothing inside them.
pub(super) trait Writer {
    fn secret(&mut self, builder: &mut Builder, value: ValueRef<'_>);

    fn string(&mut self, builder: &mut Builder, value: ValueRef<'_>) {
        builder.value(value);
    }
}

/// A copy of the value in which `writer` has written the secrets of holders, and the other strings.
pub(super) fn rewrite(value: ValueRef<'_>, writer: &mut impl Writer) -> Value {
    let mut builder = Builder::new();
    copy(&mut builder, value, Role::Free.settled(value), writer);
    builder.finish().unwrap_or_else(|_| Value::masked())
}

fn copy<'v>(builder: &mut Builder, value: ValueRef<'v>, role: Role<'v>, writer: &mut impl Writer) {
    match role {
        Role::Secret { .. } => writer.secret(builder, value),
        _ if value.kind() == Kind::String => writer.string(builder, value),
        _ => {
            let mut roles = role.of_children(value);
            builder.map(value, |builder, child| {
                copy(builder, child, roles.next().map_or(Role::Free, |(_, role)| role), writer);
            });
        }
    }
}

struct Marker;

impl Writer for Marker {
    fn secret(&mut self, builder: &mut Builder, value: ValueRef<'_>) {
        builder.mark(Mark::Sensitive).value(value);
    }
}

fn lacks_marks(value: &Value) -> bool {
    entries(value.view()).iter().any(|entry| !entry.value.is_secret())
}

/// The value with the secrets of its holders marked sensitive.
pub(crate) fn marked(value: &Value) -> Value {
    if lacks_marks(value) { rewrite(value.view(), &mut Marker) } else { value.clone() }
}

/// Like [`marked`], for all the values of a plan.
pub(crate) fn marked_plan(plan: &Plan) -> Cow<'_, Plan> {
    let changes = plan.changes.iter().chain(&plan.drift);
    if !changes
        .flat_map(|change| [&change.before, &change.after, &change.pulumi.old_outputs])
        .flatten()
        .any(lacks_marks)
    {
        return Cow::Borrowed(plan);
    }
    let mut plan = plan.clone();
    for change in plan.changes.iter_mut().chain(&mut plan.drift) {
        for value in
            [&mut change.before, &mut change.after, &mut change.pulumi.old_outputs].into_iter().flatten()
        {
            *value = marked(value);
        }
    }
    Cow::Owned(plan)
}

/// Like [`marked`], for all the values of a state.
pub(crate) fn marked_state(state: &State) -> Cow<'_, State> {
    if !state.resources.iter().flat_map(Stored::values).any(lacks_marks) {
        return Cow::Borrowed(state);
    }
    let mut state = state.clone();
    state.resources = state.resources.iter().map(marked_stored).collect();
    Cow::Owned(state)
}

/// Like [`marked`], for the values of one resource.
pub(crate) fn marked_stored(stored: &Stored) -> Stored {
    let mut stored = stored.clone();
    stored.value = marked(&stored.value);
    stored.inputs = stored.inputs.as_ref().map(marked);
    stored
}
