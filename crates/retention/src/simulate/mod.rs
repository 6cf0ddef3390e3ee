//! What one version of Spark keeps of a trace under given limits.

mod executors;
mod graph_listener;
mod hash_order;
mod index;
mod least;
mod listeners;
mod pages;
mod queries;
mod store;
mod table;
mod tasks;
#[cfg(test)]
mod tests;
mod writes;

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

use model::trace::{Step, TaskLog, Trace};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::index::Index;
pub use self::least::Target;
pub use self::pages::{Cleanup, Counted, Item, Pages, Shown};
use self::tasks::KeptTasks;
use self::writes::Writes;
use crate::limits::UNLIMITED;
use crate::scenario::Spark;
use crate::{Limit, Limits};

pub struct Simulator<'t> {
    pub index: Index<'t>,
    pub spark: Spark,
    /// From 2.3.
    writes: Option<Writes>,
    unlimited: OnceCell<Outcome>,
    safe: OnceCell<BTreeMap<Limit, u32>>,
    /// Walks through an attempt's task events, by (attempt, limit, wipe): a comparison repeats them.
    walks: RefCell<FxHashMap<(u32, u32, u32), KeptTasks>>,
}

pub struct Outcome {
    pub pages: Pages,
    /// How many tasks are kept of each of the trace's task logs.
    pub tasks: Vec<u32>,
    pub executors: Rows,
    pub queries: Rows,
}

pub struct Rows {
    pub kept: Vec<bool>,
    /// The highest count that was held against the limit.
    peak: u32,
}

impl Rows {
    fn new(rows: usize) -> Self {
        Self { kept: vec![false; rows], peak: 0 }
    }
}

impl<'t> Simulator<'t> {
    pub fn new(trace: &'t Trace, spark: Spark) -> Self {
        let index = Index::new(trace, spark.max_line_bytes);
        let writes = spark.version.has_status_store().then(|| Writes::new(&index, spark));
        Self {
            index,
            spark,
            writes,
            unlimited: OnceCell::new(),
            safe: OnceCell::new(),
            walks: RefCell::default(),
        }
    }

    pub fn run(&self, limits: &Limits) -> Outcome {
        let (trace, pages) = (self.index.trace, self.pages(limits));
        Outcome {
            tasks: self.kept_tasks(&pages, self.value(limits, Limit::Tasks)),
            executors: executors::run(trace, self.spark, self.value(limits, Limit::DeadExecutors)),
            queries: queries::run(trace, self.spark, self.value(limits, Limit::Queries)),
            pages,
        }
    }

    /// What Spark shows with every limit lifted. Only what is missing beside this is lost to retention.
    pub fn unlimited(&self) -> &Outcome {
        self.unlimited.get_or_init(|| self.run(&Limits::LIFTED))
    }

    pub fn pages(&self, limits: &Limits) -> Pages {
        if let Some(writes) = &self.writes {
            return store::run(&self.index, writes, limits);
        }
        let mut pages = listeners::run(&self.index, self.spark.version, limits);
        // Any limit but 0 leaves a task, and with no limit the events need not be walked.
        let limit = if self.value(limits, Limit::Tasks) == 0 { 0 } else { UNLIMITED };
        let mut has_tasks = vec![false; pages.attempts.len()];
        for (log, kept) in self.index.trace.tasks.iter().zip(self.kept_tasks(&pages, limit)) {
            has_tasks[log.attempt as usize] = kept > 0;
        }
        for (shown, has_tasks) in pages.attempts.iter_mut().zip(has_tasks) {
            if !has_tasks && *shown != Shown::NoPage {
                *shown = Shown::NoTasks;
            }
        }
        pages
    }

    /// How many job DAGs stay if this is the only limit.
    pub fn job_dags(&self, retained_stages: u32) -> usize {
        let (index, limits) = (&self.index, Limits::LIFTED.with(Limit::Stages, retained_stages));
        if self.writes.is_some() {
            return self.pages(&limits).job_dags();
        }
        // Up to 2.2 no job's row can go then, and the rows are most of the work.
        let mut pages = Pages::new(index);
        graph_listener::run(index, &limits, &mut pages);
        (0..pages.jobs.len() as u32)
            .filter(|&job| graph_listener::shown(index, &pages, job) == Shown::Dag)
            .count()
    }

    /// The ids of the jobs whose DAG a limit takes.
    pub fn lost_dags(&self, pages: &Pages) -> Vec<u32> {
        let at_best = &self.unlimited().pages.jobs;
        self.index.job_ids(|job| at_best[job] == Shown::Dag && pages.jobs[job] != Shown::Dag)
    }

    /// A version that does not have a setting ignores it.
    pub fn value(&self, limits: &Limits, limit: Limit) -> u32 {
        if limit.exists_in(self.spark.version) { limits[limit] } else { UNLIMITED }
    }

    /// The stages that a job's page draws as ones that ran, and does not grey as skipped.
    pub fn ungreyed_stages(&self, job: u32) -> FxHashSet<u32> {
        let index = &self.index;
        let mut stages: FxHashSet<u32> = index.stages_of(job).collect();
        let end =
            index.steps().find(|(_, step)| matches!(step, Step::JobEnd { job: ended, .. } if *ended == job));
        let Some((end, _)) = end else { return stages };
        if let Some(writes) = &self.writes {
            for skipped in writes.stages.writes.iter().filter(|write| write.step == end && write.skipped) {
                stages.remove(&index.stage_of(skipped.row));
            }
            return stages;
        }
        let completed = index.steps().take_while(|&(at, _)| at < end).filter_map(|(_, step)| match step {
            Step::StageCompleted { stage, .. } => Some(index.stage_of(stage.attempt)),
            _ => None,
        });
        completed.filter(|stage| stages.contains(stage)).collect()
    }

    /// The stages that a cleanup of stages counted, and whether each was there as a skipped one.
    pub fn counted_stages(&self, limits: &Limits, pages: &Pages, cleanup: Cleanup) -> Vec<(u32, bool)> {
        let Some(queues) = &pages.queues else {
            let rows = |writes| store::counted_stages(&self.index, writes, limits[Limit::Stages], cleanup);
            return self.writes.as_ref().map(rows).unwrap_or_default();
        };
        let counted = (cleanup.added - cleanup.count) as usize..cleanup.added as usize;
        match queues.rows.iter().find(|queue| queue.0 == cleanup.counted) {
            Some((kind, queue)) => (queue.entries[counted].iter())
                .map(|&attempt| (self.index.stage_of(attempt), *kind == Counted::SkippedStages))
                .collect(),
            None => (queues.listed_stages.entries[counted].iter())
                .map(|&stage| (stage, !self.index.ran[stage as usize]))
                .collect(),
        }
    }

    /// For each of the trace's task logs.
    pub fn kept_tasks(&self, pages: &Pages, limit: u32) -> Vec<u32> {
        let wipes = self.wipes(pages);
        let kept = |log: &TaskLog| match wipes.get(&log.attempt) {
            _ if !pages.attempt_rows[log.attempt as usize] => 0,
            None if self.task_rows(log) <= limit => self.task_rows(log),
            wipe => self.walk(log, limit, wipe.copied().unwrap_or(0)).kept,
        };
        self.index.trace.tasks.iter().map(kept).collect()
    }

    /// From 2.3, a task whose start is not in the log gets no row.
    fn task_rows(&self, log: &TaskLog) -> u32 {
        log.counts.started.max(if self.writes.is_some() { 0 } else { log.counts.ended })
    }

    /// An attempt's row can be evicted, with its tasks, and then written again. For each of those: how
    /// many of its task events came before the eviction.
    fn wipes(&self, pages: &Pages) -> FxHashMap<u32, u32> {
        let evicted_at = |attempt: u32| {
            let loss =
                pages.attempt_row_lost[attempt as usize].filter(|_| pages.attempt_rows[attempt as usize]);
            loss.map(|loss| pages.cleanup_of(loss).step)
        };
        let mut wipes = FxHashMap::default();
        if self.index.trace.tasks.iter().any(|log| evicted_at(log.attempt).is_some()) {
            for (at, step) in self.index.steps() {
                if let Step::Tasks { attempt, counts } = *step
                    && evicted_at(attempt) >= Some(at)
                {
                    *wipes.entry(attempt).or_default() += counts.events();
                }
            }
        }
        wipes
    }

    fn walk(&self, log: &TaskLog, limit: u32, wiped_at: u32) -> KeptTasks {
        *self.walks.borrow_mut().entry((log.attempt, limit, wiped_at)).or_insert_with(|| match &self.writes {
            Some(Writes { counted_tasks, .. }) => {
                let [first, end] = [log.attempt, log.attempt + 1]
                    .map(|attempt| counted_tasks.partition_point(|span| span.0 < attempt));
                tasks::in_store(log, &counted_tasks[first..end], limit, wiped_at)
            }
            None => tasks::in_listener(log, self.spark.version, limit, wiped_at),
        })
    }
}
