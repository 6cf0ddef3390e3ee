//! Keeps an application's folder on disk for as long as somebody reads from it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;

use crate::folder;

pub struct Lease {
    path: PathBuf,
    /// Nobody is served by keeping a folder that cannot be read.
    pub is_damaged: AtomicBool,
    /// Set to the folder's size once it is to go.
    doomed: OnceLock<u64>,
    lingering: Arc<AtomicU64>,
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(&bytes) = self.doomed.get() {
            remove_now(&self.path);
            self.lingering.fetch_sub(bytes, Ordering::Relaxed);
        }
    }
}

#[derive(Default)]
pub struct Leases {
    given: Mutex<HashMap<PathBuf, Weak<Lease>>>,
    lingering: Arc<AtomicU64>,
}

impl Leases {
    pub fn take(&self, path: &Path) -> Arc<Lease> {
        let mut given = self.given.lock();
        given.retain(|_, lease| lease.strong_count() > 0);
        let (is_damaged, doomed, lingering) = (false.into(), OnceLock::new(), self.lingering.clone());
        let lease = Arc::new(Lease { path: path.to_owned(), is_damaged, doomed, lingering });
        given.insert(path.to_owned(), Arc::downgrade(&lease));
        lease
    }

    pub fn is_held(&self, path: &Path) -> bool {
        self.given.lock().get(path).is_some_and(|lease| lease.strong_count() > 0)
    }

    /// Removes a folder of so many bytes: now, or when its reader is done.
    pub fn remove(&self, path: &Path, bytes: u64) {
        let lease = self.given.lock().remove(path).and_then(|lease| lease.upgrade());
        match lease.filter(|lease| !lease.is_damaged.load(Ordering::Relaxed)) {
            Some(lease) => {
                self.lingering.fetch_add(bytes, Ordering::Relaxed);
                lease.doomed.get_or_init(|| bytes);
            }
            None => remove_now(path),
        }
    }

    /// What the folders that wait for their readers still take.
    pub fn lingering_bytes(&self) -> u64 {
        self.lingering.load(Ordering::Relaxed)
    }
}

fn remove_now(path: &Path) {
    if let Err(error) = folder::remove(path) {
        tracing::warn!(error = error.to_string(), "cannot remove an application from the store");
    }
}
