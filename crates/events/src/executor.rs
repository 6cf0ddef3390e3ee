//! Events about executors and the blocks that they hold.

use serde::{Deserialize, Serialize};

use crate::{ExecutorMetrics, Pairs, Properties, Text};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct ExecutorAdded<'a> {
    #[serde(rename = "Timestamp")]
    pub time: i64,
    #[serde(rename = "Executor ID")]
    pub executor_id: Text<'a>,
    #[serde(rename = "Executor Info")]
    pub info: ExecutorInfo<'a>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct ExecutorInfo<'a> {
    #[serde(rename = "Host")]
    pub host: Text<'a>,
    #[serde(rename = "Total Cores")]
    pub cores: i64,
    #[serde(rename = "Log Urls", default)]
    pub log_urls: Properties<'a>,
    #[serde(rename = "Attributes", default)]
    pub attributes: Properties<'a>,
    #[serde(rename = "Resources", default)]
    pub resources: Pairs<'a, Resource<'a>>,
    #[serde(rename = "Resource Profile Id", default)]
    pub resource_profile_id: i32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Resource<'a> {
    pub name: Text<'a>,
    pub addresses: Vec<Text<'a>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct ExecutorRemoved<'a> {
    #[serde(rename = "Timestamp")]
    pub time: i64,
    #[serde(rename = "Executor ID")]
    pub executor_id: Text<'a>,
    #[serde(rename = "Removed Reason", default)]
    pub reason: Text<'a>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct BlockManagerId<'a> {
    #[serde(rename = "Executor ID")]
    pub executor_id: Text<'a>,
    #[serde(rename = "Host")]
    pub host: Text<'a>,
    #[serde(rename = "Port")]
    pub port: i32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct BlockManagerAdded<'a> {
    #[serde(rename = "Block Manager ID")]
    pub id: BlockManagerId<'a>,
    #[serde(rename = "Maximum Memory")]
    pub max_memory: i64,
    #[serde(rename = "Timestamp", default, skip_serializing_if = "Option::is_none")]
    pub time: Option<i64>,
    #[serde(rename = "Maximum Onheap Memory", default, skip_serializing_if = "Option::is_none")]
    pub max_on_heap: Option<i64>,
    #[serde(rename = "Maximum Offheap Memory", default, skip_serializing_if = "Option::is_none")]
    pub max_off_heap: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct BlockUpdated<'a> {
    #[serde(rename = "Block Updated Info")]
    pub info: BlockInfo<'a>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct BlockInfo<'a> {
    #[serde(rename = "Block Manager ID")]
    pub manager: BlockManagerId<'a>,
    #[serde(rename = "Block ID")]
    pub block_id: Text<'a>,
    #[serde(rename = "Storage Level")]
    pub level: StorageLevel,
    #[serde(rename = "Memory Size")]
    pub memory_size: i64,
    #[serde(rename = "Disk Size")]
    pub disk_size: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StorageLevel {
    #[serde(rename = "Use Disk")]
    pub disk: bool,
    #[serde(rename = "Use Memory")]
    pub memory: bool,
    #[serde(rename = "Use Off Heap", default)]
    pub off_heap: bool,
    #[serde(rename = "Deserialized")]
    pub deserialized: bool,
    #[serde(rename = "Replication")]
    pub replication: i32,
}

impl StorageLevel {
    /// Whether the level stores anything at all.
    pub fn stores(&self) -> bool {
        (self.memory || self.disk) && self.replication > 0
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UnpersistRdd {
    #[serde(rename = "RDD ID")]
    pub rdd_id: u32,
}

/// An executor or a whole host is barred from tasks, or let back in: of one stage if that is given.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Exclusion<'a> {
    pub time: i64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub executor_id: Option<Text<'a>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host_id: Option<Text<'a>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stage_id: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stage_attempt_id: Option<u32>,
}

/// A process that is not an executor, such as YARN's application master.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct ProcessAdded<'a> {
    pub time: i64,
    pub process_id: Text<'a>,
    pub info: ProcessInfo<'a>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct ProcessInfo<'a> {
    pub host_port: Text<'a>,
    pub cores: i64,
    #[serde(default)]
    pub log_url_info: Properties<'a>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct StageExecutorMetrics<'a> {
    #[serde(rename = "Executor ID")]
    pub executor_id: Text<'a>,
    #[serde(rename = "Stage ID")]
    pub stage_id: u32,
    #[serde(rename = "Stage Attempt ID")]
    pub stage_attempt: u32,
    #[serde(rename = "Executor Metrics", default)]
    pub metrics: ExecutorMetrics,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct ExecutorMetricsUpdate<'a> {
    #[serde(rename = "Executor ID")]
    pub executor_id: Text<'a>,
    #[serde(rename = "Executor Metrics Updated", default)]
    pub peaks: Vec<StagePeaks>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StagePeaks {
    /// -1 for the driver's own figures.
    #[serde(rename = "Stage ID")]
    pub stage_id: i32,
    #[serde(rename = "Stage Attempt ID")]
    pub stage_attempt: i32,
    #[serde(rename = "Executor Metrics", default)]
    pub metrics: ExecutorMetrics,
}
