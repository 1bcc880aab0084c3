//! Carries ignored values from the old inputs, and again from the old outputs.

use std::collections::BTreeSet;

use setwise_diff::pulumi::overlay;
use setwise_diff::{Change, Options, Position, diff};
use setwise_formats::codec::pulumi::has_reference;
use setwise_model::{Builder, Kind, Mark, Shape, Sides, Value, ValueRef, is_unset};

use super::failure::Failure;
use super::ignored::Ignored;
use super::secrets::with_secrets_of;
use crate::logic::{Kept, build, is_empty, keep_elements, keep_fields};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Existing {
    Inputs,
    /// They are in the provider's order, and may not echo every input.
    Outputs,
}

/// Undoes the engine's copying by index on the paths that follow the element.
pub(super) fn with_own_values(inputs: &Value, program: &Value, ignored: &Ignored) -> Result<Value, Failure> {
    let mut result = inputs.clone();
    for followed in &ignored.followed {
        if followed.path.select(program.view()).into_iter().any(has_reference) {
            return Err(Failure::Reference(followed.text.clone()));
        }
        result = overlay(&result, program, &followed.path)?;
    }
    Ok(result)
}

/// `options` has the enforced rules. `from_engine` is the inputs as they came, which hold for positional paths.
pub(super) fn carry(
    existing: &Value,
    side: Existing,
    wanted: &Value,
    from_engine: &Value,
    ignored: &Ignored,
    options: &Options,
) -> Result<Kept, Failure> {
    let options = ignored.added_to(options.clone().sides(if side == Existing::Outputs {
        Sides::OutputsToInputs
    } else {
        Sides::Alike
    }));
    let kept = keep_elements(existing, wanted, &options).map_err(|_| Failure::TooLarge)?;
    let with_elements = kept.value.clone();
    let mut kept = keep_fields(existing, kept, &options).map_err(|_| Failure::TooLarge)?;
    kept.value =
        build(|out| settle(out, kept.value.view(), with_elements.view(), side, &Position::root(&options)))?;
    // An element that both sides have may have lost the program's mark.
    if options.has_selections() {
        kept.value = with_secrets_of(&kept.value, wanted)?;
    }
    kept.value = with_positional(kept.value, from_engine, ignored)?;
    if !diff(&kept.value, wanted, &Options::new()).changes().iter().any(is_worth_a_notice) {
        kept.kept = BTreeSet::new();
    }
    Ok(kept)
}

/// Gives the engine the last word on the paths that it handles.
pub(super) fn with_positional(
    mut value: Value,
    from_engine: &Value,
    ignored: &Ignored,
) -> Result<Value, Failure> {
    for path in &ignored.positional {
        let overlaps = ignored
            .followed
            .iter()
            .any(|followed| followed.path.segments().first() == path.segments().first());
        if overlaps {
            value = overlay(&value, from_engine, path)?;
        }
    }
    Ok(value)
}

/// Outputs fill unset fields with empty values, and to keep one of those is no news.
fn is_worth_a_notice(change: &Change) -> bool {
    let is_something = |value: &Value| value.view().kind() != Kind::Null && !is_empty(value.view());
    change.old_value().is_some_and(is_something) || change.new_value().is_some_and(is_something)
}

/// Copies the carried value. What the program calls secret stays so, and outputs take away no input, since
/// they may not echo it.
fn settle(out: &mut Builder, carried: ValueRef<'_>, wanted: ValueRef<'_>, side: Existing, at: &Position<'_>) {
    if wanted.has(Mark::Sensitive) {
        out.mark(Mark::Sensitive);
    }
    let is_on_the_way = at.has_rules() && at.ignored_by().is_none();
    match (carried.kind(), wanted.kind()) {
        _ if !at.has_rules() => out.value(carried),
        (Kind::Object, Kind::Object) if is_on_the_way => {
            out.marks_of(carried).begin_object();
            for member in carried.children() {
                let key = member.key();
                match wanted.get(key) {
                    Some(wanted) => settle(out.key(key), member, wanted, side, &at.member(key)),
                    None if member.kind() == Kind::Null => {}
                    None => out.key(key).value(member),
                }
            }
            // A map is echoed whole, so there a missing entry is really gone.
            let is_map = at.schema().is_some_and(|schema| schema.shape() == Shape::Map);
            if side == Existing::Outputs && !is_map {
                for member in wanted.children().filter(|member| carried.get(member.key()).is_none()) {
                    out.key(member.key()).value(member);
                }
            }
            out.end();
        }
        (Kind::Array, Kind::Array) if is_on_the_way => {
            let alignment = at.align(wanted, wanted);
            let mut elements = wanted.children().enumerate();
            out.map(carried, |out, element| match elements.next() {
                Some((index, wanted)) => {
                    settle(out, element, wanted, side, &alignment.position(Some(index), Some(index)));
                }
                None => out.value(element),
            });
        }
        _ if side == Existing::Outputs && is_unset(Some(carried)) => out.value(wanted),
        _ if wanted.contains(Mark::Sensitive) => out.mark(Mark::Sensitive).value(carried),
        _ => out.value(carried),
    }
}
