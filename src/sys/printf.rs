//! `printf` conversions as data, so that no text of a user's is ever a C format.

use core::ffi::{CStr, c_int};

bitflags::bitflags! {
    /// The flags of a conversion.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u8 {
        const LEFT_ALIGNED = 1;
        const PLUS_SIGN = 1 << 1;
        const SPACE_FOR_SIGN = 1 << 2;
        const ALTERNATE = 1 << 3;
        const ZERO_PADDED = 1 << 4;
    }
}

impl Flags {
    /// The flag that `byte` stands for in a format.
    #[inline]
    pub fn written_as(byte: u8) -> Option<Self> {
        match byte {
            b'-' => Some(Self::LEFT_ALIGNED),
            b'+' => Some(Self::PLUS_SIGN),
            b' ' => Some(Self::SPACE_FOR_SIGN),
            b'#' => Some(Self::ALTERNATE),
            b'0' => Some(Self::ZERO_PADDED),
            _ => None,
        }
    }
}

/// What stands between `%` and the conversion's letter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    pub flags: Flags,
    pub width: u8,
    pub precision: Option<u8>,
}

impl Layout {
    #[inline]
    pub fn has(self, flag: Flags) -> bool {
        self.flags.contains(flag)
    }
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
    let letter = if upper { (notation as u8).to_ascii_uppercase() } else { notation as u8 };
    let is_set = |&byte: &u8| Flags::written_as(byte).is_some_and(|flag| layout.has(flag));
    let flags = b"-+ #0".iter().copied().filter(is_set);
    let mut format = [0; 12];
    format[0] = b'%';
    for (slot, byte) in format[1..].iter_mut().zip(flags.chain([b'*', b'.', b'*', letter])) {
        *slot = byte;
    }
    let width = c_int::from(layout.width);
    let precision = layout.precision.map_or(-1, c_int::from);
    let format = CStr::from_bytes_until_nul(&format).unwrap_or_default();
    // SAFETY: the format takes two `int`s and a `double`.
    let length = unsafe { super::system::format_float(out, format, width, precision, value) };
    usize::try_from(length).unwrap_or(0).min(out.len().saturating_sub(1))
}

/// The C library's reading of a numeral, to check ours against.
#[cfg(test)]
pub fn strtod(text: &str) -> f64 {
    let text = std::ffi::CString::new(text).unwrap();
    // SAFETY: `text` is a C string.
    unsafe { libc::strtod(text.as_ptr(), core::ptr::null_mut()) }
}
