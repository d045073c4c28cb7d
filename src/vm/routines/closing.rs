//! To-be-closed variables.

use super::{Outcome, call_metamethod};
use crate::object::{CallRecord, Destination, Slot};
use crate::vm::{Lua, Result};

#[inline(never)]
pub fn mark_to_close(lua: Lua, slot: Slot) -> Result<Outcome> {
    lua.mark_slot_to_close(slot).map(|()| Outcome::DONE)
}

/// Closes the variables from `level` up, and leaves the top at `top`. The values below that survive.
/// After a handler that is written in Lua, the instruction runs again for the remaining variables.
#[inline(never)]
pub fn close(lua: Lua, level: Slot, top: Slot) -> Result<Outcome> {
    lua.close_upvalues(level);
    lua.set_top_slot(top);
    let level = lua.thread.position_of(level);
    while let Some(object) = lua.take_slot_to_close(level).map(Slot::get) {
        lua.thread.frame().lua().saved_top.set(lua.thread.position_of(lua.top_slot()));
        lua.cover_registers();
        lua.ensure_room(lua.top_slot(), 0)?;
        let arguments = lua.push_close_call(object, None);
        if call_metamethod(lua, arguments, CallRecord::new(Destination::Again, 0))?
            == Outcome::Called
        {
            return Ok(Outcome::Called);
        }
    }
    Ok(Outcome::DONE)
}
