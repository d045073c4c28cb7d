//! Debug hooks. While a thread has one, the interpreter dispatches through its tracing table.

use core::ffi::c_int;
use core::sync::atomic::Ordering::Relaxed;

use bitflags::bitflags;

use super::delivery::Values;
use super::routines::varargs::{self, clear_first_registers};
use super::{Activation, Lua, Result};
use crate::bytecode::{Instruction, Opcode};
use crate::dialect::runtime::DebugRecordLayout;
use crate::dialect::{DIALECT, Lua54, since};
use crate::number::Operator;
use crate::object::{
    CallRecord, FrameFlags, Gc, NATIVE_SLOTS, Prototype, RawState, Slot, Status, Wanted,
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
pub struct HookRecord([c_int; LAYOUT.size / size_of::<c_int>()]);

impl HookRecord {
    const LINE: usize = LAYOUT.current_line / size_of::<c_int>();
    const FRAME: usize = LAYOUT.frame / size_of::<c_int>();

    pub fn event(&self) -> HookEvent {
        use HookEvent::{Call, Count, Line, Return, Tail};
        [Call, Return, Line, Count].get(self.0[0] as usize).copied().unwrap_or(Tail)
    }

    /// The line of a line event, unless lines were stripped.
    pub fn line(&self) -> Option<u32> {
        self.0[Self::LINE].try_into().ok()
    }
}

impl Lua {
    /// `lua_sethook`. It may be called from a signal handler.
    pub fn set_hook(self, hook: Option<Hook>, mask: HookMask, period: i32) {
        let hook = hook.filter(|_| !mask.is_empty());
        let state = &self.thread.hook;
        state.function.store(hook.map_or(core::ptr::null_mut(), |hook| hook as *mut ()), Relaxed);
        state.period.store(period, Relaxed);
        state.countdown.store(period, Relaxed);
        self.thread.hook_mask.store(hook.map_or(0, |_| mask.bits()), Relaxed);
        if hook.is_some() {
            self.shared().dispatch.start_tracing();
        }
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

    /// Calls the hook for the newest frame. It runs in that frame, above all its values.
    fn run_hook(self, event: HookEvent, line: Option<u32>, transfer: (usize, usize)) -> Result<()> {
        let thread = self.thread;
        let Some(hook) = self.hook().filter(|_| thread.calls.allows_hooks()) else { return Ok(()) };
        let top = thread.position_of(self.top_slot());
        self.cover_registers();
        self.ensure_room(self.top_slot(), NATIVE_SLOTS)?;

        let mut record = HookRecord([0; _]);
        record.0[0] = event as c_int;
        record.0[HookRecord::LINE] = line.map_or(-1, |line| line as c_int);
        let is_lost = event == HookEvent::Tail && DIALECT.runtime.shows_tail_calls_as_levels;
        let activation =
            Activation::new(self, if is_lost { 0 } else { thread.frame_index() as u32 });
        for (half, shift) in record.0[HookRecord::FRAME..].iter_mut().zip([0, 32]) {
            *half = (activation.0 >> shift) as c_int;
        }
        thread.hook.transfer.set((transfer.0 as u16, transfer.1 as u16));

        // Only the interpreter can go on after a yield from a hook.
        let may_yield = matches!(event, HookEvent::Line | HookEvent::Count);
        if !may_yield {
            thread.calls.add_yield_barrier();
        }
        thread.calls.set_allows_hooks(false);
        thread.frame().set(FrameFlags::HOOKED);
        // SAFETY: the host gave us this function to call with a state and a `lua_Debug`.
        unsafe { hook(self.as_raw(), &raw mut record) };
        thread.frame().clear(FrameFlags::HOOKED);
        thread.calls.set_allows_hooks(true);
        if !may_yield {
            thread.calls.remove_yield_barrier();
        }
        self.set_top_slot(thread.slot_at(top));
        Ok(())
    }

    /// Reports the start of the newest frame, a Lua one.
    #[cold]
    pub(super) fn hook_lua_call(self) -> Result<()> {
        let frame = self.thread.frame();
        let Some(prototype) = frame.closure().map(|closure| closure.prototype) else {
            return Ok(());
        };
        self.thread.hook.last_traced.set(0);
        let is_tail = frame.has(FrameFlags::TAIL);
        let is_reported = is_tail && DIALECT.runtime.shows_tail_calls_as_levels;
        if self.hook_mask().contains(HookMask::CALL) && !is_reported {
            if !prototype.is_vararg() {
                clear_first_registers(frame.base(), prototype);
            }
            let event = if is_tail { HookEvent::Tail } else { HookEvent::Call };
            self.run_hook(event, None, (1, prototype.parameters.into()))?;
        }
        // So that the first instruction looks like the target of a backward jump.
        self.thread.hook.last_traced.set(prototype.first_traced() as u32);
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
        self.run_hook(HookEvent::Call, None, (0, 0))?;
        // The real call starts afresh, with whatever the hook has made of the parameters.
        let function = thread.slot_at(function);
        function.above(1).copy_from(thread.frame().base(), parameters);
        thread.pop_frame();
        self.set_top_slot(thread.slot_at(top));
        Ok(function)
    }

    #[cold]
    pub(super) fn hook_native_call(self, arguments: usize) -> Result<()> {
        self.run_hook(HookEvent::Call, None, (1, arguments))
    }

    /// Reports the return of the newest frame, and gives the new place of its results.
    #[cold]
    pub(super) fn hook_return(self, Values { first, count }: Values) -> Result<Values> {
        let thread = self.thread;
        let position = thread.position_of(first);
        if self.hook_mask().contains(HookMask::RETURN) {
            self.set_top_slot(first.above(count));
            self.run_hook(
                HookEvent::Return,
                None,
                (first.count_from(thread.frame().function()), count),
            )?;
            if DIALECT.runtime.shows_tail_calls_as_levels && thread.frame().has(FrameFlags::TAIL) {
                for remaining in (0..thread.frame().lua().replaced_calls.get()).rev() {
                    thread.frame().lua().replaced_calls.set(remaining);
                    if remaining == 0 {
                        thread.frame().clear(FrameFlags::TAIL);
                    }
                    self.run_hook(HookEvent::Tail, None, (0, 0))?;
                    self.check_interrupt()?;
                }
            }
        }
        if let [.., caller, _] = thread.frames()
            && let Some(closure) = caller.closure()
        {
            thread.hook.last_traced.set(closure.prototype.position_of(caller.op()) as u32);
        }
        Ok(Values { first: thread.slot_at(position), count })
    }

    /// Whether the instruction at `pc` is part of the one before it, as far as hooks can tell.
    fn completes_previous_instruction(self, prototype: Gc<Prototype>, pc: usize) -> bool {
        match pc.checked_sub(1).map(|previous| prototype.code()[previous].opcode()) {
            // Since 5.4 the tail call of a C function includes the return that follows it.
            Some(Opcode::TailCall) => since(Lua54),
            // If the iterator has yielded, which resets the count of nested calls, hooks see the jump
            // as an instruction of its own.
            Some(Opcode::IteratorCall | Opcode::GeneratorCall) => {
                self.thread.calls.nested_calls() > 0
            }
            Some(opcode) if opcode.is_test() => !self.thread.frame().has(FrameFlags::TEST_YIELDED),
            Some(opcode) if opcode.is_arithmetic() => {
                self.only_converts_floats(prototype.code()[pc])
            }
            _ => prototype.code()[pc].is(Opcode::ExtraArgument),
        }
    }

    /// Whether `instruction` is the fallback of a bit operation on whole numbers. Our op leaves
    /// floats to it, where the reference's converts them itself.
    fn only_converts_floats(self, instruction: Instruction) -> bool {
        let is_whole = |register: u8| {
            let value = self.thread.frame().base().above(register.into()).get();
            value.as_number().and_then(|number| number.to_integer()).is_some()
        };
        instruction.opcode().is_fallback()
            && Operator::ALL[usize::from(instruction.c() - Opcode::FIRST_EVENT)].is_bitwise()
            && is_whole(instruction.a())
            && (!instruction.is(Opcode::Metamethod) || is_whole(instruction.b()))
    }

    /// Runs the count and line hooks before the current instruction of the newest frame.
    pub(super) fn hook_instruction(self) -> Result<()> {
        let (state, mask, frame) = (&self.thread.hook, self.hook_mask(), self.thread.frame());
        if frame.has(FrameFlags::HOOKS_DONE) {
            frame.clear(FrameFlags::HOOKS_DONE);
            return Ok(());
        }
        let Some(prototype) = frame.closure().map(|closure| closure.prototype) else {
            return Ok(());
        };
        let pc = prototype.position_of(frame.op());
        if self.completes_previous_instruction(prototype, pc) {
            return Ok(());
        }
        frame.clear(FrameFlags::TEST_YIELDED);
        let mut is_count_due = false;
        if mask.contains(HookMask::COUNT) {
            let countdown = state.countdown.load(Relaxed).wrapping_sub(1);
            is_count_due = countdown == 0;
            state
                .countdown
                .store(if is_count_due { self.hook_period() } else { countdown }, Relaxed);
        }
        if !is_count_due && !mask.contains(HookMask::LINE) {
            return Ok(());
        }
        if !prototype.code()[pc].takes_open_top() {
            self.set_top_slot(frame.limit());
        }
        if is_count_due {
            self.run_hook(HookEvent::Count, None, (0, 0))?;
        }
        if mask.contains(HookMask::LINE) {
            let last = state.last_traced.get() as usize;
            let line = prototype.line(pc);
            if pc <= last || line != prototype.line(last) {
                self.run_hook(HookEvent::Line, line, (0, 0))?;
            }
            state.last_traced.set(pc as u32);
        }
        if self.status() == Status::Yield { Err(self.suspend_hooked_frame()) } else { Ok(()) }
    }
}
