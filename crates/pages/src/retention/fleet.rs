//! The settings that would serve all the applications that the viewer may see.

use std::sync::Arc;

use maud::html;
use retention::{Coverage, Limit, Worst};
use web::{Entry, Listing, Reply, Request, Result};

use crate::frame::{self, Refresh};
use crate::ui::format::{count, counted};
use crate::ui::{self, Column, Facts, Table, Tone};

type Row<'a> = &'a Worst<Arc<Entry>>;

pub fn page(request: &Request, listing: &Listing) -> Result<Reply> {
    let (fleet, waiting) = listing.fleet(Arc::clone);
    let setting = |limit: Limit| {
        Column::new(limit.key(), move |row: &Coverage| html! { (row.settings[&limit]) }).on_the_right()
    };
    let coverage = Table::new("coverage", "To keep every DAG of", &fleet.coverage)
        .column(Column::new("Share of applications", |row: &Coverage| html! { (row.percent) "%" }))
        .column(
            Column::new("Applications", |row: &Coverage| html! { (count(row.applications)) }).on_the_right(),
        )
        .column(setting(Limit::Stages))
        .column(setting(Limit::Jobs))
        .when_empty("No application is indexed yet.");
    let link = |row: Row| html! { a href={ (request.history_link(&row.application)) "/retention/" } { (ui::clipped(&row.application.id)) } };
    let worst = Table::new("worst", "The applications that need most", &fleet.worst)
        .column(Column::text("Application", |row: Row| &row.application.id).shown(link))
        .column(Column::text("Name", |row: Row| &row.application.summary.name).wide())
        .column(Column::number("Stages needed", |row: Row| Some(row.figures.safe_stages.into()), count))
        .column(Column::number("Jobs needed", |row: Row| Some(row.figures.safe_jobs.into()), count))
        .column(Column::number("DAGs", |row: Row| Some(row.figures.dags.into()), count))
        .column(Column::number("Lost in Spark", |row: Row| Some(row.figures.lost_dags.into()), count))
        .descending("Stages needed");

    let actions = html! { .actions { a.button href=(request.link("/api/v1/retention")) { "JSON" } } };
    let under = html! {
        "Each log is given to the Spark that wrote it, under the limits in this server's settings. "
        code { "dagback compare" } " answers for any others."
    };
    let body = html! {
        (ui::heading("Retention for all applications", actions, under))
        @if waiting > 0 {
            (ui::notice(Tone::Busy, html! { p { "This leaves out " (counted(waiting, "log")) " that indexing has not reached." } }))
        }
        (Facts::default()
            .with("Applications", count(fleet.applications))
            .with("That lose a DAG in Spark", count(fleet.applications_with_loss))
            .with("Job DAGs", count(fleet.dags))
            .with("Lost in Spark", count(fleet.lost_dags)))
        (coverage.render(request)?)
        (worst.render(request)?)
    };
    let refresh = if waiting > 0 { Refresh::Seldom } else { Refresh::Never };
    Ok(frame::site(request, "Retention for all applications", refresh, body))
}

/// For the list of applications.
pub fn lost_dags(request: &Request) -> Column<'_, &Entry> {
    let cell = |entry: &Entry| {
        html! {
            @if let Some(figures) = entry.figures {
                a.quiet[figures.lost_dags == 0] href={ (request.history_link(entry)) "/retention/" } { (count(figures.lost_dags)) }
            }
        }
    };
    Column::number("DAGs lost in Spark", |entry: &Entry| Some(entry.figures?.lost_dags.into()), count)
        .shown(cell)
        .hint("How many job DAGs the history server of the log's own Spark would lose, under the limits in this server's settings")
}
