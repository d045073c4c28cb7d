//! Driving the collector: `lua_gc`.

use core::cell::Cell;

use super::{Allocator, Lua, Result};
use crate::dialect::pacing::BasicStep;
use crate::dialect::{DIALECT, Lua52, Lua54, before, since};
use crate::gc::{Mode, Occasion};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CollectorRequest {
    Stop,
    Restart,
    Collect,
    /// The kilobytes in use.
    Count,
    /// The bytes in use beyond whole kilobytes.
    CountRemainder,
    /// Works as if this many kilobytes had been allocated, or takes one step for zero. Answers
    /// whether a cycle ended.
    Step(i32),
    /// Answers the previous value.
    SetPause(i32),
    SetStepMultiplier(i32),
    IsRunning,
    /// Zero leaves a parameter as it is. Answers the previous mode.
    Generational {
        minor_multiplier: i32,
        major_multiplier: i32,
    },
    Incremental {
        pause: i32,
        step_multiplier: i32,
        step_size: i32,
    },
}

impl CollectorRequest {
    /// The answers that name a mode: `LUA_GCGEN` and `LUA_GCINC`.
    pub const GENERATIONAL: i32 = 10;
    pub const INCREMENTAL: i32 = 11;
    /// The answer of a collector that cannot be driven now.
    pub const REFUSED: i32 = -1;
}

/// A percentage as the dialect stores it, which may round it and wrap it round.
fn percentage(value: i32) -> u32 {
    if DIALECT.runtime.pacing.rounds_settings {
        u32::from((value / 4) as u8) * 4
    } else {
        value.max(0) as u32
    }
}

/// Changes a setting, unless `value` is zero.
fn update_unless_zero(setting: &Cell<u32>, value: i32, convert: impl FnOnce(i32) -> u32) {
    if value != 0 {
        setting.set(convert(value));
    }
}

impl Lua {
    /// Gives the answer that `lua_gc` gives. It fails only where errors in finalizers propagate.
    pub fn collector_request(self, request: CollectorRequest) -> Result<i32> {
        use CollectorRequest as Request;
        // Since 5.4 a finalizer cannot control the collector.
        if since(Lua54) && self.is_collector_busy() {
            return Ok(Request::REFUSED);
        }
        let (heap, is_stopped) = (self.heap(), &self.shared().is_collector_stopped);
        let settings = &heap.settings;
        // In 5.1 a step or a collection restarts a collector that was stopped.
        if before(Lua52) && matches!(request, Request::Collect | Request::Step(_)) {
            is_stopped.set(false);
        }
        let byte = |value| u32::from(value as u8);
        Ok(match request {
            // These have no lasting effect in a finalizer, because the reference restores the
            // collector's state when a finalizer returns.
            Request::Stop | Request::Restart if self.is_finalizing() => 0,
            Request::Stop => {
                is_stopped.set(true);
                0
            }
            Request::Restart => {
                is_stopped.set(false);
                heap.restart_pace();
                0
            }
            Request::Collect => self.collect_all().map(|()| 0)?,
            Request::Count => (self.bytes_in_use() >> 10) as i32,
            Request::CountRemainder => (self.bytes_in_use() & 1023) as i32,
            Request::Step(kilobytes) => self.step_by(kilobytes)?.into(),
            Request::SetPause(pause) => settings.pause.replace(percentage(pause)) as i32,
            Request::SetStepMultiplier(multiplier) => settings
                .step_multiplier
                .replace(percentage(multiplier.max(DIALECT.runtime.pacing.least_multiplier)))
                as i32,
            Request::IsRunning => (!is_stopped.get() && !self.is_collector_busy()).into(),
            Request::Generational { minor_multiplier, major_multiplier } => {
                update_unless_zero(&settings.minor_multiplier, minor_multiplier, byte);
                update_unless_zero(&settings.major_multiplier, major_multiplier, percentage);
                self.switch_mode(Mode::Generational)?
            }
            Request::Incremental { pause, step_multiplier, step_size } => {
                update_unless_zero(&settings.pause, pause, percentage);
                update_unless_zero(&settings.step_multiplier, step_multiplier, percentage);
                update_unless_zero(&settings.step_size, step_size, byte);
                self.switch_mode(Mode::Incremental)?
            }
        })
    }

    fn step_by(self, kilobytes: i32) -> Result<bool> {
        let heap = self.heap();
        if heap.settings.mode() == Mode::Incremental {
            heap.settings.is_stepped_by_hand.set(true);
        }
        heap.pretend_to_allocate(kilobytes as isize * 1024);
        if let BasicStep::Only(_) = DIALECT.runtime.pacing.basic_step {
            while !self.collect_step(Occasion::Request)? {
                if heap.memory.credit() > 0 {
                    return Ok(false);
                }
            }
            Ok(true)
        } else if kilobytes == 0 {
            self.collect_step(Occasion::Request)
        } else {
            Ok(heap.memory.credit() < 0 && self.collect_step(Occasion::Debt)?)
        }
    }

    fn switch_mode(self, mode: Mode) -> Result<i32> {
        let previous = self.with_collector(|heap| heap.set_mode(mode));
        if previous != mode {
            self.call_finalizers(usize::MAX)?;
        }
        Ok(if previous == Mode::Generational {
            CollectorRequest::GENERATIONAL
        } else {
            CollectorRequest::INCREMENTAL
        })
    }

    pub fn bytes_in_use(self) -> usize {
        self.memory().in_use()
    }

    /// Past `limit` bytes, allocation fails unless a full collection makes room. Zero lifts it.
    pub fn set_memory_limit(self, limit: usize) {
        self.memory().set_limit((limit != 0).then_some(limit));
    }

    /// Carves small blocks from pages from now on, whatever the allocator.
    pub fn request_paging(self) {
        self.memory().request_paging();
    }

    pub fn allocator(self) -> Allocator {
        self.memory().allocator()
    }

    /// # Safety
    /// `allocator` can resize and free the blocks of the present one.
    pub unsafe fn set_allocator(self, allocator: Allocator) {
        // SAFETY: the caller's promise.
        unsafe { self.memory().set_allocator(allocator) };
    }
}
