//! The report for a comment on a pull request.

mod limits;
mod page;

use crate::Report;
use crate::escape::code;
use crate::outline;
use crate::sentences::{Phrasing, sentences};
use crate::summary::Summary;
use limits::Limits;
use page::Page;

impl Report {
    /// The report as GitHub-flavoured Markdown of at most `max_size` bytes, and so characters.
    ///
    /// To fit, it drops what was set aside, the ends of long lines, then the details of drift, creations,
    /// updates and replacements, then entries, then the summaries of single plans, and deletions and
    /// replacements last. It always says what it dropped.
    pub fn markdown(&self, max_size: usize) -> String {
        let sections = outline::sections(self, self.explain);
        let summary = Summary::as_shown(self, outline::swaps(&sections));
        let sentences = sentences(&summary, self, &Phrasing::new(self, code));
        let render = |limits: Limits| Page::new(limits).write(&sections, &summary, &sentences);
        if let Some(page) = limits::widest_that_fits(max_size, render) {
            return page;
        }
        let state = if self.is_incomplete() { "The run failed. " } else { "" };
        let Summary { delete, replace, .. } = summary;
        let mut last_resort =
            format!("{state}{delete} to delete, {replace} to replace. All else was dropped to fit.\n");
        last_resort.truncate(max_size);
        last_resort
    }
}
