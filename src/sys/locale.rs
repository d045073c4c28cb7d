//! The C locale: the decimal point, the order of strings and the classes of characters.
//!
//! Hosts change the locale without telling Lua, so nothing here is remembered between calls.

use core::cmp::Ordering;
use core::ffi::{CStr, c_int};

use super::LentText;

/// The first byte of the locale's decimal point.
#[inline]
pub fn decimal_point() -> u8 {
    // SAFETY: `nl_langinfo` always gives a string, so at least its final zero is readable.
    unsafe { *libc::nl_langinfo(libc::RADIXCHAR).cast::<u8>() }
}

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

/// Whether [`compare`] orders strings by their bytes.
pub fn collates_by_bytes() -> bool {
    /// `NL_LOCALE_NAME(LC_COLLATE)`, which unlike `setlocale` sees a thread's own locale.
    const COLLATION_NAME: libc::nl_item = libc::LC_COLLATE << 16 | 0xFFFF;
    // SAFETY: `nl_langinfo` always gives a string.
    unsafe { CStr::from_ptr(libc::nl_langinfo(COLLATION_NAME)) == c"C" }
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

// The tables behind the macros of glibc's <ctype.h>. Each has an entry for every byte, and those
// that `setlocale` loads are never unloaded.
unsafe extern "C" {
    safe fn __ctype_b_loc() -> *const *const [u16; 256];
    safe fn __ctype_tolower_loc() -> *const *const [i32; 256];
    safe fn __ctype_toupper_loc() -> *const *const [i32; 256];
}

/// Bits for the classes of <ctype.h>.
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

/// The classes of each byte in the current locale.
#[derive(Clone, Copy)]
pub struct Classes(&'static [u16; 256]);

impl Classes {
    #[inline]
    pub fn current() -> Self {
        // SAFETY: see the declaration of the tables.
        Self(unsafe { &**__ctype_b_loc() })
    }

    /// The [`class`] bits of `byte`.
    #[inline]
    pub fn of(self, byte: u8) -> u16 {
        self.0[usize::from(byte)]
    }
}

/// A change of case in the current locale.
#[derive(Clone, Copy)]
pub struct CaseMap(&'static [i32; 256]);

impl CaseMap {
    pub fn to_lower() -> Self {
        // SAFETY: see the declaration of the tables.
        Self(unsafe { &**__ctype_tolower_loc() })
    }

    pub fn to_upper() -> Self {
        // SAFETY: see the declaration of the tables.
        Self(unsafe { &**__ctype_toupper_loc() })
    }

    #[inline]
    pub fn apply(self, byte: u8) -> u8 {
        self.0[usize::from(byte)] as u8
    }
}
