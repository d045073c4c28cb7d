//! Ready-made hash parts for constructors such as `{x = 1, y = 2}`.
//!
//! A template has each key where storing them one by one would put it, in a *reserved* node. That
//! is the right layout only if they are all stored, in that order, with values that are not nil.
//! So before anything else is done with a table that has reserved nodes, or can be seen of it, the
//! reservations are [withdrawn](Table::withdraw_reservations).

use core::mem::MaybeUninit;
use core::ptr::NonNull;

use super::resize::{embed, free_nodes, new_nodes};
use super::{Key, Node, Nodes, Table};
use crate::memory::{LARGEST_PAGED, Memory, OutOfMemory, PartHeader};
use crate::object::{Gc, LuaString, Nursery, Value, optimization_barrier};

/// A hash part that has keys and no values. A constructor copies it, and then finds each key in
/// place. The keys are constants of the prototype that owns the template, which keeps them alive.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Template {
    first: NonNull<Node>,
    mask: u32,
}

impl Template {
    /// The most nodes that are made inside their table's block.
    pub const MOST_EMBEDDED: usize =
        (LARGEST_PAGED - size_of::<Table>() - size_of::<PartHeader>()) / size_of::<Node>();

    /// A constructor with more fields than this gets no template.
    pub const MOST_ENTRIES: usize = 64;

    /// A template with room for `entries`. It has `keys` up to the first that is a repeat or does not
    /// fit.
    pub fn new(
        memory: &Memory,
        entries: usize,
        keys: impl Iterator<Item = Gc<LuaString>>,
    ) -> Result<Self, OutOfMemory> {
        assert!((1..=Self::MOST_ENTRIES).contains(&entries));
        let nodes = new_nodes(memory, entries)?;
        let keys =
            keys.take(nodes.capacity()).take_while(|&key| nodes.find_short_string(key).is_none());
        for (turn, key) in (0..).zip(keys) {
            let Ok(node) = nodes.insert(Key::string(key)) else { unreachable!() };
            // Only a node with a value counts as taken.
            node.set_value(true.into());
            node.ordinal.set(turn);
        }
        nodes.as_slice().iter().filter(|node| !node.is_vacant()).for_each(Node::reserve);
        Ok(Self { first: nodes.first, mask: nodes.mask })
    }

    #[inline(always)]
    fn nodes(&self) -> Nodes<'_> {
        // SAFETY: a template is used only until it is freed.
        unsafe { Nodes::new(self.first, self.mask) }
    }

    pub fn capacity(self) -> usize {
        self.mask as usize + 1
    }

    /// Overwrites `nodes`, which are as many as its own.
    pub(super) fn copy_to(self, nodes: Nodes) {
        assert!(nodes.capacity() == self.capacity());
        // SAFETY: both parts have that many nodes, whose links are relative.
        unsafe { nodes.first.copy_from_nonoverlapping(self.first, self.capacity()) };
        nodes.untried().set(self.nodes().untried().get());
    }

    /// The template as one word. With its number of nodes, that is enough to get it back.
    pub fn into_word(self) -> u64 {
        self.first.expose_provenance().get() as u64
    }

    /// # Safety
    /// `word` came from a template that has `count` nodes and has not been freed.
    #[inline(always)]
    pub unsafe fn from_word(word: u64, count: usize) -> Self {
        let first = core::ptr::with_exposed_provenance_mut(word as usize);
        // SAFETY: the caller's promise.
        let first = unsafe { NonNull::new_unchecked(first) };
        Self { first, mask: count as u32 - 1 }
    }

    /// # Safety
    /// The template is not used again.
    pub unsafe fn free(self, memory: &Memory) {
        // SAFETY: the caller's promise.
        unsafe { free_nodes(memory, self.nodes()) };
    }
}

impl Table {
    /// Lays the hash part out as if the keys that are only reserved had never been there. It may move
    /// entries, and applies no barrier. Says whether there were any.
    #[inline(never)]
    pub fn withdraw_reservations(&self) -> bool {
        let nodes = self.nodes();
        if nodes.capacity() > Template::MOST_ENTRIES
            || !nodes.as_slice().iter().any(Node::is_reserved)
        {
            return false;
        }
        let mut by_turn = [MaybeUninit::<(Key, Value)>::uninit(); Template::MOST_ENTRIES];
        let mut turns = 0u64;
        for node in nodes.as_slice().iter().filter(|node| !node.value().is_nil()) {
            let turn = usize::from(node.ordinal.get());
            by_turn[turn].write((node.key(), node.value()));
            turns |= 1 << turn;
        }
        nodes.clear();
        while turns != 0 {
            // SAFETY: each bit of `turns` stands for an entry that was written.
            let (key, value) = unsafe { by_turn[turns.trailing_zeros() as usize].assume_init() };
            let Ok(node) = nodes.insert(key) else { unreachable!() };
            node.set_value(value);
            turns &= turns - 1;
        }
        true
    }
}

impl Nursery<'_> {
    /// A table with the keys of a template of at most [`Template::MOST_EMBEDDED`] nodes.
    #[inline(always)]
    pub fn small_record(self, template: Template) -> Result<Gc<Table>, OutOfMemory> {
        let source = template.nodes().as_slice();
        assert!(source.len() <= Template::MOST_EMBEDDED);
        let table = self.table_with_room((size_of::<PartHeader>() + size_of_val(source)) / 8)?;
        // SAFETY: the block has room for the header and the nodes, whose links are relative.
        unsafe {
            let first = embed(table.tail(), template.nodes().untried().get()).cast::<Node>();
            for (index, node) in source.iter().enumerate() {
                first.add(index).copy_from_nonoverlapping(node.into(), 1);
                optimization_barrier();
            }
            table.set_nodes(Nodes::new(first, template.mask));
        }
        Ok(table)
    }

    /// A table with the keys of any template, and an array part. Neither part lies in its block.
    pub fn record(self, template: Template, array_size: usize) -> Result<Gc<Table>, OutOfMemory> {
        let count = template.nodes().capacity();
        let table = self.table_with_parts(array_size, count)?;
        template.copy_to(table.nodes());
        Ok(table)
    }
}
