//! What a library contains, and making a Lua table of that.
//!
//! Each library lists its fields once, with [`fields!`]. They are set in the order of the list.
//! That order shows in 5.1, whose string hash is fixed: it decides which of two colliding names
//! gets its home node, and so the order of `pairs`. Each list therefore keeps the order of 5.1.

#![forbid(unsafe_code)]

use crate::api::{Builtin, Lua, Result, TableRef};
use crate::dialect::DIALECT;
use crate::dialect::library::LIBRARY;

/// Pushes one value, given the table that is being filled.
pub type Push = fn(Lua, TableRef) -> Result<()>;

/// What a library holds under a name.
#[derive(Clone, Copy)]
pub enum Field {
    Function(&'static Builtin),
    /// A function with one upvalue.
    Closure(&'static Builtin, Push),
    /// The very same object as the field with this name. Where functions are not objects, listing
    /// the same builtin twice does as well.
    Alias(&'static str),
    /// A value that is not a function.
    Data(Push),
}

pub type Fields = &'static [(&'static str, Field)];

/// Makes [`Fields`] of entries `"name" => field,` and `"name" if condition => field,`.
///
/// The conditions are evaluated at compile time, so a function that a version lacks is not in its
/// binary. Keep the result in a `static`: a constant may be built twice, and a function's identity
/// is the address of its builtin.
macro_rules! fields {
    ($($name:literal $(if $condition:expr)? => $field:expr,)*) => {{
        use $crate::stdlib::contents::Field::{self, *};
        use $crate::stdlib::contents::{count_present, present};
        const LISTED: &[Option<(&str, Field)>] =
            &[$(if true $(&& $condition)? { Some(($name, $field)) } else { None }),*];
        &present::<{ count_present(LISTED) }>(LISTED)
    }};
}
pub(super) use fields;

pub const fn count_present(listed: &[Option<(&str, Field)>]) -> usize {
    match listed {
        [] => 0,
        [first, rest @ ..] => first.is_some() as usize + count_present(rest),
    }
}

/// The `COUNT` entries of `listed` that this version has.
pub const fn present<const COUNT: usize>(
    mut listed: &[Option<(&'static str, Field)>],
) -> [(&'static str, Field); COUNT] {
    let (mut fields, mut count) = ([("", Field::Alias("")); COUNT], 0);
    while let [first, rest @ ..] = listed {
        if let Some(field) = *first {
            fields[count] = field;
            count += 1;
        }
        listed = rest;
    }
    fields
}

pub fn set_fields(lua: Lua, table: TableRef, fields: Fields) -> Result<()> {
    let mut has_aliases = false;
    for (name, field) in fields {
        match *field {
            // Without an environment a function is not an object, so it needs no anchor.
            Field::Function(function) if !DIALECT.has_environments => {
                lua.set_field(table, *name, function)?;
            }
            _ => {
                has_aliases |= matches!(field, Field::Alias(_));
                field.push(lua, table)?;
                lua.pop_into(table, *name)?;
            }
        }
    }
    if has_aliases { set_aliases(lua, table, fields) } else { Ok(()) }
}

impl Field {
    #[inline(always)]
    fn push(&self, lua: Lua, table: TableRef) -> Result<()> {
        match *self {
            Self::Function(function) => lua.push_builtin_closure(function, 0),
            Self::Closure(function, push_upvalue) => {
                push_upvalue(lua, table)?;
                lua.push_builtin_closure(function, 1)
            }
            // The original may come later, so for now the alias only takes its place in the table.
            Self::Alias(_) => lua.give(false).map(drop),
            Self::Data(push) => push(lua, table),
        }
    }
}

#[cold]
fn set_aliases(lua: Lua, table: TableRef, fields: Fields) -> Result<()> {
    for &(name, field) in fields {
        if let Field::Alias(original) = field {
            lua.push_field(table, original)?;
            lua.pop_into(table, name)?;
        }
    }
    Ok(())
}

/// Pushes the table of the library `name`, with its `fields` and room for `more`.
pub fn push_library(lua: Lua, name: &str, fields: Fields, more: usize) -> Result<TableRef> {
    let size = fields.len() + more;
    let library = if LIBRARY.registers_globals {
        lua.push_module(name.as_bytes(), size)?
    } else {
        lua.push_table(0, size)?
    };
    set_fields(lua, library, fields)?;
    Ok(library)
}
