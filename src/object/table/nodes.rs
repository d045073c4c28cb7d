//! The hash part of a table: a power of two of nodes, with collisions chained inside it.
//!
//! Each key has a *home* node. If a node holds a key that is not at home, then no key has that node
//! as its home. So every chain starts at its keys' home, and lookups stay short in a full table.
//! Removing a value leaves its key in place, which keeps chains and traversals whole.
//!
//! A new key whose home holds a removed entry takes that node over. The node may still be linked into
//! another key's chain, which then runs on into the new key's. In a large part each node records its
//! *depth*: how many times over that has happened on the way to it. By limiting a home's depth plus
//! the length of its chain, an insertion limits the length of every search.

use core::cell::Cell;
use core::marker::PhantomData;
use core::ptr::NonNull;
use core::{iter, slice};

use super::homes::LARGEST_SMALL_PART;
use super::key::NEGATIVE_ZERO;
use super::layout::{Layout, Stage};
use super::{Key, Node};
use crate::dialect::DIALECT;
use crate::memory::PartHeader;
use crate::object::{Gc, LuaString, Tag, Value};

/// A view of a hash part. It is valid until the table is resized or freed.
///
/// `first` is a part with `mask + 1` nodes, whose links stay inside it. The part's owner word is the
/// number of nodes not yet tried in the search for a vacant one. A large part has its layout
/// after the last node.
#[derive(Clone, Copy)]
pub struct Nodes<'table> {
    pub(super) first: NonNull<Node>,
    pub(super) mask: u32,
    table: PhantomData<&'table [Node]>,
}

/// The hash part of all tables that have none. Nothing writes to it, as it has no key to update
/// and [`Nodes::insert`] refuses it.
#[repr(C)]
struct Shared(PartHeader, Node);

// SAFETY: it is only read.
unsafe impl Sync for Shared {}

static NONE: Shared = Shared(PartHeader::embedded(0), Node::vacant());

/// Why a hash part must be rebuilt before it can take a key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Refusal {
    Full,
    /// The chain of the key is too long, so the part needs another layout.
    Crowded,
}

impl<'table> Nodes<'table> {
    /// # Safety
    /// The type's invariant holds for `'table`.
    #[inline(always)]
    pub(super) unsafe fn new(first: NonNull<Node>, mask: u32) -> Self {
        Self { first, mask, table: PhantomData }
    }

    #[inline(always)]
    pub(super) fn none() -> Self {
        // SAFETY: the node follows the header.
        unsafe { Self::new(NonNull::from(&NONE).cast::<PartHeader>().add(1).cast(), 0) }
    }

    /// The size of a part with `count` nodes.
    #[inline(always)]
    pub(super) fn bytes_for(count: usize) -> usize {
        count * size_of::<Node>() + if count > LARGEST_SMALL_PART { size_of::<Layout>() } else { 0 }
    }

    /// # Safety
    /// `part` has the size for `count` nodes, a power of two.
    #[inline]
    pub(super) unsafe fn initialize(part: NonNull<u8>, count: usize) -> Self {
        let nodes = Self { first: part.cast(), mask: (count - 1) as u32, table: PhantomData };
        nodes.clear();
        nodes.wasteful_rebuilds().set(0);
        nodes
    }

    /// Makes every node vacant, whatever bytes it held, and the layout plain.
    #[inline]
    pub(super) fn clear(self) {
        debug_assert!(!self.is_none());
        for index in 0..self.mask as usize + 1 {
            // SAFETY: the type's invariant. Nodes are made of cells, so others may refer to them.
            unsafe { self.first.add(index).write(Node::vacant()) };
            crate::object::optimization_barrier();
        }
        self.untried().set(self.mask + 1);
        if self.is_large() {
            self.set_layout(Layout::plain(self.capacity()));
        }
    }

    #[inline(always)]
    pub(super) fn is_large(self) -> bool {
        self.mask as usize >= LARGEST_SMALL_PART
    }

    #[inline(always)]
    fn place_of_layout(self) -> Option<NonNull<Layout>> {
        // SAFETY: the type's invariant.
        self.is_large().then(|| unsafe { self.first.add(self.mask as usize + 1).cast() })
    }

    /// The layout of a large part.
    #[inline(always)]
    pub(super) fn layout(self) -> Option<&'table Layout> {
        // SAFETY: the type's invariant. No caller keeps the result while the layout is replaced.
        Some(unsafe { self.place_of_layout()?.as_ref() })
    }

    /// Gives a part with no keys another layout, if it is large.
    pub(super) fn set_layout(self, layout: Layout) {
        if let Some(place) = self.place_of_layout() {
            // SAFETY: the type's invariant.
            unsafe { place.write(layout) };
        }
    }

    /// The stage of the layout. Small parts count as plain.
    #[inline(always)]
    pub(super) fn stage(self) -> Stage {
        self.layout().map_or(Stage::Plain, |layout| layout.stage)
    }

    #[inline(always)]
    pub(super) fn is_scattered(self) -> bool {
        self.stage() == Stage::Scattered
    }

    /// How often the table has been rebuilt while removed entries took up nodes.
    #[inline(always)]
    pub(super) fn wasteful_rebuilds(self) -> &'table Cell<u8> {
        // SAFETY: the type's invariant.
        unsafe { &PartHeader::of(self.first.cast()).owner_byte }
    }

    #[inline(always)]
    pub fn is_none(self) -> bool {
        self.first == Self::none().first
    }

    /// How many entries it can hold.
    #[inline]
    pub fn capacity(self) -> usize {
        if self.is_none() { 0 } else { self.mask as usize + 1 }
    }

    #[inline(always)]
    pub fn as_slice(self) -> &'table [Node] {
        // SAFETY: the type's invariant.
        unsafe { slice::from_raw_parts(self.first.as_ptr(), self.mask as usize + 1) }
    }

    #[inline(always)]
    pub(super) fn untried(self) -> &'table Cell<u32> {
        // SAFETY: the type's invariant.
        unsafe { &PartHeader::of(self.first.cast()).owner_word }
    }

    /// The vacant node that an insertion took most recently. It may have moved an old entry there.
    pub fn last_taken(self) -> &'table Node {
        self.at(self.untried().get())
    }

    /// The node that the low bits of `position` select.
    #[inline(always)]
    pub fn at(self, position: u32) -> &'table Node {
        // SAFETY: the type's invariant.
        unsafe { self.first.add((position & self.mask) as usize).as_ref() }
    }

    #[inline(always)]
    pub fn position_of(self, node: &Node) -> u32 {
        ((NonNull::from(node).addr().get() - self.first.addr().get()) / size_of::<Node>()) as u32
    }

    #[inline(always)]
    fn next(self, node: &Node) -> Option<&Node> {
        let node_address = self.first.with_addr(NonNull::from(node).addr());
        // SAFETY: the type's invariant.
        let follow = || unsafe {
            node_address.cast::<u64>().offset(node.next.get() as isize).cast().as_ref()
        };
        (node.next.get() != 0).then(follow)
    }

    #[inline(always)]
    fn link(node: &Node, next: Option<&Node>) {
        let address = |node| NonNull::<Node>::from(node).addr().get() as isize;
        node.next.set(next.map_or(0, |next| ((address(next) - address(node)) >> 3) as i32));
    }

    #[inline(always)]
    fn search(self, home: &Node, matches: impl Fn(&Node) -> bool) -> Option<&Node> {
        let mut node = home;
        while !matches(node) {
            node = self.next(node)?;
        }
        Some(node)
    }

    #[inline(always)]
    pub fn find_short_string(self, key: Gc<LuaString>) -> Option<&'table Node> {
        // In a scattered part the first search is of the wrong chain. That does no harm, and other
        // parts then need no test for being scattered before they find their key.
        // A closure that was not inlined would cost the handlers their tail calls.
        match self.probe_short_string(key) {
            None => self.search_for_short_string(self.scattered_home(key)?, key),
            found => found,
        }
    }

    /// Searches the chain that the string's own hash selects. Finding nothing there proves nothing if
    /// the table [scatters strings](super::Table::scatters_strings), but the search needs few registers.
    #[inline(always)]
    pub fn probe_short_string(self, key: Gc<LuaString>) -> Option<&'table Node> {
        self.search_for_short_string(self.at(key.short_hash()), key)
    }

    #[inline(always)]
    fn search_for_short_string(self, home: &Node, key: Gc<LuaString>) -> Option<&Node> {
        let payload = Value::from(key).payload();
        self.search(home, |node| node.has_key(payload, Tag::ShortString))
    }

    #[inline(always)]
    pub fn find_integer(self, key: i64) -> Option<&'table Node> {
        let home = self.integer_home(key);
        match self.search(home, |node| node.has_key(key as u64, Tag::Integer)) {
            None if DIALECT.tables.keeps_negative_zero && key == 0 => {
                self.search(home, |node| node.has_key(NEGATIVE_ZERO, Tag::Float))
            }
            found => found,
        }
    }

    /// Finds a key that was made [by identity](Key::by_identity).
    #[inline(always)]
    pub fn find_by_identity(self, key: Key) -> Option<&'table Node> {
        self.search(self.identity_home(key), |node| node.has_key(key.0.payload(), key.0.tag()))
    }

    #[inline]
    pub fn find(self, key: Key) -> Option<&'table Node> {
        if key.is_negative_zero()
            || DIALECT.tables.keeps_negative_zero && key.as_integer() == Some(0)
        {
            return self.find_integer(0);
        }
        self.search(self.home(key), |node| {
            node.key().0.tag() == key.0.tag() && node.key().0.is_same_key(key.0)
        })
    }

    /// As [`Nodes::find`], but also finds a key whose entry was removed and then collected.
    pub(super) fn find_even_dead(self, key: Key) -> Option<&'table Node> {
        let is_dead = |node: &Node| {
            key.0.tag().is_collectable() && node.has_key(key.0.payload(), Tag::DeadKey)
        };
        self.find(key).or_else(|| self.search(self.home(key), is_dead))
    }

    #[inline(always)]
    fn take_vacant(self) -> Option<&'table Node> {
        loop {
            self.untried().set(self.untried().get().checked_sub(1)?);
            let node = self.last_taken();
            if node.is_vacant() {
                return Some(node);
            }
        }
    }

    /// Gives a node to a key that has none. The caller sets its value.
    #[inline(always)]
    pub(super) fn insert(self, key: Key) -> Result<&'table Node, Refusal> {
        let mut node = self.home(key);
        if !node.value().is_nil() || self.is_none() {
            let vacant = self.take_vacant().ok_or(Refusal::Full)?;
            let occupants_home = self.home(node.key());
            if core::ptr::eq(occupants_home, node) {
                if let Some(layout) = self.layout() {
                    let length = iter::successors(Some(node), |node| self.next(node)).count();
                    if !layout.tolerates(node.ordinal.get(), length) {
                        return Err(Refusal::Crowded);
                    }
                    vacant.ordinal.set(node.ordinal.get().wrapping_add(1));
                }
                Self::link(vacant, self.next(node));
                Self::link(node, Some(vacant));
                node = vacant;
            } else {
                self.evict(node, occupants_home, vacant);
            }
        }
        node.set_key(key);
        Ok(node)
    }

    /// Moves the entry in `node`, which belongs to the chain from `home`, to `vacant`.
    #[inline(always)]
    fn evict(self, node: &Node, home: &Node, vacant: &Node) {
        let leads_to_node =
            |other: &Node| self.next(other).is_some_and(|next| core::ptr::eq(next, node));
        if let Some(previous) = self.search(home, leads_to_node) {
            Self::link(previous, Some(vacant));
        }
        vacant.set_key(node.key());
        vacant.take_over_value(node);
        vacant.ordinal.set(node.ordinal.replace(0));
        Self::link(vacant, self.next(node));
        Self::link(node, None);
    }
}
