//! What a state from `luaL_newstate` writes to standard error: panics and warnings.

use core::ffi::{CStr, c_char, c_int, c_void};

use crate::api::Lua;
use crate::dialect::{Lua55, since};
use crate::sys::file::File;

/// The state of the default warning function. It needs no memory: it is kept in the low bits of the
/// function's context, which is otherwise the address of the main thread.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Warnings {
    Off,
    On,
    /// They are on, and a message has been started and not finished.
    MidMessage,
}

impl Warnings {
    const ALL: [Self; 3] = [Self::Off, Self::On, Self::MidMessage];
    const MASK: usize = 3;

    fn install(self, main: Lua) {
        let context = main.as_raw().map_addr(|address| address | self as usize);
        main.set_warning_function(Some(warn), context.cast());
    }

    /// Acts on one piece of a message, and gives the next state.
    fn handle(self, piece: &[u8], is_last: bool) -> Self {
        let is_whole = is_last && self != Self::MidMessage;
        match piece {
            b"@on" if is_whole => Self::On,
            b"@off" if is_whole => Self::Off,
            [b'@', ..] if is_whole => self,
            _ if self == Self::Off => self,
            _ => {
                let start = (self == Self::On).then_some("Lua warning: ");
                File::standard_error().report((start, piece, is_last.then_some("\n")));
                if is_last { Self::On } else { Self::MidMessage }
            }
        }
    }
}

/// # Safety
/// `context` comes from [`Warnings::install`] for a live thread, and `piece` is a C string.
unsafe extern "C" fn warn(context: *mut c_void, piece: *const c_char, continues: c_int) {
    let main = context.map_addr(|address| address & !Warnings::MASK);
    // SAFETY: the caller's promises. A thread is aligned to more than the mask.
    let (main, piece) = unsafe { (Lua::from_raw(main.cast()), CStr::from_ptr(piece).to_bytes()) };
    Warnings::ALL[context.addr() & Warnings::MASK].handle(piece, continues == 0).install(main);
}

impl Lua {
    /// Installs the default warning function, switched on since 5.5. `self` is the main thread.
    pub fn use_default_warnings(self) {
        (if since(Lua55) { Warnings::On } else { Warnings::Off }).install(self);
    }

    /// The default panic function: reports the error on top of the stack.
    pub fn report_panic(self) {
        let error = self.get(-1);
        let text = error.as_c_str().unwrap_or(c"error object is not a string");
        File::standard_error().report((
            "PANIC: unprotected error in call to Lua API (",
            text,
            ")\n",
        ));
    }
}
