//! The constants of the open functions.
//!
//! Each value remembers only the index that it was last given, in whichever function. So a value
//! that an inner function has used in the meantime may be listed again, as `luac` lists it.

use super::{Compiler, Result, SYNTAX};
use crate::bytecode::{Constant, StringId};

impl Compiler<'_, '_> {
    /// The index of a string among the current function's constants.
    #[inline]
    pub fn string_constant(&mut self, id: StringId) -> Result<u32> {
        let last = self.lexer.uses(id).constant;
        let index = self.reuse_or_add(last, Constant::String(id))?;
        self.lexer.uses(id).constant = index;
        Ok(index)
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

    /// Equality will do for floats, since no constant is NaN or a negative zero.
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
        Ok(index as u32)
    }
}
