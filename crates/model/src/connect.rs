//! Spark Connect's sessions and operations.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Session {
    pub id: String,
    pub user: String,
    pub started: i64,
    pub closed: Option<i64>,
    pub operations: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Operation {
    pub job_tag: String,
    pub id: String,
    pub session_id: String,
    pub user: String,
    pub statement: String,
    pub state: OperationState,
    pub started: i64,
    pub finished: Option<i64>,
    pub closed: Option<i64>,
    pub error: String,
    pub tags: BTreeSet<String>,
    pub job_ids: BTreeSet<u32>,
    pub execution_ids: BTreeSet<i64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum OperationState {
    #[default]
    Started,
    Compiled,
    Ready,
    Canceled,
    Failed,
    Finished,
    Closed,
}

impl OperationState {
    pub fn name(self) -> &'static str {
        ["STARTED", "COMPILED", "READY", "CANCELED", "FAILED", "FINISHED", "CLOSED"][self as usize]
    }
}
