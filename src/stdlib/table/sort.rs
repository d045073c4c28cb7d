//! `table.sort`.
//!
//! Programs record where ties end up, and get away with faulty comparators on short lists. So this
//! is a quicksort that makes the same comparisons as the reference's: the median of the first,
//! middle and last elements is the pivot, and two scans meet around it.
//!
//! Some inputs make that quicksort take quadratic time, because split after split sets almost
//! nothing aside. After one such *wasted* split, the candidates for the pivot come from the inside
//! of a range and not from its ends, which is enough for the patterns of everyday data. A range
//! that has had log n of them is finished by heapsort. So no input, and no comparator that adapts
//! to the pivots, takes more than O(n log n) comparisons, and the result is the same in every run.
//!
//! Where there is no comparator and ties cannot be told apart, any algorithm gives the same result,
//! so `core`'s much quicker sort takes over.

use super::sequence::{Access, Sequence};
use crate::api::{Error, Lua, Result, Returns, Type, Value, Wanted};
use crate::dialect::{Lua52, Lua53, before, since};

/// The slot that anchors the pivot.
const PIVOT: i32 = 3;
/// A split is wasted if its shorter side has less than one in this many of the elements. The
/// reference turns to random pivots at milder splits than that, so there is no order left to be
/// matched.
const WASTEFUL_RATIO: i64 = 300;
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
    let strategy = Strategy {
        wasted_splits_left: length.max(1).ilog2() as u8,
        avoids_ends: false,
        may_hand_over: comparator.is_nil(),
    };
    Sorter { lua, list, comparator }.sort(1, length, strategy)?;
    Ok(Returns(0))
}

struct Sorter {
    lua: Lua,
    list: Sequence,
    /// Nil for the order of `<`.
    comparator: Value,
}

/// How a range is to be sorted. Each half of a split inherits it.
#[derive(Clone, Copy)]
struct Strategy {
    wasted_splits_left: u8,
    /// A split has been wasted, so the elements at the ends are poor candidates for the pivot.
    avoids_ends: bool,
    /// It is cleared once `core` has refused a range, so that the parts are not examined again.
    may_hand_over: bool,
}

impl Sorter {
    /// Sorts the elements from `low` to `high`. Recursion takes the shorter side, so it is shallow.
    fn sort(&mut self, mut low: i64, mut high: i64, mut strategy: Strategy) -> Result<()> {
        while low < high {
            if strategy.may_hand_over && high - low < self.longest_handed_over(low) {
                if self.hand_over(low, high) {
                    return self.lua.check_interrupt();
                }
                strategy.may_hand_over = false;
            }
            if strategy.avoids_ends {
                self.replace_ends(low, high)?;
            }
            self.order(low, high)?;
            if high - low == 1 {
                break;
            }
            let middle = (low + high) / 2;
            if !self.order(low, middle)? {
                self.order(middle, high)?;
            }
            if high - low == 2 {
                break;
            }
            let split = self.partition(low, middle, high)?;
            // In 5.1 an invalid order can put the split just outside the range.
            let shorter = (split - low).min(high - split).max(0);
            if shorter < (high - low) / WASTEFUL_RATIO {
                let Some(fewer) = strategy.wasted_splits_left.checked_sub(1) else {
                    return self.heapsort(low, high);
                };
                (strategy.wasted_splits_left, strategy.avoids_ends) = (fewer, true);
            }
            if split - low < high - split {
                self.sort(low, split - 1, strategy)?;
                low = split + 1;
            } else {
                self.sort(split + 1, high, strategy)?;
                high = split - 1;
            }
        }
        Ok(())
    }

    /// Swaps the ends of a range with the elements a quarter of the way in.
    #[inline(never)]
    fn replace_ends(&self, low: i64, high: i64) -> Result<()> {
        let quarter = (high - low) / 4;
        self.list.swap(low, low + quarter)?;
        self.list.swap(high, high - quarter)
    }

    /// Sorts the elements from `low` to `high` as a heap that has its greatest element at `low`.
    #[cold]
    #[inline(never)]
    fn heapsort(&self, low: i64, high: i64) -> Result<()> {
        for parent in (low..=(low + high) / 2).rev() {
            self.sift_down(low, parent, high)?;
        }
        for last in (low..high).rev() {
            self.list.swap(low, last + 1)?;
            self.sift_down(low, low, last)?;
        }
        Ok(())
    }

    /// Moves the element at `parent` down the heap from `root` to `last`, until no child is
    /// greater.
    fn sift_down(&self, root: i64, mut parent: i64, last: i64) -> Result<()> {
        loop {
            let mut child = root + 2 * (parent - root) + 1;
            if child < last && self.precedes(child, self.take_as_pivot(child + 1)?)? {
                child += 1;
            }
            if child > last || !self.order(child, parent)? {
                return Ok(());
            }
            parent = child;
        }
    }

    #[inline(never)]
    fn longest_handed_over(&mut self, low: i64) -> i64 {
        let first =
            self.list.in_array(low, 1).and_then(|(array, range)| array.values(range).next());
        let has_numbers = first.is_some_and(|value| value.as_number().is_some());
        if has_numbers { MOST_NUMBERS_HANDED_OVER } else { MOST_STRINGS_HANDED_OVER }
    }

    /// Has `core` sort the range if its values allow that, and says whether they did.
    #[inline(never)]
    fn hand_over(&mut self, low: i64, high: i64) -> bool {
        self.list
            .in_array(low, high - low + 1)
            .is_some_and(|(array, range)| array.sort_alike(range))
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
    /// It is not inlined, so that its locals are not on the stack at each level of the recursion.
    #[inline(never)]
    fn partition(&self, low: i64, middle: i64, high: i64) -> Result<i64> {
        let pivot = self.take_as_pivot(middle)?;
        self.list.swap(middle, high - 1)?;
        // A scan that does not stop shows that the order is invalid. Versions before 5.3 notice
        // that later, and 5.1 only once it has compared an element outside the range.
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

    /// Anchors the element at `index`, so that a comparator cannot have it collected.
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
