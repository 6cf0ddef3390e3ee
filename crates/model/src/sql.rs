//! SQL executions and their plans.

use serde::{Deserialize, Serialize};

use crate::{Blob, JobStatus, Pairs, StageKey, TextId};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Execution {
    pub id: i64,
    /// Its own id, unless it is part of another execution.
    pub root_id: i64,
    pub query_id: Option<String>,
    pub description: TextId,
    /// The long call site.
    pub details: TextId,
    /// Absent if its start is not in the log.
    pub submitted: Option<i64>,
    pub completed: Option<i64>,
    /// Empty on success. Absent before Spark 3.4.
    pub error: Option<String>,
    /// A job started after its end, which makes Spark forget `error`.
    pub error_lost_in_spark: bool,
    pub jobs: Vec<(u32, JobStatus)>,
    /// By key, redacted.
    pub modified_settings: Pairs,
    /// The last plan, with its metrics' values.
    pub plan: Blob<Plan>,
    pub plan_text: Blob<String>,
    /// The plan that it began with, if adaptive execution replaced that.
    pub initial_plan: Option<Blob<Plan>>,
    pub initial_plan_text: Option<Blob<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ExecutionStatus {
    Running,
    Completed,
    Failed,
}

impl ExecutionStatus {
    pub fn name(self) -> &'static str {
        ["RUNNING", "COMPLETED", "FAILED"][self as usize]
    }
}

impl Execution {
    pub fn status(&self) -> ExecutionStatus {
        self.status_given(self.error.as_deref())
    }

    pub fn status_given(&self, error: Option<&str>) -> ExecutionStatus {
        let a_job_failed = || self.jobs.iter().any(|&(_, status)| status == JobStatus::Failed);
        match error {
            Some("") => ExecutionStatus::Completed,
            Some(_) => ExecutionStatus::Failed,
            None if self.completed.is_none() => ExecutionStatus::Running,
            None if a_job_failed() => ExecutionStatus::Failed,
            None => ExecutionStatus::Completed,
        }
    }

    pub fn duration(&self) -> Option<i64> {
        Some(self.completed?.saturating_sub(self.submitted?))
    }
}

/// A plan as Spark draws it: wrappers are left out, and a reused exchange is there once.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// An operator's position is its id. The root comes first.
    pub operators: Vec<Operator>,
    /// The way rows flow: from a child to its parent.
    pub edges: Vec<(u32, u32)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Operator {
    pub name: String,
    pub description: String,
    /// A `WholeStageCodegen` box around other operators. It has no edges.
    pub is_cluster: bool,
    /// The box that it is in.
    pub cluster: Option<u32>,
    pub metrics: Vec<PlanMetric>,
    /// The stages whose tasks reported its metrics, ascending.
    pub stage_ids: Vec<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PlanMetric {
    pub name: String,
    pub accumulator_id: i64,
    pub kind: MetricKind,
    /// Absent if nothing reported it.
    pub value: Option<MetricValue>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum MetricKind {
    #[default]
    Sum,
    /// Bytes.
    Size,
    Milliseconds,
    Nanoseconds,
    /// Tenths.
    Average,
    /// A data source's or a vendor's, by the name that the log gives it.
    Other(String),
}

/// Over every task of the stages that reported the metric, and the driver. A sum has only a `total`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MetricValue {
    pub total: i64,
    pub count: u64,
    pub least: i64,
    pub median: i64,
    pub greatest: i64,
    /// Absent if the greatest value is the driver's.
    pub greatest_in: Option<TaskPlace>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TaskPlace {
    pub stage: StageKey,
    pub task_id: i64,
}
