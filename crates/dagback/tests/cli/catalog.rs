//! A live, untidy log directory: listing and following.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use tempfile::TempDir;
use xtask::samples::{self, small};
use xtask::served::{Server, eventually};
use xtask::soak::questions;

use crate::serve::{folder_of, path};
use crate::support::{fixture, serve};

/// With no periodic scan to fall back on.
fn watch(logs: &TempDir) -> Server {
    serve([path(logs), "--conf", "spark.history.fs.update.interval=1h"])
}

fn lists(server: &Server, expected: &[&str]) {
    let sorted = || Some(server.applications()).map(|mut ids| (ids.sort(), ids).1);
    eventually(&format!("the list is {expected:?}"), || sorted().filter(|ids| ids == expected));
}

fn append(path: &Path, bytes: &[u8]) {
    File::options().append(true).create(true).open(path).unwrap().write_all(bytes).unwrap();
}

fn set_day(path: &Path, day: u64) {
    let time = SystemTime::UNIX_EPOCH + Duration::from_secs((20_000 + day) * 86_400);
    File::open(path).unwrap().set_modified(time).unwrap();
}

fn has_ended(server: &Server, id: &str) -> Option<()> {
    let reply = server.get(&format!("/api/v1/applications/{id}"));
    reply.text().contains("\"completed\":true").then_some(())
}

fn count(server: &Server, path: &str) -> usize {
    serde_json::from_slice::<Vec<Value>>(&server.get(path).body).map_or(0, |list| list.len())
}

/// Requires that a server which has been running answers as one that has just started.
fn equals_a_fresh_load(server: &Server, logs: &TempDir, id: &str) {
    let fresh = serve([logs.path()]);
    let more = ["anomalies", "stages?details=true"].map(|path| format!("/api/v1/applications/{id}/{path}"));
    for path in questions(id).iter().chain(&more) {
        assert!(server.text(path) == fresh.text(path), "{path}");
    }
}

#[test]
fn new_renamed_replaced_and_deleted_logs_are_seen() {
    let logs = folder_of(&["a"]);
    let (server, at) = (watch(&logs), |name| logs.path().join(name));
    lists(&server, &["a"]);
    fs::create_dir(at("team")).unwrap();
    fs::write(at("team/any name"), small("b")).unwrap();
    lists(&server, &["a", "b"]);

    fs::write(at("a"), small("a").replace("\"App Name\":\"figure\"", "\"App Name\":\"second\"")).unwrap();
    eventually("the new name", || {
        (server.get("/api/v1/applications/a").text().contains("second")).then_some(())
    });
    fs::rename(at("team/any name"), at("moved")).unwrap();
    let log_of_b = || server.get("/api/v1/applications/b/anomalies").text();
    eventually("the new place", || log_of_b().contains("/moved").then_some(()));
    fs::write(at("moved"), small("c")).unwrap();
    lists(&server, &["a", "c"]);

    fs::remove_file(at("a")).unwrap();
    lists(&server, &["c"]);
    assert_eq!(server.get("/api/v1/applications/a/jobs").status, 404);
    server.wait_until_idle();
    assert_eq!(server.metric("dagback_stored_applications"), 1);
}

#[test]
fn a_log_that_grows_in_any_pieces_is_read_on_and_ends_equal_to_a_fresh_load() {
    let mut rng = fastrand::Rng::with_seed(6);
    let packed =
        ["logs/figure-4.3.0.zstd", "layouts/figure.lz4", "layouts/figure.lzf", "layouts/figure.snappy"];
    let packed = packed.map(|name| (name.rsplit('/').next().unwrap(), fs::read(fixture(name)).unwrap()));
    for (name, bytes) in packed.into_iter().chain([("plain", small("plain").into_bytes())]) {
        let logs = folder_of(&[]);
        let (server, growing) = (watch(&logs), logs.path().join(format!("{name}.inprogress")));
        let mut cuts: Vec<_> =
            (0..3).map(|_| rng.usize(..bytes.len())).chain([0, bytes.len() - 9, bytes.len()]).collect();
        cuts.sort();
        for piece in cuts.windows(2) {
            let summaries = server.metric("dagback_summaries_total");
            append(&growing, &bytes[piece[0]..piece[1]]);
            // Hadoop leaves the time of a file alone while it writes.
            set_day(&growing, 0);
            eventually("it is seen", || (server.metric("dagback_summaries_total") > summaries).then_some(()));
            server
                .applications()
                .iter()
                .for_each(|id| drop(server.text(&format!("/api/v1/applications/{id}/jobs"))));
        }
        let id = server.applications().remove(0);
        assert_eq!(has_ended(&server, &id), None);
        // Asked for at once, so that the name may be gone between listing and opening.
        fs::rename(&growing, logs.path().join(name)).unwrap();
        assert_eq!(count(&server, &format!("/api/v1/applications/{id}/jobs")), 1);
        eventually("it has ended", || has_ended(&server, &id));
        equals_a_fresh_load(&server, &logs, &id);
        assert_eq!(server.metric("dagback_replays_total"), 1, "{name}");
    }
}

#[test]
fn a_log_that_rolls_and_is_compacted_is_followed() {
    let id = "local-1798913339862";
    let (logs, folder) = (folder_of(&[]), format!("eventlog_v2_{id}"));
    let (server, at) = (watch(&logs), |name: &str| logs.path().join(&folder).join(name));
    let copy = |layout: &str, name: &str| {
        fs::copy(fixture(&format!("layouts/{layout}/{folder}/{name}")), at(name)).unwrap()
    };
    let (status, part) = (format!("appstatus_{id}"), |number: u32| format!("events_{number}_{id}.zstd"));
    fs::create_dir(at("")).unwrap();
    fs::write(at(&format!("{status}.inprogress")), "").unwrap();
    let reasons = || server.json("/api/v1/anomalies")["passedOver"][0]["kind"].clone();
    eventually("the bare folder is named", || (reasons() == "no-event-files").then_some(()));

    let (jobs, mut seen) = (format!("/api/v1/applications/{id}/jobs"), 0);
    for number in 1..=3 {
        copy("rolled", &part(number));
        seen = eventually("more jobs", || Some(count(&server, &jobs)).filter(|&now| now > seen));
    }
    fs::rename(at(&format!("{status}.inprogress")), at(&status)).unwrap();
    eventually("it has ended", || has_ended(&server, id));
    equals_a_fresh_load(&server, &logs, id);
    assert_eq!((reasons(), server.metric("dagback_replays_total")), (Value::Null, 1));

    copy("compacted", &format!("{}.compact", part(2)));
    (1..=2).for_each(|number| fs::remove_file(at(&part(number))).unwrap());
    eventually("fewer jobs", || Some(count(&server, &jobs)).filter(|&now| 0 < now && now < seen));
    server.wait_until_idle();
    equals_a_fresh_load(&server, &logs, id);
}

#[test]
fn a_directory_that_is_out_of_reach_loses_nothing_and_holds_up_no_other() {
    let (parent, other, store) = (folder_of(&[]), folder_of(&[]), TempDir::new().unwrap());
    let (here, away) = (parent.path().join("logs"), parent.path().join("away"));
    fs::create_dir(&here).unwrap();
    fs::write(here.join("a"), small("a")).unwrap();
    let start = || serve([here.to_str().unwrap(), path(&other), "--store", path(&store)]);
    let outages = |server: &Server, count| {
        eventually("outages", || (server.metric("dagback_outages") == count).then_some(()))
    };
    start().wait_until_idle();
    let server = start();
    lists(&server, &["a"]);

    fs::rename(&here, &away).unwrap();
    outages(&server, 1);
    assert_eq!(server.json("/api/v1/anomalies")["outages"][0]["directory"], here.to_str().unwrap());
    assert_eq!(count(&server, "/api/v1/applications/a/jobs"), 1);
    fs::write(other.path().join("b"), small("b")).unwrap();
    lists(&server, &["a", "b"]);

    fs::write(away.join("c"), small("c")).unwrap();
    fs::rename(&away, &here).unwrap();
    outages(&server, 0);
    lists(&server, &["a", "b", "c"]);
    assert_eq!(["a", "b", "c"].map(|id| count(&server, &format!("/api/v1/applications/{id}/jobs"))), [1; 3]);
    assert_eq!(server.metric("dagback_replays_total"), 2);
}

/// Spark 4.3.0, started on such a folder, shows the oldest of the logs with one id, and these orders.
#[test]
fn logs_with_one_id_are_all_reachable_and_the_api_shows_the_one_that_spark_does() {
    let logs = folder_of(&[]);
    let write = |name: &str, id: &str, attempt: Option<&str>, day| {
        let attempt = attempt.map(|attempt| format!("\"App Attempt ID\":\"{attempt}\",")).unwrap_or_default();
        let log = small(id).replace("\"App Name\":\"figure\"", &format!("{attempt}\"App Name\":\"{name}\""));
        fs::write(logs.path().join(name), log).unwrap();
        set_day(&logs.path().join(name), day);
    };
    write("a-mid", "A", None, 2);
    write("a-new", "A", None, 3);
    write("a-old", "A", None, 1);
    write("a-unreadable-by-spark.json", "A", None, 0);
    write("g1", "G", Some("1"), 2);
    write("g2", "G", Some("2"), 1);
    let server = watch(&logs);
    let names = || {
        json!(
            server
                .json("/api/v1/applications")
                .as_array()
                .unwrap()
                .iter()
                .map(|app| &app["name"])
                .collect::<Vec<_>>()
        )
    };
    assert_eq!(
        (names(), server.applications()),
        (json!(["g2", "a-old"]), vec!["G/1".into(), "G/2".into(), "A".into()])
    );

    let home = server.text("/");
    let mut copies: Vec<_> = home.split("href=\"/history/A~").skip(1).map(|rest| &rest[..12]).collect();
    copies.dedup();
    let name = |suffix: &&str| server.json(&format!("/api/v1/applications/A~{suffix}"))["name"].to_string();
    let mut reached: Vec<_> = copies.iter().map(name).collect();
    reached.sort();
    assert_eq!(reached, ["\"a-mid\"", "\"a-new\"", "\"a-unreadable-by-spark.json\""]);
    assert!(copies.iter().all(|suffix| server.get(&format!("/history/A~{suffix}/jobs/")).status == 200));

    fs::remove_file(logs.path().join("a-old")).unwrap();
    eventually("the next takes the id", || (names() == json!(["g2", "a-mid"])).then_some(()));
}

#[test]
fn what_is_passed_over_or_damaged_is_named_and_the_rest_is_served() {
    let logs = folder_of(&["clean"]);
    let write = |name: &str, text: &str| fs::write(logs.path().join(name), text).unwrap();
    write("notes.txt", "hello");
    write("empty", "");
    write("starting.inprogress", "{\"Event\":\"SparkListenerLogStart\",\"Spark Version\":\"4.3.0\"}\n");
    write("bad", &samples::before_end(&small("bad"), ["not JSON".to_owned()]));
    fs::create_dir(logs.path().join("eventlog_v2_app-9")).unwrap();
    write("eventlog_v2_app-9/events_1_app-9", &small("app-9"));
    let server = watch(&logs);
    lists(&server, &["app-9", "bad", "clean"]);

    let report = server.json("/api/v1/anomalies");
    let kinds: Vec<_> = report["passedOver"].as_array().unwrap().iter().map(|file| &file["kind"]).collect();
    assert_eq!(kinds, ["empty", "not-a-log", "not-started"]);
    let found = report["logs"].as_array().unwrap().iter().map(|log| {
        let anomaly = &log["anomalies"][0];
        json!([log["application"], log["verdict"], anomaly["kind"], anomaly["file"]])
    });
    let expected = json!([
        ["bad", "damaged", "bad-line", "bad"],
        ["app-9", "clean", "no-status-file", "events_1_app-9"]
    ]);
    assert_eq!(found.collect::<Value>(), expected);
    assert_eq!(report["logs"][0]["anomalies"][0]["line"], 34);
    assert_eq!(server.json("/api/v1/anomalies?limit=2")["nextOffset"], 2);
}

#[test]
fn any_application_opens_by_id_before_the_first_scan_has_come_to_it() {
    let logs = folder_of(&["oldest"]);
    set_day(&logs.path().join("oldest"), 0);
    let head: String = small("app-id").split_inclusive('\n').take(5).collect();
    for id in (0..1500).map(|number| format!("app-{number}")) {
        fs::write(logs.path().join(&id), head.replace("app-id", &id)).unwrap();
    }
    let server =
        serve([path(&logs), "--index", "on-demand", "--conf", "spark.history.fs.update.interval=1h"]);
    assert_eq!(count(&server, "/api/v1/applications/oldest/jobs"), 1);
    fs::write(logs.path().join("latecomer"), small("latecomer")).unwrap();
    assert_eq!(count(&server, "/api/v1/applications/latecomer/jobs"), 1);
    assert_eq!(server.applications().len(), 1502);
}

#[test]
fn unchanged_logs_are_never_read_again() {
    let logs = folder_of(&["a", "b"]);
    fs::write(logs.path().join("notes.txt"), "hello").unwrap();
    let server = serve([path(&logs), "--conf", "spark.history.fs.update.interval=20ms"]);
    eventually("ten scans", || (server.metric("dagback_scans_total") >= 10).then_some(()));
    server.wait_until_idle();
    assert_eq!([server.metric("dagback_summaries_total"), server.metric("dagback_replays_total")], [3, 2]);
}

/// A link that now leads to an empty folder of another file system stands in for an unmount.
#[cfg(target_os = "linux")]
#[test]
fn an_empty_mount_point_is_an_outage_and_no_deletion() {
    let (logs, empty, parent) = (folder_of(&["a"]), TempDir::new_in("/dev/shm").unwrap(), folder_of(&[]));
    let (link, new_link) = (parent.path().join("logs"), parent.path().join("new"));
    std::os::unix::fs::symlink(logs.path(), &link).unwrap();
    let server = serve([link.to_str().unwrap(), "--conf", "spark.history.fs.update.interval=1h"]);
    server.wait_until_idle();
    std::os::unix::fs::symlink(empty.path(), &new_link).unwrap();
    fs::rename(&new_link, &link).unwrap();
    set_day(&logs.path().join("a"), 0);
    eventually("an outage", || (server.metric("dagback_outages") == 1).then_some(()));
    assert_eq!(count(&server, "/api/v1/applications/a/jobs"), 1);
}
