//! SQL executions.

mod graph;
mod metrics;

use std::collections::BTreeMap;

use events::{JobEnd, JobStart, SqlDriverUpdates, SqlEnd, SqlMetricsAdded, SqlPlanUpdate, SqlStart, TaskEnd};
use model::{BulkWriter, Execution, JobStatus, Plan, StageKey, in_set_order};
use rustc_hash::FxHashMap;

use self::metrics::{Kinds, StageReports};
use crate::redact::Redactor;
use crate::texts::Texts;

#[derive(Clone, Default)]
pub struct Executions {
    rows: BTreeMap<i64, Execution>,
    /// Those whose metrics are still coming in.
    open: BTreeMap<i64, Open>,
    /// For each stage of an open execution: its reports, and the executions that list it.
    stages: FxHashMap<u32, (StageReports, Vec<i64>)>,
    /// Each running job's execution, and its place among that one's jobs.
    running_jobs: FxHashMap<u32, (i64, usize)>,
}

#[derive(Clone, Default)]
struct Open {
    plan: Plan,
    plan_text: String,
    initial_plan: Option<Plan>,
    kinds: Kinds,
    stage_ids: Vec<u32>,
    of_driver: Vec<(i64, i64)>,
}

impl Open {
    fn set_plan(&mut self, logged: &events::Plan<'_>, text: &str) {
        self.plan = graph::build(logged);
        text.clone_into(&mut self.plan_text);
        for metric in self.plan.operators.iter().flat_map(|operator| &operator.metrics) {
            self.kinds.entry(metric.accumulator_id).or_insert_with(|| metric.kind.clone());
        }
    }
}

impl Executions {
    fn row(&mut self, id: i64) -> &mut Execution {
        self.rows.entry(id).or_insert_with(|| {
            self.open.insert(id, Open::default());
            Execution { id, root_id: id, ..Execution::default() }
        })
    }

    pub fn start(&mut self, start: &SqlStart<'_>, texts: &mut Texts, redactor: &Redactor) {
        let row = self.row(start.execution_id);
        row.root_id = start.root_execution_id.unwrap_or(row.id);
        row.query_id = start.query_id.as_ref().map(ToString::to_string);
        row.description = texts.id(&start.description);
        row.details = texts.id(&start.details);
        row.submitted = Some(start.time);
        row.modified_settings =
            start.modified_configs.as_ref().map(|all| redactor.all(all)).unwrap_or_default();
        let open = self.open.entry(start.execution_id).or_default();
        open.set_plan(&start.spark_plan_info, &start.physical_plan_description);
    }

    pub fn update_plan(&mut self, update: &SqlPlanUpdate<'_>, bulk: &mut BulkWriter) {
        let id = update.execution_id;
        self.row(id);
        let (Some(row), Some(open)) = (self.rows.get_mut(&id), self.open.get_mut(&id)) else { return };
        if open.initial_plan.is_none() && row.submitted.is_some() {
            open.initial_plan = Some(std::mem::take(&mut open.plan));
            row.initial_plan_text = Some(bulk.put(&open.plan_text));
        }
        open.set_plan(&update.spark_plan_info, &update.physical_plan_description);
    }

    pub fn add_metrics(&mut self, added: &SqlMetricsAdded<'_>) {
        if let Some(open) = self.open.get_mut(&added.execution_id) {
            open.kinds.extend(
                added.sql_plan_metrics.iter().map(|metric| (metric.accumulator_id, graph::kind(metric))),
            );
        }
    }

    pub fn add_driver_values(&mut self, updates: &SqlDriverUpdates) {
        if let Some(open) = self.open.get_mut(&updates.execution_id) {
            open.of_driver.extend(&updates.accum_updates);
        }
    }

    pub fn end(&mut self, end: &SqlEnd<'_>, bulk: &mut BulkWriter) {
        if let Some(row) = self.rows.get_mut(&end.execution_id).filter(|row| row.completed.is_none()) {
            row.completed = Some(end.time);
            row.error = end.error_message.as_ref().map(ToString::to_string);
            self.close(end.execution_id, bulk);
        }
    }

    pub fn job_started(&mut self, start: &JobStart<'_>) {
        let Some(id) = crate::jobs::execution_id(start) else { return };
        let row = self.row(id);
        row.error_lost_in_spark |=
            row.completed.is_some() && row.jobs.iter().all(|&(_, status)| status != JobStatus::Running);
        row.jobs.push((start.job_id, JobStatus::Running));
        let place = row.jobs.len() - 1;
        self.running_jobs.insert(start.job_id, (id, place));

        let Some(open) = self.open.get_mut(&id) else { return };
        open.stage_ids.extend(in_set_order(&start.stage_ids));
        for stage in start.stages.iter().flatten().filter(|_| !open.kinds.is_empty()) {
            let fresh = StageReports::new(StageKey { id: stage.id, attempt: 0 }, stage.task_count);
            let mut users = self.stages.remove(&stage.id).map(|(_, users)| users).unwrap_or_default();
            users.push(id);
            self.stages.insert(stage.id, (fresh, users));
        }
    }

    pub fn job_ended(&mut self, end: &JobEnd<'_>) {
        if let Some((id, place)) = self.running_jobs.remove(&end.job_id) {
            self.row(id).jobs[place].1 =
                if end.result.succeeded() { JobStatus::Succeeded } else { JobStatus::Failed };
        }
    }

    /// A new attempt starts its reports afresh.
    pub fn stage_submitted(&mut self, stage: StageKey) {
        if let Some((reports, _)) =
            self.stages.get_mut(&stage.id).filter(|(reports, _)| reports.stage != stage)
        {
            *reports = StageReports::new(stage, reports.task_count);
        }
    }

    #[inline]
    pub fn task_ended(&mut self, end: &TaskEnd<'_>) {
        if let Some((reports, users)) = self.stages.get_mut(&end.stage_id)
            && reports.stage.attempt == end.stage_attempt
            && let Some(open) = users.last().and_then(|id| self.open.get(id))
        {
            reports.add(&end.task, &open.kinds);
        }
    }

    /// Works out an execution's metrics and writes its plans.
    fn close(&mut self, id: i64, bulk: &mut BulkWriter) {
        let Some(mut open) = self.open.remove(&id) else { return };
        let stage_ids = in_set_order(&open.stage_ids);
        let reports =
            stage_ids.iter().filter_map(|stage_id| self.stages.get(stage_id)).map(|(reports, _)| reports);
        let mut gathered = metrics::gather(reports, &open.of_driver);
        let plans = [&mut open.plan].into_iter().chain(&mut open.initial_plan);
        for operator in plans.flat_map(|plan| &mut plan.operators) {
            for metric in &mut operator.metrics {
                if let Some(reported) = gathered.get_mut(&metric.accumulator_id) {
                    metric.value = Some(reported.summarize(&metric.kind));
                    operator.stage_ids.extend(&reported.stage_ids);
                }
            }
            operator.stage_ids.sort_unstable();
            operator.stage_ids.dedup();
        }
        for stage_id in stage_ids {
            if let Some((_, users)) = self.stages.get_mut(&stage_id) {
                users.retain(|&user| user != id);
                if users.is_empty() {
                    self.stages.remove(&stage_id);
                }
            }
        }
        let row = self.row(id);
        row.plan = bulk.put(&open.plan);
        row.plan_text = bulk.put(&open.plan_text);
        row.initial_plan = open.initial_plan.map(|plan| bulk.put(&plan));
    }

    pub fn finish(mut self, bulk: &mut BulkWriter) -> Vec<Execution> {
        while let Some(&id) = self.open.keys().next() {
            self.close(id, bulk);
        }
        self.rows.into_values().collect()
    }
}
