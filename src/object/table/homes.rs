//! Which node is the home of a key.
//!
//! In a small part it is the reference's, so that a traversal has the same order. The size of such a
//! part bounds its chains. In a large part the [layout](super::layout) decides. A string whose own hash
//! is seeded has the same home in every kind of part.

use super::{Key, Node, Nodes};
use crate::dialect::tables::IntegerHash;
use crate::dialect::{DIALECT, Lua52, Lua53, before};
use crate::object::hash::{SCATTER, mix};
use crate::object::{Gc, LuaString, Tag};

/// The most nodes in a small part.
pub(super) const LARGEST_SMALL_PART: usize = 1024;

/// The number from which the reference takes the home of a float.
#[inline(always)]
fn float_hash(float: f64) -> u32 {
    // Old versions add its two halves, and later ones combine its fraction and its exponent.
    let sum_of_halves =
        |float: f64| (float.to_bits() as u32).wrapping_add((float.to_bits() >> 32) as u32);
    if before(Lua52) {
        return sum_of_halves(float);
    }
    if before(Lua53) {
        return sum_of_halves(float + 1.0).cast_signed().checked_abs().unwrap_or(0) as u32;
    }
    if float.is_infinite() {
        return 0;
    }
    let (fraction, exponent) = crate::sys::math::frexp(float);
    let sum = ((fraction * f64::from(1u32 << 31)) as i32).wrapping_add(exponent);
    (if sum < 0 { !sum } else { sum }) as u32
}

impl<'table> Nodes<'table> {
    /// The node for a hash whose low bits alone would collide too often.
    #[inline(always)]
    fn at_remainder(self, hash: u32) -> &'table Node {
        self.at(hash % (self.mask | 1))
    }

    #[inline(always)]
    pub(super) fn integer_home(self, key: i64) -> &'table Node {
        let bits = key as u64;
        if let Some(layout) = self.layout() {
            return self.at(layout.integers.position(bits));
        }
        match (DIALECT.tables.integer_hash, u32::try_from(bits)) {
            (IntegerHash::Remainder, Ok(small)) => self.at_remainder(small),
            (IntegerHash::Remainder, Err(_)) => self.at((bits % u64::from(self.mask | 1)) as u32),
            (IntegerHash::LowBits, _) => self.at(bits as u32),
            (IntegerHash::AsFloat, _) => self.at_remainder(float_hash(key as f64)),
        }
    }

    /// The home of a string if the part does not take it from the string's own hash.
    #[inline(always)]
    pub(super) fn scattered_home(self, key: Gc<LuaString>) -> Option<&'table Node> {
        // Where the hash is fixed, equal strings have one address.
        const { assert!(DIALECT.tables.interns_long_strings || !DIALECT.tables.has_fixed_string_hash) };
        let is_scattered = DIALECT.tables.has_fixed_string_hash && self.is_scattered();
        let layout = self.layout().filter(|_| is_scattered)?;
        Some(self.at(layout.addresses.position(key.as_raw().addr().get() as u64)))
    }

    #[inline(always)]
    pub(super) fn home(self, key: Key) -> &'table Node {
        if let Some(string) = key.0.as_short_string() {
            match self.scattered_home(string) {
                Some(home) => home,
                None => self.at(string.short_key_hash()),
            }
        } else if let Some(integer) = key.as_integer() {
            self.integer_home(integer)
        } else if key.0.tag() >= Tag::Table {
            self.home_by_address(key)
        } else if let Some(layout) = self.layout()
            && let Some(float) = key.0.as_float()
            && !key.is_negative_zero()
        {
            self.at(layout.float_position(float))
        } else {
            self.home_of_rarer(key)
        }
    }

    #[inline(always)]
    fn home_by_address(self, key: Key) -> &'table Node {
        let bits = key.0.payload();
        self.at(match self.layout() {
            Some(layout) => layout.addresses.position(bits),
            None => mix(bits, SCATTER) as u32,
        })
    }

    /// The home of a key that was made [by identity](Key::by_identity).
    #[inline(always)]
    pub(super) fn identity_home(self, key: Key) -> &'table Node {
        if key.0.tag() <= Tag::True {
            self.at((key.0.tag() == Tag::True).into())
        } else {
            self.home_by_address(key)
        }
    }

    #[inline(never)]
    fn home_of_rarer(self, key: Key) -> &'table Node {
        if let Some(string) = key.0.as_string() {
            return self.scattered_home(string).unwrap_or_else(|| self.at(string.key_hash()));
        }
        match (key.0.tag(), key.0.as_float()) {
            _ if key.is_negative_zero() => self.integer_home(0),
            (_, Some(float)) => self.at_remainder(float_hash(float)),
            _ => self.identity_home(key),
        }
    }
}
