//! The variadic exports.
//!
//! Each is a jump to `variadic.c`, because rustc exports only symbols that Rust defines. The C
//! calls back here with its arguments. It declares every `perigee_` name in this file as hidden.

use core::ffi::{c_char, c_int, c_longlong, c_void};
use core::ptr::NonNull;

use super::types::{State, Text, start_of};
use crate::api::auxiliary::Address;
use crate::api::{Lua, Result};
use crate::number::Number;
use crate::sys::jump::tail_jump;
use crate::text::{Character, Message};

/// The arguments of a variadic call. They have the types that its format or its option implies.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Items(NonNull<c_void>);

unsafe extern "C" {
    fn perigee_lua_pushfstring();
    fn perigee_lua_pushvfstring();
    fn perigee_luaL_error();
    #[cfg(since = "5.4")]
    fn perigee_lua_gc();

    safe fn perigee_rewind(items: Items);
    fn perigee_next_int(items: Items) -> c_int;
    fn perigee_next_integer(items: Items) -> c_longlong;
    fn perigee_next_size(items: Items) -> usize;
    fn perigee_next_double(items: Items) -> f64;
    fn perigee_next_pointer(items: Items) -> *const c_void;
}

#[unsafe(naked)]
#[unsafe(no_mangle)]
pub extern "C" fn lua_pushfstring(state: State, format: Text) -> *const c_char {
    tail_jump!(perigee_lua_pushfstring)
}

#[unsafe(naked)]
#[unsafe(no_mangle)]
pub extern "C" fn lua_pushvfstring(state: State, format: Text) -> *const c_char {
    tail_jump!(perigee_lua_pushvfstring)
}

#[unsafe(naked)]
#[unsafe(no_mangle)]
pub extern "C" fn luaL_error(state: State, format: Text) -> c_int {
    tail_jump!(perigee_luaL_error)
}

#[cfg(since = "5.4")]
#[unsafe(naked)]
#[unsafe(no_mangle)]
pub extern "C" fn lua_gc(state: State, option: c_int) -> c_int {
    tail_jump!(perigee_lua_gc)
}

/// The conversions of `lua_pushfstring`.
const CONVERSIONS: &[u8] = if cfg!(since = "5.3") { b"%scdfpIU" } else { b"%scdfp" };

/// The text of a format and its items.
struct Formatted<'call> {
    format: &'call [u8],
    items: Items,
}

impl<'call> Formatted<'call> {
    /// 5.1 and 5.5 let an unknown conversion stand for itself. The other versions refuse it.
    fn new(lua: Lua, format: &'call [u8], items: Items) -> Result<Self> {
        let mut conversions = pieces(format).filter_map(|(_, conversion)| conversion);
        match conversions.find(|conversion| !CONVERSIONS.contains(conversion)) {
            Some(unknown) if cfg!(all(since = "5.2", not(since = "5.5"))) => {
                Err(lua.runtime_error(("invalid option '%", [unknown], "' to 'lua_pushfstring'")))
            }
            _ => Ok(Self { format, items }),
        }
    }

    fn convert(&self, conversion: u8, out: &mut dyn FnMut(&[u8])) {
        let items = self.items;
        // SAFETY: the next item has the type of its conversion, and that of `%s` is a string or
        // null.
        unsafe {
            match conversion {
                b'%' => out(b"%"),
                _ if !CONVERSIONS.contains(&conversion) => out(&[b'%', conversion]),
                b's' => {
                    let text = crate::sys::optional_c_str(perigee_next_pointer(items).cast());
                    text.unwrap_or(c"(null)").write(out);
                }
                b'c' => match perigee_next_int(items) as u8 {
                    0 if cfg!(abi = "5.1") => {}
                    byte @ (..b' ' | 127..) if cfg!(abi = "5.3") => {
                        ("<\\", i32::from(byte), ">").write(out)
                    }
                    byte => out(&[byte]),
                },
                b'd' => perigee_next_int(items).write(out),
                b'I' => perigee_next_integer(items).write(out),
                b'f' => Number::Float(perigee_next_double(items)).write(out),
                b'U' => Character(perigee_next_integer(items) as u32).write(out),
                _ => Address(perigee_next_pointer(items)).write(out),
            }
        }
    }
}

/// Runs of plain text, each with the letter of the conversion that follows it.
fn pieces(format: &[u8]) -> impl Iterator<Item = (&[u8], Option<u8>)> {
    let mut rest = Some(format);
    core::iter::from_fn(move || {
        let text = rest?;
        let length = text.iter().position(|&byte| byte == b'%').unwrap_or(text.len());
        rest = text.get(length + 2..);
        let conversion = text.get(length..length + 2).map(|conversion| conversion[1]);
        Some((if conversion.is_some() { &text[..length] } else { text }, conversion))
    })
}

impl Message for Formatted<'_> {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        perigee_rewind(self.items);
        for (text, conversion) in pieces(self.format) {
            out(text);
            conversion.inspect(|&conversion| self.convert(conversion, out));
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn perigee_push_formatted(state: State, format: Text, items: Items) -> *const c_char {
    // The checked build names the function that `enter!` is in, which must be the one that C
    // called.
    fn lua_pushfstring(state: State) -> Lua {
        enter!(state, room(1))
    }
    let lua = lua_pushfstring(state);
    let text = Formatted::new(lua, format.bytes(), items);
    start_of(lua.or_raise(text.and_then(|text| lua.push_message(text))))
}

#[unsafe(no_mangle)]
extern "C" fn perigee_raise_formatted(state: State, format: Text, items: Items) -> c_int {
    let lua = enter!(state);
    lua.or_raise(Formatted::new(lua, format.bytes(), items).and_then(|text| Err(lua.error(text))))
}

#[unsafe(no_mangle)]
extern "C" fn perigee_control_collector(state: State, option: c_int, items: Items) -> c_int {
    // SAFETY: it reads only the arguments that the option has, each by its type.
    unsafe {
        super::states::control_collector(
            enter!(state),
            option,
            || perigee_next_int(items),
            || perigee_next_size(items),
        )
    }
}
