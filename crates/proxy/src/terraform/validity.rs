//! The engine's check that a plan keeps to the configuration.
//!
//! A kept value breaks it wherever the engine compares by index and the elements have moved. setwise then
//! turns the engine's check off for that resource, and makes this one against the configuration that the
//! provider was given.

use setwise_model::{Field, Form, Kind, SchemaRef, Shape, ValueRef, is_unset};

use super::sameness::{are_same, counterpart};

/// The names of the fields that lead to a fault, innermost first. They come from the schema alone.
#[derive(Debug, Default)]
pub(super) struct Fault(Vec<String>);

impl Fault {
    pub(super) fn path(&self) -> String {
        let Self(names) = self;
        names.iter().rev().map(String::as_str).collect::<Vec<_>>().join(".")
    }

    fn inside(mut self, name: &str) -> Self {
        let Self(names) = &mut self;
        names.push(name.to_owned());
        self
    }
}

#[derive(Clone, Copy)]
pub(super) struct Planned<'v> {
    pub(super) prior: Option<ValueRef<'v>>,
    pub(super) config: ValueRef<'v>,
    pub(super) planned: ValueRef<'v>,
}

/// Checks a resource, or a block or nested attribute of the given form.
pub(super) fn check(schema: SchemaRef<'_>, form: Form, values: Planned<'_>) -> Result<(), Fault> {
    let Planned { prior, config, planned } = values;
    if are_same(schema, config, planned) {
        return Ok(());
    }
    // So what is absent stays absent, what is there stays there, and only an unknown is planned as unknown.
    require(config.kind() == planned.kind())?;
    if schema.shape() == Shape::Object {
        for field in schema.fields() {
            let name = field.name();
            let (Some(config), Some(planned)) = (config.get(name), planned.get(name)) else {
                return Err(Fault::default().inside(name));
            };
            let prior = prior.and_then(|prior| prior.get(name));
            check_field(field, Planned { prior, config, planned }).map_err(|fault| fault.inside(name))?;
        }
        return Ok(());
    }
    let has_same_length = config.children().len() == planned.children().len();
    match (schema.shape(), schema.element()) {
        // The engine cannot tell which element of a set is which, so it checks little.
        (Shape::Set, _) if form == Form::Block => {
            require(planned.children().all(|block| block.kind() != Kind::Unknown))
        }
        (Shape::Set, _) => {
            require(has_same_length || config.contains_unknown() || planned.contains_unknown())
        }
        (Shape::List | Shape::Map, Some(element)) => {
            require(has_same_length)?;
            for (index, planned) in planned.children().enumerate() {
                let config = counterpart(Some(config), planned, index).ok_or_else(Fault::default)?;
                check(element, form, Planned { prior: counterpart(prior, planned, index), config, planned })?;
            }
            Ok(())
        }
        _ => Err(Fault::default()),
    }
}

fn check_field(field: Field<'_>, values: Planned<'_>) -> Result<(), Fault> {
    let Planned { prior, config, planned } = values;
    if field.form() == Form::Block && !(field.is_computed() && config.kind() == Kind::Null) {
        return check(field.schema(), field.form(), values);
    }
    if field.is_write_only() {
        return require(planned.kind() == Kind::Null);
    }
    if config.kind() == Kind::Null {
        return require(field.is_computed() || planned.kind() == Kind::Null);
    }
    // A provider may keep the prior value, to say that the configured one means the same.
    let keeps_prior = !is_unset(prior) && prior.is_some_and(|prior| are_same(field.schema(), prior, planned));
    if keeps_prior || field.is_computed_only() {
        return Ok(());
    }
    match field.form() {
        Form::Plain => require(are_same(field.schema(), config, planned)),
        Form::Nested | Form::Block => check(field.schema(), field.form(), values),
    }
}

fn require(condition: bool) -> Result<(), Fault> {
    if condition { Ok(()) } else { Err(Fault::default()) }
}
