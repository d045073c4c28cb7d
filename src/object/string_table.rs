//! The set of all interned strings. It does not keep them alive: a sweep removes the dead ones.
//!
//! No script can see its order, so its hash is seeded in every dialect. Hashing all of a long string
//! would cost several times as much as making it, so only a sample is hashed until too many strings
//! of about that length agree in theirs.
//!
//! A large table changes its size a little at a time. It then has two arrays of buckets. A *group* is
//! the hashes that share a bucket in the smaller one, and the groups move over from the last to the first.

use core::cell::Cell;
use core::iter;
use core::mem::MaybeUninit;
use core::ptr::NonNull;

use super::hash::{hash_bytes, hash_sample};
use super::{Gc, LONGEST_SHORT_STRING, Loan, LuaString, Nursery, StringWriter};
use crate::dialect::{DIALECT, Lua52, since};
use crate::memory::{Memory, OutOfMemory, Vector};

type Bucket = Cell<Option<Gc<LuaString>>>;

/// Enough for the names in the standard libraries. An empty state of 5.1 is so small that it starts with
/// room only for its own.
const FEWEST_BUCKETS: usize = if since(Lua52) { 128 } else { 32 };

/// How many different long strings of one length may share a bucket while only samples are hashed.
const MOST_LOOKALIKES: usize = 8;

/// The longest string that may be in memory twice while it is made.
const LONGEST_DRAFT: usize = 1 << 17;

/// A resize of up to this many buckets is done at once.
const BUCKETS_AT_ONCE: usize = 4096;

/// How many buckets of a larger one move for each string that is added.
const BUCKETS_PER_STRING: usize = 32;

/// A group stays small if the table shrinks by no more than this factor at a time.
const GREATEST_SHRINKING: usize = 4;

/// `mask + 1` buckets, a power of two, which are a part of the state's memory.
#[derive(Clone, Copy)]
struct Buckets {
    first: NonNull<Bucket>,
    mask: u32,
}

impl Buckets {
    /// None of them is initialised.
    fn allocate(memory: &Memory, count: usize) -> Result<Self, OutOfMemory> {
        let first = memory.allocate_part(count * size_of::<Bucket>())?.cast();
        Ok(Self { first, mask: (count - 1) as u32 })
    }

    fn count(self) -> usize {
        self.mask as usize + 1
    }

    #[inline(always)]
    fn of(self, hash: u32) -> NonNull<Bucket> {
        // SAFETY: the type's invariant.
        unsafe { self.first.add((hash & self.mask) as usize) }
    }

    /// # Safety
    /// They are not used again.
    unsafe fn free(self, memory: &Memory) {
        // SAFETY: the type's invariant and the caller's promise.
        unsafe { memory.free_part(self.first.cast(), self.count() * size_of::<Bucket>()) };
    }
}

/// Strings chained in buckets. The first `unmoved_groups` groups are in the `former` buckets, which exist
/// only if there are any. The others are in the present ones, of which only theirs are initialised.
pub struct StringTable {
    buckets: Cell<Buckets>,
    former: Cell<Buckets>,
    unmoved_groups: Cell<u32>,
    seed: u32,
    count: Cell<usize>,
    /// From this count on, a new string must first help with a resize.
    quiet_count: Cell<usize>,
    /// A bit for each power of two, set once strings of that order of length are hashed in full.
    fully_hashed: Cell<usize>,
    /// The long string that was last put together existed already.
    expects_repeat: Cell<bool>,
}

/// Gives back a string that was found in the table, where it may be dead and not yet swept.
#[inline(always)]
fn revive(nursery: Nursery, string: Gc<LuaString>) -> Gc<LuaString> {
    if string.color().is_white() {
        string.set_color(nursery.white.get());
    }
    string
}

/// The strings of a bucket. The link of each may be changed once it has been given.
#[inline(always)]
fn chain(first: Option<Gc<LuaString>>) -> impl Iterator<Item = Gc<LuaString>> {
    iter::successors(first, |string| string.next().get())
}

#[inline(always)]
fn may_have_hash(string: Gc<LuaString>, hash: u32) -> bool {
    string.interning_hash().is_none_or(|own| own == hash)
}

impl StringTable {
    pub fn new(memory: &Memory, seed: u32) -> Result<Self, OutOfMemory> {
        let buckets = Buckets::allocate(memory, FEWEST_BUCKETS)?;
        // SAFETY: there are that many, and zeros are `None`.
        unsafe { buckets.first.write_bytes(0, FEWEST_BUCKETS) };
        Ok(Self {
            buckets: buckets.into(),
            former: buckets.into(),
            unmoved_groups: 0.into(),
            seed,
            count: 0.into(),
            quiet_count: FEWEST_BUCKETS.into(),
            fully_hashed: 0.into(),
            expects_repeat: false.into(),
        })
    }

    #[inline(always)]
    fn bucket(&self, hash: u32) -> &Bucket {
        let mut buckets = self.buckets.get();
        if self.unmoved_groups.get() != 0 {
            super::unlikely();
            if hash & buckets.mask & self.former.get().mask < self.unmoved_groups.get() {
                buckets = self.former.get();
            }
        }
        // SAFETY: the type's invariant.
        unsafe { buckets.of(hash).as_ref() }
    }

    pub fn capacity(&self) -> usize {
        self.buckets.get().count()
    }

    pub fn count(&self) -> usize {
        self.count.get()
    }

    #[inline(never)]
    fn hash(&self, bytes: &[u8]) -> u32 {
        // A sample of a short string is all of it.
        let order = bytes.len().max(1).ilog2();
        if self.fully_hashed.get() >> order & 1 == 0 {
            hash_sample(bytes, self.seed)
        } else {
            hash_bytes(bytes, self.seed)
        }
    }

    #[inline(always)]
    fn hash_of(&self, string: Gc<LuaString>) -> u32 {
        string.interning_hash().unwrap_or_else(|| self.hash(string.bytes()))
    }

    #[inline(always)]
    fn bucket_of(&self, string: Gc<LuaString>) -> &Bucket {
        self.bucket(self.hash_of(string))
    }

    /// The one string with these few bytes.
    #[inline(always)]
    pub fn intern(&self, nursery: Nursery, bytes: &[u8]) -> Result<Gc<LuaString>, OutOfMemory> {
        let hash = hash_bytes(bytes, self.seed);
        let mut candidate = self.bucket(hash).get();
        while let Some(string) = candidate {
            if may_have_hash(string, hash)
                && string.has_bytes(bytes)
                && (!DIALECT.tables.interns_long_strings || string.is_short())
            {
                return Ok(revive(nursery, string));
            }
            candidate = string.next().get();
        }
        self.add(nursery.memory, nursery.white, bytes, hash)
    }

    #[inline(never)]
    fn add(
        &self,
        memory: &Memory,
        white: &Cell<super::Color>,
        bytes: &[u8],
        hash: u32,
    ) -> Result<Gc<LuaString>, OutOfMemory> {
        self.make_room(memory)?;
        let string =
            Nursery { memory, white, takes_only_free_blocks: false }.short_string(bytes, hash)?;
        self.enter(string, hash);
        Ok(string)
    }

    /// A string that uses `loan`, and gives it back when it dies or cannot be made. If an equal short
    /// string exists, that is the answer, and the loan goes back with the next collection.
    pub fn external(&self, nursery: Nursery, loan: Loan) -> Result<Gc<LuaString>, OutOfMemory> {
        if !DIALECT.runtime.has_external_memory {
            unreachable!("the strings of this dialect have no room for an address");
        }
        let bytes = loan.bytes();
        if bytes.len() > LONGEST_SHORT_STRING {
            return nursery.long_external_string(loan, self.seed);
        }
        let (hash, mut copy) = (hash_bytes(bytes, self.seed), [0; LONGEST_SHORT_STRING]);
        if chain(self.bucket(hash).get()).any(|string| string.has_bytes(bytes)) {
            let copy = &mut copy[..bytes.len()];
            copy.copy_from_slice(bytes);
            nursery.long_external_string(loan, self.seed)?;
            return self.intern(nursery, copy);
        }
        if let Err(refusal) = self.make_room(nursery.memory) {
            loan.give_back();
            return Err(refusal);
        }
        Ok(self.enter(nursery.short_external_string(loan, hash)?, hash))
    }

    /// A long string whose bytes `fill` writes, without allocating. If the dialect interns
    /// it and there is one already, the new one is left to the collector.
    #[inline]
    pub fn long_string(
        &self,
        nursery: Nursery,
        length: usize,
        fill: impl FnOnce(&mut StringWriter),
    ) -> Result<Gc<LuaString>, OutOfMemory> {
        if !DIALECT.tables.interns_long_strings {
            return nursery.long_string(length, self.seed, fill);
        }
        if self.expects_repeat.get() && length <= LONGEST_DRAFT {
            return self.long_string_from_draft(nursery, length, fill);
        }
        self.make_room(nursery.memory)?;
        let string = nursery.long_string(length, self.seed, fill)?;
        let found = self.find_long(string.bytes());
        self.expects_repeat.set(found.is_ok());
        Ok(found.map_or_else(|hash| self.enter(string, hash), |found| revive(nursery, found)))
    }

    /// Writes the bytes in scratch memory first, so that a repeat leaves no garbage. A string that
    /// is new costs a copy more.
    fn long_string_from_draft(
        &self,
        nursery: Nursery,
        length: usize,
        fill: impl FnOnce(&mut StringWriter),
    ) -> Result<Gc<LuaString>, OutOfMemory> {
        let mut draft = Vector::with_capacity(nursery.memory, length)?;
        draft.resize(length, MaybeUninit::uninit())?;
        let bytes = StringWriter::fill(&mut draft, fill);
        self.find_long(bytes).map(|found| revive(nursery, found)).or_else(|_| {
            self.expects_repeat.set(false);
            self.long_copy(nursery, bytes)
        })
    }

    /// A long string with these bytes, which are not those of an unanchored object.
    #[inline(never)]
    pub fn long_copy(&self, nursery: Nursery, bytes: &[u8]) -> Result<Gc<LuaString>, OutOfMemory> {
        let copy = || nursery.long_string(bytes.len(), self.seed, |out| out.write(bytes));
        if !DIALECT.tables.interns_long_strings {
            return copy();
        }
        match self.find_long(bytes) {
            Ok(found) => Ok(revive(nursery, found)),
            Err(hash) => {
                self.make_room(nursery.memory)?;
                Ok(self.enter(copy()?, hash))
            }
        }
    }

    /// The long string with these bytes, or else the hash that it is to have.
    #[inline(never)]
    fn find_long(&self, bytes: &[u8]) -> Result<Gc<LuaString>, u32> {
        let hash = self.hash(bytes);
        let mut lookalikes = 0;
        for string in chain(self.bucket(hash).get()) {
            if may_have_hash(string, hash) && string.len() == bytes.len() {
                if string.bytes() == bytes {
                    return Ok(string);
                }
                lookalikes += 1;
            }
        }
        if lookalikes < MOST_LOOKALIKES { Err(hash) } else { Err(self.stop_sampling(bytes)) }
    }

    /// Hashes all of each string that is about as long as `bytes` from now on, and gives their hash.
    #[cold]
    fn stop_sampling(&self, bytes: &[u8]) -> u32 {
        let order = bytes.len().ilog2();
        if self.fully_hashed.replace(self.fully_hashed.get() | 1 << order) >> order & 1 == 0 {
            // A string that moves to a later bucket is met again there, and stays.
            for bucket in self.each_bucket() {
                for string in chain(bucket.take()) {
                    if string.len().checked_ilog2() == Some(order) {
                        string.set_interning_hash(self.hash(string.bytes()));
                    }
                    self.link(string);
                }
            }
        }
        self.hash(bytes)
    }

    /// Every bucket that is in use. During a resize some are given twice.
    fn each_bucket(&self) -> impl Iterator<Item = &Bucket> {
        let former = if self.unmoved_groups.get() == 0 { 0 } else { self.former.get().mask };
        (0..=self.buckets.get().mask | former).map(|hash| self.bucket(hash))
    }

    #[inline(always)]
    fn make_room(&self, memory: &Memory) -> Result<(), OutOfMemory> {
        if self.count.get() >= self.quiet_count.get() { self.grow(memory) } else { Ok(()) }
    }

    #[cold]
    fn grow(&self, memory: &Memory) -> Result<(), OutOfMemory> {
        if self.unmoved_groups.get() == 0 && self.buckets.get().mask < u32::MAX >> 1 {
            self.start_resize(memory, self.capacity() * 2)?;
        }
        let is_small =
            self.capacity() <= BUCKETS_AT_ONCE && self.former.get().count() <= BUCKETS_AT_ONCE;
        self.move_groups(memory, if is_small { usize::MAX } else { BUCKETS_PER_STRING });
        Ok(())
    }

    /// Adds a new string, and gives it back.
    #[inline(always)]
    fn enter(&self, string: Gc<LuaString>, hash: u32) -> Gc<LuaString> {
        string.set_interning_hash(hash);
        string.next().set(self.bucket(hash).replace(Some(string)));
        self.count.set(self.count.get() + 1);
        string
    }

    #[inline(always)]
    fn link(&self, string: Gc<LuaString>) {
        string.next().set(self.bucket_of(string).replace(Some(string)));
    }

    /// Forgets an internable string. A long one that turned out to be a repeat was never entered.
    #[inline]
    pub fn remove(&self, string: Gc<LuaString>) {
        let bucket = self.bucket_of(string);
        let (mut previous, mut candidate) = (None, bucket.get());
        while candidate != Some(string) {
            let Some(other) = candidate else { return };
            (previous, candidate) = (candidate, other.next().get());
        }
        previous.as_ref().map_or(bucket, Gc::next).set(string.next().get());
        self.count.set(self.count.get() - 1);
    }

    /// Gives memory back if there is room for far more than `expected` further strings. It stops after
    /// about `effort` buckets, and says whether it is done.
    pub fn shrink(&self, memory: &Memory, expected: usize, mut effort: usize) -> bool {
        let enough = (2 * (self.count.get() + expected)).next_power_of_two().max(FEWEST_BUCKETS);
        loop {
            effort = self.move_groups(memory, effort);
            if self.unmoved_groups.get() > 0 {
                return false;
            }
            // With no memory for the smaller table, the larger one still serves.
            let capacity = enough.max(self.capacity() / GREATEST_SHRINKING);
            if enough >= self.capacity() || self.start_resize(memory, capacity).is_err() {
                return true;
            }
        }
    }

    /// No resize is under way, and a collection that this starts begins none.
    fn start_resize(&self, memory: &Memory, capacity: usize) -> Result<(), OutOfMemory> {
        let former = self.buckets.replace(Buckets::allocate(memory, capacity)?);
        self.former.set(former);
        self.unmoved_groups.set(capacity.min(former.count()) as u32);
        self.quiet_count.set(0);
        Ok(())
    }

    /// Goes on with any resize for about `effort` buckets, and gives what is left of that.
    fn move_groups(&self, memory: &Memory, effort: usize) -> usize {
        let (buckets, former, end) =
            (self.buckets.get(), self.former.get(), self.unmoved_groups.get());
        if end == 0 {
            return effort;
        }
        let groups = buckets.count().min(former.count());
        let group_size = (buckets.count() + former.count()) / groups;
        let count = effort.div_ceil(group_size).min(end as usize);
        let moving = end - count as u32..end;
        self.unmoved_groups.set(moving.start);
        // SAFETY: these groups were in the former buckets, and get their present ones before they need
        // them. Once all have moved, nothing refers to the former.
        unsafe {
            for offset in (0..=buckets.mask).step_by(groups) {
                buckets.of(offset + moving.start).write_bytes(0, count);
            }
            for offset in (0..=former.mask).step_by(groups) {
                for group in moving.clone() {
                    for string in chain(former.of(offset + group).as_ref().get()) {
                        let bucket = buckets.of(self.hash_of(string)).as_ref();
                        string.next().set(bucket.replace(Some(string)));
                    }
                }
            }
            if moving.start == 0 {
                former.free(memory);
                self.quiet_count.set(buckets.count());
            }
        }
        effort.saturating_sub(count * group_size)
    }

    /// # Safety
    /// The table is not used again.
    pub unsafe fn free(&self, memory: &Memory) {
        // SAFETY: the type's invariant and the caller's promise.
        unsafe {
            self.buckets.get().free(memory);
            if self.unmoved_groups.get() > 0 {
                self.former.get().free(memory);
            }
        }
    }
}
