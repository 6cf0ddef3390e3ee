//! What surrounds every page: the top bar, an application's tabs, and its standing notices.

use maud::{DOCTYPE, Markup, html};
use model::{AnomalyKind, Application};
use web::{Entry, Opened, Reply, Request};

use crate::assets;
use crate::links::Links;
use crate::ui::format::{counted, shorten, time};
use crate::ui::{Tone, notice};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tab {
    Jobs,
    Stages,
    Sql,
    Streaming,
    Connect,
    Executors,
    Storage,
    Environment,
    Retention,
    Log,
}

/// Each tab's title, and its segment of the path.
const TABS: [(Tab, &str, &str); 10] = [
    (Tab::Jobs, "Jobs", "jobs"),
    (Tab::Stages, "Stages", "stages"),
    (Tab::Sql, "SQL", "SQL"),
    (Tab::Streaming, "Streaming", "StreamingQuery"),
    (Tab::Connect, "Connect", "connect"),
    (Tab::Executors, "Executors", "executors"),
    (Tab::Storage, "Storage", "storage"),
    (Tab::Environment, "Environment", "environment"),
    (Tab::Retention, "Retention", "retention"),
    (Tab::Log, "Log", "log"),
];

impl Tab {
    pub fn segment(self) -> &'static str {
        TABS[self as usize].2
    }

    fn applies_to(self, app: &Application) -> bool {
        match self {
            Self::Sql => !app.executions.is_empty(),
            Self::Streaming => !app.streaming_queries.is_empty(),
            Self::Connect => !app.sessions.is_empty() || !app.operations.is_empty(),
            _ => true,
        }
    }
}

/// How often the script fetches a page again, in milliseconds.
#[derive(Clone, Copy)]
pub enum Refresh {
    Never = 0,
    Quickly = 300,
    Often = 2000,
    Seldom = 5000,
}

/// A page of one application. Each top-level element of `body` is one block of the page.
pub fn application(request: &Request, opened: &Opened, tab: Tab, title: &str, body: Markup) -> Reply {
    let Opened { app, entry, attempts } = opened;
    let links = Links::new(request, entry);
    let place = html! {
        (name_and_id(request, entry))
        @if attempts.entries.len() > 1 {
            small { "Attempt" }
            .chips {
                @for other in attempts.entries.iter().take(12).rev() {
                    a href=(Links::new(request, other).tab(tab))
                        aria-current=[(other.summary.attempt == entry.summary.attempt).then_some("true")] {
                        (shorten(other.summary.attempt.as_deref().unwrap_or("first"), 12))
                    }
                }
            }
        }
    };
    let tabs = html! {
        nav.tabs aria-label="Application" {
            @for (other, title, _) in TABS.into_iter().filter(|&(other, ..)| other == tab || other.applies_to(app)) {
                a href=(links.tab(other)) aria-current=[(other == tab).then_some("page")] { (title) }
            }
        }
    };
    let refresh = if app.summary.ended.is_none() { Refresh::Often } else { Refresh::Never };
    let title = format!("{} · {}", shorten(title, 80), shorten(&app.summary.name, 80));
    document(request, &title, (place, tabs), refresh, html! { (standing_notices(app, &links)) (body) })
}

/// A page that belongs to no one application.
pub fn site(request: &Request, title: &str, refresh: Refresh, body: Markup) -> Reply {
    let place = html! { @if let Some(title) = &request.site.title { span.name { (title) } } };
    document(request, title, (place, html! {}), refresh, body)
}

fn name_and_id(request: &Request, entry: &Entry) -> Markup {
    html! {
        span.quiet aria-hidden="true" { "/" }
        a.name href=(Links::new(request, entry).tab(Tab::Jobs)) { (shorten(&entry.summary.name, 120)) }
        small { (shorten(&entry.id, 120)) }
    }
}

fn document(
    request: &Request,
    title: &str,
    (place, tabs): (Markup, Markup),
    refresh: Refresh,
    body: Markup,
) -> Reply {
    let icon = assets::link(request, "icon.svg");
    Reply::html(html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · " (request.site.title.as_deref().unwrap_or("dagback")) }
                link rel="icon" href=(icon);
                link rel="stylesheet" href=(assets::link(request, "style.css"));
                script src=(assets::link(request, "script.js")) {}
                @if matches!(refresh, Refresh::Quickly) { noscript { meta http-equiv="refresh" content="1"; } }
            }
            body {
                a.skip href="#content" { "Skip to the content" }
                header.top {
                    .bar {
                        a.brand href=(request.link("/")) { img src=(icon) alt="" width="22" height="22"; "dagback" }
                        (place)
                        nav aria-label="Site" {
                            a href=(request.link("/")) { "Applications" }
                            a href=(request.link("/problems/")) { "Problems" }
                            button.plain data-do="theme" aria-label="Switch between light and dark" title="Light or dark" {
                                svg width="16" height="16" viewBox="0 0 16 16" fill="currentColor" aria-hidden="true" {
                                    path d="M8 1a7 7 0 1 0 0 14A7 7 0 0 0 8 1zm0 1.4a5.6 5.6 0 0 1 0 11.2z" fill-rule="evenodd" {}
                                }
                            }
                        }
                    }
                    (tabs)
                }
                main #content tabindex="-1" data-refresh=(refresh as u32) { (body) }
                footer { "dagback " (env!("CARGO_PKG_VERSION")) " · Times are in UTC" }
            }
        }
    })
}

/// What a reader must know before trusting any page of the application.
fn standing_notices(app: &Application, links: &Links) -> Markup {
    // A log that is being written usually ends in the middle of a line.
    let is_expected = |kind| kind == AnomalyKind::CutTail && app.source.in_progress;
    let damage =
        app.anomalies.iter().filter(|anomaly| anomaly.kind.is_damage() && !is_expected(anomaly.kind));
    let damage: u64 = damage.map(|anomaly| anomaly.count).sum();
    let say = |tone, lead: &str, rest: Markup| notice(tone, html! { p { strong { (lead) } " " (rest) } });
    html! {
        @if app.property("spark.dagback.simulated") == Some("true") {
            (say(Tone::Idle, "Simulated.", html! { "dagback made this log. Spark never ran it, and its times and sizes are made up." }))
        }
        @if app.summary.ended.is_none() {
            (say(Tone::Busy, "Incomplete.", html! {
                @if app.source.in_progress { "The application is still running, or it stopped without closing its log. " }
                @else { "The log stops before the application's end. " }
                "It last changed at " (time(app.source.modified)) ", and this page follows it."
            }))
        }
        @if damage > 0 {
            (say(Tone::Warn, "Damaged log.", html! {
                "It has " (counted(damage, "fault")) ", so some events are missing here. "
                a href=(links.tab(Tab::Log)) { "See what and where" }
            }))
        }
        @if app.source.compacted {
            (say(Tone::Warn, "Compacted log.", html! { "Spark deleted the events of finished jobs from it. No setting brings them back." }))
        }
    }
}

/// The last moment that the log knows of, which is where everything unfinished is drawn to.
pub fn last_moment(app: &Application) -> i64 {
    app.summary.ended.unwrap_or_else(|| {
        let jobs = app.jobs.iter().flat_map(|job| job.completed.or(job.submitted));
        let stages = app.stages.iter().flat_map(|stage| stage.completed.or(stage.submitted));
        let last_event = jobs.chain(stages).fold(app.summary.started, i64::max);
        // A copied file's date says nothing of the application.
        let is_believable =
            (last_event..last_event.saturating_add(86_400_000)).contains(&app.source.modified);
        if is_believable { app.source.modified } else { last_event }
    })
}
