//! One DAG's explanation: as a page, as a line on its job's or stage's page, and from a pasted address.

use maud::{Markup, html};
use retention::{Cause, Diagnosis, Subject};
use web::{Listing, Opened, Reply, Request, Result};

use super::form;
use crate::frame::{self, Tab};
use crate::ui::{self, Tone};

pub fn page(request: &Request, opened: &Opened) -> Result<Reply> {
    let (scenario, root) = (request.scenario()?, request.history_link(&opened.entry));
    let explanation = retention::why(&opened.app, &scenario, request.subject()?)?;
    let diagnosis = &explanation.diagnosis;
    let (name, id) = diagnosis.subject.parameter();
    let query = form::query_of(&scenario);
    let own_page = match diagnosis.subject {
        Subject::Job(id) => opened.app.job(id).map(|_| format!("{root}/jobs/job/?id={id}")),
        Subject::Stage { id, attempt } => (!opened.app.attempts(id).is_empty())
            .then(|| format!("{root}/stages/stage/?id={id}&attempt={}", attempt.unwrap_or(0))),
    };
    let actions = html! {
        .actions {
            @if let Some(link) = own_page { a.button href=(link) { "See the rebuilt DAG" } }
            a.button href={ (root) "/retention/" (query.with(&[])) } { "All jobs" }
            a.button href={ (request.api_link(&opened.entry)) "/retention/why" (request.query.with(&[])) } { "JSON" }
        }
    };
    let title = match diagnosis.cause {
        Cause::None => format!("Spark keeps {}'s DAG", diagnosis.subject),
        _ => format!("Why {} has no DAG in Spark", diagnosis.subject),
    };
    let blanks = request.default_scenario()?.for_ui(scenario.ui).limits(&opened.app);
    let body = html! {
        (ui::heading(&title, html! { (ui::badge(tone(diagnosis), diagnosis.cause.slug())) (actions) }, html! {}))
        section.panel { dl.answer {
            dt { "Spark's page" } dd { (diagnosis.shows) }
            dt { @if diagnosis.likely { "Likely cause" } @else { "Cause" } }
            dd {
                p { (diagnosis.reason) }
                @if let Some(eviction) = &diagnosis.eviction {
                    ol.chain aria-label="From the eviction to this DAG" {
                        li { (eviction.event) }
                        @for link in eviction.chain.iter().take(40) { li { (link) } }
                    }
                }
            }
            @if !explanation.remedy.is_empty() {
                dt { "Fix" }
                dd {
                    @if !explanation.fix.is_empty() {
                        pre tabindex="0" { @for (key, value) in &explanation.fix { (key) " " (value) "\n" } }
                    }
                    p { (explanation.remedy) }
                }
            }
            @for note in &explanation.notes { dt { "Note" } dd { (note) } }
        } }
        form action=(request.link(&request.path)) {
            input type="hidden" name=(name) value=(id);
            (ui::panel_with("scenario", "Ask under other settings", html! { button.primary { "Explain" } },
                form::fields(request, "", &scenario, |limit| blanks[limit])))
        }
    };
    Ok(frame::application(request, opened, Tab::Retention, &title, body))
}

/// Says whether Spark, under the limits in this server's settings, would have lost this DAG.
pub fn verdict(request: &Request, opened: &Opened, subject: Subject) -> Result<Markup> {
    let scenario = request.default_scenario()?;
    let diagnosis = retention::diagnose(&opened.app, &scenario, subject)?;
    let (name, id) = subject.parameter();
    let link = format!("{}/retention/why/?{name}={id}", request.history_link(&opened.entry));
    let spark = format!("Spark {}", diagnosis.spark);
    Ok(match diagnosis.cause {
        Cause::None => {
            html! { p.quiet { (spark) " would have kept this DAG. " a href=(link) { "Try other settings" } } }
        }
        cause => ui::notice(
            tone(&diagnosis),
            html! {
                p {
                    strong { (spark) @if cause.is_retention() { " would have lost this DAG." } @else { " would not draw this DAG." } }
                    " " (diagnosis.reason) " "
                    a.nowrap href=(link) { @if cause.is_retention() { "How to get it back" } @else { "More" } }
                }
            },
        ),
    })
}

fn tone(diagnosis: &Diagnosis) -> Tone {
    match diagnosis.cause {
        Cause::None => Tone::Good,
        Cause::EmptyJob | Cause::SkippedStage | Cause::NoTasks => Tone::Idle,
        _ => Tone::Warn,
    }
}

pub fn address_form(request: &Request) -> Markup {
    html! {
        form.fields action=(request.link("/retention/why/")) {
            label.grow { "A DAG is missing in Spark? Paste the address of its page."
                input name="address" required placeholder="http://spark:18080/history/APP/jobs/job/?id=3";
            }
            button.primary { "Explain" }
            a.button href=(request.link("/retention/")) { "Settings for all applications" }
        }
    }
}

pub fn by_address(request: &Request, listing: &Listing) -> Result<Reply> {
    let (entry, query) = listing.locate(request)?;
    let page = query.map_or_else(String::new, |query| format!("why/{query}"));
    Ok(Reply::redirect(format!("{}/retention/{page}", request.history_link(entry))))
}
