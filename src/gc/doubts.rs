//! The entries of black weak tables that may have to go, so that the atomic step need not look at the
//! others, and reading a weak table needs no barrier.
//!
//! Invariant: while marking, an entry that lies in the scanned part of a black table and refers to a
//! white object has a doubt. The scan and the write barrier both make them. A doubt names its entry by
//! the key, so the table may grow meanwhile. It may outlive its reason, and there may be several.

use core::ops::Range;

use super::Heap;
use super::weak::{
    Uncertainty, Weakness, clear_if_key_is_unreached, is_dead_weak_value, is_unreached,
};
use crate::object::{Color, Element, Gc, Key, Place, Table, Value};
use crate::sys::cache::prefetch;

/// Settling this many takes about as long as a pause may.
const MOST_DOUBTS: usize = 32 * 1024;
const FEWEST_DOUBTS: usize = 64;

const PREFETCH_DISTANCE: usize = 8;

#[derive(Clone, Copy)]
pub struct Doubt {
    pub table: Gc<Table>,
    /// Nothing is freed while marking, so it needs no anchor.
    pub key: Value,
    /// A guess at the key's node, which saves a search that would miss the cache.
    position: u32,
    /// What the table was when the entry was examined. The barrier leaves that to the next
    /// [review](Heap::review_doubts).
    weakness: Option<Weakness>,
    /// It may have become less since. It cannot become more without another doubt.
    pub uncertainty: Uncertainty,
}

impl Doubt {
    #[inline(always)]
    pub fn place(&self) -> Option<Place<'_>> {
        let guess = self.table.nodes().at(self.position);
        if guess.has_key(self.key.payload(), self.key.tag()) {
            return Some(Place::Hash(guess));
        }
        self.table.find(Key::new(self.key)?)
    }
}

impl Heap {
    /// The doubts, each of whose entries has been asked for a few turns ahead. They lie all over the
    /// heap, and waiting for each in turn would take most of the pause.
    #[inline(always)]
    pub(super) fn each_doubt(&self, wanted: Uncertainty) -> impl Iterator<Item = Doubt> {
        let doubts = &self.weak.doubts;
        let ahead = move |index: usize| {
            (index < doubts.len())
                .then(|| doubts.get(index))
                .filter(|it| it.uncertainty.intersects(wanted))
        };
        let object = |value: Value| core::ptr::without_provenance::<u8>(value.payload() as usize);
        (0..doubts.len()).filter_map(move |index| {
            if let Some(doubt) = ahead(index + 2 * PREFETCH_DISTANCE) {
                prefetch(object(doubt.key));
                if wanted != Uncertainty::WAITING {
                    prefetch(doubt.table.nodes().at(doubt.position));
                }
            }
            if wanted == Uncertainty::VALUE
                && let Some(doubt) = ahead(index + PREFETCH_DISTANCE)
            {
                let element = doubt.key.as_index().and_then(|key| doubt.table.element(key));
                let node = doubt.table.nodes().at(doubt.position);
                prefetch(object(element.map_or_else(|| node.value(), Element::get)));
            }
            ahead(index)
        })
    }

    /// Says whether there was room for it.
    #[inline(always)]
    fn add_doubt(&self, doubt: Doubt) -> bool {
        let doubts = &self.weak.doubts;
        let has_room = doubts.len() < doubts.capacity() || self.grow_doubts();
        if has_room {
            doubts.push(doubt);
        }
        has_room
    }

    #[cold]
    fn grow_doubts(&self) -> bool {
        let (doubts, memory) = (&self.weak.doubts, &self.memory);
        let capacity = (2 * doubts.capacity()).max(FEWEST_DOUBTS);
        // SAFETY: it is the heap's own list, and this starts no collection.
        let grow = || unsafe { doubts.set_capacity(memory, capacity) };
        capacity <= MOST_DOUBTS && memory.without_reclaimer(grow).is_ok()
    }

    /// Follows the store of a white key or value in a black weak table.
    pub(super) fn doubt_stored_entry(&self, table: Gc<Table>, key: Value) {
        if self.add_doubt(Doubt {
            table,
            key,
            position: 0,
            weakness: None,
            uncertainty: Uncertainty::empty(),
        }) {
            return;
        }
        if self.strides.is_scanning(table.erase()) {
            self.weak.has_lost_doubts.set(true);
        } else {
            self.weak.unsettled.push(table.erase());
        }
    }

    /// Scans some of the `elements` and the `nodes` of a weak table.
    pub(super) fn scan_for_doubts(
        &self,
        table: Gc<Table>,
        weakness: Weakness,
        elements: Range<usize>,
        nodes: Range<usize>,
    ) {
        let lost = &self.weak.has_lost_doubts;
        let doubt = |key, position: usize, uncertainty| {
            let doubt = Doubt {
                table,
                key,
                position: position as u32,
                weakness: Some(weakness),
                uncertainty,
            };
            lost.set(lost.get() || !self.add_doubt(doubt));
        };
        if weakness == Weakness::Keys {
            self.mark_array(table, elements);
        } else if !lost.get() {
            let doubtful = elements.filter(|&index| is_dead_weak_value(table.array().get(index)));
            doubtful.for_each(|index| doubt((index as i64 + 1).into(), 0, Uncertainty::VALUE));
        }
        for (node, position) in table.nodes().as_slice()[nodes.clone()].iter().zip(nodes) {
            let uncertainty = self.examine(weakness, node);
            if !uncertainty.is_empty() {
                doubt(node.key().value(), position, uncertainty);
            }
        }
    }

    /// Follows a scan of some of `table`. If that was the last, and doubts were lost, the atomic step
    /// must look at all of it.
    pub(super) fn unsettle_if_doubts_were_lost(&self, table: Gc<Table>) {
        if !self.strides.is_scanning(table.erase()) && self.weak.has_lost_doubts.take() {
            self.weak.unsettled.push(table.erase());
        }
    }

    /// Whether there may be doubts about `table`. Finding out takes at most `effort` steps.
    pub(super) fn may_have_doubts_about(&self, table: Gc<Table>, effort: usize) -> bool {
        let doubts = &self.weak.doubts;
        doubts.len() > effort || doubts.iter().any(|doubt| doubt.table == table)
    }

    /// Examines the entries that are new or whose tables have another mode now, and marks the values
    /// whose keys have been reached. The doubts about a grey table go, since that will be scanned anyway.
    pub(super) fn review_doubts(&self) {
        let mut last_table = None;
        self.weak.doubts.retain_map(|doubt @ Doubt { table, .. }| {
            let known = last_table.filter(|&(last, _)| last == table);
            let (_, weakness) =
                *last_table.insert(known.unwrap_or_else(|| (table, self.weakness(table))));
            if table.color() != Color::Black {
                return None;
            }
            if weakness.is_some() && weakness == doubt.weakness {
                return Some(doubt);
            }
            let uncertainty = match (weakness, doubt.place()?) {
                (Some(weakness), Place::Hash(node)) => self.examine(weakness, node),
                (None, Place::Hash(node)) => {
                    self.mark_nodes(core::slice::from_ref(node));
                    return None;
                }
                (None | Some(Weakness::Keys), Place::Array(element)) => {
                    self.mark_value(element.get());
                    return None;
                }
                (_, Place::Array(element)) if is_dead_weak_value(element.get()) => {
                    Uncertainty::VALUE
                }
                (_, Place::Array(_)) => return None,
            };
            (!uncertainty.is_empty()).then_some(Doubt { weakness, uncertainty, ..doubt })
        });
        self.mark_values_of_reached_doubts();
    }

    pub(super) fn mark_values_of_reached_doubts(&self) {
        for doubt in self.each_doubt(Uncertainty::WAITING).filter(|it| !is_unreached(it.key)) {
            self.mark(doubt.place().map(Place::get));
        }
    }

    pub(super) fn clear_doubted_values(&self) {
        for doubt in self.each_doubt(Uncertainty::VALUE) {
            doubt.place().inspect(|&place| clear_if_value_is_dead(doubt.table, place));
        }
        self.weak.doubts.retain_map(|doubt| {
            let uncertainty = doubt.uncertainty - Uncertainty::VALUE;
            (!uncertainty.is_empty()).then_some(Doubt { uncertainty, ..doubt })
        });
    }

    pub(super) fn clear_doubted_keys(&self) {
        for doubt in self.each_doubt(Uncertainty::KEY) {
            if let Some(Place::Hash(node)) = doubt.place() {
                clear_if_key_is_unreached(node);
            }
        }
    }
}

pub(super) fn clear_if_value_is_dead(table: Gc<Table>, place: Place) {
    match place {
        _ if !is_dead_weak_value(place.get()) => {}
        Place::Hash(node) => node.set_value(Value::NIL),
        Place::Array(element) => {
            table.expect_gaps();
            element.set(Value::NIL);
        }
    }
}
