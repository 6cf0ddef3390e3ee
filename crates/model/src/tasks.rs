//! Questions about all of a stage's tasks: columns, pages and quantiles.

use crate::task_chunk::append_column;
use crate::{Blob, Bulk, Column, Damaged, Task, TaskChunk, TaskStatus};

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
        let first = self.chunks.first()?.constant(metric);
        first.filter(|_| self.chunks.iter().all(|chunk| chunk.constant(metric) == first))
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
