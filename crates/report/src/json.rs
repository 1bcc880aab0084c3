//! The JSON report. These types are its contract: fields and values are only ever added.

use std::collections::BTreeMap;
use std::io::{self, Write};

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::{Serialize, Serializer};
use setwise_diff::{Certainty, Diff, ResourceDiff};
use setwise_model::{Action, Kind, Mark, Tool, Value};

use crate::Report;
use crate::escape::{PrintableJson, printable_json};
use crate::indented::{self, Verbatim};
use crate::report::Source;
use crate::summary::Summary;

fn is_false(flag: &bool) -> bool {
    !flag
}

/// What setwise found. Later releases may add fields, and values to those that name a kind.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "setwise report")]
struct File<'r> {
    /// Always 1.
    format_version: u32,
    /// What the plans do, what differs, or what contradicts the plan. For a refresh, its drift.
    resources: Vec<Resource<'r>>,
    /// What ordinary plans found changed outside the tool.
    drift: Vec<Resource<'r>>,
    summary: Summary,
    /// Whether a plan errored, or a run failed or was interrupted.
    errored: bool,
    inputs: Vec<Input<'r>>,
    /// The configuration files in use, with commas between them.
    #[serde(skip_serializing_if = "Option::is_none")]
    config: Option<&'r str>,
}

#[derive(Serialize, JsonSchema)]
struct Input<'r> {
    /// Given if there are several inputs.
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<&'r str>,
    /// `plan`, `refresh`, `comparison` or `verification`. What a `plan` ignores is still applied.
    kind: &'static str,
    /// `complete`, `failed` or `interrupted`.
    status: &'static str,
    /// What bare values were taken for by their content, such as `a WAF web ACL`.
    #[serde(skip_serializing_if = "Option::is_none")]
    read_as: Option<&'r str>,
    /// Given if there are several inputs. What a filter left out is counted only for all of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    summary: Option<Summary>,
}

#[derive(Serialize, JsonSchema)]
struct Resource<'r> {
    /// The Terraform address, the Pulumi URN, `output.NAME`, a Kubernetes object, or empty for two bare values.
    address: &'r str,
    /// The Terraform type, the Pulumi token, or a document's kind. Empty for outputs, and for values of no type.
    r#type: &'r str,
    /// `create`, `update`, `replace`, `delete`, `read`, `forget` or `no-op`.
    action: &'static str,
    /// Which input the entry is from, if there are several.
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<&'r str>,
    /// The key of an old instance that awaits deletion.
    #[serde(skip_serializing_if = "Option::is_none")]
    deposed: Option<&'r str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    previous_address: Option<&'r str>,
    #[serde(skip_serializing_if = "is_false")]
    imported: bool,
    #[serde(skip_serializing_if = "is_false")]
    deferred: bool,
    /// Whether a replacement creates the new object before it destroys the old one.
    #[serde(skip_serializing_if = "is_false")]
    creates_first: bool,
    /// Whether a replacement forgets the old object, and does not destroy it.
    #[serde(skip_serializing_if = "is_false")]
    forgets_old: bool,
    /// In a verification, `delete` or `replace` if the later plan does that and nobody approved it.
    #[serde(skip_serializing_if = "Option::is_none")]
    unapproved: Option<&'static str>,
    /// An update of which nothing real is left.
    #[serde(skip_serializing_if = "is_false")]
    noise_only: bool,
    /// The tool's own word for why it chose the action.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'r str>,
    /// The top-level fields in which something forces the replacement.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    forced_by: &'r [String],
    #[schemars(with = "Vec<Change<'r>>")]
    changes: Changes<'r>,
    /// What is deleted or forgotten, what a data source is to read, or what an action is invoked with.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<serde_json::Value>")]
    values: Option<Shown<'r>>,
    /// The changes to come in fields that the plan has as unknown. They are not counted, and fail no gate.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    forecasts: Vec<Forecast<'r>>,
    /// For a deletion, a created resource that is much like it.
    #[serde(skip_serializing_if = "Option::is_none")]
    successor: Option<Successor<'r>>,
    /// The reason of the `allow` rule that exempts the action from the gate.
    #[serde(skip_serializing_if = "Option::is_none")]
    allowed: Option<&'r str>,
    /// For drift, whether the plan changes this resource, or something that depends on it.
    #[serde(skip_serializing_if = "is_false")]
    bears_on_plan: bool,
    /// How many differences each rule set aside.
    set_aside: BTreeMap<&'static str, usize>,
    /// If the report explains, each of them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    explained: Vec<Explained<'r>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<Note>,
}

#[derive(Serialize, JsonSchema)]
struct Forecast<'r> {
    /// The top-level field.
    field: &'r str,
    /// The address of the data source that makes its new value.
    source: &'r str,
    /// `sure` if the configuration names the data source, and `likely` if it was chosen for its likeness.
    certainty: &'static str,
    #[schemars(with = "Vec<Change<'r>>")]
    changes: Changes<'r>,
}

#[derive(Serialize, JsonSchema)]
struct Successor<'r> {
    address: &'r str,
    /// How its known values differ from those of the deleted resource.
    #[schemars(with = "Vec<Change<'r>>")]
    changes: Changes<'r>,
}

/// Converts each change as it is written, so that thousands never exist twice.
struct Changes<'r> {
    converter: Converter<'r>,
    changes: &'r [setwise_diff::Change],
}

impl Serialize for Changes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.changes.iter().map(|change| self.converter.change(change)))
    }
}

#[derive(Serialize, JsonSchema)]
struct Change<'r> {
    /// `add`, `remove`, `update`, `move`, `unknown` or `incomparable`.
    kind: &'static str,
    /// Where, by the identity of elements. It can serve as the path of an ignore rule.
    path: String,
    /// RFC 6901, into the old value as the file has it. Inside a document, it points at the string.
    #[serde(skip_serializing_if = "Option::is_none")]
    old_pointer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    new_pointer: Option<String>,
    /// Absent if there is none, or if it is secret as a whole. A secret part reads "(sensitive)".
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<serde_json::Value>")]
    old: Option<Shown<'r>>,
    /// Like `old`, and absent if it is unknown. An unknown part reads "(known after apply)".
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<serde_json::Value>")]
    new: Option<Shown<'r>>,
    /// Whether anything of the values is hidden.
    #[serde(skip_serializing_if = "is_false")]
    sensitive: bool,
    /// Whether anything of the new value is known only after apply.
    #[serde(skip_serializing_if = "is_false")]
    has_unknown: bool,
    /// Whether the change lies inside a JSON or YAML string.
    #[serde(skip_serializing_if = "is_false")]
    embedded: bool,
    #[serde(skip_serializing_if = "is_false")]
    forces_replacement: bool,
    /// For Pulumi: `inputs` or `outputs`.
    #[serde(skip_serializing_if = "Option::is_none")]
    old_from: Option<&'static str>,
    /// A remark for people.
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
    /// Inside a paired element: `sure`, or `likely` if an element on the path may really be another one.
    #[serde(skip_serializing_if = "Option::is_none")]
    certainty: Option<&'static str>,
    /// Whether the values are those of a text that the string holds in base64.
    #[serde(skip_serializing_if = "is_false")]
    decoded: bool,
    /// For the elements on the path, the unchanged fields that say which they are.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    context: Vec<Context<'r>>,
    /// For a move, the elements that it went past.
    #[serde(skip_serializing_if = "Option::is_none")]
    passed: Option<Passed>,
    /// If the report explains, why each element on the path was paired.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    paired: Vec<Paired>,
}

#[derive(Serialize, JsonSchema)]
struct Context<'r> {
    path: String,
    /// If the report shows elements whole, all fields of the new element.
    #[schemars(with = "serde_json::Value")]
    fields: Shown<'r>,
}

#[derive(Serialize, JsonSchema)]
struct Passed {
    /// Whether the element now stands `before` or `after` them.
    now: &'static str,
    count: usize,
    /// The labels of the first few.
    elements: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Paired {
    path: String,
    /// For people: `key name`, `similarity 83%`.
    by: String,
}

#[derive(Serialize, JsonSchema)]
struct Explained<'r> {
    /// The rule, as in `set_aside`.
    reason: &'static str,
    /// For `ignored`, the path that covers it, and its reason.
    #[serde(skip_serializing_if = "Option::is_none")]
    rule: Option<&'r str>,
    #[serde(flatten)]
    difference: Change<'r>,
}

#[derive(Serialize, JsonSchema)]
struct Note {
    /// Such as `perpetual-diff` or `action-changed`.
    kind: &'static str,
    message: String,
    /// For `kept`, where an enforced rule keeps a value that differs from the configured one.
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<String>,
}

/// The JSON Schema of [`Report::json`], as text.
pub fn report_schema() -> String {
    let generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    format!("{:#}\n", generator.into_root_schema_for::<File<'_>>().as_value())
}

/// A value in the report.
#[derive(Serialize)]
#[serde(untagged)]
enum Shown<'r> {
    Plain(&'r Value),
    Verbatim(Verbatim),
}

/// How numbers are written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Digits {
    /// As the input has them. Only [`indented::write`] can take that.
    AsWritten,
    /// As any serializer can take them.
    Portable,
}

fn is_hidden_in_part(value: &Value) -> bool {
    value.view().contains(Mark::Sensitive) || value.view().contains(Mark::PartlyMasked)
}

/// Whether it is a number such as a port, which every serializer writes as the input has it.
fn is_natural(value: &Value) -> bool {
    value.view().as_number().is_some_and(|number| number.as_str().parse::<u32>().is_ok())
}

pub(crate) fn to_text(value: &impl Serialize) -> String {
    let mut bytes = Vec::new();
    indented::write(&mut bytes, value).expect("plain data is JSON");
    printable_json(String::from_utf8(bytes).expect("JSON is UTF-8"))
}

impl Report {
    /// The report as JSON. It never folds.
    pub fn json(&self) -> String {
        to_text(&self.file(Digits::AsWritten))
    }

    /// Writes what [`Report::json`] gives, without holding all of it in memory.
    pub fn write_json(&self, out: impl Write) -> io::Result<()> {
        let mut out = PrintableJson::new(out);
        indented::write(&mut out, &self.file(Digits::AsWritten))?;
        out.flush()
    }

    fn file(&self, digits: Digits) -> File<'_> {
        let mut file = File {
            format_version: 1,
            resources: Vec::new(),
            drift: Vec::new(),
            summary: Summary::of(self),
            errored: self.is_incomplete(),
            inputs: Vec::new(),
            config: self.config.as_deref(),
        };
        for source in &self.sources {
            let (review, converter) = (&source.review, Converter { report: self, source, digits });
            file.resources.extend(review.resources.iter().map(|entry| converter.resource(entry)));
            file.drift.extend(review.drift.iter().map(|entry| converter.resource(entry)));
            file.inputs.push(Input {
                source: self.name_of(source),
                kind: review.kind.name(),
                status: review.status.name(),
                read_as: review.read_as.as_deref(),
                summary: self.name_of(source).map(|_| Summary::of_sources(std::slice::from_ref(source))),
            });
        }
        file
    }
}

/// Has the fields of [`Report::json`].
impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.file(Digits::Portable).serialize(serializer)
    }
}

/// Turns the results of one source into the types above.
#[derive(Clone, Copy)]
struct Converter<'r> {
    report: &'r Report,
    source: &'r Source,
    digits: Digits,
}

impl<'r> Converter<'r> {
    fn resource(self, entry: &'r ResourceDiff) -> Resource<'r> {
        let set_aside = if self.report.explain { entry.diff.set_aside() } else { &[] };
        let explained = set_aside.iter().map(|one| Explained {
            reason: one.reason().name(),
            rule: one.rule(),
            difference: self.change(one.difference()),
        });
        let notes = entry.notes.iter().map(|note| Note {
            kind: note.name(),
            message: self.report.controls.note(note),
            path: note.path().map(str::to_owned),
        });
        let forecasts = entry.forecasts.iter().map(|forecast| Forecast {
            field: &forecast.field,
            source: &forecast.source,
            certainty: if forecast.is_sure { Certainty::Sure } else { Certainty::Likely }.name(),
            changes: self.changes(&forecast.diff),
        });
        let successor = entry.successor.as_ref().map(|successor| Successor {
            address: &successor.address,
            changes: self.changes(&successor.diff),
        });
        Resource {
            address: &entry.resource.address,
            r#type: &entry.resource.type_name,
            action: entry.action.name(),
            source: self.report.name_of(self.source),
            deposed: entry.resource.deposed.as_deref(),
            previous_address: entry.previous_address.as_deref(),
            imported: entry.imported,
            deferred: entry.deferred,
            creates_first: entry.creates_first,
            forgets_old: entry.forgets_old,
            unapproved: entry.unapproved.map(Action::name),
            noise_only: entry.is_noise_only(),
            reason: entry.reason.as_deref(),
            forced_by: &entry.forced_by,
            changes: self.changes(&entry.diff),
            values: entry.values.as_ref().and_then(|values| self.shown(values)),
            forecasts: forecasts.collect(),
            successor,
            allowed: entry.allowed.as_deref(),
            bears_on_plan: entry.bears_on_plan,
            set_aside: entry.diff.counts().map(|(reason, count)| (reason.name(), count)).collect(),
            explained: explained.collect(),
            notes: notes.collect(),
        }
    }

    fn changes(self, diff: &'r Diff) -> Changes<'r> {
        Changes { converter: self, changes: diff.changes() }
    }

    fn change(self, change: &'r setwise_diff::Change) -> Change<'r> {
        let (old, new) = (change.old_value(), change.new_value());
        let is_pulumi = self.source.review.tool == Some(Tool::Pulumi);
        let mut paired = Vec::new();
        if self.report.explain {
            paired.extend(change.elements().filter_map(|element| {
                let by = element.pairing()?.to_string();
                Some(Paired { path: element.path().to_string(), by })
            }));
        }
        let context = change.elements().filter_map(|element| {
            let (fields, path) = (element.context()?, element.path());
            Some(Context { path: path.to_string(), fields: self.shown(fields)? })
        });
        let passed = change.passed().map(|passed| Passed {
            now: if passed.is_earlier { "before" } else { "after" },
            count: passed.count,
            elements: passed.labels.iter().map(ToString::to_string).collect(),
        });
        Change {
            kind: change.kind().name(),
            path: change.path_text(),
            old_pointer: change.old_pointer(),
            new_pointer: change.new_pointer(),
            old: old.and_then(|value| self.shown(value)),
            new: new.and_then(|value| self.shown(value)),
            sensitive: old.iter().chain(&new).any(|value| is_hidden_in_part(value)),
            has_unknown: new.is_some_and(|value| value.view().contains_unknown()),
            embedded: change.is_embedded(),
            forces_replacement: change.forces_replacement(),
            old_from: if change.is_from_outputs() { Some("outputs") } else { is_pulumi.then_some("inputs") },
            hint: change.hint().map(|hint| self.report.controls.hint(hint)),
            certainty: change.certainty().map(Certainty::name),
            decoded: change.is_decoded(),
            context: context.collect(),
            passed,
            paired,
        }
    }

    fn shown(self, value: &'r Value) -> Option<Shown<'r>> {
        match (value.view().kind(), self.digits) {
            (Kind::Sealed | Kind::Unknown, _) => None,
            (Kind::String, _) | (_, Digits::Portable) => Some(Shown::Plain(value)),
            (Kind::Number, _) if is_natural(value) => Some(Shown::Plain(value)),
            (_, Digits::AsWritten) => Some(Shown::Verbatim(Verbatim(value.to_string()))),
        }
    }
}
