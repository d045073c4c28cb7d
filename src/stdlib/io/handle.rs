//! File handles, in the layout that C modules make and read.
//!
//! A handle is a userdata with the metatable `FILE*`. It starts with a `luaL_Stream`: a `FILE *`
//! and the function that closes it, which is null once it has. In 5.1 it is only the `FILE *`,
//! null when closed, and the function is the `__close` of the userdata's environment.

use core::cell::Cell;
use core::ffi::CStr;

use crate::api::{
    Builtin, CFunction, Error, Gc, Lua, Result, Returns, TableRef, Userdata, Value, Wanted,
};
use crate::builtin;
use crate::dialect::library::LIBRARY;
use crate::dialect::{Lua52, since};
use crate::sys::errno::Errno;
use crate::sys::file::File;

/// `LUA_FILEHANDLE`
pub const TYPE_NAME: &CStr = c"FILE*";

const SIZE: usize =
    size_of::<File>() + if LIBRARY.has_streams { size_of::<CFunction>() } else { 0 };

/// How one of our own handles is closed.
#[derive(Clone, Copy)]
pub enum Closer {
    File,
    Pipe,
    /// The standard files refuse to be closed.
    Standard,
}

static CLOSE_FILE: Builtin = builtin!(|lua| Closer::File.run(Handle::check(lua, 1)?));
static CLOSE_PIPE: Builtin = builtin!(|lua| Closer::Pipe.run(Handle::check(lua, 1)?));
static CLOSE_STANDARD: Builtin = builtin!(|lua| Closer::Standard.run(Handle::check(lua, 1)?));

impl Closer {
    const ALL: [Self; 3] = [Self::File, Self::Pipe, Self::Standard];

    fn builtin(self) -> &'static Builtin {
        match self {
            Self::File => &CLOSE_FILE,
            Self::Pipe => &CLOSE_PIPE,
            Self::Standard => &CLOSE_STANDARD,
        }
    }

    /// Pushes an environment for 5.1 handles that close this way. The function that closes them
    /// gets `shared` as its own.
    pub fn push_environment(self, lua: Lua, shared: Option<TableRef>) -> Result<TableRef> {
        let environment = lua.push_table(0, 1)?;
        lua.push_builtin_closure(self.builtin(), 0)?;
        if let Some(shared) = shared {
            lua.set_environment(lua.get(-1), shared);
        }
        lua.pop_into(environment, "__close")?;
        Ok(environment)
    }

    fn run(self, handle: Handle) -> Result<Returns> {
        let lua = handle.lua;
        let file = handle.file_field().take().ok_or_else(|| handle.closed_error())?;
        match self {
            // SAFETY: the handle had the only lasting copy of the file.
            Self::File => lua.file_result(unsafe { file.close() }, None),
            Self::Pipe => {
                Errno::clear();
                // SAFETY: as above, and only `io.popen` chooses this closer.
                let status = unsafe { file.close_pipe() };
                // 5.1 does not say how the command ended.
                if since(Lua52) {
                    lua.exec_result(status)
                } else {
                    lua.file_result(Errno::unless(status != -1), None)
                }
            }
            Self::Standard => {
                handle.attach(file, self);
                lua.push(Value::NIL);
                lua.push_bytes(b"cannot close standard file")?;
                Ok(Returns(2))
            }
        }
    }
}

/// A handle of at least [`SIZE`] bytes, anchored by a stack slot.
#[derive(Clone, Copy)]
pub struct Handle {
    lua: Lua,
    userdata: Gc<Userdata>,
}

impl Handle {
    /// Pushes a closed handle. In 5.1 it closes as the environment of the running function says.
    pub fn push(lua: Lua) -> Result<Self> {
        let handle = Self { lua, userdata: lua.push_userdata(SIZE, 0)? };
        handle.file_field().set(None);
        if let Some(field) = handle.closer_field() {
            field.set(None);
        }
        lua.set_named_metatable(handle.value(), TYPE_NAME)?;
        Ok(handle)
    }

    pub fn attach(self, file: File, closer: Closer) {
        self.file_field().set(Some(file));
        if let Some(field) = self.closer_field() {
            field.set(Some(closer.builtin().entry()));
        }
    }

    #[inline]
    pub fn test(lua: Lua, index: i32) -> Result<Option<Self>> {
        let userdata = lua.test_userdata(index, TYPE_NAME)?.and_then(Value::as_userdata);
        Ok(userdata
            .filter(|userdata| userdata.size() >= SIZE)
            .map(|userdata| Self { lua, userdata }))
    }

    #[inline]
    pub fn check(lua: Lua, argument: i32) -> Result<Self> {
        Self::test(lua, argument)?.ok_or_else(|| lua.type_error(argument, TYPE_NAME))
    }

    pub fn check_open(lua: Lua, argument: i32) -> Result<Self> {
        let handle = Self::check(lua, argument)?;
        handle.file().map(|_| handle)
    }

    pub fn value(self) -> Value {
        self.userdata.into()
    }

    fn file_field(&self) -> &Cell<Option<File>> {
        // SAFETY: the type's invariant. Whoever sets the field keeps that file open.
        unsafe { &*self.userdata.data().cast() }
    }

    fn closer_field(&self) -> Option<&Cell<Option<CFunction>>> {
        // SAFETY: the type's invariant, in the dialects where a handle has this field.
        LIBRARY
            .has_streams
            .then(|| unsafe { &*self.userdata.data().byte_add(size_of::<File>()).cast() })
    }

    pub fn is_open(self) -> bool {
        self.closer_field().is_none_or(|closer| closer.get().is_some())
            && self.file_field().get().is_some()
    }

    /// The file. A finalizer may close it, so ask again after making any object.
    #[inline]
    pub fn file(self) -> Result<File> {
        self.is_open().then(|| self.file_field().get()).flatten().ok_or_else(|| self.closed_error())
    }

    #[cold]
    fn closed_error(self) -> Error {
        self.lua.error("attempt to use a closed file")
    }

    /// Closes an open handle, and gives what its closing function gives.
    pub fn close(self) -> Result<Returns> {
        let lua = self.lua;
        let function = match self.closer_field().map(Cell::take) {
            Some(None) => return Err(self.closed_error()),
            Some(Some(function)) => {
                let is_ours =
                    |closer: &Closer| core::ptr::fn_addr_eq(closer.builtin().entry(), function);
                match Closer::ALL.into_iter().find(is_ours) {
                    Some(closer) => return closer.run(self),
                    None => Value::c_function(function),
                }
            }
            None => {
                match lua.push_field(lua.push_environment(self.value()), "__close")?.present() {
                    Some(function) => function,
                    None => return Closer::File.run(self),
                }
            }
        };
        let below = lua.top();
        lua.push(function);
        lua.push(self.value());
        lua.call(1, Wanted::ALL)?;
        Ok(Returns((lua.top() - below) as usize))
    }
}
