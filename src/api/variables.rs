//! Locals and upvalues, for debuggers. All are numbered from one.

use core::ffi::{CStr, c_void};

use super::{FrameId, Lua, Value};
use crate::dialect::DIALECT;
use crate::object::{Gc, Slot, Storage, Upvalue};

/// An upvalue of a Lua function, with its name, or of a native one.
enum Variable<'anchored> {
    Shared(Gc<Upvalue>, &'anchored CStr),
    Own(&'anchored Storage),
}

fn find_upvalue<'anchored>(function: Value, n: i32) -> Option<Variable<'anchored>> {
    let index = (n as usize).wrapping_sub(1);
    let Some(closure) = function.as_lua_closure() else {
        return function.as_native_closure()?.upvalues().get(index).map(Variable::Own);
    };
    let name = closure.prototype.captures().get(index)?.name.map(|name| name.c_str());
    Some(Variable::Shared(
        closure.upvalues()[index].get()?,
        name.or(DIALECT.runtime.messages.unnamed_upvalue)?,
    ))
}

impl Lua {
    /// Local `n` of a frame. Negative numbers are its varargs.
    fn find_local<'anchored>(self, id: FrameId, n: i32) -> Option<(&'anchored CStr, Slot)> {
        let frame = self.frame(id)?;
        if n < 0 {
            let prototype = frame.closure()?.prototype;
            let are_set_aside = prototype.is_vararg
                && prototype.position_of(frame.op()) > 0
                && DIALECT.runtime.exposes_varargs;
            let distance =
                frame.extent.get().checked_sub(n.unsigned_abs()).filter(|_| are_set_aside)?;
            return Some((
                DIALECT.runtime.messages.vararg,
                frame.function().below(distance as usize + 1),
            ));
        }
        let end = match self.thread.frames().get(id.0 as usize + 1) {
            Some(callee) => self.real_base(callee).below(1),
            None if frame.is_lua() => self.top_slot().max(frame.limit()),
            None => self.top_slot(),
        };
        let slot = self.real_base(frame).until(end).nth((n as usize).checked_sub(1)?)?;
        Some((self.slot_name(frame, n as usize - 1), slot))
    }

    /// The name and value of local `n`: `lua_getlocal`.
    pub fn local<'anchored>(self, frame: FrameId, n: i32) -> Option<(&'anchored CStr, Value)> {
        self.find_local(frame, n).map(|(name, slot)| (name, slot.get()))
    }

    /// Sets local `n`, and gives its name: `lua_setlocal`.
    pub fn set_local<'anchored>(
        self,
        frame: FrameId,
        n: i32,
        value: Value,
    ) -> Option<&'anchored CStr> {
        let (name, slot) = self.find_local(frame, n)?;
        slot.set(value);
        Some(name)
    }

    /// The name of parameter `n` of an anchored function.
    pub fn parameter_name<'anchored>(self, function: Value, n: i32) -> Option<&'anchored CStr> {
        Some(
            function
                .as_lua_closure()?
                .prototype
                .local_name((n as usize).checked_sub(1)?, 0)?
                .c_str(),
        )
    }

    /// The name and value of upvalue `n` of an anchored function: `lua_getupvalue`.
    pub fn upvalue<'anchored>(self, function: Value, n: i32) -> Option<(&'anchored CStr, Value)> {
        Some(match find_upvalue(function, n)? {
            Variable::Shared(upvalue, name) => (name, upvalue.slot().get()),
            Variable::Own(storage) => (c"", storage.get()),
        })
    }

    /// Sets upvalue `n`, and gives its name: `lua_setupvalue`.
    pub fn set_upvalue<'anchored>(
        self,
        function: Value,
        n: i32,
        value: Value,
    ) -> Option<&'anchored CStr> {
        Some(match find_upvalue(function, n)? {
            Variable::Shared(upvalue, name) => {
                upvalue.slot().set(value);
                self.heap().barrier(upvalue, value);
                name
            }
            Variable::Own(storage) => {
                storage.set(value);
                self.heap().barrier(function.as_object()?, value);
                c""
            }
        })
    }

    /// What tells whether two closures share an upvalue: `lua_upvalueid`.
    pub fn upvalue_id(self, function: Value, n: i32) -> Option<*mut c_void> {
        Some(match find_upvalue(function, n)? {
            Variable::Shared(upvalue, _) => upvalue.as_raw().as_ptr().cast(),
            Variable::Own(storage) => core::ptr::from_ref(storage).cast_mut().cast(),
        })
    }

    /// Makes upvalue `n` of one Lua function the same as upvalue `source_n` of another:
    /// `lua_upvaluejoin`. It does nothing unless both exist.
    pub fn join_upvalues(self, function: Value, n: i32, source: Value, source_n: i32) {
        if let (Some(closure), Some(Variable::Shared(upvalue, _))) =
            (function.as_lua_closure(), find_upvalue(source, source_n))
            && let Some(place) = closure.upvalues().get((n as usize).wrapping_sub(1))
        {
            place.set(Some(upvalue));
            self.heap().upvalue_barrier(closure, upvalue);
        }
    }
}
