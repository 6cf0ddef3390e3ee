//! Hints of change on the local disk. A periodic listing stays the truth: events overflow, and NFS sends none.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use notify::event::ModifyKind;
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::Mutex;

use crate::listing::is_within;
use crate::storage::local::{address_of, path_of};
use crate::storage::split;
use crate::{Listing, Location, Log};

/// Spark 4 gives each application a folder, and the kernel gives a user only so many watches. Past this
/// many, the folders of the oldest finished logs are left to the periodic listing.
const MOST_FOLDERS: usize = 4096;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    /// An address to give to [`rediscover`](crate::rediscover).
    At(String),
    /// Events were lost: list everything.
    Anywhere,
}

pub struct Watcher {
    kernel: RecommendedWatcher,
    folders: Arc<Mutex<HashSet<String>>>,
    report: Arc<dyn Fn(Change) + Send + Sync>,
}

impl Watcher {
    /// `report` is called for every write, from another thread, so it should only note the change.
    pub fn new(report: impl Fn(Change) + Send + Sync + 'static) -> std::io::Result<Watcher> {
        let report: Arc<dyn Fn(Change) + Send + Sync> = Arc::new(report);
        let folders = Arc::new(Mutex::new(HashSet::new()));
        let (reporter, watched) = (Arc::clone(&report), Arc::clone(&folders));
        let handler = move |event: notify::Result<Event>| match event {
            Ok(event) if !event.need_rescan() => {
                let is_gone =
                    matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)));
                for address in event.paths.iter().map(|path| address_of(path)) {
                    // A new folder of the same name will need a watch of its own.
                    if is_gone {
                        watched.lock().remove(&address);
                    }
                    reporter(Change::At(address));
                }
            }
            _ => reporter(Change::Anywhere),
        };
        // Without the mask, our own reads would wake us.
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let kernel = RecommendedWatcher::new(handler, config).map_err(std::io::Error::other)?;
        Ok(Watcher { kernel, folders, report })
    }

    /// Watches a location's top folder. Call it before each full listing; a remote location is ignored.
    pub fn watch(&mut self, location: &Location) {
        if location.is_local() {
            let address = location.address();
            self.add(if path_of(address).is_dir() { address } else { split(address).0 });
        }
    }

    /// Watches the folders that a listing found, and no longer those that it lost.
    pub fn update(&mut self, listing: &Listing) {
        if listing.folders.is_empty() {
            return;
        }
        let finished = listing.logs.iter().filter(|log| log.is_rolled() && !log.in_progress());
        let finished: HashMap<&str, &Log> = finished.map(|log| (log.address(), log)).collect();
        let mut wanted: Vec<&str> = listing.folders.iter().map(String::as_str).collect();
        wanted.sort_by_cached_key(|folder| finished.get(folder).map(|log| Reverse(log.modified())));
        wanted.truncate(MOST_FOLDERS);

        let kept: HashSet<&str> = wanted.iter().copied().collect();
        let is_dropped = |folder: &String| is_within(&listing.scope, folder) && !kept.contains(&**folder);
        let dropped: Vec<String> = self.folders.lock().extract_if(is_dropped).collect();
        for folder in dropped {
            // This fails if the folder is gone, and its watch with it.
            let _ = self.kernel.unwatch(&path_of(&folder));
        }
        for folder in wanted {
            // What happened between the listing and the watch has sent no event.
            if self.add(folder) && !finished.contains_key(folder) {
                (self.report)(Change::At(folder.to_owned()));
            }
        }
    }

    /// Says whether the folder is newly watched.
    fn add(&mut self, folder: &str) -> bool {
        let is_watched = self.folders.lock().contains(folder);
        !is_watched
            && self.kernel.watch(&path_of(folder), RecursiveMode::NonRecursive).is_ok()
            && self.folders.lock().insert(folder.to_owned())
    }
}
