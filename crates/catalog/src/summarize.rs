//! Turns what a listing found into entries, from as little of each log as will do.

use std::sync::Arc;

use listing::{Entry, LogFile, PassedOver};
use logs::{Change, Log, REMOTE_READERS, Reason};
use model::Summary;
use parking_lot::MutexGuard;

use crate::known::{ItemId, Known};
use crate::{Catalog, contained, count};

/// A running log with no start in this many bytes has lost it, and is listed under its name.
const START_BYTES: u64 = 1 << 20;

#[derive(Default)]
struct Content {
    logs: Vec<(Log, Summary)>,
    passed_over: Vec<Arc<PassedOver>>,
}

impl Catalog {
    /// Call after anything that may have left items unread.
    pub(crate) fn start_readers(self: &Arc<Self>) {
        let all_are_local = self.config.locations.iter().all(|(location, _)| location.is_local());
        let most = if all_are_local { self.config.replay.threads.max(2) } else { REMOTE_READERS };
        let mut known = self.known.lock();
        let wanted = known.unread().len().min(most - known.readers);
        for _ in 0..wanted {
            known.readers += 1;
            self.spawn("summarize", |catalog| {
                let mut known = catalog.known.lock();
                while let Some(newest) = { known.unread().next_back().cloned() } {
                    catalog.read_item(&mut known, &newest);
                }
                known.readers -= 1;
            });
        }
        self.announce(&known);
    }

    /// Reads an item, unless another thread has taken it. The lock is let go meanwhile.
    pub(crate) fn read_item(&self, known: &mut MutexGuard<'_, Known>, id: &ItemId) {
        let Some(log) = known.claim(id) else { return };
        // A new log that no other waits behind is the next to be indexed, so it need not be decoded twice.
        let is_next = self.config.index_in_background
            && known.unread().len() + known.reading.len() == 1
            && known.items[id].entries.is_empty();
        let replay = |log: &Log| {
            let entry = entry(&self.known.lock(), id.0, (log.clone(), Summary::default()));
            self.replay_ahead(&entry)
        };
        let content = MutexGuard::unlocked(known, || contained(|| read(&log, is_next.then_some(&replay))));
        count(&self.counters.summaries);
        if known.note_read(id, &log) {
            match content.unwrap_or_else(|bug| Ok(refusal(log.address(), Reason::Refused(bug)))) {
                Ok(content) => {
                    let entries = content.logs.into_iter().map(|found| entry(known, id.0, found)).collect();
                    known.set_content(id, Some(log.fingerprint().0), entries, content.passed_over);
                }
                Err(error) => self.note_failure(known, id, &log, error),
            }
        }
        self.announce(known);
    }

    /// What was known of the item stays, and a later listing has it read again.
    fn note_failure(&self, known: &mut Known, id: &ItemId, log: &Log, error: logs::Error) {
        let cause = match error {
            logs::Error::Changed { address } => return self.hints[id.0].add(Change::At(address)),
            logs::Error::Unreachable { cause, .. } => cause.to_string(),
            other => other.to_string(),
        };
        if let Some(item) = known.items.get_mut(id) {
            item.fingerprint = None;
            item.passed_over = refusal(log.address(), Reason::Unreachable(cause)).passed_over;
            known.note_change(id);
        }
    }

    /// Wakes whoever waits for `known` to change.
    pub(crate) fn announce(&self, known: &Known) {
        self.listed.notify_all();
        if known.first_scan.is_none() {
            self.chores.notify_all();
        }
    }
}

/// `replay` gives the summary of a log that would have to be read whole anyway.
fn read(listed: &Log, replay: Option<&impl Fn(&Log) -> Option<Summary>>) -> Result<Content, logs::Error> {
    let inside = listed.expand()?;
    let passed_over = inside.passed_over.iter().map(|file| Arc::new(file.into())).collect();
    let mut content = Content { logs: Vec::new(), passed_over };
    let replay = replay.filter(|_| inside.logs.len() == 1);
    for log in inside.logs {
        let summary = replay::summarize_or(&log, || replay?(&log))?;
        // Spark opens its log some time before it has an id to write there.
        if log.in_progress() && summary.started == 0 && log.size() < START_BYTES && log.obstacles().is_empty()
        {
            content.passed_over.push(Arc::new(PassedOver {
                location: log.address().to_owned(),
                reason: "has no ApplicationStart event yet".to_owned(),
                slug: "not-started".to_owned(),
                is_fault: false,
            }));
        } else {
            content.logs.push((log, summary));
        }
    }
    Ok(content)
}

fn refusal(address: &str, reason: Reason) -> Content {
    let file = logs::PassedOver { address: address.to_owned(), reason };
    Content { logs: Vec::new(), passed_over: vec![Arc::new((&file).into())] }
}

fn entry(known: &Known, directory: usize, (log, mut summary): (Log, Summary)) -> Entry {
    let key = known.key(directory, log.key());
    // A running application keeps its last counts until it is indexed again.
    let is_same_run = |old: &&Arc<Entry>| {
        old.log.in_progress && (&old.summary.id, old.summary.started) == (&summary.id, summary.started)
    };
    let old = known.register.entry(key).filter(is_same_run);
    summary.totals = old.and_then(|old| old.summary.totals.clone());
    Entry {
        key,
        id: String::new(),
        summary,
        directory: known.watched[directory].directory.clone(),
        log: LogFile::new(log),
        figures: old.and_then(|old| old.figures),
        is_indexed: false,
    }
}
