//! How a function was called: where its results go, and the flags of its frame.

use bitflags::bitflags;

use super::Register;
use crate::dialect::DIALECT;

/// How many results a caller wants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wanted(u16);

impl Wanted {
    pub const ALL: Self = Self(u16::MAX);

    #[inline(always)]
    pub const fn exactly(count: usize) -> Self {
        debug_assert!(count < u16::MAX as usize);
        Self(count as u16)
    }

    /// From the C API's count, in which -1 means all.
    #[inline(always)]
    pub const fn from_code(count: i32) -> Self {
        Self(count as u16)
    }

    #[inline(always)]
    pub fn count(self) -> Option<usize> {
        (self != Self::ALL).then_some(self.0.into())
    }

    /// The count, or `usize::MAX` for all. It is right only for counts below 32,768, as those of
    /// call instructions are, and takes one machine instruction.
    #[inline(always)]
    pub fn count_or_max(self) -> usize {
        self.0 as i16 as usize
    }
}

/// What becomes of a call's results. Since it is recorded in the callee's frame, a call made in
/// the middle of an instruction needs no native stack, and can yield.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Destination {
    /// They replace the function, as many as are wanted, and the Lua caller goes on.
    Call,
    /// As `Call`, where exactly one is wanted.
    One,
    /// They replace the function, as many as are wanted, and the interpreter returns to native code.
    Native,
    /// They are the results of a `pcall` that the interpreter made itself.
    Protected,
    /// The first goes to the caller's register whose offset in bytes is the operand.
    Register,
    /// The caller's test takes its jump if the truth of the first equals the operand.
    Test,
    /// They are dropped.
    Nowhere,
    /// The first joins the caller's concatenation, of which the operand is the number of values left.
    Concatenation,
    /// They are dropped, and the caller's instruction runs again: it has more variables to close.
    Again,
    /// There are none, because the frame is no call. It hides the registers of the Lua frame below
    /// it, whose hook has yielded.
    Cover,
}

bitflags! {
    /// Flags share a bit if no frame can have both.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[repr(transparent)]
    pub struct FrameFlags: u8 {
        /// The function is not written in Lua.
        const NATIVE = 1;
        /// The function was reached by a tail call.
        const TAIL = 1 << 1;
        /// A hook is running for this frame.
        const HOOKED = 1 << 2;
        /// A finalizer is running above this frame.
        const FINALIZING = 1 << 3;
        /// The native function is making a protected call that has no gate of its own.
        const PROTECTING = 1 << 4;
        /// Where the dialect counts `__call` handlers: the function is one, and the spare word of the
        /// slot in which it was called says how many objects came before it.
        const THROUGH_HANDLERS = 1 << 5;
        /// Where continuations ask for their status: the native function has given way to one.
        const CONTINUED = 1 << 5;
        /// The native function has marked a slot as to be closed.
        const CLOSES = 1 << 6;
        /// The Lua function stands at the jump of a test whose metamethod yielded. Hooks then see
        /// that jump as an instruction of its own.
        const TEST_YIELDED = 1 << 6;
        /// The hooks have already run for the Lua function's current instruction.
        const HOOKS_DONE = 1 << 7;
        /// The flags that send the current instruction to the tracer.
        const FOR_TRACER = Self::TEST_YIELDED.bits() | Self::HOOKS_DONE.bits();
    }
}

/// How a frame was called. It is one word, so that a call stores it at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, align(4))]
pub struct CallRecord {
    pub destination: Destination,
    pub flags: FrameFlags,
    pub operand: u16,
}

assert_layout!(CallRecord { destination: 0, flags: 1, operand: 2 }, size: 4);

impl CallRecord {
    #[inline(always)]
    pub const fn new(destination: Destination, operand: u16) -> Self {
        Self { destination, flags: FrameFlags::empty(), operand }
    }

    #[inline(always)]
    pub const fn for_native_caller(wanted: Wanted) -> Self {
        Self::new(Destination::Native, wanted.0)
    }

    #[inline(always)]
    pub const fn for_call_instruction(wanted: Wanted) -> Self {
        Self::new(if wanted.0 == 1 { Destination::One } else { Destination::Call }, wanted.0)
    }

    #[inline(always)]
    pub const fn for_register(register: Register) -> Self {
        Self::new(Destination::Register, register.0)
    }

    #[inline(always)]
    pub fn is_for_call_instruction(self) -> bool {
        matches!(self.destination, Destination::Call | Destination::One)
    }

    /// The operand of a call instruction or a native caller.
    #[inline(always)]
    pub fn wanted(self) -> Wanted {
        Wanted(self.operand)
    }

    /// The record of a call in which a `__call` handler has taken the place of an object.
    #[inline(always)]
    pub const fn through_handlers(self) -> Self {
        let is_counted = DIALECT.runtime.counted_call_handlers.is_some();
        if is_counted { self.with(FrameFlags::THROUGH_HANDLERS) } else { self }
    }

    /// The bits of `flags` in a record's word. Changing them there spares taking the word apart.
    #[inline(always)]
    const fn mask(flags: FrameFlags) -> u32 {
        u32::from_ne_bytes([0, flags.bits(), 0, 0])
    }

    #[inline(always)]
    pub const fn with(self, flags: FrameFlags) -> Self {
        // SAFETY: only flags change, and any set of them is valid.
        unsafe { Self::from_word(self.into_word() | Self::mask(flags)) }
    }

    #[inline(always)]
    pub const fn without(self, flags: FrameFlags) -> Self {
        // SAFETY: as above.
        unsafe { Self::from_word(self.into_word() & !Self::mask(flags)) }
    }

    #[inline(always)]
    pub const fn into_word(self) -> u32 {
        // SAFETY: the fields fill all four bytes.
        unsafe { core::mem::transmute(self) }
    }

    /// # Safety
    /// `word` came from [`CallRecord::into_word`].
    #[inline(always)]
    pub const unsafe fn from_word(word: u32) -> Self {
        // SAFETY: the caller's promise.
        unsafe { core::mem::transmute(word) }
    }
}
