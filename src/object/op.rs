//! An instruction in the form that the VM runs.

use core::cell::Cell;

/// `vm::interpreter` gives the fields their meaning.
#[repr(C)]
pub struct Op {
    pub code: Cell<u8>,
    /// For hooks: the bit [`SEQUEL`], and below it how many ops directly before this one are known to
    /// be on its line.
    pub(crate) notes: Cell<u8>,
    pub a: u16,
    pub b: Cell<u16>,
    pub c: Cell<u16>,
    pub wide: Cell<u64>,
}

assert_layout!(Op { code: 0, a: 2, b: 4, c: 6, wide: 8 }, size: 16);

const SEQUEL: u8 = 0x80;

impl Op {
    /// The most ops before it that one can know to be on its line.
    pub const LINE_REACH: usize = !SEQUEL as usize;

    /// An op whose other fields are all zero.
    pub const fn blank(code: u8) -> Self {
        let (code, notes, wide) = (Cell::new(code), Cell::new(0), Cell::new(0));
        Self { code, notes, a: 0, b: Cell::new(0), c: Cell::new(0), wide }
    }

    /// Whether hooks see this jump or return as part of the instruction before it.
    #[inline(always)]
    pub fn is_sequel(&self) -> bool {
        self.notes.get() & SEQUEL != 0
    }

    pub fn mark_as_sequel(&self) {
        self.notes.update(|notes| notes | SEQUEL);
    }

    /// Whether `earlier`, which may be any address, is an op before this one and on the same line.
    #[inline(always)]
    pub fn is_known_to_share_line_with(&self, earlier: *const Self) -> bool {
        let bytes = core::ptr::from_ref(self).addr().wrapping_sub(earlier.addr());
        let between = (bytes / size_of::<Self>()).wrapping_sub(1);
        between < usize::from(self.notes.get() & !SEQUEL)
    }

    /// Records that the `count` ops directly before this one are on its line.
    pub fn note_ops_on_same_line(&self, count: usize) {
        self.notes.update(|notes| notes & SEQUEL | count.min(Self::LINE_REACH) as u8);
    }
}
