//! The question before an apply.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::os::fd::AsFd;

use tokio::task::spawn_blocking;

use super::show;
use crate::RunError;
use crate::process::Signals;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Answer {
    Yes,
    /// The engine's own listing is wanted first.
    Show,
    /// Any other answer, the end of the input, or a request to stop.
    No,
}

pub(super) async fn ask(question: &str, signals: &mut Signals) -> Result<Answer, RunError> {
    show(
        format!(
            "\n{question} Only 'yes' approves, and 'show' prints the engine's listing.\n  Enter a value: "
        )
        .as_bytes(),
    )?;
    let line = tokio::select! {
        biased;
        _ = signals.ended() => None,
        line = spawn_blocking(read_line) => line.ok().and_then(Result::ok),
    };
    show(b"\n")?;
    Ok(match line.as_deref().map(str::trim) {
        Some("yes") => Answer::Yes,
        Some("show") => Answer::Show,
        _ => Answer::No,
    })
}

/// Takes no byte past the line, since the rest of the input is the engine's.
fn read_line() -> io::Result<String> {
    let mut line = String::new();
    BufReader::with_capacity(1, File::from(io::stdin().as_fd().try_clone_to_owned()?))
        .read_line(&mut line)?;
    Ok(line)
}
