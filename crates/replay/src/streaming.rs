//! Structured streaming queries.

use events::{Amount, Progress, QueryStarted, QueryTerminated, Text};
use model::{Batch, BulkWriter, StreamingQuery};
use rustc_hash::FxHashMap;

const BATCHES_IN_A_BLOB: usize = 512;

#[derive(Clone, Default)]
pub struct Streaming {
    /// Each run, with its batches that are not written yet.
    runs: Vec<(StreamingQuery, Vec<Batch>)>,
    by_run_id: FxHashMap<String, usize>,
}

impl Streaming {
    fn run(&mut self, id: &str, run_id: &str, name: Option<&Text<'_>>) -> &mut (StreamingQuery, Vec<Batch>) {
        let at = *self.by_run_id.entry(run_id.to_owned()).or_insert_with(|| {
            let (id, run_id, name) = (id.to_owned(), run_id.to_owned(), name.map(ToString::to_string));
            self.runs.push((StreamingQuery { id, run_id, name, ..StreamingQuery::default() }, Vec::new()));
            self.runs.len() - 1
        });
        &mut self.runs[at]
    }

    pub fn start(&mut self, start: &QueryStarted<'_>) {
        self.run(&start.id, &start.run_id, start.name.as_ref()).0.started =
            start.timestamp.as_deref().and_then(time);
    }

    pub fn progress(&mut self, progress: &Progress<'_>, bulk: &mut BulkWriter) {
        let (query, unwritten) = self.run(&progress.id, &progress.run_id, progress.name.as_ref());
        let batch = batch(progress);
        query.started.get_or_insert(batch.time);
        query.sources = progress.sources.iter().map(|source| source.description.to_string()).collect();
        query.sink = progress.sink.description.to_string();
        query.batch_count += 1;
        query.mean_input_rate += (batch.input_rate - query.mean_input_rate) / query.batch_count as f64;
        query.mean_process_rate += (batch.process_rate - query.mean_process_rate) / query.batch_count as f64;
        query.last_batch = Some(batch.clone());
        unwritten.push(batch);
        if unwritten.len() == BATCHES_IN_A_BLOB {
            query.batches.push(bulk.put(&std::mem::take(unwritten)));
        }
    }

    pub fn terminate(&mut self, end: &QueryTerminated<'_>) {
        let (query, _) = self.run(&end.id, &end.run_id, None);
        query.terminated = true;
        query.error = end.exception.as_ref().map(ToString::to_string);
    }

    pub fn finish(self, bulk: &mut BulkWriter) -> Vec<StreamingQuery> {
        let finish = |(mut query, unwritten): (StreamingQuery, Vec<Batch>)| {
            query.batches.push(bulk.put(&unwritten));
            query
        };
        self.runs.into_iter().map(finish).collect()
    }
}

fn batch(progress: &Progress<'_>) -> Batch {
    let steps: Vec<_> = progress.duration_ms.iter().map(|(step, time)| (step.to_string(), *time)).collect();
    let trigger = steps.iter().find(|(step, _)| step == "triggerExecution").map(|&(_, time)| time);
    let mut batch = Batch {
        id: progress.batch_id,
        time: time(&progress.timestamp).unwrap_or(0),
        duration: progress.batch_duration.or(trigger).unwrap_or(0),
        steps,
        output_rows: progress.sink.num_output_rows.filter(|&rows| rows >= 0),
        watermark: progress.event_time.get("watermark").and_then(time).filter(|&time| time > 0),
        ..Batch::default()
    };
    for source in &progress.sources {
        batch.input_rows = batch.input_rows.saturating_add(source.num_input_rows);
        batch.input_rate += rate(source.input_rows_per_second.as_ref());
        batch.process_rate += rate(source.processed_rows_per_second.as_ref());
    }
    for state in &progress.state_operators {
        for (total, amount) in [
            (&mut batch.state_rows, state.num_rows_total),
            (&mut batch.state_rows_updated, state.num_rows_updated),
            (&mut batch.state_bytes, state.memory_used_bytes),
            (&mut batch.rows_dropped_by_watermark, state.num_rows_dropped_by_watermark),
        ] {
            *total = total.saturating_add(amount);
        }
    }
    batch
}

fn rate(amount: Option<&Amount<'_>>) -> f64 {
    amount
        .and_then(|amount| amount.to_string().parse().ok())
        .filter(|rate: &f64| rate.is_finite())
        .unwrap_or(0.0)
}

fn time(text: &str) -> Option<i64> {
    Some(text.parse::<jiff::Timestamp>().ok()?.as_millisecond())
}
