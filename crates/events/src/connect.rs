//! Events of a Spark Connect server.

use serde::{Deserialize, Serialize};

use crate::Text;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct ConnectSession<'a> {
    pub session_id: Text<'a>,
    #[serde(default)]
    pub user_id: Text<'a>,
    pub event_time: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct OperationStarted<'a> {
    pub job_tag: Text<'a>,
    pub operation_id: Text<'a>,
    pub event_time: i64,
    pub session_id: Text<'a>,
    #[serde(default)]
    pub user_id: Text<'a>,
    #[serde(default)]
    pub statement_text: Text<'a>,
    #[serde(default)]
    pub spark_session_tags: Vec<Text<'a>>,
}

/// A later step in an operation's life. The event's name says which.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct OperationStep<'a> {
    pub job_tag: Text<'a>,
    pub event_time: i64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error_message: Option<Text<'a>>,
}
