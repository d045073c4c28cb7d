//! Indexing: choosing the operands by which an instruction names a table and a key.

use super::value::{Key, Place, Table, Value};
use super::{Compiler, Result};
use crate::bytecode::{Constant, IS_LEGACY, Instruction, Opcode, Operand, StringId};
use crate::dialect::{Lua55, before, since};

/// Whether some instruction indexes an upvalue without loading it first.
const INDEXES_UPVALUES: bool = Opcode::GetUpvalueField.exists() || Opcode::GetUpvalueTable.exists();

impl Compiler<'_, '_> {
    /// Keeps a value that is to be indexed safe while its key is parsed.
    #[inline]
    pub fn hold_table(&mut self, table: &Value) -> Result<Table> {
        match *table {
            Value::Variable(Place::Upvalue(index)) if INDEXES_UPVALUES => Ok(Table::Upvalue(index)),
            Value::Variable(Place::Varargs { .. }) => Ok(Table::Varargs(self.function.parameters)),
            _ => self.hold(table).map(Table::Register),
        }
    }

    /// Does to a key what must be done before its closing bracket.
    pub fn finish_key(&mut self, key: &mut Value) -> Result<()> {
        match key {
            Value::Choice { .. } => self.compute_now(key),
            Value::Comparison { .. } if !IS_LEGACY => self.compute_now(key),
            _ => self.make_single(key),
        }
    }

    /// `table.name`
    #[inline]
    pub fn named_element(&mut self, table: Table, name: StringId) -> Result<Place> {
        match self.string_constant(name)?.try_into() {
            Ok(index) if IS_LEGACY => Ok(Place::Element { table, key: Key::Constant(index) }),
            Ok(index) if self.lexer.strings.is_short(name) && !table.is_varargs() => {
                Ok(Place::Element { table, key: Key::Field(index) })
            }
            _ => self.general_element(table, &Value::Literal(Constant::String(name))),
        }
    }

    /// `table[key]`
    #[inline(never)]
    pub fn element(&mut self, table: Table, key: &Value) -> Result<Place> {
        match *key {
            Value::Literal(Constant::String(name)) => self.named_element(table, name),
            _ => self.general_element(table, key),
        }
    }

    /// An element whose key is no field.
    #[inline(never)]
    fn general_element(&mut self, table: Table, key: &Value) -> Result<Place> {
        if IS_LEGACY {
            return Ok(Place::Element { table, key: self.operand(key)?.into() });
        }
        // Only a field can be taken straight from an upvalue. For any other key the table is loaded
        // after the code of the key, unless that is a literal.
        let (table, key) = match (table, key) {
            (Table::Varargs(_), _) => {
                return Ok(Place::Element { table, key: Key::Register(self.hold(key)?) });
            }
            (Table::Register(table), _) => (table, self.index_or_register(key)?),
            (Table::Upvalue(index), Value::Literal(_)) => {
                (self.push_upvalue(index)?, self.index_or_register(key)?)
            }
            (Table::Upvalue(index), Value::Operation { .. } | Value::Arithmetic { .. }) => {
                // The table still gets the lower register.
                let table = self.take_registers(1)?;
                let key = self.push(key)?;
                self.emit_abc(Opcode::GetUpvalue, table, index, 0)?;
                (table, Key::Register(key))
            }
            (Table::Upvalue(index), _) => {
                let key = self.hold(key)?;
                (self.push_upvalue(index)?, Key::Register(key))
            }
        };
        Ok(Place::Element { table: Table::Register(table), key })
    }

    fn index_or_register(&mut self, key: &Value) -> Result<Key> {
        match *key {
            Value::Literal(Constant::Integer(index @ 0..=255)) => Ok(Key::Index(index as u8)),
            _ => self.hold(key).map(Key::Register),
        }
    }

    fn push_upvalue(&mut self, index: u8) -> Result<u8> {
        self.push(&Value::Variable(Place::Upvalue(index)))
    }

    /// Takes the temporaries that `place` is made of, so that it lasts until it is assigned to.
    pub fn hold_place(&mut self, place: Place) {
        let Place::Element { table, key } = place else { return };
        let free = &mut self.function.free_register;
        if let Table::Register(register) = table {
            *free = (*free).max(register + 1);
        }
        if let Key::Register(register) = key {
            *free = (*free).max(register + 1);
        }
    }

    /// Pushes the method `name` of `object` and then the object, and returns the method's register.
    #[inline(never)]
    pub fn push_method(&mut self, object: &Value, name: StringId) -> Result<u8> {
        self.saw_string(name)?;
        let base = self.function.free_register;
        let object = self.hold(object)?;
        self.free_from(base);
        self.take_registers(2)?;
        let name_literal = Value::Literal(Constant::String(name));
        let key = if since(Lua55) && !self.lexer.strings.is_short(name) {
            Operand::Register(self.push(&name_literal)?)
        } else {
            self.operand(&name_literal)?
        };
        self.free_from(base + 2);
        let lookup = match key {
            _ if before(Lua55) => {
                Instruction::with_operands(Opcode::GetMethod, base, Operand::Register(object), key)
            }
            Operand::Constant(key) => Instruction::abc(Opcode::GetMethod, base, object, key),
            // Lua 5.5 has the instruction only for a key that is a short constant.
            Operand::Register(key) => {
                self.emit_abc(Opcode::Move, base + 1, object, 0)?;
                Instruction::abc(Opcode::GetTable, base, object, key)
            }
        };
        self.emit(lookup).map(|()| base)
    }
}
