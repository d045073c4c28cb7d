//! Binary chunks, in the format of the dialect's own `luac`.
//!
//! The formats have one outline, and differ in how they spell counts, strings and lines, and in where
//! they put a function's chunk name and upvalues. Code
//! is stored as it is in memory, but for Lua 5.1's [`companions`]. Whatever is read is then verified.

#![forbid(unsafe_code)]

mod companions;
mod dumpable;
mod read;
mod write;

#[cfg(test)]
mod tests;

pub use dumpable::{Dumpable, Outline, Unlinked};
pub use read::{read, read_as_stored};
pub use write::{Output, fits_on_stack, write};

use crate::bytecode::{Varargs, VariableKind};
use crate::dialect::DIALECT;
use crate::dialect::syntax::ChunkFormat::{self, Lua51, Lua52, Lua53, Lua54, Lua55};

/// How every binary chunk starts. Its first byte cannot start source text.
pub const SIGNATURE: &[u8; 4] = b"\x1bLua";

const FORMAT: ChunkFormat = DIALECT.syntax.chunk_format;

/// A chunk has each string once, and refers to it again by its number.
pub const NUMBERS_STRINGS: bool = matches!(FORMAT, Lua55);

/// Bytes that a transfer in text mode would damage.
const CANARY: &[u8] = b"\x19\x93\r\n\x1a\n";
const SAMPLE_INTEGER: &[u8] = &0x5678i64.to_ne_bytes();
const SAMPLE_FLOAT: &[u8] = &370.5f64.to_ne_bytes();
const POINTER_SIZE: u8 = size_of::<usize>() as u8;
const IS_LITTLE_ENDIAN: u8 = cfg!(target_endian = "little") as u8;

/// The fields of the header, each with the complaint if it differs.
const HEADER: &[(&[u8], &str)] = match FORMAT {
    Lua55 => &[
        (SIGNATURE, "not a binary chunk"),
        (&[0x55], "version mismatch"),
        (&[0], "format mismatch"),
        (CANARY, "corrupted chunk"),
        (&[4], "int size mismatch"),
        (&(-0x5678i32).to_ne_bytes(), "int format mismatch"),
        (&[4], "instruction size mismatch"),
        (&0x1234_5678u32.to_ne_bytes(), "instruction format mismatch"),
        (&[8], "Lua integer size mismatch"),
        (&(-0x5678i64).to_ne_bytes(), "Lua integer format mismatch"),
        (&[8], "Lua number size mismatch"),
        (&(-370.5f64).to_ne_bytes(), "Lua number format mismatch"),
    ],
    Lua54 => &[
        (SIGNATURE, "not a binary chunk"),
        (&[0x54], "version mismatch"),
        (&[0], "format mismatch"),
        (CANARY, "corrupted chunk"),
        (&[4], "Instruction size mismatch"),
        (&[8], "lua_Integer size mismatch"),
        (&[8], "lua_Number size mismatch"),
        (SAMPLE_INTEGER, "integer format mismatch"),
        (SAMPLE_FLOAT, "float format mismatch"),
    ],
    Lua53 => &[
        (SIGNATURE, "not a"),
        (&[0x53], "version mismatch in"),
        (&[0], "format mismatch in"),
        (CANARY, "corrupted"),
        (&[4], "int size mismatch in"),
        (&[POINTER_SIZE], "size_t size mismatch in"),
        (&[4], "Instruction size mismatch in"),
        (&[8], "lua_Integer size mismatch in"),
        (&[8], "lua_Number size mismatch in"),
        (SAMPLE_INTEGER, "endianness mismatch in"),
        (SAMPLE_FLOAT, "float format mismatch in"),
    ],
    Lua52 => &[
        (SIGNATURE, "not a"),
        (&[0x52, 0], "version mismatch in"),
        (&[IS_LITTLE_ENDIAN, 4, POINTER_SIZE, 4, 8, 0], "incompatible"),
        (CANARY, "corrupted"),
    ],
    Lua51 => &[(
        &[0x1b, b'L', b'u', b'a', 0x51, 0, IS_LITTLE_ENDIAN, 4, POINTER_SIZE, 4, 8, 0],
        "bad header",
    )],
};

/// Lua 5.5 starts code and line anchors at a multiple of this from the start of the chunk.
const ALIGNMENT: usize = 4;

/// The high bit of the last byte of a variable-length integer. The other bytes have the opposite.
const LAST_BYTE: u8 = if matches!(FORMAT, Lua55) { 0 } else { 0x80 };

const STORES_FINAL_ZERO: bool = matches!(FORMAT, Lua51 | Lua52 | Lua55);

/// A function starts with its chunk name, unless that is its parent's. Otherwise each function has
/// the name, before its lines.
const IS_SOURCE_FIRST: bool = matches!(FORMAT, Lua51 | Lua53 | Lua54);

/// The kinds of upvalue, in the order of their numbers.
const VARIABLE_KINDS: &[VariableKind] = {
    use VariableKind::*;
    match FORMAT {
        Lua55 => &[Plain, Constant, Varargs, ToClose],
        _ => &[Plain, Constant, ToClose],
    }
};

/// The byte that says what a function does with extra arguments. Lua 5.1 has three bits in it: a
/// register is set aside for `arg`, `...` is allowed, and `arg` is a table.
const fn varargs_byte(varargs: Varargs) -> u8 {
    match (varargs, FORMAT) {
        (Varargs::None, _) => 0,
        (Varargs::InTable, Lua55) => 2,
        (Varargs::Kept, Lua51) => 0b010,
        (Varargs::KeptWithoutTable, Lua51) => 0b011,
        (Varargs::InTable, Lua51) => 0b111,
        _ => 1,
    }
}

/// The inverse of [`varargs_byte`], for any byte.
fn varargs_of_byte(byte: u8) -> Varargs {
    // Lua 5.5 also writes a bit which says that the function was loaded in place.
    let byte = if FORMAT == Lua55 { byte & 0b11 } else { byte };
    let kinds = [Varargs::None, Varargs::Kept, Varargs::KeptWithoutTable, Varargs::InTable];
    kinds.into_iter().find(|&kind| varargs_byte(kind) == byte).unwrap_or(Varargs::Kept)
}

/// The byte before each constant.
mod tag {
    use super::{FORMAT, Lua54, Lua55};

    pub const NIL: u8 = 0;
    /// Since Lua 5.4 this is `false`. In older formats a byte with the value follows.
    pub const BOOLEAN: u8 = 1;
    pub const TRUE: u8 = 17;
    pub const INTEGER: u8 = if matches!(FORMAT, Lua54 | Lua55) { 3 } else { 19 };
    pub const FLOAT: u8 = if matches!(FORMAT, Lua54 | Lua55) { 19 } else { 3 };
    pub const STRING: u8 = 4;
    pub const LONG_STRING: u8 = 20;
}
