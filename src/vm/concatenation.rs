//! Concatenation. It works from the right, and joins each run of strings and numbers at once.

use core::mem::MaybeUninit;
use core::ptr::NonNull;

use super::{Culprit, Lua, Result};
use crate::dialect::DIALECT;
use crate::memory::OutOfMemory;
use crate::number::{Number, Text};
use crate::object::{Event, Gc, LuaString, Slot, Type, Value, Wanted, copy_bytes};
use crate::text::Decimal;

/// Results up to this long are put together on the native stack, so that numbers need no string.
const ROOM: usize = 256;

/// A longer piece is not worth copying twice, unless the result may turn out to exist already.
const LONGEST_PIECE: usize = if DIALECT.tables.interns_long_strings { ROOM } else { 96 };

#[inline(always)]
fn is_text(value: Value) -> bool {
    value.tag().is_string() || value.type_of() == Type::Number
}

/// Gives `consume` the text of a string or a number.
#[inline(always)]
fn with_text<T>(value: Value, consume: impl FnOnce(&[u8]) -> T) -> Option<T> {
    let (decimal, text);
    Some(consume(if let Some(bytes) = value.as_bytes() {
        bytes
    } else {
        match value.as_number()? {
            Number::Integer(integer) => {
                decimal = Decimal::of(integer);
                decimal.as_bytes()
            }
            float => {
                text = Text::of(float);
                text.as_bytes()
            }
        }
    }))
}

impl Lua {
    /// The string for a number. It is not anchored.
    pub(crate) fn number_to_string(self, number: Number) -> Result<Gc<LuaString>> {
        self.allocated(self.heap().string(Text::of(number).as_bytes()))
    }

    /// Joins the values from `first` up to `end`, unless one is neither string nor number. Its room
    /// must be off the native stack by the time a metamethod or a message handler runs.
    #[inline(never)]
    pub(super) fn join(self, first: Slot, end: Slot) -> Result<Option<Gc<LuaString>>> {
        match self.join_short(first, end) {
            Some(joined) => self.allocated(joined).map(Some),
            None => self.join_long(first, end),
        }
    }

    /// As [`Lua::join`], if the values are short pieces of text. It raises no error.
    #[inline(always)]
    pub(super) fn join_short(
        self,
        first: Slot,
        end: Slot,
    ) -> Option<core::result::Result<Gc<LuaString>, OutOfMemory>> {
        let (mut room, mut length) = ([MaybeUninit::<u8>::uninit(); ROOM], 0);
        for slot in first.until(end) {
            with_text(slot.get(), |piece| {
                let target = room.get_mut(length..length + piece.len());
                let target = target.filter(|_| piece.len() <= LONGEST_PIECE)?;
                // SAFETY: the target is as long as the piece, and is not part of any string.
                unsafe { copy_bytes(piece, NonNull::from(target).cast()) };
                length += piece.len();
                Some(())
            })??;
        }
        // SAFETY: that many bytes were written.
        Some(self.heap().string(unsafe { room[..length].assume_init_ref() }))
    }

    /// Whether each value is a piece that [`Lua::join_short`] takes.
    pub(super) fn are_short_pieces(first: Slot, end: Slot) -> bool {
        let is_short = |value: Value| value.as_bytes().is_none_or(|it| it.len() <= LONGEST_PIECE);
        first.until(end).map(Slot::get).all(|value| is_text(value) && is_short(value))
    }

    #[inline(never)]
    fn join_long(self, first: Slot, end: Slot) -> Result<Option<Gc<LuaString>>> {
        let (mut length, mut has_numbers) = (0usize, false);
        for slot in first.until(end) {
            match slot.get().as_string() {
                Some(piece) => length = length.saturating_add(piece.len()),
                None if is_text(slot.get()) => has_numbers = true,
                None => return Ok(None),
            }
        }
        if has_numbers {
            for slot in first.until(end) {
                if let Some(number) = slot.get().as_number() {
                    length = length.saturating_add(self.convert_piece(slot, number)?);
                }
            }
        }
        if length >= isize::MAX as usize {
            return Err(self.runtime_error("string length overflow"));
        }
        let pieces = || first.until(end).filter_map(|slot| slot.get().as_string());
        if let Some(whole) =
            pieces().find(|piece| !piece.is_empty()).filter(|it| it.len() == length)
        {
            return Ok(Some(whole));
        }
        let joined = self
            .heap()
            .string_with(length, |out| pieces().for_each(|piece| out.write(piece.bytes())));
        self.allocated(joined).map(Some)
    }

    /// Replaces the number in `slot` by its string, and gives the length of that.
    fn convert_piece(self, slot: Slot, number: Number) -> Result<usize> {
        let piece = self.number_to_string(number)?;
        slot.set(piece);
        Ok(piece.len())
    }

    /// Joins what it can at the end of the `count` values from `first` up, and gives how many are left.
    pub(super) fn join_trailing_text(self, first: Slot, count: usize) -> Result<usize> {
        let run = (0..count).rev().take_while(|&index| is_text(first.above(index).get())).count();
        if run < 2 {
            return Ok(count);
        }
        let start = first.above(count - run);
        start.set(self.join_long(start, first.above(count))?);
        Ok(count - (run - 1))
    }

    /// Pushes the call that joins the value in `left` and the one above it.
    pub(super) fn push_joining_call(
        self,
        left: Slot,
        culprit: impl Fn(Slot) -> Culprit,
    ) -> Result<()> {
        let right = left.above(1);
        if self.push_binary_call(left.get(), right.get(), Event::Concatenate) {
            return Ok(());
        }
        let faulty = if is_text(left.get()) { right } else { left };
        Err(self.operand_error("concatenate", faulty.get(), culprit(faulty)))
    }

    /// Replaces the top `count` values by their concatenation: `lua_concat`.
    pub fn concatenate(self, mut count: usize) -> Result<()> {
        let first = self.awake().top_slot().below(count);
        if count != 1
            && let Some(joined) = self.join(first, self.top_slot())?
        {
            self.set_top_slot(first);
            self.push(joined);
            count = 1;
        }
        while count > 1 {
            let first = self.top_slot().below(count);
            count = self.join_trailing_text(first, count)?;
            self.set_top_slot(first.above(count));
            if count > 1 {
                self.push_joining_call(first.above(count - 2), |_| Culprit::Unknown)?;
                self.call(2, Wanted::exactly(1))?;
                self.pop_to(self.top_slot().below(3));
                self.discard(1);
                count -= 1;
            }
        }
        self.collect_if_due()
    }
}
