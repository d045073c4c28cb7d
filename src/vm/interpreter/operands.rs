//! Reading the fields of an op. `translate::builder` writes them.
//!
//! A handler uses only the accessors for fields that its op has, as [`codes`](super::codes) lists
//! them. With the invariant of [`Machine`], that is what makes them sound.

use core::mem::offset_of;
use core::ptr::NonNull;

use super::machine::{Machine, Then};
use crate::bytecode::Operand;
use crate::dialect::DIALECT;
use crate::number::Operator;
use crate::object::{
    CallRecord, Gc, LuaClosure, LuaString, Op, Register, Slot, Tag, Upvalue, Value,
};
use crate::vm::routines::Epilogue;

/// In the high byte of `c`, beside an operator: the constant is the left operand.
pub const CONSTANT_IS_LEFT: u8 = 0x80;

impl<T: Then> Machine<T> {
    /// The register `a`.
    #[inline(always)]
    pub fn a(self) -> Slot {
        self.destination().at(self.base)
    }

    #[inline(always)]
    pub fn b(self) -> Slot {
        Register(self.op().b.get()).at(self.base)
    }

    #[inline(always)]
    pub fn c(self) -> Slot {
        Register(self.op().c.get()).at(self.base)
    }

    /// The register `a`, in a form that stays right when the stack moves.
    #[inline(always)]
    pub fn destination(self) -> Register {
        Register(self.op().a)
    }

    /// Field `b` as a number.
    #[inline(always)]
    pub fn b_count(self) -> usize {
        self.op().b.get().into()
    }

    #[inline(always)]
    pub fn c_count(self) -> usize {
        self.op().c.get().into()
    }

    #[inline(always)]
    pub fn wide(self) -> u64 {
        self.op().wide.get()
    }

    /// The low and the high half of `wide`.
    #[inline(always)]
    pub fn halves(self) -> (u32, u32) {
        (self.wide() as u32, (self.wide() >> 32) as u32)
    }

    /// The constant whose payload is `wide` and whose tag is the low byte of `c`.
    #[inline(always)]
    pub fn constant(self) -> Value {
        // SAFETY: the translation stored the two halves of a constant, which its prototype anchors.
        unsafe {
            Value::from_parts(self.wide(), core::mem::transmute::<u8, Tag>(self.op().c.get() as u8))
        }
    }

    /// The function's constant number `index`, which is an operand of the op.
    #[inline(always)]
    pub fn listed_constant(self, index: impl Into<usize>) -> Value {
        // SAFETY: the type's invariant.
        unsafe { self.closure().prototype.constant_unchecked(index.into()) }
    }

    /// The operator in the high byte of `c`, and whether the op's constant is its left operand.
    #[inline(always)]
    pub fn operator(self) -> (Operator, bool) {
        let byte = (self.op().c.get() >> 8) as u8;
        (Operator::ALL[usize::from(byte & !CONSTANT_IS_LEFT)], byte & CONSTANT_IS_LEFT != 0)
    }

    /// The short string that is `wide`.
    #[inline(always)]
    pub fn key(self) -> Gc<LuaString> {
        // SAFETY: the translation stored a short string, which its prototype anchors.
        unsafe {
            Value::from_parts(self.wide(), Tag::ShortString).as_short_string().unwrap_unchecked()
        }
    }

    /// The record for a call, in the low half of `wide`.
    #[inline(always)]
    pub fn record(self) -> CallRecord {
        // SAFETY: the translation stored a record.
        unsafe { CallRecord::from_word(self.halves().0) }
    }

    /// The number of a call's arguments, unless the top is open.
    #[inline(always)]
    pub fn argument_count(self) -> usize {
        (self.wide() >> 32) as usize
    }

    /// The end of a call's arguments: the register `b`, or if that is zero the open top.
    #[inline(always)]
    pub fn arguments_end(self) -> Slot {
        if self.b_count() == 0 { self.lua.top_slot() } else { self.b() }
    }

    #[inline(always)]
    pub fn epilogue(self) -> Epilogue {
        Epilogue(self.op().c.get())
    }

    /// The distance in bytes of a jump, in fields `b` and `c`.
    #[inline(always)]
    pub fn narrow_distance(self) -> isize {
        // SAFETY: the two fields are adjacent and aligned, and the translation stored this there.
        unsafe {
            NonNull::from(self.op()).byte_add(offset_of!(Op, b)).cast::<i32>().read() as isize
        }
    }

    #[inline(always)]
    pub fn closure(self) -> Gc<LuaClosure> {
        // SAFETY: the slot below the base of a Lua frame holds its closure.
        unsafe { self.base.below(1).get().as_lua_closure().unwrap_unchecked() }
    }

    #[inline(always)]
    pub fn upvalue(self, index: impl Into<usize>) -> Gc<Upvalue> {
        // SAFETY: the type's invariant.
        unsafe { self.closure().upvalue_unchecked(index.into()) }
    }

    /// The table in which an op looks for a global.
    #[inline(always)]
    fn globals(self, upvalue: impl Into<usize>) -> Value {
        if DIALECT.has_environments {
            self.closure().environment.get().into()
        } else {
            self.upvalue(upvalue).slot().get()
        }
    }

    /// The value at the [`Location`] that `word` stands for.
    #[inline(always)]
    pub fn value_at(self, word: impl Into<u32>) -> Value {
        match Location::from_word(word.into()) {
            Location::Register(number) => self.base.above(number.into()).get(),
            Location::Constant(index) => self.listed_constant(index as usize),
            Location::Upvalue(index) => self.upvalue(index).slot().get(),
            Location::Environment => self.closure().environment.get().into(),
        }
    }
}

/// Where an operand is. The ops for rare combinations of operands hold these, and tell the kinds
/// apart as they run.
#[derive(Clone, Copy)]
pub enum Location {
    Register(u8),
    Constant(u32),
    Upvalue(u8),
    /// The table of globals, in a dialect where that is no upvalue.
    Environment,
}

impl Location {
    /// Two bits for the kind, and the index above them.
    pub fn into_word(self) -> u32 {
        match self {
            Self::Register(number) => u32::from(number) << 2,
            Self::Constant(index) => index << 2 | 1,
            Self::Upvalue(index) => u32::from(index) << 2 | 2,
            Self::Environment => 3,
        }
    }

    #[inline(always)]
    fn from_word(word: u32) -> Self {
        match (word & 3, word >> 2) {
            (0, number) => Self::Register(number as u8),
            (1, index) => Self::Constant(index),
            (2, index) => Self::Upvalue(index as u8),
            _ => Self::Environment,
        }
    }
}

impl From<Operand> for Location {
    #[inline(always)]
    fn from(operand: Operand) -> Self {
        match operand {
            Operand::Register(number) => Self::Register(number),
            Operand::Constant(index) => Self::Constant(index.into()),
        }
    }
}

/// Where an op finds one of its operands. As a type, it lets the rare paths of a handler fetch that
/// operand again, so that the common path need not keep it in a register.
pub trait Source {
    fn value(machine: Machine<impl Then>) -> Value;
}

macro_rules! sources {
    ($($name:ident: |$machine:ident| $value:expr;)*) => {$(
        pub struct $name;

        impl Source for $name {
            #[inline(always)]
            fn value($machine: Machine<impl Then>) -> Value {
                $value
            }
        }
    )*};
}

sources! {
    RegisterA: |machine| machine.a().get();
    RegisterB: |machine| machine.b().get();
    RegisterC: |machine| machine.c().get();
    UpvalueA: |machine| machine.upvalue(machine.op().a).slot().get();
    UpvalueB: |machine| machine.upvalue(machine.b_count()).slot().get();
    GlobalsA: |machine| machine.globals(machine.op().a);
    GlobalsB: |machine| machine.globals(machine.b_count());
    Constant: |machine| machine.constant();
    ListedConstantB: |machine| machine.listed_constant(machine.b_count());
    StringKey: |machine| machine.key().into();
    IndexB: |machine| (machine.b_count() as i64).into();
    WideIndex: |machine| (machine.wide() as i64).into();
}
