//! Objects that got a finalizer while the [list](super::finalizers) could not grow.
//!
//! `lua_setmetatable` cannot fail, so such an object takes a numbered [`Ticket`] instead, and so do
//! all that come after it. Every holder of a ticket is therefore newer than every listed object.
//! Holders are found by walking the heap, and join the list at the first cycle that has memory.

use core::cell::Cell;

use super::mark::GrayList;
use super::sweep::{object_at, size_of_object};
use super::{Heap, Phase};
use crate::object::{Object, Ticket};

pub struct Tickets {
    /// How many were given out since there were last no holders.
    issued: Cell<u32>,
    holders: Cell<usize>,
    due_count: Cell<usize>,
    /// All the due holders, newest first, or none. Marking needs their links, and empties it.
    queue: GrayList,
}

impl Tickets {
    pub const fn new() -> Self {
        Self {
            issued: Cell::new(0),
            holders: Cell::new(0),
            due_count: Cell::new(0),
            queue: GrayList::new(),
        }
    }

    #[inline]
    pub fn are_held(&self) -> bool {
        self.holders.get() > 0
    }

    #[inline]
    pub fn due_count(&self) -> usize {
        self.due_count.get()
    }

    #[cold]
    pub fn issue(&self, object: Object) {
        let earlier = if self.are_held() { self.issued.get() } else { 0 };
        object.set_ticket(Some(Ticket::new(earlier)));
        self.issued.set(earlier.saturating_add(1));
        self.holders.set(self.holders.get() + 1);
    }

    /// Takes back the ticket of the holder that [`Heap::next_due_holder`] gave.
    #[cold]
    pub fn redeem_next(&self) {
        self.queue.pop().inspect(|object| object.set_ticket(None));
        self.holders.set(self.holders.get() - 1);
        self.due_count.set(self.due_count.get() - 1);
    }
}

/// Puts the holders in `list` in the order that has `first_bit` first, by a radix sort.
fn sort_by_ticket(list: &GrayList, first_bit: usize) {
    for bit in 0..Ticket::BITS {
        let piles = [GrayList::new(), GrayList::new()];
        while let Some(object) = list.pop() {
            let number = object.ticket().map_or(0, Ticket::number);
            piles[(number >> bit & 1) as usize ^ first_bit].link_in(object);
        }
        for pile in piles.iter().rev() {
            core::iter::from_fn(|| pile.pop()).for_each(|object| list.link_in(object));
        }
    }
}

impl Heap {
    #[cold]
    fn for_each_holder(&self, visit: &mut dyn FnMut(Object, Ticket)) {
        self.memory.for_each_object(|block| {
            // SAFETY: the memory gives objects.
            let object = unsafe { object_at(block) };
            object.ticket().inspect(|&ticket| visit(object, ticket));
        });
    }

    /// The newest holder that is due.
    #[cold]
    pub(super) fn next_due_holder(&self) -> Option<Object> {
        let queue = &self.tickets.queue;
        if queue.is_empty() {
            if self.phase.get() == Phase::Mark {
                self.abandon_cycle();
            }
            self.for_each_holder(&mut |object, ticket| {
                if ticket.is_due() {
                    queue.link_in(object);
                }
            });
            sort_by_ticket(queue, 1);
        }
        queue.first()
    }

    /// Precedes marking: moves the holders to the list, if there is memory for that now.
    #[cold]
    pub(super) fn list_ticket_holders(&self) {
        let tickets = &self.tickets;
        tickets.queue.take();
        if self.is_emergency.get() || self.reserve_finalizers(tickets.holders.get()).is_err() {
            return;
        }
        let holders = GrayList::new();
        self.for_each_holder(&mut |object, _| holders.link_in(object));
        sort_by_ticket(&holders, 0);
        while let Some(object) = holders.pop() {
            self.finalizers.append(object, object.ticket().is_some_and(Ticket::is_due));
            object.set_ticket(None);
        }
        tickets.holders.set(0);
        tickets.due_count.set(0);
    }

    /// Makes due the holders that `is_dead` picks. Gives the bytes that the due ones take.
    #[cold]
    pub(super) fn find_due_holders(&self, is_dead: &dyn Fn(Object) -> bool) -> usize {
        let (mut count, mut bytes) = (0, 0);
        self.for_each_holder(&mut |object, ticket| {
            if ticket.is_due() || is_dead(object) {
                object.set_ticket(Some(ticket.made_due()));
                count += 1;
                bytes += size_of_object(object);
            }
        });
        self.tickets.queue.take();
        self.tickets.due_count.set(count);
        bytes
    }

    #[cold]
    pub(super) fn mark_due_holders(&self) {
        self.for_each_holder(&mut |object, ticket| self.mark(ticket.is_due().then_some(object)));
    }
}
