//! Builds the retention trace from the events of a log.

use std::collections::hash_map::Entry;
use std::hash::Hash;

use events::{Event, JobStart, StageInfo};
use model::trace::{
    ExecutorStep, QueryStep, StageState, Step, TaskCounts, TaskEvent, TaskLog, Trace, TracedAttempt,
    TracedStage,
};
use rustc_hash::FxHashMap;

#[derive(Default, Clone)]
pub struct Tracer {
    trace: Trace,
    jobs: FxHashMap<u32, u32>,
    stages: FxHashMap<u32, u32>,
    attempts: FxHashMap<(u32, u32), u32>,
    queries: FxHashMap<i64, u32>,
    queries_of_running_jobs: FxHashMap<u32, u32>,
    executors: FxHashMap<String, u32>,
    /// One for each of the trace's attempts, and of its executors.
    progress: Vec<Progress>,
    activity: Vec<Activity>,
    /// Task events that are in no step yet, by attempt. Few attempts run at one time.
    batches: Vec<(u32, TaskCounts)>,
}

#[derive(Default, Clone)]
struct Progress {
    completed: bool,
    task_log: Option<u32>,
    batch: Option<u32>,
}

/// An executor's running tasks, and whether it has been idle: each not counting resubmissions as ends,
/// and counting them.
#[derive(Default, Clone)]
struct Activity {
    running: [i64; 2],
    was_idle: [bool; 2],
    updated: bool,
    active: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum TaskChange {
    Started,
    Ended,
    Resubmitted,
}

impl Tracer {
    pub fn observe(&mut self, event: &Event, line_bytes: usize) {
        match event {
            Event::TaskStart(start) => {
                self.task((start.stage_id, start.stage_attempt), &start.task, TaskChange::Started);
            }
            Event::TaskEnd(end) => {
                let again = &*end.reason.reason == "Resubmitted";
                let change = if again { TaskChange::Resubmitted } else { TaskChange::Ended };
                self.task((end.stage_id, end.stage_attempt), &end.task, change);
            }
            Event::JobStart(start) => self.job_start(start, line_bytes),
            Event::JobEnd(end) => {
                let job = position(&mut self.jobs, &mut self.trace.jobs, end.job_id, end.job_id);
                let failed = !end.result.succeeded();
                self.push(Step::JobEnd { job, time: end.time.unwrap_or(-1), failed });
                if let Some(query) = self.queries_of_running_jobs.remove(&job) {
                    self.trace.query_steps.push((query, QueryStep::JobEnd { failed }));
                }
            }
            Event::StageSubmitted(submitted) => {
                let stage = self.state(&submitted.stage);
                self.progress[stage.attempt as usize].completed = false;
                self.push(Step::StageSubmitted(stage));
            }
            Event::StageCompleted(completed) => {
                let stage = self.state(&completed.stage);
                self.progress[stage.attempt as usize].completed = true;
                self.push(Step::StageCompleted { stage, failed: completed.stage.failure.is_some() });
            }
            Event::ExecutorAdded(added) => self.executor(&added.executor_id, ExecutorStep::Added),
            Event::ExecutorRemoved(removed) => self.executor(&removed.executor_id, ExecutorStep::Removed),
            Event::BlockManagerAdded(added) => {
                self.executor(&added.id.executor_id, ExecutorStep::BlockManagerAdded)
            }
            Event::StageExecutorMetrics(peaks) => self.executor(&peaks.executor_id, ExecutorStep::Updated),
            Event::ExecutorMetricsUpdate(update) if !update.peaks.is_empty() => {
                self.executor(&update.executor_id, ExecutorStep::Updated);
            }
            Event::ApplicationStart(start) if start.driver_logs.is_some() => {
                self.executor("driver", ExecutorStep::Updated);
            }
            Event::SqlStart(start) => drop(self.query(start.execution_id, QueryStep::Start)),
            Event::SqlEnd(end) => drop(self.query(end.execution_id, QueryStep::End { time: end.time })),
            _ => {}
        }
    }

    pub fn finish(mut self) -> Trace {
        self.close_batches();
        self.trace
    }

    fn job_start(&mut self, start: &JobStart, line_bytes: usize) {
        let job = position(&mut self.jobs, &mut self.trace.jobs, start.job_id, start.job_id);
        let stages = match &start.stages {
            Some(stages) => stages.iter().map(|stage| self.listed(stage)).collect(),
            None => start
                .stage_ids
                .iter()
                .map(|&id| self.state(&StageInfo { id, ..StageInfo::default() }))
                .collect(),
        };
        let line_bytes = u32::try_from(line_bytes).unwrap_or(u32::MAX);
        self.push(Step::JobStart { job, time: start.time.unwrap_or(-1), line_bytes, stages });
        if let Some(id) = crate::jobs::execution_id(start) {
            let query = self.query(id, QueryStep::JobStart);
            self.queries_of_running_jobs.insert(job, query);
        }
    }

    fn listed(&mut self, stage: &StageInfo) -> StageState {
        let state = self.state(stage);
        let roots = stage.rdds.iter().filter(|rdd| rdd.parent_ids.as_ref().is_none_or(Vec::is_empty)).count();
        self.trace.stages[self.trace.attempts[state.attempt as usize].stage as usize].root_rdds =
            roots as u32;
        state
    }

    fn state(&mut self, stage: &StageInfo) -> StageState {
        StageState {
            attempt: self.attempt((stage.id, stage.attempt)),
            has_submission_time: stage.submitted.is_some(),
            completion_time: stage.completed,
        }
    }

    fn attempt(&mut self, (id, number): (u32, u32)) -> u32 {
        *self.attempts.entry((id, number)).or_insert_with(|| {
            let stage =
                position(&mut self.stages, &mut self.trace.stages, id, TracedStage { id, root_rdds: 0 });
            self.trace.attempts.push(TracedAttempt { stage, number });
            self.progress.push(Progress::default());
            self.trace.attempts.len() as u32 - 1
        })
    }

    fn task(&mut self, attempt: (u32, u32), task: &events::TaskInfo, change: TaskChange) {
        let attempt = self.attempt(attempt);
        let progress = &mut self.progress[attempt as usize];
        let log = *progress.task_log.get_or_insert_with(|| {
            self.trace.tasks.push(TaskLog::new(attempt));
            self.trace.tasks.len() as u32 - 1
        });
        let batch = *progress.batch.get_or_insert_with(|| {
            self.batches.push((attempt, TaskCounts::default()));
            self.batches.len() as u32 - 1
        });
        let log = &mut self.trace.tasks[log as usize];
        log.push(if change == TaskChange::Started {
            TaskEvent::Start(task.id)
        } else {
            TaskEvent::End(task.id)
        });
        for counts in [&mut log.counts, &mut self.batches[batch as usize].1] {
            counts.started += u32::from(change == TaskChange::Started);
            counts.ended += u32::from(change == TaskChange::Ended);
            counts.resubmitted += u32::from(change == TaskChange::Resubmitted);
        }
        if progress.completed {
            self.close_batches();
        }

        let Some(&executor) = self.executors.get(&*task.executor_id) else { return };
        let activity = &mut self.activity[executor as usize];
        for (way, counting_resubmissions) in [false, true].into_iter().enumerate() {
            activity.running[way] += match change {
                TaskChange::Started => 1,
                TaskChange::Resubmitted if !counting_resubmissions => 0,
                TaskChange::Ended | TaskChange::Resubmitted => -1,
            };
            let idle = change != TaskChange::Started && activity.running[way] == 0;
            if idle && !std::mem::replace(&mut activity.was_idle[way], true) {
                self.trace.executor_steps.push((executor, ExecutorStep::Idle { counting_resubmissions }));
            }
        }
    }

    fn executor(&mut self, id: &str, step: ExecutorStep) {
        let executor = position(&mut self.executors, &mut self.trace.executors, id.to_owned(), id.to_owned());
        self.activity.resize_with(self.trace.executors.len(), Activity::default);
        let activity = &mut self.activity[executor as usize];
        match step {
            ExecutorStep::Updated if std::mem::replace(&mut activity.updated, true) => return,
            ExecutorStep::Removed => activity.active = false,
            ExecutorStep::Added | ExecutorStep::BlockManagerAdded if !activity.active => {
                *activity = Activity { active: true, ..Activity::default() };
            }
            _ => {}
        }
        self.trace.executor_steps.push((executor, step));
    }

    fn query(&mut self, id: i64, step: QueryStep) -> u32 {
        let query = position(&mut self.queries, &mut self.trace.queries, id, id);
        self.trace.query_steps.push((query, step));
        query
    }

    fn push(&mut self, step: Step) {
        self.close_batches();
        self.trace.steps.push(step);
    }

    fn close_batches(&mut self) {
        for (attempt, counts) in self.batches.drain(..) {
            self.progress[attempt as usize].batch = None;
            self.trace.steps.push(Step::Tasks { attempt, counts });
        }
    }
}

/// Where `key` is in `list`, which gains `value` if the key is new.
fn position<K: Hash + Eq, V>(positions: &mut FxHashMap<K, u32>, list: &mut Vec<V>, key: K, value: V) -> u32 {
    match positions.entry(key) {
        Entry::Occupied(known) => *known.get(),
        Entry::Vacant(new) => {
            list.push(value);
            *new.insert(list.len() as u32 - 1)
        }
    }
}
