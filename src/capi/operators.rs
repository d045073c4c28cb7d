//! Lua's operators, and `tostring`, applied from C.

use core::ffi::c_int;

use super::types::State;
use crate::api::{Comparison, Lua, Value};

/// An index that holds no value compares as false.
#[inline(always)]
fn compare(lua: Lua, comparison: Comparison, left: c_int, right: c_int) -> c_int {
    #[inline(never)]
    fn compare_any(lua: Lua, comparison: Comparison, left: Value, right: Value) -> c_int {
        lua.or_raise(lua.compare(comparison, left, right)).into()
    }
    #[inline(always)]
    fn holds<T: PartialOrd>(comparison: Comparison, (left, right): (T, T)) -> c_int {
        c_int::from(match comparison {
            Comparison::Equal => left == right,
            Comparison::Less => left < right,
            Comparison::LessEqual => left <= right,
        })
    }
    let Some((left, right)) = lua.try_get(left).zip(lua.try_get(right)) else { return 0 };
    if let Some(integers) = left.as_integer().zip(right.as_integer()) {
        holds(comparison, integers)
    } else if let Some(floats) = left.as_float().zip(right.as_float()) {
        holds(comparison, floats)
    } else {
        compare_any(lua, comparison, left, right)
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_rawequal(state: State, left: c_int, right: c_int) -> c_int {
    let lua = enter!(state, acceptable(left), acceptable(right));
    let operands = lua.try_get(left).zip(lua.try_get(right));
    operands.is_some_and(|(left, right)| left.raw_equals(right)).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_concat(state: State, count: c_int) {
    let lua = enter!(state, values(count), room(1 - count));
    lua.or_raise(lua.concatenate(count as usize));
}

#[cfg(abi = "5.1")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_equal(state: State, left: c_int, right: c_int) -> c_int {
    compare(enter!(state, acceptable(left), acceptable(right)), Comparison::Equal, left, right)
}

#[cfg(abi = "5.1")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_lessthan(state: State, left: c_int, right: c_int) -> c_int {
    compare(enter!(state, acceptable(left), acceptable(right)), Comparison::Less, left, right)
}

#[cfg(since = "5.2")]
mod since_5_2 {
    use core::ffi::{c_char, c_int};

    use super::compare;
    use crate::api::Comparison;
    use crate::capi::types::{ArrayKey, Out, State, lend, misuse};
    use crate::number::Operator;

    #[unsafe(no_mangle)]
    pub extern "C" fn lua_compare(state: State, left: c_int, right: c_int, code: c_int) -> c_int {
        const BY_CODE: [Comparison; 3] =
            [Comparison::Equal, Comparison::Less, Comparison::LessEqual];
        let lua =
            enter!(state, acceptable(left), acceptable(right), within("the operator", code, 0..=2));
        compare(lua, *BY_CODE.get(code as usize).unwrap_or_else(|| misuse()), left, right)
    }

    #[unsafe(no_mangle)]
    pub extern "C" fn lua_arith(state: State, code: c_int) {
        use Operator::{Add, Divide, Modulo, Multiply, Negate, Power, Subtract};
        const BY_CODE: &[Operator] = if cfg!(since = "5.3") {
            &Operator::ALL
        } else {
            &[Add, Subtract, Multiply, Divide, Modulo, Power, Negate]
        };
        enter!(state, within("the operator", code, 0..=BY_CODE.len() as c_int - 1));
        let operator = *BY_CODE.get(code as usize).unwrap_or_else(|| misuse());
        let operands = if operator as c_int >= Negate as c_int { 1 } else { 2 };
        let lua = enter!(state, values(operands));
        lua.or_raise(lua.push_arithmetic(operator, lua.get(-operands), lua.get(-1)));
        lua.replace(-1 - operands);
        lua.discard(operands as usize - 1);
    }

    #[unsafe(no_mangle)]
    pub extern "C" fn lua_len(state: State, index: c_int) {
        let lua = enter!(state, acceptable(index), room(1));
        lua.or_raise(lua.push_length(lua.get(index)));
    }

    #[unsafe(no_mangle)]
    pub extern "C" fn luaL_len(state: State, index: c_int) -> ArrayKey {
        let lua = enter!(state, acceptable(index));
        lua.or_raise(lua.length_of(lua.get(index))) as _
    }

    #[unsafe(no_mangle)]
    pub extern "C" fn luaL_tolstring(
        state: State,
        index: c_int,
        length: Out<usize>,
    ) -> *const c_char {
        let lua = enter!(state, acceptable(index), room(1));
        let value = lua.get(index);
        // In 5.2 `__tostring` may give any value.
        if cfg!(abi = "5.2") && lua.or_raise(lua.push_custom_display(value)) {
            return crate::capi::read::lua_tolstring(state, -1, length);
        }
        lend(lua.or_raise(lua.push_display(value)), length)
    }
}
