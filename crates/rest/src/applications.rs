//! `/applications`.

use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{Timestamp, fmt::strtime};
use web::{Attempts, Entry, Error, Listing, Reply, Request, Result};

use crate::json::{self, Json};
use crate::params::{self, Choice};

/// The Spark whose API this is. Clients choose their calls by it.
const SPARK_VERSION: &str = "4.3.0";

pub fn version(_: &Request) -> Result<Reply> {
    Reply::json(&serde_json::json!({ "spark": SPARK_VERSION }))
}

pub fn list(request: &Request, listing: &Listing<'_>) -> Result<Reply> {
    let status = Choice::parse(request, "status", &["COMPLETED", "RUNNING"])?;
    let range =
        |from, to| Ok::<_, Error>(date(request, from, "2010-01-01")?..=date(request, to, "3000-01-01")?);
    let (started, ended) = (range("minDate", "maxDate")?, range("minEndDate", "maxEndDate")?);
    let limit = request.query.number::<i64>("limit")?.map_or(usize::MAX, |limit| limit.max(0) as usize);
    let may_be_running = *ended.end() > params::now();
    let passes = move |application: &Attempts| {
        let running = end(application.newest()).is_none();
        let in_range = |entry: &Entry| {
            let end_passes = if running { may_be_running } else { ended.contains(&end(entry).unwrap_or(-1)) };
            started.contains(&entry.summary.started) && end_passes
        };
        !application.newest().is_copy()
            && status.allows(if running { "RUNNING" } else { "COMPLETED" })
            && application.entries.iter().any(|entry| in_range(entry))
    };
    let snapshot = listing.snapshot.clone();
    json::reply(move |json| {
        let found = snapshot.applications.iter().filter(|application| passes(application)).take(limit);
        json.list(found, |json, application| {
            write_application(json, application);
            Ok(())
        })
    })
}

pub fn one(request: &Request, attempts: &Attempts) -> Result<Reply> {
    let (attempts, names_attempt) = (attempts.clone(), request.capture("attempt").is_some());
    json::reply(move |json| {
        json.object(|json| match names_attempt {
            true => write_attempt(json, attempts.newest()),
            false => write_application(json, &attempts),
        });
        Ok(())
    })
}

/// Spark takes an application for running while its log's name says so.
fn end(entry: &Entry) -> Option<i64> {
    entry.summary.ended.filter(|_| !entry.log.in_progress)
}

fn write_application(json: &mut Json<'_>, application: &Attempts) {
    json.put("id", application.id());
    json.put("name", &application.name);
    json.key("attempts").objects(&application.entries, |json, entry| write_attempt(json, entry));
}

fn write_attempt(json: &mut Json<'_>, entry: &Entry) {
    let (summary, ended, updated) = (&entry.summary, end(entry), entry.log.modified);
    json.maybe("attemptId", summary.attempt.as_ref());
    json.date("startTime", summary.started);
    json.date("endTime", ended.unwrap_or(-1));
    json.date("lastUpdated", updated);
    json.put("duration", ended.and(summary.duration()).unwrap_or(0));
    json.put("sparkUser", &summary.user);
    json.put("completed", ended.is_some());
    json.put("appSparkVersion", if summary.version_from_vendor { "" } else { &summary.spark_version });
    json.maybe("exitCode", ended.and(summary.exit_code));
    json.put("logSourceName", &entry.directory.name);
    json.put("logSourceFullPath", &entry.directory.location);
    json.put("startTimeEpoch", summary.started);
    json.put("endTimeEpoch", ended.unwrap_or(-1));
    json.put("lastUpdatedEpoch", updated);
}

/// Spark takes `2015-02-03T16:42:40.000GMT`, the same with an offset, or a day in GMT. Of anything else
/// it reads the day and drops the rest; we keep the time, which is what was meant.
fn date(request: &Request, name: &str, default: &str) -> Result<i64> {
    let text = request.query.text(name).unwrap_or(default).trim();
    // A plus sign that was not encoded arrives as a space.
    let exact = text
        .replace(' ', "+")
        .replace("GMT+", "+")
        .replace("GMT-", "-")
        .replace("GMT", "Z")
        .replace("UTC", "Z");
    let day = || {
        let (fields, _) = strtime::BrokenDownTime::parse_prefix("%Y-%m-%d", text).ok()?;
        Offset::UTC.to_timestamp(fields.to_date().map(Date::into).ok()?).ok()
    };
    let time = exact.parse::<Timestamp>().ok().or_else(day);
    let bad = || Error::bad_request(format!("Couldn't parse date: {text} (parameter \"{name}\")"));
    time.map(Timestamp::as_millisecond).ok_or_else(bad)
}
