//! Going from one unit of a function to another.
//!
//! A unit that is full ends each of its paths at a *crossing*: it stores its values and jumps through a
//! portal. That portal is closed at first, so the path exits. If it does so often, another unit is made that
//! starts there. So a function of any length is compiled in short pauses, and only as far as it is hot.

use core::ptr::NonNull;

use super::merging::Stage;
use super::{Builder, FULL_GRAPH, MOST_WITH_COPY, NODES_PER_INSTRUCTION, Opens, Step, Stop};
use crate::backend::{NodeId, Relation, Temperature, Width};
use crate::object::offsets::op;
use crate::object::{Op, Site};
use crate::vm::jit::profile::Crossing;
use crate::vm::jit::snapshot::{Reason, Top};

/// A smaller unit does not end for the sake of a loop.
const SMALL_GRAPH: usize = 400;

impl Builder<'_> {
    pub(super) fn enter_at_crossing(&mut self, pc: usize) -> Step {
        let site = self.site_of_crossing(pc)?;
        self.open_portal(site, 1, Opens::Continuation, Temperature::Hot)?;
        self.start_afresh(pc)?;
        self.guard_room()?;
        let state = self.state.take();
        self.add_edge(self.at, Stage::Arrival, self.graph.current(), state)
    }

    fn site_of_crossing(&mut self, pc: usize) -> Step<usize> {
        if let Some(known) = self.crossings.iter().find(|it| it.pc == pc) {
            return Ok(known.site);
        }
        let site = self.add_site(self.op_at(0, pc), [0, 0])?;
        Ok(self.crossings.push(Crossing { pc, site }).map(|()| site)?)
    }

    /// The portal by which an earlier unit is entered at the present instruction.
    fn open_way_in(&self) -> Option<NonNull<Op>> {
        let (profile, pc) = (self.profile(), self.at.pc);
        let site =
            self.crossings.iter().find(|it| it.pc == pc).map(|it| profile.sites.get(it.site));
        profile.portal_at(pc).or(site.filter(|site| site.is_open(1)).map(|site| site.op(1)))
    }

    /// Whether the frame says all about the present position, so that other code could go on from there.
    pub(super) fn can_cross(&self) -> bool {
        let ledger = &self.state.ledger;
        self.at.frame == 0
            && self.at.order == self.at.pc
            && ledger.top == Top::Closed
            && !ledger.owes_nested_call
            && self.is_counted()
    }

    pub(super) fn should_cross(&self) -> bool {
        self.can_cross()
            && (self.is_full() || self.open_way_in().is_some() || self.would_split_loop())
    }

    /// A unit that is close to the end of its loop or its function goes on to there.
    fn is_full(&self) -> bool {
        let end = self.present_loop().map_or(self.frame().prototype.code().len(), |it| it.end);
        let size = self.graph.size();
        size > FULL_GRAPH && size + (end - self.at.pc) * NODES_PER_INSTRUCTION > MOST_WITH_COPY
    }

    /// Whether a loop starts here that is in no other of this unit, and would fit better in a new one.
    fn would_split_loop(&self) -> bool {
        let (profile, pc) = (self.profile(), self.at.pc);
        let Some(index) = profile.flow.loop_index(pc).filter(|_| self.graph.size() > SMALL_GRAPH)
        else {
            return false;
        };
        let length = (pc..=profile.flow.loops[index].end).filter(|&pc| profile.has_run(pc)).count();
        let size = self.graph.size() + 2 * length * NODES_PER_INSTRUCTION;
        size > if self.present_loop().is_some() { MOST_WITH_COPY } else { FULL_GRAPH / 2 }
    }

    /// Ends the path, and leaves the present instruction to another unit.
    pub(super) fn cross(&mut self) -> Step {
        let portal = match self.open_way_in() {
            Some(portal) => portal,
            None => {
                let site = self.site_of_crossing(self.at.pc)?;
                self.profile().sites.get(site).op(1)
            }
        };
        self.store_slots(0..self.live_end())?;
        self.prepare_jump(0)?;
        let portal = self.address_constant(portal.expose_provenance().get())?;
        let code = self.fetch(Width::U8, portal.at(op::CODE))?;
        let is_open = self.graph.compare(Relation::Below, code, Site::CLOSED.into())?;
        self.guard(is_open, Reason::Crossing)?;
        let target = self.fetch(Width::U64, portal.at(op::WIDE))?;
        self.graph.transfer(target, NodeId::BASE)?;
        Err(Stop::PathEnded)
    }
}
