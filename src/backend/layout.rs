//! Laying out instructions and the jumps between them, for any processor.
//!
//! Hot and cold code go to separate sections, which a pool of constants follows. A jump is held back
//! until the next instruction, so that one to the next place vanishes, and one to a jump goes straight on.

use super::generator::{Assembly, Label};
use super::graph::Temperature;
use super::schedule::filled;
use super::{Abort, Result};
use crate::description::Spot;
use crate::memory::{Memory, Vector};

/// How a processor jumps. The type is the condition of a branch.
pub trait Jumps: Copy {
    /// A jump. As in a [`Jumps::branch`], its last four bytes are to hold the distance.
    const JUMP: &[u8];

    /// The size of the largest code in which every distance fits.
    const REACH: usize;

    fn branch(self) -> impl AsRef<[u8]>;

    fn negated(self) -> Self;

    /// An instruction that does nothing, of at most `length` bytes.
    fn filler(length: usize) -> &'static [u8];

    /// `distance` counts from the end of the instruction.
    fn set_distance(field: &mut [u8; 4], distance: i32);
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

struct Section<'m, C> {
    bytes: Vector<'m, u8>,
    branch: Option<(C, Label)>,
    /// It follows `branch`.
    jump: Option<Label>,
    waiting: Vector<'m, Label>,
    alignment: usize,
    /// Whether the last instruction leads to the next.
    falls_through: bool,
    spots: Vector<'m, Spot>,
}

pub struct Layout<'m, C> {
    sections: [Section<'m, C>; 2],
    current: Temperature,
    origin: u16,
    labels: Vector<'m, Binding>,
    patches: Vector<'m, Patch>,
    pool: Vector<'m, i64>,
    /// Nothing reads the bytes before the end, so a lack of memory can wait until then.
    has_failed: bool,
}

impl<'m, C: Jumps> Layout<'m, C> {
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

    fn section(&mut self) -> &mut Section<'m, C> {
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

    /// Adds an instruction.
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

    /// Makes the instruction that has just been added refer to `bits` in the pool, by the four bytes that
    /// precede its last `following`.
    pub fn refer_to_pool(&mut self, following: usize, bits: i64) {
        let index = self.pool.iter().position(|&it| it == bits).unwrap_or(self.pool.len());
        self.has_failed |= index == self.pool.len() && self.pool.push(bits).is_err();
        self.patch(following, Referent::Pool(index as u32));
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
impl<'m, C: Jumps> Layout<'m, C> {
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

    pub fn branch(&mut self, condition: C, target: Label) {
        self.flush();
        self.section().branch = Some((condition, target));
    }

    /// Goes one of two ways. The branch is the one that is less often taken.
    pub fn fork(
        &mut self,
        condition: C,
        if_met: Label,
        (otherwise, temperature): (Label, Temperature),
    ) {
        if temperature == Temperature::Cold {
            self.branch(condition.negated(), otherwise);
            self.jump(if_met);
        } else {
            self.branch(condition, if_met);
            self.jump(otherwise);
        }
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
        if let Some(((condition, taken), other)) = branch.zip(jump)
            && self.is_next(taken)
        {
            (branch, jump) = (Some((condition.negated(), other)), None);
        }
        if let Some((condition, target)) = branch {
            self.append(condition.branch().as_ref());
            self.patch(0, Referent::Label(target));
        }
        if let Some(target) = jump.filter(|&target| !self.is_next(target)) {
            self.append(C::JUMP);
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
        let mut missing = self.section().bytes.len().wrapping_neg() % alignment;
        while missing > 0 {
            let nop = C::filler(missing);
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
        if code.len() > C::REACH {
            return Err(Abort::TooLarge);
        }
        for &Patch { section, at, end, referent } in self.patches.iter() {
            let target = match referent {
                Referent::Label(label) => offsets[label.0 as usize],
                Referent::Pool(index) => pool + index * size_of::<i64>() as u32,
            };
            let start = starts[section as usize];
            let field = code[(start + at) as usize..].first_chunk_mut().expect("it was appended");
            C::set_distance(field, target.wrapping_sub(start + end).cast_signed());
        }
        Ok(Assembly { code, offsets, spots })
    }
}
