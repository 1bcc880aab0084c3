//! What two documents are taken for: one value of some resource, or many documents.

use std::collections::HashMap;

use setwise_formats::{Document, Part, Recognised, Syntax};
use setwise_model::{Builder, Kind, Origin, Resource, Schema, Semantics, Shape, Sides, Value, ValueRef};

use crate::error::{Error, ErrorKind};
use crate::settings::Settings;
use crate::subjects::{Subjects, bare_resource};
use crate::warning::Warning;

/// The address of the documents that are no Kubernetes objects, where they stand beside some.
const OTHERS: &str = "other documents";

/// The two versions of a document.
#[derive(Clone, Copy)]
pub(crate) struct Versions<'d> {
    pub(crate) old: &'d Document,
    pub(crate) new: &'d Document,
    /// Whether nobody said what either is. Otherwise they are taken as they stand.
    pub(crate) is_guessed: bool,
}

/// The documents of one version.
pub(crate) struct Collection {
    pub(crate) objects: Vec<Object>,
    /// The pointers of the documents that are no objects.
    pub(crate) other_pointers: Vec<String>,
    /// The array of those documents.
    pub(crate) others: Value,
    /// In a tree, the files that are known by their paths.
    pub(crate) files: Vec<Object>,
}

/// A Kubernetes object, with an address that no other in its collection has.
pub(crate) struct Object {
    pub(crate) resource: Resource,
    pub(crate) pointer: String,
    pub(crate) value: Value,
    /// Whether the collection has the same object more than once.
    pub(crate) is_repeated: bool,
}

impl Object {
    /// The address of the copy that has this number, counted from 1.
    pub(crate) fn numbered(address: &str, number: usize) -> String {
        if number == 1 { address.to_owned() } else { format!("{address} #{number}") }
    }

    /// The address that all its copies share.
    pub(crate) fn unnumbered_address(&self) -> &str {
        let address = self.resource.address.as_str();
        address.rsplit_once(" #").map_or(address, |(shared, _)| shared)
    }
}

/// Two versions of a stream or a list.
pub(crate) struct Collections {
    pub(crate) old: Collection,
    pub(crate) new: Collection,
    /// What the documents that are no objects stand for; none if neither version has any.
    pub(crate) others: Option<Resource>,
}

impl Versions<'_> {
    /// What the two values show themselves to be.
    pub(crate) fn recognise(self, settings: &Settings) -> Option<Recognised> {
        if !self.is_guessed && settings.type_name.is_none() {
            return None;
        }
        let values = [self.old.value().view(), self.new.value().view()];
        let with = |schemas| setwise_formats::recognise(schemas, &values, settings.type_name.as_deref());
        // The JSON Schema of a found configuration must not keep a template or its secrets from being known.
        let mut recognised = with(&settings.schemas).or_else(|| with(settings.trusted_schemas.as_ref()?))?;
        if self.old.is_pulumi() || self.new.is_pulumi() {
            recognised.resource.semantics.origin = Origin::Resource;
        }
        Some(recognised)
    }

    /// Adds to `semantics` what the two documents show of themselves.
    pub(crate) fn describe(self, semantics: &mut Semantics) {
        if self.old.is_pulumi() || self.new.is_pulumi() {
            semantics.narrow_to(Origin::Provider);
        }
        if self.new.is_pulumi_inputs() && !self.old.is_pulumi_inputs() {
            semantics.sides = Sides::OutputsToInputs;
        }
    }

    /// The documents of both versions; none unless either is a stream or a list.
    ///
    /// A Kubernetes object that stands alone counts as a list of one if the settings or rules need its address.
    pub(crate) fn collections(
        self,
        settings: &Settings,
        warnings: &mut Vec<Warning>,
    ) -> Result<Option<Collections>, Error> {
        let needs_addresses = settings.needs_addresses()?;
        let is_collection = |document: &Document| {
            if document.is_stream() || !self.is_guessed {
                return document.is_stream();
            }
            match &setwise_formats::parts(&settings.schemas, document.value().view(), false)[..] {
                [only] if only.pointer.is_empty() => needs_addresses && only.object.is_some(),
                _ => true,
            }
        };
        if !is_collection(self.old) && !is_collection(self.new) {
            return Ok(None);
        }
        self.as_collections(settings, warnings).map(Some)
    }

    /// The documents of both versions, whatever they are.
    pub(crate) fn as_collections(
        self,
        settings: &Settings,
        warnings: &mut Vec<Warning>,
    ) -> Result<Collections, Error> {
        let (old, new) = (self.collection(self.old, settings)?, self.collection(self.new, settings)?);
        let others = if old.objects.is_empty() && new.objects.is_empty() {
            Some(bare_resource(settings, warnings))
        } else if old.other_pointers.is_empty() && new.other_pointers.is_empty() {
            None
        } else {
            let mut resource = Resource::new(OTHERS, "");
            resource.schema = settings.schemas.for_value(Some(""));
            Some(resource)
        };
        let others = others.map(|mut resource| {
            resource.semantics.is_stream = true;
            if resource.schema.is_none() && self.is_guessed {
                resource.schema = shared_schema(&old.others, &new.others, settings);
                if resource.schema.is_some() {
                    resource.semantics.origin = Origin::Document;
                }
            }
            resource
        });
        Ok(Collections { old, new, others })
    }

    /// The addresses of two Kubernetes objects that stand alone, if they are surely not the same one.
    ///
    /// A manifest often leaves the namespace to the command that applies it, so only two stated ones can differ.
    pub(crate) fn different_objects(self, settings: &Settings) -> Option<[String; 2]> {
        let address = |document: &Document| {
            let mut parts = setwise_formats::parts(&settings.schemas, document.value().view(), false);
            Some(parts.pop()?.object?.address)
        };
        if !self.is_guessed || settings.type_name.is_some() {
            return None;
        }
        let (old, new) = (address(self.old)?, address(self.new)?);
        let (old_steps, new_steps): (Vec<_>, Vec<_>) = (old.split('/').collect(), new.split('/').collect());
        let is_same = match (&old_steps[..], &new_steps[..]) {
            ([kind, _, name], other @ [_, _]) | (other @ [_, _], [kind, _, name]) => *other == [*kind, *name],
            _ => old == new,
        };
        if is_same { None } else { Some([old, new]) }
    }

    fn collection(self, document: &Document, settings: &Settings) -> Result<Collection, Error> {
        let value = document.value().view();
        // An array stands for a stream, as JSON has no other way to write one. One YAML document is one document.
        let is_stream = document.is_stream() || document.syntax() != Syntax::Yaml;
        let mut objects = Vec::new();
        let mut other_pointers = Vec::new();
        let mut others = Builder::new();
        others.begin_array();
        let mut add_other = |pointer: String, document: ValueRef<'_>| {
            other_pointers.push(pointer);
            others.value(document);
        };
        // As plain data a Kubernetes list stays one document, since only the list may say what its items are.
        match value.kind() {
            Kind::Object if value.children().len() == 0 => {}
            _ if self.is_guessed => {
                for Part { pointer, value, object, .. } in
                    setwise_formats::parts(&settings.schemas, value, is_stream)
                {
                    match object {
                        Some(resource) => {
                            objects.push(Object { resource, pointer, value, is_repeated: false })
                        }
                        None => add_other(pointer, value.view()),
                    }
                }
            }
            Kind::Array if is_stream => {
                for (index, document) in value.children().enumerate() {
                    add_other(format!("/{index}"), document);
                }
            }
            _ => add_other(String::new(), value),
        }
        others.end();
        number_repeats(&mut objects);
        let others = others.finish().map_err(|error| Error::new(ErrorKind::Unreadable, error))?;
        Ok(Collection { objects, other_pointers, others, files: Vec::new() })
    }
}

impl Collection {
    /// All that has an address of its own.
    pub(crate) fn addressed(&self) -> impl Iterator<Item = &Object> {
        self.objects.iter().chain(&self.files)
    }
}

impl Collections {
    /// The documents that rules are held against. A path may start at a document, or at the array of them.
    pub(crate) fn subjects<'c>(&'c self, documents: &'c [Value]) -> Subjects<'c> {
        let mut subjects = Subjects::default();
        for object in self.old.addressed().chain(self.new.addressed()) {
            subjects.add(&object.resource, [&object.value]);
        }
        if let Some(resource) = &self.others {
            subjects.add(resource, documents.iter().chain([&self.old.others, &self.new.others]));
        }
        subjects
    }

    /// Whether either version has a document that is no object.
    pub(crate) fn has_documents(&self) -> bool {
        !self.old.other_pointers.is_empty() || !self.new.other_pointers.is_empty()
    }

    /// Each document of either version that is no object.
    pub(crate) fn other_documents(&self) -> Vec<Value> {
        let documents = self.old.others.view().children().chain(self.new.others.view().children());
        documents.map(ValueRef::to_value).collect()
    }
}

/// The schema for each document of two streams, if they show what they are. It hides a template's secrets.
fn shared_schema(old: &Value, new: &Value, settings: &Settings) -> Option<Schema> {
    let documents: Vec<_> = old.view().children().chain(new.view().children()).collect();
    let recognised = setwise_formats::recognise(&settings.schemas, &documents, None)
        .filter(Recognised::fits_as_written)?;
    // Only the schema of an object also serves an array of them.
    recognised.resource.schema.filter(|schema| schema.view().shape() == Shape::Object)
}

/// Tells apart the objects with one address by their order, since the last of them is what a cluster keeps.
fn number_repeats(objects: &mut [Object]) {
    let mut places: HashMap<String, Vec<usize>> = HashMap::new();
    for (place, object) in objects.iter().enumerate() {
        places.entry(object.resource.address.clone()).or_default().push(place);
    }
    for (address, places) in places.iter().filter(|(_, places)| places.len() > 1) {
        for (earlier, &place) in places.iter().enumerate() {
            objects[place].is_repeated = true;
            objects[place].resource.address = Object::numbered(address, earlier + 1);
        }
    }
}
