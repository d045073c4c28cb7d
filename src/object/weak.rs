//! References that the collector does not know of, for caches.

use super::{Collectable, Gc};

/// The time between the ends of two markings. An object that is reachable at some moment of an epoch
/// is not freed before that epoch ends.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Epoch(u64);

impl Epoch {
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

/// A reference that keeps nothing alive, and so is valid only in the epoch in which it was made.
pub struct Weak<T: Collectable>(Gc<T>, Epoch);

impl<T: Collectable> Weak<T> {
    /// `object` is reachable `now`.
    pub fn new(object: Gc<T>, now: Epoch) -> Self {
        Self(object, now)
    }

    /// The object, which is not anchored.
    pub fn get(self, now: Epoch) -> Option<Gc<T>> {
        (self.1 == now).then_some(self.0)
    }
}

impl<T: Collectable> Clone for Weak<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Collectable> Copy for Weak<T> {}
