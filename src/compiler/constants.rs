//! The constants of the open functions.
//!
//! Each value remembers only the index that it was last given, in whichever function. So a value
//! that an inner function has used in the meantime may be listed again, as the `luac` of Lua 5.3 and 5.4
//! lists it. Elsewhere each is listed once, and a function that ends gives back the indices that it displaced.

use super::{Compiler, Result, SYNTAX};
use crate::bytecode::{Constant, StringId};
use crate::dialect::{DIALECT, Lua52, Lua53, Lua54, Lua55, before, since};
use crate::number::float_to_integer;

pub const ARE_LISTED_ONCE: bool = before(Lua53) || since(Lua55);

/// Lua 5.5 lists a float anew at each use, if the next greater one is whole.
fn is_never_shared(value: Constant) -> bool {
    since(Lua55)
        && matches!(value, Constant::Float(float)
            if float != 0.0 && float_to_integer(float * (1.0 + f64::EPSILON)).is_some())
}

/// Only Lua 5.1 and 5.2 fold to a negative zero, and in 5.1 the first zero stands for both.
#[inline(always)]
fn is_same(listed: Constant, value: Constant) -> bool {
    let is_negative = |it| matches!(it, Constant::Float(float) if f64::is_sign_negative(float));
    listed == value && (DIALECT.version != Lua52 || is_negative(listed) == is_negative(value))
}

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
        if index != last && !is_never_shared(value) {
            *self.last_indices.entry(value)? = index;
        }
        Ok(index)
    }

    /// Gives each constant of the function that is ending the index that it had before that began.
    pub fn restore_constant_indices(&mut self) -> Result<()> {
        let first = self.function.first_constant;
        let own = self.constants[first..].iter().zip(&self.displaced_indices[first..]);
        for (&value, &index) in own.rev() {
            match value {
                Constant::String(id) => self.lexer.uses(id).constant = index,
                _ => *self.last_indices.entry(value)? = index,
            }
        }
        self.displaced_indices.truncate(first);
        Ok(())
    }

    /// The index `last` if that still holds `value`, or else a new one. A NaN is always new.
    #[inline(always)]
    fn reuse_or_add(&mut self, last: u32, value: Constant) -> Result<u32> {
        let own = &self.constants[self.function.first_constant..];
        if own.get(last as usize).is_some_and(|&listed| is_same(listed, value)) {
            return Ok(last);
        }
        let index = own.len();
        if index >= SYNTAX.max_constants {
            return Err(self.table_full("constants", index, "constant table overflow"));
        }
        self.constants.push(value)?;
        if ARE_LISTED_ONCE {
            self.displaced_indices.push(last)?;
        }
        Ok(index as u32)
    }
}
