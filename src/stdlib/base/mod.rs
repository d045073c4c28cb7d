//! The basic library.

#![forbid(unsafe_code)]

mod collector;
mod convert;
mod environment;
mod load;

use super::contents::{Field, Fields, Push, fields, set_fields};
use super::{shortcuts, table};
use crate::api::{
    Builtin, Continuation, Event, IPAIRS_STEP, Intrinsic, Lua, NEXT, PCALL, Result, Returns, Type,
    Unanchored, Value, Wanted, XPCALL,
};
use crate::builtin;
use crate::dialect::library::LIBRARY;
use crate::dialect::{DIALECT, Lua52, Lua53, Lua54, before, since};
use crate::sys::file::File;
use crate::text::until_zero;

pub(super) static FIELDS: Fields = fields![
    "_G" => Data(|lua, globals| lua.give(globals).map(drop)),
    "assert" => Function(&builtin!(assert, shortcuts::assert).known_as(Intrinsic::Assert)),
    "collectgarbage" => Function(&builtin!(collector::collectgarbage)),
    "dofile" => Function(&builtin!(load::dofile)),
    "error" => Function(&builtin!(error)),
    "gcinfo" if before(Lua52) => Function(&builtin!(collector::gcinfo)),
    "getfenv" if before(Lua52) => Function(&builtin!(environment::getfenv)),
    "getmetatable" => Function(&builtin!(getmetatable, shortcuts::getmetatable).known_as(Intrinsic::GetMetatable)),
    "loadfile" => Function(&builtin!(load::loadfile)),
    "load" => Function(&builtin!(load::load)),
    "loadstring" if before(Lua53) =>
        if since(Lua52) { Alias("load") } else { Function(&builtin!(load::loadstring)) },
    "next" => Function(&NEXT),
    "pcall" => Function(&PCALL),
    "print" => Function(&builtin!(print)),
    "rawequal" => Function(&builtin!(rawequal, shortcuts::rawequal).known_as(Intrinsic::ReadOnly)),
    "rawget" => Function(&builtin!(rawget, shortcuts::rawget).known_as(Intrinsic::RawGet)),
    "rawlen" if since(Lua52) => Function(&builtin!(rawlen)),
    "rawset" => Function(&builtin!(rawset)),
    "select" => Function(&builtin!(select, shortcuts::select).known_as(Intrinsic::Select)),
    "setfenv" if before(Lua52) => Function(&builtin!(environment::setfenv)),
    "setmetatable" => Function(&builtin!(setmetatable, shortcuts::setmetatable).known_as(Intrinsic::SetMetatable)),
    "tonumber" => Function(&builtin!(convert::tonumber, shortcuts::tonumber).known_as(Intrinsic::ReadOnly)),
    "tostring" => Function(&builtin!(convert::tostring)),
    "type" => Function(&builtin!(type_name, shortcuts::type_name).known_as(Intrinsic::Type)),
    "unpack" if before(Lua53) => Function(&table::UNPACK),
    "warn" if since(Lua54) => Function(&builtin!(warn)),
    "xpcall" => Function(&XPCALL),
    "_VERSION" => Data(|lua, _| lua.push_message(DIALECT.name).map(drop)),
    "ipairs" => with_iterator(&IPAIRS, |lua, _| {
        lua.push_builtin_closure(&IPAIRS_STEP, 0)
    }),
    "pairs" => with_iterator(&PAIRS, |lua, _| {
        lua.push_builtin_closure(&NEXT, 0)
    }),
    "newproxy" if before(Lua52) =>
        Closure(&builtin!(environment::newproxy), environment::push_proxy_metatables),
];

static IPAIRS: Builtin =
    builtin!(ipairs, shortcuts::ipairs).known_as(Intrinsic::Pairs(&IPAIRS_STEP));
static PAIRS: Builtin = builtin!(pairs, shortcuts::pairs).known_as(Intrinsic::Pairs(&NEXT));

pub(super) static ITERATORS: Fields = fields!["ipairs" => Function(&IPAIRS_STEP),];

/// A function that gives an iterator. Where functions have environments the iterator must be an
/// object, so the function keeps one as its upvalue.
const fn with_iterator(function: &'static Builtin, push_iterator: Push) -> Field {
    if DIALECT.has_environments {
        Field::Closure(function, push_iterator)
    } else {
        Field::Function(function)
    }
}

/// How many globals the other libraries and the `lua` command set.
const OTHER_GLOBALS: usize = 12;

pub fn open(mut lua: Lua) -> Result<Returns> {
    lua.globals().push();
    let globals = lua.check_table(lua.top())?;
    // With a fixed hash the order of the globals shows, and it depends on how the table grew.
    if !DIALECT.tables.has_fixed_string_hash {
        lua.allocated(globals.reserve_nodes(lua.memory(), FIELDS.len() + OTHER_GLOBALS))?;
    }
    set_fields(lua, globals, FIELDS)?;
    if since(Lua52) {
        return Ok(Returns(1));
    }
    // In 5.1 the coroutine library has no `luaopen_*` of its own.
    lua.push_module(b"_G", 0)?;
    lua.replace(-2);
    super::coroutine::open(lua)?;
    Ok(Returns(2))
}

/// `assert(v [, message])`
fn assert(lua: Lua) -> Result<Returns> {
    // 5.2 takes no argument for a false one.
    let condition = if DIALECT.version == Lua52 { lua.get(1) } else { lua.check_any(1)? };
    if condition.is_truthy() {
        return Ok(Returns(lua.top() as usize));
    }
    // Before 5.3 the message must be text.
    if before(Lua53) || lua.top() < 2 {
        return Err(lua.error(until_zero(lua.opt_bytes(2, b"assertion failed!")?)));
    }
    lua.set(1, lua.get(2));
    lua.truncate(1);
    error(lua)
}

/// `error(message [, level])`
fn error(lua: Lua) -> Result<Returns> {
    let level = lua.opt_int(2, 1)?;
    lua.truncate(1);
    let is_text = match lua.get(1).type_of() {
        Type::String => true,
        // Before 5.3 a number gets a position too.
        Type::Number => before(Lua53),
        _ => false,
    };
    if is_text && level > 0 {
        lua.push_position(level)?;
        lua.push(lua.get(1));
        lua.concatenate(2)?;
    }
    Err(lua.throw())
}

/// `warn(msg1, ...)`
fn warn(lua: Lua) -> Result<Returns> {
    let last = lua.top();
    // Every argument is checked before the first is written.
    (1..=last.max(1)).try_for_each(|argument| lua.check_string(argument).map(drop))?;
    for argument in 1..=last {
        // An interrupt ends the warning, so that the next does not continue it.
        let is_continued = argument < last && !lua.is_interrupted();
        lua.warn(lua.check_c_str(argument)?, is_continued);
        if !is_continued {
            break;
        }
    }
    Ok(Returns(0))
}

/// `print(...)`
fn print(lua: Lua) -> Result<Returns> {
    /// Before 5.4 it converts with whatever the global `tostring` is.
    const CALLS_TOSTRING: bool = before(Lua54);
    let last = lua.top();
    if CALLS_TOSTRING {
        lua.push_global("tostring")?;
    }
    // As in C, `print` has no way to report a failed write.
    let write = |bytes: &[u8]| _ = File::standard_output().write(bytes);
    for argument in lua.each_argument(1..=last) {
        let argument = argument?;
        let text = if CALLS_TOSTRING {
            lua.push(lua.get(-1));
            lua.push(lua.get(argument));
            lua.call(1, Wanted::exactly(1))?;
            lua.to_string(-1)?
                .ok_or_else(|| lua.error("'tostring' must return a string to 'print'"))?
        } else {
            lua.push_display(lua.get(argument))?
        };
        if argument > 1 {
            write(b"\t");
        }
        // 5.1 stops at a zero byte.
        write(if before(Lua52) { text.c_str().to_bytes() } else { text.bytes() });
        lua.discard(1);
    }
    write(b"\n");
    // 5.1 leaves the line in the buffer.
    if since(Lua52) {
        _ = File::standard_output().flush();
    }
    Ok(Returns(0))
}

/// `type(v)`
fn type_name(lua: Lua) -> Result<Returns> {
    lua.push_type_name(lua.check_any(1)?.type_of())?;
    Ok(Returns(1))
}

/// `select(index, ...)`
fn select(lua: Lua) -> Result<Returns> {
    let count = i64::from(lua.top() - 1);
    if lua.get(1).as_string().is_some_and(|index| index.bytes().starts_with(b"#")) {
        return lua.give(count);
    }
    let wanted = match lua.check_integer(1)? {
        index @ 1.. => (count - index + 1).max(0),
        index if index < 0 && index >= -count => -index,
        _ => return Err(lua.argument_error(1, "index out of range")),
    };
    Ok(Returns(wanted as usize))
}

/// `getmetatable(object)`
fn getmetatable(mut lua: Lua) -> Result<Returns> {
    let value = lua.check_any(1)?;
    let value = lua.inspect(value);
    let shown = value.metamethod(Event::Metatable).or(value.metatable().map(Unanchored::value));
    shown.unwrap_or(value.beside(Value::NIL)).give()
}

/// `setmetatable(table, metatable)`
fn setmetatable(lua: Lua) -> Result<Returns> {
    let table = lua.check_table(1)?.into();
    let metatable = lua.check_table_or_nil(2)?;
    if lua.has_metamethod(table, Event::Metatable) {
        return Err(lua.error("cannot change a protected metatable"));
    }
    lua.set_metatable(table, metatable);
    lua.give(table)
}

/// `rawequal(v1, v2)`
fn rawequal(lua: Lua) -> Result<Returns> {
    lua.give(lua.check_any(1)?.raw_equals(lua.check_any(2)?))
}

/// `rawget(table, index)`
fn rawget(mut lua: Lua) -> Result<Returns> {
    let (table, key) = (lua.check_table(1)?, lua.check_any(2)?);
    lua.inspect(table).get(key).give()
}

/// `rawset(table, index, value)`
fn rawset(lua: Lua) -> Result<Returns> {
    let table = lua.check_table(1)?;
    lua.raw_set(table, lua.check_any(2)?, lua.check_any(3)?)?;
    lua.give(table)
}

/// `rawlen(v)`
fn rawlen(lua: Lua) -> Result<Returns> {
    let value = lua.get(1);
    match value.type_of() {
        Type::Table | Type::String => lua.give(value.raw_length() as i64),
        _ => Err(lua.choice_error(1, "table or string")),
    }
}

/// Gives `iterator`, argument 1 and `start`. See [`with_iterator`] for the upvalue.
#[inline]
fn give_iteration(mut lua: Lua, iterator: &'static Builtin, start: Value) -> Result<Returns> {
    let subject = if since(Lua53) { lua.check_any(1)? } else { lua.check_table(1)?.into() };
    if DIALECT.has_environments {
        _ = lua.own_upvalue(1).push()
    } else {
        lua.push(iterator)
    }
    lua.push(subject);
    lua.push(start);
    Ok(Returns(3))
}

/// Gives the iteration that the metamethod on top of the stack makes for argument 1.
fn delegate_iteration(lua: Lua) -> Result<Returns> {
    let wanted = Wanted::exactly(LIBRARY.pairs_results);
    lua.push(lua.get(1));
    // Since 5.4 the metamethod may yield.
    if since(Lua54) {
        lua.call_k(
            1,
            wanted,
            Continuation::builtin(|_, _, _| Ok(Returns(LIBRARY.pairs_results)), 0),
        )?;
    } else {
        lua.call(1, wanted)?;
    }
    Ok(Returns(LIBRARY.pairs_results))
}

/// `pairs(t)`
fn pairs(mut lua: Lua) -> Result<Returns> {
    let value = if since(Lua53) { lua.check_any(1)? } else { lua.get(1) };
    if let Some(metamethod) =
        lua.metamethod(value, Event::Pairs).filter(|_| LIBRARY.has_pairs_metamethod)
    {
        metamethod.push();
        return delegate_iteration(lua);
    }
    let Returns(count) = give_iteration(lua, &NEXT, Value::NIL)?;
    (count..LIBRARY.pairs_results).for_each(|_| lua.push(Value::NIL));
    Ok(Returns(LIBRARY.pairs_results))
}

/// `ipairs(t)`
fn ipairs(lua: Lua) -> Result<Returns> {
    if LIBRARY.has_ipairs_metamethod
        && lua.top() > 0
        && lua.push_metafield(lua.get(1), "__ipairs")?.is_some()
    {
        return delegate_iteration(lua);
    }
    give_iteration(lua, &IPAIRS_STEP, 0i64.into())
}
