//! `table.sort`.
//!
//! Programs record where ties end up, and get away with faulty comparators on short lists. So this
//! is a quicksort that makes the same comparisons as the reference's: the median of the first,
//! middle and last elements is the pivot, and two scans meet around it.
//!
//! Where no comparator watches and ties cannot be told apart, any algorithm gives the same
//! result, and `core`'s much quicker one takes over.

use core::num::NonZeroU32;

use super::sequence::{Access, Sequence};
use crate::api::{Error, Lua, Result, Returns, Type, Value, Wanted};
use crate::dialect::{Lua52, Lua53, before, since};
use crate::sys;

/// The slot that anchors the pivot.
const PIVOT: i32 = 3;
/// Shorter ranges always take their middle element as a candidate for the pivot.
const LEAST_RANDOMIZED: i64 = 100;
/// A split is suspect when one side is this many times the other.
const IMBALANCE: i64 = 128;
/// The longest ranges of numbers and of strings handed to `core`, which cannot be interrupted.
const MOST_NUMBERS_HANDED_OVER: i64 = 1 << 20;
const MOST_STRINGS_HANDED_OVER: i64 = 1 << 18;

/// `table.sort(list [, comp])`
pub fn sort(lua: Lua) -> Result<Returns> {
    let list = Sequence::check(lua, 1, Access::ALL)?;
    let length = list.length()?;
    // Before 5.3 the comparator is checked even if it will not be called.
    if length <= 1 && since(Lua53) {
        return Ok(Returns(0));
    }
    lua.check_argument(length < i32::MAX.into(), 1, "array too big")?;
    let comparator =
        if lua.get(2).is_nil() { Value::NIL } else { lua.check_type(2, Type::Function)? };
    lua.truncate(PIVOT);
    Sorter { lua, list, comparator, randomness: None }.sort(1, length, comparator.is_nil())?;
    Ok(Returns(0))
}

struct Sorter {
    lua: Lua,
    list: Sequence,
    /// Nil for the order of `<`.
    comparator: Value,
    /// Set after a lopsided split, so that no fixed input takes quadratic time.
    randomness: Option<NonZeroU32>,
}

impl Sorter {
    /// Sorts the elements from `low` to `high`. Recursion takes the shorter side, so it is shallow.
    fn sort(&mut self, mut low: i64, mut high: i64, mut may_hand_over: bool) -> Result<()> {
        while low < high {
            if may_hand_over && high - low < self.longest_handed_over(low) {
                if self.hand_over(low, high) {
                    return self.lua.check_interrupt();
                }
                may_hand_over = false;
            }
            self.order(low, high)?;
            if high - low == 1 {
                break;
            }
            let middle = self.middle(low, high);
            if !self.order(low, middle)? {
                self.order(middle, high)?;
            }
            if high - low == 2 {
                break;
            }
            let split = self.partition(low, middle, high)?;
            let shorter = (split - low).min(high - split);
            if split - low < high - split {
                self.sort(low, split - 1, may_hand_over)?;
                low = split + 1;
            } else {
                self.sort(split + 1, high, may_hand_over)?;
                high = split - 1;
            }
            if (high - low) / IMBALANCE > shorter {
                let earlier = self.randomness.map_or(0, NonZeroU32::get);
                self.randomness = NonZeroU32::new(sys::random_seed(earlier as usize) as u32);
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn longest_handed_over(&mut self, low: i64) -> i64 {
        let first =
            self.list.in_array(low, 1).and_then(|(array, range)| array.values(range).next());
        let has_numbers = first.is_some_and(|value| value.as_number().is_some());
        if has_numbers { MOST_NUMBERS_HANDED_OVER } else { MOST_STRINGS_HANDED_OVER }
    }

    #[inline(never)]
    fn hand_over(&mut self, low: i64, high: i64) -> bool {
        self.list
            .in_array(low, high - low + 1)
            .is_some_and(|(array, range)| array.sort_alike(range))
    }

    fn middle(&self, low: i64, high: i64) -> i64 {
        match self.randomness {
            Some(bits) if high - low >= LEAST_RANDOMIZED => {
                let quarter = (high - low) / 4;
                low + quarter + i64::from(bits.get()) % (2 * quarter)
            }
            _ => (low + high) / 2,
        }
    }

    /// Swaps two elements if the second is the lesser, and says whether it was.
    fn order(&self, first: i64, second: i64) -> Result<bool> {
        let earlier = self.take_as_pivot(first)?;
        let is_reversed = self.precedes(second, earlier)?;
        if is_reversed {
            self.list.swap(first, second)?;
        }
        Ok(is_reversed)
    }

    /// Splits the range around the element at `middle`, and gives that element's final place. The
    /// elements at `low` and `high` are on their sides already, and stop the scans.
    /// Inlined, it would swell each level of the recursion.
    #[inline(never)]
    fn partition(&self, low: i64, middle: i64, high: i64) -> Result<i64> {
        let pivot = self.take_as_pivot(middle)?;
        self.list.swap(middle, high - 1)?;
        // A scan that does not stop shows that the order is invalid. Versions before 5.3 notice that
        // later, and 5.1 only once it has compared an element outside the range.
        let overrun = i64::from(before(Lua52));
        let too_far_right = if since(Lua53) { high - 1 } else { high + overrun };
        let too_far_left = |left: i64| if since(Lua53) { left - 1 } else { low - overrun };
        let (mut left, mut right) = (low, high - 1);
        loop {
            left += 1;
            while self.precedes(left, pivot)? {
                if left >= too_far_right {
                    return Err(self.invalid_order());
                }
                left += 1;
            }
            right -= 1;
            while self.follows(right, pivot)? {
                if right <= too_far_left(left) {
                    return Err(self.invalid_order());
                }
                right -= 1;
            }
            if right < left {
                self.list.swap(high - 1, left)?;
                return Ok(left);
            }
            self.list.swap(left, right)?;
        }
    }

    fn take_as_pivot(&self, index: i64) -> Result<Value> {
        self.list.push(index).inspect(|_| self.lua.replace(PIVOT))
    }

    /// Whether the element at `index` is less than `pivot`.
    #[inline(always)]
    fn precedes(&self, index: i64, pivot: Value) -> Result<bool> {
        self.lua.push(self.comparator);
        self.list.push(index)?;
        self.lua.push(pivot);
        self.compare_pushed()
    }

    /// Whether `pivot` is less than the element at `index`.
    #[inline(always)]
    fn follows(&self, index: i64, pivot: Value) -> Result<bool> {
        self.lua.push(self.comparator);
        self.lua.push(pivot);
        self.list.push(index)?;
        self.compare_pushed()
    }

    /// Pops the comparator, or nil, and two values, and says whether the first is the lesser.
    #[inline(always)]
    fn compare_pushed(&self) -> Result<bool> {
        let mut lua = self.lua;
        lua.check_interrupt()?;
        if self.comparator.is_nil() {
            return lua.less_than(lua.get(-2), lua.get(-1)).inspect(|_| lua.discard(3));
        }
        lua.call(2, Wanted::exactly(1))?;
        Ok(lua.pop().is_truthy())
    }

    #[cold]
    fn invalid_order(&self) -> Error {
        self.lua.error("invalid order function for sorting")
    }
}
