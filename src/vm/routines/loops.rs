//! Starting numeric loops, and calling the iterators of generic ones.

use super::{Outcome, call};
use crate::dialect::DIALECT;
use crate::number::{self, Number};
use crate::object::{CallRecord, Slot, Value};
use crate::vm::{Lua, Result};

/// The hidden registers of a generic loop: the iterator, its state, the control value and, where
/// there are to-be-closed variables, a closing value.
pub const HIDDEN_SLOTS: usize = 3 + DIALECT.runtime.loops_close_a_value as usize;

/// Whether a loop by `step` has not yet passed `limit` at `value`.
#[inline(always)]
pub fn is_within<N: PartialOrd + Default>(value: N, limit: N, step: N) -> bool {
    if step > N::default() { value <= limit } else { limit <= value }
}

/// A loop's start, limit and step.
enum Range {
    Integers(i64, Option<i64>, i64),
    Floats(f64, f64, f64),
}

/// Converts the control values. An integer limit is missing if no integer is within it.
fn range(lua: Lua, control: Slot) -> Result<Range> {
    let number = |index: usize| {
        let value = control.above(index).get();
        value.to_number().ok_or_else(|| lua.loop_error(index, value))
    };
    if let (Some(start), Some(step)) =
        (control.get().as_integer(), control.above(2).get().as_integer())
    {
        let limit = match number(1)? {
            Number::Integer(limit) => Some(limit),
            Number::Float(limit) => {
                let rounded = if step < 0 {
                    number::ceil_to_integer(limit)
                } else {
                    number::floor_to_integer(limit)
                };
                let beyond = if limit > 0.0 {
                    (step >= 0).then_some(i64::MAX)
                } else {
                    (step < 0).then_some(i64::MIN)
                };
                rounded.or(beyond)
            }
        };
        return Ok(Range::Integers(start, limit, step));
    }
    let mut floats = [0.0; 3];
    for index in DIALECT.runtime.messages.loop_check_order {
        floats[index] = number(index)?.to_float();
    }
    Ok(Range::Floats(floats[0], floats[1], floats[2]))
}

fn store(control: Slot, values: [impl Into<Value>; 3]) {
    values.into_iter().enumerate().for_each(|(index, value)| control.above(index).set(value));
}

/// Starts a loop of Lua 5.4 whose control values start at `control`, and answers whether it has a
/// first turn. An integer loop's limit becomes the value of its last turn, so that it needs no test
/// that could overflow.
#[inline(never)]
pub fn prepare_counted(lua: Lua, control: Slot) -> Result<Outcome<bool>> {
    let is_zero_step =
        control.get().as_integer().is_some() && control.above(2).get().as_integer() == Some(0);
    let range = if is_zero_step { Range::Floats(0.0, 0.0, 0.0) } else { range(lua, control)? };
    let has_turns = match range {
        Range::Floats(_, _, 0.0) => return Err(lua.runtime_error("'for' step is zero")),
        Range::Integers(start, Some(limit), step) if is_within(start, limit, step) => {
            let turns = start.abs_diff(limit) / step.unsigned_abs();
            store(control, [start, start.wrapping_add((turns as i64).wrapping_mul(step)), step]);
            true
        }
        Range::Integers(..) => false,
        Range::Floats(start, limit, step) => {
            store(control, [start, limit, step]);
            !(if step > 0.0 { limit < start } else { start < limit })
        }
    };
    if has_turns {
        control.above(3).set(control.get());
    }
    Ok(Outcome::Done(has_turns))
}

/// Starts a loop of an earlier version, which takes a step before every turn, the first included.
#[inline(never)]
pub fn prepare_stepped(lua: Lua, control: Slot) -> Result<Outcome> {
    match range(lua, control)? {
        Range::Integers(start, Some(limit), step) => {
            store(control, [start.wrapping_sub(step), limit, step])
        }
        // The reference skips a loop by starting it at zero, which a step of zero defeats.
        Range::Integers(_, None, 0) => store(control, [0, i64::MIN, 0]),
        Range::Integers(..) => store(control, [0i64, 0, 1]),
        Range::Floats(start, limit, step) => store(control, [start - step, limit, step]),
    }
    Ok(Outcome::DONE)
}

/// Copies the iterator and its two arguments to `function` and up, from the hidden registers below.
#[inline(always)]
pub fn copy_iterator(function: Slot) {
    for index in 0..3 {
        function.above(index).set(function.below(HIDDEN_SLOTS - index).get());
    }
}

/// Calls the iterator from the slot `function`, just above the hidden registers. That is a nested
/// call, which the instruction after this one ends.
#[inline(never)]
pub fn call_iterator(lua: Lua, function: Slot, record: CallRecord) -> Result<Outcome> {
    lua.thread.calls.enter_nested_call();
    lua.check_new_depth()?;
    copy_iterator(function);
    call(lua, function, function.above(3), record)
}
