//! The stack of the newest frame, by index.
//!
//! A positive index counts from the first argument and a negative one from the top. Below those lie
//! the pseudo-indices. As in C, a positive index or an upvalue's may be read even if it names no
//! slot. Any other index that names no slot is the caller's bug.
//!
//! Pseudo-indices are for `capi`. What they name is anchored only until a script replaces it.

use core::ffi::CStr;

use super::{Gc, Lua, LuaString, Result, Returns, TableRef, Unanchored, Value};
use crate::dialect::DIALECT;
use crate::object::{FrameFlags, NativeClosure, Slot, optimization_barrier};

pub const REGISTRY_INDEX: i32 = DIALECT.runtime.registry_index;

/// The running function's environment, in dialects that have them.
const ENVIRONMENT_INDEX: i32 = REGISTRY_INDEX - 1;

/// The thread's globals, in dialects that have environments.
const GLOBALS_INDEX: i32 = REGISTRY_INDEX - 2;

/// The pseudo-index of upvalue `n` of the running function, counting from one.
pub const fn upvalue_index(n: i32) -> i32 {
    (if DIALECT.has_environments { GLOBALS_INDEX } else { REGISTRY_INDEX }) - n
}

impl Lua {
    #[inline(always)]
    fn base(self) -> Slot {
        self.thread.frame().base()
    }

    /// How many values the frame has.
    #[inline(always)]
    pub fn argument_count(self) -> usize {
        self.top_slot().count_from(self.base())
    }

    #[inline(always)]
    pub fn top(self) -> i32 {
        self.argument_count() as i32
    }

    /// The slot that `index` names. It is no pseudo-index.
    #[inline(always)]
    pub(super) fn slot(self, index: i32) -> Slot {
        if index > 0 {
            self.base().above(index as usize - 1)
        } else {
            self.top_slot().below(-(index as isize) as usize)
        }
    }

    #[inline(always)]
    pub fn absolute(self, index: i32) -> i32 {
        if index > 0 || index <= REGISTRY_INDEX { index } else { self.top() + 1 + index }
    }

    /// The value at a positive index, if there is one.
    #[inline(always)]
    pub fn argument(self, n: i32) -> Option<Value> {
        let (base, offset) = (self.base(), (n as u32).wrapping_sub(1) as usize * Slot::SIZE);
        (base.address() + offset < self.top_slot().address())
            .then(|| base.bytes_above(offset).get())
    }

    /// The bytes of a string that is an argument of the running call, which this handle stands for.
    #[inline(always)]
    pub(super) fn borrow_argument(&self, string: Gc<LuaString>) -> &[u8] {
        // SAFETY: the frame anchors its arguments.
        unsafe { &*core::ptr::from_ref(string.bytes()) }
    }

    /// As [`Lua::borrow_argument`], up to the first zero.
    #[inline]
    pub(super) fn borrow_c_argument(&self, string: Gc<LuaString>) -> &CStr {
        // SAFETY: the frame anchors its arguments.
        unsafe { &*core::ptr::from_ref(string.c_str()) }
    }

    #[inline(always)]
    pub fn try_get(self, index: i32) -> Option<Value> {
        if index > 0 {
            self.argument(index)
        } else if index > REGISTRY_INDEX {
            Some(self.slot(index).get())
        } else {
            self.get_pseudo(index)
        }
    }

    /// The value at `index`, or nil if there is none.
    #[inline(always)]
    pub fn get(self, index: i32) -> Value {
        self.try_get(index).unwrap_or(Value::NIL)
    }

    #[inline(always)]
    fn running_closure(self) -> Option<Gc<NativeClosure>> {
        self.thread.frame().function().get().as_native_closure()
    }

    #[inline(always)]
    fn get_pseudo(self, index: i32) -> Option<Value> {
        match index {
            REGISTRY_INDEX => Some(self.registry().into()),
            ENVIRONMENT_INDEX if DIALECT.has_environments => {
                Some(self.current_environment().into())
            }
            GLOBALS_INDEX if DIALECT.has_environments => Some(self.thread.environment.get().into()),
            _ => Some(
                self.running_closure()?.upvalues().get((upvalue_index(1) - index) as usize)?.get(),
            ),
        }
    }

    /// The environment that new functions and userdata get, in dialects that have them.
    #[inline(always)]
    pub(super) fn current_environment(self) -> Option<TableRef> {
        if !DIALECT.has_environments {
            return None;
        }
        let function = self.thread.frame().function().get();
        let own = function.as_native_closure().and_then(|closure| closure.environment.get());
        own.or_else(|| function.as_lua_closure()?.environment.get())
            .or(self.thread.environment.get())
    }

    #[inline(always)]
    pub fn set(self, index: i32, value: impl Into<Value>) {
        if index > REGISTRY_INDEX {
            self.awake().slot(index).set(value)
        } else {
            self.set_pseudo(index, value.into())
        }
    }

    #[inline(never)]
    fn set_pseudo(self, index: i32, value: Value) {
        let function = self.thread.frame().function().get();
        match (index, value.as_table()) {
            (REGISTRY_INDEX, Some(_)) => self.heap().roots.registry.set(value),
            (ENVIRONMENT_INDEX, Some(table)) if DIALECT.has_environments => {
                _ = self.set_environment(function, table)
            }
            (GLOBALS_INDEX, Some(table)) if DIALECT.has_environments => {
                _ = self.set_environment(self.into(), table)
            }
            _ => self.set_own_upvalue(upvalue_index(0) - index, value),
        }
    }

    /// Pops a value into `index`: `lua_replace`.
    #[inline(always)]
    pub fn replace(self, index: i32) {
        self.set(index, self.top_slot().below(1).get());
        self.discard(1);
    }

    /// Upvalue `n` of the running function, or nil. The debug library can replace it.
    #[inline(always)]
    pub fn own_upvalue(&mut self, n: i32) -> Unanchored<'_> {
        self.inspect(self.get(upvalue_index(n)))
    }

    /// The first `N` upvalues of the running function, if it has that many.
    #[inline(always)]
    pub fn own_upvalues<const N: usize>(&mut self) -> Option<[Unanchored<'_>; N]> {
        let closure = self.running_closure()?;
        let values = closure.upvalues().first_chunk()?.each_ref().map(|upvalue| upvalue.get());
        let lock = self.inspect(());
        Some(values.map(|value| lock.beside(value)))
    }

    #[inline(always)]
    pub fn set_own_upvalue(self, n: i32, value: impl Into<Value>) {
        if let Some(closure) = self.running_closure()
            && let Some(upvalue) = closure.upvalues().get((n as usize).wrapping_sub(1))
        {
            let value = value.into();
            upvalue.set(value);
            self.heap().barrier(closure, value);
        }
    }

    /// The environment of the running function, or nil in a dialect that has none.
    pub fn own_environment(&mut self) -> Unanchored<'_> {
        self.inspect(self.current_environment().into())
    }

    /// Pushes `value` as the one result.
    #[inline(always)]
    pub fn give(self, value: impl Into<Value>) -> Result<Returns> {
        self.push(value);
        Ok(Returns(1))
    }

    /// Drops values or adds nils until the frame has `count`. No dropped slot may be marked to be
    /// closed.
    #[inline]
    pub fn truncate(self, count: i32) {
        let top = self.base().address() + count as usize * Slot::SIZE;
        if top <= self.top_slot().address() {
            self.set_top_slot(self.base().above(count as usize))
        } else {
            self.pad_to(count)
        }
    }

    #[inline(never)]
    fn pad_to(self, count: i32) {
        let (top, missing) = (self.top_slot(), (count - self.top()) as usize);
        if self.has_room(top, missing * Slot::SIZE) {
            top.until(top.above(missing)).for_each(Slot::clear);
            return self.set_top_slot(top.above(missing));
        }
        while self.top() < count {
            self.push(Value::NIL);
        }
    }

    /// `lua_settop`. It closes the marked slots that it drops.
    #[inline(always)]
    pub fn set_top(self, index: i32) -> Result<()> {
        if self.thread.last_to_close.get() != 0 {
            return self.set_top_closing(index);
        }
        if index < 0 {
            self.set_top_slot(self.slot(index).above(1))
        } else {
            self.truncate(index)
        }
        Ok(())
    }

    #[cold]
    #[inline(never)]
    fn set_top_closing(self, index: i32) -> Result<()> {
        let count = if index < 0 { self.top() + 1 + index } else { index };
        if count < self.top() {
            self.close_above_top(self.thread.position_of(self.slot(count + 1)), false)?;
        }
        self.truncate(count);
        Ok(())
    }

    /// `lua_rotate`: moves the values from `index` up by `places` towards the top, wrapping round.
    #[inline]
    pub fn rotate(self, index: i32, places: i32) {
        match places {
            1 => self.insert(index),
            -1 => {
                let value = self.slot(index).get();
                self.remove(index);
                self.push_spare(value);
            }
            _ => self.rotate_by_reversals(self.slot(index), places),
        }
    }

    #[inline(never)]
    fn rotate_by_reversals(self, first: Slot, places: i32) {
        let reverse = |mut low: Slot, mut end: Slot| {
            while low.address() + Slot::SIZE < end.address() {
                end = end.below(1);
                let value = low.get();
                low.set(end.get());
                end.set(value);
                low = low.above(1);
                optimization_barrier();
            }
        };
        let top = self.top_slot();
        let distance = (places.unsigned_abs() as usize).min(top.count_from(first));
        let middle = if places < 0 { first.above(distance) } else { top.below(distance) };
        reverse(first, middle);
        reverse(middle, top);
        reverse(first, top);
    }

    /// Moves the top value to `index`.
    #[inline]
    pub fn insert(self, index: i32) {
        let (target, mut slot) = (self.slot(index), self.top_slot().below(1));
        let value = slot.get();
        while slot > target {
            slot.set(slot.below(1).get());
            slot = slot.below(1);
            optimization_barrier();
        }
        slot.set(value);
    }

    #[inline]
    pub fn remove(self, index: i32) {
        let (first, last) = (self.slot(index), self.top_slot().below(1));
        for slot in first.until(last) {
            slot.set(slot.above(1).get());
            optimization_barrier();
        }
        self.set_top_slot(last);
    }

    /// Pops `count` values and pushes them on another thread of the state: `lua_xmove`.
    #[inline]
    pub fn move_to(self, other: Self, count: usize) {
        if self == other {
            return;
        }
        // SAFETY: the error is new. Only a host moves more than it reserved, and it expects a jump.
        let target = unsafe { other.unwrap_or_raise(other.ensure_room(other.top_slot(), count)) };
        let first = self.top_slot().below(count);
        target.copy_from(first, count);
        self.set_top_slot(first);
        other.set_top_slot(target.above(count));
    }

    /// `lua_toclose`.
    pub fn mark_to_close(self, index: i32) -> Result<()> {
        self.mark_slot_to_close(self.slot(index))
    }

    /// `lua_closeslot`.
    pub fn close_slot(self, index: i32) -> Result<()> {
        let position = self.thread.position_of(self.slot(index));
        self.close_above_top(position, false)?;
        self.thread.slot_at(position).clear();
        Ok(())
    }

    /// How many more values the newest frame has reserved room for. It is negative after an
    /// overrun.
    pub fn reserved_room(self) -> isize {
        let frame = self.thread.frame();
        let limit = if frame.is_lua() || frame.has(FrameFlags::HOOKED) {
            self.thread.stack_end()
        } else {
            frame.limit()
        };
        (limit.address() as isize - self.top_slot().address() as isize) / Slot::SIZE as isize
    }
}
