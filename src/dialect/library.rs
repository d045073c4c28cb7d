//! The features and settings of the standard libraries that differ between Lua versions.
//!
//! Which functions a version has is not recorded here: each library lists that with its functions.

use core::ffi::CStr;

/// The record of this build.
pub const LIBRARY: Library = super::DIALECT.library;

pub struct Library {
    /// Opening a library stores it in its global and in `package.loaded`.
    pub registers_globals: bool,
    /// The `__name` in a value's metatable stands for its type in messages and in `tostring`.
    pub has_type_names: bool,
    pub has_pairs_metamethod: bool,
    pub has_ipairs_metamethod: bool,
    /// Strings take part in arithmetic through their metatable.
    pub has_string_arithmetic: bool,
    /// The `utf8` library takes code points of 31 bits on request, and otherwise refuses
    /// surrogates.
    pub has_lax_utf8: bool,
    /// A file handle is a `luaL_Stream`, which holds its own closing function. Otherwise it is a
    /// bare `FILE *`, and that function is in its environment.
    pub has_streams: bool,
    /// A file handle can be a to-be-closed value.
    pub has_closing_handles: bool,
    /// A userdata has any number of user values, and not exactly one.
    pub has_numbered_user_values: bool,

    /// How many values `pairs` gives. A fourth is the one that its loop closes.
    pub pairs_results: usize,
    /// How many captures and repetitions make a pattern too complex.
    pub max_pattern_depth: u16,
    /// Where a table of references keeps the head of its free list.
    pub free_reference_key: i64,
    /// The letters that `debug.getinfo` takes, in the order in which it sets their fields.
    pub info_options: &'static str,

    /// The version as the names of module directories spell it.
    pub version: &'static str,
    /// The environment variables that replace the default path, in order of preference.
    pub path_variables: &'static [&'static CStr],
    pub c_path_variables: &'static [&'static CStr],
}

pub const LUA_5_5: Library = Library {
    pairs_results: 4,
    free_reference_key: 1,
    version: "5.5",
    path_variables: &[c"LUA_PATH_5_5", c"LUA_PATH"],
    c_path_variables: &[c"LUA_CPATH_5_5", c"LUA_CPATH"],
    ..LUA_5_4
};

pub const LUA_5_4: Library = Library {
    registers_globals: false,
    has_type_names: true,
    has_pairs_metamethod: true,
    has_ipairs_metamethod: false,
    has_string_arithmetic: true,
    has_lax_utf8: true,
    has_streams: true,
    has_closing_handles: true,
    has_numbered_user_values: true,
    pairs_results: 3,
    max_pattern_depth: 200,
    free_reference_key: 3,
    info_options: "SlunrtLf",
    version: "5.4",
    path_variables: &[c"LUA_PATH_5_4", c"LUA_PATH"],
    c_path_variables: &[c"LUA_CPATH_5_4", c"LUA_CPATH"],
};

pub const LUA_5_3: Library = Library {
    has_ipairs_metamethod: true,
    has_string_arithmetic: false,
    has_lax_utf8: false,
    has_closing_handles: false,
    has_numbered_user_values: false,
    free_reference_key: 0,
    info_options: "SluntLf",
    version: "5.3",
    path_variables: &[c"LUA_PATH_5_3", c"LUA_PATH"],
    c_path_variables: &[c"LUA_CPATH_5_3", c"LUA_CPATH"],
    ..LUA_5_4
};

pub const LUA_5_2: Library = Library {
    has_type_names: false,
    version: "5.2",
    path_variables: &[c"LUA_PATH_5_2", c"LUA_PATH"],
    c_path_variables: &[c"LUA_CPATH_5_2", c"LUA_CPATH"],
    ..LUA_5_3
};

pub const LUA_5_1: Library = Library {
    registers_globals: true,
    has_type_names: false,
    has_pairs_metamethod: false,
    has_ipairs_metamethod: false,
    has_streams: false,
    max_pattern_depth: 1000,
    info_options: "SlunLf",
    version: "5.1",
    path_variables: &[c"LUA_PATH"],
    c_path_variables: &[c"LUA_CPATH"],
    ..LUA_5_3
};
