//! What verify must know of Pulumi: planned inputs are held against outputs, and secrets are masked.

use foldhash::HashSet;
use setwise_model::ResourceChange;

use super::Claims;
use crate::walk::{Outcome, Verdict};

/// Two masks look alike, but the later provider may call one changed that the first did not.
pub(in crate::review) fn report_newly_claimed_secrets(
    outcome: &mut Outcome,
    planned: &ResourceChange,
    later: &ResourceChange,
) {
    let (approved, claimed) = (Claims::new(&planned.claims), Claims::new(&later.claims));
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
