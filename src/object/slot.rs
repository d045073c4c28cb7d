//! Places that hold a value: stack slots and closed upvalues.

use core::cell::Cell;
use core::ptr::NonNull;

use super::{Tag, Value, optimization_barrier};

/// The storage of one value.
///
/// Payload and tag are read and written separately. One wide load after two narrow stores would
/// stall, and this way the spare bytes keep their contents.
#[repr(C)]
pub struct Storage {
    payload: Cell<u64>,
    tag: Cell<Tag>,
    /// Bytes that the value leaves unused. A to-be-closed slot keeps the position of the previous
    /// one here, and the control slot of a loop over a table keeps the node where its key was found.
    /// Either use checks the number before it relies on it.
    spare: Cell<u32>,
}

assert_layout!(Storage { payload: 0, tag: 8, spare: 12 }, size: 16);

impl Storage {
    #[inline(always)]
    pub fn new(value: Value) -> Self {
        Self { payload: value.payload().into(), tag: value.tag().into(), spare: 0.into() }
    }

    #[inline(always)]
    pub fn get(&self) -> Value {
        // SAFETY: `set` stores both halves of a value, and nil takes any payload.
        unsafe { Value::from_parts(self.payload.get(), self.tag.get()) }
    }

    #[inline(always)]
    pub fn set(&self, value: Value) {
        self.payload.set(value.payload());
        self.tag.set(value.tag());
    }
}

/// A pointer to a [`Storage`].
///
/// **The stack rule.** A slot of a stack is valid until that stack grows or shrinks, which a push,
/// a call or a safe point may do. Arithmetic on it must stay inside the stack: verified code, the
/// room that each frame reserves, and [`SPARE_SLOTS`](super::SPARE_SLOTS) see to that.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Slot(NonNull<Storage>);

impl Slot {
    pub const SIZE: usize = size_of::<Storage>();

    /// # Safety
    /// `storage` is initialised whenever the slot is read.
    #[inline(always)]
    pub const unsafe fn new(storage: NonNull<Storage>) -> Self {
        Self(storage)
    }

    #[inline(always)]
    pub fn as_raw(self) -> NonNull<Storage> {
        self.0
    }

    #[inline(always)]
    fn storage(&self) -> &Storage {
        // SAFETY: the stack rule.
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    pub fn get(self) -> Value {
        self.storage().get()
    }

    #[inline(always)]
    pub fn tag(self) -> Tag {
        self.storage().tag.get()
    }

    #[inline(always)]
    pub fn set(self, value: impl Into<Value>) {
        self.storage().set(value.into());
    }

    /// The integer here, if it is one. Unlike `get`, this loads the payload only after the test, and
    /// straight into the kind of register that needs it.
    #[inline(always)]
    pub fn integer(self) -> Option<i64> {
        (crate::dialect::DIALECT.has_integers && self.tag() == Tag::Integer)
            .then(|| self.storage().payload.get() as i64)
    }

    #[inline(always)]
    pub fn float(self) -> Option<f64> {
        // SAFETY: the payload is eight aligned bytes.
        (self.tag() == Tag::Float)
            .then(|| unsafe { self.storage().payload.as_ptr().cast::<f64>().read() })
    }

    /// Stores nil.
    #[inline(always)]
    pub fn clear(self) {
        self.storage().tag.set(Tag::Nil);
    }

    #[inline(always)]
    pub fn spare_word(self) -> u32 {
        self.storage().spare.get()
    }

    #[inline(always)]
    pub fn set_spare_word(self, word: u32) {
        self.storage().spare.set(word);
    }

    #[inline(always)]
    pub fn above(self, slots: usize) -> Self {
        // SAFETY: the stack rule.
        Self(unsafe { self.0.add(slots) })
    }

    #[inline(always)]
    pub fn below(self, slots: usize) -> Self {
        // SAFETY: the stack rule.
        Self(unsafe { self.0.sub(slots) })
    }

    /// As [`Slot::above`], for a distance that is already multiplied by [`Slot::SIZE`].
    #[inline(always)]
    pub fn bytes_above(self, bytes: usize) -> Self {
        // SAFETY: the stack rule.
        Self(unsafe { self.0.byte_add(bytes) })
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.addr().get()
    }

    /// The number of slots from `lower` up to this one.
    #[inline(always)]
    pub fn count_from(self, lower: Self) -> usize {
        debug_assert!(lower <= self);
        (self.address() - lower.address()) / Self::SIZE
    }

    /// The slots from this one up to `end`, or none if that is lower.
    #[inline(always)]
    pub fn until(self, end: Self) -> impl Iterator<Item = Self> {
        let mut next = self;
        core::iter::from_fn(move || {
            let slot = next;
            (slot < end).then(|| {
                next = slot.above(1);
                slot
            })
        })
    }

    /// Copies `count` values here from `source`, which is not lower if the two overlap.
    #[inline(always)]
    pub fn copy_from(self, source: Self, count: usize) {
        // One running offset serves both sides.
        let mut offset = 0;
        while offset != count * Self::SIZE {
            self.bytes_above(offset).set(source.bytes_above(offset).get());
            offset += Self::SIZE;
            optimization_barrier();
        }
    }

    /// As [`Slot::copy_from`], but quicker for many values. It overwrites the spare words.
    #[inline(always)]
    pub fn copy_block_from(self, source: Self, count: usize) {
        // SAFETY: the stack rule; a spare word may hold any number.
        unsafe { self.0.copy_from(source.0, count) };
    }

    /// Stores nil from here up to `end`.
    #[inline(always)]
    pub fn clear_until(self, end: Self) {
        for slot in self.until(end) {
            slot.clear();
            optimization_barrier();
        }
    }
}

/// A register of a Lua frame, as its distance in bytes from the frame's base.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Register(pub u16);

impl Register {
    #[inline(always)]
    pub const fn numbered(number: u16) -> Self {
        Self(number * Slot::SIZE as u16)
    }

    /// Its slot in a frame with this base.
    #[inline(always)]
    pub fn at(self, base: Slot) -> Slot {
        base.bytes_above(self.0.into())
    }
}
