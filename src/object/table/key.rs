//! Values in the form in which tables keep them as keys.

use crate::dialect::DIALECT;
use crate::number;
use crate::object::{Gc, LuaString, Tag, Value};

/// A value fit to be a key: not nil or NaN, and an integer if it is a whole number. The exception is
/// -0, in a dialect that keeps it.
#[derive(Clone, Copy)]
pub struct Key(pub(super) Value);

/// The payload of -0.
pub(super) const NEGATIVE_ZERO: u64 = (-0.0f64).to_bits();

impl Key {
    #[inline]
    pub fn new(value: Value) -> Option<Self> {
        match value.as_float() {
            Some(float) if float.is_nan() => None,
            Some(_) if Self(value).is_negative_zero() => Some(Self(value)),
            Some(float) => Some(number::float_to_integer(float).map_or(Self(value), Self::integer)),
            None => value.present().map(Self),
        }
    }

    #[inline(always)]
    pub fn integer(integer: i64) -> Self {
        Self(Value::exact_integer(integer))
    }

    #[inline(always)]
    pub fn string(string: Gc<LuaString>) -> Self {
        Self(string.into())
    }

    /// The key for a value that equals only itself: any but nil, a number or a string.
    #[inline(always)]
    pub fn by_identity(value: Value) -> Option<Self> {
        use Tag::{Builtin, CFunction, False, LightUserdata, True};
        let is_scalar = matches!(value.tag(), False | True | LightUserdata | CFunction | Builtin);
        (value.tag() >= Tag::Table || is_scalar).then_some(Self(value))
    }

    #[inline(always)]
    pub fn as_integer(self) -> Option<i64> {
        (self.0.tag() == Tag::Integer).then_some(self.0.payload() as i64)
    }

    #[inline(always)]
    pub(super) fn is_negative_zero(self) -> bool {
        DIALECT.tables.keeps_negative_zero
            && self.0.tag() == Tag::Float
            && self.0.payload() == NEGATIVE_ZERO
    }

    /// The key as scripts see it.
    #[inline(always)]
    pub fn value(self) -> Value {
        self.as_integer().map_or(self.0, Value::from)
    }
}
