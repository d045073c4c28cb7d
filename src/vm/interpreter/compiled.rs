//! The ops by which the interpreter serves the [compiler](crate::vm::jit): they count, they let it observe,
//! and they enter its code.

use core::mem::transmute;
use core::ptr::{self, NonNull};

use super::codes::Code;
use super::machine::{Exit, Machine, Then};
use super::tables::{COUNTING, FAST, Handlers, PLAIN, Step, TRACING};
use super::translate;
use crate::object::{Gc, Op, Slot};
use crate::sys::convention::in_registers;
use crate::sys::generated::{self, Client};
use crate::vm::Lua;
use crate::vm::jit::{Departure, Displacement, Occasion, take_exit};

/// How closely a thread is watched, as far as compiled code can cope with that.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Watch {
    Not,
    Counted,
}

impl Watch {
    fn table(self) -> &'static Handlers {
        if self == Self::Not { &FAST } else { &COUNTING }
    }

    /// What the dispatch entry of such a thread holds.
    pub fn address_of_table(self) -> usize {
        ptr::from_ref(self.table()).addr()
    }

    /// None if the thread has another hook, or is interrupted.
    #[inline(always)]
    pub fn of(lua: Lua) -> Option<Self> {
        [Self::Not, Self::Counted].into_iter().find(|watch| ptr::eq(lua.handlers(), watch.table()))
    }
}

/// The op at which a function starts while the compiler counts its calls.
pub fn counting_entry() -> NonNull<Op> {
    struct StandIn(Op);
    // SAFETY: its handler does not write to it.
    unsafe impl Sync for StandIn {}
    static STAND_IN: StandIn = StandIn(translate::op(Code::CountCall));
    NonNull::from(&STAND_IN.0)
}

/// Says whether the compiler has waited long enough for the running function.
#[inline(always)]
fn is_patience_spent(machine: Machine<impl Then>) -> bool {
    let patience = &machine.closure().prototype.patience;
    patience.update(|left| left.wrapping_sub(1));
    patience.get() <= 0
}

#[inline(always)]
pub fn count_call(machine: Machine<impl Then>) -> Exit {
    if is_patience_spent(machine) {
        return machine.alone().run_handler(attend_to_call);
    }
    start(machine)
}

in_registers!(
    #[inline(never)]
    fn attend_to_call(lua: Lua, base: Slot, op: NonNull<Op>, handlers: &'static Handlers) -> Exit {
        let machine: Machine = Machine::new(lua, base, op, handlers);
        machine.call_out_and_resume(|machine| {
            let (lua, prototype) = (machine.lua, machine.closure().prototype);
            lua.attend_to(prototype, Occasion::Call);
            let entry = Some(prototype.entry()).filter(|&entry| entry != counting_entry());
            lua.thread.frame().set_op(entry.or(prototype.first_op()).expect("it keeps its ops"));
            Ok(())
        })
    }
);

/// Goes to the first op of a function that keeps its ops.
#[inline(always)]
pub fn start(machine: Machine<impl Then>) -> Exit {
    // SAFETY: only such a function has the entry that leads here.
    machine
        .enter(machine.base, unsafe { machine.closure().prototype.first_op().unwrap_unchecked() })
}

#[inline(always)]
pub fn count_turn<S: Step>(machine: Machine<impl Then>) -> Exit {
    if !is_patience_spent(machine) {
        return S::run(machine);
    }
    machine.alone().run_handler(attend_to_turn)
}

in_registers!(
    #[inline(never)]
    fn attend_to_turn(lua: Lua, base: Slot, op: NonNull<Op>, handlers: &'static Handlers) -> Exit {
        let machine: Machine = Machine::new(lua, base, op, handlers);
        machine.save();
        machine
            .call_out(|machine| machine.lua.attend_to(machine.closure().prototype, Occasion::Turn));
        machine.run_from(&PLAIN)
    }
);

/// # Safety
/// `code` is that of an open portal, at which the newest frame stands.
#[inline(always)]
unsafe fn run_compiled(machine: Machine<impl Then>, code: u64) -> Exit {
    static CLIENT: Client = Client { on_exit: take_exit, after: after_compiled };
    let thread = machine.lua.thread.as_raw().as_ptr().cast();
    // SAFETY: the caller's promise, and the result is that of `after_compiled`.
    unsafe {
        transmute::<u32, Exit>(generated::enter(
            thread,
            machine.base.address(),
            code as usize,
            &CLIENT,
        ))
    }
}

in_registers!(
    /// # Safety
    /// `thread` is the one that [`run_compiled`] was given.
    unsafe extern "C" fn after_compiled(thread: *mut (), departure: usize) -> u32 {
        // SAFETY: the caller's promise.
        let lua = Lua { thread: unsafe { Gc::from_raw(NonNull::new_unchecked(thread.cast())) } };
        go_on(lua, Departure::numbered(departure)) as u32
    }
);

#[inline(always)]
fn go_on(lua: Lua, departure: Departure) -> Exit {
    match departure {
        Departure::Interpreter => Machine::resume(lua),
        Departure::NativeCode => Exit::Done,
        Departure::Error => Exit::Error,
        // The tracer runs one op for any thread, and passes no portal.
        Departure::InterpreterFirst => Machine::reloaded(lua).run_from(&TRACING),
    }
}

/// Compiled code adds a few words to the native stack under each call that it makes. So it is not entered
/// deep inside such calls, and runaway recursion takes no more of that stack than in the reference.
#[inline(always)]
fn can_enter(lua: Lua, portal: &Op) -> bool {
    const DEEPEST_NATIVE_CALL: u16 = 48;
    lua.can_pass(portal) && lua.thread.calls.native_depth() <= DEEPEST_NATIVE_CALL
}

#[inline(always)]
pub fn enter(machine: Machine<impl Then>) -> Exit {
    if !can_enter(machine.lua, machine.op()) {
        return machine.alone().run_handler(turn_away);
    }
    // SAFETY: an open portal leads to code for the frame that stands at it.
    unsafe { run_compiled(machine, machine.op().wide.get()) }
}

in_registers!(
    /// A thread that counts instructions asks for code that does too.
    #[inline(never)]
    fn turn_away(lua: Lua, base: Slot, op: NonNull<Op>, handlers: &'static Handlers) -> Exit {
        let machine: Machine = Machine::new(lua, base, op, handlers);
        if Code::of(machine.op()) == Code::Portal && is_patience_spent(machine) {
            machine.save();
            machine.call_out(|machine| {
                machine.lua.attend_to(machine.closure().prototype, Occasion::Call)
            });
        }
        leave_site(machine)
    }
);

#[inline(always)]
pub fn leave_site(machine: Machine<impl Then>) -> Exit {
    machine.save();
    let frame = machine.lua.thread.frame();
    frame.set_op(frame.original_op());
    Machine::resume(machine.lua)
}

/// The code that the op has when it is not displaced, given the one that it has now.
#[inline(always)]
pub fn code_behind(machine: Machine<impl Then>, code: Code) -> Code {
    if code != Code::Displaced {
        return code;
    }
    machine.call_out(|machine| {
        machine.lua.displaced_code(machine.closure().prototype, machine.op()).unfused()
    })
}

#[inline(always)]
fn observe(machine: Machine) -> Displacement {
    machine.save();
    machine.call_out(|machine| machine.lua.observe(machine.closure().prototype, machine.op()))
}

#[inline(always)]
pub fn run_displaced(machine: Machine<impl Then>) -> Exit {
    let (machine, lua) = (machine.alone(), machine.lua);
    let Displacement { code, portal } = observe(machine);
    // SAFETY: the portal is one of valid code, which is not dropped before it runs.
    let portal =
        portal.map(|portal| unsafe { portal.as_ref() }).filter(|&portal| can_enter(lua, portal));
    match (portal, Watch::of(lua).filter(|watch| machine.runs_with(watch.table()))) {
        (Some(portal), Some(watch)) => {
            // The op has been counted, and the code will count it again.
            lua.thread
                .hook
                .countdown
                .update(|left| left.saturating_add((watch == Watch::Counted).into()));
            // SAFETY: the portal is for a frame that stands at this op.
            unsafe { run_compiled(machine, portal.wide.get()) }
        }
        _ => machine.run_handler(FAST.for_code(code)),
    }
}

#[inline(always)]
pub fn run_displaced_alone(machine: Machine<impl Then>) -> Exit {
    let machine = machine.alone();
    machine.run_handler(PLAIN.for_code(observe(machine).code))
}
