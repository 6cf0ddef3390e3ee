//! Keeps the store in step with the log directories. It knows nothing of HTTP.
//!
//! Each of these jobs has threads of its own, so that a slow one holds up no other:
//!
//! - `scan` lists each directory, periodically and on hints, and notes what changed in `known`.
//! - `summarize` reads the head and tail of each changed log, newest first, into the `register`.
//! - `index` replays logs: first those that somebody opens, and the rest when there is time.
//! - `journal` stores the listing, and drops what deleted logs leave behind.
//!
//! There are two locks, `known` and `work`. Nothing holds both, and no I/O happens under either.

mod cache;
mod deferred;
mod find;
mod index;
mod journal;
mod known;
mod load;
mod register;
mod scan;
mod summarize;
#[cfg(test)]
mod tests;

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

pub use cache::Open;
pub use index::NotOpen;
use known::Known;
use logs::Location;
use parking_lot::{Condvar, Mutex};
use store::Store;

pub struct Config {
    /// Each with the name that it is shown under, if it has one.
    pub locations: Vec<(Location, Option<String>)>,
    pub scan_interval: Duration,
    /// Whether logs are indexed before anybody opens them.
    pub index_in_background: bool,
    /// For the applications that are held open, in bytes.
    pub memory_budget: usize,
    pub replay: replay::Options,
    /// What each entry's figures answer for.
    pub scenario: retention::Scenario,
}

pub struct Catalog {
    config: Config,
    store: Store,
    started: Instant,
    known: Mutex<Known>,
    /// With `known`: wakes requests that wait for a log to be listed.
    listed: Condvar,
    /// With `known`: wakes the background indexer and the journal.
    chores: Condvar,
    /// One for each location.
    hints: Vec<scan::Hints>,
    work: Mutex<index::Work>,
    /// With `work`: a job has ended, or become wanted.
    worked: Condvar,
    counters: Counters,
}

#[derive(Default)]
struct Counters {
    scans: AtomicU64,
    summaries: AtomicU64,
    replays: AtomicU64,
    resumes: AtomicU64,
    loads: AtomicU64,
    failures: AtomicU64,
    store_failures: AtomicU64,
}

/// A figure for monitoring.
pub struct Measure {
    pub name: &'static str,
    pub help: &'static str,
    /// Whether it only ever rises.
    pub is_counter: bool,
    pub value: u64,
}

impl Catalog {
    /// Returns at once. The threads that it starts last as long as the process.
    pub fn start(config: Config, store: Store) -> Arc<Self> {
        let catalog = Arc::new(Self {
            known: Mutex::new(Known::new(&config.locations)),
            hints: config.locations.iter().map(|_| scan::Hints::default()).collect(),
            work: Mutex::new(index::Work::new(config.memory_budget)),
            config,
            store,
            started: Instant::now(),
            listed: Condvar::new(),
            chores: Condvar::new(),
            worked: Condvar::new(),
            counters: Counters::default(),
        });
        catalog.spawn("journal", |catalog| {
            catalog.restore();
            for directory in 0..catalog.config.locations.len() {
                catalog.spawn("scan", move |catalog| catalog.scan(directory));
            }
            catalog.spawn("background", Self::index_in_background);
            catalog.keep_journal();
        });
        catalog
    }

    /// Whether every log has been looked at once.
    pub fn is_ready(&self) -> bool {
        self.known.lock().first_scan.is_none()
    }

    /// Lets the store finish what it is writing. Nothing breaks without this; work is only done again.
    pub fn stop(&self, patience: Duration) {
        let deadline = Instant::now() + patience;
        self.finish_saving(deadline);
        self.finish_journal(deadline);
    }

    pub fn measures(&self) -> Vec<Measure> {
        let (store_bytes, stored) = self.store.usage();
        let (logs, outages, to_list) = {
            let known = self.known.lock();
            (known.register.len(), known.outages().count(), known.pending(self.config.index_in_background))
        };
        let (to_index, open, open_bytes) = {
            let work = self.work.lock();
            (work.pending(), work.cache.len(), work.cache.bytes())
        };
        let gauges = [
            ("logs", "Logs that are listed", logs),
            ("outages", "Directories that cannot be listed", outages),
            ("work_pending", "Logs that wait to be listed, indexed or stored", to_list + to_index),
            ("open_applications", "Applications in memory", open),
            ("open_bytes", "Estimated memory of those applications", open_bytes),
            ("stored_applications", "Applications in the store", stored),
            ("store_bytes", "Bytes that the store takes on disk", store_bytes as usize),
        ];
        let counters = [
            ("scans", "Listings of a whole directory", &self.counters.scans),
            ("summaries", "Logs whose head and tail were read", &self.counters.summaries),
            ("replays", "Logs replayed from their start", &self.counters.replays),
            ("resumes", "Growing logs read on from where they stopped", &self.counters.resumes),
            ("store_loads", "Applications opened from the store", &self.counters.loads),
            ("index_failures", "Logs that could not be replayed", &self.counters.failures),
            ("store_failures", "Writes to the store that failed", &self.counters.store_failures),
        ];
        let gauges =
            gauges.map(|(name, help, value)| Measure { name, help, is_counter: false, value: value as u64 });
        let counters = counters.map(|(name, help, value)| Measure {
            name,
            help,
            is_counter: true,
            value: value.load(Ordering::Relaxed),
        });
        gauges.into_iter().chain(counters).collect()
    }

    fn spawn(self: &Arc<Self>, name: &str, work: impl FnOnce(&Arc<Self>) + Send + 'static) {
        let catalog = self.clone();
        thread::Builder::new().name(name.to_owned()).spawn(move || work(&catalog)).expect("a thread starts");
    }
}

fn count(counter: &AtomicU64) {
    counter.fetch_add(1, Ordering::Relaxed);
}

/// Keeps a panic over one log to that log. The error is the panic's message.
fn contained<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic: Box<dyn Any + Send>| {
        let text =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        format!("met a bug in dagback, which you may report: {}", text.unwrap_or("a panic"))
    })
}
