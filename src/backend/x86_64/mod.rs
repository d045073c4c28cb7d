//! The back end for x86-64 with SSE 4.1 and the System V calling convention.
//!
//! `rax` and `xmm15` are scratch registers, `r14` holds the thread and `r15` the base. The slots start
//! at `rsp`.

mod assembler;
mod instructions;
#[cfg(test)]
mod tests;

use assembler::{Assembler, Flags, Operand, Size};
use instructions::*;

use super::Result;
use super::generator::{Assembly, Generator, Label, Place, Processor, Register, Registers, Stubs};
use super::graph::{Graph, Temperature};
use super::layout::Jumps;
use super::node::{
    Class, Effect, FloatOperator, IntegerOperator, Kind, Node, NodeId, Relation, UnaryOperator,
    Width,
};
use super::schedule::targets_of_branch;

const LOOP_ALIGNMENT: usize = 16;

pub struct X86_64<'m> {
    code: Assembler<'m>,
    stubs: Stubs,
    first_exit: u32,
}

fn operand_at(place: Place) -> Operand {
    match place {
        Place::Register(register) => Operand::Register(register),
        Place::Slot(slot) => {
            Operand::Memory { base: RSP, index: None, offset: i32::from(slot) * 8 }
        }
        Place::Constant(bits) => Operand::Pooled(bits),
    }
}

impl<'m> Processor<'m> for X86_64<'m> {
    const WORDS: Registers = Registers(0xffff & !Registers::of(&[RAX, RSP, R14, R15]).0);
    const FLOATS: Registers = Registers(0x7fff_0000);
    const PRESERVED: Registers = Registers::of(&[RBX, RBP, R12, R13]);
    const WORD_ARGUMENTS: [Register; 6] = [RDI, RSI, RDX, RCX, R8, R9];
    const FLOAT_ARGUMENTS: [Register; 2] = [XMM0, XMM1];
    const SCRATCH: Register = RAX;
    const THREAD: Register = R14;
    const BASE: Register = R15;

    fn new(graph: &Graph<'m>, stubs: Stubs) -> Result<Self> {
        let code = Assembler::new(graph.memory(), graph.blocks.len(), graph.nodes.len() * 8)?;
        Ok(Self { code, stubs, first_exit: graph.blocks.len() as u32 })
    }

    fn copy(&mut self, to: Place, from: Place) {
        let (code, source) = (&mut self.code, operand_at(from));
        match (to, from) {
            (Place::Register(to), Place::Register(from)) => match (is_float(to), is_float(from)) {
                (false, false) => code.op(MOV_LOAD, to, source),
                (true, true) => code.op(MOVAPS, to, source),
                (true, false) => code.op(MOVQ_TO_FLOAT, to, source),
                (false, true) => code.op(MOVQ_FROM_FLOAT, from, Operand::Register(to)),
            },
            (Place::Register(to), Place::Constant(0)) if is_float(to) => {
                code.op(XORPS, to, Operand::Register(to))
            }
            (Place::Register(to), _) if is_float(to) => code.op(MOVSD_LOAD, to, source),
            (Place::Register(to), Place::Constant(bits)) => code.load_constant(to, bits),
            (Place::Register(to), Place::Slot(_)) => code.op(MOV_LOAD, to, source),
            (_, Place::Register(from)) => {
                code.op(if is_float(from) { MOVSD_STORE } else { MOV_STORE }, from, operand_at(to));
            }
            _ => {
                code.op(MOVSD_LOAD, XMM15, source);
                code.op(MOVSD_STORE, XMM15, operand_at(to));
            }
        }
    }

    fn start_block(&mut self, label: Label, temperature: Temperature, is_loop: bool) {
        self.code.bind(label, temperature, if is_loop { LOOP_ALIGNMENT } else { 1 });
    }

    fn jump(&mut self, target: Label) {
        self.code.jump(target);
    }

    fn emit(generator: &mut Generator<'_, 'm, Self>, id: NodeId, node: &Node) -> Result<()> {
        let [left, right, _] = node.inputs;
        match node.kind {
            Kind::Load { width, .. } => generator.load(id, node, width),
            Kind::Store { width, .. } => generator.store_value(node, width),
            Kind::Address { .. } => {
                let (address, result) = (generator.address(node)?, generator.define(id)?);
                generator.code().op(LEA, result, address);
                Ok(())
            }
            Kind::Integer(operator) => generator.integer(id, operator, left, right),
            Kind::Float(operator) => generator.float(id, operator, left, right),
            Kind::Unary(operator) => generator.unary(id, operator, left),
            Kind::Call(effect) => generator.call(id, node, effect),
            Kind::MoveBase => {
                let base = Operand::Register(R15);
                generator.code().arithmetic_with(
                    Arithmetic::Add,
                    Size::Wide,
                    base,
                    node.number as i32,
                );
                Ok(())
            }
            Kind::Guard(relation, holds) => generator.guard(node, relation, holds),
            Kind::Branch(relation, holds) => generator.branch(node, relation, holds),
            Kind::Delegate => generator.delegate(node),
            Kind::Transfer => generator.transfer(left, right),
            Kind::SecondResult
            | Kind::Pinned
            | Kind::Constant
            | Kind::Parameter
            | Kind::Exit
            | Kind::Jump => Ok(()),
        }
    }

    fn note_origin(&mut self, origin: u16) {
        self.code.note_origin(origin);
    }

    fn finish(mut self, exits: usize) -> Result<Assembly<'m>> {
        for index in 0..exits as u32 {
            self.code.bind(Label(self.first_exit + index), Temperature::Cold, 1);
            self.code.load_constant(RAX, (self.stubs.first_exit_number + index).into());
            self.code.jump_to(Operand::Pooled(self.stubs.exit as i64));
        }
        self.code.finish()
    }
}

impl<'m> Generator<'_, 'm, X86_64<'m>> {
    fn code(&mut self) -> &mut Assembler<'m> {
        &mut self.processor.code
    }

    fn operand(&mut self, value: NodeId) -> Operand {
        operand_at(self.use_anywhere(value))
    }

    fn immediate(&self, value: NodeId) -> Option<i32> {
        self.graph.bits_of(value)?.try_into().ok()
    }

    fn address(&mut self, node: &Node) -> Result<Operand> {
        let (base, index) = self.use_address(node)?;
        Ok(Operand::Memory { base, index, offset: node.number as i32 })
    }

    fn load(&mut self, id: NodeId, node: &Node, width: Width) -> Result<()> {
        let (address, result) = (self.address(node)?, self.define(id)?);
        let opcode = match width {
            Width::U8 => MOVZX_8,
            Width::U16 => MOVZX_16,
            Width::U32 => MOV_LOAD_32,
            Width::I32 => MOVSXD,
            Width::U64 => MOV_LOAD,
            Width::F64 => MOVSD_LOAD,
        };
        self.code().op(opcode, result, address);
        Ok(())
    }

    fn store_value(&mut self, node: &Node, width: Width) -> Result<()> {
        let (address, value) = (self.address(node)?, node.inputs[2]);
        let (from_register, from_immediate, length) = match width {
            Width::U8 => (MOV_STORE_8, MOV_IMMEDIATE_8, 1),
            Width::U16 => (MOV_STORE_16, MOV_IMMEDIATE_16, 2),
            Width::U32 | Width::I32 => (MOV_STORE_32, MOV_IMMEDIATE_32, 4),
            Width::U64 | Width::F64 => (MOV_STORE, MOV_IMMEDIATE, 4),
        };
        let is_narrow = !matches!(width, Width::U64 | Width::F64);
        match self.use_anywhere(value) {
            Place::Constant(bits) if is_narrow || i32::try_from(bits).is_ok() => {
                self.code().emit(
                    from_immediate,
                    Register(0),
                    address,
                    &bits.to_le_bytes()[..length],
                );
            }
            Place::Register(register) if is_float(register) => {
                self.code().op(MOVSD_STORE, register, address)
            }
            Place::Register(register) => self.code().op(from_register, register, address),
            place => {
                self.processor.copy(Place::Register(RAX), place);
                self.code().op(from_register, RAX, address);
            }
        }
        Ok(())
    }

    fn integer(
        &mut self,
        id: NodeId,
        operator: IntegerOperator,
        mut left: NodeId,
        mut right: NodeId,
    ) -> Result<()> {
        use IntegerOperator as I;
        if operator.is_commutative() && !self.can_overwrite(left) && self.can_overwrite(right) {
            (left, right) = (right, left);
        }
        let operation = match operator {
            I::Add
                if !self.can_overwrite(left)
                    && matches!(self.place_of(left), Place::Register(_)) =>
            {
                return self.add_apart(id, left, right);
            }
            I::And if self.graph.bits_of(right) == Some(u32::MAX.into()) => {
                let (operand, result) = (self.operand(left), self.define(id)?);
                self.code().op(MOV_LOAD_32, result, operand);
                return Ok(());
            }
            I::Add => Arithmetic::Add,
            I::Subtract => Arithmetic::Subtract,
            I::And => Arithmetic::And,
            I::Or => Arithmetic::Or,
            I::Xor => Arithmetic::Xor,
            I::Multiply => return self.multiply(id, left, right),
            I::MultiplyHigh => return self.widening(id, Widening::Multiply, left, right),
            I::Divide => return self.widening(id, Widening::Divide, left, right),
            I::ShiftLeft => return self.shift(id, Shift::Left, left, right),
            I::ShiftRight => return self.shift(id, Shift::Right, left, right),
            I::ShiftRightSigned => return self.shift(id, Shift::RightSigned, left, right),
            I::Minimum | I::Maximum => {
                let (other, result) = (self.operand(right), self.define_from(id, left)?);
                self.code().arithmetic(Arithmetic::Compare, result, other);
                self.code().op(if operator == I::Minimum { CMOVG } else { CMOVL }, result, other);
                return Ok(());
            }
        };
        let (other, result) = (self.operand(right), self.define_from(id, left)?);
        match self.immediate(right) {
            Some(bits) => {
                self.code().arithmetic_with(operation, Size::Wide, Operand::Register(result), bits)
            }
            None => self.code().arithmetic(operation, result, other),
        }
        Ok(())
    }

    /// A sum whose left operand must stay as it is.
    fn add_apart(&mut self, id: NodeId, left: NodeId, right: NodeId) -> Result<()> {
        let base = self.use_register(left)?;
        let sum = match self.immediate(right) {
            Some(offset) => Operand::Memory { base, index: None, offset },
            None => {
                Operand::Memory { base, index: Some((self.use_register(right)?, 0)), offset: 0 }
            }
        };
        let result = self.define(id)?;
        self.code().op(LEA, result, sum);
        Ok(())
    }

    fn multiply(&mut self, id: NodeId, left: NodeId, right: NodeId) -> Result<()> {
        if let Some(factor) = self.immediate(right) {
            let (operand, result) = (self.operand(left), self.define(id)?);
            self.code().emit(IMUL_IMMEDIATE, result, operand, &factor.to_le_bytes());
        } else {
            let (other, result) = (self.operand(right), self.define_from(id, left)?);
            self.code().op(IMUL, result, other);
        }
        Ok(())
    }

    fn widening(
        &mut self,
        id: NodeId,
        operation: Widening,
        left: NodeId,
        right: NodeId,
    ) -> Result<()> {
        self.reserve(RDX)?;
        let (left, right) = (self.use_anywhere(left), self.operand(right));
        self.processor.copy(Place::Register(RAX), left);
        if let Widening::Divide = operation {
            self.code().load_constant(RDX, 0);
        }
        self.code().widening(operation, right);
        if let Widening::Divide = operation {
            self.code().op(MOV_LOAD, RDX, Operand::Register(RAX));
        }
        self.define_in(id, RDX);
        Ok(())
    }

    fn shift(&mut self, id: NodeId, shift: Shift, left: NodeId, right: NodeId) -> Result<()> {
        let count = self.immediate(right).map(|count| count as u8 & 63);
        if count.is_none() {
            self.reserve(RCX)?;
            let place = self.use_anywhere(right);
            self.processor.copy(Place::Register(RCX), place);
        }
        let result = self.define_from(id, left)?;
        self.code().shift(shift, result, count);
        Ok(())
    }

    fn float(
        &mut self,
        id: NodeId,
        operator: FloatOperator,
        left: NodeId,
        right: NodeId,
    ) -> Result<()> {
        let (other, result) = (self.operand(right), self.define_from(id, left)?);
        let opcode = match operator {
            FloatOperator::Add => ADDSD,
            FloatOperator::Subtract => SUBSD,
            FloatOperator::Multiply => MULSD,
            FloatOperator::Divide => DIVSD,
            FloatOperator::Minimum => MINSD,
            FloatOperator::Maximum => MAXSD,
        };
        self.code().op(opcode, result, other);
        Ok(())
    }

    fn unary(&mut self, id: NodeId, operator: UnaryOperator, input: NodeId) -> Result<()> {
        use UnaryOperator as U;
        /// The modes of rounding, with the bit that keeps it from signalling.
        const DOWN: u8 = 9;
        const UP: u8 = 10;
        if let U::ToFloat | U::Truncate | U::BitsOfFloat | U::FloatOfBits = operator {
            let (place, result) = (self.use_anywhere(input), self.define(id)?);
            match operator {
                U::ToFloat => {
                    // The conversion keeps the upper half of its target, and would wait for that.
                    self.code().op(XORPS, result, Operand::Register(result));
                    self.code().op(CVTSI2SD, result, operand_at(place));
                }
                U::Truncate => self.code().op(CVTTSD2SI, result, operand_at(place)),
                _ => self.processor.copy(Place::Register(result), place),
            }
            return Ok(());
        }
        let result = self.define_from(id, input)?;
        let (code, own) = (self.code(), Operand::Register(result));
        match operator {
            U::SquareRoot => code.op(SQRTSD, result, own),
            U::Floor | U::Ceiling => {
                code.emit(ROUNDSD, result, own, &[if operator == U::Floor { DOWN } else { UP }])
            }
            _ => {
                let (opcode, mask) =
                    if operator == U::Negate { (XORPS, i64::MIN) } else { (ANDPS, i64::MAX) };
                code.op(MOVSD_LOAD, XMM15, Operand::Pooled(mask));
                code.op(opcode, result, Operand::Register(XMM15));
            }
        }
        Ok(())
    }

    fn call(&mut self, id: NodeId, node: &Node, effect: Effect) -> Result<()> {
        self.pass_arguments(node)?;
        if effect == Effect::Foreign {
            let stub = self.processor.stubs.call as i64;
            self.code().load_constant(RAX, node.number);
            self.code().call(Operand::Pooled(stub));
        } else {
            self.code().call(Operand::Pooled(node.number));
        }
        self.define_second_result(RDX);
        match node.class {
            Class::Float => self.define_in(id, XMM0),
            Class::Word if !self.ends_here(id) => {
                let result = self.define(id)?;
                self.code().op(MOV_LOAD, result, Operand::Register(RAX));
            }
            _ => {}
        }
        Ok(())
    }

    /// Compares the inputs of `node`, and gives the flags for when `relation` holds. Those for equal floats
    /// are also set if the two are unordered.
    fn compare(&mut self, node: &Node, relation: Relation) -> Result<Flags> {
        let [left, right, _] = node.inputs;
        let flags = match relation {
            Relation::Equal => Flags::EQUAL,
            Relation::Less => Flags::LESS,
            Relation::Below => Flags::BELOW,
            Relation::Overlaps => Flags::NOT_EQUAL,
            Relation::FloatEqual | Relation::FloatLess | Relation::FloatLessEqual => {
                let (first, second) =
                    if relation == Relation::FloatEqual { (left, right) } else { (right, left) };
                let (second, first) = (self.operand(second), self.use_register(first)?);
                self.code().op(UCOMISD, first, second);
                return Ok(match relation {
                    Relation::FloatEqual => Flags::EQUAL,
                    Relation::FloatLess => Flags::ABOVE,
                    _ => Flags::NOT_BELOW,
                });
            }
        };
        let other = self.use_anywhere(right);
        let (operand, size) = match self.graph.node(left) {
            load @ Node { kind: Kind::Load { width, .. }, .. }
                if self.schedule.is_absorbed(left) =>
            {
                let size = match width {
                    Width::U8 => Size::Byte,
                    Width::U64 => Size::Wide,
                    _ => Size::Narrow,
                };
                (self.address(load)?, size)
            }
            _ => (self.operand(left), Size::Wide),
        };
        match other {
            Place::Constant(bits) if size != Size::Wide || i32::try_from(bits).is_ok() => {
                if relation == Relation::Overlaps {
                    self.code().test_with(size, operand, bits as i32);
                } else {
                    self.code().arithmetic_with(Arithmetic::Compare, size, operand, bits as i32);
                }
            }
            _ => {
                let opcode = if relation == Relation::Overlaps { TEST } else { CMP_STORED };
                let register = if let Place::Register(register) = other { register } else { RAX };
                if register == RAX {
                    self.processor.copy(Place::Register(RAX), other);
                }
                self.code().op(opcode, register, operand);
            }
        }
        Ok(flags)
    }

    fn guard(&mut self, node: &Node, relation: Relation, holds: bool) -> Result<()> {
        let flags = self.compare(node, relation)?;
        let exit = self.record_exit(node)?;
        if relation == Relation::FloatEqual && holds {
            self.code().branch(Flags::UNORDERED, exit);
        } else if relation == Relation::FloatEqual {
            /// `jp`, over the conditional jump that follows.
            const SKIP_IF_UNORDERED: [u8; 2] = [0x70 | Flags::UNORDERED.0, 6];
            self.code().raw(&SKIP_IF_UNORDERED);
            self.code().branch(flags, exit);
            // The jump must be emitted as it is, at its full length.
            self.code().raw(&[]);
            return Ok(());
        }
        self.code().branch(if holds { flags.negated() } else { flags }, exit);
        Ok(())
    }

    fn branch(&mut self, node: &Node, relation: Relation, holds: bool) -> Result<()> {
        let flags = self.compare(node, relation)?;
        let (if_holds, otherwise) = targets_of_branch(node, holds);
        if relation == Relation::FloatEqual {
            self.code().branch(Flags::UNORDERED, otherwise.into());
        }
        let temperature = self.graph.temperature_of(otherwise);
        self.code().fork(flags, if_holds.into(), (otherwise.into(), temperature));
        Ok(())
    }

    fn delegate(&mut self, node: &Node) -> Result<()> {
        self.pass_arguments(node)?;
        let stub = self.processor.stubs.delegate as i64;
        self.code().load_constant(RAX, node.number);
        self.code().jump_to(Operand::Pooled(stub));
        Ok(())
    }

    fn transfer(&mut self, code: NodeId, base: NodeId) -> Result<()> {
        let (target, base) = (self.operand(code), self.place_of(base));
        if base != Place::Register(R15) {
            self.processor.copy(Place::Register(R15), base);
        }
        self.code().jump_to(target);
        Ok(())
    }
}
