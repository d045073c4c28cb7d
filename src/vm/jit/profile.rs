//! All that the compiler keeps about one warm function, and the displacing of its ops.
//!
//! An op that is *armed* has the code `Displaced`, and its own is kept here. It is observed a few times,
//! and then gets its code back. So feedback costs nothing once it is gathered, and a path that has never
//! run is still recorded when it does. The head of a loop stays displaced while it has a portal.

use core::ptr::NonNull;

use super::Items;
use super::feedback::{Feedback, Identity, Marks};
use super::flow::{Flow, Loop};
use super::unit::{Sites, UnitId};
use crate::backend::{Result, filled};
use crate::bytecode::Opcode;
use crate::memory::Memory;
use crate::object::{Gc, Op, Prototype};
use crate::vm::interpreter::Code;

/// How often an op is observed in the first round, and in a later one or after an exit.
pub const FIRST_SAMPLES: u8 = 10;
pub const FURTHER_SAMPLES: u8 = 6;

/// What the interpreter does about a displaced op.
#[derive(Clone, Copy)]
pub struct Displacement {
    /// The op's own code, unfused.
    pub code: Code,
    /// The way into compiled code that starts with this op.
    pub portal: Option<NonNull<Op>>,
}

#[derive(Clone, Copy)]
pub struct Record {
    pub feedback: Feedback,
    /// Valid while the op is displaced.
    code: Code,
    samples_left: u8,
    /// How often it has been observed, up to a few hundred times.
    pub samples: u8,
    /// Compiled code has failed here, and feedback has had no explanation for that.
    pub is_erratic: bool,
    /// The number of compilations that there had been when the feedback last grew.
    pub grown_at: u32,
}

#[derive(Clone, Copy)]
pub struct LoopRecord {
    /// The first 64 registers that have held nothing but integers at the head, and nothing but floats.
    pub integers: u64,
    pub floats: u64,
    /// Those of the floats that a 32-bit integer has always stood for.
    pub wholes: u64,
    /// How many times code that made assumptions about the head has been proved wrong.
    pub failures: u8,
    /// A number that the loop took for small and whole was not.
    pub has_large_numbers: bool,
    pub portal: Option<NonNull<Op>>,
}

impl LoopRecord {
    /// The registers that have been looked at.
    pub fn seen(&self) -> u64 {
        !(self.integers & self.floats)
    }
}

/// A place at which one unit ends, and the site whose portal leads to the unit that goes on there.
#[derive(Clone, Copy)]
pub struct Crossing {
    pub pc: usize,
    pub site: usize,
}

pub struct Profile {
    pub prototype: Gc<Prototype>,
    pub flow: Flow,
    pub records: Items<Record>,
    /// In the order of [`Flow::loops`].
    pub loops: Items<LoopRecord>,
    pub closure: Identity,
    pub environment: Identity,
    pub upvalues: Items<Identity>,
    /// As [`Record::grown_at`], for those three.
    pub identities_grown_at: u32,
    /// It has been seen to mark a variable as to be closed.
    pub closes_variables: bool,
    /// How many rounds of sampling have begun.
    pub rounds: u8,
    /// They jump to each other, and so are dropped together.
    pub units: Items<UnitId>,
    pub crossings: Items<Crossing>,
    pub compilations: u8,
    /// How many of those ran out of room. Each makes the next one more modest.
    pub overruns: u8,
    /// Frames may stand at the sites of code that is long gone.
    pub sites: Sites,
}

impl Profile {
    pub fn new(memory: &'static Memory, prototype: Gc<Prototype>) -> Result<Self> {
        let flow = Flow::new(memory, prototype)?;
        let (feedback, code) = (Feedback::default(), Code::Nothing);
        let record =
            Record { feedback, code, samples_left: 0, samples: 0, is_erratic: false, grown_at: 0 };
        let unseen = LoopRecord {
            integers: u64::MAX,
            floats: u64::MAX,
            wholes: u64::MAX,
            failures: 0,
            has_large_numbers: false,
            portal: None,
        };
        Ok(Self {
            prototype,
            records: filled(memory, prototype.code().len(), record)?,
            loops: filled(memory, flow.loops.len(), unseen)?,
            flow,
            closure: Identity::Unseen,
            environment: Identity::Unseen,
            upvalues: filled(memory, prototype.captures().len(), Identity::Unseen)?,
            identities_grown_at: 0,
            closes_variables: false,
            rounds: 1,
            units: Items::new(memory),
            crossings: Items::new(memory),
            compilations: 0,
            overruns: 0,
            sites: Sites::new(memory),
        })
    }

    pub fn has_run(&self, pc: usize) -> bool {
        self.records.get(pc).is_some_and(|record| record.feedback.has(Marks::RAN))
    }

    /// The code of the op at `pc`, displaced or not.
    pub fn code_at(&self, pc: usize) -> Code {
        match Code::of(&self.prototype.kept_ops()[pc]) {
            Code::Displaced => self.records[pc].code,
            own => own,
        }
    }

    pub fn set_code_at(&mut self, pc: usize, code: Code) {
        self.records[pc].code = code;
        self.update(pc);
    }

    pub fn portal_at(&self, pc: usize) -> Option<NonNull<Op>> {
        self.loops[self.flow.points[pc].is_loop_head.then(|| self.flow.loop_index(pc))??].portal
    }

    /// Whether the loop with `index` is around `pc`, and has no portal although it could have one.
    pub fn lacks_portal(&self, index: usize, pc: usize) -> bool {
        let Loop { head, end } = self.flow.loops[index];
        (head..=end).contains(&pc)
            && self.loops[index].portal.is_none()
            && self.has_run(head)
            && self.can_enter_at(head)
    }

    /// The interpreter does not count the first call of an iterator, and could not say which call one is.
    pub fn can_enter_at(&self, head: usize) -> bool {
        !self.prototype.code()[head].is(Opcode::IteratorCall)
    }

    /// Whether all that has run is short stretches with variables to close. The interpreter is quicker at
    /// those than a delegate, by as much as compiled code gains on some dozens of other instructions.
    pub fn is_mostly_closing(&self) -> bool {
        const LONGEST_STRETCH: usize = 40;
        let code = self.prototype.code();
        let is_closing = |first: usize, last: usize| {
            let run = || (first..=last).filter(|&pc| self.has_run(pc));
            run().count() <= LONGEST_STRETCH && run().any(|pc| code[pc].is(Opcode::MarkToClose))
        };
        let mut loops = self.flow.loops.iter().filter(|it| self.has_run(it.head)).peekable();
        self.closes_variables
            && if loops.peek().is_some() {
                loops.all(|it| is_closing(it.head, it.end))
            } else {
                is_closing(0, code.len() - 1)
            }
    }

    /// Displaces the op at `pc`, or gives it its code back. That code is in its record.
    fn update(&self, pc: usize) {
        let is_displaced = self.records[pc].samples_left > 0 || self.portal_at(pc).is_some();
        let code = if is_displaced { Code::Displaced } else { self.records[pc].code };
        self.prototype.kept_ops()[pc].code.set(code as u8);
    }

    /// Has each op observed at least `samples` more times. A prologue is left alone, since hooks would count it.
    pub fn arm(&mut self, samples: u8) {
        for pc in self.prototype.first_traced()..self.records.len() {
            self.records[pc].samples_left = self.records[pc].samples_left.max(samples);
            self.set_code_at(pc, self.code_at(pc));
        }
    }

    /// Gives every op its code back. It has no portals.
    pub fn disarm(&mut self) {
        for pc in 0..self.records.len() {
            self.records[pc].samples_left = 0;
            self.set_code_at(pc, self.code_at(pc));
        }
    }

    /// Says whether the displaced op at `pc` is to be observed this time.
    pub fn take_sample(&mut self, pc: usize) -> bool {
        let record = &mut self.records[pc];
        let Some(left) = record.samples_left.checked_sub(1) else { return false };
        (record.samples_left, record.samples) = (left, record.samples.saturating_add(1));
        if left == 0 {
            self.update(pc);
        }
        true
    }

    pub fn set_portal(&mut self, loop_index: usize, portal: Option<NonNull<Op>>) {
        let head = self.flow.loops[loop_index].head;
        self.loops[loop_index].portal = portal;
        self.set_code_at(head, self.code_at(head));
    }
}
