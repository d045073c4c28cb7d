//! Arithmetic, comparison and length on values of any type.

use core::cmp::Ordering;

use super::{Culprit, Lua, Resolution, Result};
use crate::dialect::DIALECT;
use crate::number::{self, ArithmeticError, Number, Operator};
use crate::object::{Event, Gc, LuaString, Value};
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
    /// The truth of this call's result, or its opposite if `is_negated`.
    Ask {
        call: [Value; 3],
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

    #[inline(always)]
    pub(super) fn either_metamethod(
        self,
        left: Value,
        right: Value,
        event: Event,
    ) -> Option<Value> {
        self.metamethod(left, event).or_else(|| self.metamethod(right, event))
    }

    /// Applies `operator` to anchored values. A unary one takes its operand twice.
    pub fn arithmetic(self, operator: Operator, left: Value, right: Value) -> Result<Value> {
        if let Some(result) = self.compute(operator, left, right)? {
            return Ok(result);
        }
        match self.either_metamethod(left, right, operator.into()) {
            Some(handler) => self.call_for_value([handler, left, right]),
            None => Err(self
                .arithmetic_error(operator, [left, right].map(|value| (value, Culprit::Unknown)))),
        }
    }

    fn comparison_handler(self, left: Value, right: Value, event: Event) -> Option<Value> {
        if !DIALECT.runtime.comparisons_need_same_handler {
            return self.either_metamethod(left, right, event);
        }
        let handler = self.metamethod(left, event).filter(|_| left.type_of() == right.type_of())?;
        self.metamethod(right, event).filter(|other| other.raw_equals(handler))
    }

    #[inline]
    pub(super) fn judge(
        self,
        comparison: Comparison,
        left: Value,
        right: Value,
    ) -> Result<Verdict> {
        let ask = |handler, left, right, is_negated| Verdict::Ask {
            call: [handler, left, right],
            is_negated,
        };
        if comparison == Comparison::Equal {
            if left.raw_equals(right) {
                return Ok(Verdict::Known(true));
            }
            let may_differ = left.tag() == right.tag()
                && (left.as_table().is_some() || left.as_userdata().is_some());
            let handler =
                if may_differ { self.comparison_handler(left, right, Event::Equal) } else { None };
            return Ok(
                handler.map_or(Verdict::Known(false), |handler| ask(handler, left, right, false))
            );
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
        if let Some(handler) = self.comparison_handler(
            left,
            right,
            if is_strict { Event::Less } else { Event::LessEqual },
        ) {
            return Ok(ask(handler, left, right, false));
        }
        let converse = self
            .comparison_handler(right, left, Event::Less)
            .filter(|_| DIALECT.runtime.le_falls_back_to_lt && !is_strict);
        converse
            .map(|handler| ask(handler, right, left, true))
            .ok_or_else(|| self.order_error(left, right))
    }

    /// Compares two anchored values.
    #[inline(never)]
    pub fn compare(self, comparison: Comparison, left: Value, right: Value) -> Result<bool> {
        Ok(match self.judge(comparison, left, right)? {
            Verdict::Known(outcome) => outcome,
            Verdict::Ask { call, is_negated } => {
                self.call_for_value(call)?.is_truthy() != is_negated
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
    pub(super) fn resolve_length(
        self,
        object: Value,
        culprit: Culprit,
    ) -> Result<Resolution<Value>> {
        if let Some(string) = object.as_string() {
            return Ok(Resolution::Done((string.len() as i64).into()));
        }
        let table = object.as_table();
        let handler = self
            .metamethod(object, Event::Length)
            .filter(|_| DIALECT.runtime.tables_have_length_event || table.is_none());
        match (handler, table) {
            (Some(handler), _) => Ok(Resolution::Call { handler, object }),
            (None, Some(table)) => Ok(Resolution::Done(table.length().into())),
            (None, None) => Err(self.operand_error("get length of", object, culprit)),
        }
    }

    /// The call of a `__len` handler, whose second argument is a dummy.
    pub(super) fn length_call(handler: Value, object: Value) -> [Value; 3] {
        [
            handler,
            object,
            if DIALECT.runtime.tables_have_length_event { object } else { Value::NIL },
        ]
    }

    /// `#object`, which is anchored.
    pub fn length(self, object: Value) -> Result<Value> {
        match self.resolve_length(object, Culprit::Unknown)? {
            Resolution::Done(length) => Ok(length),
            Resolution::Call { handler, object } => {
                self.call_for_value(Self::length_call(handler, object))
            }
        }
    }
}
