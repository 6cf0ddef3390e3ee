//! A real Spark application, followed while it runs.

use std::collections::BTreeSet;
use std::thread::sleep;
use std::time::Duration;

use tempfile::TempDir;
use xtask::samples::files;
use xtask::served::eventually;
use xtask::soak::questions;
use xtask::spark::Spark;

use crate::support::serve;

#[test]
fn a_rolling_compressed_log_is_read_on_and_ends_equal_to_a_fresh_load() {
    let logs = TempDir::new().unwrap();
    let server = serve([logs.path()]);
    let settings = [
        "spark.eventLog.rolling.enabled=true",
        "spark.eventLog.rolling.maxFileSize=2m",
        "spark.eventLog.compress=true",
    ];
    let mut spark =
        Spark::fetch("4.3.0").unwrap().start_workload(&["iterative", "70"], logs.path(), &settings).unwrap();

    let (mut ids, mut job_counts) = (BTreeSet::new(), Vec::new());
    while !spark.process.has_ended().unwrap() {
        for id in server.applications() {
            job_counts
                .push(server.json(&format!("/api/v1/applications/{id}/jobs")).as_array().unwrap().len());
            ids.insert(id);
        }
        sleep(Duration::from_millis(200));
    }
    spark.finish().unwrap();
    job_counts.dedup();
    assert!(job_counts.len() > 3 && job_counts.is_sorted(), "{job_counts:?}");
    assert!(files(logs.path()).iter().any(|file| file.to_string_lossy().contains("/events_3_")), "it rolled");

    let [id] = &Vec::from_iter(ids)[..] else { panic!("one application was listed") };
    let application = format!("/api/v1/applications/{id}");
    eventually("it has ended", || {
        server.json(&application)["attempts"][0]["completed"].as_bool()?.then_some(())
    });
    let fresh = serve([logs.path()]);
    let more = ["", "/anomalies", "/stages?details=true"].map(|path| format!("{application}{path}"));
    for path in questions(id).iter().chain(&more) {
        assert!(server.text(path) == fresh.text(path), "{path}");
    }
    assert_eq!(server.json(&format!("{application}/jobs?status=succeeded")).as_array().unwrap().len(), 70);
    assert_eq!(server.metric("dagback_replays_total"), 1);
}
