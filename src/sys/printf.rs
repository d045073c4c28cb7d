//! `printf` conversions as data, so that no text of a user's is ever a C format.

use core::ffi::c_int;

/// What stands between `%` and the conversion's letter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    /// `-`
    pub left_aligned: bool,
    /// `+`
    pub plus_sign: bool,
    /// A space.
    pub space_for_sign: bool,
    /// `#`
    pub alternate: bool,
    /// `0`
    pub zero_padded: bool,
    pub width: u8,
    pub precision: Option<u8>,
}

/// The conversions that take a `double`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Notation {
    Hexadecimal = b'a',
    Exponent = b'e',
    Fixed = b'f',
    General = b'g',
}

/// Formats `value` with `snprintf`, and gives the length of the text. Text that does not fit in
/// `out` with a final zero is cut.
pub fn float(out: &mut [u8], value: f64, layout: Layout, notation: Notation, upper: bool) -> usize {
    let flags = [
        (layout.left_aligned, b'-'),
        (layout.plus_sign, b'+'),
        (layout.space_for_sign, b' '),
        (layout.alternate, b'#'),
        (layout.zero_padded, b'0'),
    ];
    let letter = if upper { (notation as u8).to_ascii_uppercase() } else { notation as u8 };
    let flags = flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag));
    let mut format = [0; 12];
    format[0] = b'%';
    for (slot, byte) in format[1..].iter_mut().zip(flags.chain([b'*', b'.', b'*', letter])) {
        *slot = byte;
    }
    let width = c_int::from(layout.width);
    let precision = layout.precision.map_or(-1, c_int::from);
    // SAFETY: the format ends in a zero and takes two `int`s and a `double`; the size is `out`'s.
    let length = unsafe {
        let format = format.as_ptr().cast();
        libc::snprintf(out.as_mut_ptr().cast(), out.len(), format, width, precision, value)
    };
    usize::try_from(length).unwrap_or(0).min(out.len().saturating_sub(1))
}

/// The C library's reading of a numeral, to check ours against.
#[cfg(test)]
pub fn strtod(text: &str) -> f64 {
    let text = std::ffi::CString::new(text).unwrap();
    // SAFETY: `text` is a C string.
    unsafe { libc::strtod(text.as_ptr(), core::ptr::null_mut()) }
}
