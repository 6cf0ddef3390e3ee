//! `/sql`.

use std::collections::HashMap;

use model::{Application, Execution, JobStatus, MetricKind, Operator, Plan, PlanMetric};
use web::{Error, Opened, Reply, Request, Result};

use crate::json::{self, Json};
use crate::params::{self, Window};

#[derive(Clone, Copy)]
struct Depth {
    graph: bool,
    text: bool,
}

impl Depth {
    fn parse(request: &Request) -> Result<Self> {
        Ok(Self {
            graph: request.query.flag("details", true)?,
            text: request.query.flag("planDescription", true)?,
        })
    }
}

pub fn list(request: &Request, opened: &Opened) -> Result<Reply> {
    let (depth, window) = (Depth::parse(request)?, Window::parse(request)?);
    json::about(opened, move |json, app| {
        json.list(window.of(&app.executions), |json, execution| write(json, app, execution, depth))
    })
}

pub fn one(request: &Request, opened: &Opened) -> Result<Reply> {
    let (id, depth) = (request.id("execution")?, Depth::parse(request)?);
    json::about(opened, move |json, app| json.object(|json| write(json, app, known(app, id)?, depth)))
}

/// Ours: the plan's metrics as numbers, and the stages that ran each operator.
pub fn metrics(request: &Request, opened: &Opened) -> Result<Reply> {
    let id = request.id("execution")?;
    json::about(opened, move |json, app| {
        json.list(app.load(&known(app, id)?.plan)?.operators.iter().enumerate(), |json, (id, operator)| {
            json.put("nodeId", id);
            json.put("nodeName", &operator.name);
            json.put("stageIds", &operator.stage_ids);
            json.key("metrics")
                .objects(operator.metrics.iter().filter(|metric| metric.value.is_some()), write_numbers);
            Ok(())
        })
    })
}

fn known(app: &Application, id: i64) -> Result<&Execution> {
    app.execution(id).ok_or_else(|| Error::not_found(format!("unknown query execution id: {id}")))
}

fn write(json: &mut Json<'_>, app: &Application, execution: &Execution, depth: Depth) -> Result<()> {
    let error = execution.error.as_deref().filter(|_| !execution.error_lost_in_spark);
    let submitted = execution.submitted.unwrap_or(-1);
    json.put("id", execution.id);
    json.put("status", execution.status_given(error).name());
    json.put("description", app.text(execution.description));
    json.put("planDescription", if depth.text { app.load(&execution.plan_text)? } else { String::new() });
    json.date("submissionTime", submitted);
    json.put("duration", execution.completed.unwrap_or_else(params::now).saturating_sub(submitted));
    let statuses: HashMap<u32, JobStatus> = execution.jobs.iter().copied().collect();
    let job_ids = model::in_set_order(&execution.jobs.iter().map(|&(id, _)| id).collect::<Vec<_>>());
    for (name, status) in [
        ("runningJobIds", JobStatus::Running),
        ("successJobIds", JobStatus::Succeeded),
        ("failedJobIds", JobStatus::Failed),
    ] {
        json.put(name, job_ids.iter().filter(|id| statuses[id] == status).collect::<Vec<_>>());
    }
    let plan = if depth.graph { app.load(&execution.plan)? } else { Plan::default() };
    json.key("nodes").objects(plan.operators.iter().enumerate().rev(), |json, (id, operator)| {
        json.put("nodeId", id);
        write_node(json, &plan, operator);
    });
    json.key("edges").objects(&plan.edges, |json, (from, to)| {
        json.put("fromId", from);
        json.put("toId", to);
    });
    json.maybe("queryId", execution.query_id.as_ref());
    json.maybe("errorMessage", error);
    json.put("rootExecutionId", execution.root_id);
    json.pairs("modifiedConfigs", &execution.modified_settings);
    Ok(())
}

fn write_node(json: &mut Json<'_>, plan: &Plan, operator: &Operator) {
    let codegen_id = |cluster: u32| {
        let name = &plan.operators[cluster as usize].name;
        name.strip_prefix("WholeStageCodegen (")?.strip_suffix(')')?.parse::<i64>().ok()
    };
    json.put("nodeName", &operator.name);
    json.maybe("wholeStageCodegenId", operator.cluster.and_then(codegen_id));
    let reported = operator.metrics.iter().filter_map(|metric| Some((metric, metric.value.as_ref()?)));
    json.key("metrics").objects(reported, |json, (metric, value)| {
        json.put("name", &metric.name);
        json.put("value", value.in_spark_words(&metric.kind));
    });
    json.put("desc", &operator.description);
}

fn write_numbers(json: &mut Json<'_>, metric: &PlanMetric) {
    let Some(value) = &metric.value else { return };
    json.put("name", &metric.name);
    json.put(
        "unit",
        match &metric.kind {
            MetricKind::Sum => "count",
            MetricKind::Size => "bytes",
            MetricKind::Milliseconds => "milliseconds",
            MetricKind::Nanoseconds => "nanoseconds",
            MetricKind::Average => "tenths",
            MetricKind::Other(name) => name,
        },
    );
    json.put("total", value.total);
    if metric.kind != MetricKind::Sum {
        json.put("count", value.count);
        json.put("min", value.least);
        json.put("median", value.median);
        json.put("max", value.greatest);
        json.maybe("maxStage", value.greatest_in.map(|place| place.stage.to_string()));
        json.maybe("maxTaskId", value.greatest_in.map(|place| place.task_id));
    }
}
