//! What a constructor makes, for compiled code that makes it later or word by word.

use super::{Key, Node, Nodes, Table, Template};
use crate::memory::{Memory, OutOfMemory, PartHeader};
use crate::object::{Color, Gc, Header, LuaString, Nursery, Tag, Value};

/// A constructor's table before any field is stored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Blueprint {
    /// It is valid as long as the constructor's prototype is.
    pub template: Option<Template>,
    pub array: u32,
    pub entries: u32,
    /// Most of its tables outgrow their nodes, so those should not lie in the table's block.
    pub keeps_nodes_apart: bool,
}

impl Blueprint {
    pub fn make(self, nursery: Nursery) -> Result<Gc<Table>, OutOfMemory> {
        let is_small = |template: Template| {
            !self.keeps_nodes_apart && template.capacity() <= Template::MOST_EMBEDDED
        };
        match self.template {
            Some(template) if is_small(template) => nursery.small_record(template),
            Some(template) => nursery.record(template, self.array as usize),
            None => nursery.table(self.array as usize, self.entries as usize),
        }
    }
}

/// The hash part that a blueprint has once some keys have been stored, in order and with values that are
/// not nil.
pub struct Image {
    pub header: u64,
    pub count: usize,
    /// Each node as it lies in memory. One that has a value has the index of its key as an integer there.
    pub nodes: [[u64; 3]; Template::MOST_EMBEDDED],
}

impl Image {
    /// Tries it out with a table in `scratch`. Gives nothing if the nodes do not fit in a table's block.
    pub fn new(
        scratch: &Memory,
        blueprint: Blueprint,
        keys: impl Iterator<Item = Gc<LuaString>>,
    ) -> Result<Option<Self>, OutOfMemory> {
        let table = Table::bare(Header { tag: Tag::Table, color: Color::Gray.into() }, 0);
        let image = Self::fill(&table, scratch, blueprint, keys).map(|()| Self::of(table.nodes()));
        // SAFETY: the table is not used again.
        unsafe { table.free_parts(scratch) };
        image
    }

    fn fill(
        table: &Table,
        scratch: &Memory,
        blueprint: Blueprint,
        keys: impl Iterator<Item = Gc<LuaString>>,
    ) -> Result<(), OutOfMemory> {
        table.set_nodes(super::resize::new_nodes(scratch, blueprint.entries as usize)?);
        blueprint.template.inspect(|template| template.copy_to(table.nodes()));
        for (index, key) in (0..).zip(keys) {
            let value = Value::exact_integer(index);
            match table.nodes().find_short_string(key) {
                Some(reserved) => reserved.set_value(value),
                None => table.insert(scratch, Key::string(key), value)?,
            }
        }
        Ok(())
    }

    fn of(nodes: Nodes) -> Option<Self> {
        let count = nodes.capacity();
        let words = |index| nodes.as_slice().get(index).map_or([0; 3], Node::to_words);
        let header = PartHeader::embedded(nodes.untried().get()).to_word();
        (count <= Template::MOST_EMBEDDED).then(|| Self {
            header,
            count,
            nodes: core::array::from_fn(words),
        })
    }
}
