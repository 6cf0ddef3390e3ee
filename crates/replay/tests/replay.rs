//! What replay adds to Spark's own bookkeeping, which the binary's REST tests compare with Spark.

use std::path::Path;
use std::sync::Arc;

use logs::{Location, Log};
use model::{AnomalyKind, Application, MemoryBlobs, StageKey, StageStatus, TaskStatus};
use proptest::prelude::*;
use proptest::sample::Index;
use replay::{Options, REDACTED, Redactor, Replay};
use tempfile::TempDir;

fn log_at(path: &Path) -> Log {
    logs::find_logs(&Location::local(path).unwrap()).unwrap().logs.remove(0)
}

fn fixture(name: &str) -> Log {
    log_at(&Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../fixtures/logs/{name}.zstd")))
}

fn lines_of(name: &str) -> Vec<String> {
    let (mut reader, mut buffer, mut text) = (logs::Reader::new(&fixture(name)), Vec::new(), Vec::new());
    while reader.next(&mut buffer).unwrap().is_some() {
        text.extend_from_slice(&buffer);
    }
    String::from_utf8(text).unwrap().lines().map(str::to_owned).collect()
}

fn replay_lines(lines: &[String]) -> Application {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("log"), lines.join("\n") + "\n").unwrap();
    replay::replay(&log_at(folder.path()), Options::default()).unwrap()
}

fn kinds(app: &Application) -> Vec<AnomalyKind> {
    let mut kinds: Vec<_> = app.anomalies.iter().map(|anomaly| anomaly.kind).collect();
    kinds.dedup();
    kinds
}

/// Everything that an application holds, with its bulk read back.
fn contents(app: &Application) -> String {
    let tasks = app.stages.iter().map(|stage| {
        let tasks = app.tasks(stage).unwrap();
        (app.load(&stage.detail).unwrap(), (0..tasks.len()).map(|at| tasks.get(at)).collect::<Vec<_>>())
    });
    let plans: Vec<_> = app.executions.iter().map(|execution| app.load(&execution.plan).unwrap()).collect();
    format!("{app:?} {:?} {plans:?} {:?}", tasks.collect::<Vec<_>>(), app.load(&app.stored_trace).unwrap())
}

#[test]
fn sparks_own_logs_have_no_damage_and_list_as_they_replay() {
    for name in ["mixed-2.2.3", "mixed-4.3.0", "sql-4.3.0", "cluster-4.3.0", "features-4.3.0", "deep-3.5.10"]
    {
        let mut app = replay::replay(&fixture(name), Options::default()).unwrap();
        assert_eq!(app.summary.totals.take().unwrap().damage, 0, "{name}: {:?}", app.anomalies);
        assert_eq!(app.summary, replay::summarize(&fixture(name)).unwrap());
    }
}

#[test]
fn neither_threads_nor_a_snapshot_change_the_result() {
    let log = fixture("features-4.3.0");
    let alone = replay::replay(&log, Options { threads: 1, ..Options::default() }).unwrap();
    let mut replay =
        Replay::new(&log, Options { threads: 4, ..Options::default() }, Arc::new(MemoryBlobs::default()));
    replay.read(|_| ()).unwrap();
    assert_eq!(contents(&replay.snapshot()), contents(&alone));
    assert_eq!(contents(&replay.finish()), contents(&alone));
}

#[test]
fn a_panic_in_one_worker_stops_the_others() {
    let options = Options { threads: 4, ..Options::default() };
    let mut replay = Replay::new(&fixture("mixed-4.3.0"), options, Arc::new(MemoryBlobs::default()));
    let read = std::panic::AssertUnwindSafe(|| replay.read(|_| panic!("on purpose")));
    assert!(std::panic::catch_unwind(read).is_err());
}

#[test]
fn an_iterative_log_stores_each_rdd_once_and_links_every_skipped_stage() {
    let app = replay::replay(&fixture("iterative-2.2.3"), Options::default()).unwrap();
    assert_eq!((app.jobs.len(), app.stages.len(), app.rdds.len()), (120, 7380, 2 + 2 * 120));
    let skipped: Vec<_> = app.stages.iter().filter(|stage| stage.status == StageStatus::Skipped).collect();
    assert_eq!(skipped.len(), 7380 - 240);
    for stage in skipped {
        let worker = app.stage(stage.done_by.unwrap()).unwrap();
        assert_eq!((worker.status, &worker.rdds), (StageStatus::Complete, &stage.rdds));
        assert!(worker.work().writes_shuffle);
    }
}

#[test]
fn a_stage_that_spark_overwrites_as_skipped_keeps_its_work() {
    let mut lines = lines_of("figure-4.3.0");
    let find = |event: &str| lines.iter().find(|line| line.contains(event)).unwrap().clone();
    let again = ["SparkListenerJobStart", "SparkListenerJobEnd"]
        .map(|event| find(event).replace(r#""Job ID":0"#, r#""Job ID":1"#));
    lines.extend(again);
    let app = replay_lines(&lines);
    let stage = app.stage(StageKey::default()).unwrap();
    assert_eq!((stage.status, stage.row_in_spark().status), (StageStatus::Complete, StageStatus::Skipped));
    assert_eq!((stage.work().counts.completed, &stage.job_ids[..]), (stage.task_count.into(), &[0, 1][..]));
}

#[test]
fn each_dropped_event_is_named() {
    for (event, kind) in [
        ("JobStart", AnomalyKind::DroppedJobStart),
        ("JobEnd", AnomalyKind::JobNeverEnded),
        ("StageSubmitted", AnomalyKind::DroppedStageSubmitted),
        ("StageCompleted", AnomalyKind::DroppedStageCompleted),
        ("TaskStart", AnomalyKind::DroppedTaskStart),
        ("ApplicationStart", AnomalyKind::MissingStart),
    ] {
        let mut lines = lines_of("figure-4.3.0");
        lines.remove(
            lines.iter().position(|line| line.contains(&format!("\"SparkListener{event}\""))).unwrap(),
        );
        let app = replay_lines(&lines);
        assert_eq!(kinds(&app), [kind]);
        let tasks: Vec<_> = app.stages.iter().map(|stage| app.tasks(stage).unwrap()).collect();
        let successful =
            tasks.iter().map(|tasks| tasks.with_status(|status| status == TaskStatus::Success).len());
        assert_eq!(successful.sum::<usize>(), 3 + 4 + 3, "without a {event}");
    }
}

#[test]
fn a_bad_line_is_named_by_its_number_and_a_flood_of_them_is_counted() {
    let mut lines = lines_of("figure-4.3.0");
    lines.splice(6..6, vec!["{broken".to_owned(); 500]);
    let app = replay_lines(&lines);
    assert_eq!((app.anomalies[0].file.as_str(), app.anomalies[0].line), ("log", 7));
    assert_eq!((app.anomalies.len(), app.summary.totals.unwrap().damage, app.jobs.len()), (100, 500, 1));
}

fn with_secrets() -> Vec<String> {
    let planted = r#"{"db.PASSWORD":"hunter2","url":"jdbc://h?token=hunter2","own.pin":"hunter2","#;
    let plant = |line: String| {
        line.replace(
            r#""Spark Properties":{"#,
            &format!(r#""Spark Properties":{planted}"spark.redaction.regex":"[.]pin","#),
        )
        .replace(
            r#""Properties":{"#,
            &format!(r#""Properties":{planted}"spark.job.description":"secret hunter2","#),
        )
        .replace(r#""Hadoop Properties":{"#, &format!(r#""Hadoop Properties":{planted}"#))
        .replace(r#""modifiedConfigs":{}"#, &format!(r#""modifiedConfigs":{planted}"a":"b"}}"#))
    };
    lines_of("features-4.3.0").into_iter().map(plant).collect()
}

#[test]
fn secrets_are_gone_before_anything_is_stored() {
    let app = replay_lines(&with_secrets());
    assert_eq!(kinds(&app), []);
    assert!(!format!("{} {:?}", contents(&app), app.load(&app.environment).unwrap()).contains("hunter2"));
    assert_eq!((app.property("own.pin"), app.property("spark.app.name")), (Some(REDACTED), Some("features")));
}

#[test]
fn redacted_lines_keep_their_meaning_and_broken_ones_leak_nothing() {
    let (lines, mut redactor) = (with_secrets(), Redactor::default());
    let redacted: Vec<_> = lines
        .iter()
        .map(|line| String::from_utf8(redactor.line(line.as_bytes()).unwrap().into()).unwrap())
        .collect();
    assert!(!redacted.concat().contains("hunter2"));
    assert_eq!(replay_lines(&redacted).spark_properties, replay_lines(&lines).spark_properties);

    let secret = lines.iter().find(|line| line.contains("hunter2")).unwrap();
    assert_eq!(redactor.line(&secret.as_bytes()[..secret.len() - 9]), None);
    assert_eq!(redactor.line(format!(r#"{{"Event":"SparkListenerTaskEnd","Sta{secret}"#).as_bytes()), None);
    let with_bad_bytes = [&secret.as_bytes()[..secret.len() - 1], b",\"x\":\"\xff\"}"].concat();
    assert!(!String::from_utf8_lossy(&redactor.line(&with_bad_bytes).unwrap()).contains("hunter2"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Tests are built with overflow checks, so this also finds arithmetic that a log can break.
    #[test]
    fn no_order_of_events_and_no_number_breaks_replay(
        name in prop::sample::select(&["cluster-4.3.0", "features-4.3.0"][..]),
        changes in prop::collection::vec((any::<Index>(), any::<Index>(), 0..5_u8), 1..150),
    ) {
        let mut lines = lines_of(name);
        for (line, other, how) in changes {
            let (at, to) = (1 + line.index(lines.len() - 1), 1 + other.index(lines.len() - 1));
            match how {
                0 => lines.swap(at, to),
                1 => lines.insert(to, lines[at].clone()),
                _ => {
                    let line = &mut lines[at];
                    let numbers: Vec<_> = line.match_indices("\":").map(|(at, _)| at + 2)
                        .filter(|&at| line.as_bytes()[at].is_ascii_digit()).collect();
                    let Some(&start) = numbers.get(other.index(numbers.len().max(1))) else { continue };
                    let end = start + line[start..].bytes().take_while(u8::is_ascii_digit).count();
                    line.replace_range(start..end, &[i64::MAX, i64::MIN, i32::MAX.into()][usize::from(how) - 2].to_string());
                }
            }
        }
        let app = replay_lines(&lines);
        prop_assert!(app.stages.is_sorted_by_key(|stage| stage.key) && !contents(&app).is_empty());
    }
}
