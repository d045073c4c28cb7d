//! Moving a table's entries into a new hash part.

use super::layout::Layout;
use super::nodes::Refusal;
use super::survey::fit_layout;
use super::{ArrayView, Key, Nodes};
use crate::dialect::{Lua54, before};
use crate::object::Value;

/// Stores an entry whose key is not among `nodes`.
#[inline(always)]
pub(super) fn place(array: ArrayView, nodes: Nodes, key: Key, value: Value) -> Result<(), Refusal> {
    match key.as_integer().and_then(|index| array.element((index as usize).wrapping_sub(1))) {
        Some(element) => element.set(value),
        None => nodes.insert(key)?.set_value(value),
    }
    Ok(())
}

/// The entries that need a new place when a table is resized.
pub(super) struct Refill<'table> {
    /// Only its slots after `kept_slots` are read.
    pub old_array: ArrayView,
    pub kept_slots: usize,
    pub old_nodes: Nodes<'table>,
    /// The entry that the old nodes refused.
    pub extra: Option<(Key, Value)>,
    /// About how many go to the new nodes.
    pub entries: usize,
}

impl Refill<'_> {
    /// Stores them all in `array` and in the vacant `nodes`, which have room for them.
    #[inline(always)]
    pub fn run(&self, array: ArrayView, nodes: Nodes) {
        if nodes.is_large() {
            nodes.set_layout(self.first_layout(nodes.capacity()));
        }
        while let Err(refusal) = self.attempt(array, nodes) {
            assert!(refusal == Refusal::Crowded);
            let layout = Layout::after(nodes.stage(), nodes.capacity());
            nodes.clear();
            nodes.set_layout(layout);
        }
    }

    #[inline(never)]
    fn first_layout(&self, count: usize) -> Layout {
        let Self { old_array, old_nodes, .. } = *self;
        // A part that refuses a key before it is full does so because its chains are too long.
        let was_crowded = self.extra.is_some() && old_nodes.untried().get() > 0;
        if was_crowded || old_nodes.is_scattered() {
            Layout::after(old_nodes.stage(), count)
        } else {
            fit_layout(count, self.entries, old_array, self.kept_slots..old_array.len(), old_nodes)
        }
    }

    /// The order decides which of two colliding keys gets its home, and so shows in a traversal.
    #[inline(never)]
    fn attempt(&self, array: ArrayView, nodes: Nodes) -> Result<(), Refusal> {
        let mut start = self.kept_slots;
        while start < self.old_array.len()
            && let Some(index) = self.old_array.first_present_from(start)
        {
            nodes.insert(Key::integer(index as i64 + 1))?.set_value(self.old_array.get(index));
            start = index + 1;
        }
        let mut old_nodes = self.old_nodes.as_slice().iter();
        let is_backwards = before(Lua54);
        while let Some(node) = if is_backwards { old_nodes.next_back() } else { old_nodes.next() } {
            if node.has_plain_value() {
                place(array, nodes, node.key(), node.value())?;
            } else if node.is_watched() {
                nodes.insert(node.key())?.take_over_value(node);
            }
        }
        self.extra.map_or(Ok(()), |(key, value)| place(array, nodes, key, value))
    }
}
