//! The virtual machine: states, stacks, calls, metamethods, coroutines and hooks.
//!
//! `docs/architecture.md` has the states that calls, errors and yields take a thread through.
//!
//! **Errors.** An error or a yield is an [`Error`]: a token that says the thread is unwinding. The
//! error value is on top of the stack, and the frames are still as they were where it was raised.
//! Foreign code cannot pass a token on, so an export that gets one jumps to the innermost gate,
//! which every protected call has. Therefore nothing that needs `Drop` lives across a call. A token
//! belongs to the thread that raised it: an error that must go to another thread jumps at once.
//!
//! **Safe points.** The collector takes a step, moves stacks and runs finalizers only in
//! [`Lua::collect_if_due`] and in calls. There, `top` is above every live value.

mod activation;
mod builtin;
mod call;
mod closing;
mod collection;
mod concatenation;
mod coroutine;
mod delivery;
mod depth;
mod description;
mod diagnosis;
mod dump;
mod error;
mod finalization;
mod foreign;
mod hooks;
mod indexing;
mod interpreter;
mod interrupt;
mod jit;
mod link;
mod operators;
mod protection;
mod routines;
mod stack;
mod state;
mod unanchored;

pub use activation::Activation;
pub use builtin::{Arguments, Body, Builtin, Define, Intrinsic, Results, Shortcut};
pub use coroutine::Suspension;
pub use depth::DEEPEST_NESTING;
pub use diagnosis::CallName;
use diagnosis::Culprit;
pub use error::Position;
pub use hooks::{Hook, HookEvent, HookMask, HookRecord};
use indexing::Resolution;
pub use interpreter::protected::finish_protected_call;
pub use operators::Comparison;
pub use protection::{Continuation, ForeignContinuation};
pub use state::{Shared, WarningFunction};
pub use unanchored::{ArrayPart, Unanchored};

use crate::gc::Heap;
use crate::memory::{Memory, OutOfMemory};
use crate::object::{Gc, RawState, Thread, Value};

/// A handle to a thread of a state: `lua_State`.
///
/// Hosts reach a state through saved pointers and from signal handlers, so this is a plain pointer
/// and all that it reaches is behind cells. It is subject to the rooting rule of [`Gc`].
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Lua {
    pub(crate) thread: Gc<Thread>,
}

/// Proof that an error or a yield is under way. The one who gets it passes it on.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Error(());

pub type Result<T> = core::result::Result<T, Error>;

/// How many values a native function leaves on top of the stack as its results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Returns(pub usize);

impl Lua {
    /// # Safety
    /// `state` is a live thread of one of our states.
    #[inline(always)]
    pub unsafe fn from_raw(state: *mut RawState) -> Self {
        // SAFETY: the caller's promise.
        Self { thread: unsafe { Gc::from_state(state) } }
    }

    #[inline(always)]
    pub fn as_raw(self) -> *mut RawState {
        self.thread.as_state()
    }

    /// Whether `state`, which may belong to another copy of Lua, is one of our threads.
    ///
    /// # Safety
    /// It is a live thread of some Lua.
    #[inline]
    pub unsafe fn is_ours(state: *const RawState) -> bool {
        // SAFETY: every Lua's threads are longer than eight bytes.
        unsafe { Thread::is_ours(state) }
    }

    #[inline(always)]
    pub(crate) fn shared(&self) -> &Shared {
        // SAFETY: a thread points to its state, which outlives it.
        unsafe { self.thread.shared.cast().as_ref() }
    }

    #[inline(always)]
    pub(crate) fn heap(&self) -> &Heap {
        &self.shared().heap
    }

    #[inline(always)]
    pub fn memory(&self) -> &Memory {
        &self.heap().memory
    }

    /// Turns a refused allocation into a Lua error.
    #[inline(always)]
    pub fn allocated<T>(self, outcome: core::result::Result<T, OutOfMemory>) -> Result<T> {
        outcome.map_err(|OutOfMemory| self.out_of_memory())
    }
}

impl From<Lua> for Value {
    #[inline(always)]
    fn from(lua: Lua) -> Self {
        lua.thread.into()
    }
}

impl Value {
    #[inline(always)]
    pub fn as_thread(self) -> Option<Lua> {
        self.as_thread_object().map(|thread| Lua { thread })
    }
}
