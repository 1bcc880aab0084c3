//! Mends the saved inputs from the outputs.
//!
//! A refresh can rebuild the inputs of a set by index, from outputs that are in another order. The elements
//! then stand as in the outputs, and have lost fields. The outputs stay whole.

use setwise_model::{Builder, Kind, Mark, SchemaRef, Value, ValueRef, is_listed_as_default};

use super::fillers::{is_filler, lists_defaults};
use crate::{Options, Position};

/// The saved inputs, with the outputs' value for each field of an element that only the new inputs state.
pub(crate) fn mended(saved: &Value, outputs: &Value, new: &Value, options: &Options) -> Value {
    let mut out = Builder::new();
    let root = Position::root(options);
    let is_legacy = lists_defaults(new) || root.schema().is_some_and(SchemaRef::is_legacy);
    let part = Part { output: outputs.view(), new: new.view(), is_in_set: false, is_legacy };
    write_saved(&mut out, saved.view(), part, &root);
    out.finish().unwrap_or_else(|_| saved.clone())
}

/// What faces one part of the saved inputs.
#[derive(Clone, Copy)]
struct Part<'v> {
    output: ValueRef<'v>,
    new: ValueRef<'v>,
    is_in_set: bool,
    is_legacy: bool,
}

fn write_saved(out: &mut Builder, saved: ValueRef<'_>, part: Part<'_>, at: &Position<'_>) {
    match (saved.kind(), part.output.kind(), part.new.kind()) {
        (Kind::Object, Kind::Object, Kind::Object) => write_object(out, saved, part, at),
        (Kind::Array, Kind::Array, Kind::Array) => write_array(out, saved, part, at),
        _ => out.value(saved),
    }
}

fn write_object(out: &mut Builder, saved: ValueRef<'_>, part: Part<'_>, at: &Position<'_>) {
    out.marks_of(saved).begin_object();
    for member in saved.children() {
        let key = member.key();
        out.key(key);
        // Looking a member up is linear, so a large map of scalars must not do it.
        if matches!(member.kind(), Kind::Object | Kind::Array)
            && let (Some(output), Some(new)) = (part.output.get(key), part.new.get(key))
        {
            write_saved(out, member, Part { output, new, ..part }, &at.member(key));
        } else {
            out.value(member);
        }
    }
    if at.holds_fields() {
        // An import saves no defaults, though the object has them.
        let may_be_lost = |new: &ValueRef<'_>| part.is_in_set || is_listed_as_default(part.new, new.key());
        for new in part.new.children().filter(|new| may_be_lost(new) && saved.get(new.key()).is_none()) {
            if let Some(output) =
                part.output.get(new.key()).filter(|&output| is_stated(output, part.is_legacy))
            {
                write_lost(out.key(new.key()), output, new, &at.member(new.key()));
            }
        }
    }
    out.end();
}

fn write_array(out: &mut Builder, saved: ValueRef<'_>, part: Part<'_>, at: &Position<'_>) {
    let outputs: Vec<_> = part.output.children().collect();
    let news: Vec<_> = part.new.children().collect();
    let has_blocks = saved.children().any(|element| element.kind() == Kind::Object);
    if !has_blocks || outputs.len() != saved.children().len() || saved.is_identical(part.new) {
        return out.value(saved);
    }
    if have_the_same_flat_fields(saved.children().chain(part.new.children())) {
        return out.value(saved);
    }
    let with_outputs = at.align(part.output, saved);
    let in_place = with_outputs.pairs().iter().filter(|pair| pair.old_index() == pair.new_index());
    if in_place.count() < outputs.len() {
        return out.value(saved);
    }
    let with_new = at.align(part.output, part.new);
    let is_in_set = part.is_in_set || at.is_set();
    out.marks_of(saved).begin_array();
    for (index, element) in saved.children().enumerate() {
        match with_new.new_partner(index) {
            Some(new) => {
                let inner = Part { output: outputs[index], new: news[new], is_in_set, ..part };
                write_saved(out, element, inner, &with_new.position(Some(index), Some(new)));
            }
            None => out.value(element),
        }
    }
    out.end();
}

/// Whether the elements all have the same keys, and no block inside. Then none has lost a field, however they pair.
fn have_the_same_flat_fields<'v>(mut elements: impl Iterator<Item = ValueRef<'v>>) -> bool {
    let Some(first) = elements.next() else { return true };
    let keys = |element: ValueRef<'v>| element.children().map(ValueRef::key);
    let is_flat =
        |element: ValueRef<'v>| element.descendants().skip(1).all(|part| part.kind() != Kind::Object);
    is_flat(first) && elements.all(|element| keys(element).eq(keys(first)) && is_flat(element))
}

/// Writes an output without the fields that the new inputs leave out. Those are judged as drift.
fn write_lost(out: &mut Builder, output: ValueRef<'_>, new: ValueRef<'_>, at: &Position<'_>) {
    match (output.kind(), new.kind()) {
        (Kind::Object, Kind::Object) if at.holds_fields() => out.map(output, |out, member| {
            if let Some(new) = new.get(member.key()) {
                write_lost(out, member, new, &at.member(member.key()));
            }
        }),
        (Kind::Array, Kind::Array) => {
            let alignment = at.align(output, new);
            let news: Vec<_> = new.children().collect();
            out.begin_array();
            for (index, element) in output.children().enumerate() {
                match alignment.new_partner(index) {
                    Some(new) => {
                        write_lost(out, element, news[new], &alignment.position(Some(index), Some(new)))
                    }
                    None => out.value(element),
                }
            }
            out.end();
        }
        _ => out.value(output),
    }
}

/// Whether an output is readable, and more than what fills an unset field.
fn is_stated(output: ValueRef<'_>, is_legacy: bool) -> bool {
    !is_filler(output, is_legacy) && !output.contains(Mark::Sensitive) && !output.contains(Mark::PartlyMasked)
}
