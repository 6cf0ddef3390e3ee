//! Jobs.

use serde::{Deserialize, Serialize};

use crate::TextId;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub id: u32,
    /// The name of its last stage.
    pub name: TextId,
    pub description: Option<TextId>,
    pub group: Option<TextId>,
    pub tags: Vec<TextId>,
    pub status: JobStatus,
    pub failure: Option<TextId>,
    pub submitted: Option<i64>,
    pub completed: Option<i64>,
    /// In the order of the log, which is no order.
    pub stage_ids: Vec<u32>,
    pub execution_id: Option<i64>,
    pub counts: JobCounts,
}

impl Job {
    pub fn duration(&self) -> Option<i64> {
        Some(self.completed?.saturating_sub(self.submitted?))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum JobStatus {
    #[default]
    Running,
    Succeeded,
    Failed,
}

impl JobStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "RUNNING",
            Self::Succeeded => "SUCCEEDED",
            Self::Failed => "FAILED",
        }
    }
}

/// As Spark counts them. Where jobs share a stage, or events were dropped, an active count can be
/// negative or stay above zero after the job's end.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct JobCounts {
    /// Of all stages that had not finished when the job began, whether or not they then ran.
    pub tasks: i64,
    pub active_tasks: i64,
    pub completed_tasks: i64,
    pub skipped_tasks: i64,
    pub failed_tasks: i64,
    pub killed_tasks: i64,
    /// Completed tasks, counting each partition of each stage once.
    pub completed_indices: i64,
    pub active_stages: i64,
    pub completed_stages: i64,
    pub skipped_stages: i64,
    pub failed_stages: i64,
    pub kill_reasons: Vec<(TextId, i64)>,
}
