//! Starting calls of any kind. The interpreter has short paths for the common cases.
//!
//! A function and its arguments lie on the stack up to `top`. The frame's [`CallRecord`] says where
//! its results go, and [`delivery`](super::delivery) takes them there.

use super::{HookMask, Lua, Result};
use crate::dialect::{DIALECT, Lua54, since};
use crate::object::{
    CallRecord, Event, Frame, Gc, MOST_SLOTS, NATIVE_SLOTS, Prototype, Slot, Value, Wanted,
};

/// How far [`Lua::begin_call`] got.
pub enum Begun {
    /// A Lua frame is ready for the interpreter.
    Lua,
    /// A native function has run. Its frame is still the newest, with this many results on top.
    Native(usize),
}

impl Lua {
    /// Calls the function below the top `arguments` values, which may not yield: `lua_call`.
    #[inline]
    pub fn call(self, arguments: usize, wanted: Wanted) -> Result<()> {
        self.without_yields(|| self.call_yieldably(self.top_slot().below(arguments + 1), wanted))
    }

    /// [`Lua::call`] in a single native frame, for a caller that ends with it.
    #[inline(never)]
    pub(super) fn call_metamethod(self, arguments: usize, wanted: Wanted) -> Result<()> {
        self.without_yields(|| {
            self.call_one_level_deeper(self.top_slot().below(arguments + 1), wanted)
        })
    }

    #[inline(always)]
    fn without_yields(self, call: impl FnOnce() -> Result<()>) -> Result<()> {
        self.thread.calls.add_yield_barrier();
        call().map(|()| self.thread.calls.remove_yield_barrier())
    }

    /// Calls on the native stack. The caller's frame must be able to go on without that stack.
    #[inline(never)]
    pub(super) fn call_yieldably(self, function: Slot, wanted: Wanted) -> Result<()> {
        self.call_one_level_deeper(function, wanted)
    }

    #[inline(always)]
    fn call_one_level_deeper(self, function: Slot, wanted: Wanted) -> Result<()> {
        self.thread.calls.enter_native_call();
        self.check_new_depth()?;
        self.run_call(function, wanted)?;
        self.thread.calls.leave_native_call();
        Ok(())
    }

    /// Runs a call to its end. The caller has counted it.
    #[inline(always)]
    pub(super) fn run_call(self, function: Slot, wanted: Wanted) -> Result<()> {
        match self.begin_call(function, CallRecord::for_native_caller(wanted))? {
            Begun::Lua => self.interpret(),
            Begun::Native(count) => {
                // Reading `wanted` back spares each native frame a saved register.
                let record = CallRecord::for_native_caller(self.thread.frame().record().wanted());
                self.finish_native_call(record, count).map(drop)
            }
        }
    }

    /// Pushes the frame of a call, and runs the function if it is native.
    #[inline(always)]
    pub(super) fn begin_call(self, function: Slot, record: CallRecord) -> Result<Begun> {
        if let Some(closure) = function.get().as_lua_closure() {
            self.push_lua_frame(function, closure.prototype, record).map(|()| Begun::Lua)
        } else if function.get().is_c_function() {
            self.run_native(function, record).map(Begun::Native)
        } else {
            self.begin_call_of_object(function, record)
        }
    }

    #[cold]
    #[inline(never)]
    fn begin_call_of_object(self, function: Slot, record: CallRecord) -> Result<Begun> {
        self.begin_call(self.insert_call_handlers(function)?, record.through_handlers())
    }

    /// Turns the call of an object into a call of its `__call` handler, and gives the function's
    /// new place.
    pub(super) fn insert_call_handlers(mut self, function: Slot) -> Result<Slot> {
        let (mut callee, mut count) = (self.inspect(function.get()), 0);
        while !callee.is_function() && count < MOST_SLOTS {
            // Since 5.4 a handler may itself be an object with a handler.
            let handler = callee.metamethod(Event::Call);
            let Some(handler) = handler.filter(|handler| handler.is_function() || since(Lua54))
            else {
                let callee = callee.push_spare();
                return Err(self.call_error(callee));
            };
            if Some(count) == DIALECT.runtime.counted_call_handlers {
                return Err(self.runtime_error("'__call' chain too long"));
            }
            (callee, count) = (handler, count + 1);
        }
        let values = self.top_slot().count_from(function);
        let function = self.ensure_room(function, values + count)?;
        for index in (0..values).rev() {
            function.above(index + count).set(function.above(index).get());
        }
        for index in (0..count).rev() {
            // Making room may have cleared a weak metatable, and then the call of nil fails.
            let object = self.inspect(function.above(index + 1).get());
            object.metamethod_or_nil(Event::Call).store(function.above(index));
        }
        if DIALECT.runtime.counted_call_handlers.is_some() {
            function.set_spare_word(count as u32);
        }
        self.set_top_slot(function.above(values + count));
        Ok(function)
    }

    #[inline(always)]
    fn push_lua_frame(
        self,
        function: Slot,
        prototype: Gc<Prototype>,
        record: CallRecord,
    ) -> Result<()> {
        let base = self.ensure_room(function.above(1), prototype.frame_bytes() / Slot::SIZE)?;
        let frame = self.push_frame()?;
        frame.set_record(record);
        self.enter_lua_function(frame, base, prototype)
    }

    /// Points `frame` at the start of a function whose arguments run from `base` to `top`, and calls
    /// the hook.
    #[inline(always)]
    pub(super) fn enter_lua_function(
        self,
        frame: &Frame,
        base: Slot,
        prototype: Gc<Prototype>,
    ) -> Result<()> {
        frame.start_lua_call(base, self.top_slot().count_from(base), prototype);
        frame.set_op(prototype.entry());
        // A vararg function's hook waits until its arguments are in place.
        if self.watches_calls() && !prototype.is_vararg() { self.hook_lua_call() } else { Ok(()) }
    }

    #[inline(never)]
    fn run_native(self, function: Slot, record: CallRecord) -> Result<usize> {
        self.check_interrupt_before_native_call()?;
        let arguments = self.top_slot().count_from(function) - 1;
        let base = self.ensure_room(function.above(1), arguments + NATIVE_SLOTS)?;
        let frame = self.push_frame()?;
        frame.start_native_call(base, arguments, record);
        let callee = frame.function().get();
        if self.hook_mask().contains(HookMask::CALL) {
            self.hook_native_call(arguments)?;
        }
        self.invoke(callee.without_closure())
    }

    /// Runs a builtin or a light C function, whose frame is ready.
    #[inline(always)]
    fn invoke(self, function: Value) -> Result<usize> {
        match (function.as_light_c_function(), function.as_builtin()) {
            (Some(function), _) => self.invoke_c_function(function),
            (_, Some(builtin)) => builtin.run(self).map(|returns| returns.0),
            _ => unreachable!(),
        }
    }
}
