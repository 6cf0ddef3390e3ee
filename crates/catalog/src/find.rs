//! Answers from the listing. While logs are unread, a question waits for just those that it needs.

use std::sync::Arc;
use std::time::Duration;

use listing::{Attempts, Snapshot};
use parking_lot::MutexGuard;

use crate::Catalog;
use crate::known::{ItemId, Known};

/// For so long after the start, the listing is awaited, since its answer is surer than a guess from names.
const SETTLING: Duration = Duration::from_secs(1);
/// So few logs are read in a moment, and any of them may be another attempt under another name.
const FEW: usize = 64;
/// How long a question waits for storage that may be out of reach.
const STORAGE_PATIENCE: Duration = Duration::from_secs(2);
/// After a restart, the stored list will do if storage has not answered by then.
const RESTORED_PATIENCE: Duration = Duration::from_secs(10);
const MOST_PROBES: usize = 8;
const CODEC_SUFFIXES: [&str; 5] = ["", ".zstd", ".lz4", ".snappy", ".lzf"];

impl Catalog {
    /// Waits for the first scan to end, but not past `patience`.
    pub fn snapshot(&self, patience: Option<Duration>) -> Arc<Snapshot> {
        let mut known = self.known.lock();
        let is_early = |known: &mut Known| known.first_scan.is_some();
        match patience {
            Some(patience) => _ = self.listed.wait_while_for(&mut known, is_early, patience),
            None => {
                self.listed.wait_while_until(&mut known, is_early, self.started + RESTORED_PATIENCE);
                self.listed.wait_while(&mut known, |known| is_early(known) && !known.was_restored);
            }
        }
        known.snapshot()
    }

    /// The application with this id. Before the first scan ends, the answer is `None` only once it has
    /// ended. An application that lacks the `attempt` is looked for in the same way.
    pub fn find(self: &Arc<Self>, id: &str, attempt: Option<&str>) -> Option<Arc<Attempts>> {
        let mut known = self.known.lock();
        let is_settling = |known: &mut Known| {
            known.first_scan.is_some_and(|scan| !known.all_were_listed() || scan.total <= FEW as u64)
        };
        self.listed.wait_while_until(&mut known, is_settling, self.started + SETTLING);

        let lacks_it = |known: &mut Known| {
            let entries = known.register.application(id).map_or(&[][..], |found| &found.entries);
            !entries.iter().any(|entry| attempt.is_none() || entry.summary.attempt.as_deref() == attempt)
        };
        let name = file_name(id);
        self.read_likely(&mut known, id, &name);
        let addresses =
            if lacks_it(&mut known) { self.guesses(&name, attempt) } else { unconfirmed(&known, id) };
        if self.probe(&mut known, addresses) {
            self.read_likely(&mut known, id, &name);
        }
        self.listed.wait_while(&mut known, |known| known.first_scan.is_some() && lacks_it(known));
        known.register.application(id).cloned()
    }

    /// Reads, ahead of their turn, the changed logs that are this application's or are named after it.
    fn read_likely(&self, known: &mut MutexGuard<'_, Known>, id: &str, name: &str) {
        let entries = known.register.application(id).map_or(&[][..], |found| &found.entries);
        let own: Vec<_> = entries.iter().filter_map(|entry| known.origins.get(&entry.key)).collect();
        let is_likely = |item: &&ItemId| own.contains(item) || is_named_after(&item.1, name);
        let likely: Vec<ItemId> =
            known.unread().chain(&known.reading).filter(is_likely).take(FEW).cloned().collect();
        if !own.is_empty() && known.first_scan.is_none() {
            // The readers are about to do it, and unlike a request they can afford to hang.
            let is_unread = |known: &mut Known| likely.iter().any(|item| known.is_unread(item));
            self.listed.wait_while_for(known, is_unread, STORAGE_PATIENCE / 10);
            return;
        }
        likely.iter().for_each(|item| self.read_item(known, item));
        let is_being_read = |known: &mut Known| likely.iter().any(|item| known.reading.contains(item));
        self.listed.wait_while_for(known, is_being_read, STORAGE_PATIENCE);
    }

    /// Where Spark would have put this application's log.
    fn guesses(&self, name: &str, attempt: Option<&str>) -> Vec<(usize, String)> {
        let name = attempt.map_or(name.to_owned(), |attempt| format!("{name}_{}", file_name(attempt)));
        let mut names = vec![format!("eventlog_v2_{name}")];
        names.extend(CODEC_SUFFIXES.map(|suffix| format!("{name}{suffix}")));
        let locations = self.config.locations.iter().enumerate();
        locations
            .flat_map(|(number, (location, _))| {
                names.iter().map(move |name| (number, format!("{location}/{name}")))
            })
            .collect()
    }

    /// Lists these addresses, without waiting for their directories' next scans. Says whether it tried.
    fn probe(
        self: &Arc<Self>,
        known: &mut MutexGuard<'_, Known>,
        mut addresses: Vec<(usize, String)>,
    ) -> bool {
        addresses.retain(|(directory, _)| known.watched[*directory].outage.is_none());
        if addresses.is_empty() || known.probes >= MOST_PROBES {
            return false;
        }
        known.probes += 1;
        let (done, ended) = std::sync::mpsc::channel::<()>();
        self.spawn("probe", move |catalog| {
            // A failure is left for the scan to report.
            addresses
                .iter()
                .try_for_each(|(directory, address)| catalog.list_part(*directory, address).map(drop))
                .ok();
            catalog.known.lock().probes -= 1;
            drop(done);
        });
        MutexGuard::unlocked(known, || ended.recv_timeout(STORAGE_PATIENCE).ok());
        true
    }
}

/// The logs of this application that are known only from before the restart.
fn unconfirmed(known: &Known, id: &str) -> Vec<(usize, String)> {
    let entries = known.register.application(id).into_iter().flat_map(|found| &found.entries);
    let unconfirmed = entries.filter(|entry| !entry.log.is_confirmed());
    unconfirmed.map(|entry| (known.origins[&entry.key].0, entry.log.outer_address().to_owned())).collect()
}

/// An id as Spark writes it in a file's name. The result cannot leave a folder.
fn file_name(id: &str) -> String {
    let in_name = |c: char| match c {
        ' ' | ':' | '/' | '\\' => '-',
        '.' | '$' | '{' | '}' | '\'' | '"' | '\0' => '_',
        _ => c.to_ascii_lowercase(),
    };
    id.chars().map(in_name).collect()
}

/// `app-1` is in `app-1_2.zstd`, but not in `app-12`.
fn is_named_after(log_key: &str, name: &str) -> bool {
    let file = log_key.rsplit('/').next().unwrap_or_default();
    let rest = file.strip_prefix(name).or_else(|| file.strip_prefix("events_")?.strip_prefix(name));
    rest.is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
}
