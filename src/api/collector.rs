//! Driving the collector: `lua_gc`.

use core::cell::Cell;

use super::{Allocator, Lua, Result};
use crate::dialect::pacing::{BasicStep, Rounding};
use crate::dialect::{DIALECT, Lua52, Lua53, Lua54, Lua55, before, since};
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
    /// Works as if this many bytes had been allocated, or takes one step for zero. Answers whether a
    /// cycle ended.
    Step(isize),
    /// Answers a parameter's value, and then sets it if there is a new one.
    Parameter(Parameter, Option<i32>),
    IsRunning,
    /// Zero leaves a parameter as it is. Answers the previous mode, but in 5.2 zero.
    Generational {
        minor_multiplier: i32,
        major_multiplier: i32,
    },
    Incremental {
        pause: i32,
        step_multiplier: i32,
        /// The binary logarithm of the bytes.
        step_size: i32,
    },
}

/// What a host can tune.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    MinorMultiplier,
    LeastMajorYield,
    MajorMultiplier,
    /// 5.2's form of that: the size of the heap and not its growth.
    MajorThreshold,
    Pause,
    StepMultiplier,
    StepBytes,
}

impl Parameter {
    /// Those of 5.5 with their names, in the order of their numbers.
    pub const NUMBERED: [(&str, Self); 6] = [
        ("minormul", Self::MinorMultiplier),
        ("majorminor", Self::LeastMajorYield),
        ("minormajor", Self::MajorMultiplier),
        ("pause", Self::Pause),
        ("stepmul", Self::StepMultiplier),
        ("stepsize", Self::StepBytes),
    ];
}

impl CollectorRequest {
    /// The answers that name a mode: `LUA_GCGEN` and `LUA_GCINC`.
    pub const GENERATIONAL: i32 = if since(Lua55) { 7 } else { 10 };
    pub const INCREMENTAL: i32 = Self::GENERATIONAL + 1;
    /// The answer of a collector that cannot be driven now.
    pub const REFUSED: i32 = -1;

    /// Changes of mode that leave all parameters as they are.
    pub const TO_GENERATIONAL: Self =
        Self::Generational { minor_multiplier: 0, major_multiplier: 0 };
    pub const TO_INCREMENTAL: Self =
        Self::Incremental { pause: 0, step_multiplier: 0, step_size: 0 };

    pub fn step_of_kilobytes(kilobytes: i32) -> Self {
        Self::Step(kilobytes as isize * 1024)
    }
}

/// A percentage as the dialect stores it, which may round it and wrap it round.
fn percentage(value: i32) -> u32 {
    match DIALECT.runtime.pacing.rounding {
        Rounding::None => value.max(0) as u32,
        Rounding::ToFours => u32::from((value / 4) as u8) * 4,
        Rounding::ToFiveBits => {
            const GREATEST: u32 = 396_800;
            let scaled = ((value.max(0) as u32).min(GREATEST) * 128).div_ceil(100);
            let dropped = (u32::BITS - scaled.leading_zeros()).saturating_sub(5);
            (scaled >> dropped << dropped) * 100 / 128
        }
    }
}

/// Changes a setting, unless `value` is zero.
fn update_unless_zero<T>(setting: &Cell<T>, value: i32, convert: impl FnOnce(i32) -> T) {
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
            Request::Step(bytes) => self.step_by(bytes)?.into(),
            Request::Parameter(parameter, value) => {
                self.exchange_parameter(parameter, value) as i32
            }
            Request::IsRunning => (!is_stopped.get() && !self.is_collector_busy()).into(),
            Request::Generational { minor_multiplier, major_multiplier } => {
                update_unless_zero(&settings.minor_multiplier, minor_multiplier, byte);
                update_unless_zero(&settings.major_multiplier, major_multiplier, percentage);
                self.switch_mode(Mode::Generational)?
            }
            Request::Incremental { pause, step_multiplier, step_size } => {
                update_unless_zero(&settings.pause, pause, percentage);
                update_unless_zero(&settings.step_multiplier, step_multiplier, percentage);
                update_unless_zero(&settings.step_bytes, step_size, |log| 1 << byte(log).min(40));
                self.switch_mode(Mode::Incremental)?
            }
        })
    }

    fn exchange_parameter(self, parameter: Parameter, value: Option<i32>) -> u32 {
        let settings = &self.heap().settings;
        let exchange = |setting: &Cell<u32>, value: Option<i32>| {
            setting.replace(value.map_or(setting.get(), percentage))
        };
        match parameter {
            Parameter::MinorMultiplier => exchange(&settings.minor_multiplier, value),
            Parameter::LeastMajorYield => exchange(&settings.least_major_yield, value),
            Parameter::MajorMultiplier => exchange(&settings.major_multiplier, value),
            Parameter::MajorThreshold => {
                exchange(&settings.major_multiplier, value.map(|value| value.saturating_sub(100)));
                exchange(&settings.major_threshold, value)
            }
            Parameter::Pause => exchange(&settings.pause, value),
            Parameter::StepMultiplier => {
                // 5.2 remembers a multiplier that is too small for it to use.
                let least = if since(Lua53) { DIALECT.runtime.pacing.least_multiplier } else { 0 };
                exchange(&settings.step_multiplier, value.map(|value| value.max(least)))
            }
            Parameter::StepBytes => {
                let bytes = &settings.step_bytes;
                bytes.replace(value.map_or(bytes.get(), |value| percentage(value) as usize)) as u32
            }
        }
    }

    fn step_by(self, bytes: isize) -> Result<bool> {
        let heap = self.heap();
        if heap.settings.mode() == Mode::Incremental {
            heap.settings.is_stepped_by_hand.set(true);
        }
        if let Some(credit) = DIALECT.runtime.pacing.credit_per_request {
            if self.shared().is_collector_stopped.get() {
                heap.restart_pace();
            }
            heap.pretend_to_allocate(bytes - credit as isize);
            return self.collect_step(if heap.memory.credit() < 0 {
                Occasion::Debt
            } else {
                Occasion::Request
            });
        }
        heap.pretend_to_allocate(bytes);
        if let BasicStep::Only(_) = DIALECT.runtime.pacing.basic_step {
            while !self.collect_step(Occasion::Request)? {
                if heap.memory.credit() > 0 {
                    return Ok(false);
                }
            }
            Ok(true)
        } else if bytes == 0 {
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
        Ok(if before(Lua54) {
            0
        } else if previous == Mode::Generational {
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
