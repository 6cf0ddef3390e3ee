//! The applications that are held in memory, within a budget in bytes.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Instant;

use model::Application;
use parking_lot::Mutex;
use replay::Replay;
use store::{Draft, Edition, Pages};

/// The background indexer's last few results stay, in case one is what the next request asks for.
const MOST_UNASKED: usize = 4;
/// What the estimate of even the smallest application misses.
const OVERHEAD_BYTES: usize = 64 << 10;

/// One state of one application.
pub struct Open {
    pub app: Arc<Application>,
    pub(crate) edition: Edition,
    pub(crate) pages: Arc<dyn Pages>,
    pub(crate) made: Instant,
    /// Set until it has been offered to the store.
    pub(crate) unsaved: Mutex<Option<Arc<Draft>>>,
    /// Of a growing log: where to read on. The next state takes it over.
    pub(crate) follower: Mutex<Option<(Replay, Arc<Draft>)>>,
}

impl Open {
    /// Whether some of it could not be read back. Opening it again then replays the log.
    pub fn is_damaged(&self) -> bool {
        self.pages.is_damaged()
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        // A replay's state is a second copy of the application, with its indexes.
        let copies = if self.follower.lock().is_some() { 3 } else { 1 };
        OVERHEAD_BYTES + copies * self.app.memory_bytes() + self.pages.memory_bytes()
    }
}

/// The lower goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Unasked,
    /// Nobody has asked for it, but its log is growing.
    Followed,
    Asked,
}

struct Held {
    open: Arc<Open>,
    bytes: usize,
    standing: Standing,
    used: Instant,
}

pub struct Cache {
    held: HashMap<u64, Held>,
    /// Those that had to go, for as long as a request still uses them. A second copy would take more
    /// memory, and could not open the same database.
    released: HashMap<u64, Weak<Open>>,
    budget: usize,
}

impl Cache {
    pub fn new(budget: usize) -> Self {
        Self { held: HashMap::new(), released: HashMap::new(), budget }
    }

    pub fn len(&self) -> usize {
        self.held.len()
    }

    pub fn bytes(&self) -> usize {
        self.held.values().map(|held| held.bytes).sum()
    }

    pub fn peek(&self, key: u64) -> Option<Arc<Open>> {
        self.held.get(&key).map(|held| held.open.clone()).or_else(|| self.released.get(&key)?.upgrade())
    }

    /// For a request.
    pub fn get(&mut self, key: u64) -> Option<Arc<Open>> {
        let held = self.held.get_mut(&key)?;
        (held.standing, held.used) = (Standing::Asked, Instant::now());
        Some(held.open.clone())
    }

    pub fn remove(&mut self, key: u64) -> Option<Arc<Open>> {
        self.released.remove(&key);
        self.held.remove(&key).map(|held| held.open)
    }

    /// Gives what had to go, for the caller to drop once it holds no lock. One application that was
    /// asked for stays even if it alone is over the budget.
    pub fn insert(&mut self, open: Arc<Open>, bytes: usize, standing: Standing) -> Vec<Arc<Open>> {
        let key = open.edition.key;
        let mut held = Held { open, bytes, standing, used: Instant::now() };
        if let Some(old) = self.held.get(&key).filter(|old| old.standing > standing) {
            (held.standing, held.used) = (old.standing, old.used);
        }
        let mut dropped = Vec::from_iter(self.held.insert(key, held).map(|old| old.open));
        self.released.retain(|&other, open| other != key && open.strong_count() > 0);
        let mut total = self.bytes();
        let mut unasked = self.held.values().filter(|held| held.standing == Standing::Unasked).count();
        while (total > self.budget || unasked > MOST_UNASKED)
            && let Some((&key, least)) = self.held.iter().min_by_key(|(_, held)| (held.standing, held.used))
            && (self.held.len() > 1 || least.standing != Standing::Asked)
        {
            total -= least.bytes;
            unasked -= usize::from(least.standing == Standing::Unasked);
            self.released.insert(key, Arc::downgrade(&least.open));
            dropped.extend(self.held.remove(&key).map(|held| held.open));
        }
        dropped
    }
}
