//! Events about SQL executions.

use serde::{Deserialize, Serialize};

use crate::{OperatorMetric, Plan, Properties, Text};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct SqlStart<'a> {
    pub execution_id: i64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub root_execution_id: Option<i64>,
    #[serde(default)]
    pub description: Text<'a>,
    #[serde(default)]
    pub details: Text<'a>,
    #[serde(default)]
    pub physical_plan_description: Text<'a>,
    pub spark_plan_info: Plan<'a>,
    pub time: i64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub modified_configs: Option<Properties<'a>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub job_tags: Option<Vec<Text<'a>>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub query_id: Option<Text<'a>>,
}

/// Adaptive execution has changed the plan.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct SqlPlanUpdate<'a> {
    pub execution_id: i64,
    #[serde(default)]
    pub physical_plan_description: Text<'a>,
    pub spark_plan_info: Plan<'a>,
}

/// Metrics of a subquery that adaptive execution has planned.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct SqlMetricsAdded<'a> {
    pub execution_id: i64,
    pub sql_plan_metrics: Vec<OperatorMetric<'a>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SqlDriverUpdates {
    pub execution_id: i64,
    /// Accumulator ids and their values.
    pub accum_updates: Vec<(i64, i64)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct SqlEnd<'a> {
    pub execution_id: i64,
    pub time: i64,
    /// Empty on success. Absent before Spark 3.4.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error_message: Option<Text<'a>>,
}
