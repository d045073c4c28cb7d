//! The Lua versions in order, for quirks that belong to a version and to no feature.

use super::DIALECT;

/// A version of the language. Later ones compare as greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u16)]
pub enum Version {
    Lua51 = 501,
    Lua52 = 502,
    Lua53 = 503,
    Lua54 = 504,
    Lua55 = 505,
}

impl Version {
    /// The value of `LUA_VERSION_NUM`.
    pub const fn number(self) -> u16 {
        self as u16
    }
}

/// Whether this build is of `version` or a later one.
#[inline(always)]
pub const fn since(version: Version) -> bool {
    DIALECT.version.number() >= version.number()
}

/// Whether this build is of a version older than `version`.
#[inline(always)]
pub const fn before(version: Version) -> bool {
    !since(version)
}
