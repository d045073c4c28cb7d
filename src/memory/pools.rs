//! Taking blocks from pages, and giving them back.
//!
//! Objects and parts each have a pool, with a size class for each multiple of eight bytes. A class
//! *borrows* a list of free blocks from one page, so that taking a block is one pointer pop that touches
//! no page. A class turns to pages only once it has served a few loose blocks, which keeps small states
//! small.

use core::cell::Cell;
use core::mem::offset_of;
use core::ptr::{NonNull, null_mut};

use super::Memory;
use super::mixed::MixedPages;
use super::pages::{
    ALL, AVAILABLE, FreeBlock, FreeList, LARGEST_PAGED, List, PAGE_SIZE, Page, blocks_of, prepend,
};
use super::sampling::is_sampling;
use super::surplus::Spares;

const CLASSES: usize = class_of(LARGEST_PAGED) + 1;

/// The most that the classes of both pools can have borrowed.
pub const MOST_LENT: usize = 2 * CLASSES * PAGE_SIZE;

/// How many loose blocks a class serves before it takes a page.
const LOOSE_BEFORE_PAGING: u8 = 200;

/// The first class is that of a [`FreeBlock`], since no block is smaller.
#[inline]
const fn class_of(size: usize) -> usize {
    size.wrapping_add(7).wrapping_sub(size_of::<FreeBlock>()) / 8
}

#[inline]
const fn block_size_of(class: usize) -> usize {
    size_of::<FreeBlock>() + class * 8
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BlockKind {
    Object,
    Part,
}

#[repr(C)]
pub struct Pool {
    lent: [Cell<FreeList>; CLASSES],
    pub(super) all: List<ALL>,
    loose_served: [Cell<u8>; CLASSES],
    /// While allocations are sampled: the blocks of each class's last list, less any that were recalled.
    unsampled: [Cell<u16>; CLASSES],
    pub(super) kind: BlockKind,
    /// Pages that lend move to the front of `all`, where a young sweep finds them. That would
    /// disturb an incremental sweep.
    pub(super) young_first: Cell<bool>,
    has_lent: Cell<bool>,
}

impl Pool {
    pub const fn new(kind: BlockKind) -> Self {
        Self {
            lent: [const { Cell::new(None) }; CLASSES],
            all: List::new(),
            loose_served: [const { Cell::new(0) }; CLASSES],
            unsampled: [const { Cell::new(0) }; CLASSES],
            kind,
            young_first: Cell::new(false),
            has_lent: Cell::new(false),
        }
    }

    /// Its pages. Each may be retired once it has been given.
    pub fn pages(&self) -> impl Iterator<Item = Page> {
        core::iter::successors(self.all.first(), |page| page.next())
    }

    /// Takes back the blocks that a uniform page has lent, if any.
    pub fn recall(&self, page: Page) -> FreeList {
        let class = class_of(page.block_size.into());
        if page.holds(self.lent[class].get()) { self.take_back(class) } else { None }
    }

    fn take_back(&self, class: usize) -> FreeList {
        if is_sampling() {
            self.unsampled[class].update(|blocks| blocks.saturating_sub(self.count_lent(class)));
        }
        self.lent[class].take()
    }

    #[cold]
    fn count_lent(&self, class: usize) -> u16 {
        // SAFETY: a lent list holds free blocks of a live page.
        unsafe { blocks_of(self.lent[class].get()) }.count() as u16
    }

    /// Takes back each list that a mixed page has lent, with the size of its blocks.
    pub fn recall_all(&self, page: Page) -> impl Iterator<Item = (FreeList, usize)> {
        let lists = self.lent.iter().enumerate().filter(move |(_, lent)| page.holds(lent.get()));
        lists.map(|(class, _)| (self.take_back(class), block_size_of(class)))
    }

    /// Goes with giving out room in `page`.
    pub fn mark_young(&self, page: Page) {
        if self.kind == BlockKind::Object && !page.is_young.replace(true) && self.young_first.get()
        {
            self.all.remove(page);
            self.all.push(page);
        }
    }
}

/// The lists of pages that have room. A state gets them with its first page.
pub struct Stock {
    /// Uniform pages, by the kind and the class of their blocks.
    pub available: [[List<AVAILABLE>; CLASSES]; 2],
    pub mixed: MixedPages,
    pub spares: Spares,
}

impl Stock {
    const fn new() -> Self {
        Self {
            available: [const { [const { List::new() }; _] }; _],
            mixed: MixedPages::new(),
            spares: Spares::new(),
        }
    }
}

impl Memory {
    #[inline]
    pub(super) fn stock(&self) -> Option<&Stock> {
        // SAFETY: it is freed only after it has been taken from here.
        self.stock.get().map(|stock| unsafe { stock.as_ref() })
    }

    fn open_stock(&self) -> Option<&Stock> {
        if self.stock.get().is_none() {
            // SAFETY: a request for a new block, which is initialised before anything refers to it.
            unsafe {
                let block = self.try_request(null_mut(), 0, size_of::<Stock>())?.cast();
                block.write(Stock::new());
                self.stock.set(Some(block));
            }
        }
        self.stock()
    }

    /// A block of `size` bytes, at least those of a [`FreeBlock`], if its class has borrowed one.
    #[inline(always)]
    pub(super) fn take_lent(&self, pool: &Pool, size: usize) -> Option<NonNull<u8>> {
        debug_assert!(size > 8);
        let class = class_of(size);
        let lent = pool.lent.get(class)?;
        let block = lent.get()?;
        // SAFETY: a lent list holds free blocks of live pages.
        lent.set(unsafe { block.as_ref().next });
        self.charge(block_size_of(class));
        Some(block.cast())
    }

    /// A block for which nothing is lent, unless it should be loose.
    #[inline(always)]
    pub(super) fn take_from_page(&self, pool: &Pool, size: usize) -> Option<NonNull<u8>> {
        if !self.is_paging() {
            return None;
        }
        let Some(served) = pool.loose_served.get(class_of(size)) else {
            return self.take_large(pool, self.stock()?, size);
        };
        if served.get() < LOOSE_BEFORE_PAGING {
            served.set(served.get() + 1);
            return None;
        }
        self.borrow_blocks(pool, class_of(size))?;
        self.take_lent(pool, size)
    }

    #[inline(never)]
    fn borrow_blocks(&self, pool: &Pool, class: usize) -> Option<()> {
        let stock = self.open_stock().filter(|_| self.room() >= MOST_LENT)?;
        let size = block_size_of(class);
        let lend_all = |page: Page| {
            pool.mark_young(page);
            page.used.set(page.capacity() as u16);
            page.free.take()
        };
        // SAFETY: only spares and new pages are given to it.
        let start_page = |memory| unsafe {
            let page = Page::format(memory, size);
            page.is_young.set(true);
            pool.all.push(page);
            lend_all(page)
        };
        let blocks = (stock.available[pool.kind as usize][class].pop().and_then(lend_all))
            .or_else(|| start_page(stock.spares.take()?))
            .or_else(|| self.carve_holes(pool, stock, size))
            .or_else(|| start_page(self.request_overhead(PAGE_SIZE)?))?;
        pool.lent[class].set(Some(blocks));
        pool.has_lent.set(true);
        if is_sampling() {
            // Only now is it known how much of the last list was used.
            let used = pool.unsampled[class].replace(pool.count_lent(class));
            self.offer_for_sampling(usize::from(used) * size);
        }
        Some(())
    }

    /// Gives one part's block back to its page.
    ///
    /// # Safety
    /// `block` was taken from `page` for `size` bytes, and is not used again.
    #[inline(always)]
    pub(super) unsafe fn return_block(&self, page: Page, block: NonNull<u8>, size: usize) {
        // A mixed page has no list and counts no blocks, so it is among the rare cases.
        if page.free.get().is_some() && page.used.get() > 1 && !page.is_frozen() {
            // SAFETY: the caller's promise.
            page.free.set(unsafe { prepend(block, page.free.get()) });
            page.used.set(page.used.get() - 1);
            self.refund(page.block_size.into());
        } else {
            // SAFETY: the caller's promise.
            unsafe { self.return_block_and_relist(page, block, size) };
        }
    }

    /// # Safety
    /// As for [`Memory::return_block`].
    #[inline(never)]
    unsafe fn return_block_and_relist(&self, page: Page, block: NonNull<u8>, size: usize) {
        if page.map().is_some() {
            return self.return_to_mixed(page, block, size);
        }
        // SAFETY: the caller's promise.
        let free = unsafe { prepend(block, page.free.get()) };
        self.update_page(&self.parts, page, free, page.used.get() - 1, 1);
    }

    /// Gives a uniform page a new free list, after `freed` of its blocks have died and `used` remain.
    /// A page with none left is retired.
    pub(super) fn update_page(
        &self,
        pool: &Pool,
        page: Page,
        free: FreeList,
        used: u16,
        freed: usize,
    ) {
        let was_available = page.free.replace(free).is_some();
        page.used.set(used);
        if let Some(stock) = self.stock().filter(|_| !page.is_frozen()) {
            self.refund(freed * usize::from(page.block_size));
            let available = &stock.available[pool.kind as usize][class_of(page.block_size.into())];
            if was_available && used == 0 {
                available.remove(page);
            } else if !was_available && used > 0 && free.is_some() {
                available.push(page);
                stock.mixed.has_candidates.set(true);
            }
        }
        if used == 0 {
            self.retire(pool, page);
        }
    }

    /// Does away with an empty page that is on no list but its pool's `all`.
    pub(super) fn retire(&self, pool: &Pool, page: Page) {
        self.keep_sweep_off(page);
        pool.all.remove(page);
        match self.stock().filter(|_| !page.is_frozen()) {
            Some(stock) => stock.spares.add(page),
            // SAFETY: the page is empty and unlisted, and was counted at its frozen charge.
            None => unsafe { self.release(page.start(), page.frozen_charge.get().into()) },
        }
    }

    /// Gives every lent block back to its page.
    #[cold]
    pub fn recall_lent_blocks(&self) {
        // A mixed page lends to both pools, but only that of objects lists it.
        if !(self.objects.has_lent.take() | self.parts.has_lent.take()) {
            return;
        }
        for pool in [&self.objects, &self.parts] {
            for page in pool.pages() {
                if page.map().is_some() {
                    self.recall_to_mixed(page);
                    continue;
                }
                let (mut free, mut used) = (page.free.get(), page.used.get());
                // SAFETY: a lent list holds free blocks of its page.
                unsafe {
                    for block in blocks_of(pool.recall(page)) {
                        (free, used) = (prepend(block, free), used - 1);
                    }
                }
                self.update_page(pool, page, free, used, 0);
            }
        }
    }

    /// Retires every page in which nothing lives, and gives the spares back to the allocator.
    fn release_empty_pages(&self) {
        self.recall_lent_blocks();
        self.objects.pages().for_each(|page| self.retire_if_mixed_and_empty(page));
        self.release_spare_pages();
    }

    /// Makes each page count as one loose block of its present live bytes, which is what an
    /// allocator that starts its books from `lua_gc`'s count expects to be given back.
    pub(super) fn freeze_pages(&self) {
        self.release_empty_pages();
        for page in self.objects.pages().chain(self.parts.pages()).filter(|page| !page.is_frozen())
        {
            let (live, overhead) = match page.map() {
                Some(map) => (map.taken_bytes(), size_of_val(map)),
                None => (usize::from(page.used.get() * page.block_size), 0),
            };
            page.frozen_charge.set(live as u16);
            self.held.set(self.held.get() - (PAGE_SIZE + overhead - live));
        }
        // SAFETY: nothing refers to the stock now, and frozen pages are on none of its lists.
        self.stock.get().inspect(|stock| unsafe { stock.write(Stock::new()) });
    }

    /// Follows the freeing of every block.
    pub fn release_all_pages(&self) {
        self.release_empty_pages();
        if let Some(stock) = self.stock.take() {
            // SAFETY: it was requested with this size, and no page is left to need it.
            unsafe { self.release(stock.cast(), size_of::<Stock>()) };
        }
    }
}

/// What generated code needs to do as [`Memory::take_lent`] does, for an object.
impl Memory {
    /// Offsets in bytes.
    pub const CREDIT: usize = offset_of!(Self, credit);
    pub const NEXT_FREE_BLOCK: usize = offset_of!(FreeBlock, next);

    /// The offset of the list that serves objects of `size` bytes, and the size of its blocks.
    pub fn lent_list(size: usize) -> (usize, usize) {
        let class = class_of(size);
        assert!(class < CLASSES);
        (offset_of!(Self, objects.lent) + class * size_of::<FreeList>(), block_size_of(class))
    }
}
