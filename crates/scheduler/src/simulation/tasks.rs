//! Launches tasks on free cores, and acts on how they end.

use std::io;
use std::sync::Arc;

use events::{Event, TaskEnd, TaskMetrics, TaskStart};

use super::{Simulation, Timer, describe};
use crate::divide::StageId;
use crate::lineage::{Fault, ShuffleId};

/// How long a task takes to hear that it is killed.
const KILL_MILLIS: i64 = 5;

/// A task attempt that waits for a core.
#[derive(Clone, Copy)]
pub struct Pending {
    /// Its place among the tasks of its stage attempt.
    pub index: u32,
    pub partition: u32,
    pub attempt: u32,
}

pub struct Task {
    pub id: i64,
    pub place: Pending,
    pub stage: StageId,
    pub stage_attempt: u32,
    pub writes_shuffle: bool,
    pub executor: usize,
    pub launched: i64,
    pub metrics: TaskMetrics,
    /// Decided at launch.
    pub outcome: Outcome,
}

pub enum Outcome {
    Success,
    /// With the call site that throws.
    Exception(Arc<Fault>, Arc<str>),
    FetchFailed {
        shuffle: ShuffleId,
        map_index: u32,
    },
    Killed(String),
}

impl Simulation<'_> {
    pub(super) fn launch_tasks(&mut self) -> io::Result<()> {
        while let (Some(&executor), Some(&(_, stage))) = (self.free_cores.front(), self.runnable.first()) {
            let Some(task) = self.next_task(stage, executor) else {
                self.runnable.pop_first();
                continue;
            };
            self.free_cores.pop_front();
            self.summary.tasks += 1;
            let (stage_id, stage_attempt) = (task.stage, task.stage_attempt);
            let info = describe::task(&task, &self.executors[executor]);
            (self.listener)(&Event::TaskStart(TaskStart { stage_id, stage_attempt, task: info }))?;
            let scheduler_delay = self.random.i64(1..6);
            let millis = scheduler_delay + task.metrics.deserialize_time + task.metrics.run_time;
            self.set_timer(millis, Timer::TaskEnds(task.id));
            self.tasks.insert(task.id, task);
        }
        Ok(())
    }

    fn next_task(&mut self, id: StageId, executor: usize) -> Option<Task> {
        let stage = self.stages.get_mut(&id)?;
        let (stage_attempt, writes_shuffle) = (stage.latest.attempt, stage.result.is_none());
        let attempt = stage.running()?;
        let place = attempt.retries.pop_front().or_else(|| {
            let partition = attempt.unlaunched.pop_first()?;
            attempt.launched += 1;
            Some(Pending { index: attempt.launched - 1, partition, attempt: 0 })
        })?;
        let outcome = match (self.data.first_lost(&attempt.needs.reads), &attempt.costs.fault) {
            (Some((shuffle, map_index)), _) => Outcome::FetchFailed { shuffle, map_index },
            (_, Some((fault, site))) if place.partition == 0 && place.attempt < fault.failures => {
                Outcome::Exception(fault.clone(), site.clone())
            }
            _ => Outcome::Success,
        };
        let share_done = match outcome {
            Outcome::Success => 1.0,
            Outcome::FetchFailed { .. } => 0.0,
            _ => 0.3,
        };
        let metrics =
            attempt.costs.metrics(place.partition, share_done, self.executors.len(), &mut self.random);
        let (task_id, launched) = (self.summary.tasks as i64, self.now);
        Some(Task {
            id: task_id,
            place,
            stage: id,
            stage_attempt,
            writes_shuffle,
            executor,
            launched,
            metrics,
            outcome,
        })
    }

    pub(super) fn end_task(&mut self, id: i64) -> io::Result<()> {
        // A killed task has two timers.
        let Some(task) = self.tasks.remove(&id) else { return Ok(()) };
        self.free_cores.push_back(task.executor);
        self.report_end(&task)?;
        // Once a later attempt has started, that one computes whatever is missing.
        let stage =
            self.stages.get_mut(&task.stage).filter(|stage| stage.latest.attempt == task.stage_attempt);
        let Some(stage) = stage else { return Ok(()) };
        let (task_count, first_job) = (stage.latest.task_count, stage.first_job);
        if matches!(task.outcome, Outcome::Success) {
            if let Some((_, unfinished)) = &mut stage.result {
                unfinished.remove(task.place.partition);
            } else if let Some(shuffle) = stage.writes() {
                self.data.add_output(shuffle, task.place.partition);
            }
        }
        let Some(attempt) = stage.running() else { return Ok(()) };
        match &task.outcome {
            Outcome::Success => {
                attempt.succeeded += 1;
                if attempt.succeeded == task_count {
                    self.complete_stage(task.stage)?;
                }
            }
            Outcome::Exception(..) if task.place.attempt + 1 < self.max_failures => {
                attempt.retries.push_back(Pending { attempt: task.place.attempt + 1, ..task.place });
                self.runnable.insert((first_job, task.stage));
            }
            Outcome::Exception(fault, site) => {
                let reason = describe::abort_reason(&task, &self.executors[task.executor], fault, site);
                self.abort_stage(task.stage, &reason)?;
            }
            &Outcome::FetchFailed { shuffle, map_index } => {
                self.fail_on_fetch(task.stage, &describe::fetch_failure(shuffle, map_index))?;
            }
            Outcome::Killed(_) => {}
        }
        Ok(())
    }

    fn report_end(&mut self, task: &Task) -> io::Result<()> {
        let succeeded = matches!(task.outcome, Outcome::Success);
        self.summary.failed_tasks += u64::from(!succeeded);
        let has_metrics = !matches!(task.outcome, Outcome::FetchFailed { .. });
        let mut info = describe::task(task, &self.executors[task.executor]);
        info.finished = self.now;
        info.killed = matches!(task.outcome, Outcome::Killed(_));
        info.failed = !succeeded && !info.killed;
        let stage =
            self.stages.get_mut(&task.stage).filter(|stage| stage.latest.attempt == task.stage_attempt);
        if let Some(attempt) = stage.and_then(|stage| stage.running()).filter(|_| has_metrics) {
            info.accumulables = attempt.accumulators.add(&task.metrics);
        }
        (self.listener)(&Event::TaskEnd(TaskEnd {
            stage_id: task.stage,
            stage_attempt: task.stage_attempt,
            task_type: if task.writes_shuffle { "ShuffleMapTask" } else { "ResultTask" }.into(),
            reason: Box::new(describe::end_reason(task, &self.executors)),
            task: info,
            metrics: has_metrics.then(|| task.metrics.clone()),
            ..TaskEnd::default()
        }))
    }

    pub(super) fn kill_tasks(&mut self, stage: StageId, reason: &str) {
        let mut killed = Vec::new();
        for task in self.tasks.values_mut().filter(|task| task.stage == stage) {
            task.outcome = Outcome::Killed(format!("Stage cancelled: {reason}"));
            let run_time = task.metrics.run_time.min(self.now - task.launched);
            task.metrics = TaskMetrics { run_time, ..TaskMetrics::default() };
            killed.push(task.id);
        }
        killed.into_iter().for_each(|task| self.set_timer(KILL_MILLIS, Timer::TaskEnds(task)));
    }
}
