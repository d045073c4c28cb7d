//! The C locale: the decimal point, the order of strings and the classes of characters.
//!
//! Hosts change the locale behind Lua's back, so nothing here is remembered between calls.

use core::cmp::Ordering;
use core::ffi::CStr;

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
