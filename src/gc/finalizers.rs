//! The objects that have finalizers, in the order in which they got them.
//!
//! An unreached one becomes *due* where it stands, so the collector needs no memory to queue it.
//! Due objects are taken from the newest to the oldest, and each leaves a gap that the next cycle
//! closes. While the list cannot grow, objects take [tickets](super::tickets).
//!
//! In a dialect that finalizes userdata once, each is listed when it is made, and stops being
//! *finalizable* for good when it is first found unreached.

use core::cell::Cell;
use core::ops::Range;
use core::ptr::{self, NonNull};

use super::Heap;
use crate::dialect::DIALECT;
use crate::memory::{List, OutOfMemory};
use crate::object::{Event, Gc, Object, Userdata};
use crate::sys::cache::prefetch;

/// How many entries a step may pass over on its way to the next that is due.
const LONGEST_SEARCH: usize = 64 * 1024;

/// How many entries' room a step may give back at once, unless the list is huge.
const LONGEST_CUT: usize = 256 * 1024;

/// How many entries ahead a walk of the list prefetches. Objects with finalizers lie far apart.
const LOOKAHEAD: usize = 8;

/// An object's address, with the low bit set if it is due; or null for a gap.
#[derive(Clone, Copy)]
struct Entry(*mut u8);

impl Entry {
    const GAP: Self = Self(ptr::null_mut());

    fn new(object: Object, is_due: bool) -> Self {
        Self(object.as_raw().as_ptr().map_addr(|address| address | usize::from(is_due)).cast())
    }

    fn is_due(self) -> bool {
        self.0.addr() & 1 != 0
    }

    fn object(self) -> Option<Object> {
        // SAFETY: an entry keeps its object from being freed.
        NonNull::new(self.0.map_addr(|address| address & !1))
            .map(|object| unsafe { Gc::from_raw(object.cast()) })
    }
}

/// A search of the list for dead objects, which also closes the gaps. It may be left and taken up.
#[derive(Clone, Copy)]
pub struct Search {
    /// The first entry that it has not looked at.
    pub next: usize,
    /// The end of those that it has kept. Only gaps lie between here and `next`.
    pub kept: usize,
    /// The first due entry, if `due_count` is not zero.
    first_due: usize,
    due_count: usize,
    due_bytes: usize,
}

pub struct Finalizers {
    entries: List<Entry>,
    /// Where the search for dead objects starts. The entries before it are old, live and no gaps.
    first_unchecked: Cell<usize>,
    /// No entry from this one on is due.
    due_end: Cell<usize>,
    due_count: Cell<usize>,
}

impl Finalizers {
    pub const fn new() -> Self {
        Self {
            entries: List::new(),
            first_unchecked: Cell::new(0),
            due_end: Cell::new(0),
            due_count: Cell::new(0),
        }
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    /// Adds an object for which room was reserved.
    #[inline]
    pub fn append(&self, object: Object, is_due: bool) {
        self.entries.push(Entry::new(object, is_due));
        if is_due {
            self.due_end.set(self.entries.len());
            self.due_count.set(self.due_count.get() + 1);
        }
    }

    /// The index of the newest entry that is due, if that is `start` or later.
    #[inline]
    fn last_due_from(&self, start: usize) -> Option<usize> {
        let index = (start..self.due_end.get()).rfind(|&index| self.entries.get(index).is_due())?;
        self.due_end.set(index + 1);
        Some(index)
    }

    /// Starts to bring the object of an entry into the cache, if there is such an entry.
    #[inline(always)]
    fn prefetch(&self, index: usize) {
        if index < self.entries.len() {
            prefetch(self.entries.get(index).0);
        }
    }

    pub fn start_search(&self) -> Search {
        let start = self.first_unchecked.get();
        Search { next: start, kept: start, first_due: 0, due_count: 0, due_bytes: 0 }
    }
}

impl Heap {
    /// Makes sure that `count` more objects can be listed with no allocation.
    #[inline]
    pub fn reserve_finalizers(&self, count: usize) -> Result<(), OutOfMemory> {
        let entries = &self.finalizers.entries;
        let needed = entries.len() + count;
        if needed <= entries.capacity() { Ok(()) } else { self.resize_finalizers(2 * needed) }
    }

    fn resize_finalizers(&self, capacity: usize) -> Result<(), OutOfMemory> {
        // SAFETY: it is the heap's own list, and an emergency collection does not resize it.
        unsafe { self.finalizers.entries.set_capacity(&self.memory, capacity) }
    }

    /// Has a table or userdata finalized, unless that is arranged already. It never collects.
    #[inline]
    pub fn arrange_finalization(&self, object: Object) {
        let list = &self.finalizers;
        if object.has_spent_finalizer() || object.replace_finalizable(true) {
            return;
        }
        let can_grow = || self.memory.without_reclaimer(|| self.reserve_finalizers(1)).is_ok();
        if !self.tickets.are_held() && (list.entries.len() < list.entries.capacity() || can_grow())
        {
            list.append(object, false);
        } else {
            self.tickets.issue(object);
        }
    }

    #[inline]
    pub fn due_finalizers(&self) -> usize {
        self.finalizers.due_count.get() + self.tickets.due_count()
    }

    #[inline]
    pub fn has_due_finalizers(&self) -> bool {
        self.due_finalizers() > 0
    }

    /// Whether the next due object takes no long search of the list. If it does, a part of that is done.
    #[inline]
    pub fn is_due_object_near(&self) -> bool {
        let list = &self.finalizers;
        let nearest = list.due_end.get().saturating_sub(LONGEST_SEARCH);
        if self.tickets.due_count() > 0 || list.last_due_from(nearest).is_some() {
            return true;
        }
        list.due_end.set(nearest);
        false
    }

    /// The next object whose finalizer should be called.
    pub fn next_due(&self) -> Option<Object> {
        if self.tickets.due_count() > 0 {
            return self.next_due_holder();
        }
        let list = &self.finalizers;
        self.has_due_finalizers().then(|| list.entries.get(list.last_due_from(0)?).object())?
    }

    /// Unlists the next object whose finalizer should be called. The caller anchors it.
    #[inline]
    pub fn take_due(&self) -> Option<Object> {
        let list = &self.finalizers;
        let object = if self.tickets.due_count() > 0 {
            self.next_due_holder().inspect(|_| self.tickets.redeem_next())
        } else {
            list.due_count.set(list.due_count.get().checked_sub(1)?);
            let index = list.last_due_from(0)?;
            list.prefetch(index.wrapping_sub(LOOKAHEAD));
            list.entries.get(index).object().inspect(|_| list.entries.set(index, Entry::GAP))
        };
        object.inspect(|object| object.spend_finalizer())
    }

    /// Makes every listed object due, since the state is closing.
    pub fn make_all_due(&self) {
        self.resurrection.set(None);
        self.forget_finalizer_ages();
        self.finish_search(self.finalizers.start_search(), |_| true);
    }

    /// Makes the next search look at old objects too.
    pub(super) fn forget_finalizer_ages(&self) {
        self.finalizers.first_unchecked.set(0);
    }

    /// Takes `search` up to the entry `end`, and flags the objects that `is_dead` picks.
    #[inline]
    pub(super) fn continue_search(
        &self,
        mut search: Search,
        end: usize,
        is_dead: impl Fn(Object) -> bool,
    ) -> Search {
        let entries = &self.finalizers.entries;
        for index in search.next..end {
            self.finalizers.prefetch(index + LOOKAHEAD);
            let entry = entries.get(index);
            let Some(object) = entry.object() else { continue };
            entries.set(index, Entry::GAP);
            let is_due = entry.is_due() || is_dead(object);
            if DIALECT.runtime.finalizes_userdata_once && is_due {
                object.replace_finalizable(false);
                if !entry.is_due() && !self.has_finalizer(object) {
                    continue;
                }
            }
            entries.set(search.kept, Entry::new(object, is_due));
            if is_due {
                if search.due_count == 0 {
                    search.first_due = search.kept;
                }
                search.due_count += 1;
                search.due_bytes += super::sweep::size_of_object(object) + 2 * size_of::<Entry>();
            }
            search.kept += 1;
        }
        Search { next: end, ..search }
    }

    /// Takes `search` to the end, and makes due all that it has flagged. Gives the bytes they take.
    pub(super) fn finish_search(&self, search: Search, is_dead: impl Fn(Object) -> bool) -> usize {
        let list = &self.finalizers;
        let Search { kept, first_due, due_count, due_bytes, .. } =
            self.continue_search(search, list.entries.len(), &is_dead);
        list.entries.truncate(kept);
        list.due_end.set(kept);
        list.due_count.set(due_count);
        list.first_unchecked.set(if due_count > 0 { first_due } else { kept });
        if self.tickets.are_held() {
            due_bytes + self.find_due_holders(&is_dead)
        } else {
            due_bytes
        }
    }

    pub(super) fn has_finalizer(&self, object: Object) -> bool {
        let metatable = object.downcast::<Userdata>().and_then(|userdata| userdata.metatable.get());
        metatable.is_some_and(|metatable| {
            metatable.event_field(Event::Finalize, &self.roots.event_names).is_some()
        })
    }

    /// Marks the due objects, but for those that are listed before `start`.
    pub(super) fn mark_due_objects(&self, start: usize) {
        let list = &self.finalizers;
        if self.tickets.due_count() > 0 {
            self.mark_due_holders();
        }
        if list.due_count.get() > 0 {
            self.mark_flagged_objects(start.max(list.first_unchecked.get())..list.entries.len());
        }
    }

    pub(super) fn mark_flagged_objects(&self, indices: Range<usize>) {
        let list = &self.finalizers;
        for index in indices.filter(|&index| list.entries.get(index).is_due()) {
            list.prefetch(index + LOOKAHEAD);
            self.mark(list.entries.get(index).object());
        }
    }

    /// Gives back room in the list: all that is spare, or else as much as takes little time.
    pub(super) fn shrink_finalizers(&self, is_thorough: bool) {
        let (entries, capacity) =
            (self.finalizers.entries.len(), self.finalizers.entries.capacity());
        let least =
            if is_thorough { 0 } else { capacity.saturating_sub(LONGEST_CUT.max(capacity / 8)) };
        let enough = 2 * entries + 32;
        if capacity > 2 * enough {
            // With no memory for the smaller list, the larger one still serves.
            let _ = self.resize_finalizers(enough.max(least));
        }
    }

    /// # Safety
    /// The lists are not used again.
    pub(super) unsafe fn free_lists(&self) {
        self.forget_weak_tables();
        // SAFETY: it is the heap's own list.
        unsafe { self.finalizers.entries.free(&self.memory) };
    }
}
