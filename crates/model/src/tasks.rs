//! Tasks, by column.
//!
//! A chunk holds up to 1,024 tasks. Each column is its least value and, for each task, the few bytes
//! by which the task exceeds it; a constant column takes no bytes. Those bytes lie in planes (all the
//! lowest bytes, then all the next), which compress well, and one task is read without the others.

use serde::{Deserialize, Serialize};

use crate::{Accumulator, Blob, Bulk, BulkWriter, Damaged, Metric, Metrics, TextId};

const CHUNK_TASKS: usize = 1024;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum TaskStatus {
    #[default]
    Running,
    GettingResult,
    Success,
    Failed,
    Killed,
}

impl TaskStatus {
    pub const ALL: [Self; 5] =
        [Self::Running, Self::GettingResult, Self::Success, Self::Failed, Self::Killed];

    pub fn name(self) -> &'static str {
        ["RUNNING", "GET RESULT", "SUCCESS", "FAILED", "KILLED"][self as usize]
    }

    pub fn has_ended(self) -> bool {
        self >= Self::Success
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Task {
    pub id: i64,
    pub index: i64,
    pub attempt: i64,
    /// -1 before Spark 3.3.
    pub partition: i64,
    pub launched: i64,
    /// Until the log's last change, if it has not ended.
    pub duration: i64,
    /// When the driver began to fetch a large result, or 0.
    pub result_fetch_start: i64,
    pub executor: TextId,
    pub host: TextId,
    pub locality: TextId,
    pub status: TaskStatus,
    pub speculative: bool,
    pub error: Option<TextId>,
    /// Zeros until it has ended.
    pub metrics: Metrics,
    pub accumulators: Vec<Accumulator>,
}

impl Task {
    pub fn getting_result_time(&self) -> i64 {
        getting_result_time(self.launched, self.duration, self.result_fetch_start)
    }

    /// The part of its duration that nothing else accounts for.
    pub fn scheduler_delay(&self) -> i64 {
        let busy =
            BUSY.iter().fold(self.getting_result_time(), |sum, &part| sum.wrapping_add(self.metrics[part]));
        if self.status.has_ended() { self.duration.wrapping_sub(busy).max(0) } else { 0 }
    }
}

const BUSY: [Metric; 3] = [Metric::RunTime, Metric::DeserializeTime, Metric::ResultSerializationTime];

fn getting_result_time(launched: i64, duration: i64, fetch_start: i64) -> i64 {
    if fetch_start > 0 { launched.wrapping_add(duration).wrapping_sub(fetch_start) } else { 0 }
}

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
    tasks: usize,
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

    fn task(&self, at: usize) -> Task {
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

/// A stage attempt's tasks, in the order in which they ended. Positions run from 0 to `len()`.
#[derive(Debug, Default)]
pub struct Tasks {
    chunks: Vec<TaskChunk>,
    /// The position after each chunk's last task.
    ends: Vec<usize>,
}

impl Tasks {
    pub(crate) fn load<'a>(
        bulk: &Bulk,
        blobs: impl IntoIterator<Item = &'a Blob<TaskChunk>>,
    ) -> Result<Self, Damaged> {
        let mut tasks = Self::default();
        for chunk in bulk.load_all(blobs) {
            let chunk = chunk?;
            tasks.ends.push(tasks.len() + chunk.tasks);
            tasks.chunks.push(chunk);
        }
        Ok(tasks)
    }

    pub fn len(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn get(&self, position: usize) -> Task {
        let index = self.ends.partition_point(|&end| end <= position);
        let chunk = &self.chunks[index];
        chunk.task(position - (self.ends[index] - chunk.tasks))
    }

    /// One value for each task, by position. About a nanosecond each.
    pub fn column(&self, column: Column) -> Vec<i64> {
        let mut values = Vec::with_capacity(self.len());
        for chunk in &self.chunks {
            append_column(chunk, column, &mut values);
        }
        values
    }

    /// The positions of the tasks whose status passes.
    pub fn with_status(&self, wanted: impl Fn(TaskStatus) -> bool) -> Vec<usize> {
        let wanted = TaskStatus::ALL.map(wanted);
        let statuses = self.column(Column::Status).into_iter().enumerate();
        statuses.filter(|&(_, status)| wanted[status as usize]).map(|(position, _)| position).collect()
    }

    /// One page of the tasks at `positions`, in order of `keys` (one for each position) and then of id.
    pub fn page(
        &self,
        positions: &[usize],
        keys: &[i64],
        descending: bool,
        offset: usize,
        length: usize,
    ) -> Vec<usize> {
        let ids = self.column(Column::Id);
        let flip = if descending { -1 } else { 0 };
        let mut order: Vec<_> = positions.iter().map(|&at| (keys[at] ^ flip, ids[at] ^ flip, at)).collect();
        let end = offset.saturating_add(length);
        if end < order.len() {
            order.select_nth_unstable(end);
            order.truncate(end);
        }
        if offset >= order.len() {
            return Vec::new();
        }
        order.select_nth_unstable(offset);
        order[offset..].sort_unstable();
        order[offset..].iter().map(|&(_, _, at)| at).collect()
    }

    /// The value of a metric that is the same for every task, as most are. It takes no decoding.
    fn constant(&self, column: Column) -> Option<i64> {
        let Column::Metric(metric) = column else { return None };
        let of_chunk = |chunk: &TaskChunk| {
            let (least, mut planes) = chunk.column(LEADING.len() + metric as usize);
            planes.next().is_none().then_some(least)
        };
        let first = of_chunk(self.chunks.first()?);
        first.filter(|_| self.chunks.iter().all(|chunk| of_chunk(chunk) == first))
    }

    /// Each column's [`quantiles`](crate::quantiles) over the successful tasks. `None` if there are none.
    pub fn quantiles(&self, columns: &[Column], fractions: &[f64]) -> Option<Vec<Vec<i64>>> {
        let successful = self.with_status(|status| status == TaskStatus::Success);
        let of_column = |&column: &Column| {
            if let Some(value) = self.constant(column) {
                return vec![value; fractions.len()];
            }
            let mut values = self.column(column);
            if successful.len() < values.len() {
                values = successful.iter().map(|&at| values[at]).collect();
            }
            crate::quantiles(&mut values, fractions)
        };
        (!successful.is_empty()).then(|| columns.iter().map(of_column).collect())
    }
}

fn append_column(chunk: &TaskChunk, column: Column, out: &mut Vec<i64>) {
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
                *delay = if TaskStatus::ALL[status as usize].has_ended() { (*delay).max(0) } else { 0 };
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
