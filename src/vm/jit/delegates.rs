//! The functions to which compiled code hands over an instruction that may run other code.
//!
//! All frames and slots are then as the interpreter would have them, and the newest frame stands at a
//! [`Site`]. A delegate does not return to the code that called it. It says where to go on: at a portal, if
//! the frame has come to one that the thread may pass, and else in the interpreter.

use super::action::{Action, Otherwise, Source};
use super::build::LONGEST_STRETCH;
use crate::sys::convention::in_registers;
use crate::vm::call::Begun;

use crate::number::{self, ArithmeticError};
use crate::object::{
    CallRecord, Concatenation, Destination, Gc, LuaClosure, NATIVE_SLOTS, Op, Register, Site, Slot,
    Wanted,
};
use crate::sys::generated;
use crate::vm::delivery::{Sequel, Successor, Values};
use crate::vm::interpreter::Watch;
use crate::vm::routines::loops::{self, GenericLoop, NumericLoop};
use crate::vm::routines::{self, Epilogue, Outcome, varargs};
use crate::vm::{Builtin, Lua, Result};

/// Who goes on after compiled code.
#[derive(Clone, Copy)]
pub enum Departure {
    /// The newest frame is a Lua one, and its op is the next to run.
    Interpreter,
    NativeCode,
    /// An error or a yield is under way.
    Error,
    /// As `Interpreter`, for an op that the code could not do. It must not lead straight back there.
    InterpreterFirst,
}

impl Departure {
    /// The one that `number` was made from.
    #[inline(always)]
    pub fn numbered(number: usize) -> Self {
        match number {
            0 => Self::Interpreter,
            1 => Self::NativeCode,
            2 => Self::Error,
            _ => Self::InterpreterFirst,
        }
    }
}

/// The code to jump to, and its base.
#[repr(C)]
pub struct Onward {
    code: usize,
    base: usize,
}

impl From<Departure> for Onward {
    #[inline(always)]
    fn from(departure: Departure) -> Self {
        Self { code: generated::leave_stub(), base: departure as usize }
    }
}

impl Lua {
    /// Whether `op` is a portal that this thread may pass now.
    #[inline(always)]
    pub(in crate::vm) fn can_pass(self, op: &Op) -> bool {
        match Watch::of(self) {
            Some(Watch::Not) => op.code.get() <= Site::COUNTING_PORTAL,
            Some(Watch::Counted) => {
                op.code.get() == Site::COUNTING_PORTAL
                    && self.thread.hook.countdown.get() > LONGEST_STRETCH.into()
            }
            None => false,
        }
    }

    /// Goes on at the op of the newest frame, after moving that on by `steps`.
    #[inline(always)]
    fn onward(self, steps: usize) -> Onward {
        let frame = self.thread.frame();
        frame.advance(steps);
        // SAFETY: the op of a frame is live.
        let op = unsafe { frame.op().as_ref() };
        if self.can_pass(op) {
            Onward { code: op.wide.get() as usize, base: frame.base().address() }
        } else {
            Departure::Interpreter.into()
        }
    }

    #[inline(always)]
    fn hand_over(self, successor: Result<Successor>) -> Onward {
        match successor {
            Ok(Successor::Interpreter) => self.onward(0),
            Ok(Successor::NativeCode) => Departure::NativeCode.into(),
            Err(_) => Departure::Error.into(),
        }
    }

    /// Follows a routine whose answer is by how many ops to move on.
    #[inline(always)]
    fn after_routine(self, outcome: Result<Outcome<usize>>) -> Onward {
        match outcome {
            Ok(Outcome::Done(steps)) => self.onward(steps),
            Ok(Outcome::Called) => self.onward(0),
            Err(_) => Departure::Error.into(),
        }
    }
}

/// The delegate for a call whose results go to `destination`. It takes the slot of the function, the end of the
/// arguments and the record. A metamethod or an iterator has been counted as a nested call.
pub fn caller_for(destination: Destination) -> *const () {
    const DESTINATIONS: [Destination; 4] =
        [Destination::One, Destination::Call, Destination::Register, Destination::Nowhere];

    in_registers!(
        /// Hosts' functions are short, so the way back from one is made for its destination.
        extern "C" fn call<const INDEX: usize>(
            lua: Lua,
            function: Slot,
            end: Slot,
            record: CallRecord,
        ) -> Onward {
            let Some(callee) = function.get().without_closure().as_light_c_function() else {
                return call_other(lua, function, end, record);
            };
            if !push_native_frame(lua, function, end, record) {
                return call_by_routine(lua, function, end, record);
            }
            lua.invoke_c_function(callee).map_or(
                Departure::Error.into(),
                |count| match DESTINATIONS.get(INDEX) {
                    Some(&destination) => return_to(lua, destination, count),
                    None => return_from_native(lua, count),
                },
            )
        }
    );

    match DESTINATIONS.iter().position(|&it| it == destination) {
        Some(0) => call::<0> as *const (),
        Some(1) => call::<1> as *const (),
        Some(2) => call::<2> as *const (),
        Some(3) => call::<3> as *const (),
        _ => call::<4> as *const (),
    }
}

in_registers!(
    #[inline(never)]
    extern "C" fn call_other(lua: Lua, function: Slot, end: Slot, record: CallRecord) -> Onward {
        let Some(builtin) = function.get().without_closure().as_builtin() else {
            return call_by_routine(lua, function, end, record);
        };
        if let Some(shortcut) = builtin.shortcut.filter(|_| record.is_for_call_instruction())
            && shortcut(lua, function, end, record.wanted().count().map_or(-1, |it| it as i32)) != 0
        {
            return lua.onward(1);
        }
        call_builtin(lua, function, end, record, builtin)
    }

    #[inline(never)]
    extern "C" fn call_builtin(
        lua: Lua,
        function: Slot,
        end: Slot,
        record: CallRecord,
        builtin: &Builtin,
    ) -> Onward {
        if !push_native_frame(lua, function, end, record) {
            return call_by_routine(lua, function, end, record);
        }
        builtin
            .run(lua)
            .map_or(Departure::Error.into(), |returns| return_from_native(lua, returns.0))
    }
);

/// Says whether there was room.
#[inline(always)]
fn push_native_frame(lua: Lua, function: Slot, end: Slot, record: CallRecord) -> bool {
    let Some(frame) =
        lua.has_room(end, NATIVE_SLOTS * Slot::SIZE).then(|| lua.thread.push_frame()).flatten()
    else {
        return false;
    };
    frame.start_native_call(function.above(1), end.count_from(function) - 1, record);
    lua.set_top_slot(end);
    true
}

in_registers!(
    /// Its registers must not be on the native stack during the call, which may recurse.
    #[inline(never)]
    extern "C" fn return_from_native(lua: Lua, count: usize) -> Onward {
        return_to(lua, lua.thread.frame().record().destination, count)
    }
);

/// `destination` is that of the newest frame.
#[inline(always)]
fn return_to(lua: Lua, destination: Destination, count: usize) -> Onward {
    let frame = lua.thread.frame();
    if lua.has_work_before_native_return() {
        return return_with_hooks(lua, count);
    }
    let (record, function) =
        (CallRecord::new(destination, frame.record().operand), frame.function());
    match lua.deliver(lua.thread.pop_frame(), record, function, lua.top_values(count)) {
        Sequel::NextInstruction => lua.onward(1),
        sequel => follow(lua, sequel),
    }
}

#[inline(never)]
fn follow(lua: Lua, sequel: Sequel) -> Onward {
    lua.hand_over(lua.follow(sequel))
}

in_registers!(
    #[cold]
    #[inline(never)]
    extern "C" fn return_with_hooks(lua: Lua, count: usize) -> Onward {
        lua.hand_over(lua.return_from_native(count))
    }

    #[inline(never)]
    extern "C" fn call_by_routine(
        lua: Lua,
        function: Slot,
        end: Slot,
        record: CallRecord,
    ) -> Onward {
        lua.set_top_slot(end);
        lua.hand_over(lua.begin_call(function, record).and_then(|begun| match begun {
            Begun::Lua => Ok(Successor::Interpreter),
            Begun::Native(count) => lua.return_from_native(count),
        }))
    }

    /// Returns the values from `first` up to `end`, from a frame that has nothing to close.
    pub extern "C" fn return_values(lua: Lua, first: Slot, end: Slot, epilogue: u16) -> Onward {
        let (frame, results) = (lua.thread.frame(), Values { first, count: end.count_from(first) });
        Epilogue(epilogue).restore_base(frame, frame.base());
        if frame.record().destination != Destination::Protected {
            return lua.hand_over(lua.leave_frame(results));
        }
        let own = lua.thread.pop_frame();
        lua.stop_protecting(own);
        // The slot below the results belongs to the frame that has just ended.
        first.below(1).set(true);
        lua.hand_over(lua.leave_frame(Values { first: first.below(1), count: results.count + 1 }))
    }

    pub extern "C" fn concatenate(lua: Lua, first: Register, to: Register, count: usize) -> Onward {
        lua.after_routine(
            routines::concatenate(lua, Concatenation { first, to }, count).map(|it| it.map(|()| 1)),
        )
    }

    /// Does all that comes before the first instruction of a vararg function.
    pub extern "C" fn set_varargs_aside(lua: Lua) -> Onward {
        let frame = lua.thread.frame();
        let prototype = closure_of(frame.base()).prototype;
        lua.after_routine(varargs::set_aside(lua, prototype).map(|()| Outcome::Done(1)))
    }
);

fn closure_of(base: Slot) -> Gc<LuaClosure> {
    base.below(1).get().as_lua_closure().expect("the frame is a Lua one")
}

in_registers!(
    /// Does an instruction by its routine. One that may go two ways moves on by one op for the first
    /// and by two for the second.
    ///
    /// # Safety
    /// `action` is that of the instruction. It need be valid only until this has read it.
    pub unsafe extern "C" fn run_instruction(lua: Lua, action: *const Action) -> Onward {
        // SAFETY: the caller's promise.
        let (action, base) = (unsafe { *action }, lua.thread.frame().base());
        let closure = closure_of(base);
        let (value, slot) =
            (|source: Source| source.value(closure, base), |number: u8| base.above(number.into()));
        let register = |number: u8| Register::numbered(number.into());
        let end = |first: Slot, count: Option<u8>| {
            count.map_or_else(|| lua.top_slot(), |count| first.above(count.into()))
        };
        let outcome = match action {
            Action::Read { to, object, key, is_method } => {
                let (object, key) = (value(object), value(key));
                if is_method {
                    slot(to).above(1).set(object);
                }
                routines::get(lua, object, key, register(to))
            }
            Action::Write { object, key, value: stored } => {
                routines::set(lua, value(object), value(key), value(stored))
            }
            Action::Arithmetic {
                operator,
                to,
                left,
                right,
                otherwise: Otherwise::FallsThrough,
            } => {
                let operands = value(left).as_number().zip(value(right).as_number());
                return lua.after_routine(
                    match operands.map(|(left, right)| number::apply(operator, left, right)) {
                        Some(Ok(result)) => {
                            slot(to).set(result);
                            Ok(Outcome::Done(2))
                        }
                        None | Some(Err(ArithmeticError::NoIntegerRepresentation)) => {
                            Ok(Outcome::Done(1))
                        }
                        Some(Err(error)) => Err(lua.division_error(error)),
                    },
                );
            }
            Action::Arithmetic { operator, to, left, right, .. } => {
                routines::arithmetic(lua, value(left), value(right), operator, register(to))
            }
            Action::Length { to, from } => routines::length(lua, slot(from).get(), register(to)),
            Action::Compare { comparison, left, right, expected } => {
                let outcome = routines::test(lua, value(left), value(right), comparison, expected);
                return lua.after_routine(
                    outcome.map(|it| it.map(|is_taken| if is_taken { 1 } else { 2 })),
                );
            }
            Action::SetList { table, count, offset } => {
                let first = slot(table).above(1);
                routines::set_list(
                    lua,
                    slot(table),
                    end(first, count).count_from(first),
                    offset as usize,
                )
            }
            Action::Close { first } => routines::close(lua, slot(first), base),
            Action::MarkToClose { slot: marked } => routines::mark_to_close(lua, slot(marked)),
            Action::IteratorPrepare { base, .. } => {
                loops::prepare_generic(lua, GenericLoop(slot(base)))
            }
            Action::IteratorCall { base, results } => loops::call_iterator(
                lua,
                GenericLoop(slot(base)),
                CallRecord::for_call_instruction(Wanted::exactly(results.into())),
            ),
            Action::ForPrepare { base, .. } => {
                let outcome = loops::prepare_counted(lua, NumericLoop(slot(base)));
                return lua.after_routine(
                    outcome.map(|it| it.map(|has_turns| if has_turns { 1 } else { 2 })),
                );
            }
            Action::StepPrepare { base, .. } => {
                loops::prepare_stepped(lua, NumericLoop(slot(base)))
            }
            Action::Vararg { first, count: None } => varargs::copy_all(lua, slot(first)),
            Action::Unpack { first, count, table } => {
                varargs::unpack(lua, slot(table).get(), slot(first), count.map(usize::from))
            }
            Action::GetVararg { to, key } => {
                slot(to).set(varargs::field(varargs::extras(lua, base), slot(key).get()));
                Ok(Outcome::DONE)
            }
            Action::RequireUndefined { from, name } => {
                routines::require_undefined(lua, slot(from).get(), name)
            }
            Action::TailCall { function, arguments, epilogue } => routines::tail_call(
                lua,
                slot(function),
                end(slot(function).above(1), arguments),
                epilogue,
            ),
            Action::Return { first, count, epilogue } => {
                let results = Values {
                    first: slot(first),
                    count: end(slot(first), count).count_from(slot(first)),
                };
                return lua.hand_over(routines::return_values(lua, results, epilogue));
            }
            _ => unreachable!("the instruction has no routine"),
        };
        lua.after_routine(outcome.map(|it| it.map(|()| 1)))
    }
);
