//! Every kind of event, and its name in the log.

use serde::Serialize;

use crate::decode::{Error, Line};
use crate::*;

/// Declares [`Event`]. Each variant has the `Line` method that reads it, the name that it is written
/// under, and any other names that it is read from.
macro_rules! events {
    ($($(#[$doc:meta])* $variant:ident($body:ty) $read:ident $name:literal $(| $other:literal)*,)*) => {
        #[derive(Clone, Debug, PartialEq, Serialize)]
        #[serde(tag = "Event")]
        #[expect(clippy::large_enum_variant, reason = "the largest is the commonest, and a box would slow it")]
        pub enum Event<'a> {
            $($(#[$doc])* #[serde(rename = $name)] $variant($body),)*
            /// One of Spark's own that changes nothing a history server shows.
            #[serde(skip)]
            Unused(Text<'a>),
            /// A vendor's or a plug-in's.
            #[serde(skip)]
            Unknown(Text<'a>),
        }

        impl<'a> Event<'a> {
            pub(crate) fn read(name: Text<'a>, line: Line<'a>) -> Result<Self, Error> {
                match &*name {
                    $($name $(| $other)* => line.$read().map(Self::$variant),)*
                    other => {
                        let of_spark = other.starts_with("SparkListener") || other.starts_with("org.apache.spark.");
                        line.plainly::<serde::de::IgnoredAny>()?;
                        Ok(if of_spark { Self::Unused(name) } else { Self::Unknown(name) })
                    }
                }
            }
        }
    };
}

events! {
    TaskEnd(TaskEnd<'a>) quickly "SparkListenerTaskEnd",
    TaskStart(TaskStart<'a>) quickly "SparkListenerTaskStart",
    JobStart(JobStart<'a>) quickly "SparkListenerJobStart",
    StageSubmitted(StageSubmitted<'a>) quickly "SparkListenerStageSubmitted",
    StageCompleted(StageCompleted<'a>) quickly "SparkListenerStageCompleted",
    JobEnd(JobEnd<'a>) plainly "SparkListenerJobEnd",
    LogStart(LogStart<'a>) plainly "SparkListenerLogStart",
    /// What Databricks writes at the top of each part, in place of `LogStart`.
    DatabricksLogStart(LogStart<'a>) plainly "DBCEventLoggingListenerMetadata",
    ApplicationStart(ApplicationStart<'a>) plainly "SparkListenerApplicationStart",
    ApplicationEnd(ApplicationEnd) plainly "SparkListenerApplicationEnd",
    EnvironmentUpdate(EnvironmentUpdate<'a>) plainly "SparkListenerEnvironmentUpdate",
    ResourceProfileAdded(ResourceProfileAdded<'a>) plainly "SparkListenerResourceProfileAdded",
    ExecutorAdded(ExecutorAdded<'a>) plainly "SparkListenerExecutorAdded",
    ExecutorRemoved(ExecutorRemoved<'a>) plainly "SparkListenerExecutorRemoved",
    BlockManagerAdded(BlockManagerAdded<'a>) plainly "SparkListenerBlockManagerAdded",
    BlockUpdated(BlockUpdated<'a>) plainly "SparkListenerBlockUpdated",
    UnpersistRdd(UnpersistRdd) plainly "SparkListenerUnpersistRDD",
    StageExecutorMetrics(StageExecutorMetrics<'a>) plainly "SparkListenerStageExecutorMetrics",
    ExecutorMetricsUpdate(ExecutorMetricsUpdate<'a>) plainly "SparkListenerExecutorMetricsUpdate",
    Excluded(Exclusion<'a>) plainly "org.apache.spark.scheduler.SparkListenerExecutorExcluded"
        | "org.apache.spark.scheduler.SparkListenerExecutorExcludedForStage"
        | "org.apache.spark.scheduler.SparkListenerNodeExcluded"
        | "org.apache.spark.scheduler.SparkListenerNodeExcludedForStage"
        | "org.apache.spark.scheduler.SparkListenerExecutorBlacklisted"
        | "org.apache.spark.scheduler.SparkListenerExecutorBlacklistedForStage"
        | "org.apache.spark.scheduler.SparkListenerNodeBlacklisted"
        | "org.apache.spark.scheduler.SparkListenerNodeBlacklistedForStage",
    Unexcluded(Exclusion<'a>) plainly "org.apache.spark.scheduler.SparkListenerExecutorUnexcluded"
        | "org.apache.spark.scheduler.SparkListenerNodeUnexcluded"
        | "org.apache.spark.scheduler.SparkListenerExecutorUnblacklisted"
        | "org.apache.spark.scheduler.SparkListenerNodeUnblacklisted",
    ProcessAdded(ProcessAdded<'a>) plainly "org.apache.spark.scheduler.SparkListenerMiscellaneousProcessAdded",
    SqlStart(SqlStart<'a>) plainly "org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart",
    SqlPlanUpdate(SqlPlanUpdate<'a>) plainly
        "org.apache.spark.sql.execution.ui.SparkListenerSQLAdaptiveExecutionUpdate",
    SqlMetricsAdded(SqlMetricsAdded<'a>) plainly
        "org.apache.spark.sql.execution.ui.SparkListenerSQLAdaptiveSQLMetricUpdates",
    SqlDriverUpdates(SqlDriverUpdates) plainly "org.apache.spark.sql.execution.ui.SparkListenerDriverAccumUpdates",
    SqlEnd(SqlEnd<'a>) plainly "org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionEnd",
    QueryStarted(QueryStarted<'a>) plainly "org.apache.spark.sql.streaming.StreamingQueryListener$QueryStartedEvent",
    QueryProgressed(QueryProgressed<'a>) plainly
        "org.apache.spark.sql.streaming.StreamingQueryListener$QueryProgressEvent",
    QueryTerminated(QueryTerminated<'a>) plainly
        "org.apache.spark.sql.streaming.StreamingQueryListener$QueryTerminatedEvent",
    SessionStarted(ConnectSession<'a>) plainly
        "org.apache.spark.sql.connect.service.SparkListenerConnectSessionStarted",
    SessionClosed(ConnectSession<'a>) plainly
        "org.apache.spark.sql.connect.service.SparkListenerConnectSessionClosed",
    OperationStarted(OperationStarted<'a>) plainly
        "org.apache.spark.sql.connect.service.SparkListenerConnectOperationStarted",
    OperationAnalyzed(OperationStep<'a>) plainly
        "org.apache.spark.sql.connect.service.SparkListenerConnectOperationAnalyzed",
    OperationReady(OperationStep<'a>) plainly
        "org.apache.spark.sql.connect.service.SparkListenerConnectOperationReadyForExecution",
    OperationCanceled(OperationStep<'a>) plainly
        "org.apache.spark.sql.connect.service.SparkListenerConnectOperationCanceled",
    OperationFailed(OperationStep<'a>) plainly
        "org.apache.spark.sql.connect.service.SparkListenerConnectOperationFailed",
    OperationFinished(OperationStep<'a>) plainly
        "org.apache.spark.sql.connect.service.SparkListenerConnectOperationFinished",
    OperationClosed(OperationStep<'a>) plainly
        "org.apache.spark.sql.connect.service.SparkListenerConnectOperationClosed",
}
