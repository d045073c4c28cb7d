//! Loading chunks from memory and from files.

use core::ffi::CStr;
use core::ops::Range;

use crate::api::{Lua, Result, Status};
use crate::bytecode::{ReadFailure, Source};
use crate::chunk;
use crate::dialect::{Lua55, before};
use crate::sys::CONVENTIONS;
use crate::sys::errno::Errno;
use crate::sys::file::File;

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// A file as a chunk: without a byte order mark, and without a first line that starts with `#`.
struct FileSource {
    file: File,
    buffer: [u8; 4096],
    /// The part of the buffer that is yet to be given.
    pending: Range<usize>,
    has_ended: bool,
    failure: Option<Errno>,
}

impl FileSource {
    fn new(file: File) -> Self {
        Self { file, buffer: [0; _], pending: 0..0, has_ended: false, failure: None }
    }

    /// Starts to read a file as text, or again as it is if it turns out to be a binary chunk.
    fn start(&mut self, lua: Lua, path: Option<&CStr>) -> core::result::Result<(), Errno> {
        if let Some(path) = path {
            self.file = File::open(path, c"r")?;
        }
        self.skip_prologue(lua);
        let is_binary = self.buffer[self.pending.clone()] == chunk::SIGNATURE[..1];
        if let Some(path) = path.filter(|_| CONVENTIONS.has_text_mode && is_binary) {
            // SAFETY: this is the only copy, and it is replaced or not used again.
            _ = unsafe { self.file.close() };
            (self.file, self.pending) = (File::open(path, c"rb")?, 0..0);
            self.skip_prologue(lua);
        }
        Ok(())
    }

    fn skip_prologue(&mut self, lua: Lua) {
        let mut next = self.file.read_byte();
        while next.is_some() && next == BYTE_ORDER_MARK.get(self.pending.end).copied() {
            self.add_pending(next);
            next = self.file.read_byte();
        }
        // A whole mark is dropped. A part of one is ordinary text.
        self.pending.end %= BYTE_ORDER_MARK.len();
        if self.pending.is_empty() && next == Some(b'#') {
            let mut bytes = core::iter::from_fn(|| self.file.read_byte());
            next = bytes
                .find(|&byte| byte == b'\n' || lua.is_interrupted())
                .and_then(|_| bytes.next());
            // Source text keeps the line's end, and so its line numbers.
            self.add_pending((next != Some(chunk::SIGNATURE[0])).then_some(b'\n'));
        }
        self.add_pending(next);
        if next.is_none() {
            self.mark_ended();
        }
    }

    fn add_pending(&mut self, byte: Option<u8>) {
        if let Some(byte) = byte {
            self.buffer[self.pending.end] = byte;
            self.pending.end += 1;
        }
    }

    /// Records that the file has ended. Reading again would make a terminal wait for a second end.
    fn mark_ended(&mut self) {
        self.has_ended = true;
        self.failure = self.file.status().err();
    }
}

impl Source for FileSource {
    fn next_piece(&mut self, limit: usize) -> core::result::Result<&[u8], ReadFailure> {
        if self.pending.is_empty() && !self.has_ended {
            self.pending = 0..self.file.read(&mut self.buffer);
            if self.pending.end < self.buffer.len() {
                self.mark_ended();
            }
        }
        let piece = &self.buffer[self.pending.clone()][..limit.min(self.pending.len())];
        self.pending.start += piece.len();
        Ok(piece)
    }
}

impl Lua {
    /// `luaL_loadbufferx`
    pub fn load_buffer(self, mut code: &[u8], name: &[u8], mode: Option<&[u8]>) -> Status {
        self.load(&mut code, name, mode)
    }

    /// `luaL_loadfilex`. With no `path`, it reads standard input.
    pub fn load_file(self, path: Option<&CStr>, mode: Option<&[u8]>) -> Result<Status> {
        let name = match path {
            Some(path) => self.push_message(("@", path))?,
            None => self.push_bytes(b"=stdin")?,
        };
        let name = name.bytes();
        let name_slot = self.top();
        let fail = |action: &str, errno: Errno| {
            self.truncate(name_slot);
            // 5.5 does not say why it could not read.
            let reason = (before(Lua55) || action == "open").then_some((": ", errno));
            self.push_message(("cannot ", action, " ", &name[1..], reason)).map(|_| Status::File)
        };
        let mut source = FileSource::new(File::standard_input());
        let status = match source.start(self, path) {
            Err(errno) => fail("open", errno)?,
            Ok(()) => {
                let status = self.load(&mut source, name, mode);
                if path.is_some() {
                    // SAFETY: the source, which has the only copy, is not read again.
                    _ = unsafe { source.file.close() };
                }
                source.failure.map_or(Ok(status), |errno| fail("read", errno))?
            }
        };
        self.remove(name_slot);
        Ok(status)
    }
}
