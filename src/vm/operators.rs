//! Arithmetic, comparison and length on values of any type.

use core::cmp::Ordering;

use super::{Culprit, Lua, Resolution, Result};
use crate::dialect::{DIALECT, Lua52, Lua53, since};
use crate::number::{self, ArithmeticError, Number, Operator};
use crate::object::{Event, Gc, LuaString, Type, Value, Wanted};
use crate::sys;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    Less,
    LessEqual,
}

/// How far a comparison got without a call.
pub enum Verdict {
    Known(bool),
    /// A call with two arguments is on top of the stack. The answer is the truth of its result, or
    /// the opposite if `is_negated`.
    Ask {
        is_negated: bool,
    },
}

impl Gc<LuaString> {
    /// The order of two strings in the current locale.
    #[inline]
    pub fn collate(self, other: Self) -> Ordering {
        // SAFETY: a zero follows the bytes of every string.
        unsafe { sys::locale::compare(self.bytes(), other.bytes()) }
    }
}

/// The number that `operator` sees in `value`.
#[inline(always)]
fn operand(operator: Operator, value: Value) -> Option<Number> {
    match value.as_number() {
        None if DIALECT.runtime.coerces_strings && operator.is_bitwise() => value.to_number(),
        None if DIALECT.runtime.coerces_strings => value.to_float().map(Number::Float),
        number => number,
    }
}

impl Lua {
    /// The result of `operator`, unless the operands need a metamethod.
    #[inline]
    pub(super) fn compute(
        self,
        operator: Operator,
        left: Value,
        right: Value,
    ) -> Result<Option<Value>> {
        let Some((left, right)) = operand(operator, left).zip(operand(operator, right)) else {
            return Ok(None);
        };
        match number::apply(operator, left, right) {
            Ok(result) => Ok(Some(result.into())),
            Err(ArithmeticError::NoIntegerRepresentation) => Ok(None),
            Err(error) => Err(self.division_error(error)),
        }
    }

    /// Pushes the call of either operand's metamethod for `event`, and says whether there is one.
    #[inline(always)]
    pub(super) fn push_binary_call(mut self, left: Value, right: Value, event: Event) -> bool {
        let left = self.inspect(left);
        let right = left.beside(right);
        let handler = left.metamethod(event).or_else(|| right.metamethod(event));
        handler.map(|handler| handler.push_call([left, right])).is_some()
    }

    /// Pushes the result of `operator`. A unary one takes its operand twice.
    pub fn push_arithmetic(self, operator: Operator, left: Value, right: Value) -> Result<Value> {
        if let Some(result) = self.compute(operator, left, right)? {
            self.push(result);
            Ok(result)
        } else if self.push_binary_call(left, right, operator.into()) {
            self.complete(Resolution::Call, 2)
        } else {
            let operands = [left, right].map(|value| (value, Culprit::Unknown));
            Err(self.arithmetic_error(operator, operands))
        }
    }

    fn push_comparison_call(mut self, left: Value, right: Value, event: Event) -> bool {
        // Old versions use a metamethod only if both operands have the same type and the same one.
        if since(if event == Event::Equal { Lua53 } else { Lua52 }) {
            return self.push_binary_call(left, right, event);
        }
        let left = self.inspect(left);
        let right = left.beside(right);
        let handlers = left.metamethod(event).zip(right.metamethod(event));
        handlers
            .filter(|&(first, second)| {
                left.type_of() == right.type_of() && first.is_same_as(second)
            })
            .map(|(handler, _)| handler.push_call([left, right]))
            .is_some()
    }

    #[inline]
    pub(super) fn resolve_comparison(
        self,
        comparison: Comparison,
        left: Value,
        right: Value,
    ) -> Result<Verdict> {
        if comparison == Comparison::Equal {
            if left.raw_equals(right) {
                return Ok(Verdict::Known(true));
            }
            let may_differ = left.tag() == right.tag()
                && (left.as_table().is_some() || left.as_userdata().is_some());
            return Ok(if may_differ && self.push_comparison_call(left, right, Event::Equal) {
                Verdict::Ask { is_negated: false }
            } else {
                Verdict::Known(false)
            });
        }
        let is_strict = comparison == Comparison::Less;
        if let Some((left, right)) = left.as_number().zip(right.as_number()) {
            return Ok(Verdict::Known(if is_strict {
                number::less_than(left, right)
            } else {
                number::less_equal(left, right)
            }));
        }
        if let Some((left, right)) = left.as_string().zip(right.as_string()) {
            let order = left.collate(right);
            return Ok(Verdict::Known(if is_strict { order.is_lt() } else { order.is_le() }));
        }
        let event = if is_strict { Event::Less } else { Event::LessEqual };
        let tries_converse = DIALECT.runtime.le_falls_back_to_lt && !is_strict;
        if self.push_comparison_call(left, right, event) {
            Ok(Verdict::Ask { is_negated: false })
        } else if tries_converse && self.push_comparison_call(right, left, Event::Less) {
            Ok(Verdict::Ask { is_negated: true })
        } else {
            Err(self.order_error(left, right))
        }
    }

    #[inline(never)]
    pub fn compare(mut self, comparison: Comparison, left: Value, right: Value) -> Result<bool> {
        Ok(match self.resolve_comparison(comparison, left, right)? {
            Verdict::Known(outcome) => outcome,
            Verdict::Ask { is_negated } => {
                self.call(2, Wanted::exactly(1))?;
                self.pop().is_truthy() != is_negated
            }
        })
    }

    #[inline]
    pub fn equals(self, left: Value, right: Value) -> Result<bool> {
        self.compare(Comparison::Equal, left, right)
    }

    #[inline]
    pub fn less_than(self, left: Value, right: Value) -> Result<bool> {
        self.compare(Comparison::Less, left, right)
    }

    #[inline]
    pub fn less_equal(self, left: Value, right: Value) -> Result<bool> {
        self.compare(Comparison::LessEqual, left, right)
    }

    #[inline]
    pub(super) fn resolve_length(mut self, object: Value, culprit: Culprit) -> Result<Resolution> {
        let is_raw = match object.type_of() {
            Type::String => true,
            Type::Table => !DIALECT.runtime.tables_have_length_event,
            _ => false,
        };
        if !is_raw && let Some(handler) = self.metamethod(object, Event::Length) {
            let dummy = if DIALECT.runtime.tables_have_length_event { object } else { Value::NIL };
            handler.push_call([handler.beside(object), handler.beside(dummy)]);
            return Ok(Resolution::Call);
        }
        if !matches!(object.type_of(), Type::String | Type::Table) {
            return Err(self.operand_error("get length of", object, culprit));
        }
        self.push_spare(object.raw_length() as i64);
        Ok(Resolution::Done)
    }

    /// Pushes `#object`.
    pub fn push_length(self, object: Value) -> Result<Value> {
        self.complete(self.resolve_length(object, Culprit::Unknown)?, 2)
    }
}
