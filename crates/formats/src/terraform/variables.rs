//! The values of sensitive variables, in the root module and in those that it calls.
//!
//! No expression is evaluated. A value is followed as far as it is a constant, or is handed down unchanged.

use std::collections::{BTreeMap, HashMap};

use setwise_model::Value;

use super::secrets;
use crate::error::ReadError;

/// The modules of a configuration, by the names of the calls that lead to them: `""`, `"net"`, `"net.vpc"`.
/// A module sorts before those that it calls.
pub(super) type Modules = BTreeMap<String, Module>;

#[derive(Default)]
pub(super) struct Module {
    pub(super) variables: BTreeMap<String, Variable>,
    /// What the call of this module passes to each variable.
    pub(super) arguments: HashMap<String, Argument>,
}

#[derive(Default)]
pub(super) struct Variable {
    pub(super) is_sensitive: bool,
    pub(super) default: Option<Value>,
}

pub(super) enum Argument {
    Constant(Value),
    /// A variable of the calling module, and the keys that lead to a part of it.
    Variable(Vec<String>),
    Other,
}

pub(super) fn child_key(parent: &str, call: &str) -> String {
    if parent.is_empty() { call.to_owned() } else { format!("{parent}.{call}") }
}

/// Adds the value of each sensitive variable. The arguments of the root module are the plan's variables.
pub(super) fn collect_secrets(modules: &Modules, found: &mut Vec<Value>) -> Result<(), ReadError> {
    let mut values: HashMap<(&str, &str), Value> = HashMap::new();
    for (key, module) in modules {
        let caller = key.rsplit_once('.').map_or("", |(caller, _)| caller);
        for (name, variable) in &module.variables {
            let value = match module.arguments.get(name) {
                None => variable.default.clone(),
                Some(Argument::Constant(value)) => Some(value.clone()),
                Some(Argument::Variable(path)) => path.split_first().and_then(|(name, keys)| {
                    let whole = values.get(&(caller, name.as_str()))?.view();
                    Some(keys.iter().try_fold(whole, |part, key| part.get(key))?.to_value())
                }),
                Some(Argument::Other) => None,
            };
            let Some(value) = value else { continue };
            if variable.is_sensitive {
                secrets::add(value.view(), found)?;
            }
            values.insert((key, name), value);
        }
    }
    Ok(())
}
