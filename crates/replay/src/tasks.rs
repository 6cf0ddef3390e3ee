//! What a task's start and end mean, worked out once for the stage, the job and the executor.

use events::{Accumulable, EndReason, StackFrame, TaskEnd, TaskInfo, TaskMetrics};
use model::{Accumulator, Metric, Metrics, Peaks, StageKey, Task, TaskCounts, TaskStatus, TextId};

use crate::texts::Texts;

/// A task without its metrics, small enough to hold for every task that is running.
#[derive(Clone, Copy)]
pub struct Head {
    pub stage: StageKey,
    pub id: i64,
    index: i32,
    attempt: i32,
    partition: i32,
    pub launched: i64,
    finished: i64,
    result_fetch_start: i64,
    pub executor: TextId,
    host: TextId,
    pub locality: TextId,
    status: TaskStatus,
    pub speculative: bool,
}

impl Head {
    #[inline]
    pub fn new(stage: StageKey, info: &TaskInfo<'_>, texts: &mut Texts) -> Self {
        let status = match info {
            TaskInfo { finished: 0, getting_result: 0, .. } => TaskStatus::Running,
            TaskInfo { finished: 0, .. } => TaskStatus::GettingResult,
            TaskInfo { failed: true, .. } => TaskStatus::Failed,
            TaskInfo { killed: true, .. } => TaskStatus::Killed,
            _ => TaskStatus::Success,
        };
        Self {
            stage,
            id: info.id,
            index: info.index,
            // Spark's own defaults for logs that lack them.
            attempt: info.attempt.unwrap_or(1),
            partition: info.partition.unwrap_or(-1),
            launched: info.launched,
            finished: info.finished,
            result_fetch_start: info.getting_result,
            executor: texts.id(&info.executor_id),
            host: texts.id(&info.host),
            locality: texts.id(&info.locality),
            status,
            speculative: info.speculative,
        }
    }

    /// `now` is how far it is known to have run, if it has not finished.
    #[inline]
    pub fn task(&self, now: i64) -> Task {
        Task {
            id: self.id,
            index: self.index.into(),
            attempt: self.attempt.into(),
            partition: self.partition.into(),
            launched: self.launched,
            duration: if self.finished == 0 { now } else { self.finished }.wrapping_sub(self.launched),
            result_fetch_start: self.result_fetch_start,
            executor: self.executor,
            host: self.host,
            locality: self.locality,
            status: self.status,
            speculative: self.speculative,
            ..Task::default()
        }
    }
}

pub struct Ending {
    pub stage: StageKey,
    pub index: i32,
    pub task: Task,
    /// Its start was in the log, and this is its first end.
    pub was_running: bool,
    /// A second end, for a finished task whose output was lost with its executor.
    pub resubmitted: bool,
    pub writes_shuffle: bool,
    pub change: TaskCounts,
    pub kill_reason: Option<TextId>,
    pub peaks: Peaks,
}

impl Ending {
    #[inline]
    pub fn new(end: &TaskEnd<'_>, was_running: bool, texts: &mut Texts) -> Self {
        let stage = StageKey { id: end.stage_id, attempt: end.stage_attempt };
        let mut task = Head::new(stage, &end.task, texts).task(end.task.launched);
        if let Some(metrics) = &end.metrics {
            copy_metrics(metrics, &mut task.metrics);
        }
        task.accumulators = accumulators(&end.task.accumulables);
        let mut change = TaskCounts { active: -1, ..TaskCounts::default() };
        let reason = &*end.reason.reason;
        match reason {
            "Success" => change.completed = 1,
            "TaskKilled" | "TaskCommitDenied" => change.killed = 1,
            "Resubmitted" => change = TaskCounts { failed: 1, ..TaskCounts::default() },
            _ => change.failed = 1,
        }
        task.error = (change.completed == 0).then(|| texts.id(&error_text(&end.reason)));
        Self {
            stage,
            index: end.task.index,
            was_running,
            resubmitted: change.active == 0,
            writes_shuffle: &*end.task_type == "ShuffleMapTask",
            kill_reason: task.error.filter(|_| change.killed > 0),
            change,
            peaks: end.executor_metrics.values(),
            task,
        }
    }

    pub fn succeeded(&self) -> bool {
        self.change.completed > 0
    }

    #[inline]
    pub fn count_in(&self, counts: &mut TaskCounts) {
        counts.active += self.change.active;
        counts.completed += self.change.completed;
        counts.failed += self.change.failed;
        counts.killed += self.change.killed;
    }
}

#[inline]
pub fn raise(peaks: &mut Option<Box<Peaks>>, seen: &Peaks) {
    // A heap size of -1 is how Spark says that nothing was measured.
    if seen[0] < 0 {
        return;
    }
    for (peak, &value) in peaks.get_or_insert_default().iter_mut().zip(seen) {
        *peak = value.max(*peak);
    }
}

/// The user's own accumulators: not Spark's, and not SQL metrics.
#[inline]
pub fn accumulators(all: &[Accumulable<'_>]) -> Vec<Accumulator> {
    let own = all.iter().filter(|one| !one.internal && one.metadata.as_deref() != Some("sql"));
    own.map(|one| Accumulator {
        id: one.id,
        name: one.name.as_ref().map(ToString::to_string),
        update: one.update.as_ref().map(ToString::to_string),
        value: one.value.as_ref().map(ToString::to_string),
    })
    .collect()
}

#[inline]
fn copy_metrics(from: &TaskMetrics, to: &mut Metrics) {
    use Metric::*;
    let (read, push) = (&from.shuffle_read, &from.shuffle_read.push);
    to[DeserializeTime] = from.deserialize_time;
    to[DeserializeCpuTime] = from.deserialize_cpu_time;
    to[RunTime] = from.run_time;
    to[CpuTime] = from.cpu_time;
    to[ResultSize] = from.result_size;
    to[GcTime] = from.gc_time;
    to[ResultSerializationTime] = from.result_serialization_time;
    to[MemorySpilled] = from.memory_spilled;
    to[DiskSpilled] = from.disk_spilled;
    to[PeakExecutionMemory] = from.peak_execution_memory;
    to[InputBytes] = from.input.bytes;
    to[InputRecords] = from.input.records;
    to[OutputBytes] = from.output.bytes;
    to[OutputRecords] = from.output.records;
    to[ShuffleRemoteBlocks] = read.remote_blocks;
    to[ShuffleLocalBlocks] = read.local_blocks;
    to[ShuffleFetchWaitTime] = read.fetch_wait_time;
    to[ShuffleRemoteBytes] = read.remote_bytes;
    to[ShuffleRemoteBytesToDisk] = read.remote_bytes_to_disk;
    to[ShuffleLocalBytes] = read.local_bytes;
    to[ShuffleReadRecords] = read.records;
    to[ShuffleRemoteRequestsDuration] = read.remote_requests_duration;
    to[MergedCorruptChunks] = push.corrupt_chunks;
    to[MergedFetchFallbacks] = push.fetch_fallbacks;
    to[MergedRemoteBlocks] = push.remote_blocks;
    to[MergedLocalBlocks] = push.local_blocks;
    to[MergedRemoteChunks] = push.remote_chunks;
    to[MergedLocalChunks] = push.local_chunks;
    to[MergedRemoteBytes] = push.remote_bytes;
    to[MergedLocalBytes] = push.local_bytes;
    to[MergedRemoteRequestsDuration] = push.remote_requests_duration;
    to[ShuffleWriteBytes] = from.shuffle_write.bytes;
    to[ShuffleWriteTime] = from.shuffle_write.time;
    to[ShuffleWriteRecords] = from.shuffle_write.records;
}

/// The `errorMessage` that Spark's API gives for a task. Clients match on these words.
#[cold]
fn error_text(end: &EndReason<'_>) -> String {
    let text = |text: &Option<events::Text<'_>>, absent: &str| text.as_deref().unwrap_or(absent).to_owned();
    let number = |number: Option<i64>| number.unwrap_or(-1);
    match &*end.reason {
        "TaskKilled" => text(&end.kill_reason, "unknown reason"),
        "ExceptionFailure" => end.full_stack_trace.as_ref().map(ToString::to_string).unwrap_or_else(|| {
            let frames: Vec<_> = end.stack_trace.iter().flatten().map(frame_text).collect();
            format!("{}: {}\n{}", text(&end.class_name, ""), text(&end.description, ""), frames.join("\n"))
        }),
        "FetchFailed" => format!(
            "FetchFailed({}, shuffleId={}, mapIndex={}, mapId={}, reduceId={}, message=\n{}\n)",
            end.block_manager.as_ref().map_or("null".to_owned(), |at| {
                format!("BlockManagerId({}, {}, {}, None)", at.executor_id, at.host, at.port)
            }),
            number(end.shuffle_id),
            end.map_index.map_or("Unknown".to_owned(), |index| index.to_string()),
            number(end.map_id),
            number(end.reduce_id),
            text(&end.message, "Unknown reason"),
        ),
        "ExecutorLostFailure" => format!(
            "ExecutorLostFailure (executor {} exited {}){}",
            text(&end.executor_id, "Unknown"),
            match end.exit_caused_by_app {
                Some(false) => "unrelated to the running tasks",
                _ => "caused by one of the running tasks",
            },
            end.loss_reason.as_ref().map(|reason| format!(" Reason: {reason}")).unwrap_or_default(),
        ),
        "ExecutorShutdownFailure" => {
            format!("ExecutorShutdownFailure (executor {} was shutting down)", text(&end.executor_id, ""))
        }
        "TaskCommitDenied" => format!(
            "TaskCommitDenied (Driver denied task commit) for job: {}, partition: {}, attemptNumber: {}",
            number(end.job_id),
            number(end.partition),
            number(end.attempt),
        ),
        "Resubmitted" => "Resubmitted (resubmitted due to lost executor)".to_owned(),
        "TaskResultLost" => "TaskResultLost (result lost from block manager)".to_owned(),
        other => other.to_owned(),
    }
}

fn frame_text(frame: &StackFrame<'_>) -> String {
    let place = match (&frame.file, frame.line) {
        (_, -2) => "Native Method".to_owned(),
        (Some(file), 0..) => format!("{file}:{}", frame.line),
        (Some(file), _) => file.to_string(),
        (None, _) => "Unknown Source".to_owned(),
    };
    format!("        {}.{}({place})", frame.class, frame.method)
}
