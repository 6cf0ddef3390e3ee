//! Structured streaming: the runs of queries, and the batches of one run.

mod charts;

use maud::{Markup, html};
use model::{Application, Batch, StreamingQuery};
use web::{Opened, Reply, Request, Result, encode};

use crate::failure::{root_line, root_notice};
use crate::frame::{self, Tab};
use crate::links::Links;
use crate::ui::format::{bytes, count, duration, shorten, time};
use crate::ui::{Column, Facts, Table, Tone, badge, clipped, heading, some_of};
use crate::waiting::unknown_name;

pub fn page(request: &Request, opened: &Opened) -> Result<Reply> {
    let (app, links) = (&*opened.app, Links::new(request, &opened.entry));
    let name = |query: &StreamingQuery| {
        html! {
            a href={ (links.tab(Tab::Streaming)) "statistics/?id=" (encode(&shorten(&query.run_id, 200))) } { (clipped(title(query))) }
            small { (clipped(&format!("Run {} of query {}", shorten(&query.run_id, 40), shorten(&query.id, 40)))) }
            @if let Some(error) = &query.error { (root_line(error)) }
        }
    };
    let rate_column = |title, read: fn(&StreamingQuery) -> f64| {
        let column = Column::new(title, move |query| html! { (rate(read(query))) });
        column
            .sorted_by(move |query| Some(read(query)))
            .on_the_right()
            .hint("Rows a second, averaged over the batches")
    };
    let table = Table::new("run", "Queries", &app.streaming_queries)
        .column(Column::text("Query", title).shown(name).wide())
        .column(Column::text("Status", |query| status(app, query).0).shown(|query| status_badge(app, query)))
        .column(Column::time("Started", |query: &StreamingQuery| query.started))
        .column(Column::number("Duration", lifetime, duration))
        .column(Column::number("Batches", |query: &StreamingQuery| Some(query.batch_count as i64), count))
        .column(Column::number(
            "Last batch",
            |query: &StreamingQuery| Some(query.last_batch.as_ref()?.id),
            count,
        ))
        .column(rate_column("Input rate", |query| query.mean_input_rate))
        .column(rate_column("Process rate", |query| query.mean_process_rate))
        .searching(|query| &query.id)
        .searching(|query| &query.run_id)
        .searching(|query| query.error.as_deref().unwrap_or(""))
        .descending("Started")
        .when_empty("The log has no streaming queries.");
    let body = html! { (heading("Structured streaming", html! {}, html! {})) (table.render(request)?) };
    Ok(frame::application(request, opened, Tab::Streaming, "Structured streaming", body))
}

pub fn statistics(request: &Request, opened: &Opened) -> Result<Reply> {
    let app = &*opened.app;
    let id = request.query.required_text("id")?;
    let runs = app.streaming_queries.iter();
    let query = runs.clone().find(|query| query.run_id == id);
    let query = query.ok_or_else(|| unknown_name("streaming run", id, runs.map(|query| &*query.run_id)))?;
    let mut batches = Vec::new();
    for piece in &query.batches {
        batches.extend(app.load(piece)?);
    }
    let rows = batches.iter().map(|batch| batch.input_rows).fold(0, i64::saturating_add);
    let facts = Facts::default()
        .with_some("Started", query.started.map(time))
        .with_some("Duration", lifetime(query).map(duration))
        .with("Batches", count(query.batch_count))
        .with("Input rows", count(rows))
        .with("Sources", some_of(query.sources.iter().map(|source| shorten(source, 60)), 3))
        .with("Sink", shorten(&query.sink, 60));
    let under = html! { "Run " (shorten(id, 40)) " of query " (shorten(&query.id, 40)) };
    let body = html! {
        (heading(title(query), status_badge(app, query), under))
        @if let Some(error) = &query.error { (root_notice(error)) }
        (facts)
        @if batches.len() > 1 { (charts::all(&batches)) }
        (batch_table(request, &batches)?)
    };
    Ok(frame::application(request, opened, Tab::Streaming, title(query), body))
}

fn title(query: &StreamingQuery) -> &str {
    query.name.as_deref().filter(|name| !name.trim().is_empty()).unwrap_or("Query with no name")
}

fn status(app: &Application, query: &StreamingQuery) -> (&'static str, Tone) {
    match query {
        StreamingQuery { error: Some(_), .. } => ("Failed", Tone::Bad),
        StreamingQuery { terminated: true, .. } => ("Finished", Tone::Good),
        _ if app.summary.ended.is_some() => ("Never ended", Tone::Idle),
        _ => ("Running", Tone::Busy),
    }
}

fn status_badge(app: &Application, query: &StreamingQuery) -> Markup {
    let (name, tone) = status(app, query);
    badge(tone, name)
}

/// To the end of its last batch, since the event that ends a query has no time.
fn lifetime(query: &StreamingQuery) -> Option<i64> {
    let last = query.last_batch.as_ref()?;
    Some(last.time.saturating_add(last.duration).saturating_sub(query.started?))
}

/// Rows a second.
fn rate(rate: f64) -> String {
    if rate < 100.0 { format!("{rate:.1}/s") } else { format!("{}/s", count(rate.round() as i64)) }
}

/// How far the watermark is behind the batch. A watermark of 0 is one that is not set yet.
fn watermark_gap(batch: &Batch) -> Option<i64> {
    batch.watermark.filter(|&watermark| watermark > 0).map(|watermark| batch.time.saturating_sub(watermark))
}

fn batch_table(request: &Request, batches: &[Batch]) -> Result<Markup> {
    let rate_column = |title, read: fn(&Batch) -> f64| {
        Column::new(title, move |batch| html! { (rate(read(batch))) })
            .sorted_by(move |it| Some(read(it)))
            .on_the_right()
    };
    Table::new("batch", "Batches", batches)
        .column(Column::id("Batch", |batch: &Batch| batch.id))
        .column(Column::time("Started", |batch: &Batch| Some(batch.time)))
        .column(Column::number("Duration", |batch: &Batch| Some(batch.duration), duration))
        .column(Column::number("Input rows", |batch: &Batch| Some(batch.input_rows), count))
        .column(rate_column("Input rate", |batch| batch.input_rate))
        .column(rate_column("Process rate", |batch| batch.process_rate))
        .column(
            Column::number("Output rows", |batch: &Batch| batch.output_rows.filter(|&rows| rows >= 0), count)
                .optional(),
        )
        .column(Column::amount("State rows", |batch: &Batch| batch.state_rows, count))
        .column(Column::amount("Updated", |batch: &Batch| batch.state_rows_updated, count))
        .column(Column::amount("State size", |batch: &Batch| batch.state_bytes, bytes))
        .column(Column::number("Watermark gap", watermark_gap, duration).optional())
        .column(Column::amount("Late rows", |batch: &Batch| batch.rows_dropped_by_watermark, count))
        .descending("Batch")
        .when_empty("It finished no batch.")
        .short()
        .render(request)
}
