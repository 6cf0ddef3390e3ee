//! What is known of an application: the types that `replay` makes, `store` keeps and everything else reads.
//!
//! An [`Application`] is one value, small enough to hold whole. Its bulk (tasks, plans, the retention
//! trace) lies in compressed pages behind [`Blob`] handles, and is read on request.
//!
//! These types are the stored format, which is positional: any change to them needs a new format
//! version in `store`. Times are milliseconds since 1970. This crate knows nothing of Spark's JSON.

mod anomaly;
mod application;
mod bulk;
mod connect;
mod environment;
mod executor;
pub mod format;
mod job;
mod metrics;
mod quantiles;
mod scala_set;
mod spark_words;
mod sql;
mod stage;
mod storage;
mod streaming;
mod summary;
mod task;
mod task_chunk;
mod tasks;
pub mod text;
pub mod trace;

pub use anomaly::{Anomaly, AnomalyKind};
pub use application::{Application, Pairs, Source, TextId};
pub use bulk::{Blob, Blobs, Bulk, BulkWriter, Damaged, MemoryBlobs};
pub use connect::{Operation, OperationState, Session};
pub use environment::{Environment, ExecutorRequest, ResourceProfile};
pub use executor::{Executor, HeapSplit, Process};
pub use job::{Job, JobCounts, JobStatus};
pub use metrics::{Metric, Metrics, PEAK_NAMES, Peaks};
pub use quantiles::quantiles;
pub use scala_set::in_set_order;
pub use sql::{Execution, ExecutionStatus, MetricKind, MetricValue, Operator, Plan, PlanMetric, TaskPlace};
pub use stage::{
    Accumulator, Determinism, ExecutorWork, Rdd, RddRef, Scope, ScopeRef, Speculation, Stage, StageDetail,
    StageKey, StageStatus, TaskCounts, Work,
};
pub use storage::{CachedBlock, CachedRdd, CachedShare};
pub use streaming::{Batch, StreamingQuery};
pub use summary::{Acls, Summary, Totals};
pub use task::{Task, TaskStatus};
pub use task_chunk::{Column, TaskChunk, TaskWriter};
pub use tasks::Tasks;
pub use trace::Trace;
