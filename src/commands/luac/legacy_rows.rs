//! How a listing shows the instructions of Lua 5.1 to 5.3. Constants count down from -1.

use super::FORMAT;
use super::listing::{Listed, Row};
use crate::door::chunks::ChunkFormat::{Lua51, Lua53};
use crate::door::chunks::{Instruction, Opcode, Operand};

fn numbered(operand: Operand) -> i64 {
    match operand {
        Operand::Register(register) => register.into(),
        Operand::Constant(index) => -1 - i64::from(index),
    }
}

pub fn row(listed: Listed, pc: usize) -> Row {
    use Opcode::*;
    let word_at = |pc: usize| listed.function.code.get(pc).copied().unwrap_or(Instruction(0));
    let it = word_at(pc);
    let operands = [it.b_operand(), it.c_operand()];
    let (a, [b, c]) = (i64::from(it.a()), operands.map(numbered));
    let (bx, sbx) = (i64::from(it.bx()), i64::from(it.sbx()));
    let row = |operands: &[i64]| Row::new(it.opcode().listed_name(), operands);
    let constant = |operand| match operand {
        Operand::Register(_) => None,
        Operand::Constant(index) => Some(listed.constant(index)),
    };
    let with_constants = |mut row: Row, fields: &[Operand]| {
        row.comments.extend(fields.iter().filter_map(|&field| constant(field)));
        row
    };
    let target = ("to ", pc as i64 + sbx + 2);
    match it.opcode() {
        Move | Negate | BitNot | LoadNil | Not | Length | Return | Vararg => row(&[a, b]),
        LoadConstant => row(&[a, -1 - bx]).comment(&*listed.constant(it.bx())),
        LoadConstantWide | Close => row(&[a]),
        GetUpvalue | SetUpvalue => row(&[a, b]).comment(listed.upvalue(it.b())),
        GetGlobal | SetGlobal => row(&[a, -1 - bx]).comment(listed.global(it.bx())),
        GetUpvalueTable => {
            with_constants(row(&[a, b, c]).comment(listed.upvalue(it.b())), &operands[1..])
        }
        SetUpvalueTable => {
            with_constants(row(&[a, b, c]).comment(listed.upvalue(it.a())), &operands)
        }
        GetTable | GetMethod => with_constants(row(&[a, b, c]), &operands[1..]),
        opcode
            if matches!(opcode, SetTable | Equal | Less | LessEqual) || opcode.is_arithmetic() =>
        {
            let mut row = row(&[a, b, c]);
            // Before Lua 5.3, `luac` has no comments for a remainder.
            let has_comments = FORMAT == Lua53 || opcode != Modulo;
            if has_comments && (b < 0 || c < 0) {
                row.comments.extend(operands.map(|field| constant(field).unwrap_or(b"-".into())));
            }
            row
        }
        Jump if FORMAT == Lua51 => row(&[sbx]).comment(target),
        Jump | StepLoop | StepPrepare | GeneratorLoop => row(&[a, sbx]).comment(target),
        Test if FORMAT == Lua51 => row(&[a, b, c]),
        Test | GeneratorCall => row(&[a, c]),
        SetList if it.is_extended() => {
            Row { is_extended: true, ..row(&[a, b, c]).comment(word_at(pc + 1).0) }
        }
        SetList => row(&[a, b, c]).comment(it.whole_c()),
        Closure => row(&[a, bx]).comment(&*listed.child(it.bx())),
        ExtraArgument => row(&[-1 - i64::from(it.ax())]).comment(&*listed.constant(it.ax())),
        _ => row(&[a, b, c]),
    }
}
