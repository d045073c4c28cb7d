//! Instructions by what they do. Those that differ only in where their operands are become one action.

use crate::bytecode::{IS_LEGACY, LOOP_SLOTS, Opcode, Operand, Operation};
use crate::number::Operator;
use crate::object::{Gc, LuaClosure, Prototype, Slot, Value};
use crate::vm::Comparison;
use crate::vm::routines::Epilogue;

/// Where an operand is.
#[derive(Clone, Copy)]
pub enum Source {
    Register(u8),
    Constant(Value),
    Upvalue(u8),
    /// The table of globals, in a dialect where that is no upvalue.
    Environment,
}

impl Source {
    /// Its value for a call of `closure` whose registers start at `base`.
    #[inline]
    pub fn value(self, closure: Gc<LuaClosure>, base: Slot) -> Value {
        match self {
            Self::Register(number) => base.above(number.into()).get(),
            Self::Constant(value) => value,
            Self::Upvalue(index) => closure.upvalues()[usize::from(index)]
                .get()
                .map_or(Value::NIL, |it| it.slot().get()),
            Self::Environment => closure.environment.get().into(),
        }
    }
}

/// What a binary operation does with operands that are not fit numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Otherwise {
    /// It leaves them to the instruction that follows, which it skips in all other cases.
    FallsThrough,
    CallsMetamethod,
}

/// All numbers are those of registers, unless they count. A `target` is a position in the code.
#[derive(Clone, Copy)]
pub enum Action {
    Nothing,
    Copy {
        to: u8,
        from: Source,
        skips: bool,
    },
    Clear {
        first: u8,
        last: u8,
    },
    SetUpvalue {
        from: u8,
        upvalue: u8,
    },
    /// A method's lookup also copies the object to the register after `to`.
    Read {
        to: u8,
        object: Source,
        key: Source,
        is_method: bool,
    },
    Write {
        object: Source,
        key: Source,
        value: Source,
    },
    /// A unary operator has its operand twice.
    Arithmetic {
        operator: Operator,
        to: u8,
        left: Source,
        right: Source,
        otherwise: Otherwise,
    },
    Not {
        to: u8,
        from: u8,
    },
    Length {
        to: u8,
        from: u8,
    },
    Concatenate {
        to: u8,
        first: u8,
        count: u8,
    },
    NewTable {
        to: u8,
    },
    SetList {
        table: u8,
        count: Option<u8>,
        offset: u32,
    },
    Closure {
        to: u8,
        child: Gc<Prototype>,
    },
    Close {
        first: u8,
    },
    MarkToClose {
        slot: u8,
    },
    Jump {
        target: usize,
        closed: Option<u8>,
    },
    Compare {
        comparison: Comparison,
        left: Source,
        right: Source,
        expected: bool,
    },
    /// If it jumps, it first copies `from` to `kept_in`.
    Test {
        from: u8,
        kept_in: Option<u8>,
        expected: bool,
    },
    Call {
        function: u8,
        arguments: Option<u8>,
        results: Option<u8>,
    },
    TailCall {
        function: u8,
        arguments: Option<u8>,
        epilogue: Epilogue,
    },
    Return {
        first: u8,
        count: Option<u8>,
        epilogue: Epilogue,
    },
    ForPrepare {
        base: u8,
        target: usize,
    },
    ForLoop {
        base: u8,
        target: usize,
    },
    StepPrepare {
        base: u8,
        target: usize,
    },
    StepLoop {
        base: u8,
        target: usize,
    },
    IteratorPrepare {
        base: u8,
        target: usize,
    },
    IteratorCall {
        base: u8,
        results: u8,
    },
    IteratorLoop {
        base: u8,
        target: usize,
    },
    Vararg {
        first: u8,
        count: Option<u8>,
    },
    /// As `Vararg`, for extra arguments that are in a table.
    Unpack {
        first: u8,
        count: Option<u8>,
        table: u8,
    },
    GetVararg {
        to: u8,
        key: u8,
    },
    VarargPrepare,
    RequireUndefined {
        from: u8,
        name: Value,
    },
}

impl Action {
    /// The action of the instruction at `pc`.
    pub fn at(prototype: Gc<Prototype>, pc: usize) -> Self {
        use Source::{Constant, Environment, Register, Upvalue};
        use {Comparison as C, Operation as O};
        let code = prototype.code();
        let (instruction, a) = (code[pc], code[pc].a());
        let target = instruction.target(pc).unwrap_or(0) as usize;
        let listed = |index: u32| Constant(prototype.constants()[index as usize]);
        let either = |operand| match operand {
            Operand::Register(number) => Register(number),
            Operand::Constant(index) => listed(index.into()),
        };
        let integer = |value: i16| Constant(i64::from(value).into());
        let number = |value: i16, is_float| {
            if is_float { Constant(f64::from(value).into()) } else { integer(value) }
        };
        let load = |from, skips| Self::Copy { to: a, from, skips };
        let read = |object, key| Self::Read { to: a, object, key, is_method: false };
        let write = |object, key, value| Self::Write { object, key, value: either(value) };
        let binary = |operator, left, right| {
            let otherwise =
                if IS_LEGACY { Otherwise::CallsMetamethod } else { Otherwise::FallsThrough };
            Self::Arithmetic { operator, to: a, left, right, otherwise }
        };
        let with_listed =
            |operator| binary(operator, Register(instruction.b()), listed(instruction.c().into()));
        let whole = |operator, to, left, right| Self::Arithmetic {
            operator,
            to,
            left,
            right,
            otherwise: Otherwise::CallsMetamethod,
        };
        let fallback = |event: u8, other, is_flipped| {
            let (left, right) =
                if is_flipped { (other, Register(a)) } else { (Register(a), other) };
            whole(
                Operator::ALL[usize::from(event - Opcode::FIRST_EVENT)],
                code[pc - 1].a(),
                left,
                right,
            )
        };
        let compare = |comparison, left, right| Self::Compare {
            comparison,
            left,
            right,
            expected: instruction.expected(),
        };
        let returning = |first, count, closes| Self::Return {
            first,
            count,
            epilogue: Epilogue::new(prototype, closes),
        };
        match instruction.decode() {
            O::Move { from, .. } => load(Register(from), false),
            O::LoadInteger { value, .. } => load(Constant(i64::from(value).into()), false),
            O::LoadFloat { value, .. } => load(Constant(f64::from(value).into()), false),
            O::LoadConstant { constant, .. } => load(listed(constant), false),
            O::LoadConstantWide { .. } => load(listed(code[pc + 1].ax()), false),
            O::LoadFalse { .. } => load(Constant(false.into()), false),
            O::LoadFalseSkip { .. } => load(Constant(false.into()), true),
            O::LoadTrue { .. } => load(Constant(true.into()), false),
            O::LoadBoolean { value, skips, .. } => load(Constant(value.into()), skips),
            O::LoadNil { first, more } => Self::Clear { first, last: first + more },
            O::GetUpvalue { upvalue, .. } => load(Upvalue(upvalue), false),
            O::SetUpvalue { from, upvalue } => Self::SetUpvalue { from, upvalue },
            O::GetGlobal { key, .. } => read(Environment, listed(key)),
            O::GetUpvalueField { upvalue, key, .. } => read(Upvalue(upvalue), listed(key.into())),
            O::GetUpvalueTable { upvalue, key, .. } => read(Upvalue(upvalue), either(key)),
            O::GetTable { table, key, .. } => read(Register(table), either(key)),
            O::GetIndex { table, index, .. } => read(Register(table), integer(index.into())),
            O::GetField { table, key, .. } => read(Register(table), listed(key.into())),
            O::GetMethod { to, object, key } => {
                Self::Read { to, object: Register(object), key: either(key), is_method: true }
            }
            O::SetGlobal { from, key } => write(Environment, listed(key), Operand::Register(from)),
            O::SetUpvalueField { upvalue, key, value } => {
                write(Upvalue(upvalue), listed(key.into()), value)
            }
            O::SetUpvalueTable { upvalue, key, value } => {
                write(Upvalue(upvalue), either(key), value)
            }
            O::SetTable { table, key, value } => write(Register(table), either(key), value),
            O::SetIndex { table, index, value } => {
                write(Register(table), integer(index.into()), value)
            }
            O::SetField { table, key, value } => write(Register(table), listed(key.into()), value),
            O::NewTable { to } => Self::NewTable { to },
            O::SetList { table, count, .. } => Self::SetList {
                table,
                count: (count > 0).then_some(count),
                offset: instruction.list_offset(code[pc + 1]),
            },
            O::Closure { to, child } => {
                Self::Closure { to, child: prototype.children()[child as usize] }
            }
            O::AddImmediate { left, value, .. } => {
                binary(Operator::Add, Register(left), integer(value))
            }
            O::ShiftRightImmediate { left, value, .. } => {
                binary(Operator::ShiftRight, Register(left), integer(value))
            }
            O::ShiftLeftImmediate { right, value, .. } => {
                binary(Operator::ShiftLeft, integer(value), Register(right))
            }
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
            O::Metamethod { right, event, .. } => fallback(event, Register(right), false),
            O::MetamethodImmediate { value, event, flipped, .. } => {
                fallback(event, integer(value), flipped)
            }
            O::MetamethodConstant { constant, event, flipped, .. } => {
                fallback(event, listed(constant.into()), flipped)
            }
            O::Negate { to, from } => whole(Operator::Negate, to, Register(from), Register(from)),
            O::BitNot { to, from } => whole(Operator::BitNot, to, Register(from), Register(from)),
            O::Not { to, from } => Self::Not { to, from },
            O::Length { to, from } => Self::Length { to, from },
            O::Concatenate { to, first, count } => Self::Concatenate { to, first, count },
            O::Close { first } => Self::Close { first },
            O::MarkToClose { slot } => Self::MarkToClose { slot },
            O::Jump { closed, .. } => Self::Jump { target, closed },
            O::Equal { left, right, .. } => compare(C::Equal, either(left), either(right)),
            O::Less { left, right, .. } => compare(C::Less, either(left), either(right)),
            O::LessEqual { left, right, .. } => compare(C::LessEqual, either(left), either(right)),
            O::EqualConstant { constant, .. } => {
                compare(C::Equal, Register(a), listed(constant.into()))
            }
            O::EqualImmediate { value, .. } => compare(C::Equal, Register(a), integer(value)),
            O::LessImmediate { value, is_float, .. } => {
                compare(C::Less, Register(a), number(value, is_float))
            }
            O::LessEqualImmediate { value, is_float, .. } => {
                compare(C::LessEqual, Register(a), number(value, is_float))
            }
            O::GreaterImmediate { value, is_float, .. } => {
                compare(C::Less, number(value, is_float), Register(a))
            }
            O::GreaterEqualImmediate { value, is_float, .. } => {
                compare(C::LessEqual, number(value, is_float), Register(a))
            }
            O::Test { register, expected } => {
                Self::Test { from: register, kept_in: None, expected }
            }
            O::TestSet { to, from, expected } => Self::Test { from, kept_in: Some(to), expected },
            O::Call { function, arguments, results } => Self::Call { function, arguments, results },
            O::TailCall { function, arguments, closes } => {
                Self::TailCall { function, arguments, epilogue: Epilogue::new(prototype, closes) }
            }
            O::Return { first, count, closes } => returning(first, count, closes),
            O::ReturnNothing { first } => returning(first, Some(0), false),
            O::ReturnOne { from } => returning(from, Some(1), false),
            O::ForPrepare { base, .. } => Self::ForPrepare { base, target },
            O::ForLoop { base, .. } => Self::ForLoop { base, target },
            O::StepPrepare { base, .. } => Self::StepPrepare { base, target },
            O::StepLoop { base, .. } => Self::StepLoop { base, target },
            O::IteratorPrepare { base, .. } => Self::IteratorPrepare { base, target },
            O::IteratorCall { base, results } | O::GeneratorCall { base, results } => {
                Self::IteratorCall { base, results }
            }
            O::IteratorLoop { base, .. } | O::GeneratorLoop { base, .. } => {
                Self::IteratorLoop { base, target }
            }
            O::Vararg { first, count, table: None } => Self::Vararg { first, count },
            O::Vararg { first, count, table: Some(table) } => Self::Unpack { first, count, table },
            O::GetVararg { to, key } => Self::GetVararg { to, key },
            O::RequireUndefined { from, name } => Self::RequireUndefined {
                from,
                name: name.map(|index| prototype.constants()[index as usize]).into(),
            },
            O::VarargPrepare { .. } => Self::VarargPrepare,
            _ => match instruction.opcode().operator() {
                Some(operator) => binary(
                    operator,
                    either(instruction.b_operand()),
                    either(instruction.c_operand()),
                ),
                None => Self::Nothing,
            },
        }
    }
}

/// The registers of a numeric loop: its counter, its limit, its step and its variable.
pub fn numeric_registers(base: u8) -> [u8; 4] {
    let slots = &LOOP_SLOTS.numeric;
    [slots.counter, slots.limit, slots.step, slots.hidden()].map(|offset| base + offset)
}

/// The registers of a generic loop: its iterator, its state, its control value and its first variable.
pub fn generic_registers(base: u8) -> [u8; 4] {
    let slots = &LOOP_SLOTS.generic;
    [slots.iterator, slots.state, slots.control, slots.hidden()].map(|offset| base + offset)
}

/// The register with the value that a generic loop closes, if the dialect has one.
pub fn closing_register(base: u8) -> Option<u8> {
    LOOP_SLOTS.generic.closing.map(|offset| base + offset)
}

/// The register that has that value before the loop starts.
pub fn initial_closing_register(base: u8) -> Option<u8> {
    LOOP_SLOTS.generic.initial_closing().map(|offset| base + offset)
}
