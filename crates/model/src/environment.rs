//! The settings that an application ran with.

use serde::{Deserialize, Serialize};

use crate::Pairs;

/// Each list is in order of key, and redacted. The Spark properties are in the application itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Environment {
    pub java_version: Option<String>,
    pub java_home: Option<String>,
    pub scala_version: Option<String>,
    pub hadoop: Pairs,
    pub system: Pairs,
    pub metrics: Pairs,
    pub classpath: Pairs,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ResourceProfile {
    pub id: i32,
    pub executor_requests: Vec<ExecutorRequest>,
    /// How much of each resource one task takes.
    pub task_requests: Vec<(String, f64)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ExecutorRequest {
    pub resource: String,
    pub amount: i64,
    pub discovery_script: String,
    pub vendor: String,
}
