//! Writing the fields of an op, each by what it means. `operands` reads them.

use super::Code;
use crate::number::Operator;
use crate::object::{CallRecord, Op, Register, Value};
use crate::vm::interpreter::operands::{CONSTANT_IS_LEFT, Location};
use crate::vm::routines::Epilogue;

/// An op whose fields are all zero.
pub const fn op(code: Code) -> Op {
    Op::blank(code as u8)
}

fn offset(register: impl Into<u16>) -> u16 {
    Register::numbered(register.into()).0
}

impl Op {
    pub(super) fn register_a(self, register: impl Into<u16>) -> Self {
        self.number_a(offset(register))
    }

    pub(super) fn register_b(self, register: impl Into<u16>) -> Self {
        self.number_b(offset(register))
    }

    pub(super) fn register_c(self, register: impl Into<u16>) -> Self {
        self.number_c(offset(register))
    }

    pub(super) fn number_a(self, number: impl Into<u16>) -> Self {
        Self { a: number.into(), ..self }
    }

    pub(super) fn number_b(self, number: impl Into<u16>) -> Self {
        Self { b: number.into().into(), ..self }
    }

    pub(super) fn number_c(self, number: impl Into<u16>) -> Self {
        Self { c: number.into().into(), ..self }
    }

    pub(super) fn wide(self, bits: impl Into<u64>) -> Self {
        Self { wide: bits.into().into(), ..self }
    }

    pub(super) fn halves(self, low: u32, high: u32) -> Self {
        self.wide(u64::from(low) | u64::from(high) << 32)
    }

    pub(super) fn locations(self, first: impl Into<Location>, second: impl Into<Location>) -> Self {
        self.halves(first.into().into_word(), second.into().into_word())
    }

    pub(super) fn constant(self, constant: impl Into<Value>) -> Self {
        let constant = constant.into();
        self.number_c(constant.tag() as u8).wide(constant.payload())
    }

    /// A short string. The first guess at its node is its home.
    pub(super) fn key(self, key: Value) -> Self {
        let home = key.as_short_string().map_or(0, |key| key.short_key_hash() as u16);
        self.number_c(home).wide(key.payload())
    }

    /// Keeps the low byte of `c`.
    pub(super) fn operator(self, operator: Operator, constant_is_left: bool) -> Self {
        let high = operator as u8 | if constant_is_left { CONSTANT_IS_LEFT } else { 0 };
        let low = self.c.get() as u8;
        self.number_c(u16::from_le_bytes([low, high]))
    }

    pub(super) fn jump(self, distance: i32) -> Self {
        self.wide(i64::from(distance) as u64)
    }

    /// A jump that leaves `wide` free.
    pub(super) fn narrow_jump(self, distance: i32) -> Self {
        let [b0, b1, c0, c1] = distance.to_ne_bytes();
        self.number_b(u16::from_ne_bytes([b0, b1])).number_c(u16::from_ne_bytes([c0, c1]))
    }

    pub(super) fn record(self, record: CallRecord, arguments: u8) -> Self {
        self.halves(record.into_word(), arguments.into())
    }

    /// A call of the register `function`. With no count of arguments, the top is open.
    pub(super) fn call(self, function: u8, arguments: Option<u8>, record: CallRecord) -> Self {
        let end = arguments.map_or(0, |count| u16::from(function) + 1 + u16::from(count));
        self.register_a(function).register_b(end).record(record, arguments.unwrap_or(0))
    }

    /// The values that a return gives. With no count, the top is open.
    pub(super) fn results(self, first: u8, count: Option<u8>) -> Self {
        self.register_a(first).number_b(count.map_or(0, |count| u16::from(count) + 1))
    }

    pub(super) fn epilogue(self, epilogue: Epilogue) -> Self {
        self.number_c(epilogue.0)
    }
}
