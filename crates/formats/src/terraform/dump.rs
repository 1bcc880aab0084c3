//! The two `InstanceDiff`s that Terraform 0.11 prints, in Go's syntax, when "diffs didn't match during apply".

use std::collections::BTreeMap;

use setwise_model::{Action, Plan, Resource, ResourceChange, Schema};

use super::address;
use super::changes::{self, schema_of};
use super::flat::{self, Attribute, Attributes, is_count};
use crate::context::Context;
use crate::error::{ReadError, ReadErrorKind};

pub(crate) const DUMP_START: &str = "Diff One (usually from plan): ";
const SECOND_DIFF: &str = "Diff Two (usually from apply): ";

#[derive(Default, PartialEq)]
struct InstanceDiff {
    attributes: BTreeMap<String, AttributeDiff>,
    destroys: bool,
}

#[derive(PartialEq)]
struct AttributeDiff {
    old: String,
    /// `None` if it is unknown.
    new: Option<String>,
    is_removed: bool,
    requires_new: bool,
    is_sensitive: bool,
}

/// The plan's diff and the apply's, each as a plan.
pub(crate) fn read_dump(text: &str, context: Context<'_>) -> Result<[Plan; 2], ReadError> {
    let mut plans = [Plan::default(), Plan::default()];
    let mut seen = Vec::new();
    let mut start = 0;
    for (at, _) in text.match_indices(DUMP_START) {
        let cut = || {
            ReadError::new(ReadErrorKind::Truncated, "this dump of two diffs is truncated or malformed")
                .at(at)
        };
        let (_, after_label) = text[start..at].rsplit_once("Resource ID: ").ok_or_else(cut)?;
        let id = after_label.split_whitespace().next().ok_or_else(cut)?;
        start = at + DUMP_START.len();
        let own = text[start..].split(DUMP_START).next().unwrap_or_default();
        let (first, second) = own.split_once(SECOND_DIFF).ok_or_else(cut)?;
        let dump = Dump {
            id,
            diffs: [instance_diff(first).ok_or_else(cut)?, instance_diff(second).ok_or_else(cut)?],
        };
        // A log often has the same error twice.
        if seen.contains(&dump) {
            continue;
        }
        let address = address::from_flat_id(id);
        let (type_name, mode) = address::type_and_mode(&address);
        let mut resource = changes::resource(address.clone(), type_name, mode);
        resource.schema = schema_of(&resource, context);
        for (plan, diff) in plans.iter_mut().zip(&dump.diffs) {
            plan.changes.push(dump.change(diff, &resource)?);
        }
        seen.push(dump);
    }
    Ok(plans)
}

/// The two diffs of one resource.
#[derive(PartialEq)]
struct Dump<'t> {
    id: &'t str,
    diffs: [InstanceDiff; 2],
}

impl Dump<'_> {
    /// An attribute is sensitive if either diff says so.
    fn attribute(&self, key: &str, text: Option<String>) -> Attribute {
        let is_sensitive =
            self.diffs.iter().any(|diff| diff.attributes.get(key).is_some_and(|change| change.is_sensitive));
        Attribute { text, is_sensitive }
    }

    /// All that the two diffs together tell of the state. Where they disagree, the plan's counts.
    fn state(&self) -> Attributes {
        let mut state = Attributes::new();
        for (key, change) in self.diffs.iter().rev().flat_map(|diff| &diff.attributes) {
            if !is_absent(key, &change.old) || change.is_removed && is_map_entry(key, &self.diffs) {
                state.insert(key.clone(), self.attribute(key, Some(change.old.clone())));
            }
        }
        state
    }

    /// One of the diffs, applied to the state.
    fn change(&self, diff: &InstanceDiff, resource: &Resource) -> Result<ResourceChange, ReadError> {
        let before = self.state();
        let mut after = before.clone();
        let mut replace_paths = Vec::new();
        for (key, change) in &diff.attributes {
            let is_gone = change.new.as_ref().is_some_and(|new| {
                change.is_removed || is_absent(key, new) && !is_map_entry(key, &self.diffs)
            });
            if is_gone {
                after.remove(key);
            } else {
                after.insert(key.clone(), self.attribute(key, change.new.clone()));
            }
            if change.requires_new {
                replace_paths.push(key.split('.').take(1).map(str::to_owned).collect());
            }
        }
        let action = if diff.attributes.is_empty() {
            if diff.destroys { Action::Delete } else { Action::NoOp }
        } else if !diff.destroys && replace_paths.is_empty() {
            Action::Update
        } else if !diff.destroys && before.is_empty() {
            Action::Create
        } else {
            Action::Replace
        };
        let schema = resource.schema.as_ref().map(Schema::view);
        let before = flat::rebuild(&before, schema)?;
        let after = flat::rebuild(&after, schema)?;
        let mut change = ResourceChange::new(resource.clone(), action, Some(before), Some(after));
        change.replace_paths = replace_paths;
        Ok(change)
    }
}

/// The flat form writes "" for an attribute that is absent, and 0 for the count of such a collection.
fn is_absent(key: &str, text: &str) -> bool {
    text.is_empty() || is_count(key) && text == "0"
}

/// Whether the key is an entry of a map whose size changes. There an empty string is a value.
fn is_map_entry(key: &str, diffs: &[InstanceDiff; 2]) -> bool {
    let has_count =
        |end: usize| diffs.iter().any(|diff| diff.attributes.contains_key(&format!("{}.%", &key[..end])));
    !is_count(key) && key.match_indices('.').take(32).any(|(dot, _)| has_count(dot))
}

fn instance_diff(text: &str) -> Option<InstanceDiff> {
    if text.starts_with("(*terraform.InstanceDiff)(nil)") || text.starts_with("<nil>") {
        return Some(InstanceDiff::default());
    }
    let fields = members(text)?;
    let listed = *fields.get("Attributes")?;
    let mut attributes = BTreeMap::new();
    for (key, diff) in if listed.ends_with("(nil)") { BTreeMap::new() } else { members(listed)? } {
        let fields = members(diff)?;
        let is = |flag| fields.get(flag) == Some(&"true");
        let (old, new) = (unquote(fields.get("Old")?)?, unquote(fields.get("New")?)?);
        let new = if is("NewComputed") { None } else { Some(new) };
        let diff = AttributeDiff {
            old,
            new,
            is_removed: is("NewRemoved"),
            requires_new: is("RequiresNew"),
            is_sensitive: is("Sensitive"),
        };
        attributes.insert(unquote(key)?, diff);
    }
    let destroys = ["Destroy", "DestroyTainted"].iter().any(|flag| fields.get(flag) == Some(&"true"));
    Some(InstanceDiff { attributes, destroys })
}

/// The `key:value` pairs between the first brace and its partner.
fn members(text: &str) -> Option<BTreeMap<&str, &str>> {
    let mut members = BTreeMap::new();
    let mut start = text.find('{')? + 1;
    let mut colon = None;
    let mut depth = 0_usize;
    let mut in_string = false;
    let mut is_escaped = false;
    for (at, byte) in text.bytes().enumerate().skip(start) {
        if in_string {
            in_string = is_escaped || byte != b'"';
            is_escaped = !is_escaped && byte == b'\\';
            continue;
        }
        match byte {
            b'"' => in_string = true,
            b'{' | b'(' => depth += 1,
            b':' if depth == 0 => colon = colon.or(Some(at)),
            b',' | b'}' if depth == 0 => {
                if let Some(colon) = colon.take() {
                    members.insert(text[start..colon].trim(), text[colon + 1..at].trim());
                }
                if byte == b'}' {
                    return Some(members);
                }
                start = at + 1;
            }
            b'}' | b')' => depth = depth.checked_sub(1)?,
            _ => {}
        }
    }
    None
}

/// The text of a string literal in Go's syntax.
fn unquote(literal: &str) -> Option<String> {
    let mut text = String::new();
    let mut rest = literal.strip_prefix('"')?.strip_suffix('"')?;
    while let Some((before, escape)) = rest.split_once('\\') {
        let letter = escape.chars().next()?;
        let digits = match letter {
            'x' => 2,
            'u' => 4,
            'U' => 8,
            _ => 0,
        };
        text.push_str(before);
        text.push(match letter {
            'x' | 'u' | 'U' => char::from_u32(u32::from_str_radix(escape.get(1..=digits)?, 16).ok()?)?,
            'a' => '\x07',
            'b' => '\x08',
            'f' => '\x0c',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'v' => '\x0b',
            other => other,
        });
        rest = &escape[letter.len_utf8() + digits..];
    }
    Some(text + rest)
}
