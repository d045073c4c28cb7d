//! Blocks of nodes in static single assignment form, and the control flow between them.
//!
//! A block takes *parameters* from the jumps to it, in the place of phis. A branch leads to two new
//! blocks that have no other predecessor, so every edge has a place for its moves.
//!
//! Code is laid out in the order in which blocks are first [entered](Graph::enter). All the jumps to a
//! block come before that, except those back to the head of a loop. So a block's dominator is known
//! from then on, and values can be reused while the graph is being built.

use super::node::{Class, Condition, Kind, Node, NodeId, Relation, Span};
use super::values::Facts;
use super::{Abort, Result};
use crate::memory::{Memory, Vector};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockId(pub(super) u16);

impl BlockId {
    /// It dominates every block, and has the nodes that are valid everywhere.
    pub(super) const ORIGIN: Self = Self(0);

    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// Whether code is expected to run. Cold code is kept out of the way of the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Temperature {
    Hot,
    Cold,
}

#[derive(Clone, Copy)]
pub(super) struct Block {
    pub first: NodeId,
    last: NodeId,
    /// Its parameters are the nodes with consecutive numbers from `first_parameter`.
    first_parameter: u16,
    parameter_count: u16,
    pub temperature: Temperature,
    /// Other code may jump here, so no value is live when it starts.
    pub is_root: bool,
    pub is_entered: bool,
    /// Its index in the layout, which may list it at earlier places too.
    place: u16,
    /// None until something leads here.
    dominator: Option<BlockId>,
    /// A higher dominator, chosen so that any is found in logarithmic time.
    shortcut: BlockId,
    depth: u16,
}

impl Block {
    pub fn parameters(self) -> impl Iterator<Item = NodeId> + Clone {
        (self.first_parameter..self.first_parameter + self.parameter_count).map(NodeId)
    }
}

/// See [`Graph::guard_room`].
#[derive(Clone, Copy)]
pub struct RoomGuard {
    sum: NodeId,
    guard: NodeId,
}

/// A node and its place.
#[derive(Clone, Copy)]
pub(super) struct Placed {
    pub node: Node,
    pub block: BlockId,
    pub next: NodeId,
    pub origin: u16,
}

pub struct Graph<'m> {
    pub(super) nodes: Vector<'m, Placed>,
    pub(super) blocks: Vector<'m, Block>,
    layout: Vector<'m, BlockId>,
    lists: Vector<'m, NodeId>,
    pub(super) facts: Facts<'m>,
    current: BlockId,
    /// The client's number for what new nodes are made from. It ends up in [`Output::spots`](super::Output).
    pub origin: u16,
}

/// The number that the next item of `items` gets.
fn next_number<T>(items: &[T]) -> Result<u16> {
    u16::try_from(items.len()).ok().filter(|&number| number < u16::MAX / 2).ok_or(Abort::TooLarge)
}

impl<'m> Graph<'m> {
    pub fn new(memory: &'m Memory) -> Result<Self> {
        let mut graph = Self {
            nodes: Vector::with_capacity(memory, 256)?,
            blocks: Vector::with_capacity(memory, 64)?,
            layout: Vector::with_capacity(memory, 64)?,
            lists: Vector::with_capacity(memory, 256)?,
            facts: Facts::new(memory)?,
            current: BlockId::ORIGIN,
            origin: 0,
        };
        graph.new_block(Temperature::Hot)?;
        for class in [Class::Nothing, Class::Word, Class::Word] {
            graph.add_unplaced(Node::new(Kind::Pinned, class, [], 0), BlockId::ORIGIN)?;
        }
        Ok(graph)
    }

    pub(super) fn memory(&self) -> &'m Memory {
        self.nodes.memory()
    }

    /// A measure of the work that the graph has taken and will take.
    pub fn size(&self) -> usize {
        self.nodes.len() + self.blocks.len() + self.lists.len() / 4
    }

    pub(super) fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()].node
    }

    pub fn class_of(&self, id: NodeId) -> Class {
        self.node(id).class
    }

    pub(super) fn block(&self, id: BlockId) -> &Block {
        &self.blocks[id.index()]
    }

    pub(super) fn block_of(&self, id: NodeId) -> BlockId {
        self.nodes[id.index()].block
    }

    pub(super) fn nodes_of(&self, block: BlockId) -> impl Iterator<Item = NodeId> {
        let first = self.block(block).first.present();
        core::iter::successors(first, |id| self.nodes[id.index()].next.present())
    }

    pub fn list(&mut self, nodes: &[NodeId]) -> Result<Span> {
        let start = next_number(&self.lists)?;
        self.lists.extend_from_slice(nodes)?;
        Ok(Span { start, length: nodes.len() as u16 })
    }

    pub(super) fn listed(&self, Span { start, length }: Span) -> &[NodeId] {
        &self.lists[start.into()..][..length.into()]
    }

    pub(super) fn add_unplaced(&mut self, node: Node, block: BlockId) -> Result<NodeId> {
        let id = NodeId(next_number(&self.nodes)?);
        self.nodes.push(Placed { node, block, next: NodeId::NONE, origin: self.origin })?;
        Ok(id)
    }

    /// Adds a node at the end of the current block.
    pub(super) fn append(&mut self, node: Node) -> Result<NodeId> {
        let id = self.add_unplaced(node, self.current)?;
        let block = &mut self.blocks[self.current.index()];
        match core::mem::replace(&mut block.last, id).present() {
            Some(last) => self.nodes[last.index()].next = id,
            None => block.first = id,
        }
        Ok(id)
    }
}

/// Blocks.
impl Graph<'_> {
    pub fn new_block(&mut self, temperature: Temperature) -> Result<BlockId> {
        let id = BlockId(next_number(&self.blocks)?);
        self.blocks.push(Block {
            first: NodeId::NONE,
            last: NodeId::NONE,
            first_parameter: 0,
            parameter_count: 0,
            temperature,
            is_root: false,
            is_entered: false,
            place: 0,
            dominator: None,
            shortcut: BlockId::ORIGIN,
            depth: 0,
        })?;
        Ok(id)
    }

    /// A block at which no value is live, so that any code may jump to it.
    pub fn new_root(&mut self, temperature: Temperature) -> Result<BlockId> {
        let id = self.new_block(temperature)?;
        let block = &mut self.blocks[id.index()];
        (block.is_root, block.dominator) = (true, Some(BlockId::ORIGIN));
        Ok(id)
    }

    /// Gives `block` its parameters, before anything jumps to it.
    pub fn add_parameters(&mut self, block: BlockId, classes: &[Class]) -> Result<()> {
        self.blocks[block.index()].first_parameter = next_number(&self.nodes)?;
        self.blocks[block.index()].parameter_count = classes.len() as u16;
        classes.iter().try_for_each(|&class| {
            self.add_unplaced(Node::new(Kind::Parameter, class, [], 0), block).map(drop)
        })
    }

    pub fn parameter(&self, block: BlockId, index: usize) -> NodeId {
        debug_assert!(index < self.block(block).parameter_count.into());
        NodeId(self.block(block).first_parameter + index as u16)
    }

    pub fn current(&self) -> BlockId {
        self.current
    }

    pub fn temperature_of(&self, block: BlockId) -> Temperature {
        self.block(block).temperature
    }

    /// That of the current block.
    pub fn temperature(&self) -> Temperature {
        self.temperature_of(self.current)
    }

    /// Adds further nodes to `block`, which is reached and has not been ended.
    pub fn enter(&mut self, id: BlockId) -> Result<()> {
        self.current = id;
        if self.block(id).is_entered {
            return Ok(());
        }
        let dominator = self.block(id).dominator.expect("the block is reached");
        let above = self.block(dominator);
        let far = self.block(above.shortcut);
        let spans_match = above.depth - far.depth == far.depth - self.block(far.shortcut).depth;
        let (depth, shortcut) =
            (above.depth + 1, if spans_match { far.shortcut } else { dominator });
        let block = &mut self.blocks[id.index()];
        (block.depth, block.shortcut, block.is_entered) = (depth, shortcut, true);
        self.place_last(id)
    }

    /// As [`Graph::enter`], and moves the block behind all others so far.
    pub fn continue_with(&mut self, id: BlockId) -> Result<()> {
        self.enter(id)?;
        if self.layout.last() == Some(&id) { Ok(()) } else { self.place_last(id) }
    }

    fn place_last(&mut self, id: BlockId) -> Result<()> {
        self.blocks[id.index()].place = next_number(&self.layout)?;
        Ok(self.layout.push(id)?)
    }

    /// The blocks in the order of the code.
    pub(super) fn layout(&self) -> impl Iterator<Item = BlockId> {
        let places = self.layout.iter().copied().zip(0..);
        places.filter(|&(id, place)| self.block(id).place == place).map(|(id, _)| id)
    }

    /// The dominator of `block` that has this depth, or `block` if it is no deeper.
    fn dominator_at(&self, mut block: BlockId, depth: u16) -> BlockId {
        while self.block(block).depth > depth {
            let Block { shortcut, dominator, .. } = *self.block(block);
            block = dominator.filter(|_| self.block(shortcut).depth < depth).unwrap_or(shortcut);
        }
        block
    }

    /// Whether every path to `block`, which has been entered, passes through `other`.
    pub(super) fn dominates(&self, other: BlockId, block: BlockId) -> bool {
        other == BlockId::ORIGIN || self.dominator_at(block, self.block(other).depth) == other
    }

    fn common_dominator(&self, first: BlockId, second: BlockId) -> BlockId {
        let mut first = self.dominator_at(first, self.block(second).depth);
        let mut second = self.dominator_at(second, self.block(first).depth);
        while first != second {
            let (left, right) = (self.block(first), self.block(second));
            (first, second) = match left.dominator.zip(right.dominator) {
                Some(parents) if left.shortcut == right.shortcut => parents,
                _ => (left.shortcut, right.shortcut),
            };
        }
        first
    }

    /// Whether every path to the current block passes through `other`.
    pub fn is_dominated_by(&self, other: BlockId) -> bool {
        self.dominates(other, self.current)
    }
}

/// Control flow. All but the guard end the current block.
impl Graph<'_> {
    /// Leaves with `label` and `values`, unless `condition` is met.
    pub fn guard(&mut self, condition: Condition, label: u32, values: Span) -> Result<()> {
        let Condition { relation, holds, left, right } = condition;
        let kind = Kind::Guard(relation, holds);
        let node = Node::new(kind, Class::Nothing, [left, right], label.into());
        self.append(Node { list: values, ..node })?;
        self.learn(condition, self.current)
    }

    /// A guard that `start` plus an offset is at most `end`. The offset is [settled](Graph::settle) later.
    pub fn guard_room(
        &mut self,
        start: NodeId,
        end: NodeId,
        label: u32,
        values: Span,
    ) -> Result<RoomGuard> {
        let sum = self.append(Node::new(Kind::Address { shift: 0 }, Class::Word, [start], 0))?;
        let node = Node::new(
            Kind::Guard(Relation::Below, false),
            Class::Nothing,
            [end, sum],
            label.into(),
        );
        Ok(RoomGuard { sum, guard: self.append(Node { list: values, ..node })? })
    }

    /// With no offset, the guard is dropped.
    pub fn settle(&mut self, RoomGuard { sum, guard }: RoomGuard, offset: Option<usize>) {
        match offset {
            Some(offset) => self.nodes[sum.index()].node.number = offset as i64,
            None => self.nodes[guard.index()].node = Node::new(Kind::Parameter, Class::Word, [], 0),
        }
    }

    pub fn exit(&mut self, label: u32, values: Span) -> Result<()> {
        let node = Node::new(Kind::Exit, Class::Nothing, [], label.into());
        self.append(Node { list: values, ..node }).map(drop)
    }

    pub fn jump(&mut self, target: BlockId, arguments: &[NodeId]) -> Result<()> {
        let node = Node::new(Kind::Jump, Class::Nothing, [], target.0.into());
        let list = self.list(arguments)?;
        self.append(Node { list, ..node })?;
        let block = self.block(target);
        if !block.is_entered {
            let dominator =
                block.dominator.map_or(self.current, |it| self.common_dominator(it, self.current));
            self.blocks[target.index()].dominator = Some(dominator);
        }
        Ok(())
    }

    /// Gives the block for when `condition` is met, and the one for when it is not, which has the
    /// temperature `otherwise` unless the current block is cold.
    pub fn branch(&mut self, condition: Condition, otherwise: Temperature) -> Result<[BlockId; 2]> {
        let own = self.temperature();
        let otherwise = if own == Temperature::Cold { own } else { otherwise };
        let targets = [self.new_block(own)?, self.new_block(otherwise)?];
        let Condition { relation, holds, left, right } = condition;
        let kind = Kind::Branch(relation, holds);
        self.append(Node::new(kind, Class::Nothing, [left, right], targets[0].0.into()))?;
        for (target, condition) in targets.into_iter().zip([condition, !condition]) {
            self.blocks[target.index()].dominator = Some(self.current);
            self.learn(condition, target)?;
        }
        Ok(targets)
    }

    /// Jumps to other generated code, or to a stub.
    pub fn transfer(&mut self, code: NodeId, base: NodeId) -> Result<()> {
        self.append(Node::new(Kind::Transfer, Class::Nothing, [code, base], 0)).map(drop)
    }

    /// Calls the C function at `function`, which says where to go on and with which base. Nothing
    /// returns into generated code, so that may be freed meanwhile.
    pub fn delegate(&mut self, function: usize, arguments: &[NodeId]) -> Result<()> {
        let (node, list) =
            (Node::new(Kind::Delegate, Class::Nothing, [], function as i64), self.list(arguments)?);
        self.append(Node { list, ..node }).map(drop)
    }

    /// Only for the start of a root, where nothing has yet been computed from the base.
    pub fn move_base(&mut self, bytes: i32) -> Result<()> {
        if bytes != 0 {
            self.append(Node::new(Kind::MoveBase, Class::Nothing, [], bytes.into()))?;
        }
        Ok(())
    }
}
