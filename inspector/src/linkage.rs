//! Which Lua the files of a program have, and whether Perigee can take its place.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use goblin::elf::Elf;
use goblin::elf::section_header::SHN_UNDEF;
use lddtree::DependencyAnalyzer;
use memchr::memmem;

use crate::description::Mailbox;
use crate::target::{AddressSpace, map_file};
use crate::text::{self, printable};

/// The kernel follows no more `#!` lines.
const MOST_INTERPRETERS: usize = 4;

/// An implementation of Lua.
#[derive(Clone, PartialEq, Eq)]
pub enum Engine {
    Perigee(String),
    Reference(String),
    LuaJit,
}

impl std::fmt::Display for Engine {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Perigee(version) => write!(out, "Perigee's {version}"),
            Self::Reference(version) => write!(out, "the C {version}"),
            Self::LuaJit => out.write_str("LuaJIT"),
        }
    }
}

/// Releases of Perigee from before this command have none.
fn has_mailbox(file: &[u8]) -> bool {
    memmem::find(file, Mailbox::MAGIC.map(u64::to_le_bytes).as_flattened()).is_some()
}

impl Engine {
    /// The one in a file, by texts that only its virtual machine has. Symbols may have been stripped.
    fn find(file: &[u8]) -> Option<Self> {
        let has = |text: &[u8]| memmem::find(file, text).is_some();
        let versions = memmem::find_iter(file, b"Lua 5.").filter_map(|at| file.get(at..at + 7));
        let version =
            versions.map(printable).find(|it| it.ends_with(|last: char| last.is_ascii_digit()));
        match version? {
            _ if has(b"luaJIT_BC_%s") => Some(Self::LuaJit),
            version if has_mailbox(file) || has(b"the language is by Lua.org") => {
                Some(Self::Perigee(version))
            }
            version if has(b"attempt to compare two %s values") => Some(Self::Reference(version)),
            _ => None,
        }
    }
}

/// A program or a library.
pub struct Object {
    pub path: PathBuf,
    pub engine: Option<Engine>,
    pub has_mailbox: bool,
    /// It has a search path that comes before `LD_LIBRARY_PATH`.
    pub has_rpath: bool,
    soname: Option<String>,
    /// Its dynamic symbols that start with `lua`.
    defined: BTreeSet<String>,
    undefined: BTreeSet<String>,
}

/// What becomes of one copy of Lua in a program.
pub enum Verdict {
    IsPerigee,
    /// This library of ours stands in for it.
    Switches(PathBuf),
    Stays(String),
}

impl Object {
    pub fn read(path: &Path) -> Result<Self> {
        let file = map_file(path)?;
        let elf = Elf::parse(&file)
            .ok()
            .with_context(|| format!("{} is no program or library", path.display()))?;
        let symbols = |wants_defined: bool| {
            let own = elf
                .dynsyms
                .iter()
                .filter(|it| (it.st_shndx != SHN_UNDEF as usize) == wants_defined);
            let names = own
                .filter(|it| wants_defined || it.st_bind() != goblin::elf::sym::STB_WEAK)
                .filter_map(|it| elf.dynstrtab.get_at(it.st_name));
            names.filter(|name| name.starts_with("lua")).map(String::from).collect()
        };
        Ok(Self {
            path: path.into(),
            has_mailbox: has_mailbox(&file),
            engine: Engine::find(&file),
            has_rpath: !elf.rpaths.is_empty() && elf.runpaths.is_empty(),
            soname: elf.soname.map(String::from),
            defined: symbols(true),
            undefined: symbols(false),
        })
    }

    /// A program, or the interpreter of a script, and then the libraries that it needs.
    pub fn needed_by(
        program: &Path,
        find: impl Fn(&OsStr) -> Result<PathBuf>,
    ) -> Result<Vec<Self>> {
        let program = interpreter_of(program, find)?.canonicalize()?;
        let mut objects = vec![Self::read(&program)?];
        let tree = DependencyAnalyzer::default().analyze(&program)?;
        let paths: BTreeSet<_> =
            tree.libraries.into_values().filter_map(|library| library.realpath).collect();
        objects.extend(paths.iter().filter_map(|path| Self::read(path).ok()));
        Ok(objects)
    }

    /// Those in a process or a core that can still be read.
    pub fn mapped_in(space: &AddressSpace) -> Vec<Self> {
        let starts = space.files.iter().filter(|file| file.offset == 0);
        let mut objects: Vec<Self> = starts
            .filter_map(|file| {
                Some(Self { path: file.name.clone(), ..Self::read(&file.path).ok()? })
            })
            .collect();
        objects.dedup_by(|later, earlier| later.path == earlier.path);
        objects
    }

    pub fn is_perigee(&self) -> bool {
        matches!(self.engine, Some(Engine::Perigee(_)))
    }

    /// The functions of Lua's private headers and of LuaJIT that it needs.
    pub fn foreign_needs(&self) -> Vec<&str> {
        let is_private =
            |name: &str| matches!(name.as_bytes(), [_, _, _, b'A'..=b'K' | b'M'..=b'Z', b'_', ..]);
        self.undefined
            .iter()
            .map(String::as_str)
            .filter(|name| is_private(name) || name.starts_with("luaJIT_"))
            .collect()
    }

    /// Whether it calls Lua's functions in some other file.
    pub fn calls_lua(&self) -> bool {
        self.undefined.iter().any(|name| name.starts_with("lua_") || name.starts_with("luaL_"))
    }

    /// For an object with an engine, among `all` of its program. Our libraries are in `directory`.
    pub fn verdict(&self, all: &[Self], directory: &Path) -> Verdict {
        let version = match &self.engine {
            Some(Engine::Reference(version)) => version,
            Some(Engine::Perigee(_)) => return Verdict::IsPerigee,
            _ => return Verdict::Stays("Perigee does not have LuaJIT's extensions, so the program must be rebuilt for Lua 5.1".into()),
        };
        let Some(soname) = self
            .soname
            .as_ref()
            .filter(|name| name.starts_with("liblua") && self.defined.contains("lua_newstate"))
        else {
            return Verdict::Stays(
                "it is linked statically, so that file must be linked again".into(),
            );
        };
        let path = directory.join(soname);
        let Ok(ours) = Self::read(&path) else {
            return Verdict::Stays(format!(
                "{} has no {}; is Perigee built with {version}?",
                text::path(directory),
                printable(soname.as_bytes())
            ));
        };
        let mut needs = all.iter().map(|user| {
            let missing = user
                .undefined
                .iter()
                .filter(|&name| self.defined.contains(name) && !ours.defined.contains(name));
            (user, missing.map(|name| printable(name.as_bytes())).collect::<Vec<_>>())
        });
        match needs.find(|(_, missing)| !missing.is_empty()) {
            Some((user, missing)) => Verdict::Stays(format!(
                "{} needs symbols that are missing from Perigee: {}",
                text::path(&user.path),
                missing.join(", ")
            )),
            None => Verdict::Switches(path),
        }
    }
}

/// The program that really runs when `path` is started.
fn interpreter_of(path: &Path, find: impl Fn(&OsStr) -> Result<PathBuf>) -> Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..=MOST_INTERPRETERS {
        let file = map_file(&path)?;
        let Some(rest) = file.strip_prefix(b"#!") else { return Ok(path) };
        let line = rest.split(|&byte| byte == b'\n').next().unwrap_or_default();
        let mut words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        path = match words.next().context("its #! line names no program")? {
            env if env.ends_with(b"/env") => {
                let name = words.find(|word| !word.starts_with(b"-") && !word.contains(&b'='));
                find(OsStr::from_bytes(name.unwrap_or(env)))?
            }
            interpreter => OsStr::from_bytes(interpreter).into(),
        };
    }
    bail!("{} has too many interpreters", path.display())
}
