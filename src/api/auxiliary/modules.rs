//! What the registry holds by name: metatables of userdata, and loaded modules.

#![forbid(unsafe_code)]

use core::ffi::CStr;

use crate::api::{Gc, Key, Lua, Result, Table, Value, Wanted};
use crate::dialect::library::LIBRARY;

/// `LUA_LOADED_TABLE`
const LOADED: &str = "_LOADED";

impl Lua {
    /// The metatable registered as `name`.
    #[inline]
    pub fn named_metatable(self, name: impl Key) -> Result<Option<Gc<Table>>> {
        Ok(self.raw_field(self.registry(), name)?.as_table())
    }

    /// `luaL_newmetatable`: pushes what is registered as `name`, and says whether that is new. A
    /// new table has room for `fields` besides its name.
    pub fn new_metatable(self, name: &CStr, fields: usize) -> Result<bool> {
        let registry = self.registry().into();
        if let Some(existing) = self.field(registry, name)?.present() {
            self.push(existing);
            return Ok(false);
        }
        let metatable = self.push_table(0, fields + 1)?;
        if LIBRARY.names_by_module {
            self.push_c_str(name)?;
            self.set_field(metatable.into(), "__name", self.pop())?;
        }
        self.set_field(registry, name, metatable)?;
        Ok(true)
    }

    /// `luaL_getsubtable`: pushes `parent[name]`, which becomes a table if it is not one. Gives the
    /// table, and whether it was there. `parent` is anchored.
    pub fn sub_table(self, parent: Value, name: impl Key) -> Result<(Gc<Table>, bool)> {
        if let Some(table) = self.field(parent, name)?.as_table() {
            self.push(table);
            return Ok((table, true));
        }
        let table = self.push_table(0, 0)?;
        self.set_field(parent, name, table)?;
        Ok((table, false))
    }

    /// Pushes `package.loaded`.
    pub fn push_loaded(self) -> Result<Gc<Table>> {
        Ok(self.sub_table(self.registry().into(), LOADED)?.0)
    }

    /// `luaL_requiref`: pushes the module `name`, which `open` makes unless it is loaded.
    pub fn require(self, name: &CStr, open: Value, sets_global: bool) -> Result<()> {
        let loaded = self.push_loaded()?.into();
        let existing = self.field(loaded, name)?;
        if existing.is_truthy() {
            self.push(existing);
        } else {
            self.push(open);
            self.push_c_str(name)?;
            self.call(1, Wanted::exactly(1))?;
            self.set_field(loaded, name, self.get(-1))?;
        }
        self.remove(-2);
        if sets_global {
            self.set_field(self.globals(), name, self.get(-1))?;
        }
        Ok(())
    }

    /// `luaL_findtable`: pushes the table at the dotted `path` below `root`, making those that are
    /// missing, the last with room for `fields`. If something else is in the way, it pushes nothing
    /// and gives the offset in `path` of that part.
    pub fn find_table(
        self,
        root: Gc<Table>,
        path: &[u8],
        fields: usize,
    ) -> Result<core::result::Result<Gc<Table>, usize>> {
        let (mut table, mut offset) = (root, 0);
        self.push(root);
        for name in path.split(|&byte| byte == b'.') {
            let is_last = offset + name.len() == path.len();
            let found = self.raw_field(table, name)?;
            table = if found.is_nil() {
                let child = self.push_table(0, if is_last { fields } else { 1 })?;
                self.set_field(table.into(), name, child)?;
                self.pop();
                child
            } else if let Some(child) = found.as_table() {
                child
            } else {
                self.pop();
                return Ok(Err(offset));
            };
            self.set(-1, table);
            offset += name.len() + 1;
        }
        Ok(Ok(table))
    }

    /// `luaL_pushmodule`: pushes the loaded module `name`, or else the global table of that dotted
    /// name, which it makes if need be and records as loaded.
    pub fn push_module(self, name: &[u8], fields: usize) -> Result<Gc<Table>> {
        let loaded = self.push_loaded()?.into();
        if let Some(module) = self.field(loaded, name)?.as_table() {
            self.set(-1, module);
            return Ok(module);
        }
        let conflict = || self.error(("name conflict for module '", name, "'"));
        let globals = self.globals().as_table().ok_or_else(conflict)?;
        let module = self.find_table(globals, name, fields)?.map_err(|_| conflict())?;
        self.set_field(loaded, name, module)?;
        self.remove(-2);
        Ok(module)
    }

    /// Pushes the name by which a loaded module offers `function`, such as `string.rep`, if the
    /// dialect looks for one and there is one.
    pub(super) fn push_loaded_name<'a>(self, function: Value) -> Result<Option<&'a CStr>> {
        if !LIBRARY.names_by_module {
            return Ok(None);
        }
        self.check_stack(2, "not enough stack")?;
        let Some(loaded) = self.raw_field(self.registry(), LOADED)?.as_table() else {
            return Ok(None);
        };
        let found = named_entries(loaded).find_map(|(module_name, module)| {
            if module.raw_equals(function) {
                return Some((None, module_name));
            }
            let (name, _) =
                named_entries(module.as_table()?).find(|(_, value)| value.raw_equals(function))?;
            Some(((module_name != c"_G").then_some((module_name, ".")), name))
        });
        found.map(|name| Ok(self.push_message(name)?.c_str())).transpose()
    }
}

/// The entries of `table` whose keys are strings.
fn named_entries<'a>(table: Gc<Table>) -> impl Iterator<Item = (&'a CStr, Value)> {
    core::iter::successors(table.entry_from(0), move |&(_, _, next)| table.entry_from(next))
        .filter_map(|(key, value, _)| Some((key.as_string()?.c_str(), value)))
}
