//! Two different strings: another spelling, two documents, or simply a change.

use setwise_match::{Both, Side, Slot};
use setwise_model::{Origin, Value, ValueRef, functions};

use super::finding::{Finding, Verdict};
use super::walker::Walker;
use super::yaml;
use crate::change::Step;
use crate::encoded::decode_embedded_text;
use crate::secrets::{holders, is_withheld};
use crate::{Hint, Position, Reason};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Syntax {
    Json,
    Yaml,
}

/// What a walk through two documents found.
struct Inside {
    /// The findings that no rule set aside.
    changes: Vec<Finding>,
    /// Whether a rule set anything aside.
    has_noise: bool,
    /// Whether members stood in another order, or a number had other digits.
    is_respelled: bool,
}

impl Walker<'_> {
    pub(super) fn text(&mut self, old: ValueRef<'_>, new: ValueRef<'_>, at: &Position<'_>) {
        let texts = Both { old, new }.map(|value| value.as_str().unwrap_or_default());
        let (old, new) = (Some(old), Some(new));
        if at.canonical(texts.old) == at.canonical(texts.new) {
            return self.record(Verdict::Aside(Reason::Spelling), old, new, at);
        }
        if let Some(decoded) = decoded_texts(texts)
            && !is_withheld(at)
            && at.depth() < Value::MAX_DEPTH
        {
            return self.decoded(&decoded, old, new, at);
        }
        let Some((syntax, documents)) = documents(texts, at) else {
            return self.record(Verdict::Real, old, new, at);
        };
        if !self.may_show_parts(texts, &documents, at) {
            return self.record(Verdict::Real, old, new, at);
        }
        let inside = self.look_inside(&documents, at);
        let is_read_as_bytes = is_read_as_bytes(new.map_or("", ValueRef::key), at);
        let real = inside.changes.iter().find(|finding| finding.is_real());
        let Some(foremost) = real.or(inside.changes.first()) else {
            let is_spelling = syntax == Syntax::Json && !(inside.is_respelled && is_read_as_bytes);
            return self.same_data(is_spelling, old, new, at);
        };
        if inside.is_respelled && (syntax == Syntax::Yaml || is_read_as_bytes) {
            // The data does not tell all that changed, so the lines are the better report.
            return self.record(Verdict::Real, old, new, at);
        }
        if is_withheld(at) {
            // The keys inside a string that may be secret must not show in a path.
            return self.record(foremost.verdict.clone(), old, new, at);
        }
        let start = self.outcome.findings.len();
        self.outcome.findings.extend(inside.changes);
        self.unwind(start, || Step::Document);
        // Whatever was set aside inside is one difference in spelling.
        if inside.has_noise || inside.is_respelled {
            self.record(Verdict::Aside(Reason::Spelling), old, new, at);
        }
    }

    /// Two texts in base64. The service gets the bytes, so nothing in them is mere spelling.
    fn decoded(
        &mut self,
        decoded: &Both<Value>,
        old: Option<ValueRef<'_>>,
        new: Option<ValueRef<'_>>,
        at: &Position<'_>,
    ) {
        let mut inside = self.look_inside(decoded, &at.decoded());
        if inside.changes.is_empty() {
            return self.same_data(false, old, new, at);
        }
        for finding in &mut inside.changes {
            finding.change.is_decoded = true;
        }
        let start = self.outcome.findings.len();
        self.outcome.findings.extend(inside.changes);
        self.unwind(start, || Step::Document);
        if inside.has_noise || inside.is_respelled {
            self.record(Verdict::Aside(Reason::Spelling), old, new, at);
        }
    }

    /// Whether the secrets in two texts would still be found, and so hidden, in the parts of their documents.
    fn may_show_parts(&self, texts: Both<&str>, documents: &Both<Value>, at: &Position<'_>) -> bool {
        let stay_whole = |side| self.walk.secrets.stay_whole_in(texts[side], &documents[side]);
        self.is_hidden() || at.options().detail().show_sensitive || Side::BOTH.into_iter().all(stay_whole)
    }

    /// Walks two documents, and takes what that finds out of the outcome again.
    fn look_inside(&mut self, documents: &Both<Value>, at: &Position<'_>) -> Inside {
        let start = self.outcome.findings.len();
        let outer_tally = self.outcome.unlisted;
        let outer_respelling = std::mem::take(&mut self.saw_respelling);
        self.value(Some(documents.old.view()), Some(documents.new.view()), &at.document());

        let mut changes = self.outcome.findings.split_off(start);
        let found = changes.len();
        changes.retain(|finding| !matches!(finding.verdict, Verdict::Aside(_)));
        let has_noise = changes.len() < found || self.outcome.unlisted != outer_tally;
        self.outcome.unlisted = outer_tally;
        let is_respelled = std::mem::replace(&mut self.saw_respelling, outer_respelling);
        Inside { changes, has_noise, is_respelled }
    }

    /// Two texts of the same data. What `is_spelling` is set aside, unless it may be why an update is planned.
    fn same_data(
        &mut self,
        is_spelling: bool,
        old: Option<ValueRef<'_>>,
        new: Option<ValueRef<'_>>,
        at: &Position<'_>,
    ) {
        let is_catalogued = at.schema().is_some_and(|schema| schema.document().is_some());
        // Against outputs, the other spelling is the provider's, and nobody's edit.
        let may_be_cause = self.seeks_cause() && !is_catalogued && !at.options().is_outputs_to_inputs();
        if is_spelling && !at.options().is_strict() && !may_be_cause {
            return self.record(Verdict::Aside(Reason::Spelling), old, new, at);
        }
        let start = self.outcome.findings.len();
        self.record(Verdict::Real, old, new, at);
        if let Some(finding) = self.outcome.findings.get_mut(start)
            && !is_withheld(at)
        {
            finding.change.hint = Some(Hint::SameData);
        }
    }
}

/// Whether a string goes to a program as it is, so that the order of its keys may matter: it stands in plain
/// data or in a map, and no service is known to read it.
fn is_read_as_bytes(key: &str, at: &Position<'_>) -> bool {
    // A service reads the fields of its own schema, but for the value of a variable, which it hands on. A
    // template's function, with its arguments, stands for such a field.
    let is_for_service =
        at.field().is_some() && !key.eq_ignore_ascii_case("value") || functions::is_name(key, true);
    let is_argument =
        key.is_empty() && at.schema().is_none() && at.options().semantics().origin == Origin::Document;
    let is_plain = matches!(at.options().semantics().origin, Origin::Unknown | Origin::Document);
    // An element counts as its field does where nothing describes it, or where the provider has written it.
    let is_like_field = key.is_empty() && (at.schema().is_none() || at.options().is_outputs_to_inputs());
    let is_entry = matches!(at.slot(), Slot::Data) && at.depth() > 0 && !is_like_field;
    (is_plain || is_entry)
        && !is_for_service
        && !is_argument
        && at.schema().is_none_or(|schema| schema.document().is_none())
}

/// The documents that two strings hold, if they can be compared as data.
fn documents(texts: Both<&str>, at: &Position<'_>) -> Option<(Syntax, Both<Value>)> {
    let (syntax, documents) = match json_documents(texts) {
        Some(documents) => (Syntax::Json, documents),
        None => (Syntax::Yaml, yaml::documents(texts, at.options())?),
    };
    if !at.has_room_for(&documents.old) || !at.has_room_for(&documents.new) {
        return None;
    }
    Some((syntax, documents.map(|document| holders::marked(&document))))
}

fn decoded_texts(texts: Both<&str>) -> Option<Both<Value>> {
    let (old, new) = (decode_embedded_text(texts.old)?, decode_embedded_text(texts.new)?);
    Some(Both { old, new }.map(|text| Value::from(text.as_str())))
}

fn json_documents(texts: Both<&str>) -> Option<Both<Value>> {
    Some(Both { old: Value::from_embedded_json(texts.old)?, new: Value::from_embedded_json(texts.new)? })
}
