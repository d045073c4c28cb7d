//! The proof that code is safe to run without bounds checks.
//!
//! [`operands`] checks each instruction where it stands: its registers, constants, upvalues and
//! neighbours. [`closing`] follows the flow of control, to show that no open upvalue or pending
//! to-be-closed slot can outlive its register. Types are not checked: the VM tests the tag of
//! every register whose value it relies on.

mod closing;
mod operands;

#[cfg(test)]
mod tests;

use super::{Chunk, Function, StringPool, Varargs};
use crate::memory::{Memory, OutOfMemory, Vector};

/// Why code is not safe to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    Opcode,
    Register,
    Constant,
    Upvalue,
    Child,
    Jump,
    /// An instruction lacks the companion that must follow it, or is one that stands alone.
    Sequence,
    OpenTop,
    Vararg,
    TableSize,
    /// An upvalue or a to-be-closed slot could outlive its register.
    Unclosed,
    DebugInformation,
}

impl Flaw {
    pub const fn reason(self) -> &'static str {
        match self {
            Self::Opcode => "unknown instruction",
            Self::Register => "register out of range",
            Self::Constant => "bad constant operand",
            Self::Upvalue => "upvalue out of range",
            Self::Child => "function out of range",
            Self::Jump => "bad jump",
            Self::Sequence => "bad instruction sequence",
            Self::OpenTop => "unbalanced list of values",
            Self::Vararg => "inconsistent use of varargs",
            Self::TableSize => "table size out of range",
            Self::Unclosed => "variable left open",
            Self::DebugInformation => "bad debug information",
        }
    }
}

type Verdict = Result<(), Flaw>;

fn require(holds: bool, flaw: Flaw) -> Verdict {
    if holds { Ok(()) } else { Err(flaw) }
}

/// Checks every function of `chunk`, in time proportional to its size.
pub fn verify(memory: &Memory, chunk: &Chunk) -> Result<Verdict, OutOfMemory> {
    let mut unchecked = Vector::new(memory);
    unchecked.push(&chunk.main)?;
    while let Some(function) = unchecked.pop() {
        let verdict = check_function(memory, function, &chunk.strings)?;
        if verdict.is_err() {
            return Ok(verdict);
        }
        function.children.iter().try_for_each(|child| unchecked.push(child))?;
    }
    Ok(Ok(()))
}

fn check_function(
    memory: &Memory,
    function: &Function,
    strings: &StringPool,
) -> Result<Verdict, OutOfMemory> {
    let verdict = check_shape(function).and_then(|()| operands::check(function, strings));
    if verdict.is_err() {
        return Ok(verdict);
    }
    if !function.lines.fits(function.code.len()) || !locals_fit(memory, function)? {
        return Ok(Err(Flaw::DebugInformation));
    }
    closing::check(memory, function)
}

fn check_shape(function: &Function) -> Verdict {
    let initialised = function.nil_registers.max((function.varargs == Varargs::InTable).into());
    let first_unset = usize::from(function.parameters) + usize::from(initialised);
    require(first_unset <= function.frame_size.into(), Flaw::Register)?;
    require(function.upvalues.len() <= u8::MAX.into(), Flaw::Upvalue)?;
    let mut captures = function.children.iter().flat_map(|child| child.upvalues.iter());
    captures.try_for_each(|upvalue| {
        let available =
            if upvalue.in_stack { function.frame_size.into() } else { function.upvalues.len() };
        require(usize::from(upvalue.index) < available, Flaw::Upvalue)
    })
}

/// Whether no more locals are ever live than the frame has registers.
fn locals_fit(memory: &Memory, function: &Function) -> Result<bool, OutOfMemory> {
    if function.locals.len() <= function.frame_size.into() {
        return Ok(true);
    }
    let end = function.code.len();
    let mut changes = Vector::new(memory);
    changes.resize(end + 1, 0i64)?;
    for local in function.locals.iter().filter(|local| local.start_pc < local.end_pc) {
        changes[end.min(local.start_pc as usize)] += 1;
        changes[end.min(local.end_pc as usize)] -= 1;
    }
    let (_, most) = changes
        .iter()
        .fold((0, 0), |(live, most), change| (live + change, most.max(live + change)));
    Ok(most <= function.frame_size.into())
}
