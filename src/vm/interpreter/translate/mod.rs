//! From portable instructions to ops.

mod access;
mod builder;
mod operators;

use core::ptr::NonNull;

use access::read_index;
pub use builder::op;

use super::codes::{Code, fuse};
use super::comparisons::Relation;
use super::machine::Machine;
use super::operands::Location;
use crate::bytecode::{
    IS_LEGACY, Instruction, LOOP_SLOTS, Opcode, Operand, Operation, TableSize, Varargs,
};
use crate::dialect::{Lua54, since};
use crate::number::Operator;
use crate::object::{CallRecord, Gc, Op, Prototype, Table, Value, Wanted};
use crate::vm::Result;
use crate::vm::routines::Epilogue;

/// Moves the newest frame from the stand-in to the first op of its function.
pub fn start_function(machine: Machine) -> Result<()> {
    let (lua, prototype) = (machine.lua, machine.closure().prototype);
    let trial = if prototype.keeps_ops() { None } else { lua.prepare_trial(prototype) };
    let first_op = prototype.first_op().map_or_else(|| translate(machine), Ok)?;
    match trial {
        Some(place) => lua.start_trial(prototype, place),
        None if prototype.keeps_ops() => {}
        None => {
            prototype.keep_ops();
            lua.start_counting(prototype);
        }
    }
    lua.thread.frame().set_op(first_op);
    Ok(())
}

/// Makes the ops of the newest frame's function, and gives the first.
fn translate(machine: Machine) -> Result<NonNull<Op>> {
    let (lua, prototype) = (machine.lua, machine.closure().prototype);
    // An emergency collection must see the arguments that a vararg function has yet to set aside.
    lua.set_top_slot(machine.base.above(lua.thread.frame().lua().arguments.get() as usize));
    let code = prototype.code();
    let captures_registers = |child: &Gc<Prototype>| child.captures().iter().any(|it| it.in_stack);
    let may_have_open_upvalues = !IS_LEGACY || prototype.children().iter().any(captures_registers);
    let counts_turns = lua.start_counting_turns(prototype);
    let (first_op, ops) = lua.allocated(prototype.translate(
        lua.memory(),
        || prologue(prototype),
        |pc| {
            let op = Translator { prototype, code, pc, may_have_open_upvalues }.translate();
            if counts_turns {
                choose_form(&op, true);
            }
            op
        },
    ))?;
    for (pc, instruction) in code.iter().enumerate() {
        // Since 5.4 the tail call of a C function includes the return that follows it.
        if instruction.opcode().is_test() || instruction.is(Opcode::TailCall) && since(Lua54) {
            ops[pc + 1].mark_as_sequel();
        }
        fuse_at(ops, pc, *instruction);
    }
    Ok(first_op)
}

/// Fuses the op at `pc` with the one that it falls through to, if neither is fused yet and they are a pair.
#[inline(always)]
fn fuse_at(ops: &[Op], pc: usize, instruction: Instruction) {
    let opcode = instruction.opcode();
    let is_long = opcode.is_test() || opcode.is_arithmetic() && Instruction::ARITHMETIC_WIDTH > 1;
    let next = ops.get(pc + 1 + usize::from(is_long));
    if let Some(pair) = next.and_then(|next| fuse(Code::of(&ops[pc]), Code::of(next))) {
        ops[pc].code.set(pair as u8);
    }
}

/// Gives an op that jumps back the code that does or does not count turns, and says whether it is one.
#[inline(always)]
fn choose_form(op: &Op, counts_turns: bool) -> bool {
    let is_forward = Code::of(op) == Code::CloseAndJump && op.wide.get() as i64 > 0;
    let forms = Code::of(op).counting_forms().filter(|_| !is_forward);
    forms.inspect(|forms| op.code.set(forms[usize::from(counts_turns)] as u8)).is_some()
}

/// Does that for all loops of a function that keeps its ops. None of those is displaced.
pub fn choose_codes(prototype: Gc<Prototype>, counts_turns: bool) {
    let (ops, code) = (prototype.kept_ops(), prototype.code());
    for pc in (0..code.len()).filter(|&pc| choose_form(&ops[pc], counts_turns)) {
        for earlier in pc.saturating_sub(2)..pc {
            ops[earlier].code.set(Code::of(&ops[earlier]).unfused() as u8);
            fuse_at(ops, earlier, code[earlier]);
        }
    }
}

/// The op that starts a function which takes varargs or [has a prologue](Prototype::has_prologue).
fn prologue(prototype: Gc<Prototype>) -> Op {
    let parameters = u16::from(prototype.parameters);
    match prototype.varargs {
        Varargs::None => {
            let end = parameters + u16::from(prototype.nil_registers());
            op(Code::ClearRegisters).register_a(parameters).register_b(end)
        }
        Varargs::Kept | Varargs::KeptWithoutTable => op(Code::VarargPrepare).number_b(parameters),
        Varargs::InTable => op(Code::VarargPrepareAny),
    }
}

/// The record of a call that wants this many results, or with no count all.
fn record_for(results: Option<u8>) -> CallRecord {
    CallRecord::for_call_instruction(
        results.map_or(Wanted::ALL, |count| Wanted::exactly(count.into())),
    )
}

struct Translator<'code> {
    prototype: Gc<Prototype>,
    code: &'code [Instruction],
    pc: usize,
    /// Legacy returns do not say whether they have anything to close, so the children are asked.
    may_have_open_upvalues: bool,
}

impl Translator<'_> {
    fn constant(&self, index: impl Into<u32>) -> Value {
        self.prototype.constants()[index.into() as usize]
    }

    /// The distance from here to where the instruction at `pc` jumps.
    fn distance_to_target_of(&self, pc: usize) -> i32 {
        let target = self.code[pc].target(pc).unwrap_or(pc as isize + 1);
        (target - self.pc as isize) as i32 * size_of::<Op>() as i32
    }

    fn jumping(&self, code: Code, a: u8) -> Op {
        op(code).register_a(a).jump(self.distance_to_target_of(self.pc))
    }

    fn epilogue(&self, closes: bool) -> Epilogue {
        Epilogue::new(self.prototype, closes && self.may_have_open_upvalues)
    }

    fn closure(&self, to: u8, child: u32) -> Op {
        let child = self.prototype.children()[child as usize];
        op(Code::Closure)
            .register_a(to)
            .number_b(child.captures().len() as u16)
            .constant(child.erase())
    }

    fn new_table(&self, to: u8) -> Op {
        let op = match self.code[self.pc].table_size(self.code[self.pc + 1]) {
            TableSize { array: 0, hash: 0 } => op(Code::NewEmpty),
            TableSize { array, hash: 0 } if array as usize <= Table::LONGEST_SHORT_LIST => {
                op(Code::NewList).number_b(array as u16)
            }
            TableSize { array, hash } => op(Code::NewTable).halves(array, hash),
        };
        op.register_a(to)
    }

    /// The short paths for `next` and `ipairs` set two variables, so a loop with more does without.
    fn iterator_call(&self, base: u8, results: u8) -> Op {
        op(if results > 2 { Code::IteratorCallAny } else { Code::IteratorCall })
            .register_a(base + LOOP_SLOTS.generic.hidden())
            .narrow_jump(self.distance_to_target_of(self.pc + 1))
            .record(record_for(Some(results)), 2)
    }

    fn tail_call(&self, function: u8, arguments: Option<u8>, epilogue: Epilogue) -> Op {
        let is_plain = epilogue == Epilogue::EMPTY && arguments.is_some();
        op(if is_plain { Code::TailCall } else { Code::TailCallWithEpilogue })
            .call(function, arguments, record_for(None))
            .epilogue(epilogue)
    }

    #[inline(always)]
    fn return_values(&self, first: u8, count: Option<u8>, epilogue: Epilogue) -> Op {
        let op = match count.filter(|_| epilogue == Epilogue::EMPTY) {
            Some(0) => op(Code::ReturnNothing),
            Some(1) => op(Code::ReturnOne),
            Some(count) => op(Code::ReturnMany).wide(count),
            None => op(Code::ReturnWithEpilogue).epilogue(epilogue),
        };
        op.results(first, count)
    }

    #[inline(always)]
    fn translate(&self) -> Op {
        use Location::{Environment, Register, Upvalue};
        use {Code as C, Operation as O};
        let instruction = self.code[self.pc];
        let with_a = |code| op(code).register_a(instruction.a());
        let with_a_and_b = |code| with_a(code).register_b(instruction.b());
        let load = |value: Value| with_a(C::Load).constant(value);
        let listed = |index: u8| Location::Constant(index.into());
        let with_immediate = |code| with_a_and_b(code).wide(i64::from(instruction.sc()) as u64);
        let with_listed = |operator| {
            let (left, right) =
                (Operand::Register(instruction.b()), Operand::Constant(instruction.c()));
            self.binary(operator, instruction.a(), left, right)
        };
        let binary = |operator| {
            self.binary(operator, instruction.a(), instruction.b_operand(), instruction.c_operand())
        };
        let compare_immediate = |relation, is_float| {
            self.compare_with_immediate(relation, instruction.a(), instruction.sb(), is_float)
        };
        match instruction.decode() {
            O::Move { .. } => with_a_and_b(C::Move),
            O::LoadInteger { value, .. } => load(i64::from(value).into()),
            O::LoadFloat { value, .. } => load(f64::from(value).into()),
            O::LoadConstant { constant, .. } => load(self.constant(constant)),
            O::LoadConstantWide { .. } => load(self.constant(self.code[self.pc + 1].ax())),
            O::LoadFalse { .. } => load(false.into()),
            O::LoadTrue { .. } => load(true.into()),
            O::LoadFalseSkip { .. } => with_a(C::LoadAndSkip).constant(false),
            O::LoadBoolean { value, skips, .. } => {
                with_a(if skips { C::LoadAndSkip } else { C::Load }).constant(value)
            }
            O::LoadNil { more: 0, .. } => load(Value::NIL),
            O::LoadNil { first, more } => {
                with_a(C::LoadNils).register_b(u16::from(first) + 1 + u16::from(more))
            }
            O::GetUpvalue { upvalue, .. } => with_a(C::GetUpvalue).number_b(upvalue),
            O::SetUpvalue { upvalue, .. } => with_a(C::SetUpvalue).number_b(upvalue),

            O::GetGlobal { to, key } => self.read(to, Environment, Location::Constant(key)),
            O::GetUpvalueField { upvalue, key, .. } => {
                with_a(C::GetGlobal).number_b(upvalue).key(self.constant(key))
            }
            O::GetUpvalueTable { to, upvalue, key } => self.read(to, Upvalue(upvalue), key.into()),
            O::GetTable { to, table, key } => self.read(to, Register(table), key.into()),
            O::GetIndex { to, table, index } => read_index(to, Register(table), index.into()),
            O::GetField { key, .. } => with_a_and_b(C::GetField).key(self.constant(key)),
            O::GetMethod { to, object, key } => self.read_method(to, object, key.into()),
            O::SetGlobal { from, key } => {
                self.write(Environment, Location::Constant(key), Operand::Register(from))
            }
            O::SetUpvalueField { upvalue, key, value } => {
                self.write(Upvalue(upvalue), listed(key), value)
            }
            O::SetUpvalueTable { upvalue, key, value } => {
                self.write(Upvalue(upvalue), key.into(), value)
            }
            O::SetField { table, key, value } => self.write(Register(table), listed(key), value),
            O::SetTable { table, key, value } => self.write(Register(table), key.into(), value),
            O::SetIndex { table, index, value } => {
                self.write_index(Register(table), index.into(), value)
            }

            O::NewTable { to } => self.new_table(to),
            O::SetList { count, .. } => {
                with_a(if count == 0 { C::SetOpenList } else { C::SetList })
                    .number_b(count)
                    .wide(instruction.list_offset(self.code[self.pc + 1]))
            }
            O::Closure { to, child } => self.closure(to, child),
            O::Concatenate { to, first, count } => {
                op(C::Concatenate).register_a(first).number_b(count).register_c(to)
            }

            O::AddImmediate { .. } => with_immediate(C::AddInteger),
            O::ShiftRightImmediate { .. } => with_immediate(C::ShiftRightInteger),
            O::ShiftLeftImmediate { .. } => with_immediate(C::IntegerShiftedLeft),
            O::AddConstant { .. } => with_listed(Operator::Add),
            O::SubtractConstant { .. } => with_listed(Operator::Subtract),
            O::MultiplyConstant { .. } => with_listed(Operator::Multiply),
            O::ModuloConstant { .. } => with_listed(Operator::Modulo),
            O::PowerConstant { .. } => with_listed(Operator::Power),
            O::DivideConstant { .. } => with_listed(Operator::Divide),
            O::FloorDivideConstant { .. } => with_listed(Operator::FloorDivide),
            O::BitAndConstant { .. } => with_listed(Operator::BitAnd),
            O::BitOrConstant { .. } => with_listed(Operator::BitOr),
            O::BitXorConstant { .. } => with_listed(Operator::BitXor),
            O::Add { .. } => binary(Operator::Add),
            O::Subtract { .. } => binary(Operator::Subtract),
            O::Multiply { .. } => binary(Operator::Multiply),
            O::Modulo { .. } => binary(Operator::Modulo),
            O::Power { .. } => binary(Operator::Power),
            O::Divide { .. } => binary(Operator::Divide),
            O::FloorDivide { .. } => binary(Operator::FloorDivide),
            O::BitAnd { .. } => binary(Operator::BitAnd),
            O::BitOr { .. } => binary(Operator::BitOr),
            O::BitXor { .. } => binary(Operator::BitXor),
            O::ShiftLeft { .. } => binary(Operator::ShiftLeft),
            O::ShiftRight { .. } => binary(Operator::ShiftRight),
            O::Metamethod { left, right, event } => self.fallback(left, right, event),
            O::MetamethodImmediate { register, value, event, flipped } => {
                self.fallback_with_constant(register, event, i64::from(value).into(), flipped)
            }
            O::MetamethodConstant { register, constant, event, flipped } => {
                self.fallback_with_constant(register, event, self.constant(constant), flipped)
            }
            O::Negate { .. } => with_a_and_b(C::Negate),
            O::BitNot { .. } => with_a_and_b(C::BitNot),
            O::Not { .. } => with_a_and_b(C::Not),
            O::Length { .. } => with_a_and_b(C::Length),

            O::Close { .. } => with_a(C::Close),
            O::MarkToClose { .. } => with_a(C::MarkToClose),
            O::Jump { closed: Some(first), .. } => self.jumping(C::CloseAndJump, first),
            O::Jump { offset, .. } => {
                self.jumping(if offset < 0 { C::JumpBack } else { C::Jump }, 0)
            }
            O::Equal { left, right, .. } => self.compare(Relation::Equal, left, right),
            O::Less { left, right, .. } => self.compare(Relation::Less, left, right),
            O::LessEqual { left, right, .. } => self.compare(Relation::LessEqual, left, right),
            O::EqualConstant { left, constant, .. } => {
                self.compare(Relation::Equal, Operand::Register(left), Operand::Constant(constant))
            }
            O::EqualImmediate { is_float, .. } => compare_immediate(Relation::Equal, is_float),
            O::LessImmediate { is_float, .. } => compare_immediate(Relation::Less, is_float),
            O::LessEqualImmediate { is_float, .. } => {
                compare_immediate(Relation::LessEqual, is_float)
            }
            O::GreaterImmediate { is_float, .. } => compare_immediate(Relation::Greater, is_float),
            O::GreaterEqualImmediate { is_float, .. } => {
                compare_immediate(Relation::GreaterEqual, is_float)
            }
            O::Test { register, .. } => self.test([C::IfTrue, C::UnlessTrue], register, 0),
            O::TestSet { to, from, .. } => self.test([C::KeepIfTrue, C::KeepUnlessTrue], to, from),

            O::Call { function, arguments, results } => {
                let code = if arguments.is_some() { C::Call } else { C::CallOpen };
                op(code).call(function, arguments, record_for(results))
            }
            O::TailCall { function, arguments, closes } => {
                self.tail_call(function, arguments, self.epilogue(closes))
            }
            O::Return { first, count, closes } => {
                self.return_values(first, count, self.epilogue(closes))
            }
            O::ReturnNothing { first } => self.return_values(first, Some(0), self.epilogue(false)),
            O::ReturnOne { from } => self.return_values(from, Some(1), self.epilogue(false)),

            O::ForPrepare { base, .. } => self.jumping(C::ForPrepare, base),
            O::ForLoop { base, .. } => self.jumping(C::ForLoop, base),
            O::StepPrepare { base, .. } => self.jumping(C::StepPrepare, base),
            O::StepLoop { base, .. } => self.jumping(C::StepLoop, base),
            O::IteratorPrepare { base, .. } => self.jumping(C::IteratorPrepare, base),
            O::IteratorCall { base, results } | O::GeneratorCall { base, results } => {
                self.iterator_call(base, results)
            }
            O::IteratorLoop { base, .. } | O::GeneratorLoop { base, .. } => {
                self.jumping(C::IteratorLoop, base + LOOP_SLOTS.generic.hidden())
            }

            O::VarargPrepare {} => prologue(self.prototype),
            O::Vararg { count, table: Some(table), .. } => with_a(C::UnpackVarargs)
                .register_b(table)
                .wide(count.map_or(0, |count| u64::from(count) + 1)),
            O::GetVararg { key, .. } => with_a(C::GetVararg).register_b(key),
            O::RequireUndefined { name, .. } => {
                with_a(C::RequireUndefined).constant(name.map(|name| self.constant(name)))
            }
            O::Vararg { count: Some(count), .. } => with_a(C::Vararg).number_b(count),
            O::Vararg { count: None, .. } => with_a(C::AllVarargs),
            O::ExtraArgument { .. } | O::Capture { .. } | O::Invalid => op(C::Nothing),
        }
    }
}
