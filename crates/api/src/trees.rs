//! Two trees of files, such as the folders that `kubectl diff` makes, or two renderings of a chart.

use std::collections::{BTreeMap, BTreeSet};

use setwise_formats::{Document, Input, Recognised, decode_text};
use setwise_model::{Builder, Kind, Mark, Resource, Value};
use setwise_report::Report;

use crate::diff::each_document;
use crate::documents::{Collections, Object, Versions};
use crate::error::{Error, ErrorKind};
use crate::gate;
use crate::outcome::{Outcome, Verdict};
use crate::settings::Settings;
use crate::source::Source;

/// A file with one of these is meant to be a document, so it is an error for it to be none.
const DOCUMENT_EXTENSIONS: [&str; 3] = [".json", ".yaml", ".yml"];

/// The files of a directory, by their paths from it.
#[derive(Clone, Debug)]
pub struct Tree<'b> {
    name: String,
    files: BTreeMap<String, Source<'b>>,
}

impl<'b> Tree<'b> {
    /// A tree with no files, and the name that reports call it by.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), files: BTreeMap::new() }
    }

    /// Adds a file. The files count in the order of their paths.
    pub fn add(&mut self, path: impl Into<String>, source: Source<'b>) {
        self.files.insert(path.into(), source);
    }
}

/// Compares two trees as one stream of documents each, so an object may move to another file.
///
/// A file that is one document, and no Kubernetes object, is compared with the file of the same path. Of a file that is
/// no document, such as a script or a state, the report says only that it differs.
pub fn diff_trees(old: &Tree<'_>, new: &Tree<'_>, settings: &Settings) -> Result<Outcome, Error> {
    if old.files.is_empty() && new.files.is_empty() {
        return Err(Error::new(
            ErrorKind::WrongInput,
            format!("{} and {} have no files", old.name, new.name),
        ));
    }
    gate::distrusting_found((), settings, |(), settings| {
        let mut sides = [Side::default(), Side::default()];
        for path in old.files.keys().chain(new.files.keys()).collect::<BTreeSet<_>>() {
            add_file(path, [old.files.get(path), new.files.get(path)], &mut sides, settings)?;
        }
        let mut warnings = Vec::new();
        let [before, after] = sides;
        let unread = after.unread;
        let (old_stream, new_stream) = (stream(&before.documents)?, stream(&after.documents)?);
        let versions = Versions { old: &old_stream, new: &new_stream, is_guessed: true };
        let mut collections: Collections = versions.as_collections(settings, &mut warnings)?;
        collections.old.files = before.files;
        collections.new.files = after.files;
        let mut report = Report::new();
        report.add(new.name.clone(), each_document(collections, settings, &mut warnings)?);
        let outcome = Outcome::new(report, warnings, settings);
        check_all_is_read(&outcome, &unread, settings)?;
        Ok(outcome)
    })
}

/// A gate does not pass a file that differs and was not read, since that may delete anything.
fn check_all_is_read(outcome: &Outcome, unread: &BTreeSet<String>, settings: &Settings) -> Result<(), Error> {
    if outcome.verdict() != Verdict::Pass || settings.fail_on.is_empty() {
        return Ok(());
    }
    let mut included = outcome.report().reviews().flat_map(|(_, review)| &review.resources);
    let Some(file) = included.find(|entry| entry.is_real() && unread.contains(&entry.resource.address))
    else {
        return Ok(());
    };
    let cause = format!(
        "{} differs and is no manifest or template that can be read, so the gate cannot judge it; exclude it, or compare it by itself",
        file.resource.address
    );
    Err(Error::new(ErrorKind::WrongInput, cause))
}

/// What one tree holds.
#[derive(Default)]
struct Side {
    documents: Vec<Value>,
    /// The files that are known by their paths.
    files: Vec<Object>,
    /// The paths of those among them whose content was not read.
    unread: BTreeSet<String>,
}

/// What one version of a file holds.
enum Content {
    /// What kubectl writes for an object that does not exist, and Helm for a template that renders none.
    Nothing,
    Documents(Vec<Value>),
    /// One document that has no identity but its file.
    Lone(Value),
    Other,
}

fn add_file(
    path: &str,
    versions: [Option<&Source<'_>>; 2],
    sides: &mut [Side; 2],
    settings: &Settings,
) -> Result<(), Error> {
    let [old, new] = versions.map(|source| source.map(Source::bytes).transpose());
    let is_unchanged = old? == new?;
    let [old, new] =
        versions.map(|source| source.map(|source| read(path, source, is_unchanged, settings)).transpose());
    let contents = [old?, new?];

    let lone: Vec<_> = contents
        .iter()
        .filter_map(
            |content| if let Some(Content::Lone(value)) = content { Some(value.view()) } else { None },
        )
        .collect();
    let recognised = setwise_formats::recognise(&settings.schemas, &lone, settings.type_name.as_deref());
    let has_documents = contents.iter().any(|content| matches!(content, Some(Content::Documents(_))));
    let is_known_by_path = !has_documents || recognised.as_ref().is_some_and(Recognised::is_template);
    // Elsewhere an empty file can be a switch, and a comment a directive.
    let may_be_blank = has_documents || is_named_as_document(path);
    for (number, (side, content)) in sides.iter_mut().zip(contents).enumerate() {
        match content {
            Some(Content::Documents(documents)) => side.documents.extend(documents),
            Some(Content::Lone(value)) if is_known_by_path => {
                side.files.push(lone_document(path, &value, recognised.as_ref(), settings));
            }
            // kubectl names its files after their objects, and such a name may end in `.yaml`.
            Some(Content::Lone(value)) if value.view().kind() == Kind::Null => {}
            Some(Content::Lone(value)) => side.documents.push(value),
            Some(Content::Nothing) if may_be_blank => {}
            Some(Content::Other | Content::Nothing) if !is_unchanged => {
                side.files.push(unread_file(path, number)?);
                side.unread.insert(path.to_owned());
            }
            Some(Content::Other | Content::Nothing) | None => {}
        }
    }
    Ok(())
}

fn is_named_as_document(path: &str) -> bool {
    DOCUMENT_EXTENSIONS.iter().any(|extension| path.to_lowercase().ends_with(extension))
}

/// Whether the name is like `claim.yaml.bak`, which takes a manifest out of what `kubectl apply` reads.
fn is_put_aside(path: &str) -> bool {
    let stem = path.strip_suffix('~').or_else(|| Some(path.rsplit_once('.')?.0));
    !is_named_as_document(path) && stem.is_some_and(is_named_as_document)
}

/// A file that is the same in both trees hides no change, whatever it holds.
fn read(path: &str, source: &Source<'_>, is_unchanged: bool, settings: &Settings) -> Result<Content, Error> {
    let is_meant_as_document = is_named_as_document(path);
    let is_blank = |text: &str| text.is_empty() || !is_meant_as_document && matches!(text, "null" | "{}");
    if decode_text(&source.bytes()?).is_ok_and(|text| is_blank(text.trim())) {
        return Ok(Content::Nothing);
    }
    let document = match source.clone().read(settings.reader()).map(|named| named.input) {
        Ok(Input::Document(document)) if !is_put_aside(path) => document,
        Err(error) if is_meant_as_document && !is_unchanged => return Err(error),
        _ => return Ok(Content::Other),
    };
    let value = document.value().view();
    let has_objects = setwise_formats::parts(&settings.schemas, value, document.is_stream())
        .iter()
        .any(|part| part.object.is_some() || !document.is_stream() && !part.pointer.is_empty());
    Ok(if document.is_stream() && value.children().len() == 0 {
        Content::Nothing
    } else if value.kind() == Kind::Array && (has_objects || document.is_stream() && is_meant_as_document) {
        Content::Documents(value.children().map(|document| document.to_value()).collect())
    } else if has_objects {
        Content::Documents(vec![value.to_value()])
    } else if is_meant_as_document || setwise_formats::recognise(&settings.schemas, &[value], None).is_some()
    {
        Content::Lone(value.to_value())
    } else {
        // Prose and scripts can pass for YAML, which would take a heading or a `#!` line for a comment.
        Content::Other
    })
}

fn lone_document(path: &str, value: &Value, recognised: Option<&Recognised>, settings: &Settings) -> Object {
    let (mut resource, value) = match recognised {
        Some(found) => (found.resource.clone(), found.comparable(value)),
        None => {
            let mut resource = Resource::default();
            resource.schema = settings.schemas.for_value(Some(""));
            (resource, value.clone())
        }
    };
    path.clone_into(&mut resource.address);
    Object { resource, pointer: String::new(), value, is_repeated: false }
}

/// Stands for a file whose content may be a secret. Its value differs from that of the other side.
fn unread_file(path: &str, side: usize) -> Result<Object, Error> {
    let mut builder = Builder::new();
    builder.begin_object();
    builder.key("content").mark(Mark::Sensitive).bool(side == 0);
    builder.end();
    let value = builder.finish().map_err(|error| Error::new(ErrorKind::Unreadable, error))?;
    Ok(Object { resource: Resource::new(path, ""), pointer: String::new(), value, is_repeated: false })
}

fn stream(documents: &[Value]) -> Result<Document, Error> {
    Document::stream_of(documents).map_err(|error| Error::new(ErrorKind::Unreadable, error))
}
