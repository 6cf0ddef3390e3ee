//! Quantiles over a stage's tasks, and over its executors.

use model::{Column, ExecutorWork, Metric, PEAK_NAMES, TaskStatus, Tasks};
use web::{Error, Opened, Reply, Request, Result};

use crate::json::{self, Json};
use crate::params;
use crate::stages::share_figures;
use crate::tasks::{FETCH_METRICS, INPUT_METRICS, LEADING_METRICS, OUTPUT_METRICS, PUSH_METRICS};

pub fn of_tasks(request: &Request, opened: &Opened) -> Result<Reply> {
    let key = crate::stages::key(request)?;
    let fractions = params::quantiles(request, &[0.05, 0.25, 0.5, 0.75, 0.95])?;
    json::about(opened, move |json, app| {
        let tasks = app.stage(key).map(|stage| app.tasks_in_spark(stage)).transpose()?.unwrap_or_default();
        let none =
            || Error::not_found(format!("No tasks reported metrics for {} / {} yet.", key.id, key.attempt));
        let summary = TaskSummary::new(&tasks, &fractions).ok_or_else(none)?;
        json.object(|json| summary.write(json));
        Ok(())
    })
}

/// Each of the two summaries, if there is anything to sum up.
pub fn write_both(json: &mut Json<'_>, tasks: &Tasks, executors: &[ExecutorWork], fractions: &[f64]) {
    if let Some(summary) = TaskSummary::new(tasks, fractions) {
        json.key("taskMetricsDistributions").object(|json| summary.write(json));
    }
    if !executors.is_empty() {
        json.key("executorMetricsDistributions").object(|json| write_executors(json, executors, fractions));
    }
}

fn as_doubles(values: &[i64]) -> Vec<f64> {
    values.iter().map(|&value| value as f64).collect()
}

fn write_executors(json: &mut Json<'_>, executors: &[ExecutorWork], fractions: &[f64]) {
    let spread = |mut values: Vec<i64>| as_doubles(&model::quantiles(&mut values, fractions));
    json.put("quantiles", fractions);
    let figures: Vec<_> = executors.iter().map(share_figures).collect();
    for (at, (name, _)) in figures[0].into_iter().enumerate() {
        json.put(name, spread(figures.iter().map(|of_one| of_one[at].1).collect()));
    }
    json.key("peakMemoryMetrics").object(|json| {
        for (at, name) in PEAK_NAMES.into_iter().enumerate() {
            json.put(
                name,
                spread(executors.iter().filter_map(|share| Some(share.peaks.as_ref()?[at])).collect()),
            );
        }
    });
}

struct TaskSummary<'a> {
    fractions: &'a [f64],
    by_column: Vec<(Column, Vec<i64>)>,
}

impl<'a> TaskSummary<'a> {
    fn new(tasks: &Tasks, fractions: &'a [f64]) -> Option<Self> {
        let timings = [Column::Duration, Column::GettingResultTime, Column::SchedulerDelay];
        let sums = [Column::ShuffleReadBytes, Column::ShuffleReadBlocks];
        let columns: Vec<_> =
            timings.into_iter().chain(sums).chain(Metric::ALL.map(Column::Metric)).collect();
        let mut by_column: Vec<_> =
            columns.iter().copied().zip(tasks.quantiles(&columns, fractions)?).collect();
        // Spark's mistake: for the timings it ranks failed tasks too, yet counts only the successful ones.
        let successful = tasks.with_status(|status| status == TaskStatus::Success).len();
        for (column, values) in by_column.iter_mut().take(timings.len()).filter(|_| successful < tasks.len())
        {
            let all = tasks.column(*column);
            let ranked = tasks.with_status(|status| *column == Column::Duration || status.has_ended());
            let mut ranked: Vec<_> =
                ranked.into_iter().map(|at| all[at]).filter(|&value| value >= 0).collect();
            if successful < ranked.len() {
                ranked.select_nth_unstable(successful);
                *values = model::quantiles(&mut ranked[..successful], fractions);
            }
        }
        Some(Self { fractions, by_column })
    }

    fn put(&self, json: &mut Json<'_>, name: &'static str, wanted: Column) {
        json.maybe(
            name,
            self.by_column.iter().find(|(column, _)| *column == wanted).map(|(_, all)| as_doubles(all)),
        );
    }

    fn put_metrics(&self, json: &mut Json<'_>, named: &[(&'static str, Metric)]) {
        named.iter().for_each(|&(name, metric)| self.put(json, name, Column::Metric(metric)));
    }

    fn write(&self, json: &mut Json<'_>) {
        use Metric::*;
        let (times, sizes) = LEADING_METRICS.split_at(7);
        json.put("quantiles", self.fractions);
        self.put(json, "duration", Column::Duration);
        self.put_metrics(json, times);
        self.put(json, "gettingResultTime", Column::GettingResultTime);
        self.put(json, "schedulerDelay", Column::SchedulerDelay);
        self.put_metrics(json, &[sizes[2], sizes[0], sizes[1]]);
        json.key("inputMetrics").object(|json| self.put_metrics(json, &INPUT_METRICS));
        json.key("outputMetrics").object(|json| self.put_metrics(json, &OUTPUT_METRICS));
        json.key("shuffleReadMetrics").object(|json| {
            self.put(json, "readBytes", Column::ShuffleReadBytes);
            self.put_metrics(json, &[("readRecords", ShuffleReadRecords)]);
            self.put_metrics(json, &FETCH_METRICS);
            self.put(json, "totalBlocksFetched", Column::ShuffleReadBlocks);
            self.put_metrics(json, &[("remoteReqsDuration", ShuffleRemoteRequestsDuration)]);
            json.key("shufflePushReadMetricsDist").object(|json| self.put_metrics(json, &PUSH_METRICS));
        });
        json.key("shuffleWriteMetrics").object(|json| {
            self.put_metrics(
                json,
                &[("writeBytes", ShuffleWriteBytes), ("writeRecords", ShuffleWriteRecords)],
            );
            self.put_metrics(json, &[("writeTime", ShuffleWriteTime)]);
        });
    }
}
