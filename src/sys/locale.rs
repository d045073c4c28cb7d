//! The C locale: the decimal point, the order of strings and the classes of characters.
//!
//! Hosts change the locale without telling Lua, so nothing here is remembered between calls.

use core::cmp::Ordering;
use core::ffi::{CStr, c_int};

use super::LentText;
pub use super::system::{CaseMap, Classes, collates_by_bytes, decimal_point};

/// Orders two strings as `strcoll` does, taking the parts between zero bytes in turn.
///
/// # Safety
/// Each slice is followed by a zero byte of the same allocation, as a Lua string's bytes are.
pub unsafe fn compare(left: &[u8], right: &[u8]) -> Ordering {
    let (mut left_start, mut right_start) = (0, 0);
    loop {
        // SAFETY: neither start is past the zero that ends its string.
        unsafe {
            let left_part = left.as_ptr().add(left_start).cast();
            let right_part = right.as_ptr().add(right_start).cast();
            let order = libc::strcoll(left_part, right_part);
            if order != 0 {
                return order.cmp(&0);
            }
            left_start += CStr::from_ptr(left_part).count_bytes() + 1;
            right_start += CStr::from_ptr(right_part).count_bytes() + 1;
        }
        let (left_goes_on, right_goes_on) = (left_start <= left.len(), right_start <= right.len());
        if !(left_goes_on && right_goes_on) {
            return left_goes_on.cmp(&right_goes_on);
        }
    }
}

#[derive(Clone, Copy)]
#[repr(i32)]
pub enum Category {
    All = libc::LC_ALL,
    Collation = libc::LC_COLLATE,
    Characters = libc::LC_CTYPE,
    Money = libc::LC_MONETARY,
    Numbers = libc::LC_NUMERIC,
    Time = libc::LC_TIME,
}

/// Sets the process's locale, or with no `name` only asks. Gives its name.
pub fn set(category: Category, name: Option<&CStr>) -> Option<LentText> {
    let name = name.map_or(core::ptr::null(), CStr::as_ptr);
    // SAFETY: `setlocale` takes and gives a string or null.
    unsafe { LentText::new(libc::setlocale(category as c_int, name)) }
}

/// Bits for the classes of <ctype.h>. They are glibc's, so that its table serves as it is.
pub mod class {
    const fn bit(index: u32) -> u16 {
        u16::from_be(1 << index)
    }

    pub const UPPER: u16 = bit(0);
    pub const LOWER: u16 = bit(1);
    pub const LETTER: u16 = bit(2);
    pub const DIGIT: u16 = bit(3);
    pub const HEX_DIGIT: u16 = bit(4);
    pub const SPACE: u16 = bit(5);
    pub const VISIBLE: u16 = bit(7);
    pub const CONTROL: u16 = bit(9);
    pub const PUNCTUATION: u16 = bit(10);
    pub const ALPHANUMERIC: u16 = bit(11);
}
