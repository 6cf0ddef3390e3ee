//! The entries, grouped into applications and kept in order. A change costs a logarithm.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use listing::{Attempts, Entry};

/// Among logs with one application id and attempt, the least keeps that id. Spark reads the newest
/// first and lets each replace the last, so after a start it shows the oldest of those it can read.
type Rank = (bool, i64, Arc<str>, u64);

#[derive(Default)]
pub struct Register {
    entries: HashMap<u64, Arc<Entry>>,
    /// Only for ids that several logs have: those that do not keep it.
    copies: HashMap<(String, Option<String>), BTreeSet<Rank>>,
    /// By the id in addresses.
    applications: HashMap<Arc<str>, Arc<Attempts>>,
    order: BTreeMap<(i64, Arc<str>), Arc<Attempts>>,
}

impl Register {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn entry(&self, key: u64) -> Option<&Arc<Entry>> {
        self.entries.get(&key)
    }

    pub fn application(&self, id: &str) -> Option<&Arc<Attempts>> {
        self.applications.get(id)
    }

    pub fn in_order(&self) -> Vec<Arc<Attempts>> {
        self.order.values().rev().cloned().collect()
    }

    /// Adds or replaces an entry, and gives it its id.
    pub fn insert(&mut self, entry: Entry) {
        self.remove(entry.key);
        let attempts = self.application(&entry.summary.id).map_or(&[][..], |found| &found.entries);
        match attempts.iter().find(|other| other.summary.attempt == entry.summary.attempt).cloned() {
            Some(holder) if rank(&holder) < rank(&entry) => return self.show_as_copy(entry),
            Some(holder) => {
                self.hide(holder.key);
                self.show_as_copy(Arc::unwrap_or_clone(holder));
            }
            None => {}
        }
        self.show(Entry { id: entry.summary.id.clone(), ..entry });
    }

    pub fn remove(&mut self, key: u64) {
        let Some(entry) = self.hide(key) else { return };
        let claim = claim(&entry);
        let Some(copies) = self.copies.get_mut(&claim) else { return };
        let heir = if copies.remove(&rank(&entry)) { None } else { copies.pop_first() };
        if copies.is_empty() {
            self.copies.remove(&claim);
        }
        if let Some(heir) = heir.and_then(|(.., key)| self.hide(key)) {
            self.show(Entry { id: claim.0, ..Arc::unwrap_or_clone(heir) });
        }
    }

    fn show_as_copy(&mut self, entry: Entry) {
        self.copies.entry(claim(&entry)).or_default().insert(rank(&entry));
        // From the log's address, so that every server gives it the same id.
        self.show(Entry { id: format!("{}~{:012x}", entry.summary.id, entry.key >> 16), ..entry });
    }

    fn show(&mut self, entry: Entry) {
        let entry = Arc::new(entry);
        self.entries.insert(entry.key, entry.clone());
        self.regroup(&entry.id, |entries| entries.push(entry.clone()));
    }

    fn hide(&mut self, key: u64) -> Option<Arc<Entry>> {
        let entry = self.entries.remove(&key)?;
        self.regroup(&entry.id, |entries| entries.retain(|other| other.key != key));
        Some(entry)
    }

    fn regroup(&mut self, id: &str, change: impl FnOnce(&mut Vec<Arc<Entry>>)) {
        let (id, mut entries) = match self.applications.remove_entry(id) {
            Some((id, old)) => {
                self.order.remove(&(end(&old), id.clone()));
                (id, old.entries.clone())
            }
            None => (id.into(), Vec::with_capacity(1)),
        };
        change(&mut entries);
        entries.sort_by_key(|entry| {
            Reverse((entry.summary.started, entry.log.modified, entry.summary.attempt.clone()))
        });
        let Some(oldest) = entries.iter().rev().min_by_key(|entry| entry.log.modified) else { return };
        let attempts = Arc::new(Attempts { name: oldest.summary.name.clone(), entries });
        self.order.insert((end(&attempts), id.clone()), attempts.clone());
        self.applications.insert(id, attempts);
    }
}

fn claim(entry: &Entry) -> (String, Option<String>) {
    (entry.summary.id.clone(), entry.summary.attempt.clone())
}

fn rank(entry: &Entry) -> Rank {
    (!entry.log.spark_reads_it, entry.log.modified, entry.log.key.clone(), entry.key)
}

fn end(attempts: &Attempts) -> i64 {
    let newest = attempts.newest();
    newest.summary.ended.filter(|_| !newest.log.in_progress).unwrap_or(-1)
}
