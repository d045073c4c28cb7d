//! Pages: blocks from the allocator, from which smaller ones are carved.
//!
//! A page starts out *uniform*: its blocks have one size and belong to one [pool](super::pools). It may
//! become [mixed](super::mixed). Invariants of a uniform page:
//! - `used` counts its blocks that are not on `free`, lent ones included.
//! - It is on its class's `available` list exactly when `free` is not empty and it is not frozen.
//! - It is on its pool's `all` list until it is empty. Then it is a spare, or is released.
//!
//! In any page, a block that is lent or on a free list starts with the byte [`FREE`], which starts no
//! object. Pages are not aligned. A sweep knows which page it is in, and a part records its offset in its
//! page.

use core::cell::Cell;
use core::ops::Deref;
use core::ptr::NonNull;

use super::PartHeader;
use super::mixed::WordMap;

/// With `malloc`'s own word, a page takes a power of two.
pub const PAGE_SIZE: usize = 8192 - 8;

/// The largest block of a uniform page.
pub const LARGEST_PAGED: usize = 256;

pub const FREE: u8 = 0xFF;

#[repr(C)]
pub struct FreeBlock {
    pub(super) header: PartHeader,
    pub(super) next: FreeList,
}

pub type FreeList = Option<NonNull<FreeBlock>>;

/// The blocks of a list. Each may be reused once it has been given.
///
/// # Safety
/// `list` holds free blocks of a live page, which stay free until they are given.
pub unsafe fn blocks_of(mut list: FreeList) -> impl Iterator<Item = NonNull<u8>> {
    core::iter::from_fn(move || {
        let block = list?;
        // SAFETY: the caller's promise.
        list = unsafe { block.as_ref().next };
        Some(block.cast())
    })
}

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
    pub(super) free: Cell<FreeList>,
    /// What a mixed page has in place of `free`, `used` and `block_size`.
    pub(super) map: Cell<Option<NonNull<WordMap>>>,
    pub(super) used: Cell<u16>,
    pub(super) block_size: u16,
    /// What a frozen page counts for, however many of its blocks still live. Otherwise zero.
    pub(super) frozen_charge: Cell<u16>,
    /// It has lent objects since it was last swept.
    pub is_young: Cell<bool>,
}

pub const FIRST_BLOCK: usize = size_of::<PageHeader>();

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
    pub unsafe fn format(memory: NonNull<u8>, block_size: usize) -> Self {
        let page = Self(memory.cast());
        let header = PageHeader { block_size: block_size as u16, ..Default::default() };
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

    pub fn start(self) -> NonNull<u8> {
        self.0.cast()
    }

    #[inline]
    pub fn offset_of(self, block: NonNull<u8>) -> usize {
        block.addr().get().wrapping_sub(self.0.addr().get())
    }

    /// A frozen page lends nothing, and its blocks count for nothing.
    #[inline]
    pub fn is_frozen(self) -> bool {
        self.frozen_charge.get() > 0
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

    pub fn holds(self, list: FreeList) -> bool {
        list.is_some_and(|block| self.offset_of(block.cast()) < PAGE_SIZE)
    }

    /// The first object that starts at least `offset` bytes into the page.
    pub fn object_from(self, offset: usize) -> Option<NonNull<u8>> {
        let mut offset = offset.max(FIRST_BLOCK);
        loop {
            offset = match self.map() {
                Some(map) => map.object_from(offset)?,
                None => {
                    let size = usize::from(self.block_size);
                    let start = FIRST_BLOCK + (offset - FIRST_BLOCK).next_multiple_of(size);
                    (start + size <= PAGE_SIZE).then_some(start)?
                }
            };
            // SAFETY: a block starts there, and the first byte of every block is initialised.
            unsafe {
                let block = self.start().add(offset);
                if block.read() != FREE {
                    return Some(block);
                }
            }
            offset += size_of::<FreeBlock>();
        }
    }

    pub fn previous(self) -> Option<Self> {
        self.links[ALL].previous.get()
    }

    pub fn next(self) -> Option<Self> {
        self.links[ALL].next.get()
    }
}

pub const ALL: usize = 0;
pub const AVAILABLE: usize = 1;

/// A doubly linked list of pages, through their links number `LINKS`.
pub struct List<const LINKS: usize> {
    first: Cell<Option<Page>>,
}

impl<const LINKS: usize> List<LINKS> {
    pub const fn new() -> Self {
        Self { first: Cell::new(None) }
    }

    pub fn first(&self) -> Option<Page> {
        self.first.get()
    }

    pub fn push(&self, page: Page) {
        let next = self.first.replace(Some(page));
        page.links[LINKS].previous.set(None);
        page.links[LINKS].next.set(next);
        if let Some(next) = next {
            next.links[LINKS].previous.set(Some(page));
        }
    }

    pub fn remove(&self, page: Page) {
        let (previous, next) = (page.links[LINKS].previous.get(), page.links[LINKS].next.get());
        match previous {
            Some(previous) => previous.links[LINKS].next.set(next),
            None => self.first.set(next),
        }
        if let Some(next) = next {
            next.links[LINKS].previous.set(previous);
        }
    }

    pub fn pop(&self) -> Option<Page> {
        self.first.get().inspect(|&page| self.remove(page))
    }
}
