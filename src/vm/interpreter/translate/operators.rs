//! The ops for binary operations and comparisons, chosen by what their operands are.

use super::super::comparisons::Relation;
use super::{Code, Translator, op};
use crate::bytecode::{IS_LEGACY, Opcode, Operand};
use crate::dialect::DIALECT;
use crate::number::{Number, Operator};
use crate::object::{Op, Register, Tag, Value};

/// The op for two registers.
const fn for_registers(operator: Operator) -> Code {
    match operator {
        Operator::Add => Code::Add,
        Operator::Subtract => Code::Subtract,
        Operator::Multiply => Code::Multiply,
        Operator::Modulo => Code::Modulo,
        Operator::Power => Code::Power,
        Operator::Divide => Code::Divide,
        Operator::FloorDivide => Code::FloorDivide,
        Operator::BitAnd => Code::BitAnd,
        Operator::BitOr => Code::BitOr,
        Operator::BitXor => Code::BitXor,
        Operator::ShiftLeft => Code::ShiftLeft,
        Operator::ShiftRight => Code::ShiftRight,
        Operator::Negate => Code::Negate,
        Operator::BitNot => Code::BitNot,
    }
}

/// The op for a register and then a number, and the number as that op takes it.
fn for_number_on_right(operator: Operator, number: Number) -> Option<(Code, Value)> {
    use Number::Integer;
    let float = |code| (code, number.to_float().into());
    Some(match (operator, number) {
        (Operator::Add, Integer(value)) => (Code::AddInteger, value.into()),
        // Addition is part of more pairs. Only for zero would it differ, in the sign of a zero.
        (Operator::Subtract, Integer(value @ 1..)) if IS_LEGACY => {
            (Code::AddInteger, (-value).into())
        }
        (Operator::Subtract, Integer(value)) => (Code::SubtractInteger, value.into()),
        (Operator::Multiply, Integer(value)) => (Code::MultiplyInteger, value.into()),
        (Operator::Modulo, Integer(value)) => (Code::ModuloInteger, value.into()),
        (Operator::FloorDivide, Integer(value)) => (Code::FloorDivideInteger, value.into()),
        (Operator::BitAnd, Integer(value)) => (Code::BitAndInteger, value.into()),
        (Operator::BitOr, Integer(value)) => (Code::BitOrInteger, value.into()),
        (Operator::BitXor, Integer(value)) => (Code::BitXorInteger, value.into()),
        (Operator::ShiftLeft, Integer(value)) => {
            (Code::ShiftRightInteger, value.checked_neg()?.into())
        }
        (Operator::ShiftRight, Integer(value)) => (Code::ShiftRightInteger, value.into()),
        (Operator::Add, _) => float(Code::AddFloat),
        (Operator::Subtract, _) => float(Code::SubtractFloat),
        (Operator::Multiply, _) => float(Code::MultiplyFloat),
        (Operator::Modulo, _) => float(Code::ModuloFloat),
        (Operator::Power, _) => float(Code::PowerFloat),
        (Operator::Divide, _) => float(Code::DivideFloat),
        (Operator::FloorDivide, _) => float(Code::FloorDivideFloat),
        _ => return None,
    })
}

/// As [`for_number_on_right`], for a number and then a register.
fn for_number_on_left(operator: Operator, number: Number) -> Option<(Code, Value)> {
    use Number::Integer;
    use Operator::{Add, BitAnd, BitOr, BitXor, Multiply};
    let float = |code| (code, number.to_float().into());
    Some(match (operator, number) {
        (Add | Multiply | BitAnd | BitOr | BitXor, _) => for_number_on_right(operator, number)?,
        (Operator::Subtract, Integer(value)) => (Code::IntegerMinus, value.into()),
        (Operator::Modulo, Integer(value)) => (Code::IntegerModulo, value.into()),
        (Operator::FloorDivide, Integer(value)) => (Code::IntegerFloorDivided, value.into()),
        (Operator::ShiftLeft, Integer(value)) => (Code::IntegerShiftedLeft, value.into()),
        (Operator::ShiftRight, Integer(value)) => (Code::IntegerShiftedRight, value.into()),
        (Operator::Subtract, _) => float(Code::FloatMinus),
        (Operator::Modulo, _) => float(Code::FloatModulo),
        (Operator::Power, _) => float(Code::FloatRaised),
        (Operator::Divide, _) => float(Code::FloatDivided),
        _ => return None,
    })
}

/// Arithmetic.
impl Translator<'_> {
    #[inline(always)]
    pub(super) fn binary(&self, operator: Operator, to: u8, left: Operand, right: Operand) -> Op {
        let any =
            || op(Code::BinaryAny).register_a(to).locations(left, right).operator(operator, false);
        match (left, right) {
            (Operand::Register(left), Operand::Register(right)) => {
                op(for_registers(operator)).register_a(to).register_b(left).register_c(right)
            }
            (Operand::Register(left), Operand::Constant(index)) => {
                self.binary_with_constant(operator, to, left, index, false).unwrap_or_else(any)
            }
            (Operand::Constant(index), Operand::Register(right)) => {
                self.binary_with_constant(operator, to, right, index, true).unwrap_or_else(any)
            }
            (Operand::Constant(_), Operand::Constant(_)) => any(),
        }
    }

    /// `R[to]` = `R[register]` and `K[index]` under `operator`, if there is an op for that constant.
    fn binary_with_constant(
        &self,
        operator: Operator,
        to: u8,
        register: u8,
        index: u8,
        constant_is_left: bool,
    ) -> Option<Op> {
        let (code, number) = match (operator, self.constant(index).as_number()?) {
            (_, number) if constant_is_left => for_number_on_left(operator, number)?,
            (Operator::Modulo, Number::Integer(divisor @ 1..)) => {
                (Code::ModuloByReciprocal, Value::from((u64::MAX / divisor as u64) as i64))
            }
            (_, number) => for_number_on_right(operator, number)?,
        };
        let op = op(code).register_a(to).register_b(register).wide(number.payload());
        Some(op.number_c(index).operator(operator, constant_is_left))
    }

    /// Completes `op` as the fallback of the previous instruction.
    fn as_fallback(&self, op: Op, register: u8, event: u8, constant_is_left: bool) -> Op {
        let operator = Operator::ALL[usize::from(event - Opcode::FIRST_EVENT)];
        let to = self.code[self.pc - 1].a();
        op.register_a(to).register_b(register).operator(operator, constant_is_left)
    }

    pub(super) fn fallback(&self, left: u8, right: u8, event: u8) -> Op {
        let op = op(Code::Fallback).wide(Register::numbered(right.into()).0);
        self.as_fallback(op, left, event, false)
    }

    pub(super) fn fallback_with_constant(
        &self,
        register: u8,
        event: u8,
        constant: Value,
        constant_is_left: bool,
    ) -> Op {
        let op = op(Code::FallbackWithConstant).constant(constant);
        self.as_fallback(op, register, event, constant_is_left)
    }
}

/// Tests.
impl Translator<'_> {
    /// The distance of a test's jump. One that goes back or closes upvalues is left to its own op.
    fn test_distance(&self) -> i32 {
        let to_jump = size_of::<Op>() as i32;
        match self.code[self.pc + 1].first_closed() {
            Some(_) => to_jump,
            None => self.distance_to_target_of(self.pc + 1).max(to_jump),
        }
    }

    fn by_expectation(&self, [when, unless]: [Code; 2]) -> Code {
        if self.code[self.pc].expected() { when } else { unless }
    }

    pub(super) fn test(&self, codes: [Code; 2], a: u8, b: u8) -> Op {
        op(self.by_expectation(codes)).register_a(a).register_b(b).jump(self.test_distance())
    }

    fn test_constant(&self, codes: [Code; 2], a: u8, wide: u64) -> Op {
        op(self.by_expectation(codes)).register_a(a).narrow_jump(self.test_distance()).wide(wide)
    }

    #[inline(always)]
    pub(super) fn compare(&self, relation: Relation, left: Operand, right: Operand) -> Op {
        let any = || {
            let expected = self.code[self.pc].expected();
            op(Code::TestAny).number_a(relation as u16).number_b(expected).locations(left, right)
        };
        match (left, right) {
            (Operand::Register(left), Operand::Register(right)) => {
                let codes = match relation {
                    Relation::Equal => [Code::IfEqual, Code::UnlessEqual],
                    Relation::Less => [Code::IfLess, Code::UnlessLess],
                    _ => [Code::IfLessEqual, Code::UnlessLessEqual],
                };
                self.test(codes, left, right)
            }
            (Operand::Register(left), Operand::Constant(index)) => {
                self.compare_with_constant(relation, left, self.constant(index)).unwrap_or_else(any)
            }
            (Operand::Constant(index), Operand::Register(right)) => self
                .compare_with_constant(relation.flipped(), right, self.constant(index))
                .unwrap_or_else(any),
            (Operand::Constant(_), Operand::Constant(_)) => any(),
        }
    }

    /// Compares a register with a small whole number, which the program wrote as a float if `is_float`.
    pub(super) fn compare_with_immediate(
        &self,
        relation: Relation,
        left: u8,
        value: i16,
        is_float: bool,
    ) -> Op {
        let as_float = is_float.then(|| self.order_with_float(relation, left, value.into()));
        as_float
            .flatten()
            .unwrap_or_else(|| self.compare_with_number(relation, left, i64::from(value).into()))
    }

    /// Compares a register with an integer that a float holds exactly, or in a dialect without
    /// integers with any number.
    fn compare_with_number(&self, relation: Relation, left: u8, number: Value) -> Op {
        let codes = match relation {
            Relation::Equal => [Code::IfNumber, Code::UnlessNumber],
            Relation::Less => [Code::IfBelow, Code::UnlessBelow],
            Relation::LessEqual => [Code::IfAtMost, Code::UnlessAtMost],
            Relation::Greater => [Code::IfAbove, Code::UnlessAbove],
            Relation::GreaterEqual => [Code::IfAtLeast, Code::UnlessAtLeast],
        };
        self.test_constant(codes, left, number.payload())
    }

    /// The op for any relation but equality. A whole float is not made an integer, since a metamethod
    /// must get the float.
    fn order_with_float(&self, relation: Relation, left: u8, float: f64) -> Option<Op> {
        let codes = match relation {
            Relation::Equal => return None,
            Relation::Less => [Code::IfBelowFloat, Code::UnlessBelowFloat],
            Relation::LessEqual => [Code::IfAtMostFloat, Code::UnlessAtMostFloat],
            Relation::Greater => [Code::IfAboveFloat, Code::UnlessAboveFloat],
            Relation::GreaterEqual => [Code::IfAtLeastFloat, Code::UnlessAtLeastFloat],
        };
        Some(self.test_constant(codes, left, float.to_bits()))
    }

    /// The op for a register and `constant`, if there is one.
    fn compare_with_constant(&self, relation: Relation, left: u8, constant: Value) -> Option<Op> {
        if let Some(float) = constant.as_float() {
            if !DIALECT.has_integers {
                return Some(self.compare_with_number(relation, left, constant));
            }
            if let Some(op) = self.order_with_float(relation, left, float) {
                return Some(op);
            }
        }
        let whole = constant.as_number().and_then(|number| number.to_integer());
        Some(match (constant.tag(), relation, whole) {
            (.., Some(whole)) if whole.unsigned_abs() < 1 << f64::MANTISSA_DIGITS => {
                self.compare_with_number(relation, left, whole.into())
            }
            (tag @ (Tag::Nil | Tag::False | Tag::True), Relation::Equal, _) => {
                self.test_constant([Code::IfTag, Code::UnlessTag], left, tag as u64)
            }
            (Tag::ShortString, Relation::Equal, _) => {
                self.test_constant([Code::IfString, Code::UnlessString], left, constant.payload())
            }
            _ => return None,
        })
    }
}
