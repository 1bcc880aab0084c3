//! Takes the listing out of what `plan` prints, while its progress and its questions go through as they come.
//!
//! Before its warnings, the engine indents every line that has a user's text, so only its own sentences start in the
//! first column. If one of them is not known here, the listing shows beside the report, and nothing is lost.

use std::io::{self, Read, Write};

use anstream::adapter::strip_bytes;

use super::interception::{END, next};
use crate::terraform::KEPT;

/// How a listing starts, once the engine's name is taken off.
const LISTING_STARTS: [&str; 8] = [
    "used the selected providers",
    "will perform the following actions",
    "will invoke the following action",
    "planned the following actions",
    "Note: Objects have changed outside",
    "Note: This is a partial plan",
    "Changes to Outputs:",
    NO_CHANGES,
];
const NO_CHANGES: &str = "No changes.";
const ENGINE_NAMES: [&str; 2] = ["Terraform ", "OpenTofu "];
/// How the warnings start, and what else may follow a listing.
const REMARK_STARTS: [&str; 4] = ["Warning: ", "Warnings:", "Error: ", "Releasing state lock"];
/// The paragraphs on a saved plan start so, each below a ruler.
const SAVED: &str = "Saved the plan to: ";
const RULER: &str = "───";
/// With colours, a warning stands in a box.
const BOX_TOP: &str = "╷";
const BOX_SIDE: &str = "│ ";

/// What was held back.
#[derive(Debug, Default)]
pub(super) struct Held {
    /// With the notices of kept values, which the report has in its own way.
    pub(super) listing: Vec<u8>,
    /// The warnings, and all else that follows the listing.
    pub(super) remarks: Vec<u8>,
    /// The advice on how to apply the saved plan.
    pub(super) advice: Vec<u8>,
    pub(super) says_no_changes: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Part {
    #[default]
    Progress,
    Listing,
    Remarks,
    Advice,
}

#[derive(Default)]
struct Sorter {
    part: Part,
    held: Held,
    /// The current line, and how much of it has been shown.
    line: Vec<u8>,
    shown: usize,
    /// A ruler, or the top of a box, belongs to the part that follows it.
    ruler: Vec<u8>,
}

/// Sorts all that the engine prints.
pub(super) fn sort(output: impl Read, screen: impl Write) -> io::Result<Held> {
    Sorter::default().sort(output, screen)
}

impl Sorter {
    fn sort(mut self, mut output: impl Read, mut screen: impl Write) -> io::Result<Held> {
        let mut buffer = [0; 8 << 10];
        loop {
            let read = next(&mut output, &mut buffer)?;
            for piece in read.split_inclusive(|&byte| byte == b'\n') {
                self.line.extend_from_slice(piece);
                if self.line.ends_with(END) {
                    self.line.truncate(self.line.len() - END.len());
                    self.shown = self.shown.min(self.line.len());
                    return self.finish(&mut screen);
                } else if self.line.ends_with(b"\n") {
                    self.end_line(&mut screen)?;
                }
            }
            if read.is_empty() {
                return self.finish(&mut screen);
            }
            // A question has no line break, and waits for its answer.
            if self.part == Part::Progress && plain(&self.line).starts_with(' ') && !self.line.contains(&0) {
                screen.write_all(&self.line[self.shown..])?;
                self.shown = self.line.len();
            }
            screen.flush()?;
        }
    }

    fn finish(mut self, screen: &mut impl Write) -> io::Result<Held> {
        self.end_line(screen)?;
        self.held.remarks.append(&mut self.ruler);
        Ok(self.held)
    }

    fn end_line(&mut self, screen: &mut impl Write) -> io::Result<()> {
        let line = std::mem::take(&mut self.line);
        let shown = std::mem::take(&mut self.shown);
        let text = plain(&line);
        let is_blank = text.trim().is_empty();
        if self.part != Part::Progress
            && (text.starts_with(RULER) || text.starts_with(BOX_TOP) || !self.ruler.is_empty() && is_blank)
        {
            self.ruler.extend(line);
            return Ok(());
        }
        let sentence =
            ENGINE_NAMES.iter().chain([&BOX_SIDE]).find_map(|name| text.strip_prefix(name)).unwrap_or(&text);
        let starts_with = |starts: &[&str]| starts.iter().any(|start| sentence.starts_with(start));
        self.held.says_no_changes |= text.starts_with(NO_CHANGES) && self.held.remarks.is_empty();
        self.part = match self.part {
            Part::Progress if starts_with(&LISTING_STARTS) => Part::Listing,
            _ if text.starts_with(SAVED) => Part::Advice,
            Part::Listing | Part::Remarks
                if sentence.strip_prefix("Warning: ").is_some_and(|summary| summary.starts_with(KEPT)) =>
            {
                Part::Listing
            }
            Part::Listing | Part::Advice if starts_with(&REMARK_STARTS) => Part::Remarks,
            part => part,
        };
        let held = match self.part {
            Part::Progress => return screen.write_all(&line[shown..]),
            Part::Listing => &mut self.held.listing,
            Part::Remarks => &mut self.held.remarks,
            Part::Advice => &mut self.held.advice,
        };
        held.append(&mut self.ruler);
        held.extend(line);
        Ok(())
    }
}

/// The line without its colours.
fn plain(line: &[u8]) -> String {
    String::from_utf8_lossy(&strip_bytes(line).into_vec()).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    const PROGRESS: &str =
        "\x1b[1mvar.a\x1b[0m\n  \x1b[1mEnter a value:\x1b[0m \na.b: Refreshing state...\n\n";
    const LISTING: &str = "\x1b[0mOpenTofu used the selected providers to\n  ~ a = <<-EOT\n    Warning: mine\n\nPlan: 1 to add.\n";
    const WARNING: &str = "\x1b[33m╷\x1b[0m\n│ Warning: old\n╵\n";
    const NOTICE: &str = "╷\n│ Warning: setwise keeps existing values (2)\n│ \n╵\n";
    const ADVICE: &str = "\x1b[90m─────\x1b[0m\n\nSaved the plan to: p\n\nTo perform exactly these actions\n";
    const RELEASE: &str = "Releasing state lock.\n";

    /// Gives one byte at a time.
    struct Trickle<'b>(&'b [u8]);

    impl Read for Trickle<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.0.read(&mut buffer[..1])
        }
    }

    #[test]
    fn each_part_is_told_from_the_others_however_it_arrives() {
        let output =
            [[PROGRESS, LISTING, WARNING, NOTICE, ADVICE, RELEASE].concat().as_bytes(), END, b"late"]
                .concat();
        let sources: [Box<dyn Read>; 2] = [Box::new(&output[..]), Box::new(Trickle(&output))];
        for source in sources {
            let mut screen = Vec::new();
            let Held { listing, remarks, advice, .. } = sort(source, &mut screen).unwrap();
            let parts = [screen, listing, remarks, advice].map(|part| String::from_utf8(part).unwrap());
            assert_eq!(parts, [PROGRESS, &[LISTING, NOTICE].concat(), &[WARNING, RELEASE].concat(), ADVICE]);
        }
    }

    #[test]
    fn a_warning_cannot_say_that_nothing_changes() {
        let says = |output: &str| sort(output.as_bytes(), io::sink()).unwrap().says_no_changes;
        assert!(says("No changes. All matches.\n\nWarning: old\n"));
        assert!(!says(&format!("{LISTING}\nWarning: Check failed\n\nNo changes. We have a freeze.\n")));
    }

    #[test]
    fn a_question_shows_before_its_line_ends() {
        struct Waiting;
        impl Read for Waiting {
            fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
                Err(io::ErrorKind::WouldBlock.into())
            }
        }
        let mut screen = Vec::new();
        sort(b"var.a\n  Enter a value: ".chain(Waiting), &mut screen).unwrap_err();
        assert_eq!(screen, b"var.a\n  Enter a value: ");
    }
}
