//! The fields of a metatable that the runtime looks for.

use core::cell::Cell;

use super::{Gc, LuaString, Table, Value};
use crate::memory::OutOfMemory;
use crate::number::Operator;

macro_rules! events {
    ($($event:ident $name:literal,)*) => {
        /// A metatable remembers the absence of the first eight. The operators are in the order of
        /// [`Operator`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum Event {
            $($event,)*
        }

        impl Event {
            pub const ALL: &[Self] = &[$(Self::$event,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$event => $name,)*
                }
            }
        }
    };
}

events! {
    Index "__index",
    NewIndex "__newindex",
    Finalize "__gc",
    Mode "__mode",
    Length "__len",
    Equal "__eq",
    Metatable "__metatable",
    Pairs "__pairs",
    Add "__add",
    Subtract "__sub",
    Multiply "__mul",
    Modulo "__mod",
    Power "__pow",
    Divide "__div",
    FloorDivide "__idiv",
    BitAnd "__band",
    BitOr "__bor",
    BitXor "__bxor",
    ShiftLeft "__shl",
    ShiftRight "__shr",
    Negate "__unm",
    BitNot "__bnot",
    Less "__lt",
    LessEqual "__le",
    Concatenate "__concat",
    Call "__call",
    Close "__close",
    ToString "__tostring",
    Name "__name",
}

impl Event {
    /// The bit in a table's `absent_events`, or zero if there is none for this event.
    #[inline(always)]
    pub fn absence_bit(self) -> u8 {
        1u8.checked_shl(self as u32).unwrap_or(0)
    }
}

impl From<Operator> for Event {
    #[inline]
    fn from(operator: Operator) -> Self {
        Self::ALL[Self::Add as usize + operator as usize]
    }
}

/// The name of each event as a string of one state.
///
/// Invariant: [`EventNames::intern`] succeeds before any name is asked for.
pub struct EventNames([Cell<Option<Gc<LuaString>>>; Event::ALL.len()]);

impl EventNames {
    #[allow(clippy::declare_interior_mutable_const, reason = "each state starts with a copy")]
    pub const UNSET: Self = Self([const { Cell::new(None) }; _]);

    pub fn intern(
        &self,
        make: impl Fn(&[u8]) -> Result<Gc<LuaString>, OutOfMemory>,
    ) -> Result<(), OutOfMemory> {
        for (event, name) in Event::ALL.iter().zip(&self.0) {
            name.set(Some(make(event.name().as_bytes())?));
        }
        Ok(())
    }

    #[inline(always)]
    pub fn get(&self, event: Event) -> Gc<LuaString> {
        // SAFETY: the type's invariant.
        unsafe { self.0[event as usize].get().unwrap_unchecked() }
    }

    pub fn all(&self) -> &[Cell<Option<Gc<LuaString>>>] {
        &self.0
    }
}

impl Gc<Table> {
    /// The raw field of this metatable that is named after `event`. A miss is remembered.
    #[inline(always)]
    pub fn event_field(self, event: Event, names: &EventNames) -> Option<Value> {
        if self.is_known_to_lack(event) {
            return None;
        }
        let field = self.get_short_string(names.get(event)).present();
        if field.is_none() {
            self.absent_events.set(self.absent_events.get() | event.absence_bit());
        }
        field
    }
}
