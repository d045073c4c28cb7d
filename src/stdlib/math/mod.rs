//! The `math` library.

mod random;

use core::f64::consts::PI;

use super::contents::{Fields, fields, push_library};
use super::shortcuts;
use crate::api::{Builtin, Intrinsic, Lua, Result, Returns, Value};
use crate::builtin;
use crate::dialect::{DIALECT, Lua52, Lua53, Lua55, before, since};
use crate::number::{self, Number};
use crate::sys::convention::in_registers;
use crate::sys::math;

/// A function from one float to another. One that is known as an intrinsic has a shortcut too.
macro_rules! float_function {
    ($function:expr) => {
        Function(&builtin!(|lua| unary(lua, |x| $function(x))))
    };
    ($function:expr, with_shortcut) => {
        float_function!(
            $function,
            Intrinsic::OfFloat({
                in_registers!(
                    extern "C" fn apply(x: f64) -> f64 {
                        $function(x)
                    }
                );
                apply
            })
        )
    };
    ($function:expr, $intrinsic:expr) => {
        Function(
            &builtin!(|lua| unary(lua, |x| $function(x)), |call| {
                shortcuts::unary(call, |x| $function(x))
            })
            .known_as($intrinsic),
        )
    };
}

static ATAN: Builtin = builtin!(atan);

// The functions that end before 5.5 are deprecated in 5.3 and 5.4, and Debian's options keep them.
pub(super) static FIELDS: Fields = fields![
    "abs" => Function(&builtin!(abs, shortcuts::abs).known_as(Intrinsic::Absolute)),
    "acos" => float_function!(math::acos),
    "asin" => float_function!(math::asin),
    "atan2" if before(Lua55) => Function(if since(Lua53) { &ATAN } else { &builtin!(atan2) }),
    "atan" => Function(&ATAN),
    "ceil" => Function(&builtin!(ceil, shortcuts::round::<true>).known_as(Intrinsic::Ceiling)),
    "cosh" if before(Lua55) => float_function!(math::cosh),
    "cos" => float_function!(math::cos, with_shortcut),
    "deg" => float_function!(degrees),
    "exp" => float_function!(math::exp, with_shortcut),
    "floor" => Function(&builtin!(floor, shortcuts::round::<false>).known_as(Intrinsic::Floor)),
    "fmod" => Function(&builtin!(fmod)),
    "frexp" => Function(&builtin!(frexp)),
    "ldexp" => Function(&builtin!(ldexp)),
    "log10" if before(Lua55) => float_function!(math::log10),
    "log" => Function(&builtin!(log)),
    "max" => Function(&builtin!(extreme::<true>, shortcuts::extreme::<true>).known_as(Intrinsic::Maximum)),
    "min" => Function(&builtin!(extreme::<false>, shortcuts::extreme::<false>).known_as(Intrinsic::Minimum)),
    "modf" => Function(&builtin!(modf)),
    "pow" if before(Lua55) => Function(&builtin!(pow)),
    "rad" => float_function!(radians),
    "random" => random::RANDOM,
    "randomseed" => random::RANDOMSEED,
    "sinh" if before(Lua55) => float_function!(math::sinh),
    "sin" => float_function!(math::sin, with_shortcut),
    "sqrt" => float_function!(math::sqrt, Intrinsic::SquareRoot),
    "tanh" if before(Lua55) => float_function!(math::tanh),
    "tan" => float_function!(math::tan),
    "tointeger" if since(Lua53) => Function(&builtin!(tointeger)),
    "type" if since(Lua53) => Function(&builtin!(subtype)),
    "ult" if since(Lua53) => Function(&builtin!(ult)),
    "pi" => Data(|lua, _| lua.give(PI).map(drop)),
    "huge" => Data(|lua, _| lua.give(f64::INFINITY).map(drop)),
    "maxinteger" if since(Lua53) => Data(|lua, _| lua.give(i64::MAX).map(drop)),
    "mininteger" if since(Lua53) => Data(|lua, _| lua.give(i64::MIN).map(drop)),
    "mod" if before(Lua52) => Alias("fmod"),
];

pub fn open(lua: Lua) -> Result<Returns> {
    push_library(lua, "math", FIELDS, 0)?;
    Ok(Returns(1))
}

#[inline(always)]
fn unary(lua: Lua, function: impl FnOnce(f64) -> f64) -> Result<Returns> {
    lua.give(function(lua.check_float(1)?))
}

/// A function of two floats. When both arguments are bad the reference blames the one that its C
/// compiler evaluated first, which differs between functions and between versions.
fn binary(
    lua: Lua,
    blames_second: bool,
    function: impl FnOnce(f64, f64) -> f64,
) -> Result<Returns> {
    if blames_second {
        lua.check_float(2)?;
    }
    lua.give(function(lua.check_float(1)?, lua.check_float(2)?))
}

fn degrees(radians: f64) -> f64 {
    // Versions before 5.3 divide, which rounds differently.
    if before(Lua53) { radians / (PI / 180.0) } else { radians * (180.0 / PI) }
}

fn radians(degrees: f64) -> f64 {
    degrees * (PI / 180.0)
}

/// An integral float, as an integer if there is one for it.
#[inline]
fn integer_if_exact(float: f64) -> Value {
    match number::float_to_integer(float) {
        Some(integer) if DIALECT.has_integers => integer.into(),
        _ => float.into(),
    }
}

/// `math.abs(x)`
fn abs(lua: Lua) -> Result<Returns> {
    match lua.get(1).as_integer() {
        Some(integer) => lua.give(integer.wrapping_abs()),
        None => unary(lua, f64::abs),
    }
}

/// `math.floor(x)`
fn floor(lua: Lua) -> Result<Returns> {
    match lua.get(1).as_integer() {
        Some(integer) => lua.give(integer),
        None => lua.give(integer_if_exact(number::floor(lua.check_float(1)?))),
    }
}

/// `math.ceil(x)`
fn ceil(lua: Lua) -> Result<Returns> {
    match lua.get(1).as_integer() {
        Some(integer) => lua.give(integer),
        None => lua.give(integer_if_exact(number::ceil(lua.check_float(1)?))),
    }
}

/// `math.modf(x)`
fn modf(lua: Lua) -> Result<Returns> {
    let float = lua.check_float(1)?;
    let whole = number::floor(float.abs()).copysign(float);
    let fraction = if whole == float { 0.0 } else { float - whole };
    lua.push(lua.get(1).as_integer().map_or(integer_if_exact(whole), Value::from));
    lua.push(if DIALECT.has_integers { fraction } else { fraction.copysign(float) });
    Ok(Returns(2))
}

/// `math.fmod(x, y)`
fn fmod(lua: Lua) -> Result<Returns> {
    match (lua.get(1).as_integer(), lua.get(2).as_integer()) {
        (Some(_), Some(0)) => Err(lua.argument_error(2, "zero")),
        (Some(left), Some(right)) => lua.give(left.wrapping_rem(right)),
        _ => binary(lua, true, number::float_remainder),
    }
}

/// `math.pow(x, y)`
fn pow(lua: Lua) -> Result<Returns> {
    binary(lua, before(Lua52), number::power)
}

/// `math.atan(y [, x])`
fn atan(lua: Lua) -> Result<Returns> {
    // The second argument is new in 5.3.
    if before(Lua53) {
        return unary(lua, |x| math::atan(x));
    }
    lua.give(math::atan2(lua.check_float(1)?, lua.opt_float(2, 1.0)?))
}

/// `math.atan2(y, x)`
fn atan2(lua: Lua) -> Result<Returns> {
    binary(lua, true, |y, x| math::atan2(y, x))
}

/// `math.log(x [, base])`
fn log(lua: Lua) -> Result<Returns> {
    let x = lua.check_float(1)?;
    // The base is new in 5.2.
    if before(Lua52) || lua.get(2).is_nil() {
        return lua.give(math::log(x));
    }
    lua.give(match lua.check_float(2)? {
        2.0 => math::log2(x),
        10.0 => math::log10(x),
        base => math::log(x) / math::log(base),
    })
}

/// `math.frexp(x)`
fn frexp(lua: Lua) -> Result<Returns> {
    let (fraction, exponent) = math::frexp(lua.check_float(1)?);
    lua.push(fraction);
    lua.push(i64::from(exponent));
    Ok(Returns(2))
}

/// `math.ldexp(m, e)`
fn ldexp(lua: Lua) -> Result<Returns> {
    // Of two bad arguments, 5.1 blames the second.
    if before(Lua52) {
        lua.check_int(2)?;
    }
    lua.give(math::ldexp(lua.check_float(1)?, lua.check_int(2)?))
}

/// `math.max(x, ...)` and `math.min(x, ...)`
fn extreme<const GREATEST: bool>(lua: Lua) -> Result<Returns> {
    // Before 5.3 a string is converted to a number, and later it is compared as it is.
    let operand = |argument| {
        if before(Lua53) {
            lua.check_float(argument).map(Value::from)
        } else {
            lua.check_any(argument)
        }
    };
    let mut best = operand(1)?;
    for argument in lua.each_argument(2..=lua.top()) {
        let next = operand(argument?)?;
        let (lesser, greater) = if GREATEST { (best, next) } else { (next, best) };
        let is_better = match (lesser.as_number(), greater.as_number()) {
            (Some(lesser), Some(greater)) => number::less_than(lesser, greater),
            _ => lua.less_than(lesser, greater)?,
        };
        if is_better {
            best = next;
        }
    }
    lua.give(best)
}

/// `math.tointeger(x)`
fn tointeger(lua: Lua) -> Result<Returns> {
    lua.give(lua.check_any(1)?.to_integer())
}

/// `math.type(x)`
fn subtype(lua: Lua) -> Result<Returns> {
    match lua.check_any(1)?.as_number() {
        Some(Number::Integer(_)) => lua.give_bytes(b"integer"),
        Some(Number::Float(_)) => lua.give_bytes(b"float"),
        None => lua.give_nil(),
    }
}

/// `math.ult(m, n)`
fn ult(lua: Lua) -> Result<Returns> {
    lua.give(lua.check_integer(1)?.cast_unsigned() < lua.check_integer(2)?.cast_unsigned())
}
