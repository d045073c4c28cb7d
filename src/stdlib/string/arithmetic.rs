//! Arithmetic on strings that spell numbers, in the dialect where metamethods provide it.

use crate::api::{Lua, Result, Returns, Wanted};
use crate::builtin;
use crate::dialect::library::LIBRARY;
use crate::number::Operator;
use crate::stdlib::contents::{Fields, fields};

macro_rules! metamethods {
    ($($event:literal => $operator:ident),*) => {
        fields![$(
            $event if LIBRARY.has_string_arithmetic =>
                Function(&builtin!(|lua| apply(lua, Operator::$operator, $event))),
        )*]
    };
}

pub static METAMETHODS: Fields = metamethods![
    "__add" => Add,
    "__sub" => Subtract,
    "__mul" => Multiply,
    "__mod" => Modulo,
    "__pow" => Power,
    "__div" => Divide,
    "__idiv" => FloorDivide,
    "__unm" => Negate
];

#[inline(never)]
fn apply(lua: Lua, operator: Operator, event: &str) -> Result<Returns> {
    let (left, right) = (lua.get(1), lua.get(2));
    let second = lua.argument(2).unwrap_or(left);
    if let (Some(left), Some(right)) = (left.to_number(), second.to_number()) {
        return lua.push_arithmetic(operator, left.into(), right.into()).map(|_| Returns(1));
    }
    // The left operand's metamethod was chosen, but the right one may know what to do.
    if right.as_string().is_some() || lua.push_metafield(right, event)?.is_none() {
        let (left, right) = (left.type_of().name(), right.type_of().name());
        return Err(lua.error((
            "attempt to ",
            &event[2..],
            " a '",
            left,
            "' with a '",
            right,
            "'",
        )));
    }
    [left, right].into_iter().for_each(|value| lua.push(value));
    lua.call(2, Wanted::exactly(1))?;
    Ok(Returns(1))
}
