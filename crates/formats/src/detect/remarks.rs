//! What the lines around the plans of a log say about units, changes and failures.

use setwise_model::{Action, Plan};

use super::log::{Found, Log, is_runner_command};
use super::prefixed::{unit_name, without_colours};
use super::signatures::Content;
use crate::codec::json::Span;

/// Terragrunt's level for an error, in its formats `pretty`, `key-value` and `bare`.
const ERROR_LEVELS: [&str; 3] = ["ERROR ", "level=error", "ERRO["];
/// It logs what Terraform warns of at that level too, so only these words show a failure.
const FAILURES: [&str; 6] = [
    "Run failed",
    "error occurred",
    "errors occurred",
    "invocation failed",
    "finished with an error",
    "Unable to determine underlying exit code",
];
/// These start the list of units, where it has a heading.
const LIST_HEADINGS: [&str; 3] = [
    "will be processed in the following order",
    "Unit queue will be processed",
    "The following units will be run",
];
/// These stand before a name in that list.
const BULLETS: [&str; 2] = ["- Unit ", "- Module "];
const BRANCHES: [&str; 3] = ["├── ", "╰── ", "└── "];

pub(super) enum Remark {
    ListStarts,
    Unit(String),
    /// The next of the log's plans stands here.
    Plan,
    /// Terraform tells of changes, in its text or its own log.
    Changes {
        unit: Option<String>,
        counts: Option<Counts>,
    },
    /// Terraform reports an error.
    Error,
    UnitFailed,
}

pub(super) struct Placed {
    pub(super) remark: Remark,
    pub(super) offset: usize,
}

/// The figures of "Plan: 1 to add, 0 to change, 2 to destroy."
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Counts {
    add: usize,
    change: usize,
    destroy: usize,
}

impl Counts {
    pub(super) fn of(plan: &Plan) -> Self {
        let mut counts = Self::default();
        for change in plan.changes.iter().filter(|change| !change.resource.is_output && !change.deferred) {
            let destroys_old = change.action == Action::Replace && !change.forgets_old;
            counts.add += usize::from(matches!(change.action, Action::Create | Action::Replace));
            counts.change += usize::from(change.action == Action::Update);
            counts.destroy += usize::from(change.action == Action::Delete || destroys_old);
        }
        counts
    }

    fn parse(summary: &str) -> Option<Self> {
        let before = |words| {
            let (start, _) = summary.split_once(words)?;
            start.rsplit(' ').next()?.parse().ok()
        };
        Some(Self { add: before(" to add")?, change: before(" to change")?, destroy: before(" to destroy")? })
    }
}

/// The remarks of a log, in its order.
pub(super) fn of(log: &Log<'_>) -> Vec<Placed> {
    let mut reader = RemarkReader::default();
    let whole = Span::whole(log.text);
    let mut start = 0;
    for found in &log.objects {
        let Span { text, offset } = found.object.span;
        reader.read_text(whole.part(&log.text[start..offset]));
        reader.read_object(found);
        start = offset + text.len();
    }
    reader.read_text(whole.part(&log.text[start..]));
    reader.remarks
}

/// The part of Terragrunt's output that a line is in.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Section {
    #[default]
    Other,
    /// A list of units with no heading. A blank line ends it.
    BareList,
    /// A list of units under a heading, perhaps in groups or as a tree.
    HeadedList,
    RunSummary,
}

#[derive(Default)]
struct RemarkReader {
    remarks: Vec<Placed>,
    section: Section,
    offset: usize,
}

impl RemarkReader {
    fn note(&mut self, remark: Remark) {
        self.remarks.push(Placed { remark, offset: self.offset });
    }

    fn read_text(&mut self, text: Span<'_>) {
        for line in text.text.lines().filter(|line| !is_runner_command(line)) {
            self.offset = text.part(line).offset;
            self.read_line(&without_colours(line));
        }
    }

    fn read_object(&mut self, found: &Found<'_>) {
        self.offset = found.object.span.offset;
        self.section = Section::Other;
        let text = |key| found.object.read::<String>(key).unwrap_or_default();
        match found.content {
            Content::File(kind) if kind.is_plan() => self.note(Remark::Plan),
            Content::TerraformLogLine if found.object.span.text.contains("\"planned_change\"") => {
                self.note(Remark::Changes { unit: unit_of(found.prefix), counts: None });
            }
            Content::TerraformLogLine if text("@level") == "error" => self.note(Remark::Error),
            // Terragrunt's format `json` has the same parts as its format `key-value`.
            Content::OtherLogLine => {
                let level = text("level");
                let unit = text("working-dir");
                for line in without_colours(&text("msg")).lines() {
                    self.read_line(&format!("level={level} prefix={unit} msg={line}"));
                }
            }
            _ => {}
        }
    }

    fn read_line(&mut self, line: &str) {
        if self.read_unit_list(line) {
            return;
        }
        if line.contains(" Run Summary ") {
            self.section = Section::RunSummary;
        }
        if self.is_failure(line) {
            self.note(Remark::UnitFailed);
        } else if is_terraform_error(line) {
            self.note(Remark::Error);
        } else if let Some((prefix, summary)) = line.split_once("Plan: ")
            && summary.contains(" to destroy")
            && Counts::parse(summary) != Some(Counts::default())
        {
            self.note(Remark::Changes { unit: unit_of(prefix), counts: Counts::parse(summary) });
        }
    }

    /// Whether the line belongs to a list of units.
    fn read_unit_list(&mut self, line: &str) -> bool {
        let has_heading = LIST_HEADINGS.iter().any(|heading| line.contains(heading));
        let bullet = BULLETS.iter().find_map(|bullet| line.split_once(bullet));
        let is_listing = matches!(self.section, Section::BareList | Section::HeadedList);
        if (has_heading || bullet.is_some() && !is_listing) && is_terragrunts_information(line) {
            self.section = if has_heading { Section::HeadedList } else { Section::BareList };
            self.note(Remark::ListStarts);
        } else if !is_listing {
            return false;
        }
        if let Some((_, name)) = bullet.or_else(|| BRANCHES.iter().find_map(|branch| line.split_once(branch)))
        {
            self.note(Remark::Unit(name.trim().to_owned()));
            return true;
        }
        // Between the names stand blank lines, the root of a tree, or "Group 2".
        let last_word = line.rsplit([' ', '=']).next().unwrap_or_default();
        let is_filler = has_heading || matches!(last_word, "" | ".") || line.contains("Group ");
        if self.section == Section::HeadedList && is_filler {
            return true;
        }
        self.section = Section::Other;
        false
    }

    fn is_failure(&self, line: &str) -> bool {
        if self.section == Section::RunSummary
            && let Some((_, count)) =
                line.split_once("  Failed ").or_else(|| line.split_once("  Early Exits "))
        {
            return count.trim().trim_matches(['(', ')']).parse::<usize>().is_ok_and(|count| count > 0);
        }
        if is_plan_text(line) {
            return false;
        }
        let is_error = ERROR_LEVELS.iter().any(|level| line.contains(level));
        is_error && FAILURES.iter().any(|failure| line.contains(failure))
            || line.contains("* Failed to execute \"")
            || line.contains("did not run due to a failure")
    }
}

fn is_terragrunts_information(line: &str) -> bool {
    !is_plan_text(line) && ["INFO", "level=info"].iter().any(|level| line.contains(level))
}

/// Whether Terraform prints the line as part of a plan, where a value may have any words.
fn is_plan_text(line: &str) -> bool {
    line.contains("STDOUT") || line.contains("level=stdout") || line.starts_with("    ")
}

fn is_terraform_error(line: &str) -> bool {
    !is_plan_text(line)
        && (line.contains("│ Error: ") || line.contains("Error: Failed to read the given file"))
}

/// The unit that a prefix names. Other wrappers have times and levels in brackets, which name no unit.
fn unit_of(prefix: &str) -> Option<String> {
    let name = unit_name(prefix).filter(|name| !name.is_empty())?;
    let is_time_or_level = name.contains(':') || ["INFO", "DEBUG", "WARN"].contains(&name.as_str());
    if is_time_or_level { None } else { Some(name) }
}
