//! The list of SQL executions, which the pages call queries.

mod cost;
mod drawing;
pub mod execution;
mod operators;

use maud::{Markup, html};
use model::{Application, Execution, ExecutionStatus, JobStatus};
use web::{Opened, Reply, Request, Result};

use crate::failure::root_line;
use crate::frame::{self, Tab};
use crate::links::Links;
use crate::ui::format::{count, duration};
use crate::ui::{Column, Facts, Table, Tone, badge, clipped, filter_by_status, heading, some_of};

/// In the order of [`ExecutionStatus`]: its value in an address, its name and its tone.
const STATUSES: [(&str, &str, Tone); 3] = [
    ("running", "Running", Tone::Busy),
    ("completed", "Completed", Tone::Good),
    ("failed", "Failed", Tone::Bad),
];

pub fn page(request: &Request, opened: &Opened) -> Result<Reply> {
    let (app, links) = (&*opened.app, Links::new(request, &opened.entry));
    let durations = || app.executions.iter().filter_map(Execution::duration);
    let mean = durations().fold(0, i64::saturating_add).checked_div(durations().count() as i64);
    let failed = app.executions.iter().filter(|query| query.status() == ExecutionStatus::Failed).count();
    let longest = app.executions.iter().filter_map(|query| Some((query.duration()?, query.id))).max();
    let facts = Facts::default()
        .with("Queries", count(app.executions.len()))
        .with("Failed", count(failed))
        .with_some("Mean duration", mean.map(duration))
        .with_some(
            "Longest",
            longest.map(|(time, id)| html! { a href=(links.execution(id)) { (duration(time)) } }),
        );
    let body = html! {
        (heading("SQL queries", html! {}, html! {}))
        (facts)
        (table(request, app, &links, "Queries", app.executions.iter().collect())?)
    };
    Ok(frame::application(request, opened, Tab::Sql, "SQL queries", body))
}

fn status_badge(app: &Application, query: &Execution) -> Markup {
    match STATUSES[query.status() as usize] {
        _ if query.status() == ExecutionStatus::Running && app.summary.ended.is_some() => {
            badge(Tone::Idle, "Never ended")
        }
        (_, name, tone) => badge(tone, name),
    }
}

/// Before Spark 3.4 a query has no error of its own, only its failed job's.
fn failure<'a>(app: &'a Application, query: &'a Execution) -> Option<&'a str> {
    let of_job = || query.jobs.iter().find_map(|&(id, _)| app.job(id)?.failure).map(|text| app.text(text));
    let has_failed = query.status() == ExecutionStatus::Failed;
    has_failed.then(|| query.error.as_deref().or_else(of_job)).flatten()
}

fn table(
    request: &Request,
    app: &Application,
    links: &Links,
    title: &str,
    mut queries: Vec<&Execution>,
) -> Result<Markup> {
    let filters = filter_by_status(request, ("query", "query.status"), &STATUSES, &mut queries, |query| {
        query.status() as usize
    });
    let description = |query: &Execution| {
        let text = app.text(query.description);
        html! {
            a href=(links.execution(query.id)) { (clipped(if text.trim().is_empty() { "(no description)" } else { text })) }
            @if let Some(failure) = failure(app, query) { (root_line(failure)) }
        }
    };
    let jobs = |query: &Execution| {
        let link = |&(id, status): &(u32, JobStatus)| {
            html! { a class=[(status == JobStatus::Failed).then_some("toned bad")] href=(links.job(id)) { (id) } }
        };
        some_of(query.jobs.iter().map(link), 6)
    };
    let root = |query: &Execution| Some(query.root_id).filter(|&root| root != query.id);
    let root_link =
        move |query| html! { @if let Some(id) = root(query) { a href=(links.execution(id)) { (id) } } };
    Table::new("query", title, queries)
        .column(Column::id("Query", |query: &Execution| query.id))
        .column(
            Column::text("Description", |query: &Execution| app.text(query.description))
                .shown(description)
                .wide(),
        )
        .column(Column::number("Part of", root, count).shown(root_link).optional())
        .column(
            Column::text("Status", |query: &Execution| query.status().name())
                .shown(|query| status_badge(app, query)),
        )
        .column(Column::time("Submitted", |query: &Execution| query.submitted))
        .column(Column::number("Duration", Execution::duration, duration))
        .column(Column::new("Jobs", jobs).sorted_by(|query| Some(query.jobs.len() as f64)))
        .searching(|query| failure(app, query).unwrap_or(""))
        .searching(|query| query.query_id.as_deref().unwrap_or(""))
        .descending("Query")
        .filters(filters)
        .when_empty("The log has no such queries.")
        .render(request)
}
