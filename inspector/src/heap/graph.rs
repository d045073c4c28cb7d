//! The objects that states can reach, and the strong references between them.
//!
//! The walk is breadth first, so the way by which an object is found is a shortest path to it.

use std::collections::VecDeque;

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;

use crate::description::{SLOT_SIZE, Section, tag};
use crate::lua::{State, Value};
use crate::target::{Reading, Unreadable};

/// The node from which the roots of all states hang.
pub const ROOT: u32 = 0;

/// Lua has so many types, each of which may have a metatable.
const TYPES: u64 = 9;

/// How one object refers to another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Globals,
    /// A root, or a part that has no name of its own.
    Named(&'static str),
    Field(Value),
    /// A local or an upvalue, by the address of its name.
    Variable(u64),
    /// From an upvalue to its value.
    Contents,
}

pub struct Node {
    pub value: Value,
    pub state: u32,
    pub bytes: u64,
    /// How many entries a table has.
    pub entries: u32,
    pub parent: u32,
    pub step: Step,
}

pub struct Graph<'t> {
    pub states: Vec<State<'t>>,
    pub nodes: Vec<Node>,
    pub edges: Vec<(u32, u32)>,
    /// How many objects could not be read.
    pub damaged: u64,
}

#[derive(Clone, Copy, Default)]
struct Weakness {
    keys: bool,
    values: bool,
}

struct Walk<'t> {
    graph: Graph<'t>,
    ids: FxHashMap<u64, u32>,
    waiting: VecDeque<u32>,
    /// References from slots that have no name, which are followed last so that paths avoid them.
    temporaries: Vec<(u32, Value)>,
    weakness: FxHashMap<u64, Weakness>,
}

impl<'t> Graph<'t> {
    /// `running` has the shared part and the address of each thread that is in a call. Objects that claim more
    /// than `room` bytes in all are taken for a corrupt heap.
    pub fn new(states: Vec<State<'t>>, running: &[(u64, u64)], room: u64) -> Result<Self> {
        let root = Node {
            value: Value::NIL,
            state: 0,
            bytes: 0,
            entries: 0,
            parent: ROOT,
            step: Step::Contents,
        };
        let graph =
            Self { states: states.clone(), nodes: vec![root], edges: Vec::new(), damaged: 0 };
        let mut walk = Walk {
            graph,
            ids: FxHashMap::default(),
            waiting: VecDeque::new(),
            temporaries: Vec::new(),
            weakness: FxHashMap::default(),
        };
        for (state, index) in states.iter().zip(0..) {
            walk.graph.nodes[ROOT as usize].state = index;
            walk.graph.damaged += u64::from(walk.add_roots(state, running).is_err());
        }
        let mut claimed = 0_u64;
        while let Some(id) = walk.next() {
            let state = &states[walk.graph.nodes[id as usize].state as usize];
            match walk.visit(state, id) {
                Ok(bytes) if bytes <= room => walk.graph.nodes[id as usize].bytes = bytes,
                _ => walk.graph.damaged += 1,
            }
            claimed += walk.graph.nodes[id as usize].bytes;
            ensure!(
                claimed / 2 <= room && walk.graph.damaged < MOST_DAMAGED,
                "its heap is corrupt"
            );
        }
        Ok(walk.graph)
    }
}

/// Each damaged object may cost a long read, so the walk gives up after so many.
const MOST_DAMAGED: u64 = 1000;

impl Walk<'_> {
    fn next(&mut self) -> Option<u32> {
        if self.waiting.is_empty() {
            for (thread, value) in std::mem::take(&mut self.temporaries) {
                self.refer(thread, Step::Named("stack"), value);
            }
        }
        self.waiting.pop_front()
    }

    fn refer(&mut self, from: u32, step: Step, value: Value) {
        if !value.is_object() {
            return;
        }
        let nodes = &mut self.graph.nodes;
        let id = *self.ids.entry(value.payload).or_insert_with(|| {
            nodes.push(Node {
                value,
                state: nodes[from as usize].state,
                bytes: 0,
                entries: 0,
                parent: from,
                step,
            });
            self.waiting.push_back(nodes.len() as u32 - 1);
            nodes.len() as u32 - 1
        });
        self.graph.edges.push((from, id));
    }

    /// Refers to the object whose address is in the field at `offset` of `object`, if any.
    fn follow(
        &mut self,
        state: &State,
        from: u32,
        step: Step,
        object: u64,
        offset: u64,
    ) -> Reading<Option<u64>> {
        let address = state.link(object, offset)?;
        if let Some(address) = address {
            self.refer(from, step, state.object_at(address)?);
        }
        Ok(address)
    }

    fn add_roots(&mut self, state: &State, running: &[(u64, u64)]) -> Reading<()> {
        self.refer(ROOT, Step::Globals, state.globals()?);
        self.refer(ROOT, Step::Named("main thread"), state.object_at(state.main_thread())?);
        self.refer(ROOT, Step::Named("registry"), state.registry()?);
        for index in 0..TYPES {
            self.follow(
                state,
                ROOT,
                Step::Named("metatable of a type"),
                state.shared,
                state.layout.shared.metatables + 8 * index,
            )?;
        }
        for &(_, thread) in running.iter().filter(|it| it.0 == state.shared) {
            self.refer(ROOT, Step::Named("running coroutine"), state.object_at(thread)?);
        }
        Ok(())
    }

    /// Follows the references of an object, and gives its size.
    fn visit(&mut self, state: &State, id: u32) -> Reading<u64> {
        let value = self.graph.nodes[id as usize].value;
        let (object, layout) = (state.open(value)?, &state.layout);
        match value.tag {
            tag::SHORT_STRING | tag::LONG_STRING => {
                Ok(state.text_of(object)?.1.saturating_add(layout.string.size + 1))
            }
            tag::TABLE => self.visit_table(state, id, object),
            tag::LUA_CLOSURE => self.visit_closure(state, id, value),
            tag::PROTOTYPE => self.visit_prototype(state, id, object),
            tag::THREAD => self.visit_thread(state, id, object),
            tag::USERDATA => {
                self.follow(
                    state,
                    id,
                    Step::Named("metatable"),
                    object,
                    layout.userdata.metatable,
                )?;
                let count = state.memory.short(object + layout.userdata.user_value_count)?;
                let slots = self.visit_slots(
                    state,
                    id,
                    "user value",
                    object + layout.userdata.size,
                    count,
                )?;
                Ok(state
                    .memory
                    .word(object + layout.userdata.length)?
                    .saturating_add(layout.userdata.size + slots))
            }
            tag::NATIVE_CLOSURE => {
                self.follow(
                    state,
                    id,
                    Step::Named("environment"),
                    object,
                    layout.closure.environment,
                )?;
                let count = state.memory.byte(object + layout.closure.upvalue_count)?.into();
                Ok(layout.closure.native_size
                    + self.visit_slots(
                        state,
                        id,
                        "upvalue",
                        object + layout.closure.native_size,
                        count,
                    )?)
            }
            tag::UPVALUE => {
                self.refer(
                    id,
                    Step::Contents,
                    state.value_at(state.memory.word(object + layout.closure.upvalue_location)?)?,
                );
                Ok(layout.closure.upvalue_size)
            }
            _ => Err(Unreadable),
        }
    }

    fn visit_slots(
        &mut self,
        state: &State,
        id: u32,
        name: &'static str,
        first: u64,
        count: u64,
    ) -> Reading<u64> {
        for index in 0..count {
            self.refer(id, Step::Named(name), state.value_at(first + index * SLOT_SIZE)?);
        }
        Ok(count * SLOT_SIZE)
    }

    fn weakness_from(&mut self, state: &State, metatable: u64) -> Weakness {
        *self.weakness.entry(metatable).or_insert_with(|| {
            let mode = state.field(metatable, "__mode").ok().filter(|it| it.is_string());
            let mode = mode.and_then(|it| state.name(it.payload).ok()).unwrap_or_default();
            Weakness { keys: mode.contains('k'), values: mode.contains('v') }
        })
    }

    fn visit_table(&mut self, state: &State, id: u32, table: u64) -> Reading<u64> {
        let layout = &state.layout.table;
        let metatable =
            self.follow(state, id, Step::Named("metatable"), table, layout.metatable)?;
        let weak = metatable.map_or(Weakness::default(), |it| self.weakness_from(state, it));
        let mut entries = 0;
        let mut visit = |key: Value, value: Value| {
            entries += 1;
            // Strings are never weak.
            if !weak.values || value.is_string() {
                self.refer(id, Step::Field(key), value);
            }
            if !weak.keys || key.is_string() {
                self.refer(id, Step::Named("key"), key);
            }
        };
        state.each_element(table, &mut visit)?;
        let mut has_fields = false;
        state.each_field(table, |key, value| {
            has_fields = true;
            visit(key, value);
        })?;
        self.graph.nodes[id as usize].entries = entries;
        let capacity = state.capacity(table)?;
        // Tables with no hash part share one node.
        let nodes = if has_fields || capacity.nodes > 1 { capacity.nodes } else { 0 };
        Ok(layout.size + 9 * capacity.elements + nodes * layout.node_size)
    }

    fn visit_closure(&mut self, state: &State, id: u32, closure: Value) -> Reading<u64> {
        let (layout, prototype) = (&state.layout.closure, state.prototype_of(closure)?);
        self.follow(state, id, Step::Named("code"), closure.payload, layout.prototype)?;
        self.follow(state, id, Step::Named("environment"), closure.payload, layout.environment)?;
        let count = u64::from(state.memory.byte(closure.payload + layout.upvalue_count)?);
        for index in 0..count {
            let step = state
                .upvalue_name(&prototype, index)?
                .map_or(Step::Named("upvalue"), Step::Variable);
            self.follow(state, id, step, closure.payload, layout.lua_size + 8 * index)?;
        }
        Ok(layout.lua_size + 8 * count)
    }

    fn visit_prototype(&mut self, state: &State, id: u32, address: u64) -> Reading<u64> {
        let prototype = state.prototype(address)?;
        let (constants, length) = state.section(&prototype, Section::Constants)?;
        self.visit_slots(state, id, "constant", constants, length / SLOT_SIZE)?;
        let (children, length) = state.section(&prototype, Section::Children)?;
        for offset in (0..length).step_by(8) {
            self.follow(state, id, Step::Named("code"), children, offset)?;
        }
        let locals = state.all_locals(&prototype)?.into_iter().map(|local| local.name);
        for name in locals.chain(prototype.source).chain(prototype.name) {
            self.refer(id, Step::Named("name"), state.object_at(name)?);
        }
        Ok(state.size_of(&prototype))
    }

    fn visit_thread(&mut self, state: &State, id: u32, thread: u64) -> Reading<u64> {
        let (layout, memory) = (&state.layout.thread, state.memory);
        self.follow(state, id, Step::Named("environment"), thread, layout.environment)?;
        let (stack, size) = (
            memory.word(thread + layout.stack)?,
            memory.half(thread + layout.stack_size)? * SLOT_SIZE,
        );
        let (mut top, count) = (memory.word(thread + layout.top)?, state.call_count(thread)?);
        // The newest may be half made.
        let calls = (1..=count).map_while(|index| Some((index, state.call(thread, index).ok()?)));
        for (index, call) in calls {
            let Some((prototype, pc)) = call.lua else { continue };
            for (name, register) in
                state.locals_at(&prototype, pc.unwrap_or(0))?.into_iter().zip(0..)
            {
                self.refer(
                    id,
                    Step::Variable(name),
                    state.value_at(call.base + register * SLOT_SIZE)?,
                );
            }
            // A running Lua function does not keep the top.
            if index == count {
                top = call.base
                    + memory.short(prototype.address + state.layout.prototype.frame_bytes)?;
            }
        }
        for slot in (stack..top.min(stack.saturating_add(size))).step_by(SLOT_SIZE as usize) {
            self.temporaries.push((id, state.value_at(slot)?));
        }
        let frames = memory
            .word(thread + layout.frames_end)?
            .wrapping_sub(memory.word(thread + layout.frames)?);
        Ok(frames.saturating_add(layout.size + size))
    }
}
