//! Lists one directory: all of it periodically, and parts of it when the watcher hints at them.

use std::collections::HashSet;
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant, SystemTime};

use listing::Outage;
use logs::{Change, Listing, Location, Watcher};
use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::{Catalog, contained, count};

/// Hints come with every write, so they are gathered for this long.
const HINT_PAUSE: Duration = Duration::from_millis(50);
/// With more hints than this, one listing of everything is cheaper.
const MOST_HINTS: usize = 2000;
/// Requests get their turn while a long listing is taken in.
const LOGS_PER_LOCK: usize = 512;
/// How soon a local directory that is missing is looked for again.
const LOCAL_RETRY: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Hints {
    changes: Mutex<HashSet<Change>>,
    arrived: Condvar,
}

impl Hints {
    pub fn add(&self, change: Change) {
        let mut changes = self.changes.lock();
        let is_flood = changes.len() >= MOST_HINTS;
        changes.insert(if is_flood { Change::Anywhere } else { change });
        self.arrived.notify_one();
    }

    fn take(&self, deadline: Instant) -> HashSet<Change> {
        let mut changes = self.changes.lock();
        self.arrived.wait_while_until(&mut changes, |changes| changes.is_empty(), deadline);
        std::mem::take(&mut changes)
    }
}

struct Scanner<'a> {
    catalog: &'a Arc<Catalog>,
    directory: usize,
    location: &'a Location,
    watcher: Option<Watcher>,
    /// Of the file system that last had logs here.
    device: Option<u64>,
}

impl Catalog {
    pub(crate) fn scan(self: &Arc<Self>, directory: usize) {
        let location = &self.config.locations[directory].0;
        let mut scanner = Scanner { catalog: self, directory, location, watcher: None, device: None };
        if location.is_local() {
            let catalog = self.clone();
            let watcher = Watcher::new(move |change| catalog.hints[directory].add(change));
            let warn = |error: &std::io::Error| tracing::warn!(%location, error = error.to_string(), "changes will show only at each periodic scan");
            scanner.watcher = watcher.inspect_err(warn).ok();
        }
        loop {
            let began = Instant::now();
            let is_reachable = scanner.list_all();
            let interval = self.config.scan_interval;
            let pause =
                if is_reachable || !location.is_local() { interval } else { interval.min(LOCAL_RETRY) };
            // However short the interval, listing takes at most half of the time.
            scanner.follow_hints(Instant::now() + pause.max(began.elapsed()));
        }
    }

    /// Lists what a change at `address` can have touched.
    pub(crate) fn list_part(
        self: &Arc<Self>,
        directory: usize,
        address: &str,
    ) -> Result<Option<Listing>, String> {
        let (location, began) = (&self.config.locations[directory].0, Instant::now());
        let listing =
            contained(|| logs::rediscover(location, address))?.map_err(|error| error.to_string())?;
        if let Some(listing) = &listing {
            let folder = address.rsplit_once('/').map_or("", |(folder, _)| folder);
            let prefix =
                if listing.covers(folder) { folder } else { address.trim_end_matches(".inprogress") };
            self.note_listing(directory, listing, prefix, began);
            self.start_readers();
        }
        Ok(listing)
    }

    fn note_listing(&self, directory: usize, listing: &Listing, prefix: &str, began: Instant) {
        let mut known = self.known.lock();
        for logs in listing.logs.chunks(LOGS_PER_LOCK) {
            logs.iter().for_each(|log| known.note_log(directory, log, began));
            MutexGuard::bump(&mut known);
        }
        known.note_rest(directory, listing, prefix, began);
    }
}

impl Scanner<'_> {
    /// Says whether the directory could be listed.
    fn list_all(&mut self) -> bool {
        let (catalog, location, began) = (self.catalog, self.location, Instant::now());
        if let Some(watcher) = &mut self.watcher {
            watcher.watch(location);
        }
        let listing = self.discover();
        if let Ok(listing) = &listing {
            catalog.note_listing(self.directory, listing, "", began);
        }
        count(&catalog.counters.scans);

        let mut known = catalog.known.lock();
        let is_first = !known.watched[self.directory].was_listed;
        let since = known.watched[self.directory].outage.as_ref().map(|outage| outage.since);
        let outage = listing.as_ref().err().map(|error| Outage {
            location: location.to_string(),
            error: error.clone(),
            since: since.unwrap_or_else(now),
        });
        known.note_outage(self.directory, outage);
        drop(known);
        catalog.start_readers();

        match (&listing, since) {
            (Err(error), None) => {
                tracing::warn!(error, "a directory is out of reach, and will be tried again")
            }
            (Ok(listing), None) if is_first => {
                if let Err(error) = listing.require_a_log() {
                    tracing::warn!(problem = error.to_string(), "waiting for logs");
                }
            }
            (Ok(_), Some(_)) => tracing::info!(%location, "a directory is back"),
            _ => {}
        }
        if let (Some(watcher), Ok(listing)) = (&mut self.watcher, &listing) {
            watcher.update(listing);
        }
        listing.is_ok()
    }

    fn discover(&mut self) -> Result<Listing, String> {
        let listing = contained(|| logs::discover(self.location))?.map_err(|error| error.to_string())?;
        let device = device_of(self.location);
        if !listing.logs.is_empty() {
            self.device = device;
        } else if self.device.is_some() && self.device != device {
            return Err("it is empty and on another file system than before: is it still mounted?".to_owned());
        }
        Ok(listing)
    }

    /// Returns when the whole directory is due to be listed.
    fn follow_hints(&mut self, deadline: Instant) {
        while Instant::now() < deadline {
            let changes = self.catalog.hints[self.directory].take(deadline);
            let began = Instant::now();
            let is_enough =
                !changes.contains(&Change::Anywhere) && changes.iter().all(|change| self.follow(change));
            sleep(HINT_PAUSE.max(began.elapsed()));
            if !is_enough {
                return;
            }
        }
    }

    /// Says whether that did, as opposed to calling for a listing of everything.
    fn follow(&mut self, change: &Change) -> bool {
        let Change::At(address) = change else { return false };
        // An unmount sends a hint too, and must not be taken for a deletion.
        if self.device.is_some() && self.device != device_of(self.location) {
            return false;
        }
        let listing = self.catalog.list_part(self.directory, address);
        if let (Some(watcher), Ok(Some(listing))) = (&mut self.watcher, &listing) {
            watcher.update(listing);
        }
        listing.is_ok()
    }
}

fn device_of(location: &Location) -> Option<u64> {
    #[cfg(unix)]
    if location.is_local() {
        return std::fs::metadata(location.address()).ok().as_ref().map(std::os::unix::fs::MetadataExt::dev);
    }
    None
}

/// In milliseconds since 1970.
pub fn now() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64
}
