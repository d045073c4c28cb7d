//! Loading the inputs, and joining several into one chunk.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::ffi::CStr;
use core::ops::ControlFlow;

use super::{Fatal, to_bytes};
use crate::door::Version::Lua52;
use crate::door::chunks::{
    self, Chunk, Constant, Failure, Function, Input, Memory, OutOfMemory, SIGNATURE, StringId,
    StringPool, Unlinked, compile,
};
use crate::door::{File, since};

/// The C calls under which the reference's `luac` compiles, which count towards nesting.
const NATIVE_DEPTH: u32 = 1;

pub struct Program<'m> {
    chunk: Chunk<'m>,
    /// The binary chunk that it was read from.
    original: Option<Vec<u8>>,
}

impl From<OutOfMemory> for Fatal {
    fn from(_: OutOfMemory) -> Self {
        Self::new("not enough memory")
    }
}

impl From<Failure<'_>> for Fatal {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Syntax(message) | Failure::Limit(message) => Self(message.to_vec()),
            Failure::TooDeep => Self::new("C stack overflow"),
            // Bytes in memory cannot fail to be read.
            Failure::OutOfMemory | Failure::Reader => OutOfMemory.into(),
        }
    }
}

fn read_all(path: Option<&CStr>) -> Result<Vec<u8>, Fatal> {
    let cannot = |action| move |errno| Fatal::cannot(action, path.unwrap_or(c"stdin"), errno);
    let file = path
        .map_or_else(|| Ok(File::standard_input().into_binary()), |path| File::open(path, c"rb"));
    let file = file.map_err(cannot("open"))?;
    let (mut contents, mut piece) = (Vec::new(), [0; 8192]);
    while let length @ 1.. = file.read(&mut piece) {
        contents.extend_from_slice(&piece[..length]);
    }
    file.status().map_err(cannot("read"))?;
    if path.is_some() {
        // SAFETY: the file was opened above, and is not used again.
        unsafe { file.close() }.map_err(cannot("close"))?;
    }
    Ok(contents)
}

/// A file's contents without a byte order mark or a first line that starts with `#`. Source keeps
/// that line's end, so that its lines keep their numbers.
fn without_preamble(mut contents: &[u8]) -> &[u8] {
    // Lua 5.1 takes a byte order mark for source.
    if since(Lua52) {
        contents = contents.strip_prefix(b"\xef\xbb\xbf").unwrap_or(contents);
    }
    if !contents.starts_with(b"#") {
        return contents;
    }
    let end = contents.iter().position(|&byte| byte == b'\n').unwrap_or(contents.len());
    let is_binary = contents.get(end + 1) == SIGNATURE.first();
    &contents[end + usize::from(is_binary)..]
}

/// Loads source or a binary chunk from the file at `path`, or from standard input.
pub fn load<'m>(memory: &'m Memory, path: Option<&CStr>) -> Result<Program<'m>, Fatal> {
    let name = path.map_or(b"=stdin".to_vec(), |path| to_bytes(("@", path)));
    let contents = read_all(path)?;
    let mut bytes = without_preamble(&contents);
    if bytes.first() != SIGNATURE.first() {
        return Ok(Program { chunk: compile_named(memory, bytes, &name)?, original: None });
    }
    let original = Some(bytes.to_vec());
    Ok(Program {
        chunk: chunks::read(memory, Input::new(memory, &mut bytes), &name)?.into_inner(),
        original,
    })
}

fn compile_named<'m>(
    memory: &'m Memory,
    mut source: &[u8],
    name: &[u8],
) -> Result<Chunk<'m>, Fatal> {
    let mut chunk =
        compile(memory, Input::new(memory, &mut source), name, NATIVE_DEPTH)?.into_inner();
    chunk.main.source = Some(chunk.strings.intern(name)?);
    Ok(chunk)
}

/// A program that runs each of `inputs` in turn.
pub fn combine<'m>(memory: &'m Memory, mut inputs: Vec<Program<'m>>) -> Result<Program<'m>, Fatal> {
    if inputs.len() == 1 {
        return Ok(inputs.remove(0));
    }
    let calls = "(function() end)();\n".repeat(inputs.len());
    let mut whole = compile_named(memory, calls.as_bytes(), b"=(luac)")?;
    let shared_upvalues = whole.main.upvalues.len();
    for (child, input) in whole.main.children.iter_mut().zip(inputs) {
        let Chunk { strings, mut main } = input.chunk;
        if main.upvalues.len() > shared_upvalues {
            return Err(Fatal::new("cannot combine a function that has upvalues"));
        }
        for environment in main.upvalues.iter_mut() {
            (environment.in_stack, environment.index) = (false, 0);
        }
        move_strings(&mut main, &strings, &mut whole.strings)?;
        *child = main;
    }
    Ok(Program { chunk: whole, original: None })
}

fn move_strings(
    function: &mut Function,
    from: &StringPool,
    to: &mut StringPool,
) -> Result<(), OutOfMemory> {
    let constants = function.constants.iter_mut().filter_map(|constant| match constant {
        Constant::String(id) => Some(id),
        _ => None,
    });
    let upvalues = function.upvalues.iter_mut().filter_map(|upvalue| upvalue.name.as_mut());
    let locals = function.locals.iter_mut().map(|local| &mut local.name);
    let mut ids = constants.chain(upvalues).chain(locals).chain(&mut function.source);
    ids.try_for_each(|id: &mut StringId| to.intern(from.get(*id)).map(|moved| *id = moved))?;
    function.children.iter_mut().try_for_each(|child| move_strings(child, from, to))
}

impl Program<'_> {
    pub fn dump(&self, strip: bool) -> Vec<u8> {
        let (mut bytes, mut numbers) = (Vec::new(), BTreeMap::new());
        let mut numbering =
            |text, unused| ControlFlow::Continue(*numbers.entry(text).or_insert(unused));
        _ = chunks::write(&Unlinked::main_of(&self.chunk), strip, &mut numbering, &mut |piece| {
            bytes.extend_from_slice(piece);
            ControlFlow::Continue(())
        });
        bytes
    }

    /// The program with the instructions that its binary chunk has, or would have.
    pub fn stored<'m>(&self, memory: &'m Memory) -> Result<Chunk<'m>, Fatal> {
        let bytes = self.original.clone().unwrap_or_else(|| self.dump(false));
        Ok(chunks::read_as_stored(memory, Input::new(memory, &mut &*bytes))?.into_inner())
    }
}
