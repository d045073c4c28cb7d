//! The bytes of a chunk that is being loaded, and the ways in which loading fails.

use crate::memory::{Memory, OutOfMemory, Vector};
use crate::text::Message;

/// The reader failed, and has already raised its error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReadFailure;

/// Where a chunk comes from.
pub trait Source {
    /// At most `limit` more bytes. No bytes mean the end, after which it is not asked again.
    fn next_piece(&mut self, limit: usize) -> Result<&[u8], ReadFailure>;

    /// Learns how many levels of recursion will lie below its next call.
    fn set_nesting(&mut self, _levels: u32) {}
}

impl Source for &[u8] {
    fn next_piece(&mut self, limit: usize) -> Result<&[u8], ReadFailure> {
        let (piece, rest) = self.split_at(limit.min(self.len()));
        *self = rest;
        Ok(piece)
    }
}

/// Why a chunk did not load.
pub enum Failure<'m> {
    /// The whole message of a `LUA_ERRSYNTAX`.
    Syntax(Vector<'m, u8>),
    /// The source nests too deeply, in a dialect where that is the run-time "C stack overflow".
    TooDeep,
    /// The whole message, without a position, of a limit that is reported as a run-time error.
    Limit(Vector<'m, u8>),
    OutOfMemory,
    Reader,
}

impl<'m> Failure<'m> {
    pub fn syntax(memory: &'m Memory, message: &dyn Message) -> Self {
        render(memory, message).map_or(Self::OutOfMemory, Self::Syntax)
    }

    pub fn limit(memory: &'m Memory, message: &dyn Message) -> Self {
        render(memory, message).map_or(Self::OutOfMemory, Self::Limit)
    }
}

#[cold]
fn render<'m>(memory: &'m Memory, message: &dyn Message) -> Result<Vector<'m, u8>, OutOfMemory> {
    let mut text = Vector::with_capacity(memory, message.length())?;
    let mut outcome = Ok(());
    message.write(&mut |piece| outcome = outcome.and(text.extend_from_slice(piece)));
    outcome.map(|()| text)
}

impl From<OutOfMemory> for Failure<'_> {
    fn from(_: OutOfMemory) -> Self {
        Self::OutOfMemory
    }
}

impl From<ReadFailure> for Failure<'_> {
    fn from(_: ReadFailure) -> Self {
        Self::Reader
    }
}

/// How much is taken from the source at a time.
const PIECE_SIZE: usize = 4096;

/// How much is taken to look at one byte. It is little, since the first byte decides how much the window needs.
const PEEKED_SIZE: usize = 64;

/// A window that slides over a [`Source`].
///
/// The window keeps everything from the mark on, so a token is contiguous however the source was
/// cut. The source is asked for more only when a byte beyond the window is needed.
pub struct Input<'m, 's> {
    /// `None` once it has ended.
    source: Option<&'s mut dyn Source>,
    window: Vector<'m, u8>,
    mark: usize,
    position: usize,
    /// How deeply the reader of this input has recursed. A source that itself loads a chunk
    /// must count those levels.
    pub nesting: u32,
}

impl<'m, 's> Input<'m, 's> {
    pub fn new(memory: &'m Memory, source: &'s mut dyn Source) -> Self {
        Self { source: Some(source), window: Vector::new(memory), mark: 0, position: 0, nesting: 0 }
    }

    /// Moves the input out, and leaves one that has ended.
    pub fn take(&mut self) -> Self {
        let window = Vector::new(self.window.memory());
        core::mem::replace(self, Self { source: None, window, mark: 0, position: 0, nesting: 0 })
    }

    /// The next byte, which stays unread.
    #[inline]
    pub fn peek(&mut self) -> Result<Option<u8>, Failure<'m>> {
        if self.position == self.window.len() {
            self.extend_by(PEEKED_SIZE)?;
        }
        Ok(self.window.get(self.position).copied())
    }

    /// The unread bytes that have been fetched from the source.
    #[inline]
    pub fn unread(&self) -> &[u8] {
        &self.window[self.position..]
    }

    /// Passes over `count` of the unread bytes.
    #[inline]
    pub fn skip(&mut self, count: usize) {
        self.position += count;
    }

    /// Lets go of all that has been read.
    #[inline]
    pub fn set_mark(&mut self) {
        self.mark = self.position;
    }

    /// How much has been read, if no mark was ever set.
    #[inline]
    pub fn position(&self) -> usize {
        self.position
    }

    /// What has been read, if no mark was ever set, and the unread bytes.
    #[inline]
    pub fn split(&self) -> (&[u8], &[u8]) {
        self.window.split_at(self.position)
    }

    /// All that has been fetched, if no mark was ever set.
    pub fn into_bytes(self) -> Vector<'m, u8> {
        self.window
    }

    /// What has been read since the mark.
    #[inline]
    pub fn marked(&self) -> &[u8] {
        &self.window[self.mark..self.position]
    }

    /// Fetches more bytes, or returns false at the end.
    #[inline]
    pub fn extend(&mut self) -> Result<bool, Failure<'m>> {
        self.extend_by(PIECE_SIZE)
    }

    /// As [`Input::extend`], for at most `limit` bytes.
    #[cold]
    pub fn extend_by(&mut self, limit: usize) -> Result<bool, Failure<'m>> {
        let Some(source) = &mut self.source else { return Ok(false) };
        source.set_nesting(self.nesting);
        let piece = source.next_piece(limit)?;
        if piece.is_empty() {
            self.source = None;
            return Ok(false);
        }
        if self.mark > 0 {
            self.window.copy_within(self.mark.., 0);
            self.window.truncate(self.window.len() - self.mark);
            self.position -= self.mark;
            self.mark = 0;
        }
        self.window.extend_from_slice(piece)?;
        Ok(true)
    }
}
