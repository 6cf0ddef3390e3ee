//! Real history servers read the logs that `generate` and `repro` write.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;
use xtask::survivors::{OneLog, settings_of};

use crate::support::{fixture, run};

/// Runs a command that writes one log into a folder, and serves that log with Spark.
fn on_spark(version: &str, settings: &[String], words: &[&str], out: &str) -> OneLog {
    let folder = TempDir::new().unwrap();
    let output = run(words.iter().map(Path::new).chain([&*folder.path().join(out)]));
    assert_eq!(output.status, 0, "{}", output.stderr);
    let log = fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path();
    OneLog::serve(version, &log, settings).unwrap()
}

/// Expects of the written log what Spark showed for a real one.
fn assert_as_recorded(recording: &str, words: &[&str], out: &str) {
    let recorded: Value =
        serde_json::from_slice(&fs::read(fixture("survivors").join(recording)).unwrap()).unwrap();
    let spark = on_spark(recorded["spark"].as_str().unwrap(), &settings_of(&recorded), words, out);
    let shown = spark.survivors().unwrap();
    assert_eq!((&shown["jobs"], &shown["stages"]), (&recorded["jobs"], &recorded["stages"]));
}

#[test]
fn spark_draws_the_dags_of_a_generated_log() {
    for version in ["2.2.3", "3.5.10", "4.3.0"] {
        let spark = on_spark(version, &[], &["generate", "fixtures/workloads/faults.toml", "--out"], "");
        let shown = spark.survivors().unwrap();
        // The last job is the empty one.
        let jobs = json!({"0": "dag", "1": "dag", "2": "dag", "3": "dag", "4": "dag", "5": "no-dag"});
        assert_eq!(shown["jobs"], jobs, "on {version}");
        assert_eq!([&shown["stages"]["7.1"], &shown["stages"]["8.1"]], ["dag", "dag"], "on {version}");
    }
}

#[test]
fn the_generated_iterative_log_loses_what_the_real_one_does() {
    let generate = ["generate", "fixtures/workloads/iterative.toml", "--out"];
    assert_as_recorded("iterative-2.2.3_on-2.2.3_stages5000.json", &generate, "");
}

#[test]
fn a_repro_loses_what_its_original_does() {
    let repro = ["repro", "fixtures/logs/mixed-4.3.0.zstd", "-o"];
    assert_as_recorded("mixed-4.3.0_on-4.3.0_stages120_jobs30.json", &repro, "repro");
}
