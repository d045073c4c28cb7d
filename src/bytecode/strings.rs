//! The strings of a chunk, each kept once.

use super::hash::Seed;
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
    seed: Seed,
}

impl<'m> StringPool<'m> {
    pub fn new(memory: &'m Memory) -> Self {
        let (bytes, spans, slots) = (Vector::new(memory), Vector::new(memory), Vector::new(memory));
        Self { bytes, spans, slots, seed: Seed::new(memory) }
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
        let hash = self.seed.hash_bytes(text) as u32 | 1 << 31;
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
        self.bytes.reserve(size * 4)?;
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
