//! A plan's operators as a table, and the metrics of one of them.

use maud::{Markup, html};
use model::{Application, Execution, MetricKind, MetricValue, Plan, PlanMetric, StageStatus};
use rustc_hash::FxHashMap;
use web::{Request, Result};

use super::cost::Costed;
use super::drawing::{arguments, card_id};
use crate::links::Links;
use crate::ui::format::{bytes, count, duration, nanoseconds, shorten};
use crate::ui::{Column, Table, Tone, clipped, meter, preformatted, some_of};

/// The page with this operator selected, scrolled to `anchor`.
pub fn link(request: &Request, operator: usize, anchor: &str) -> String {
    let changes =
        [("operator", &*operator.to_string()), ("near", ""), ("metric.page", ""), ("metric.search", "")];
    format!("{}#{anchor}", request.link_with(&changes))
}

/// The page of a stage's latest attempt.
pub fn stage_link(app: &Application, links: &Links, id: u32) -> Option<String> {
    app.attempts(id).last().map(|stage| links.stage(stage.key))
}

/// A stage that failed or still runs may have reported no metrics. Its RDDs name its generated code too.
pub fn place_silent_ones(app: &Application, query: &Execution, plan: &mut Plan) {
    let stage_ids = query.jobs.iter().filter_map(|&(id, _)| app.job(id)).flat_map(|job| &job.stage_ids);
    let stages = stage_ids.flat_map(|&id| app.attempts(id));
    let mut stage_of = FxHashMap::default();
    for stage in stages.filter(|stage| matches!(stage.status, StageStatus::Failed | StageStatus::Active)) {
        let scopes = stage.rdds.iter().filter_map(|&rdd| app.rdd(rdd).scope);
        stage_of.extend(scopes.map(|scope| (app.text(app.scope(scope).name), stage.key.id)));
    }
    // Subqueries number theirs afresh, and old versions not at all, so a name may stand for several.
    let mut silent = FxHashMap::<String, Vec<_>>::default();
    for cluster in plan.operators.iter_mut().filter(|it| it.is_cluster && it.stage_ids.is_empty()) {
        silent.entry(cluster.name.clone()).or_default().push(&mut cluster.stage_ids);
    }
    for (name, mut clusters) in silent.into_iter().filter(|(_, clusters)| clusters.len() == 1) {
        clusters[0].extend(stage_of.get(&*name));
    }
}

fn stage_links(app: &Application, links: &Links, ids: &[u32], most: usize) -> Markup {
    some_of(ids.iter().map(|&id| html! { a href=[stage_link(app, links, id)] { (id) } }), most)
}

pub fn table(request: &Request, app: &Application, links: &Links, costed: &Costed) -> Result<Markup> {
    let Costed { plan, costs, costliest } = costed;
    let name = |id: usize| {
        let operator = &plan.operators[id];
        html! {
            a href=(link(request, id, "metric")) { (shorten(&operator.name, 80)) }
            small { (clipped(&arguments(operator))) }
        }
    };
    let time = |id: usize| {
        let longest = costliest.map_or(0, |(_, time)| time);
        html! {
            @if let Some((time, name)) = costs[id].time {
                span title=(shorten(name, 80)) { (duration(time)) } " " (meter(&[(Tone::Warn, time)], longest))
            }
        }
    };
    let time_hint =
        "Its longest timing, over all tasks. That of a WholeStageCodegen includes waiting for its input";
    let stages = Column::new("Stages", |id| stage_links(app, links, costed.stage_ids(id), 4));
    Table::new("operators", "Operators", 0..plan.operators.len())
        .column(Column::id("Id", |id| id as i64))
        .column(Column::text("Operator", |id: usize| &plan.operators[id].name).shown(name).wide())
        .column(
            Column::number("Time", |id: usize| Some(costs[id].time?.0), duration)
                .shown(time)
                .hint(time_hint)
                .optional(),
        )
        .column(Column::number("Rows", |id: usize| costs[id].rows, count).optional())
        .column(Column::number("Data", |id: usize| costs[id].bytes, bytes).optional())
        .column(Column::amount("Spill", |id: usize| costs[id].spill, bytes))
        .column(
            Column::amount("Peak memory", |id: usize| costs[id].peak_memory, bytes)
                .hint("Summed over all tasks"),
        )
        .column(stages.sorted_by(|id| costed.stage_ids(id).first().map(|&first| first.into())).optional())
        .searching(|id| &plan.operators[id].description)
        .descending("Time")
        .short()
        .render(request)
}

/// The selected operator in full.
pub fn metrics(
    request: &Request,
    app: &Application,
    links: &Links,
    costed: &Costed,
    id: usize,
) -> Result<Markup> {
    let operator = &costed.plan.operators[id];
    let title = format!("Operator {id}: {}", shorten(&operator.name, 80));
    let above = html! {
        (preformatted(&operator.description, 20_000))
        p {
            a href={ "#" (card_id(id)) } { "Show it in the plan" }
            @if !costed.stage_ids(id).is_empty() { " · Stages: " (stage_links(app, links, costed.stage_ids(id), 50)) }
        }
    };
    // A sum has only a total, and an average has all but that.
    let figure = |title, read: fn(&MetricValue) -> i64, is_total: bool| {
        let applies = move |metric: &PlanMetric, value: &MetricValue| match metric.kind {
            MetricKind::Sum => is_total,
            MetricKind::Average => is_total == (value.count <= 1),
            _ => is_total || value.count > 1,
        };
        let cell = move |metric: &PlanMetric| {
            let value = metric.value.as_ref().filter(|value| applies(metric, value));
            html! { @if let Some(value) = value { (in_units(&metric.kind, read(value))) } }
        };
        Column::new(title, cell).on_the_right().optional()
    };
    let greatest_in = |metric: &PlanMetric| {
        let value = metric.value.as_ref().filter(|value| value.count > 1 && value.greatest > value.least);
        html! {
            @if let Some(place) = value.and_then(|value| value.greatest_in) {
                a href=(links.stage(place.stage)) { "Stage " (place.stage) } ", task " (place.task_id)
            }
        }
    };
    Table::new("metric", &title, operator.metrics.iter().filter(|metric| metric.value.is_some()))
        .column(Column::text("Metric", |metric: &PlanMetric| &metric.name).wide())
        .column(figure("Total", |value| value.total, true))
        .column(figure("Least", |value| value.least, false))
        .column(figure("Median", |value| value.median, false))
        .column(figure("Greatest", |value| value.greatest, false))
        .column(Column::new("Greatest in", greatest_in).optional())
        .ascending("Metric")
        .above(above)
        .when_empty("It reported no metrics.")
        .render(request)
}

fn in_units(kind: &MetricKind, value: i64) -> String {
    match kind {
        MetricKind::Size => bytes(value),
        MetricKind::Milliseconds => duration(value),
        MetricKind::Nanoseconds => nanoseconds(value),
        MetricKind::Average => kind.in_spark_words(value),
        MetricKind::Sum | MetricKind::Other(_) => count(value),
    }
}
