//! The back end for aarch64.
//!
//! `x16`, `x17` and `d31` are scratch registers, `x25` holds the thread and `x26` the base. The slots start at
//! `sp`. Of the floats it uses only those that a call may overwrite, so entering the code saves none.

mod assembler;
#[cfg(test)]
mod tests;

use assembler::*;

use super::Result;
use super::generator::{Assembly, Generator, Label, Place, Processor, Register, Registers, Stubs};
use super::graph::{Graph, Temperature};
use super::layout::Jumps;
use super::node::{
    Class, Effect, FloatOperator, IntegerOperator, Kind, Node, NodeId, Relation, UnaryOperator,
    Width,
};
use super::schedule::targets_of_branch;

const SCRATCH: Hard = Hard::Word(16);
const FLOAT_SCRATCH: Hard = Hard::Float(31);
const LOOP_ALIGNMENT: usize = 16;

/// The allocator numbers its registers without gaps, in the order in which the exit stub saves them.
fn hard(Register(number): Register) -> Hard {
    match number {
        0..10 => Hard::Word(number),
        10..18 => Hard::Word(19 + (number - 10)),
        18..26 => Hard::Float(number - 18),
        26..32 => Hard::Float(16 + (number - 26)),
        _ => SCRATCH,
    }
}

fn slot_at(slot: u8) -> Address {
    Address { base: STACK_POINTER, index: None, offset: i32::from(slot) * 8 }
}

pub struct Aarch64<'m> {
    code: Assembler<'m>,
    stubs: Stubs,
    first_exit: u32,
}

impl Aarch64<'_> {
    /// A register with what is at `place`: its own, or else `scratch`.
    fn fetch(&mut self, place: Place, scratch: Hard) -> Hard {
        match place {
            Place::Register(register) => return hard(register),
            Place::Slot(slot) => self.code.load(Width::U64, scratch, slot_at(slot)),
            Place::Constant(bits) => self.code.load_constant(scratch, bits),
        }
        scratch
    }

    /// As [`Aarch64::fetch`], for a value that is to be stored.
    fn fetch_to_store(&mut self, place: Place, scratch: Hard) -> Hard {
        if place == Place::Constant(0) { ZERO } else { self.fetch(place, scratch) }
    }

    fn jump_to_stub(&mut self, stub: usize) {
        self.code.load_constant(SPARE, stub as i64);
        self.code.jump_to(SPARE);
    }
}

impl<'m> Processor<'m> for Aarch64<'m> {
    const WORDS: Registers = Registers(0xffff);
    const FLOATS: Registers = Registers(!0 << 18);
    const PRESERVED: Registers = Registers(0x3f << 10);
    const WORD_ARGUMENTS: [Register; 6] =
        [Register(0), Register(1), Register(2), Register(3), Register(4), Register(5)];
    const FLOAT_ARGUMENTS: [Register; 2] = [Register(18), Register(19)];
    const SCRATCH: Register = Register(32);
    const THREAD: Register = Register(16);
    const BASE: Register = Register(17);

    fn new(graph: &Graph<'m>, stubs: Stubs) -> Result<Self> {
        let code = Assembler::new(graph.memory(), graph.blocks.len(), graph.nodes.len() * 8)?;
        Ok(Self { code, stubs, first_exit: graph.blocks.len() as u32 })
    }

    fn copy(&mut self, to: Place, from: Place) {
        match to {
            Place::Register(to) => {
                let source = self.fetch(from, hard(to));
                if source != hard(to) {
                    self.code.copy(hard(to), source);
                }
            }
            Place::Slot(slot) => {
                let source = self.fetch_to_store(from, SPARE);
                self.code.store(Width::U64, source, slot_at(slot));
            }
            Place::Constant(_) => unreachable!(),
        }
    }

    fn start_block(&mut self, label: Label, temperature: Temperature, is_loop: bool) {
        self.code.bind(label, temperature, if is_loop { LOOP_ALIGNMENT } else { 1 });
    }

    fn jump(&mut self, target: Label) {
        self.code.jump(target);
    }

    fn emit(generator: &mut Generator<'_, 'm, Self>, id: NodeId, node: &Node) -> Result<()> {
        let ([left, right, stored], base) = (node.inputs, hard(Self::BASE));
        match node.kind {
            Kind::Load { width, .. } => {
                let (address, result) = (generator.address(node)?, generator.result(id)?);
                generator.code().load(width, result, address);
            }
            Kind::Store { width, .. } => {
                let (address, place) = (generator.address(node)?, generator.use_anywhere(stored));
                let value = generator.processor.fetch_to_store(place, SCRATCH);
                generator.code().store(width, value, address);
            }
            Kind::Address { .. } => {
                let (address, result) = (generator.address(node)?, generator.result(id)?);
                generator.code().compute_address(result, address);
            }
            Kind::Integer(operator) => generator.integer(id, operator, left, right)?,
            Kind::Float(operator) => generator.float(id, operator, left, right)?,
            Kind::Unary(operator) => generator.unary(id, operator, left)?,
            Kind::Call(effect) => generator.call(id, node, effect)?,
            Kind::MoveBase => generator.code().binary_with(ADD, base, base, node.number),
            Kind::Guard(relation, holds) => {
                let (test, exit) =
                    (generator.compare(node, relation)?, generator.record_exit(node)?);
                generator.code().branch(if holds { test.negated() } else { test }, exit);
            }
            Kind::Branch(relation, holds) => {
                let (test, (if_holds, otherwise)) =
                    (generator.compare(node, relation)?, targets_of_branch(node, holds));
                let temperature = generator.graph.temperature_of(otherwise);
                generator.code().fork(test, if_holds.into(), (otherwise.into(), temperature));
            }
            Kind::Delegate => {
                generator.pass_arguments(node)?;
                generator.code().load_constant(SCRATCH, node.number);
                generator.processor.jump_to_stub(generator.processor.stubs.delegate);
            }
            Kind::Transfer => {
                let (target, base) = (generator.place_of(left), generator.place_of(right));
                let target = generator.processor.fetch(target, SCRATCH);
                generator.processor.copy(Place::Register(Self::BASE), base);
                generator.code().jump_to(target);
            }
            Kind::SecondResult
            | Kind::Pinned
            | Kind::Constant
            | Kind::Parameter
            | Kind::Exit
            | Kind::Jump => {}
        }
        Ok(())
    }

    fn note_origin(&mut self, origin: u16) {
        self.code.note_origin(origin);
    }

    fn finish(mut self, exits: usize) -> Result<Assembly<'m>> {
        let shared = Label(self.first_exit + exits as u32);
        for index in 0..exits as u32 {
            self.code.bind(Label(self.first_exit + index), Temperature::Cold, 1);
            self.code.load_constant(SCRATCH, index.into());
            self.code.jump(shared);
        }
        self.code.bind(shared, Temperature::Cold, 1);
        self.code.binary_with(ADD, SCRATCH, SCRATCH, self.stubs.first_exit_number.into());
        self.jump_to_stub(self.stubs.exit);
        self.code.finish()
    }
}

impl<'m> Generator<'_, 'm, Aarch64<'m>> {
    fn code(&mut self) -> &mut Assembler<'m> {
        &mut self.processor.code
    }

    fn input(&mut self, value: NodeId) -> Result<Hard> {
        self.use_register(value).map(hard)
    }

    /// It may be the register of an input.
    fn result(&mut self, id: NodeId) -> Result<Hard> {
        self.define(id).map(hard)
    }

    fn address(&mut self, node: &Node) -> Result<Address> {
        let (base, index) = self.use_address(node)?;
        let index = index.map(|(index, shift)| (hard(index), shift));
        Ok(Address { base: hard(base), index, offset: node.number as i32 })
    }

    /// Emits `opcode` on `left` and the value `right`, for the result `id` or only for the flags.
    fn operate(
        &mut self,
        opcode: Opcode,
        id: Option<NodeId>,
        left: Hard,
        right: NodeId,
    ) -> Result<()> {
        let result = |generator: &mut Self| id.map_or(Ok(ZERO), |id| generator.result(id));
        if let Some(bits) = self.graph.bits_of(right) {
            let result = result(self)?;
            self.code().binary_with(opcode, result, left, bits);
        } else {
            let (right, result) = (self.input(right)?, result(self)?);
            self.code().binary(opcode, result, left, right);
        }
        Ok(())
    }

    fn integer(
        &mut self,
        id: NodeId,
        operator: IntegerOperator,
        left: NodeId,
        right: NodeId,
    ) -> Result<()> {
        use IntegerOperator as I;
        let left = self.input(left)?;
        let opcode = match operator {
            I::Add => ADD,
            I::Subtract => SUB,
            I::Multiply => MUL,
            I::MultiplyHigh => UMULH,
            I::Divide => UDIV,
            I::And => AND,
            I::Or => ORR,
            I::Xor => EOR,
            I::ShiftLeft => LSL,
            I::ShiftRight => LSR,
            I::ShiftRightSigned => ASR,
            I::Minimum | I::Maximum => {
                let (right, result) = (self.input(right)?, self.result(id)?);
                let flags = if operator == I::Minimum { Flags::LESS } else { Flags::GREATER };
                self.code().binary(SUBS, ZERO, left, right);
                self.code().select(flags, result, left, right);
                return Ok(());
            }
        };
        self.operate(opcode, Some(id), left, right)
    }

    fn float(
        &mut self,
        id: NodeId,
        operator: FloatOperator,
        left: NodeId,
        right: NodeId,
    ) -> Result<()> {
        use FloatOperator as F;
        let (left, right, result) = (self.input(left)?, self.input(right)?, self.result(id)?);
        let code = self.code();
        match operator {
            F::Add => code.binary(FADD, result, left, right),
            F::Subtract => code.binary(FSUB, result, left, right),
            F::Multiply => code.binary(FMUL, result, left, right),
            F::Divide => code.binary(FDIV, result, left, right),
            // The processor's own minimum and maximum treat NaN and the zeros otherwise.
            F::Minimum | F::Maximum => {
                code.compare_floats(left, right);
                code.select(
                    if operator == F::Minimum { Flags::NEGATIVE } else { Flags::GREATER },
                    result,
                    left,
                    right,
                );
            }
        }
        Ok(())
    }

    fn unary(&mut self, id: NodeId, operator: UnaryOperator, input: NodeId) -> Result<()> {
        use UnaryOperator as U;
        let (input, result) = (self.input(input)?, self.result(id)?);
        let code = self.code();
        match operator {
            U::Negate => code.unary(FNEG, result, input),
            U::Absolute => code.unary(FABS, result, input),
            U::SquareRoot => code.unary(FSQRT, result, input),
            U::Floor => code.unary(FRINTM, result, input),
            U::Ceiling => code.unary(FRINTP, result, input),
            U::ToFloat => code.unary(SCVTF, result, input),
            U::BitsOfFloat | U::FloatOfBits => code.copy(result, input),
            // The conversion saturates, which is right only for floats that are too small.
            U::Truncate => {
                code.load_constant(FLOAT_SCRATCH, (-(i64::MIN as f64)).to_bits().cast_signed());
                code.load_constant(SCRATCH, i64::MIN);
                code.unary(FCVTZS, result, input);
                code.compare_floats(input, FLOAT_SCRATCH);
                code.select(Flags::NEGATIVE, result, result, SCRATCH);
            }
        }
        Ok(())
    }

    fn call(&mut self, id: NodeId, node: &Node, effect: Effect) -> Result<()> {
        self.pass_arguments(node)?;
        self.code().load_constant(SCRATCH, node.number);
        if effect == Effect::Foreign {
            let stub = self.processor.stubs.call as i64;
            self.code().load_constant(SPARE, stub);
        }
        self.code().call(if effect == Effect::Foreign { SPARE } else { SCRATCH });
        self.define_second_result(Aarch64::WORD_ARGUMENTS[1]);
        match node.class {
            Class::Word => self.define_in(id, Aarch64::WORD_ARGUMENTS[0]),
            Class::Float => self.define_in(id, Aarch64::FLOAT_ARGUMENTS[0]),
            Class::Nothing => {}
        }
        Ok(())
    }

    /// Compares the inputs of `node`, and gives the test for when `relation` holds.
    fn compare(&mut self, node: &Node, relation: Relation) -> Result<Test> {
        let [left, right, _] = node.inputs;
        let (opcode, flags) = match relation {
            Relation::Equal => (Some(SUBS), Flags::EQUAL),
            Relation::Less => (Some(SUBS), Flags::LESS),
            Relation::Below => (Some(SUBS), Flags::BELOW),
            Relation::Overlaps => (Some(ANDS), Flags::NOT_EQUAL),
            Relation::FloatEqual => (None, Flags::EQUAL),
            Relation::FloatLess => (None, Flags::NEGATIVE),
            Relation::FloatLessEqual => (None, Flags::NOT_ABOVE),
        };
        let left = match self.graph.node(left) {
            load @ &Node { kind: Kind::Load { width, .. }, .. }
                if self.schedule.is_absorbed(left) =>
            {
                let address = self.address(load)?;
                self.code().load(width, SCRATCH, address);
                SCRATCH
            }
            _ => self.input(left)?,
        };
        if relation == Relation::Equal && self.graph.bits_of(right) == Some(0) {
            return Ok(Test::Zero { register: left, is_zero: true });
        }
        if let Some(opcode) = opcode {
            self.operate(opcode, None, left, right)?;
        } else {
            let right = self.input(right)?;
            self.code().compare_floats(left, right);
        }
        Ok(Test::Flags(flags))
    }
}
