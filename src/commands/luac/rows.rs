//! How a listing shows the instructions of Lua 5.4 and 5.5.

use super::FORMAT;
use super::listing::{Listed, Row};
use crate::door::Message;
use crate::door::chunks::ChunkFormat::Lua55;
use crate::door::chunks::{Opcode, describe};

fn amount(count: Option<u8>, direction: &str) -> impl Message {
    (count.map(u32::from), count.is_none().then_some("all"), " ", direction)
}

pub fn row(listed: Listed, pc: usize) -> Row {
    use Opcode::*;
    let code = &listed.function.code;
    let it = code[pc];
    let list_operands = [it.a().into(), it.list_b().into(), it.list_c().into()];
    let next = code.get(pc + 1).copied().unwrap_or(it);
    let [a, b, c, sb, sc, k]: [i64; 6] = [
        it.a().into(),
        it.b().into(),
        it.c().into(),
        it.sb().into(),
        it.sc().into(),
        it.k().into(),
    ];
    let row = |operands: &[i64]| Row::new(it.opcode().listed_name(), operands);
    let with_bx = || row(&[a, it.bx().into()]);
    let flagged = || {
        let mut row = row(&[a, b, c]);
        row.operands.extend(it.k().then_some('k'));
        row
    };
    let with_value = |row: Row| if it.k() { row.comment(&*listed.constant(it.c())) } else { row };
    let target = it.target(pc).unwrap_or_default() as i64 + 1;
    let event = describe::operator_event(it.c());
    match it.opcode() {
        Move | Negate | BitNot | Not | Length | Concatenate => row(&[a, b]),
        LoadInteger | LoadFloat => row(&[a, it.sbx().into()]),
        LoadConstant => with_bx().comment(&*listed.constant(it.bx())),
        LoadConstantWide => row(&[a]).comment(&*listed.constant(next.ax())),
        LoadFalse | LoadFalseSkip | LoadTrue | Close | MarkToClose | ReturnOne | VarargPrepare => {
            row(&[a])
        }
        LoadNil => row(&[a, b]).comment((b + 1, " out")),
        GetUpvalue | SetUpvalue => row(&[a, b]).comment(listed.upvalue(it.b())),
        GetUpvalueField => {
            row(&[a, b, c]).comment(listed.upvalue(it.b())).comment(&*listed.constant(it.c()))
        }
        SetUpvalueField => {
            with_value(flagged().comment(listed.upvalue(it.a())).comment(&*listed.constant(it.b())))
        }
        SetTable | SetIndex | GetMethod => with_value(flagged()),
        SetField => with_value(flagged().comment(&*listed.constant(it.b()))),
        NewTable => row(&list_operands).comment(it.table_size(next).array),
        AddImmediate | ShiftRightImmediate | ShiftLeftImmediate => row(&[a, b, sc]),
        opcode if opcode == GetField || (AddConstant..=BitXorConstant).contains(&opcode) => {
            row(&[a, b, c]).comment(&*listed.constant(it.c()))
        }
        Metamethod => row(&[a, b, c]).comment(event),
        MetamethodImmediate => row(&[a, sb, c, k]).comment((event, it.k().then_some(" flip"))),
        MetamethodConstant => row(&[a, b, c, k])
            .comment(event)
            .comment((&*listed.constant(it.b()), it.k().then_some(" flip"))),
        Jump => row(&[it.sj().into()]).comment(("to ", target)),
        Equal | Less | LessEqual | TestSet => row(&[a, b, k]),
        EqualConstant => row(&[a, b, k]).comment(&*listed.constant(it.b())),
        Test => row(&[a, k]),
        opcode if opcode.is_test() => row(&[a, sb, k]),
        Call => {
            row(&[a, b, c]).comment(amount(it.b_count(), "in")).comment(amount(it.c_count(), "out"))
        }
        TailCall => flagged().comment((b - 1, " in")),
        Return => flagged().comment(amount(it.b_count(), "out")),
        ReturnNothing => row(&[]),
        ForPrepare => with_bx().comment(("exit to ", target)),
        ForLoop | IteratorPrepare | IteratorLoop => with_bx().comment(("to ", target)),
        IteratorCall => row(&[a, c]),
        SetList if it.k() => row(&list_operands).comment(it.list_offset(next)),
        SetList => row(&list_operands),
        Closure => with_bx().comment(&*listed.child(it.bx())),
        Vararg if FORMAT == Lua55 => flagged().comment(amount(it.c_count(), "out")),
        RequireUndefined => {
            with_bx().comment(&*it.defined_name().map_or(b"?".into(), |name| listed.constant(name)))
        }
        Vararg => row(&[a, c]).comment(amount(it.c_count(), "out")),
        ExtraArgument => row(&[it.ax().into()]),
        _ => row(&[a, b, c]),
    }
}
