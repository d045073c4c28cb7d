//! Loading and dumping functions.
//!
//! The compiler and the chunk reader own memory that must be dropped. So readers run inside gates,
//! and errors are raised only once that memory is gone. A dump owns nothing.
//!
//! A reader function may itself call `load`, nested up to 200 deep. To keep that within the native
//! stack, the steps of a load are not inlined: only the frame of the step under way lies below a
//! reader.

use core::cell::Cell;
use core::ops::ControlFlow::{Break, Continue};
use core::ptr::NonNull;

use super::{Label, Lua, Status, Value};
use crate::bytecode::{Chunk, Failure, Input, ReadFailure, Source};
use crate::chunk;
use crate::compiler;
use crate::dialect::DIALECT;
use crate::memory::{Boxed, OutOfMemory, Vector};
use crate::object::FixedBytes;
use crate::text::Message;

/// A source whose errors are caught before they can jump over the frames of the compiler.
struct GatedSource<'s> {
    lua: Lua,
    source: &'s mut dyn Source,
    nesting: u32,
    /// All that it has given, while that is one block which the host has promised to keep.
    fixed: &'s Cell<Fixed>,
}

/// A block that may still be empty, or none. It takes no native stack in a dialect that uses no chunk in place.
#[derive(Clone, Copy)]
struct Fixed([Option<NonNull<[u8]>>; DIALECT.runtime.has_external_memory as usize]);

impl Fixed {
    const NO: Self = Self([None; _]);
    const NOTHING_YET: Self =
        Self([Some(NonNull::slice_from_raw_parts(NonNull::dangling(), 0)); _]);

    fn block(self) -> Option<NonNull<[u8]>> {
        *self.0.first()?
    }

    fn followed_by(self, piece: &[u8]) -> Self {
        let block = match self.block() {
            Some(block) if block.is_empty() => Some(piece.into()),
            Some(block) if block.addr().get() + block.len() == piece.as_ptr().addr() => {
                Some(NonNull::slice_from_raw_parts(block.cast(), block.len() + piece.len()))
            }
            block => block.filter(|_| piece.is_empty()),
        };
        Self([block; _])
    }
}

impl Source for GatedSource<'_> {
    fn next_piece(&mut self, limit: usize) -> Result<&[u8], ReadFailure> {
        let (lua, source, mut piece) = (self.lua, &mut *self.source, &[][..]);
        let outcome = lua.below_native_levels(self.nesting, || {
            lua.gated(|| {
                let source = source;
                lua.check_interrupt()?;
                piece = source.next_piece(limit).map_err(|_| lua.error_under_way())?;
                Ok(())
            })
        });
        self.fixed.update(|fixed| fixed.followed_by(piece));
        outcome.map(|()| piece).map_err(|_| ReadFailure)
    }

    fn set_nesting(&mut self, levels: u32) {
        self.nesting = levels;
    }
}

/// A failure that owns nothing. Its message, if any, is on top of the stack.
enum Refusal {
    Syntax,
    Limit,
    TooDeep,
    OutOfMemory,
    Reader,
}

/// Whether `mode` allows a binary chunk to be used in place.
pub fn allows_fixed_chunk(mode: &[u8]) -> bool {
    DIALECT.runtime.has_external_memory && mode.contains(&b'B')
}

impl Lua {
    /// Compiles or reads a chunk, and pushes its function or an error: `lua_load`. A source that
    /// fails must have raised an error. `mode` holds `t` to allow text and `b` to allow binary.
    pub fn load(self, source: &mut dyn Source, name: &[u8], mode: Option<&[u8]>) -> Status {
        self.load_from(source, name, mode, Fixed::NO)
    }

    /// As [`Lua::load`]. If the mode has a `B`, a binary chunk that comes as one block stays where it is.
    ///
    /// # Safety
    /// Such a block is not freed or changed while anything that was made from it lives.
    pub unsafe fn load_for_host(
        self,
        source: &mut dyn Source,
        name: &[u8],
        mode: Option<&[u8]>,
    ) -> Status {
        let is_fixed = mode.is_some_and(allows_fixed_chunk);
        self.load_from(source, name, mode, if is_fixed { Fixed::NOTHING_YET } else { Fixed::NO })
    }

    fn load_from(
        self,
        source: &mut dyn Source,
        name: &[u8],
        mode: Option<&[u8]>,
        fixed: Fixed,
    ) -> Status {
        let fixed = &Cell::new(fixed);
        let level = self.thread.position_of(self.top_slot());
        self.with_recovery(level, self.thread.message_handler.get(), || {
            self.prepare_to_load()?;
            let mut source = GatedSource { lua: self, source, nesting: 0, fixed };
            let outcome = {
                let mut input = Input::new(self.memory(), &mut source);
                self.starts_binary_chunk(&mut input, mode).and_then(|is_binary| {
                    self.read_and_link(&mut input, is_binary, name, level, fixed)
                })
            };
            outcome.or_else(|refusal| self.raise_refusal(refusal))
        })
    }

    #[inline(never)]
    fn prepare_to_load(self) -> super::Result<()> {
        self.gated(|| self.ensure_room(self.top_slot(), 0).and_then(|_| self.collect_if_due()))
    }

    #[cold]
    #[inline(never)]
    fn raise_refusal(self, refusal: Refusal) -> super::Result<()> {
        self.gated(|| {
            Err(match refusal {
                Refusal::Syntax => self.unwind(Status::Syntax),
                Refusal::Limit => self.throw(),
                Refusal::TooDeep => self.nested_too_deeply(),
                Refusal::OutOfMemory => self.out_of_memory(),
                Refusal::Reader => self.error_under_way(),
            })
        })
    }

    /// As [`Lua::load_for_host`], for a source that runs the host's code, which may reuse the memory
    /// of `name`.
    ///
    /// # Safety
    /// As for that.
    pub unsafe fn load_copying_name(
        self,
        source: &mut dyn Source,
        name: &[u8],
        mode: Option<&[u8]>,
    ) -> Status {
        let Ok(name) = Vector::from_slice(self.memory(), name) else {
            let level = self.thread.position_of(self.top_slot());
            return self.with_recovery(level, 0, || Err(self.out_of_memory()));
        };
        // SAFETY: the caller's promise.
        unsafe { self.load_for_host(source, &name, mode) }
    }

    #[inline(never)]
    fn read_and_link<'a>(
        &'a self,
        input: &mut Input<'a, 'a>,
        is_binary: bool,
        name: &'a [u8],
        level: u32,
        fixed: &Cell<Fixed>,
    ) -> Result<(), Refusal> {
        let (memory, input) = (self.memory(), input.take());
        let outcome = if is_binary {
            chunk::read(memory, input, name)
        } else {
            compiler::compile(memory, input, name, self.depth_for_parser().into())
        };
        let block = fixed.get().block().filter(|_| is_binary);
        // SAFETY: only `load_for_host` has a block, and its caller has promised that.
        let fixed = block.map(|block| unsafe { FixedBytes::new(block) });
        self.link_at(level, outcome, (!is_binary).then_some(name), fixed)
    }

    /// Whether the chunk is binary, if its kind is allowed.
    #[inline(never)]
    fn starts_binary_chunk(self, input: &mut Input, mode: Option<&[u8]>) -> Result<bool, Refusal> {
        let first = input.peek().map_err(|failure| self.refusal(failure))?;
        self.check_kind(first == Some(chunk::SIGNATURE[0]), mode)
    }

    #[inline(never)]
    fn check_kind(self, is_binary: bool, mode: Option<&[u8]>) -> Result<bool, Refusal> {
        let kind = if is_binary { "binary" } else { "text" };
        let refuse =
            |message: &dyn Message| Err(self.refusal(Failure::syntax(self.memory(), message)));
        let allows = |mode: &[u8]| {
            mode.contains(&kind.as_bytes()[0]) || is_binary && allows_fixed_chunk(mode)
        };
        if let Some(mode) = mode.filter(|mode| !allows(mode)) {
            return refuse(&("attempt to load a ", kind, " chunk (mode is '", mode, "')"));
        }
        if is_binary && !self.shared().allows_binary_chunks.get() {
            return refuse(&"attempt to load a binary chunk (the host has disabled them)");
        }
        Ok(is_binary)
    }

    /// Leaves the function of a chunk that has loaded at position `level` of the stack.
    #[inline(never)]
    fn link_at(
        self,
        level: u32,
        outcome: Result<Boxed<Chunk>, Failure>,
        name: Option<&[u8]>,
        fixed: Option<FixedBytes>,
    ) -> Result<(), Refusal> {
        let chunk = outcome.map_err(|failure| self.refusal(failure))?;
        self.set_top_slot(self.thread.slot_at(level));
        self.link(&chunk, name, fixed).map_err(|OutOfMemory| Refusal::OutOfMemory)
    }

    #[cold]
    fn refusal(self, failure: Failure) -> Refusal {
        let push = |message: &[u8], refusal| match self.heap().string(message) {
            Ok(message) => {
                self.push_spare(message);
                refusal
            }
            Err(OutOfMemory) => Refusal::OutOfMemory,
        };
        match failure {
            Failure::Syntax(message) => push(&message, Refusal::Syntax),
            Failure::Limit(message) => push(&message, Refusal::Limit),
            Failure::TooDeep => Refusal::TooDeep,
            Failure::OutOfMemory => Refusal::OutOfMemory,
            Failure::Reader => Refusal::Reader,
        }
    }

    /// Gives the binary chunk of an anchored function to `write`, until that breaks off. Says
    /// whether the function can be dumped: `lua_dump`. Only a format that numbers its strings needs
    /// memory, for a table of them which it leaves on the stack.
    pub fn dump(
        mut self,
        function: Value,
        strip: bool,
        write: chunk::Output,
    ) -> super::Result<bool> {
        let closure = function.as_lua_closure().filter(|it| chunk::fits_on_stack(&it.prototype));
        let Some(closure) = closure else { return Ok(false) };
        let numbers = chunk::NUMBERS_STRINGS.then(|| self.push_table(0, 0)).transpose()?;
        let mut outcome = Ok(true);
        let mut numbering = |text, next: usize| {
            let (Some(numbers), Label::String(text)) = (numbers, text) else {
                return Continue(next);
            };
            if let Some(known) = self.inspect(numbers).get(text).to_integer() {
                return Continue(known as usize);
            }
            outcome = self.raw_set(numbers, text.into(), (next as i64).into()).map(|()| true);
            if outcome.is_ok() { Continue(next) } else { Break(()) }
        };
        _ = chunk::write(&closure.prototype, strip, &mut numbering, write);
        outcome
    }

    /// With `false`, every way of loading refuses binary chunks.
    pub fn allow_binary_chunks(self, is_allowed: bool) {
        self.shared().allows_binary_chunks.set(is_allowed);
    }
}
