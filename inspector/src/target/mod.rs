//! A process or a core, as memory, mapped files and threads. This layer knows nothing of Lua.

mod core;
mod memory;
mod modules;
mod process;
mod registers;
mod tracing;

use std::convert::Infallible;
use std::fs::File;
use std::ops::Range;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result};
use memmap2::Mmap;

pub use self::core::read_core;
pub use memory::{Memory, Plain, Reading, Unreadable};
pub use modules::Modules;
pub use process::Process;
pub use registers::Registers;
pub use tracing::{Stop, Stopped, collect_exits};

/// What a user names as the thing to look at. A file whose name is a number needs a `./`.
#[derive(Clone)]
pub enum Subject {
    Process(i32),
    File(PathBuf),
}

impl FromStr for Subject {
    type Err = Infallible;

    fn from_str(word: &str) -> Result<Self, Infallible> {
        Ok(word.parse().map_or_else(|_| Self::File(word.into()), Self::Process))
    }
}

/// A part of a file in the address space.
#[derive(Clone, PartialEq, Eq)]
pub struct MappedFile {
    pub addresses: Range<u64>,
    pub offset: u64,
    /// The name that the target has for it, and one by which we can open it.
    pub name: PathBuf,
    pub path: PathBuf,
}

/// The lists are in the order of their addresses.
#[derive(Default)]
pub struct AddressSpace {
    pub writable: Vec<Range<u64>>,
    /// Writable memory that a live process may share with others. Files on disk and devices are left out.
    pub shared: Vec<Range<u64>>,
    pub files: Vec<MappedFile>,
}

fn containing<T>(items: &[T], address: u64, range: impl Fn(&T) -> &Range<u64>) -> Option<&T> {
    let first = items.partition_point(|item| range(item).end <= address);
    items.get(first).filter(|item| range(item).contains(&address))
}

impl AddressSpace {
    pub fn writable_at(&self, address: u64) -> Option<&Range<u64>> {
        containing(&self.writable, address, |range| range)
    }

    /// Whether an allocator could have given out `address`. Memory that is newer than these lists counts.
    pub fn may_be_heap(&self, address: u64) -> bool {
        self.file_at(address).is_none()
            || self.writable_at(address).is_some()
            || containing(&self.shared, address, |range| range).is_some()
    }

    pub fn file_at(&self, address: u64) -> Option<&MappedFile> {
        containing(&self.files, address, |file| &file.addresses)
    }
}

pub struct Target {
    pub memory: Memory,
    pub space: AddressSpace,
    pub modules: Modules,
}

/// A thread of the operating system, at rest.
pub struct OsThread {
    pub id: i32,
    pub registers: Registers,
}

/// The contents of a regular file.
pub fn map_file(path: &std::path::Path) -> Result<Mmap> {
    let map = || {
        // Opening a pipe would wait for its writer.
        anyhow::ensure!(path.metadata()?.is_file(), "it is not a regular file");
        // SAFETY: programs and cores are replaced, and not rewritten in place. The bytes are only parsed.
        Ok(unsafe { Mmap::map(&File::open(path)?) }?)
    };
    map().with_context(|| format!("cannot read {}", path.display()))
}
