//! Ops that compute.

use super::machine::{Exit, Machine, Then, inlined};
use super::metamethods::{MetamethodCall, handler_of};
use crate::bytecode::{IS_LEGACY, Instruction};
use crate::dialect::DIALECT;
use crate::number::{self, ArithmeticError, Number, Operator};
use crate::object::{Event, Register, TableRef, Value, unlikely};
use crate::vm::{Error, routines};

/// Where a binary op finds one of its operands.
pub trait Operand {
    const IS_REGISTER: bool;
    fn integer(machine: Machine<impl Then>) -> Option<i64>;
    fn float(machine: Machine<impl Then>) -> Option<f64>;
}

macro_rules! operands {
    ($($name:ident, $is_register:literal: |$machine:pat_param| $integer:expr, $float:expr;)*) => {$(
        pub struct $name;

        #[allow(unused_variables)]
        impl Operand for $name {
            const IS_REGISTER: bool = $is_register;

            #[inline(always)]
            fn integer($machine: Machine<impl Then>) -> Option<i64> {
                $integer
            }

            #[inline(always)]
            fn float($machine: Machine<impl Then>) -> Option<f64> {
                $float
            }
        }
    )*};
}

operands! {
    B, true: |machine| machine.b().integer(), machine.b().float();
    C, true: |machine| machine.c().integer(), machine.c().float();
    Integer, false: |machine| Some(machine.wide() as i64), None;
    Float, false: |machine| None, Some(f64::from_bits(machine.wide()));
}

/// The result for two integers, unless it is a float or an error.
#[inline(always)]
fn integer_result(operator: Operator, left: i64, right: i64) -> Option<i64> {
    Some(match operator {
        Operator::Add => left.wrapping_add(right),
        Operator::Subtract => left.wrapping_sub(right),
        Operator::Multiply => left.wrapping_mul(right),
        Operator::Modulo => number::modulo(left, right)?,
        Operator::FloorDivide => number::floor_divide(left, right)?,
        Operator::BitAnd => left & right,
        Operator::BitOr => left | right,
        Operator::BitXor => left ^ right,
        Operator::ShiftLeft => number::shift_left(left, right),
        Operator::ShiftRight => number::shift_left(left, right.wrapping_neg()),
        Operator::Power | Operator::Divide | Operator::Negate | Operator::BitNot => return None,
    })
}

#[inline(always)]
fn give(machine: Machine<impl Then>, result: impl Into<Value>) -> Exit {
    machine.a().set(result);
    machine.pass(Instruction::ARITHMETIC_WIDTH)
}

/// Leaves operands that are not plain numbers to the fallback op, or where there is none to the routine.
#[inline(always)]
fn fall_back<L: Operand, R: Operand>(machine: Machine<impl Then>, operator: Operator) -> Exit {
    if !IS_LEGACY {
        unlikely();
        machine.after(1).dispatch()
    } else if L::IS_REGISTER && R::IS_REGISTER {
        machine.divert_with(operator, |machine, operator| {
            by_any_means(machine, operator, machine.b().get(), machine.c().get())
        })
    } else {
        fall_back_with_listed_constant(machine)
    }
}

/// The op may compute with another operator and constant than the program's: it adds -1 where the
/// program subtracts 1. A metamethod must get the program's, so `c` keeps them.
#[inline(always)]
fn fall_back_with_listed_constant(machine: Machine<impl Then>) -> Exit {
    machine.divert_rarely(|machine| {
        register_and_constant(machine, machine.listed_constant(machine.c_count() as u8))
    })
}

#[inline(always)]
fn give_float<L: Operand, R: Operand>(
    machine: Machine<impl Then>,
    operator: Operator,
    left: f64,
    right: f64,
) -> Exit {
    // Those that may call the C library are diverted, or every path would have to save registers.
    match operator {
        Operator::Add => give(machine, left + right),
        Operator::Subtract => give(machine, left - right),
        Operator::Multiply => give(machine, left * right),
        Operator::Divide => give(machine, left / right),
        Operator::FloorDivide => give(machine, number::floor(left / right)),
        Operator::Modulo if !DIALECT.has_integers => {
            give(machine, number::float_modulo(left, right))
        }
        Operator::Modulo => machine.divert_with((left, right), |machine, (left, right)| {
            give(machine, number::float_modulo(left, right))
        }),
        Operator::Power => machine.divert_with((left, right), |machine, (left, right)| {
            give(machine, number::power(left, right))
        }),
        _ => machine.divert_with(operator, on_bits_of_floats::<L, R>),
    }
}

/// Does a bit operation on numbers that are not both integers, if they are whole.
#[inline(always)]
fn on_bits_of_floats<L: Operand, R: Operand>(machine: Machine, operator: Operator) -> Exit {
    let left = L::integer(machine).or_else(|| number::float_to_integer(L::float(machine)?));
    let right = R::integer(machine).or_else(|| number::float_to_integer(R::float(machine)?));
    match left.zip(right).and_then(|(left, right)| integer_result(operator, left, right)) {
        Some(result) => give(machine, result),
        None => fall_back::<L, R>(machine, operator),
    }
}

#[inline(always)]
pub fn binary<L: Operand, R: Operand>(machine: Machine<impl Then>, operator: Operator) -> Exit {
    if let Some(left) = L::integer(machine) {
        if let Some(right) = R::integer(machine) {
            return match integer_result(operator, left, right) {
                Some(result) => give(machine, result),
                None if matches!(operator, Operator::Divide | Operator::Power) => {
                    give_float::<L, R>(machine, operator, left as f64, right as f64)
                }
                None => machine.run_rarely(move |machine| Err(division_by_zero(machine, operator))),
            };
        }
        if let Some(right) = R::float(machine) {
            unlikely();
            return give_float::<L, R>(machine.alone(), operator, left as f64, right);
        }
    } else if let Some(left) = L::float(machine) {
        if let Some(right) = R::float(machine) {
            return give_float::<L, R>(machine, operator, left, right);
        }
        if let Some(right) = R::integer(machine) {
            return give_float::<L, R>(machine.alone(), operator, left, right as f64);
        }
    }
    fall_back::<L, R>(machine, operator)
}

/// The op raises this itself. In its fallback, a message handler would be named as a metamethod.
#[inline(always)]
fn division_by_zero(machine: Machine, operator: Operator) -> Error {
    machine.lua.division_error(match operator {
        Operator::Modulo => ArithmeticError::ModuloByZero,
        _ => ArithmeticError::DivideByZero,
    })
}

/// Multiplying by the reciprocal gives a quotient that is at most one too small, in a fraction of the
/// time that a division takes.
#[inline(always)]
pub fn modulo_by_reciprocal(machine: Machine<impl Then>) -> Exit {
    let divisor = if IS_LEGACY {
        machine.listed_constant(machine.c_count() as u8).payload()
    } else {
        machine.after(1).wide()
    };
    let Some(dividend) = machine.b().integer().and_then(|integer| u64::try_from(integer).ok())
    else {
        return machine.divert_with(divisor as i64, |machine, divisor| {
            match machine.b().get().as_number() {
                Some(Number::Integer(dividend)) => give(machine, number::modulo(dividend, divisor)),
                Some(Number::Float(dividend)) => {
                    give_float::<B, Integer>(machine, Operator::Modulo, dividend, divisor as f64)
                }
                None => fall_back::<B, Integer>(machine, Operator::Modulo),
            }
        });
    };
    let quotient = ((u128::from(dividend) * u128::from(machine.wide())) >> 64) as u64;
    let remainder = dividend - quotient * divisor;
    give(machine, remainder.min(remainder.wrapping_sub(divisor)) as i64)
}

/// Sets `a` by whatever means the operands need.
#[inline(always)]
fn by_any_means(
    machine: Machine<impl Then>,
    operator: Operator,
    left: Value,
    right: Value,
) -> Exit {
    let machine = machine.alone();
    if left.as_table().is_some() || left.as_userdata().is_some() {
        let handler = handler_of(machine, left, operator.into());
        if !handler.is_nil() {
            return MetamethodCall::new(machine, handler, left).with(right).for_result();
        }
    }
    machine.run(|machine| {
        routines::arithmetic(machine.lua, left, right, operator, machine.destination())
    })
}

/// Applies the op's operator to two locations.
#[inline(always)]
pub fn any(machine: Machine<impl Then>) -> Exit {
    let ((operator, _), (left, right)) = (machine.operator(), machine.halves());
    by_any_means(machine, operator, machine.value_at(left), machine.value_at(right))
}

/// Applies the op's operator to the registers `b` and `wide`.
#[inline(always)]
pub fn two_registers(machine: Machine<impl Then>) -> Exit {
    let right = Register(machine.wide() as u16).at(machine.base);
    by_any_means(machine, machine.operator().0, machine.b().get(), right.get())
}

/// Applies the op's operator to the register `b` and `constant`, in the order that the op says.
#[inline(always)]
pub fn register_and_constant(machine: Machine<impl Then>, constant: Value) -> Exit {
    let ((operator, constant_is_left), value) = (machine.operator(), machine.b().get());
    let (left, right) = if constant_is_left { (constant, value) } else { (value, constant) };
    by_any_means(machine, operator, left, right)
}

#[inline(always)]
fn unary_by_any_means(machine: Machine<impl Then>, operator: Operator) -> Exit {
    machine.divert_rarely(move |machine| {
        by_any_means(machine, operator, machine.b().get(), machine.b().get())
    })
}

#[inline(always)]
pub fn negate(machine: Machine<impl Then>) -> Exit {
    let operand = machine.b().get();
    match (operand.as_integer(), operand.as_float()) {
        (Some(integer), _) => machine.give(integer.wrapping_neg()),
        (_, Some(float)) => machine.give(-float),
        _ => unary_by_any_means(machine, Operator::Negate),
    }
}

#[inline(always)]
pub fn bit_not(machine: Machine<impl Then>) -> Exit {
    match machine.b().get().as_integer() {
        Some(integer) => machine.give(!integer),
        None => unary_by_any_means(machine, Operator::BitNot),
    }
}

#[inline(always)]
fn has_raw_length(table: TableRef) -> bool {
    // SAFETY: only a flag of the metatable is read.
    let metatable = unsafe { table.open() }.metatable();
    !DIALECT.runtime.tables_have_length_event
        || metatable.is_none_or(|metatable| metatable.is_known_to_lack(Event::Length))
}

#[inline(always)]
pub fn length(machine: Machine<impl Then>) -> Exit {
    let object = machine.b().get();
    let length = match object.as_table() {
        Some(table) if has_raw_length(table) => table.length_without_search(),
        _ => object.as_string().map(|string| string.len()),
    };
    match length {
        Some(length) => machine.give(length as i64),
        None => machine.divert(inlined!(search_for_length, machine)),
    }
}

#[inline(always)]
fn search_for_length(machine: Machine) -> Exit {
    match machine.b().get().as_table().filter(|&table| has_raw_length(table)) {
        Some(table) => machine.refreshed().give(table.length()),
        None => machine.run_rarely(|machine| {
            routines::length(machine.lua, machine.b().get(), machine.destination())
        }),
    }
}
