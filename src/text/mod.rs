//! Messages made of pieces.
//!
//! Lua's messages quote users' bytes, which need not be UTF-8, so `core::fmt` does not fit. A
//! message is a tuple instead: `("bad argument #", 2, " to '", name, "'")`. No piece is ever
//! read as a format.

#![forbid(unsafe_code)]

mod positions;

use core::ffi::CStr;

pub use positions::{absolute_position, between_positions};

/// Something that can be written as bytes. Writing it twice gives the same bytes.
pub trait Message {
    /// Gives the text to `out`, piece by piece.
    fn write(&self, out: &mut dyn FnMut(&[u8]));

    /// The number of bytes that [`Message::write`] gives.
    fn length(&self) -> usize {
        let mut length = 0;
        self.write(&mut |piece| length += piece.len());
        length
    }
}

impl Message for [u8] {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        out(self);
    }
}

impl<const N: usize> Message for [u8; N] {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        out(self);
    }
}

impl Message for str {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        out(self.as_bytes());
    }
}

impl Message for CStr {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        out(self.to_bytes());
    }
}

impl<T: Message + ?Sized> Message for &T {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        (**self).write(out);
    }
}

impl<T: Message> Message for Option<T> {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        if let Some(message) = self {
            message.write(out);
        }
    }
}

/// The decimal digits of an integer, with its sign.
pub struct Decimal {
    digits: [u8; 20],
    start: usize,
}

impl Decimal {
    #[inline]
    pub fn of(value: i64) -> Self {
        let mut digits = [b'-'; 20];
        let mut rest = value.unsigned_abs();
        let mut start = digits.len();
        for digit in digits.iter_mut().rev() {
            *digit = b'0' + (rest % 10) as u8;
            rest /= 10;
            start -= 1;
            if rest == 0 {
                break;
            }
        }
        Self { digits, start: start - usize::from(value < 0) }
    }

    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.digits[self.start..]
    }
}

/// A number in base 16, with at least two digits.
pub struct Hexadecimal(pub u64);

impl Message for Hexadecimal {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        for place in (0..=(self.0 | 0x10).ilog2() / 4).rev() {
            out(&[b"0123456789abcdef"[(self.0 >> (4 * place) & 15) as usize]]);
        }
    }
}

macro_rules! integers_are_messages {
    ($($integer:ty),*) => {$(
        impl Message for $integer {
            fn write(&self, out: &mut dyn FnMut(&[u8])) {
                out(Decimal::of(*self as i64).as_bytes());
            }
        }
    )*};
}
integers_are_messages!(i32, u32, i64, usize);

macro_rules! tuples_are_messages {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Message, $($rest: Message),*> Message for ($first, $($rest),*) {
            #[allow(non_snake_case)]
            fn write(&self, out: &mut dyn FnMut(&[u8])) {
                let ($first, $($rest),*) = self;
                $first.write(out);
                $($rest.write(out);)*
            }
        }
        tuples_are_messages!($($rest)*);
    };
}
tuples_are_messages!(A B C D E F G H I J);

/// A code point of up to 31 bits, in UTF-8 as it was first defined: with up to six bytes.
pub struct Character(pub u32);

impl Message for Character {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        let code = self.0;
        if code < 0x80 {
            return out(&[code as u8]);
        }
        // Each continuation byte adds six bits, and takes one from the leading byte.
        let continuations = (code.ilog2() as usize - 1).min(29) / 5;
        let mut bytes = [30, 24, 18, 12, 6, 0].map(|shift| 0x80 | (code >> shift) as u8 & 0x3F);
        let bytes = &mut bytes[5 - continuations..];
        bytes[0] |= !(0x7F >> continuations);
        out(bytes);
    }
}

/// `bytes` up to their first zero: what C sees of a Lua string, and what messages quote of it.
pub fn until_zero(bytes: &[u8]) -> &[u8] {
    /// Fewer bytes do not fill a vector register.
    const FEW: usize = 16;
    let is_few = bytes.len() < FEW;
    let zero = if is_few { bytes.iter().position(|&it| it == 0) } else { memchr::memchr(0, bytes) };
    &bytes[..zero.unwrap_or(bytes.len())]
}

/// Room for a [`ShortSource`] and its final zero: `LUA_IDSIZE`.
pub const SHORT_SOURCE_SIZE: usize = 60;

/// A chunk's name as messages show it.
pub struct ShortSource<'a> {
    pub name: &'a [u8],
}

impl Message for ShortSource<'_> {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        self.write_wider(0, out);
    }
}

impl ShortSource<'_> {
    /// Writes the name with room for `extra` more bytes of it.
    #[inline]
    pub fn write_wider(&self, extra: usize, out: &mut dyn FnMut(&[u8])) {
        let room = crate::dialect::DIALECT.source_room;
        // A name may be the whole text of a chunk, and only a path is shown by its end.
        let is_path = self.name.starts_with(b"@");
        let relevant = if is_path { usize::MAX } else { SHORT_SOURCE_SIZE + extra + 1 };
        match until_zero(&self.name[..self.name.len().min(relevant)]) {
            [b'=', given @ ..] => out(&given[..given.len().min(SHORT_SOURCE_SIZE - 1 + extra)]),
            [b'@', path @ ..] if path.len() <= room.whole_path + extra => out(path),
            [b'@', path @ ..] => ("...", &path[path.len() - room.cut_path - extra..]).write(out),
            code => {
                let ends_line = |byte: &u8| room.line_ends.contains(byte);
                let line = code.split(ends_line).next().unwrap_or(code);
                let cut = line.len() < code.len() || line.len() > room.whole_code + extra;
                let shown = &line[..line.len().min(room.cut_code + extra)];
                ("[string \"", shown, cut.then_some("..."), "\"]").write(out);
            }
        }
    }
}
