//! The auxiliary library, `luaL_*`, as methods of [`Lua`](super::Lua).
//!
//! The bytes that a check gives are those of the argument itself. They borrow from the handle of
//! the running call, because that call's frame keeps the argument alive.

mod arguments;
mod display;
mod load;
mod modules;
mod references;
mod reports;
mod results;
mod traceback;

pub use display::{Address, Replaced};
pub use modules::PRELOAD;
