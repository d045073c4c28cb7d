//! Making tables, and changing the sizes of their parts.

use core::ptr::NonNull;

use super::refill::{Refill, place};
use super::{ArrayView, Key, Node, Nodes, SCATTERS_STRINGS, Table};
use crate::dialect::DIALECT;
use crate::memory::{LARGEST_PAGED, Memory, OutOfMemory, PartHeader};
use crate::object::{Gc, Header, Nursery, Tag, Value};

pub(super) const LARGEST_ARRAY_LOG: usize = 31;

/// Links between nodes are 32-bit counts of words, three to a node.
const MOST_NODES: usize = 1 << 29;

/// A shorter array part is copied when it shrinks.
const SHORTEST_CUT_IN_PLACE: usize = 1 << 14;

const PART_HEADER: usize = size_of::<PartHeader>();

pub(super) fn node_count(entries: usize) -> Result<usize, OutOfMemory> {
    match entries {
        0 => Ok(0),
        1..=MOST_NODES => Ok(entries.next_power_of_two()),
        _ => Err(OutOfMemory),
    }
}

pub(super) fn new_nodes(memory: &Memory, entries: usize) -> Result<Nodes<'_>, OutOfMemory> {
    let count = node_count(entries)?;
    if count == 0 {
        return Ok(Nodes::none());
    }
    let part = memory.allocate_part(Nodes::bytes_for(count))?;
    // SAFETY: the part has room for that many.
    Ok(unsafe { Nodes::initialize(part, count) })
}

/// # Safety
/// The part is not used again.
#[inline(always)]
pub(super) unsafe fn free_nodes(memory: &Memory, nodes: Nodes) {
    // SAFETY: the view's invariant; the shared empty part is embedded.
    unsafe { memory.free_part(nodes.first.cast(), Nodes::bytes_for(nodes.as_slice().len())) };
}

/// # Safety
/// The part is not used again.
#[inline(always)]
pub(super) unsafe fn free_array(memory: &Memory, array: ArrayView) {
    if !array.is_empty() {
        // SAFETY: the view's invariant.
        unsafe { memory.free_part(array.payloads.cast(), ArrayView::bytes_for(array.size)) };
    }
}

impl Nursery<'_> {
    /// An empty table with `words` of room for embedded parts.
    #[inline(always)]
    pub(super) fn table_with_room(self, words: usize) -> Result<Gc<Table>, OutOfMemory> {
        self.make(Tag::Table, words * 8, |header, _| Table::bare(header, words))
    }

    #[inline(always)]
    pub fn empty_table(self) -> Result<Gc<Table>, OutOfMemory> {
        self.table_with_room(0)
    }

    /// A table with an array part of a few slots, in one block.
    #[inline(always)]
    pub fn short_list(self, size: usize) -> Result<Gc<Table>, OutOfMemory> {
        assert!((1..=Table::LONGEST_SHORT_LIST).contains(&size));
        let words = size + size.div_ceil(8);
        let table = self.table_with_room(1 + words)?;
        // SAFETY: the block has room for the header and those words, and zeros are nils.
        unsafe {
            let payloads = embed(table.tail(), 0).cast::<u64>();
            for word in 0..words {
                payloads.add(word).write(0);
                crate::object::optimization_barrier();
            }
            table.set_array(ArrayView { payloads, size });
        }
        Ok(table)
    }

    /// A table with an array part of `array_size` and room for `entries` other keys. Small parts
    /// lie inside the table's own block, which saves allocations and cache misses.
    pub fn table(self, array_size: usize, entries: usize) -> Result<Gc<Table>, OutOfMemory> {
        let count = node_count(entries)?;
        let node_bytes = PART_HEADER + count * size_of::<Node>();
        if count == 0 && (1..=Table::LONGEST_SHORT_LIST).contains(&array_size) {
            return self.short_list(array_size);
        }
        if count > 0 && array_size == 0 && size_of::<Table>() + node_bytes <= LARGEST_PAGED {
            let table = self.table_with_room(node_bytes / 8)?;
            // SAFETY: the block has room for the header and the nodes.
            table.set_nodes(unsafe { Nodes::initialize(embed(table.tail(), 0), count) });
            return Ok(table);
        }
        self.table_with_parts(array_size, entries)
    }

    /// As [`Nursery::table`], but each part is a block of its own.
    #[inline]
    pub(super) fn table_with_parts(
        self,
        array_size: usize,
        entries: usize,
    ) -> Result<Gc<Table>, OutOfMemory> {
        // The parts come first, since nothing would anchor the table while they are allocated.
        let nodes = new_nodes(self.memory, entries)?;
        let table = new_array(self.memory, array_size).and_then(|array| {
            array.initialize_from(0);
            // SAFETY: on failure nothing has the array.
            let table =
                self.empty_table().inspect_err(|_| unsafe { free_array(self.memory, array) })?;
            table.set_array(array);
            table.set_nodes(nodes);
            Ok(table)
        });
        // SAFETY: on failure nothing has the nodes.
        table.inspect_err(|_| unsafe { free_nodes(self.memory, nodes) })
    }
}

/// Starts an embedded part at `room`, and gives the address of its contents.
///
/// # Safety
/// `room` has space for a header.
#[inline(always)]
pub(super) unsafe fn embed(room: NonNull<PartHeader>, owner_word: u32) -> NonNull<u8> {
    // SAFETY: the caller's promise.
    unsafe {
        room.write(PartHeader::embedded(owner_word));
        room.add(1).cast()
    }
}

fn array_bytes(size: usize) -> Result<usize, OutOfMemory> {
    if size > 1 << LARGEST_ARRAY_LOG { Err(OutOfMemory) } else { Ok(ArrayView::bytes_for(size)) }
}

/// An array part that is not yet initialised.
fn new_array(memory: &Memory, size: usize) -> Result<ArrayView, OutOfMemory> {
    let payloads = if size == 0 {
        NonNull::dangling()
    } else {
        memory.allocate_part(array_bytes(size)?)?.cast()
    };
    Ok(ArrayView { payloads, size })
}

impl Table {
    /// The longest array part that is made inside its table's block.
    pub const LONGEST_SHORT_LIST: usize = 16;

    /// The fields of a table that has no parts, and `words` of room for them.
    #[inline(always)]
    pub(super) fn bare(header: Header, words: usize) -> Self {
        Self {
            header,
            absent_events: 0.into(),
            block: (words as u8).into(),
            border_hint: 0.into(),
            gray_link: None.into(),
            metatable: None.into(),
            array: NonNull::dangling().into(),
            nodes: Nodes::none().first.into(),
            array_size: 0.into(),
            node_mask: 0.into(),
        }
    }

    #[inline(always)]
    fn set_array(&self, array: ArrayView) {
        self.array.set(array.payloads);
        self.array_size.set(array.size as u32);
    }

    #[inline(always)]
    pub(super) fn set_nodes(&self, nodes: Nodes) {
        self.nodes.set(nodes.first);
        self.node_mask.set(nodes.mask);
    }

    /// Resizes a table whose hash part has refused a key, and adds an entry.
    #[inline(never)]
    pub(super) fn grow_and_insert(
        &self,
        memory: &Memory,
        key: Key,
        value: Value,
    ) -> Result<(), OutOfMemory> {
        let (array, nodes) = (self.array(), self.nodes());
        let size = array.len();
        if nodes.is_none()
            && key.as_integer() == Some(size as i64 + 1)
            && array.count(0..size) == size
        {
            self.grow_array(memory, (size + 1).next_power_of_two())?;
            self.record_whether_gapless(|| true);
            return place(self.array(), self.nodes(), key, value).map_err(|_| unreachable!());
        }
        if nodes.is_none() && size == 0 && key.as_integer().is_none() {
            // There is nothing to count or to move.
            self.set_nodes(new_nodes(memory, 1)?);
            return place(self.array(), self.nodes(), key, value).map_err(|_| unreachable!());
        }
        memory.growth_watch.report_growth(core::ptr::from_ref(self).addr());
        let sizes = self.best_sizes(key);
        let rebuilds = nodes.wasteful_rebuilds().get().saturating_add(sizes.has_waste.into());
        self.resize(memory, sizes.array, sizes.entries, Some((key, value)))?;
        self.array().set_counted(true);
        // A long array that keeps its size must not be read again for each change of the hash part.
        if self.array_size() != size || DIALECT.tables.seeks_border_near_hint {
            self.record_whether_gapless(|| self.array().is_gapless());
        }
        if !self.nodes().is_none() {
            self.nodes().wasteful_rebuilds().set(rebuilds);
        }
        Ok(())
    }

    fn grow_array(&self, memory: &Memory, size: usize) -> Result<(), OutOfMemory> {
        let old = self.array();
        let mut array = ArrayView { payloads: old.payloads, size };
        if old.is_empty() {
            array = new_array(memory, size)?;
        } else {
            // SAFETY: the view's invariant. The tags move up to make room for more payloads.
            unsafe {
                let old_bytes = ArrayView::bytes_for(old.size);
                array.payloads =
                    memory.resize_part(old.payloads.cast(), old_bytes, array_bytes(size)?)?.cast();
                array.payloads.add(old.size).cast().copy_to(array.first_tag(), old.size);
            }
        }
        array.initialize_from(old.size);
        self.set_array(array);
        Ok(())
    }

    /// Cuts the array part to `size` slots. It calls `save_rest` while the others are still there, and
    /// after that nothing collects. On failure the array is unchanged.
    fn shrink_array(
        &self,
        memory: &Memory,
        size: usize,
        save_rest: impl FnOnce(),
    ) -> Result<(), OutOfMemory> {
        let old = self.array();
        let is_cut_in_place = size >= SHORTEST_CUT_IN_PLACE;
        // To cut in place, only the tags need a copy: they lie in the end that goes.
        let copy = new_array(memory, if is_cut_in_place { size.div_ceil(8) } else { size })?;
        save_rest();
        if !is_cut_in_place {
            copy.initialize_with(old);
            self.set_array(copy);
            // SAFETY: the table has another array part now.
            unsafe { free_array(memory, old) };
            return Ok(());
        }
        // SAFETY: the views' invariant. The payloads of `copy` have room for `size` tags.
        unsafe {
            old.first_tag().copy_to_nonoverlapping(copy.payloads.cast(), size);
            let [old_bytes, bytes] = [old.size, size].map(ArrayView::bytes_for);
            let cut = || memory.resize_part(old.payloads.cast(), old_bytes, bytes);
            let outcome = memory.without_reclaimer(cut).map(|payloads| {
                let array = ArrayView { payloads: payloads.cast(), size };
                array.first_tag().copy_from_nonoverlapping(copy.payloads.cast(), size);
                self.set_array(array);
            });
            free_array(memory, copy);
            outcome
        }
    }

    /// Makes sure that the array part has at least `size` slots.
    pub fn reserve_array(&self, memory: &Memory, size: usize) -> Result<(), OutOfMemory> {
        if size <= self.array_size() {
            return Ok(());
        }
        if self.nodes().is_none() {
            self.grow_array(memory, size)
        } else {
            self.resize(memory, size, self.nodes().capacity(), None)
        }
    }

    /// Makes room for `entries` keys in all, if the table has no hash part yet.
    pub fn reserve_nodes(&self, memory: &Memory, entries: usize) -> Result<(), OutOfMemory> {
        if self.nodes().is_none() {
            self.resize(memory, self.array_size(), entries, None)
        } else {
            Ok(())
        }
    }

    /// Gives the table new parts that hold all its entries and `extra`. On failure it is unchanged.
    fn resize(
        &self,
        memory: &Memory,
        array_size: usize,
        entries: usize,
        extra: Option<(Key, Value)>,
    ) -> Result<(), OutOfMemory> {
        let (old_array, old_nodes) = (self.array(), self.nodes());
        let nodes = new_nodes(memory, entries)?;
        let refill = Refill { old_array, kept_slots: array_size, old_nodes, extra, entries };
        let resized = if array_size < old_array.len() {
            // No key of the old nodes belongs in the old array part, and so none in a shorter one.
            self.shrink_array(memory, array_size, || refill.run(ArrayView::EMPTY, nodes))
        } else {
            let grown = if array_size > old_array.len() {
                self.grow_array(memory, array_size)
            } else {
                Ok(())
            };
            grown.map(|()| refill.run(self.array(), nodes))
        };
        // SAFETY: on failure nothing has the new nodes.
        resized.inspect_err(|_| unsafe { free_nodes(memory, nodes) })?;
        self.set_nodes(nodes);
        if DIALECT.tables.has_fixed_string_hash {
            self.set_flag(SCATTERS_STRINGS, nodes.is_scattered());
        }
        // SAFETY: the table has another hash part now.
        unsafe { free_nodes(memory, old_nodes) };
        Ok(())
    }
}
