//! An instruction in the form that the VM runs.

use core::cell::Cell;
use core::ptr::NonNull;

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

/// Three ops that stand in for those of a function, in a frame that compiled code has made.
///
/// A frame waits at the first while it calls. Whoever then moves it on by one op or two finds a *portal*:
/// an op with the address of the code that goes on from there. An op that is no portal, or is one no
/// longer, only leads to the [original](Op::original).
///
/// The first has its original in `wide`. Each has its own index in `a`, and in `b` and `c` how many ops
/// its original comes after that one.
#[repr(transparent)]
pub struct Site([Op; 3]);

impl Site {
    /// The codes of its ops, which no other op has. Code that counts instructions has portals of its own.
    pub const PORTAL: u8 = 0;
    pub const COUNTING_PORTAL: u8 = 1;
    pub const CLOSED: u8 = 2;

    pub fn blank() -> Self {
        Self([0, 1, 2].map(|index| Op { a: index, ..Op::blank(Self::CLOSED) }))
    }

    /// Lets the first op stand for `original`, and the others for those at `distances` from it.
    pub fn stand_for(&self, original: NonNull<Op>, distances: [u32; 2]) {
        self.0[0].wide.set(original.expose_provenance().get() as u64);
        for (op, distance) in self.0[1..].iter().zip(distances) {
            op.b.set(distance as u16);
            op.c.set((distance >> 16) as u16);
        }
    }

    pub fn op(&self, index: usize) -> NonNull<Op> {
        // SAFETY: it is one of the three, and the pointer keeps access to its neighbours.
        unsafe { NonNull::from(self).cast().add(index.min(2)) }
    }

    /// Makes the op at `index`, which is not the first, a portal to `address`.
    pub fn open(&self, index: usize, code: u8, address: usize) {
        assert!(index > 0);
        self.0[index].code.set(code);
        self.0[index].wide.set(address as u64);
    }

    pub fn is_open(&self, index: usize) -> bool {
        self.0[index].code.get() != Self::CLOSED
    }

    pub fn close(&self) {
        self.0.iter().for_each(|op| op.code.set(Self::CLOSED));
    }
}

impl Op {
    /// The op of a function that `op` is, or stands in for.
    ///
    /// # Safety
    /// `op` is live, as that of a frame is.
    #[inline]
    pub unsafe fn original(op: NonNull<Self>) -> NonNull<Self> {
        // SAFETY: the caller's promise. The op of a site lies `a` ops into it, and the distances stay
        // among the ops of the function.
        unsafe {
            let own = op.as_ref();
            if own.code.get() > Site::CLOSED {
                return op;
            }
            let first = op.sub(own.a.into()).as_ref().wide.get() as usize;
            let distance = usize::from(own.b.get()) | usize::from(own.c.get()) << 16;
            NonNull::new_unchecked(core::ptr::with_exposed_provenance_mut::<Self>(first))
                .add(distance)
        }
    }
}
