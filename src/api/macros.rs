//! The macro that declares a library function.

/// Makes a [`Builtin`](super::Builtin) from a body, and optionally a shortcut: a function from
/// `Arguments` to an `Option` of `Results`.
macro_rules! builtin {
    ($body:expr) => {{
        struct Definition;
        impl $crate::api::Define for Definition {
            const BODY: $crate::api::Body = $body;
        }
        const { $crate::api::Builtin::new::<Definition>() }
    }};
    ($body:expr, $shortcut:expr) => {{
        struct Attempt;
        impl $crate::api::Shortcut for Attempt {
            #[inline(always)]
            fn attempt(arguments: $crate::api::Arguments) -> Option<impl $crate::api::Results> {
                ($shortcut)(arguments)
            }
        }
        const { $crate::builtin!($body).with_shortcut::<Attempt>() }
    }};
}
pub(crate) use builtin;
