//! Decides which log is replayed when. One that somebody opens goes first, and pauses the background.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use listing::{Entry, PassedOver, Progress};
use logs::Change;
use parking_lot::MutexGuard;

use crate::cache::{Cache, Open, Standing};
use crate::known::Known;
use crate::load::edition;
use crate::{Catalog, contained, count, scan};

/// Small and large logs wait in separate lanes, so that a huge one holds up no small one. Each replay
/// uses all cores, so more workers would only take more memory.
const WORKERS_PER_LANE: usize = 2;
const SMALL_LOG_BYTES: u64 = 4 << 20;
/// A growing log is stored once it has not changed for this long. Unwatched, it is read no more often.
const REST: Duration = Duration::from_secs(10);
/// An unfinished log that has not changed for this long was most likely killed.
const ABANDONED: Duration = Duration::from_secs(3600);
const RETRY_AFTER_FAILURE: Duration = Duration::from_secs(60);
/// How long a log that changed under its reader is given to be listed again, and how often.
const RELISTING: Duration = Duration::from_secs(1);
const TRIES: usize = 4;

#[derive(Clone, Debug)]
pub enum NotOpen {
    /// It is being replayed. The progress is in bytes.
    Indexing(Progress),
    Deleted,
    /// It was renamed or replaced while it was read.
    Changed(String),
    Unreachable(String),
    Bug(String),
}

struct Job {
    entry: Arc<Entry>,
    is_wanted: AtomicBool,
    bytes_read: AtomicU64,
    outcome: OnceLock<Result<Arc<Open>, NotOpen>>,
}

#[derive(Default)]
struct Lane {
    waiting: VecDeque<Arc<Job>>,
    workers: usize,
}

pub struct Work {
    pub cache: Cache,
    /// At most one for a log, until its outcome is known.
    jobs: HashMap<u64, Arc<Job>>,
    lanes: [Lane; 2],
    /// Jobs that have their outcome, and are being stored.
    saving: usize,
    is_stopping: bool,
}

impl Work {
    pub fn new(memory_budget: usize) -> Self {
        let cache = Cache::new(memory_budget);
        Self { cache, jobs: HashMap::new(), lanes: Default::default(), saving: 0, is_stopping: false }
    }

    pub fn pending(&self) -> usize {
        self.jobs.len() + self.saving
    }

    fn add_job(&mut self, entry: Arc<Entry>, is_wanted: bool) -> Arc<Job> {
        let job = Arc::new(Job {
            entry,
            is_wanted: is_wanted.into(),
            bytes_read: 0.into(),
            outcome: OnceLock::new(),
        });
        self.jobs.insert(job.entry.key, job.clone());
        job
    }
}

impl Catalog {
    /// The application, at least as new as `entry`. Once `patience` is spent, or if its log is out of
    /// reach, an earlier state of a running application will do.
    pub fn open(self: &Arc<Self>, entry: &Entry, patience: Option<Duration>) -> Result<Arc<Open>, NotOpen> {
        let (asked, mut tries) = (entry.log.version, 1);
        let deadline = patience.map(|patience| Instant::now() + patience);
        loop {
            let latest = self.known.lock().register.entry(entry.key).cloned().ok_or(NotOpen::Deleted)?;
            let mut work = self.work.lock();
            let held = work.cache.get(entry.key).filter(|open| !open.is_damaged());
            if let Some(open) =
                held.clone().filter(|open| [asked, latest.log.version].contains(&open.edition.version))
            {
                drop(work);
                self.store.mark_used(open.edition);
                return Ok(open);
            }
            let is_quick = latest.log.size <= SMALL_LOG_BYTES
                || held.as_ref().is_some_and(|open| open.app.source.in_progress)
                || MutexGuard::unlocked(&mut work, || self.store.holds(edition(&latest)));
            let job = self.want(&mut work, &latest, usize::from(is_quick));
            let outcome = self.wait_for(work, &job, deadline);
            let is_new_enough = job.entry.log.version == latest.log.version || tries > 1;
            match outcome {
                Ok(_) if !is_new_enough => {}
                Err(NotOpen::Changed(_)) if tries < TRIES => self.relist(&job.entry),
                Err(failure @ (NotOpen::Indexing(_) | NotOpen::Unreachable(_) | NotOpen::Changed(_))) => {
                    return held.filter(|open| open.app.source.in_progress).ok_or(failure);
                }
                outcome => return outcome,
            }
            tries += 1;
        }
    }

    fn want(self: &Arc<Self>, work: &mut Work, entry: &Arc<Entry>, number: usize) -> Arc<Job> {
        if let Some(job) = work.jobs.get(&entry.key) {
            job.is_wanted.store(true, Ordering::Relaxed);
            self.worked.notify_all();
            return job.clone();
        }
        let job = work.add_job(entry.clone(), true);
        let lane = &mut work.lanes[number];
        lane.waiting.push_back(job.clone());
        if lane.workers < WORKERS_PER_LANE {
            lane.workers += 1;
            self.spawn("index", move |catalog| {
                let mut work = catalog.work.lock();
                while let Some(job) = work.lanes[number].waiting.pop_front() {
                    MutexGuard::unlocked(&mut work, move || catalog.run(&job));
                }
                work.lanes[number].workers -= 1;
            });
        }
        job
    }

    fn wait_for(
        &self,
        mut work: MutexGuard<Work>,
        job: &Job,
        deadline: Option<Instant>,
    ) -> Result<Arc<Open>, NotOpen> {
        let is_running = |_: &mut Work| job.outcome.get().is_none();
        match deadline {
            Some(deadline) => _ = self.worked.wait_while_until(&mut work, is_running, deadline),
            None => self.worked.wait_while(&mut work, is_running),
        }
        let total = job.entry.log.size;
        let progress = Progress { done: job.bytes_read.load(Ordering::Relaxed).min(total), total };
        job.outcome.get().cloned().unwrap_or(Err(NotOpen::Indexing(progress)))
    }

    fn relist(&self, entry: &Entry) {
        let mut known = self.known.lock();
        if let Some(&(directory, _)) = known.origins.get(&entry.key) {
            self.hints[directory].add(Change::At(entry.log.outer_address().to_owned()));
        }
        let is_same = |known: &mut Known| {
            known.register.entry(entry.key).is_some_and(|now| now.log.version == entry.log.version)
        };
        self.listed.wait_while_for(&mut known, is_same, RELISTING);
    }

    pub(crate) fn index_in_background(self: &Arc<Self>) {
        loop {
            let key = self.next_in_background();
            self.worked.wait_while(&mut self.work.lock(), |work| work.is_stopping || !work.jobs.is_empty());
            let entry = self.known.lock().register.entry(key).cloned();
            let mut work = self.work.lock();
            let is_worth_it = self.config.index_in_background || work.cache.peek(key).is_some();
            let entry = entry.filter(|_| is_worth_it && !work.jobs.contains_key(&key));
            let job = entry.map(|entry| work.add_job(entry, false));
            drop(work);
            job.inspect(|job| self.run(job));
            self.known.lock().in_hand -= 1;
        }
    }

    /// Waits for a deferred entry that is due, or else the newest that is not indexed.
    fn next_in_background(&self) -> u64 {
        let mut known = self.known.lock();
        loop {
            let soonest = known.deferred.soonest();
            let key = match soonest {
                Some((due, key)) if due <= Instant::now() => known.deferred.remove(key).then_some(key),
                _ if self.config.index_in_background && known.first_scan.is_none() => {
                    known.backlog.pop_last().map(|(_, key)| key)
                }
                _ => None,
            };
            let Some(key) = key else {
                self.chores
                    .wait_until(&mut known, soonest.map_or(Instant::now() + ABANDONED, |(due, _)| due));
                continue;
            };
            if known.watched[known.origins[&key].0].outage.is_some() {
                known.deferred.insert(key, Instant::now() + REST);
            } else {
                known.in_hand += 1;
                return key;
            }
        }
    }

    fn run(&self, job: &Job) {
        let (entry, began) = (&job.entry, Instant::now());
        let loaded = contained(|| {
            let open = self.load(entry, |bytes| self.note_progress(job, bytes))?;
            Ok((open.memory_bytes(), open))
        });
        let loaded = loaded.map_err(NotOpen::Bug).and_then(|loaded| {
            loaded.map_err(|error| match error {
                logs::Error::Changed { .. } => NotOpen::Changed(error.to_string()),
                _ => NotOpen::Unreachable(error.to_string()),
            })
        });
        let age = Duration::from_millis((scan::now() - entry.log.modified).max(0) as u64);

        let mut work = self.work.lock();
        let is_wanted = job.is_wanted.load(Ordering::Relaxed);
        let standing = match is_wanted {
            true => Standing::Asked,
            false if entry.log.in_progress && age < ABANDONED => Standing::Followed,
            false => Standing::Unasked,
        };
        let dropped =
            loaded.as_ref().map(|(bytes, open)| work.cache.insert(open.clone(), *bytes, standing)).ok();
        let outcome = job.outcome.get_or_init(|| loaded.map(|(_, open)| open));
        work.jobs.remove(&entry.key);
        work.saving += 1;
        self.worked.notify_all();
        drop((work, dropped));

        let rest = REST.max(20 * began.elapsed());
        let keep = |open: &Arc<Open>| {
            let is_growing = entry.log.in_progress && age < rest && open.made.elapsed() < REST;
            if is_growing {
                self.defer(entry.key, rest);
            }
            if !entry.is_indexed {
                self.note_indexed(entry, &open.app);
            }
            if !is_growing {
                self.save(entry, open, is_wanted);
            }
        };
        match outcome {
            // A panic here has been logged, and the application is served all the same.
            Ok(open) => drop(contained(|| keep(open))),
            Err(failure) => self.note_failed(entry, failure),
        }
        self.forget(entry.key);
        self.work.lock().saving -= 1;
        self.worked.notify_all();
    }

    /// Holds a replay that nobody waits for while somebody waits for another.
    fn note_progress(&self, job: &Job, bytes: u64) {
        #[cfg(test)]
        crate::tests::interfere(&job.entry.id);
        job.bytes_read.store(bytes, Ordering::Relaxed);
        let yields = |work: &mut Work| !job.is_wanted.load(Ordering::Relaxed) && work.jobs.len() > 1;
        self.worked.wait_while(&mut self.work.lock(), yields);
    }

    fn defer(&self, key: u64, wait: Duration) {
        let mut known = self.known.lock();
        if known.register.entry(key).is_some() {
            known.deferred.insert(key, Instant::now() + wait);
            self.chores.notify_all();
        }
    }

    fn note_failed(&self, entry: &Entry, failure: &NotOpen) {
        match failure {
            NotOpen::Bug(reason) => {
                let (location, slug) = (entry.log.address.to_string(), "refused".to_owned());
                let file = PassedOver { location, reason: reason.clone(), slug, is_fault: true };
                self.known.lock().pass_over(entry.key, file);
            }
            NotOpen::Unreachable(error) => {
                tracing::warn!(error, "a log cannot be read");
                self.defer(entry.key, RETRY_AFTER_FAILURE);
            }
            // The next listing sees what changed, and the log gets a new turn.
            _ => return,
        }
        count(&self.counters.failures);
    }

    pub(crate) fn finish_saving(&self, deadline: Instant) {
        let mut work = self.work.lock();
        work.is_stopping = true;
        self.worked.wait_while_until(&mut work, |work| work.saving > 0, deadline);
    }
}
