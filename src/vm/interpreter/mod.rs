//! The interpreter.
//!
//! It runs a private form of the code, made at a function's first call: one [`Op`] for each portable
//! instruction, at the same position, with its operands decoded and its constants in place. So
//! lines, names and hooks need no map back. In a legacy set, one more op may come first and do what a
//! function's start needs.
//!
//! Each op has a handler, a small function that gets the [`Machine`] in registers and ends by jumping
//! to the next one. [`codes`] lists them. A handler deals with the common case, and hands all others
//! to one of the [`routines`](super::routines), which has the whole meaning of the instruction.
//!
//! Handlers never look at hooks. They dispatch through a table, and while a hook is set or an
//! interrupt is pending that table sends every op to [`trace`] first. The table is read anew at
//! backward jumps, calls and returns, and after any op that may take long, so a signal handler can stop
//! any script.

mod arithmetic;
mod calls;
mod codes;
mod comparisons;
mod construction;
mod loads;
mod loops;
mod machine;
pub mod native;
mod operands;
pub mod protected;
mod reads;
mod returns;
mod template_keys;
mod translate;
mod varargs;
mod writes;

use core::ptr::NonNull;
use core::sync::atomic::{AtomicPtr, Ordering};

use codes::{Code, FAST, Handlers, PLAIN, TRACING};
use machine::{Exit, Machine};

use super::{Error, Lua, Result};
use crate::object::Op;
use crate::sys;

/// How much native stack the handlers may take before they return to [`Lua::interpret`]. One
/// handler needs far less.
const HANDLER_STACK: usize = 1024;

/// What a state's interpreters look at in every loop.
pub struct Dispatch {
    /// It may be the tracing table needlessly, since the threads share it.
    handlers: AtomicPtr<Handlers>,
}

impl Dispatch {
    pub fn new() -> Self {
        Self { handlers: AtomicPtr::new((&raw const FAST).cast_mut()) }
    }

    #[inline(always)]
    fn get(&self) -> &'static Handlers {
        // SAFETY: only the addresses of statics are stored.
        unsafe { &*self.handlers.load(Ordering::Relaxed) }
    }

    #[inline]
    fn set(&self, handlers: &'static Handlers) {
        self.handlers.store(core::ptr::from_ref(handlers).cast_mut(), Ordering::SeqCst);
    }

    #[inline]
    pub fn start_tracing(&self) {
        self.set(&TRACING);
    }
}

/// The op at which every function starts until it has been translated.
pub fn untranslated() -> NonNull<Op> {
    struct StandIn(Op);
    // SAFETY: its handler does not write to it.
    unsafe impl Sync for StandIn {}
    static STAND_IN: StandIn = StandIn(translate::op(Code::Translate));
    NonNull::from(&STAND_IN.0)
}

impl Lua {
    /// Runs Lua frames, starting with the newest, until one returns to native code.
    #[inline(always)]
    pub(super) fn interpret(self) -> Result<()> {
        loop {
            self.thread.native_stack_floor.set(sys::stack::position() - HANDLER_STACK);
            match Machine::resume(self) {
                Exit::Done => return Ok(()),
                Exit::Error => return Err(Error(())),
                Exit::Continue => {}
            }
        }
    }

    fn needs_tracing(self) -> bool {
        self.is_hooked() || self.interrupt_flag().load(Ordering::SeqCst)
    }

    /// Does what must precede an instruction while tracing, and gives the table to go on with.
    #[inline(never)]
    fn before_traced_instruction(self) -> Result<&'static Handlers> {
        self.check_interrupt()?;
        if self.is_hooked() {
            self.hook_instruction()?;
            // The hook may have run a thread that has none, which switched the table.
            if !core::ptr::eq(self.shared().dispatch.get(), &TRACING) {
                self.shared().dispatch.start_tracing();
            }
        } else {
            // Whoever sets a hook or interrupts meanwhile does so before it switches the table.
            self.shared().dispatch.set(&FAST);
            if !self.needs_tracing() {
                return Ok(&FAST);
            }
            self.shared().dispatch.start_tracing();
        }
        Ok(&TRACING)
    }
}

/// Runs the hooks, and then the op alone, in a form that reports its calls and returns.
#[inline(always)]
fn trace(machine: Machine) -> Exit {
    machine.save();
    let lua = machine.lua;
    match lua.before_traced_instruction() {
        Ok(handlers) => Machine::at(lua, lua.thread.frame(), handlers).run_from(&PLAIN),
        Err(_) => Exit::Error,
    }
}
