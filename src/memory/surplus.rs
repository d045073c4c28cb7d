//! Memory on its way back to the allocator.
//!
//! The system takes time for each byte that it is given back, so that is done a little at a time.

use core::cell::Cell;
use core::ptr::NonNull;

use super::Memory;
use super::pages::{ALL, List, PAGE_SIZE, Page};
use super::pools::Stock;
use crate::sys::process::end_of_malloc_heap;

/// The most spare pages that go back at once, unless all must.
const SPARES_AT_ONCE: usize = 64;

/// The distance between stoppers.
const LONGEST_TRIM: usize = 2 << 20;

/// A sweep may put off freeing a block of this size.
pub const BULKY: usize = 16 << 10;

/// The least by which a block that takes too long to free is shrunk.
const LEAST_CUT: usize = 1 << 20;

/// Empty pages, kept for the allocations that follow a sweep.
///
/// The newest is reused first, as it may be in the cache. The oldest is released first: a sweep goes
/// from new pages to old, so `malloc` can then trim its heap bit by bit and not all at the end.
pub struct Spares {
    newest_first: List<ALL>,
    oldest: Cell<Option<Page>>,
    count: Cell<usize>,
    /// How many have gone unused for too long.
    expired: Cell<usize>,
}

impl Spares {
    pub const fn new() -> Self {
        Self {
            newest_first: List::new(),
            oldest: Cell::new(None),
            count: Cell::new(0),
            expired: Cell::new(0),
        }
    }

    pub fn add(&self, page: Page) {
        self.newest_first.push(page);
        self.oldest.set(self.oldest.get().or(Some(page)));
        self.count.set(self.count.get() + 1);
    }

    pub fn take(&self) -> Option<NonNull<u8>> {
        Some(self.remove(self.newest_first.first()?))
    }

    fn remove(&self, page: Page) -> NonNull<u8> {
        if self.oldest.get() == Some(page) {
            self.oldest.set(page.previous());
            self.expired.set(self.expired.get().saturating_sub(1));
        }
        self.newest_first.remove(page);
        self.count.set(self.count.get() - 1);
        self.expired.set(self.expired.get().min(self.count.get()));
        page.start()
    }
}

/// The start of a dead block that waits to be freed. It still counts as in use.
struct Waiting {
    next: Option<NonNull<Waiting>>,
    size: usize,
}

/// The bulky blocks that a sweep has found dead, but has not had the time to free.
#[derive(Default)]
pub struct Backlog {
    first: Cell<Option<NonNull<Waiting>>>,
    /// One byte of a bulky block that has died high in `malloc`'s heap. Without it, a loop that makes large
    /// garbage would have the system take that memory back in each cycle, and give it again.
    stopper: Cell<Option<NonNull<u8>>>,
    /// A block has died in this cycle, at the stopper or close below it.
    is_stopper_useful: Cell<bool>,
    /// Bulky blocks come here, and not to the allocator.
    pub is_open: Cell<bool>,
}

impl Backlog {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.first.get().is_none()
    }

    /// # Safety
    /// `block` is a loose block of `size` bytes, room enough for a [`Waiting`], and is not used again.
    #[cold]
    pub unsafe fn add(&self, block: NonNull<u8>, size: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            block.cast().write(Waiting { next: self.first.replace(Some(block.cast())), size })
        };
    }
}

impl Memory {
    /// Returns at most `count` spare pages to the allocator.
    fn release_spares(&self, count: usize) {
        let Some(stock) = self.stock() else { return };
        for page in (0..count).map_while(|_| stock.spares.oldest.get()) {
            // SAFETY: a spare is empty, and on no other list.
            unsafe { self.release_overhead(stock.spares.remove(page), PAGE_SIZE) };
        }
    }

    /// Returns all spare pages to the allocator.
    pub fn release_spare_pages(&self) {
        self.release_spares(usize::MAX);
        self.replace_stopper(None);
    }

    fn replace_stopper(&self, new: Option<NonNull<u8>>) {
        if let Some(old) = self.backlog.stopper.replace(new) {
            // SAFETY: it is a loose block of one byte, which counts as overhead.
            unsafe { self.release_overhead(old, 1) };
        }
    }

    /// Frees a bulky block, or all of it but a new stopper.
    ///
    /// # Safety
    /// As for [`Memory::release`].
    unsafe fn release_bulky(&self, block: NonNull<u8>, size: usize) {
        let address = block.addr().get();
        // One far above would have all that lies between trimmed at once.
        let is_just_above = |it: NonNull<u8>| it.addr().get().wrapping_sub(address) < LONGEST_TRIM;
        if self.backlog.stopper.get().is_some_and(is_just_above) {
            self.backlog.is_stopper_useful.set(true);
        } else if self.allocator().is_system()
            && self.is_paging()
            && address < end_of_malloc_heap()
            // SAFETY: the caller's promise.
            && let Some(byte) = unsafe { self.try_request(block.as_ptr(), size, 1) }
        {
            self.refund(1);
            self.backlog.is_stopper_useful.set(true);
            return self.replace_stopper(Some(byte));
        }
        // SAFETY: the caller's promise.
        unsafe { self.release_now(block, size) };
    }

    /// Gives the allocator spare pages from which to make a block of `size` bytes, and says whether there
    /// were any.
    pub(super) fn release_spares_for(&self, size: usize) -> bool {
        let has_spares = self.stock().is_some_and(|stock| stock.spares.count.get() > 0);
        self.release_spares(size.div_ceil(PAGE_SIZE));
        has_spares
    }

    /// Lets [`Memory::release_expired_pages`] have the pages that are spare now.
    pub fn expire_spare_pages(&self) {
        self.stock().inspect(|stock| stock.spares.expired.set(stock.spares.count.get()));
        if !self.backlog.is_stopper_useful.take() {
            self.replace_stopper(None);
        }
    }

    /// Returns a few of the expired pages to the allocator.
    ///
    /// `malloc` gives the system all the free memory at the end of its heap in one go, however long a
    /// block there has held it back. So a page here and there stays as a *stopper* until that end is near.
    pub fn release_expired_pages(&self) {
        let Some(Stock { spares, .. }) = self.stock().filter(|it| it.spares.expired.get() > 0)
        else {
            return;
        };
        let expired = spares.expired.get();
        let heap_end = if self.allocator().is_system() { end_of_malloc_heap() } else { 0 };
        let is_stopper = |page: &Page| {
            let address = page.start().addr().get();
            address % LONGEST_TRIM < PAGE_SIZE && address + 2 * LONGEST_TRIM < heap_end
        };
        let pages = core::iter::successors(spares.oldest.get(), |page| page.previous());
        for page in pages.filter(|page| !is_stopper(page)).take(expired.min(SPARES_AT_ONCE)) {
            // SAFETY: a spare is empty, and on no other list.
            unsafe { self.release_overhead(spares.remove(page), PAGE_SIZE) };
        }
        spares.expired.set(expired.saturating_sub(SPARES_AT_ONCE).min(spares.count.get()));
    }

    /// Frees the first block of the backlog, or about `allowance` bytes of it. Gives the bytes freed.
    #[cold]
    pub(super) fn release_from_backlog(&self, allowance: usize) -> usize {
        let Some(block) = self.backlog.first.get() else { return 0 };
        // SAFETY: the backlog holds dead loose blocks, each of which starts with its record.
        unsafe {
            let Waiting { next, size } = block.read();
            self.backlog.first.set(next);
            let rest = size.saturating_sub(allowance.max(LEAST_CUT));
            // Another allocator might shrink a block by copying it.
            if rest >= LEAST_CUT
                && self.allocator().is_system()
                && let Some(block) = self.try_request(block.as_ptr().cast(), size, rest)
            {
                self.backlog.add(block, rest);
                return size - rest;
            }
            self.release_bulky(block.cast(), size);
            size
        }
    }
}
