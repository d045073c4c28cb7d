//! The macro that declares a library function.

/// Makes a [`Builtin`](super::Builtin) from a body, and optionally a shortcut: a function from `Arguments` to an
/// `Option` of `Results`.
#[macro_export]
#[doc(hidden)]
macro_rules! builtin {
    ($body:expr) => {{
        unsafe extern "C" fn entry(state: *mut $crate::api::RawState) -> core::ffi::c_int {
            let body = $body;
            // SAFETY: a C function is called with a live state.
            unsafe { $crate::api::Builtin::run_for_c(state, body) }
        }
        $crate::api::Builtin::new($body, entry)
    }};
    ($body:expr, $shortcut:expr) => {{
        struct Attempt;
        impl $crate::api::Shortcut for Attempt {
            #[inline(always)]
            fn attempt(arguments: $crate::api::Arguments) -> Option<impl $crate::api::Results> {
                $shortcut(arguments)
            }
        }
        $crate::builtin!($body).with_shortcut::<Attempt>()
    }};
}
