//! Finding the keys that a new table is certain to get, for its template.
//!
//! The code does not say where a constructor ends, and that does not matter. A key counts if its
//! store is sure to be reached, short of an error, before anything else can see or change the table.

use crate::bytecode::{Instruction, Opcode, Operand, Operation};
use crate::object::{Gc, LuaString, Prototype};

/// How many instructions are searched. That keeps nested constructors linear.
const LONGEST_SEARCH: usize = 1024;

/// The keys that are stored first in the table that the instruction at `pc` makes, in order.
pub fn certain_keys(prototype: &Gc<Prototype>, pc: usize) -> impl Iterator<Item = Gc<LuaString>> {
    let table = prototype.code()[pc].a();
    // No jump so far passes over this position or any after it.
    let mut certain_from = 0;
    let rest = prototype.code().iter().enumerate().skip(pc + 1).take(LONGEST_SEARCH);
    rest.map_while(move |(pc, &instruction)| {
        if let Some(key) = stored_key(prototype, instruction, table) {
            return (pc >= certain_from).then_some(Some(key));
        }
        if let Some(target) = instruction.target(pc) {
            certain_from =
                usize::try_from(target).ok().filter(|&target| target > pc)?.max(certain_from);
        }
        leaves_alone(prototype, instruction, table).then_some(None)
    })
    .flatten()
}

/// The short string under which `instruction` stores in `table`, unless it stores nil or that table.
fn stored_key(
    prototype: &Gc<Prototype>,
    instruction: Instruction,
    table: u8,
) -> Option<Gc<LuaString>> {
    let constant = |index: u8| prototype.constants()[usize::from(index)];
    let (Operation::SetField { table: target, key, value }
    | Operation::SetTable { table: target, key: Operand::Constant(key), value }) =
        instruction.decode()
    else {
        return None;
    };
    let is_ordinary = match value {
        Operand::Register(register) => register != table,
        Operand::Constant(index) => !constant(index).is_nil(),
    };
    constant(key).as_short_string().filter(|_| target == table && is_ordinary)
}

/// Whether `instruction` is known to do nothing with the hash part of `table`, nor to let other code
/// at it. A constructor writes only to the registers above its table.
fn leaves_alone(prototype: &Gc<Prototype>, instruction: Instruction, table: u8) -> bool {
    use Operation as O;
    let a = instruction.a();
    let is_other = |operand| operand != Operand::Register(table);
    match instruction.decode() {
        O::Jump { .. } | O::ExtraArgument { .. } | O::Capture { .. } => true,
        // An open list may outgrow the array part, and that rebuilds the hash part.
        O::SetList { count, .. } if a == table => count > 0,
        O::Equal { left, right, .. }
        | O::Less { left, right, .. }
        | O::LessEqual { left, right, .. } => is_other(left) && is_other(right),
        O::TestSet { from, .. } => a > table && from != table,
        // The operands of a fallback are those of the arithmetic before it.
        _ if instruction.opcode().is_test() || instruction.opcode().is_fallback() => a != table,
        _ if a <= table => false,

        O::LoadInteger { .. }
        | O::LoadFloat { .. }
        | O::LoadConstant { .. }
        | O::LoadConstantWide { .. }
        | O::LoadFalse { .. }
        | O::LoadFalseSkip { .. }
        | O::LoadTrue { .. }
        | O::LoadBoolean { .. }
        | O::LoadNil { .. }
        | O::GetUpvalue { .. }
        | O::GetUpvalueField { .. }
        | O::GetGlobal { .. }
        | O::NewTable { .. }
        | O::SetList { .. }
        | O::Call { .. }
        | O::Vararg { .. } => true,
        O::Concatenate { first, .. } => first > table,
        O::GetVararg { .. } => true,
        O::GetUpvalueTable { key, .. } => is_other(key),
        O::Move { from, .. }
        | O::Negate { from, .. }
        | O::BitNot { from, .. }
        | O::Not { from, .. }
        | O::Length { from, .. }
        | O::GetIndex { table: from, .. }
        | O::GetField { table: from, .. } => from != table,
        O::GetMethod { object, key, .. } => object != table && is_other(key),
        O::SetField { value, .. } | O::SetIndex { value, .. } => is_other(value),
        O::SetTable { key, value, .. } => is_other(key) && is_other(value),
        O::GetTable { table: from, key, .. } => from != table && is_other(key),
        _ if instruction.opcode().is_arithmetic() => {
            is_other(instruction.b_operand())
                && (is_other(instruction.c_operand()) || instruction.opcode() < Opcode::Add)
        }
        O::Closure { child, .. } => {
            let child = prototype.children()[child as usize];
            !child.captures().iter().any(|capture| capture.in_stack && capture.index == table)
        }
        _ => false,
    }
}
