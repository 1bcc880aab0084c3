//! An element as a bag of (path, value) leaves. Indexes are no part of a path.

use foldhash::HashMap;
use setwise_model::{Kind, Mark, ValueRef};

use super::keys::{is_positional, name_rank};
use crate::Position;
use crate::fingerprint::{hash, mix, scalar};
use crate::side::Side;

/// The start of a long string is enough to tell what it is.
const MAX_CLASSIFIED: usize = 256;

/// How much a leaf tells about which element it is in. In a small set, rarity alone says little.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Class {
    /// A boolean, a tiny value, a priority, or a mere echo of the name.
    Flag,
    /// A number, an empty block, or a word that looks like one of an enumeration.
    Word,
    /// An address, a path, an ARN, a sentence.
    Text,
    /// A part of the element's key.
    Name,
}

impl Class {
    pub(super) fn weight(self) -> u32 {
        match self {
            Self::Flag => 1,
            Self::Word => 2,
            Self::Text | Self::Name => 3,
        }
    }

    fn of(value: ValueRef<'_>, name: &str) -> Self {
        match (value.kind(), value.as_str()) {
            (_, Some(text)) => Self::of_text(text, name),
            (Kind::Number, _) if is_positional(value.key()) => Self::Flag,
            (Kind::Bool | Kind::Null, _) => Self::Flag,
            _ => Self::Word,
        }
    }

    fn of_text(text: &str, name: &str) -> Self {
        // One sum counts all three kinds of byte, each in its own third.
        const KINDS: [u64; 256] = {
            let (mut kinds, mut byte) = ([0; 256], 0);
            while byte < 256 {
                kinds[byte] = match byte as u8 {
                    b'0'..=b'9' => 1,
                    b'.' => 1 << 20,
                    b'/' | b':' | b'@' | b' ' => 1 << 40,
                    _ => 0,
                };
                byte += 1;
            }
            kinds
        };
        let counts: u64 = text.bytes().take(MAX_CLASSIFIED).map(|byte| KINDS[usize::from(byte)]).sum();
        let (digits, has_dot, has_separator) =
            (counts & 0xf_ffff, (counts >> 20) & 0xf_ffff > 0, counts >> 40 > 0);
        if text.len() <= 2
            || matches!(text, "true" | "false")
            || !has_dot && !has_separator && echoes(text, name)
        {
            return Self::Flag;
        }
        let is_text = has_separator
            || text.len() >= 24
            || text.len() >= 8 && (has_dot || digits > 0)
            || text.len() >= 5 && digits >= 2 && !has_dot;
        if is_text { Self::Text } else { Self::Word }
    }
}

/// Whether a value is made from the name, like a rule's `metric_name`, and so changes with it.
fn echoes(text: &str, name: &str) -> bool {
    let [text_letters, name_letters] = [text, name]
        .map(|text| text.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase()));
    name.len() >= 3
        && (text.starts_with(name)
            || text.ends_with(name)
            || name.is_ascii() && text_letters.eq(name_letters))
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Leaf {
    pub(super) path: u64,
    /// The hash of the path and the value together.
    pub(super) id: u64,
    pub(super) class: Class,
    pub(super) is_string: bool,
    pub(super) is_block: bool,
    /// Whether it is a text, or stands in one of the element's own name-like fields.
    pub(super) is_content: bool,
    pub(super) weight: u32,
    /// Whether both arrays have the leaf somewhere, and whether each has it in exactly one element.
    pub(super) is_shared: bool,
    pub(super) is_unique: bool,
}

#[derive(Debug, Default)]
pub(super) struct Bag {
    /// Sorted by path and id, without repeats.
    pub(super) leaves: Vec<Leaf>,
    /// The paths at which the element is unknown or sealed.
    pub(super) open: Vec<u64>,
}

impl Bag {
    /// The leaves of each path.
    pub(super) fn groups(&self) -> impl Iterator<Item = &[Leaf]> {
        self.leaves.chunk_by(|a, b| a.path == b.path)
    }
}

/// Makes the bags of one array's elements.
#[derive(Default)]
pub(super) struct Collector<'k> {
    pub(super) key: &'k [String],
    /// Each path's parent. Kept only if some element has an unknown, which covers the paths below it.
    pub(super) parents: Option<HashMap<u64, u64>>,
}

impl Collector<'_> {
    pub(super) fn bag(&mut self, at: &Position<'_>, element: ValueRef<'_>, side: Side) -> Bag {
        let name = self.key.iter().find_map(|field| element.get(field)?.as_str()).unwrap_or_default();
        let mut bag = Bag { leaves: Vec::with_capacity(16), open: Vec::new() };
        self.collect(&mut Gathering { bag: &mut bag, name, side, depth: at.depth }, at, element, 0, false);
        bag.leaves.sort_unstable_by_key(|leaf| (leaf.path, leaf.id));
        bag.leaves.dedup_by_key(|leaf| leaf.id);
        bag
    }

    /// Whether `path` lies at or below a place where the bag is unknown.
    pub(super) fn is_open(&self, bag: &Bag, path: u64) -> bool {
        let Some(parents) = self.parents.as_ref().filter(|_| !bag.open.is_empty()) else { return false };
        std::iter::successors(Some(path), |path| parents.get(path).copied())
            .any(|path| bag.open.contains(&path))
    }

    fn collect(
        &mut self,
        into: &mut Gathering<'_>,
        at: &Position<'_>,
        value: ValueRef<'_>,
        path: u64,
        is_key: bool,
    ) {
        let before = (into.bag.leaves.len(), into.bag.open.len());
        match value.kind() {
            Kind::Unknown | Kind::Sealed => return into.bag.open.push(path),
            Kind::Array => {
                for (index, element) in value.children().enumerate() {
                    let at = at.element_on(into.side, index, element, value.children().len() == 1);
                    if at.ignored_by().is_none() {
                        self.collect(into, &at, element, path, false);
                    }
                }
                return;
            }
            Kind::Object => {
                at.identifying_members(value, |at, member| {
                    let below = mix(path, hash(member.key()));
                    if let Some(parents) = &mut self.parents {
                        parents.insert(below, path);
                    }
                    let is_key = path == 0 && self.key.iter().any(|field| field == member.key());
                    if !at.is_legacy_zero(member) {
                        self.collect(into, at, member, below, is_key);
                    }
                });
                // A block with nothing in it, such as `allow {}`, is a leaf itself.
                if path == 0 || before != (into.bag.leaves.len(), into.bag.open.len()) {
                    return;
                }
            }
            _ => {}
        }
        let is_string = value.kind() == Kind::String;
        let id = mix(path, if is_string { at.scalar_fingerprint(value, into.side) } else { scalar(value) });
        let class =
            if is_key && !is_positional(value.key()) { Class::Name } else { Class::of(value, into.name) };
        into.bag.leaves.push(Leaf {
            path,
            id,
            class,
            is_string,
            is_block: value.kind() == Kind::Object,
            is_content: class == Class::Text
                || class == Class::Word
                    && is_string
                    && at.depth == into.depth + 1
                    && name_rank(value.key()).is_some(),
            weight: class.weight(),
            is_shared: false,
            is_unique: false,
        });
    }
}

struct Gathering<'g> {
    bag: &'g mut Bag,
    name: &'g str,
    side: Side,
    depth: u16,
}

/// Whether anything inside is unknown or sealed.
pub(crate) fn has_open_parts(value: ValueRef<'_>) -> bool {
    value.contains_unknown()
        || value.contains(Mark::Sensitive) && value.descendants().any(|part| part.kind() == Kind::Sealed)
}
