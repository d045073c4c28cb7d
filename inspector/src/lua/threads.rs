//! Which Lua threads an OS thread is running, and their frames.
//!
//! A state has no "running thread". But the native stack and the registers have the addresses of such
//! threads, and a thread that is in a call has an address in the native stack that runs it.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::{Prototype, State, Value};
use crate::description::{SIGNATURE, SLOT_SIZE, THREAD_TO_STATE};
use crate::target::{Reading, Registers, Target, Unreadable};

/// A function may keep values this far below the stack pointer.
const RED_ZONE: u64 = 128;

/// How much of a native stack is searched.
const SEARCHED_BYTES: u64 = 1 << 20;

/// Resumes nest no deeper than calls from C.
const MOST_RESUMERS: usize = 220;

const USER_ADDRESSES: Range<u64> = 1 << 16..1 << 47;

#[derive(Clone, Copy)]
pub struct Thread<'t> {
    pub state: State<'t>,
    pub address: u64,
}

/// What a frame of a thread says.
#[derive(Clone, Copy)]
pub struct Call {
    pub base: u64,
    pub function: Value,
    /// Of a Lua function: its prototype, and the position at which it last saved its op.
    pub lua: Option<(Prototype, Option<u64>)>,
    pub is_hooked: bool,
}

impl State<'_> {
    /// How many calls a thread is in.
    pub fn call_count(&self, thread: u64) -> Reading<u64> {
        let layout = &self.layout.thread;
        let [first, newest, end] = [layout.frames, layout.newest_frame, layout.frames_end]
            .map(|offset| self.memory.word(thread + offset));
        let (first, newest) = (first?, newest?);
        (first..end?)
            .contains(&newest)
            .then(|| (newest - first) / self.layout.frame.size)
            .ok_or(Unreadable)
    }

    /// The call at `index`, counted from one for the oldest.
    pub fn call(&self, thread: u64, index: u64) -> Reading<Call> {
        let layout = &self.layout.frame;
        let frame =
            self.memory.word(thread + self.layout.thread.frames)?.wrapping_add(index * layout.size);
        let base = self.memory.word(frame.wrapping_add(layout.base))?;
        let flags = u64::from(self.memory.byte(frame + layout.flags)?);
        let function = self.value_at(base.wrapping_sub(SLOT_SIZE))?;
        let mut call =
            Call { base, function, lua: None, is_hooked: flags & layout.hooked_flag != 0 };
        if flags & layout.native_flag == 0 {
            let prototype = self.prototype_of(function)?;
            let op = self.original_op(self.memory.word(frame + layout.op)?);
            call.lua = Some((prototype, op.ok().and_then(self.position_finder(&prototype)?)));
        }
        Ok(call)
    }
}

impl<'t> Thread<'t> {
    /// The thread that `word` is the address or the `lua_State` of, if it is in a call.
    fn running_at(target: &'t Target, word: u64) -> Option<Self> {
        let address = match target.memory.peek::<4>(word).ok()? {
            [SIGNATURE, ..] => word - THREAD_TO_STATE,
            [_, _, _, SIGNATURE] => word,
            _ => return None,
        };
        let state = State::of_thread(&target.memory, address).ok()?;
        let is_running = state.memory.byte(address + state.layout.thread.status).ok()? == 0;
        (is_running && state.call_count(address).ok()? > 0).then_some(Self { state, address })
    }

    /// Its place in a native stack. Of two threads, the one with the lower place was entered later.
    fn place(&self) -> Option<u64> {
        let [gate, floor] = [self.state.layout.thread.gate, self.state.layout.thread.floor]
            .map(|it| self.state.link(self.address, it).ok().flatten());
        gate.or(floor)
    }

    fn resumer(&self) -> Option<Self> {
        let address = self.state.link(self.address, self.state.layout.thread.resumer).ok()??;
        Some(Self { address, ..*self })
    }

    pub fn is_main(&self) -> bool {
        self.address == self.state.main_thread()
    }

    pub fn is_compiling(&self) -> bool {
        self.state.has_flag(self.state.layout.shared.is_compiling)
    }
}

/// The Lua threads that are running on the OS thread with these `registers`, innermost first. Unless it
/// `is_thorough`, the search ends at the first main thread.
pub fn running_threads<'t>(
    target: &'t Target,
    registers: &Registers,
    is_thorough: bool,
) -> Vec<Thread<'t>> {
    let top = registers.stack_pointer() & !7;
    let stack =
        target.space.writable_at(top).cloned().unwrap_or(top..top.saturating_add(SEARCHED_BYTES));
    let searched = top.saturating_sub(RED_ZONE).max(stack.start)
        ..stack.end.min(top.saturating_add(SEARCHED_BYTES));
    let in_registers = Registers::GENERAL.map(|number| (0, registers.0[number]));
    let in_stack = searched.step_by(8).map_while(|at| Some((at, target.memory.word(at).ok()?)));

    let (mut found, mut tried, mut end) = (Vec::<Thread>::new(), FxHashSet::default(), u64::MAX);
    for (at, word) in in_registers.into_iter().chain(in_stack) {
        if at > end {
            break;
        }
        let may_be_thread =
            word % 8 == 0 && USER_ADDRESSES.contains(&word) && target.space.may_be_heap(word);
        if !may_be_thread || !tried.insert(word) {
            continue;
        }
        // The compiler runs on a native stack of its own.
        let is_here = |thread: &Thread| {
            thread.place().is_some_and(|place| stack.contains(&place))
                || thread.is_compiling() && thread.place().is_some() && found.is_empty()
        };
        let first = Thread::running_at(target, word).filter(is_here);
        for thread in std::iter::successors(first, Thread::resumer).take(MOST_RESUMERS) {
            if found.iter().all(|other| other.address != thread.address) {
                found.push(thread);
            }
            if !is_thorough && thread.is_main() {
                end = thread.place().map_or(end, |place| place.max(top));
            }
        }
    }
    found.sort_by_key(|thread| {
        thread.place().filter(|place| stack.contains(place)).unwrap_or(u64::MAX)
    });
    drop_other_fibers(target, *registers, &mut found);
    found
}

/// The stacks of fibers may lie side by side in one mapping, so that the search has run on into those that wait.
fn drop_other_fibers(target: &Target, registers: Registers, found: &mut Vec<Thread>) {
    let is_resumer =
        |pair: &[Thread]| pair[0].resumer().is_some_and(|it| it.address == pair[1].address);
    let Some(innermost) = found.first().filter(|_| !found.windows(2).all(is_resumer)) else {
        return;
    };
    let frame = innermost.state.caller_of_generated(registers).unwrap_or(registers);
    if let Some(start) =
        target.start_of_stack(frame).filter(|&start| innermost.place() < Some(start))
    {
        found.retain(|thread| thread.place() < Some(start));
    }
}
