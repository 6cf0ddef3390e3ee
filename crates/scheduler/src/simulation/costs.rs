//! Makes up a task's metrics from the sizes and times that the workload gives. They are plausible, no more.

use std::sync::Arc;

use events::{Accumulable, Amount, Input, Output, ShuffleRead, ShuffleWrite, TaskMetrics};
use rustc_hash::FxHashMap;

use super::data::Data;
use crate::divide::Body;
use crate::lineage::{Dependency, Fault, RddId, Work};
use crate::program::Action;

const RECORD_BYTES: i64 = 100;
/// A task spills what it reads from shuffles beyond this.
const EXECUTION_MEMORY: i64 = 256 << 20;
/// Skew and loops multiply sizes and times. These keep a task's figures inside 64 bits, as nanoseconds too.
const MAX_TASK_BYTES: f64 = 1e12;
const MAX_TASK_MILLIS: f64 = 1e10;

/// The mean task of a stage attempt.
#[derive(Default)]
pub struct Costs {
    millis: f64,
    skew: f64,
    input: f64,
    shuffle_read: f64,
    shuffle_blocks: i64,
    shuffle_write: f64,
    output: f64,
    /// The fault that lasts longest, and its call site.
    pub fault: Option<(Arc<Fault>, Arc<str>)>,
}

impl Costs {
    /// `action` is that of a result stage.
    pub fn of(needs: &Body, action: Option<&Action>, data: &Data) -> Self {
        let last = &data.lineage[needs.rdds[0]];
        let per_task = |bytes: f64| bytes / f64::from(last.partitions);
        let mut costs = Self { skew: 1.0, ..Self::default() };
        // A task of a union computes one of its branches, so time is that of the longest path, not a sum.
        let mut path_millis = FxHashMap::<RddId, f64>::default();
        let mut parents_first = needs.rdds.clone();
        parents_first.sort_unstable();
        for id in parents_first {
            let rdd = &data.lineage[id];
            if rdd.reads_storage || data.is_cached(id) {
                costs.input += per_task(rdd.bytes);
            }
            if !data.is_cached(id) {
                let narrow = rdd.dependencies.iter().filter(|it| matches!(it, Dependency::Narrow(_)));
                let before =
                    narrow.filter_map(|it| path_millis.get(&it.parent())).fold(0.0, |a, &b| b.max(a));
                path_millis.insert(id, before + rdd.work.millis);
                costs.include(&rdd.work, &rdd.origin.call_site);
            }
        }
        costs.millis = path_millis.get(&needs.rdds[0]).copied().unwrap_or(0.0);
        for shuffle in &needs.reads {
            costs.shuffle_read += per_task(data.lineage[shuffle.parent].bytes);
            costs.shuffle_blocks += i64::from(data.lineage[shuffle.parent].partitions);
        }
        match action {
            None => costs.shuffle_write = per_task(last.bytes),
            Some(action) => {
                costs.millis += action.work.millis;
                costs.include(&action.work, &action.origin.call_site);
                costs.output = if action.writes_storage { per_task(last.bytes) } else { 0.0 };
            }
        }
        costs
    }

    fn include(&mut self, work: &Work, call_site: &Arc<str>) {
        self.skew = self.skew.max(work.skew);
        let longest = self.fault.as_ref().map_or(0, |(fault, _)| fault.failures);
        if let Some(fault) = work.fault.as_ref().filter(|fault| fault.failures > longest) {
            self.fault = Some((fault.clone(), call_site.clone()));
        }
    }

    /// The metrics of a task that gets through this share of its work.
    pub fn metrics(
        &self,
        partition: u32,
        share: f64,
        executors: usize,
        random: &mut fastrand::Rng,
    ) -> TaskMetrics {
        let weight = share * if partition == 0 { self.skew } else { 1.0 };
        let size = weight * (0.9 + 0.2 * random.f64());
        let bytes = |mean: f64| (mean * size).min(MAX_TASK_BYTES) as i64;
        let (input, read, written, output) =
            (bytes(self.input), bytes(self.shuffle_read), bytes(self.shuffle_write), bytes(self.output));
        let run_time = 1 + (self.millis * weight * (0.8 + 0.4 * random.f64())).min(MAX_TASK_MILLIS) as i64;
        let deserialize_time = random.i64(1..5);
        let local = |total: i64| total / executors as i64;
        let spilled = (read - EXECUTION_MEMORY).max(0);
        TaskMetrics {
            deserialize_time,
            deserialize_cpu_time: deserialize_time * random.i64(600_000..1_000_000),
            run_time,
            cpu_time: run_time * random.i64(700_000..950_000),
            peak_execution_memory: read - spilled,
            result_size: 1_200 + 43 * random.i64(0..3),
            gc_time: run_time * random.i64(0..5) / 100,
            memory_spilled: spilled * 2,
            disk_spilled: spilled,
            shuffle_read: ShuffleRead {
                remote_blocks: self.shuffle_blocks - local(self.shuffle_blocks),
                local_blocks: local(self.shuffle_blocks),
                fetch_wait_time: if read > local(read) { run_time / 20 } else { 0 },
                remote_bytes: read - local(read),
                local_bytes: local(read),
                records: read / RECORD_BYTES,
                ..ShuffleRead::default()
            },
            shuffle_write: ShuffleWrite {
                bytes: written,
                time: if written > 0 { run_time * random.i64(20_000..80_000) } else { 0 },
                records: written / RECORD_BYTES,
            },
            input: Input { bytes: input, records: input / RECORD_BYTES },
            output: Output { bytes: output, records: output / RECORD_BYTES },
            ..TaskMetrics::default()
        }
    }
}

type Metric = (&'static str, fn(&TaskMetrics) -> i64);

const METRICS: [Metric; 22] = [
    ("internal.metrics.executorDeserializeTime", |task| task.deserialize_time),
    ("internal.metrics.executorDeserializeCpuTime", |task| task.deserialize_cpu_time),
    ("internal.metrics.executorRunTime", |task| task.run_time),
    ("internal.metrics.executorCpuTime", |task| task.cpu_time),
    ("internal.metrics.resultSize", |task| task.result_size),
    ("internal.metrics.jvmGCTime", |task| task.gc_time),
    ("internal.metrics.memoryBytesSpilled", |task| task.memory_spilled),
    ("internal.metrics.diskBytesSpilled", |task| task.disk_spilled),
    ("internal.metrics.peakExecutionMemory", |task| task.peak_execution_memory),
    ("internal.metrics.shuffle.read.remoteBlocksFetched", |task| task.shuffle_read.remote_blocks),
    ("internal.metrics.shuffle.read.localBlocksFetched", |task| task.shuffle_read.local_blocks),
    ("internal.metrics.shuffle.read.remoteBytesRead", |task| task.shuffle_read.remote_bytes),
    ("internal.metrics.shuffle.read.localBytesRead", |task| task.shuffle_read.local_bytes),
    ("internal.metrics.shuffle.read.fetchWaitTime", |task| task.shuffle_read.fetch_wait_time),
    ("internal.metrics.shuffle.read.recordsRead", |task| task.shuffle_read.records),
    ("internal.metrics.shuffle.write.bytesWritten", |task| task.shuffle_write.bytes),
    ("internal.metrics.shuffle.write.recordsWritten", |task| task.shuffle_write.records),
    ("internal.metrics.shuffle.write.writeTime", |task| task.shuffle_write.time),
    ("internal.metrics.input.bytesRead", |task| task.input.bytes),
    ("internal.metrics.input.recordsRead", |task| task.input.records),
    ("internal.metrics.output.bytesWritten", |task| task.output.bytes),
    ("internal.metrics.output.recordsWritten", |task| task.output.records),
];

/// A stage attempt's running totals, which Spark logs as accumulators beside the metrics themselves.
pub struct Accumulators {
    first_id: i64,
    totals: [i64; METRICS.len()],
}

impl Accumulators {
    /// `number` counts the attempts of all stages.
    pub fn of_attempt(number: u64) -> Self {
        Self { first_id: number as i64 * METRICS.len() as i64, totals: [0; METRICS.len()] }
    }

    pub fn add(&mut self, task: &TaskMetrics) -> Vec<Accumulable<'static>> {
        let updates =
            METRICS.iter().map(|(_, read)| read(task)).enumerate().filter(|&(_, update)| update != 0);
        let add = |(index, update): (usize, i64)| {
            self.totals[index] = self.totals[index].saturating_add(update);
            Accumulable { update: Some(Amount::Number(update)), ..self.total(index) }
        };
        updates.map(add).collect()
    }

    pub fn totals(&self) -> Vec<Accumulable<'static>> {
        (0..METRICS.len()).filter(|&index| self.totals[index] != 0).map(|index| self.total(index)).collect()
    }

    fn total(&self, index: usize) -> Accumulable<'static> {
        Accumulable {
            id: self.first_id + index as i64,
            name: Some(METRICS[index].0.into()),
            value: Some(Amount::Number(self.totals[index])),
            internal: true,
            count_failed_values: true,
            ..Accumulable::default()
        }
    }
}
