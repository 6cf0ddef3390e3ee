//! Reduces a log to what decides which DAGs Spark keeps, with none of its text.
//!
//! Every event is built anew from numbers, so nothing that a later Spark adds to one can leak.
//!
//! Spark's retention depends on the job and stage events, in order, and on how their times compare. Of tasks
//! it depends only on whether a stage has any, and on those that run while their stage does not. So of the
//! tasks that start and end between a stage's submission and its completion, the first and the last stay.
//! RDDs decide nothing, and are most of the text: each stage keeps its last, so that its edges are drawn.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::io;
use std::path::Path;

use events::{
    ApplicationEnd, ApplicationStart, EndReason, EnvironmentUpdate, Event, Exception, JobEnd, JobResult,
    JobStart, LogStart, RddInfo, StageCompleted, StageInfo, StageSubmitted, StorageLevel, TaskEnd, TaskInfo,
    TaskStart,
};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::START;
use crate::writer::{LogOptions, Part, write_line};

const ANY: &str = Repro::NAME;

/// An event's place in the original log.
type Position = u64;
/// A stage's id and attempt.
type Attempt = (u32, u32);

/// Give it a log's events in order, then [`save`](Self::save) it.
#[derive(Default)]
pub struct Repro {
    /// Boxed, since a tree that is filled in order leaves half of each node empty.
    kept: BTreeMap<Position, Box<Event<'static>>>,
    position: Position,
    spark_version: Option<String>,
    /// Added to every time, so that the log does not say when the application ran.
    shift: Option<i64>,
    last_time: i64,
    open: FxHashMap<Attempt, OpenStage>,
    /// By stage id.
    last_rdds: FxHashMap<u32, u32>,
}

/// A stage attempt that was submitted and has not completed.
#[derive(Default)]
struct OpenStage {
    running: FxHashMap<i64, Position>,
    has_finished_task: bool,
    /// The start and end of the latest task to finish, unless that was the first.
    latest: Option<[Position; 2]>,
}

impl Repro {
    /// Stands for every name and message, the application's name among them.
    pub const NAME: &str = "repro";

    pub fn add(&mut self, event: &Event) {
        self.position += 1;
        if let Event::JobStart(JobStart { stages: Some(stages), .. }) = event {
            self.last_rdds.extend(stages.iter().filter_map(|stage| Some((stage.id, stage.rdds.first()?.id))));
        }
        let reduced = self.reduce(event);
        self.kept.extend(reduced.map(|event| (self.position, Box::new(event))));
    }

    /// Writes one file, compressed if its name ends in `.zstd` as Spark's own do.
    pub fn save(self, path: &Path) -> io::Result<()> {
        let hash = FxBuildHasher.hash_one((Vec::from_iter(self.kept.keys()), self.last_time));
        let id = Some(format!("{ANY}-{:08x}", hash as u32).into());
        let start =
            ApplicationStart { name: ANY.into(), id, time: START, user: ANY.into(), ..<_>::default() };
        let version = self.spark_version.map(|it| Event::LogStart(LogStart { spark_version: it.into() }));
        let head = [Event::EnvironmentUpdate(EnvironmentUpdate::default()), Event::ApplicationStart(start)];

        let zstd = path.extension().is_some_and(|extension| extension == "zstd");
        let mut file = Part::create(path, LogOptions { zstd, ..LogOptions::default() })?;
        // A gap in task ids would read as a sign of dropped events.
        let mut task_ids = FxHashMap::default();
        let mut line = Vec::new();
        for mut event in version.into_iter().chain(head).chain(self.kept.into_values().map(|event| *event)) {
            if let Event::TaskStart(TaskStart { task, .. }) | Event::TaskEnd(TaskEnd { task, .. }) =
                &mut event
            {
                let next = task_ids.len() as i64;
                task.id = *task_ids.entry(task.id).or_insert(next);
            }
            line.clear();
            write_line(&mut line, &event)?;
            file.out().write_all(&line)?;
        }
        file.finish()
    }

    fn reduce(&mut self, event: &Event) -> Option<Event<'static>> {
        Some(match event {
            Event::LogStart(start) | Event::DatabricksLogStart(start) => {
                self.spark_version = self.spark_version.take().or_else(|| release_of(&start.spark_version));
                return None;
            }
            Event::ApplicationStart(start) => {
                self.time(start.time);
                return None;
            }
            Event::ApplicationEnd(end) => {
                Event::ApplicationEnd(ApplicationEnd { time: self.time(end.time), exit_code: None })
            }
            Event::JobStart(job) => Event::JobStart(JobStart {
                job_id: job.job_id,
                time: job.time.map(|time| self.time(time)),
                stages: job.stages.as_ref().map(|stages| stages.iter().map(|it| self.stage(it)).collect()),
                stage_ids: job.stage_ids.clone(),
                ..JobStart::default()
            }),
            Event::JobEnd(job) => Event::JobEnd(JobEnd {
                job_id: job.job_id,
                time: job.time.map(|time| self.time(time)),
                result: job_result((!job.result.succeeded()).then_some(ANY)),
            }),
            Event::StageSubmitted(StageSubmitted { stage, .. }) => {
                self.open.insert((stage.id, stage.attempt), OpenStage::default());
                Event::StageSubmitted(StageSubmitted { stage: self.stage(stage), ..<_>::default() })
            }
            Event::StageCompleted(StageCompleted { stage }) => {
                self.open.remove(&(stage.id, stage.attempt));
                Event::StageCompleted(StageCompleted { stage: self.stage(stage) })
            }
            Event::TaskStart(start) => {
                let &TaskStart { stage_id, stage_attempt, ref task } = start;
                if let Some(stage) = self.open.get_mut(&(stage_id, stage_attempt)) {
                    stage.running.insert(task.id, self.position);
                }
                Event::TaskStart(TaskStart { stage_id, stage_attempt, task: self.task(task) })
            }
            Event::TaskEnd(end) => Event::TaskEnd(self.task_end(end)),
            _ => return None,
        })
    }

    fn task_end(&mut self, end: &TaskEnd) -> TaskEnd<'static> {
        let reason = match &*end.reason.reason {
            "Success" => "Success",
            "Resubmitted" => "Resubmitted",
            _ => "UnknownReason",
        };
        // `Resubmitted` is a second end for a finished task, which some versions count and some do not.
        if reason != "Resubmitted"
            && let Some(stage) = self.open.get_mut(&(end.stage_id, end.stage_attempt))
            && let Some(start) = stage.running.remove(&end.task.id)
            && std::mem::replace(&mut stage.has_finished_task, true)
        {
            for superseded in stage.latest.replace([start, self.position]).into_iter().flatten() {
                self.kept.remove(&superseded);
            }
        }
        TaskEnd {
            stage_id: end.stage_id,
            stage_attempt: end.stage_attempt,
            task_type: if &*end.task_type == "ResultTask" { "ResultTask" } else { "ShuffleMapTask" }.into(),
            reason: Box::new(EndReason { reason: reason.into(), ..EndReason::default() }),
            task: TaskInfo { failed: reason != "Success", ..self.task(&end.task) },
            ..TaskEnd::default()
        }
    }

    fn task(&mut self, task: &TaskInfo) -> TaskInfo<'static> {
        TaskInfo {
            id: task.id,
            index: task.index,
            attempt: task.attempt,
            launched: self.time(task.launched),
            finished: self.time(task.finished),
            executor_id: ANY.into(),
            host: ANY.into(),
            locality: "ANY".into(),
            ..TaskInfo::default()
        }
    }

    fn stage(&mut self, stage: &StageInfo) -> StageInfo<'static> {
        let parents = stage.parent_ids.iter().filter_map(|parent| self.last_rdds.get(parent).copied());
        let last = stage.rdds.first().map(|rdd| RddInfo {
            id: rdd.id,
            name: ANY.into(),
            parent_ids: rdd.parent_ids.as_ref().map(|_| parents.collect()),
            storage_level: StorageLevel { replication: 1, ..StorageLevel::default() },
            partitions: rdd.partitions,
            ..RddInfo::default()
        });
        StageInfo {
            id: stage.id,
            attempt: stage.attempt,
            name: ANY.into(),
            task_count: stage.task_count,
            rdds: last.into_iter().collect(),
            parent_ids: stage.parent_ids.clone(),
            submitted: stage.submitted.map(|time| self.time(time)),
            completed: stage.completed.map(|time| self.time(time)),
            failure: stage.failure.as_ref().map(|_| ANY.into()),
            ..StageInfo::default()
        }
    }

    /// Keeps order and ties. A time of 0 or less means none, which Spark treats differently.
    fn time(&mut self, time: i64) -> i64 {
        if time <= 0 {
            return time;
        }
        self.last_time = time.saturating_add(*self.shift.get_or_insert(START - time)).max(1);
        self.last_time
    }
}

pub(crate) fn job_result(failure: Option<&str>) -> JobResult<'_> {
    JobResult {
        result: if failure.is_some() { "JobFailed" } else { "JobSucceeded" }.into(),
        exception: failure.map(|message| Exception { message: message.into(), stack_trace: Vec::new() }),
    }
}

/// `3.0.1` from a vendor's `3.0.1-amzn-0` or `3.0.1.119`.
fn release_of(version: &str) -> Option<String> {
    let digits = version.split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
    let numbers: Vec<_> = digits.split('.').take(3).take_while(|number| !number.is_empty()).collect();
    (!numbers.is_empty()).then(|| numbers.join("."))
}
