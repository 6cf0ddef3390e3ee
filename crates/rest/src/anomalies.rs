//! What is wrong with the log directories and with each log. The fields are those of `dagback check --json`.

use model::Anomaly;
use web::{Entry, Listing, Opened, Reply, Request, Result};

use crate::json::{self, Json};

/// How many logs one answer covers by default. Each that is not known to be clean must be opened.
const LOGS_PER_ANSWER: usize = 1000;

pub fn of_directories(request: &Request, listing: &Listing<'_>) -> Result<Reply> {
    let offset = request.query.number("offset")?.unwrap_or(0);
    let limit = request.query.number("limit")?.unwrap_or(LOGS_PER_ANSWER);
    let is_clean = |entry: &Entry| {
        entry.is_indexed
            && entry.summary.totals.as_ref().is_some_and(|totals| totals.damage + totals.notes == 0)
    };
    let (mut logs, mut errors) = (Vec::new(), Vec::new());
    for entry in listing.entries().skip(offset).take(limit).filter(|entry| !is_clean(entry)) {
        match listing.open(entry) {
            Ok(app) if app.anomalies.is_empty() => {}
            Ok(app) => logs.push((entry.clone(), app.anomalies.clone())),
            Err(error) => errors.push(error.message),
        }
    }
    let (snapshot, total) = (listing.snapshot.clone(), listing.entries().count());
    json::reply(move |json| {
        json.object(|json| {
            json.put("totalLogs", total);
            json.maybe("nextOffset", Some(offset.saturating_add(limit)).filter(|&next| next < total));
            json.put("errors", errors);
            json.key("outages").objects(&snapshot.outages, |json, outage| {
                json.put("directory", &outage.location);
                json.put("error", &outage.error);
                json.date("since", outage.since);
            });
            json.key("passedOver").list(&snapshot.passed_over, |json, file| {
                json.put("file", &file.location);
                json.put("kind", &file.slug);
                json.put("reason", &file.reason);
                json.put("unreadable", file.is_fault);
                Ok(())
            })?;
            json.key("logs").list(&logs, |json, (entry, anomalies)| {
                write_log(json, entry, anomalies);
                Ok(())
            })
        })
    })
}

pub fn of_application(_: &Request, opened: &Opened) -> Result<Reply> {
    let entry = opened.entry.clone();
    json::about(opened, move |json, app| {
        json.object(|json| write_log(json, &entry, &app.anomalies));
        Ok(())
    })
}

fn write_log(json: &mut Json<'_>, entry: &Entry, anomalies: &[Anomaly]) {
    let is_damaged = anomalies.iter().any(|anomaly| anomaly.kind.is_damage());
    json.put("log", &*entry.log.address);
    json.put("verdict", if is_damaged { "damaged" } else { "clean" });
    json.put("application", &entry.id);
    json.put("attempt", &entry.summary.attempt);
    json.put("inProgress", entry.log.in_progress);
    json.key("anomalies").objects(anomalies, |json, anomaly| {
        json.put("kind", anomaly.kind.slug());
        json.put("damage", anomaly.kind.is_damage());
        json.put("file", &anomaly.file);
        json.put("line", anomaly.line);
        json.put("count", anomaly.count);
        json.put("detail", &anomaly.detail);
    });
}
