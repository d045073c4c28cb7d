//! The nodes that are needed, in the order of the code, and how long each value lives.
//!
//! A value lives from its definition to its last use in that order, or to the end of a loop that uses
//! it and does not define it.

use core::ops::Range;

use super::Result;
use super::graph::{BlockId, Graph, Temperature};
use super::node::{Effect, Kind, Node, NodeId, Width};
use crate::memory::{Memory, Vector};

/// An index into the order of nodes.
pub type Position = u16;

#[derive(Clone, Copy, Default)]
struct Life {
    is_needed: bool,
    /// The one node that uses it does its work too.
    is_absorbed: bool,
    uses: u16,
    start: Position,
    end: Position,
    /// Its part of [`Schedule::register_uses`], from the first that has not been passed.
    next_use: u32,
    uses_end: u32,
    /// A parameter to which it is passed.
    passed_to: Option<NodeId>,
}

/// A loop at whose head values are live.
#[derive(Clone, Copy)]
pub struct Loop {
    pub head: BlockId,
    pub start: Position,
    pub end: Position,
}

pub struct Schedule<'m> {
    pub order: Vector<'m, NodeId>,
    lives: Vector<'m, Life>,
    /// For each value, the positions that want it in a register.
    register_uses: Vector<'m, Position>,
    /// In the order of their heads.
    loops: Vector<'m, Loop>,
    /// The positions of the calls in hot blocks.
    calls: Vector<'m, Position>,
}

pub fn filled<T: Copy>(memory: &Memory, length: usize, item: T) -> Result<Vector<'_, T>> {
    let mut vector = Vector::with_capacity(memory, length)?;
    vector.resize(length, item)?;
    Ok(vector)
}

pub fn target_of(node: &Node) -> BlockId {
    BlockId(node.number as u16)
}

/// Where a branch goes if its relation is true, and where if not. `holds` is what the branch asks of it.
pub fn targets_of_branch(node: &Node, holds: bool) -> (BlockId, BlockId) {
    let (met, unmet) = (target_of(node), BlockId(target_of(node).0 + 1));
    if holds { (met, unmet) } else { (unmet, met) }
}

impl<'m> Schedule<'m> {
    pub fn new(graph: &Graph<'m>) -> Result<Self> {
        let memory = graph.memory();
        let mut schedule = Self {
            order: Vector::with_capacity(memory, graph.nodes.len())?,
            lives: filled(memory, graph.nodes.len(), Life::default())?,
            register_uses: Vector::new(memory),
            loops: Vector::new(memory),
            calls: Vector::new(memory),
        };
        for block in graph.layout() {
            graph.nodes_of(block).try_for_each(|id| schedule.order.push(id))?;
        }
        schedule.drop_unneeded_nodes(graph);
        schedule.absorb_loads(graph);
        schedule.find_loops_and_calls(graph)?;
        schedule.measure_lives(graph)?;
        Ok(schedule)
    }

    /// Visits each value that `id` uses, and says whether it wants that in a register.
    pub fn for_each_use(
        &mut self,
        graph: &Graph,
        id: NodeId,
        mut visit: impl FnMut(&mut Self, NodeId, bool),
    ) {
        let node = graph.node(id);
        for input in node.inputs.into_iter().filter_map(NodeId::present) {
            let is_absorbed = self.is_absorbed(input);
            let inputs = if is_absorbed { &graph.node(input).inputs[..] } else { &[input] };
            inputs.iter().filter_map(|it| it.present()).for_each(|it| visit(self, it, true));
        }
        let list = graph.listed(node.list);
        if node.kind == Kind::Jump {
            for (&argument, parameter) in list.iter().zip(graph.block(target_of(node)).parameters())
            {
                if self.is_needed(parameter) {
                    self.lives[argument.index()].passed_to = Some(parameter);
                    visit(self, argument, true);
                }
            }
        } else {
            list.iter().for_each(|&value| {
                visit(self, value, matches!(node.kind, Kind::Call(_) | Kind::Delegate))
            });
        }
    }

    /// Only a jump back can need a value that the pass has already gone by, so few passes are made.
    fn drop_unneeded_nodes(&mut self, graph: &Graph) {
        let mut has_new_parameter = true;
        while core::mem::take(&mut has_new_parameter) {
            for position in (0..self.order.len()).rev() {
                let id = self.order[position];
                let is_new = graph.node(id).kind == Kind::Jump || self.lives[id.index()].start == 0;
                if is_new && (self.is_needed(id) || graph.node(id).has_effect()) {
                    // Until lives are measured, `start` says that a node has been visited.
                    (self.lives[id.index()].is_needed, self.lives[id.index()].start) = (true, 1);
                    self.for_each_use(graph, id, |schedule, value, _| {
                        let was_needed =
                            core::mem::replace(&mut schedule.lives[value.index()].is_needed, true);
                        has_new_parameter |=
                            !was_needed && graph.node(value).kind == Kind::Parameter;
                    });
                }
            }
        }
        self.retain(|life| life.is_needed);
        for position in 0..self.order.len() {
            self.for_each_use(graph, self.order[position], |schedule, value, _| {
                let uses = &mut schedule.lives[value.index()].uses;
                *uses = uses.saturating_add(1);
            });
        }
    }

    fn retain(&mut self, keeps: impl Fn(&Life) -> bool) {
        let mut kept = 0;
        for position in 0..self.order.len() {
            self.order[kept] = self.order[position];
            kept += usize::from(keeps(&self.lives[self.order[kept].index()]));
        }
        self.order.truncate(kept);
    }

    /// A comparison takes its left operand straight from memory, if that is loaded just before it.
    fn absorb_loads(&mut self, graph: &Graph) {
        for pair in self.order.windows(2) {
            let (load, user) = (graph.node(pair[0]), graph.node(pair[1]));
            let (Kind::Load { width, .. }, Kind::Guard(relation, _) | Kind::Branch(relation, _)) =
                (load.kind, user.kind)
            else {
                continue;
            };
            let is_signed = relation == super::Relation::Less;
            let fits = |most: u32| {
                !is_signed
                    && graph
                        .bits_of(user.inputs[1])
                        .is_some_and(|it| (0..=most.into()).contains(&it))
            };
            let life = &mut self.lives[pair[0].index()];
            life.is_absorbed = user.inputs[0] == pair[0]
                && life.uses == 1
                && match width {
                    Width::U8 => fits(u8::MAX.into()),
                    Width::U32 => fits(u32::MAX),
                    Width::I32 => {
                        graph.bits_of(user.inputs[1]).is_some_and(|it| i32::try_from(it).is_ok())
                    }
                    Width::U64 => true,
                    Width::U16 | Width::F64 => false,
                };
        }
        self.retain(|life| !life.is_absorbed);
    }

    fn find_loops_and_calls(&mut self, graph: &Graph<'m>) -> Result<()> {
        let mut starts = filled(graph.memory(), graph.blocks.len(), None)?;
        for (position, &id) in (0..).zip(self.order.iter()) {
            let (node, block) = (graph.node(id), graph.block_of(id));
            starts[block.index()].get_or_insert(position);
            match node.kind {
                Kind::Call(Effect::Pure | Effect::Leaf | Effect::Foreign)
                    if graph.temperature_of(block) == Temperature::Hot =>
                {
                    self.calls.push(position)?;
                }
                Kind::Jump if !graph.block(target_of(node)).is_root => {
                    let head = target_of(node);
                    let Some(start) = starts[head.index()] else { continue };
                    match self.loops.iter_mut().rfind(|it| it.head == head) {
                        Some(known) => known.end = position,
                        None => self.loops.push(Loop { head, start, end: position })?,
                    }
                }
                _ => {}
            }
        }
        self.loops.sort_unstable_by_key(|it| it.start);
        for (block, start) in graph.blocks.iter().zip(starts.iter()) {
            // A parameter gets its value before its block starts, and so outside a loop that starts there.
            // But the jump back gives it a new one, so it need not last through the loop.
            block.parameters().for_each(|it| self.lives[it.index()].start = start.unwrap_or(0));
        }
        Ok(())
    }

    fn measure_lives(&mut self, graph: &Graph) -> Result<()> {
        let mut total = 0;
        for life in self.lives.iter_mut() {
            (life.next_use, life.uses_end) = (total, total);
            total += u32::from(life.uses);
        }
        self.register_uses.resize(total as usize, 0)?;
        let (mut open, mut next_loop) = (Vector::<Loop>::new(graph.memory()), 0);
        for position in 0..self.order.len() as Position {
            while let Some(&starting) = self.loops.get(next_loop).filter(|it| it.start == position)
            {
                open.push(starting)?;
                next_loop += 1;
            }
            while open.last().is_some_and(|it| it.end < position) {
                open.pop();
            }
            let id = self.order[usize::from(position)];
            (self.lives[id.index()].start, self.lives[id.index()].end) = (position, position);
            self.for_each_use(graph, id, |schedule, value, wants_register| {
                let life = &mut schedule.lives[value.index()];
                let around = open.iter().filter(|it| it.start > life.start).map(|it| it.end + 1);
                life.end = around.fold(life.end.max(position), Position::max);
                if wants_register {
                    schedule.register_uses[life.uses_end as usize] = position;
                    life.uses_end += 1;
                }
            });
        }
        Ok(())
    }

    pub fn is_needed(&self, id: NodeId) -> bool {
        self.lives[id.index()].is_needed
    }

    pub fn is_absorbed(&self, id: NodeId) -> bool {
        self.lives[id.index()].is_absorbed
    }

    /// Whether `value` is used after `position`.
    pub fn outlives(&self, value: NodeId, position: Position) -> bool {
        self.lives[value.index()].end > position
    }

    pub fn passed_to(&self, value: NodeId) -> Option<NodeId> {
        self.lives[value.index()].passed_to
    }

    /// The first position from `now` on that wants `value` in a register. `now` never decreases.
    pub fn next_use(&mut self, value: NodeId, now: Position) -> Option<Position> {
        let life = &mut self.lives[value.index()];
        let uses = &self.register_uses[..life.uses_end as usize];
        while *uses.get(life.next_use as usize)? < now {
            life.next_use += 1;
        }
        Some(uses[life.next_use as usize])
    }

    pub fn loop_at(&self, head: BlockId) -> Option<Loop> {
        self.loops.iter().find(|it| it.head == head).copied()
    }

    pub fn has_call_within(&self, positions: Range<Position>) -> bool {
        let first = self.calls.partition_point(|&call| call < positions.start);
        self.calls.get(first).is_some_and(|&call| call < positions.end)
    }

    pub fn lives_across_call(&self, value: NodeId, now: Position) -> bool {
        self.has_call_within(now + 1..self.lives[value.index()].end)
    }
}
