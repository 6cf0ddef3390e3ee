//! Spark Connect's sessions and their operations.

use maud::{Markup, html};
use model::{Operation, OperationState, Session};
use web::{Opened, Reply, Request, Result, encode};

use crate::failure::root_line;
use crate::frame::{self, Tab};
use crate::links::Links;
use crate::ui::format::{count, duration, shorten, time};
use crate::ui::{Column, Facts, Table, Tone, badge, heading, preformatted, some_of};
use crate::waiting::unknown_name;

pub fn page(request: &Request, opened: &Opened) -> Result<Reply> {
    let (app, links) = (&*opened.app, Links::new(request, &opened.entry));
    let sessions = Table::new("session", "Sessions", &app.sessions)
        .column(
            Column::text("Session", |it: &Session| &it.id)
                .shown(|it| session_link(&links, &it.id, 60))
                .wide(),
        )
        .column(Column::text("User", |session: &Session| &session.user))
        .column(Column::time("Started", |session: &Session| Some(session.started)))
        .column(Column::time("Closed", |session: &Session| session.closed))
        .column(Column::number("Duration", lifetime, duration))
        .column(Column::number("Operations", |session: &Session| Some(session.operations), count))
        .descending("Started")
        .when_empty("The log has no Spark Connect sessions.")
        .short();
    let body = html! {
        (heading("Spark Connect", html! {}, html! {}))
        (sessions.render(request)?)
        (operations(request, &links, app.operations.iter())?)
    };
    Ok(frame::application(request, opened, Tab::Connect, "Spark Connect", body))
}

pub fn session(request: &Request, opened: &Opened) -> Result<Reply> {
    let (app, links) = (&*opened.app, Links::new(request, &opened.entry));
    let id = request.query.required_text("id")?;
    let session = app.sessions.iter().find(|session| session.id == id);
    let session =
        session.ok_or_else(|| unknown_name("session", id, app.sessions.iter().map(|it| &*it.id)))?;
    let facts = Facts::default()
        .with("User", shorten(&session.user, 60))
        .with("Started", time(session.started))
        .with_some("Closed", session.closed.map(time))
        .with_some("Duration", lifetime(session).map(duration))
        .with("Operations", count(session.operations));
    let title = format!("Session {id}");
    let body = html! {
        (heading(&title, html! {}, html! {}))
        (facts)
        (operations(request, &links, app.operations.iter().filter(|operation| operation.session_id == id))?)
    };
    Ok(frame::application(request, opened, Tab::Connect, &title, body))
}

fn lifetime(session: &Session) -> Option<i64> {
    Some(session.closed?.saturating_sub(session.started))
}

fn session_link(links: &Links, id: &str, letters: usize) -> Markup {
    let link = (id.len() <= 200).then(|| format!("{}session/?id={}", links.tab(Tab::Connect), encode(id)));
    html! { a href=[link] { (shorten(id, letters)) } }
}

/// Every operation ends as closed, so an error says more than its state does.
fn outcome(operation: &Operation) -> (&'static str, Tone) {
    match operation.state {
        _ if !operation.error.is_empty() => ("Failed", Tone::Bad),
        OperationState::Failed => ("Failed", Tone::Bad),
        OperationState::Canceled => ("Cancelled", Tone::Warn),
        OperationState::Finished => ("Finished", Tone::Good),
        OperationState::Closed => ("Closed", Tone::Good),
        OperationState::Started | OperationState::Compiled | OperationState::Ready => ("Running", Tone::Busy),
    }
}

fn operations<'a>(
    request: &Request,
    links: &Links,
    rows: impl Iterator<Item = &'a Operation>,
) -> Result<Markup> {
    let statement = |operation: &Operation| {
        let text = &*operation.statement;
        html! {
            @if text.len() <= 100 { code { (text) } }
            @else { details { summary { code { (shorten(text, 100)) } } (preformatted(text, 1000)) } }
            @if !operation.error.is_empty() { (root_line(&operation.error)) }
        }
    };
    let jobs =
        |it: &Operation| some_of(it.job_ids.iter().map(|&id| html! { a href=(links.job(id)) { (id) } }), 4);
    let queries = |it: &Operation| {
        some_of(it.execution_ids.iter().map(|&id| html! { a href=(links.execution(id)) { (id) } }), 4)
    };
    let tags = |it: &Operation| some_of(it.tags.iter().map(|tag| shorten(tag, 20)), 2);
    let run_time = |it: &Operation| Some(it.finished.or(it.closed)?.saturating_sub(it.started));
    Table::new("operation", "Operations", rows)
        .column(Column::time("Started", |operation: &Operation| Some(operation.started)))
        .column(
            Column::text("Statement", |operation: &Operation| &operation.statement).shown(statement).wide(),
        )
        .column(Column::text("Status", |it| outcome(it).0).shown(|it| badge(outcome(it).1, outcome(it).0)))
        .column(Column::number("Duration", run_time, duration))
        .column(Column::text("User", |operation: &Operation| &operation.user))
        .column(
            Column::text("Session", |it: &Operation| &it.session_id)
                .shown(|it| session_link(links, &it.session_id, 8)),
        )
        .column(Column::new("Queries", queries).optional())
        .column(Column::new("Jobs", jobs).optional())
        .column(Column::new("Tags", tags).optional())
        .searching(|operation| &operation.id)
        .searching(|operation| &operation.error)
        .descending("Started")
        .when_empty("The log has no such operations.")
        .render(request)
}
