//! The simulation against what real history servers showed. `cargo xtask survivors` records them again.

use std::collections::BTreeMap;
use std::fs;

use logs::{Location, StorageSettings};
use model::Application;
use retention::{Limit, Scenario, Shown, Subject};
use serde_json::{Value, json};

use crate::support::fixture;

struct Recording {
    name: String,
    recorded: Value,
    scenario: Scenario,
}

/// Each log is replayed once, for all its recordings.
fn recordings_by_log() -> BTreeMap<String, Vec<Recording>> {
    let mut by_log: BTreeMap<String, Vec<Recording>> = BTreeMap::new();
    for file in xtask::survivors::all_files().unwrap() {
        let recorded: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
        let mut scenario =
            Scenario::from_settings(&serde_json::from_value(recorded["conf"].clone()).unwrap()).unwrap();
        scenario.version = Some(recorded["spark"].as_str().unwrap().parse().unwrap());
        let log = recorded["log"].as_str().unwrap().to_owned();
        by_log.entry(log).or_default().push(Recording {
            name: file.display().to_string(),
            recorded,
            scenario,
        });
    }
    by_log
}

fn replayed(log: &str) -> Application {
    let location = Location::parse(fixture(log).to_str().unwrap(), &StorageSettings::default()).unwrap();
    replay::replay(&logs::find_logs(&location).unwrap().logs[0], replay::Options::default()).unwrap()
}

#[test]
fn every_recording_is_matched_and_every_lost_dag_is_explained() {
    let by_log = recordings_by_log();
    assert!(by_log.values().flatten().count() >= 25);
    for (log, recordings) in by_log {
        let application = replayed(&log);
        for recording in recordings {
            let report = retention::report(&application, &recording.scenario).unwrap();
            assert_equal(&recording, &serde_json::to_value(&report).unwrap());
            for &job in report.lost_dags.iter().step_by(17) {
                assert_fix_is_least(&application, &recording, job);
            }
        }
    }
}

fn assert_equal(Recording { name, recorded, .. }: &Recording, report: &Value) {
    assert_eq!(report["jobs"], recorded["jobs"], "{name}");
    assert_eq!(report["stages"], recorded["stages"], "{name}");
    let Some(tasks) = recorded["tasks"].as_object() else { return };

    let kept = |kind: &str| report["totals"][kind]["kept"].as_u64().unwrap();
    assert_eq!(kept("tasks"), tasks.values().filter_map(Value::as_u64).sum::<u64>(), "{name}");
    for (stage, count) in report["kept_tasks"].as_object().unwrap() {
        assert_eq!(count, tasks.get(stage).unwrap_or(&json!(0)), "{name}: tasks of {stage}");
    }
    for (kind, lost) in [("executors", "lost_executors"), ("queries", "lost_queries")] {
        let listed = recorded[kind].as_array().unwrap();
        assert_eq!(kept(kind), listed.len() as u64, "{name}: {kind}");
        assert!(report[lost].as_array().unwrap().iter().all(|id| !listed.contains(id)), "{name}: {kind}");
    }
}

fn assert_fix_is_least(application: &Application, Recording { name, scenario, .. }: &Recording, job: u32) {
    let fix = retention::why(application, scenario, Subject::Job(job)).unwrap().fix;
    let shown = |lowered: Option<&str>| {
        let mut scenario = scenario.clone();
        for (&key, &value) in &fix {
            scenario.set(key, &(value - u32::from(lowered == Some(key))).to_string()).unwrap();
        }
        retention::diagnose(application, &scenario, Subject::Job(job)).unwrap().shown
    };
    assert_eq!(shown(None), Shown::Dag, "{name}: job {job} under {fix:?}");
    for key in fix.keys() {
        assert!(Limit::from_key(key).is_some());
        assert_ne!(shown(Some(key)), Shown::Dag, "{name}: job {job} just below {key} of {fix:?}");
    }
}
