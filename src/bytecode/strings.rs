//! The strings of a chunk.

use super::hash::{Seed, mix, tail};
use crate::memory::{Memory, OutOfMemory, Vector};

/// The length of the longest string that instructions may take for a short, interned one.
pub const MAX_SHORT_STRING: usize = 40;

/// The position of a string in its [`StringPool`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StringId(pub u32);

#[derive(Clone, Copy)]
struct Entry {
    start: usize,
    length: usize,
    tail: u64,
    hash: u32,
    /// The previous entry in the same bucket.
    next: u32,
}

const RECENT: usize = 64;
const NO_ENTRY: u32 = u32::MAX;
/// The `next` of an entry that is in no bucket.
const APPENDED: u32 = u32::MAX - 1;

/// Byte strings, numbered from zero in order of arrival. Those that were interned are distinct.
pub struct StringPool<'m> {
    bytes: Vector<'m, u8>,
    entries: Vector<'m, Entry>,
    /// The latest entry of each chain. The length is zero or a power of two, and at least twice
    /// the number of entries in the chains.
    buckets: Vector<'m, u32>,
    /// Entries that were appended lately, by their tails. A binary chunk repeats its names in each function.
    recent: [u32; RECENT],
    seed: Seed,
}

impl<'m> StringPool<'m> {
    pub fn new(memory: &'m Memory) -> Self {
        Self {
            bytes: Vector::new(memory),
            entries: Vector::new(memory),
            buckets: Vector::new(memory),
            recent: [NO_ENTRY; _],
            seed: Seed::new(memory),
        }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    #[inline]
    pub fn get(&self, id: StringId) -> &[u8] {
        let Entry { start, length, .. } = self.entries[id.0 as usize];
        &self.bytes[start..start + length]
    }

    #[inline]
    pub fn is_short(&self, id: StringId) -> bool {
        self.entries[id.0 as usize].length <= MAX_SHORT_STRING
    }

    /// Where an appended string starts in the bytes that were adopted, if a zero follows it there.
    pub fn start_of_terminated(&self, id: StringId) -> Option<usize> {
        let Entry { start, length, .. } = self.entries[id.0 as usize];
        (self.bytes.get(start + length) == Some(&0)).then_some(start)
    }

    /// Makes room for `count` more strings.
    pub fn reserve(&mut self, count: usize) -> Result<(), OutOfMemory> {
        self.entries.reserve(count)
    }

    /// The id of `text`, which follows `earlier` in what [`StringPool::adopt`] will get. It finds only a
    /// recent equal string, and [`StringPool::intern`] will not find this one.
    #[inline(always)]
    pub fn append(&mut self, earlier: &[u8], text: &[u8]) -> Result<StringId, OutOfMemory> {
        let (start, length, tail) = (earlier.len(), text.len(), tail(text));
        let recent = &mut self.recent[mix(tail) as usize % RECENT];
        if let Some(entry) = self.entries.get(*recent as usize)
            && (entry.tail, entry.length) == (tail, length)
            && (length <= 8 || earlier[entry.start..][..length] == *text)
        {
            return Ok(StringId(*recent));
        }
        if self.entries.len() >= APPENDED as usize {
            return Err(OutOfMemory);
        }
        *recent = self.entries.len() as u32;
        self.entries.push(Entry { start, length, tail, hash: 0, next: APPENDED })?;
        Ok(StringId(*recent))
    }

    /// Takes the bytes in which the appended strings lie. Nothing has been interned yet.
    pub fn adopt(&mut self, bytes: Vector<'m, u8>) {
        self.bytes = bytes;
    }

    /// The id of `text`, which is added if it is new.
    pub fn intern(&mut self, text: &[u8]) -> Result<StringId, OutOfMemory> {
        self.intern_inline(text)
    }

    /// As [`StringPool::intern`], for the lexer's innermost loop.
    #[inline(always)]
    pub fn intern_inline(&mut self, text: &[u8]) -> Result<StringId, OutOfMemory> {
        let tail = tail(text);
        let hash = self.seed.hash_bytes(text, tail) as u32;
        let mut index = self.buckets.get(self.bucket_of(hash)).copied().unwrap_or(NO_ENTRY);
        while let Some(entry) = self.entries.get(index as usize) {
            if (entry.tail, entry.length) == (tail, text.len())
                && (text.len() <= 8 || entry.hash == hash && self.get(StringId(index)) == text)
            {
                return Ok(StringId(index));
            }
            index = entry.next;
        }
        self.add(text, tail, hash)
    }

    #[inline]
    fn bucket_of(&self, hash: u32) -> usize {
        hash as usize & self.buckets.len().wrapping_sub(1)
    }

    #[inline(never)]
    fn add(&mut self, text: &[u8], tail: u64, hash: u32) -> Result<StringId, OutOfMemory> {
        if self.entries.len() * 2 >= self.buckets.len() {
            self.grow()?;
        }
        let (start, bucket, index) = (self.bytes.len(), self.bucket_of(hash), self.len() as u32);
        self.bytes.extend_from_slice(text)?;
        let next = self.buckets[bucket];
        self.entries.push(Entry { start, length: text.len(), tail, hash, next })?;
        self.buckets[bucket] = index;
        Ok(StringId(index))
    }

    #[cold]
    fn grow(&mut self) -> Result<(), OutOfMemory> {
        let size = (self.entries.len() * 2 + 1).next_power_of_two().max(16);
        if size > 1 << 31 {
            return Err(OutOfMemory);
        }
        self.entries.reserve(size / 2 - self.entries.len())?;
        self.buckets.resize(size, NO_ENTRY)?;
        self.buckets.fill(NO_ENTRY);
        let entries = self.entries.iter_mut().enumerate();
        for (index, entry) in entries.filter(|(_, entry)| entry.next != APPENDED) {
            let bucket = &mut self.buckets[entry.hash as usize & (size - 1)];
            entry.next = core::mem::replace(bucket, index as u32);
        }
        Ok(())
    }
}
