//! The one test for whether a string holds a document.

use setwise_model::Value;

use crate::{Options, Position};

impl Options {
    /// The JSON or YAML object or array that a string holds. YAML needs a reader, and a line break:
    /// on one line, any sentence with a colon would pass for a map.
    pub fn embedded(&self, text: &str) -> Option<Value> {
        Value::from_embedded_json(text).or_else(|| self.embedded_yaml(text))
    }

    /// Like [`Options::embedded`], for YAML alone.
    pub fn embedded_yaml(&self, text: &str) -> Option<Value> {
        let read = self.yaml?;
        if !text.contains('\n') {
            return None;
        }
        read(text).filter(|document| document.view().is_container())
    }
}

impl Position<'_> {
    /// The JSON or YAML document that a string here holds, if a comparison would look into it.
    /// [`Position::document`] is its position.
    pub fn embedded(&self, text: &str) -> Option<Value> {
        self.options.embedded(text).filter(|document| self.has_room_for(document))
    }
}
