//! The simulation's state in the words of Spark's events.

use std::io;

use events::{
    ApplicationStart, BlockManagerAdded, BlockManagerId, EndReason, EnvironmentUpdate, Event, ExecutorAdded,
    ExecutorInfo, LogStart, Properties, RddInfo, Scope, StageInfo, StorageLevel, TaskInfo,
};

use super::data::Data;
use super::stages::LiveStage;
use super::tasks::{Outcome, Task};
use crate::START;
use crate::lineage::{Fault, RddId, ShuffleId};
use crate::program::Program;

/// From the start of the application until its executors are there.
pub const START_UP_MILLIS: i64 = 1_000;
const STORAGE_MEMORY: i64 = 2 << 30;

pub struct Executor {
    id: String,
    host: String,
}

impl Executor {
    pub fn numbered(number: u16) -> Self {
        Self { id: number.to_string(), host: format!("worker-{number}") }
    }

    fn block_manager(&self) -> BlockManagerId<'_> {
        BlockManagerId { executor_id: (*self.id).into(), host: (*self.host).into(), port: 7079 }
    }

    fn block_manager_added(&self, time: i64) -> Event<'_> {
        Event::BlockManagerAdded(BlockManagerAdded {
            id: self.block_manager(),
            max_memory: STORAGE_MEMORY,
            time: Some(time),
            max_on_heap: Some(STORAGE_MEMORY),
            max_off_heap: Some(0),
        })
    }
}

/// The events that come before any job. Spark 2.2 stops at an event it does not know, so all are that old.
pub fn start(
    program: &Program,
    seed: u64,
    executors: &[Executor],
    listener: &mut dyn FnMut(&Event) -> io::Result<()>,
) -> io::Result<()> {
    let id = program.application_id(seed);
    let mut properties = program.conf.clone();
    let own = [
        ("spark.app.id", id.clone()),
        ("spark.app.name", program.name.clone()),
        ("spark.dagback.seed", seed.to_string()),
        ("spark.dagback.simulated", "true".to_owned()),
        ("spark.executor.cores", program.cluster.cores.to_string()),
        ("spark.executor.instances", program.cluster.executors.to_string()),
        ("spark.master", "simulated".to_owned()),
        ("spark.scheduler.mode", "FIFO".to_owned()),
    ];
    properties.extend(own.map(|(key, value)| (key.to_owned(), value)));

    listener(&Event::LogStart(LogStart { spark_version: (*program.spark_version).into() }))?;
    listener(&Executor { id: "driver".into(), host: "driver".into() }.block_manager_added(START))?;
    listener(&Event::EnvironmentUpdate(EnvironmentUpdate {
        jvm: ["Java Home", "Java Version", "Scala Version"]
            .into_iter()
            .map(|key| (key, "simulated"))
            .collect(),
        spark: properties.into_iter().collect(),
        ..EnvironmentUpdate::default()
    }))?;
    listener(&Event::ApplicationStart(ApplicationStart {
        name: (*program.name).into(),
        id: Some(id.into()),
        time: START,
        user: "dagback".into(),
        ..ApplicationStart::default()
    }))?;
    for executor in executors {
        let (time, cores) = (START + START_UP_MILLIS, program.cluster.cores.into());
        let info = ExecutorInfo { host: (*executor.host).into(), cores, ..ExecutorInfo::default() };
        listener(&Event::ExecutorAdded(ExecutorAdded { time, executor_id: (*executor.id).into(), info }))?;
        listener(&executor.block_manager_added(time))?;
    }
    Ok(())
}

pub fn job_properties(description: Option<&str>) -> Properties<'_> {
    description.map(|description| ("spark.job.description", description)).into_iter().collect()
}

pub fn stage<'a>(stage: &'a LiveStage, data: &'a Data) -> StageInfo<'a> {
    StageInfo {
        id: stage.shape.id,
        attempt: stage.latest.attempt,
        name: (*stage.name).into(),
        task_count: stage.latest.task_count,
        rdds: stage.shape.rdds.iter().map(|&id| rdd(id, data)).collect(),
        parent_ids: stage.shape.parents.clone(),
        submitted: stage.latest.submitted,
        completed: stage.latest.completed,
        failure: stage.latest.failure.as_deref().map(Into::into),
        ..StageInfo::default()
    }
}

fn rdd(id: RddId, data: &Data) -> RddInfo<'_> {
    let (rdd, level) = (&data.lineage[id], data.level(id).unwrap_or_default());
    let scope =
        Scope { id: rdd.origin.scope.to_string(), name: rdd.origin.operation.to_string(), parent: None };
    RddInfo {
        id,
        name: (*rdd.name).into(),
        scope: serde_json::to_string(&scope).ok().map(Into::into),
        call_site: (*rdd.origin.call_site).into(),
        parent_ids: Some(rdd.dependencies.iter().map(|dependency| dependency.parent()).collect()),
        storage_level: StorageLevel {
            disk: level.disk,
            memory: level.memory,
            off_heap: false,
            deserialized: level.deserialized,
            replication: 1,
        },
        determinism: Some(if rdd.unordered { "UNORDERED" } else { "DETERMINATE" }.into()),
        partitions: rdd.partitions,
        ..RddInfo::default()
    }
}

/// The task as it starts.
pub fn task<'a>(task: &Task, executor: &'a Executor) -> TaskInfo<'a> {
    TaskInfo {
        id: task.id,
        index: task.place.index as i32,
        attempt: Some(task.place.attempt as i32),
        partition: Some(task.place.partition as i32),
        launched: task.launched,
        executor_id: (*executor.id).into(),
        host: (*executor.host).into(),
        locality: "PROCESS_LOCAL".into(),
        ..TaskInfo::default()
    }
}

pub fn end_reason<'a>(task: &'a Task, executors: &'a [Executor]) -> EndReason<'a> {
    let named = |reason: &'static str| EndReason { reason: reason.into(), ..EndReason::default() };
    match &task.outcome {
        Outcome::Success => named("Success"),
        Outcome::Exception(fault, call_site) => EndReason {
            class_name: Some((*fault.class).into()),
            description: Some((*fault.message).into()),
            stack_trace: Some(Vec::new()),
            full_stack_trace: Some(stack_trace(fault, call_site).into()),
            ..named("ExceptionFailure")
        },
        &Outcome::FetchFailed { shuffle, map_index } => EndReason {
            block_manager: Some(executors[map_index as usize % executors.len()].block_manager()),
            shuffle_id: Some(shuffle.into()),
            map_id: Some(map_index.into()),
            map_index: Some(map_index.into()),
            reduce_id: Some(task.place.partition.into()),
            message: Some(fetch_failure(shuffle, map_index).into()),
            ..named("FetchFailed")
        },
        Outcome::Killed(reason) => EndReason { kill_reason: Some((**reason).into()), ..named("TaskKilled") },
    }
}

pub fn fetch_failure(shuffle: ShuffleId, map_index: u32) -> String {
    format!("org.apache.spark.shuffle.FetchFailedException: shuffle_{shuffle}_{map_index}_0.data is gone")
}

pub fn abort_reason(task: &Task, executor: &Executor, fault: &Fault, call_site: &str) -> String {
    let (index, attempt, stage) = (task.place.index, task.place.attempt, task.stage);
    let (stage_attempt, times, trace) = (task.stage_attempt, attempt + 1, stack_trace(fault, call_site));
    format!(
        "Job aborted due to stage failure: Task {index} in stage {stage}.{stage_attempt} failed {times} times, \
         most recent failure: Lost task {index}.{attempt} in stage {stage}.{stage_attempt} (TID {}) \
         ({} executor {}): {trace}",
        task.id, executor.host, executor.id,
    )
}

fn stack_trace(fault: &Fault, call_site: &str) -> String {
    let (operation, place) = call_site.split_once(" at ").unwrap_or_default();
    format!("{}: {}\n\tat Workload.{operation}({place})\n", fault.class, fault.message)
}
