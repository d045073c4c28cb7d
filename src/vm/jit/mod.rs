//! The native-code compiler. `docs/compiler.md` is its guide.
//!
//! | Job | Modules |
//! | --- | --- |
//! | when to record, to compile and to give up | `policy` |
//! | what an instruction means, and what it has met | `action`, `flow`, `feedback`, `observer`, `profile` |
//! | from instructions and feedback to a graph | `build` |
//! | compiled code, and what it takes for granted | `unit`, `known`, `registry`, `code_maps` |
//! | what the code calls, and how it leaves | `helpers`, `delegates`, `snapshot`, `exits` |
//!
//! Invariant: the compiler allocates nothing from the state and calls nothing of the host's. So no object
//! moves or dies while it works.

mod action;
mod build;
mod checks;
mod code_maps;
mod delegates;
mod exits;
mod feedback;
mod flow;
mod helpers;
mod known;
mod log;
mod observer;
mod policy;
mod profile;
mod registry;
mod snapshot;
mod types;
mod unit;

use core::cell::{Cell, RefCell, RefMut};
use core::mem::{ManuallyDrop, offset_of};
use core::ptr::NonNull;

pub use delegates::Departure;
pub use exits::take_exit;
pub use policy::Occasion;
pub use profile::Displacement;
use registry::Registry;

use super::Lua;
use crate::gc::{Observer, Verdict};
use crate::memory::{Memory, Vector};
use crate::object::{Gc, LuaString, Value};
use crate::sys::generated::IS_BUILT;
use crate::sys::process::setting;

/// A growable array in the compiler's own memory, which outlives it.
type Items<T> = Vector<'static, T>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    /// The build, the environment or the system rules it out.
    Unavailable,
    On,
    /// As `On`, with waits that are short enough for tests.
    Early,
    /// It compiles every function after its first call or turn, with no exits for paths that never ran.
    Eager,
}

/// What every state has of the compiler. The rest is made when a function first gets warm.
#[repr(C)]
pub struct Switch {
    /// Compiled code counts this down as it does without allocations, and then gives the collector a turn.
    spared_allocations: Cell<i32>,
    mode: Cell<Mode>,
    is_wanted: Cell<bool>,
    /// Only a profiler reads it.
    is_compiling: Cell<bool>,
    compiler: Cell<Option<NonNull<Compiler>>>,
    checks: checks::Checks,
}

struct Compiler {
    /// It borrows `memory` and `code_maps`, and is dropped first.
    registry: ManuallyDrop<RefCell<Registry>>,
    /// The values of an exit that are in no frame yet, while that allocates.
    held: Cell<Option<NonNull<[Cell<Value>]>>>,
    /// The string of each byte that compiled code has asked for, as long as that lives.
    one_byte_strings: [Cell<Option<Gc<LuaString>>>; 256],
    code_maps: code_maps::Published,
    /// It is apart from the state's, so a host's accounts and quotas see no compiler.
    memory: Memory,
}

impl Observer for Compiler {
    fn review(&self, verdict: Verdict) {
        self.registry.borrow_mut().review(verdict);
        for string in &self.one_byte_strings {
            string.update(|string| string.filter(|it| !it.erase().color().is_white()));
        }
    }

    fn for_each_held(&self, visit: &mut dyn FnMut(Value)) {
        // SAFETY: the exit that lent the values takes them back before it ends.
        let held = self.held.get().map_or(&[][..], |held| unsafe { held.as_ref() });
        held.iter().for_each(|value| visit(value.get()));
    }
}

impl Switch {
    pub const IS_COMPILING: usize = offset_of!(Self, is_compiling);
    pub const COMPILER: usize = offset_of!(Self, compiler);
    pub const CODE_MAPS: usize = offset_of!(Compiler, code_maps);

    pub fn from_environment() -> Self {
        let mode = match setting(c"PERIGEE_JIT").as_deref().map(core::ffi::CStr::to_bytes) {
            _ if !IS_BUILT => Mode::Unavailable,
            Some(b"0") => Mode::Unavailable,
            Some(b"early") => Mode::Early,
            Some(b"eager") => Mode::Eager,
            _ => Mode::On,
        };
        Self {
            spared_allocations: exits::SPARED_PER_TURN.into(),
            mode: mode.into(),
            is_wanted: true.into(),
            is_compiling: false.into(),
            compiler: None.into(),
            checks: checks::Checks::from_environment(),
        }
    }

    #[inline]
    fn is_on(&self) -> bool {
        IS_BUILT && self.mode.get() != Mode::Unavailable && self.is_wanted.get()
    }

    fn is_eager(&self) -> bool {
        self.mode.get() == Mode::Eager
    }

    #[inline]
    fn compiler(&self) -> Option<&Compiler> {
        // SAFETY: it is freed only after it has been taken from here.
        self.compiler.get().filter(|_| IS_BUILT).map(|compiler| unsafe { compiler.as_ref() })
    }

    /// # Safety
    /// Nothing of the state is used again.
    pub unsafe fn free(&self) {
        self.checks.report();
        if let Some(mut compiler) = self.compiler.take().filter(|_| IS_BUILT) {
            // SAFETY: the caller's promise; the block came from `malloc`.
            unsafe {
                ManuallyDrop::drop(&mut compiler.as_mut().registry);
                debug_assert_eq!(compiler.as_ref().memory.in_use(), 0);
                libc::free(compiler.as_ptr().cast());
            }
        }
    }
}

impl Lua {
    #[inline]
    fn switch(&self) -> &Switch {
        &self.shared().compiler
    }

    /// What the compiler knows, if it has started. The collector must not run while this is held.
    #[inline]
    fn registry_of_compiler(&self) -> Option<RefMut<'_, Registry>> {
        self.switch().compiler().map(|compiler| compiler.registry.borrow_mut())
    }

    /// Makes the compiler, unless it exists or cannot.
    fn start_compiler(self) {
        let switch = self.switch();
        if switch.compiler().is_some() {
            return;
        }
        if !crate::backend::is_supported() {
            return switch.mode.set(Mode::Unavailable);
        }
        // SAFETY: the block is initialised before anything else refers to it. It stays where it is until
        // the heap has been freed, and `Switch::free` drops all that borrows its memory.
        unsafe {
            let Some(block) = NonNull::new(libc::malloc(size_of::<Compiler>()).cast::<Compiler>())
            else {
                return;
            };
            let compiler = block.as_ptr();
            (&raw mut (*compiler).memory).write(Memory::system());
            (&raw mut (*compiler).held).write(None.into());
            (&raw mut (*compiler).one_byte_strings).write([const { Cell::new(None) }; _]);
            (&raw mut (*compiler).code_maps).write(Default::default());
            let registry = Registry::new(
                &(*compiler).memory,
                &(*compiler).code_maps,
                switch.mode.get().pace(),
            );
            (&raw mut (*compiler).registry).write(ManuallyDrop::new(registry.into()));
            switch.compiler.set(Some(block));
            self.heap().set_observer(block);
        }
    }
}
