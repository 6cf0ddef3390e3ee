//! Stage attempts and their RDD graphs.

use std::fmt;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::{Blob, Metrics, Peaks, TaskChunk, TextId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct StageKey {
    pub id: u32,
    pub attempt: u32,
}

impl fmt::Display for StageKey {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}.{}", self.id, self.attempt)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum StageStatus {
    #[default]
    Pending,
    Active,
    Complete,
    Failed,
    Skipped,
}

impl StageStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pending => "PENDING",
            Self::Active => "ACTIVE",
            Self::Complete => "COMPLETE",
            Self::Failed => "FAILED",
            Self::Skipped => "SKIPPED",
        }
    }

    pub fn was_submitted(self) -> bool {
        !matches!(self, Self::Pending | Self::Skipped)
    }
}

/// One attempt of a stage.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stage {
    pub key: StageKey,
    pub status: StageStatus,
    pub name: TextId,
    /// The long call site.
    pub details: TextId,
    pub description: Option<TextId>,
    pub pool: TextId,
    pub failure: Option<TextId>,
    pub task_count: u32,
    pub submitted: Option<i64>,
    pub completed: Option<i64>,
    /// The stage's graph, in the order of the log. An RDD's parent that is not here is in a parent stage.
    pub rdds: Vec<RddRef>,
    pub parent_ids: Vec<u32>,
    /// Every job that lists this stage id. Empty if the JobStart is not in the log.
    pub job_ids: Vec<u32>,
    /// For a stage that never ran, the one that wrote the shuffle output which it stands for.
    pub done_by: Option<StageKey>,
    pub resource_profile_id: i32,
    pub shuffle_push_enabled: bool,
    pub shuffle_mergers: i32,
    /// What accumulators of the user's own ended at.
    pub accumulators: Vec<Accumulator>,
    /// Absent if no task was seen. See [`Stage::work`].
    pub work: Option<Box<Work>>,
    pub detail: Blob<StageDetail>,
    /// Read through [`Application::tasks`](crate::Application::tasks).
    pub tasks: Vec<Blob<TaskChunk>>,
    pub tasks_not_in_spark: Vec<Blob<TaskChunk>>,
    /// When a second job lists a stage that has finished, Spark replaces its row with this empty one.
    pub overwritten_by: Option<Box<Stage>>,
}

impl Stage {
    pub fn work(&self) -> &Work {
        static NONE: LazyLock<Work> = LazyLock::new(Work::default);
        self.work.as_deref().unwrap_or(&NONE)
    }

    pub fn duration(&self) -> Option<i64> {
        Some(self.completed?.saturating_sub(self.submitted?))
    }

    /// The row that Spark shows, true or not.
    pub fn row_in_spark(&self) -> &Stage {
        self.overwritten_by.as_deref().unwrap_or(self)
    }
}

/// The sum of a stage's tasks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Work {
    pub counts: TaskCounts,
    /// Completed tasks, counting each partition once.
    pub completed_indices: i64,
    pub first_launch: Option<i64>,
    /// Its tasks wrote shuffle output, as opposed to a job's result.
    pub writes_shuffle: bool,
    pub metrics: Metrics,
    pub peaks: Option<Box<Peaks>>,
    pub kill_reasons: Vec<(TextId, i64)>,
    pub localities: Vec<(TextId, i64)>,
    /// Durations of successful tasks. Their ratio is the skew.
    pub median_duration: i64,
    pub longest_duration: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TaskCounts {
    pub active: i64,
    pub completed: i64,
    pub failed: i64,
    pub killed: i64,
}

/// What only the stage's own page needs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StageDetail {
    pub executors: Vec<ExecutorWork>,
    pub speculation: Option<Speculation>,
}

/// One executor's part in one stage.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ExecutorWork {
    pub executor: TextId,
    pub task_time: i64,
    pub counts: TaskCounts,
    pub metrics: Metrics,
    pub excluded: bool,
    pub peaks: Option<Box<Peaks>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Speculation {
    pub tasks: i64,
    pub counts: TaskCounts,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Accumulator {
    pub id: i64,
    pub name: Option<String>,
    pub update: Option<String>,
    pub value: Option<String>,
}

/// A place in [`Application::rdds`](crate::Application::rdds), not an RDD id: an RDD that is renamed or
/// cached between jobs is there once in each form.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RddRef(pub u32);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rdd {
    pub id: u32,
    pub name: TextId,
    pub call_site: TextId,
    /// The innermost operation that made it.
    pub scope: Option<ScopeRef>,
    /// May repeat. Absent before Spark 1.4, whose logs have no edges.
    pub parent_ids: Option<Vec<u32>>,
    pub partitions: u32,
    /// It was marked for caching, whether or not a block was ever stored.
    pub cached: bool,
    pub barrier: bool,
    pub determinism: Determinism,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Determinism {
    #[default]
    Determinate,
    Unordered,
    Indeterminate,
}

/// A place in [`Application::scopes`](crate::Application::scopes).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ScopeRef(pub u32);

/// An operation such as `reduceByKey` or `Exchange`, which a DAG draws as a box around its RDDs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scope {
    pub id: TextId,
    pub name: TextId,
    pub parent: Option<ScopeRef>,
}
