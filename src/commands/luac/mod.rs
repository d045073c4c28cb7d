//! `luac`: compiles Lua source to a binary chunk, and lists what a chunk holds.

mod legacy_rows;
mod listing;
mod options;
mod program;
mod rows;

use alloc::vec::Vec;
use core::ffi::{CStr, c_int};

use crate::door::chunks::{ChunkFormat, Memory};
use crate::door::{DIALECT, Errno, File, Message};

use options::Options;

const FORMAT: ChunkFormat = DIALECT.syntax.chunk_format;

/// What to report, after the command's name, before giving up.
struct Fatal(Vec<u8>);

impl Fatal {
    fn new(message: impl Message) -> Self {
        Self(to_bytes(message))
    }

    fn cannot(action: &str, path: &CStr, errno: Errno) -> Self {
        Self::new(("cannot ", action, " ", path, ": ", errno))
    }
}

fn to_bytes(message: impl Message) -> Vec<u8> {
    let mut bytes = Vec::new();
    message.write(&mut |piece| bytes.extend_from_slice(piece));
    bytes
}

/// Does what the command line says, and gives the exit status.
pub fn run(arguments: &[&CStr]) -> c_int {
    let name = arguments.first().copied().filter(|name| !name.is_empty()).unwrap_or(c"luac");
    match Options::parse(name, arguments.get(1..).unwrap_or_default()).and_then(follow) {
        Ok(()) => 0,
        Err(Fatal(message)) => {
            File::standard_error().report((name, ": ", &*message, "\n"));
            1
        }
    }
}

fn follow(options: Options) -> Result<(), Fatal> {
    if options.inputs.is_empty() {
        return Ok(());
    }
    let memory = Memory::system();
    let inputs: Vec<_> = options
        .inputs
        .iter()
        .map(|&path| program::load(&memory, path))
        .collect::<Result<_, _>>()?;
    let program = program::combine(&memory, inputs)?;
    if options.listings > 0 {
        listing::print(&program.stored(&memory)?, options.listings > 1)?;
    }
    if options.writes {
        save(options.output, &program.dump(options.strips))?;
    }
    Ok(())
}

/// Writes to the file at `path`, or to standard output.
fn save(path: Option<&CStr>, bytes: &[u8]) -> Result<(), Fatal> {
    let cannot = |action| move |errno| Fatal::cannot(action, path.unwrap_or(c"stdout"), errno);
    let file = path
        .map_or_else(|| Ok(File::standard_output().into_binary()), |path| File::open(path, c"wb"));
    let file = file.map_err(cannot("open"))?;
    file.write(bytes).map_err(cannot("write"))?;
    // SAFETY: the file is open, and this is the last that the command does with it.
    unsafe { file.close() }.map_err(cannot("close"))
}
