//! `/taskList`, and a task as the API gives it.

use std::collections::HashMap;

use model::{Accumulator, Application, Column, Metric, Metrics, Pairs, Task, TaskStatus, Tasks, TextId};
use web::{Opened, Reply, Request, Result};

use crate::json::{self, Json};
use crate::params::{self, Choice};

/// The metrics that a task and a stage both open with.
pub const LEADING_METRICS: [(&str, Metric); 10] = [
    ("executorDeserializeTime", Metric::DeserializeTime),
    ("executorDeserializeCpuTime", Metric::DeserializeCpuTime),
    ("executorRunTime", Metric::RunTime),
    ("executorCpuTime", Metric::CpuTime),
    ("resultSize", Metric::ResultSize),
    ("jvmGcTime", Metric::GcTime),
    ("resultSerializationTime", Metric::ResultSerializationTime),
    ("memoryBytesSpilled", Metric::MemorySpilled),
    ("diskBytesSpilled", Metric::DiskSpilled),
    ("peakExecutionMemory", Metric::PeakExecutionMemory),
];
pub const INPUT_METRICS: [(&str, Metric); 2] =
    [("bytesRead", Metric::InputBytes), ("recordsRead", Metric::InputRecords)];
pub const OUTPUT_METRICS: [(&str, Metric); 2] =
    [("bytesWritten", Metric::OutputBytes), ("recordsWritten", Metric::OutputRecords)];
pub const FETCH_METRICS: [(&str, Metric); 5] = [
    ("remoteBlocksFetched", Metric::ShuffleRemoteBlocks),
    ("localBlocksFetched", Metric::ShuffleLocalBlocks),
    ("fetchWaitTime", Metric::ShuffleFetchWaitTime),
    ("remoteBytesRead", Metric::ShuffleRemoteBytes),
    ("remoteBytesReadToDisk", Metric::ShuffleRemoteBytesToDisk),
];
pub const PUSH_METRICS: [(&str, Metric); 9] = [
    ("corruptMergedBlockChunks", Metric::MergedCorruptChunks),
    ("mergedFetchFallbackCount", Metric::MergedFetchFallbacks),
    ("remoteMergedBlocksFetched", Metric::MergedRemoteBlocks),
    ("localMergedBlocksFetched", Metric::MergedLocalBlocks),
    ("remoteMergedChunksFetched", Metric::MergedRemoteChunks),
    ("localMergedChunksFetched", Metric::MergedLocalChunks),
    ("remoteMergedBytesRead", Metric::MergedRemoteBytes),
    ("localMergedBytesRead", Metric::MergedLocalBytes),
    ("remoteMergedReqsDuration", Metric::MergedRemoteRequestsDuration),
];

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Id,
    Quickest,
    Slowest,
}

pub fn status_choice(request: &Request, name: &str) -> Result<Choice> {
    Choice::parse(request, name, &["RUNNING", "KILLED", "FAILED", "SUCCESS", "UNKNOWN"])
}

pub fn matching(tasks: &Tasks, status: &Choice) -> Vec<usize> {
    tasks.with_status(|one| status.allows(one.name()))
}

pub fn list(request: &Request, opened: &Opened) -> Result<Reply> {
    let key = crate::stages::key(request)?;
    let (offset, length) = (params::offset(request)?, request.query.number("length")?.unwrap_or(20));
    let status = status_choice(request, "status")?;
    let order = request.query.get_with("sortBy", "one of ID, runtime, -runtime", |text| {
        match text.to_ascii_lowercase().as_str() {
            "id" => Some(Order::Id),
            "runtime" | "increasing_runtime" => Some(Order::Quickest),
            "-runtime" | "decreasing_runtime" => Some(Order::Slowest),
            _ => None,
        }
    })?;
    let order = order.unwrap_or(Order::Id);
    let log_template = request.site.log_template(&opened.app).map(str::to_owned);
    json::about(opened, move |json, app| {
        let tasks = app.stage(key).map(|stage| app.tasks_in_spark(stage)).transpose()?.unwrap_or_default();
        let keys = if order == Order::Id { tasks.column(Column::Id) } else { run_time_keys(&tasks) };
        let page = tasks.page(&matching(&tasks, &status), &keys, order == Order::Slowest, offset, length);
        let mut writer = TaskWriter::new(app, log_template.as_deref());
        json.list(page, |json, position| {
            writer.write(json, &tasks.get(position));
            Ok(())
        })
    })
}

/// Spark stores the metrics of a task that did not succeed as negative numbers, and sorts by those.
fn run_time_keys(tasks: &Tasks) -> Vec<i64> {
    let mut keys = tasks.column(Column::Metric(Metric::RunTime));
    for position in tasks.with_status(|status| status != TaskStatus::Success) {
        keys[position] = !keys[position];
    }
    keys
}

pub struct TaskWriter<'a> {
    app: &'a Application,
    log_template: Option<&'a str>,
    logs_by_executor: HashMap<TextId, Pairs>,
}

impl<'a> TaskWriter<'a> {
    pub fn new(app: &'a Application, log_template: Option<&'a str>) -> Self {
        Self { app, log_template, logs_by_executor: HashMap::new() }
    }

    pub fn write(&mut self, json: &mut Json<'_>, task: &Task) {
        let app = self.app;
        json.put("taskId", task.id);
        json.put("index", task.index);
        json.put("attempt", task.attempt);
        json.put("partitionId", task.partition);
        json.date("launchTime", task.launched);
        json.date("resultFetchStart", Some(task.result_fetch_start).filter(|&time| time > 0));
        json.maybe("duration", Some(task.duration).filter(|&duration| duration >= 0));
        json.put("executorId", app.text(task.executor));
        json.put("host", app.text(task.host));
        json.put("status", task.status.name());
        json.put("taskLocality", app.text(task.locality));
        json.put("speculative", task.speculative);
        write_accumulators(json, &task.accumulators);
        json.maybe("errorMessage", task.error.map(|error| app.text(error)));
        if task.status.has_ended() {
            json.key("taskMetrics").object(|json| write_metrics(json, &task.metrics));
        }
        let logs = self.logs_by_executor.entry(task.executor).or_insert_with(|| {
            app.executor(app.text(task.executor))
                .map(|one| one.logs_under(self.log_template))
                .unwrap_or_default()
        });
        json.pairs("executorLogs", logs);
        json.put("schedulerDelay", task.scheduler_delay());
        json.put("gettingResultTime", task.getting_result_time());
    }
}

pub fn write_accumulators(json: &mut Json<'_>, accumulators: &[Accumulator]) {
    json.key("accumulatorUpdates").objects(accumulators, |json, accumulator| {
        json.put("id", accumulator.id);
        json.maybe("name", accumulator.name.as_ref());
        json.maybe("update", accumulator.update.as_ref());
        json.maybe("value", accumulator.value.as_ref());
    });
}

fn write_metrics(json: &mut Json<'_>, metrics: &Metrics) {
    use Metric::*;
    let put = |json: &mut Json<'_>, named: &[(&'static str, Metric)]| {
        named.iter().for_each(|&(name, metric)| json.put(name, metrics[metric]));
    };
    put(json, &LEADING_METRICS);
    json.key("inputMetrics").object(|json| put(json, &INPUT_METRICS));
    json.key("outputMetrics").object(|json| put(json, &OUTPUT_METRICS));
    json.key("shuffleReadMetrics").object(|json| {
        put(json, &FETCH_METRICS);
        put(json, &[("localBytesRead", ShuffleLocalBytes), ("recordsRead", ShuffleReadRecords)]);
        put(json, &[("remoteReqsDuration", ShuffleRemoteRequestsDuration)]);
        json.key("shufflePushReadMetrics").object(|json| put(json, &PUSH_METRICS));
    });
    json.key("shuffleWriteMetrics").object(|json| {
        put(json, &[("bytesWritten", ShuffleWriteBytes), ("writeTime", ShuffleWriteTime)]);
        put(json, &[("recordsWritten", ShuffleWriteRecords)]);
    });
}
