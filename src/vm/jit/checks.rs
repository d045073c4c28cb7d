//! What the feature `jit-check` adds to a state: a count of what runs where, and a seeded mode in which
//! compiled code is disturbed at random. Without the feature this takes no room and no time.

use core::cell::Cell;

use crate::sys::file::File;
use crate::sys::process::setting;
use crate::vm::Lua;

pub const IS_CHECKED: bool = cfg!(feature = "jit-check");

#[repr(C)]
pub struct Counters {
    /// Compiled code adds to this one.
    pub compiled: Cell<u64>,
    /// Compiled code counts this down before some instructions, and leaves when it has run out.
    pub calm: Cell<i64>,
    interpreted: Cell<u64>,
    /// The state of the generator, or zero outside the seeded mode.
    random: Cell<u64>,
}

#[repr(transparent)]
pub struct Checks([Counters; IS_CHECKED as usize]);

/// What the seeded mode does after it has made compiled code leave.
#[derive(PartialEq, Eq)]
pub enum Disturbance {
    None,
    DropCode,
    Collect,
}

impl Checks {
    pub fn from_environment() -> Self {
        Self(core::array::from_fn(|_| {
            let seed = setting(c"PERIGEE_JIT_SEED")
                .and_then(|seed| seed.to_str().ok()?.parse::<u64>().ok());
            let random = seed.map_or(0, |seed| seed.wrapping_mul(0x9E37_79B9_7F4A_7C15) | 1);
            Counters {
                compiled: 0.into(),
                calm: 0.into(),
                interpreted: 0.into(),
                random: random.into(),
            }
        }))
    }

    pub fn counters(&self) -> Option<&Counters> {
        self.0.first()
    }

    /// A number below `bound`, in the seeded mode.
    pub fn random(&self, bound: u64) -> Option<u64> {
        let state = &self.counters().filter(|it| it.random.get() != 0)?.random;
        state.update(|bits| bits.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(2) | 1);
        Some((state.get() >> 33) % bound)
    }

    /// Sets the time of the next disturbance, and chooses the present one.
    pub fn next_disturbance(&self) -> Disturbance {
        let calm = self.random(10).and_then(|scale| self.random(2 << scale));
        self.counters()
            .zip(calm)
            .into_iter()
            .for_each(|(counters, calm)| counters.calm.set(calm as i64));
        match self.random(64) {
            Some(0) => Disturbance::DropCode,
            Some(1..4) => Disturbance::Collect,
            _ => Disturbance::None,
        }
    }

    /// Appends the counts to the file that `PERIGEE_JIT_SHARE` names.
    pub fn report(&self) {
        if let Some(counters) = self.counters()
            && let Some(file) =
                setting(c"PERIGEE_JIT_SHARE").and_then(|path| File::open(&path, c"a").ok())
        {
            file.report((
                counters.compiled.get() as i64,
                " compiled, ",
                counters.interpreted.get() as i64,
                " interpreted\n",
            ));
            // SAFETY: it was opened above, and is not used again.
            let _ = unsafe { file.close() };
        }
    }
}

impl Lua {
    #[inline(always)]
    pub(in crate::vm) fn count_interpreted_op(self) {
        if let Some(counters) = self.switch().checks.counters() {
            counters.interpreted.update(|count| count + 1);
        }
    }
}
