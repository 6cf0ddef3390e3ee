//! One attempt of one task.

use crate::{Accumulator, Metric, Metrics, TextId};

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
        scheduler_delay(self.status, self.duration.wrapping_sub(busy))
    }
}

pub(crate) const BUSY: [Metric; 3] =
    [Metric::RunTime, Metric::DeserializeTime, Metric::ResultSerializationTime];

pub(crate) fn getting_result_time(launched: i64, duration: i64, fetch_start: i64) -> i64 {
    if fetch_start > 0 { launched.wrapping_add(duration).wrapping_sub(fetch_start) } else { 0 }
}

pub(crate) fn scheduler_delay(status: TaskStatus, unaccounted: i64) -> i64 {
    if status.has_ended() { unaccounted.max(0) } else { 0 }
}
