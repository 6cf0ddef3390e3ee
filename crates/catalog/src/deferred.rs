//! Entries that the background indexer will come back to, and when.

use std::collections::{BTreeSet, HashMap};
use std::time::Instant;

#[derive(Default)]
pub struct Deferred {
    due: HashMap<u64, Instant>,
    in_order: BTreeSet<(Instant, u64)>,
}

impl Deferred {
    pub fn insert(&mut self, key: u64, due: Instant) {
        self.remove(key);
        self.due.insert(key, due);
        self.in_order.insert((due, key));
    }

    /// Says whether it was there.
    pub fn remove(&mut self, key: u64) -> bool {
        self.due.remove(&key).is_some_and(|due| self.in_order.remove(&(due, key)))
    }

    pub fn contains(&self, key: u64) -> bool {
        self.due.contains_key(&key)
    }

    pub fn soonest(&self) -> Option<(Instant, u64)> {
        self.in_order.first().copied()
    }
}
