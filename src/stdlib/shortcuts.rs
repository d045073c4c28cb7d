//! The usual cases of the most used library functions, which the interpreter runs with no frame.
//!
//! Each gives what its body would give, or declines and has changed nothing.
//! `tests/lua/language/shortcuts.lua` compares the two for every function that has a shortcut.
//!
//! A shortcut is inlined into a handler, which must end in a jump to the next one. Taking the
//! address of a local would turn that jump into a call, so such work belongs in a separate
//! function.

#![forbid(unsafe_code)]

use crate::api::{Arguments, Builtin, Event, IPAIRS_STEP, NEXT, Results, TableRef, Value};
use crate::dialect::library::LIBRARY;
use crate::dialect::{DIALECT, Lua52, before};
use crate::number;

/// Whether `value` certainly has no metamethod for `event`. This only reads the metatable's cache.
#[inline(always)]
fn is_known_to_lack(arguments: Arguments, value: Value, event: Event) -> bool {
    arguments.lua().metatable(value).is_none_or(|metatable| metatable.is_known_to_lack(event))
}

#[inline(always)]
pub fn assert(arguments: Arguments) -> Option<impl Results> {
    arguments.get(0).is_truthy().then(|| arguments.tail(0))
}

#[inline(always)]
pub fn type_name(arguments: Arguments) -> Option<Value> {
    arguments.lua().known_type_name(arguments.at(0)?.type_of()).map(Value::from)
}

#[inline(always)]
pub fn select(arguments: Arguments) -> Option<impl Results> {
    let selector = arguments.at(0)?;
    match selector.as_index() {
        Some(index) => (index > 0).then(|| Err(arguments.tail(index as usize))),
        None => (selector.as_short_string()?.bytes().first() == Some(&b'#'))
            .then(|| Ok(Value::from(arguments.count() as i64 - 1))),
    }
}

#[inline(always)]
pub fn getmetatable(arguments: Arguments) -> Option<Value> {
    let value = arguments.at(0)?;
    match arguments.lua().metatable(value) {
        Some(metatable) => {
            metatable.is_known_to_lack(Event::Metatable).then(|| arguments.result(metatable))
        }
        None => Some(Value::NIL),
    }
}

#[inline(always)]
pub fn setmetatable(arguments: Arguments) -> Option<Value> {
    let (table, metatable) = (arguments.at(0)?.as_table()?, arguments.at(1)?.as_table()?);
    (is_known_to_lack(arguments, table.into(), Event::Metatable)
        && table.try_set_metatable(metatable))
    .then(|| table.into())
}

#[inline(always)]
pub fn rawequal(arguments: Arguments) -> Option<Value> {
    Some(arguments.at(0)?.raw_equals(arguments.at(1)?).into())
}

#[inline(always)]
pub fn rawget(arguments: Arguments) -> Option<Value> {
    let (table, key) = (arguments.at(0)?.as_table()?, arguments.at(1)?);
    let mut lua = arguments.lua();
    let table = lua.inspect(table);
    let value = match key.as_short_string() {
        Some(key) => table.get_short_string(key),
        None => table.element(key.as_index()?)?,
    };
    Some(arguments.result(value))
}

/// The iterator that `pairs` or `ipairs` gives. Where it must be a closure, it is their upvalue.
#[inline(always)]
fn iterator(arguments: Arguments, builtin: &'static Builtin) -> Option<Value> {
    if DIALECT.has_environments { arguments.first_upvalue() } else { Some(builtin.into()) }
}

#[inline(always)]
pub fn pairs(arguments: Arguments) -> Option<[Value; LIBRARY.pairs_results]> {
    let table = arguments.at(0)?.as_table()?.into();
    let mut results = [Value::NIL; _];
    [results[0], results[1]] = [iterator(arguments, &NEXT)?, table];
    (!LIBRARY.has_pairs_metamethod || is_known_to_lack(arguments, table, Event::Pairs))
        .then_some(results)
}

#[inline(always)]
pub fn ipairs(arguments: Arguments) -> Option<[Value; 3]> {
    let table = arguments
        .at(0)?
        .as_table()
        .filter(|table| !LIBRARY.has_ipairs_metamethod || !table.has_metatable())?;
    Some([iterator(arguments, &IPAIRS_STEP)?, table.into(), 0i64.into()])
}

#[inline(always)]
pub fn tonumber(arguments: Arguments) -> Option<Value> {
    arguments.at(0).filter(|_| !arguments.has(1))?.to_number().map(Value::from)
}

/// Argument `index` as a float, if it is a number.
#[inline(always)]
fn float(arguments: Arguments, index: usize) -> Option<f64> {
    let value = arguments.at(index)?;
    value.as_float().or_else(|| value.as_integer().map(|integer| integer as f64))
}

/// A function from floats to floats.
#[inline(always)]
pub fn unary(arguments: Arguments, function: impl FnOnce(f64) -> f64) -> Option<Value> {
    float(arguments, 0).map(function).map(Value::from)
}

#[inline(always)]
pub fn abs(arguments: Arguments) -> Option<Value> {
    let value = arguments.at(0)?;
    value
        .as_integer()
        .map(|integer| integer.wrapping_abs().into())
        .or_else(|| Some(value.as_float()?.abs().into()))
}

#[inline(always)]
pub fn round<const IS_UP: bool>(arguments: Arguments) -> Option<Value> {
    let value = arguments.at(0)?;
    let Some(float) = value.as_float() else { return value.as_integer().map(Value::from) };
    if DIALECT.has_integers {
        (if IS_UP { number::ceil_to_integer(float) } else { number::floor_to_integer(float) })
            .map(Value::from)
    } else {
        Some((if IS_UP { number::ceil(float) } else { number::floor(float) }).into())
    }
}

#[inline(always)]
pub fn extreme<const GREATEST: bool>(arguments: Arguments) -> Option<Value> {
    let (first, second) = (arguments.at(0)?, arguments.at(1).filter(|_| !arguments.has(2))?);
    let (lesser, greater) = if GREATEST { (first, second) } else { (second, first) };
    let is_second_better = match (lesser.as_integer(), greater.as_integer()) {
        (Some(lesser), Some(greater)) => lesser < greater,
        _ => lesser.as_float()? < greater.as_float()?,
    };
    Some(if is_second_better { second } else { first })
}

#[inline(always)]
pub fn string_length(arguments: Arguments) -> Option<Value> {
    Some((arguments.at(0)?.as_string()?.len() as i64).into())
}

/// Argument `index` as a position in a string of `length`, which counts from the end if negative.
#[inline(always)]
fn position(arguments: Arguments, index: usize, default: i64, length: usize) -> Option<usize> {
    Some(crate::text::absolute_position(
        arguments.at(index).map_or(Some(default), Value::as_index)?,
        length,
    ))
}

#[inline(always)]
pub fn byte(arguments: Arguments) -> Option<Value> {
    let string = arguments.at(0).filter(|_| !arguments.has(2))?.as_string()?;
    let bytes = string.bytes();
    bytes
        .get(position(arguments, 1, 1, bytes.len())?.wrapping_sub(1))
        .map(|&byte| i64::from(byte).into())
}

#[inline(always)]
pub fn char(arguments: Arguments) -> Option<Value> {
    static BYTES: [u8; 256] = {
        let (mut bytes, mut code) = ([0; 256], 0);
        while code < bytes.len() {
            bytes[code] = code as u8;
            code += 1;
        }
        bytes
    };
    let code = arguments.at(0).filter(|_| !arguments.has(1))?.as_index()?;
    arguments.string(core::slice::from_ref(BYTES.get(code as usize)?)).map(Value::from)
}

#[inline(always)]
pub fn sub(arguments: Arguments) -> Option<Value> {
    let string = arguments.at(0).filter(|_| arguments.has(1))?.as_string()?;
    let bytes = string.bytes();
    let (first, last) =
        (position(arguments, 1, 1, bytes.len())?.max(1), position(arguments, 2, -1, bytes.len())?);
    arguments
        .string(bytes.get(first - 1..last.min(bytes.len())).unwrap_or_default())
        .map(Value::from)
}

/// Whether the table library certainly measures `table` and adds to it with no metamethod.
#[inline(always)]
fn is_plain_list(arguments: Arguments, table: TableRef) -> bool {
    before(Lua52)
        || arguments.lua().metatable(table.into()).is_none_or(|metatable| {
            metatable.is_known_to_lack(Event::Length) && metatable.is_known_to_lack(Event::NewIndex)
        })
}

/// `table.insert(list, value)`, where the array part has room.
#[inline(always)]
pub fn append(arguments: Arguments) -> Option<()> {
    let table = arguments
        .at(0)
        .filter(|_| !arguments.has(2))?
        .as_table()
        .filter(|&table| is_plain_list(arguments, table))?;
    table.try_set_element(table.length_without_search()?, arguments.at(1)?).then_some(())
}

/// `table.remove(list)`
#[inline(always)]
pub fn remove_last(arguments: Arguments) -> Option<Value> {
    let table = arguments
        .at(0)
        .filter(|_| !arguments.has(1))?
        .as_table()
        .filter(|&table| is_plain_list(arguments, table))?;
    let last = table.length_without_search()?.checked_sub(1)?;
    let mut lua = arguments.lua();
    let value = lua.inspect(table).element(last as i64 + 1)?.present()?;
    table.try_set_element(last, Value::NIL).then(|| arguments.result(value))
}
