//! Call frames. A thread keeps its frames in one array, oldest first.
//!
//! Every [`Frame`] has a base and a record. Its other bytes are those of a [`LuaFrame`] or of a
//! [`NativeFrame`], as the record's `NATIVE` flag says. A call sets only the fields that every call
//! of its kind needs, so each other field says when it is valid.
//!
//! Invariant: the bytes of a frame are a valid value of both views at all times. A new array of
//! frames is zeroed, and the only fields that do not take every bit pattern are the last two of
//! [`NativeFrame`], which [`LuaFrame`] does not reach.

use core::cell::Cell;
use core::mem::{MaybeUninit, offset_of};
use core::ptr::NonNull;

use super::{
    CallRecord, Destination, FrameFlags, Gc, HostHandler, LuaClosure, NATIVE_SLOTS, Op, Prototype,
    Register, Slot, Status,
};

/// One active call. The slot below its base holds the function.
#[repr(C)]
pub struct Frame {
    /// The first register, or the first argument of a native function.
    base: Cell<Option<Slot>>,
    record: Cell<CallRecord>,
    rest: Cell<MaybeUninit<[u8; 36]>>,
}

/// The place of the base and the record in a view.
type CommonFields = Cell<MaybeUninit<[u8; offset_of!(Frame, rest)]>>;

/// What only the frame of a Lua function has.
#[repr(C)]
pub struct LuaFrame {
    common: CommonFields,
    /// How many arguments lie where the caller put them. Once a vararg function has moved its fixed
    /// parameters up, those are only the extra ones.
    pub arguments: Cell<u32>,
    /// The op being run, as of the last call or slow path.
    op: Cell<*const Op>,
    /// How many calls this one has replaced. Valid in a `TAIL` frame, if the dialect shows them.
    pub replaced_calls: Cell<usize>,
    /// The position of the top that the current instruction needs back. Valid while that
    /// instruction waits for a `__close` handler, or for a resume after its hook has yielded.
    pub saved_top: Cell<u32>,
    /// Valid while a concatenation waits for a metamethod.
    pub concatenation: Cell<Concatenation>,
}

/// The registers of a concatenation instruction.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Concatenation {
    pub first: Register,
    pub to: Register,
}

/// What only the frame of a native function has.
#[repr(C)]
pub struct NativeFrame {
    common: CommonFields,
    /// How many slots the function may use, counted from the base.
    pub room: Cell<u32>,
    /// The function that goes on in this one's place once a yield or an error has dropped its native
    /// stack. It, its context and its kind are set before anything that may yield.
    pub continuation: Cell<*const ()>,
    pub continuation_context: Cell<isize>,
    // The next five are valid while the frame is `PROTECTING`.
    /// The position of the function that it has called.
    pub protected_callee: Cell<u32>,
    /// The thread's message handler before the call.
    pub outer_handler: Cell<u32>,
    /// For a call that the host made, the handler of the host's call around it.
    pub outer_host_handler: Cell<HostHandler>,
    /// The thread's count of nested calls before the call.
    pub outer_nested_calls: Cell<u16>,
    /// The error that was caught, if any.
    pub caught: Cell<Status>,
    pub continuation_kind: Cell<ContinuationKind>,
}

/// The type of a native frame's continuation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum ContinuationKind {
    None,
    Builtin,
    Foreign,
}

assert_layout!(Frame { base: 0, record: 8 }, size: 48);
assert_layout!(LuaFrame { arguments: 12, op: 16, replaced_calls: 24 }, size: 40);
assert_layout!(NativeFrame { room: 12, continuation: 16, protected_callee: 32 }, size: 48);
const _: () = assert!(size_of::<LuaFrame>() <= offset_of!(NativeFrame, caught));

impl Frame {
    /// Makes this the frame of a Lua function with `arguments` values from `base` up, and clears the
    /// parameters that got none. The record is already set, since a tail call keeps the old one. The
    /// op is not: the interpreter saves it only when something may look.
    #[inline(always)]
    pub fn start_lua_call(&self, base: Slot, arguments: usize, prototype: Gc<Prototype>) {
        self.set_base(base);
        self.lua().arguments.set(arguments as u32);
        if arguments < prototype.parameters.into() {
            super::unlikely();
            base.above(arguments).clear_until(base.above(prototype.parameters.into()));
        }
    }

    /// Makes this the frame of a native function with `arguments` values from `base` up.
    #[inline(always)]
    pub fn start_native_call(&self, base: Slot, arguments: usize, record: CallRecord) {
        self.start_native_frame(base, arguments + NATIVE_SLOTS, record);
    }

    /// Makes this a native frame with `room` slots from `base` up.
    #[inline(always)]
    pub fn start_native_frame(&self, base: Slot, room: usize, record: CallRecord) {
        self.set_base(base);
        self.set_record(record.with(FrameFlags::NATIVE));
        self.native().room.set(room as u32);
    }

    /// Moves the base of a native frame, and leaves the end of its room where it is.
    #[inline(always)]
    pub fn move_native_base(&self, base: Slot) {
        let room = &self.native().room;
        let end = self.base().above(room.get() as usize);
        room.set(end.max(base).count_from(base) as u32);
        self.set_base(base);
    }

    /// The fields of a Lua frame, which this is.
    #[inline(always)]
    pub fn lua(&self) -> &LuaFrame {
        debug_assert!(self.is_lua());
        // SAFETY: the module's invariant. Both types are all cells, and the view is no larger.
        unsafe { NonNull::from(self).cast().as_ref() }
    }

    /// The fields of a native frame, which this is.
    #[inline(always)]
    pub fn native(&self) -> &NativeFrame {
        debug_assert!(!self.is_lua());
        // SAFETY: as above.
        unsafe { NonNull::from(self).cast().as_ref() }
    }

    #[inline(always)]
    pub fn base(&self) -> Slot {
        // SAFETY: only active frames are used, and a call sets the base.
        unsafe { self.base.get().unwrap_unchecked() }
    }

    #[inline(always)]
    pub fn set_base(&self, base: Slot) {
        self.base.set(Some(base));
    }

    #[inline(always)]
    pub fn function(&self) -> Slot {
        self.base().below(1)
    }

    #[inline(always)]
    pub fn record(&self) -> CallRecord {
        self.record.get()
    }

    #[inline(always)]
    pub fn set_record(&self, record: CallRecord) {
        // SAFETY: the record is one aligned word. Left to itself, the compiler stores each field.
        unsafe { self.record.as_ptr().cast::<u32>().write(record.into_word()) };
    }

    #[inline(always)]
    pub fn has(&self, flags: FrameFlags) -> bool {
        self.record().flags.intersects(flags)
    }

    #[inline(always)]
    pub fn set(&self, flags: FrameFlags) {
        let word = self.record().with(flags).into_word();
        // SAFETY: as above. A plain store would be narrowed to a byte, on which the next load would stall.
        unsafe { self.record.as_ptr().cast::<u32>().write_volatile(word) };
    }

    #[inline(always)]
    pub fn clear(&self, flags: FrameFlags) {
        self.set_record(self.record().without(flags));
    }

    #[inline(always)]
    pub fn is_lua(&self) -> bool {
        !self.has(FrameFlags::NATIVE)
    }

    #[inline(always)]
    pub fn is_cover(&self) -> bool {
        self.record().destination == Destination::Cover
    }

    /// The closure, if this is a Lua frame.
    #[inline(always)]
    pub fn closure(&self) -> Option<Gc<LuaClosure>> {
        self.function().get().as_lua_closure().filter(|_| self.is_lua())
    }

    /// The prototype, if this is a Lua frame.
    pub fn prototype(&self) -> Option<&Gc<Prototype>> {
        // SAFETY: an active frame anchors its closure.
        self.closure().map(|closure| unsafe { &closure.as_raw().as_ref().prototype })
    }

    /// The current op of a Lua frame.
    #[inline(always)]
    pub fn op(&self) -> NonNull<Op> {
        // SAFETY: a Lua frame's op is saved before anything else can look at the frame.
        unsafe { NonNull::new_unchecked(self.lua().op.get().cast_mut()) }
    }

    /// As [`Frame::op`], but never an op of a [`Site`](super::Site).
    #[inline]
    pub fn original_op(&self) -> NonNull<Op> {
        // SAFETY: a site lives as long as the prototype that was compiled, which this frame or an older
        // one anchors.
        unsafe { Op::original(self.op()) }
    }

    #[inline(always)]
    pub fn set_op(&self, op: NonNull<Op>) {
        self.lua().op.set(op.as_ptr());
    }

    /// Moves a Lua frame on by `steps` ops.
    #[inline(always)]
    pub fn advance(&self, steps: usize) {
        // SAFETY: verified code does not run off its end.
        self.set_op(unsafe { self.op().add(steps) });
    }

    /// The end of the slots that the function may use.
    #[inline]
    pub fn limit(&self) -> Slot {
        if !self.is_lua() {
            return self.base().above(self.native().room.get() as usize);
        }
        // A host that pops more than it has pushed in a hook may have overwritten the closure.
        let registers = self.closure().map_or(0, |closure| closure.prototype.frame_bytes());
        self.base().bytes_above(registers)
    }
}
