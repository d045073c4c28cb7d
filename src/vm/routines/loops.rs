//! Starting numeric loops, and calling the iterators of generic ones.

use super::{Outcome, call, mark_to_close};
use crate::bytecode::LOOP_SLOTS;
use crate::dialect::{Lua53, since};
use crate::number::{self, Number};
use crate::object::{CallRecord, Slot, Value};
use crate::vm::{Lua, Result};

/// The registers of a numeric loop, by the first of them.
#[derive(Clone, Copy)]
pub struct NumericLoop(pub Slot);

impl NumericLoop {
    #[inline(always)]
    pub fn counter(self) -> Slot {
        self.0.above(LOOP_SLOTS.numeric.counter.into())
    }

    #[inline(always)]
    pub fn limit(self) -> Slot {
        self.0.above(LOOP_SLOTS.numeric.limit.into())
    }

    #[inline(always)]
    pub fn step(self) -> Slot {
        self.0.above(LOOP_SLOTS.numeric.step.into())
    }

    #[inline(always)]
    pub fn variable(self) -> Slot {
        self.0.above(LOOP_SLOTS.numeric.hidden().into())
    }

    /// Where its expressions leave the start, the limit and the step.
    #[inline(always)]
    pub fn initial(self) -> [Slot; 3] {
        [self.0, self.0.above(1), self.0.above(2)]
    }

    #[inline(always)]
    pub fn store<N: Into<Value>>(self, [counter, limit, step]: [N; 3]) {
        self.counter().set(counter);
        self.limit().set(limit);
        self.step().set(step);
    }
}

/// The registers of a generic loop, by the first of them.
#[derive(Clone, Copy)]
pub struct GenericLoop(pub Slot);

impl GenericLoop {
    #[inline(always)]
    pub fn with_variables_at(first_variable: Slot) -> Self {
        Self(first_variable.below(LOOP_SLOTS.generic.hidden().into()))
    }

    #[inline(always)]
    pub fn iterator(self) -> Slot {
        self.0.above(LOOP_SLOTS.generic.iterator.into())
    }

    #[inline(always)]
    pub fn state(self) -> Slot {
        self.0.above(LOOP_SLOTS.generic.state.into())
    }

    #[inline(always)]
    pub fn control(self) -> Slot {
        self.0.above(LOOP_SLOTS.generic.control.into())
    }

    /// Whether its expressions have given a value that is to be closed.
    #[inline(always)]
    pub fn has_closing_value(self) -> bool {
        let position = LOOP_SLOTS.generic.initial_closing();
        position.is_some_and(|position| self.0.above(position.into()).get().is_truthy())
    }

    /// Moves the values of its expressions to their places, and gives that of the closing value.
    #[inline(always)]
    pub fn arrange(self) -> Option<Slot> {
        let closing = self.0.above(LOOP_SLOTS.generic.closing?.into());
        if LOOP_SLOTS.generic.is_controlled_by_variable() {
            let control = closing.get();
            closing.set(self.control().get());
            self.control().set(control);
        }
        Some(closing)
    }

    /// Copies the iterator and its two arguments to where the variables are, and gives that place.
    #[inline(always)]
    pub fn push_iterator_call(self) -> Slot {
        let function = self.0.above(LOOP_SLOTS.generic.hidden().into());
        // The control value may lie where the function goes.
        function.above(2).set(self.control().get());
        function.above(1).set(self.state().get());
        function.set(self.iterator().get());
        function
    }
}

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

/// Converts the start, the limit and the step, which the loop's expressions have left from `control`
/// up. An integer limit is missing if no integer is within it.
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
    // The order decides which of several wrong values the message names.
    for index in if since(Lua53) { [1, 2, 0] } else { [0, 1, 2] } {
        floats[index] = number(index)?.to_float();
    }
    Ok(Range::Floats(floats[0], floats[1], floats[2]))
}

/// Starts a loop of Lua 5.4 or later, and answers whether it has a first turn.
/// An integer loop's limit becomes the value of its last turn, so that it needs no test
/// that could overflow.
#[inline(never)]
pub fn prepare_counted(lua: Lua, slots: NumericLoop) -> Result<Outcome<bool>> {
    let is_zero_step =
        slots.0.get().as_integer().is_some() && slots.0.above(2).get().as_integer() == Some(0);
    let range = if is_zero_step { Range::Floats(0.0, 0.0, 0.0) } else { range(lua, slots.0)? };
    let has_turns = match range {
        Range::Floats(_, _, 0.0) => return Err(lua.runtime_error("'for' step is zero")),
        Range::Integers(start, Some(limit), step) if is_within(start, limit, step) => {
            let turns = start.abs_diff(limit) / step.unsigned_abs();
            slots.store([start, start.wrapping_add((turns as i64).wrapping_mul(step)), step]);
            true
        }
        Range::Integers(..) => false,
        Range::Floats(start, limit, step) => {
            slots.store([start, limit, step]);
            !(if step > 0.0 { limit < start } else { start < limit })
        }
    };
    if has_turns {
        slots.variable().set(slots.counter().get());
    }
    Ok(Outcome::Done(has_turns))
}

/// Starts a loop of an earlier version, which takes a step before every turn, the first included.
#[inline(never)]
pub fn prepare_stepped(lua: Lua, slots: NumericLoop) -> Result<Outcome> {
    match range(lua, slots.0)? {
        Range::Integers(start, Some(limit), step) => {
            slots.store([start.wrapping_sub(step), limit, step])
        }
        // The reference skips a loop by starting it at zero, which a step of zero defeats.
        Range::Integers(_, None, 0) => slots.store([0, i64::MIN, 0]),
        Range::Integers(..) => slots.store([0i64, 0, 1]),
        Range::Floats(start, limit, step) => slots.store([start - step, limit, step]),
    }
    Ok(Outcome::DONE)
}

/// Starts a generic loop that may have a value to close.
#[inline(never)]
pub fn prepare_generic(lua: Lua, slots: GenericLoop) -> Result<Outcome> {
    slots.arrange().map_or(Ok(Outcome::DONE), |closing| mark_to_close(lua, closing))
}

/// Calls the iterator. That is a nested call, which the instruction after this one ends.
#[inline(never)]
pub fn call_iterator(lua: Lua, slots: GenericLoop, record: CallRecord) -> Result<Outcome> {
    lua.thread.calls.enter_nested_call();
    lua.check_new_depth()?;
    let function = slots.push_iterator_call();
    call(lua, function, function.above(3), record)
}
