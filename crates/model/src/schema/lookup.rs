use std::fmt;
use std::sync::Arc;

use super::Schema;

/// Gives the schemas of types one at a time, as a running provider can. A data source's name starts with `data.`.
#[derive(Clone)]
pub struct SchemaLookup(Arc<LookUp>);

type LookUp = dyn Fn(&str) -> Option<Schema> + Send + Sync;

impl SchemaLookup {
    /// Wraps a function from the name of a type to its schema.
    pub fn new(look_up: impl Fn(&str) -> Option<Schema> + Send + Sync + 'static) -> Self {
        Self(Arc::new(look_up))
    }

    /// The schema of a type, if it knows the type.
    pub fn get(&self, type_name: &str) -> Option<Schema> {
        (self.0)(type_name)
    }
}

impl fmt::Debug for SchemaLookup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SchemaLookup")
    }
}
