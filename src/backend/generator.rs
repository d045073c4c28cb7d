//! Register allocation, in the same pass that emits the code.
//!
//! Invariant: a live value is in a register, or in its *slot* of the native frame, or both. It gets a slot
//! when it first has to leave its register, and keeps that for the rest of its life. The value to leave
//! is the one whose next use is furthest away. Constants get a register only for the node that needs one.

use super::graph::{BlockId, Graph, Temperature};
use super::node::{Class, Kind, Node, NodeId};
use super::schedule::{Position, Schedule, filled, target_of};
use super::{Abort, Result};
use crate::description::Spot;
use crate::memory::Vector;

/// No back end manages or pins more registers than this, counting those for words first.
pub const REGISTERS: usize = 32;

/// The words of the native frame.
pub const SPILL_SLOTS: usize = 64;

/// The addresses of static code that generated code needs.
#[derive(Clone, Copy)]
pub struct Stubs {
    /// Exits jump here, with their number in the scratch register.
    pub exit: usize,
    /// Added to the index of each exit to give its number.
    pub first_exit_number: u32,
    /// Calls the function in the scratch register, from a frame that has unwind tables.
    pub call: usize,
    /// Does the same, and jumps on to where that function says.
    pub delegate: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register(pub u8);

/// A set of registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Registers(pub u32);

impl Registers {
    pub const NONE: Self = Self(0);

    pub const fn of(mut registers: &[Register]) -> Self {
        let mut bits = 0;
        while let [first, rest @ ..] = registers {
            (bits, registers) = (bits | 1 << first.0, rest);
        }
        Self(bits)
    }

    pub fn has(self, register: Register) -> bool {
        self.0 >> register.0 & 1 != 0
    }

    pub fn with(self, register: Register) -> Self {
        Self(self.0 | 1 << register.0)
    }

    pub fn without(self, register: Register) -> Self {
        self.except(Self(1 << register.0))
    }

    pub fn except(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn among(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Iterator for Registers {
    type Item = Register;

    fn next(&mut self) -> Option<Register> {
        let first = (self.0 != 0).then(|| Register(self.0.trailing_zeros() as u8))?;
        *self = self.without(first);
        Some(first)
    }
}

/// Where a value can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Register(Register),
    Slot(u8),
    Constant(i64),
}

/// Where an exit finds a value: an index into the saved registers, which the slots follow.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Location(pub u8);

#[derive(Clone, Copy)]
pub struct ExitRecord {
    pub label: u32,
    /// Where the locations of its values start in [`Output::locations`].
    pub first_location: u32,
}

pub struct Output<'m> {
    pub code: Vector<'m, u8>,
    /// The offset of each block in the code.
    pub offsets: Vector<'m, u32>,
    pub exits: Vector<'m, ExitRecord>,
    pub locations: Vector<'m, Location>,
    /// Where the code of each run of nodes with one origin starts, in order.
    pub spots: Vector<'m, Spot>,
}

/// A place in the code. The first are the blocks, and the rest are the exits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(pub u32);

impl From<BlockId> for Label {
    fn from(block: BlockId) -> Self {
        Self(block.0.into())
    }
}

/// What differs between processors.
pub trait Processor<'m>: Sized {
    /// The registers that the allocator manages.
    const WORDS: Registers;
    const FLOATS: Registers;
    /// Those that a call of a C function leaves as they are.
    const PRESERVED: Registers;
    const WORD_ARGUMENTS: [Register; 6];
    const FLOAT_ARGUMENTS: [Register; 2];
    /// It may hold a value of either class during a sequence of [`Processor::copy`].
    const SCRATCH: Register;
    const THREAD: Register;
    const BASE: Register;

    fn new(graph: &Graph<'m>, stubs: Stubs) -> Result<Self>;

    /// Copies eight bytes, and changes no other register of the allocator's.
    fn copy(&mut self, to: Place, from: Place);

    fn start_block(&mut self, label: Label, temperature: Temperature, is_loop: bool);

    fn jump(&mut self, target: Label);

    /// Emits any node but a jump or an exit.
    fn emit(generator: &mut Generator<'_, 'm, Self>, id: NodeId, node: &Node) -> Result<()>;

    /// Says that the code which follows has this origin.
    fn note_origin(&mut self, origin: u16);

    /// Adds the stubs of `exits` exits.
    fn finish(self, exits: usize) -> Result<Assembly<'m>>;
}

/// The code, the offset of each label in it, and its spots.
pub struct Assembly<'m> {
    pub code: Vector<'m, u8>,
    pub offsets: Vector<'m, u32>,
    pub spots: Vector<'m, Spot>,
}

/// Which value each register holds, at one point of the code.
#[derive(Clone, Copy)]
pub struct Assignment {
    pub values: [NodeId; REGISTERS],
    pub taken: Registers,
    /// Those whose value is also in its slot.
    pub stored: Registers,
}

impl Assignment {
    pub const EMPTY: Self =
        Self { values: [NodeId::NONE; _], taken: Registers::NONE, stored: Registers::NONE };

    pub fn value_in(&self, register: Register) -> NodeId {
        self.values[usize::from(register.0)]
    }

    pub fn register_of(&self, value: NodeId) -> Option<Register> {
        self.taken.into_iter().find(|&register| self.value_in(register) == value)
    }

    pub fn put(&mut self, register: Register, value: NodeId, is_stored: bool) {
        self.values[usize::from(register.0)] = value;
        self.taken = self.taken.with(register);
        self.stored =
            if is_stored { self.stored.with(register) } else { self.stored.without(register) };
    }

    pub fn release(&mut self, register: Register) {
        self.taken = self.taken.without(register);
    }
}

pub struct Generator<'g, 'm, P> {
    pub graph: &'g Graph<'m>,
    pub schedule: Schedule<'m>,
    pub processor: P,
    pub position: Position,
    pub(super) now: Assignment,
    /// What each block starts with, once the first edge to it has decided that.
    pub(super) at_start: Vector<'m, Option<Assignment>>,
    /// Registers that the current node is using.
    locked: Registers,
    pub(super) slots: Vector<'m, Option<u8>>,
    pub(super) slot_owners: [NodeId; SPILL_SLOTS],
    /// The register that a parameter was given.
    pub(super) homes: Vector<'m, Option<Register>>,
    exits: Vector<'m, ExitRecord>,
    locations: Vector<'m, Location>,
}

impl<'g, 'm, P: Processor<'m>> Generator<'g, 'm, P> {
    pub fn new(graph: &'g Graph<'m>, schedule: Schedule<'m>, stubs: Stubs) -> Result<Self> {
        let memory = graph.memory();
        Ok(Self {
            graph,
            schedule,
            processor: P::new(graph, stubs)?,
            position: 0,
            now: Assignment::EMPTY,
            at_start: filled(memory, graph.blocks.len(), None)?,
            locked: Registers::NONE,
            slots: filled(memory, graph.nodes.len(), None)?,
            slot_owners: [NodeId::NONE; _],
            homes: filled(memory, graph.nodes.len(), None)?,
            exits: Vector::new(memory),
            locations: Vector::new(memory),
        })
    }

    pub fn run(mut self) -> Result<Output<'m>> {
        let mut current = BlockId::ORIGIN;
        for position in 0..self.schedule.order.len() {
            let id = self.schedule.order[position];
            self.position = position as Position;
            if self.graph.block_of(id) != current {
                current = self.graph.block_of(id);
                self.start_block(current);
            }
            let node = self.graph.node(id);
            self.processor.note_origin(self.graph.nodes[id.index()].origin);
            match node.kind {
                Kind::Jump => self.jump(target_of(node), self.graph.listed(node.list))?,
                Kind::Exit => {
                    let stub = self.record_exit(node)?;
                    self.processor.jump(stub);
                }
                _ => P::emit(&mut self, id, node)?,
            }
            self.locked = Registers::NONE;
            self.release_dead(self.position);
            if let Kind::Branch(..) = node.kind {
                self.at_start[target_of(node).index()..][..2].fill(Some(self.now));
            }
        }
        let Assembly { code, offsets, spots } = self.processor.finish(self.exits.len())?;
        Ok(Output { code, offsets, spots, exits: self.exits, locations: self.locations })
    }

    fn start_block(&mut self, block: BlockId) {
        self.now = self.at_start[block.index()].unwrap_or(Assignment::EMPTY);
        self.release_dead(self.position.saturating_sub(1));
        let is_loop = self.schedule.loop_at(block).is_some();
        self.processor.start_block(block.into(), self.graph.temperature_of(block), is_loop);
    }

    /// Frees the registers of the values that are not used after `position`.
    fn release_dead(&mut self, position: Position) {
        for register in self.now.taken {
            if !self.schedule.outlives(self.now.value_in(register), position) {
                self.now.release(register);
            }
        }
    }

    /// Records where the values of a guard or an exit are now, and gives the label of its stub.
    pub fn record_exit(&mut self, node: &Node) -> Result<Label> {
        let (label, first) = (node.number as u32, self.locations.len());
        for &value in self.graph.listed(node.list) {
            self.locations.push(match self.place_of(value) {
                Place::Register(register) => Location(register.0),
                Place::Slot(slot) => Location(REGISTERS as u8 + slot),
                Place::Constant(_) => unreachable!(),
            })?;
        }
        let (earlier, own) = self.locations.split_at(first);
        let is_repeat = |last: &ExitRecord| {
            last.label == label && earlier[last.first_location as usize..] == *own
        };
        if self.exits.last().is_some_and(is_repeat) {
            self.locations.truncate(first);
        } else {
            self.exits.push(ExitRecord { label, first_location: first as u32 })?;
        }
        Ok(Label((self.graph.blocks.len() + self.exits.len() - 1) as u32))
    }
}

/// What a [`Processor`] uses to get registers for a node.
impl<'m, P: Processor<'m>> Generator<'_, 'm, P> {
    pub(super) fn registers_for(&self, value: NodeId) -> Registers {
        if self.graph.class_of(value) == Class::Float { P::FLOATS } else { P::WORDS }
    }

    /// Where `value` is, unless it is not live on this path.
    pub(super) fn try_place_of(&self, value: NodeId) -> Option<Place> {
        let register = match value {
            NodeId::THREAD => Some(P::THREAD),
            NodeId::BASE => Some(P::BASE),
            _ => None,
        };
        (self.graph.bits_of(value).map(Place::Constant))
            .or_else(|| register.or_else(|| self.now.register_of(value)).map(Place::Register))
            .or_else(|| self.slots[value.index()].map(Place::Slot))
    }

    pub fn place_of(&self, value: NodeId) -> Place {
        self.try_place_of(value).expect("a value is defined before it is used")
    }

    /// Where `value` is. If that is a register, it stays there during this node.
    pub fn use_anywhere(&mut self, value: NodeId) -> Place {
        let place = self.place_of(value);
        if let Place::Register(register) = place {
            self.locked = self.locked.with(register);
        }
        place
    }

    /// A register that holds `value` during this node.
    pub fn use_register(&mut self, value: NodeId) -> Result<Register> {
        let place = self.use_anywhere(value);
        if let Place::Register(register) = place {
            return Ok(register);
        }
        let register = self.take_register(value)?;
        self.processor.copy(Place::Register(register), place);
        if let Place::Slot(_) = place {
            self.now.put(register, value, true);
        }
        Ok(register)
    }

    /// A register for the result `id`, which is none of those that this node uses.
    pub fn define_apart(&mut self, id: NodeId) -> Result<Register> {
        let register = self.take_register(id)?;
        self.now.put(register, id, false);
        Ok(register)
    }

    /// A register for the result `id`, which may be that of an input whose life ends here.
    pub fn define(&mut self, id: NodeId) -> Result<Register> {
        for register in self.locked.among(self.now.taken) {
            if self.ends_here(self.now.value_in(register)) {
                self.now.release(register);
                self.locked = self.locked.without(register);
            }
        }
        self.define_apart(id)
    }

    /// A register for the result `id` that starts with a copy of `input`.
    pub fn define_from(&mut self, id: NodeId, input: NodeId) -> Result<Register> {
        let place = self.use_anywhere(input);
        if let Place::Register(register) = place
            && self.can_overwrite(input)
        {
            self.now.put(register, id, false);
            return Ok(register);
        }
        let register = self.define_apart(id)?;
        self.processor.copy(Place::Register(register), place);
        Ok(register)
    }

    /// Records that the result `id` is in `register`, which is free.
    pub fn define_in(&mut self, id: NodeId, register: Register) {
        self.now.put(register, id, false);
        self.locked = self.locked.with(register);
    }

    /// The base of the address of a load, a store or an address, and its index with the shift of that.
    pub fn use_address(&mut self, node: &Node) -> Result<(Register, Option<(Register, u8)>)> {
        let (Kind::Load { shift, .. } | Kind::Store { shift, .. } | Kind::Address { shift }) =
            node.kind
        else {
            unreachable!()
        };
        let index = node.inputs[1].present().map(|index| self.use_register(index)).transpose()?;
        Ok((self.use_register(node.inputs[0])?, index.map(|index| (index, shift))))
    }

    pub fn ends_here(&self, value: NodeId) -> bool {
        !self.schedule.outlives(value, self.position)
    }

    /// Whether `value` is in a register that this node may overwrite.
    pub fn can_overwrite(&self, value: NodeId) -> bool {
        self.ends_here(value) && self.now.register_of(value).is_some()
    }

    /// The best of the `free` registers for `value`.
    pub(super) fn choose(&self, value: NodeId, free: Registers) -> Option<Register> {
        let wanted =
            self.schedule.passed_to(value).and_then(|parameter| self.homes[parameter.index()]);
        let wanted = self.homes[value.index()].or(wanted).filter(|&register| free.has(register));
        let mut preferred = if self.schedule.lives_across_call(value, self.position) {
            free.among(P::PRESERVED)
        } else {
            free.except(P::PRESERVED)
        };
        wanted.or_else(|| preferred.next()).or_else(|| { free }.next())
    }

    /// Frees and locks a register that suits `value`.
    fn take_register(&mut self, value: NodeId) -> Result<Register> {
        let candidates = self.registers_for(value).except(self.locked);
        let register = match self.choose(value, candidates.except(self.now.taken)) {
            Some(register) => register,
            None => {
                let victim = candidates.max_by_key(|&register| {
                    let next = self.schedule.next_use(self.now.value_in(register), self.position);
                    (next.unwrap_or(Position::MAX), self.now.stored.has(register))
                });
                let victim = victim.expect("no node uses every register");
                self.spill(victim)?;
                victim
            }
        };
        self.locked = self.locked.with(register);
        Ok(register)
    }

    pub(super) fn slot_for(&mut self, value: NodeId) -> Result<u8> {
        if let Some(slot) = self.slots[value.index()] {
            return Ok(slot);
        }
        let is_free = |&owner: &NodeId| {
            owner == NodeId::NONE || !self.schedule.outlives(owner, self.position.saturating_sub(1))
        };
        let slot = self.slot_owners.iter().position(is_free).ok_or(Abort::TooManyValues)?;
        self.slot_owners[slot] = value;
        self.slots[value.index()] = Some(slot as u8);
        Ok(slot as u8)
    }

    /// Makes sure that the value in `register` is in its slot too.
    pub(super) fn store(&mut self, register: Register) -> Result<()> {
        if !self.now.stored.has(register) {
            let slot = self.slot_for(self.now.value_in(register))?;
            self.processor.copy(Place::Slot(slot), Place::Register(register));
            self.now.stored = self.now.stored.with(register);
        }
        Ok(())
    }

    fn spill(&mut self, register: Register) -> Result<()> {
        self.store(register).map(|()| self.now.release(register))
    }

    /// Moves the value in `register` to one of `refuges` if one is free, and else to its slot.
    fn evacuate(&mut self, register: Register, refuges: Registers) -> Result<()> {
        let value = self.now.value_in(register);
        let free =
            refuges.among(self.registers_for(value)).except(self.now.taken).except(self.locked);
        let Some(refuge) = { free }.next() else { return self.spill(register) };
        self.processor.copy(Place::Register(refuge), Place::Register(register));
        self.now.put(refuge, value, self.now.stored.has(register));
        self.now.release(register);
        Ok(())
    }

    /// Keeps `register` for this node's own use. It must come before any other request.
    pub fn reserve(&mut self, register: Register) -> Result<()> {
        self.locked = self.locked.with(register);
        if self.now.taken.has(register) { self.evacuate(register, P::WORDS) } else { Ok(()) }
    }

    /// Follows a call, whose second result is in `register` if the next node asks for one.
    pub fn define_second_result(&mut self, register: Register) {
        if let Some(&next) = self.schedule.order.get(usize::from(self.position) + 1)
            && self.graph.node(next).kind == Kind::SecondResult
        {
            self.define_in(next, register);
        }
    }

    /// Precedes a call or a delegate: puts each argument in its register, and if it returns saves what it would
    /// overwrite.
    pub fn pass_arguments(&mut self, node: &Node) -> Result<()> {
        let (graph, returns) = (self.graph, node.kind != Kind::Delegate);
        let of_class = |class| {
            graph.listed(node.list).iter().copied().filter(move |&it| graph.class_of(it) == class)
        };
        let words = of_class(Class::Word).zip(P::WORD_ARGUMENTS);
        let mut moves = Vector::new(graph.memory());
        for (argument, register) in words.chain(of_class(Class::Float).zip(P::FLOAT_ARGUMENTS)) {
            moves.push((Place::Register(register), self.place_of(argument)))?;
        }
        // A preserved register may still hold an argument whose life ends here, so it is no refuge.
        for register in self.now.taken.except(P::PRESERVED) {
            if !returns || self.ends_here(self.now.value_in(register)) {
                self.now.release(register);
            } else {
                self.evacuate(register, P::PRESERVED)?;
            }
        }
        self.move_at_once(&mut moves);
        Ok(())
    }
}
