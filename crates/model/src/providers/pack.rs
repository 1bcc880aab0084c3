//! Packed schemas, format 1. docs/compatibility.md describes the layout; users keep these files.

use std::borrow::Cow;
use std::io::{Read, Write};
use std::ops::Range;
use std::sync::OnceLock;

use flate2::{Compression, read::ZlibDecoder, write::ZlibEncoder};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Tree, extract};
use crate::schema::{FieldDef, Node, NodeId, flag};
use crate::{SchemaBuilder, SchemaError, SchemaErrorKind, Shape};

pub(super) const MAGIC: &[u8] = b"setwise-schemas\0";
const VERSION: u8 = 1;
/// Neighbouring types share many blocks, but a look-up inflates a whole chunk.
const TYPES_PER_CHUNK: usize = 32;
/// For the whole file. The catalogue unpacks to under a tenth of this.
const MAX_UNPACKED: u64 = 64 << 20;
/// The flags of a field that format 1 has.
const STORED_FLAGS: u8 = flag::OPTIONAL | flag::COMPUTED | flag::SENSITIVE;
/// A shape is stored as its position here.
const SHAPES: [Shape; 8] = [
    Shape::Dynamic,
    Shape::String,
    Shape::Number,
    Shape::Bool,
    Shape::Object,
    Shape::Map,
    Shape::List,
    Shape::Set,
];

/// Shape, at most one item, element, fields.
#[derive(Serialize, Deserialize)]
struct StoredNode(usize, bool, Option<NodeId>, Vec<StoredField>);

/// Name, node, flags.
type StoredField = (String, NodeId, u8);

struct Chunk {
    /// The types' names, separated by spaces.
    names: String,
    bytes: Range<usize>,
    decoded: OnceLock<Option<(Vec<Node>, Vec<NodeId>)>>,
}

pub(super) struct Pack {
    bytes: Cow<'static, [u8]>,
    chunks: Vec<Chunk>,
}

fn damaged() -> SchemaError {
    SchemaError::malformed("the packed schemas are damaged or truncated; pack them again")
}

impl Pack {
    /// Reads the index alone.
    pub(super) fn open(bytes: Cow<'static, [u8]>) -> Result<Self, SchemaError> {
        let (&version, rest) = bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first).ok_or_else(damaged)?;
        if version != VERSION {
            let cause = format!("the packed schemas are of format {version}; upgrade setwise");
            return Err(SchemaError::new(SchemaErrorKind::Unsupported, cause));
        }
        let (length, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
        let (index, rest) =
            rest.split_at_checked(u32::from_le_bytes(*length) as usize).ok_or_else(damaged)?;
        let index: Vec<(String, usize)> = inflate(index, &mut { MAX_UNPACKED }).ok_or_else(damaged)?;
        let mut end = bytes.len() - rest.len();
        let chunks = index.into_iter().map(|(names, length)| {
            let start = end;
            end = end.saturating_add(length);
            Chunk { names, bytes: start..end, decoded: OnceLock::new() }
        });
        let chunks = chunks.collect();
        if end == bytes.len() { Ok(Self { bytes, chunks }) } else { Err(damaged()) }
    }

    /// Decodes every chunk, so that damage is an error now and not a missing schema later.
    pub(super) fn check(&self) -> Result<(), SchemaError> {
        let mut budget = MAX_UNPACKED;
        let whole = self.chunks.iter().all(|chunk| self.decoded(chunk, &mut budget).is_some());
        if whole {
            Ok(())
        } else if budget == 0 {
            let cause =
                format!("the packed schemas unpack to more than the limit of {} MiB", MAX_UNPACKED >> 20);
            Err(SchemaError::new(SchemaErrorKind::Limit, cause))
        } else {
            Err(damaged())
        }
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.chunks.iter().flat_map(|chunk| chunk.names.split(' '))
    }

    pub(super) fn tree(&self, name: &str) -> Option<Tree> {
        let after = self.chunks.partition_point(|chunk| chunk.names.split(' ').next() <= Some(name));
        let chunk = &self.chunks[after.checked_sub(1)?];
        let position = chunk.names.split(' ').position(|known| known == name)?;
        let (nodes, roots) = self.decoded(chunk, &mut { MAX_UNPACKED })?;
        Some(extract(nodes, roots[position]))
    }

    fn decoded<'a>(&self, chunk: &'a Chunk, budget: &mut u64) -> Option<&'a (Vec<Node>, Vec<NodeId>)> {
        chunk.decoded.get_or_init(|| self.decode(chunk, budget)).as_ref()
    }

    /// The nodes of a chunk and the root of each of its types. `None` if it is damaged.
    fn decode(&self, chunk: &Chunk, budget: &mut u64) -> Option<(Vec<Node>, Vec<NodeId>)> {
        let (stored, roots): (Vec<StoredNode>, Vec<NodeId>) =
            inflate(&self.bytes[chunk.bytes.clone()], budget)?;
        let mut nodes = Vec::with_capacity(stored.len());
        for (StoredNode(shape, single, element, fields), id) in stored.into_iter().zip(0..) {
            let fields: Vec<_> =
                fields.into_iter().map(|(name, node, flags)| FieldDef { name, node, flags }).collect();
            let is_sound = element.is_none_or(|inner| inner < id)
                && fields.iter().all(|field| field.node < id && field.flags <= STORED_FLAGS);
            if !is_sound {
                return None;
            }
            nodes.push(Node { single, fields, ..Node::new(*SHAPES.get(shape)?, element) });
        }
        let has_roots = roots.len() == chunk.names.split(' ').count()
            && roots.iter().all(|&root| (root as usize) < nodes.len());
        has_roots.then_some((nodes, roots))
    }
}

/// `types` are sorted by name.
pub(super) fn write<'a>(types: impl Iterator<Item = (&'a str, Tree)>) -> Vec<u8> {
    let mut types = types.filter(|(name, _)| !name.contains(' ')).peekable();
    let (mut index, mut body) = (Vec::new(), Vec::new());
    while types.peek().is_some() {
        let mut builder = SchemaBuilder::new();
        let (mut names, mut roots) = (Vec::new(), Vec::new());
        for (name, (mut nodes, root)) in types.by_ref().take(TYPES_PER_CHUNK) {
            for field in nodes.iter_mut().flat_map(|node| &mut node.fields) {
                field.flags &= STORED_FLAGS;
            }
            names.push(name);
            roots.push(builder.add_tree(&nodes, root));
        }
        let stored = builder.nodes.into_iter().map(|node| {
            let shape = SHAPES.iter().position(|shape| *shape == node.shape).unwrap_or(0);
            let fields = node.fields.into_iter().map(|field| (field.name, field.node, field.flags));
            StoredNode(shape, node.single, node.element, fields.collect())
        });
        let bytes = deflate(&(stored.collect::<Vec<_>>(), roots));
        index.push((names.join(" "), bytes.len()));
        body.extend(bytes);
    }
    let index = deflate(&index);
    [MAGIC, &[VERSION], &(index.len() as u32).to_le_bytes(), &index, &body].concat()
}

fn deflate(value: &impl Serialize) -> Vec<u8> {
    let json = serde_json::to_vec(value).expect("plain data is JSON");
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(&json).and_then(|()| encoder.finish()).expect("a Vec takes any bytes")
}

/// `None` if the bytes are damaged, or if they use up the budget.
pub(super) fn inflate<T: DeserializeOwned>(bytes: &[u8], budget: &mut u64) -> Option<T> {
    let mut json = Vec::new();
    let size = ZlibDecoder::new(bytes).take(*budget).read_to_end(&mut json).ok()?;
    *budget = budget.saturating_sub(size as u64);
    if *budget == 0 {
        return None;
    }
    serde_json::from_slice(&json).ok()
}
