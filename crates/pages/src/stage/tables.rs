//! A stage's quantiles, executors and accumulators.

use maud::{Markup, html};
use model::{Accumulator, Application, ExecutorWork, Stage, Tasks};
use web::{Request, Result};

use super::measures::MEASURES;
use crate::ui::format::{count, counted, duration, shorten};
use crate::ui::{Column, Table, Tone, badge};

const QUANTILES: [(&str, f64); 5] =
    [("Least", 0.0), ("25%", 0.25), ("Median", 0.5), ("75%", 0.75), ("Most", 1.0)];

/// Each measure of a larger stage takes milliseconds, so the lesser ones wait until they are asked for.
const LARGE_STAGE: usize = 200_000;

pub fn quantiles(request: &Request, stage: &Stage, tasks: &Tasks) -> Markup {
    let all = tasks.len() <= LARGE_STAGE || request.query.text("metrics").is_some();
    let measures: Vec<_> = MEASURES
        .iter()
        .filter(|measure| (all || measure.is_main) && measure.occurs_in(&stage.work().metrics))
        .collect();
    let columns: Vec<_> = measures.iter().map(|measure| measure.column).collect();
    let Some(rows) = tasks.quantiles(&columns, &QUANTILES.map(|(_, fraction)| fraction)) else {
        return html! {};
    };
    html! {
        section.panel #quantiles {
            header {
                h2 { "Quantiles" }
                small { "of " (counted(stage.work().counts.completed, "successful task")) }
                @if !all { .chips { a href={ (request.link_with(&[("metrics", "all")])) "#quantiles" } { "Every metric" } } }
            }
            .scroll { table {
                thead { tr {
                    th scope="col" { "Metric" }
                    @for (name, _) in QUANTILES { th.number scope="col" { (name) } }
                    th.number scope="col" { "Spread" }
                } }
                tbody { @for (measure, values) in measures.iter().zip(rows).filter(|(_, values)| values.iter().any(|&value| value != 0)) {
                    tr {
                        th scope="row" { (measure.title) }
                        @for &value in &values { td.number { ((measure.show)(value)) } }
                        td.number { (box_plot(&values)) }
                    }
                } }
            } }
        }
    }
}

/// From zero to the most: a line over the whole range, a box over the middle half, a mark at the median.
fn box_plot(values: &[i64]) -> Markup {
    let x = |at: usize| (158.0 * values[at].max(0) as f64 / values[4].max(1) as f64) as i64;
    html! {
        svg.chart.spread.series-1 width="160" height="10" aria-hidden="true" {
            path.stroke d={ "M" (x(0)) " 5H" (x(4)) } {}
            rect.span x=(x(1)) width=(x(3) - x(1)) height="10" {}
            rect.fill x=(x(2)) width="2" height="10" {}
        }
    }
}

pub fn executors(request: &Request, app: &Application, stage: &Stage) -> Result<Markup> {
    let detail = app.load(&stage.detail)?;
    let id = |work: &ExecutorWork| app.text(work.executor);
    let address = |work: &ExecutorWork| {
        app.executor(id(work)).and_then(|executor| executor.address()).unwrap_or_default()
    };
    let name = |work: &ExecutorWork| html! { (shorten(id(work), 40)) @if work.excluded { " " (badge(Tone::Warn, "Excluded")) } };
    let mut table = Table::new("executor", "Executors", &detail.executors)
        .column(Column::text("Executor", id).shown(name))
        .column(Column::text("Address", address).wide())
        .column(Column::number("Task time", |work: &ExecutorWork| Some(work.task_time), duration))
        .column(Column::amount("Succeeded", |work: &ExecutorWork| work.counts.completed, count))
        .column(Column::amount("Failed", |work: &ExecutorWork| work.counts.failed, count))
        .column(Column::amount("Killed", |work: &ExecutorWork| work.counts.killed, count));
    for measure in MEASURES.iter().filter(|measure| measure.is_main) {
        let value = |work: &ExecutorWork| measure.in_metrics(&work.metrics).unwrap_or(0);
        table = table.column(Column::amount(measure.title, value, measure.show));
    }
    let speculation = html! {
        @if let Some(speculation) = &detail.speculation {
            small { (counted(speculation.tasks, "speculative task")) ", of which " (count(speculation.counts.completed)) " succeeded" }
        }
    };
    table
        .descending("Task time")
        .short()
        .filters(speculation)
        .when_empty("No task has ended.")
        .render(request)
}

pub fn accumulators(request: &Request, stage: &Stage) -> Result<Markup> {
    if stage.accumulators.is_empty() {
        return Ok(html! {});
    }
    Table::new("accumulator", "Accumulators", &stage.accumulators)
        .column(Column::id("Id", |accumulator: &Accumulator| accumulator.id))
        .column(
            Column::text("Name", |accumulator: &Accumulator| accumulator.name.as_deref().unwrap_or_default())
                .wide(),
        )
        .column(
            Column::text("Value", |accumulator: &Accumulator| {
                accumulator.value.as_deref().unwrap_or_default()
            })
            .wide(),
        )
        .ascending("Id")
        .short()
        .render(request)
}
