//! `load`, `loadstring`, `loadfile` and `dofile`.

use crate::api::{
    Continuation, Lua, Result, Returns, Status, Type, Value, Wanted, allows_fixed_chunk,
};
use crate::bytecode::{ReadFailure, Source};
use crate::dialect::{Lua52, before};
use crate::text::until_zero;

/// The slot, above the arguments of `load`, that anchors a reader's latest piece.
const PIECE: i32 = 5;

/// Reads a chunk from the function that is argument 1.
struct Reader {
    lua: Lua,
    /// The latest piece, or nil, and how much of it has been given.
    piece: Value,
    given: usize,
}

impl Reader {
    fn call(&self) -> Result<Value> {
        let lua = self.lua;
        lua.check_stack(2, "too many nested functions")?;
        lua.push(lua.get(1));
        lua.call(0, Wanted::exactly(1))?;
        lua.replace(PIECE);
        match lua.to_string(PIECE)? {
            None if !lua.get(PIECE).is_nil() => {
                Err(lua.error("reader function must return a string"))
            }
            piece => Ok(piece.into()),
        }
    }
}

impl Source for Reader {
    fn next_piece(&mut self, limit: usize) -> core::result::Result<&[u8], ReadFailure> {
        if self.given == self.piece.raw_length() {
            (self.piece, self.given) = (self.call().map_err(|_| ReadFailure)?, 0);
        }
        let rest = &self.piece.as_bytes().unwrap_or_default()[self.given..];
        let length = rest.len().min(limit);
        self.given += length;
        Ok(&rest[..length])
    }
}

/// The optional mode at `argument`, and the index of the environment that may follow it. In 5.1
/// there is neither.
fn options(lua: &Lua, argument: i32) -> Result<(Option<&[u8]>, Option<i32>)> {
    if before(Lua52) {
        return Ok((None, None));
    }
    let mode = lua.opt_c_str(argument)?.map(|mode| mode.to_bytes());
    lua.check_argument(!mode.is_some_and(allows_fixed_chunk), argument, "invalid mode")?;
    Ok((mode, (lua.top() > argument).then_some(argument + 1)))
}

fn give_loaded(lua: Lua, status: Status, environment: Option<i32>) -> Result<Returns> {
    if status != Status::Ok {
        return lua.give_failure();
    }
    if let Some(environment) = environment {
        lua.set_upvalue(lua.get(-1), 1, lua.get(environment));
    }
    Ok(Returns(1))
}

/// `load(chunk [, chunkname [, mode [, env]]])`
pub fn load(lua: Lua) -> Result<Returns> {
    // In 5.1 the chunk must be a function.
    let code = if before(Lua52) { None } else { lua.to_string(1)? };
    let code = code.as_ref().map(|code| code.bytes());
    let (mode, environment) = options(&lua, 3)?;
    let name = until_zero(lua.opt_bytes(2, code.unwrap_or(b"=(load)"))?);
    let status = match code {
        Some(code) => lua.load_buffer(code, name, mode),
        None => {
            lua.check_type(1, Type::Function)?;
            lua.truncate(PIECE);
            lua.load(&mut Reader { lua, piece: Value::NIL, given: 0 }, name, mode)
        }
    };
    give_loaded(lua, status, environment)
}

/// `loadstring(string [, chunkname])`
pub fn loadstring(lua: Lua) -> Result<Returns> {
    let code = lua.check_bytes(1)?;
    give_loaded(lua, lua.load_buffer(code, until_zero(lua.opt_bytes(2, code)?), None), None)
}

/// `loadfile([filename [, mode [, env]]])`
pub fn loadfile(lua: Lua) -> Result<Returns> {
    let path = lua.opt_c_str(1)?;
    let (mode, environment) = options(&lua, 2)?;
    give_loaded(lua, lua.load_file(path, mode)?, environment)
}

/// `dofile([filename])`
pub fn dofile(lua: Lua) -> Result<Returns> {
    fn finish(lua: Lua, _: Status, _: isize) -> Result<Returns> {
        Ok(Returns(lua.top() as usize - 1))
    }
    let path = lua.opt_c_str(1)?;
    lua.truncate(1);
    if lua.load_file(path, None)? != Status::Ok {
        return Err(lua.throw());
    }
    // In 5.1 the chunk cannot yield.
    if before(Lua52) {
        lua.call(0, Wanted::ALL)?;
    } else {
        lua.call_k(0, Wanted::ALL, Continuation::builtin(finish, 0))?;
    }
    finish(lua, Status::Ok, 0)
}
