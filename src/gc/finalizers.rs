//! The objects that have finalizers, in the order in which they got them.
//!
//! An unreached one becomes *due* where it stands, so the collector needs no memory to queue it.
//! Due objects are taken from the newest to the oldest, and each leaves a gap that the next cycle
//! closes. While the list cannot grow, objects take [tickets](super::tickets).
//!
//! In a dialect that finalizes userdata once, each is listed when it is made, and stops being
//! *finalizable* for good when it is first found unreached.

use core::cell::Cell;
use core::ptr::{self, NonNull};
use core::slice;

use super::Heap;
use crate::dialect::DIALECT;
use crate::memory::OutOfMemory;
use crate::object::{Event, Gc, Object, Userdata};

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

/// `entries` is a part with room for `capacity`, if that is not zero, of which `length` are set.
pub struct Finalizers {
    entries: Cell<NonNull<Cell<Entry>>>,
    length: Cell<usize>,
    capacity: Cell<usize>,
    /// Where the search for dead objects starts. The entries before it are old, live and no gaps.
    first_unchecked: Cell<usize>,
    /// No entry from this one on is due.
    due_end: Cell<usize>,
    due_count: Cell<usize>,
}

impl Finalizers {
    pub const fn new() -> Self {
        Self {
            entries: Cell::new(NonNull::dangling()),
            length: Cell::new(0),
            capacity: Cell::new(0),
            first_unchecked: Cell::new(0),
            due_end: Cell::new(0),
            due_count: Cell::new(0),
        }
    }

    fn entries(&self) -> &[Cell<Entry>] {
        // SAFETY: the type's invariant.
        unsafe { slice::from_raw_parts(self.entries.get().as_ptr(), self.length.get()) }
    }

    /// Adds an object for which room was reserved.
    #[inline]
    pub fn append(&self, object: Object, is_due: bool) {
        let end = self.length.get();
        assert!(end < self.capacity.get());
        // SAFETY: the type's invariant.
        unsafe { self.entries.get().add(end).write(Entry::new(object, is_due).into()) };
        self.length.set(end + 1);
        if is_due {
            self.due_end.set(end + 1);
            self.due_count.set(self.due_count.get() + 1);
        }
    }

    /// The newest entry that is due.
    #[inline]
    fn last_due(&self) -> Option<&Cell<Entry>> {
        let entries = &self.entries()[..self.due_end.get()];
        let index = entries.iter().rposition(|entry| entry.get().is_due())?;
        self.due_end.set(index + 1);
        Some(&entries[index])
    }
}

impl Heap {
    /// Makes sure that `count` more objects can be listed with no allocation.
    #[inline]
    pub fn reserve_finalizers(&self, count: usize) -> Result<(), OutOfMemory> {
        let list = &self.finalizers;
        let needed = list.length.get() + count;
        if needed <= list.capacity.get() { Ok(()) } else { self.resize_finalizers(2 * needed) }
    }

    #[cold]
    fn resize_finalizers(&self, capacity: usize) -> Result<(), OutOfMemory> {
        let list = &self.finalizers;
        let [old_bytes, bytes] =
            [list.capacity.get(), capacity].map(|count| count * size_of::<Entry>());
        let part = if old_bytes == 0 {
            self.memory.allocate_part(bytes)?
        } else {
            // SAFETY: the type's invariant. An emergency collection does not resize the list.
            unsafe { self.memory.resize_part(list.entries.get().cast(), old_bytes, bytes)? }
        };
        list.entries.set(part.cast());
        list.capacity.set(capacity);
        Ok(())
    }

    /// Has a table or userdata finalized, unless that is arranged already. It never collects.
    #[inline]
    pub fn arrange_finalization(&self, object: Object) {
        let list = &self.finalizers;
        if object.replace_finalizable(true) {
            return;
        }
        let can_grow = || self.memory.without_reclaimer(|| self.reserve_finalizers(1)).is_ok();
        if !self.tickets.are_held() && (list.length.get() < list.capacity.get() || can_grow()) {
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

    /// The next object whose finalizer should be called.
    pub fn next_due(&self) -> Option<Object> {
        if self.tickets.due_count() > 0 {
            return self.next_due_holder();
        }
        self.has_due_finalizers().then(|| self.finalizers.last_due()?.get().object())?
    }

    /// Unlists the next object whose finalizer should be called. The caller anchors it.
    #[inline]
    pub fn take_due(&self) -> Option<Object> {
        let list = &self.finalizers;
        let object = if self.tickets.due_count() > 0 {
            self.next_due_holder().inspect(|_| self.tickets.redeem_next())
        } else {
            list.due_count.set(list.due_count.get().checked_sub(1)?);
            list.last_due()?.replace(Entry::GAP).object()
        };
        object.inspect(|object| {
            object.replace_finalizable(false);
        })
    }

    /// Makes every listed object due, since the state is closing.
    pub fn make_all_due(&self) {
        self.forget_finalizer_ages();
        self.find_due(|_| true);
    }

    /// Makes the next search look at old objects too.
    pub(super) fn forget_finalizer_ages(&self) {
        self.finalizers.first_unchecked.set(0);
    }

    /// Makes due the objects that `is_dead` picks, and closes the gaps. Gives the bytes they take.
    pub(super) fn find_due(&self, is_dead: impl Fn(Object) -> bool) -> usize {
        let list = &self.finalizers;
        let (entries, mut kept) = (list.entries(), list.first_unchecked.get());
        let (mut first_due, mut due_count, mut bytes) = (None, 0, 0);
        for entry in entries[kept..].iter().map(Cell::get) {
            let Some(object) = entry.object() else { continue };
            let is_due = entry.is_due() || is_dead(object);
            if DIALECT.runtime.finalizes_userdata_once && is_due {
                object.replace_finalizable(false);
                if !entry.is_due() && !self.has_finalizer(object) {
                    continue;
                }
            }
            entries[kept].set(Entry::new(object, is_due));
            if is_due {
                first_due.get_or_insert(kept);
                due_count += 1;
                bytes += super::sweep::size_of_object(object) + 2 * size_of::<Entry>();
            }
            kept += 1;
        }
        list.length.set(kept);
        list.due_end.set(kept);
        list.due_count.set(due_count);
        list.first_unchecked.set(first_due.unwrap_or(kept));
        if self.tickets.are_held() { bytes + self.find_due_holders(&is_dead) } else { bytes }
    }

    fn has_finalizer(&self, object: Object) -> bool {
        let metatable = object.downcast::<Userdata>().and_then(|userdata| userdata.metatable.get());
        metatable.is_some_and(|metatable| {
            metatable.event_field(Event::Finalize, &self.roots.event_names).is_some()
        })
    }

    pub(super) fn mark_due_objects(&self) {
        if self.tickets.due_count() > 0 {
            self.mark_due_holders();
        }
        if self.finalizers.due_count.get() > 0 {
            let list = &self.finalizers;
            let entries = list.entries()[list.first_unchecked.get()..].iter().map(Cell::get);
            entries.filter(|entry| entry.is_due()).for_each(|entry| self.mark(entry.object()));
        }
    }

    pub(super) fn shrink_finalizers(&self) {
        let enough = 2 * self.finalizers.length.get() + 32;
        if self.finalizers.capacity.get() > 2 * enough {
            // With no memory for the smaller list, the larger one still serves.
            let _ = self.resize_finalizers(enough);
        }
    }

    /// # Safety
    /// The list is not used again.
    pub(super) unsafe fn free_finalizers(&self) {
        let list = &self.finalizers;
        if list.capacity.get() > 0 {
            // SAFETY: the type's invariant and the caller's promise.
            unsafe {
                self.memory
                    .free_part(list.entries.get().cast(), list.capacity.get() * size_of::<Entry>())
            };
        }
    }
}
