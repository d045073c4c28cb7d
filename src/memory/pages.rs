//! Pages of equally sized blocks.
//!
//! A pool has a size class for each multiple of eight bytes. A class *borrows* the whole free list
//! of one page, so that taking a block is one pointer pop that touches no page. A class turns to
//! pages only once it has served a few loose blocks, which keeps small states small.
//!
//! Invariants of a page:
//! - `used` counts its blocks that are not on `free`, lent ones included.
//! - It is on its class's `available` list exactly when `free` is not empty.
//! - It is on its pool's `all` list until it is empty. Then it is a spare, or is released.
//! - A block that is free or lent starts with the byte [`FREE`], which starts no object.
//!
//! Pages come from the allocator and are not aligned. A sweep knows which page it is in, and a part
//! records its offset in its page.

use core::cell::Cell;
use core::ops::Deref;
use core::ptr::{NonNull, null_mut};

use super::{Memory, PartHeader};

/// With `malloc`'s own word, a page takes a power of two.
const PAGE_SIZE: usize = 8192 - 8;

/// Larger blocks are always loose.
pub const LARGEST_PAGED: usize = 256;

const CLASSES: usize = class_of(LARGEST_PAGED) + 1;

/// The most that the classes of both pools can have borrowed.
pub const MOST_LENT: usize = 2 * CLASSES * PAGE_SIZE;

/// How many loose blocks a class serves before it takes a page.
const LOOSE_BEFORE_PAGING: u8 = 200;

pub const FREE: u8 = 0xFF;

#[repr(C)]
pub struct FreeBlock {
    header: PartHeader,
    next: FreeList,
}

pub type FreeList = Option<NonNull<FreeBlock>>;

/// Puts `block` in front of `list`.
///
/// # Safety
/// `block` is a block of a page, and is no longer in use.
#[inline]
pub unsafe fn prepend(block: NonNull<u8>, list: FreeList) -> FreeList {
    // SAFETY: the caller's promise; no block is smaller than a `FreeBlock`.
    unsafe {
        block.write(FREE);
        (*block.cast::<FreeBlock>().as_ptr()).next = list;
    }
    Some(block.cast())
}

#[derive(Default)]
struct Links {
    previous: Cell<Option<Page>>,
    next: Cell<Option<Page>>,
}

#[derive(Default)]
#[repr(C)]
pub struct PageHeader {
    links: [Links; 2],
    free: Cell<FreeList>,
    used: Cell<u16>,
    block_size: u16,
    /// What a block counts for: its size, or nothing once the page is frozen.
    block_charge: Cell<u16>,
    /// What a frozen page counts for, however many of its blocks still live.
    frozen_charge: Cell<u16>,
    /// It has lent blocks since it was last swept.
    pub is_young: Cell<bool>,
}

const FIRST_BLOCK: usize = size_of::<PageHeader>();

/// A pointer to a page that has not been released.
#[derive(Clone, Copy, PartialEq)]
pub struct Page(NonNull<PageHeader>);

impl Deref for Page {
    type Target = PageHeader;

    #[inline]
    fn deref(&self) -> &PageHeader {
        // SAFETY: the type's invariant.
        unsafe { self.0.as_ref() }
    }
}

impl Page {
    /// # Safety
    /// `memory` is [`PAGE_SIZE`] bytes that nothing else uses.
    unsafe fn format(memory: NonNull<u8>, block_size: usize) -> Self {
        let page = Self(memory.cast());
        let size = block_size as u16;
        let header =
            PageHeader { block_size: size, block_charge: size.into(), ..Default::default() };
        // SAFETY: the caller's promise.
        unsafe { page.0.write(header) };
        let mut next = None;
        for block in page.blocks().rev() {
            let header = PartHeader::paged(FREE, block.addr().get() - memory.addr().get());
            // SAFETY: `blocks` stays inside the page.
            unsafe { block.cast().write(FreeBlock { header, next }) };
            next = Some(block.cast());
        }
        page.free.set(next);
        page
    }

    /// # Safety
    /// `block` lies `offset` bytes into a page.
    #[inline]
    pub unsafe fn around(block: NonNull<u8>, offset: usize) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { block.sub(offset) }.cast())
    }

    pub fn capacity(self) -> usize {
        ((PAGE_SIZE - FIRST_BLOCK) as u32 / u32::from(self.block_size)) as usize
    }

    #[inline]
    pub fn blocks(self) -> impl DoubleEndedIterator<Item = NonNull<u8>> {
        let size = usize::from(self.block_size);
        // SAFETY: `capacity` blocks fit in the page.
        (0..self.capacity())
            .map(move |index| unsafe { self.0.byte_add(FIRST_BLOCK + index * size) }.cast())
    }

    fn holds(self, list: FreeList) -> bool {
        list.is_some_and(|block| block.addr().get().wrapping_sub(self.0.addr().get()) < PAGE_SIZE)
    }

    pub fn next(self) -> Option<Self> {
        self.links[ALL].next.get()
    }
}

const ALL: usize = 0;
const AVAILABLE: usize = 1;

/// A doubly linked list of pages, through their links number `LINKS`.
struct List<const LINKS: usize> {
    first: Cell<Option<Page>>,
}

impl<const LINKS: usize> List<LINKS> {
    const fn new() -> Self {
        Self { first: Cell::new(None) }
    }

    fn push(&self, page: Page) {
        let next = self.first.replace(Some(page));
        page.links[LINKS].previous.set(None);
        page.links[LINKS].next.set(next);
        if let Some(next) = next {
            next.links[LINKS].previous.set(Some(page));
        }
    }

    fn remove(&self, page: Page) {
        let (previous, next) = (page.links[LINKS].previous.get(), page.links[LINKS].next.get());
        match previous {
            Some(previous) => previous.links[LINKS].next.set(next),
            None => self.first.set(next),
        }
        if let Some(next) = next {
            next.links[LINKS].previous.set(previous);
        }
    }

    fn pop(&self) -> Option<Page> {
        self.first.get().inspect(|&page| self.remove(page))
    }
}

/// Empty pages, kept for the allocations that follow a sweep.
pub struct Spares(List<ALL>);

impl Spares {
    pub const fn new() -> Self {
        Self(List::new())
    }
}

#[repr(C)]
pub struct Pool {
    lent: [Cell<FreeList>; CLASSES],
    available: [List<AVAILABLE>; CLASSES],
    loose_served: [Cell<u8>; CLASSES],
    all: List<ALL>,
    /// Pages that lend move to the front of `all`, where a young sweep finds them. That would
    /// disturb an incremental sweep.
    pub young_first: Cell<bool>,
    has_lent: Cell<bool>,
}

/// The first class is that of a [`FreeBlock`], since no block is smaller.
#[inline]
const fn class_of(size: usize) -> usize {
    size.wrapping_add(7).wrapping_sub(size_of::<FreeBlock>()) / 8
}

#[inline]
const fn block_size_of(class: usize) -> usize {
    size_of::<FreeBlock>() + class * 8
}

impl Pool {
    pub const fn new() -> Self {
        Self {
            lent: [const { Cell::new(None) }; CLASSES],
            available: [const { List::new() }; CLASSES],
            loose_served: [const { Cell::new(0) }; CLASSES],
            all: List::new(),
            young_first: Cell::new(false),
            has_lent: Cell::new(false),
        }
    }

    pub fn pages(&self) -> impl Iterator<Item = Page> {
        core::iter::successors(self.all.first.get(), |page| page.next())
    }

    /// Takes back the blocks that `page` has lent, if any.
    pub fn recall(&self, page: Page) -> FreeList {
        let lent = &self.lent[class_of(page.block_size.into())];
        if page.holds(lent.get()) { lent.take() } else { None }
    }
}

impl Memory {
    /// A block of `size` bytes, at least those of a [`FreeBlock`], if its class has borrowed one.
    #[inline(always)]
    pub(super) fn take_lent(&self, pool: &Pool, size: usize) -> Option<NonNull<u8>> {
        debug_assert!(size > size_of::<PartHeader>());
        let class = class_of(size);
        let lent = pool.lent.get(class)?;
        let block = lent.get()?;
        // SAFETY: a lent list holds free blocks of live pages.
        lent.set(unsafe { block.as_ref().next });
        self.charge(block_size_of(class));
        Some(block.cast())
    }

    /// Borrows a page's blocks for the class of `size` and takes one, unless it should be loose.
    #[inline]
    pub(super) fn take_from_page(&self, pool: &Pool, size: usize) -> Option<NonNull<u8>> {
        let class = class_of(size);
        if class >= CLASSES || !self.paging.get() {
            return None;
        }
        let served = &pool.loose_served[class];
        if served.get() < LOOSE_BEFORE_PAGING {
            served.set(served.get() + 1);
            return None;
        }
        self.borrow_page(pool, class)?;
        self.take_lent(pool, size)
    }

    fn borrow_page(&self, pool: &Pool, class: usize) -> Option<()> {
        if self.room() < MOST_LENT {
            return None;
        }
        let page = match pool.available[class].pop() {
            Some(page) if pool.young_first.get() => {
                pool.all.remove(page);
                pool.all.push(page);
                page
            }
            Some(page) => page,
            None => self.new_page(block_size_of(class)).inspect(|&page| pool.all.push(page))?,
        };
        page.is_young.set(true);
        page.used.set(page.capacity() as u16);
        pool.lent[class].set(page.free.take());
        pool.has_lent.set(true);
        Some(())
    }

    fn new_page(&self, block_size: usize) -> Option<Page> {
        let memory = match self.spares.0.pop() {
            Some(spare) => spare.0.cast(),
            // SAFETY: a request for a new block.
            None => NonNull::new(unsafe { self.allocator().call(null_mut(), 0, PAGE_SIZE) })?,
        };
        // SAFETY: the memory is new, or a spare's.
        Some(unsafe { Page::format(memory, block_size) })
    }

    /// Gives one block back to its page.
    ///
    /// # Safety
    /// `block` was taken from `page` of `pool`, and is not used again.
    #[inline(always)]
    pub(super) unsafe fn return_block(&self, pool: &Pool, page: Page, block: NonNull<u8>) {
        // SAFETY: the caller's promise.
        let free = unsafe { prepend(block, page.free.get()) };
        self.update_page(pool, page, free, page.used.get() - 1, 1);
    }

    /// Gives `page` a new free list, after `freed` of its blocks have died and `used` remain. A page
    /// with none left is retired.
    #[inline(always)]
    pub(super) fn update_page(
        &self,
        pool: &Pool,
        page: Page,
        free: FreeList,
        used: u16,
        freed: usize,
    ) {
        self.refund(freed * usize::from(page.block_charge.get()));
        let was_available = page.free.replace(free).is_some();
        page.used.set(used);
        if used == 0 || (!was_available && free.is_some()) {
            self.relist(pool, page, was_available);
        }
    }

    #[inline(never)]
    fn relist(&self, pool: &Pool, page: Page, was_available: bool) {
        let available = &pool.available[class_of(page.block_size.into())];
        if page.used.get() > 0 {
            return available.push(page);
        }
        if was_available {
            available.remove(page);
        }
        pool.all.remove(page);
        if page.block_charge.get() > 0 {
            self.spares.0.push(page);
        } else {
            // SAFETY: the page is empty and unlisted, and was counted at its frozen charge.
            unsafe { self.release(page.0.cast(), page.frozen_charge.get().into()) };
        }
    }

    /// Returns the spare pages to the allocator.
    pub fn release_spare_pages(&self) {
        while let Some(page) = self.spares.0.pop() {
            // SAFETY: a spare is empty, unlisted and uncounted.
            unsafe { self.allocator().call(page.0.as_ptr().cast(), PAGE_SIZE, 0) };
        }
    }

    /// Puts every lent block back on its page's list.
    #[cold]
    pub fn recall_lent_blocks(&self) {
        for pool in [&self.objects, &self.parts].into_iter().filter(|pool| pool.has_lent.take()) {
            let mut next = pool.all.first.get();
            while let Some(page) = next {
                next = page.next();
                let (mut lent, mut free, mut used) =
                    (pool.recall(page), page.free.get(), page.used.get());
                while let Some(block) = lent {
                    // SAFETY: a lent list holds free blocks of its page.
                    unsafe { (lent, free) = (block.as_ref().next, prepend(block.cast(), free)) };
                    used -= 1;
                }
                self.keep_sweep_off(page, used);
                self.update_page(pool, page, free, used, 0);
            }
        }
    }

    /// Makes each page count as one loose block of its present live bytes, which is what an
    /// allocator that starts its books from `lua_gc`'s count expects to be given back.
    pub(super) fn freeze_pages(&self) {
        self.recall_lent_blocks();
        self.release_spare_pages();
        for page in self.objects.pages().chain(self.parts.pages()) {
            page.frozen_charge.set(page.used.get() * page.block_charge.take());
        }
    }
}
