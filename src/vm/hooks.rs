//! Debug hooks: setting them, deciding which events are due, and calling them.

use core::ffi::c_int;
use core::mem::MaybeUninit;
use core::sync::atomic::Ordering::Relaxed;

use bitflags::bitflags;

use super::delivery::Values;
use super::routines::varargs::{self, clear_first_registers};
use super::{Activation, Lua, Result};
use crate::dialect::DIALECT;
use crate::dialect::runtime::DebugRecordLayout;
use crate::object::{
    CallRecord, FrameFlags, Gc, NATIVE_SLOTS, Op, Prototype, RawState, Slot, Status, Wanted,
};

/// `lua_Hook`.
pub type Hook = unsafe extern "C" fn(*mut RawState, *mut HookRecord);

/// Numbered as in `lua.h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum HookEvent {
    Call,
    Return,
    Line,
    Count,
    /// A tail call; or where those show as levels, the return from a call that one replaced.
    Tail,
}

bitflags! {
    /// The events that a hook wants, with the bits of `lua.h`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct HookMask: u8 {
        const CALL = 1;
        const RETURN = 2;
        const LINE = 4;
        const COUNT = 8;
    }
}

const LAYOUT: DebugRecordLayout = DIALECT.runtime.debug_record;

/// The `lua_Debug` that a hook is given. The VM knows only the fields that it fills in.
#[repr(C, align(8))]
pub struct HookRecord([MaybeUninit<c_int>; LAYOUT.size / size_of::<c_int>()]);

impl HookRecord {
    const LINE: usize = LAYOUT.current_line / size_of::<c_int>();
    const FRAME: usize = LAYOUT.frame / size_of::<c_int>();

    #[inline(always)]
    fn fill(
        record: &mut MaybeUninit<Self>,
        event: HookEvent,
        line: Option<u32>,
        activation: Activation,
    ) -> &mut Self {
        // SAFETY: none of its fields needs to be initialised.
        let record = unsafe { record.assume_init_mut() };
        record.0[0].write(event as c_int);
        record.0[Self::LINE].write(line.map_or(-1, |line| line as c_int));
        for (half, shift) in record.0[Self::FRAME..].iter_mut().zip([0, 32]) {
            half.write((activation.0 >> shift) as c_int);
        }
        record
    }

    pub fn event(&self) -> HookEvent {
        use HookEvent::{Call, Count, Line, Return, Tail};
        // SAFETY: every record has its event.
        let code = unsafe { self.0[0].assume_init() };
        [Call, Return, Line, Count].get(code as usize).copied().unwrap_or(Tail)
    }

    /// The line of a line event, unless lines were stripped.
    pub fn line(&self) -> Option<u32> {
        // SAFETY: every record has its line.
        unsafe { self.0[Self::LINE].assume_init() }.try_into().ok()
    }
}

impl Lua {
    /// `lua_sethook`. It may be called from a signal handler.
    pub fn set_hook(self, hook: Option<Hook>, mask: HookMask, period: i32) {
        let hook = hook.filter(|_| !mask.is_empty());
        let state = &self.thread.hook;
        state.function.store(hook.map_or(core::ptr::null_mut(), |hook| hook as *mut ()), Relaxed);
        state.period.store(period, Relaxed);
        let mask = hook.map_or(HookMask::empty(), |_| mask);
        self.thread.hook_mask.store(mask.bits(), Relaxed);
        self.choose_handlers(mask);
    }

    pub fn hook(self) -> Option<Hook> {
        // SAFETY: `set_hook` stored a hook or null.
        unsafe {
            core::mem::transmute::<*mut (), Option<Hook>>(self.thread.hook.function.load(Relaxed))
        }
    }

    #[inline(always)]
    pub fn hook_mask(self) -> HookMask {
        HookMask::from_bits_retain(self.thread.hook_mask.load(Relaxed))
    }

    pub fn hook_period(self) -> i32 {
        self.thread.hook.period.load(Relaxed)
    }

    #[inline(always)]
    pub(super) fn is_hooked(self) -> bool {
        !self.hook_mask().is_empty()
    }

    /// Whether a call has anything to do for the hook. One that watches lines must know where calls
    /// and returns lead.
    #[inline(always)]
    pub(super) fn watches_calls(self) -> bool {
        self.hook_mask().intersects(HookMask::CALL | HookMask::LINE)
    }

    #[inline(always)]
    pub(super) fn watches_returns(self) -> bool {
        self.hook_mask().intersects(HookMask::RETURN | HookMask::LINE)
    }

    /// Calls the hook for the newest frame. It runs in that frame, above all its values and `limit`.
    #[inline(always)]
    fn run_hook(self, event: HookEvent, line: Option<u32>, limit: Slot) -> Result<()> {
        let thread = self.thread;
        let Some(hook) = self.hook().filter(|_| thread.calls.allows_hooks()) else { return Ok(()) };
        let top = thread.position_of(self.top_slot());
        self.set_top_slot(self.top_slot().max(limit));
        self.ensure_room(self.top_slot(), NATIVE_SLOTS)?;

        let is_lost = DIALECT.runtime.shows_tail_calls_as_levels && event == HookEvent::Tail;
        let index = if is_lost { 0 } else { thread.frame_index() as u32 };
        let mut room = MaybeUninit::uninit();
        let record = HookRecord::fill(&mut room, event, line, Activation::new(self, index));
        thread.calls.set_allows_hooks(false);
        thread.frame().set(FrameFlags::HOOKED);
        // SAFETY: the host gave us this function to call with a state and a `lua_Debug`.
        unsafe { hook(self.as_raw(), record) };
        thread.frame().clear(FrameFlags::HOOKED);
        thread.calls.set_allows_hooks(true);
        self.set_top_slot(thread.slot_at(top));
        Ok(())
    }

    /// Calls the hook for a call or a return, which transfers `count` values from the one at `first`.
    /// It may not yield, since only the interpreter can go on after that.
    #[inline(never)]
    fn run_transfer_hook(self, event: HookEvent, (first, count): (usize, usize)) -> Result<()> {
        let (thread, frame) = (self.thread, self.thread.frame());
        if thread.calls.allows_hooks() {
            thread.transfer.set((first as u16, count as u16));
        }
        thread.calls.add_yield_barrier();
        self.run_hook(event, None, if frame.is_lua() { frame.limit() } else { self.top_slot() })?;
        thread.calls.remove_yield_barrier();
        Ok(())
    }

    /// Calls the hook for an instruction, which transfers nothing.
    #[inline(always)]
    fn run_instruction_hook(
        self,
        prototype: Gc<Prototype>,
        event: HookEvent,
        line: Option<u32>,
    ) -> Result<()> {
        if self.thread.calls.allows_hooks() {
            self.thread.transfer.set((0, 0));
        }
        self.run_hook(event, line, self.thread.frame().base().bytes_above(prototype.frame_bytes()))
    }

    /// Reports the start of the newest frame, a Lua one.
    #[cold]
    pub(super) fn hook_lua_call(self) -> Result<()> {
        let frame = self.thread.frame();
        let Some(prototype) = frame.closure().map(|closure| closure.prototype) else {
            return Ok(());
        };
        let is_tail = frame.has(FrameFlags::TAIL);
        let is_reported = is_tail && DIALECT.runtime.shows_tail_calls_as_levels;
        if self.hook_mask().contains(HookMask::CALL) && !is_reported {
            if !prototype.is_vararg() {
                clear_first_registers(frame.base(), prototype);
            }
            let event = if is_tail { HookEvent::Tail } else { HookEvent::Call };
            self.run_transfer_hook(event, (1, prototype.parameters.into()))?;
        }
        // The first instruction starts a line, also where the function has called itself.
        self.thread.hook.last_traced.set(core::ptr::null());
        Ok(())
    }

    /// Where tail calls show as levels, the hook sees one as an ordinary call, with its caller still
    /// below it to give it a name. Gives the function's new place.
    #[cold]
    pub(super) fn hook_call_before_tail(
        self,
        function: Slot,
        prototype: Gc<Prototype>,
    ) -> Result<Slot> {
        let thread = self.thread;
        let (function, top) = (thread.position_of(function), thread.position_of(self.top_slot()));
        let (frame, parameters) = (self.push_frame()?, usize::from(prototype.parameters));
        let base = thread.slot_at(function).above(1);
        frame.set_record(CallRecord::for_call_instruction(Wanted::ALL));
        frame.start_lua_call(base, self.top_slot().count_from(base), prototype);
        frame.set_op(prototype.entry());
        if prototype.is_vararg() {
            varargs::set_aside(self, prototype)?;
        } else {
            clear_first_registers(base, prototype);
        }
        self.run_transfer_hook(HookEvent::Call, (0, 0))?;
        // The real call starts afresh, with whatever the hook has made of the parameters.
        let function = thread.slot_at(function);
        function.above(1).copy_from(thread.frame().base(), parameters);
        thread.pop_frame();
        self.set_top_slot(thread.slot_at(top));
        Ok(function)
    }

    #[cold]
    pub(super) fn hook_native_call(self, arguments: usize) -> Result<()> {
        self.run_transfer_hook(HookEvent::Call, (1, arguments))
    }

    /// Reports the return of the newest frame, and gives the new place of its results.
    #[cold]
    pub(super) fn hook_return(self, Values { first, count }: Values) -> Result<Values> {
        let thread = self.thread;
        let position = thread.position_of(first);
        if self.hook_mask().contains(HookMask::RETURN) {
            self.set_top_slot(first.above(count));
            self.run_transfer_hook(
                HookEvent::Return,
                (first.count_from(thread.frame().function()), count),
            )?;
            if DIALECT.runtime.shows_tail_calls_as_levels && thread.frame().has(FrameFlags::TAIL) {
                for remaining in (0..thread.frame().lua().replaced_calls.get()).rev() {
                    thread.frame().lua().replaced_calls.set(remaining);
                    if remaining == 0 {
                        thread.frame().clear(FrameFlags::TAIL);
                    }
                    self.run_transfer_hook(HookEvent::Tail, (0, 0))?;
                    self.check_interrupt()?;
                }
            }
        }
        if let [.., caller, _] = thread.frames()
            && caller.is_lua()
        {
            thread.hook.last_traced.set(caller.original_op().as_ptr());
        }
        Ok(Values { first: thread.slot_at(position), count })
    }

    /// Runs the count and line hooks before `op`, the current one of the newest frame, which is running
    /// `prototype`. `mask` is the thread's. The top is set.
    #[inline(always)]
    pub(super) fn hook_instruction(
        self,
        prototype: Gc<Prototype>,
        op: &Op,
        mask: HookMask,
    ) -> Result<()> {
        let state = &self.thread.hook;
        let mut is_count_due = false;
        if mask.contains(HookMask::COUNT) {
            let countdown = state.countdown.get().wrapping_sub(1);
            is_count_due = countdown == 0;
            state.countdown.set(if is_count_due { self.hook_period() } else { countdown });
        }
        if !is_count_due && !mask.contains(HookMask::LINE) {
            return Ok(());
        }
        if is_count_due {
            self.run_instruction_hook(prototype, HookEvent::Count, None)?;
        }
        if mask.contains(HookMask::LINE) {
            // A line starts at a function's first instruction, after a backward jump, and after another.
            let line = prototype.line_of_op(self.memory(), op);
            let last = prototype.earlier_op(state.last_traced.get(), op);
            if last.is_some_and(|last| prototype.line_of_op(self.memory(), last) == line) {
                op.note_ops_on_same_line(prototype.count_on_same_line(op));
            } else {
                self.run_instruction_hook(prototype, HookEvent::Line, line)?;
            }
        }
        // Also after a count hook, which may have asked for lines, as a debugger does to pause a script.
        state.last_traced.set(op);
        if self.status() == Status::Yield { Err(self.suspend_hooked_frame()) } else { Ok(()) }
    }
}
