//! Hashing for the tables that are used while a chunk is compiled, read or written.

use super::Constant;
use crate::dialect::{Lua52, before};
use crate::memory::{Memory, OutOfMemory, Vector};

const ODD: u64 = 0xd6e8_feb8_6659_fd93;

/// A key for hashing that a script cannot know, so that it cannot choose values that collide.
#[derive(Clone, Copy)]
pub struct Seed(u64);

impl Seed {
    /// The randomness is that of the address space's layout.
    pub fn new(memory: &Memory) -> Self {
        Self(mix(core::ptr::from_ref(memory).addr() as u64))
    }

    #[inline]
    fn hash_word(self, word: u64) -> u64 {
        mix(mix(self.0 ^ word))
    }

    /// Hashes every byte of `text`, given its [`tail`].
    #[inline]
    pub fn hash_bytes(self, text: &[u8], tail: u64) -> u64 {
        let mut state = self.0.wrapping_add((text.len() as u64).wrapping_mul(ODD));
        if text.len() > 8 {
            for word in text[..text.len() - 1].as_chunks().0 {
                state = mix(state ^ u64::from_le_bytes(*word));
            }
        }
        mix(state ^ tail)
    }
}

/// The last eight bytes of `text` in a word. With the length, it tells shorter texts apart.
#[inline]
pub fn tail(text: &[u8]) -> u64 {
    if let Some(last) = text.last_chunk() {
        u64::from_le_bytes(*last)
    } else if let (Some(first), Some(last)) = (text.first_chunk(), text.last_chunk()) {
        u64::from(u32::from_le_bytes(*first)) << 32 | u64::from(u32::from_le_bytes(*last))
    } else if let (Some(&first), Some(&last)) = (text.first(), text.last()) {
        u64::from_le_bytes([first, text[text.len() / 2], last, 0, 0, 0, 0, 0])
    } else {
        0
    }
}

/// Multiplies, and combines the two halves of the product so that high bits affect low ones too.
#[inline]
pub fn mix(word: u64) -> u64 {
    let product = u128::from(word) * u128::from(ODD);
    product as u64 ^ (product >> 64) as u64
}

/// A map from constants to their indices.
pub struct ConstantIndices<'m> {
    /// Open addressing. The length is zero or a power of two, and at most half are taken.
    slots: Vector<'m, Slot>,
    taken: usize,
    seed: Seed,
}

/// A place in the map. It is vacant if `class` is zero.
#[derive(Clone, Copy)]
struct Slot {
    bits: u64,
    class: u8,
    index: u32,
}

impl<'m> ConstantIndices<'m> {
    /// The index of a constant that has not been given one.
    pub const UNLISTED: u32 = u32::MAX;

    pub fn new(memory: &'m Memory) -> Self {
        Self { slots: Vector::new(memory), taken: 0, seed: Seed::new(memory) }
    }

    /// The index of `constant`, to read or to set.
    pub fn entry(&mut self, constant: Constant) -> Result<&mut u32, OutOfMemory> {
        let (class, bits) = match constant {
            Constant::Nil => (1, 0),
            Constant::Boolean(value) => (2, value.into()),
            Constant::Integer(value) => (3, value as u64),
            // In Lua 5.1 the first zero of either sign stands for both.
            Constant::Float(0.0) if before(Lua52) => (4, 0),
            Constant::Float(value) => (4, value.to_bits()),
            Constant::String(id) => (5, id.0.into()),
        };
        if self.taken * 2 >= self.slots.len() {
            self.grow()?;
        }
        let slot = self.find(class, bits);
        let is_new = self.slots[slot].class == 0;
        self.taken += usize::from(is_new);
        let slot = &mut self.slots[slot];
        (slot.class, slot.bits) = (class, bits);
        Ok(&mut slot.index)
    }

    fn find(&self, class: u8, bits: u64) -> usize {
        let mask = self.slots.len() - 1;
        let mut position = self.seed.hash_word(bits) as usize & mask;
        loop {
            let slot = self.slots[position];
            if slot.class == 0 || (slot.class, slot.bits) == (class, bits) {
                return position;
            }
            position = (position + 1) & mask;
        }
    }

    #[cold]
    fn grow(&mut self) -> Result<(), OutOfMemory> {
        let mut slots = Vector::new(self.slots.memory());
        let vacant = Slot { bits: 0, class: 0, index: Self::UNLISTED };
        slots.resize((self.slots.len() * 2).max(8), vacant)?;
        let old = core::mem::replace(&mut self.slots, slots);
        for &slot in old.iter().filter(|slot| slot.class != 0) {
            let position = self.find(slot.class, slot.bits);
            self.slots[position] = slot;
        }
        Ok(())
    }
}
