//! How a listing shows the instructions of Lua 5.3 and 5.1. Constants count down from -1.

use lua::bytecode::Operand;
use lua::chunk::legacy::{Code, Word};
use lua::dialect::syntax::ChunkFormat::Lua51;
use lua::number::Operator;

use crate::FORMAT;
use crate::listing::{Listed, Row};

fn numbered(field: u32) -> i64 {
    match Word::operand(field) {
        Operand::Register(register) => register.into(),
        Operand::Constant(index) => -1 - i64::from(index),
    }
}

pub fn row(listed: Listed, pc: usize) -> Row {
    use Code::*;
    let word_at = |pc: usize| Word(listed.function.code.get(pc).map_or(0, |stored| stored.0));
    let it = word_at(pc);
    let (a, b, c) = (i64::from(it.a()), numbered(it.b()), numbered(it.c()));
    let (bx, sbx) = (i64::from(it.bx()), it.sbx() as i64);
    let row = |operands: &[i64]| Row::new(it.listed_name(), operands);
    let constant = |field| match Word::operand(field) {
        Operand::Register(_) => None,
        Operand::Constant(index) => Some(listed.constant(index)),
    };
    let with_constants = |mut row: Row, fields: &[u32]| {
        row.notes.extend(fields.iter().filter_map(|&field| constant(field)));
        row
    };
    let target = ("to ", pc as i64 + sbx + 2);
    let Some(code) = it.code() else { return row(&[]) };
    match code {
        Arithmetic(Operator::Negate | Operator::BitNot) => row(&[a, b]),
        Move | LoadNil | Not | Length | Return | Vararg => row(&[a, b]),
        LoadConstant => row(&[a, -1 - bx]).note(&*listed.constant(it.bx())),
        LoadConstantWide | Close => row(&[a]),
        GetUpvalue | SetUpvalue => row(&[a, b]).note(listed.upvalue(it.b())),
        GetGlobal | SetGlobal => row(&[a, -1 - bx]).note(listed.global(it.bx())),
        GetUpvalueTable => with_constants(row(&[a, b, c]).note(listed.upvalue(it.b())), &[it.c()]),
        SetUpvalueTable => {
            with_constants(row(&[a, b, c]).note(listed.upvalue(it.a())), &[it.b(), it.c()])
        }
        GetTable | GetMethod => with_constants(row(&[a, b, c]), &[it.c()]),
        SetTable | Arithmetic(_) | Equal | Less | LessEqual => {
            let mut row = row(&[a, b, c]);
            // The `luac` of Lua 5.1 has no notes for a remainder.
            let is_noted = FORMAT != Lua51 || code != Arithmetic(Operator::Modulo);
            if is_noted && (b < 0 || c < 0) {
                row.notes
                    .extend([it.b(), it.c()].map(|field| constant(field).unwrap_or(b"-".into())));
            }
            row
        }
        Jump if FORMAT == Lua51 => row(&[sbx]).note(target),
        Jump | ForLoop | ForPrepare | GeneratorLoop => row(&[a, sbx]).note(target),
        Test if FORMAT == Lua51 => row(&[a, b, c]),
        Test | GeneratorCall => row(&[a, c]),
        SetList if it.c() == 0 => {
            Row { is_extended: true, ..row(&[a, b, c]).note(word_at(pc + 1).0) }
        }
        SetList => row(&[a, b, c]).note(it.c()),
        Closure => row(&[a, bx]).note(&*listed.child(it.bx())),
        ExtraArgument => {
            row(&[-1 - i64::from(it.extension())]).note(&*listed.constant(it.extension()))
        }
        LoadBoolean | NewTable | Concatenate | TestSet | Call | TailCall => row(&[a, b, c]),
    }
}
