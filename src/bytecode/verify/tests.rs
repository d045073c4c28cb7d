//! One smallest example of each way in which code can be unsafe.

use rstest::rstest;

use super::{Flaw, verify};
use crate::bytecode::Opcode::{self, *};
use crate::bytecode::{
    Chunk, Constant, Function, IS_LEGACY, Instruction, Local, Operand, StringPool, TableSize,
    Upvalue, Varargs, VariableKind,
};
use crate::dialect::{Lua55, since};
use crate::memory::Memory;

const FRAME_SIZE: u8 = 8;
const END: Instruction = abc(Return, 0, 1, 0);
const CLOSING_END: Instruction = Instruction::abck(Return, 0, 1, 0, true);
const EXTRA: Instruction = Instruction::extra_argument(0);
/// A closure that captures register 2.
const CLOSURE: Instruction = Instruction::abx(Closure, 3, 0);
/// What must follow it, or where nothing must, an instruction that is of no account.
const CAPTURE: Instruction = abc(if Capture.exists() { Capture } else { Move }, 0, 2, 1);
/// Closes the upvalues from register 2 up.
const CLOSE: Instruction =
    if Close.exists() { abc(Close, 2, 0, 0) } else { jump(0).closing_from(2) };
const ADD: u8 = Opcode::FIRST_EVENT;

/// The indices of the constants.
const SHORT: u8 = 0;
const LONG: u8 = 1;
const FLOAT: u8 = 2;
const MISSING: Operand = Operand::Constant(3);

const fn abc(opcode: Opcode, a: u8, b: u8, c: u8) -> Instruction {
    Instruction::abc(opcode, a, b, c)
}

const fn jump(offset: i64) -> Instruction {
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
#[case::open_call(&[abc(Call, 1, 1, 0), abc(Call, 0, 0, 1), END])]
#[case::endless(&[jump(-1)])]
#[case::call_above_upvalue(&[CLOSURE, CAPTURE, abc(Call, 3, 1, 1), CLOSING_END])]
#[case::closed_before_call(&[CLOSURE, CAPTURE, CLOSE, abc(Call, 0, 1, 1), END])]
fn safe_code_passes(#[case] code: &[Instruction]) {
    assert_eq!(flaw_after(code, |_| {}), None);
}

#[rstest]
#[case::unassigned(Flaw::Opcode, &[Instruction(0x7f), END])]
#[case::source(Flaw::Register, &[abc(Move, 0, 8, 0), END])]
#[case::destination(Flaw::Register, &[Instruction::load_boolean(8, true, false), END])]
#[case::nils(Flaw::Register, &[Instruction::load_nil(4, 8), END])]
#[case::method(Flaw::Register, &[abc(GetMethod, 7, 0, 0), END])]
#[case::arguments(Flaw::Register, &[abc(Call, 0, 9, 1), END])]
#[case::results(Flaw::Register, &[abc(Call, 0, 1, 10), END])]
#[case::lone_operand(Flaw::Register, &[abc(Concatenate, 0, 1, 1), END])]
#[case::list(Flaw::Register, &[Instruction::set_list(0, 8, 0).0, END])]
#[case::missing_constant(Flaw::Constant, &[Instruction::abx(LoadConstant, 0, 3), END])]
#[case::missing_upvalue(Flaw::Upvalue, &[abc(GetUpvalue, 0, 1, 0), END])]
#[case::missing_child(Flaw::Child, &[Instruction::abx(Closure, 0, 1), END])]
#[case::empty(Flaw::Jump, &[])]
#[case::off_the_end(Flaw::Jump, &[abc(Move, 0, 0, 0)])]
#[case::skip_off_the_end(Flaw::Jump, &[Instruction::load_boolean(0, false, true), END])]
#[case::before_the_start(Flaw::Jump, &[jump(-2), END])]
#[case::test_off_the_end(Flaw::Jump, &[abc(Test, 0, 0, 0), jump(-2)])]
#[case::onto_consumer(Flaw::Jump, &[jump(1), abc(Call, 1, 1, 0), abc(Return, 0, 0, 0)])]
#[case::test_without_jump(Flaw::Sequence, &[abc(Test, 0, 0, 0), END, END])]
#[case::lone_argument(Flaw::Sequence, &[EXTRA, END])]
#[case::tail_call_alone(Flaw::Sequence, &[abc(TailCall, 0, 1, 0), abc(Move, 0, 0, 0), END])]
#[case::top_not_taken(Flaw::OpenTop, &[abc(Call, 0, 1, 0), END])]
#[case::top_not_left(Flaw::OpenTop, &[abc(Return, 0, 0, 0)])]
#[case::top_below_list(Flaw::OpenTop, &[abc(Call, 1, 1, 0), abc(Call, 1, 0, 1), END])]
#[case::no_varargs(Flaw::Vararg, &[Instruction::vararg(0, Some(1), 0), END])]
#[case::huge_hash(Flaw::TableSize, &[Instruction::new_table(0, TableSize { array: 0, hash: 1 << 29 }).0, EXTRA, END])]
#[case::huge_offset(Flaw::TableSize, &[Instruction::set_list(0, 1, 250).0, END])]
#[case::call_over_upvalue(Flaw::Unclosed, &[CLOSURE, CAPTURE, abc(Call, 2, 1, 1), CLOSING_END])]
#[case::open_on_second_turn(Flaw::Unclosed, &[abc(Call, 0, 1, 1), CLOSURE, CAPTURE, jump(-4)])]
#[case::close_skipped(Flaw::Unclosed, &[CLOSURE, CAPTURE, abc(Test, 0, 0, 0), jump(1), CLOSE, abc(Call, 0, 1, 1), END])]
fn unsafe_code_is_refused(#[case] flaw: Flaw, #[case] code: &[Instruction]) {
    assert_eq!(flaw_after(code, |_| {}), Some(flaw));
}

/// A name, the flaw if there is one, and the code.
type Case = (&'static str, Option<Flaw>, &'static [Instruction]);

/// The first base of a generic loop that leaves its call a register too few.
const TIGHT_BASE: u8 = if since(Lua55) { 3 } else { 2 };

#[rustfmt::skip]
const SINCE_5_4: &[Case] = &[
    ("arithmetic", None, &[abc(Add, 0, 1, 2), abc(Metamethod, 1, 2, ADD), END]),
    ("slots in order", None, &[abc(MarkToClose, 0, 0, 0), abc(MarkToClose, 1, 0, 0), CLOSING_END]),
    ("call slots", Some(Flaw::Register), &[abc(IteratorCall, TIGHT_BASE, 0, 1), Instruction::abx(IteratorLoop, TIGHT_BASE, 2), END]),
    ("long field", Some(Flaw::Constant), &[abc(GetField, 0, 0, LONG), END]),
    ("string operand", Some(Flaw::Constant), &[abc(AddConstant, 0, 0, SHORT), abc(MetamethodConstant, 0, SHORT, ADD), END]),
    ("float bits", Some(Flaw::Constant), &[abc(BitAndConstant, 0, 0, FLOAT), abc(MetamethodConstant, 0, FLOAT, ADD + 7), END]),
    ("onto argument", Some(Flaw::Jump), &[jump(1), abc(NewTable, 0, 0, 0), EXTRA, END]),
    ("no fallback", Some(Flaw::Sequence), &[abc(Add, 0, 1, 2), END, END]),
    ("other fallback", Some(Flaw::Sequence), &[abc(Add, 0, 1, 2), abc(Metamethod, 1, 2, ADD + 1), END]),
    ("lone fallback", Some(Flaw::Sequence), &[abc(Metamethod, 1, 2, ADD), END]),
    ("table without argument", Some(Flaw::Sequence), &[abc(NewTable, 0, 0, 0), END, END]),
    ("varargs in a function without", Some(Flaw::Vararg), &[abc(VarargPrepare, 0, 0, 0), END]),
    ("vararg return", Some(Flaw::Vararg), &[abc(Return, 0, 1, 1)]),
    ("return while open", Some(Flaw::Unclosed), &[CLOSURE, abc(ReturnNothing, 0, 0, 0)]),
    ("slots out of order", Some(Flaw::Unclosed), &[abc(MarkToClose, 1, 0, 0), abc(MarkToClose, 0, 0, 0), CLOSING_END]),
    (
        "tail call while pending",
        Some(Flaw::Unclosed),
        &[abc(MarkToClose, 0, 0, 0), abc(TailCall, 1, 1, 0).with_k(true), abc(Return, 1, 0, 0).with_k(true)],
    ),
];

/// An instruction whose field B is a constant that the function lacks, in a legacy set.
const fn missing_left(opcode: Opcode) -> Instruction {
    let left = if IS_LEGACY { MISSING } else { Operand::Register(0) };
    Instruction::with_operands(opcode, 0, left, Operand::Register(0))
}

const fn missing_right(opcode: Opcode) -> Instruction {
    Instruction::with_operands(opcode, 0, Operand::Register(0), MISSING)
}

const fn back_by(opcode: Opcode, a: u8, distance: i64) -> Instruction {
    Instruction::asbx(opcode, a, -distance).unwrap()
}

#[rustfmt::skip]
const ONLY_IN_LEGACY_SETS: &[Case] = &[
    ("any constant as an operand", None, &[Instruction::abck(Add, 0, 1, LONG, true), END]),
    ("generic loop", None, &[abc(GeneratorCall, 2, 0, 1), back_by(GeneratorLoop, 4, 2), END]),
    ("return while open", None, &[CLOSURE, CAPTURE, END]),
    ("left operand", Some(Flaw::Constant), &[missing_left(Add), END]),
    ("right operand", Some(Flaw::Constant), &[missing_right(Add), END]),
    ("left compared", Some(Flaw::Constant), &[missing_left(Less), jump(0), END]),
    ("right compared", Some(Flaw::Constant), &[missing_right(Equal), jump(0), END]),
    ("key to read", Some(Flaw::Constant), &[missing_right(GetTable), END]),
    ("key to write", Some(Flaw::Constant), &[missing_left(SetTable), END]),
    ("joined into", Some(Flaw::Register), &[abc(Concatenate, 8, 0, 1), END]),
    ("joined backwards", Some(Flaw::Register), &[abc(Concatenate, 0, 5, 2), END]),
    ("call slots", Some(Flaw::Register), &[abc(GeneratorCall, 3, 0, 1), back_by(GeneratorLoop, 5, 2), END]),
    ("another loop's end", Some(Flaw::Sequence), &[abc(GeneratorCall, 2, 0, 1), back_by(GeneratorLoop, 2, 2), END]),
    ("loop that starts backwards", Some(Flaw::Jump), &[back_by(StepPrepare, 0, 1), END]),
    ("list without batch", Some(Flaw::Sequence), &[abc(SetList, 0, 1, 0), END]),
    ("batch zero", Some(Flaw::TableSize), &[abc(SetList, 0, 1, 0), EXTRA, END]),
];

#[test]
fn the_dialects_own_instructions_are_checked() {
    for &(name, flaw, code) in if IS_LEGACY { ONLY_IN_LEGACY_SETS } else { SINCE_5_4 } {
        assert_eq!(flaw_after(code, |_| {}), flaw, "{name}");
    }
}

#[test]
fn varargs_are_prepared_where_there_is_an_instruction_for_that() {
    let flaw = flaw_after(&[END], |function| function.varargs = Varargs::Kept);
    assert_eq!(flaw, VarargPrepare.exists().then_some(Flaw::Vararg));
}

#[test]
fn captures_follow_a_closure_where_there_are_any() {
    assert_eq!(
        flaw_after(&[CLOSURE, CLOSING_END], |_| {}),
        Capture.exists().then_some(Flaw::Sequence)
    );
}

#[rstest]
#[case::parameters(Flaw::Register, |it: &mut Function| it.parameters = FRAME_SIZE + 1)]
#[case::nil_registers(Flaw::Register, |it: &mut Function| it.nil_registers = FRAME_SIZE + 1)]
#[case::table_of_varargs(Flaw::Register, |it: &mut Function| (it.varargs, it.parameters) = (Varargs::InTable, FRAME_SIZE))]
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

#[test]
fn a_straight_instruction_has_no_effect_on_control_or_the_top() {
    use super::operands::{
        falls_through, is_straight, leaves_open_top, straight_width, takes_open_top,
    };
    let mut random = crate::number::tests::Random::new(7);
    let mut tried = 0;
    for _ in 0..200_000 {
        // Fields of zero are the ones that mean an open top.
        let mask = random.pick(&[u32::MAX, 0x7fff, 0x00ff_ffff, 0xff00_ffff, 0x003f_ffff]);
        let instruction = Instruction(random.bits() as u32 & mask);
        if is_straight(instruction) {
            tried += 1;
            assert!(falls_through(instruction) && !instruction.opcode().is_test());
            assert_eq!((instruction.target(0), takes_open_top(instruction)), (None, None));
            assert!(!leaves_open_top(instruction.decode()));
            assert_eq!(straight_width(instruction), instruction.width());
        }
    }
    assert!(tried > 50_000);
}
