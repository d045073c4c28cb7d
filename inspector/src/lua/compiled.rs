//! What a thread is doing in generated code, whose inlined calls have no frames.

use std::mem::offset_of;

use super::State;
use crate::description::{CodeMap, Origin, Spot};
use crate::target::{Plain, Reading, Registers, Unreadable};

/// No compiler has more units than this.
const MOST_MAPS: u64 = 1 << 16;

// SAFETY: it is all numbers.
unsafe impl Plain for CodeMap {}
// SAFETY: likewise.
unsafe impl Plain for Spot {}
// SAFETY: likewise.
unsafe impl Plain for Origin {}

/// A place in generated code.
pub struct Compiled {
    /// The base of the frame of the function that was compiled.
    pub base: u64,
    /// Innermost first. The last is in the function that was compiled.
    pub origins: Vec<Origin>,
}

impl State<'_> {
    /// The address of the map of the generated code at `pc`.
    fn map_at(&self, pc: u64) -> Reading<Option<u64>> {
        let Some(compiler) = self.link(self.shared, self.layout.shared.compiler)? else {
            return Ok(None);
        };
        let list = compiler.wrapping_add(self.layout.shared.code_maps);
        let (first, count) = (self.memory.word(list)?, self.memory.word(list + 8)?.min(MOST_MAPS));
        for map in (0..count).map(|index| first.wrapping_add(index * size_of::<CodeMap>() as u64)) {
            let field = |offset: usize| self.memory.word(map.wrapping_add(offset as u64));
            if pc.wrapping_sub(field(offset_of!(CodeMap, start))?)
                < field(offset_of!(CodeMap, size))?
            {
                return Ok(Some(map));
            }
        }
        Ok(None)
    }

    fn origins_at(&self, pc: u64) -> Reading<Vec<Origin>> {
        let map: CodeMap = self.memory.record(self.map_at(pc)?.ok_or(Unreadable)?)?;
        let spots: Vec<Spot> = self.memory.records(map.spots, map.spot_count.min(map.size))?;
        let spot = spots
            .iter()
            .take_while(|spot| u64::from(spot.offset) <= pc - map.start)
            .last()
            .ok_or(Unreadable)?;
        let (mut origins, mut index) = (Vec::new(), u64::from(spot.origin));
        loop {
            let origin: Origin =
                self.memory.record(map.origins.wrapping_add(index * size_of::<Origin>() as u64))?;
            origins.push(origin);
            match origin.caller {
                Origin::NO_CALLER => return Ok(origins),
                caller if u64::from(caller) < index => index = caller.into(),
                _ => return Err(Unreadable),
            }
        }
    }

    /// If `frame` is in generated code, the frame of its caller. That code has the frame of a stub without its
    /// last two words, and starts it with the return address and the frame pointer.
    pub(super) fn caller_of_generated(&self, frame: Registers) -> Option<Registers> {
        self.map_at(frame.pc()).ok()??;
        let top =
            frame.stack_pointer().wrapping_add(self.layout.code.stub_frame_size).wrapping_sub(16);
        let mut caller = frame;
        caller.0[Registers::STACK_POINTER] = top;
        caller.0[Registers::RETURN_ADDRESS] = self.memory.word(top.wrapping_sub(8)).ok()?;
        caller.0[Registers::FRAME_POINTER] = self.memory.word(top.wrapping_sub(16)).ok()?;
        Some(caller)
    }

    /// The generated code that the native `frames`, innermost first, are in or were called from.
    pub(super) fn compiled_in(&self, frames: &[Registers]) -> Option<Compiled> {
        let is_stub = |pair: &&[Registers]| {
            pair[1].stack_pointer().wrapping_sub(pair[0].stack_pointer())
                == self.layout.code.stub_frame_size
        };
        let through_stub = frames.windows(2).skip(1).filter(is_stub).filter_map(|pair| {
            let back = self.memory.word(pair[0].stack_pointer().wrapping_add(8)).ok()?;
            Some((back.wrapping_sub(1), &pair[0]))
        });
        // Generated code has no unwind tables, so it can only be the last.
        let last =
            frames.last().map(|last| (last.pc().wrapping_sub((frames.len() > 1).into()), last));
        through_stub.chain(last).find_map(|(pc, frame)| {
            Some(Compiled { base: frame.lua_base(), origins: self.origins_at(pc).ok()? })
        })
    }
}
