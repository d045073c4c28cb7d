//! What differs between Lua versions in numbers and in the standard libraries.

pub struct Library {
    pub float_modulo: FloatModulo,
    /// A string converts to a number as `strtod` reads it: `inf` and `nan` are numerals, and a
    /// zero byte ends the text.
    pub converts_like_strtod: bool,
    pub patterns: Patterns,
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

pub struct Patterns {
    /// A zero byte ends a pattern.
    pub end_at_zero: bool,
    /// `%g` is a class.
    pub has_visible_class: bool,
    /// Errors say which capture or argument is at fault.
    pub has_detailed_errors: bool,
    /// How many captures and repetitions make a pattern too complex.
    pub max_depth: u16,
}

pub const LUA_5_4: Library = Library {
    float_modulo: FloatModulo::BySigns,
    converts_like_strtod: false,
    patterns: Patterns {
        end_at_zero: false,
        has_visible_class: true,
        has_detailed_errors: true,
        max_depth: 200,
    },
};

pub const LUA_5_3: Library = Library { float_modulo: FloatModulo::ByProduct, ..LUA_5_4 };

pub const LUA_5_1: Library = Library {
    float_modulo: FloatModulo::ByFloor,
    converts_like_strtod: true,
    patterns: Patterns {
        end_at_zero: true,
        has_visible_class: false,
        has_detailed_errors: false,
        max_depth: 1000,
    },
};
