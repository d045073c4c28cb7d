//! The Lua stack of an OS thread, from the frames of its Lua threads and from its registers.

use std::rc::Rc;

use super::compiled::Compiled;
use super::threads::{Thread, running_threads};
use super::{Call, Function, Names, Prototype, State, Value};
use crate::description::{Origin, SLOT_SIZE, tag};
use crate::target::{Reading, Registers, Target};

/// How many native frames may lie between the interpreter or generated code and the innermost.
const NATIVE_FRAMES: usize = 48;

/// Generated code pushes no more frames above that of its own function.
const PUSHED_BY_COMPILED: u64 = 12;

#[derive(Clone)]
pub struct Frame {
    pub function: Rc<Function>,
    pub line: Option<u32>,
    /// Of a Lua function: its prototype, its position and its base.
    pub locals: Option<(Prototype, u64, u64)>,
    /// Generated code is running it, and may have newer values in registers.
    pub is_compiled: bool,
}

impl Frame {
    fn of(function: Rc<Function>) -> Self {
        Self { function, line: None, locals: None, is_compiled: false }
    }

    fn activity(name: &str) -> Self {
        Self::of(Function::activity(name).into())
    }
}

/// The frames of one Lua thread, innermost first.
pub struct Stack<'t> {
    pub state: State<'t>,
    /// Its address, unless it is the main thread.
    pub coroutine: Option<u64>,
    pub frames: Vec<Frame>,
    pub is_damaged: bool,
}

/// How much is worth the time for which a thread stands still.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Sample,
    Full,
}

impl Depth {
    /// How many frames of a thread are read at each end.
    fn frames(self) -> u64 {
        if self == Self::Sample { 100 } else { 500 }
    }
}

struct Reader<'a, 't> {
    target: &'t Target,
    names: &'a mut Names,
    state: State<'t>,
    thread: u64,
    frames: Vec<Frame>,
}

impl Reader<'_, '_> {
    fn add_lua(
        &mut self,
        prototype: Prototype,
        pc: Option<u64>,
        base: u64,
        is_compiled: bool,
    ) -> Reading<()> {
        let lines = self.names.of_lua(&self.state, &prototype)?;
        let line =
            pc.map_or(lines.function.first_line, |pc| lines.by_position.get(pc as usize).copied());
        let locals = Some((prototype, pc.unwrap_or(0), base));
        self.frames.push(Frame { function: lines.function.clone(), line, locals, is_compiled });
        Ok(())
    }

    fn add_native(&mut self, function: Value) -> Reading<()> {
        self.frames.push(Frame::of(self.names.of_native(self.target, &self.state, function)?));
        Ok(())
    }

    fn add_call(&mut self, call: Call) -> Reading<()> {
        self.frames.extend(call.is_hooked.then(|| Frame::activity("hook")));
        match call.lua {
            Some((prototype, pc)) => self.add_lua(prototype, pc, call.base, false),
            None if call.function.is_native_function() => self.add_native(call.function),
            // The frame is no call, or its results have taken the place of its function.
            None => Ok(()),
        }
    }

    /// Adds the frames that generated code stands for, and gives the index of the call below them.
    fn add_compiled(&mut self, compiled: &Compiled, newest: u64) -> Option<u64> {
        let root = compiled.origins.last()?.function;
        let recent = (newest.saturating_sub(PUSHED_BY_COMPILED).max(1)..=newest).rev();
        let calls =
            recent.filter_map(|index| Some((index, self.state.call(self.thread, index).ok()?)));
        let own = calls.filter(|(_, call)| call.lua.is_some_and(|it| it.0.address == root));
        let (index, call) = own.min_by_key(|(_, call)| call.base != compiled.base)?;
        for origin in &compiled.origins {
            if origin.pc == Origin::IN_BUILTIN {
                self.add_native(Value { payload: origin.function, tag: tag::BUILTIN }).ok()?;
            } else {
                let base = (call.base - SLOT_SIZE).wrapping_add(u64::from(origin.base) * SLOT_SIZE);
                self.add_lua(
                    self.state.prototype(origin.function).ok()?,
                    Some(origin.pc.into()),
                    base,
                    true,
                )
                .ok()?;
            }
        }
        Some(index - 1)
    }

    /// Adds the newest call of a thread that is being interpreted. That has its op in a register, and calls
    /// the commonest library functions with no frame.
    fn add_interpreted(&mut self, mut call: Call, native: &[Registers]) -> Reading<()> {
        if let Some((prototype, pc)) = call.lua.as_mut().filter(|_| !call.is_hooked) {
            let innermost =
                native.iter().take(1).flat_map(|it| Registers::GENERAL.map(|number| it.0[number]));
            let outer = native
                .iter()
                .skip(1)
                .flat_map(|it| Registers::PRESERVED.map(|number| it.0[number]));
            *pc = innermost.chain(outer).find_map(self.state.position_finder(prototype)?).or(*pc);
            if let Some(register) = pc.and_then(|pc| self.state.callee_register(prototype, pc))
                && let Ok(callee) = self.state.value_at(call.base + register * SLOT_SIZE)
                && self.state.code_of(callee).is_ok_and(|code| code.tag == tag::BUILTIN)
            {
                self.add_native(callee)?;
            }
        }
        self.add_call(call)
    }

    /// Adds what the innermost thread is doing, and gives the index of the newest call that is left.
    fn add_running(&mut self, newest: u64, registers: Registers) -> u64 {
        let shared = self.state.layout.shared;
        for (flag, name) in [(shared.is_compiling, "compiler"), (shared.is_collecting, "collector")]
        {
            self.frames.extend(self.state.has_flag(flag).then(|| Frame::activity(name)));
        }
        let native: Vec<Registers> =
            self.target.native_frames(registers).take(NATIVE_FRAMES).collect();
        self.state
            .compiled_in(&native)
            .and_then(|it| self.add_compiled(&it, newest))
            .unwrap_or_else(|| {
                // A frame that is only half made or half gone is left out.
                let _ = self
                    .state
                    .call(self.thread, newest)
                    .and_then(|call| self.add_interpreted(call, &native));
                newest.saturating_sub(1)
            })
    }

    fn read(&mut self, registers: Option<Registers>, depth: Depth) -> Reading<()> {
        let count = self.state.call_count(self.thread)?;
        let mut index =
            registers.filter(|_| count > 0).map_or(count, |it| self.add_running(count, it));
        while index > 0 {
            if count - index >= depth.frames() && index > depth.frames() {
                self.frames.push(Frame::activity("more frames"));
                index = depth.frames();
            }
            self.add_call(self.state.call(self.thread, index)?)?;
            index -= 1;
        }
        Ok(())
    }
}

/// The stack of each Lua thread that runs on the OS thread with these `registers`, innermost first.
pub fn stack_of<'t>(
    target: &'t Target,
    names: &mut Names,
    registers: Registers,
    depth: Depth,
) -> Vec<Stack<'t>> {
    let search = |registers| {
        Some((registers, running_threads(target, &registers, depth == Depth::Full)))
            .filter(|it| !it.1.is_empty())
    };
    // A handler for crashes usually has a stack of its own.
    let in_handler =
        || (depth == Depth::Full).then(|| target.before_signal(registers).and_then(search))?;
    let Some((registers, threads)) = search(registers).or_else(in_handler) else {
        return Vec::new();
    };
    let mut running = Some(registers);
    let read = |thread: Thread<'t>| {
        let Thread { state, address } = thread;
        let mut reader = Reader { target, names, state, thread: address, frames: Vec::new() };
        let is_damaged = reader.read(running.take(), depth).is_err();
        Stack {
            state,
            coroutine: (!thread.is_main()).then_some(address),
            frames: reader.frames,
            is_damaged,
        }
    };
    threads.into_iter().map(read).collect()
}
