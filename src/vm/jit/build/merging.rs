//! Walking the instructions of a frame in order, and merging the states that meet at each.

use super::state::{Content, State, Term};
use super::{Builder, Position, Step, Stop};
use crate::backend::{BlockId, Class, NodeId, Temperature};
use crate::dialect::DIALECT;
use crate::object::Tag;
use crate::vm::jit::Items;
use crate::vm::jit::action::{Action, Source};
use crate::vm::jit::snapshot::Top;
use crate::vm::jit::types::Types;

/// What an edge is for. Those of one instruction are taken in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Arrival,
    /// Another translation, which knows the outcome of a fork. It is not merged.
    Retry,
    General,
    /// A jump back to the head of a loop that may get a second copy. It waits for the end of the first.
    Repeat,
}

/// A path that waits for its instruction. Its block has not been ended.
pub struct Edge {
    pub at: Position,
    stage: Stage,
    block: BlockId,
    pub state: State,
    /// Edges that differ in this are not merged, since the instruction would only tell them apart again.
    distinction: u32,
    /// Nor is a way round a loop that keeps its values in registers merged with one that does not.
    stays_in_registers: bool,
}

impl Edge {
    fn rank(&self) -> (usize, bool, usize, Stage) {
        (self.at.order, self.stage == Stage::Repeat, self.at.pc, self.stage)
    }

    fn merges_with(&self, other: &Self) -> bool {
        let traits = |it: &Self| {
            (
                it.at.frame,
                it.rank(),
                it.distinction,
                it.stays_in_registers,
                it.state.ledger.top,
                it.state.ledger.owes_nested_call,
            )
        };
        self.stage != Stage::Retry && traits(self) == traits(other)
    }
}

/// How a value crosses an edge to a block with several.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passage {
    /// It is the same on every edge.
    Unchanged,
    Memory,
    /// Its tag is known, and its payload is a parameter.
    Payload,
    /// The same, as an integer that stands for a float.
    Whole,
    TagAndPayload,
}

impl Passage {
    /// For a value in registers that has one of `types`.
    pub fn in_registers(types: Types, is_whole: bool) -> Self {
        match types.single() {
            Some(Tag::Float) if is_whole => Self::Whole,
            Some(_) => Self::Payload,
            None => Self::TagAndPayload,
        }
    }

    pub fn classes(self, types: Types) -> &'static [Class] {
        match self {
            Self::Unchanged | Self::Memory => &[],
            Self::Payload if types.is_within(Types::TAG_ONLY) => &[],
            Self::Payload if types.is(Tag::Float) => &[Class::Float],
            Self::Payload | Self::Whole => &[Class::Word],
            Self::TagAndPayload => &[Class::Word; 2],
        }
    }
}

impl Builder<'_> {
    pub(super) fn add_edge(
        &mut self,
        at: Position,
        stage: Stage,
        block: BlockId,
        state: State,
    ) -> Step {
        let flow = &self.registry.profile(self.frames[at.frame].profile).flow;
        let may_stay_apart = stage == Stage::Arrival && !flow.points[at.pc].is_loop_head;
        let distinction = if may_stay_apart { self.distinction(at, &state) } else { 0 };
        let stays_in_registers = may_stay_apart && self.ends_turn_in_registers(at);
        Ok(self.pending.push(Edge { at, stage, block, state, distinction, stays_in_registers })?)
    }

    /// What `state` knows of the operand of a test at `at`.
    fn distinction(&self, at: Position, state: &State) -> u32 {
        let frame = &self.frames[at.frame];
        if !frame.prototype.code()[at.pc].opcode().is_test() {
            return 0;
        }
        let content = |register: u8| state.content(frame.base + usize::from(register));
        let side = |types: Types, divide: Types| {
            u32::from(types.overlaps(divide)) + 2 * u32::from(!types.is_within(divide))
        };
        match Action::at(frame.prototype, at.pc) {
            Action::Test { from, .. } => side(content(from).types, Types::FALSY),
            Action::Compare {
                left: Source::Register(left),
                right: Source::Constant(right),
                ..
            } => {
                let own = content(left).term.and_then(|term| self.value_of(term));
                own.map_or(
                    if right.is_nil() { side(content(left).types, Types::NIL) } else { 0 },
                    |own| 4 + u32::from(own.raw_equals(right)),
                )
            }
            _ => 0,
        }
    }

    /// Translates all of `frame` that can be reached.
    pub(super) fn walk(&mut self, frame: usize) -> Step {
        self.walks.push(frame)?;
        let mut next_loop = 0;
        loop {
            let own = self.pending.iter().enumerate().filter(|(_, edge)| edge.at.frame == frame);
            let first =
                own.min_by_key(|(_, edge)| edge.rank()).map(|(index, edge)| (index, edge.at.order));
            if frame == 0 && self.seed_loop(&mut next_loop, first.map_or(usize::MAX, |it| it.1))? {
                continue;
            }
            let Some((index, _)) = first else { break };
            let outcome = self.take_edges(index).and_then(|stage| self.translate(stage));
            Self::on_its_own_path(outcome)?;
        }
        self.walks.pop();
        Ok(())
    }

    /// Goes on from the edge at `index`, and from all that merge with it.
    fn take_edges(&mut self, index: usize) -> Step<Stage> {
        let first = self.pending.swap_remove(index);
        let stage = first.stage;
        self.move_to(first.at);
        if !self.pending.iter().any(|other| first.merges_with(other)) {
            self.state = first.state;
            self.graph.continue_with(first.block)?;
            return Ok(stage);
        }
        let mut edges = self.items();
        edges.push(first)?;
        for index in (0..self.pending.len()).rev() {
            if edges[0].merges_with(&self.pending[index]) {
                edges.push(self.pending.swap_remove(index))?;
            }
        }
        if stage == Stage::Arrival && !DIALECT.has_integers {
            for index in (0..edges.len()).rev() {
                match self.on_edge(&mut edges[index], Self::narrow_keys) {
                    Err(Stop::PathEnded) if edges.len() > 1 => drop(edges.swap_remove(index)),
                    outcome => outcome?,
                }
            }
        }
        edges.sort_unstable_by_key(|edge| {
            (self.graph.temperature_of(edge.block) == Temperature::Cold, edge.block.index())
        });
        self.merge(&mut edges).map(|()| stage)
    }

    /// Runs `work` at the end of `edge`.
    fn on_edge<T>(&mut self, edge: &mut Edge, work: impl FnOnce(&mut Self) -> Step<T>) -> Step<T> {
        self.graph.enter(edge.block)?;
        core::mem::swap(&mut self.state, &mut edge.state);
        self.snapshot = None;
        let outcome = work(self);
        core::mem::swap(&mut self.state, &mut edge.state);
        (edge.block, self.snapshot) = (self.graph.current(), None);
        outcome
    }

    /// Makes the objects that are not the same on all edges.
    fn make_disputed_objects(&mut self, edges: &mut [Edge], end: usize) -> Step {
        let is_disputed = |edges: &[Edge], slot: usize| {
            let first = &edges[0].state;
            edges.iter().any(|edge| {
                !first.has_same_object(
                    first.content(slot).object(),
                    &edge.state,
                    edge.state.content(slot).object(),
                )
            })
        };
        while edges.iter().any(|edge| !edge.state.objects.is_empty())
            && let Some(slot) = (0..end).find(|&slot| is_disputed(edges, slot))
        {
            for edge in edges.iter_mut() {
                if let Some(term) =
                    edge.state.content(slot).term.filter(|term| term.object.is_some())
                {
                    self.on_edge(edge, |this| this.real(term))?;
                }
            }
        }
        Ok(())
    }

    fn choose_passage(&self, edges: &[Edge], slot: usize) -> (Passage, Content) {
        let contents = || edges.iter().map(|edge| edge.state.content(slot));
        let first = edges[0].state.content(slot);
        let types = contents().fold(Types::NONE, |types, it| types | it.types);
        let is_stored = contents().all(|it| it.is_stored);
        let stale_tag = first
            .tag_in_memory()
            .filter(|&tag| contents().all(|it| it.tag_in_memory() == Some(tag)));
        let merged = Content { types, term: first.term, is_stored, stale_tag };
        let nodes =
            |it: Content| it.term.map(|term| (term.tag, term.payload, term.object, term.magnitude));
        if first.term.is_some() && contents().all(|it| nodes(it) == nodes(first)) {
            let term = first.term.map(|term| Term {
                types: if term.types.count() == 1 { term.types } else { Types::ANY },
                ..term
            });
            (Passage::Unchanged, Content { term, ..merged })
        } else if contents().all(|it| it.term.is_some()) || !is_stored && types.count() == 1 {
            let is_whole =
                contents().all(|it| it.term.is_some_and(|term| self.whole(term).is_some()));
            (Passage::in_registers(types, is_whole), merged)
        } else {
            (Passage::Memory, Content::in_memory(types))
        }
    }

    /// Gets the value in `slot` ready to pass, as one of `types`.
    pub(super) fn pass(
        &mut self,
        slot: usize,
        passage: Passage,
        types: Types,
        arguments: &mut Items<NodeId>,
    ) -> Step {
        if passage.classes(types).is_empty() {
            return if passage == Passage::Memory { self.store_slot(slot) } else { Ok(()) };
        }
        let term = self.term_in(slot)?;
        self.pass_term(term, passage, types, arguments)
    }

    /// As [`Builder::pass`], for a value that passes in registers.
    pub(super) fn pass_term(
        &mut self,
        term: Term,
        passage: Passage,
        types: Types,
        arguments: &mut Items<NodeId>,
    ) -> Step {
        match (passage, self.whole(term)) {
            _ if passage.classes(types).is_empty() => {}
            (Passage::TagAndPayload, _) => {
                arguments.extend_from_slice(&[term.tag, self.bits(term)?])?
            }
            (Passage::Whole, Some(whole)) => arguments.push(self.integer_of(whole)?)?,
            _ => arguments.push(term.payload)?,
        }
        Ok(())
    }

    /// The term for a value that has passed to the current block. `next` counts the parameters.
    pub(super) fn receive(
        &mut self,
        passage: Passage,
        types: Types,
        magnitude: u8,
        next: &mut usize,
    ) -> Step<Term> {
        let (block, first) = (self.graph.current(), *next);
        *next += passage.classes(types).len();
        let payload = if *next == first {
            self.graph.word(0)?
        } else {
            self.graph.parameter(block, *next - 1)
        };
        match types.single() {
            Some(_) if passage == Passage::Whole => self.whole_term(payload, magnitude),
            Some(tag) => self.term_with(tag, payload),
            None => Ok(Term {
                types,
                tag: self.graph.parameter(block, first),
                payload,
                object: None,
                magnitude: 0,
            }),
        }
    }

    fn merge(&mut self, edges: &mut [Edge]) -> Step {
        self.state.ledger = edges[0].state.ledger;
        let end =
            self.live_end().min(edges.iter().map(|edge| edge.state.slots.len()).max().unwrap_or(0));
        edges.iter_mut().for_each(|edge| edge.state.slots.truncate(end));
        self.make_disputed_objects(edges, end)?;
        edges[0].state.drop_dead_objects();

        let (mut passages, mut classes, mut merged) =
            (self.items(), self.items(), edges[0].state.copy()?);
        for slot in 0..end {
            let (passage, content) = self.choose_passage(edges, slot);
            let wholes = edges.iter().filter_map(|edge| self.whole(edge.state.content(slot).term?));
            let magnitude =
                if passage == Passage::Whole { wholes.map(|it| it.magnitude).max() } else { None };
            passages.push((passage, magnitude.unwrap_or(0)))?;
            classes.extend_from_slice(passage.classes(content.types))?;
            *merged.content_mut(slot)? = content;
        }
        let fresh = self.new_version();
        for other in edges[1..].iter().map(|edge| &edge.state.ledger) {
            let own = &mut merged.ledger;
            own.versions
                .iter_mut()
                .zip(other.versions)
                .filter(|(own, other)| *own != other)
                .for_each(|(own, _)| *own = fresh);
            own.real_depth = own.real_depth.min(other.real_depth);
            own.uncounted = own.uncounted.min(other.uncounted);
            own.unchecked = own.unchecked.max(other.unchecked);
            own.spared = own.spared.max(other.spared);
        }

        let passes_countdown = edges.iter().all(|edge| edge.state.ledger.countdown.is_some());
        classes.extend_from_slice(passes_countdown.then_some(Class::Word).as_slice())?;
        let block = self.graph.new_block(self.graph.temperature_of(edges[0].block))?;
        self.graph.add_parameters(block, &classes)?;
        let mut arguments = self.items();
        for edge in edges {
            self.on_edge(edge, |this| {
                arguments.clear();
                for (slot, &(passage, _)) in passages.iter().enumerate() {
                    this.pass(slot, passage, merged.slots[slot].types, &mut arguments)?;
                }
                this.pop_frames_to(merged.ledger.real_depth)?;
                this.count_instructions_down_to(merged.ledger.uncounted)?;
                if passes_countdown {
                    arguments.push(this.countdown()?)?;
                }
                Ok(this.graph.jump(block, &arguments)?)
            })?;
        }
        self.graph.enter(block)?;
        self.state = merged;
        let mut next = 0;
        for (slot, &(passage, magnitude)) in passages.iter().enumerate() {
            if !matches!(passage, Passage::Unchanged | Passage::Memory) {
                self.state.slots[slot].term =
                    Some(self.receive(passage, self.types_in(slot), magnitude, &mut next)?);
            }
        }
        self.state.ledger.countdown = passes_countdown.then(|| self.graph.parameter(block, next));
        debug_assert!(
            self.state.ledger.top == Top::Closed
                || !self.profile().flow.points[self.at.pc].is_loop_head
        );
        Ok(())
    }
}
