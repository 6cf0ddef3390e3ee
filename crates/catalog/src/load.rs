//! Gets one application into memory by the cheapest way, and then into the store.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use listing::Entry;
use model::{Application, Summary};
use parking_lot::Mutex;
use replay::Replay;
use store::{Draft, Edition, Pages};

use crate::cache::{Open, Standing};
use crate::{Catalog, contained, count};

pub fn edition(entry: &Entry) -> Edition {
    Edition { key: entry.key, version: entry.log.version }
}

impl Catalog {
    /// `progress` is told how many of the log's bytes have been read, and may block.
    pub(crate) fn load(
        &self,
        entry: &Entry,
        progress: impl Fn(u64) + Sync,
    ) -> Result<Arc<Open>, logs::Error> {
        let edition = edition(entry);
        let held = self.work.lock().cache.peek(entry.key);
        match &held {
            Some(held) if held.is_damaged() => self.store.remove(entry.key),
            Some(held) if held.edition == edition => return Ok(held.clone()),
            _ => {}
        }
        if let Some((app, pages)) = self.store.load(edition) {
            count(&self.counters.loads);
            return Ok(open(app, edition, pages));
        }

        let (log, began) = (entry.log.expanded()?, Instant::now());
        let held = held.filter(|held| !held.is_damaged());
        let mut follower = held.as_ref().and_then(|held| held.follower.lock().take());
        let mut read = || {
            let resumes = follower.as_mut().map_or(Ok(false), |(replay, _)| replay.follow(&log))?;
            count(if resumes { &self.counters.resumes } else { &self.counters.replays });
            follower.take_if(|_| !resumes);
            let (replay, _) = follower.get_or_insert_with(|| {
                let draft = self.store.draft();
                (Replay::new(&log, self.config.replay.clone(), draft.clone()), draft)
            });
            replay.read(&progress)
        };
        if let Err(error) = read() {
            // The log may only have been renamed, so its place is kept.
            held.inspect(|held| *held.follower.lock() = follower);
            return Err(error);
        }
        let (replay, draft) = follower.expect("reading made one");
        let (app, follower) = match log.in_progress() {
            true => (replay.snapshot(), Some((replay, draft.clone()))),
            false => (replay.finish(), None),
        };
        tracing::debug!(log = log.address(), milliseconds = began.elapsed().as_millis(), "replayed");
        let open = open(app, edition, draft.clone());
        (*open.unsaved.lock(), *open.follower.lock()) = (Some(draft), follower);
        Ok(open)
    }

    /// Replays a log that is not listed yet, and leaves it in memory for the indexer to find. A failure is
    /// left for the indexer too, which reports it.
    pub(crate) fn replay_ahead(&self, entry: &Entry) -> Option<Summary> {
        let open = contained(|| self.load(entry, |_| ())).ok()?.ok()?;
        let (summary, bytes) = (open.app.summary.clone(), open.memory_bytes());
        let dropped = self.work.lock().cache.insert(open, bytes, Standing::Unasked);
        drop(dropped);
        Some(summary)
    }

    /// An application that nobody asked for counts as last used when its log was written.
    pub(crate) fn save(&self, entry: &Entry, open: &Arc<Open>, was_asked_for: bool) {
        let Some(draft): Option<Arc<Draft>> = open.unsaved.lock().take() else { return };
        let written = SystemTime::UNIX_EPOCH + Duration::from_millis(entry.log.modified.max(0) as u64);
        let used = if was_asked_for { SystemTime::now() } else { written.min(SystemTime::now()) };
        match self.store.save(open.edition, &open.app, &draft, used) {
            // Its spilled pages would lie on disk twice, so the next request takes it from the store.
            Ok(true) if draft.has_spilled() && !entry.log.in_progress => {
                let dropped = self.work.lock().cache.remove(entry.key);
                drop(dropped);
            }
            Ok(_) => {}
            Err(error) => {
                count(&self.counters.store_failures);
                tracing::warn!(
                    log = &*entry.log.address,
                    error = error.to_string(),
                    "cannot write to the store; serving goes on from the log"
                );
            }
        }
    }

    /// Puts into the listing what only a whole replay tells.
    pub(crate) fn note_indexed(&self, entry: &Entry, app: &Application) {
        let figures = contained(|| retention::figures(app, &self.config.scenario).ok()).ok().flatten();
        let mut known = self.known.lock();
        let Some((now, origin)) = known.register.entry(entry.key).zip(known.origins.get(&entry.key)) else {
            return;
        };
        let (mut indexed, origin) = (Entry::clone(now), origin.clone());
        if now.log.version == entry.log.version {
            (indexed.summary, indexed.is_indexed) = (app.summary.clone(), true);
        } else if entry.log.in_progress && now.summary.started == app.summary.started && !now.is_indexed {
            indexed.summary.totals = app.summary.totals.clone();
        } else {
            return;
        }
        known.set_entry(Entry { figures, ..indexed });
        known.note_change(&origin);
        self.announce(&known);
    }
}

fn open(app: Application, edition: Edition, pages: Arc<dyn Pages>) -> Arc<Open> {
    let (unsaved, follower) = (Mutex::new(None), Mutex::new(None));
    Arc::new(Open { app: Arc::new(app), edition, pages, made: Instant::now(), unsaved, follower })
}
