//! All that the commands, the tests and the fuzzers can reach of this crate. It is not stable.
//!
//! The methods of [`Lua`] are safe functions that rely on rules which only this crate's own review
//! enforces. So the one way to get a first handle is [`new_state`], whose caller takes those rules
//! on. Nothing else here can corrupt memory.

pub use crate::api::auxiliary::Address;
pub use crate::api::{
    Body, Builtin, CollectorRequest, Define, Error, Event, HookMask, HookRecord, Lua, RawState,
    Result, Returns, Status, Type, Value, Wanted,
};
pub use crate::capi::{lua_Debug, luaL_Buffer, luaL_Reg};
pub use crate::dialect::{BANNER, DIALECT, Version, before, since};
#[cfg(feature = "std")]
pub use crate::stdlib::functions_with_shortcuts;
pub use crate::sys::errno::Errno;
pub use crate::sys::file::File;
pub use crate::sys::process::{OnInterrupt, environment_variable};
pub use crate::text::{Message, until_zero};

/// What `luac` needs: compiling, reading, writing and listing chunks, all with no state.
pub mod chunks {
    pub use crate::bytecode::{
        Chunk, Constant, Failure, Function, Input, Instruction, Opcode, Operand, StringId,
        StringPool, describe,
    };
    pub use crate::chunk::{SIGNATURE, Unlinked, read, read_as_stored, write};
    pub use crate::compiler::compile;
    pub use crate::dialect::syntax::ChunkFormat;
    pub use crate::memory::{Memory, OutOfMemory};
    pub use crate::number::Text;
}

/// A state as `luaL_newstate` makes it, or none if there is no memory.
///
/// # Safety
///
/// Every use of the handle, of its copies, and of those that the state passes to a [`Body`] keeps
/// these rules.
///
/// - *Rooting.* A [`Value`] or a string's bytes are used only while a stack slot holds the object.
/// - *The stack.* An index names a slot of the running function, and no more values are popped than it
///   has. It may push 20 values, and calls `check_stack` for more.
/// - *Errors.* An [`Error`] is returned at once, up to a [`Body`] or a protected call.
/// - *Life.* Nothing of the state is used after `close_state`, or on two OS threads at once, except
///   that any thread may interrupt it or set its hook.
pub unsafe fn new_state() -> Option<Lua> {
    crate::capi::luaL_newstate().map(|state| state.lua())
}

/// `luaL_openlibs`, with an error returned, so that no jump passes the caller's frames.
pub fn open_libraries(lua: Lua) -> Result<()> {
    lua.gated(|| {
        crate::capi::open_standard_libraries(lua.into());
        Ok(())
    })
}
