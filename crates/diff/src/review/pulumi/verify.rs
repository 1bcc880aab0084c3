//! What verify must know of Pulumi: planned inputs are held against outputs, and secrets are masked, and
//! options such as `protect` stand beside the values.

use foldhash::HashSet;
use setwise_model::{Action, Record, ResourceChange};

use super::{Claims, record};
use crate::review::note::Note;
use crate::walk::{Outcome, Verdict};

/// Two masks look alike, but the later provider may call one changed that the first did not.
pub(in crate::review) fn report_newly_claimed_secrets(
    outcome: &mut Outcome,
    planned: &ResourceChange,
    later: &ResourceChange,
) {
    let (approved, claimed) = (Claims::new(&planned.pulumi.claims), Claims::new(&later.pulumi.claims));
    for finding in &mut outcome.findings {
        if finding.verdict == Verdict::Unreadable
            && claimed.name(&finding.change)
            && !approved.name(&finding.change)
        {
            finding.verdict = Verdict::Real;
        }
    }
}

/// Adds the contradictions that only an export's inputs show. Its outputs cannot show a block that they lose anyway.
pub(in crate::review) fn add_those_of_inputs(of_outputs: &mut Outcome, of_inputs: Outcome) {
    let real = of_outputs.findings.iter().filter(|finding| finding.is_real());
    let known: HashSet<_> = real.map(|finding| finding.change.path_text()).collect();
    for finding in of_inputs.findings {
        if finding.is_real() && !known.contains(&finding.change.path_text()) {
            of_outputs.findings.push(finding);
        }
    }
}

/// The first option that a later step sets otherwise than the approved one. A preview leaves out the steps that
/// change nothing, so with no approved step the option was to stay as it is.
pub(in crate::review) fn unapproved_option(planned: &ResourceChange, later: &ResourceChange) -> Option<Note> {
    let approved = planned.resource.record.as_deref().or(later.pulumi.old_record.as_deref())?;
    record::changed_options(approved, later.resource.record.as_deref()?).into_iter().next()
}

/// The first thing in an export's record that says that the step did not end as planned.
pub(in crate::review) fn unplanned_in_export(planned: &ResourceChange, stored: &Record) -> Option<Note> {
    if stored.has_init_errors && planned.action != Action::NoOp {
        return Some(Note::OptionChanged { name: "initErrors", is_on: true });
    }
    record::changed_options(planned.resource.record.as_deref()?, stored).into_iter().next()
}

/// The id of the object that a step starts from.
pub(in crate::review) fn old_id(step: &ResourceChange) -> Option<&str> {
    step.pulumi.old_record.as_ref()?.id.as_deref()
}
