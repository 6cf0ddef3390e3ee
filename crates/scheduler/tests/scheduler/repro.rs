//! tests/outside/scheduler_on_spark.rs in the dagback crate asks real Spark the same of one log.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use logs::Log;
use model::Application;
use proptest::prelude::*;
use retention::Scenario;
use scheduler::{Repro, parse_workload};
use serde_json::Value;
use tempfile::tempdir;

use crate::support::{any_program, fixture, logs_at, more_logs, replayed, seeded, write_log};

fn reduce(log: &Log, to: &Path) {
    let mut repro = Repro::default();
    replay::for_each_event(log, |event| repro.add(event)).unwrap();
    repro.save(to).unwrap();
}

fn assert_loses_the_same(log: &Log, limits: impl Iterator<Item = (usize, usize)> + Clone) {
    let folder = tempdir().unwrap();
    reduce(log, &folder.path().join("repro"));
    let original = replay::replay(log, replay::Options::default()).unwrap();
    let reduced = replayed(&folder.path().join("repro"));
    for version in ["2.2.3", "2.3.4", "2.4.8", "4.3.0"] {
        for (stages, jobs) in limits.clone() {
            let mut scenario = Scenario::default();
            scenario.version = Some(version.parse().unwrap());
            scenario.set("spark.ui.retainedStages", &stages.to_string()).unwrap();
            scenario.set("spark.ui.retainedJobs", &jobs.to_string()).unwrap();
            let shown = |app| retention::report(app, &scenario).map(|it| (it.jobs, it.stages)).unwrap();
            assert_eq!(shown(&reduced), shown(&original), "{} on {scenario:?}", log.name());
        }
    }
    let kinds = |app: &Application| app.anomalies.iter().map(|it| it.kind).collect::<BTreeSet<_>>();
    assert!(kinds(&reduced).is_subset(&kinds(&original)), "{}: {:?}", log.name(), reduced.anomalies);
}

#[test]
fn the_repro_of_a_real_log_loses_the_same_dags() {
    let own = ["logs/mixed-2.2.3.zstd", "logs/mixed-4.3.0.zstd", "logs/sql-4.3.0.zstd"].map(fixture);
    for log in own.into_iter().chain(more_logs()).flat_map(|path| logs_at(&path)) {
        assert_loses_the_same(
            &log,
            [(3, 1000), (60, 30), (150, 1000), (400, 1000), (1000, 1000)].into_iter(),
        );
    }
}

#[test]
fn a_repro_holds_no_text_but_words_of_the_schema() {
    let folder = tempdir().unwrap();
    reduce(&logs_at(&fixture("logs/mixed-4.3.0.zstd"))[0], &folder.path().join("repro"));
    let text = fs::read_to_string(folder.path().join("repro")).unwrap();
    let mut stack: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let mut found = BTreeSet::new();
    while let Some(value) = stack.pop() {
        match value {
            Value::String(text) => found.extend([text]),
            Value::Array(items) => stack.extend(items),
            Value::Object(members) => {
                assert!(members.keys().all(|key| !key.contains('.')), "a property is left: {members:?}");
                stack.extend(members.into_values());
            }
            _ => {}
        }
    }
    found.retain(|text| !text.starts_with("SparkListener") && !text.starts_with(Repro::NAME));
    let words = " 4.3.0 ANY JobFailed JobSucceeded ResultTask ShuffleMapTask Success UnknownReason";
    assert_eq!(Vec::from_iter(found).join(" "), words);
}

proptest! {
    #![proptest_config(seeded(25))]

    #[test]
    fn the_repro_of_any_run_loses_the_same_dags(text in any_program(), seed: u64) {
        let folder = tempdir().unwrap();
        let (path, summary) = write_log(parse_workload(&text, "any.toml").unwrap(), seed, folder.path());
        let limits = (1..=summary.stages.min(20) as usize).map(|stages| (stages, 1 + stages % 7));
        assert_loses_the_same(&logs_at(&path)[0], limits);
    }
}
