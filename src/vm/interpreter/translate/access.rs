//! The ops for reading and writing tables, chosen by where the table is and what the key is.

use super::{Code, Location, Translator, op};
use crate::bytecode::Operand;
use crate::object::{Op, Register, Tag, Value};

/// A key, by the ops that can take it.
#[derive(Clone, Copy)]
enum Key {
    Register(u8),
    Index(i64),
    ShortString(Value),
    Other,
}

/// The field of an op that names its table.
fn field_for(table: Location) -> u16 {
    match table {
        Location::Register(register) => Register::numbered(register.into()).0,
        Location::Upvalue(index) => index.into(),
        Location::Constant(_) | Location::Environment => 0,
    }
}

fn choose<T>(table: Location, for_register: T, for_others: T) -> T {
    if matches!(table, Location::Register(_)) { for_register } else { for_others }
}

/// `R[to] = table[index]`
#[inline(always)]
pub fn read_index(to: u8, table: Location, index: i64) -> Op {
    let code = choose(table, Code::GetIndex, Code::GetUpvalueIndex);
    op(code).register_a(to).number_b(field_for(table)).wide(index as u64)
}

impl Translator<'_> {
    #[inline(always)]
    fn classify(&self, table: Location, key: Location) -> Key {
        match key {
            Location::Register(register) => Key::Register(register),
            Location::Constant(index) => match self.constant(index) {
                key if key.tag() == Tag::ShortString => Key::ShortString(key),
                _ if matches!(table, Location::Environment) => Key::Other,
                // A metamethod must get the very constant, so -0 is no index.
                key => key
                    .as_index()
                    .filter(|&index| Value::from(index).payload() == key.payload())
                    .map_or(Key::Other, Key::Index),
            },
            Location::Upvalue(_) | Location::Environment => Key::Other,
        }
    }

    /// `R[to] = table[key]`
    #[inline(always)]
    pub(super) fn read(&self, to: u8, table: Location, key: Location) -> Op {
        let from_table = |for_register, for_others| {
            op(choose(table, for_register, for_others)).register_a(to).number_b(field_for(table))
        };
        match self.classify(table, key) {
            Key::Register(key) => from_table(Code::GetTable, Code::GetUpvalueTable).register_c(key),
            Key::Index(index) => read_index(to, table, index),
            Key::ShortString(key) => from_table(Code::GetField, Code::GetGlobal).key(key),
            Key::Other => op(Code::GetAny).register_a(to).locations(table, key),
        }
    }

    #[inline(always)]
    pub(super) fn read_method(&self, to: u8, object: u8, key: Location) -> Op {
        let table = Location::Register(object);
        match self.classify(table, key) {
            Key::ShortString(key) => op(Code::GetMethod).register_a(to).register_b(object).key(key),
            _ => op(Code::GetAnyMethod).register_a(to).locations(table, key),
        }
    }

    /// A store that has the value in the register `c`, or else as its constant.
    #[inline(always)]
    fn store(&self, [from_register, from_constant]: [Code; 2], value: Operand) -> Op {
        match value {
            Operand::Register(value) => op(from_register).register_c(value),
            Operand::Constant(index) => op(from_constant).constant(self.constant(index)),
        }
    }

    /// `table[index] = value`
    #[inline(always)]
    pub(super) fn write_index(&self, table: Location, index: u16, value: Operand) -> Op {
        use Code::*;
        let in_upvalue = [SetUpvalueIndex, SetUpvalueIndexToConstant];
        let codes = choose(table, [SetIndex, SetIndexToConstant], in_upvalue);
        self.store(codes, value).number_a(field_for(table)).number_b(index)
    }

    /// `table[key] = value`
    #[inline(always)]
    pub(super) fn write(&self, table: Location, key: Location, value: Operand) -> Op {
        use Code::*;
        match self.classify(table, key) {
            Key::Register(key) => {
                let in_upvalue = [SetUpvalueTable, SetUpvalueTableToConstant];
                let codes = choose(table, [SetTable, SetTableToConstant], in_upvalue);
                self.store(codes, value).number_a(field_for(table)).register_b(key)
            }
            Key::Index(index @ 0..=0xffff) => self.write_index(table, index as u16, value),
            Key::ShortString(key) => {
                let store = match value {
                    Operand::Register(value) => {
                        op(choose(table, SetField, SetGlobal)).register_b(value)
                    }
                    Operand::Constant(index) => {
                        op(choose(table, SetFieldToConstant, SetGlobalToConstant)).number_b(index)
                    }
                };
                store.number_a(field_for(table)).key(key)
            }
            Key::Index(_) | Key::Other => {
                op(SetAny).locations(table, key).number_b(Location::from(value).into_word() as u16)
            }
        }
    }
}
