//! How the versions lay tables out, as far as the order of a traversal and `#` show it.

pub struct Tables {
    pub integer_hash: IntegerHash,
    /// The hash of a string as a key is the same in every run. Otherwise it is seeded.
    pub has_fixed_string_hash: bool,
    /// Equal strings are one object, however long they are.
    pub interns_long_strings: bool,
    /// Storing nil under a new key gives that key a place.
    pub nil_takes_a_place: bool,
    /// A key of -0 keeps its sign, although it is the same key as 0.
    pub keeps_negative_zero: bool,
    /// `#` tries the key below a vacant last slot, and doubles from the array's size, not past it.
    pub border_search_tries_neighbors: bool,
    /// `#` starts from its last answer, so with holes that answer can decide the next.
    pub remembers_border: bool,
    /// `#` looks around its last answer, or the middle of the array, even if the last slot is taken.
    pub seeks_border_near_hint: bool,
    /// An array part need be only a third full, not more than half, and changes its size only for
    /// the sake of integer keys outside it.
    pub has_sparse_arrays: bool,
}

/// Which node of a small hash part an integer key belongs in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IntegerHash {
    /// Its remainder by one less than the number of nodes.
    Remainder,
    LowBits,
    /// That of the float with its value.
    AsFloat,
}

pub const LUA_5_5: Tables =
    Tables { seeks_border_near_hint: true, has_sparse_arrays: true, ..LUA_5_4 };

pub const LUA_5_4: Tables = Tables {
    integer_hash: IntegerHash::Remainder,
    has_fixed_string_hash: false,
    interns_long_strings: false,
    nil_takes_a_place: false,
    keeps_negative_zero: false,
    border_search_tries_neighbors: true,
    remembers_border: true,
    seeks_border_near_hint: false,
    has_sparse_arrays: false,
};

pub const LUA_5_3: Tables = Tables {
    integer_hash: IntegerHash::LowBits,
    nil_takes_a_place: true,
    border_search_tries_neighbors: false,
    remembers_border: false,
    ..LUA_5_4
};

pub const LUA_5_2: Tables =
    Tables { integer_hash: IntegerHash::AsFloat, keeps_negative_zero: true, ..LUA_5_3 };

pub const LUA_5_1: Tables =
    Tables { has_fixed_string_hash: true, interns_long_strings: true, ..LUA_5_2 };
