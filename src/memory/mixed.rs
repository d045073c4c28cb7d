//! Mixed pages, whose holes serve blocks of any size and kind.
//!
//! A few survivors can hold on to many uniform pages whose size is no longer in demand. So once the
//! memory holds much more than the heap has lately needed, it mixes such pages before it asks the
//! allocator for more. No block moves: the page just gets a [`WordMap`], and keeps it until it is empty.
//!
//! Invariants of a mixed page:
//! - It is on the `all` list of the pool of objects, and only a sweep or the end of paging retires it.
//! - Unless it is frozen, it is on the list for the length of its longest hole, if a block fits in that.

use core::cell::Cell;
use core::ops::Range;
use core::ptr::NonNull;

use super::bitmap::{BITS, Bitmap};
use super::pages::{
    AVAILABLE, FIRST_BLOCK, FREE, FreeBlock, FreeList, List, PAGE_SIZE, Page, blocks_of,
};
use super::pools::{BlockKind, MOST_LENT, Pool, Stock};
use super::{Memory, PartHeader, Sweeper, poison};

const WORD: usize = 8;

/// The words of a page that blocks can take.
const ROOM: Range<usize> = FIRST_BLOCK / WORD..PAGE_SIZE / WORD;

/// The memory may hold an eighth more than the heap's recent peak, and this, before it mixes pages.
const TOLERATED_WASTE: usize = 1 << 20;

/// How many pages one request may mix in its search for a hole.
const MOST_MIXED_AT_ONCE: usize = 8;

/// The use of each word of a page.
#[derive(Default)]
pub struct WordMap {
    /// The words that are in no hole. Lent blocks are taken.
    taken: Bitmap,
    /// The first word of each taken block that is for an object.
    objects: Bitmap,
    /// In words.
    longest_hole: Cell<usize>,
}

impl WordMap {
    pub fn object_from(&self, offset: usize) -> Option<usize> {
        Some(self.objects.find(offset / WORD, true)? * WORD)
    }

    pub fn taken_bytes(&self) -> usize {
        (ROOM.len() - self.taken.clear_ranges().map(|hole| hole.len()).sum::<usize>()) * WORD
    }

    fn measure_longest_hole(&self) -> usize {
        self.taken.clear_ranges().map(|hole| hole.len()).max().unwrap_or(0)
    }

    /// Makes a hole of the block of `size` bytes at `offset`, and gives the bytes that it took.
    #[inline]
    fn vacate(&self, offset: usize, size: usize) -> usize {
        let (first, words) = (offset / WORD, size.div_ceil(WORD));
        self.taken.fill(first..first + words, false);
        self.objects.set(first, false);
        words * WORD
    }
}

impl Page {
    #[inline]
    pub(super) fn map(&self) -> Option<&WordMap> {
        // SAFETY: a map is freed only after it has been taken from its page.
        self.map.get().map(|map| unsafe { map.as_ref() })
    }
}

/// The number of the list for a longest hole of so many words. There are two for each power of two.
const fn rank_of(words: usize) -> Option<usize> {
    if words < size_of::<FreeBlock>() / WORD {
        return None;
    }
    let shift = words.ilog2() as usize - 1;
    Some(2 * shift + (words >> shift & 1))
}

const RANKS: usize = rank_of(BITS - 1).unwrap() + 1;

pub struct MixedPages {
    by_longest_hole: [List<AVAILABLE>; RANKS],
    /// A bit for each of those lists that is not empty.
    occupied_ranks: Cell<u32>,
    /// Some uniform page may have free blocks.
    pub has_candidates: Cell<bool>,
    /// The most bytes that were in use when a sweep began. It fades with each major sweep.
    recent_peak: Cell<usize>,
}

impl MixedPages {
    pub const fn new() -> Self {
        Self {
            by_longest_hole: [const { List::new() }; _],
            occupied_ranks: Cell::new(0),
            has_candidates: Cell::new(false),
            recent_peak: Cell::new(0),
        }
    }

    pub fn record_peak(&self, in_use: usize, fades: bool) {
        self.recent_peak.update(|peak| in_use.max(if fades { peak - peak / 4 } else { peak }));
    }

    /// A page that has a hole of so many words, and not a much longer one if there is a choice.
    #[inline]
    fn find(&self, words: usize) -> Option<Page> {
        let rank = rank_of(words)?;
        let fits = |page: &Page| page.map().is_some_and(|map| map.longest_hole.get() >= words);
        self.by_longest_hole[rank].first().filter(fits).or_else(|| {
            let higher = self.occupied_ranks.get() & u32::MAX << (rank + 1);
            self.by_longest_hole.get(higher.trailing_zeros() as usize)?.first()
        })
    }

    fn relist(&self, page: Page, old_rank: Option<usize>, new_rank: Option<usize>) {
        if let Some(rank) = old_rank {
            self.by_longest_hole[rank].remove(page);
            if self.by_longest_hole[rank].first().is_none() {
                self.occupied_ranks.update(|ranks| ranks & !(1 << rank));
            }
        }
        if let Some(rank) = new_rank {
            self.by_longest_hole[rank].push(page);
            self.occupied_ranks.update(|ranks| ranks | 1 << rank);
        }
    }
}

impl Memory {
    #[inline]
    fn is_wasteful(&self, stock: &Stock) -> bool {
        let needed = stock.mixed.recent_peak.get().max(self.in_use());
        // The stress build has only small heaps, and must mix pages too.
        self.held.get() > needed + needed / 8 + TOLERATED_WASTE || cfg!(feature = "gc-stress")
    }

    fn set_longest_hole(&self, page: Page, map: &WordMap, words: usize) {
        let (old_rank, new_rank) = (rank_of(map.longest_hole.replace(words)), rank_of(words));
        if let Some(stock) = self.stock().filter(|_| old_rank != new_rank && !page.is_frozen()) {
            stock.mixed.relist(page, old_rank, new_rank);
        }
    }

    /// A mixed page with a hole of so many words.
    #[inline]
    fn find_hole(&self, stock: &Stock, words: usize) -> Option<Page> {
        let found = stock.mixed.find(words);
        if found.is_some() || !stock.mixed.has_candidates.get() || !self.is_wasteful(stock) {
            return found;
        }
        (0..MOST_MIXED_AT_ONCE)
            .map_while(|_| self.mix_page(stock))
            .find_map(|()| stock.mixed.find(words))
    }

    /// Mixes one uniform page that has free blocks, of the largest size that has one.
    #[inline(never)]
    fn mix_page(&self, stock: &Stock) -> Option<()> {
        let [of_objects, of_parts] = &stock.available;
        let classes = of_objects.iter().zip(of_parts).rev();
        let candidate = classes
            .flat_map(|(objects, parts)| [(&self.objects, objects), (&self.parts, parts)])
            .find_map(|(pool, list)| Some((pool, list, list.first()?)));
        stock.mixed.has_candidates.set(candidate.is_some());
        let (pool, list, page) = candidate?;
        let block = self.request_overhead(size_of::<WordMap>())?.cast();
        // SAFETY: the block is new, and has the size of a map.
        let map = unsafe {
            block.write(WordMap::default());
            block.as_ref()
        };
        list.remove(page);
        let size = usize::from(page.block_size);
        map.taken.fill(0..ROOM.start + page.capacity() * size / WORD, true);
        map.taken.fill(ROOM.end..BITS, true);
        if pool.kind == BlockKind::Object {
            page.blocks().for_each(|block| map.objects.set(page.offset_of(block) / WORD, true));
        } else {
            self.parts.all.remove(page);
            // A young sweep stops at the first page that is not young.
            page.is_young.set(true);
            self.objects.all.push(page);
        }
        // SAFETY: both lists hold free blocks of the page.
        for block in unsafe { blocks_of(page.free.take()).chain(blocks_of(pool.recall(page))) } {
            map.vacate(page.offset_of(block), size);
        }
        page.map.set(Some(block));
        self.set_longest_hole(page, map, map.measure_longest_hole());
        Some(())
    }

    /// Carves at most `limit` blocks of so many words from the holes of `page`, and lists them.
    fn carve(&self, pool: &Pool, page: Page, words: usize, mut limit: usize) -> FreeList {
        let map = page.map()?;
        let (mut list, mut longest_hole) = (None, 0);
        for hole in map.taken.clear_ranges() {
            let mut end = hole.end;
            while limit > 0 && end - hole.start >= words {
                (end, limit) = (end - words, limit - 1);
                map.objects.set(end, pool.kind == BlockKind::Object);
                // SAFETY: the block lies in a hole of the page, and has room for this.
                unsafe {
                    let block = page.start().add(end * WORD).cast();
                    block.write(FreeBlock {
                        header: PartHeader::paged(FREE, end * WORD),
                        next: list,
                    });
                    list = Some(block);
                }
            }
            if end < hole.end {
                map.taken.fill(end..hole.end, true);
            }
            longest_hole = longest_hole.max(end - hole.start);
        }
        self.set_longest_hole(page, map, longest_hole);
        pool.mark_young(page);
        list
    }

    /// All the blocks of `size` bytes that fit in the holes of one page.
    pub(super) fn carve_holes(&self, pool: &Pool, stock: &Stock, size: usize) -> FreeList {
        self.carve(pool, self.find_hole(stock, size / WORD)?, size / WORD, usize::MAX)
    }

    /// A block that is too large for a uniform page, if there is a hole for it.
    #[inline(never)]
    pub(super) fn take_large(
        &self,
        pool: &Pool,
        stock: &Stock,
        size: usize,
    ) -> Option<NonNull<u8>> {
        if self.is_wasteful(stock) && self.release_spares_for(size) {
            return None;
        }
        let words = Some(size.div_ceil(WORD)).filter(|&words| words <= ROOM.len())?;
        let page = self.find_hole(stock, words).filter(|_| self.room() >= MOST_LENT + PAGE_SIZE)?;
        let block = self.carve(pool, page, words, 1)?;
        self.charge(words * WORD);
        self.offer_for_sampling(words * WORD);
        Some(block.cast())
    }

    /// Makes a hole of a part's block of `size` bytes.
    pub(super) fn return_to_mixed(&self, page: Page, block: NonNull<u8>, size: usize) {
        let Some(map) = page.map() else { return };
        let offset = page.offset_of(block);
        let freed = map.vacate(offset, size);
        self.refund(if page.is_frozen() { 0 } else { freed });
        let hole = map.taken.clear_range_at(offset / WORD);
        if hole.len() > map.longest_hole.get() {
            self.set_longest_hole(page, map, hole.len());
        }
    }

    /// Makes holes of the blocks that a mixed page has lent.
    pub(super) fn recall_to_mixed(&self, page: Page) {
        let Some(map) = page.map() else { return };
        for (list, size) in self.objects.recall_all(page).chain(self.parts.recall_all(page)) {
            // SAFETY: a lent list holds free blocks of its page.
            for block in unsafe { blocks_of(list) } {
                map.vacate(page.offset_of(block), size);
            }
            self.set_longest_hole(page, map, map.measure_longest_hole());
        }
    }

    /// Makes holes of the dead objects of a mixed page. Gives the number of objects that it had.
    #[inline(never)]
    pub(super) fn sweep_mixed(&self, sweeper: &impl Sweeper, page: Page) -> usize {
        let Some(map) = page.map() else { return 0 };
        if page.is_young.take() {
            self.recall_to_mixed(page);
        }
        let (mut count, mut freed, mut start) = (0, 0, 0);
        while let Some(offset) = map.object_from(start) {
            (count, start) = (count + 1, offset + WORD);
            // SAFETY: the map says that a block starts there. None is lent, so it is an object.
            let object = unsafe { page.start().add(offset) };
            if !sweeper.survives(object) {
                let size = sweeper.size(object);
                sweeper.dismantle(object);
                // SAFETY: the sweeper promises its size, and that it is not used again.
                unsafe { poison(object, size) };
                freed += map.vacate(offset, size);
            }
        }
        if freed > 0 {
            self.refund(if page.is_frozen() { 0 } else { freed });
            self.set_longest_hole(page, map, map.measure_longest_hole());
        }
        self.retire_if_mixed_and_empty(page);
        count
    }

    pub(super) fn retire_if_mixed_and_empty(&self, page: Page) {
        let Some(map) = page.map().filter(|map| map.longest_hole.get() == ROOM.len()) else {
            return;
        };
        self.set_longest_hole(page, map, 0);
        // The allocator that froze the page has only its charge on the books.
        let size = if page.is_frozen() { 0 } else { size_of::<WordMap>() };
        // SAFETY: nothing refers to the map any more.
        page.map.take().inspect(|map| unsafe { self.release_overhead(map.cast(), size) });
        self.retire(&self.objects, page);
    }
}
