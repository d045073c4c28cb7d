//! The constants of the open functions.
//!
//! Each value remembers only the index that it was last given, in whichever function. So a value
//! that an inner function has used in the meantime may be listed again, as `luac` lists it. Before
//! Lua 5.3 each is listed once, so there a function that ends gives back the indices that it displaced.

use super::{Compiler, Result, SYNTAX};
use crate::bytecode::{Constant, StringId};
use crate::dialect::{Lua53, Lua54, before};

impl Compiler<'_, '_> {
    /// The index of a string among the current function's constants.
    #[inline]
    pub fn string_constant(&mut self, id: StringId) -> Result<u32> {
        let last = self.lexer.uses(id).constant;
        let index = self.reuse_or_add(last, Constant::String(id))?;
        self.lexer.uses(id).constant = index;
        Ok(index)
    }

    /// Before Lua 5.4 a string is listed as soon as it has been read, even if it is never loaded.
    #[inline]
    pub fn saw_string(&mut self, id: StringId) -> Result<()> {
        if before(Lua54) { self.string_constant(id).map(drop) } else { Ok(()) }
    }

    /// The index of `value` among the current function's constants.
    pub fn constant(&mut self, value: Constant) -> Result<u32> {
        if let Constant::String(id) = value {
            return self.string_constant(id);
        }
        let last = *self.last_indices.entry(value)?;
        let index = self.reuse_or_add(last, value)?;
        if index != last {
            *self.last_indices.entry(value)? = index;
        }
        Ok(index)
    }

    /// Gives each constant of the function that is ending the index that it had before that began.
    pub fn restore_constant_indices(&mut self) -> Result<()> {
        let first = self.function.first_constant;
        for (&value, &index) in self.constants.iter().zip(self.displaced_indices.iter()).skip(first)
        {
            match value {
                Constant::String(id) => self.lexer.uses(id).constant = index,
                _ => *self.last_indices.entry(value)? = index,
            }
        }
        self.displaced_indices.truncate(first);
        Ok(())
    }

    /// The index `last` if that still holds `value`, or else a new one.
    ///
    /// No constant is NaN. Only Lua 5.1 folds to a negative zero, and there the first zero of either
    /// sign stands for both.
    #[inline(always)]
    fn reuse_or_add(&mut self, last: u32, value: Constant) -> Result<u32> {
        let own = &self.constants[self.function.first_constant..];
        if own.get(last as usize) == Some(&value) {
            return Ok(last);
        }
        let index = own.len();
        if index >= SYNTAX.max_constants {
            return Err(self.table_full("constants", index, "constant table overflow"));
        }
        self.constants.push(value)?;
        if before(Lua53) {
            self.displaced_indices.push(last)?;
        }
        Ok(index as u32)
    }
}
