//! The retention trace: the events that decide what Spark's UI keeps, in the order of the log.
//!
//! Steps name jobs, stages, attempts, executors and queries by their position in the trace's own lists, so
//! that a simulation works on arrays.

use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    /// The id of every job that an event names, whether or not the log holds its start.
    pub jobs: Vec<u32>,
    pub stages: Vec<TracedStage>,
    pub attempts: Vec<TracedAttempt>,
    pub steps: Vec<Step>,
    /// One for each attempt that has a task event.
    pub tasks: Vec<TaskLog>,
    pub executors: Vec<String>,
    pub executor_steps: Vec<(u32, ExecutorStep)>,
    /// The ids of the SQL executions.
    pub queries: Vec<i64>,
    pub query_steps: Vec<(u32, QueryStep)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct TracedStage {
    pub id: u32,
    /// How many of its RDDs have no parent.
    pub root_rdds: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct TracedAttempt {
    pub stage: u32,
    pub number: u32,
}

/// What one event says of a stage attempt.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct StageState {
    pub attempt: u32,
    pub has_submission_time: bool,
    pub completion_time: Option<i64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Step {
    JobStart {
        job: u32,
        time: i64,
        line_bytes: u32,
        stages: Box<[StageState]>,
    },
    JobEnd {
        job: u32,
        time: i64,
        failed: bool,
    },
    StageSubmitted(StageState),
    StageCompleted {
        stage: StageState,
        failed: bool,
    },
    /// An attempt's task events since the last step of another kind. Once the attempt has completed, any
    /// of them may make Spark write its row, so each is then a step of its own.
    Tasks {
        attempt: u32,
        counts: TaskCounts,
    },
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct TaskCounts {
    pub started: u32,
    pub ended: u32,
    /// Second ends, of tasks whose output was lost with their executor. `ended` leaves them out.
    pub resubmitted: u32,
}

impl TaskCounts {
    pub fn events(&self) -> u32 {
        self.started + self.ended + self.resubmitted
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum ExecutorStep {
    Added,
    Removed,
    BlockManagerAdded,
    /// Its first peak metrics came, or the addresses of the driver's logs.
    Updated,
    /// For the first time, the end of a task left it with none running. Spark's versions differ on
    /// whether a resubmission ends a task, so each way of counting has its own first time.
    Idle {
        counting_resubmissions: bool,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum QueryStep {
    Start,
    JobStart,
    JobEnd { failed: bool },
    End { time: i64 },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum TaskEvent {
    Start(i64),
    End(i64),
}

/// The starts and ends of one attempt's tasks, by task id, in a byte or two each.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct TaskLog {
    pub attempt: u32,
    pub counts: TaskCounts,
    last_started: i64,
    /// Each event is a LEB128 number: its kind in the lowest bit, above it the zigzagged distance of
    /// the task's id from that of the last task started.
    bytes: Vec<u8>,
}

impl TaskLog {
    pub fn new(attempt: u32) -> Self {
        Self { attempt, ..Self::default() }
    }

    pub fn push(&mut self, event: TaskEvent) {
        let (TaskEvent::Start(id) | TaskEvent::End(id)) = event;
        let is_end = matches!(event, TaskEvent::End(_));
        let distance = id.wrapping_sub(self.last_started);
        let zigzag = ((distance << 1) ^ (distance >> 63)).cast_unsigned();
        let mut number = u128::from(zigzag) << 1 | u128::from(is_end);
        while number >= 0x80 {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
        if !is_end {
            self.last_started = id;
        }
    }

    pub fn events(&self) -> impl Iterator<Item = TaskEvent> {
        let mut last_started = 0_i64;
        self.bytes.split_inclusive(|byte| byte & 0x80 == 0).map(move |bytes| {
            let number = bytes.iter().rfold(0_u128, |high, byte| high << 7 | u128::from(byte & 0x7f));
            let zigzag = (number >> 1) as u64;
            let id = last_started.wrapping_add((zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed());
            if number & 1 == 1 {
                return TaskEvent::End(id);
            }
            last_started = id;
            TaskEvent::Start(id)
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_task_log_gives_back_its_events(events: Vec<(bool, i64)>) {
            let events: Vec<_> =
                events.iter().map(|&(end, id)| if end { TaskEvent::End(id) } else { TaskEvent::Start(id) }).collect();
            let mut log = TaskLog::new(0);
            events.iter().for_each(|&event| log.push(event));
            prop_assert_eq!(log.events().collect::<Vec<_>>(), events);
        }
    }
}
