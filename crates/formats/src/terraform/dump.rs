//! The two `InstanceDiff`s that Terraform 0.11 prints, in Go's syntax, when "diffs didn't match during apply".

use std::collections::{BTreeMap, HashSet};

use setwise_model::{Action, Plan, ResourceChange, Schema};

use super::flat::{self, Attribute, Attributes, is_count};
use super::{address, resource, with_schema};
use crate::context::Context;
use crate::error::{ReadError, ReadErrorKind};

pub(crate) const DUMP_START: &str = "Diff One (usually from plan): ";
const SECOND: &str = "Diff Two (usually from apply): ";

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
    let (mut plans, mut seen, mut start) = ([Plan::default(), Plan::default()], Vec::new(), 0);
    for (at, _) in text.match_indices(DUMP_START) {
        let cut = || {
            ReadError::new(ReadErrorKind::Truncated, "this dump of two diffs is truncated or malformed")
                .at(at)
        };
        let id = text[start..at]
            .rsplit_once("Resource ID: ")
            .and_then(|rest| rest.1.split_whitespace().next())
            .ok_or_else(cut)?;
        start = at + DUMP_START.len();
        let own = text[start..].split(DUMP_START).next().unwrap_or_default();
        let (first, second) = own.split_once(SECOND).ok_or_else(cut)?;
        let dump = (id, [instance_diff(first).ok_or_else(cut)?, instance_diff(second).ok_or_else(cut)?]);
        // A log often has the same error twice.
        if !seen.contains(&dump) {
            for (plan, change) in plans.iter_mut().zip(changes(id, &dump.1, context)?) {
                plan.changes.push(change);
            }
            seen.push(dump);
        }
    }
    Ok(plans)
}

/// Each diff applied to all that the two together tell of the state.
fn changes(
    id: &str,
    diffs: &[InstanceDiff; 2],
    context: Context<'_>,
) -> Result<Vec<ResourceChange>, ReadError> {
    let address = address::from_legacy(id);
    let (type_name, is_data) = address::type_of(&address);
    let resource = with_schema(resource(address.clone(), type_name, is_data, false), context);
    let schema = resource.schema.as_ref().map(Schema::view);
    let all = || diffs.iter().rev().flat_map(|diff| &diff.attributes);
    let sensitive: HashSet<_> = all().filter(|entry| entry.1.is_sensitive).map(|entry| entry.0).collect();
    let attribute = |key: &String, text: Option<String>| {
        (key.clone(), Attribute { text, is_sensitive: sensitive.contains(key) })
    };
    // The flat form writes "" for an attribute that is absent, and 0 for the count of such a collection.
    let is_absent = |key: &str, text: &str| text.is_empty() || is_count(key) && text == "0";
    let known =
        all().filter(|(key, diff)| !is_absent(key, &diff.old) || diff.is_removed && is_map_entry(key, diffs));
    let state: Attributes = known.map(|(key, diff)| attribute(key, Some(diff.old.clone()))).collect();

    let change = |diff: &InstanceDiff| {
        let mut after = state.clone();
        for (key, change) in &diff.attributes {
            let is_gone = change
                .new
                .as_ref()
                .is_some_and(|new| change.is_removed || is_absent(key, new) && !is_map_entry(key, diffs));
            if is_gone { _ = after.remove(key) } else { after.extend([attribute(key, change.new.clone())]) }
        }
        let forcing = diff.attributes.iter().filter(|entry| entry.1.requires_new);
        let forcing: Vec<_> =
            forcing.map(|entry| entry.0.split('.').take(1).map(str::to_owned).collect()).collect();
        let action = match (diff.attributes.is_empty(), diff.destroys, forcing.is_empty()) {
            (true, false, _) => Action::NoOp,
            (true, true, _) => Action::Delete,
            (false, false, true) => Action::Update,
            (false, false, false) if state.is_empty() => Action::Create,
            (false, ..) => Action::Replace,
        };
        let mut change = ResourceChange::new(
            resource.clone(),
            action,
            Some(flat::rebuild(&state, schema)?),
            Some(flat::rebuild(&after, schema)?),
        );
        change.replace_paths = forcing;
        Ok(change)
    };
    diffs.iter().map(change).collect()
}

/// Whether the key is an entry of a map whose size changes. There an empty string is a value.
fn is_map_entry(key: &str, diffs: &[InstanceDiff; 2]) -> bool {
    let has_count =
        |end: usize| diffs.iter().any(|diff| diff.attributes.contains_key(&format!("{}.%", &key[..end])));
    !is_count(key) && key.match_indices('.').take(32).any(|dot| has_count(dot.0))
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
        let new = (!is("NewComputed")).then_some(new);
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
    let (mut members, mut start, mut colon) = (BTreeMap::new(), text.find('{')? + 1, None);
    let (mut depth, mut in_string, mut is_escaped) = (0_usize, false, false);
    for (at, byte) in text.bytes().enumerate().skip(start) {
        match byte {
            _ if in_string => {
                (in_string, is_escaped) = (is_escaped || byte != b'"', !is_escaped && byte == b'\\')
            }
            b'"' => in_string = true,
            b'{' | b'(' => depth += 1,
            b':' if depth == 0 => colon = colon.or(Some(at)),
            b',' | b'}' if depth == 0 => {
                members.extend(
                    colon.take().map(|colon| (text[start..colon].trim(), text[colon + 1..at].trim())),
                );
                start = at + 1;
                if byte == b'}' {
                    return Some(members);
                }
            }
            b'}' | b')' => depth = depth.checked_sub(1)?,
            _ => {}
        }
    }
    None
}

fn unquote(literal: &str) -> Option<String> {
    let (mut text, mut rest) = (String::new(), literal.strip_prefix('"')?.strip_suffix('"')?);
    while let Some((before, escape)) = rest.split_once('\\') {
        let letter = escape.chars().next()?;
        let digits = ['x', 'u', 'U'].iter().position(|&known| known == letter).map_or(0, |at| 2 << at);
        let simple = "abfnrtv".find(letter).and_then(|at| "\x07\x08\x0c\n\r\t\x0b".chars().nth(at));
        let coded = || char::from_u32(u32::from_str_radix(escape.get(1..=digits)?, 16).ok()?);
        text.push_str(before);
        text.push(if digits > 0 { coded()? } else { simple.unwrap_or(letter) });
        rest = &escape[letter.len_utf8() + digits..];
    }
    Some(text + rest)
}
