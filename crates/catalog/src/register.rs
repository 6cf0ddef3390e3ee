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

#[cfg(test)]
mod tests {
    use listing::LogFile;
    use model::Summary;

    use super::*;

    /// Each application's entries, as key and id.
    fn shape(register: &Register) -> Vec<Vec<(u64, String)>> {
        let of = |attempts: &Arc<Attempts>| {
            attempts.entries.iter().map(|entry| (entry.key, entry.id.clone())).collect()
        };
        register.in_order().iter().map(of).collect()
    }

    #[test]
    fn the_result_does_not_depend_on_the_order_of_changes() {
        let folder = logs::Location::local(&xtask::in_repository("fixtures/logs/figure-2.2.3.zstd")).unwrap();
        let file = LogFile::new(logs::find_logs(&folder).unwrap().logs.remove(0));
        let (mut rng, mut register, mut present) =
            (fastrand::Rng::with_seed(1), Register::default(), BTreeMap::new());
        for _ in 0..2000 {
            let key = rng.u64(..12) << 16;
            if rng.u8(..3) == 0 {
                register.remove(key);
                present.remove(&key);
            } else {
                let (id, attempt) = (rng.u8(..2).to_string(), rng.bool().then(|| rng.u8(..2).to_string()));
                let summary = Summary {
                    id,
                    attempt,
                    started: rng.i64(0..2),
                    ended: Some(rng.i64(0..3)),
                    ..Summary::default()
                };
                let mut log = file.clone();
                (log.modified, log.spark_reads_it) = (rng.i64(0..3), rng.bool());
                let entry = Entry {
                    key,
                    id: String::new(),
                    summary,
                    directory: Arc::default(),
                    log,
                    figures: None,
                    is_indexed: false,
                };
                register.insert(entry.clone());
                present.insert(key, entry);
            }
            let mut fresh = Register::default();
            present.values().for_each(|entry| fresh.insert(entry.clone()));
            assert_eq!(shape(&register), shape(&fresh));
            assert_eq!(shape(&register).concat().len(), present.len());
        }
    }
}
