//! Parts: blocks that their owner frees.
//!
//! A part is known by the address of its contents. A [`PartHeader`] stands just before them.

use core::cell::Cell;
use core::ptr::{NonNull, null_mut};

use super::pages::{LARGEST_PAGED, Page};
use super::{LARGEST_BLOCK, Memory, OutOfMemory, poison};

#[repr(C, align(8))]
pub struct PartHeader {
    first_byte: u8,
    /// A byte that the part's owner may use as it likes. It starts as zero.
    pub owner_byte: Cell<u8>,
    /// The block's offset in its page, or [`LOOSE`] or [`EMBEDDED`].
    place: u16,
    /// Likewise, a word.
    pub owner_word: Cell<u32>,
}

const LOOSE: u16 = 0;
const EMBEDDED: u16 = 1;
const HEADER: usize = size_of::<PartHeader>();

impl PartHeader {
    /// The header of a part that lies inside its owner's block. Freeing it does nothing.
    pub const fn embedded(owner_word: u32) -> Self {
        Self {
            first_byte: 0,
            owner_byte: Cell::new(0),
            place: EMBEDDED,
            owner_word: Cell::new(owner_word),
        }
    }

    /// The header as it lies in memory.
    pub fn to_word(&self) -> u64 {
        let [first, owner, place] =
            [self.first_byte.into(), self.owner_byte.get().into(), self.place].map(u64::from);
        first | owner << 8 | place << 16 | u64::from(self.owner_word.get()) << 32
    }

    pub(super) fn paged(first_byte: u8, offset: usize) -> Self {
        Self {
            first_byte,
            owner_byte: Cell::new(0),
            place: offset as u16,
            owner_word: Cell::new(0),
        }
    }

    /// # Safety
    /// `part` is a part that lives as long as the result is used.
    #[inline(always)]
    pub unsafe fn of<'part>(part: NonNull<u8>) -> &'part Self {
        // SAFETY: the caller's promise.
        unsafe { part.cast::<Self>().sub(1).as_ref() }
    }
}

impl Memory {
    /// Uninitialised room for `size` bytes, more than none, aligned to eight.
    #[inline(always)]
    pub fn allocate_part(&self, size: usize) -> Result<NonNull<u8>, OutOfMemory> {
        self.stress();
        let block = match self.take_lent(&self.parts, size.saturating_add(HEADER)) {
            Some(block) => block,
            None => self.allocate_part_slowly(size)?,
        };
        // SAFETY: the block has room for the header and the contents.
        Ok(unsafe { block.add(HEADER) })
    }

    #[inline(never)]
    fn allocate_part_slowly(&self, size: usize) -> Result<NonNull<u8>, OutOfMemory> {
        let size = size.min(LARGEST_BLOCK) + HEADER;
        if let Some(block) = self.take_from_page(&self.parts, size) {
            return Ok(block);
        }
        // SAFETY: a request for a new block, which has room for the header.
        unsafe {
            let block = self.request(null_mut(), 0, size)?;
            block.cast().write(PartHeader {
                first_byte: 0,
                owner_byte: Cell::new(0),
                place: LOOSE,
                owner_word: Cell::new(0),
            });
            Ok(block)
        }
    }

    /// Moves the contents of a part into one of `new_size` bytes, as far as they fit.
    ///
    /// # Safety
    /// As for [`Memory::free_part`], unless this fails.
    pub unsafe fn resize_part(
        &self,
        part: NonNull<u8>,
        old_size: usize,
        new_size: usize,
    ) -> Result<NonNull<u8>, OutOfMemory> {
        // SAFETY: the caller's promise; a loose part's block starts at its header.
        unsafe {
            if PartHeader::of(part).place == LOOSE
                && (new_size > LARGEST_PAGED || !self.is_paging())
            {
                self.stress();
                let (block, size) = (part.sub(HEADER).as_ptr(), new_size.min(LARGEST_BLOCK));
                return Ok(self.request(block, old_size + HEADER, size + HEADER)?.add(HEADER));
            }
            let moved = self.allocate_part(new_size)?;
            moved.copy_from_nonoverlapping(part, old_size.min(new_size));
            self.free_part(part, old_size);
            Ok(moved)
        }
    }

    /// # Safety
    /// `part` is an embedded part, or one of `size` bytes from this memory. It is not used again.
    #[inline(always)]
    pub unsafe fn free_part(&self, part: NonNull<u8>, size: usize) {
        // SAFETY: the caller's promise; the header says where the block came from.
        unsafe {
            let block = part.sub(HEADER);
            match PartHeader::of(part).place {
                EMBEDDED => {}
                LOOSE => self.release(block, size + HEADER),
                offset => {
                    poison(part, size);
                    self.return_block(Page::around(block, offset.into()), block, size + HEADER);
                }
            }
        }
    }
}
