//! What precedes an op while a hook counts instructions or watches lines.
//!
//! The *tracer* has the whole rule, and calls the hook. Most ops need not go there: [`count`] and
//! [`step`] do the bookkeeping for those that are sure to raise no event.

use super::codes::Code;
use super::compiled::code_behind;
use super::machine::{Exit, Machine, Then};
use super::tables::PLAIN;
use crate::object::FrameFlags;
use crate::vm::{HookMask, Lua, Result};

/// Whether the reference does the work of the op as part of the instruction before it.
#[inline(always)]
fn is_sequel(machine: Machine<impl Then>, code: Code) -> bool {
    use Code::*;
    let code = code_behind(machine, code);
    // The mark is rare and is tested first. A `match` would cost each line event an indirect jump.
    let is_marked = machine.op().is_sequel()
        && matches!(
            code,
            Jump | JumpBack
                | CloseAndJump
                | CountingJumpBack
                | CountingCloseAndJump
                | ReturnWithEpilogue
        );
    // If the iterator has yielded, which resets the count of nested calls, hooks see the jump as an
    // instruction of its own.
    is_marked
        || code == Nothing
        || code == IteratorLoop && machine.lua.thread.calls.nested_calls() > 0
}

/// Counts the op, whose code is `code`, and goes on with `run`; or leaves it to the tracer.
#[inline(always)]
pub fn count<T: Then>(
    machine: Machine<T>,
    code: Code,
    run: impl FnOnce(Machine<T>) -> Exit,
) -> Exit {
    if !is_sequel(machine, code) {
        let countdown = &machine.lua.thread.hook.countdown;
        countdown.update(|left| left.wrapping_sub(1));
        if countdown.get() == 0 {
            return machine.divert_rarely(trace_last_of_period);
        }
    }
    run(machine)
}

#[inline(always)]
fn trace_last_of_period(machine: Machine) -> Exit {
    machine.lua.thread.hook.countdown.set(1);
    trace_only::<{ HookMask::COUNT.bits() }>(machine)
}

/// As [`trace`], for an op that is an instruction. It is shorter for a hook that watches no other
/// event of instructions than the one in `MASK`.
#[inline(always)]
fn trace_only<const MASK: u8>(machine: Machine) -> Exit {
    let (lua, mask) = (machine.lua, HookMask::from_bits_retain(MASK));
    if lua.hook_mask() & (HookMask::COUNT | HookMask::LINE) != mask {
        return machine.divert(trace);
    }
    machine.save();
    let outcome = machine.call_out(|machine| run_hooks(machine, HookMask::from_bits_retain(MASK)));
    run_alone(lua, outcome)
}

#[inline(always)]
fn run_alone(lua: Lua, outcome_of_hooks: Result<()>) -> Exit {
    match outcome_of_hooks {
        Ok(()) => Machine::reloaded(lua).run_from(&PLAIN),
        Err(_) => Exit::Error,
    }
}

/// Runs any op for a hook that watches lines, or counts and watches calls. It calls nothing, and so saves
/// no registers.
#[inline(always)]
pub fn step(machine: Machine) -> Exit {
    let (mask, last) = (machine.lua.hook_mask(), &machine.lua.thread.hook.last_traced);
    if mask.contains(HookMask::LINE) && !machine.op().is_known_to_share_line_with(last.get()) {
        machine.divert(trace_other_line)
    } else if mask.contains(HookMask::COUNT) {
        machine.divert(count_and_step)
    } else {
        run_on_same_line(machine)
    }
}

#[inline(always)]
fn count_and_step(machine: Machine) -> Exit {
    count(machine, Code::of(machine.op()), run_on_same_line)
}

#[inline(always)]
fn run_on_same_line(machine: Machine) -> Exit {
    if machine.lua.hook_mask().contains(HookMask::LINE) {
        machine.lua.thread.hook.last_traced.set(machine.op());
    }
    machine.run_from(&PLAIN)
}

#[inline(always)]
fn trace_other_line(machine: Machine) -> Exit {
    let code = Code::of(machine.op());
    if code == Code::Displaced {
        machine.divert(trace)
    } else if is_sequel(machine, code) {
        machine.run_from(&PLAIN)
    } else {
        trace_only::<{ HookMask::LINE.bits() }>(machine)
    }
}

/// Runs the hooks, and then the op alone, in a form that reports its calls and returns.
#[inline(always)]
pub fn trace(machine: Machine) -> Exit {
    machine.save();
    run_alone(machine.lua, machine.call_out(before_op))
}

#[inline(always)]
fn before_op(machine: Machine) -> Result<()> {
    let (lua, frame) = (machine.lua, machine.lua.thread.frame());
    if lua.shared().dispatch.is_tracing_all() {
        lua.check_interrupt()?;
        lua.stop_tracing_all();
    }
    lua.restart_count_if_due();
    if !lua.is_hooked() {
        return Ok(());
    }
    if frame.has(FrameFlags::FOR_TRACER) {
        let is_done = frame.has(FrameFlags::HOOKS_DONE);
        frame.clear(if is_done { FrameFlags::HOOKS_DONE } else { FrameFlags::TEST_YIELDED });
        if is_done {
            return Ok(());
        }
    } else if is_sequel(machine, Code::of(machine.op())) {
        return Ok(());
    }
    run_hooks(machine, lua.hook_mask())
}

#[inline(always)]
fn run_hooks(machine: Machine, mask: HookMask) -> Result<()> {
    use Code::{CallOpen, ReturnWithEpilogue, SetOpenList, TailCallWithEpilogue};
    let (op, prototype) = (machine.op(), machine.closure().prototype);
    let takes_open_top = op.b.get() == 0
        && matches!(
            code_behind(machine, Code::of(op)),
            CallOpen | TailCallWithEpilogue | ReturnWithEpilogue | SetOpenList
        );
    if !takes_open_top {
        machine.lua.set_top_slot(machine.base.bytes_above(prototype.frame_bytes()));
    }
    machine.lua.hook_instruction(prototype, op, mask)
}
