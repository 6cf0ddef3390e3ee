//! Keeps sled away from a disk that is full, since each write that fails in it leaks a database.

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// For the files around the data, and for whoever else writes meanwhile.
const MARGIN_BYTES: u64 = 128 << 10;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(3600);

pub struct Space {
    folder: PathBuf,
    /// When a write last failed, and how long to leave it. Free space does not show a quota.
    failure: Mutex<Option<(Instant, Duration)>>,
}

impl Space {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, failure: Mutex::default() }
    }

    /// Runs `write`, which takes up to `bytes`, unless it is likely to fail.
    pub fn write<T>(&self, bytes: u64, write: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
        if self.failure.lock().is_some_and(|(when, pause)| when.elapsed() < pause) {
            return Err(io::Error::other("writing is paused after a failure"));
        }
        if self.free_bytes().is_some_and(|free| free < bytes + MARGIN_BYTES) {
            return Err(io::Error::new(ErrorKind::StorageFull, "its disk is full"));
        }
        write().inspect_err(|_| {
            let mut failure = self.failure.lock();
            let pause = failure.map_or(FIRST_PAUSE, |(_, pause)| LONGEST_PAUSE.min(2 * pause));
            *failure = Some((Instant::now(), pause));
        })
    }

    #[cfg(unix)]
    fn free_bytes(&self) -> Option<u64> {
        let disk = rustix::fs::statvfs(&self.folder).ok().filter(|disk| disk.f_blocks > 0)?;
        Some(disk.f_bavail.saturating_mul(disk.f_frsize))
    }

    #[cfg(not(unix))]
    fn free_bytes(&self) -> Option<u64> {
        None
    }
}
