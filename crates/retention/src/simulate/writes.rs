//! The job and stage rows that Spark 2.3 and later write for a trace.
//!
//! Spark's listener never reads these rows back, so the writes are the same under every limit. They are
//! worked out once, and each limit then only plays them into a [`Table`].

use std::ops::Range;

use model::trace::{StageState, Step, TaskCounts, Trace};
use rustc_hash::FxHashMap;

use super::hash_order::HashOrder;
use super::index::Index;
use super::table::{Table, Write};
use crate::Ui;
use crate::scenario::Spark;

pub struct Writes {
    pub jobs: Table,
    pub stages: Table,
    /// Which of an attempt's task events came while it was in memory, and so count towards
    /// `retainedTasks`. Sorted by attempt.
    pub counted_tasks: Vec<(u32, Range<u32>)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Pending,
    Active,
    Ended,
    Skipped,
}

struct LiveStage {
    status: Status,
    completion_time: Option<i64>,
    running_tasks: i64,
    has_tasks: bool,
    first_task_event: u32,
    written: bool,
    jobs: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct LiveJob {
    running: bool,
    completion_time: Option<i64>,
    written: bool,
}

struct Listener<'t> {
    trace: &'t Trace,
    index: &'t Index<'t>,
    spark: Spark,
    step: u32,
    stages: FxHashMap<u32, LiveStage>,
    order: HashOrder<'t>,
    jobs: Vec<LiveJob>,
    running_jobs_by_stage: FxHashMap<u32, Vec<u32>>,
    task_events: Vec<u32>,
    job_writes: Vec<Write>,
    stage_writes: Vec<Write>,
    counted_tasks: Vec<(u32, Range<u32>)>,
}

impl Writes {
    pub fn new(index: &Index, spark: Spark) -> Self {
        let trace = index.trace;
        let mut listener = Listener {
            trace,
            index,
            spark,
            step: 0,
            stages: FxHashMap::default(),
            order: HashOrder::new(trace, spark.version),
            jobs: vec![LiveJob::default(); trace.jobs.len()],
            running_jobs_by_stage: FxHashMap::default(),
            task_events: vec![0; trace.attempts.len()],
            job_writes: Vec::new(),
            stage_writes: Vec::new(),
            counted_tasks: Vec::new(),
        };
        for (at, step) in index.steps() {
            listener.step = at;
            listener.handle(step);
        }
        let (job_flush, stage_flush) = (listener.job_writes.len(), listener.stage_writes.len());
        listener.flush();
        let Listener { job_writes, stage_writes, mut counted_tasks, .. } = listener;
        counted_tasks.sort_by_key(|(attempt, _)| *attempt);
        Self {
            jobs: Table::new(job_writes, job_flush, trace.jobs.len(), |job| trace.jobs[job as usize]),
            stages: Table::new(stage_writes, stage_flush, trace.attempts.len(), |row| index.key(row)),
            counted_tasks,
        }
    }
}

impl Listener<'_> {
    fn handle(&mut self, step: &Step) {
        match *step {
            Step::JobStart { job, ref stages, .. } => self.start_job(job, stages),
            Step::JobEnd { job, time, .. } => self.end_job(job, time),
            Step::StageSubmitted(state) => {
                let jobs = self.running_jobs_by_stage.get(&self.index.stage_of(state.attempt)).cloned();
                let stage = self.stage(state);
                stage.status = Status::Active;
                stage.jobs = jobs.unwrap_or_default();
                if self.spark.ui == Ui::Live {
                    self.write_stage(state.attempt, false);
                }
            }
            Step::StageCompleted { stage: state, failed } => {
                let Some(stage) = self.stages.get_mut(&state.attempt) else { return };
                stage.status =
                    if failed || state.has_submission_time { Status::Ended } else { Status::Skipped };
                stage.completion_time = state.completion_time;
                let last = stage.running_tasks == 0;
                self.write_stage(state.attempt, last);
            }
            Step::Tasks { attempt, counts } => self.run_tasks(attempt, counts),
        }
    }

    fn start_job(&mut self, job: u32, stages: &[StageState]) {
        self.jobs[job as usize] = LiveJob { running: true, ..LiveJob::default() };
        if self.spark.ui == Ui::Live {
            self.write_job(job, false);
        }
        for &state in stages {
            self.stage(state).jobs.push(job);
            self.running_jobs_by_stage.entry(self.index.stage_of(state.attempt)).or_default().push(job);
            if self.spark.ui == Ui::Live {
                self.write_stage(state.attempt, false);
            }
        }
    }

    fn end_job(&mut self, job: u32, time: i64) {
        if !self.jobs[job as usize].running {
            return;
        }
        let mut pending = Vec::new();
        for stage in self.index.stages_of(job) {
            if let Some(jobs) = self.running_jobs_by_stage.get_mut(&stage) {
                jobs.retain(|&other| other != job);
                if jobs.is_empty() {
                    self.running_jobs_by_stage.remove(&stage);
                }
            }
            for &attempt in self.index.attempts_of(stage) {
                if let Some(stage) =
                    self.stages.get_mut(&attempt).filter(|stage| stage.status == Status::Pending)
                {
                    stage.status = Status::Skipped;
                    pending.push(attempt);
                }
            }
        }
        self.order.sort(&mut pending);
        for attempt in pending {
            self.write_stage(attempt, true);
        }
        let live = &mut self.jobs[job as usize];
        live.running = false;
        live.completion_time = Some(time).filter(|&time| time > 0);
        self.write_job(job, true);
    }

    fn run_tasks(&mut self, attempt: u32, counts: TaskCounts) {
        self.task_events[attempt as usize] += counts.events();
        let Some(stage) = self.stages.get_mut(&attempt) else { return };
        let ends_twice = self.spark.version.counts_resubmissions_as_ends();
        let ended = counts.ended + if ends_twice { counts.resubmitted } else { 0 };
        stage.running_tasks += i64::from(counts.started) - i64::from(ended);
        stage.has_tasks |= counts.started > 0 || (counts.resubmitted > 0 && !ends_twice);
        if counts.started == 0 && stage.running_tasks == 0 && stage.status == Status::Ended {
            let jobs = std::mem::take(&mut stage.jobs);
            self.write_stage(attempt, true);
            if self.spark.version.at_least(2, 4, 0) || self.spark.ui == Ui::Live {
                jobs.into_iter().for_each(|job| self.write_job(job, false));
            }
        }
    }

    /// When the log ends, whatever is still in memory is written, with cleanup off.
    fn flush(&mut self) {
        let (job_flush, stage_flush) = (self.job_writes.len(), self.stage_writes.len());
        let mut attempts: Vec<u32> = self.stages.keys().copied().collect();
        attempts.sort_unstable();
        attempts.into_iter().for_each(|attempt| self.write_stage(attempt, true));
        for job in 0..self.trace.jobs.len() as u32 {
            if self.jobs[job as usize].running {
                self.write_job(job, true);
            }
        }
        for write in self.job_writes[job_flush..].iter_mut().chain(&mut self.stage_writes[stage_flush..]) {
            write.triggers_cleanup = false;
        }
    }

    fn stage(&mut self, state: StageState) -> &mut LiveStage {
        let stage = self.stages.entry(state.attempt).or_insert_with(|| {
            self.order.insert(state.attempt);
            LiveStage {
                status: Status::Pending,
                completion_time: None,
                running_tasks: 0,
                has_tasks: false,
                first_task_event: self.task_events[state.attempt as usize],
                written: false,
                jobs: Vec::new(),
            }
        });
        stage.completion_time = state.completion_time;
        stage
    }

    /// The last write of a stage also takes it out of memory.
    fn write_stage(&mut self, attempt: u32, last: bool) {
        let Some(stage) = self.stages.get_mut(&attempt) else { return };
        let over = matches!(stage.status, Status::Ended | Status::Skipped);
        self.stage_writes.push(Write {
            row: attempt,
            step: self.step,
            evictable_since: over.then(|| stage.completion_time.unwrap_or(-1)),
            triggers_cleanup: !std::mem::replace(&mut stage.written, true) || last,
            skipped: stage.status == Status::Skipped,
            has_tasks: stage.has_tasks,
        });
        if last {
            let counted = stage.first_task_event..self.task_events[attempt as usize];
            if !counted.is_empty() {
                self.counted_tasks.push((attempt, counted));
            }
            self.stages.remove(&attempt);
            self.order.remove(attempt);
        }
    }

    fn write_job(&mut self, job: u32, last: bool) {
        let live = &mut self.jobs[job as usize];
        self.job_writes.push(Write {
            row: job,
            step: self.step,
            evictable_since: live.completion_time,
            triggers_cleanup: !std::mem::replace(&mut live.written, true) || last,
            skipped: false,
            has_tasks: false,
        });
    }
}
