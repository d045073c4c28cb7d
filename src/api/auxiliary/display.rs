//! Values as text, and the metamethods that the auxiliary library calls.

#![forbid(unsafe_code)]

use core::ffi::c_void;

use crate::api::{Buffer, Event, Gc, Lua, LuaString, Result, Type, Value, Wanted};
use crate::dialect::DIALECT;
use crate::number::Text;
use crate::sys::{CONVENTIONS, bytes};
use crate::text::Message;

/// A pointer, as `%p` shows it.
pub struct Address(pub *const c_void);

impl Message for Address {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        let address = self.0.addr();
        let digits: [u8; 16] =
            core::array::from_fn(|index| b"0123456789abcdef"[address >> (60 - 4 * index) & 15]);
        match (CONVENTIONS.null_pointer, address.checked_ilog2()) {
            (None, _) => out(&digits),
            (Some(null), None) => null.write(out),
            (Some(_), Some(highest_bit)) => {
                ("0x", &digits[15 - highest_bit as usize / 4..]).write(out)
            }
        }
    }
}

/// `text` with every `pattern`, taken as plain text, replaced: `luaL_gsub`.
#[derive(Clone, Copy)]
pub struct Replaced<'a, R> {
    pub text: &'a [u8],
    pub pattern: &'a [u8],
    pub replacement: R,
}

impl<R: Message> Message for Replaced<'_, R> {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        let mut rest = self.text;
        while !self.pattern.is_empty()
            && let Some(offset) = bytes::find(rest, self.pattern)
        {
            (&rest[..offset], &self.replacement).write(out);
            rest = &rest[offset + self.pattern.len()..];
        }
        out(rest);
    }
}

impl Lua {
    /// As [`Lua::push_message`], which would search a long text twice.
    pub fn push_replaced(self, replaced: Replaced<&[u8]>) -> Result<Gc<LuaString>> {
        let mut out = Buffer::new(self);
        out.append(replaced)?;
        out.finish()?;
        Ok(self.get(-1).as_string().expect("a buffer ends as a string"))
    }
}

impl Buffer {
    pub fn append(&mut self, message: impl Message) -> Result<()> {
        self.append_pieces(&message)
    }

    #[inline(never)]
    fn append_pieces(&mut self, message: &dyn Message) -> Result<()> {
        let mut outcome = Ok(());
        message.write(&mut |piece| outcome = outcome.and_then(|()| self.extend(piece)));
        outcome
    }
}

impl Lua {
    /// Pushes the result of `value`'s `__tostring`, if it has one.
    #[inline]
    pub fn push_custom_display(mut self, value: Value) -> Result<bool> {
        let Some(method) = self.metamethod(value, Event::ToString) else { return Ok(false) };
        method.push();
        self.push(value);
        self.call(1, Wanted::exactly(1))?;
        Ok(true)
    }

    /// `luaL_tolstring`: pushes the text of `value`.
    pub fn push_display(self, value: Value) -> Result<Gc<LuaString>> {
        if self.push_custom_display(value)? {
            return self
                .to_string(-1)?
                .ok_or_else(|| self.error("'__tostring' must return a string"));
        }
        if let Some(string) = value.as_string() {
            self.push(string);
            return Ok(string);
        }
        match (value.as_number(), value.type_of()) {
            (Some(number), _) => self.push_bytes(Text::of(number).as_bytes()),
            (_, Type::Nil) => self.push_bytes(b"nil"),
            (_, Type::Boolean) => {
                self.push_bytes(if value.is_truthy() { b"true" } else { b"false" })
            }
            (_, kind) => {
                let (name, address) = (self.push_custom_type_name(value), Address(value.address()));
                match name {
                    Some(name) => {
                        self.push_message((name, ": ", address)).inspect(|_| self.replace(-2))
                    }
                    None => self.push_message((kind.name(), ": ", address)),
                }
            }
        }
    }

    /// `luaL_len`
    pub fn length_of(mut self, value: Value) -> Result<i64> {
        self.push_length(value)?;
        let expected = if DIALECT.has_integers { "an integer" } else { "a number" };
        self.pop().to_integer().ok_or_else(|| self.error(("object length is not ", expected)))
    }
}
