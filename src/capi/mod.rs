//! The C API: every symbol that the library exports.
//!
//! An export converts its arguments, calls [`crate::api`], and converts the result. It starts with
//! [`enter!`], which lists what the manual requires of the caller, and it passes an error on with
//! `or_raise`, which jumps. The types in [`types`] state the caller's promises about pointers, so
//! most exports need no `unsafe` of their own.
//!
//! The functions here are the list of exports: the version script selects them by prefix, and the
//! tests derive prototypes from them with cbindgen. The manual documents each, so the comments say
//! only what it does not. A hot export handles its usual case inline, and makes a tail call for the
//! rest, so that the usual case need not save any registers.

#![allow(non_snake_case, non_camel_case_types, reason = "this module speaks C's names")]

/// Gives the thread of an export's `state`. The checked build first makes the listed checks, which
/// are methods of [`checks::Call`].
macro_rules! enter {
    ($state:expr $(, $check:ident($($argument:expr),*))*) => {{
        if cfg!(feature = "checked") {
            fn here() {}
            let _call = $crate::capi::checks::Call::new(core::any::type_name_of_val(&here), $state);
            $(_call.$check($($argument),*);)*
        }
        $state.lua()
    }};
}

mod arguments;
mod buffers;
mod calls;
mod checks;
mod chunks;
mod debug;
mod modules;
mod openers;
mod operators;
mod perigee;
mod push;
mod read;
mod stack;
mod states;
mod tables;
mod types;
#[cfg(abi = "5.2")]
mod unsigned;
mod variadic;

pub use buffers::luaL_Buffer;
pub use debug::lua_Debug;
pub use modules::luaL_Reg;
pub use openers::open_standard_libraries;
pub use states::luaL_newstate;
