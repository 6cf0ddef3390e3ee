//! Keeps the listing in the store, so that a restart reads no unchanged log.

use std::mem;
use std::sync::Arc;
use std::time::{Duration, Instant};

use listing::{Entry, LogFile, PassedOver};
use model::Summary;
use parking_lot::MutexGuard;
use retention::Figures;
use serde::{Deserialize, Serialize};

use crate::known::{ItemId, Known};
use crate::{Catalog, count};

/// Changes are gathered for at least this long, and for longer where writing them is slow.
const PAUSE: Duration = Duration::from_millis(200);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(30);
/// A first scan that takes longer is stored as it goes.
const FIRST_SCAN_PAUSE: Duration = Duration::from_secs(20);
const ROWS_PER_LOCK: usize = 256;

/// One item. This is part of the store's format.
#[derive(Serialize, Deserialize)]
struct Row {
    directory: String,
    key: Arc<str>,
    fingerprint: Option<u64>,
    /// The retention limits that the figures are for.
    limits: String,
    /// With whether each is indexed.
    entries: Vec<(LogFile, Summary, Option<Figures>, bool)>,
    passed_over: Vec<Arc<PassedOver>>,
}

impl Catalog {
    pub(crate) fn restore(&self) {
        let (limits, mut strays) = (self.limits(), Vec::new());
        self.store.read_rows(|row_key, row: Row| {
            let mut known = self.known.lock();
            let is_its = |watched: &crate::known::Watched| watched.directory.location == row.directory;
            let Some(number) = known.watched.iter().position(is_its) else { return strays.push(row_key) };
            let holds = row.limits == limits;
            let entry = |(log, summary, figures, is_indexed): (LogFile, _, Option<_>, bool)| Entry {
                key: known.key(number, &log.key),
                id: String::new(),
                summary,
                directory: known.watched[number].directory.clone(),
                log,
                figures: figures.filter(|_| holds),
                is_indexed: is_indexed && holds,
            };
            let (id, entries) = ((number, row.key), row.entries.into_iter().map(entry).collect());
            known.set_content(&id, row.fingerprint, entries, row.passed_over);
            known.unsaved.remove(&id);
            known.was_restored = true;
        });
        if !strays.is_empty()
            && self.store.write_rows(strays.into_iter().map(|key| (key, None::<Row>))).is_err()
        {
            self.known.lock().mark_all_unsaved();
        }
    }

    pub(crate) fn keep_journal(&self) {
        let mut known = self.known.lock();
        known.in_hand += 1;
        while self
            .chores
            .wait_while_for(&mut known, |known| known.first_scan.is_some(), FIRST_SCAN_PAUSE)
            .timed_out()
        {
            self.write_journal(&mut known);
        }
        MutexGuard::unlocked(&mut known, || {
            std::thread::sleep(PAUSE);
            // In an outage, a log that is not listed may well exist.
            self.store.retain(|key| {
                let known = self.known.lock();
                known.register.entry(key).is_some() || known.outages().next().is_some()
            });
        });
        known.in_hand -= 1;
        loop {
            self.chores.wait_while(&mut known, |known| known.unsaved.is_empty() && known.deleted.is_empty());
            let began = Instant::now();
            let is_written = self.write_journal(&mut known);
            let pause = if is_written { PAUSE.max(10 * began.elapsed()) } else { PAUSE_AFTER_FAILURE };
            MutexGuard::unlocked(&mut known, || std::thread::sleep(pause.min(PAUSE_AFTER_FAILURE)));
            if !is_written {
                known.mark_all_unsaved();
            }
        }
    }

    pub(crate) fn finish_journal(&self, deadline: Instant) {
        let mut known = self.known.lock();
        if !self.chores.wait_while_until(&mut known, |known| known.is_journal_busy, deadline).timed_out() {
            self.write_journal(&mut known);
        }
    }

    /// Says whether it could. The lock is let go meanwhile.
    fn write_journal(&self, known: &mut MutexGuard<'_, Known>) -> bool {
        let unsaved: Vec<ItemId> = mem::take(&mut known.unsaved).into_iter().collect();
        let deleted = mem::take(&mut known.deleted);
        known.is_journal_busy = true;
        let written = MutexGuard::unlocked(known, || {
            deleted.into_iter().for_each(|key| self.forget(key));
            let limits = self.limits();
            let rows = unsaved.chunks(ROWS_PER_LOCK).flat_map(|ids| {
                let known = self.known.lock();
                ids.iter().map(|id| (known.key(id.0, &id.1), row(&known, id, &limits))).collect::<Vec<_>>()
            });
            if unsaved.is_empty() { Ok(()) } else { self.store.write_rows(rows) }
        });
        known.is_journal_busy = false;
        self.chores.notify_all();
        if let Err(error) = &written {
            count(&self.counters.store_failures);
            tracing::warn!(
                error = error.to_string(),
                "cannot write the listing to the store; serving goes on from memory"
            );
        }
        written.is_ok()
    }

    /// Drops the application of a log that was deleted, unless the log is back.
    pub(crate) fn forget(&self, key: u64) {
        if self.known.lock().register.entry(key).is_none() {
            let dropped = self.work.lock().cache.remove(key);
            drop(dropped);
            self.store.remove(key);
        }
    }

    fn limits(&self) -> String {
        format!("{:?}", self.config.scenario.given_limits())
    }
}

fn row(known: &Known, id: &ItemId, limits: &str) -> Option<Row> {
    let item = known.items.get(id)?;
    let entries = item.entries.iter().filter_map(|&key| known.register.entry(key));
    Some(Row {
        directory: known.watched[id.0].directory.location.clone(),
        key: id.1.clone(),
        fingerprint: item.fingerprint,
        limits: limits.to_owned(),
        entries: entries
            .map(|entry| (entry.log.clone(), entry.summary.clone(), entry.figures, entry.is_indexed))
            .collect(),
        passed_over: item.passed_over.clone(),
    })
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::time::SystemTime;

    use model::{Blobs, MemoryBlobs};
    use twox_hash::XxHash3_64;

    use super::*;

    fn checksum(bytes: &[u8]) -> String {
        format!("{} bytes, {:016x}", bytes.len(), XxHash3_64::oneshot(bytes))
    }

    /// What the store is given for a fixture, with nothing in it of this machine or of the compressor.
    fn stored(fixture: &str) -> String {
        let folder = tempfile::TempDir::new().unwrap();
        let path = folder.path().join(fixture);
        fs::copy(xtask::in_repository("fixtures/logs").join(fixture), &path).unwrap();
        fs::File::open(&path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        let log = logs::find_logs(&logs::Location::local(&path).unwrap()).unwrap().logs.remove(0);
        let blobs = Arc::new(MemoryBlobs::default());
        let mut replay = replay::Replay::new(&log, replay::Options::default(), blobs.clone());
        replay.read(|_| ()).unwrap();
        let app = replay.finish();
        let pages = (0..).map_while(|id| blobs.get(id).ok()).map(|page| zstd::decode_all(&page[..]).unwrap());

        let mut file = LogFile::new(log);
        (file.key, file.address, file.version) = ("key".into(), "address".into(), 1);
        let figures = retention::figures(&app, &retention::Scenario::default()).ok();
        let other = logs::PassedOver { address: "other".to_owned(), reason: logs::Reason::Empty };
        let row = Row {
            directory: "directory".to_owned(),
            key: "item".into(),
            fingerprint: Some(2),
            limits: "limits".to_owned(),
            entries: vec![(file, app.summary.clone(), figures, true)],
            passed_over: vec![Arc::new((&other).into())],
        };
        let parts = [
            ("row", postcard::to_stdvec(&row).unwrap()),
            ("application", postcard::to_stdvec(&app).unwrap()),
            ("pages", pages.collect::<Vec<_>>().concat()),
        ];
        parts.map(|(name, bytes)| format!("{fixture} {name}: {}\n", checksum(&bytes))).concat()
    }

    /// If this fails, old stores would be misread or stale. Raise `store::FORMAT`, record the new bytes with
    /// `INSTA_UPDATE=always cargo test -p catalog`, and delete the old snapshot.
    #[test]
    fn stored_bytes_change_only_with_the_format_version() {
        let fixtures = ["figure-2.2.3.zstd", "cluster-4.3.0.zstd", "features-4.3.0.zstd"];
        insta::assert_snapshot!(format!("format-{}", store::FORMAT), fixtures.map(stored).concat());
    }
}
