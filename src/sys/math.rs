//! The C library's mathematics, which `core` lacks and whose results Lua programs expect.

use core::ffi::c_int;

mod c {
    use core::ffi::c_int;

    #[link(name = "m")]
    unsafe extern "C" {
        pub safe fn acos(x: f64) -> f64;
        pub safe fn asin(x: f64) -> f64;
        pub safe fn atan(x: f64) -> f64;
        pub safe fn atan2(y: f64, x: f64) -> f64;
        pub safe fn cos(x: f64) -> f64;
        pub safe fn cosh(x: f64) -> f64;
        pub safe fn exp(x: f64) -> f64;
        pub safe fn fmod(x: f64, y: f64) -> f64;
        pub safe fn frexp(x: f64, exponent: &mut c_int) -> f64;
        pub safe fn ldexp(x: f64, exponent: c_int) -> f64;
        pub safe fn log(x: f64) -> f64;
        pub safe fn log10(x: f64) -> f64;
        pub safe fn log2(x: f64) -> f64;
        pub safe fn pow(x: f64, y: f64) -> f64;
        pub safe fn sin(x: f64) -> f64;
        pub safe fn sinh(x: f64) -> f64;
        pub safe fn sqrt(x: f64) -> f64;
        pub safe fn tan(x: f64) -> f64;
        pub safe fn tanh(x: f64) -> f64;
    }
}

pub use super::system::{random, seed_random};
pub use c::{
    acos, asin, atan, atan2, cos, cosh, exp, fmod, ldexp, log, log2, log10, pow, sin, sinh, sqrt,
    tan, tanh,
};

/// The fraction, of magnitude in `[0.5, 1)`, and the power of two whose product is `x`.
pub fn frexp(x: f64) -> (f64, c_int) {
    let mut exponent = 0;
    (c::frexp(x, &mut exponent), exponent)
}

/// `x` without its fraction, or `i64::MIN` if that does not fit or `x` is NaN.
///
/// This is one instruction on x86-64, where the saturating `as` takes six.
#[inline(always)]
pub fn truncate(x: f64) -> i64 {
    #[cfg(target_arch = "x86_64")]
    {
        use core::arch::x86_64::{_mm_cvttsd_si64, _mm_set_sd};
        // SAFETY: every x86-64 processor has SSE2.
        unsafe { _mm_cvttsd_si64(_mm_set_sd(x)) }
    }
    #[cfg(not(target_arch = "x86_64"))]
    if x < -(i64::MIN as f64) { x as i64 } else { i64::MIN }
}
