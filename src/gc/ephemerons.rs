//! Tables with weak keys, whose values are reachable only if their keys are.
//!
//! A value may lead to another key, so marking them is a search for a fixed point. A pass or two over
//! the tables nearly always finds it. A longer chain would take a pass for each link, so then the
//! entries are indexed by key, and each object that is scanned marks the values that waited for it.

use super::Heap;
use super::weak::{Uncertainty, Weakness, is_unreached, is_white};
use crate::memory::{Memory, OutOfMemory, Paging, Vector};
use crate::object::{Gc, Object, Place, Table, Value};

const PASSES_BEFORE_INDEXING: usize = 3;

/// The end of a chain, which is past any entry.
const END: usize = usize::MAX;

#[derive(Clone, Copy)]
struct Entry {
    key: Object,
    value: Object,
    /// The next entry of the same bucket.
    next: usize,
}

/// The entries whose keys and values were both unreached, in a hash table with chains. There are at
/// least as many buckets as entries: none, or a power of two.
struct Waiting<'m> {
    entries: Vector<'m, Entry>,
    buckets: Vector<'m, usize>,
}

impl Waiting<'_> {
    fn bucket_of(&self, key: Object) -> usize {
        const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
        let hash = (key.as_raw().addr().get() as u64).wrapping_mul(GOLDEN_RATIO) >> 32;
        hash as usize & self.buckets.len().wrapping_sub(1)
    }

    fn link(&mut self, index: usize) {
        let bucket = self.bucket_of(self.entries[index].key);
        self.entries[index].next = core::mem::replace(&mut self.buckets[bucket], index);
    }

    fn add(&mut self, key: Object, value: Object) -> Result<(), OutOfMemory> {
        let count = self.entries.len();
        if count == self.buckets.len() {
            self.buckets.clear();
            self.buckets.resize((2 * count).max(64), END)?;
            (0..count).for_each(|index| self.link(index));
        }
        self.entries.push(Entry { key, value, next: END })?;
        self.link(count);
        Ok(())
    }

    fn values_of(&self, key: Object) -> impl Iterator<Item = Object> {
        let first = self.buckets.get(self.bucket_of(key)).and_then(|&at| self.entries.get(at));
        core::iter::successors(first, |entry| self.entries.get(entry.next))
            .filter(move |entry| entry.key == key)
            .map(|entry| entry.value)
    }
}

impl Heap {
    /// Marks the values whose weak keys have been reached, and says what is uncertain of the others.
    pub(super) fn mark_reached_entries(&self, table: Gc<Table>) -> Uncertainty {
        let mut uncertainty = Uncertainty::empty();
        for node in table.nodes().as_slice() {
            let mut value = node.value();
            let was_white = is_white(value);
            uncertainty |= self.examine(Weakness::Keys, node);
            if was_white && !is_white(value) {
                // The commonest chain, in which a value is the next key, needs no index.
                while let Some(next) = Some(table.get(value)).filter(|&next| is_unreached(next)) {
                    self.mark_value(next);
                    value = next;
                }
            }
        }
        uncertainty
    }

    /// Marks until no weak key that has been reached has an unreached value.
    pub(super) fn mark_ephemerons(&self) {
        for pass in 1usize.. {
            self.propagate_all();
            let tables = self.weak.ephemerons.take();
            while let Some(table) = tables.pop_table() {
                self.list_weak_table(table, self.mark_reached_entries(table));
            }
            self.mark_values_of_reached_doubts();
            if self.gray.is_empty() {
                return;
            }
            // Should the memory be refused, passes get there too.
            if pass >= PASSES_BEFORE_INDEXING && self.mark_ephemerons_by_index().is_ok() {
                return;
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn mark_ephemerons_by_index(&self) -> Result<(), OutOfMemory> {
        // The index is outside the state's limit, or a script that is near it could ask for a
        // quadratic collection, which no interrupt stops.
        let scratch = Memory::new(self.memory.allocator(), 0, Paging::Off);
        let mut waiting =
            Waiting { entries: Vector::new(&scratch), buckets: Vector::new(&scratch) };
        for table in self.weak.ephemerons.tables() {
            self.index_entries(table, &mut waiting)?;
        }
        for doubt in self.each_doubt(Uncertainty::WAITING) {
            let value = doubt.place().map_or(Value::NIL, Place::get);
            self.index_entry(doubt.key, value, &mut waiting)?;
        }
        loop {
            while let Some(object) = self.gray.pop() {
                self.scan(object);
                waiting.values_of(object).for_each(|value| self.mark_value(value.into()));
            }
            let newest = self.weak.ephemerons.first();
            if self.do_deferred_work().is_none() {
                return Ok(());
            }
            let added = self.weak.ephemerons.first().filter(|&first| Some(first) != newest);
            if let Some(table) = added.and_then(Object::downcast) {
                self.index_entries(table, &mut waiting)?;
            }
        }
    }

    fn index_entries(&self, table: Gc<Table>, waiting: &mut Waiting) -> Result<(), OutOfMemory> {
        let mut nodes = table.nodes().as_slice().iter();
        nodes.try_for_each(|node| self.index_entry(node.key().value(), node.value(), waiting))
    }

    fn index_entry(
        &self,
        key: Value,
        value: Value,
        waiting: &mut Waiting,
    ) -> Result<(), OutOfMemory> {
        let unreached = |value: Value| value.as_object().filter(|_| is_unreached(value));
        let Some(value) = unreached(value) else { return Ok(()) };
        match unreached(key) {
            Some(key) => waiting.add(key, value)?,
            None => self.mark_value(value.into()),
        }
        Ok(())
    }
}
