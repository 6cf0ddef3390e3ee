//! Events about the application as a whole.

use serde::{Deserialize, Serialize};

use crate::{Pairs, Properties, Text};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct LogStart<'a> {
    #[serde(rename = "Spark Version")]
    pub spark_version: Text<'a>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct ApplicationStart<'a> {
    #[serde(rename = "App Name")]
    pub name: Text<'a>,
    #[serde(rename = "App ID", default, skip_serializing_if = "Option::is_none")]
    pub id: Option<Text<'a>>,
    #[serde(rename = "Timestamp")]
    pub time: i64,
    #[serde(rename = "User", default)]
    pub user: Text<'a>,
    #[serde(rename = "App Attempt ID", default, skip_serializing_if = "Option::is_none")]
    pub attempt_id: Option<Text<'a>>,
    #[serde(rename = "Driver Logs", default, skip_serializing_if = "Option::is_none")]
    pub driver_logs: Option<Properties<'a>>,
    #[serde(rename = "Driver Attributes", default, skip_serializing_if = "Option::is_none")]
    pub driver_attributes: Option<Properties<'a>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ApplicationEnd {
    #[serde(rename = "Timestamp")]
    pub time: i64,
    #[serde(rename = "ExitCode", default, skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct EnvironmentUpdate<'a> {
    #[serde(rename = "JVM Information", default)]
    pub jvm: Properties<'a>,
    #[serde(rename = "Spark Properties")]
    pub spark: Properties<'a>,
    #[serde(rename = "Hadoop Properties", default)]
    pub hadoop: Properties<'a>,
    #[serde(rename = "System Properties", default)]
    pub system: Properties<'a>,
    #[serde(rename = "Metrics Properties", default)]
    pub metrics: Properties<'a>,
    #[serde(rename = "Classpath Entries", default)]
    pub classpath: Properties<'a>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct ResourceProfileAdded<'a> {
    #[serde(rename = "Resource Profile Id")]
    pub id: i32,
    #[serde(rename = "Executor Resource Requests")]
    pub executor_requests: Pairs<'a, ExecutorRequest<'a>>,
    #[serde(rename = "Task Resource Requests")]
    pub task_requests: Pairs<'a, TaskRequest<'a>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct ExecutorRequest<'a> {
    #[serde(rename = "Resource Name")]
    pub resource: Text<'a>,
    #[serde(rename = "Amount")]
    pub amount: i64,
    #[serde(rename = "Discovery Script", default)]
    pub discovery_script: Text<'a>,
    #[serde(rename = "Vendor", default)]
    pub vendor: Text<'a>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct TaskRequest<'a> {
    #[serde(rename = "Resource Name")]
    pub resource: Text<'a>,
    #[serde(rename = "Amount")]
    pub amount: f64,
}
