//! One smallest example of each way in which code can be unsafe.

use rstest::rstest;

use super::{Flaw, verify};
use crate::bytecode::Opcode::{self, *};
use crate::bytecode::{
    Chunk, Constant, Function, Instruction, Local, StringPool, Upvalue, VariableKind,
};
use crate::memory::Memory;

const FRAME_SIZE: u8 = 8;
const END: Instruction = abc(ReturnNothing, 0, 0, 0);
const CLOSING_END: Instruction = Instruction::abck(Return, 0, 1, 0, true);
const EXTRA: Instruction = Instruction::extra_argument(0);
/// A closure that captures register 2.
const CAPTURE: Instruction = Instruction::abx(Closure, 3, 0);
const ADD: u8 = Opcode::FIRST_EVENT;

/// The indices of the constants.
const SHORT: u8 = 0;
const LONG: u8 = 1;
const FLOAT: u8 = 2;

const fn abc(opcode: Opcode, a: u8, b: u8, c: u8) -> Instruction {
    Instruction::abc(opcode, a, b, c)
}

fn jump(offset: i64) -> Instruction {
    Instruction::jump(offset).unwrap()
}

/// The flaw in a function with this code, once `change` has been made to it.
fn flaw_after(code: &[Instruction], change: impl FnOnce(&mut Function)) -> Option<Flaw> {
    let memory = Memory::system();
    let mut strings = StringPool::new(&memory);
    let mut string = |text: &[u8]| Constant::String(strings.intern(text).unwrap());
    let constants = [string(b"key"), string(&[b'x'; 41]), Constant::Float(0.5)];
    let upvalue = Upvalue { name: None, in_stack: true, index: 2, kind: VariableKind::Plain };

    let mut child = Function::new(&memory);
    child.code.push(END).unwrap();
    child.upvalues.push(upvalue).unwrap();
    let mut main = Function { frame_size: FRAME_SIZE, ..Function::new(&memory) };
    main.code.extend_from_slice(code).unwrap();
    main.constants.extend_from_slice(&constants).unwrap();
    main.upvalues.push(upvalue).unwrap();
    main.children.push(child).unwrap();
    change(&mut main);
    verify(&memory, &Chunk { strings, main }).unwrap().err()
}

#[rstest]
#[case::last_register(&[abc(Move, 7, 0, 0), END])]
#[case::long_method(&[Instruction::abck(GetMethod, 6, 0, LONG, true), END])]
#[case::arithmetic(&[abc(Add, 0, 1, 2), abc(Metamethod, 1, 2, ADD), END])]
#[case::open_call(&[abc(Call, 1, 1, 0), abc(Call, 0, 0, 1), END])]
#[case::endless(&[jump(-1)])]
#[case::call_above_upvalue(&[CAPTURE, abc(Call, 3, 1, 1), CLOSING_END])]
#[case::closed_before_call(&[CAPTURE, abc(Close, 2, 0, 0), abc(Call, 0, 1, 1), END])]
#[case::slots_in_order(&[abc(MarkToClose, 0, 0, 0), abc(MarkToClose, 1, 0, 0), CLOSING_END])]
fn safe_code_passes(#[case] code: &[Instruction]) {
    assert_eq!(flaw_after(code, |_| {}), None);
}

#[rstest]
#[case::unassigned(Flaw::Opcode, &[Instruction(0x7f), END])]
#[case::source(Flaw::Register, &[abc(Move, 0, 8, 0), END])]
#[case::destination(Flaw::Register, &[abc(LoadTrue, 8, 0, 0), END])]
#[case::nils(Flaw::Register, &[abc(LoadNil, 4, 4, 0), END])]
#[case::method(Flaw::Register, &[abc(GetMethod, 7, 0, 0), END])]
#[case::arguments(Flaw::Register, &[abc(Call, 0, 9, 1), END])]
#[case::results(Flaw::Register, &[abc(Call, 0, 1, 10), END])]
#[case::lone_operand(Flaw::Register, &[abc(Concatenate, 0, 1, 0), END])]
#[case::list(Flaw::Register, &[abc(SetList, 0, 8, 0), END])]
#[case::call_slots(Flaw::Register, &[abc(IteratorCall, 2, 0, 1), Instruction::abx(IteratorLoop, 2, 2), END])]
#[case::missing_constant(Flaw::Constant, &[Instruction::abx(LoadConstant, 0, 3), END])]
#[case::long_field(Flaw::Constant, &[abc(GetField, 0, 0, LONG), END])]
#[case::string_operand(Flaw::Constant, &[abc(AddConstant, 0, 0, SHORT), abc(MetamethodConstant, 0, SHORT, ADD), END])]
#[case::float_bits(Flaw::Constant, &[abc(BitAndConstant, 0, 0, FLOAT), abc(MetamethodConstant, 0, FLOAT, ADD + 7), END])]
#[case::missing_upvalue(Flaw::Upvalue, &[abc(GetUpvalue, 0, 1, 0), END])]
#[case::missing_child(Flaw::Child, &[Instruction::abx(Closure, 0, 1), END])]
#[case::empty(Flaw::Jump, &[])]
#[case::off_the_end(Flaw::Jump, &[abc(Move, 0, 0, 0)])]
#[case::before_the_start(Flaw::Jump, &[jump(-2), END])]
#[case::test_off_the_end(Flaw::Jump, &[abc(Test, 0, 0, 0), jump(-2)])]
#[case::onto_argument(Flaw::Jump, &[jump(1), abc(NewTable, 0, 0, 0), EXTRA, END])]
#[case::onto_consumer(Flaw::Jump, &[jump(1), abc(Call, 1, 1, 0), abc(Return, 0, 0, 0)])]
#[case::no_fallback(Flaw::Sequence, &[abc(Add, 0, 1, 2), END, END])]
#[case::other_fallback(Flaw::Sequence, &[abc(Add, 0, 1, 2), abc(Metamethod, 1, 2, ADD + 1), END])]
#[case::lone_fallback(Flaw::Sequence, &[abc(Metamethod, 1, 2, ADD), END])]
#[case::test_without_jump(Flaw::Sequence, &[abc(Test, 0, 0, 0), END, END])]
#[case::table_without_argument(Flaw::Sequence, &[abc(NewTable, 0, 0, 0), END, END])]
#[case::tail_call_alone(Flaw::Sequence, &[abc(TailCall, 0, 1, 0), END])]
#[case::top_not_taken(Flaw::OpenTop, &[abc(Call, 0, 1, 0), END])]
#[case::top_not_left(Flaw::OpenTop, &[abc(Return, 0, 0, 0)])]
#[case::top_below_list(Flaw::OpenTop, &[abc(Call, 1, 1, 0), abc(Call, 1, 0, 1), END])]
#[case::no_varargs(Flaw::Vararg, &[abc(Vararg, 0, 0, 2), END])]
#[case::vararg_return(Flaw::Vararg, &[abc(Return, 0, 1, 1)])]
#[case::huge_hash(Flaw::TableSize, &[abc(NewTable, 0, 30, 0), EXTRA, END])]
#[case::huge_offset(Flaw::TableSize, &[abc(SetList, 0, 1, 255), END])]
#[case::return_while_open(Flaw::Unclosed, &[CAPTURE, END])]
#[case::call_over_upvalue(Flaw::Unclosed, &[CAPTURE, abc(Call, 2, 1, 1), CLOSING_END])]
#[case::open_on_second_turn(Flaw::Unclosed, &[abc(Call, 0, 1, 1), CAPTURE, jump(-3)])]
#[case::close_skipped(Flaw::Unclosed, &[CAPTURE, abc(Test, 0, 0, 0), jump(1), abc(Close, 0, 0, 0), END])]
#[case::slots_out_of_order(Flaw::Unclosed, &[abc(MarkToClose, 1, 0, 0), abc(MarkToClose, 0, 0, 0), CLOSING_END])]
#[case::tail_call_while_pending(
    Flaw::Unclosed,
    &[abc(MarkToClose, 0, 0, 0), abc(TailCall, 1, 1, 0).with_k(true), abc(Return, 1, 0, 0).with_k(true)]
)]
fn unsafe_code_is_refused(#[case] flaw: Flaw, #[case] code: &[Instruction]) {
    assert_eq!(flaw_after(code, |_| {}), Some(flaw));
}

#[rstest]
#[case::parameters(Flaw::Register, |it: &mut Function| it.parameters = FRAME_SIZE + 1)]
#[case::unprepared_varargs(Flaw::Vararg, |it: &mut Function| it.is_vararg = true)]
#[case::capture(Flaw::Upvalue, |it: &mut Function| it.children[0].upvalues[0].index = FRAME_SIZE)]
#[case::child(Flaw::Jump, |it: &mut Function| it.children[0].code.clear())]
#[case::lines(Flaw::DebugInformation, |it: &mut Function| it.lines.deltas.resize(2, 0).unwrap())]
#[case::locals(Flaw::DebugInformation, |it: &mut Function| {
    let local = Local { name: crate::bytecode::StringId(0), start_pc: 0, end_pc: 1 };
    it.locals.resize(usize::from(FRAME_SIZE) + 1, local).unwrap();
})]
fn an_inconsistent_function_is_refused(#[case] flaw: Flaw, #[case] change: fn(&mut Function)) {
    assert_eq!(flaw_after(&[END], change), Some(flaw));
}
