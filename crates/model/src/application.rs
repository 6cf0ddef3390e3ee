//! An application attempt, whole.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use crate::*;

pub type Pairs = Vec<(String, String)>;

/// A string in [`Application::texts`]. Call sites and the like repeat thousands of times in a log.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TextId(pub u32);

/// The form of the log that was read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// When it last changed, which is how far an unfinished task is known to have run.
    pub modified: i64,
    /// Its name says that it is still being written.
    pub in_progress: bool,
    pub compacted: bool,
    /// Spark reads zstd from 2.3, and rolled logs from 3.0.
    pub zstd: bool,
    pub rolled: bool,
    /// Why no version of Spark would read it as it is.
    pub unreadable_by_spark: Option<String>,
    pub events: u64,
    pub longest_line: u64,
}

/// Every list is in ascending order of id, unless it says otherwise.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Application {
    pub summary: Summary,
    pub source: Source,
    /// In the order of the log.
    pub anomalies: Vec<Anomaly>,
    /// By key, redacted. The rest of the environment is in `environment`.
    pub spark_properties: Pairs,
    pub environment: Blob<Environment>,
    pub resource_profiles: Vec<ResourceProfile>,
    pub jobs: Vec<Job>,
    /// Every attempt of every stage that any event names.
    pub stages: Vec<Stage>,
    /// Indexed by [`RddRef`], [`ScopeRef`] and [`TextId`]. The first text is the empty one.
    pub rdds: Vec<Rdd>,
    pub scopes: Vec<Scope>,
    pub texts: Vec<String>,
    /// By id as text, as in Spark.
    pub executors: Vec<Executor>,
    pub processes: Vec<Process>,
    pub cached_rdds: Vec<CachedRdd>,
    pub executions: Vec<Execution>,
    /// In the order in which they started.
    pub streaming_queries: Vec<StreamingQuery>,
    pub sessions: Vec<Session>,
    pub operations: Vec<Operation>,
    pub stored_trace: Blob<Trace>,
    pub bulk: Bulk,
    #[serde(skip)]
    pub loaded_trace: OnceLock<Arc<Trace>>,
}

impl Application {
    pub fn text(&self, id: TextId) -> &str {
        &self.texts[id.0 as usize]
    }

    pub fn rdd(&self, rdd: RddRef) -> &Rdd {
        &self.rdds[rdd.0 as usize]
    }

    pub fn scope(&self, scope: ScopeRef) -> &Scope {
        &self.scopes[scope.0 as usize]
    }

    pub fn property(&self, key: &str) -> Option<&str> {
        find(&self.spark_properties, key, |(name, _)| name.as_str()).map(|(_, value)| value.as_str())
    }

    pub fn job(&self, id: u32) -> Option<&Job> {
        find(&self.jobs, id, |job| job.id)
    }

    pub fn stage(&self, key: StageKey) -> Option<&Stage> {
        find(&self.stages, key, |stage| stage.key)
    }

    /// Oldest first. Empty for an unknown id.
    pub fn attempts(&self, stage_id: u32) -> &[Stage] {
        let from = &self.stages[self.stages.partition_point(|stage| stage.key.id < stage_id)..];
        &from[..from.partition_point(|stage| stage.key.id == stage_id)]
    }

    pub fn executor(&self, id: &str) -> Option<&Executor> {
        find(&self.executors, id, |executor| executor.id.as_str())
    }

    pub fn execution(&self, id: i64) -> Option<&Execution> {
        find(&self.executions, id, |execution| execution.id)
    }

    /// Whether damage or compaction has taken events from its log.
    pub fn lacks_events(&self) -> bool {
        self.source.compacted || self.is_damaged()
    }

    pub fn is_damaged(&self) -> bool {
        self.anomalies.iter().any(|anomaly| anomaly.kind.is_damage())
    }

    /// Reads a piece of the bulk.
    pub fn load<T: serde::de::DeserializeOwned + Default>(&self, blob: &Blob<T>) -> Result<T, Damaged> {
        self.bulk.load(blob)
    }

    /// Every task of a stage attempt.
    pub fn tasks(&self, stage: &Stage) -> Result<Tasks, Damaged> {
        Tasks::load(&self.bulk, stage.tasks.iter().chain(&stage.tasks_not_in_spark))
    }

    /// Less those that Spark passes over, because their start is missing or names no attempt.
    pub fn tasks_in_spark(&self, stage: &Stage) -> Result<Tasks, Damaged> {
        Tasks::load(&self.bulk, &stage.tasks)
    }

    pub fn trace(&self) -> Result<Arc<Trace>, Damaged> {
        if let Some(trace) = self.loaded_trace.get() {
            return Ok(trace.clone());
        }
        let trace = Arc::new(self.load(&self.stored_trace)?);
        Ok(self.loaded_trace.get_or_init(|| trace).clone())
    }

    /// About how much heap it holds, once its trace is loaded. Pages in [`Blobs`] are not counted.
    pub fn memory_bytes(&self) -> usize {
        let flat = size_of_val(&*self.jobs)
            + size_of_val(&*self.stages)
            + size_of_val(&*self.rdds)
            + size_of_val(&*self.texts)
            + size_of_val(&*self.executors)
            + size_of_val(&*self.executions);
        let work = self.stages.iter().filter(|stage| stage.work.is_some()).count() * size_of::<Work>();
        // What is behind pointers is about its encoded size, with the allocator's overhead on top.
        let encoded =
            postcard::serialize_with_flavor(self, postcard::ser_flavors::Size::default()).unwrap_or(0);
        flat + work + 2 * encoded + 4 * self.stored_trace.encoded_size()
    }
}

fn find<'a, T, K: Ord>(sorted: &'a [T], wanted: K, key: impl Fn(&'a T) -> K) -> Option<&'a T> {
    sorted.binary_search_by_key(&wanted, key).ok().map(|at| &sorted[at])
}
