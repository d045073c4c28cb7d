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
use super::machine::{Alone, Exit, Machine, Then};
use super::tracing;
use crate::object::{Op, Slot};
use crate::vm::Lua;

pub type Handler = fn(Lua, Slot, NonNull<Op>, &'static Handlers) -> Exit;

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
struct Fused<S>(PhantomData<S>);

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
struct Counted<S>(PhantomData<S>);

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

#[inline(never)]
fn handler<S: Step, T: Then>(
    lua: Lua,
    base: Slot,
    op: NonNull<Op>,
    handlers: &'static Handlers,
) -> Exit {
    lua.count_interpreted_op();
    S::run(Machine::<T>::new(lua, base, op, handlers))
}

/// It differs from [`handler`] in its name, by which `cmake/seldom.ld` finds it.
#[inline(never)]
fn counted_handler<S: Step, T: Then>(
    lua: Lua,
    base: Slot,
    op: NonNull<Op>,
    handlers: &'static Handlers,
) -> Exit {
    lua.count_interpreted_op();
    Counted::<S>::run(Machine::<T>::new(lua, base, op, handlers))
}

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
    /// For the op `S`, which `Reporting` stands in for while calls are watched.
    pub const fn single<S: Step, Reporting: Step>() -> Self {
        Self {
            fast: handler::<S, Alone>,
            counted: counted_handler::<S, Alone>,
            plain: handler::<Reporting, Alone>,
            skips_reports: S::CODE as u8 != Reporting::CODE as u8,
        }
    }

    /// For two fused ops, given the forms of all single ones.
    pub const fn pair<First: Step, Second: Step>(singles: &[Self]) -> Self {
        let (first, second) = (singles[First::CODE as usize], singles[Second::CODE as usize]);
        Self {
            fast: handler::<First, Fused<Second>>,
            counted: counted_handler::<First, Fused<Counted<Second>>>,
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

fn step(lua: Lua, base: Slot, op: NonNull<Op>, handlers: &'static Handlers) -> Exit {
    tracing::step(Machine::new(lua, base, op, handlers))
}

fn trace(lua: Lua, base: Slot, op: NonNull<Op>, handlers: &'static Handlers) -> Exit {
    tracing::trace(Machine::new(lua, base, op, handlers))
}
