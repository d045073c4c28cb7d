//! Locals and upvalues, for debuggers. All are numbered from one.

use core::ffi::{CStr, c_void};

use super::{FrameId, Label, Lua, Unanchored, Value};
use crate::bytecode::{LOOP_SLOTS, Operation, Varargs};
use crate::dialect::{DIALECT, Lua51, Lua52, Lua53, Lua54, Lua55, since};
use crate::object::{Frame, Gc, NativeClosure, Slot, Upvalue};

/// An upvalue of a Lua function, with its name, or of a native one, with its index.
enum Variable {
    Shared(Gc<Upvalue>, Label),
    Own(Gc<NativeClosure>, usize),
}

const NO_NAME: Label = Label::Fixed(c"");

/// The name of an upvalue whose own was stripped. In 5.1 such an upvalue cannot be reached.
const STRIPPED_NAME: Option<&CStr> = match DIALECT.version {
    Lua51 => None,
    Lua52 => Some(c""),
    Lua53 => Some(c"(*no name)"),
    Lua54 | Lua55 => Some(c"(no name)"),
};

#[inline(always)]
fn find_upvalue(function: Value, n: i32) -> Option<Variable> {
    let index = (n as usize).wrapping_sub(1);
    let Some(closure) = function.as_lua_closure() else {
        let closure = function.as_native_closure()?;
        return (index < closure.upvalues().len()).then_some(Variable::Own(closure, index));
    };
    let name = closure.prototype.captures().get(index)?.name.map(Label::String);
    Some(Variable::Shared(
        closure.upvalues()[index].get()?,
        name.or(STRIPPED_NAME.map(Label::Fixed))?,
    ))
}

/// The limit of the loop that `frame` is in, if that counts in its variable and `slot` is that.
fn limit_of_loop_over(frame: &Frame, slot: Slot) -> Option<Slot> {
    let prototype = frame.prototype().filter(|_| LOOP_SLOTS.numeric.counts_in_variable())?;
    let pc = prototype.position_of(frame.original_op());
    prototype.code().iter().enumerate().skip(pc).find_map(|(end, instruction)| {
        let Operation::ForLoop { base, .. } = instruction.decode() else { return None };
        let register = |offset: u8| frame.base().above(usize::from(base + offset));
        (instruction.target(end)? <= pc as isize && register(LOOP_SLOTS.numeric.counter) == slot)
            .then(|| register(LOOP_SLOTS.numeric.limit))
    })
}

impl Lua {
    /// Local `n` of a frame. Since 5.2, negative numbers are its varargs.
    #[inline(always)]
    fn find_local(self, id: FrameId, n: i32) -> Option<(Label, Slot)> {
        let frame = self.frame(id)?;
        if n < 0 {
            let prototype = frame.closure()?.prototype;
            let are_set_aside = prototype.varargs == Varargs::Kept
                && prototype.has_started_at(frame.original_op())
                && since(Lua52);
            let distance = frame
                .lua()
                .arguments
                .get()
                .checked_sub(n.unsigned_abs())
                .filter(|_| are_set_aside)?;
            return Some((
                Label::Fixed(if since(Lua54) { c"(vararg)" } else { c"(*vararg)" }),
                frame.function().below(distance as usize + 1),
            ));
        }
        let end = match self.thread.frames().get(id.0 as usize + 1) {
            Some(callee) => self.real_base(callee).below(1),
            None if frame.is_lua() => self.top_slot().max(frame.limit()),
            None => self.top_slot(),
        };
        let (base, index) = (self.real_base(frame), (n as usize).checked_sub(1)?);
        let exists = base.address() + index * Slot::SIZE < end.address();
        exists.then(|| (self.slot_name(frame, index), base.above(index)))
    }

    /// The name and value of local `n`: `lua_getlocal`.
    #[inline(always)]
    pub fn local(&mut self, frame: FrameId, n: i32) -> Option<(Label, Unanchored<'_>)> {
        let (name, slot) = self.find_local(frame, n)?;
        // This is the one way to get hold of a table while its constructor is still at work.
        slot.get().as_table().inspect(|&table| self.withdraw_reservations(table));
        Some((name, self.inspect(slot.get())))
    }

    /// Sets local `n`, and gives its name: `lua_setlocal`.
    pub fn set_local(self, frame: FrameId, n: i32, value: Value) -> Option<Label> {
        let (name, slot) = self.awake().find_local(frame, n)?;
        if let Some(limit) = self.frame(frame).and_then(|frame| limit_of_loop_over(frame, slot))
            && let [Some(old), Some(new), Some(last)] =
                [slot.get(), value, limit.get()].map(Value::as_integer)
        {
            // The loop keeps its number of turns.
            limit.set(last.wrapping_add(new.wrapping_sub(old)));
        }
        slot.set(value);
        self.report_store_in_frame(frame.0 as usize, slot);
        Some(name)
    }

    /// The name of parameter `n` of an anchored function.
    pub fn parameter_name(self, function: Value, n: i32) -> Option<Label> {
        let prototype = function.as_lua_closure()?.prototype;
        prototype.local_name((n as usize).checked_sub(1)?, 0).copied().map(Label::String)
    }

    /// The name and value of upvalue `n` of an anchored function: `lua_getupvalue`.
    #[inline]
    pub fn upvalue(&mut self, function: Value, n: i32) -> Option<(Label, Unanchored<'_>)> {
        Some(match find_upvalue(function, n)? {
            Variable::Shared(upvalue, name) => (name, self.inspect(upvalue.slot().get())),
            Variable::Own(closure, index) => {
                (NO_NAME, self.inspect(closure.upvalues()[index].get()))
            }
        })
    }

    /// Sets upvalue `n`, and gives its name: `lua_setupvalue`.
    #[inline]
    pub fn set_upvalue(self, function: Value, n: i32, value: Value) -> Option<Label> {
        Some(match find_upvalue(function, n)? {
            Variable::Shared(upvalue, name) => {
                upvalue.slot().set(value);
                self.report_store_in(upvalue);
                self.heap().barrier(upvalue, value);
                name
            }
            Variable::Own(closure, index) => {
                closure.upvalues()[index].set(value);
                self.heap().barrier(closure, value);
                NO_NAME
            }
        })
    }

    /// What tells whether two closures share an upvalue: `lua_upvalueid`.
    pub fn upvalue_id(self, function: Value, n: i32) -> Option<*mut c_void> {
        Some(match find_upvalue(function, n)? {
            Variable::Shared(upvalue, _) => upvalue.as_raw().as_ptr().cast(),
            Variable::Own(closure, index) => {
                core::ptr::from_ref(&closure.upvalues()[index]).cast_mut().cast()
            }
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
            self.report_change(closure.erase());
            self.heap().upvalue_barrier(closure, upvalue);
        }
    }
}
