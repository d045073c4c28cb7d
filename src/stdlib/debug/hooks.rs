//! Hooks written in Lua. One C hook serves them all: it finds its thread's function in a table
//! with weak keys in the registry.

use super::chosen_thread;
use crate::api::{
    Hook, HookEvent, HookMask, HookRecord, Lua, RawState, Result, Returns, TableRef, Type, Value,
    Wanted,
};
use crate::dialect::{DIALECT, Lua54, since};
use crate::stdlib::push_private_table;

const REGISTRY_KEY: &str = "_HOOKKEY";

const LETTERS: [(u8, HookMask); 3] =
    [(b'c', HookMask::CALL), (b'r', HookMask::RETURN), (b'l', HookMask::LINE)];

/// A function may have several addresses, so `gethook` compares with the one that is stored here.
static DISPATCHER: Hook = dispatch;

/// # Safety
/// The arguments are those of a `lua_Hook`.
unsafe extern "C" fn dispatch(state: *mut RawState, record: *mut HookRecord) {
    // SAFETY: the caller's promise.
    let (lua, record) = unsafe { (Lua::from_raw(state), &*record) };
    let outcome = call_hook(lua, record);
    // SAFETY: the error is new, and a hook may leave by a jump.
    unsafe { lua.unwrap_or_raise(outcome) };
}

/// Pushes the table that maps each thread to its hook function.
fn push_functions(lua: Lua) -> Result<TableRef> {
    let (functions, existed) = push_private_table(lua, REGISTRY_KEY, &DISPATCHER)?;
    if !existed {
        lua.push_bytes(b"k")?;
        lua.pop_into(functions, "__mode")?;
        lua.set_metatable(functions.into(), Some(functions));
    }
    Ok(functions)
}

/// Pushes the function that is the hook of `thread`, or nil.
fn push_function_of(mut lua: Lua, thread: Lua) -> Result<Value> {
    let functions = push_functions(lua)?;
    Ok(lua.inspect(functions).get(thread).replace(1))
}

fn call_hook(lua: Lua, record: &HookRecord) -> Result<()> {
    if !push_function_of(lua, lua)?.is_function() {
        return Ok(());
    }
    lua.push_name(match record.event() {
        HookEvent::Call => "call",
        HookEvent::Return => "return",
        HookEvent::Line => "line",
        HookEvent::Count => "count",
        HookEvent::Tail if DIALECT.runtime.shows_tail_calls_as_levels => "tail return",
        HookEvent::Tail => "tail call",
    })?;
    lua.push(record.line().map(i64::from));
    lua.call(2, Wanted::exactly(0))
}

/// `debug.sethook([thread,] hook, mask [, count])`
pub fn sethook(lua: Lua) -> Result<Returns> {
    let (thread, argument) = chosen_thread(lua);
    let function = lua.get(argument);
    let (mut mask, mut period) = (HookMask::empty(), 0);
    if !function.is_nil() {
        let letters = lua.check_c_str(argument + 1)?.to_bytes();
        lua.check_type(argument, Type::Function)?;
        period = lua.opt_int(argument + 2, 0)?;
        let counting = if period > 0 { HookMask::COUNT } else { HookMask::empty() };
        let named = LETTERS.iter().filter(|(letter, _)| letters.contains(letter));
        mask = named.fold(counting, |mask, &(_, event)| mask | event);
    }
    lua.raw_set(push_functions(lua)?, thread.into(), function)?;
    thread.set_hook(Some(DISPATCHER), mask, period);
    Ok(Returns(0))
}

/// `debug.gethook([thread])`
pub fn gethook(lua: Lua) -> Result<Returns> {
    let (thread, _) = chosen_thread(lua);
    match thread.hook() {
        // Since 5.4 no mask and count follow the nil.
        None if since(Lua54) => return lua.give_nil(),
        None => lua.push(Value::NIL),
        Some(hook) if core::ptr::fn_addr_eq(hook, DISPATCHER) => _ = push_function_of(lua, thread)?,
        Some(_) => _ = lua.push_bytes(b"external hook")?,
    }
    let [call, exit, line] =
        LETTERS.map(|(letter, event)| thread.hook_mask().contains(event).then_some([letter]));
    lua.push_message((call, exit, line))?;
    lua.push(i64::from(thread.hook_period()));
    Ok(Returns(3))
}
