//! Shows a report in the place of the engine's listing, asks, and applies what it has shown.
//!
//! This is a layer above the proxy. It makes two ordinary runs of one command: the first saves a plan in a private
//! folder, and the second applies that file.

mod interception;
mod listing;
mod pulumi;
mod question;
mod terraform;
mod variable_files;
mod violations;

use std::io::{self, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use crate::{Proposal, Reporter, Run, RunError};

/// Makes the report, and takes warnings.
struct Audience<'a> {
    report: &'a mut Reporter<'a>,
    warn: &'a mut dyn FnMut(&str),
}

pub(crate) async fn run<'a>(
    run: Run,
    report: &'a mut Reporter<'a>,
    warn: &'a mut dyn FnMut(&str),
) -> Result<ExitStatus, RunError> {
    let audience = Audience { report, warn };
    if run.is_pulumi() { pulumi::review(run, audience).await } else { terraform::review(run, audience).await }
}

impl Audience<'_> {
    /// `None`, with a warning, if the plan cannot be read. The engine's own listing must then stand in.
    fn report_on(&mut self, proposal: &Proposal) -> Option<String> {
        let report = (self.report)(proposal);
        report
            .inspect_err(|cause| {
                (self.warn)(&format!("there is no report, so this is the engine's listing: {cause}"))
            })
            .ok()
    }
}

/// Nobody approves what could not be shown, so a failed write is an error.
fn show(text: &[u8]) -> Result<(), RunError> {
    let mut stdout = io::stdout().lock();
    stdout
        .write_all(text)
        .and_then(|()| stdout.flush())
        .map_err(|cause| RunError::system("show the plan", cause))
}

fn unseen(cause: io::Error) -> RunError {
    RunError::system("read the engine's output", cause)
}

fn exited(code: i32) -> ExitStatus {
    ExitStatus::from_raw(code << 8)
}
