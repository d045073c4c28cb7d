//! Telling whoever made an object that it has outgrown the parts inside its block.

use core::cell::Cell;

/// A watch on one object at a time. Objects and their makers are known by addresses, which are only
/// compared. So either may be gone, and at worst a report is lost or goes to the wrong maker.
#[derive(Default)]
pub struct GrowthWatch {
    object: Cell<usize>,
    maker: Cell<usize>,
    /// The maker of the last watched object that grew.
    reported_maker: Cell<usize>,
}

impl GrowthWatch {
    /// Starts to watch `object`, and says whether the last one from `maker` is known to have grown.
    pub fn replace(&self, object: usize, maker: usize) -> bool {
        self.object.set(object);
        self.maker.set(maker);
        self.reported_maker.get() == maker && self.reported_maker.take() != 0
    }

    #[inline(always)]
    pub fn report_growth(&self, object: usize) {
        if self.object.get() == object {
            self.reported_maker.set(self.maker.get());
        }
    }
}
