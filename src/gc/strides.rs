//! Large objects, which are scanned a stride at a time, one object after another.
//!
//! The object whose turn it is is black, although only what lies before a position has been marked. So
//! stores into it have their barrier, and any move of its values must be reported to the heap.

use core::cell::Cell;
use core::ops::Range;

use super::Heap;
use super::mark::{GrayList, items_of_prototype};
use super::pacing::PRICES;
use crate::object::{Color, Gc, Node, Object, Table};

/// How many values are scanned at a time.
pub const STRIDE: usize = 1024;

/// The number of slots in both parts of a table.
#[inline(always)]
pub fn slots_of(table: Gc<Table>) -> usize {
    table.array_size() + table.nodes().as_slice().len()
}

#[inline(always)]
pub fn is_large(table: Gc<Table>) -> bool {
    slots_of(table) > STRIDE
}

/// What a position in a table refers to: the size of the array part and the address of the hash part.
type Shape = (usize, *const Node);

fn shape_of(table: Gc<Table>) -> Shape {
    (table.array_size(), table.nodes().as_slice().as_ptr())
}

pub struct Strides {
    pub waiting: GrayList,
    current: Cell<Option<Object>>,
    position: Cell<usize>,
    shape: Cell<Shape>,
}

impl Strides {
    pub const fn new() -> Self {
        Self {
            waiting: GrayList::new(),
            current: Cell::new(None),
            position: Cell::new(0),
            shape: Cell::new((0, core::ptr::null())),
        }
    }

    #[inline(always)]
    pub fn is_scanning(&self, object: Object) -> bool {
        self.current.get() == Some(object)
    }

    pub fn has_work(&self) -> bool {
        self.current.get().is_some() || !self.waiting.is_empty()
    }

    /// Gives `object` its turn. No other has one, or that one starts afresh.
    pub fn start(&self, object: Object) {
        object.set_color(Color::Black);
        self.current.set(Some(object));
        self.position.set(0);
        object.downcast().inspect(|&table| self.shape.set(shape_of(table)));
    }

    /// Ends the turn of `object`, if it has it.
    pub fn cancel(&self, object: Object) {
        self.current.update(|current| current.filter(|&current| current != object));
    }

    pub fn clear(&self) {
        self.waiting.take();
        self.current.set(None);
    }

    /// The next `count` of the current object's `total` positions. The last of them ends its turn.
    fn advance(&self, count: usize, total: usize) -> Range<usize> {
        let end = self.position.get().saturating_add(count).min(total);
        if end == total {
            self.current.set(None);
        }
        self.position.replace(end).min(end)..end
    }
}

impl Heap {
    /// Scans `count` more values of a large object, if one is waiting, and gives the work.
    pub(super) fn take_stride(&self, count: usize) -> Option<usize> {
        let strides = &self.strides;
        if strides.current.get().is_none() {
            strides.start(strides.waiting.pop()?);
        }
        let object = strides.current.get()?;
        Some(if let Some(table) = object.downcast() {
            let positions = strides.advance(count, slots_of(table));
            self.scan_part_of_table(table, positions)
        } else if let Some(prototype) = object.downcast() {
            let positions = strides.advance(count, items_of_prototype(prototype));
            self.mark_items_of_prototype(prototype, positions.clone());
            PRICES.slot * positions.len()
        } else {
            self.scan_stride_of_stack(object.downcast()?, |total| strides.advance(count, total))
        })
    }

    /// Scans the slots at `positions`, which count the array part and then the nodes.
    pub(super) fn scan_part_of_table(&self, table: Gc<Table>, positions: Range<usize>) -> usize {
        let array_size = table.array_size();
        let elements = positions.start.min(array_size)..positions.end.min(array_size);
        let nodes =
            positions.start.saturating_sub(array_size)..positions.end.saturating_sub(array_size);
        let work = PRICES.slot * elements.len() + PRICES.node * nodes.len();
        match self.weakness(table) {
            None => {
                self.mark_array(table, elements);
                self.mark_nodes(&table.nodes().as_slice()[nodes]);
            }
            Some(weakness) => {
                self.weak.count_as_own_work(work);
                self.scan_for_doubts(table, weakness, elements, nodes);
            }
        }
        self.unsettle_if_doubts_were_lost(table);
        work
    }

    /// Scans up to `count` more values of the large object that has its turn, and gives the work.
    pub(super) fn hasten_strides(&self, count: usize) -> usize {
        let work =
            self.strides.current.get().filter(|_| count > 0).and_then(|_| self.take_stride(count));
        self.record_marking(work.unwrap_or(0) + self.take_leaf_work())
    }

    /// Follows an insertion into `table`, which may have been resized or moved one entry.
    pub(super) fn update_scan_after_insertion(&self, table: Gc<Table>) {
        if !self.strides.is_scanning(table.erase()) {
            return;
        }
        if self.strides.shape.get() == shape_of(table) {
            let nodes = table.nodes();
            let moved = table.array_size() + nodes.position_of(nodes.last_taken()) as usize;
            self.scan_part_of_table(table, moved..moved + 1);
        } else {
            self.rewind_scan(table);
        }
    }

    /// Follows a move of the entries of `table` in which each has kept its key. Unless the array part has
    /// another size, only the nodes are scanned again.
    #[inline]
    pub fn rewind_scan(&self, table: Gc<Table>) {
        if self.strides.is_scanning(table.erase()) {
            let (old_size, _) = self.strides.shape.replace(shape_of(table));
            let settled = if old_size == table.array_size() { old_size } else { 0 };
            self.strides.position.update(|position| position.min(settled));
        }
    }

    /// Follows a move of values within the array part of `table`. They have landed at `indices`, and
    /// none came from more than `distance` slots higher.
    #[inline(always)]
    pub fn barrier_for_move(&self, table: Gc<Table>, indices: Range<usize>, distance: usize) {
        if self.strides.is_scanning(table.erase()) || !self.weak.doubts.is_empty() {
            self.follow_move(table, indices, distance);
        }
    }

    #[inline(never)]
    fn follow_move(&self, table: Gc<Table>, mut indices: Range<usize>, distance: usize) {
        // A doubt names its entry by the key. Without any, only the values that have crossed the
        // position of the scan can be unmarked.
        if !self.may_have_doubts_about(table, indices.len()) {
            if !self.strides.is_scanning(table.erase()) {
                return;
            }
            let position = self.strides.position.get();
            indices =
                indices.start.max(position.saturating_sub(distance))..indices.end.min(position);
        }
        for index in indices {
            self.table_barrier(table, (index as i64 + 1).into(), table.array().get(index));
        }
    }
}
