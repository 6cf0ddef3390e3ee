//! What is known of the directories, and what is still to do about it. No I/O happens here.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::Hasher;
use std::sync::Arc;
use std::time::Instant;

use listing::{Directory, Entry, Outage, PassedOver, Progress, Snapshot};
use logs::{Listing, Location, Log};
use twox_hash::XxHash3_64;

use crate::deferred::Deferred;
use crate::register::Register;

/// A directory's number, and the key of something listed in it.
pub type ItemId = (usize, Arc<str>);

/// What a listing takes for one log. It may prove to be none, or an archive of several.
#[derive(Default)]
pub struct Item {
    /// Of what `entries` and `passed_over` were made from. `None` has the next listing read it again.
    pub fingerprint: Option<u64>,
    /// A newer state, which waits in `Known::unread` or is being read.
    newer: Option<Box<Log>>,
    /// When the latest listing that showed it began. A slower, older listing must not undo that.
    seen: Option<Instant>,
    /// Whether it has been read since the server started.
    was_read: bool,
    pub entries: Vec<u64>,
    pub passed_over: Vec<Arc<PassedOver>>,
}

pub struct Watched {
    pub directory: Arc<Directory>,
    /// What the listing itself passed over, by address.
    passed_over: BTreeMap<String, Arc<PassedOver>>,
    pub outage: Option<Outage>,
    /// Whether a first listing has ended, well or not.
    pub was_listed: bool,
}

#[derive(Default)]
pub struct Known {
    pub watched: Vec<Watched>,
    pub items: BTreeMap<ItemId, Item>,
    pub register: Register,
    /// The item that each entry came from.
    pub origins: HashMap<u64, ItemId>,
    pub first_scan: Option<Progress>,
    /// By modification time.
    unread: BTreeSet<(i64, ItemId)>,
    pub reading: HashSet<ItemId>,
    pub readers: usize,
    pub probes: usize,
    /// Entries that are not indexed, by modification time.
    pub backlog: BTreeSet<(i64, u64)>,
    pub deferred: Deferred,
    /// Items whose rows in the store are out of date, and entries whose applications must leave it.
    pub unsaved: HashSet<ItemId>,
    pub deleted: Vec<u64>,
    pub is_journal_busy: bool,
    /// Whether the store gave the listing as it was before the restart.
    pub was_restored: bool,
    /// Chores that have begun and are counted nowhere else.
    pub in_hand: usize,
    snapshot: Option<Arc<Snapshot>>,
}

impl Known {
    pub fn new(locations: &[(Location, Option<String>)]) -> Self {
        let watch = |(location, name): &(Location, Option<String>)| {
            let location = format!("{}{location}", if location.is_local() { "file://" } else { "" });
            let directory = Arc::new(Directory { name: name.clone().unwrap_or(location.clone()), location });
            Watched { directory, passed_over: BTreeMap::new(), outage: None, was_listed: false }
        };
        let watched = locations.iter().map(watch).collect();
        Self { watched, first_scan: Some(Progress::default()), ..Self::default() }
    }

    /// The same on every server and after every restart.
    pub fn key(&self, directory: usize, log_key: &str) -> u64 {
        let mut hasher = XxHash3_64::new();
        hasher.write(self.watched[directory].directory.location.as_bytes());
        hasher.write(log_key.as_bytes());
        hasher.finish()
    }

    pub fn outages(&self) -> impl Iterator<Item = &Outage> {
        self.watched.iter().filter_map(|watched| watched.outage.as_ref())
    }

    pub fn all_were_listed(&self) -> bool {
        self.watched.iter().all(|watched| watched.was_listed)
    }

    pub fn unread(&self) -> impl DoubleEndedIterator<Item = &ItemId> + ExactSizeIterator {
        self.unread.iter().map(|(_, id)| id)
    }

    pub fn is_unread(&self, id: &ItemId) -> bool {
        self.items.get(id).is_some_and(|item| item.newer.is_some())
    }

    pub fn pending(&self, with_backlog: bool) -> usize {
        let listing = usize::from(self.first_scan.is_some()) + self.unread.len() + self.reading.len();
        let backlog = if with_backlog { self.backlog.len() } else { 0 };
        listing
            + backlog
            + self.unsaved.len()
            + self.deleted.len()
            + usize::from(self.is_journal_busy)
            + self.in_hand
    }

    /// Takes in the rest of a listing, once its logs have been noted. All that it covers starts with `prefix`.
    pub fn note_rest(&mut self, directory: usize, listing: &Listing, prefix: &str, began: Instant) {
        let below = self.items.range((directory, prefix.into())..);
        let gone: Vec<ItemId> = below
            .take_while(|((number, key), _)| *number == directory && key.starts_with(prefix))
            .filter(|((_, key), item)| item.seen < Some(began) && listing.covers(key))
            .map(|(id, _)| id.clone())
            .collect();
        for id in gone {
            self.take_newer(&id);
            self.set_content(&id, None, Vec::new(), Vec::new());
            self.items.remove(&id);
        }

        let passed_over = &mut self.watched[directory].passed_over;
        let is_covered = |address: &String, _: &mut _| address.starts_with(prefix) && listing.covers(address);
        let removed = passed_over.extract_if(prefix.to_owned().., is_covered).count();
        passed_over
            .extend(listing.passed_over.iter().map(|file| (file.address.clone(), Arc::new(file.into()))));
        if removed + listing.passed_over.len() > 0 {
            self.snapshot = None;
        }
    }

    /// Takes in a log from a listing that began at `began`.
    pub fn note_log(&mut self, directory: usize, log: &Log, began: Instant) {
        let id: ItemId = (directory, log.key().into());
        let item = self.items.entry(id.clone()).or_default();
        if item.seen > Some(began) {
            return;
        }
        item.seen = Some(began);
        let latest = item.newer.as_ref().map(|newer| newer.fingerprint().0).or(item.fingerprint);
        if latest == Some(log.fingerprint().0) {
            let unchanged = item.entries.iter().filter(|_| item.newer.is_none());
            return unchanged
                .filter_map(|&key| self.register.entry(key))
                .for_each(|entry| entry.log.confirm(log));
        }
        if let Some(older) = item.newer.replace(Box::new(log.clone())) {
            self.unread.remove(&(older.modified(), id.clone()));
        }
        if !self.reading.contains(&id) {
            self.unread.insert((log.modified(), id));
        }
    }

    /// Ends a listing of a whole directory.
    pub fn note_outage(&mut self, directory: usize, outage: Option<Outage>) {
        let watched = &mut self.watched[directory];
        if !watched.was_listed || watched.outage != outage {
            (watched.was_listed, watched.outage) = (true, outage);
            self.snapshot = None;
        }
        self.update_first_scan(0);
    }

    /// Takes an unread item for the caller, who must end with [`Self::note_read`].
    pub fn claim(&mut self, id: &ItemId) -> Option<Log> {
        let log = self.items.get(id)?.newer.as_deref()?;
        self.unread.remove(&(log.modified(), id.clone())).then(|| {
            self.reading.insert(id.clone());
            log.clone()
        })
    }

    /// Says whether what was read is still wanted.
    pub fn note_read(&mut self, id: &ItemId, read: &Log) -> bool {
        self.reading.remove(id);
        match self.items.get(id).and_then(|item| item.newer.as_ref()) {
            Some(newer) if newer.fingerprint() != read.fingerprint() => {
                self.unread.insert((newer.modified(), id.clone()));
            }
            _ => self.take_newer(id),
        }
        let is_wanted = self.items.get_mut(id).map(|item| item.was_read = true).is_some();
        self.update_first_scan(1);
        is_wanted
    }

    fn take_newer(&mut self, id: &ItemId) {
        if let Some(newer) = self.items.get_mut(id).and_then(|item| item.newer.take()) {
            self.unread.remove(&(newer.modified(), id.clone()));
        }
    }

    fn update_first_scan(&mut self, newly_read: u64) {
        let Some(progress) = self.first_scan else { return };
        // Logs that keep growing are always unread, and must not keep the first scan from ending.
        let is_new = |id: &&ItemId| self.items.get(*id).is_some_and(|item| !item.was_read);
        let goes_on = !self.all_were_listed() || self.unread().chain(&self.reading).any(|id| is_new(&id));
        let (done, left) = (progress.done + newly_read, self.unread.len() + self.reading.len());
        self.first_scan = goes_on.then_some(Progress { done, total: done + left as u64 });
        self.snapshot = None;
    }

    /// Replaces what an item holds.
    pub fn set_content(
        &mut self,
        id: &ItemId,
        fingerprint: Option<u64>,
        entries: Vec<Entry>,
        passed_over: Vec<Arc<PassedOver>>,
    ) {
        let item = self.items.entry(id.clone()).or_default();
        let keys: HashSet<u64> = entries.iter().map(|entry| entry.key).collect();
        let old = std::mem::replace(&mut item.entries, entries.iter().map(|entry| entry.key).collect());
        (item.fingerprint, item.passed_over) = (fingerprint, passed_over);
        for key in old.into_iter().filter(|key| !keys.contains(key)) {
            self.leave_backlog(key);
            self.register.remove(key);
            self.origins.remove(&key);
            self.deferred.remove(key);
            self.deleted.push(key);
        }
        for entry in entries {
            self.origins.insert(entry.key, id.clone());
            self.set_entry(entry);
        }
        self.note_change(id);
    }

    pub fn set_entry(&mut self, entry: Entry) {
        self.leave_backlog(entry.key);
        if !entry.log.in_progress {
            self.deferred.remove(entry.key);
        }
        if !entry.is_indexed && !self.deferred.contains(entry.key) {
            self.backlog.insert((entry.log.modified, entry.key));
        }
        self.register.insert(entry);
    }

    /// Names an entry's log among the files that give no application, until the log changes.
    pub fn pass_over(&mut self, key: u64, file: PassedOver) {
        if let Some(id) = self.origins.get(&key).cloned()
            && let Some(item) = self.items.get_mut(&id)
            && item.passed_over.iter().all(|other| other.location != file.location)
        {
            item.passed_over.push(Arc::new(file));
            self.note_change(&id);
        }
    }

    pub fn note_change(&mut self, id: &ItemId) {
        self.unsaved.insert(id.clone());
        self.snapshot = None;
    }

    pub fn mark_all_unsaved(&mut self) {
        self.unsaved.extend(self.items.keys().cloned());
    }

    fn leave_backlog(&mut self, key: u64) {
        if let Some(entry) = self.register.entry(key) {
            self.backlog.remove(&(entry.log.modified, key));
        }
    }

    pub fn snapshot(&mut self) -> Arc<Snapshot> {
        if let Some(snapshot) = &self.snapshot {
            return snapshot.clone();
        }
        let of_listings = self.watched.iter().flat_map(|watched| watched.passed_over.values());
        let of_items = self.items.values().flat_map(|item| &item.passed_over);
        let mut passed_over: Vec<_> = of_listings.chain(of_items).cloned().collect();
        passed_over.sort_by(|a, b| a.location.cmp(&b.location));
        let snapshot = Snapshot {
            applications: self.register.in_order(),
            passed_over,
            outages: self.outages().cloned().collect(),
            directories: self.watched.iter().map(|watched| watched.directory.clone()).collect(),
            first_scan: self.first_scan,
        };
        self.snapshot.insert(Arc::new(snapshot)).clone()
    }
}
