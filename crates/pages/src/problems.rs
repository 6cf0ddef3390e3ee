//! What is wrong with the log directories, and with one application's log.

use maud::{Markup, html};
use model::Anomaly;
use web::{Entry, Listing, Opened, PassedOver, Reply, Request, Result};

use crate::frame::{self, Refresh, Tab};
use crate::links::Links;
use crate::ui::format::{bytes, count, shorten, time};
use crate::ui::{Column, Facts, Table, Tone, badge, clipped, heading, notice};

pub fn outages(listing: &Listing) -> Markup {
    html! {
        @for outage in &listing.outages {
            (notice(Tone::Bad, html! {
                p {
                    strong { "Unreachable." } " " code { (shorten(&outage.location, 300)) } " has not answered since "
                    (time(outage.since)) ". What was indexed before is still served."
                }
                small { (shorten(&outage.error, 600)) }
            }))
        }
    }
}

fn wrapped(text: &str) -> Markup {
    html! { (shorten(text, 400)) }
}

pub fn directories(request: &Request, listing: &Listing) -> Result<Reply> {
    let passed_over = Table::new("file", "Files passed over", listing.passed_over.iter().map(|file| &**file))
        .column(
            Column::text("File", |file: &PassedOver| &file.location)
                .shown(|file| wrapped(&file.location))
                .wide(),
        )
        .column(
            Column::text("Reason", |file: &PassedOver| &file.reason)
                .shown(|file| wrapped(&file.reason))
                .wide(),
        )
        .when_empty("No file was passed over.");

    let faults = |entry: &Entry| entry.summary.totals.as_ref().map_or(0, |totals| totals.damage as i64);
    let notes = |entry: &Entry| entry.summary.totals.as_ref().map_or(0, |totals| totals.notes as i64);
    let link = |entry: &Entry| html! { a href=(Links::new(request, entry).tab(Tab::Log)) { (clipped(&entry.summary.name)) } };
    let odd = listing.entries().map(|entry| &**entry).filter(|entry| faults(entry) > 0 || notes(entry) > 0);
    let odd = Table::new("app", "Logs with anomalies", odd)
        .column(Column::text("Application", |entry: &Entry| &entry.summary.name).shown(link).wide())
        .column(Column::text("Id", |entry: &Entry| &entry.id))
        .column(Column::time("Started", |entry: &Entry| Some(entry.summary.started)))
        .column(
            Column::number("Faults", move |entry| Some(faults(entry)), count)
                .hint("Events are missing because of these"),
        )
        .column(
            Column::number("Notes", move |entry| Some(notes(entry)), count)
                .hint("Worth knowing, and no sign of damage"),
        )
        .descending("Faults")
        .when_empty("No indexed log has any.");

    let unread = listing.entries().filter(|entry| entry.summary.totals.is_none()).count();
    let body = html! {
        (heading("Problems", html! {}, html! {
            "Files that gave no application, and logs in which something is wrong or odd."
            @if unread > 0 { " Not indexed yet, and so not checked: " (count(unread)) " of the logs." }
        }))
        (outages(listing))
        (passed_over.render(request)?)
        (odd.render(request)?)
    };
    Ok(frame::site(request, "Problems", Refresh::Seldom, body))
}

pub fn log(request: &Request, opened: &Opened) -> Result<Reply> {
    let (app, source) = (&opened.app, &opened.app.source);
    let kind = |anomaly: &Anomaly| {
        badge(if anomaly.kind.is_damage() { Tone::Warn } else { Tone::Idle }, anomaly.kind.slug())
    };
    let anomalies = Table::new("anomaly", "Anomalies", &app.anomalies)
        .column(Column::text("Kind", |anomaly: &Anomaly| anomaly.kind.slug()).shown(kind))
        .column(
            Column::text("Detail", |anomaly: &Anomaly| &anomaly.detail)
                .shown(|anomaly| wrapped(&anomaly.detail))
                .wide(),
        )
        .column(
            Column::text("File", |anomaly: &Anomaly| &anomaly.file)
                .shown(|anomaly| wrapped(&anomaly.file))
                .wide(),
        )
        .column(
            Column::amount("Line", |anomaly: &Anomaly| anomaly.line as i64, count).hint("Of the first case"),
        )
        .column(Column::amount("Cases", |anomaly: &Anomaly| anomaly.count as i64, count))
        .when_empty("Every line was read, and nothing is missing.");
    let facts = Facts::default()
        .with("Form", if source.rolled { "Rolled" } else { "One file" })
        .with("Size", bytes(opened.entry.log.size as i64))
        .with("Events", count(source.events))
        .with("Longest line", bytes(source.longest_line as i64))
        .with("Last changed", time(source.modified))
        .with("Written by Spark", shorten(&app.summary.spark_version, 40));
    let download =
        html! { .actions { a.button href={ (request.api_link(&opened.entry)) "/logs" } { "Download" } } };
    let body = html! {
        (heading("Event log", download, html! { code { (shorten(&opened.entry.log.address, 300)) } }))
        (facts)
        @if let Some(reason) = &source.unreadable_by_spark {
            (notice(Tone::Idle, html! { p { strong { "Spark would not read this log as it is:" } " " (wrapped(reason)) } }))
        }
        (anomalies.render(request)?)
    };
    Ok(frame::application(request, opened, Tab::Log, "Event log", body))
}
