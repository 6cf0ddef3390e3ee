//! Structured streaming queries.

use serde::{Deserialize, Serialize};

use crate::Blob;

/// One run of a query.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StreamingQuery {
    pub id: String,
    pub run_id: String,
    pub name: Option<String>,
    pub started: Option<i64>,
    pub terminated: bool,
    pub error: Option<String>,
    pub sources: Vec<String>,
    pub sink: String,
    pub batch_count: u64,
    /// Rows a second, averaged over the batches.
    pub mean_input_rate: f64,
    pub mean_process_rate: f64,
    pub last_batch: Option<Batch>,
    /// Every batch, oldest first, in pieces.
    pub batches: Vec<Blob<Vec<Batch>>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    pub id: i64,
    pub time: i64,
    pub duration: i64,
    /// Where the time went: `addBatch`, `walCommit` and so on.
    pub steps: Vec<(String, i64)>,
    pub input_rows: i64,
    /// Rows a second; 0 where Spark has no figure.
    pub input_rate: f64,
    pub process_rate: f64,
    pub output_rows: Option<i64>,
    pub watermark: Option<i64>,
    /// Summed over the stateful operators.
    pub state_rows: i64,
    pub state_rows_updated: i64,
    pub state_bytes: i64,
    pub rows_dropped_by_watermark: i64,
}
