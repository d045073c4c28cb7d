//! The operating system and the C library. All that is particular to a platform is here.

pub mod gate;
