//! What differs between Lua versions in numbers and in the standard libraries.

pub struct Library {
    pub float_modulo: FloatModulo,
    /// A string converts to a number as `strtod` reads it: `inf` and `nan` are numerals, and a
    /// zero byte ends the text.
    pub converts_like_strtod: bool,
}

/// How `a % b` is computed for floats. The rules differ for huge, tiny and infinite operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FloatModulo {
    /// `fmod`, moved by `b` when the two differ in sign.
    BySigns,
    /// `fmod`, moved by `b` when their product is negative.
    ByProduct,
    /// `a - floor(a / b) * b`.
    ByFloor,
}

pub const LUA_5_4: Library =
    Library { float_modulo: FloatModulo::BySigns, converts_like_strtod: false };

pub const LUA_5_3: Library = Library { float_modulo: FloatModulo::ByProduct, ..LUA_5_4 };

pub const LUA_5_1: Library =
    Library { float_modulo: FloatModulo::ByFloor, converts_like_strtod: true };
