//! Reading the memory of a target, through a cache of pages.

use std::cell::RefCell;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use memchr::memmem::Finder;
use rustc_hash::FxHashMap;

const PAGE: usize = 4096;

/// Long runs are read in pieces of this size, so that a damaged length costs no more than is mapped.
const PIECE: u64 = 1 << 20;

/// There is no such memory, or it does not hold what it should.
#[derive(Clone, Copy, Debug)]
pub struct Unreadable;

pub type Reading<T> = Result<T, Unreadable>;

/// A record that can be read from a target as it lies there.
///
/// # Safety
/// Any bytes of its size are one.
pub unsafe trait Plain: Copy {}

pub trait Source {
    fn fill(&self, address: u64, bytes: &mut [u8]) -> Reading<()>;
}

/// The file `mem` of a process.
impl Source for File {
    fn fill(&self, address: u64, bytes: &mut [u8]) -> Reading<()> {
        self.read_exact_at(bytes, address).or(Err(Unreadable))
    }
}

pub struct Memory {
    source: Box<dyn Source>,
    pages: RefCell<FxHashMap<u64, Option<Box<[u8; PAGE]>>>>,
}

impl Memory {
    pub fn new(source: impl Source + 'static) -> Self {
        Self { source: Box::new(source), pages: RefCell::default() }
    }

    /// Precedes a look at a process that has run since the last one.
    pub fn forget(&self) {
        self.pages.borrow_mut().clear();
    }

    fn fill(&self, mut address: u64, mut bytes: &mut [u8]) -> Reading<()> {
        if bytes.len() > 4 * PAGE {
            return self.source.fill(address, bytes);
        }
        let mut pages = self.pages.borrow_mut();
        while !bytes.is_empty() {
            let offset = address as usize % PAGE;
            let page = pages.entry(address - offset as u64).or_insert_with_key(|&start| {
                let mut page = Box::new([0; PAGE]);
                self.source.fill(start, &mut *page).ok().map(|()| page)
            });
            let (part, rest) = bytes.split_at_mut(bytes.len().min(PAGE - offset));
            part.copy_from_slice(&page.as_ref().ok_or(Unreadable)?[offset..][..part.len()]);
            (address, bytes) = (address.wrapping_add(part.len() as u64), rest);
        }
        Ok(())
    }

    pub fn array<const N: usize>(&self, address: u64) -> Reading<[u8; N]> {
        let mut bytes = [0; N];
        self.fill(address, &mut bytes).map(|()| bytes)
    }

    /// The first `count` records of the array at `address`.
    pub fn records<T: Plain>(&self, address: u64, count: u64) -> Reading<Vec<T>> {
        let bytes = self.bytes(address, count.saturating_mul(size_of::<T>() as u64))?;
        // SAFETY: each piece has the size of a `T`, and so is one.
        let record = |piece: &[u8]| unsafe { piece.as_ptr().cast::<T>().read_unaligned() };
        Ok(bytes.chunks_exact(size_of::<T>()).map(record).collect())
    }

    pub fn record<T: Plain>(&self, address: u64) -> Reading<T> {
        Ok(self.records(address, 1)?[0])
    }

    /// Words that are read now, and whose page is of no further interest.
    pub fn peek<const N: usize>(&self, address: u64) -> Reading<[u64; N]> {
        let mut words = [[0; 8]; N];
        self.source.fill(address, words.as_flattened_mut())?;
        Ok(words.map(u64::from_le_bytes))
    }

    pub fn byte(&self, address: u64) -> Reading<u8> {
        self.array(address).map(u8::from_le_bytes)
    }

    pub fn short(&self, address: u64) -> Reading<u64> {
        self.array(address).map(u16::from_le_bytes).map(u64::from)
    }

    pub fn half(&self, address: u64) -> Reading<u64> {
        self.array(address).map(u32::from_le_bytes).map(u64::from)
    }

    pub fn word(&self, address: u64) -> Reading<u64> {
        self.array(address).map(u64::from_le_bytes)
    }

    pub fn bytes(&self, address: u64, length: u64) -> Reading<Vec<u8>> {
        let mut bytes = Vec::new();
        for start in (0..length).step_by(PIECE as usize) {
            bytes.resize(length.min(start + PIECE) as usize, 0);
            self.fill(address.wrapping_add(start), &mut bytes[start as usize..])?;
        }
        Ok(bytes)
    }

    /// The addresses in `range` that are aligned to eight and hold `word`.
    pub fn search(&self, range: Range<u64>, word: u64) -> Vec<u64> {
        let (needle, mut found) = (word.to_le_bytes(), Vec::new());
        let (finder, mut piece) = (Finder::new(&needle), Vec::new());
        for start in range.clone().step_by(PIECE as usize) {
            piece.resize(PIECE.min(range.end - start) as usize, 0);
            if self.source.fill(start, &mut piece).is_err() {
                break;
            }
            found.extend(
                finder.find_iter(&piece).filter(|at| at % 8 == 0).map(|at| start + at as u64),
            );
        }
        found
    }
}
