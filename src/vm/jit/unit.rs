//! The result of one compilation.

use core::ptr::NonNull;

use super::Items;
use super::action::Action;
use super::code_maps::Provenance;
use super::snapshot::Snapshots;
use crate::backend::{ExitRecord, Location, Result};
use crate::memory::{Boxed, Memory};
use crate::object::{Op, Site};
use crate::sys::generated::CodePages;

/// A unit's place in the registry, and the number of its compilation, which tells it from all others that
/// have had that place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct UnitId {
    pub index: u16,
    pub serial: u32,
}

/// The code for a function or a part of one, and for all that is inlined there.
///
/// No native stack ever returns into it from anything that could drop it, so that frees its pages at once.
pub struct Unit {
    pub id: UnitId,
    /// The index of the function's profile.
    pub profile: usize,
    pub pages: CodePages,
    pub provenance: Provenance,
    pub counts_instructions: bool,
    /// Whether a call can start in it. If not, it is entered only at loops and from other units.
    pub has_entry: bool,
    /// The index of the first site that was made for it.
    pub first_site: usize,
    pub snapshots: Snapshots,
    pub exits: Items<ExitRecord>,
    pub locations: Items<Location>,
    /// What its delegates are to do. Each is read before anything can drop the unit.
    #[expect(dead_code, reason = "only its code refers to them")]
    pub actions: Items<Boxed<'static, Action>>,
    /// The size of its graph, which says what it has cost.
    pub nodes: u32,
    /// How often a guess of its has been wrong.
    pub failures: u32,
}

const SITES_PER_BLOCK: usize = 8;

/// A list of sites that never move.
pub struct Sites {
    blocks: Items<Boxed<'static, [Site; SITES_PER_BLOCK]>>,
    count: usize,
}

impl Sites {
    pub fn new(memory: &'static Memory) -> Self {
        Self { blocks: Items::new(memory), count: 0 }
    }

    pub fn len(&self) -> usize {
        self.count
    }

    pub fn get(&self, index: usize) -> &Site {
        &self.blocks[index / SITES_PER_BLOCK][index % SITES_PER_BLOCK]
    }

    /// Adds a closed site, and gives its index. See [`Site::stand_for`].
    pub fn add(&mut self, original: NonNull<Op>, distances: [u32; 2]) -> Result<usize> {
        if self.count == self.blocks.len() * SITES_PER_BLOCK {
            let block =
                Boxed::new(self.blocks.memory(), || core::array::from_fn(|_| Site::blank()))?;
            self.blocks.push(block)?;
        }
        self.get(self.count).stand_for(original, distances);
        self.count += 1;
        Ok(self.count - 1)
    }

    /// Takes back the sites from `first` on, at which no frame has stood.
    pub fn take_back(&mut self, first: usize) {
        self.count = first;
    }
}
