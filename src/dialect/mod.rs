//! What differs between Lua versions.
//!
//! A feature or a setting is a field of the constant [`DIALECT`], and each field means one thing. A
//! quirk that belongs to no feature, such as the wording of one message, is a test of the version
//! with [`since`] or [`before`] at the place where it matters. Both are tested with a plain `if`,
//! so every arm is type-checked in every build and the dead ones fold away.

pub mod command;
pub mod library;
pub mod pacing;
pub mod runtime;
pub mod syntax;
pub mod tables;
mod version;

pub use version::Version::{self, Lua51, Lua52, Lua53, Lua54, Lua55};
pub use version::{before, since};

/// The behaviour of one Lua version, as Debian builds it, or else as its makers do.
pub struct Dialect {
    /// The value of `_VERSION`.
    pub name: &'static str,
    /// The release whose behaviour we match.
    pub release: &'static str,
    pub version: Version,
    /// Numbers have an integer subtype. Without it every number is a float.
    pub has_integers: bool,
    /// Functions, threads and userdata carry an environment table, and there is no `_ENV`.
    pub has_environments: bool,
    pub source_room: SourceRoom,
    pub syntax: syntax::Syntax,
    pub library: library::Library,
    pub command: command::Command,
    pub runtime: runtime::Runtime,
    pub tables: tables::Tables,
}

/// How many bytes of a chunk's name a message shows, when it fits and when it must be cut.
#[derive(Clone, Copy)]
pub struct SourceRoom {
    pub whole_path: usize,
    pub cut_path: usize,
    pub whole_code: usize,
    pub cut_code: usize,
    /// The bytes at which code that names itself is cut.
    pub line_ends: &'static [u8],
}

const FULL_ROOM: SourceRoom =
    SourceRoom { whole_path: 59, cut_path: 56, whole_code: 44, cut_code: 45, line_ends: b"\n" };
const TIGHT_ROOM: SourceRoom =
    SourceRoom { whole_path: 52, cut_path: 52, whole_code: 43, cut_code: 43, line_ends: b"\n\r" };

/// Lua 5.5 with upstream's one default option, `LUA_COMPAT_GLOBAL`.
pub const LUA_5_5: Dialect = Dialect {
    name: "Lua 5.5",
    release: "Lua 5.5.1",
    version: Lua55,
    has_integers: true,
    has_environments: false,
    source_room: FULL_ROOM,
    syntax: syntax::LUA_5_5,
    library: library::LUA_5_5,
    command: command::LUA_5_5,
    runtime: runtime::LUA_5_5,
    tables: tables::LUA_5_5,
};

/// Lua 5.4 with `LUA_COMPAT_5_3`.
pub const LUA_5_4: Dialect = Dialect {
    name: "Lua 5.4",
    release: "Lua 5.4.8",
    version: Lua54,
    has_integers: true,
    has_environments: false,
    source_room: FULL_ROOM,
    syntax: syntax::LUA_5_4,
    library: library::LUA_5_4,
    command: command::LUA_5_4,
    runtime: runtime::LUA_5_4,
    tables: tables::LUA_5_4,
};

/// Lua 5.3 with `LUA_COMPAT_5_2`.
pub const LUA_5_3: Dialect = Dialect {
    name: "Lua 5.3",
    release: "Lua 5.3.6",
    version: Lua53,
    has_integers: true,
    has_environments: false,
    source_room: FULL_ROOM,
    syntax: syntax::LUA_5_3,
    library: library::LUA_5_3,
    command: command::LUA_5_3,
    runtime: runtime::LUA_5_3,
    tables: tables::LUA_5_3,
};

/// Lua 5.2 with `LUA_COMPAT_ALL`.
pub const LUA_5_2: Dialect = Dialect {
    name: "Lua 5.2",
    release: "Lua 5.2.4",
    version: Lua52,
    has_integers: false,
    has_environments: false,
    source_room: FULL_ROOM,
    syntax: syntax::LUA_5_2,
    library: library::LUA_5_2,
    command: command::LUA_5_2,
    runtime: runtime::LUA_5_2,
    tables: tables::LUA_5_2,
};

/// Lua 5.1 with the compatibility options for 5.0.
pub const LUA_5_1: Dialect = Dialect {
    name: "Lua 5.1",
    release: "Lua 5.1.5",
    version: Lua51,
    has_integers: false,
    has_environments: true,
    source_room: TIGHT_ROOM,
    syntax: syntax::LUA_5_1,
    library: library::LUA_5_1,
    command: command::LUA_5_1,
    runtime: runtime::LUA_5_1,
    tables: tables::LUA_5_1,
};

/// The dialect of this build.
pub const DIALECT: Dialect = if cfg!(feature = "lua51") {
    LUA_5_1
} else if cfg!(feature = "lua52") {
    LUA_5_2
} else if cfg!(feature = "lua53") {
    LUA_5_3
} else if cfg!(feature = "lua55") {
    LUA_5_5
} else {
    LUA_5_4
};

/// The line that the commands print for `-v`, in pieces. Build tools read the release from it.
pub const BANNER: (&str, &str) = (
    DIALECT.release,
    concat!("  Perigee ", env!("CARGO_PKG_VERSION"), "; the language is by Lua.org, PUC-Rio"),
);
