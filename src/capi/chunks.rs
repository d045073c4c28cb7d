//! Loading and dumping functions.

use core::ffi::{c_int, c_void};
use core::ops::ControlFlow;

use super::types::{Bytes, State, Text};
use crate::api::Lua;
use crate::bytecode::{ReadFailure, Source};

type lua_Reader = unsafe extern "C" fn(State, *mut c_void, *mut usize) -> Bytes;
type lua_Writer = unsafe extern "C" fn(State, *const c_void, usize, *mut c_void) -> c_int;

struct Reader<'piece> {
    state: State,
    read: lua_Reader,
    data: *mut c_void,
    /// What is left of the host's latest piece.
    unread: &'piece [u8],
}

impl Source for Reader<'_> {
    fn next_piece(&mut self, limit: usize) -> Result<&[u8], ReadFailure> {
        if self.unread.is_empty() {
            let mut length = 0;
            // SAFETY: the host gave us the function to call with this data. It gives a piece and
            // its length, which stay valid until it is called again.
            unsafe {
                let piece = (self.read)(self.state, self.data, &raw mut length);
                self.unread = piece.with_length(if piece.is_null() { 0 } else { length });
            }
        }
        self.unread.next_piece(limit)
    }
}

fn load(lua: Lua, source: &mut dyn Source, name: Option<Text>, mode: Option<Text>) -> c_int {
    // SAFETY: with the mode `B` the manual requires the host to keep its buffer.
    unsafe { lua.load_for_host(source, name.map_or(b"?", Text::bytes), mode.map(Text::bytes)) }
        .code()
}

fn read_and_load(lua: Lua, mut reader: Reader, name: Option<Text>, mode: Option<Text>) -> c_int {
    // SAFETY: as above.
    unsafe {
        lua.load_copying_name(&mut reader, name.map_or(b"?", Text::bytes), mode.map(Text::bytes))
    }
    .code()
}

fn load_file(lua: Lua, path: Option<Text>, mode: Option<Text>) -> c_int {
    lua.or_raise(lua.load_file(path.map(Text::c_str), mode.map(Text::bytes))).code()
}

/// Gives the writer's last answer, or 1 for a function that cannot be dumped.
fn dump(lua: Lua, writer: lua_Writer, data: *mut c_void, strip: bool) -> c_int {
    // SAFETY: the host gave us the function to call with this data.
    let write =
        |start: *const u8, length| unsafe { writer(lua.into(), start.cast(), length, data) };
    let (top, mut answer) = (lua.top(), 0);
    let is_dumped = lua.or_raise(lua.dump(lua.get(-1), strip, &mut |piece| {
        answer = write(piece.as_ptr(), piece.len());
        if answer == 0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }));
    if !is_dumped {
        return 1;
    }
    // Since 5.5 the writer is told of the end, and what it has pushed is dropped.
    if cfg!(since = "5.5") {
        answer = if answer == 0 { write(core::ptr::null(), 0) } else { answer };
        lua.truncate(top);
    }
    answer
}

#[unsafe(no_mangle)]
pub extern "C" fn luaL_loadstring(state: State, source: Text) -> c_int {
    load(enter!(state, room(1)), &mut source.bytes(), Some(source), None)
}

#[cfg(since = "5.2")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_load(
    state: State,
    read: lua_Reader,
    data: *mut c_void,
    name: Option<Text>,
    mode: Option<Text>,
) -> c_int {
    read_and_load(enter!(state, room(1)), Reader { state, read, data, unread: &[] }, name, mode)
}

#[cfg(since = "5.2")]
#[unsafe(no_mangle)]
pub extern "C" fn luaL_loadbufferx(
    state: State,
    bytes: Bytes,
    length: usize,
    name: Option<Text>,
    mode: Option<Text>,
) -> c_int {
    // SAFETY: the two arguments belong together.
    load(enter!(state, room(1)), &mut unsafe { bytes.with_length(length) }, name, mode)
}

#[cfg(since = "5.2")]
#[unsafe(no_mangle)]
pub extern "C" fn luaL_loadfilex(state: State, path: Option<Text>, mode: Option<Text>) -> c_int {
    load_file(enter!(state, room(1)), path, mode)
}

#[cfg(since = "5.3")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_dump(
    state: State,
    writer: lua_Writer,
    data: *mut c_void,
    strip: c_int,
) -> c_int {
    dump(enter!(state, values(1)), writer, data, strip != 0)
}

#[cfg(abi = "5.1")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_load(
    state: State,
    read: lua_Reader,
    data: *mut c_void,
    name: Option<Text>,
) -> c_int {
    read_and_load(enter!(state, room(1)), Reader { state, read, data, unread: &[] }, name, None)
}

#[cfg(abi = "5.1")]
#[unsafe(no_mangle)]
pub extern "C" fn luaL_loadbuffer(
    state: State,
    bytes: Bytes,
    length: usize,
    name: Option<Text>,
) -> c_int {
    // SAFETY: the two arguments belong together.
    load(enter!(state, room(1)), &mut unsafe { bytes.with_length(length) }, name, None)
}

#[cfg(abi = "5.1")]
#[unsafe(no_mangle)]
pub extern "C" fn luaL_loadfile(state: State, path: Option<Text>) -> c_int {
    load_file(enter!(state, room(1)), path, None)
}

#[cfg(not(since = "5.3"))]
#[unsafe(no_mangle)]
pub extern "C" fn lua_dump(state: State, writer: lua_Writer, data: *mut c_void) -> c_int {
    dump(enter!(state, values(1)), writer, data, false)
}
