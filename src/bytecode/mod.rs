//! The portable form of compiled code: the whole contract between the compiler and the VM.
//!
//! The compiler and the chunk reader produce a [`Chunk`], and the chunk writer consumes one. Its
//! instructions are Lua 5.4's, with the same encoding and meaning, plus a few that only older
//! dialects need. [`Operation`] documents each of them.

#![forbid(unsafe_code)]

pub mod describe;
mod function;
mod hash;
mod input;
mod instruction;
mod lines;
mod operation;
mod rewrite;
mod strings;
mod verify;

#[cfg(test)]
mod tests;

pub use function::{Chunk, Constant, Function, Local, Upvalue, VariableKind};
pub use hash::ConstantIndices;
pub use input::{Failure, Input, ReadFailure, Source};
pub use instruction::{Instruction, Operand, TableSize};
pub use lines::{ANCHORED, LineAnchor, Lines, line_of};
pub use operation::{Opcode, Operation};
pub use rewrite::{RewriteFailure, Rewriter};
pub use strings::{MAX_SHORT_STRING, StringId, StringPool};
pub use verify::{Flaw, verify};
