//! When a function is recorded, compiled, compiled again and given up.
//!
//! A function's *patience* goes down with each call and each turn of a loop that is interpreted. When it
//! first runs out the function gets a profile. It is then sampled in a few rounds, and compiled.
//!
//! The waits follow one rule: work is done once not doing it has cost about as much. So a short program
//! loses little to code that it hardly uses. Each further compilation of a function waits longer, and after
//! a few the function keeps what it has or stays interpreted.

use super::build::{Plan, Start};
use super::profile::FURTHER_SAMPLES;
use super::registry::{Registry, profile_index};
use super::unit::UnitId;
use super::{Mode, build};
use crate::backend::Abort;
use crate::object::{Gc, Prototype};
use crate::vm::Lua;
use crate::vm::interpreter::{Watch, choose_codes, counting_entry};

/// How long the compiler waits.
#[derive(Clone, Copy)]
pub struct Pace {
    /// The patience before a function is recorded, and in each round of that.
    cold: i32,
    round: i32,
    rounds: u8,
    /// A unit is replaced once it has failed this many times for every 1,024 nodes of its graph.
    failures: u32,
}

impl Mode {
    pub(super) fn pace(self) -> Pace {
        match self {
            Self::Unavailable | Self::On => {
                Pace { cold: 6000, round: 1000, rounds: 4, failures: 512 }
            }
            Self::Early => Pace { cold: 40, round: 20, rounds: 2, failures: 8 },
            Self::Eager => Pace { cold: 0, round: 1, rounds: 1, failures: 0 },
        }
    }
}

impl Pace {
    /// The patience of a function that has been compiled so many times.
    pub fn after(self, compilations: u8) -> i32 {
        (2 * self.round) << compilations.min(MOST_COMPILATIONS)
    }
}

/// From this compilation of a function on, paths that never ran are no longer left out.
pub const THOROUGH_FROM: u8 = 6;
const MOST_COMPILATIONS: u8 = 12;
const MOST_OVERRUNS: u8 = 3;
/// The most units that one function has at a time.
const MOST_UNITS: usize = 128;
/// Such an exit costs about as much as interpreting so many turns of a loop.
const TURNS_PER_CROSSING: i32 = 4;
/// While a hook watches more than a count, a function waits as if it had been compiled so often.
const LONGEST_WAIT_FOR_HOOK: u8 = 3;

/// What the compiler may hold for one state: code, feedback and books.
const MOST_BYTES: usize = 64 << 20;

/// With a count hook that is due more often, too little would run between two exits.
const SHORTEST_PERIOD: i32 = 400;

/// For a table's reports, a change of a value counts as this many new keys.
pub const REPORTS_PER_CHANGE: u8 = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    Call,
    Turn,
    /// A unit has ended where no other starts yet.
    Crossing,
}

impl Registry {
    /// Follows a wrong guess of the unit `id`.
    pub fn count_failure(&mut self, id: UnitId) {
        let pace = self.pace;
        let Some(unit) = self.unit_at(id.index).filter(|unit| unit.id == id) else { return };
        unit.failures += 1;
        let (failures, tolerated, index) =
            (unit.failures, unit.nodes * pace.failures / 1024 + 1, unit.profile);
        let profile = self.profile_mut(index);
        if failures > tolerated << (profile.compilations / 2) {
            profile.arm(FURTHER_SAMPLES);
            let prototype = profile.prototype;
            self.drop_unit(id, "it kept leaving");
            // Those exits were its wait, and have recorded what the next unit needs.
            prototype.patience.set(pace.round / 8);
        }
    }
}

impl Lua {
    /// How many bytes the compiler may hold.
    pub(super) fn allowance_of_compiler(self) -> usize {
        MOST_BYTES.min(self.memory().limit() / 4)
    }

    #[inline]
    pub(in crate::vm) fn compiles_eagerly(self) -> bool {
        self.switch().is_on() && self.switch().is_eager()
    }

    /// Precedes the making of ops for `prototype`. Says whether its loops are to count their turns.
    #[inline]
    pub(in crate::vm) fn start_counting_turns(self, prototype: Gc<Prototype>) -> bool {
        prototype.patience.set(self.switch().mode.get().pace().cold);
        self.switch().is_on()
    }

    /// Follows the decision that `prototype` keeps its ops.
    #[inline]
    pub(in crate::vm) fn start_counting(self, prototype: Gc<Prototype>) {
        if self.switch().is_on() {
            // SAFETY: it is static, and leads to the first op.
            unsafe { prototype.set_entry(counting_entry()) };
            if self.switch().is_eager() {
                self.attend_to(prototype, Occasion::Call);
            }
        }
    }

    /// Leaves `prototype` to the interpreter, at its full speed.
    fn give_up(self, prototype: Gc<Prototype>, why: &str) {
        if let Some((mut registry, index)) =
            self.registry_of_compiler().zip(profile_index(prototype))
        {
            registry.stop_profile(index, why);
            registry.log.given_up(prototype, why);
        }
        prototype.keep_ops();
        choose_codes(prototype, false);
    }

    /// `perigee_set_jit`
    pub fn set_compiler(self, is_wanted: bool) {
        let was_on = self.switch().is_on();
        self.switch().is_wanted.set(is_wanted);
        if self.switch().is_on() != was_on {
            self.follow_switch();
        }
    }

    fn follow_switch(self) {
        self.heap().for_each_prototype(|prototype| {
            if prototype.first_op().is_some() {
                self.give_up(prototype, "the compiler was switched");
                choose_codes(prototype, self.start_counting_turns(prototype));
                self.start_counting(prototype);
                if let Some((mut registry, index)) =
                    self.registry_of_compiler().zip(profile_index(prototype))
                    && self.switch().is_on()
                {
                    registry.profile_mut(index).arm(FURTHER_SAMPLES);
                }
            }
        });
    }

    /// Starts to record a function that is not being recorded, if there is room for that.
    pub(super) fn start_recording(self, registry: &mut Registry, prototype: Gc<Prototype>) {
        if registry.size() < self.allowance_of_compiler() && registry.add_profile(prototype).is_ok()
        {
            prototype.patience.update(|left| left.max(registry.pace.round));
        }
    }

    /// Follows an exit for lack of the next unit, which has been taken so many `times`.
    pub(super) fn count_crossing(self, times: u16) {
        let period = self.switch().mode.get().pace().round / TURNS_PER_CROSSING + 1;
        if let Some(&prototype) =
            self.thread.frame().prototype().filter(|_| i32::from(times) % period == 0)
        {
            self.attend_to(prototype, Occasion::Crossing);
        }
    }

    /// Decides what becomes of `prototype`, whose patience has run out.
    #[cold]
    pub(in crate::vm) fn attend_to(self, prototype: Gc<Prototype>, occasion: Occasion) {
        if !prototype.keeps_ops() {
            prototype.keep_ops();
            self.start_counting(prototype);
        }
        let pace = self.switch().mode.get().pace();
        prototype.patience.set(pace.round);
        self.start_compiler();
        let (watch, is_for_tests) = (Watch::of(self), self.switch().mode.get() != Mode::On);
        let is_too_close = watch == Some(Watch::Counted) && self.hook_period() < SHORTEST_PERIOD;
        let Some(mut registry) = self.registry_of_compiler().filter(|_| self.switch().is_on())
        else {
            return self.give_up(prototype, "there is no compiler");
        };
        let outcome = match (profile_index(prototype), watch) {
            (_, None) => {
                prototype.patience.set(pace.after(LONGEST_WAIT_FOR_HOOK));
                Ok(())
            }
            _ if is_too_close && !is_for_tests => Err("its count hook is due too often"),
            (None, _) => {
                self.start_recording(&mut registry, prototype);
                profile_index(prototype).map(drop).ok_or("there is no room for it")
            }
            (Some(index), _) if registry.profile(index).rounds < pace.rounds => {
                let profile = registry.profile_mut(index);
                profile.rounds += 1;
                profile.arm(FURTHER_SAMPLES);
                Ok(())
            }
            (Some(index), _) if !is_for_tests && registry.profile(index).is_mostly_closing() => {
                Err("it does little but close variables")
            }
            (Some(index), Some(watch)) => {
                self.compile_if_useful(&mut registry, index, occasion, watch)
            }
        };
        drop(registry);
        match outcome {
            Err(_) if !self.switch().is_on() => self.follow_switch(),
            Err(why) => self.give_up(prototype, why),
            Ok(()) => {}
        }
    }

    /// An error is the reason to give the function up.
    fn compile_if_useful(
        self,
        registry: &mut Registry,
        index: usize,
        occasion: Occasion,
        watch: Watch,
    ) -> Result<(), &'static str> {
        let (prototype, pace) = (registry.profile(index).prototype, registry.pace);
        let plan = self.plan(registry, index, occasion, watch);
        let profile = registry.profile_mut(index);
        let is_first = profile.units.is_empty();
        profile.compilations += u8::from(is_first);
        prototype.patience.set(pace.after(profile.compilations));
        let Some(plan) = plan else { return Ok(()) };
        if profile.compilations > MOST_COMPILATIONS || profile.overruns >= MOST_OVERRUNS {
            return Err("it was compiled too often");
        } else if profile.units.len() == MOST_UNITS {
            return Err("it takes too many units");
        }
        match build::compile(self, registry, index, plan) {
            Ok(()) => Ok(()),
            Err(build::Failure::Refused) => {
                self.switch().mode.set(Mode::Unavailable);
                Err("the system refuses executable memory")
            }
            Err(build::Failure::Aborted(Abort::OutOfMemory)) => {
                Err("there is no room for its code")
            }
            Err(build::Failure::Aborted(Abort::TooLarge | Abort::TooManyValues)) => {
                registry.profile_mut(index).overruns += 1;
                registry.log.dropped(prototype, "it was too large");
                Ok(())
            }
        }
    }

    /// The unit that the newest frame lacks, if any. Units that would not go with that are dropped.
    fn plan(
        self,
        registry: &mut Registry,
        index: usize,
        occasion: Occasion,
        watch: Watch,
    ) -> Option<Plan> {
        let profile = registry.profile(index);
        let running = (occasion != Occasion::Call)
            .then(|| profile.prototype.position_of(self.thread.frame().original_op()));
        let mut plan =
            Plan { start: Start::Nowhere, running, counts_instructions: watch == Watch::Counted };
        let has_started =
            profile.has_run(profile.prototype.first_traced()) || self.switch().is_eager();
        if let Some(first) = profile.units.first().and_then(|&id| registry.unit(id)) {
            let is_unfit = plan.counts_instructions && !first.counts_instructions
                || running.is_none() && !first.has_entry && has_started;
            plan.counts_instructions |= first.counts_instructions;
            if !is_unfit || profile.compilations >= MOST_COMPILATIONS {
                plan.counts_instructions = first.counts_instructions;
                let pc = running?;
                return match occasion {
                    // With a loop before it, the unit could be full there already, and cross to itself.
                    Occasion::Crossing => {
                        Some(Plan { start: Start::Crossing(pc), running: None, ..plan })
                    }
                    _ => profile
                        .loops
                        .iter()
                        .enumerate()
                        .any(|(index, _)| profile.lacks_portal(index, pc))
                        .then_some(plan),
                };
            }
            registry.drop_unit(first.id, "it needs another way in");
        }
        Some(if has_started { Plan { start: Start::Function, ..plan } } else { plan })
    }
}
