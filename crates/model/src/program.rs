//! What a plan's configuration says that its values cannot show.

use std::collections::BTreeMap;
use std::fmt;

/// The named parts of a configuration, and which of them use which. Two plans with equal values can still differ
/// here: in where they deploy, in what they run, and in what will become of an unknown.
///
/// A resource's parts are named by [`Program::argument`], [`Program::provider`] and [`Program::provisioners`].
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Program {
    /// The parts by name, such as `module.net.var.range`.
    pub definitions: BTreeMap<String, Definition>,
    /// What those parts read from outside, such as a data source's field, where the plan has it. It may be secret.
    pub readings: BTreeMap<String, String>,
    /// For the address of a resource's instance, that of its block, if the two differ.
    pub blocks: BTreeMap<String, String>,
    /// Whether it was read from source files. Otherwise a tool has summed them up.
    pub is_from_sources: bool,
    /// Stands for whatever of the configuration could not be read. It is empty if all could.
    pub unread: Definition,
}

/// One part of a [`Program`]. Its texts may hold secrets, so `Debug` leaves them out.
#[derive(Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Definition {
    /// What both a summary and the source files say of it.
    pub outline: String,
    /// All that the plan says of it.
    pub text: String,
    /// Whether the outline is a value that the plan was given, as with a variable of the root module.
    pub is_given: bool,
    /// Whether the plan lacks a piece that matters, such as a file that it reads.
    pub is_partial: bool,
    /// The names of the parts and the readings that it refers to.
    pub uses: Vec<String>,
}

impl Program {
    /// The name of the workspace among the readings.
    pub const WORKSPACE: &str = "the workspace";

    /// The name of what a block sets a top-level field to.
    pub fn argument(block: &str, field: &str) -> String {
        format!("{block}.{field}")
    }

    /// The name of the settings of the provider that deploys a block.
    pub fn provider(block: &str) -> String {
        format!("{block} provider")
    }

    /// The name of the commands that a block runs.
    pub fn provisioners(block: &str) -> String {
        format!("{block} provisioners")
    }

    /// The address of the block that an instance comes from.
    pub fn block_of<'p>(&'p self, address: &'p str) -> &'p str {
        self.blocks.get(address).map_or(address, String::as_str)
    }
}

impl Definition {
    /// A value that the plan was given.
    pub fn given(value: String) -> Self {
        Self { outline: value, is_given: true, ..Self::default() }
    }

    /// Makes another definition a part of this one, under a label.
    pub fn absorb(&mut self, label: &str, part: &Self) {
        self.outline += &format!("{label:?}={:?};", part.outline);
        self.text += &format!("{label:?}={:?};", part.text);
        self.uses.extend_from_slice(&part.uses);
        self.is_partial |= part.is_partial;
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program").field("definitions", &self.definitions).finish_non_exhaustive()
    }
}

impl fmt::Debug for Definition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Definition").field("uses", &self.uses).finish_non_exhaustive()
    }
}
