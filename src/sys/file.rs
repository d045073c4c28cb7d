//! C's stdio. Hosts and modules share streams with Lua, so there is no buffer of our own.

use core::ffi::{CStr, c_int};
use core::mem::MaybeUninit;
use core::ptr::{NonNull, null_mut};

use super::bytes::find_byte;
use super::errno::Errno;
use super::system::{self, StreamLock, UNIQUE_NAME_ROOM};
use crate::text::{Message, until_zero};

unsafe extern "C" {
    fn clearerr(stream: *mut libc::FILE);
}

/// An open stream. Closing one is unsafe, so that every `File` in use is open.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct File(NonNull<libc::FILE>);

#[derive(Clone, Copy)]
#[repr(i32)]
pub enum Origin {
    Start = libc::SEEK_SET,
    Current = libc::SEEK_CUR,
    End = libc::SEEK_END,
}

#[derive(Clone, Copy)]
#[repr(i32)]
pub enum Buffering {
    None = libc::_IONBF,
    Full = libc::_IOFBF,
    Line = libc::_IOLBF,
}

impl File {
    #[inline(always)]
    fn standard(descriptor: u8) -> Self {
        // SAFETY: a process always has these streams.
        Self(unsafe { NonNull::new_unchecked(system::standard_stream(descriptor)) })
    }

    pub fn standard_input() -> Self {
        Self::standard(0)
    }

    pub fn standard_output() -> Self {
        Self::standard(1)
    }

    pub fn standard_error() -> Self {
        Self::standard(2)
    }

    fn opened(file: *mut libc::FILE) -> Result<Self, Errno> {
        NonNull::new(file).map(Self).ok_or_else(Errno::last)
    }

    pub fn open(path: &CStr, mode: &CStr) -> Result<Self, Errno> {
        // SAFETY: both are C strings.
        Self::opened(unsafe { libc::fopen(path.as_ptr(), mode.as_ptr()) })
    }

    /// A pipe to or from a shell command. Output that is pending anywhere goes out first.
    pub fn open_pipe(command: &CStr, mode: &CStr) -> Result<Self, Errno> {
        // SAFETY: both are C strings, and `fflush` takes null to mean every stream.
        Self::opened(unsafe {
            libc::fflush(null_mut());
            libc::popen(command.as_ptr(), mode.as_ptr())
        })
    }

    /// A nameless file that goes away when it is closed.
    pub fn open_temporary() -> Result<Self, Errno> {
        // SAFETY: `tmpfile` has no preconditions.
        Self::opened(unsafe { libc::tmpfile() })
    }

    /// # Safety
    /// No copy of this `File` is used afterwards.
    pub unsafe fn close(self) -> Result<(), Errno> {
        // SAFETY: the stream is open, and the caller's promise.
        Errno::unless(unsafe { libc::fclose(self.as_raw()) } == 0)
    }

    /// Closes a pipe, and gives its command's status, or -1.
    ///
    /// # Safety
    /// This came from [`File::open_pipe`], and no copy of it is used afterwards.
    pub unsafe fn close_pipe(self) -> c_int {
        // SAFETY: the caller's promise.
        super::process::child_status(unsafe { libc::pclose(self.as_raw()) })
    }

    pub fn as_raw(self) -> *mut libc::FILE {
        self.0.as_ptr()
    }

    /// Fills `out`, or as much of it as there is before the end or an error.
    pub fn read(self, out: &mut [u8]) -> usize {
        // SAFETY: the stream is open, and `out` is writable for its length.
        unsafe { libc::fread(out.as_mut_ptr().cast(), 1, out.len(), self.as_raw()) }
    }

    /// As [`File::read`], into memory that holds nothing yet. The bytes that it counts are initialised.
    pub fn read_uninit(self, out: &mut [MaybeUninit<u8>]) -> usize {
        // SAFETY: the stream is open, and `out` is writable for its length.
        unsafe { libc::fread(out.as_mut_ptr().cast(), 1, out.len(), self.as_raw()) }
    }

    /// As [`File::read`], but stops after a newline.
    pub fn read_line(self, out: &mut [u8]) -> usize {
        let (mut stream, mut length) = (StreamLock::new(self), 0);
        while length < out.len() && out[..length].last() != Some(&b'\n') {
            let room = &mut out[length..];
            let count = stream.read_buffered(|bytes| {
                let bytes = &bytes[..bytes.len().min(room.len())];
                let count = find_byte(bytes, b'\n').map_or(bytes.len(), |index| index + 1);
                room[..count].copy_from_slice(&bytes[..count]);
                count
            });
            if count == 0 {
                let Some(byte) = stream.read_byte() else { break };
                room[0] = byte;
            }
            length += count.max(1);
        }
        length
    }

    pub fn read_byte(self) -> Option<u8> {
        // SAFETY: the stream is open.
        u8::try_from(unsafe { libc::fgetc(self.as_raw()) }).ok()
    }

    /// The next byte, which stays unread.
    pub fn peek(self) -> Option<u8> {
        self.read_byte().inspect(|&byte| self.unread(byte))
    }

    /// Puts back the byte that was read last.
    pub fn unread(self, byte: u8) {
        // SAFETY: the stream is open.
        unsafe { libc::ungetc(byte.into(), self.as_raw()) };
    }

    /// A number as `scanf` reads it.
    pub fn scan_float(self) -> Option<f64> {
        let mut float = 0.0;
        // SAFETY: the stream is open, and the format takes one pointer to a `double`.
        let count = unsafe { system::scan_float(self.as_raw(), c"%lf".as_ptr(), &raw mut float) };
        (count == 1).then_some(float)
    }

    pub fn write(self, bytes: &[u8]) -> Result<(), Errno> {
        Errno::unless(self.write_some(bytes) == bytes.len())
    }

    /// Gives how many of the bytes it has written, which is all unless it has failed.
    #[inline]
    pub fn write_some(self, bytes: &[u8]) -> usize {
        // SAFETY: the stream is open, and `bytes` is readable for its length.
        unsafe { libc::fwrite(bytes.as_ptr().cast(), 1, bytes.len(), self.as_raw()) }
    }

    /// Writes and flushes a message. A failure is ignored, since there would be nowhere to report
    /// it.
    pub fn report(self, message: impl Message) {
        message.write(&mut |piece| _ = self.write(piece));
        _ = self.flush();
    }

    pub fn flush(self) -> Result<(), Errno> {
        // SAFETY: the stream is open.
        Errno::unless(unsafe { libc::fflush(self.as_raw()) } == 0)
    }

    /// Moves to `offset` from `origin`, and gives the position from the start.
    pub fn seek(self, origin: Origin, offset: i64) -> Result<i64, Errno> {
        // SAFETY: the stream is open.
        unsafe { system::seek(self.as_raw(), offset, origin as c_int) }
    }

    pub fn set_buffering(self, buffering: Buffering, size: usize) -> Result<(), Errno> {
        // SAFETY: the stream is open, and it allocates its own buffer.
        let status = unsafe { libc::setvbuf(self.as_raw(), null_mut(), buffering as c_int, size) };
        Errno::unless(status == 0)
    }

    /// The same stream, from now on with no change to line ends. It has nothing buffered.
    pub fn into_binary(self) -> Self {
        system::make_binary(self);
        self
    }

    pub fn is_terminal(self) -> bool {
        // SAFETY: the stream is open.
        unsafe { libc::isatty(libc::fileno(self.as_raw())) != 0 }
    }

    /// Forgets earlier errors and the end of the file, which may have grown since.
    pub fn clear_status(self) {
        // SAFETY: the stream is open.
        unsafe { clearerr(self.as_raw()) };
    }

    /// The error of the reads since [`File::clear_status`].
    pub fn status(self) -> Result<(), Errno> {
        // SAFETY: the stream is open.
        Errno::unless(unsafe { libc::ferror(self.as_raw()) } == 0)
    }
}

pub fn is_readable(path: &CStr) -> bool {
    // SAFETY: the only copy of the `File` ends here.
    File::open(path, c"r").map(|file| unsafe { file.close() }).is_ok()
}

/// Removes a file or an empty directory.
pub fn remove(path: &CStr) -> Result<(), Errno> {
    // SAFETY: `path` is a C string.
    Errno::unless(unsafe { libc::remove(path.as_ptr()) } == 0)
}

pub fn rename(from: &CStr, to: &CStr) -> Result<(), Errno> {
    // SAFETY: both are C strings.
    Errno::unless(unsafe { libc::rename(from.as_ptr(), to.as_ptr()) } == 0)
}

/// Gives `use_name` a name that no other file has.
pub fn with_unique_name<T>(use_name: impl FnOnce(&[u8]) -> T) -> Result<T, Errno> {
    let mut name = [0; UNIQUE_NAME_ROOM];
    system::unique_name(&mut name).map(|()| use_name(until_zero(&name)))
}
