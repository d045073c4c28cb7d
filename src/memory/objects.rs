//! Objects: blocks that a sweep finds and frees.
//!
//! Paged objects are found by walking their pages. A loose object has a link just before it, in a
//! list that runs from the newest to the oldest. The first byte of an object is never `FREE`.

use core::cell::Cell;
use core::ptr::{NonNull, null_mut};

use super::pages::{FREE, FreeBlock, Page, prepend};
use super::{LARGEST_BLOCK, Memory, OutOfMemory, poison};
use crate::sys::cache::prefetch;

/// What a sweep needs to know about objects.
///
/// # Safety
/// An object that does not survive is never used again, and `size` is what it was allocated with.
pub unsafe trait Sweeper {
    fn survives(&self, object: NonNull<u8>) -> bool;
    fn size(&self, object: NonNull<u8>) -> usize;
    /// Whether visiting this loose object takes from the budget.
    fn has_price(&self, _object: NonNull<u8>) -> bool {
        true
    }
    /// Frees what a dead object owns.
    fn dismantle(&self, object: NonNull<u8>);
}

/// What sweeping one object takes from a budget.
#[derive(Clone, Copy)]
pub struct SweepPrices {
    pub paged: usize,
    pub loose: usize,
    /// If this is set, bulky blocks also take one unit for so many bytes, and may wait for a later step.
    pub bytes_per_unit: Option<usize>,
}

impl SweepPrices {
    const NOTHING: Self = Self { paged: 0, loose: 0, bytes_per_unit: None };
}

/// The word before a loose object: the link of the next older one.
#[repr(transparent)]
struct Link(Cell<Option<NonNull<Link>>>);

const LINK: usize = size_of::<Link>();

/// How far into an object a sweep usually reads.
const HEAD_WORDS: usize = 5;

pub struct LooseObjects {
    newest: Link,
    /// Where a young sweep stops.
    newest_old: Cell<Option<NonNull<Link>>>,
    /// A sweep in progress goes on after this link, or at the newest.
    last_swept: Cell<Option<NonNull<Link>>>,
    next_page_to_sweep: Cell<Option<Page>>,
}

impl LooseObjects {
    pub const fn new() -> Self {
        Self {
            newest: Link(Cell::new(None)),
            newest_old: Cell::new(None),
            last_swept: Cell::new(None),
            next_page_to_sweep: Cell::new(None),
        }
    }
}

impl Memory {
    /// Room for an object, if it can be had with no call. See [`Memory::allocate_object`].
    #[inline(always)]
    pub fn take_object(&self, size: usize) -> Option<NonNull<u8>> {
        if cfg!(feature = "gc-stress") { None } else { self.take_lent(&self.objects, size) }
    }

    /// Room for an object of more than eight bytes, aligned to eight. It must be initialised before
    /// the next allocation. `type_code` tells the host's allocator what it is for.
    #[inline(always)]
    pub fn allocate_object(&self, size: usize, type_code: u8) -> Result<NonNull<u8>, OutOfMemory> {
        self.take_object(size).map_or_else(|| self.allocate_object_slowly(size, type_code), Ok)
    }

    #[inline(never)]
    fn allocate_object_slowly(
        &self,
        size: usize,
        type_code: u8,
    ) -> Result<NonNull<u8>, OutOfMemory> {
        self.stress();
        let paged =
            if cfg!(feature = "gc-stress") { self.take_lent(&self.objects, size) } else { None };
        if let Some(block) = paged.or_else(|| self.take_from_page(&self.objects, size)) {
            return Ok(block);
        }
        // SAFETY: a request for a new block, which has room for the link.
        unsafe {
            let block =
                self.request(null_mut(), type_code.into(), size.min(LARGEST_BLOCK) + LINK)?;
            block.cast().write(Link(Cell::new(self.loose.newest.0.replace(Some(block.cast())))));
            Ok(block.add(LINK))
        }
    }

    /// Starts a sweep of the objects that exist now.
    pub fn begin_sweep(&self) {
        self.stock().inspect(|stock| stock.mixed.record_peak(self.in_use(), true));
        self.objects.young_first.set(false);
        self.loose.last_swept.set(None);
        self.loose.next_page_to_sweep.set(self.objects.pages().next());
    }

    /// Sweeps until `budget` is spent, a page or a loose object at a time. Says whether the sweep
    /// is complete.
    pub fn continue_sweep(
        &self,
        sweeper: &impl Sweeper,
        budget: &mut isize,
        prices: SweepPrices,
    ) -> bool {
        self.backlog.is_open.set(prices.bytes_per_unit.is_some());
        let is_complete = loop {
            let page = self.loose.next_page_to_sweep.get();
            if *budget <= 0 && (page.is_some() || !self.backlog.is_empty()) {
                break false;
            } else if !self.backlog.is_empty() {
                let rate = prices.bytes_per_unit.unwrap_or(usize::MAX);
                let freed = self.release_from_backlog(budget.unsigned_abs().saturating_mul(rate));
                *budget -= (freed / rate) as isize;
            } else if let Some(page) = page {
                self.loose.next_page_to_sweep.set(page.next());
                // Free blocks take a little time too.
                let least = page.capacity() / 8;
                *budget -= (self.sweep_page(sweeper, page).max(least) * prices.paged) as isize;
            } else {
                let has_reached_end = self.sweep_loose(sweeper, None, budget, prices.loose);
                if self.backlog.is_empty() {
                    break has_reached_end;
                }
            }
        };
        self.backlog.is_open.set(false);
        is_complete
    }

    pub fn finish_sweep(&self, sweeper: &impl Sweeper) {
        self.continue_sweep(sweeper, &mut 1, SweepPrices::NOTHING);
    }

    /// Makes all present objects old. Only for use just after a complete sweep.
    pub fn begin_generation(&self) {
        self.objects.young_first.set(true);
        self.loose.newest_old.set(self.loose.newest.0.get());
    }

    /// Sweeps the objects made since [`Memory::begin_generation`], and those that share their pages.
    pub fn sweep_young(&self, sweeper: &impl Sweeper) {
        self.stock().inspect(|stock| stock.mixed.record_peak(self.in_use(), false));
        let mut next = self.objects.pages().next();
        while let Some(page) = next.filter(|page| page.is_young.get()) {
            next = page.next();
            self.sweep_page(sweeper, page);
        }
        self.loose.last_swept.set(None);
        self.sweep_loose(sweeper, self.loose.newest_old.get(), &mut 1, 0);
    }

    /// `page` is about to be retired. If a sweep in progress would visit it next, this moves the sweep on
    /// to the page after it.
    pub(super) fn keep_sweep_off(&self, page: Page) {
        if self.loose.next_page_to_sweep.get() == Some(page) {
            self.loose.next_page_to_sweep.set(page.next());
        }
    }

    /// Builds the page's free list anew, in address order. Gives the number of objects that it had.
    #[inline(never)]
    fn sweep_page(&self, sweeper: &impl Sweeper, page: Page) -> usize {
        if page.map().is_some() {
            return self.sweep_mixed(sweeper, page);
        }
        self.objects.recall(page);
        let (mut free, mut used, mut freed) = (None, 0, 0);
        for block in page.blocks().rev() {
            // SAFETY: the first byte of every block is initialised.
            if unsafe { block.read() } != FREE {
                if sweeper.survives(block) {
                    used += 1;
                    continue;
                }
                let size = if cfg!(feature = "gc-stress") { sweeper.size(block) } else { 0 };
                sweeper.dismantle(block);
                // SAFETY: the sweeper promises its size, and that it is not used again.
                unsafe { poison(block, size) };
                freed += 1;
            }
            // SAFETY: the block was free, or the sweeper promises that it is not used again.
            free = unsafe { prepend(block, free) };
        }
        page.is_young.set(false);
        self.update_page(&self.objects, page, free, used, freed);
        usize::from(used) + freed
    }

    /// Says whether it has reached `end`. It stops early when the budget is spent or a block has to wait.
    fn sweep_loose(
        &self,
        sweeper: &impl Sweeper,
        end: Option<NonNull<Link>>,
        budget: &mut isize,
        price: usize,
    ) -> bool {
        // SAFETY: listed links are live and stand before their objects. A dead object is unlinked
        // before its block goes, and the sweeper promises its size and that it is not used again.
        unsafe {
            let mut previous =
                self.loose.last_swept.get().map_or(&self.loose.newest, |link| link.as_ref());
            while let Some(link) = previous.0.get().filter(|&link| Some(link) != end) {
                if *budget <= 0 {
                    return false;
                }
                // Loose objects lie anywhere, so the next arrives while this one is dealt with.
                let next = link.as_ref().0.get().map_or(null_mut(), NonNull::as_ptr);
                prefetch(next);
                prefetch(next.wrapping_add(HEAD_WORDS));
                let object = link.add(1).cast();
                *budget -= if sweeper.has_price(object) { price as isize } else { 0 };
                if sweeper.survives(object) {
                    previous = link.as_ref();
                    self.loose.last_swept.set(Some(link));
                } else {
                    previous.0.set(link.as_ref().0.get());
                    let size = sweeper.size(object);
                    sweeper.dismantle(object);
                    self.release(link.cast(), size + LINK);
                    if !self.backlog.is_empty() {
                        return false;
                    }
                }
            }
        }
        true
    }

    /// Visits every object, live or not yet swept.
    pub fn for_each_object(&self, mut visit: impl FnMut(NonNull<u8>)) {
        for page in self.objects.pages() {
            let mut next = page.object_from(0);
            while let Some(object) = next {
                visit(object);
                next = page.object_from(page.offset_of(object) + size_of::<FreeBlock>());
            }
        }
        let mut next = self.loose.newest.0.get();
        while let Some(link) = next {
            // SAFETY: listed links are live and stand before their objects.
            unsafe {
                next = link.as_ref().0.get();
                visit(link.add(1).cast());
            }
        }
    }
}
