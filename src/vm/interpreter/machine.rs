//! The registers of the interpreter, and the ways in which a handler can end.
//!
//! Every way ends in a call in tail position, which an optimised build turns into a jump. That
//! needs each handler to keep its locals in registers, so anything that takes the address of one
//! runs in a function of its own: see [`Machine::call_out`]. The guard test `native_stack.c` checks
//! the result, and [`Machine::poll`] keeps a loop safe where some other compiler makes a call.

use core::marker::PhantomData;
use core::ptr::NonNull;

use super::tables::{Handler, Handlers, TRACING};
use crate::object::{Frame, FrameFlags, Op, Slot, Value, unlikely};
use crate::sys::convention::in_registers;
use crate::vm::routines::Outcome;
use crate::vm::{Lua, Result};

/// Why the handlers stopped. A narrower type would be extended for C, and generated code could then not be
/// entered or left by a jump.
#[derive(Clone, Copy, PartialEq, Eq)]
#[must_use]
#[repr(u32)]
pub enum Exit {
    /// A frame returned to native code.
    Done,
    /// An error or a yield is under way.
    Error,
    /// One op is done, and the next is saved in the frame.
    Continue,
}

/// What follows an op that falls through.
pub trait Then: Copy {
    fn go(machine: Machine) -> Exit;
}

/// The next op is dispatched. The alternative is to be fused with it.
#[derive(Clone, Copy)]
pub struct Alone;

impl Then for Alone {
    #[inline(always)]
    fn go(machine: Machine) -> Exit {
        machine.dispatch()
    }
}

/// The interpreter at one op of the newest frame, a Lua one.
///
/// `op` is an op of that frame's function, made from verified code. So its operands name registers,
/// upvalues, constants and jump targets that exist.
#[derive(Clone, Copy)]
pub struct Machine<T = Alone> {
    pub lua: Lua,
    pub base: Slot,
    op: NonNull<Op>,
    handlers: &'static Handlers,
    then: PhantomData<T>,
}

/// Defines a function that is never inlined. It takes the machine in registers, and runs `code`.
macro_rules! define_out_of_line {
    ($(#[$attribute:meta])* $name:ident) => {
        in_registers!(
            $(#[$attribute])*
            #[inline(never)]
            fn $name<A, R>(
                lua: Lua,
                base: Slot,
                op: NonNull<Op>,
                handlers: &'static Handlers,
                argument: A,
                code: impl FnOnce(Machine, A) -> R,
            ) -> R {
                code(Machine::new(lua, base, op, handlers), argument)
            }
        );
    };
}
define_out_of_line!(out_of_line);
define_out_of_line!(
    #[cold]
    out_of_line_and_cold
);

/// A closure that calls `$function`, for code that several handlers continue with. Passed by name, it
/// would be reached through a shim that they share. The compiler may call that shim rather than jump to
/// it, and the native stack would then grow with every op.
macro_rules! inlined {
    ($function:expr, $($parameter:ident),+) => {
        core::convert::identity(
            #[inline(always)]
            |$($parameter),+| $function($($parameter),+),
        )
    };
}
pub(super) use inlined;

/// Hides from the compiler how `op` was computed. It would otherwise keep the old op and the
/// distance in two more registers, rather than add them in place.
#[inline(always)]
fn opaque(op: NonNull<Op>) -> NonNull<Op> {
    let mut address = op.as_ptr().expose_provenance();
    // SAFETY: there is no instruction, so the address is unchanged.
    unsafe {
        core::arch::asm!("/* {} */", inout(reg) address, options(nomem, nostack, preserves_flags));
        NonNull::new_unchecked(core::ptr::with_exposed_provenance_mut(address))
    }
}

impl Machine {
    /// The machine at the saved op of `frame`.
    #[inline(always)]
    pub fn at(lua: Lua, frame: &Frame, handlers: &'static Handlers) -> Self {
        Self::new(lua, frame.base(), frame.op(), handlers)
    }

    /// The machine at the saved op of the newest frame, after anything may have happened.
    #[inline(always)]
    pub fn reloaded(lua: Lua) -> Self {
        Self::at(lua, lua.thread.frame(), lua.handlers())
    }

    /// Goes on from the saved op of the newest frame.
    #[inline(always)]
    pub fn resume(lua: Lua) -> Exit {
        let machine = Self::reloaded(lua);
        if lua.thread.frame().has(FrameFlags::FOR_TRACER) && lua.is_hooked() {
            unlikely();
            return machine.run_from(&TRACING);
        }
        machine.run_from(machine.handlers)
    }

    /// Runs the handler that `table` has for the op.
    #[inline(always)]
    pub fn run_from(self, table: &'static Handlers) -> Exit {
        self.run_handler(table.of(self.op()))
    }

    #[inline(always)]
    pub fn run_handler(self, handler: Handler) -> Exit {
        // Each way out of a handler keeps a jump of its own, so that the processor can predict it.
        crate::object::optimization_barrier();
        handler(self.lua, self.base, self.op, self.handlers)
    }
}

impl<T: Then> Machine<T> {
    #[inline(always)]
    pub fn new(lua: Lua, base: Slot, op: NonNull<Op>, handlers: &'static Handlers) -> Self {
        Self { lua, base, op, handlers, then: PhantomData }
    }

    #[inline(always)]
    pub fn alone(self) -> Machine {
        Machine::new(self.lua, self.base, self.op, self.handlers)
    }

    #[inline(always)]
    pub fn op(&self) -> &Op {
        // SAFETY: the frame anchors its prototype, which owns the ops.
        unsafe { self.op.as_ref() }
    }

    /// Whether it dispatches through `table`, and the thread wants that too.
    #[inline(always)]
    pub fn runs_with(self, table: &Handlers) -> bool {
        core::ptr::eq(self.handlers, table) && core::ptr::eq(self.lua.handlers(), table)
    }

    /// Records the op in the frame, as is needed before anything can fail or call.
    #[inline(always)]
    pub fn save(self) {
        self.lua.thread.frame().set_op(self.op);
    }

    /// The machine `bytes` further on.
    #[inline(always)]
    pub fn moved(self, bytes: isize) -> Machine {
        // SAFETY: the type's invariant.
        Machine::new(self.lua, self.base, unsafe { self.op.byte_offset(bytes) }, self.handlers)
    }

    /// The machine `ops` further on.
    #[inline(always)]
    pub fn after(self, ops: usize) -> Machine {
        self.moved((ops * size_of::<Op>()) as isize)
    }

    /// The machine at the target of a jump whose distance is `wide`.
    #[inline(always)]
    pub fn jumped(self) -> Machine {
        self.moved(self.wide() as isize)
    }

    #[inline(always)]
    pub fn rebased(self, base: Slot) -> Self {
        Self { base, ..self }
    }

    /// Runs the op, with the table that the thread wants now. Every loop passes through here, so this
    /// is also where handlers that have piled up on the native stack all return.
    #[inline(always)]
    pub fn poll(self) -> Exit {
        if crate::sys::stack::position() < self.lua.thread.native_stack_floor.get() {
            unlikely();
            self.save();
            return Exit::Continue;
        }
        self.refreshed().dispatch()
    }

    /// The machine with the table that the thread wants now. An op that may take more than constant time
    /// goes on with this, so that no run of them outlasts an interrupt.
    #[inline(always)]
    pub fn refreshed(self) -> Self {
        Self { handlers: self.lua.handlers(), ..self }
    }

    /// Runs the op.
    #[inline(always)]
    pub fn dispatch(self) -> Exit {
        if cfg!(tail_calls) {
            Machine::new(self.lua, self.base, opaque(self.op), self.handlers)
                .run_from(self.handlers)
        } else {
            self.save();
            Exit::Continue
        }
    }

    /// Goes on with the next op.
    #[inline(always)]
    pub fn next(self) -> Exit {
        T::go(self.after(1))
    }

    /// Goes on with the op after the next.
    #[inline(always)]
    pub fn skip(self) -> Exit {
        T::go(self.after(2))
    }

    /// Goes on after an instruction of `width` words, which is one or two.
    #[inline(always)]
    pub fn pass(self, width: usize) -> Exit {
        if width == 1 { self.next() } else { self.skip() }
    }

    /// Stores a result in register `a`, and goes on with the next op.
    #[inline(always)]
    pub fn give(self, value: impl Into<Value>) -> Exit {
        self.a().set(value);
        self.next()
    }

    /// Starts the function of the frame that has just been pushed.
    #[inline(always)]
    pub fn enter(self, base: Slot, entry: NonNull<Op>) -> Exit {
        Machine::<Alone>::new(self.lua, base, entry, self.handlers).poll()
    }

    /// Goes on after the current op of `caller`, which is now the newest frame.
    #[inline(always)]
    pub fn return_to(self, caller: &Frame) -> Exit {
        Machine::at(self.lua, caller, self.handlers).refreshed().next()
    }

    /// Jumps to another part of the handler, which deals with a less common case.
    #[inline(always)]
    pub fn divert(self, code: impl FnOnce(Machine) -> Exit) -> Exit {
        self.divert_with(
            (),
            #[inline(always)]
            move |machine, ()| code(machine),
        )
    }

    /// As [`Machine::divert`], with an argument that fits in two registers.
    #[inline(always)]
    pub fn divert_with<A>(self, argument: A, code: impl FnOnce(Machine, A) -> Exit) -> Exit {
        unlikely();
        out_of_line(self.lua, self.base, self.op, self.handlers, argument, code)
    }

    /// As [`Machine::divert`], to code that lies far from the handlers.
    #[inline(always)]
    pub fn divert_rarely(self, code: impl FnOnce(Machine) -> Exit) -> Exit {
        out_of_line_and_cold(
            self.lua,
            self.base,
            self.op,
            self.handlers,
            (),
            #[inline(always)]
            move |machine, ()| code(machine),
        )
    }

    /// Jumps to a builtin's handler, for arguments that end at `end`.
    #[inline(always)]
    pub fn jump_to(self, handler: super::native::BuiltinHandler, end: Slot) -> Exit {
        handler(self.lua, self.base, self.op, self.handlers, end)
    }

    /// Runs `code` in a function of its own, and comes back.
    #[inline(always)]
    pub fn call_out<R>(self, code: impl FnOnce(Machine) -> R) -> R {
        out_of_line(
            self.lua,
            self.base,
            self.op,
            self.handlers,
            (),
            #[inline(always)]
            move |machine, ()| code(machine),
        )
    }

    /// Calls `step`, which must leave the newest frame at the op to run next, and goes on there.
    #[inline(always)]
    pub fn call_out_and_resume(self, step: impl FnOnce(Machine) -> Result<()>) -> Exit {
        self.save();
        match self.call_out(step) {
            Ok(()) => Machine::resume(self.lua),
            Err(_) => Exit::Error,
        }
    }

    /// Does the instruction by one of the [`routines`](crate::vm::routines), to which `routine` hands
    /// the operands. If that is done at once, `branch` turns its answer into the op to run next.
    #[inline(always)]
    pub fn run_and_branch<A>(
        self,
        routine: impl FnOnce(Machine) -> Result<Outcome<A>>,
        branch: impl FnOnce(Machine, A) -> Machine,
    ) -> Exit {
        self.save();
        let Ok(outcome) = routine(self.alone()) else { return Exit::Error };
        let machine = Machine::reloaded(self.lua);
        match outcome {
            Outcome::Done(answer) => branch(machine, answer).run_from(machine.handlers),
            Outcome::Called => machine.run_from(machine.handlers),
        }
    }

    /// As [`Machine::run_and_branch`], for an instruction that the next one follows.
    #[inline(always)]
    pub fn run(self, routine: impl FnOnce(Machine) -> Result<Outcome>) -> Exit {
        self.run_and_branch(routine, |machine, ()| machine.after(1))
    }

    /// As [`Machine::run`], for a handler that also has a fast path.
    #[inline(always)]
    pub fn run_rarely(self, routine: impl FnOnce(Machine) -> Result<Outcome>) -> Exit {
        self.divert_rarely(
            #[inline(always)]
            move |machine| machine.run(routine),
        )
    }
}
