//! Carrying between the JSON or YAML documents that two strings hold.

use setwise_match::Position;
use setwise_model::{Builder, Mark, Value, ValueRef};

use super::place::{Place, Step};
use super::{Merge, Outcome};
use crate::SkipReason;

impl Merge {
    /// The new string is written again only if something in it changes.
    pub(super) fn document(
        &mut self,
        old: ValueRef<'_>,
        new: ValueRef<'_>,
        at: &Position<'_>,
        place: &Place<'_>,
    ) -> Outcome {
        let old_text = old.as_str().unwrap_or_default();
        let new_text = new.as_str().unwrap_or_default();
        let Some(old_document) = at.embedded(old_text) else {
            // It may be a document that a mask has broken, or YAML for which the options have no reader.
            if old.has(Mark::PartlyMasked) || old_text.trim().contains('\n') {
                self.skip(SkipReason::Opaque, None, place);
            }
            return Ok(None);
        };
        let Some(new_document) = at.embedded(new_text) else {
            self.skip_stranded(SkipReason::Opaque, old, at, place, place);
            return Ok(None);
        };

        let mut trial = Self::default();
        let inside = place.step(Step::Document);
        let Some(changed) = trial.value(old_document.view(), new_document.view(), &at.document(), &inside)?
        else {
            self.adopt(trial);
            return Ok(None);
        };
        let rule = trial.carries.first().map(|carry| &carry.rule);
        // Inside the string, nothing tells the masked parts from the others.
        if old.has(Mark::PartlyMasked) {
            self.skip(SkipReason::Masked, rule, place);
            return Ok(None);
        }
        let Some(text) = rewrite(old_text, new_text, &changed, at) else {
            self.skip(SkipReason::Opaque, rule, place);
            return Ok(None);
        };
        self.adopt(trial);

        let mut builder = Builder::new();
        if place.leaves_a_secret() {
            builder.mark(Mark::Sensitive);
        }
        builder.marks_of(new).string(&text);
        builder.finish().map(Some)
    }
}

/// The text of `changed` in the manner of the new string, if it can be written so.
#[cfg_attr(not(feature = "yaml"), expect(unused_variables))]
fn rewrite(old: &str, new: &str, changed: &Value, at: &Position<'_>) -> Option<String> {
    if Value::from_embedded_json(new).is_some() {
        let content = new.trim_ascii_end();
        let json =
            if content.contains('\n') { changed.view().reveal_pretty() } else { changed.view().reveal() };
        return Some(json + &new[content.len()..]);
    }
    #[cfg(feature = "yaml")]
    // In a string, comments can matter, as `#cloud-config` does, and the engine shows any other layout as a diff.
    if let Some(text) = setwise_formats::codec::yaml::edit(new, changed.view(), Some(old))
        && at.embedded(&text).as_ref() == Some(changed)
    {
        return Some(text);
    }
    None
}
