//! From instructions and their feedback to a graph, in one forward pass.
//!
//! The builder runs the function on *terms*, which stand for values that only the running code will know.
//! Its [`State`] says what each slot holds, and whether memory has that too. Instructions are taken in the
//! order of the code, each with the merged states of the *edges* that lead to it.
//!
//! **The rule of an instruction:** it makes all its checks before it changes a live slot or the heap. A check
//! that fails can then leave to the interpreter, which does the whole instruction; or lead to the general
//! routine; or lead to another translation of the same instruction, which knows more.

mod allocation;
mod arithmetic;
mod callees;
mod calls;
mod comparisons;
mod constants;
mod control;
mod counting;
mod crossings;
mod departures;
mod entering;
mod frames;
mod heads;
mod instructions;
mod intrinsics;
mod iteration;
mod lookups;
mod merging;
mod numeric_loops;
mod reads;
mod returns;
mod second_heads;
mod slots;
mod snapshots;
mod state;
mod strings;
mod upvalues;
mod virtuals;
mod wholes;
mod writes;

pub use callees::may_be_inlined;
pub use counting::LONGEST_STRETCH;
use frames::Frame;
use heads::Head;
use merging::Edge;
use state::State;

use super::action::Action;
use super::code_maps::{Provenance, write_for_perf};
use super::feedback::Feedback;
use super::flow::RegisterSet;
use super::profile::{Crossing, Profile};
use super::registry::Registry;
use super::snapshot::Snapshots;
use super::unit::{Unit, UnitId};
use super::{Items, exits, policy};
use crate::backend::{self, Abort, BlockId, Graph, NodeId, RoomGuard, Span, Stubs};
use crate::description::Origin;
use crate::memory::{Boxed, OutOfMemory};
use crate::object::{Gc, LuaString, Site, Value};
use crate::sys::generated::{self, CodePages, Refusal};
use crate::sys::time::processor_seconds;
use crate::vm::Lua;

/// The sizes of a graph that keep its compilation a short pause. At the first, the unit ends where it next
/// can, and leaves the rest to another. It takes in no call that would pass the second, and no copy of a loop
/// that would pass the third. At the last it is given up.
const FULL_GRAPH: usize = 1500;
const MOST_WITH_INLINING: usize = 1900;
const MOST_WITH_COPY: usize = 2200;
const LARGEST_GRAPH: usize = 2800;
/// About what one instruction adds to that size.
const NODES_PER_INSTRUCTION: usize = 10;

/// What a unit is made for.
#[derive(Clone, Copy)]
pub struct Plan {
    pub start: Start,
    /// Where the frame stands that asks for it, unless that has only just been called. The unit has the loops
    /// around that which no other has.
    pub running: Option<usize>,
    pub counts_instructions: bool,
}

/// The way into a unit, beside its loops.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    Function,
    Crossing(usize),
    Nowhere,
}

/// Why the translation of an instruction has stopped.
enum Stop {
    /// Its path leads no further. That is no failure.
    PathEnded,
    Aborted(Abort),
}

impl From<Abort> for Stop {
    fn from(abort: Abort) -> Self {
        Self::Aborted(abort)
    }
}

impl From<OutOfMemory> for Stop {
    fn from(_: OutOfMemory) -> Self {
        Self::Aborted(Abort::OutOfMemory)
    }
}

type Step<T = ()> = Result<T, Stop>;

/// The instruction that is being translated.
#[derive(Clone, Copy)]
struct Position {
    frame: usize,
    pc: usize,
    /// Its place in the order of translation. That is `pc`, except for the copy of a loop's last
    /// instruction that starts the loop.
    order: usize,
    /// It has been added to the count of instructions.
    is_started: bool,
    /// How many forks of the instruction lead here.
    forks: u8,
}

impl Position {
    /// The start of the instruction at `pc`, in its own place.
    fn start_of(frame: usize, pc: usize) -> Self {
        Self { frame, pc, order: pc, is_started: false, forks: 0 }
    }

    /// The start of the instruction at `pc` of the same frame, in the same place.
    fn copy_of(self, pc: usize) -> Self {
        Self { order: self.order, ..Self::start_of(self.frame, pc) }
    }
}

/// The op of a site that is to become a portal to `block`.
#[derive(Clone, Copy)]
struct Portal {
    site: usize,
    op: usize,
    block: BlockId,
    opens: Opens,
}

#[derive(Clone, Copy)]
enum Opens {
    Function,
    Loop(usize),
    Continuation,
}

struct Builder<'r> {
    lua: Lua,
    registry: &'r mut Registry,
    id: UnitId,
    plan: Plan,
    /// Paths that never ran are compiled too.
    is_thorough: bool,
    /// How many earlier attempts have run out of room.
    overruns: u8,

    graph: Graph<'static>,
    snapshots: Snapshots,
    portals: Items<Portal>,
    actions: Items<Boxed<'static, Action>>,
    /// The profile's, and those that the unit adds.
    crossings: Items<Crossing>,
    room_guards: Items<[RoomGuard; 2]>,
    /// What the nodes of the graph are made from.
    origins: Items<Origin>,
    /// The objects and builtins that constants stand for.
    constants: Items<(NodeId, Value)>,
    /// The names of fields, in the order in which they got their regions.
    field_names: Items<Gc<LuaString>>,
    last_version: u16,
    /// The frames, by their indices in their threads, whose open upvalues have been looked at; and what each
    /// may change. Finding that out takes a pass over its function, so it is done for only a few.
    owners: [Option<(Lua, usize, RegisterSet)>; 3],

    /// The compiled function's own comes first.
    frames: Items<Frame>,
    /// The frames whose instructions are being walked, innermost last.
    walks: Items<usize>,
    pending: Items<Edge>,
    heads: Items<Head>,

    at: Position,
    state: State,
    seen: Feedback,
    is_erratic: bool,
    /// The snapshot for `at` and `state`, once one is needed.
    snapshot: Option<(usize, Span)>,
}

pub enum Failure {
    Aborted(Abort),
    /// The system gives no executable memory.
    Refused,
}

impl<T: Into<Abort>> From<T> for Failure {
    fn from(abort: T) -> Self {
        Self::Aborted(abort.into())
    }
}

/// Compiles the function of the newest frame, whose profile is at `index`.
pub fn compile(lua: Lua, registry: &mut Registry, index: usize, plan: Plan) -> Result<(), Failure> {
    let started = registry.log.is_on.then(processor_seconds);
    let first_site = registry.profile(index).sites.len();
    let work = || {
        let mut builder = Builder::new(lua, registry, index, plan)?;
        match builder.build() {
            Err(Stop::Aborted(abort)) => Err(abort.into()),
            _ => builder.install(first_site, started),
        }
    };
    lua.switch().is_compiling.set(true);
    // SAFETY: the compiler calls nothing of the host's, and recurses only as deep as it inlines.
    let outcome =
        unsafe { generated::on_own_stack(work) }.unwrap_or(Err(Abort::OutOfMemory.into()));
    lua.switch().is_compiling.set(false);
    outcome.inspect_err(|_| registry.profile_mut(index).sites.take_back(first_site))
}

impl<'r> Builder<'r> {
    fn new(
        lua: Lua,
        registry: &'r mut Registry,
        index: usize,
        plan: Plan,
    ) -> Result<Boxed<'static, Self>, Failure> {
        let (memory, id) = (registry.memory, registry.next_unit_id()?);
        let Profile { prototype, compilations, overruns, .. } = *registry.profile(index);
        let (graph, mut frames, mut snapshots) =
            (Graph::new(memory)?, Items::new(memory), Snapshots::new(memory));
        frames.push(Frame::root(prototype, index))?;
        snapshots.frames.push(frames[0].root_shape())?;
        let origins = Items::from_slice(memory, &[frames[0].origin_at(0, 0)])?;
        let crossings = Items::from_slice(memory, &registry.profile(index).crossings)?;
        Ok(Boxed::new(memory, || Self {
            lua,
            registry,
            id,
            plan,
            is_thorough: lua.switch().is_eager() || compilations >= policy::THOROUGH_FROM,
            overruns,
            graph,
            snapshots,
            portals: Items::new(memory),
            actions: Items::new(memory),
            crossings,
            room_guards: Items::new(memory),
            origins,
            constants: Items::new(memory),
            field_names: Items::new(memory),
            last_version: backend::Version::FIRST_FREE.0,
            owners: [None; _],
            frames,
            walks: Items::new(memory),
            pending: Items::new(memory),
            heads: Items::new(memory),
            at: Position::start_of(0, 0),
            state: State::unknown(memory),
            seen: Feedback::default(),
            is_erratic: false,
            snapshot: None,
        })?)
    }

    fn items<T>(&self) -> Items<T> {
        Items::new(self.registry.memory)
    }

    fn frame(&self) -> &Frame {
        &self.frames[self.at.frame]
    }

    /// That of the function whose instruction is being translated.
    fn profile(&self) -> &Profile {
        self.registry.profile(self.frame().profile)
    }

    /// Whether there is room to inline so many `instructions`, and then to finish the frames that are inlined.
    fn has_room_for(&self, instructions: usize) -> bool {
        let left = |at: Position| self.frames[at.frame].prototype.code().len() - at.pc;
        let waiting: usize = self.positions().filter(|at| at.frame != 0).map(left).sum();
        self.overruns == 0
            && self.graph.size() + (instructions + waiting) * NODES_PER_INSTRUCTION
                < MOST_WITH_INLINING
    }

    fn build(&mut self) -> Step {
        Self::on_its_own_path(match self.plan.start {
            Start::Function => self.enter_function(),
            Start::Crossing(pc) => self.enter_at_crossing(pc),
            Start::Nowhere => Ok(()),
        })?;
        self.walk(0)?;
        for head in 0..self.heads.len() {
            Self::on_its_own_path(self.add_loop_entry(head))?;
        }
        self.settle_room();
        Ok(())
    }

    /// The end of one path is not that of the others.
    fn on_its_own_path(outcome: Step) -> Step {
        if matches!(outcome, Err(Stop::PathEnded)) { Ok(()) } else { outcome }
    }

    /// Makes the code, and opens the ways into it.
    fn install(&mut self, first_site: usize, started: Option<f64>) -> Result<(), Failure> {
        let stubs = Stubs {
            exit: generated::exit_stub(),
            first_exit_number: exits::first_exit_number(self.id),
            call: generated::call_stub(),
            delegate: generated::delegate_stub(),
        };
        self.registry.log.graph(&self.graph);
        self.graph.forget_facts();
        self.heads.clear();
        self.snapshots.trim();
        let backend::Output { code, offsets, mut exits, mut locations, mut spots } =
            backend::generate(&self.graph, stubs)?;
        // If all code started at the start of a page, it would compete for the same lines of the caches.
        let (size, line) = (CodePages::size_for(code.len()), 64);
        let offset = self.id.serial as usize * 11 % ((size - code.len()) / line + 1) * line;
        if self.registry.size() + size
            > self.lua.allowance_of_compiler() + self.graph.size() * size_of::<[u64; 16]>()
        {
            return Err(Abort::OutOfMemory.into());
        }
        let mut pages = CodePages::new(&code, offset).map_err(|refusal| match refusal {
            Refusal::NoMemory => Abort::OutOfMemory.into(),
            Refusal::NotExecutable => Failure::Refused,
        })?;
        let (start, root) = (pages.address() + offset, self.frames[0]);
        let snapshots =
            core::mem::replace(&mut self.snapshots, Snapshots::new(self.registry.memory));
        exits.trim();
        locations.trim();
        spots.trim();
        self.origins.trim();
        let origins = core::mem::replace(&mut self.origins, Items::new(self.registry.memory));
        let provenance = Provenance { start, size: code.len(), spots, origins };
        if self.registry.code_maps.serves_perf {
            pages.make_unique();
            write_for_perf(&provenance, |call| self.frames[usize::from(call)].prototype);
        }
        self.registry.add_unit(Unit {
            id: self.id,
            profile: root.profile,
            pages,
            provenance,
            counts_instructions: self.plan.counts_instructions,
            has_entry: self.plan.start == Start::Function,
            first_site,
            snapshots,
            exits,
            locations,
            actions: core::mem::replace(&mut self.actions, Items::new(self.registry.memory)),
            nodes: self.graph.size() as u32,
            failures: 0,
        })?;
        let profile = self.registry.profile_mut(root.profile);
        profile.crossings =
            core::mem::replace(&mut self.crossings, Items::new(profile.units.memory()));
        for portal in self.portals.iter() {
            let site = profile.sites.get(portal.site);
            let kind =
                if self.plan.counts_instructions { Site::COUNTING_PORTAL } else { Site::PORTAL };
            site.open(portal.op, kind, start + offsets[portal.block.index()] as usize);
            let op = site.op(portal.op);
            match portal.opens {
                // SAFETY: the site stands for the first op, and the profile keeps it while the prototype lives.
                Opens::Function => unsafe { root.prototype.set_entry(op) },
                Opens::Loop(index) => profile.set_portal(index, Some(op)),
                Opens::Continuation => {}
            }
        }
        let microseconds =
            started.map_or(0, |started| ((processor_seconds() - started) * 1e6) as i64);
        self.registry.log.compiled(root.prototype, start, &code, self.graph.size(), microseconds);
        Ok(())
    }
}
