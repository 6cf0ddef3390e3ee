//! What is measured of a task, as the stage's tables name and word it.

use model::{Column, Metric, Metrics, Task};

use crate::ui::format::{bytes, count, duration, nanoseconds};

pub struct Measure {
    pub title: &'static str,
    pub column: Column,
    pub show: fn(i64) -> String,
    /// Shown in the tables of tasks and executors without being asked for.
    pub is_main: bool,
}

impl Measure {
    /// `None` for what is not a sum of [`Metrics`].
    pub fn in_metrics(&self, metrics: &Metrics) -> Option<i64> {
        match self.column {
            Column::Metric(metric) => Some(metrics[metric]),
            Column::ShuffleReadBytes => Some(metrics.shuffle_read_bytes()),
            _ => None,
        }
    }

    pub fn of_task(&self, task: &Task) -> i64 {
        match self.column {
            Column::SchedulerDelay => task.scheduler_delay(),
            Column::GettingResultTime => task.getting_result_time(),
            _ => self.in_metrics(&task.metrics).unwrap_or(task.duration),
        }
    }

    /// Whether any task has it, going by the stage's sums.
    pub fn occurs_in(&self, sums: &Metrics) -> bool {
        self.in_metrics(sums) != Some(0)
    }
}

const fn main(title: &'static str, column: Column, show: fn(i64) -> String) -> Measure {
    Measure { title, column, show, is_main: true }
}

const fn extra(title: &'static str, column: Column, show: fn(i64) -> String) -> Measure {
    Measure { title, column, show, is_main: false }
}

pub const MEASURES: [Measure; 21] = {
    use Column::Metric as Of;
    [
        main("Duration", Column::Duration, duration),
        extra("Run time", Of(Metric::RunTime), duration),
        extra("CPU time", Of(Metric::CpuTime), nanoseconds),
        main("GC time", Of(Metric::GcTime), duration),
        extra("Scheduler delay", Column::SchedulerDelay, duration),
        extra("Deserialization", Of(Metric::DeserializeTime), duration),
        extra("Result serialization", Of(Metric::ResultSerializationTime), duration),
        extra("Getting result", Column::GettingResultTime, duration),
        extra("Peak memory", Of(Metric::PeakExecutionMemory), bytes),
        main("Input", Of(Metric::InputBytes), bytes),
        extra("Input records", Of(Metric::InputRecords), count),
        main("Output", Of(Metric::OutputBytes), bytes),
        extra("Output records", Of(Metric::OutputRecords), count),
        main("Shuffle read", Column::ShuffleReadBytes, bytes),
        extra("Shuffle read records", Of(Metric::ShuffleReadRecords), count),
        extra("Shuffle fetch wait", Of(Metric::ShuffleFetchWaitTime), duration),
        main("Shuffle write", Of(Metric::ShuffleWriteBytes), bytes),
        extra("Shuffle write records", Of(Metric::ShuffleWriteRecords), count),
        extra("Shuffle write time", Of(Metric::ShuffleWriteTime), nanoseconds),
        extra("Spill from memory", Of(Metric::MemorySpilled), bytes),
        main("Spill to disk", Of(Metric::DiskSpilled), bytes),
    ]
};
