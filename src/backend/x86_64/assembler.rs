//! Encoding x86-64 instructions, and laying out jumps.
//!
//! Hot and cold code go to separate sections, which a pool of constants follows. A jump is held back
//! until the next instruction, so that one to the next place vanishes, and one to a jump goes straight on.

use crate::backend::generator::{Assembly, Label, Register};
use crate::backend::graph::Temperature;
use crate::backend::schedule::filled;
use crate::backend::{Abort, Result};
use crate::description::Spot;
use crate::memory::{Memory, Vector};

/// A register or a place in memory.
#[derive(Clone, Copy)]
pub enum Operand {
    Register(Register),
    Memory {
        base: Register,
        index: Option<(Register, u8)>,
        offset: i32,
    },
    /// Eight bytes of the pool.
    Pooled(i64),
}

/// The size of the operands, as far as the prefix and the choice of registers show it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Size {
    Byte,
    Narrow,
    Wide,
}

/// An opcode, with any mandatory prefix apart, since REX comes between them.
#[derive(Clone, Copy)]
pub struct Opcode(pub Option<u8>, pub &'static [u8], pub Size);

/// The low four bits of a conditional instruction's opcode.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Flags(pub u8);

impl Flags {
    pub const BELOW: Self = Self(2);
    pub const NOT_BELOW: Self = Self(3);
    pub const EQUAL: Self = Self(4);
    pub const NOT_EQUAL: Self = Self(5);
    pub const ABOVE: Self = Self(7);
    pub const UNORDERED: Self = Self(10);
    pub const LESS: Self = Self(12);
    pub const GREATER: Self = Self(15);

    pub fn negated(self) -> Self {
        Self(self.0 ^ 1)
    }
}

#[derive(Clone, Copy)]
enum Binding {
    Unbound,
    /// It is bound to the next instruction of its section.
    Waiting,
    At(Temperature, u32),
    SameAs(Label),
}

#[derive(Clone, Copy)]
enum Referent {
    Label(Label),
    Pool(u32),
}

/// Four bytes that are to hold the distance from `end` to `referent`.
#[derive(Clone, Copy)]
struct Patch {
    section: Temperature,
    at: u32,
    end: u32,
    referent: Referent,
}

struct Section<'m> {
    bytes: Vector<'m, u8>,
    branch: Option<(Flags, Label)>,
    /// It follows `branch`.
    jump: Option<Label>,
    waiting: Vector<'m, Label>,
    alignment: usize,
    /// Whether the last instruction leads to the next.
    falls_through: bool,
    spots: Vector<'m, Spot>,
}

pub struct Assembler<'m> {
    sections: [Section<'m>; 2],
    current: Temperature,
    origin: u16,
    labels: Vector<'m, Binding>,
    patches: Vector<'m, Patch>,
    pool: Vector<'m, i64>,
    /// Nothing reads the bytes before the end, so a lack of memory can wait until then.
    has_failed: bool,
}

/// An instruction is put together here, and then added at once.
struct Bytes([u8; 16], usize);

impl Bytes {
    fn add(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.0[self.1] = byte;
            self.1 += 1;
        }
    }
}

impl<'m> Assembler<'m> {
    pub fn new(memory: &'m Memory, labels: usize, expected_bytes: usize) -> Result<Self> {
        let section = |capacity| -> Result<_> {
            Ok(Section {
                bytes: Vector::with_capacity(memory, capacity)?,
                branch: None,
                jump: None,
                waiting: Vector::new(memory),
                alignment: 1,
                falls_through: false,
                spots: Vector::new(memory),
            })
        };
        Ok(Self {
            sections: [section(expected_bytes)?, section(expected_bytes / 2)?],
            current: Temperature::Hot,
            origin: 0,
            labels: filled(memory, labels, Binding::Unbound)?,
            patches: Vector::new(memory),
            pool: Vector::new(memory),
            has_failed: false,
        })
    }

    fn section(&mut self) -> &mut Section<'m> {
        &mut self.sections[self.current as usize]
    }

    fn append(&mut self, bytes: &[u8]) {
        self.has_failed |= self.section().bytes.extend_from_slice(bytes).is_err();
    }

    /// Makes the four bytes that end `following` bytes before here refer to `referent`.
    fn patch(&mut self, following: usize, referent: Referent) {
        let end = self.section().bytes.len() as u32;
        let at = end.saturating_sub(4 + following as u32);
        self.has_failed |=
            self.patches.push(Patch { section: self.current, at, end, referent }).is_err();
    }

    /// Adds an instruction that has no operand byte.
    pub fn raw(&mut self, bytes: &[u8]) {
        self.flush();
        // The jumps that were held back stay with the code before them.
        let (origin, section) = (self.origin.into(), self.section());
        if section.spots.last().is_none_or(|last| last.origin != origin) {
            let spot = Spot { offset: section.bytes.len() as u32, origin };
            self.has_failed |= self.section().spots.push(spot).is_err();
        }
        self.append(bytes);
    }

    /// Adds an instruction. `field` is its other register, or the extension of its opcode.
    pub fn emit(&mut self, opcode: Opcode, field: Register, operand: Operand, immediate: &[u8]) {
        let Opcode(prefix, opcode, size) = opcode;
        let (number, mut bytes) = (|register: Register| register.0 & 15, Bytes([0; 16], 0));
        let (base, index) = match operand {
            Operand::Register(register) => (number(register), 0),
            Operand::Memory { base, index, .. } => (base.0, index.map_or(0, |it| it.0.0)),
            Operand::Pooled(_) => (0, 0),
        };
        let field = number(field);
        let rex = u8::from(size == Size::Wide) << 3 | field >> 3 << 2 | index >> 3 << 1 | base >> 3;
        bytes.add(prefix.as_slice());
        // With no REX, the bytes of registers 4 to 7 would be the second bytes of the first four.
        if rex != 0 || size == Size::Byte && field >= 4 {
            bytes.add(&[0x40 | rex]);
        }
        bytes.add(opcode);
        let mode = |mode: u8, rest: u8| mode << 6 | (field & 7) << 3 | rest & 7;
        match operand {
            Operand::Register(_) => bytes.add(&[mode(3, base)]),
            Operand::Pooled(_) => bytes.add(&[mode(0, 5), 0, 0, 0, 0]),
            Operand::Memory { index, offset, .. } => {
                let (kind, length) = match i8::try_from(offset) {
                    Ok(0) if base & 7 != 5 => (0, 0),
                    Ok(_) => (1, 1),
                    Err(_) => (2, 4),
                };
                match index {
                    Some((index, shift)) => {
                        bytes.add(&[mode(kind, 4), shift << 6 | (index.0 & 7) << 3 | base & 7])
                    }
                    None if base & 7 == 4 => bytes.add(&[mode(kind, 4), 0x24]),
                    None => bytes.add(&[mode(kind, base)]),
                }
                bytes.add(&offset.to_le_bytes()[..length]);
            }
        }
        bytes.add(immediate);
        self.raw(&bytes.0[..bytes.1]);
        if let Operand::Pooled(bits) = operand {
            let index = self.pool.iter().position(|&it| it == bits).unwrap_or(self.pool.len());
            self.has_failed |= index == self.pool.len() && self.pool.push(bits).is_err();
            self.patch(immediate.len(), Referent::Pool(index as u32));
        }
    }

    pub fn note_origin(&mut self, origin: u16) {
        self.origin = origin;
    }

    /// Follows an instruction that never leads to the next.
    pub fn end_flow(&mut self) {
        self.section().falls_through = false;
    }
}

/// Labels and jumps.
impl<'m> Assembler<'m> {
    fn resolved(&self, mut label: Label) -> Label {
        while let Some(&Binding::SameAs(other)) = self.labels.get(label.0 as usize) {
            label = other;
        }
        label
    }

    pub fn bind(&mut self, label: Label, section: Temperature, alignment: usize) {
        self.current = section;
        let index = label.0 as usize;
        self.has_failed |=
            self.labels.resize(self.labels.len().max(index + 1), Binding::Unbound).is_err()
                || self.section().waiting.push(label).is_err();
        if let Some(binding) = self.labels.get_mut(index) {
            *binding = Binding::Waiting;
        }
        self.section().alignment = self.section().alignment.max(alignment);
    }

    fn is_next(&self, label: Label) -> bool {
        self.sections[self.current as usize].waiting.contains(&self.resolved(label))
    }

    pub fn branch(&mut self, flags: Flags, target: Label) {
        self.flush();
        self.section().branch = Some((flags, target));
    }

    pub fn jump(&mut self, target: Label) {
        if self.is_next(target) {
            // It is a loop with nothing in it.
            self.flush();
        }
        while let Some(label) = self.section().waiting.pop() {
            self.labels[label.0 as usize] = Binding::SameAs(target);
        }
        let section = self.section();
        if core::mem::take(&mut section.falls_through) {
            section.jump = Some(target);
        }
    }

    /// Emits the jumps that were held back, and binds the waiting labels to what follows.
    fn flush(&mut self) {
        let section = self.section();
        section.falls_through = true;
        if section.branch.is_none() && section.jump.is_none() && section.waiting.is_empty() {
            return;
        }
        let (mut branch, mut jump) = (section.branch.take(), section.jump.take());
        if let Some(((flags, taken), other)) = branch.zip(jump)
            && self.is_next(taken)
        {
            (branch, jump) = (Some((flags.negated(), other)), None);
        }
        if let Some((flags, target)) = branch {
            self.append(&[0x0F, 0x80 | flags.0, 0, 0, 0, 0]);
            self.patch(0, Referent::Label(target));
        }
        if let Some(target) = jump.filter(|&target| !self.is_next(target)) {
            self.append(&[0xE9, 0, 0, 0, 0]);
            self.patch(0, Referent::Label(target));
        }
        let alignment = core::mem::replace(&mut self.section().alignment, 1);
        self.pad_to(alignment);
        let here = Binding::At(self.current, self.section().bytes.len() as u32);
        while let Some(label) = self.section().waiting.pop() {
            self.labels[label.0 as usize] = here;
        }
    }

    fn pad_to(&mut self, alignment: usize) {
        const NOPS: [&[u8]; 8] = [
            &[0x90],
            &[0x66, 0x90],
            &[0x0F, 0x1F, 0x00],
            &[0x0F, 0x1F, 0x40, 0],
            &[0x0F, 0x1F, 0x44, 0, 0],
            &[0x66, 0x0F, 0x1F, 0x44, 0, 0],
            &[0x0F, 0x1F, 0x80, 0, 0, 0, 0],
            &[0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0],
        ];
        let mut missing = self.section().bytes.len().wrapping_neg() % alignment;
        while missing > 0 {
            let nop = NOPS[missing.min(NOPS.len()) - 1];
            self.append(nop);
            missing -= nop.len();
        }
    }

    pub fn finish(mut self) -> Result<Assembly<'m>> {
        for section in [Temperature::Hot, Temperature::Cold] {
            self.current = section;
            self.flush();
            self.pad_to(size_of::<i64>());
        }
        if self.has_failed {
            return Err(Abort::OutOfMemory);
        }
        let starts = [0, self.sections[0].bytes.len() as u32];
        let mut offsets = Vector::with_capacity(self.labels.memory(), self.labels.len())?;
        for label in 0..self.labels.len() as u32 {
            offsets.push(match self.labels[self.resolved(Label(label)).0 as usize] {
                Binding::At(section, offset) => starts[section as usize] + offset,
                _ => 0,
            })?;
        }
        let [Section { bytes: mut code, mut spots, .. }, cold] = self.sections;
        cold.spots
            .iter()
            .try_for_each(|&it| spots.push(Spot { offset: starts[1] + it.offset, ..it }))?;
        code.extend_from_slice(&cold.bytes)?;
        let pool = code.len() as u32;
        self.pool.iter().try_for_each(|bits| code.extend_from_slice(&bits.to_le_bytes()))?;
        for &Patch { section, at, end, referent } in self.patches.iter() {
            let target = match referent {
                Referent::Label(label) => offsets[label.0 as usize],
                Referent::Pool(index) => pool + index * size_of::<i64>() as u32,
            };
            let start = starts[section as usize];
            let distance = target.wrapping_sub(start + end);
            code[(start + at) as usize..][..4].copy_from_slice(&distance.to_le_bytes());
        }
        Ok(Assembly { code, offsets, spots })
    }
}
