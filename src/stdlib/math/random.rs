//! `math.random` and `math.randomseed`. Programs replay seeds, so each dialect gives the
//! reference's sequence, which fixes the generator and how it is seeded.
//!
//! Since 5.4 each state has its own generator. Older versions share the C library's with the
//! process.

use core::cell::Cell;

use crate::api::{Arguments, Gc, Intrinsic, Lua, Result, Returns, TableRef, Userdata, Value};
use crate::builtin;
use crate::dialect::{DIALECT, Lua52, Lua53, Lua54, before, since};
use crate::number;
use crate::stdlib::contents::Field;
use crate::sys::{self, math};

pub const RANDOM: Field = if since(Lua54) {
    Field::Closure(
        &builtin!(random, quick_random).known_as(Intrinsic::ReadOnly),
        push_new_generator,
    )
} else {
    Field::Function(&builtin!(c_random, quick_c_random).known_as(Intrinsic::ReadOnly))
};

/// It must be listed after [`RANDOM`], whose generator it shares.
pub const RANDOMSEED: Field = if since(Lua54) {
    Field::Closure(&builtin!(randomseed), push_generator_of_random)
} else {
    Field::Function(&builtin!(c_randomseed))
};

fn push_new_generator(lua: Lua, _: TableRef) -> Result<()> {
    Generator(lua.push_userdata(size_of::<Words>(), 0)?).seed(unpredictable_seed(lua));
    Ok(())
}

fn push_generator_of_random(mut lua: Lua, library: TableRef) -> Result<()> {
    let random = lua.push_field(library, "random")?;
    if let Some((_, generator)) = lua.upvalue(random, 1) {
        generator.replace(1);
    }
    Ok(())
}

type Words = Cell<[u64; 4]>;

/// Blackman and Vigna's xoshiro256**, in a userdata of the size of its [`Words`].
struct Generator(Gc<Userdata>);

impl Generator {
    /// Pushes the generator that is the running function's upvalue.
    #[inline]
    fn push(mut lua: Lua) -> Result<Self> {
        let generator = Self::of(lua.own_upvalue(1).push());
        generator.ok_or_else(|| lua.error("the random generator has been replaced"))
    }

    #[inline(always)]
    fn of(value: Value) -> Option<Self> {
        value.as_userdata().filter(|block| block.size() == size_of::<Words>()).map(Self)
    }

    #[inline(always)]
    fn words(&self) -> &Words {
        // SAFETY: the block is aligned for any type and has the size, and any bits will do.
        unsafe { &*self.0.data().cast() }
    }

    fn seed(&self, [first, second]: [i64; 2]) {
        self.words().set([first as u64, 0xFF, second as u64, 0]);
        // The first outputs resemble the seed, so the sequence starts after them.
        (0..16).for_each(|_| _ = self.next());
    }

    #[inline(always)]
    fn next(&self) -> u64 {
        let [a, b, c, d] = self.words().get();
        let (c, d) = (c ^ a, d ^ b);
        self.words().set([a ^ d, b ^ c, c ^ b << 17, d.rotate_left(45)]);
        b.wrapping_mul(5).rotate_left(7).wrapping_mul(9)
    }

    /// A uniform choice from 0 to `most`. It uses the low part of `bits`, and draws new bits for as
    /// long as that is too great.
    #[inline(always)]
    fn up_to(&self, most: u64, mut bits: u64) -> u64 {
        let mask = u64::MAX.unbounded_shr(most.leading_zeros());
        while bits & mask > most {
            bits = self.next();
        }
        bits & mask
    }
}

fn unpredictable_seed(lua: Lua) -> [i64; 2] {
    [sys::time::now(), sys::random_seed(lua.as_raw().addr()) as i64]
}

/// The bounds that the `count` arguments of `math.random` give, if there are any.
#[inline]
fn bounds(lua: Lua, count: i32) -> Result<Option<(i64, i64)>> {
    let (low, high) = match count {
        0 => return Ok(None),
        1 => (1, lua.check_integer(1)?),
        2 => (lua.check_integer(1)?, lua.check_integer(2)?),
        _ => return Err(lua.error("wrong number of arguments")),
    };
    Ok(Some((low, high)))
}

/// `math.random([m [, n]])`
fn random(lua: Lua) -> Result<Returns> {
    let count = lua.top();
    let generator = Generator::push(lua)?;
    let bits = generator.next();
    match bounds(lua, count)? {
        None => lua.give(fraction_of(bits)),
        Some((_, 0)) if count == 1 => lua.give(bits as i64),
        Some((low, high)) => {
            lua.check_argument(low <= high, 1, "interval is empty")?;
            lua.give(low.wrapping_add_unsigned(generator.up_to(high.abs_diff(low), bits)))
        }
    }
}

#[inline(always)]
fn fraction_of(bits: u64) -> f64 {
    (bits >> 11) as f64 / (1u64 << 53) as f64
}

/// As [`bounds`] for a shortcut, which takes only an interval that has 32-bit integers at its ends.
#[inline(always)]
fn usual_bounds(arguments: Arguments) -> Option<Option<(i64, i64)>> {
    let bound = |index| Some(i64::from(i32::try_from(arguments.get(index).as_index()?).ok()?));
    let (low, high) = match arguments.count() {
        0 => return Some(None),
        1 => (1, bound(0)?),
        2 => (bound(0)?, bound(1)?),
        _ => return None,
    };
    (low <= high).then_some(Some((low, high)))
}

#[inline(always)]
fn quick_random(arguments: Arguments) -> Option<Value> {
    let (bounds, generator) =
        (usual_bounds(arguments)?, Generator::of(arguments.first_upvalue()?)?);
    let bits = generator.next();
    Some(match bounds {
        None => fraction_of(bits).into(),
        Some((low, high)) => (low + generator.up_to(high.abs_diff(low), bits) as i64).into(),
    })
}

/// `math.randomseed([x [, y]])`
fn randomseed(lua: Lua) -> Result<Returns> {
    let seed = match lua.top() {
        0 => unpredictable_seed(lua),
        _ => [lua.check_integer(1)?, lua.opt_integer(2, 0)?],
    };
    Generator::push(lua)?.seed(seed);
    seed.into_iter().for_each(|half| lua.push(half));
    Ok(Returns(2))
}

#[inline(always)]
fn c_fraction() -> f64 {
    const GREATEST: i64 = sys::CONVENTIONS.greatest_random;
    // Versions before 5.3 scale the bits a little differently.
    if before(Lua53) {
        (math::random() % GREATEST) as f64 / GREATEST as f64
    } else {
        math::random() as f64 / (GREATEST + 1) as f64
    }
}

/// The choice that `fraction` makes from `low` to `high`.
#[inline(always)]
fn scaled(fraction: f64, low: i64, high: i64) -> Value {
    let offset = fraction * (high.abs_diff(low) as f64 + 1.0);
    if DIALECT.has_integers {
        low.wrapping_add(offset as i64).into()
    } else {
        (number::floor(offset) + low as f64).into()
    }
}

/// `math.random([m [, n]])`, on the generator that the process shares.
fn c_random(lua: Lua) -> Result<Returns> {
    let fraction = c_fraction();
    // 5.2 does not cut the bounds to integers.
    if let (Lua52, count @ (1 | 2)) = (DIALECT.version, lua.top()) {
        let low = if count == 1 { 1.0 } else { lua.check_float(1)? };
        let high = lua.check_float(count)?;
        lua.check_argument(low <= high, count, "interval is empty")?;
        return lua.give(
            number::floor(fraction * if count == 1 { high } else { high - low + 1.0 }) + low,
        );
    }
    let Some((low, high)) = bounds(lua, lua.top())? else { return lua.give(fraction) };
    let culprit = if DIALECT.has_integers { 1 } else { lua.top() };
    lua.check_argument(low <= high, culprit, "interval is empty")?;
    lua.check_argument(
        !DIALECT.has_integers || high.checked_sub(low).is_some(),
        1,
        "interval too large",
    )?;
    lua.give(scaled(fraction, low, high))
}

#[inline(always)]
fn quick_c_random(arguments: Arguments) -> Option<Value> {
    let (bounds, fraction) = (usual_bounds(arguments)?, c_fraction());
    Some(bounds.map_or(fraction.into(), |(low, high)| scaled(fraction, low, high)))
}

/// `math.randomseed(x)`, on the generator that the process shares.
fn c_randomseed(lua: Lua) -> Result<Returns> {
    let rounds = since(Lua52) && before(Lua53);
    math::seed_random(if rounds {
        lua.check_unsigned(1)?
    } else {
        math::truncate(lua.check_float(1)?) as u32
    });
    // Since 5.2 the first number after a seed is discarded.
    if since(Lua52) {
        math::random();
    }
    Ok(Returns(0))
}
