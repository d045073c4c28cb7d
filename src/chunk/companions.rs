//! The words of a Lua 5.1 chunk that mean something else than their opcode says.
//!
//! Three instructions there read the words that follow them: a closure has a move for each upvalue,
//! a generic loop has a jump, and a long list has a bare number. In memory each of those has an
//! opcode of its own, so that any word can be understood without reading up to it from the start.

use crate::bytecode::{Function, Instruction, LOOP_SLOTS, Opcode, Operation};

const COMPANIONS: [Opcode; 3] = [Opcode::Capture, Opcode::GeneratorLoop, Opcode::ExtraArgument];

#[inline(always)]
fn is_or_has_companion(word: Instruction) -> bool {
    use Opcode::*;
    let is_one = word.is(Capture) | word.is(GeneratorLoop) | word.is(ExtraArgument);
    is_one | word.is(Closure) | word.is(GeneratorCall) | word.is(SetList)
}

/// Gives the companions in a function that was just read their opcodes, and tells each child where
/// its upvalues come from. Fails if one is missing or malformed.
pub fn mark(function: &mut Function) -> Option<()> {
    // With no early exit the loop is vectorised, and many functions need nothing more.
    if !function.code.iter().fold(false, |any, &word| any | is_or_has_companion(word)) {
        return Some(());
    }
    let mut words = function.code.iter_mut();
    while let Some(instruction) = words.find(|word| is_or_has_companion(**word)) {
        match instruction.decode() {
            Operation::Closure { child, .. } => {
                for upvalue in function.children.get_mut(child as usize)?.upvalues.iter_mut() {
                    let word = words.next()?;
                    (upvalue.in_stack, upvalue.index) = (word.is(Opcode::Move), word.b());
                    *word = Instruction::abc(Opcode::Capture, 0, word.b(), upvalue.in_stack.into());
                }
            }
            Operation::GeneratorCall { base, .. } => {
                let jump = words.next().filter(|word| word.is(Opcode::Jump))?;
                let control = base.checked_add(LOOP_SLOTS.generic.control)?;
                *jump = jump.with_opcode(Opcode::GeneratorLoop).with_a(control);
            }
            Operation::SetList { extended: true, .. } => {
                let batch = words.next().filter(|word| word.0 <= Instruction::MAX_AX)?;
                *batch = Instruction::extra_argument(batch.0);
            }
            _ if COMPANIONS.contains(&instruction.opcode()) => return None,
            _ => {}
        }
    }
    Some(())
}

/// Whether any word of `code` is a companion.
#[inline]
pub fn occur_in(code: &[Instruction]) -> bool {
    COMPANIONS.iter().any(|opcode| opcode.occurs_in(code))
}

/// The word that a chunk holds for `instruction`.
#[inline]
pub fn unmarked(instruction: Instruction) -> Instruction {
    match instruction.opcode() {
        Opcode::Capture => {
            let opcode = if instruction.c_flag() { Opcode::Move } else { Opcode::GetUpvalue };
            Instruction::abc(opcode, 0, instruction.b(), 0)
        }
        Opcode::GeneratorLoop => instruction.with_opcode(Opcode::Jump).with_a(0),
        Opcode::ExtraArgument => Instruction(instruction.ax()),
        _ => instruction,
    }
}
