//! The value that the engine proposes to a provider: the configuration, with what the provider chose before
//! wherever it leaves a computed attribute out. A changed configuration needs it made again.

use setwise_model::{Builder, Field, Form, Kind, SchemaRef, Shape, Value, ValueError, ValueRef, is_unset};

use super::pool::Pool;
use super::sameness::{are_same, counterpart};
use crate::logic::build;

pub(super) fn propose(
    schema: SchemaRef<'_>,
    prior: ValueRef<'_>,
    config: ValueRef<'_>,
) -> Result<Value, ValueError> {
    build(|out| write(out, schema, Some(prior), config))
}

fn write(out: &mut Builder, schema: SchemaRef<'_>, prior: Option<ValueRef<'_>>, config: ValueRef<'_>) {
    match (schema.shape(), schema.element()) {
        (Shape::Object, _) => out.map(config, |out, member| match schema.field(member.key()) {
            Some(field) => write_field(out, field, prior.and_then(|prior| prior.get(member.key())), member),
            None => out.value(member),
        }),
        (Shape::List, Some(element)) => {
            let mut priors = prior.into_iter().flat_map(ValueRef::children);
            out.map(config, |out, child| write(out, element, priors.next(), child));
        }
        (Shape::Map, Some(element)) => {
            out.map(config, |out, child| {
                write(out, element, prior.and_then(|prior| prior.get(child.key())), child)
            });
        }
        (Shape::Set, Some(element)) => {
            let mut unused = Pool::new(element, prior.into_iter().flat_map(ValueRef::children));
            out.map(config, |out, child| {
                let found = unused.take(child, |candidate| may_stem_from(element, candidate, child));
                write(out, element, found, child);
            });
        }
        _ => out.value(config),
    }
}

fn write_field(out: &mut Builder, field: Field<'_>, prior: Option<ValueRef<'_>>, config: ValueRef<'_>) {
    if field.is_computed() && config.kind() == Kind::Null {
        let Some(prior) = prior else { return out.value(config) };
        // If only a configuration can have made the prior value, the null removes it.
        let was_configured =
            field.is_optional() && field.form() == Form::Nested && has_configured_part(field.schema(), prior);
        out.value(if was_configured { config } else { prior });
    } else if field.form() == Form::Plain {
        out.value(config);
    } else {
        write(out, field.schema(), prior, config);
    }
}

fn has_configured_part(schema: SchemaRef<'_>, value: ValueRef<'_>) -> bool {
    value.children().any(|child| match (schema.field(child.key()), schema.element()) {
        _ if child.kind() == Kind::Null => false,
        (Some(field), _) => {
            !field.is_computed() || field.form() == Form::Nested && has_configured_part(field.schema(), child)
        }
        (None, Some(element)) => has_configured_part(element, child),
        (None, None) => false,
    })
}

/// Whether `prior` is `config` with computed attributes filled in. This is how the engine recognises an
/// element of a set, and like the engine it does not look into a set inside.
fn may_stem_from(schema: SchemaRef<'_>, prior: ValueRef<'_>, config: ValueRef<'_>) -> bool {
    if are_same(schema, prior, config) {
        return true;
    }
    if schema.shape() == Shape::Set {
        return false;
    }
    prior.children().enumerate().all(|(index, was)| {
        let Some(configured) = counterpart(Some(config), was, index) else { return false };
        match (schema.field(was.key()), schema.element()) {
            (Some(field), _) if field.form() == Form::Plain => {
                let is_filled_in = field.is_computed() && is_unset(Some(configured));
                is_filled_in && field.schema().shape() != Shape::Set
                    || are_same(field.schema(), was, configured)
            }
            (Some(field), _) => may_stem_from(field.schema(), was, configured),
            (None, Some(element)) => may_stem_from(element, was, configured),
            (None, None) => false,
        }
    })
}
