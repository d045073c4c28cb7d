//! Threads: a stack of values, an array of frames, and the state of a coroutine.

use core::cell::Cell;
use core::mem::offset_of;
use core::num::NonZero;
use core::ptr::{NonNull, null_mut};
use core::slice;
use core::sync::atomic::{AtomicI32, AtomicPtr, AtomicU8};

use super::layouts::only_if;
use super::{
    CallCounts, CallRecord, Collectable, Color, Environment, Frame, Gc, GrayLink, Header, Nursery,
    Op, RawState, Slot, Status, Storage, Tag, Upvalue, Value, Wanted,
};
use crate::description::{SIGNATURE, STATE_TO_SHARED, THREAD_TO_STATE, ThreadLayout};
use crate::dialect::DIALECT;
use crate::memory::{Memory, OutOfMemory};
use crate::sys::gate::Gates;

/// The most slots that a stack may have: `LUAI_MAXSTACK`.
pub const MOST_SLOTS: usize = 1_000_000;

/// The free slots that a native function starts with: `LUA_MINSTACK`.
pub const NATIVE_SLOTS: usize = 20;

/// Slots past the end of a stack, for a metamethod and its arguments or an error message.
pub const SPARE_SLOTS: usize = 8;

/// How many slots and frames compiled code may use beyond those of its own function. It asks for them
/// when it starts, and a thread that shrinks keeps them.
pub const INLINED_SLOTS: usize = 128;
pub const INLINED_FRAMES: usize = 10;

const FIRST_SLOTS: usize = 28;
const FIRST_FRAMES: usize = 4;

/// A thread's hook. A signal handler may set it, so the fields that it sets are atomic.
#[repr(C)]
pub struct HookState {
    pub function: AtomicPtr<()>,
    pub period: AtomicI32,
    /// The count hook is due when this reaches zero.
    pub countdown: Cell<i32>,
    /// The last op that the line hook looked at. It is only compared, since it may have been freed.
    pub last_traced: Cell<*const Op>,
}

/// The innermost `lua_pcall` that the host is making on a thread, as an interrupt needs to know it.
#[repr(C)]
pub struct HostCall {
    /// What the call is to fail with, once `report` is [`Report::Made`].
    pub error: Storage,
    pub handler: Cell<HostHandler>,
    pub report: Cell<Report>,
}

/// The position of the message handler of a host's call, or zero if that has none.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct HostHandler(pub u32);

impl HostHandler {
    pub const NO_CALL: Self = Self(u32::MAX);
}

/// How far the message handler of a host's call is with an interrupt.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Report {
    NotMade,
    Running,
    /// It has run, for the interrupt of this number.
    Made(u8),
}

/// Before 5.4, the stack of a suspended coroutine shows only the values that it has yielded. The
/// base of the frame that yielded is then raised to the first of them.
#[derive(Clone, Copy)]
pub struct HiddenFrame {
    pub index: u32,
    /// The position of the base that the frame had before.
    pub real_base: NonZero<u32>,
}

/// A thread.
///
/// The stack is a part with `stack_size + SPARE_SLOTS` slots, which always hold values that
/// are not freed: the collector clears those above `top` when it marks the rest. While a Lua
/// function runs, `top` is kept only across an open top; anything that may collect sets it.
/// The frames are a part too. The first is native, and stands for the host.
///
/// All that describes a native call in progress is here, and not in the state: calls on different
/// threads may overlap without nesting.
#[repr(C)]
pub struct Thread {
    header: Header,
    pub status: Cell<Status>,
    pub hook_mask: AtomicU8,
    /// Whether it is in the collector's list of threads with open upvalues.
    pub is_listed: Cell<bool>,
    /// A collection has found it unreachable, and kept its captured variables.
    pub was_spared: Cell<bool>,
    /// The kind of the error or yield that is under way.
    pub raised: Cell<Status>,
    /// The stack does not shrink below two to this power slots. A host that reserves room from a hook
    /// has no frame of its own in which to record that.
    kept_slots_log2: Cell<u8>,
    pub gray_link: GrayLink,
    /// The host's own word, which macros find just before the `lua_State`.
    pub extra_space: Cell<*mut ()>,
    /// What a `lua_State` of ours starts with. The reference's start with a pointer, and this is none.
    signature: Cell<u64>,
    pub top: Cell<Slot>,
    frame: Cell<NonNull<Frame>>,
    /// What all threads of the state share.
    pub shared: NonNull<()>,
    /// The end of the stack, or its start while the collector has sealed it.
    room_end: Cell<Slot>,
    frames_end: Cell<NonNull<Frame>>,
    stack: Cell<Slot>,
    frames: Cell<NonNull<Frame>>,
    pub open_upvalues: Cell<Option<Gc<Upvalue>>>,
    pub next_listed: Cell<Option<Gc<Thread>>>,
    /// The position of the highest to-be-closed slot, or zero.
    pub last_to_close: Cell<u32>,
    /// The position of the message handler, or zero.
    pub message_handler: Cell<u32>,
    pub calls: CallCounts,
    /// How many values its last yield gave.
    pub yielded: Cell<u32>,
    pub gates: Gates,
    /// If the native stack grows below this address, the compiler has made calls of the handlers' jumps,
    /// and they all return to the interpreter's loop. Each interpreter sets it when it starts. One
    /// that an inner interpreter has returned to keeps that lower address, which only delays the return.
    pub native_stack_floor: Cell<usize>,
    /// The thread that is resuming it, if one is and has said so.
    pub resumer: Cell<Option<Gc<Thread>>>,
    pub host_call: HostCall,
    pub hidden_frame: Cell<Option<HiddenFrame>>,
    pub hook: HookState,
    /// Where the interpreter finds its table of handlers.
    pub dispatch: AtomicPtr<()>,
    /// The first value that the running call or return hook transfers, and how many.
    pub transfer: Cell<(u16, u16)>,
    stack_size: Cell<u32>,
    /// The table of globals, in dialects where each thread has its own.
    pub environment: Environment,
}

assert_layout!(HookState { function: 0, period: 8, countdown: 12 });
assert_layout!(Thread {
    hook_mask: 3,
    signature: 24,
    top: 32,
    frame: 40,
    shared: 48,
    room_end: 56,
    frames_end: 64,
    stack: 72,
    frames: 80,
    open_upvalues: 88,
    last_to_close: 104,
    message_handler: 108,
    calls: 112,
    hook: 184,
    dispatch: 208
});

const _: () = {
    assert!(offset_of!(Thread, signature) as u64 == THREAD_TO_STATE);
    assert!(offset_of!(Thread, shared) as u64 == THREAD_TO_STATE + STATE_TO_SHARED);
};

impl Thread {
    pub(super) const LAYOUT: ThreadLayout = ThreadLayout {
        size: size_of::<Self>() as u64,
        status: offset_of!(Self, status) as u64,
        stack: offset_of!(Self, stack) as u64,
        stack_size: offset_of!(Self, stack_size) as u64,
        top: offset_of!(Self, top) as u64,
        frames: offset_of!(Self, frames) as u64,
        newest_frame: offset_of!(Self, frame) as u64,
        frames_end: offset_of!(Self, frames_end) as u64,
        gate: offset_of!(Self, gates) as u64,
        floor: offset_of!(Self, native_stack_floor) as u64,
        resumer: offset_of!(Self, resumer) as u64,
        environment: only_if(DIALECT.has_environments, offset_of!(Self, environment)),
    };

    /// Keeps a reader of the process from taking a state that has been closed for a live one.
    pub fn erase_signature(&self) {
        // SAFETY: it is our own cell. A plain store just before a `free` would be left out.
        unsafe { self.signature.as_ptr().write_volatile(0) };
    }
}

// SAFETY: it is `repr(C)`, starts with a header, and only this file uses the tag.
unsafe impl Collectable for Thread {
    fn has_tag(tag: Tag) -> bool {
        tag == Tag::Thread
    }
}

const fn stack_bytes(size: usize) -> usize {
    (size + SPARE_SLOTS) * Slot::SIZE
}

/// Zeroed room, which is nils as a stack and valid as frames.
fn zeroed<T>(memory: &Memory, bytes: usize) -> Result<NonNull<T>, OutOfMemory> {
    // SAFETY: the part has that size.
    memory
        .allocate_part(bytes)
        .inspect(|part| unsafe { part.write_bytes(0, bytes) })
        .map(NonNull::cast)
}

impl Nursery<'_> {
    pub fn thread(self, shared: NonNull<()>) -> Result<Gc<Thread>, OutOfMemory> {
        let parts = Thread::new(self.memory, self.white.get(), shared)?;
        // SAFETY: the copy is used only if `make` succeeds, and the original only if it fails.
        unsafe {
            let thread =
                self.make(Tag::Thread, 0, |header, _| Thread { header, ..core::ptr::read(&parts) });
            thread.inspect_err(|_| parts.free_parts(self.memory))
        }
    }
}

impl Thread {
    /// A thread with an empty stack, for the caller to put in its final place.
    #[inline]
    pub fn new(memory: &Memory, color: Color, shared: NonNull<()>) -> Result<Self, OutOfMemory> {
        let stack = zeroed::<Storage>(memory, stack_bytes(FIRST_SLOTS))?;
        let frames = zeroed::<Frame>(memory, FIRST_FRAMES * size_of::<Frame>());
        // SAFETY: on failure nothing has the stack; otherwise both parts are valid as zeros.
        let (stack, frames, frames_end, host) = unsafe {
            let frames =
                frames.inspect_err(|_| memory.free_part(stack.cast(), stack_bytes(FIRST_SLOTS)))?;
            (Slot::new(stack), frames, frames.add(FIRST_FRAMES), frames.as_ref())
        };
        host.start_native_call(stack.above(1), 0, CallRecord::for_native_caller(Wanted::ALL));
        Ok(Self {
            header: Header { tag: Tag::Thread, color: color.into() },
            status: Status::Ok.into(),
            hook_mask: 0.into(),
            is_listed: false.into(),
            was_spared: false.into(),
            raised: Status::Ok.into(),
            kept_slots_log2: 0.into(),
            gates: Gates::default(),
            native_stack_floor: 0.into(),
            hidden_frame: None.into(),
            resumer: None.into(),
            host_call: HostCall {
                error: Storage::new(Value::NIL),
                handler: HostHandler::NO_CALL.into(),
                report: Report::NotMade.into(),
            },
            gray_link: None.into(),
            extra_space: null_mut::<()>().into(),
            signature: SIGNATURE.into(),
            top: stack.above(1).into(),
            frame: frames.into(),
            shared,
            room_end: stack.above(FIRST_SLOTS).into(),
            stack_size: (FIRST_SLOTS as u32).into(),
            frames_end: frames_end.into(),
            stack: stack.into(),
            frames: frames.into(),
            open_upvalues: None.into(),
            next_listed: None.into(),
            last_to_close: 0.into(),
            message_handler: 0.into(),
            calls: CallCounts::idle(false),
            yielded: 0.into(),
            hook: HookState {
                function: null_mut::<()>().into(),
                period: 0.into(),
                countdown: 0.into(),
                last_traced: core::ptr::null::<Op>().into(),
            },
            transfer: (0, 0).into(),
            dispatch: null_mut::<()>().into(),
            environment: Environment::new(None),
        })
    }

    /// Whether `state`, which may be another Lua's, is one of our threads.
    ///
    /// # Safety
    /// Eight bytes can be read there.
    #[inline]
    pub unsafe fn is_ours(state: *const RawState) -> bool {
        // SAFETY: the caller's promise.
        unsafe { state.cast::<u64>().read() == SIGNATURE }
    }

    #[inline(always)]
    pub fn stack(&self) -> Slot {
        self.stack.get()
    }

    #[inline(always)]
    pub fn stack_end(&self) -> Slot {
        self.stack().above(self.stack_size())
    }

    #[inline(always)]
    pub fn stack_size(&self) -> usize {
        self.stack_size.get() as usize
    }

    /// How far the stack may be used without asking for more.
    #[inline(always)]
    pub fn room_end(&self) -> Slot {
        self.room_end.get()
    }

    /// Makes the stack seem full, so that nothing is pushed unnoticed.
    #[inline]
    pub fn seal(&self) {
        self.room_end.set(self.stack());
    }

    #[inline]
    pub fn unseal(&self) {
        self.room_end.set(self.stack_end());
    }

    #[inline]
    pub fn is_sealed(&self) -> bool {
        self.room_end() == self.stack()
    }

    #[inline(always)]
    pub fn has_slot(&self, slot: Slot) -> bool {
        (self.stack()..self.stack_end()).contains(&slot)
    }

    /// The position of a slot, which stays right when the stack moves.
    #[inline(always)]
    pub fn position_of(&self, slot: Slot) -> u32 {
        slot.count_from(self.stack()) as u32
    }

    #[inline(always)]
    pub fn slot_at(&self, position: u32) -> Slot {
        self.stack().above(position as usize)
    }

    /// The newest frame. Like a slot, it is valid until the next call or safe point.
    #[inline(always)]
    pub fn frame(&self) -> &Frame {
        // SAFETY: the type's invariant.
        unsafe { self.frame.get().as_ref() }
    }

    /// The active frames, oldest first.
    #[inline]
    pub fn frames(&self) -> &[Frame] {
        // SAFETY: the type's invariant.
        unsafe { slice::from_raw_parts(self.frames.get().as_ptr(), self.frame_index() + 1) }
    }

    #[inline(always)]
    pub fn frame_index(&self) -> usize {
        // SAFETY: both point into the array of frames.
        unsafe { self.frame.get().offset_from_unsigned(self.frames.get()) }
    }

    /// Adds a frame for the caller to fill in, if there is room for one.
    #[inline(always)]
    pub fn push_frame(&self) -> Option<&Frame> {
        // SAFETY: the newest frame is inside the array, so the next is too, or is its end.
        let next = unsafe { self.frame.get().add(1) };
        (next != self.frames_end.get()).then(|| {
            self.frame.set(next);
            // SAFETY: it is not the end.
            unsafe { next.as_ref() }
        })
    }

    /// Adds two frames, or none.
    #[inline(always)]
    pub fn push_two_frames(&self) -> Option<(&Frame, &Frame)> {
        let first = self.push_frame()?;
        let second = self.push_frame();
        if second.is_none() {
            self.pop_frame();
        }
        Some((first, second?))
    }

    /// Removes the newest frame, which is not the first, and gives the one before.
    #[inline(always)]
    pub fn pop_frame(&self) -> &Frame {
        debug_assert!(self.frame_index() > 0);
        // SAFETY: each pop matches a push.
        unsafe {
            let previous = self.frame.get().sub(1);
            self.frame.set(previous);
            previous.as_ref()
        }
    }

    /// Makes the frame at `index` the newest.
    #[inline]
    pub fn unwind_frames_to(&self, index: usize) {
        // SAFETY: the index is that of an active frame.
        self.frame.set(unsafe { self.frames.get().add(index.min(self.frame_index())) });
    }

    pub fn frame_capacity(&self) -> usize {
        // SAFETY: they are the two ends of one array.
        unsafe { self.frames_end.get().offset_from_unsigned(self.frames.get()) }
    }

    pub fn resize_frames(&self, memory: &Memory, capacity: usize) -> Result<(), OutOfMemory> {
        let (old_capacity, index) = (self.frame_capacity(), self.frame_index());
        assert!(index < capacity);
        // SAFETY: the part is ours and has that size. The new frames are valid as zeros.
        unsafe {
            let old_bytes = old_capacity * size_of::<Frame>();
            let frames = memory
                .resize_part(self.frames.get().cast(), old_bytes, capacity * size_of::<Frame>())?
                .cast::<Frame>();
            if capacity > old_capacity {
                frames.add(old_capacity).write_bytes(0, capacity - old_capacity);
            }
            self.frames.set(frames);
            self.frame.set(frames.add(index));
            self.frames_end.set(frames.add(capacity));
        }
        Ok(())
    }

    /// Moves the stack to one of `size` slots, which is enough for all that are in use.
    pub fn resize_stack(&self, memory: &Memory, size: usize) -> Result<(), OutOfMemory> {
        let (old, old_bytes, bytes) =
            (self.stack(), stack_bytes(self.stack_size()), stack_bytes(size));
        // SAFETY: the part is ours and has that size. The new slots are nil as zeros.
        let new = unsafe {
            let part = memory.resize_part(old.as_raw().cast(), old_bytes, bytes)?;
            if bytes > old_bytes {
                part.add(old_bytes).write_bytes(0, bytes - old_bytes);
            }
            Slot::new(part.cast())
        };
        self.stack.set(new);
        self.stack_size.set(size as u32);
        self.unseal();
        let moved = |slot: Slot| new.above(slot.count_from(old));
        self.top.set(moved(self.top.get()));
        self.frames().iter().for_each(|frame| frame.set_base(moved(frame.base())));
        self.each_open_upvalue().for_each(|upvalue| upvalue.relocate(moved(upvalue.slot())));
        Ok(())
    }

    /// Whether a call is running on it, or waiting for another thread's.
    pub fn is_in_call(&self) -> bool {
        self.calls.is_protected() || (self.status.get() == Status::Ok && self.frame_index() > 0)
    }

    pub fn each_open_upvalue(&self) -> impl Iterator<Item = Gc<Upvalue>> {
        core::iter::successors(self.open_upvalues.get(), |upvalue| upvalue.next_open())
    }

    /// Keeps [`Thread::shrink`] from taking the `count` slots above the top, which no frame covers.
    #[cold]
    pub fn keep_room(&self, count: usize) {
        let slots = self.top.get().count_from(self.stack()) + count;
        self.kept_slots_log2.update(|kept| kept.max(slots.next_power_of_two().ilog2() as u8));
    }

    /// Gives back stack slots and frames if most are unused. This moves the stack.
    pub fn shrink(&self, memory: &Memory) {
        // With no memory for a smaller part, the larger one still serves.
        let frames = self.frame_index() + 1;
        if self.frame_capacity() > (4 * frames).max(8 * FIRST_FRAMES) {
            let _ = self.resize_frames(memory, frames + frames.max(INLINED_FRAMES + 1));
        }
        let is_roomy =
            |used: usize| self.stack_size() > (3 * used).clamp(8 * FIRST_SLOTS, MOST_SLOTS);
        if is_roomy(self.top.get().count_from(self.stack())) {
            let used = self
                .frames()
                .iter()
                .map(Frame::limit)
                .fold(self.top.get(), Slot::max)
                .count_from(self.stack())
                .max(MOST_SLOTS.min(1 << self.kept_slots_log2.get()));
            if used <= MOST_SLOTS && is_roomy(used) {
                let _ = self.resize_stack(memory, (used + used.max(INLINED_SLOTS)).min(MOST_SLOTS));
            }
        }
    }

    /// # Safety
    /// The thread is not used again.
    pub unsafe fn free_parts(&self, memory: &Memory) {
        // SAFETY: the caller's promise; the parts are ours and have these sizes.
        unsafe {
            memory.free_part(self.stack().as_raw().cast(), stack_bytes(self.stack_size()));
            memory.free_part(self.frames.get().cast(), self.frame_capacity() * size_of::<Frame>());
        }
    }
}

impl Gc<Thread> {
    /// The `lua_State` that C knows the thread by.
    #[inline(always)]
    pub fn as_state(self) -> *mut RawState {
        self.as_raw().as_ptr().wrapping_byte_add(offset_of!(Thread, signature)).cast()
    }

    /// # Safety
    /// `state` came from [`Gc::as_state`].
    #[inline(always)]
    pub unsafe fn from_state(state: *mut RawState) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            Self::from_raw(NonNull::new_unchecked(
                state.byte_sub(offset_of!(Thread, signature)).cast(),
            ))
        }
    }
}
