//! Classes and cases of characters, by the functions of standard C. All locales agree on ASCII, so only
//! the other bytes cost a call.

use core::ffi::c_int;

use crate::sys::locale::class;

type Test = unsafe extern "C" fn(c_int) -> c_int;

/// Lists each class once, for a table of ASCII and for the tests of other bytes.
macro_rules! classes {
    ($($class:ident: $method:ident, $function:ident;)*) => {
        const TESTS: &[(u16, Test)] = &[$((class::$class, libc::$function)),*];

        const fn classes_in_ascii(byte: u8) -> u16 {
            // Rust does not count the vertical tab as space.
            (if byte == 0x0b { class::SPACE } else { 0 })
                $(| if byte.$method() { class::$class } else { 0 })*
        }
    };
}

classes! {
    UPPER: is_ascii_uppercase, isupper;
    LOWER: is_ascii_lowercase, islower;
    LETTER: is_ascii_alphabetic, isalpha;
    DIGIT: is_ascii_digit, isdigit;
    HEX_DIGIT: is_ascii_hexdigit, isxdigit;
    SPACE: is_ascii_whitespace, isspace;
    VISIBLE: is_ascii_graphic, isgraph;
    CONTROL: is_ascii_control, iscntrl;
    PUNCTUATION: is_ascii_punctuation, ispunct;
    ALPHANUMERIC: is_ascii_alphanumeric, isalnum;
}

static ASCII: [u16; 128] = {
    let (mut table, mut byte) = ([0; _], 0);
    while byte < table.len() {
        table[byte] = classes_in_ascii(byte as u8);
        byte += 1;
    }
    table
};

/// The classes of each byte in the current locale.
#[derive(Clone, Copy)]
pub struct Classes;

impl Classes {
    #[inline]
    pub fn current() -> Self {
        Self
    }

    /// Which of the [classes](class) in `wanted` have `byte`.
    #[inline]
    pub fn among(self, wanted: u16, byte: u8) -> u16 {
        ASCII.get(usize::from(byte)).map_or_else(|| ask_locale(wanted, byte), |own| own & wanted)
    }
}

#[inline(never)]
fn ask_locale(wanted: u16, byte: u8) -> u16 {
    // SAFETY: each test takes any value of a byte.
    let holds =
        |&&(class, test): &&(u16, Test)| wanted & class != 0 && unsafe { test(byte.into()) } != 0;
    TESTS.iter().filter(holds).map(|(class, _)| class).sum()
}

/// A change of case in the current locale.
#[derive(Clone, Copy)]
pub struct CaseMap {
    is_to_upper: bool,
}

impl CaseMap {
    pub fn to_lower() -> Self {
        Self { is_to_upper: false }
    }

    pub fn to_upper() -> Self {
        Self { is_to_upper: true }
    }

    #[inline]
    pub fn apply(self, byte: u8) -> u8 {
        if byte.is_ascii() {
            return if self.is_to_upper {
                byte.to_ascii_uppercase()
            } else {
                byte.to_ascii_lowercase()
            };
        }
        let convert = if self.is_to_upper { libc::toupper } else { libc::tolower };
        // SAFETY: both take any value of a byte.
        unsafe { convert(byte.into()) as u8 }
    }
}
