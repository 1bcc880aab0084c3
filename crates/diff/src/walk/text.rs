//! Two different strings: another spelling, two documents, or simply a change.

use setwise_model::{Mark, Value, ValueRef};

use super::{Verdict, Walker};
use crate::change::Step;
use crate::equivalence::is_container;
use crate::secrets::is_withheld;
use crate::{Hint, Position, Reason};

impl Walker<'_> {
    pub(super) fn text(&mut self, old: ValueRef<'_>, new: ValueRef<'_>, at: &Position<'_>) {
        let texts = [old, new].map(|value| value.as_str().unwrap_or_default());
        let spelling = Verdict::Aside(Reason::Spelling);
        if at.canonical(texts[0]) == at.canonical(texts[1]) {
            return self.record(spelling, Some(old), Some(new), at);
        }
        let json = both(texts, Value::from_embedded_json);
        let is_json = json.is_some();
        let documents = json.or_else(|| yaml_documents(texts, at.options.yaml?));
        let Some(documents) = documents.filter(|both| both.iter().all(|document| at.has_room_for(document)))
        else {
            return self.record(Verdict::Real, Some(old), Some(new), at);
        };

        let (start, counts) = (self.outcome.findings.len(), self.outcome.unlisted.counts);
        let outer_respelling = std::mem::take(&mut self.saw_respelling);
        self.value(Some(documents[0].view()), Some(documents[1].view()), &at.document());
        // Whatever was set aside inside is one difference in spelling.
        let (changes, noise): (Vec<_>, Vec<_>) =
            self.outcome.findings.drain(start..).partition(|f| !matches!(f.verdict, Verdict::Aside(_)));
        let has_noise =
            std::mem::replace(&mut self.outcome.unlisted.counts, counts) != counts || !noise.is_empty();
        let is_respelled = std::mem::replace(&mut self.saw_respelling, outer_respelling);
        if is_respelled && !is_json && !changes.is_empty() {
            return self.record(Verdict::Real, Some(old), Some(new), at);
        }
        if let Some(first) = changes.iter().find(|f| f.verdict == Verdict::Real).or(changes.first()) {
            // The keys inside a string that may be secret must not show in a path.
            if is_withheld(at) {
                return self.record(first.verdict.clone(), Some(old), Some(new), at);
            }
            self.outcome.findings.extend(changes);
            self.unwind(start, || Step::Document);
            if has_noise || is_respelled {
                self.record(spelling, Some(old), Some(new), at);
            }
            return;
        }
        let is_catalogued = at.schema.is_some_and(|schema| schema.document().is_some());
        let may_be_cause = self.walk.wants_causes && !is_catalogued;
        if is_json && !at.options.strict && !may_be_cause {
            return self.record(spelling, Some(old), Some(new), at);
        }
        self.record(Verdict::Real, Some(old), Some(new), at);
        if let Some(finding) = self.outcome.findings.get_mut(start).filter(|_| !is_withheld(at)) {
            finding.change.hint = Some(Hint::SameData);
        }
    }
}

fn both(texts: [&str; 2], read: impl Fn(&str) -> Option<Value>) -> Option<[Value; 2]> {
    Some([read(texts[0])?, read(texts[1])?])
}

/// Two YAML documents whose data tells all that changed. Otherwise their lines are the better report:
/// a comment such as `#cloud-config` can matter, and so can the quotes around `"no"`.
fn yaml_documents(texts: [&str; 2], read: fn(&str) -> Option<Value>) -> Option<[Value; 2]> {
    let [old, new] = texts.map(comments);
    if !texts.iter().all(|text| text.contains('\n')) || !old.eq(new) {
        return None;
    }
    let documents = both(texts, |text| read(text).filter(|document| is_container(document.view())))?;
    let [old, new] = documents.each_ref().map(|document| {
        let unquoted = document
            .view()
            .descendants()
            .filter(|part| part.has(Mark::Unquoted) || part.has(Mark::UnquotedKey));
        unquoted.map(|part| (part.key(), part.as_str().filter(|_| part.has(Mark::Unquoted))))
    });
    old.eq(new).then_some(())?;
    Some(documents)
}

/// Each comment, with the key of the line that it ends or stands above.
fn comments(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut key = "";
    text.lines().rev().filter_map(move |line| {
        let start = line
            .match_indices('#')
            .map(|found| found.0)
            .find(|&at| at == 0 || line[..at].ends_with([' ', '\t']));
        let (content, comment) = line.split_at(start.unwrap_or(line.len()));
        if !content.trim().is_empty() {
            key = content.split(':').next().unwrap_or_default();
        }
        start.map(|_| (comment, key))
    })
}
