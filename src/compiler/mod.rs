//! From source text to the portable form, in one pass.
//!
//! The result is, instruction for instruction, what the dialect's `luac` writes, because count hooks,
//! line hooks and the names in errors all show it. Code is generated in three layers.
//!
//! - The parser emits the operands of an expression as it reads them, and keeps the outermost
//!   operation as a [`value`]. That is generated towards its [`destination`] once that is known.
//! - `and`, `or` and `not` build a [`choice`]: a flat row of guards and a default.
//! - [`jumps`] are records in a table, and get their offsets when their function ends.
//!
//! Time and memory are linear in the source. Everything known about a name hangs from its
//! id, so nothing is searched for, and the functions that are open share one set of
//! stacks, from which each is copied out at its exact size.

#![forbid(unsafe_code)]

mod assignment;
mod choice;
mod constants;
mod constructor;
mod control;
mod destination;
mod elements;
mod emit;
mod errors;
mod function;
mod globals;
mod gotos;
mod jumps;
mod late_gotos;
mod lexer;
mod literals;
mod loops;
mod operators;
mod parser;
mod scope;
mod token;
mod value;
mod varargs;

#[cfg(test)]
mod tests;

use crate::bytecode::{Chunk, Constant, ConstantIndices, Failure, Input, Instruction, Local};
use crate::dialect::DIALECT;
use crate::dialect::syntax::Syntax;
use crate::memory::{Boxed, Memory, OutOfMemory, Vector};

use choice::Choices;
use function::OpenFunction;
use globals::Globals;
use gotos::Gotos;
use jumps::Jump;
use lexer::Lexer;
use scope::{Block, Variable};
use value::Place;

const SYNTAX: Syntax = DIALECT.syntax;

/// Compiles a chunk. `native_depth` is the number of nested C calls already under way, which
/// share a limit with the nesting of the source.
#[inline(never)]
pub fn compile<'m, 's>(
    memory: &'m Memory,
    input: Input<'m, 's>,
    chunk_name: &'s [u8],
    native_depth: u32,
) -> Outcome<'m> {
    // The reader may itself load a chunk, and so on, so the native frames below it must be small.
    let mut compiler = Boxed::new(memory, || Compiler {
        memory,
        lexer: Lexer::new(memory, input, chunk_name),
        native_depth,
        depth: native_depth,
        function: OpenFunction::new(memory),
        enclosing: Vector::new(memory),
        code: Vector::new(memory),
        lines: Vector::new(memory),
        forced_anchors: Vector::new(memory),
        jumps: Vector::new(memory),
        choices: Choices::new(memory),
        constants: Vector::new(memory),
        last_indices: ConstantIndices::new(memory),
        displaced_indices: Vector::new(memory),
        variables: Vector::new(memory),
        locals: Vector::new(memory),
        blocks: Vector::new(memory),
        gotos: Gotos::new(memory),
        targets: Vector::new(memory),
        globals: Globals::BLANK,
    })?;
    let parsed = compiler.main_function();
    if parsed.is_err() {
        compiler.lexer.read_past_error();
    }
    finish(compiler, parsed)
}

type Outcome<'m> = core::result::Result<Boxed<'m, Chunk<'m>>, Failure<'m>>;

/// Makes a chunk of the main function, whose statements have been `parsed`.
#[inline(never)]
fn finish<'m>(mut compiler: Boxed<'m, Compiler<'m, '_>>, parsed: Result<()>) -> Outcome<'m> {
    let main = parsed.and_then(|()| compiler.finish_function(0));
    let Compiler { memory, lexer, .. } = compiler.into_inner();
    let Ok(main) = main else { return Err(lexer.failure) };
    let chunk = Boxed::new(memory, || Chunk { strings: lexer.strings, main })?;
    if cfg!(debug_assertions) {
        let verdict = crate::bytecode::verify(memory, &chunk)?;
        assert_eq!(verdict, Ok(()), "the compiler wrote code that is not safe to run");
    }
    Ok(chunk)
}

/// Compilation has failed, for the reason in [`Lexer::failure`].
struct Stop;

type Result<T> = core::result::Result<T, Stop>;

impl From<OutOfMemory> for Stop {
    fn from(_: OutOfMemory) -> Self {
        Self
    }
}

/// The position of an instruction in [`Compiler::code`].
type Pc = u32;

/// Each stack holds the items of all open functions, the innermost's on top.
struct Compiler<'m, 's> {
    memory: &'m Memory,
    lexer: Lexer<'m, 's>,
    /// The nested C calls that were under way at the start.
    native_depth: u32,
    /// Those, and the levels of source that are open.
    depth: u32,
    function: OpenFunction<'m>,
    enclosing: Vector<'m, OpenFunction<'m>>,
    code: Vector<'m, Instruction>,
    /// The line of each instruction in `code`.
    lines: Vector<'m, u32>,
    /// The instructions whose line gets an anchor that it may not need: see [`Self::backdate`].
    forced_anchors: Vector<'m, Pc>,
    jumps: Vector<'m, Jump>,
    choices: Choices<'m>,
    constants: Vector<'m, Constant>,
    /// The index that each constant other than a string was last given.
    last_indices: ConstantIndices<'m>,
    /// Where a function lists each constant once: the index that each of `constants` had before.
    displaced_indices: Vector<'m, u32>,
    /// Variables that are in scope, or are declared and about to be.
    variables: Vector<'m, Variable>,
    /// Debug information, which outlives the scope.
    locals: Vector<'m, Local>,
    blocks: Vector<'m, Block>,
    gotos: Gotos<'m>,
    /// The left sides of the multiple assignments under way.
    targets: Vector<'m, Place>,
    globals: Globals,
}

/// Where one string was last used as the name of a variable, as a constant, as a label and by a
/// `goto`. Each is an index into the stack of those.
#[derive(Clone, Copy, Default)]
struct Uses {
    variable: Link,
    /// May be stale: it counts only if that constant is still this string.
    constant: u32,
    label: Link,
    goto: Link,
}

/// An optional index in four bytes.
#[derive(Clone, Copy, Default)]
struct Link(u32);

impl Link {
    fn to(index: usize) -> Self {
        Self(index as u32 + 1)
    }

    /// The index, if there is one and it is at least `first`.
    fn at_least(self, first: usize) -> Option<usize> {
        (self.0 as usize > first).then(|| self.0 as usize - 1)
    }
}
