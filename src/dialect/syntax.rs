//! The features and limits that differ between Lua versions in source text and compiled code.
//!
//! A quirk that belongs to no feature is a test of the version, at the place where it shows.

pub struct Syntax {
    /// `goto` and labels exist.
    pub has_goto: bool,
    /// `<const>` and `<close>` exist.
    pub has_attributes: bool,
    /// `global` declares names, where it starts a statement that could be nothing else.
    pub has_global_declarations: bool,
    /// A vararg function has one more local, which the source may name and use as a table.
    pub has_named_varargs: bool,
    /// A vararg function has a local `arg`, which is a table unless the function uses `...`.
    pub has_implicit_arg: bool,
    /// The greatest code point of `\u{}`, if that escape exists.
    pub greatest_code_point: Option<u32>,
    /// Registers start as nil, so no instruction loads a nil at the very start of a function.
    pub clears_registers: bool,

    /// A frame has fewer registers than this.
    pub register_limit: u16,
    pub max_upvalues: usize,
    pub max_constants: usize,
    /// How many functions may stand directly inside one.
    pub max_children: usize,

    pub chunk_format: ChunkFormat,
}

/// The instruction set, and how a binary chunk holds it. It selects `bytecode::ENCODING` and
/// `bytecode::LOOP_SLOTS`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ChunkFormat {
    /// Six-bit opcodes, with globals and only floats.
    Lua51,
    /// Six-bit opcodes, with `_ENV` and only floats.
    Lua52,
    /// Six-bit opcodes, with `_ENV` and integers.
    Lua53,
    /// Seven-bit opcodes, with variable-length counts.
    Lua54,
    /// Seven-bit opcodes, with each string stored once, and code aligned for use in place.
    Lua55,
}

pub const LUA_5_5: Syntax = Syntax {
    has_global_declarations: true,
    has_named_varargs: true,
    register_limit: 256,
    chunk_format: ChunkFormat::Lua55,
    ..LUA_5_4
};

pub const LUA_5_4: Syntax = Syntax {
    has_goto: true,
    has_attributes: true,
    has_global_declarations: false,
    has_named_varargs: false,
    has_implicit_arg: false,
    greatest_code_point: Some(0x7fff_ffff),
    clears_registers: false,
    register_limit: 255,
    max_upvalues: 255,
    max_constants: (1 << 25) - 1,
    max_children: (1 << 17) - 1,
    chunk_format: ChunkFormat::Lua54,
};

pub const LUA_5_3: Syntax = Syntax {
    has_attributes: false,
    greatest_code_point: Some(0x10_ffff),
    max_children: (1 << 18) - 1,
    chunk_format: ChunkFormat::Lua53,
    ..LUA_5_4
};

pub const LUA_5_2: Syntax = Syntax {
    greatest_code_point: None,
    register_limit: 250,
    max_constants: (1 << 26) - 1,
    chunk_format: ChunkFormat::Lua52,
    ..LUA_5_3
};

pub const LUA_5_1: Syntax = Syntax {
    has_goto: false,
    has_implicit_arg: true,
    clears_registers: true,
    max_upvalues: 60,
    max_constants: (1 << 18) - 1,
    chunk_format: ChunkFormat::Lua51,
    ..LUA_5_2
};
