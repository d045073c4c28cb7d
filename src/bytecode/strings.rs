//! The strings of a chunk, each kept once.

use crate::memory::{Memory, OutOfMemory, Vector};

/// The length of the longest string that instructions may take for a short, interned one.
pub const MAX_SHORT_STRING: usize = 40;

/// The position of a string in its [`StringPool`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StringId(pub u32);

/// A place in the hash table. It is vacant if `hash` is zero.
#[derive(Clone, Copy)]
struct Slot {
    hash: u32,
    id: StringId,
}

const VACANT: Slot = Slot { hash: 0, id: StringId(0) };

/// Distinct byte strings, numbered from zero in order of arrival.
pub struct StringPool<'m> {
    bytes: Vector<'m, u8>,
    /// Where each string starts and ends in `bytes`.
    spans: Vector<'m, (usize, usize)>,
    /// Open addressing. The length is zero or a power of two, and at most half are taken.
    slots: Vector<'m, Slot>,
    seed: u64,
}

impl<'m> StringPool<'m> {
    pub fn new(memory: &'m Memory) -> Self {
        // Address-space randomisation keeps a script from choosing strings that collide.
        let seed = mix(core::ptr::from_ref(memory).addr() as u64, 0x9e37_79b9_7f4a_7c15);
        let (bytes, spans, slots) = (Vector::new(memory), Vector::new(memory), Vector::new(memory));
        Self { bytes, spans, slots, seed }
    }

    pub fn len(&self) -> usize {
        self.spans.len()
    }

    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    #[inline]
    pub fn get(&self, id: StringId) -> &[u8] {
        let (start, end) = self.spans[id.0 as usize];
        &self.bytes[start..end]
    }

    #[inline]
    pub fn is_short(&self, id: StringId) -> bool {
        let (start, end) = self.spans[id.0 as usize];
        end - start <= MAX_SHORT_STRING
    }

    /// The id of `text`, which is added if it is new.
    #[inline]
    pub fn intern(&mut self, text: &[u8]) -> Result<StringId, OutOfMemory> {
        if self.spans.len() * 2 >= self.slots.len() {
            self.grow()?;
        }
        let hash = hash(self.seed, text) as u32 | 1 << 31;
        let mask = self.slots.len() - 1;
        let mut index = hash as usize & mask;
        loop {
            let slot = self.slots[index];
            if slot.hash == hash && self.get(slot.id) == text {
                return Ok(slot.id);
            }
            if slot.hash == 0 {
                break;
            }
            index = (index + 1) & mask;
        }
        let id = StringId(self.spans.len() as u32);
        let start = self.bytes.len();
        self.bytes.extend_from_slice(text)?;
        self.spans.push((start, self.bytes.len()))?;
        self.slots[index] = Slot { hash, id };
        Ok(id)
    }

    #[cold]
    fn grow(&mut self) -> Result<(), OutOfMemory> {
        let size = (self.slots.len() * 2).max(32);
        if size > 1 << 31 {
            return Err(OutOfMemory);
        }
        let mut slots = Vector::new(self.slots.memory());
        slots.resize(size, VACANT)?;
        self.spans.reserve(size / 2 - self.spans.len())?;
        for slot in self.slots.iter().filter(|slot| slot.hash != 0) {
            let mut index = slot.hash as usize & (size - 1);
            while slots[index].hash != 0 {
                index = (index + 1) & (size - 1);
            }
            slots[index] = *slot;
        }
        self.slots = slots;
        Ok(())
    }
}

/// Folds the full product of two words, so that every bit of each affects every bit of the result.
#[inline]
fn mix(left: u64, right: u64) -> u64 {
    let product = u128::from(left) * u128::from(right);
    product as u64 ^ (product >> 64) as u64
}

/// Hashes every byte of `text`.
#[inline]
fn hash(seed: u64, text: &[u8]) -> u64 {
    const ODD: u64 = 0xd6e8_feb8_6659_fd93;
    let mut state = seed.wrapping_add((text.len() as u64).wrapping_mul(ODD));
    let tail = if let Some(last) = text.last_chunk() {
        for word in text[..text.len() - 1].as_chunks().0 {
            state = mix(state ^ u64::from_le_bytes(*word), ODD);
        }
        u64::from_le_bytes(*last)
    } else if let (Some(first), Some(last)) = (text.first_chunk(), text.last_chunk()) {
        u64::from(u32::from_le_bytes(*first)) << 32 | u64::from(u32::from_le_bytes(*last))
    } else {
        text.iter().fold(0, |word, &byte| word << 8 | u64::from(byte))
    };
    mix(state ^ tail, ODD)
}
