//! Writing a binary chunk.

use core::ops::ControlFlow;

use super::{FORMAT, HEADER, Lua51, Lua53, Lua54, legacy, tag};
use crate::bytecode::{Chunk, Constant, Function, RewriteFailure, StringId, StringPool};
use crate::memory::Memory;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteFailure {
    OutOfMemory,
    /// A function needs a longer jump or more registers than an older format has.
    TooLarge,
}

/// Gives `chunk` to `out` piece by piece, until that breaks off.
pub fn write(
    memory: &Memory,
    chunk: &Chunk,
    strip: bool,
    out: &mut dyn FnMut(&[u8]) -> ControlFlow<()>,
) -> Result<(), WriteFailure> {
    let strings = &chunk.strings;
    let mut writer = Writer { memory, strings, strip, out: Some(out), buffer: [0; _], length: 0 };
    for (field, _) in HEADER {
        writer.bytes(field);
    }
    if FORMAT != Lua51 {
        writer.bytes(&[chunk.main.upvalues.len() as u8]);
    }
    writer.function(&chunk.main, None)?;
    writer.flush();
    Ok(())
}

type Out<'a> = &'a mut dyn FnMut(&[u8]) -> ControlFlow<()>;

struct Writer<'a, 'm> {
    memory: &'a Memory,
    strings: &'a StringPool<'m>,
    strip: bool,
    /// `None` once it has broken off.
    out: Option<Out<'a>>,
    buffer: [u8; 512],
    length: usize,
}

impl Writer<'_, '_> {
    fn flush(&mut self) {
        let piece = &self.buffer[..core::mem::take(&mut self.length)];
        self.out.take_if(|out| out(piece).is_break());
    }

    fn bytes(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            if self.length == self.buffer.len() {
                self.flush();
            }
            let (piece, rest) = bytes.split_at(bytes.len().min(self.buffer.len() - self.length));
            self.buffer[self.length..][..piece.len()].copy_from_slice(piece);
            self.length += piece.len();
            bytes = rest;
        }
    }

    /// Seven bits a byte, from the top, with the high bit set in the last.
    fn varying(&mut self, value: usize) {
        for position in (1..=value.max(1).ilog2() / 7).rev() {
            self.bytes(&[(value >> (7 * position)) as u8 & 0x7f]);
        }
        self.bytes(&[value as u8 | 0x80]);
    }

    /// A count, a line or a position.
    fn natural(&mut self, value: u32) {
        if FORMAT == Lua54 {
            self.varying(value as usize)
        } else {
            self.bytes(&value.to_ne_bytes())
        }
    }

    fn list<T>(&mut self, items: &[T], mut item: impl FnMut(&mut Self, &T)) {
        self.natural(items.len() as u32);
        items.iter().for_each(|each| item(self, each));
    }

    /// A list that stripping empties.
    fn debug_list<T>(&mut self, items: &[T], item: impl FnMut(&mut Self, &T)) {
        self.list(if self.strip { &[] } else { items }, item);
    }

    fn string(&mut self, id: Option<StringId>) {
        let text = id.map(|id| self.strings.get(id));
        let size = text.map_or(0, |text| text.len() + 1);
        match FORMAT {
            Lua54 => self.varying(size),
            Lua53 if size < u8::MAX.into() => self.bytes(&[size as u8]),
            Lua53 => {
                self.bytes(&[u8::MAX]);
                self.bytes(&size.to_ne_bytes());
            }
            Lua51 => self.bytes(&size.to_ne_bytes()),
        }
        if let Some(text) = text {
            self.bytes(text);
            if FORMAT == Lua51 {
                self.bytes(&[0]);
            }
        }
    }

    fn constant(&mut self, constant: Constant) {
        match constant {
            Constant::Nil => self.bytes(&[tag::NIL]),
            Constant::Boolean(true) if FORMAT == Lua54 => self.bytes(&[tag::TRUE]),
            Constant::Boolean(false) if FORMAT == Lua54 => self.bytes(&[tag::BOOLEAN]),
            Constant::Boolean(value) => self.bytes(&[tag::BOOLEAN, value.into()]),
            Constant::Integer(value) => {
                self.bytes(&[tag::INTEGER]);
                self.bytes(&value.to_ne_bytes());
            }
            Constant::Float(value) => {
                self.bytes(&[tag::FLOAT]);
                self.bytes(&value.to_ne_bytes());
            }
            Constant::String(id) => {
                let is_long = FORMAT != Lua51 && !self.strings.is_short(id);
                self.bytes(&[if is_long { tag::LONG_STRING } else { tag::STRING }]);
                self.string(Some(id));
            }
        }
    }

    fn function(
        &mut self,
        function: &Function,
        inherited: Option<StringId>,
    ) -> Result<(), WriteFailure> {
        let source = function.source.or(inherited);
        self.string(source.filter(|_| !self.strip && source != inherited));
        let lowered;
        let (stored, varargs) = if FORMAT == Lua54 {
            (function, function.is_vararg.into())
        } else {
            lowered = legacy::lower(self.memory, function).map_err(|failure| match failure {
                RewriteFailure::OutOfMemory => WriteFailure::OutOfMemory,
                RewriteFailure::Impossible => WriteFailure::TooLarge,
            })?;
            (&lowered.function, lowered.varargs.0)
        };
        self.code(stored, varargs);
        self.natural(function.children.len() as u32);
        function.children.iter().try_for_each(|child| self.function(child, source))?;
        self.debug_information(stored);
        Ok(())
    }

    #[inline(never)]
    fn code(&mut self, function: &Function, varargs: u8) {
        self.natural(function.first_line);
        self.natural(function.last_line);
        if FORMAT == Lua51 {
            self.bytes(&[function.upvalues.len() as u8]);
        }
        self.bytes(&[function.parameters, varargs, function.frame_size]);
        self.list(&function.code, |writer, instruction| writer.bytes(&instruction.0.to_ne_bytes()));
        self.list(&function.constants, |writer, &constant| writer.constant(constant));
        if FORMAT != Lua51 {
            self.list(&function.upvalues, |writer, upvalue| {
                let fields = [upvalue.in_stack.into(), upvalue.index, upvalue.kind as u8];
                writer.bytes(if FORMAT == Lua54 { &fields } else { &fields[..2] });
            });
        }
    }

    #[inline(never)]
    fn debug_information(&mut self, function: &Function) {
        if FORMAT == Lua54 {
            self.debug_list(&function.lines.deltas, |writer, &delta| writer.bytes(&[delta as u8]));
            self.debug_list(&function.lines.anchors, |writer, anchor| {
                writer.natural(anchor.pc);
                writer.natural(anchor.line);
            });
        } else {
            let mut lines = function.lines.iter(function.first_line);
            self.debug_list(&function.lines.deltas, |writer, _| {
                writer.natural(lines.next().unwrap_or(0));
            });
        }
        self.debug_list(&function.locals, |writer, local| {
            writer.string(Some(local.name));
            writer.natural(local.start_pc);
            writer.natural(local.end_pc);
        });
        // Lua 5.1 has no way to leave out one name.
        let is_nameless = FORMAT == Lua51 && function.upvalues.iter().any(|it| it.name.is_none());
        let named = if is_nameless { &[] } else { &*function.upvalues };
        self.debug_list(named, |writer, upvalue| writer.string(upvalue.name));
    }
}
