//! Reading a binary chunk that may be damaged or hostile.
//!
//! The input keeps all of the chunk, and its strings stay there until they are linked.
//!
//! No count is trusted: beyond a fixed amount, memory is taken only as the items arrive. The host's
//! reader function may itself load a chunk, and so on, so native frames must be small: nothing here
//! recurses, and the [`Reader`] lies in the heap.

use core::mem::replace;

use super::{
    ALIGNMENT, FORMAT, HEADER, IS_SOURCE_FIRST, LAST_BYTE, Lua51, Lua52, Lua53, Lua54, Lua55,
    SIGNATURE, STORES_FINAL_ZERO, VARIABLE_KINDS, companions, tag, varargs_of_byte,
};
use crate::bytecode::{
    Chunk, Constant, Failure, Function, Input, Instruction, LineAnchor, Lines, Local, Opcode,
    StringId, StringPool, Upvalue, VariableKind, verify,
};
use crate::memory::{Boxed, Memory, OutOfMemory, Vector};
use crate::text::{Message, until_zero};

/// How deeply functions may nest: a little more than any compiler allows.
const MAX_DEPTH: usize = 210;

/// The most items of a list that get room before they have arrived.
const TRUSTED_COUNT: usize = 1024;

/// How much is taken from the source at a time. All of it is kept, so small pieces would save nothing.
const PIECE_SIZE: usize = 1 << 20;

/// About how much of a usual chunk there is for each of its strings.
const BYTES_FOR_EACH_STRING: usize = 24;

/// Reading has failed, for the reason in [`Reader::failure`].
struct Stop;

type Result<T> = core::result::Result<T, Stop>;

impl From<OutOfMemory> for Stop {
    fn from(_: OutOfMemory) -> Self {
        Self
    }
}

type Outcome<'m> = core::result::Result<Boxed<'m, Chunk<'m>>, Failure<'m>>;

/// Reads and verifies a chunk, from its signature on.
#[inline(never)]
pub fn read<'m>(memory: &'m Memory, input: Input<'m, '_>, chunk_name: &[u8]) -> Outcome<'m> {
    let mut reader = Boxed::new(memory, || Reader::new(memory, input, chunk_name))?;
    let outcome = reader.chunk();
    reader.finish(outcome)
}

/// Reads a chunk to list it, not to run it. Its code is left as it is, and is not verified.
pub fn read_as_stored<'m>(memory: &'m Memory, input: Input<'m, '_>) -> Outcome<'m> {
    let mut reader = Reader { prepares_code: false, ..Reader::new(memory, input, b"?") };
    let outcome = reader.chunk();
    reader.finish(outcome)
}

/// Where a `break` leaves a captured variable, the `luac` of Lua 5.4.4 ends a generic loop with a
/// `Close` that stops short of the closing value. This writes what later releases do.
fn close_whole_loops(code: &mut [Instruction]) {
    if !Opcode::IteratorLoop.occurs_in(code) {
        return;
    }
    for pc in 1..code.len() {
        if code[pc - 1].is(Opcode::IteratorLoop) && code[pc].is(Opcode::Close) {
            code[pc] = code[pc].with_a(code[pc].a().min(code[pc - 1].a()));
        }
    }
}

struct Reader<'m, 's, 'n> {
    memory: &'m Memory,
    input: Input<'m, 's>,
    name: &'n [u8],
    strings: StringPool<'m>,
    /// The strings so far, where a chunk refers to them by number.
    numbered: Vector<'m, StringId>,
    /// Whether code is converted for the VM and verified, or else left as the chunk has it.
    prepares_code: bool,
    /// The functions whose ends have not been reached, the innermost last.
    open: Vector<'m, OpenFunction<'m>>,
    /// The main function, once it has been read to its end.
    main: Function<'m>,
    failure: Failure<'m>,
}

struct OpenFunction<'m> {
    function: Function<'m>,
    /// How many children the chunk says that it has.
    child_count: usize,
}

impl<'m, 's, 'n> Reader<'m, 's, 'n> {
    fn new(memory: &'m Memory, input: Input<'m, 's>, chunk_name: &'n [u8]) -> Self {
        let name = match until_zero(chunk_name) {
            [b'@' | b'=', name @ ..] => name,
            [first, ..] if *first == SIGNATURE[0] => b"binary string",
            name => name,
        };
        Self {
            memory,
            input,
            name,
            strings: StringPool::new(memory),
            numbered: Vector::new(memory),
            prepares_code: true,
            open: Vector::new(memory),
            main: Function::new(memory),
            failure: Failure::OutOfMemory,
        }
    }

    fn chunk(&mut self) -> Result<()> {
        for (field, complaint) in HEADER {
            self.require(field.len())?;
            if !self.input.unread().starts_with(field) {
                return Err(self.complain(complaint));
            }
            self.input.skip(field.len());
        }
        let arrived = self.input.unread().len();
        self.strings.reserve(arrived / BYTES_FOR_EACH_STRING)?;
        let upvalues = if FORMAT >= Lua53 { Some(self.byte()?) } else { None };
        self.open_function()?;
        while let Some(innermost) = self.open.last() {
            if innermost.function.children.len() < innermost.child_count {
                self.open_function()?;
            } else {
                self.after_children()?;
                self.close_function()?;
            }
        }
        if upvalues.is_some_and(|count| usize::from(count) != self.main.upvalues.len()) {
            return Err(self.damaged("wrong number of upvalues"));
        }
        Ok(())
    }

    /// Verifies and returns the chunk, or returns the failure if the `outcome` of reading was one.
    #[inline(never)]
    fn finish(&mut self, outcome: Result<()>) -> Outcome<'m> {
        let chunk = outcome.and_then(|()| {
            self.strings.adopt(self.input.take().into_bytes());
            let strings = replace(&mut self.strings, StringPool::new(self.memory));
            let main = replace(&mut self.main, Function::new(self.memory));
            let chunk = Boxed::new(self.memory, || Chunk { strings, main })?;
            if self.prepares_code {
                verify(self.memory, &chunk)?.map_err(|flaw| self.damaged(flaw.reason()))?;
            }
            Ok(chunk)
        });
        chunk.map_err(|Stop| replace(&mut self.failure, Failure::OutOfMemory))
    }

    fn stop(&mut self, failure: Failure<'m>) -> Stop {
        self.failure = failure;
        Stop
    }

    /// Fails with `complaint`, inside the words that the dialect puts around it.
    #[cold]
    #[inline(never)]
    fn complain(&mut self, complaint: &dyn Message) -> Stop {
        let (before, after) = match FORMAT {
            Lua54 | Lua55 => ("bad binary format (", ")"),
            Lua52 | Lua53 => ("", " precompiled chunk"),
            Lua51 => ("", " in precompiled chunk"),
        };
        self.stop(Failure::syntax(self.memory, &(self.name, ": ", before, complaint, after)))
    }

    /// Fails for a `reason` that is worded alike in every dialect.
    #[cold]
    #[inline(never)]
    fn damaged(&mut self, reason: &str) -> Stop {
        self.complain(&(reason, matches!(FORMAT, Lua52 | Lua53).then_some(" in")))
    }

    /// Makes sure of `count` unread bytes.
    #[inline(always)]
    fn require(&mut self, count: usize) -> Result<()> {
        if self.input.unread().len() < count { self.fetch(count) } else { Ok(()) }
    }

    #[cold]
    #[inline(never)]
    fn fetch(&mut self, count: usize) -> Result<()> {
        while self.input.unread().len() < count {
            if !self.input.extend_by(PIECE_SIZE).map_err(|failure| self.stop(failure))? {
                return Err(self.complain(&match FORMAT {
                    Lua54 | Lua55 => "truncated chunk",
                    Lua52 | Lua53 => "truncated",
                    Lua51 => "unexpected end",
                }));
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        loop {
            if let Some(&bytes) = self.input.unread().first_chunk() {
                self.input.skip(N);
                return Ok(bytes);
            }
            self.fetch(N)?;
        }
    }

    #[inline(always)]
    fn byte(&mut self) -> Result<u8> {
        self.array().map(u8::from_ne_bytes)
    }

    /// Seven bits a byte, from the top. The high bit tells the last byte from the others.
    #[inline(always)]
    fn variable_length_integer(&mut self, limit: usize) -> Result<usize> {
        match self.byte()? {
            last if last & 0x80 == LAST_BYTE => Ok(usize::from(last & 0x7f)),
            first => self.rest_of_integer(usize::from(first & 0x7f), limit),
        }
    }

    #[inline(never)]
    fn rest_of_integer(&mut self, mut value: usize, limit: usize) -> Result<usize> {
        loop {
            let byte = self.byte()?;
            if value > limit >> 7 {
                return Err(self.damaged("integer overflow"));
            }
            value = value << 7 | usize::from(byte & 0x7f);
            if byte & 0x80 == LAST_BYTE {
                return Ok(value);
            }
        }
    }

    /// A count, a line or a position.
    #[inline(always)]
    fn unsigned(&mut self) -> Result<u32> {
        if FORMAT >= Lua54 {
            return self.variable_length_integer(i32::MAX as usize).map(|value| value as u32);
        }
        let bytes = self.array()?;
        self.unsigned_from(bytes)
    }

    #[inline(always)]
    fn unsigned_from(&mut self, bytes: [u8; 4]) -> Result<u32> {
        i32::from_ne_bytes(bytes).try_into().map_err(|_| self.damaged("bad integer"))
    }

    #[inline(always)]
    fn two_unsigned(&mut self) -> Result<(u32, u32)> {
        if FORMAT >= Lua54 {
            return Ok((self.unsigned()?, self.unsigned()?));
        }
        let bytes: [u8; 8] = self.array()?;
        let halves = bytes.as_chunks().0;
        Ok((self.unsigned_from(halves[0])?, self.unsigned_from(halves[1])?))
    }

    /// Reads a list into the vector that `place` finds in the innermost function.
    #[inline(always)]
    fn list<T>(
        &mut self,
        place: impl for<'f> Fn(&'f mut Function<'m>) -> &'f mut Vector<'m, T>,
        item: impl Fn(&mut Self) -> Result<T>,
    ) -> Result<()> {
        let count = self.unsigned()? as usize;
        if count > 0 {
            let mut items = Vector::with_capacity(self.memory, count.min(TRUSTED_COUNT))?;
            for _ in 0..count {
                items.push(item(self)?)?;
            }
            *place(self.function()) = items;
        }
        Ok(())
    }

    /// Passes over the padding before an array that can be used in place, and gives its position.
    #[inline(always)]
    fn align(&mut self) -> Result<usize> {
        if FORMAT == Lua55 {
            let padding = self.input.position().wrapping_neg() % ALIGNMENT;
            self.require(padding)?;
            self.input.skip(padding);
        }
        Ok(self.input.position())
    }

    /// Reads `count` items of `N` bytes each, as many at a time as have arrived.
    #[inline(always)]
    fn packed_items<T: Copy, const N: usize>(
        &mut self,
        count: u32,
        item: impl Fn([u8; N]) -> T,
    ) -> Result<Vector<'m, T>> {
        let count = count as usize;
        let mut items = Vector::with_capacity(self.memory, count.min(TRUSTED_COUNT))?;
        while items.len() < count {
            self.require(N)?;
            let arrived = self.input.unread().as_chunks().0;
            let taken = arrived.len().min(count - items.len());
            items.extend_converted(&arrived[..taken], &item)?;
            self.input.skip(taken * N);
        }
        Ok(items)
    }

    #[inline(always)]
    fn string(&mut self) -> Result<Option<StringId>> {
        let size = match FORMAT {
            Lua54 | Lua55 => self.variable_length_integer(usize::MAX)?,
            Lua53 => match self.byte()? {
                u8::MAX => usize::from_ne_bytes(self.array()?),
                size => size.into(),
            },
            Lua51 | Lua52 => usize::from_ne_bytes(self.array()?),
        };
        let Some(length) = size.checked_sub(1) else {
            return if FORMAT == Lua55 { self.earlier_string() } else { Ok(None) };
        };
        let stored = if STORES_FINAL_ZERO { size } else { length };
        self.require(stored)?;
        let (earlier, unread) = self.input.split();
        let id = self.strings.append(earlier, &unread[..length])?;
        self.input.skip(stored);
        if FORMAT == Lua55 {
            self.numbered.push(id)?;
        }
        Ok(Some(id))
    }

    /// The string with the number that follows, counting from one. Zero stands for none.
    #[inline(always)]
    fn earlier_string(&mut self) -> Result<Option<StringId>> {
        let Some(index) = self.variable_length_integer(usize::MAX)?.checked_sub(1) else {
            return Ok(None);
        };
        let id = self.numbered.get(index).copied();
        id.map(Some).ok_or_else(|| self.damaged("invalid string index"))
    }

    /// Lua 5.5 keeps the sign in the lowest bit, so that small integers of either sign are short.
    #[inline(always)]
    fn integer(&mut self) -> Result<i64> {
        if FORMAT != Lua55 {
            return self.array().map(i64::from_ne_bytes);
        }
        let bits = self.variable_length_integer(usize::MAX)? as u64;
        Ok((bits >> 1).cast_signed() ^ -(bits & 1).cast_signed())
    }

    #[inline(always)]
    fn required_string(&mut self) -> Result<StringId> {
        self.string()?.ok_or_else(|| self.damaged("bad format for constant string"))
    }

    #[inline(always)]
    fn constant(&mut self) -> Result<Constant> {
        Ok(match self.byte()? {
            tag::NIL => Constant::Nil,
            tag::BOOLEAN => Constant::Boolean(FORMAT < Lua54 && self.byte()? != 0),
            tag::TRUE if FORMAT >= Lua54 => Constant::Boolean(true),
            tag::INTEGER if FORMAT >= Lua53 => Constant::Integer(self.integer()?),
            tag::FLOAT => Constant::Float(f64::from_ne_bytes(self.array()?)),
            kind if kind == tag::STRING || kind == tag::LONG_STRING && FORMAT >= Lua53 => {
                Constant::String(self.required_string()?)
            }
            _ if FORMAT == Lua55 => return Err(self.damaged("invalid constant")),
            _ => return Err(self.damaged("bad constant")),
        })
    }

    fn upvalue(&mut self) -> Result<Upvalue> {
        let [in_stack, index] = self.array()?;
        let number = if FORMAT >= Lua54 { self.byte()? } else { 0 };
        let kind = VARIABLE_KINDS.get(usize::from(number)).copied().unwrap_or(VariableKind::Plain);
        Ok(Upvalue { name: None, in_stack: in_stack != 0, index, kind })
    }

    #[inline(always)]
    fn local(&mut self) -> Result<Local> {
        let name = self.required_string()?;
        self.two_unsigned().map(|(start_pc, end_pc)| Local { name, start_pc, end_pc })
    }

    /// The innermost open function.
    #[inline(always)]
    fn function(&mut self) -> &mut Function<'m> {
        let innermost = self.open.len() - 1;
        &mut self.open[innermost].function
    }

    #[inline(never)]
    fn push_function(&mut self) -> Result<()> {
        if self.open.len() > MAX_DEPTH {
            return Err(self.damaged("code too deep"));
        }
        self.open.push(OpenFunction { function: Function::new(self.memory), child_count: 0 })?;
        // Our own frames count as one nested call, and Lua 5.1 counts each open function too.
        self.input.nesting = 1 + if FORMAT == Lua51 { self.open.len() as u32 } else { 0 };
        Ok(())
    }

    /// Reads all that comes before a function's children.
    #[inline(never)]
    fn open_function(&mut self) -> Result<()> {
        self.push_function()?;
        let source = if IS_SOURCE_FIRST { self.string()? } else { None };
        let (first_line, last_line) = self.two_unsigned()?;
        if FORMAT == Lua51 {
            // The parent's code says where each comes from.
            let unknown =
                Upvalue { name: None, in_stack: true, index: 0, kind: VariableKind::Plain };
            let count = self.byte()?.into();
            self.function().upvalues.resize(count, unknown)?;
        }
        let [parameters, varargs, frame_size] = self.array()?;
        let function = self.function();
        (function.source, function.first_line, function.last_line) =
            (source, first_line, last_line);
        (function.parameters, function.frame_size) = (parameters, frame_size);
        function.varargs = varargs_of_byte(varargs);
        let (count, position) = (self.unsigned()?, self.align()?);
        self.function().stored_at.code = position;
        self.function().code =
            self.packed_items(count, |word| Instruction(u32::from_ne_bytes(word)))?;
        self.list(|function| &mut function.constants, Self::constant)?;
        if FORMAT >= Lua53 {
            self.list(|function| &mut function.upvalues, Self::upvalue)?;
        }
        let (children, innermost) = (self.unsigned()? as usize, self.open.len() - 1);
        self.open[innermost].child_count = children;
        self.function().children.reserve(children.min(64))?;
        Ok(())
    }

    #[inline(always)]
    fn lines(&mut self) -> Result<()> {
        let count = self.unsigned()?;
        if FORMAT < Lua54 {
            let (bytes, first_line) = (4 * count as usize, self.function().first_line);
            self.require(bytes)?;
            let words = self.input.unread()[..bytes].as_chunks().0;
            self.function().lines = Lines::encode_words(self.memory, first_line, words)?;
            self.input.skip(bytes);
            return Ok(());
        }
        self.function().stored_at.line_deltas = self.input.position();
        self.function().lines.deltas = self.packed_items(count, i8::from_ne_bytes)?;
        if FORMAT == Lua54 {
            return self.list(
                |function| &mut function.lines.anchors,
                |reader| reader.two_unsigned().map(|(pc, line)| LineAnchor { pc, line }),
            );
        }
        if let count @ 1.. = self.unsigned()? {
            self.function().stored_at.line_anchors = self.align()?;
            self.function().lines.anchors = self.packed_items(count, |bytes: [u8; 8]| {
                let [pc, line] = [0, 1].map(|half| u32::from_ne_bytes(bytes.as_chunks().0[half]));
                LineAnchor { pc, line }
            })?;
        }
        Ok(())
    }

    /// Reads all that comes after a function's children.
    #[inline(never)]
    fn after_children(&mut self) -> Result<()> {
        if FORMAT == Lua52 {
            self.list(|function| &mut function.upvalues, Self::upvalue)?;
        }
        if !IS_SOURCE_FIRST {
            self.function().source = self.string()?;
        }
        self.lines()?;
        self.list(|function| &mut function.locals, Self::local)?;
        let names = self.unsigned()? as usize;
        for index in 0..names {
            let name = self.string()?;
            if let Some(upvalue) = self.function().upvalues.get_mut(index) {
                upvalue.name = name;
            }
        }
        if names > self.function().upvalues.len() {
            return Err(self.damaged("bad debug information"));
        }
        Ok(())
    }

    /// Hands the innermost function to its parent.
    #[inline(never)]
    fn close_function(&mut self) -> Result<()> {
        let (prepares_code, function) = (self.prepares_code, self.function());
        match FORMAT {
            Lua55 => function.nil_registers = function.varargs.are_taken().into(),
            Lua54 if prepares_code => close_whole_loops(&mut function.code),
            Lua51 if prepares_code => {
                // The chunk does not say which registers its code takes to be nil.
                function.nil_registers = function.frame_size.saturating_sub(function.parameters);
                companions::mark(function).ok_or_else(|| self.damaged("bad code"))?;
            }
            _ => {}
        }
        let Some(OpenFunction { function, .. }) = self.open.pop() else { return Ok(()) };
        match self.open.last_mut() {
            Some(parent) => parent.function.children.push(function)?,
            None => self.main = function,
        }
        Ok(())
    }
}
