//! `luaL_Buffer`.
//!
//! Macros in the host write to a buffer's fields and bytes between our calls, so all of them are
//! cells. The caller need not initialise a buffer before `luaL_buffinit`.

#[cfg(since = "5.2")]
mod growing;
#[cfg(since = "5.2")]
pub use growing::luaL_Buffer;

#[cfg(abi = "5.1")]
mod stacked;
#[cfg(abi = "5.1")]
pub use stacked::luaL_Buffer;

use super::types::{Bytes, State, Text};

#[unsafe(no_mangle)]
pub extern "C" fn luaL_buffinit(state: State, buffer: &luaL_Buffer) {
    buffer.start(enter!(state, room(cfg!(since = "5.4").into())));
}

#[unsafe(no_mangle)]
pub extern "C" fn luaL_addlstring(buffer: &luaL_Buffer, bytes: Bytes, length: usize) {
    // SAFETY: the two arguments belong together.
    buffer.add(unsafe { bytes.with_length(length) });
}

#[unsafe(no_mangle)]
pub extern "C" fn luaL_addstring(buffer: &luaL_Buffer, text: Text) {
    buffer.add(text.bytes());
}

#[unsafe(no_mangle)]
pub extern "C" fn luaL_addvalue(buffer: &luaL_Buffer) {
    let lua = enter!(buffer.state(), values(1));
    match lua.or_raise(lua.to_string(-1)) {
        Some(string) => buffer.add_top(string.bytes()),
        None => lua.discard(1),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn luaL_pushresult(buffer: &luaL_Buffer) {
    enter!(
        buffer.state(),
        holds(buffer.is_on_top(), "the stack has changed since the buffer's last use")
    );
    buffer.finish();
}
