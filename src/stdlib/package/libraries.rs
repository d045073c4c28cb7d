//! The C libraries that a state has loaded. They stay until it closes.
//!
//! The registry records them as the reference does, because modules that must never be unloaded,
//! such as lgi, find their own record there and erase the handle. A record is older than anything
//! that its library makes, so its finalizer runs after theirs.

use core::cell::Cell;
use core::ffi::{CStr, c_void};

use crate::api::{
    Builtin, Gc, Loan, Lua, LuaString, Result, Returns, TableRef, Unanchored, Userdata, Value,
};
use crate::builtin;
use crate::dialect::{DIALECT, Lua52, before};
use crate::stdlib::push_private_table;
use crate::sys::dynamic::{Library, LoaderError};

/// A library, or the loader's complaint.
type Opened = core::result::Result<Library, LoaderError>;

/// Prepares the registry, and pushes the table that it made there.
pub fn install(lua: Lua) -> Result<()> {
    if before(Lua52) { Record::push_metatable(lua) } else { List::push(lua).map(drop) }
}

/// The library at `path`, which is loaded unless it has been. It pushes the record.
pub fn load(lua: Lua, path: &CStr, shares_symbols: bool) -> Result<Opened> {
    let open = || Library::open(path, shares_symbols);
    if before(Lua52) {
        Ok(Record::push(lua, path)?.load(open))
    } else {
        List::push(lua)?.load(lua, path, open)
    }
}

/// Since 5.2 one table maps each path to its handle, and lists the handles in the order of loading.
/// In 5.5 it lists their keepers instead.
struct List(TableRef);

static UNLOAD_LIST: Builtin = builtin!(unload_list).releasing_resource();

impl List {
    fn push(lua: Lua) -> Result<Self> {
        let (list, existed) = push_private_table(lua, "_CLIBS", &UNLOAD_LIST)?;
        if !existed && !DIALECT.runtime.has_external_memory {
            let metatable = lua.push_table(0, 1)?;
            lua.set_field(metatable, "__gc", &UNLOAD_LIST)?;
            lua.set_metatable(list.into(), Some(metatable));
            lua.discard(1);
        }
        Ok(Self(list))
    }

    fn load(self, mut lua: Lua, path: &CStr, open: impl FnOnce() -> Opened) -> Result<Opened> {
        if let Some(library) = library_in(lua.raw_field(self.0, path)?) {
            return Ok(Ok(library));
        }
        // Room is made first, so that running out of memory cannot leak the library.
        let index = self.0.length() + 1;
        lua.raw_set_integer(self.0, index, false)?;
        let opened = open();
        let handle = opened.as_ref().ok().map(|library| Value::light_userdata(library.as_raw()));
        match opened {
            Ok(library) if DIALECT.runtime.has_external_memory => {
                lua.raw_set_integer(self.0, index, push_keeper(lua, library)?)?;
                lua.discard(1);
            }
            _ => lua.raw_set_integer(self.0, index, handle)?,
        }
        handle.map_or(Ok(()), |handle| lua.set_field(self.0, path, handle)).map(|()| opened)
    }
}

/// Pushes an external string that closes `library` when it is freed. A finalizer would do that too
/// soon, because freeing the library's own external strings calls into it.
fn push_keeper(lua: Lua, library: Library) -> Result<Gc<LuaString>> {
    unsafe extern "C" fn close(
        library: *mut c_void,
        _: *mut c_void,
        _: usize,
        _: usize,
    ) -> *mut c_void {
        // SAFETY: it is the library that was given below, and nothing that could call it is left.
        unsafe { Library::from_raw(library).map(|library| library.close()) };
        core::ptr::null_mut()
    }
    // It is long, so that it is never the same object as another.
    const TEXT: &CStr = c"a C library that stays loaded while this string lives";
    // SAFETY: the text is static, and the function does not touch it.
    let loan = unsafe { Loan::new(TEXT.to_bytes().into(), Some((close, library.as_raw()))) };
    lua.push_external_string(loan).inspect(|keeper| keeper.give_back_last())
}

fn library_in(value: Unanchored) -> Option<Library> {
    // SAFETY: the light userdata in the list are open libraries.
    unsafe { Library::from_raw(value.as_scalar()?.as_light_userdata()?) }
}

fn unload_list(mut lua: Lua) -> Result<Returns> {
    let list = lua.check_table(1)?;
    for index in (1..=list.length()).rev() {
        if let Some(library) = library_in(lua.inspect(list).get_integer(index)) {
            lua.raw_set_integer(list, index, Value::NIL)?;
            // SAFETY: the state is closing, and the finalizers that could call it have run.
            unsafe { library.close() };
        }
    }
    Ok(Returns(0))
}

/// In 5.1 each path has a userdata of the size of a [`Handle`], under the key `LOADLIB: path`.
struct Record(Gc<Userdata>);

type Handle = Cell<Option<Library>>;

static UNLOAD_RECORD: Builtin = builtin!(unload_record).releasing_resource();

impl Record {
    const TYPE_NAME: &CStr = c"_LOADLIB";

    fn push_metatable(lua: Lua) -> Result<()> {
        lua.new_metatable(Self::TYPE_NAME, 1)?;
        lua.push_builtin_closure(&UNLOAD_RECORD, 0)?;
        lua.pop_into(lua.get(-2), "__gc")
    }

    fn at(lua: Lua, index: i32) -> Result<Option<Self>> {
        let userdata = lua.test_userdata(index, Self::TYPE_NAME)?.and_then(Value::as_userdata);
        Ok(userdata.filter(|userdata| userdata.size() == size_of::<Handle>()).map(Self))
    }

    fn push(lua: Lua, path: &CStr) -> Result<Self> {
        let key = lua.push_message(("LOADLIB: ", path))?.into();
        lua.push_index(lua.registry().into(), key)?;
        if let Some(record) = Self::at(lua, -1)? {
            return Ok(record);
        }
        let record = Self(lua.push_userdata(size_of::<Handle>(), 0)?);
        record.handle().set(None);
        lua.set_named_metatable(record.0.into(), Self::TYPE_NAME)?;
        lua.assign(lua.registry().into(), key, record.0.into()).map(|()| record)
    }

    fn handle(&self) -> &Handle {
        // SAFETY: the type's invariant. Whoever sets the handle keeps that library open.
        unsafe { &*self.0.data().cast() }
    }

    fn load(self, open: impl FnOnce() -> Opened) -> Opened {
        self.handle()
            .get()
            .map_or_else(open, Ok)
            .inspect(|&library| self.handle().set(Some(library)))
    }
}

fn unload_record(lua: Lua) -> Result<Returns> {
    let record = Record::at(lua, 1)?.ok_or_else(|| lua.type_error(1, Record::TYPE_NAME))?;
    if let Some(library) = record.handle().take() {
        // SAFETY: the finalizers that could call it have run.
        unsafe { library.close() };
    }
    Ok(Returns(0))
}
