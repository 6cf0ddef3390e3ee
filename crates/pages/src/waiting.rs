//! What is sent in place of the page that was asked for.

use maud::html;
use web::{Entry, Error, Progress, Reply, Request};

use crate::frame::{self, Refresh};
use crate::ui::format::{bytes, shorten};
use crate::ui::{heading, panel};

/// The 404 for an id that does not exist, which says which do.
pub fn not_found(unknown: dag::UnknownId) -> Error {
    Error::not_found(unknown.to_string())
}

pub fn error(request: &Request, error: &Error) -> Reply {
    let title = match error.status {
        400 => "That address has a mistake",
        401 | 403 => "Not allowed",
        404 => "Not found",
        503 => "Not available now",
        _ => "This page could not be made",
    };
    // The page of one job, stage or query lies just under the list of them all.
    let list =
        request.path.trim_end_matches('/').rsplit_once('/').filter(|_| request.query.text("id").is_some());
    let list = list.filter(|(list, _)| list.starts_with("/history/"));
    let body = html! {
        (heading(title, html! {}, html! {}))
        p { (shorten(&error.message, 2000)) }
        .fields {
            @if let Some((list, _)) = list { a.button href={ (request.link(list)) "/" } { "Back to the list" } }
            a.button href=(request.link("/")) { "All applications" }
        }
    };
    let refresh = if error.status == 503 { Refresh::Seldom } else { Refresh::Never };
    frame::site(request, title, refresh, body).with_status(error.status)
}

/// The script swaps in the real page when it is ready.
pub fn indexing(request: &Request, entry: &Entry, progress: Progress) -> Reply {
    let Progress { done, total } = progress;
    let body = html! {
        (heading(&entry.summary.name, html! {}, html! { (shorten(&entry.id, 200)) }))
        (panel("indexing", "Reading the log", html! {
            progress value=[(done > 0).then_some(done)] max=(total.max(1)) aria-label="Progress" {}
            p.quiet { (bytes(done as i64)) " of " (bytes(total as i64)) ". The page opens by itself when it is ready." }
        }))
    };
    frame::site(request, "Reading the log", Refresh::Quickly, body)
}

/// The same for things that have names, not numbers. `kind` is like `session`.
pub fn unknown_name<'a>(
    kind: &str,
    asked: &str,
    known: impl ExactSizeIterator<Item = &'a str>,
) -> web::Error {
    let more = if known.len() > 10 { ", …" } else { "" };
    let known: Vec<_> = known.take(10).map(|name| crate::ui::format::shorten(name, 60)).collect();
    let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
    web::Error::not_found(format!(
        "There is no {kind} {asked} in this application. The log has {known}{more}."
    ))
}
