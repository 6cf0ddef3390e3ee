//! Works on several logs at a time.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use crate::Log;

/// Remote reads mostly wait, so there are more of them at once than cores.
pub const REMOTE_READERS: usize = 16;
/// Each may hold a whole application in memory.
const MOST_LOCAL_READERS: usize = 8;

pub fn all_cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// What `work` gives for each log, in their order.
pub fn map_together<T: Send + Sync>(logs: &[Log], work: impl Fn(&Log) -> T + Sync) -> Vec<T> {
    let is_remote = logs.iter().any(|log| !crate::location::is_local(log.address()));
    let readers = if is_remote { REMOTE_READERS } else { all_cores().min(MOST_LOCAL_READERS) };
    let results: Vec<_> = logs.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let read = || {
        let turns = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for at in turns.take_while(|&at| at < logs.len()) {
            results[at].get_or_init(|| work(&logs[at]));
        }
    };
    thread::scope(|scope| {
        for _ in 1..readers.min(logs.len()) {
            scope.spawn(read);
        }
        read();
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}
