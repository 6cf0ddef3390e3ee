//! Tasks as they are stored, by column.
//!
//! A chunk holds up to 1,024 tasks. Each column is its least value and, for each task, the few bytes
//! by which the task exceeds it; a constant column takes no bytes. Those bytes lie in planes (all the
//! lowest bytes, then all the next), which compress well, and one task is read without the others.

use serde::{Deserialize, Serialize};

use crate::task::{BUSY, getting_result_time, scheduler_delay};
use crate::{Accumulator, Blob, BulkWriter, Metric, Metrics, Task, TaskStatus, TextId};

const CHUNK_TASKS: usize = 1024;

/// One number for each task. Texts are their [`TextId`]s, and a status is its place in [`TaskStatus::ALL`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    Id,
    Index,
    Attempt,
    Partition,
    Launched,
    Duration,
    ResultFetchStart,
    Executor,
    Host,
    Locality,
    Status,
    Speculative,
    /// -1 for none.
    Error,
    Metric(Metric),
    GettingResultTime,
    SchedulerDelay,
    ShuffleReadBytes,
    ShuffleReadBlocks,
}

/// The stored columns that come before the metrics.
const LEADING: [Column; 13] = {
    use Column::*;
    [
        Id,
        Index,
        Attempt,
        Partition,
        Launched,
        Duration,
        ResultFetchStart,
        Executor,
        Host,
        Locality,
        Status,
        Speculative,
        Error,
    ]
};

type Row = [i64; LEADING.len() + Metric::COUNT];

fn to_row(task: &Task) -> Row {
    let mut row = [0; LEADING.len() + Metric::COUNT];
    row[..LEADING.len()].copy_from_slice(&[
        task.id,
        task.index,
        task.attempt,
        task.partition,
        task.launched,
        task.duration,
        task.result_fetch_start,
        task.executor.0.into(),
        task.host.0.into(),
        task.locality.0.into(),
        task.status as i64,
        task.speculative.into(),
        task.error.map_or(-1, |error| error.0.into()),
    ]);
    row[LEADING.len()..].copy_from_slice(task.metrics.values());
    row
}

fn from_row(row: &Row, accumulators: Vec<Accumulator>) -> Task {
    let [id, index, attempt, partition, launched, duration, result_fetch_start, rest @ ..] = *row;
    let [executor, host, locality, status, speculative, error, measured @ ..] = rest;
    let mut metrics = Metrics::default();
    metrics.values_mut().copy_from_slice(&measured);
    Task {
        id,
        index,
        attempt,
        partition,
        launched,
        duration,
        result_fetch_start,
        executor: TextId(executor as u32),
        host: TextId(host as u32),
        locality: TextId(locality as u32),
        status: TaskStatus::ALL[status as usize],
        speculative: speculative != 0,
        error: u32::try_from(error).ok().map(TextId),
        metrics,
        accumulators,
    }
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TaskChunk {
    pub(crate) tasks: usize,
    /// Each column's least value, and the number of planes that it and those before it take.
    columns: Vec<(i64, u16)>,
    #[serde(with = "serde_bytes")]
    planes: Vec<u8>,
    /// For the few tasks that have any, by position.
    accumulators: Vec<(usize, Vec<Accumulator>)>,
}

impl TaskChunk {
    fn pack(rows: &[Row], accumulators: Vec<(usize, Vec<Accumulator>)>) -> Self {
        // Most columns are constant, and finding those takes only one quick pass.
        let mut varies = [0; LEADING.len() + Metric::COUNT];
        for row in rows {
            for ((bits, value), first) in varies.iter_mut().zip(row).zip(&rows[0]) {
                *bits |= value ^ first;
            }
        }
        let mut chunk = Self { tasks: rows.len(), accumulators, ..Self::default() };
        let mut values = Vec::with_capacity(rows.len());
        for (column, bits) in varies.into_iter().enumerate() {
            let mut least = rows[0][column];
            if bits != 0 {
                values.clear();
                values.extend(rows.iter().map(|row| row[column]));
                least = values.iter().fold(least, |least, &value| least.min(value));
                let spread = values.iter().fold(0, |bits, value| bits | value.wrapping_sub(least) as u64);
                for shift in (0..u64::BITS - spread.leading_zeros()).step_by(8) {
                    chunk
                        .planes
                        .extend(values.iter().map(|value| (value.wrapping_sub(least) >> shift) as u8));
                }
            }
            chunk.columns.push((least, (chunk.planes.len() / rows.len()) as u16));
        }
        chunk
    }

    fn column(&self, column: usize) -> (i64, impl Iterator<Item = (usize, &[u8])>) {
        let first = column.checked_sub(1).map_or(0, |before| self.columns[before].1);
        let (least, end) = self.columns[column];
        let bytes = &self.planes[usize::from(first) * self.tasks..usize::from(end) * self.tasks];
        (least, bytes.chunks_exact(self.tasks).enumerate().map(|(plane, bytes)| (8 * plane, bytes)))
    }

    /// The metric's value, if it is the same for every task.
    pub(crate) fn constant(&self, metric: Metric) -> Option<i64> {
        let (least, mut planes) = self.column(LEADING.len() + metric as usize);
        planes.next().is_none().then_some(least)
    }

    pub(crate) fn task(&self, at: usize) -> Task {
        let row = std::array::from_fn(|column| {
            let (least, planes) = self.column(column);
            planes.fold(least, |value, (shift, bytes)| value.wrapping_add(i64::from(bytes[at]) << shift))
        });
        let own = self.accumulators.binary_search_by_key(&at, |(task, _)| *task);
        from_row(&row, own.map_or_else(|_| Vec::new(), |found| self.accumulators[found].1.clone()))
    }
}

/// Collects one stage attempt's tasks into chunks.
#[derive(Clone, Default)]
pub struct TaskWriter {
    rows: Vec<Row>,
    accumulators: Vec<(usize, Vec<Accumulator>)>,
    chunks: Vec<Blob<TaskChunk>>,
}

impl TaskWriter {
    pub fn push(&mut self, task: Task, bulk: &mut BulkWriter) {
        self.rows.push(to_row(&task));
        if !task.accumulators.is_empty() {
            self.accumulators.push((self.rows.len() - 1, task.accumulators));
        }
        if self.rows.len() == CHUNK_TASKS {
            self.write_chunk(bulk);
        }
    }

    /// Writes out what it holds and gives back its memory. More tasks may still follow.
    pub fn flush(&mut self, bulk: &mut BulkWriter) {
        if !self.rows.is_empty() {
            self.write_chunk(bulk);
        }
        self.rows = Vec::new();
    }

    pub fn finish(mut self, bulk: &mut BulkWriter) -> Vec<Blob<TaskChunk>> {
        self.flush(bulk);
        self.chunks
    }

    fn write_chunk(&mut self, bulk: &mut BulkWriter) {
        self.chunks.push(bulk.put(&TaskChunk::pack(&self.rows, std::mem::take(&mut self.accumulators))));
        self.rows.clear();
    }
}

pub(crate) fn append_column(chunk: &TaskChunk, column: Column, out: &mut Vec<i64>) {
    let start = out.len();
    let other = |column| {
        let mut values = Vec::new();
        append_column(chunk, column, &mut values);
        values
    };
    let sum = |a, b| {
        other(Column::Metric(a)).into_iter().zip(other(Column::Metric(b))).map(|(a, b)| a.wrapping_add(b))
    };
    let stored = match column {
        Column::ShuffleReadBytes => {
            return out.extend(sum(Metric::ShuffleLocalBytes, Metric::ShuffleRemoteBytes));
        }
        Column::ShuffleReadBlocks => {
            return out.extend(sum(Metric::ShuffleLocalBlocks, Metric::ShuffleRemoteBlocks));
        }
        Column::GettingResultTime => {
            let [launched, duration, fetch] =
                [Column::Launched, Column::Duration, Column::ResultFetchStart].map(other);
            return out.extend(
                (0..chunk.tasks).map(|at| getting_result_time(launched[at], duration[at], fetch[at])),
            );
        }
        Column::SchedulerDelay => {
            append_column(chunk, Column::Duration, out);
            for part in BUSY.map(Column::Metric).into_iter().chain([Column::GettingResultTime]) {
                out[start..]
                    .iter_mut()
                    .zip(other(part))
                    .for_each(|(left, busy)| *left = left.wrapping_sub(busy));
            }
            for (delay, status) in out[start..].iter_mut().zip(other(Column::Status)) {
                *delay = scheduler_delay(TaskStatus::ALL[status as usize], *delay);
            }
            return;
        }
        Column::Metric(metric) => LEADING.len() + metric as usize,
        leading => {
            LEADING.iter().position(|&column| column == leading).expect("every other column is stored")
        }
    };
    let (least, planes) = chunk.column(stored);
    out.resize(start + chunk.tasks, least);
    for (shift, bytes) in planes {
        for (value, &byte) in out[start..].iter_mut().zip(bytes) {
            *value = value.wrapping_add(i64::from(byte) << shift);
        }
    }
}
