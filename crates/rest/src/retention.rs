//! What Spark would have kept, and why: the answers of `dagback retention`, `why` and `compare`.

use retention::{Charter, Fleet};
use serde::Serialize;
use web::{Error, Listing, Opened, Reply, Request, Result};

pub fn report(request: &Request, opened: &Opened) -> Result<Reply> {
    Reply::json(&retention::report(&opened.app, &request.scenario()?)?)
}

pub fn why(request: &Request, opened: &Opened) -> Result<Reply> {
    Reply::json(&retention::why(&opened.app, &request.scenario()?, request.subject()?)?)
}

pub fn compare(request: &Request, opened: &Opened) -> Result<Reply> {
    let csv = request
        .query
        .get_with("format", "json or csv", |text| ["json", "csv"].contains(&text).then_some(text == "csv"))?;
    let compared = request.comparison(opened)?;
    if csv == Some(true) { Reply::comparison_csv(opened, &compared) } else { Reply::json(&compared) }
}

pub fn charts(request: &Request, opened: &Opened) -> Result<Reply> {
    let trace = opened.app.trace()?;
    Reply::json(&Charter::new(&opened.app, &trace).chart(&request.scenario()?).1)
}

#[derive(Serialize)]
struct Named {
    application: String,
    attempt: Option<String>,
    name: String,
}

#[derive(Serialize)]
struct FleetAnswer {
    #[serde(flatten)]
    fleet: Fleet<Named>,
    not_yet_indexed: usize,
}

pub fn fleet(_: &Request, listing: &Listing) -> Result<Reply> {
    let (fleet, not_yet_indexed) = listing.fleet(|entry| Named {
        application: entry.id.clone(),
        attempt: entry.summary.attempt.clone(),
        name: entry.summary.name.clone(),
    });
    Reply::json(&FleetAnswer { fleet, not_yet_indexed })
}

pub fn why_by_address(request: &Request, listing: &Listing) -> Result<Reply> {
    let (entry, query) = listing.locate(request)?;
    let query = query.ok_or_else(|| Error::bad_request("The address names no job or stage"))?;
    Ok(Reply::redirect(format!("{}/retention/why{query}", request.api_link(entry))))
}
