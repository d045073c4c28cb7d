//! Ops on registers, upvalues and the ends of scopes.

use super::machine::{Exit, Machine, Then};
use super::metamethods::{call_for_closing, handler_of};
use crate::gc::may_break_invariant;
use crate::object::Event;
use crate::vm::routines;

#[inline(always)]
pub fn constant_and_skip(machine: Machine<impl Then>) -> Exit {
    machine.a().set(machine.constant());
    machine.skip()
}

#[inline(always)]
pub fn nils(machine: Machine<impl Then>) -> Exit {
    machine.a().clear_until(machine.b());
    machine.next()
}

#[inline(always)]
pub fn set_upvalue(machine: Machine<impl Then>) -> Exit {
    let (upvalue, value) = (machine.upvalue(machine.b_count()), machine.a().get());
    upvalue.slot().set(value);
    if upvalue.is_watched.get() || may_break_invariant(upvalue, value) {
        machine.divert(upvalue_barrier)
    } else {
        machine.next()
    }
}

#[inline(always)]
fn upvalue_barrier(machine: Machine) -> Exit {
    let upvalue = machine.upvalue(machine.b_count());
    machine.lua.report_store_in(upvalue);
    machine.lua.heap().barrier_for_upvalue(machine.lua.thread, upvalue, machine.a().get());
    machine.next()
}

#[inline(always)]
pub fn mark_to_close(machine: Machine<impl Then>) -> Exit {
    let value = machine.a().get();
    if !value.is_truthy() || handler_of(machine, value, Event::Close).is_nil() {
        return machine.run_rarely(|machine| routines::mark_to_close(machine.lua, machine.a()));
    }
    machine.lua.list_slot_to_close(machine.a());
    machine.next()
}

#[inline(always)]
pub fn close(machine: Machine<impl Then>) -> Exit {
    // Closing an upvalue may make a call, for which the rest should not have to save registers.
    if machine.lua.has_upvalues_to_close(machine.a()) {
        return machine.divert(|machine| {
            machine.lua.close_upvalues(machine.a());
            close_slots(machine)
        });
    }
    close_slots(machine)
}

#[inline(always)]
fn close_slots(machine: Machine<impl Then>) -> Exit {
    if machine.lua.has_slots_to_close(machine.a()) {
        machine.divert(|machine| call_for_closing(machine, machine.base))
    } else {
        machine.next()
    }
}

#[inline(always)]
pub fn close_and_jump(machine: Machine<impl Then>) -> Exit {
    machine.lua.close_upvalues(machine.a());
    machine.jumped().poll()
}

#[inline(always)]
pub fn require_undefined(machine: Machine<impl Then>) -> Exit {
    machine.run(|machine| {
        routines::require_undefined(machine.lua, machine.a().get(), machine.constant())
    })
}
