//! What the registry holds by name: metatables of userdata, and loaded modules.

#![forbid(unsafe_code)]

use core::cell::Cell;
use core::ffi::CStr;

use crate::api::{Gc, Key, Lua, LuaString, Result, TableRef, Unanchored, Value, Wanted};
use crate::dialect::library::LIBRARY;
use crate::dialect::{Lua52, Lua53, before, since};

/// `LUA_PRELOAD_TABLE`
pub const PRELOAD: &str = "_PRELOAD";

/// `LUA_LOADED_TABLE`
const LOADED: &str = "_LOADED";

/// How many entries of loaded modules are searched for a function's name even after an interrupt.
const VISITS_DESPITE_INTERRUPT: usize = 10_000;

impl Lua {
    /// The metatable registered as `name`.
    #[inline]
    pub fn named_metatable(&mut self, name: impl Key) -> Result<Option<Unanchored<'_, TableRef>>> {
        Ok(self.raw_field(self.registry(), name)?.as_table())
    }

    /// `luaL_setmetatable`: gives `value` the metatable registered as `name`.
    pub fn set_named_metatable(mut self, value: Value, name: impl Key) -> Result<()> {
        let metatable = self.raw_field(self.registry(), name)?.push_spare();
        self.set_metatable(value, metatable.as_table());
        self.discard(1);
        Ok(())
    }

    /// `luaL_newmetatable`: pushes what is registered as `name`, and says whether that is new. A
    /// new table has room for `fields` besides its name.
    pub fn new_metatable(self, name: &CStr, fields: usize) -> Result<bool> {
        if !self.push_field(self.registry(), name)?.is_nil() {
            return Ok(false);
        }
        self.discard(1);
        let metatable = self.push_table(0, fields + 1)?;
        if LIBRARY.has_type_names {
            self.push_c_str(name)?;
            self.pop_into(metatable, "__name")?;
        }
        self.set_field(self.registry(), name, metatable)?;
        Ok(true)
    }

    /// `luaL_getsubtable`: pushes `parent[name]`, which becomes a table if it is not one. Gives the
    /// table, and whether it was there.
    pub fn sub_table(self, parent: Value, name: impl Key) -> Result<(TableRef, bool)> {
        if let Some(table) = self.push_field(parent, name)?.as_table() {
            return Ok((table, true));
        }
        // A host may name the parent by a pseudo-index, which a finalizer can overwrite.
        self.set(-1, parent);
        let table = self.push_table(0, 0)?;
        self.set_field(parent, name, table)?;
        self.replace(-2);
        Ok((table, false))
    }

    /// Pushes `package.loaded`.
    pub fn push_loaded(self) -> Result<TableRef> {
        Ok(self.sub_table(self.registry().into(), LOADED)?.0)
    }

    /// `luaL_requiref`: pushes the module `name`, which `open` makes unless it is loaded.
    pub fn require(self, name: &CStr, open: Value, sets_global: bool) -> Result<()> {
        let loaded = self.push_loaded()?;
        // 5.2 opens it in any case.
        if !self.push_field(loaded, name)?.is_truthy() || before(Lua53) {
            self.set(-1, open);
            self.push_c_str(name)?;
            self.call(1, Wanted::exactly(1))?;
            self.set_field(loaded, name, self.get(-1))?;
        }
        self.replace(-2);
        if sets_global {
            self.push(self.get(-1));
            self.pop_into_global(name)?;
        }
        Ok(())
    }

    /// `luaL_findtable`: pushes the table at the dotted `path` below `root`, making those that are
    /// missing, the last with room for `fields`. If something else is in the way, it pushes nothing
    /// and gives the offset in `path` of that part.
    pub fn find_table(
        mut self,
        root: TableRef,
        path: &[u8],
        fields: usize,
    ) -> Result<core::result::Result<TableRef, usize>> {
        let (mut table, mut offset) = (root, 0);
        self.push(root);
        for name in path.split(|&byte| byte == b'.') {
            let is_last = offset + name.len() == path.len();
            let found = self.raw_field(table, name)?;
            table = if found.is_nil() {
                let child = self.push_table(0, if is_last { fields } else { 1 })?;
                self.set_field(table, name, child)?;
                self.replace(-2);
                child
            } else if let Some(child) = found.as_table() {
                child.replace(1)
            } else {
                self.discard(1);
                return Ok(Err(offset));
            };
            offset += name.len() + 1;
        }
        Ok(Ok(table))
    }

    /// `luaL_pushmodule`: pushes the loaded module `name`, or else the global table of that dotted
    /// name, which it makes if need be and records as loaded.
    pub fn push_module(mut self, name: &[u8], fields: usize) -> Result<TableRef> {
        let loaded = self.push_loaded()?;
        if let Some(module) = self.push_field(loaded, name)?.as_table() {
            self.replace(-2);
            return Ok(module);
        }
        let globals = self.globals().replace(1).as_table();
        let conflict = || self.error(("name conflict for module '", name, "'"));
        let module = self.find_table(globals.ok_or_else(conflict)?, name, fields)?;
        let module = module.map_err(|_| conflict())?;
        self.set_field(loaded, name, module)?;
        self.replace(-3);
        self.discard(1);
        Ok(module)
    }

    /// Pushes the name by which a loaded module offers `function`, such as `string.rep`, if there
    /// is one. 5.1 does not look for it.
    pub(super) fn push_loaded_name(mut self, function: Value) -> Result<Option<Gc<LuaString>>> {
        if before(Lua52) {
            return Ok(None);
        }
        self.check_stack(3, "not enough stack")?;
        // 5.2 takes the globals for the modules.
        let modules =
            if since(Lua53) { self.raw_field(self.registry(), LOADED)? } else { self.globals() };
        let Some(loaded) = modules.as_table() else {
            return Ok(None);
        };
        // An interrupt cuts the search short but raises no error here, because the host's message
        // handler must still be able to make a traceback.
        let visits = Cell::new(0);
        let named_entries = |table| {
            named_entries(table).take_while(|(name, _)| {
                visits.replace(visits.get() + 1) < VISITS_DESPITE_INTERRUPT
                    || !name.is_interrupted()
            })
        };
        let found = named_entries(loaded).find_map(|(module_name, module)| {
            if module.raw_equals(function) {
                return Some((None, module_name));
            }
            let (name, _) =
                named_entries(module.as_table()?).find(|(_, value)| value.raw_equals(function))?;
            let is_global = module_name.with_bytes(|name| name == b"_G");
            Some(((!is_global).then_some(module_name), name))
        });
        let Some((module_name, name)) = found else { return Ok(None) };
        let (module_name, name) = (module_name.map(Unanchored::push), name.push());
        self.push_message((module_name.map(|module_name| (module_name, ".")), name)).map(Some)
    }
}

/// The entries of `table` whose keys are strings.
fn named_entries<'lock>(
    table: Unanchored<'lock, TableRef>,
) -> impl Iterator<Item = (Unanchored<'lock, Gc<LuaString>>, Unanchored<'lock>)> {
    table.entries().filter_map(|(key, value)| Some((key.as_string()?, value)))
}
