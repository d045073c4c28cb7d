//! Ops that start vararg functions, and those that read extra arguments.

use super::machine::{Exit, Machine, Then};
use crate::object::Slot;
use crate::vm::routines::varargs::{self, clear_first_registers, extras, raise_frame, raised_base};

#[inline(always)]
pub fn prepare(machine: Machine<impl Then>) -> Exit {
    let (lua, frame, parameters) = (machine.lua, machine.lua.thread.frame(), machine.b_count());
    let (base, prototype) = (raised_base(frame, parameters), machine.closure().prototype);
    if !lua.has_room(base, prototype.frame_bytes()) {
        return machine.divert_rarely(prepare_any);
    }
    raise_frame(frame, parameters);
    clear_first_registers(base, prototype);
    machine.rebased(base).next()
}

/// The call hook of a vararg function runs here, and sees its frame at the op that follows.
#[inline(always)]
pub fn prepare_any(machine: Machine<impl Then>) -> Exit {
    machine.call_out_and_resume(|machine| {
        let lua = machine.lua;
        lua.check_interrupt()?;
        varargs::set_aside(lua, machine.closure().prototype)?;
        lua.thread.frame().advance(1);
        if lua.watches_calls() { lua.hook_lua_call() } else { Ok(()) }
    })
}

#[inline(always)]
pub fn some(machine: Machine<impl Then>) -> Exit {
    let (extras, target, wanted) =
        (extras(machine.lua, machine.base), machine.a(), machine.b_count());
    let present = extras.count.min(wanted);
    target.copy_from(extras.first, present);
    target.above(present).clear_until(target.above(wanted));
    machine.next()
}

#[inline(always)]
pub fn all(machine: Machine<impl Then>) -> Exit {
    /// More values than this are worth a call that copies them as one block.
    const FEW: usize = 20;
    let (extras, target) = (extras(machine.lua, machine.base), machine.a());
    if extras.count > FEW || !machine.lua.has_room(target, extras.count * Slot::SIZE) {
        return machine.run_rarely(|machine| varargs::copy_all(machine.lua, machine.a()));
    }
    target.copy_from(extras.first, extras.count);
    machine.lua.set_top_slot(target.above(extras.count));
    machine.refreshed().next()
}

#[inline(always)]
pub fn from_table(machine: Machine<impl Then>) -> Exit {
    machine.run(|machine| {
        let wanted = (machine.wide() as usize).checked_sub(1);
        varargs::unpack(machine.lua, machine.b().get(), machine.a(), wanted)
    })
}

#[inline(always)]
pub fn field(machine: Machine<impl Then>) -> Exit {
    machine.give(varargs::field(extras(machine.lua, machine.base), machine.b().get()))
}
