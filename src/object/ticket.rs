//! What a table or userdata itself records about its finalizer.

use core::num::NonZeroU32;

use super::{Object, Table, Userdata};
use crate::dialect::DIALECT;

/// An object's place in the order of finalization, kept in the object while the collector has no
/// memory to list it. It is a number, above a bit that says whether the finalizer is due.
#[derive(Clone, Copy)]
pub struct Ticket(NonZeroU32);

impl Ticket {
    /// All that a userdata has to spare.
    pub const BITS: u32 = 22;

    /// No place in that order, but the mark of an object that cannot be finalized again.
    const SPENT: Self = Self(NonZeroU32::MIN);

    /// The ticket after `earlier` others. Those past the last number all get the last.
    pub fn new(earlier: u32) -> Self {
        Self(NonZeroU32::MIN.saturating_add((earlier.min((1 << (Self::BITS - 1)) - 2) << 1) + 1))
    }

    pub fn number(self) -> u32 {
        self.0.get() >> 1
    }

    pub fn is_due(self) -> bool {
        self.0.get() & 1 != 0
    }

    pub fn made_due(self) -> Self {
        Self(self.0 | 1)
    }
}

impl Object {
    /// Whether the object is waiting to be finalized.
    pub fn is_finalizable(self) -> bool {
        self.downcast::<Table>().is_some_and(|table| table.is_finalizable())
            || self.downcast::<Userdata>().is_some_and(|userdata| userdata.is_finalizable())
    }

    /// Records whether the object is waiting to be finalized, and says whether it was.
    #[inline]
    pub fn replace_finalizable(self, is_finalizable: bool) -> bool {
        if let Some(table) = self.downcast::<Table>() {
            let was_finalizable = table.is_finalizable();
            table.set_finalizable(is_finalizable);
            was_finalizable
        } else {
            self.downcast::<Userdata>().is_none_or(|userdata| {
                let was_finalizable = userdata.is_finalizable();
                userdata.set_finalizable(is_finalizable);
                was_finalizable
            })
        }
    }

    fn ticket_bits(self) -> Option<NonZeroU32> {
        let bits = self.downcast::<Table>().map(|table| table.ticket_bits());
        NonZeroU32::new(
            bits.or_else(|| self.downcast::<Userdata>().map(|data| data.ticket_bits()))?,
        )
    }

    pub fn ticket(self) -> Option<Ticket> {
        self.ticket_bits().filter(|&bits| bits != Ticket::SPENT.0).map(Ticket)
    }

    /// Whether it has had the only finalization that the dialect allows it.
    #[inline(always)]
    pub fn has_spent_finalizer(self) -> bool {
        DIALECT.runtime.finalizes_once && self.ticket_bits() == Some(Ticket::SPENT.0)
    }

    /// Records that its finalizer is being called.
    #[inline]
    pub fn spend_finalizer(self) {
        self.replace_finalizable(false);
        if DIALECT.runtime.finalizes_once {
            self.set_ticket(Some(Ticket::SPENT));
        }
    }

    pub fn set_ticket(self, ticket: Option<Ticket>) {
        let bits = ticket.map_or(0, |ticket| ticket.0.get());
        self.downcast::<Table>().inspect(|table| table.set_ticket_bits(bits));
        self.downcast::<Userdata>().inspect(|userdata| userdata.set_ticket_bits(bits));
    }
}
