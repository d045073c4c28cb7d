//! Strings. Short ones are interned, so equal means identical. In some dialects long ones are too.
//!
//! A string has room for one hash. Where tables use another hash than the string table does, the
//! string gets that one when it first becomes a key. A lookup before then starts at the wrong node,
//! which is harmless: no table has the key yet, so the answer is "absent" either way.

use core::cell::Cell;
use core::ffi::CStr;
use core::ptr::NonNull;
use core::slice;

use super::hash::{fixed_hash, hash_bytes, last_words};
use super::{Collectable, Gc, Header, Loan, Nursery, StringWriter, Tag};
use crate::dialect::DIALECT;
use crate::memory::OutOfMemory;
use crate::text::Message;

/// The longest string that every dialect interns.
pub const LONGEST_SHORT_STRING: usize = 40;

/// The fixed fields of a string. Its bytes follow, and then a zero. A long string that may be
/// interned ends with its link in the string table.
///
/// Where strings may be external, a long one starts with the address of its bytes, and an external one
/// has a [`Loan`] in place of both. A short string needs its own copy, and has any loan after that.
#[repr(C)]
pub struct LuaString {
    header: Header,
    short_length: u8,
    /// What has been found out about the contents.
    flags: Cell<u8>,
    hash: Cell<u32>,
    extra: Cell<Extra>,
}

/// The bits of `flags`. Until the first is set, `hash` is that of the string table, or the seed
/// if the string is not interned.
const HAS_KEY_HASH: u8 = 1;
const SEARCHED: u8 = 2;
const HAS_K: u8 = 4;
const HAS_V: u8 = 8;
const HAS_LOAN: u8 = 16;
const IS_GIVEN_BACK_LAST: u8 = 32;

const MAY_BE_EXTERNAL: bool = DIALECT.runtime.has_external_memory;

/// Where the tail of a long string has its own bytes.
const LONG_BYTES: usize = if MAY_BE_EXTERNAL { size_of::<NonNull<u8>>() } else { 0 };

/// Where the tail of a short string with so many bytes has its loan.
fn offset_of_short_loan(length: usize) -> usize {
    (length + 1).next_multiple_of(align_of::<Loan>())
}

#[derive(Clone, Copy)]
union Extra {
    /// Of a short string: the next one in its bucket of the string table.
    next: Option<Gc<LuaString>>,
    /// Of a long string.
    length: usize,
}

assert_layout!(LuaString { short_length: 2, hash: 4, extra: 8 }, size: 16);

type Link = Cell<Option<Gc<LuaString>>>;

/// The size of what follows the fixed fields of a long string.
#[inline(always)]
fn long_tail_size(length: usize) -> usize {
    if DIALECT.tables.interns_long_strings {
        (length | (align_of::<Link>() - 1)).saturating_add(1 + size_of::<Link>())
    } else {
        length.saturating_add(LONG_BYTES + 1)
    }
}

// SAFETY: it is `repr(C)`, starts with a header, and only this file uses these tags.
unsafe impl Collectable for LuaString {
    fn has_tag(tag: Tag) -> bool {
        tag.is_string()
    }
}

impl Nursery<'_> {
    /// A short string, which the caller enters in the string table.
    #[inline(always)]
    pub(super) fn short_string(
        self,
        bytes: &[u8],
        hash: u32,
    ) -> Result<Gc<LuaString>, OutOfMemory> {
        self.short_string_with_tail(bytes, hash, bytes.len() + 1)
    }

    /// As that, for bytes that are lent. On failure the loan is given back.
    pub(super) fn short_external_string(
        self,
        loan: Loan,
        hash: u32,
    ) -> Result<Gc<LuaString>, OutOfMemory> {
        let tail = offset_of_short_loan(loan.length) + size_of::<Loan>();
        attach(self.short_string_with_tail(loan.bytes(), hash, tail), loan)
    }

    /// A string of the long kind whose bytes are lent. On failure the loan is given back.
    pub(super) fn long_external_string(
        self,
        loan: Loan,
        seed: u32,
    ) -> Result<Gc<LuaString>, OutOfMemory> {
        attach(self.bare_long_string(loan.length, seed, size_of::<Loan>()), loan)
    }

    #[inline(always)]
    fn bare_long_string(
        self,
        length: usize,
        seed: u32,
        tail: usize,
    ) -> Result<Gc<LuaString>, OutOfMemory> {
        self.make(Tag::LongString, tail, |header, _| LuaString {
            header,
            short_length: 0,
            flags: 0.into(),
            hash: seed.into(),
            extra: Extra { length }.into(),
        })
    }

    #[inline(always)]
    fn short_string_with_tail(
        self,
        bytes: &[u8],
        hash: u32,
        tail: usize,
    ) -> Result<Gc<LuaString>, OutOfMemory> {
        assert!(bytes.len() <= LONGEST_SHORT_STRING);
        let string = self.make(Tag::ShortString, tail, |header, _| LuaString {
            header,
            short_length: bytes.len() as u8,
            flags: if DIALECT.tables.has_fixed_string_hash { 0 } else { HAS_KEY_HASH }.into(),
            hash: hash.into(),
            extra: Extra { next: None }.into(),
        })?;
        // SAFETY: the tail has room for the bytes and a zero.
        unsafe {
            copy_bytes(bytes, string.tail());
            string.tail::<u8>().add(bytes.len()).write(0);
        }
        Ok(string)
    }

    /// A long string whose bytes `fill` writes, without allocating. It is not interned.
    #[inline]
    pub(super) fn long_string(
        self,
        length: usize,
        seed: u32,
        fill: impl FnOnce(&mut StringWriter),
    ) -> Result<Gc<LuaString>, OutOfMemory> {
        debug_assert!(length > LONGEST_SHORT_STRING);
        let string = self.bare_long_string(length, seed, long_tail_size(length))?;
        // SAFETY: the tail has room for the address, the bytes and a zero, and nothing else refers to it yet.
        let room = unsafe {
            let contents = string.tail::<u8>().add(LONG_BYTES);
            if MAY_BE_EXTERNAL {
                string.tail().write(contents);
            }
            contents.add(length).write(0);
            slice::from_raw_parts_mut(contents.as_ptr().cast(), length)
        };
        StringWriter::fill(room, fill);
        if DIALECT.tables.interns_long_strings {
            // SAFETY: the tail has room for the link.
            unsafe { string.place_of_long_link().write(Cell::new(None)) };
        }
        Ok(string)
    }
}

/// Puts `loan` in a new string that has room for it, or else gives it back.
fn attach(
    made: Result<Gc<LuaString>, OutOfMemory>,
    loan: Loan,
) -> Result<Gc<LuaString>, OutOfMemory> {
    match made {
        Ok(string) => {
            string.flags.update(|flags| flags | HAS_LOAN);
            // SAFETY: the callers above have made room.
            string.place_of_loan().inspect(|place| unsafe { place.write(loan) });
        }
        Err(OutOfMemory) => loan.give_back(),
    }
    made
}

impl Gc<LuaString> {
    #[inline(always)]
    fn contents(self) -> NonNull<u8> {
        if !MAY_BE_EXTERNAL || self.is_short() {
            return self.tail();
        }
        // SAFETY: such a long string starts with the address.
        unsafe { self.tail().read() }
    }

    #[inline(always)]
    fn place_of_loan(self) -> Option<NonNull<Loan>> {
        (MAY_BE_EXTERNAL && self.flags.get() & HAS_LOAN != 0).then(|| {
            let offset = if self.is_short() { offset_of_short_loan(self.len()) } else { 0 };
            // SAFETY: that is inside the tail of a string with a loan.
            unsafe { self.tail::<Loan>().byte_add(offset) }
        })
    }

    /// The address of the contents as the host sees it, which for an external string is its own.
    #[inline(always)]
    pub fn address_for_host(self) -> NonNull<u8> {
        // SAFETY: the place holds a loan.
        self.place_of_loan()
            .map_or_else(|| self.contents(), |loan| unsafe { loan.as_ref().contents })
    }

    /// Makes a state that closes give back its loan after all others.
    pub fn give_back_last(self) {
        self.flags.update(|flags| flags | IS_GIVEN_BACK_LAST);
    }

    pub fn is_given_back_last(self) -> bool {
        MAY_BE_EXTERNAL && self.flags.get() & IS_GIVEN_BACK_LAST != 0
    }

    /// # Safety
    /// The contents are not used again.
    #[inline(always)]
    pub unsafe fn give_back_loan(self) {
        if let Some(loan) = self.place_of_loan() {
            // SAFETY: the place holds a loan, and by the caller's promise it is read only once.
            unsafe { loan.read() }.give_back();
        }
    }

    #[inline(always)]
    pub fn is_short(self) -> bool {
        self.header.tag == Tag::ShortString
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        // SAFETY: a long string has the `length` variant.
        if self.is_short() { self.short_length.into() } else { unsafe { self.extra.get().length } }
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The contents. A zero byte follows them.
    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the rooting rule; the bytes never change.
        unsafe { slice::from_raw_parts(self.contents().as_ptr(), self.len()) }
    }

    /// The contents of a short string, and the zero that follows them.
    #[inline(always)]
    pub fn short_bytes_with_zero(&self) -> &[u8] {
        // SAFETY: as in `bytes`; a long string's `short_length` is zero.
        unsafe { slice::from_raw_parts(self.tail().as_ptr(), usize::from(self.short_length) + 1) }
    }

    /// The contents up to the first zero.
    #[inline]
    pub fn c_str(&self) -> &CStr {
        // SAFETY: as in `bytes`.
        unsafe { CStr::from_ptr(self.contents().as_ptr().cast()) }
    }

    /// The hash under which a table has this short string, if any table has it.
    #[inline(always)]
    pub fn short_hash(self) -> u32 {
        debug_assert!(self.is_short());
        self.hash.get()
    }

    /// The hash under which a table is to have this short string.
    #[inline(always)]
    pub fn short_key_hash(self) -> u32 {
        if DIALECT.tables.has_fixed_string_hash { self.key_hash() } else { self.short_hash() }
    }

    /// The hash under which a table is to have this string.
    #[inline(always)]
    pub(super) fn key_hash(self) -> u32 {
        if self.flags.get() & HAS_KEY_HASH == 0 {
            self.take_key_hash();
        }
        self.hash.get()
    }

    #[inline(never)]
    fn take_key_hash(self) {
        self.flags.set(self.flags.get() | HAS_KEY_HASH);
        self.hash.set(if DIALECT.tables.has_fixed_string_hash {
            fixed_hash(self.bytes())
        } else {
            hash_bytes(self.bytes(), self.hash.get())
        });
    }

    /// The hash that the string table gave this string, unless the hash for tables has replaced it.
    #[inline(always)]
    pub(super) fn interning_hash(self) -> Option<u32> {
        let is_replaced =
            DIALECT.tables.has_fixed_string_hash && self.flags.get() & HAS_KEY_HASH != 0;
        (!is_replaced).then_some(self.hash.get())
    }

    #[inline(always)]
    pub(super) fn set_interning_hash(self, hash: u32) {
        if self.interning_hash().is_some() {
            self.hash.set(hash);
        }
    }

    /// Whether the string table may have this string.
    #[inline(always)]
    pub fn is_internable(self) -> bool {
        DIALECT.tables.interns_long_strings || self.is_short()
    }

    /// Whether it has a `k` and a `v` before its first zero. The answer is kept, since a `__mode`
    /// may be long, and is read for each of the tables that share it.
    pub fn has_k_and_v(self) -> (bool, bool) {
        if self.flags.get() & SEARCHED == 0 {
            let bit = |letter, bit| if self.c_str().to_bytes().contains(&letter) { bit } else { 0 };
            self.flags.set(self.flags.get() | SEARCHED | bit(b'k', HAS_K) | bit(b'v', HAS_V));
        }
        (self.flags.get() & HAS_K != 0, self.flags.get() & HAS_V != 0)
    }

    /// Whether this short string has the same contents as `bytes`.
    #[inline(always)]
    pub fn has_bytes(self, bytes: &[u8]) -> bool {
        if usize::from(self.short_length) != bytes.len() {
            return false;
        }
        // SAFETY: as in `bytes`; a long string's `short_length` is zero.
        let own = unsafe { slice::from_raw_parts(self.tail().as_ptr(), bytes.len()) };
        let blocks = |bytes| <[u8]>::as_chunks::<16>(bytes).0.iter();
        last_words(own) == last_words(bytes) && blocks(own).eq(blocks(bytes))
    }

    /// The link to the next string in the bucket of this internable string.
    #[inline(always)]
    pub(super) fn next(&self) -> &Link {
        debug_assert!(self.is_internable());
        // SAFETY: the rooting rule; a short string has the `next` variant, and a long one its link.
        unsafe {
            if DIALECT.tables.interns_long_strings && !self.is_short() {
                self.place_of_long_link().as_ref()
            } else {
                NonNull::from(&self.extra).cast().as_ref()
            }
        }
    }

    /// # Safety
    /// The string is long and internable.
    #[inline(always)]
    unsafe fn place_of_long_link(self) -> NonNull<Link> {
        // SAFETY: the link is the last word of the block.
        unsafe { self.tail::<u8>().add(self.len() | (align_of::<Link>() - 1)).add(1).cast() }
    }

    pub fn size(self) -> usize {
        if let Some(loan) = self.place_of_loan() {
            return loan.addr().get() + size_of::<Loan>() - self.as_raw().addr().get();
        }
        let is_plain = self.is_short() || !(DIALECT.tables.interns_long_strings || MAY_BE_EXTERNAL);
        size_of::<LuaString>() + if is_plain { self.len() + 1 } else { long_tail_size(self.len()) }
    }
}

/// A name that is either one of our own words or an anchored string.
#[derive(Clone, Copy)]
pub enum Label {
    Fixed(&'static CStr),
    String(Gc<LuaString>),
}

impl Label {
    /// All its bytes. A zero byte follows them.
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Fixed(word) => word.to_bytes(),
            Self::String(string) => string.bytes(),
        }
    }

    pub fn c_str(&self) -> &CStr {
        match self {
            Self::Fixed(word) => word,
            Self::String(string) => string.c_str(),
        }
    }
}

impl AsRef<[u8]> for Label {
    fn as_ref(&self) -> &[u8] {
        self.bytes()
    }
}

impl Message for Label {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        self.c_str().write(out);
    }
}

impl Message for Gc<LuaString> {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        self.c_str().write(out);
    }
}

/// Copies `bytes` to `target`, with no call if they are few.
///
/// # Safety
/// `target` has room for them and does not overlap them.
#[inline(always)]
pub unsafe fn copy_bytes(bytes: &[u8], target: NonNull<u8>) {
    /// Copies the first and the last `N` bytes, which overlap unless there are twice as many.
    #[inline(always)]
    unsafe fn ends<const N: usize>(bytes: &[u8], target: NonNull<u8>) {
        let (source, last) = (bytes.as_ptr(), bytes.len() - N);
        // SAFETY: the callers below have at least `N` bytes.
        unsafe {
            target.as_ptr().copy_from_nonoverlapping(source, N);
            target.as_ptr().add(last).copy_from_nonoverlapping(source.add(last), N);
        }
    }
    // SAFETY: the caller's promise.
    unsafe {
        match bytes.len() {
            0 => {}
            1 => target.write(bytes[0]),
            2..4 => ends::<2>(bytes, target),
            4..8 => ends::<4>(bytes, target),
            8..16 => ends::<8>(bytes, target),
            16..=32 => ends::<16>(bytes, target),
            length => target.as_ptr().copy_from_nonoverlapping(bytes.as_ptr(), length),
        }
    }
}
