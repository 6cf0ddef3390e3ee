//! Stage attempts.
//!
//! Spark holds an attempt in memory from the first event that names it until it has ended and its last
//! task is in, and ignores it otherwise. `Open` is that period, so that our figures are Spark's.

use std::collections::BTreeMap;

use model::{
    BulkWriter, ExecutorWork, Peaks, Speculation, Stage, StageDetail, StageKey, StageStatus, Task,
    TaskWriter, TextId, Work,
};
use rustc_hash::FxHashMap;

use crate::index_set::IndexSet;
use crate::tasks::{Ending, Head, raise};
use crate::texts::tally;

#[derive(Clone, Default)]
pub struct Stages(BTreeMap<StageKey, Box<Slot>>);

#[derive(Clone, Default)]
struct Slot {
    open: Option<Box<Open>>,
    closed: Option<Stage>,
    tasks: TaskWriter,
    tasks_not_in_spark: TaskWriter,
}

#[derive(Clone, Default)]
pub struct Open {
    pub row: Stage,
    /// The jobs whose counts its tasks go into.
    pub jobs: Vec<u32>,
    work: Work,
    executors: FxHashMap<TextId, ExecutorWork>,
    speculation: Option<Speculation>,
    completed: IndexSet,
    durations: Vec<i64>,
}

impl Stages {
    #[inline]
    pub fn open(&mut self, key: StageKey) -> Option<&mut Open> {
        self.0.get_mut(&key)?.open.as_deref_mut()
    }

    pub fn open_anew(&mut self, key: StageKey, default_pool: TextId) -> &mut Open {
        self.0.entry(key).or_default().open.get_or_insert_with(|| {
            Box::new(Open { row: Stage { key, pool: default_pool, ..Stage::default() }, ..Open::default() })
        })
    }

    /// Whether the attempt was ever submitted, or is known to have finished.
    pub fn has_run(&self, key: StageKey) -> bool {
        self.0.get(&key).and_then(|slot| slot.closed.as_ref()).is_some_and(|row| row.status.was_submitted())
    }

    /// Closes the attempts of a stage that are still waiting, and gives each one's task count.
    pub fn skip_pending(&mut self, id: u32, bulk: &mut BulkWriter, mut skipped: impl FnMut(u32)) {
        for (_, slot) in self.0.range_mut(StageKey { id, attempt: 0 }..=StageKey { id, attempt: u32::MAX }) {
            if let Some(open) = slot.open.as_mut().filter(|open| open.row.status == StageStatus::Pending) {
                open.row.status = StageStatus::Skipped;
                skipped(open.row.task_count);
                slot.close(bulk);
            }
        }
    }

    pub fn close(&mut self, key: StageKey, bulk: &mut BulkWriter) {
        if let Some(slot) = self.0.get_mut(&key) {
            slot.close(bulk);
        }
    }

    #[inline]
    pub fn add_task(&mut self, key: StageKey, task: Task, in_spark: bool, bulk: &mut BulkWriter) {
        let slot = self.0.entry(key).or_default();
        if in_spark { &mut slot.tasks } else { &mut slot.tasks_not_in_spark }.push(task, bulk);
    }

    pub fn finish(self, bulk: &mut BulkWriter) -> Vec<Stage> {
        let mut rows: Vec<Stage> = Vec::with_capacity(self.0.len());
        for (key, mut slot) in self.0 {
            slot.close(bulk);
            let (tasks, tasks_not_in_spark) = (slot.tasks.finish(bulk), slot.tasks_not_in_spark.finish(bulk));
            match (slot.closed, rows.last_mut()) {
                (Some(row), _) => rows.push(Stage { tasks, tasks_not_in_spark, ..row }),
                // Tasks of an attempt that no stage event names go with the attempt before it.
                (None, Some(last)) if last.key.id == key.id => {
                    last.tasks_not_in_spark.extend(tasks.into_iter().chain(tasks_not_in_spark));
                }
                (None, _) => {}
            }
        }
        rows
    }
}

impl Slot {
    fn close(&mut self, bulk: &mut BulkWriter) {
        let Some(open) = self.open.take() else { return };
        let row = open.finish(bulk);
        self.tasks.flush(bulk);
        self.tasks_not_in_spark.flush(bulk);
        match &mut self.closed {
            Some(ran) if ran.status.was_submitted() && !row.status.was_submitted() => {
                ran.overwritten_by = Some(Box::new(row));
            }
            closed => *closed = Some(row),
        }
    }
}

impl Open {
    pub fn has_running_tasks(&self) -> bool {
        self.work.counts.active != 0
    }

    pub fn excluded_executors(&self) -> impl Iterator<Item = TextId> {
        self.executors.values().filter(|work| work.excluded).map(|work| work.executor)
    }

    #[inline]
    pub fn executor(&mut self, executor: TextId) -> &mut ExecutorWork {
        self.executors.entry(executor).or_insert_with(|| ExecutorWork { executor, ..ExecutorWork::default() })
    }

    #[inline]
    pub fn raise_peaks(&mut self, executor: TextId, seen: &Peaks) {
        raise(&mut self.work.peaks, seen);
        raise(&mut self.executor(executor).peaks, seen);
    }

    #[inline]
    pub fn task_started(&mut self, task: &Head) {
        self.work.counts.active += 1;
        self.work.first_launch =
            Some(self.work.first_launch.map_or(task.launched, |first| first.min(task.launched)));
        tally(&mut self.work.localities, task.locality);
        if task.speculative {
            let speculation = self.speculation.get_or_insert_default();
            speculation.tasks += 1;
            speculation.counts.active += 1;
        }
    }

    #[inline]
    pub fn task_ended(&mut self, ending: &Ending) {
        let task = &ending.task;
        self.raise_peaks(task.executor, &ending.peaks);
        let share = self.executor(task.executor);
        ending.count_in(&mut share.counts);
        share.counts.active = 0;
        if !ending.resubmitted {
            share.task_time = share.task_time.wrapping_add(task.duration);
        }
        if ending.was_running {
            share.metrics += &task.metrics;
            self.work.metrics += &task.metrics;
        }
        ending.count_in(&mut self.work.counts);
        self.work.writes_shuffle |= ending.writes_shuffle;
        if ending.succeeded() {
            self.durations.push(task.duration);
            self.work.completed_indices += i64::from(self.completed.insert(0, ending.index));
        }
        if let Some(reason) = ending.kill_reason {
            tally(&mut self.work.kill_reasons, reason);
        }
        if task.speculative {
            ending.count_in(&mut self.speculation.get_or_insert_default().counts);
        }
    }

    fn finish(mut self, bulk: &mut BulkWriter) -> Stage {
        if self.work != Work::default() {
            let spread = model::quantiles(&mut self.durations, &[0.5, 1.0]);
            let work = Work { median_duration: spread[0], longest_duration: spread[1], ..self.work };
            self.row.work = Some(Box::new(work));
        }
        if !self.executors.is_empty() || self.speculation.is_some() {
            let mut executors: Vec<_> = self.executors.into_values().collect();
            executors.sort_unstable_by_key(|work| work.executor);
            self.row.detail = bulk.put(&StageDetail { executors, speculation: self.speculation });
        }
        self.row
    }
}
