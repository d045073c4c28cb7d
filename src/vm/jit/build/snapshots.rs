//! Describing the present state for an exit.

use super::state::Term;
use super::{Builder, Step};
use crate::backend::{Abort, NodeId, Span};
use crate::object::Tag;
use crate::vm::jit::Items;
use crate::vm::jit::snapshot::{Entry, MOST_OBJECTS, Payload, Snapshot};

/// A snapshot that is being put together.
struct Draft {
    values: Items<NodeId>,
    /// The serial numbers of its objects so far.
    objects: [u16; MOST_OBJECTS],
    count: usize,
}

impl Draft {
    fn index_of(&self, serial: u16) -> Option<usize> {
        self.objects[..self.count].iter().position(|&it| it == serial)
    }
}

fn short(number: usize) -> Step<u16> {
    Ok(u16::try_from(number).map_err(|_| Abort::TooLarge)?)
}

impl Builder<'_> {
    /// The index of the snapshot for the start of the instruction, and the values that it needs.
    pub(super) fn snapshot(&mut self) -> Step<(usize, Span)> {
        if let Some(snapshot) = self.snapshot {
            return Ok(snapshot);
        }
        let (end, mut draft) =
            (self.live_end(), Draft { values: self.items(), objects: [0; _], count: 0 });
        let (first_entry, first_recipe) =
            (self.snapshots.entries.len(), self.snapshots.recipes.len());
        for slot in 0..end.min(self.state.slots.len()) {
            let content = self.state.slots[slot];
            if let Some(term) = content.term.filter(|_| !content.is_stored) {
                self.describe_object(term, &mut draft)?;
                self.describe(
                    Some(slot as u16),
                    Term { types: content.types, ..term },
                    &mut draft,
                )?;
            }
        }
        let ledger = self.state.ledger;
        self.snapshots.all.push(Snapshot {
            frame: self.at.frame as u16,
            op: self.op_at(self.at.frame, self.at.pc),
            real_depth: ledger.real_depth,
            end: end as u16,
            top: ledger.top,
            uncounted: ledger.uncounted - i16::from(self.at.is_started),
            owes_nested_call: ledger.owes_nested_call,
            entries: short(first_entry)?..short(self.snapshots.entries.len())?,
            recipes: short(first_recipe)?..short(self.snapshots.recipes.len())?,
            failures: 0,
        })?;
        let snapshot = (self.snapshots.all.len() - 1, self.graph.list(&draft.values)?);
        Ok(*self.snapshot.insert(snapshot))
    }

    /// Adds the object that `term` is, if it has not been made, after those in it.
    fn describe_object(&mut self, term: Term, draft: &mut Draft) -> Step {
        let Some(serial) = term.object.filter(|&serial| draft.index_of(serial).is_none()) else {
            return Ok(());
        };
        let object = *self.state.object(serial);
        object.parts().try_for_each(|part| self.describe_object(part, draft))?;
        object.parts().try_for_each(|part| self.describe(None, part, draft))?;
        draft.objects[draft.count] = serial;
        draft.count += 1;
        Ok(self.snapshots.recipes.push(object.recipe)?)
    }

    fn describe(&mut self, slot: Option<u16>, term: Term, draft: &mut Draft) -> Step {
        // A prototype has no type, and only anchors what its object is made from.
        let tag = term.types.single().or(term.types.is_empty().then_some(Tag::Prototype));
        if tag.is_none() {
            draft.values.push(term.tag)?;
        }
        let integer = self.whole(term).and_then(|whole| whole.node);
        let payload = match (
            term.object.and_then(|serial| draft.index_of(serial)),
            self.graph.bits_of(term.payload),
        ) {
            (Some(index), _) => Payload::Object(index as u8),
            (None, Some(bits)) => Payload::Constant(bits as u64),
            (None, None) => {
                draft.values.push(integer.unwrap_or(term.payload))?;
                if integer.is_some() { Payload::SavedWhole } else { Payload::Saved }
            }
        };
        Ok(self.snapshots.entries.push(Entry { slot, tag, payload })?)
    }
}
