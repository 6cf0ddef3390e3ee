//! Events about jobs and stages, and the RDDs that a stage lists.

use serde::{Deserialize, Serialize};

use crate::task::without_task_metrics;
use crate::{Accumulable, Properties, StackFrame, StorageLevel, Text};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct JobStart<'a> {
    #[serde(rename = "Job ID")]
    pub job_id: u32,
    #[serde(rename = "Submission Time", default, skip_serializing_if = "Option::is_none")]
    pub time: Option<i64>,
    /// Absent before Spark 1.2, which is not the same as a job with no stages.
    #[serde(rename = "Stage Infos", default, skip_serializing_if = "Option::is_none")]
    pub stages: Option<Vec<StageInfo<'a>>>,
    #[serde(rename = "Stage IDs")]
    pub stage_ids: Vec<u32>,
    #[serde(rename = "Properties", default)]
    pub properties: Properties<'a>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct JobEnd<'a> {
    #[serde(rename = "Job ID")]
    pub job_id: u32,
    #[serde(rename = "Completion Time", default, skip_serializing_if = "Option::is_none")]
    pub time: Option<i64>,
    #[serde(rename = "Job Result")]
    pub result: JobResult<'a>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct JobResult<'a> {
    /// `JobSucceeded` or `JobFailed`.
    #[serde(rename = "Result")]
    pub result: Text<'a>,
    #[serde(rename = "Exception", default, skip_serializing_if = "Option::is_none")]
    pub exception: Option<Exception<'a>>,
}

impl JobResult<'_> {
    pub fn succeeded(&self) -> bool {
        &*self.result == "JobSucceeded"
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Exception<'a> {
    #[serde(rename = "Message", default)]
    pub message: Text<'a>,
    #[serde(rename = "Stack Trace", default)]
    pub stack_trace: Vec<StackFrame<'a>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct StageSubmitted<'a> {
    #[serde(rename = "Stage Info")]
    pub stage: StageInfo<'a>,
    #[serde(rename = "Properties", default)]
    pub properties: Properties<'a>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct StageCompleted<'a> {
    #[serde(rename = "Stage Info")]
    pub stage: StageInfo<'a>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct StageInfo<'a> {
    #[serde(rename = "Stage ID")]
    pub id: u32,
    #[serde(rename = "Stage Attempt ID", default)]
    pub attempt: u32,
    #[serde(rename = "Stage Name")]
    pub name: Text<'a>,
    #[serde(rename = "Number of Tasks")]
    pub task_count: u32,
    #[serde(rename = "RDD Info")]
    pub rdds: Vec<RddInfo<'a>>,
    #[serde(rename = "Parent IDs", default)]
    pub parent_ids: Vec<u32>,
    #[serde(rename = "Details", default)]
    pub details: Text<'a>,
    #[serde(rename = "Submission Time", default, skip_serializing_if = "Option::is_none")]
    pub submitted: Option<i64>,
    #[serde(rename = "Completion Time", default, skip_serializing_if = "Option::is_none")]
    pub completed: Option<i64>,
    #[serde(rename = "Failure Reason", default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Text<'a>>,
    #[serde(rename = "Accumulables", default, deserialize_with = "without_task_metrics")]
    pub accumulables: Vec<Accumulable<'a>>,
    #[serde(rename = "Resource Profile Id", default)]
    pub resource_profile_id: i32,
    #[serde(rename = "Shuffle Push Enabled", default)]
    pub shuffle_push_enabled: bool,
    #[serde(rename = "Shuffle Push Mergers Count", default)]
    pub shuffle_mergers: i32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct RddInfo<'a> {
    #[serde(rename = "RDD ID")]
    pub id: u32,
    #[serde(rename = "Name")]
    pub name: Text<'a>,
    /// A [`Scope`], as JSON inside a string.
    #[serde(rename = "Scope", default, skip_serializing_if = "Option::is_none")]
    pub scope: Option<Text<'a>>,
    #[serde(rename = "Callsite", default)]
    pub call_site: Text<'a>,
    /// Absent before Spark 1.4, whose logs therefore have no edges.
    #[serde(rename = "Parent IDs", default, skip_serializing_if = "Option::is_none")]
    pub parent_ids: Option<Vec<u32>>,
    #[serde(rename = "Storage Level")]
    pub storage_level: StorageLevel,
    #[serde(rename = "Barrier", default)]
    pub barrier: bool,
    /// `DETERMINATE`, `UNORDERED` or `INDETERMINATE`.
    #[serde(rename = "DeterministicLevel", default, skip_serializing_if = "Option::is_none")]
    pub determinism: Option<Text<'a>>,
    #[serde(rename = "Number of Partitions")]
    pub partitions: u32,
    #[serde(rename = "Number of Cached Partitions", default)]
    pub cached_partitions: i64,
    #[serde(rename = "Memory Size", default)]
    pub memory_size: i64,
    #[serde(rename = "Disk Size", default)]
    pub disk_size: i64,
}

/// The operation that made an RDD, such as `reduceByKey`, and the operation that called it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scope {
    pub id: String,
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<Box<Scope>>,
}
