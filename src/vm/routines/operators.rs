//! Arithmetic, length and comparison.

use super::{Outcome, call_metamethod, prepare_to_push};
use crate::number::Operator;
use crate::object::{CallRecord, Destination, Register, Value};
use crate::vm::delivery::Sequel;
use crate::vm::operators::Verdict;
use crate::vm::{Comparison, Culprit, Lua, Resolution, Result};

/// `to = left operator right`. A unary operator takes its operand twice.
#[inline(never)]
pub fn arithmetic(
    lua: Lua,
    left: Value,
    right: Value,
    operator: Operator,
    to: Register,
) -> Result<Outcome> {
    if left.as_table().is_none()
        && let Some(result) = lua.compute(operator, left, right)?
    {
        to.at(lua.thread.frame().base()).set(result);
        return Ok(Outcome::DONE);
    }
    prepare_to_push(lua);
    if !lua.push_binary_call(left, right, operator.into()) {
        let operands = [(left, Culprit::FirstOperand), (right, Culprit::SecondOperand)];
        return Err(lua.arithmetic_error(operator, operands));
    }
    Ok(call_metamethod(lua, 2, CallRecord::for_register(to))?.map(drop))
}

/// `to = #object`
#[inline(never)]
pub fn length(lua: Lua, object: Value, to: Register) -> Result<Outcome> {
    prepare_to_push(lua);
    match lua.resolve_length(object, Culprit::FirstOperand)? {
        Resolution::Done => {
            lua.pop_to(to.at(lua.thread.frame().base()));
            Ok(Outcome::DONE)
        }
        Resolution::Call => Ok(call_metamethod(lua, 2, CallRecord::for_register(to))?.map(drop)),
    }
}

/// Answers whether the comparison comes out as `expected`, so that the test takes its jump.
#[inline(never)]
pub fn test(
    lua: Lua,
    left: Value,
    right: Value,
    comparison: Comparison,
    expected: bool,
) -> Result<Outcome<bool>> {
    prepare_to_push(lua);
    match lua.resolve_comparison(comparison, left, right)? {
        Verdict::Known(holds) => Ok(Outcome::Done(holds == expected)),
        Verdict::Ask { is_negated } => {
            let record = CallRecord::new(Destination::Test, (expected != is_negated).into());
            let outcome = call_metamethod(lua, 2, record)?;
            Ok(outcome.map(|sequel| matches!(sequel, Sequel::Jump { is_taken: true, .. })))
        }
    }
}
