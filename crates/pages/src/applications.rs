//! The list of applications.

use jiff::Timestamp;
use maud::{Markup, html};
use model::Summary;
use web::{Entry, Listing, Reply, Request, Result};

use crate::frame::{self, Refresh, Tab};
use crate::links::Links;
use crate::problems;
use crate::retention::fleet::lost_dags;
use crate::retention::why::address_form;
use crate::ui::format::{count, counted, duration, shorten};
use crate::ui::{
    Column, Finder, Table, Tone, badge, chips, clipped, heading, hidden_fields, notice, some_of,
};

const TABLE: &str = "app";
const DAY: i64 = 86_400_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Failed,
    Incomplete,
    Succeeded,
    /// It ended, and its log has not been read far enough to say how.
    Ended,
}

/// Each outcome's value in an address, its name and its tone.
const OUTCOMES: [(&str, &str, Tone); 4] = [
    ("failed", "Failed", Tone::Bad),
    ("incomplete", "Incomplete", Tone::Busy),
    ("succeeded", "Succeeded", Tone::Good),
    ("ended", "Ended", Tone::Idle),
];

impl Outcome {
    /// Most logs have no exit code, and a driver in client mode reports 0 after a failed job.
    pub fn of(summary: &Summary) -> Self {
        match (summary.ended, summary.exit_code, &summary.totals) {
            (None, ..) => Self::Incomplete,
            (_, Some(code), _) if code != 0 => Self::Failed,
            (.., Some(totals)) if totals.last_job_failed => Self::Failed,
            (.., Some(_)) => Self::Succeeded,
            (.., None) => Self::Ended,
        }
    }

    pub fn badge(summary: &Summary) -> Markup {
        let outcome = Self::of(summary);
        let (_, name, tone) = OUTCOMES[outcome as usize];
        let reason = match (outcome, summary.exit_code) {
            (Self::Failed, Some(code)) if code != 0 => format!("Exit code {code}"),
            (Self::Failed, _) => "Its last job failed".to_owned(),
            (Self::Incomplete, _) => "Its log has no end".to_owned(),
            (Self::Succeeded, _) => "It ended, and its last job did not fail".to_owned(),
            (Self::Ended, _) => "Its log has not been indexed yet".to_owned(),
        };
        html! { span title=(reason) { (badge(tone, name)) } }
    }
}

pub fn page(request: &Request, listing: &Listing) -> Result<Reply> {
    let mut entries = matching(request, listing)?;
    let mut counts = [0; OUTCOMES.len()];
    entries.iter().for_each(|entry| counts[Outcome::of(&entry.summary) as usize] += 1);
    let mut choices = vec![("", "All", entries.len())];
    choices.extend(OUTCOMES.iter().zip(counts).map(|(&(value, name, _), count)| (value, name, count)));

    // Spark has two lists, and `showIncomplete` picks one. Once read, it is carried on as our own filter.
    let mut request = request.clone();
    if request.query.text("showIncomplete").is_some() {
        let outcome = if request.query.flag("showIncomplete", false)? { "incomplete" } else { "complete" };
        request.query =
            web::Query::parse(&request.query.with(&[("showIncomplete", ""), ("outcome", outcome)])[1..]);
    }
    let request = &request;
    match request.query.text("outcome") {
        Some("complete") => entries.retain(|entry| entry.summary.ended.is_some()),
        Some(chosen) => entries.retain(|entry| OUTCOMES[Outcome::of(&entry.summary) as usize].0 == chosen),
        None => {}
    }

    let table = columns(request, listing, Table::new(TABLE, "Logs", entries))
        .descending("Started")
        .filters(chips(request, TABLE, "outcome", &choices))
        .above(filter_form(request, listing))
        .without_search_box()
        .when_empty(if listing.applications.is_empty() {
            "There are no logs here yet."
        } else {
            "No application matches."
        });
    let places =
        listing.directories.iter().map(|directory| html! { code { (shorten(&directory.location, 200)) } });
    let body = html! {
        (heading("Applications", html! {}, html! {
            (counted(listing.applications.len(), "application")) " in " (some_of(places, 3)) "."
            @if !listing.passed_over.is_empty() {
                " " a href=(request.link("/problems/")) { (counted(listing.passed_over.len(), "file")) " passed over" } "."
            }
        }))
        (address_form(request))
        (problems::outages(listing))
        @if let Some(scan) = listing.first_scan {
            (notice(Tone::Busy, html! { p {
                strong { "Still listing." } " " (count(scan.done)) " of " (counted(scan.total, "log")) " so far, newest first."
            } }))
        }
        (table.render(request)?)
    };
    let refresh = if listing.first_scan.is_some() { Refresh::Often } else { Refresh::Seldom };
    Ok(frame::site(request, "Applications", refresh, body))
}

/// The attempts that pass the form's filters.
fn matching<'a>(request: &Request, listing: &'a Listing) -> Result<Vec<&'a Entry>> {
    let query = &request.query;
    let midnight = |text: &str| Some(format!("{text}T00:00Z").parse::<Timestamp>().ok()?.as_millisecond());
    let from = query.get_with("from", "a date like 2026-01-31", midnight)?.unwrap_or(i64::MIN);
    let to =
        query.get_with("to", "a date like 2026-01-31", midnight)?.map_or(i64::MAX, |midnight| midnight + DAY);
    let finder = |name| query.text(name).map(|phrase| Finder::new(phrase.trim())).transpose();
    let (mut name, mut user, source) = (finder("name")?, finder("user")?, query.text("source"));
    let passes = |entry: &&'a Entry| {
        (from..to).contains(&entry.summary.started)
            && source.is_none_or(|source| entry.directory.name == source)
            && user.as_mut().is_none_or(|user| user.is_in(&entry.summary.user))
            && name.as_mut().is_none_or(|name| name.is_in(&entry.summary.name) || name.is_in(&entry.id))
    };
    Ok(listing.entries().map(|entry| &**entry).filter(passes).collect())
}

fn filter_form(request: &Request, listing: &Listing) -> Markup {
    const FIELDS: [&str; 6] = ["name", "user", "from", "to", "source", "app.page"];
    let given = |name| request.query.text(name);
    html! {
        form.fields role="search" action=(request.link("/")) {
            (hidden_fields(request, &FIELDS))
            label.grow { "Name or id" input type="search" name="name" value=[given("name")]; }
            label { "User" input name="user" size="14" value=[given("user")]; }
            label { "Started from" input type="date" name="from" value=[given("from")]; }
            label { "to" input type="date" name="to" value=[given("to")]; }
            @if listing.directories.len() > 1 {
                label { "Source" select name="source" {
                    option value="" { "All" }
                    @for directory in &listing.directories {
                        option value=(directory.name) selected[given("source") == Some(&directory.name)] { (shorten(&directory.name, 40)) }
                    }
                } }
            }
            button { "Filter" }
            @if FIELDS[..5].iter().any(|name| given(name).is_some()) { a.button href=(request.link("/")) { "Clear" } }
        }
    }
}

fn columns<'a>(request: &'a Request, listing: &Listing, table: Table<'a, &'a Entry>) -> Table<'a, &'a Entry> {
    let jobs = |entry: &Entry| entry.summary.totals.as_ref().map(|totals| i64::from(totals.jobs));
    let name = move |entry: &Entry| {
        let links = Links::new(request, entry);
        html! {
            a href=(links.tab(Tab::Jobs)) { (clipped(if entry.summary.name.is_empty() { &entry.id } else { &entry.summary.name })) }
            small {
                span.nowrap { (shorten(&entry.summary.id, 44)) }
                @if let Some(attempt) = &entry.summary.attempt { " · attempt " (shorten(attempt, 20)) }
                @if entry.is_copy() { " · a second log with this id" }
            }
        }
    };
    let outcome = move |entry: &Entry| {
        html! {
            (Outcome::badge(&entry.summary))
            @if entry.summary.totals.as_ref().is_some_and(|totals| totals.damage > 0) {
                " " a href=(Links::new(request, entry).tab(Tab::Log)) { (badge(Tone::Warn, "Damaged")) }
            }
        }
    };
    let jobs_cell = move |entry: &Entry| {
        html! {
            @if let Some(totals) = &entry.summary.totals {
                (count(totals.jobs))
                @if totals.failed_jobs > 0 { br; small.toned.bad { (count(totals.failed_jobs)) " failed" } }
            }
        }
    };
    let source =
        |entry: &'a Entry| entry.directory.name.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let several = listing.directories.len() > 1;
    table
        .column(Column::text("Application", |entry: &Entry| &entry.summary.name).shown(name).wide())
        .column(
            Column::new("Outcome", outcome)
                .sorted_by(|entry| Some(-f64::from(Outcome::of(&entry.summary) as u8))),
        )
        .column(Column::text("User", |entry: &Entry| &entry.summary.user))
        .column(Column::time("Started", |entry: &Entry| Some(entry.summary.started).filter(|&time| time > 0)))
        .column(Column::number(
            "Duration",
            |entry: &Entry| Some(entry.summary.ended?.saturating_sub(entry.summary.started)),
            duration,
        ))
        .column(Column::number("Jobs", jobs, count).shown(jobs_cell))
        .column(lost_dags(request))
        .column(Column::text("Version", |entry: &Entry| &entry.summary.spark_version))
        .column_if(
            several,
            Column::text("Source", source).shown(
                move |entry| html! { span title=(entry.directory.name) { (shorten(source(entry), 14)) } },
            ),
        )
        .column(Column::new(
            "Log",
            |entry| html! { a href={ (request.api_link(entry)) "/logs" } { "Download" } },
        ))
}
