//! The calling convention of the interpreter's handlers, and of all that generated code calls.
//!
//! They take up to six arguments, and may give two results. Those must all be in registers, since a call
//! with one on the stack cannot become a jump. The convention of Windows has only four registers for that,
//! so there they follow System V.

/// Wraps functions, a function type or an `extern` block, and gives them that convention.
#[cfg(not(windows))]
macro_rules! in_registers {
    ($($item:item)*) => { $($item)* };
}

/// Wraps functions, a function type or an `extern` block, and gives them that convention.
#[cfg(windows)]
macro_rules! in_registers {
    (unsafe extern "C" { $($declarations:tt)* }) => {
        unsafe extern "sysv64" { $($declarations)* }
    };
    (
        $(#[$attribute:meta])*
        $visibility:vis type $name:ident = $(unsafe $($never:lifetime)?)? $(extern "C")? fn $($rest:tt)*
    ) => {
        $(#[$attribute])*
        #[allow(improper_ctypes_definitions, reason = "no C calls it")]
        $visibility type $name = $(unsafe $($never)?)? extern "sysv64" fn $($rest)*
    };
    ($(
        $(#[$attribute:meta])*
        $visibility:vis $(unsafe $($never:lifetime)?)? $(extern "C")? fn $name:ident
        $(<$($($parameter:ident)+ $(: $bound:path)?),+>)?
        ($($arguments:tt)*) $(-> $result:ty)? $body:block
    )*) => {$(
        $(#[$attribute])*
        #[allow(improper_ctypes_definitions, reason = "no C calls it")]
        $visibility $(unsafe $($never)?)? extern "sysv64" fn $name
        $(<$($($parameter)+ $(: $bound)?),+>)?
        ($($arguments)*) $(-> $result)? $body
    )*};
}

pub(crate) use in_registers;
