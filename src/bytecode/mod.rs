//! The portable form of compiled code: the whole contract between the compiler and the VM.
//!
//! The compiler and the chunk reader produce a [`Chunk`]. Its instructions are those of the
//! dialect's own `luac`, word for word, so hooks count what the reference counts and a dump is a
//! copy. [`Operation`] gives them one set of meanings, and documents each.

#![forbid(unsafe_code)]

mod definitions;
pub mod describe;
mod encoding;
mod function;
mod hash;
mod input;
mod instruction;
mod lines;
mod loops;
mod operation;
mod spelling;
mod strings;
mod verify;

#[cfg(test)]
mod tests;

pub use encoding::{ENCODING, Field, IS_LEGACY};
pub use function::{Chunk, Constant, Function, Local, StoredAt, Upvalue, Varargs, VariableKind};
pub use hash::ConstantIndices;
pub use input::{Failure, Input, ReadFailure, Source};
pub use instruction::{Instruction, Operand};
pub use lines::{LineAnchor, LineCursor, Lines, MAX_LINE_DELTA, line_of};
pub use loops::{GenericSlots, LOOP_SLOTS, NumericSlots};
pub use operation::{Opcode, Operation};
pub use spelling::TableSize;
pub use strings::{MAX_SHORT_STRING, StringId, StringPool};
pub use verify::verify;
