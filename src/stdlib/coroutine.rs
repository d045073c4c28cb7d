//! The `coroutine` library.

#![forbid(unsafe_code)]

use super::contents::{Fields, fields, push_library};
use crate::api::{Builtin, Lua, Result, Returns, Status, Type, Value};
use crate::builtin;
use crate::dialect::{Lua52, Lua53, Lua54, Lua55, before, since};

pub(super) static FIELDS: Fields = fields![
    "close" if since(Lua54) => Function(&builtin!(close)),
    "create" => Function(&builtin!(create)),
    "isyieldable" if since(Lua53) => Function(&builtin!(isyieldable)),
    "resume" => Function(&builtin!(resume)),
    "running" => Function(&builtin!(running)),
    "status" => Function(&builtin!(status)),
    "wrap" => Function(&builtin!(wrap)),
    "yield" => Function(&builtin!(suspend)),
];

static RESUME_WRAPPED: Builtin = builtin!(resume_wrapped);

pub fn open(lua: Lua) -> Result<Returns> {
    push_library(lua, "coroutine", FIELDS, 0).map(|_| Returns(1))
}

/// What `coroutine.status` reports.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Running,
    Suspended,
    /// It has resumed another.
    Normal,
    Dead,
}

impl Phase {
    fn of(coroutine: Lua, asker: Lua) -> Self {
        match coroutine.status() {
            _ if coroutine == asker => Self::Running,
            Status::Yield => Self::Suspended,
            Status::Ok if coroutine.has_frames() => Self::Normal,
            Status::Ok if coroutine.top() > 0 => Self::Suspended,
            _ => Self::Dead,
        }
    }

    fn word(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Suspended => "suspended",
            Self::Normal => "normal",
            Self::Dead => "dead",
        }
    }
}

#[inline]
fn check_coroutine(lua: Lua) -> Result<Lua> {
    let expected = if since(Lua53) { "thread" } else { "coroutine" };
    lua.get(1).as_thread().ok_or_else(|| lua.choice_error(1, expected))
}

fn push_coroutine(lua: Lua) -> Result<()> {
    // In 5.1 a C function cannot be the body.
    if before(Lua52) {
        lua.check_argument(lua.get(1).is_lua_function(), 1, "Lua function expected")?;
    }
    let body = lua.check_type(1, Type::Function)?;
    lua.push_thread()?.push(body);
    Ok(())
}

/// `coroutine.create(f)`
fn create(lua: Lua) -> Result<Returns> {
    push_coroutine(lua).map(|()| Returns(1))
}

/// `coroutine.wrap(f)`
fn wrap(lua: Lua) -> Result<Returns> {
    push_coroutine(lua)?;
    lua.push_builtin_closure(&RESUME_WRAPPED, 1).map(|()| Returns(1))
}

/// Resumes `coroutine` with the top `arguments` values. They are replaced by the values that it
/// gives, whose number is the result, or else by an error.
#[inline(always)]
fn transfer(lua: Lua, coroutine: Lua, arguments: usize) -> Result<Option<usize>> {
    // 5.1 names the status in its refusal.
    if before(Lua52) && Phase::of(coroutine, lua) != Phase::Suspended {
        return refuse(lua, ("cannot resume ", Phase::of(coroutine, lua).word(), " coroutine"));
    }
    if !coroutine.make_room(arguments) {
        return refuse(lua, "too many arguments to resume");
    }
    lua.move_to(coroutine, arguments);
    let resumption = coroutine.resume(Some(lua), arguments);
    if resumption.status.is_error() {
        coroutine.move_to(lua, 1);
        return Ok(None);
    }
    if !lua.make_room(resumption.count + 1) {
        coroutine.truncate(coroutine.top() - resumption.count as i32);
        return refuse(lua, "too many results to resume");
    }
    coroutine.move_to(lua, resumption.count);
    Ok(Some(resumption.count))
}

#[cold]
fn refuse(lua: Lua, reason: impl crate::text::Message) -> Result<Option<usize>> {
    lua.push_message(reason).map(|_| None)
}

/// `coroutine.resume(co, ...)`
fn resume(lua: Lua) -> Result<Returns> {
    let Some(count) = transfer(lua, check_coroutine(lua)?, lua.argument_count() - 1)? else {
        lua.push(false);
        lua.insert(-2);
        return Ok(Returns(2));
    };
    lua.set(1, true);
    Ok(Returns(count + 1))
}

/// The function that `coroutine.wrap` gives.
fn resume_wrapped(mut lua: Lua) -> Result<Returns> {
    // The coroutine could replace the upvalue as it runs, so a stack slot anchors it. That slot
    // goes below the arguments, which `transfer` takes from the top.
    let coroutine = lua.own_upvalue(1).push().as_thread();
    let coroutine = coroutine.ok_or_else(|| lua.error("cannot resume dead coroutine"))?;
    lua.insert(1);
    if let Some(count) = transfer(lua, coroutine, lua.argument_count() - 1)? {
        return Ok(Returns(count));
    }
    let mut status = coroutine.status();
    // Since 5.4 a coroutine that fails has its pending variables closed.
    if since(Lua54) && status.is_error() {
        status = coroutine.close_thread(Some(lua));
        coroutine.move_to(lua, 1);
    }
    // Before 5.3 a number gets a position too.
    let is_text = lua.get(-1).type_of() == Type::String
        || (before(Lua53) && lua.get(-1).type_of() == Type::Number);
    if is_text && !(status == Status::Memory && since(Lua54)) {
        lua.push_position(1)?;
        lua.insert(-2);
        lua.concatenate(2)?;
    }
    Err(lua.throw())
}

/// `coroutine.yield(...)`
fn suspend(lua: Lua) -> Result<Returns> {
    Err(lua.yield_values(lua.argument_count()))
}

/// `coroutine.status(co)`
fn status(lua: Lua) -> Result<Returns> {
    lua.push_name(Phase::of(check_coroutine(lua)?, lua).word()).map(|_| Returns(1))
}

/// `coroutine.running()`
fn running(lua: Lua) -> Result<Returns> {
    // In 5.1 the main thread does not count as a coroutine.
    if before(Lua52) {
        return lua.give(if lua.is_main_thread() { Value::NIL } else { lua.into() });
    }
    lua.push(lua);
    lua.push(lua.is_main_thread());
    Ok(Returns(2))
}

/// `coroutine.isyieldable([co])`
fn isyieldable(lua: Lua) -> Result<Returns> {
    // The argument is new in 5.4.
    let coroutine = if since(Lua54) && lua.top() > 0 { check_coroutine(lua)? } else { lua };
    lua.give(coroutine.is_yieldable())
}

/// `coroutine.close([co])`
fn close(lua: Lua) -> Result<Returns> {
    // Since 5.5 a coroutine can close itself, and does so by default.
    let coroutine = if since(Lua55) && lua.top() == 0 { lua } else { check_coroutine(lua)? };
    let phase = Phase::of(coroutine, lua);
    if since(Lua55) && phase == Phase::Running {
        return Err(if lua.is_main_thread() {
            lua.error("cannot close main thread")
        } else {
            lua.close_itself()
        });
    }
    if !matches!(phase, Phase::Dead | Phase::Suspended) {
        return Err(lua.error(("cannot close a ", phase.word(), " coroutine")));
    }
    if coroutine.close_thread(Some(lua)) == Status::Ok {
        return lua.give(true);
    }
    lua.push(false);
    coroutine.move_to(lua, 1);
    Ok(Returns(2))
}
