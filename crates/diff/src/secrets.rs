//! What must not be printed, and copies of values without it.

use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use foldhash::HashSet;
use setwise_model::{Builder, Field, Kind, Mark, SchemaRef, Value, ValueRef};

use crate::equivalence::is_container;
use crate::side::Side;
use crate::{Options, Position};

/// A marked string is hidden wherever it recurs as a whole string. From this many bytes on, it also
/// hides any longer string that holds it.
const MIN_INSIDE: usize = 6;
/// The same holds for each line of a secret, from this many bytes on.
const MIN_LINE: usize = 8;
/// Shorter numbers and keys, such as `80` or `id`, equal a secret by chance.
const MIN_NUMBER_OR_KEY: usize = 4;

/// The marked strings of a resource, to find their unmarked copies.
#[derive(Clone, Default)]
pub(crate) struct Secrets {
    texts: HashSet<String>,
    /// `None` inside if the search could not be built, and then every string counts as a copy.
    search: OnceLock<Option<AhoCorasick>>,
    pub(crate) any_mark: bool,
}

impl Secrets {
    /// Learns what is marked in `value`, or sensitive by its schema.
    pub(crate) fn learn(&mut self, value: ValueRef<'_>, options: &Options) {
        self.search.take();
        self.scan(value, &Position::root(options));
    }

    fn scan(&mut self, value: ValueRef<'_>, at: &Position<'_>) {
        if is_marked(value, at) {
            self.any_mark |= value.has(Mark::Sensitive) || value.kind() != Kind::Null;
            self.add(value, at.options.yaml);
        } else if may_hold_marks(value, at) {
            children(value, at).for_each(|(at, child)| self.scan(child, &at));
        }
    }

    fn add(&mut self, secret: ValueRef<'_>, yaml: Option<fn(&str) -> Option<Value>>) {
        for text in secret.descendants().filter_map(telling_text) {
            self.add_text(text);
            // A copy may be indented, as in a block of YAML.
            let lines = text
                .lines()
                .map(str::trim)
                .filter(|line| line.len() >= MIN_LINE && line.len() < text.trim().len());
            lines.for_each(|line| self.add_text(line));
            // A secret document is often copied in another layout.
            let as_yaml =
                || yaml.filter(|_| text.contains(": "))?(text).filter(|data| is_container(data.view()));
            if let Some(document) = Value::from_embedded_json(text).or_else(as_yaml) {
                let leaves = document.view().descendants().filter_map(text_of);
                leaves.filter(|leaf| leaf.len() >= MIN_INSIDE).for_each(|leaf| self.add_text(leaf));
            }
        }
    }

    fn add_text(&mut self, text: &str) {
        if text.trim().len() >= MIN_INSIDE {
            self.texts.insert(text.trim().to_owned());
        }
        if text.contains(|c: char| c.is_control() || "\"\\<>&".contains(c)) {
            // As JSON writes it, and as Terraform's `jsonencode` does.
            let quoted = Value::from(text).to_string();
            let escaped = &quoted[1..quoted.len() - 1];
            self.texts
                .insert(escaped.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026"));
            self.texts.insert(escaped.to_owned());
        }
        // In single quotes, YAML doubles a quote.
        self.texts.extend(text.contains('\'').then(|| text.replace('\'', "''")));
        self.texts.insert(text.to_owned());
    }

    pub(crate) fn recur_as_key(&self, key: &str) -> bool {
        key.len() >= MIN_NUMBER_OR_KEY && self.recur_in(key)
    }

    /// Whether the text is, or holds, a marked string.
    fn recur_in(&self, text: &str) -> bool {
        if self.texts.is_empty() {
            return false;
        }
        let long = || AhoCorasick::new(self.texts.iter().filter(|secret| secret.len() >= MIN_INSIDE)).ok();
        self.texts.contains(text)
            || self.search.get_or_init(long).as_ref().is_none_or(|search| search.is_match(text))
            || text.contains('\\')
                && Value::from_embedded_json(text)
                    .is_some_and(|data| data.view().descendants().any(|part| self.recur(part)))
    }

    fn recur(&self, value: ValueRef<'_>) -> bool {
        !self.texts.is_empty()
            && match value.kind() {
                // A key would show in paths and pointers, so it hides its whole object.
                Kind::Object => value.children().any(|member| self.recur_as_key(member.key())),
                _ => telling_text(value).is_some_and(|text| self.recur_in(text)),
            }
    }

    /// Whether nothing of this value may show, not even a path into it.
    pub(crate) fn cover(&self, value: ValueRef<'_>, at: &Position<'_>) -> bool {
        // The names of fields come from the provider, so they tell nothing.
        let is_block = || at.schema.is_some() && at.holds_fields() && value.kind() == Kind::Object;
        !at.options.show_sensitive && (is_marked(value, at) || !is_block() && self.recur(value))
    }

    /// A copy to report. Secrets are sealed, and members that stand for nothing are marked incidental.
    ///
    /// What is marked in any of the `counterparts`, values that may be this one's other side, is sealed too.
    pub(crate) fn redact(
        &self,
        value: ValueRef<'_>,
        at: &Position<'_>,
        counterparts: &[ValueRef<'_>],
    ) -> Value {
        if !is_container(value) && !value.is_secret() && !self.hides(value, at, counterparts) {
            return value.to_value();
        }
        let mut builder = Builder::new();
        self.copy(&mut builder, value, at, counterparts);
        builder.finish().unwrap_or_else(|_| Value::masked())
    }

    /// Whether the value's other side must be hidden in part: it has a mark, or an unknown, whose old
    /// value may be a reworded copy of one.
    pub(crate) fn is_counterpart(&self, value: ValueRef<'_>) -> bool {
        value.contains(Mark::Sensitive) || self.any_mark && value.contains_unknown()
    }

    fn hides(&self, value: ValueRef<'_>, at: &Position<'_>, counterparts: &[ValueRef<'_>]) -> bool {
        let is_blank = matches!(value.kind(), Kind::Null | Kind::Unknown);
        // Where the shapes differ, there is no telling which part of this value the other's secret is.
        let is_hiding = |other: &ValueRef<'_>| {
            other.has(Mark::Sensitive) || other.kind() != value.kind() && self.is_counterpart(*other)
        };
        let is_secret = || self.cover(value, at) || is_withheld(at) || counterparts.iter().any(is_hiding);
        value.kind() == Kind::Sealed || !at.options.show_sensitive && !is_blank && is_secret()
    }

    fn copy(
        &self,
        builder: &mut Builder,
        value: ValueRef<'_>,
        at: &Position<'_>,
        counterparts: &[ValueRef<'_>],
    ) {
        if self.hides(value, at, counterparts) {
            return builder.sealed("");
        }
        match value.kind() {
            Kind::Array if at.holds_blocks() => builder.mark(Mark::Blocks).begin_array(),
            Kind::Array => builder.begin_array(),
            Kind::Object => builder.begin_object(),
            Kind::Null => return builder.null(),
            Kind::Unknown => return builder.unknown(),
            Kind::Bool => return builder.bool(value.as_bool() == Some(true)),
            Kind::Number => return builder.number(text_of(value).unwrap_or_default()),
            _ => return builder.string(text_of(value).unwrap_or_default()),
        }
        for (at, child) in children(value, at).filter(|(_, child)| !child.has(Mark::Incidental)) {
            let inner = counterparts.iter().flat_map(|other| other.children());
            let inner = inner.filter(|other| other.key() == child.key() && self.is_counterpart(*other));
            if at.both_vacant(Some(child), None).is_some() {
                builder.mark(Mark::Incidental);
            }
            self.copy(builder.key(child.key()), child, &at, &inner.collect::<Vec<_>>());
        }
        builder.end();
    }
}

/// Whether values here are left out because nothing says if they are secret. Their paths still show.
pub(crate) fn is_withheld(at: &Position<'_>) -> bool {
    at.options.may_lack_marks && at.schema.is_none() && !at.options.show_sensitive
}

fn is_marked(value: ValueRef<'_>, at: &Position<'_>) -> bool {
    value.has(Mark::Sensitive) || at.field().is_some_and(Field::is_sensitive)
}

fn may_hold_marks(value: ValueRef<'_>, at: &Position<'_>) -> bool {
    at.schema.is_some_and(SchemaRef::holds_secrets) || value.contains(Mark::Sensitive)
}

fn telling_text(value: ValueRef<'_>) -> Option<&str> {
    text_of(value)
        .filter(|text| text.len() >= if value.kind() == Kind::Number { MIN_NUMBER_OR_KEY } else { 1 })
}

fn text_of(value: ValueRef<'_>) -> Option<&str> {
    value.as_str().or(value.as_number().map(|number| number.as_str()))
}

fn children<'a, 'v>(
    value: ValueRef<'v>,
    at: &Position<'a>,
) -> impl Iterator<Item = (Position<'a>, ValueRef<'v>)> {
    value.children().enumerate().map(move |(index, child)| match value.kind() {
        Kind::Object => (at.member(child.key()), child),
        _ => (at.element_on(Side::New, index, child, false), child),
    })
}
