//! Events about structured streaming queries.

use serde::{Deserialize, Serialize};

use crate::{Amount, Pairs, Text};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct QueryStarted<'a> {
    pub id: Text<'a>,
    pub run_id: Text<'a>,
    #[serde(default)]
    pub name: Option<Text<'a>>,
    /// ISO 8601. Absent before Spark 3.0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timestamp: Option<Text<'a>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct QueryProgressed<'a> {
    pub progress: Progress<'a>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Progress<'a> {
    pub id: Text<'a>,
    pub run_id: Text<'a>,
    #[serde(default)]
    pub name: Option<Text<'a>>,
    pub timestamp: Text<'a>,
    #[serde(default)]
    pub batch_id: i64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub batch_duration: Option<i64>,
    #[serde(default)]
    pub duration_ms: Pairs<'a, i64>,
    #[serde(default)]
    pub event_time: Pairs<'a, Text<'a>>,
    #[serde(default)]
    pub state_operators: Vec<StateProgress>,
    #[serde(default)]
    pub sources: Vec<SourceProgress<'a>>,
    #[serde(default)]
    pub sink: SinkProgress<'a>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StateProgress {
    #[serde(default)]
    pub num_rows_total: i64,
    #[serde(default)]
    pub num_rows_updated: i64,
    #[serde(default)]
    pub memory_used_bytes: i64,
    #[serde(default)]
    pub num_rows_dropped_by_watermark: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct SourceProgress<'a> {
    #[serde(default)]
    pub description: Text<'a>,
    #[serde(default)]
    pub num_input_rows: i64,
    /// A number, or the text `NaN`.
    #[serde(default)]
    pub input_rows_per_second: Option<Amount<'a>>,
    #[serde(default)]
    pub processed_rows_per_second: Option<Amount<'a>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct SinkProgress<'a> {
    #[serde(default)]
    pub description: Text<'a>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub num_output_rows: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct QueryTerminated<'a> {
    pub id: Text<'a>,
    pub run_id: Text<'a>,
    #[serde(default)]
    pub exception: Option<Text<'a>>,
}
