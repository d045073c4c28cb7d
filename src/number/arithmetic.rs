//! The arithmetic and bitwise operators. Integers wrap, and division rounds toward minus infinity.

use super::Number;
use crate::dialect::{Lua53, Lua54, before, since};
use crate::sys::math;

/// In the order of the `LUA_OP*` constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Modulo,
    Power,
    Divide,
    FloorDivide,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    Negate,
    BitNot,
}

impl Operator {
    /// Every operator, at the index of its `LUA_OP*` constant.
    pub const ALL: [Self; 14] = [
        Self::Add,
        Self::Subtract,
        Self::Multiply,
        Self::Modulo,
        Self::Power,
        Self::Divide,
        Self::FloorDivide,
        Self::BitAnd,
        Self::BitOr,
        Self::BitXor,
        Self::ShiftLeft,
        Self::ShiftRight,
        Self::Negate,
        Self::BitNot,
    ];

    #[inline]
    pub fn is_bitwise(self) -> bool {
        use Operator::{BitAnd, BitNot, BitOr, BitXor, ShiftLeft, ShiftRight};
        matches!(self, BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight | BitNot)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArithmeticError {
    DivideByZero,
    ModuloByZero,
    NoIntegerRepresentation,
}

/// Applies `operator`. A unary one ignores `right`.
#[inline]
pub fn apply(operator: Operator, left: Number, right: Number) -> Result<Number, ArithmeticError> {
    use ArithmeticError::{DivideByZero, ModuloByZero, NoIntegerRepresentation};
    use Number::{Float, Integer};

    let bits = |number: Number| number.to_integer().ok_or(NoIntegerRepresentation);
    let (x, y) = (left.to_float(), right.to_float());
    Ok(match (operator, left, right) {
        (Operator::Add, Integer(a), Integer(b)) => Integer(a.wrapping_add(b)),
        (Operator::Add, ..) => Float(x + y),
        (Operator::Subtract, Integer(a), Integer(b)) => Integer(a.wrapping_sub(b)),
        (Operator::Subtract, ..) => Float(x - y),
        (Operator::Multiply, Integer(a), Integer(b)) => Integer(a.wrapping_mul(b)),
        (Operator::Multiply, ..) => Float(x * y),
        (Operator::Modulo, Integer(a), Integer(b)) => Integer(modulo(a, b).ok_or(ModuloByZero)?),
        (Operator::Modulo, ..) => Float(float_modulo(x, y)),
        (Operator::Power, ..) => Float(power(x, y)),
        (Operator::Divide, ..) => Float(x / y),
        (Operator::FloorDivide, Integer(a), Integer(b)) => {
            Integer(floor_divide(a, b).ok_or(DivideByZero)?)
        }
        (Operator::FloorDivide, ..) => Float(floor(x / y)),
        (Operator::BitAnd, ..) => Integer(bits(left)? & bits(right)?),
        (Operator::BitOr, ..) => Integer(bits(left)? | bits(right)?),
        (Operator::BitXor, ..) => Integer(bits(left)? ^ bits(right)?),
        (Operator::ShiftLeft, ..) => Integer(shift_left(bits(left)?, bits(right)?)),
        (Operator::ShiftRight, ..) => Integer(shift_left(bits(left)?, bits(right)?.wrapping_neg())),
        (Operator::Negate, Integer(a), _) => Integer(a.wrapping_neg()),
        (Operator::Negate, ..) => Float(-x),
        (Operator::BitNot, ..) => Integer(!bits(left)?),
    })
}

/// Both operands, if they suit the unsigned 32-bit division that is quickest on most processors.
#[inline(always)]
fn as_u32_pair(left: i64, right: i64) -> Option<(u32, u32)> {
    ((left | right) as u64 >> 32 == 0).then_some((left as u32, right as u32))
}

/// `left // right`, or `None` if `right` is zero.
#[inline]
pub fn floor_divide(left: i64, right: i64) -> Option<i64> {
    if let Some((left, right)) = as_u32_pair(left, right) {
        return left.checked_div(right).map(i64::from);
    }
    match right {
        0 => None,
        -1 => Some(left.wrapping_neg()),
        _ => Some(left / right - i64::from(left % right != 0 && (left ^ right) < 0)),
    }
}

/// `left % right`, or `None` if `right` is zero.
#[inline]
pub fn modulo(left: i64, right: i64) -> Option<i64> {
    if let Some((left, right)) = as_u32_pair(left, right) {
        return left.checked_rem(right).map(i64::from);
    }
    let remainder = match right {
        0 => return None,
        -1 => 0,
        _ => left % right,
    };
    Some(if remainder != 0 && (remainder ^ right) < 0 { remainder + right } else { remainder })
}

/// `value << count`: a negative count shifts right, and zeros come in from either side.
#[inline]
pub fn shift_left(value: i64, count: i64) -> i64 {
    match count {
        0..64 => value << count,
        -63..0 => (value as u64 >> -count) as i64,
        _ => 0,
    }
}

/// From this magnitude on, every float is an integer.
const ALL_INTEGRAL: f64 = (1u64 << 52) as f64;

/// What C's `fmod` gives. That takes a step for each bit of the quotient, so integral operands use
/// integer division instead.
#[inline]
pub fn float_remainder(left: f64, right: f64) -> f64 {
    let (dividend, divisor) = (math::truncate(left.abs()), math::truncate(right.abs()));
    if dividend as f64 == left.abs() && divisor as f64 == right.abs() && divisor != 0 {
        ((dividend as u64 % divisor as u64) as i64 as f64).copysign(left)
    } else {
        math::fmod(left, right)
    }
}

/// `left % right` for floats. The versions' formulas differ for huge, tiny and infinite operands.
#[inline]
pub fn float_modulo(left: f64, right: f64) -> f64 {
    if before(Lua53) {
        return left - floor(left / right) * right;
    }
    let remainder = float_remainder(left, right);
    let signs_differ = if since(Lua54) {
        (remainder > 0.0 && right < 0.0) || (remainder < 0.0 && right > 0.0)
    } else {
        remainder * right < 0.0
    };
    if signs_differ { remainder + right } else { remainder }
}

#[inline]
pub fn power(base: f64, exponent: f64) -> f64 {
    if exponent == 2.0 { base * base } else { math::pow(base, exponent) }
}

/// C's `floor`, without the call that plain x86-64 would need.
#[inline]
pub fn floor(float: f64) -> f64 {
    if float.abs() < ALL_INTEGRAL {
        // The sum has no room for a fraction, so it rounds to the nearest integer.
        let nearest = (float.abs() + ALL_INTEGRAL - ALL_INTEGRAL).copysign(float);
        nearest - if nearest > float { 1.0 } else { 0.0 }
    } else {
        float
    }
}

#[inline]
pub fn ceil(float: f64) -> f64 {
    -floor(-float)
}
