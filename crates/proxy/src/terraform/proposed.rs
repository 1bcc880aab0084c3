//! The value that the engine proposes to a provider: the configuration, with what the provider chose before
//! wherever it leaves a computed attribute out. A changed configuration needs it made again.

use setwise_model::{Builder, Kind, Value, ValueError, ValueRef};

use super::layout::{Field, Form, Layout, counterpart};
use super::pool::Pool;
use crate::logic::{build, is_unset};

pub(super) fn propose(
    layout: &Layout,
    prior: ValueRef<'_>,
    config: ValueRef<'_>,
) -> Result<Value, ValueError> {
    build(|out| write(out, layout, Some(prior), config))
}

fn write(out: &mut Builder, layout: &Layout, prior: Option<ValueRef<'_>>, config: ValueRef<'_>) {
    match layout {
        Layout::Object(fields) => out.map(config, |out, member| match fields.get(member.key()) {
            Some(field) => write_field(out, field, prior.and_then(|prior| prior.get(member.key())), member),
            None => out.value(member),
        }),
        Layout::List(element) => {
            let mut priors = prior.into_iter().flat_map(ValueRef::children);
            out.map(config, |out, child| write(out, element, priors.next(), child));
        }
        Layout::Map(element) => {
            out.map(config, |out, child| {
                write(out, element, prior.and_then(|prior| prior.get(child.key())), child)
            });
        }
        Layout::Set(element) => {
            let mut unused = Pool::new(element, prior.into_iter().flat_map(ValueRef::children));
            out.map(config, |out, child| {
                let found = unused.take(child, |candidate| may_stem_from(element, candidate, child));
                write(out, element, found, child);
            });
        }
        _ => out.value(config),
    }
}

fn write_field(out: &mut Builder, field: &Field, prior: Option<ValueRef<'_>>, config: ValueRef<'_>) {
    if field.is_computed && config.kind() == Kind::Null {
        let Some(prior) = prior else { return out.value(config) };
        // If only a configuration can have made the prior value, the null removes it.
        let was_configured =
            field.is_optional && field.form == Form::Nested && has_configured_part(&field.layout, prior);
        out.value(if was_configured { config } else { prior });
    } else if field.form == Form::Plain {
        out.value(config);
    } else {
        write(out, &field.layout, prior, config);
    }
}

fn has_configured_part(layout: &Layout, value: ValueRef<'_>) -> bool {
    value.children().any(|child| match (layout.field(child.key()), layout.element()) {
        _ if child.kind() == Kind::Null => false,
        (Some(field), _) => {
            !field.is_computed || field.form == Form::Nested && has_configured_part(&field.layout, child)
        }
        (None, Some(element)) => has_configured_part(element, child),
        (None, None) => false,
    })
}

/// Whether `prior` is `config` with computed attributes filled in. This is how the engine recognises an
/// element of a set, and like the engine it does not look into a set inside.
fn may_stem_from(layout: &Layout, prior: ValueRef<'_>, config: ValueRef<'_>) -> bool {
    if layout.are_same(prior, config) {
        return true;
    }
    if matches!(layout, Layout::Set(_)) {
        return false;
    }
    prior.children().enumerate().all(|(index, was)| {
        let Some(configured) = counterpart(Some(config), was, index) else { return false };
        match (layout.field(was.key()), layout.element()) {
            (Some(field), _) if field.form == Form::Plain => {
                let is_filled_in = field.is_computed && is_unset(Some(configured));
                is_filled_in && !matches!(field.layout, Layout::Set(_))
                    || field.layout.are_same(was, configured)
            }
            (Some(field), _) => may_stem_from(&field.layout, was, configured),
            (None, Some(element)) => may_stem_from(element, was, configured),
            (None, None) => false,
        }
    })
}
