//! Structured streaming queries, for which Spark has no endpoint.

use model::{Batch, StreamingQuery};
use web::{Error, Opened, Reply, Request, Result};

use crate::json::{self, Json};
use crate::params::Window;

/// Spark's `/streaming` is for DStreams, whose events are never logged.
pub fn no_listener(_: &Request, opened: &Opened) -> Result<Reply> {
    Err(Error::not_found(format!("no streaming listener attached to {}", opened.app.summary.name)))
}

pub fn queries(request: &Request, opened: &Opened) -> Result<Reply> {
    let window = Window::parse(request)?;
    json::about(opened, |json, app| {
        json.list(window.of(&app.streaming_queries), |json, query| {
            write(json, query);
            Ok(())
        })
    })
}

pub fn query(request: &Request, opened: &Opened) -> Result<Reply> {
    let (run_id, window) = (request.capture("run").unwrap_or_default().to_owned(), Window::parse(request)?);
    json::about(opened, move |json, app| {
        let query = app.streaming_queries.iter().find(|query| query.run_id == run_id);
        let query = query.ok_or_else(|| Error::not_found(format!("unknown run id: {run_id}")))?;
        let batches = query.batches.iter().flat_map(|piece| match app.load(piece) {
            Ok(batches) => batches.into_iter().map(Ok).collect(),
            Err(damaged) => vec![Err(damaged)],
        });
        json.object(|json| {
            write(json, query);
            json.key("batches").list(window.of(batches), |json, batch| {
                write_batch(json, &batch?);
                Ok(())
            })
        })
    })
}

fn write(json: &mut Json<'_>, query: &StreamingQuery) {
    json.put("id", &query.id);
    json.put("runId", &query.run_id);
    json.maybe("name", query.name.as_ref());
    json.put(
        "status",
        match (query.terminated, &query.error) {
            (false, _) => "RUNNING",
            (true, None) => "FINISHED",
            (true, Some(_)) => "FAILED",
        },
    );
    json.date("startTime", query.started);
    json.maybe("errorMessage", query.error.as_ref());
    json.put("sources", &query.sources);
    json.put("sink", &query.sink);
    json.put("numBatches", query.batch_count);
    json.put("meanInputRowsPerSecond", query.mean_input_rate);
    json.put("meanProcessedRowsPerSecond", query.mean_process_rate);
}

fn write_batch(json: &mut Json<'_>, batch: &Batch) {
    json.put("batchId", batch.id);
    json.date("timestamp", batch.time);
    json.put("batchDuration", batch.duration);
    json.map("durationMs", batch.steps.iter().map(|(step, time)| (step, time)));
    json.put("numInputRows", batch.input_rows);
    json.put("inputRowsPerSecond", batch.input_rate);
    json.put("processedRowsPerSecond", batch.process_rate);
    json.maybe("numOutputRows", batch.output_rows);
    json.date("watermark", batch.watermark);
    json.put("numStateRows", batch.state_rows);
    json.put("numStateRowsUpdated", batch.state_rows_updated);
    json.put("stateMemoryUsedBytes", batch.state_bytes);
    json.put("numRowsDroppedByWatermark", batch.rows_dropped_by_watermark);
}
