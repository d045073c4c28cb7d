//! Writing a binary chunk.
//!
//! The writer takes no memory and owns nothing, so its output may leave by a jump at any time.

use core::ops::ControlFlow;

use super::{
    ALIGNMENT, Dumpable, FORMAT, HEADER, IS_SOURCE_FIRST, LAST_BYTE, Lua51, Lua52, Lua53, Lua54,
    Lua55, STORES_FINAL_ZERO, VARIABLE_KINDS, companions, tag, varargs_byte,
};
use crate::bytecode::{Constant, LineAnchor, LineCursor, MAX_SHORT_STRING};
use crate::sys::stack;

/// Takes the next piece of a chunk, and says whether it wants more.
pub type Output<'a> = &'a mut dyn FnMut(&[u8]) -> ControlFlow<()>;

/// The writer's memory, in a format that stores each string once. It gets a string and an unused
/// number, and gives the number that it first got with an equal string. It may break off.
pub type Numbering<'a, Text> = &'a mut dyn FnMut(Text, usize) -> ControlFlow<(), usize>;

/// Gives the chunk of `main` to `output` piece by piece, until that breaks off. No piece is empty.
pub fn write<F: Dumpable>(
    main: &F,
    strip: bool,
    numbering: Numbering<F::Text>,
    output: Output,
) -> ControlFlow<()> {
    let mut writer = Writer::<F> {
        strip,
        output,
        numbering,
        next_number: 1,
        flushed: 0,
        buffer: [0; _],
        length: 0,
    };
    HEADER.iter().try_for_each(|(field, _)| writer.bytes(field))?;
    if FORMAT >= Lua53 {
        writer.array([main.upvalues().len() as u8])?;
    }
    writer.function(main, None)?;
    writer.flush()
}

/// Whether the native stack has room to [`write`] `main`, as far as the system tells.
pub fn fits_on_stack<F: Dumpable>(main: &F) -> bool {
    const FOR_OUTPUT: usize = 8 << 10;
    const BYTES_PER_LEVEL: usize = 128;
    fn nests_within<F: Dumpable>(function: &F, levels: usize) -> bool {
        (0..function.child_count())
            .all(|index| levels > 0 && nests_within(&function.child(index), levels - 1))
    }
    stack::room().is_none_or(|room| {
        nests_within(main, room.free.saturating_sub(FOR_OUTPUT) / BYTES_PER_LEVEL)
    })
}

struct Writer<'a, 'n, F: Dumpable> {
    strip: bool,
    output: Output<'a>,
    numbering: Numbering<'n, F::Text>,
    next_number: usize,
    /// How many bytes the output has had.
    flushed: usize,
    buffer: [u8; 512],
    length: usize,
}

impl<F: Dumpable> Writer<'_, '_, F> {
    #[inline(never)]
    fn flush(&mut self) -> ControlFlow<()> {
        match core::mem::take(&mut self.length) {
            0 => ControlFlow::Continue(()),
            length => {
                self.flushed += length;
                (self.output)(&self.buffer[..length])
            }
        }
    }

    #[inline(always)]
    fn bytes(&mut self, bytes: &[u8]) -> ControlFlow<()> {
        if bytes.len() > self.buffer.len() - self.length {
            self.flush()?;
            if bytes.len() > self.buffer.len() {
                self.flushed += bytes.len();
                return (self.output)(bytes);
            }
        }
        self.buffer[self.length..][..bytes.len()].copy_from_slice(bytes);
        self.length += bytes.len();
        ControlFlow::Continue(())
    }

    #[inline]
    fn array<const N: usize>(&mut self, bytes: [u8; N]) -> ControlFlow<()> {
        self.bytes(&bytes)
    }

    /// Seven bits a byte, from the top. The high bit tells the last byte from the others.
    #[inline(always)]
    fn variable_length_integer(&mut self, value: usize) -> ControlFlow<()> {
        if value > 0x7f {
            self.leading_groups(value)?;
        }
        self.array([value as u8 & 0x7f | LAST_BYTE])
    }

    /// All bytes but the last of an integer that needs several.
    #[inline(never)]
    fn leading_groups(&mut self, value: usize) -> ControlFlow<()> {
        for position in (1..=value.ilog2() / 7).rev() {
            self.array([(value >> (7 * position)) as u8 & 0x7f | LAST_BYTE ^ 0x80])?;
        }
        ControlFlow::Continue(())
    }

    /// A count, a line or a position.
    #[inline]
    fn unsigned(&mut self, value: u32) -> ControlFlow<()> {
        if FORMAT >= Lua54 {
            self.variable_length_integer(value as usize)
        } else {
            self.array(value.to_ne_bytes())
        }
    }

    fn list<T>(
        &mut self,
        mut items: impl ExactSizeIterator<Item = T>,
        mut item: impl FnMut(&mut Self, T) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        self.unsigned(items.len() as u32)?;
        items.try_for_each(|each| item(self, each))
    }

    /// A list whose items take `N` bytes each. They are converted a bufferful at a time.
    #[inline(always)]
    fn packed_list<T: Copy, const N: usize>(
        &mut self,
        mut items: &[T],
        mut convert: impl FnMut(T) -> [u8; N],
    ) -> ControlFlow<()> {
        self.unsigned(items.len() as u32)?;
        if FORMAT == Lua55 && N >= ALIGNMENT && !items.is_empty() {
            self.bytes(&[0; ALIGNMENT][..(self.flushed + self.length).wrapping_neg() % ALIGNMENT])?;
        }
        loop {
            let room = self.buffer[self.length..].as_chunks_mut().0;
            let count = room.len().min(items.len());
            room.iter_mut().zip(items).for_each(|(bytes, &item)| *bytes = convert(item));
            (self.length, items) = (self.length + count * N, &items[count..]);
            if items.is_empty() {
                return ControlFlow::Continue(());
            }
            self.flush()?;
        }
    }

    /// A list of debug information, which is written as empty when stripping.
    fn debug_list<T>(
        &mut self,
        items: impl ExactSizeIterator<Item = T>,
        item: impl FnMut(&mut Self, T) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        if self.strip { self.unsigned(0) } else { self.list(items, item) }
    }

    #[inline(never)]
    fn string(&mut self, text: Option<F::Text>) -> ControlFlow<()> {
        if FORMAT == Lua55 {
            let number = match text {
                Some(text) => (self.numbering)(text, self.next_number)?,
                None => 0,
            };
            if number != self.next_number {
                self.array([0])?;
                return self.variable_length_integer(number);
            }
            self.next_number += 1;
        }
        let text = text.as_ref().map(AsRef::as_ref);
        let size = text.map_or(0, |text| text.len() + 1);
        match FORMAT {
            Lua54 | Lua55 => self.variable_length_integer(size)?,
            Lua53 if size < u8::MAX.into() => self.array([size as u8])?,
            Lua53 => {
                self.array([u8::MAX])?;
                self.array(size.to_ne_bytes())?;
            }
            Lua51 | Lua52 => self.array(size.to_ne_bytes())?,
        }
        let Some(text) = text else { return ControlFlow::Continue(()) };
        self.bytes(text)?;
        if STORES_FINAL_ZERO { self.array([0]) } else { ControlFlow::Continue(()) }
    }

    fn constant(&mut self, constant: Constant<F::Text>) -> ControlFlow<()> {
        match constant {
            Constant::Nil => self.array([tag::NIL]),
            Constant::Boolean(true) if FORMAT >= Lua54 => self.array([tag::TRUE]),
            Constant::Boolean(false) if FORMAT >= Lua54 => self.array([tag::BOOLEAN]),
            Constant::Boolean(value) => self.array([tag::BOOLEAN, value.into()]),
            Constant::Integer(value) if FORMAT == Lua55 => {
                self.array([tag::INTEGER])?;
                self.variable_length_integer((value << 1 ^ value >> 63) as usize)
            }
            Constant::Integer(value) => {
                self.array([tag::INTEGER])?;
                self.array(value.to_ne_bytes())
            }
            Constant::Float(value) => {
                self.array([tag::FLOAT])?;
                self.array(value.to_ne_bytes())
            }
            Constant::String(text) => {
                let is_long = FORMAT >= Lua53 && text.as_ref().len() > MAX_SHORT_STRING;
                self.array([if is_long { tag::LONG_STRING } else { tag::STRING }])?;
                self.string(Some(text))
            }
        }
    }

    fn upvalues(&mut self, function: &F) -> ControlFlow<()> {
        self.list(function.upvalues(), |writer, upvalue| {
            let kind = VARIABLE_KINDS.iter().position(|&kind| kind == upvalue.kind).unwrap_or(0);
            let fields = [upvalue.in_stack.into(), upvalue.index, kind as u8];
            writer.bytes(if FORMAT >= Lua54 { &fields } else { &fields[..2] })
        })
    }

    /// This frame is on the native stack once for each level of nesting, so it does little else.
    fn function(&mut self, function: &F, inherited: Option<F::Text>) -> ControlFlow<()> {
        self.before_children(function, inherited)?;
        let source = function.source().or(inherited);
        for index in 0..function.child_count() {
            self.function(&function.child(index), source)?;
        }
        self.after_children(function, source)
    }

    #[inline(never)]
    fn before_children(&mut self, function: &F, inherited: Option<F::Text>) -> ControlFlow<()> {
        if IS_SOURCE_FIRST {
            // A name may be the whole text of the chunk, so comparing its bytes would be quadratic.
            let is_new = |source: &F::Text| {
                !inherited.is_some_and(|it| core::ptr::eq(it.as_ref(), source.as_ref()))
            };
            self.string(function.source().filter(|source| !self.strip && is_new(source)))?;
        }
        let outline = function.outline();
        self.unsigned(outline.first_line)?;
        self.unsigned(outline.last_line)?;
        if FORMAT == Lua51 {
            self.array([function.upvalues().len() as u8])?;
        }
        self.array([outline.parameters, varargs_byte(outline.varargs), outline.frame_size])?;
        if FORMAT == Lua51 && companions::occur_in(outline.code) {
            self.packed_list(outline.code, |word| companions::unmarked(word).0.to_ne_bytes())?;
        } else {
            self.packed_list(outline.code, |word| word.0.to_ne_bytes())?;
        }
        self.list(function.constants(), Self::constant)?;
        if FORMAT >= Lua53 {
            self.upvalues(function)?;
        }
        self.unsigned(function.child_count() as u32)
    }

    #[inline(always)]
    fn lines(&mut self, function: &F) -> ControlFlow<()> {
        let outline = function.outline();
        let (deltas, anchors) = if self.strip {
            (&[][..], &[][..])
        } else {
            (outline.line_deltas, outline.line_anchors)
        };
        if FORMAT < Lua54 {
            let mut cursor = LineCursor::new(outline.first_line, anchors);
            return self.packed_list(deltas, move |delta| cursor.advance(delta).to_ne_bytes());
        }
        self.packed_list(deltas, i8::to_ne_bytes)?;
        if FORMAT == Lua55 {
            return self.packed_list(anchors, |LineAnchor { pc, line }| {
                let halves = [pc, line].map(u32::to_ne_bytes);
                core::array::from_fn::<u8, 8, _>(|index| halves.as_flattened()[index])
            });
        }
        self.list(anchors.iter(), |writer, anchor| {
            writer.unsigned(anchor.pc)?;
            writer.unsigned(anchor.line)
        })
    }

    #[inline(never)]
    fn after_children(&mut self, function: &F, source: Option<F::Text>) -> ControlFlow<()> {
        if FORMAT == Lua52 {
            self.upvalues(function)?;
        }
        if !IS_SOURCE_FIRST {
            self.string(source.filter(|_| !self.strip))?;
        }
        self.lines(function)?;
        self.debug_list(function.locals(), |writer, local| {
            writer.string(Some(local.name))?;
            writer.unsigned(local.start_pc)?;
            writer.unsigned(local.end_pc)
        })?;
        // Lua 5.1 has no way to leave out one name.
        if FORMAT == Lua51 && function.upvalues().any(|upvalue| upvalue.name.is_none()) {
            return self.unsigned(0);
        }
        self.debug_list(function.upvalues(), |writer, upvalue| writer.string(upvalue.name))
    }
}
