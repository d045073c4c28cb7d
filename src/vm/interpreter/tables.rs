//! The tables of handlers, all derived from the one list in [`codes`](super::codes).
//!
//! | Table | For a thread whose hook | An op |
//! | --- | --- | --- |
//! | [`FAST`] | is not set | runs |
//! | [`CALLS`] | watches calls and returns | reports those |
//! | [`COUNTING`] | only counts | is counted, and runs as in `FAST` |
//! | [`STEPPING`] | watches lines, or does several things | is checked, and runs as in `PLAIN` |
//! | [`TRACING`] | has just been set; and for an interrupt | goes to the tracer, and runs as in `PLAIN` |

use core::marker::PhantomData;
use core::ptr::NonNull;

use super::codes::{CODES, Code, FORMS};
use super::machine::{Exit, Machine, Then};
use super::tracing;
use crate::object::{Op, Slot};
use crate::sys::convention::in_registers;
use crate::vm::Lua;

in_registers!(
    pub type Handler = fn(Lua, Slot, NonNull<Op>, &'static Handlers) -> Exit;
);

/// A handler for each [`Code`].
pub struct Handlers([Handler; CODES]);

impl Handlers {
    #[inline(always)]
    pub fn of(&self, op: &Op) -> Handler {
        self.for_code(Code::of(op))
    }

    #[inline(always)]
    pub fn for_code(&self, code: Code) -> Handler {
        self.0[code as usize]
    }
}

/// What one op does.
pub trait Step {
    const CODE: Code;
    fn run(machine: Machine<impl Then>) -> Exit;
}

/// The next op is an `S`, and runs with no dispatch.
pub struct Fused<S>(PhantomData<S>);

impl<S> Clone for Fused<S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> Copy for Fused<S> {}

impl<S: Step> Then for Fused<S> {
    #[inline(always)]
    fn go(machine: Machine) -> Exit {
        S::run(machine)
    }
}

/// An `S` that is counted first.
pub struct Counted<S>(PhantomData<S>);

impl<S: Step> Step for Counted<S> {
    const CODE: Code = S::CODE;

    #[inline(always)]
    fn run(machine: Machine<impl Then>) -> Exit {
        tracing::count(
            machine,
            S::CODE,
            #[inline(always)]
            |machine| S::run(machine),
        )
    }
}

/// Defines the handler `$name`, which does `$step` and then `$then`. It is no instance of a generic function,
/// so that a profiler or a debugger can tell it from the others.
macro_rules! define_handler {
    ($name:ident, $step:ty, $then:ty) => {
        $crate::sys::convention::in_registers!(
            #[inline(never)]
            #[allow(non_snake_case, reason = "it has the name of its op")]
            pub fn $name(
                lua: Lua,
                base: Slot,
                op: NonNull<Op>,
                handlers: &'static Handlers,
            ) -> Exit {
                lua.count_interpreted_op();
                <$step>::run(Machine::<$then>::new(lua, base, op, handlers))
            }
        );
    };
}
pub(super) use define_handler;

/// The handlers of one code.
#[derive(Clone, Copy)]
pub struct Forms {
    fast: Handler,
    counted: Handler,
    /// It runs one op, and reports any call or return.
    plain: Handler,
    /// Whether `fast` may call or return without reporting it.
    skips_reports: bool,
}

impl Forms {
    /// `reporting` stands in for the op while calls are watched.
    pub const fn single(fast: Handler, counted: Handler, reporting: &[Handler]) -> Self {
        let plain = if let [other] = reporting { *other } else { fast };
        Self { fast, counted, plain, skips_reports: !reporting.is_empty() }
    }

    /// For two fused ops, given the forms of each.
    pub const fn pair(fast: Handler, counted: Handler, [first, second]: [Self; 2]) -> Self {
        Self {
            fast,
            counted,
            plain: first.plain,
            skips_reports: first.skips_reports || second.skips_reports,
        }
    }
}

/// The ops that come before a function's first instruction or only lead to another op, and so are
/// neither counted nor traced.
const PROLOGUES: [Code; 8] = [
    Code::Portal,
    Code::CountingPortal,
    Code::Closed,
    Code::CountCall,
    Code::Translate,
    Code::ClearRegisters,
    Code::VarargPrepare,
    Code::VarargPrepareAny,
];

/// A table of what the first expression gives for the forms of each code, and the second for those
/// of the prologues.
macro_rules! table {
    (|$forms:ident| $usual:expr, $prologue:expr) => {{
        let (mut handlers, mut index) = ([FORMS[0].plain; CODES], 0);
        while index < CODES {
            let $forms = FORMS[index];
            handlers[index] = if is_prologue(index) { $prologue } else { $usual };
            index += 1;
        }
        Handlers(handlers)
    }};
    (|$forms:ident| $any:expr) => {
        table!(|$forms| $any, $any)
    };
}

const fn is_prologue(code: usize) -> bool {
    let mut index = 0;
    while index < PROLOGUES.len() && PROLOGUES[index] as usize != code {
        index += 1;
    }
    index < PROLOGUES.len()
}

pub static FAST: Handlers = table!(|forms| forms.fast);
pub static PLAIN: Handlers = table!(|forms| forms.plain);
pub static CALLS: Handlers =
    table!(|forms| if forms.skips_reports { forms.plain } else { forms.fast });
pub static COUNTING: Handlers = table!(|forms| forms.counted, forms.fast);
pub static STEPPING: Handlers = table!(|forms| step, forms.plain);
pub static TRACING: Handlers = table!(|forms| trace, forms.plain);

in_registers!(
    fn step(lua: Lua, base: Slot, op: NonNull<Op>, handlers: &'static Handlers) -> Exit {
        tracing::step(Machine::new(lua, base, op, handlers))
    }

    fn trace(lua: Lua, base: Slot, op: NonNull<Op>, handlers: &'static Handlers) -> Exit {
        tracing::trace(Machine::new(lua, base, op, handlers))
    }
);
