//! What profilers need to tell which Lua code a piece of generated code stands for.

use core::cell::Cell;

use super::Items;
use crate::backend::Result;
use crate::description::{CodeMap, Origin, Spot};
use crate::memory::Memory;
use crate::object::{Gc, Prototype};
use crate::sys::process::{open_perf_map, setting};
use crate::text::{Hexadecimal, Message, ShortSource};

/// The address and the number of the maps, where the [description](crate::description) says they are.
pub type Published = Cell<[u64; 2]>;

fn address_of<T>(items: &[T]) -> u64 {
    items.as_ptr().expose_provenance() as u64
}

/// What the code of one unit was compiled from.
pub struct Provenance {
    pub start: usize,
    pub size: usize,
    pub spots: Items<Spot>,
    pub origins: Items<Origin>,
}

/// A map for each unit, at that unit's index.
pub struct CodeMaps {
    maps: Items<CodeMap>,
    published: &'static Published,
    /// `PERIGEE_PERF_MAP` is set.
    pub serves_perf: bool,
}

impl CodeMaps {
    pub fn new(memory: &'static Memory, published: &'static Published) -> Self {
        let serves_perf =
            setting(c"PERIGEE_PERF_MAP").is_some_and(|it| ![c"", c"0"].contains(&&*it));
        Self { maps: Items::new(memory), published, serves_perf }
    }

    /// The lists of `code` stay where they are until its map is removed.
    pub fn add(&mut self, index: usize, code: &Provenance) -> Result<()> {
        self.maps.resize(self.maps.len().max(index + 1), CodeMap::default())?;
        self.maps[index] = CodeMap {
            start: code.start as u64,
            size: code.size as u64,
            spots: address_of(&code.spots),
            spot_count: code.spots.len() as u64,
            origins: address_of(&code.origins),
        };
        self.published.set([address_of(&self.maps), self.maps.len() as u64]);
        Ok(())
    }

    pub fn remove(&mut self, index: usize) {
        self.maps[index] = CodeMap::default();
    }
}

/// A message with a question mark for each control character.
struct OneLine<M>(M);

impl<M: Message> Message for OneLine<M> {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        self.0.write(&mut |piece| {
            piece
                .iter()
                .for_each(|&byte| out(&[if byte.is_ascii_control() { b'?' } else { byte }]));
        });
    }
}

/// Adds a line for each stretch of one Lua function to the file in which `perf` looks for generated code.
/// `function_of` gives the function for the [`Origin::call`] of an origin.
pub fn write_for_perf(code: &Provenance, function_of: impl Fn(u16) -> Gc<Prototype>) {
    let Some(file) = open_perf_map() else { return };
    let function_at = |spot: &Spot| function_of(code.origins[spot.origin as usize].call);
    let mut runs =
        code.spots.chunk_by(|left, right| function_at(left) == function_at(right)).peekable();
    while let Some([first, ..]) = runs.next() {
        let (function, start) = (function_at(first), first.offset as usize);
        let end = runs.peek().map_or(code.size, |next| next[0].offset as usize);
        let name = function.name.get();
        let nameless: &[u8] = if function.first_line == 0 { b"main chunk" } else { b"anonymous" };
        let source = ShortSource { name: function.source.as_ref().map_or(&b"=?"[..], Gc::bytes) };
        let title = (
            name.as_ref().map_or(nameless, Gc::bytes),
            " (",
            source,
            ":",
            function.first_line,
            ")",
        );
        let place =
            (Hexadecimal((code.start + start) as u64), " ", Hexadecimal((end - start) as u64));
        // Each line is flushed at once, so those of several threads do not mix.
        file.report((place, " ", OneLine(title), "\n"));
    }
    // SAFETY: it is not used again.
    let _ = unsafe { file.close() };
}
