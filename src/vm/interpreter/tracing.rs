//! What precedes an op while a hook counts instructions or watches lines.
//!
//! The *tracer* has the whole rule, and calls the hook. Most ops need not go there: [`count`] and
//! [`step`] do the bookkeeping for those that are sure to raise no event.

use super::codes::Code;
use super::machine::{Exit, Machine, Then};
use super::tables::PLAIN;
use crate::object::{FrameFlags, Op};
use crate::vm::{HookMask, Lua, Result};

/// What an op is to a hook.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    Instruction,
    /// The reference does its work as part of the instruction before it.
    Sequel,
    /// The fallback of a bit operation, which is a sequel if it only converts floats. Our op leaves
    /// those to it, where the reference's converts them itself.
    BitFallback,
}

#[inline(always)]
fn standing(machine: Machine<impl Then>, code: Code) -> Standing {
    use Code::*;
    match code {
        Nothing => Standing::Sequel,
        Jump | JumpBack | CloseAndJump | ReturnWithEpilogue if machine.op().is_sequel() => {
            Standing::Sequel
        }
        // If the iterator has yielded, which resets the count of nested calls, hooks see the jump as
        // an instruction of its own.
        IteratorLoop if machine.lua.thread.calls.nested_calls() > 0 => Standing::Sequel,
        Fallback | FallbackWithConstant if machine.operator().0.is_bitwise() => {
            Standing::BitFallback
        }
        _ => Standing::Instruction,
    }
}

/// Counts the op, whose code is `code`, and goes on with `run`; or leaves it to the tracer.
#[inline(always)]
pub fn count<T: Then>(
    machine: Machine<T>,
    code: Code,
    run: impl FnOnce(Machine<T>) -> Exit,
) -> Exit {
    match standing(machine, code) {
        Standing::Sequel => {}
        Standing::BitFallback => return machine.divert_rarely(trace),
        Standing::Instruction => {
            let countdown = &machine.lua.thread.hook.countdown;
            countdown.update(|left| left.wrapping_sub(1));
            if countdown.get() == 0 {
                return machine.divert_rarely(trace_last_of_period);
            }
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
    let outcome = machine.call_out(|machine| {
        machine.lua.hook_instruction(machine.closure().prototype, HookMask::from_bits_retain(MASK))
    });
    run_alone(lua, outcome)
}

#[inline(always)]
fn run_alone(lua: Lua, outcome_of_hooks: Result<()>) -> Exit {
    match outcome_of_hooks {
        Ok(()) => Machine::reloaded(lua).run_from(&PLAIN),
        Err(_) => Exit::Error,
    }
}

/// Runs any op for a hook that watches lines, or counts and watches calls.
#[inline(always)]
pub fn step(machine: Machine) -> Exit {
    let (mask, last) = (machine.lua.hook_mask(), &machine.lua.thread.hook.last_traced);
    let run = |machine: Machine| {
        if mask.contains(HookMask::LINE) {
            last.set(machine.op());
        }
        machine.run_from(&PLAIN)
    };
    if mask.contains(HookMask::LINE) && !machine.op().is_known_to_share_line_with(last.get()) {
        machine.divert(trace_other_line)
    } else if mask.contains(HookMask::COUNT) {
        count(machine, Code::of(machine.op()), run)
    } else {
        run(machine)
    }
}

#[inline(always)]
fn trace_other_line(machine: Machine) -> Exit {
    match standing(machine, Code::of(machine.op())) {
        Standing::Instruction => trace_only::<{ HookMask::LINE.bits() }>(machine),
        Standing::Sequel => machine.run_from(&PLAIN),
        Standing::BitFallback => machine.divert(trace),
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
    } else if is_sequel(machine) {
        return Ok(());
    }
    lua.hook_instruction(machine.closure().prototype, lua.hook_mask())
}

#[inline(always)]
fn is_sequel(machine: Machine) -> bool {
    match standing(machine, Code::of(machine.op())) {
        Standing::Instruction => false,
        Standing::Sequel => true,
        Standing::BitFallback => only_converts_floats(machine.lua, machine.op()),
    }
}

#[cold]
fn only_converts_floats(lua: Lua, fallback: &Op) -> bool {
    let is_whole = |offset: u16| {
        let value = lua.thread.frame().base().bytes_above(offset.into()).get();
        value.as_number().and_then(|number| number.to_integer()).is_some()
    };
    is_whole(fallback.b.get())
        && (Code::of(fallback) != Code::Fallback || is_whole(fallback.wide.get() as u16))
}
