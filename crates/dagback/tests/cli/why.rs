//! `dagback why`: a test for each cause.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{fixture, run};

const ITERATIVE: &str = "fixtures/logs/iterative-2.2.3.zstd";
const FIGURE: &str = "fixtures/logs/figure-4.3.0.zstd";
const MIXED: &str = "fixtures/logs/mixed-4.3.0.zstd";

fn why(log: &str, words: &str) -> Value {
    let output = run(["why", log, "--json"].into_iter().chain(words.split(' ')));
    assert_eq!(output.status, 0, "{}", output.stderr);
    serde_json::from_str(&output.stdout).unwrap()
}

/// Asks about the textbook job's log after an edit to its events, under the file name `name`.
fn why_edited(name: &str, words: &str, edit: impl FnOnce(&mut Vec<Value>)) -> Value {
    why_rewritten(name, words, |text| {
        let mut events = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        edit(&mut events);
        events.iter().map(|event| format!("{event}\n")).collect()
    })
}

fn why_rewritten(name: &str, words: &str, edit: impl FnOnce(&str) -> String) -> Value {
    let text = zstd::decode_all(&fs::read(fixture("logs/figure-4.3.0.zstd")).unwrap()[..]).unwrap();
    let folder = TempDir::new().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, edit(str::from_utf8(&text).unwrap())).unwrap();
    why(path.to_str().unwrap(), words)
}

fn first<'a>(events: &'a mut [Value], kind: &str) -> &'a mut Value {
    events.iter_mut().find(|event| event["Event"] == format!("SparkListener{kind}")).unwrap()
}

fn remove(events: &mut Vec<Value>, kind: &str) {
    events.retain(|event| event["Event"] != format!("SparkListener{kind}"));
}

fn rdds_of_first_stage(events: &mut [Value]) -> &mut Vec<Value> {
    first(events, "JobStart")["Stage Infos"][0]["RDD Info"].as_array_mut().unwrap()
}

#[track_caller]
fn assert_no_limit_is_blamed(answer: &Value, cause: &str, evidence: &str) {
    assert_eq!((&answer["cause"], &answer["fix"]), (&json!(cause), &json!({})), "{answer:#}");
    assert!(answer["reason"].as_str().unwrap().contains(evidence), "{answer:#}");
    assert!(!format!("{} {}", answer["reason"], answer["remedy"]).contains("retained"), "{answer:#}");
}

#[track_caller]
fn assert_note(answer: &Value, words: &str) {
    assert!(answer["notes"].to_string().contains(words), "{answer:#}");
}

#[test]
fn the_iterative_case_in_words() {
    let output = run(["why", ITERATIVE, "--job", "42", "--properties-file", "fixtures/settings/today.conf"]);
    insta::assert_snapshot!(output.stdout);
}

#[test]
fn retained_stages() {
    let answer = why(FIGURE, "--job 0 --conf spark.ui.retainedStages=2 --conf spark.ui.retainedJobs=9000");
    assert_eq!(
        (&answer["cause"], &answer["fix"]),
        (&json!("retained-stages"), &json!({"spark.ui.retainedStages": 3}))
    );
    assert!(
        answer["shows"].as_str().unwrap().contains("No DAG visualization information to display for job 0")
    );
    let eviction = &answer["eviction"];
    assert_eq!(
        (&eviction["event"], &eviction["count"], &eviction["run"]),
        (&json!("stage 2 completed"), &json!(3), &json!(3))
    );
    assert_note(&answer, "spark.ui.retainedJobs does nothing");
}

#[test]
fn retained_jobs_takes_the_dag_up_to_2_2_and_the_row_from_2_3() {
    for (words, shown, least) in [
        ("2.2.3 --conf spark.ui.retainedJobs=1", "no-dag", 2),
        ("4.3.0 --conf spark.ui.retainedJobs=0", "no-page", 1),
    ] {
        let answer = why(FIGURE, &format!("--job 0 --spark {words}"));
        assert_eq!((&answer["cause"], &answer["shown"]), (&json!("retained-jobs"), &json!(shown)));
        assert_eq!(answer["fix"], json!({"spark.ui.retainedJobs": least}));
    }
}

#[test]
fn retained_tasks_and_root_rdds() {
    let answer = why(FIGURE, "--stage 0 --spark 2.2.3 --conf spark.ui.retainedTasks=0");
    assert_eq!(
        (&answer["cause"], &answer["fix"]),
        (&json!("retained-tasks"), &json!({"spark.ui.retainedTasks": 1}))
    );
    let answer = why(FIGURE, "--job 0 --conf spark.ui.dagGraph.retainedRootRDDs=1");
    assert_eq!(answer["cause"], "retained-root-rdds");
    assert_eq!(answer["fix"], json!({"spark.ui.dagGraph.retainedRootRDDs": 2}));
}

#[test]
fn a_limit_raised_on_the_application_helps_only_its_live_ui() {
    let raise = |events: &mut Vec<Value>| {
        first(events, "EnvironmentUpdate")["Spark Properties"]["spark.ui.retainedStages"] = json!("5000");
        first(events, "EnvironmentUpdate")["Spark Properties"]["spark.ui.retainedJobs"] = json!("0");
    };
    assert_note(
        &why_edited("log", "--job 0", raise),
        "ran with spark.ui.retainedStages=5000, which does nothing here",
    );
    let live = why_edited("log", "--job 0 --ui live", raise);
    assert_eq!((&live["cause"], &live["likely"]), (&json!("retained-jobs"), &json!(true)));
}

#[test]
fn nothing_is_lost_unless_the_disk_store_is_stale() {
    assert_no_limit_is_blamed(&why(FIGURE, "--stage 1"), "none", "Nothing is lost");
    let raised =
        "--job 42 --spark 4.3.0 --conf spark.ui.retainedStages=8000 --conf spark.history.store.path=/store";
    let answer = why(ITERATIVE, raised);
    assert_no_limit_is_blamed(&answer, "none", "Nothing is lost");
    assert_note(&answer, "stale disk store");
}

#[test]
fn nothing_to_draw() {
    assert_no_limit_is_blamed(
        &why(MIXED, "--job 10 --conf spark.ui.retainedStages=5"),
        "empty-job",
        "no stages",
    );
    assert_no_limit_is_blamed(&why(MIXED, "--stage 10"), "overwritten-as-skipped", "listed it again");
    assert_no_limit_is_blamed(&why(MIXED, "--stage 12"), "skipped-stage", "skipped");
    let unlogged = why("fixtures/logs/mixed-2.2.3.zstd", "--job 2");
    assert_no_limit_is_blamed(&unlogged, "empty-job", "Most likely");
    let before_its_tasks = why_edited("log.inprogress", "--stage 0", |events| events.truncate(9));
    assert_no_limit_is_blamed(&before_its_tasks, "no-tasks", "None of its tasks");
}

#[test]
fn dropped_events() {
    for subject in ["--job 0", "--stage 1"] {
        let answer = why_edited("log", subject, |events| remove(events, "JobStart"));
        assert_no_limit_is_blamed(&answer, "dropped-events", "listener queue was full");
        assert_eq!(answer["likely"], true);
    }
}

#[test]
fn a_cut_log() {
    let cut = |text: &str| text[..text.find("SparkListenerStageCompleted").unwrap()].to_owned();
    assert_no_limit_is_blamed(&why_rewritten("log", "--job 0", cut), "cut-log", "not named .inprogress");
    assert_no_limit_is_blamed(&why_rewritten("log.inprogress", "--job 1", cut), "cut-log", "stops before");
    assert_eq!(why_rewritten("log.inprogress", "--job 0", cut)["cause"], "none");
}

#[test]
fn a_cut_between_zstd_frames_leaves_the_earlier_jobs() {
    let mut bytes = fs::read(fixture("logs/figure-4.3.0.zstd")).unwrap();
    bytes.extend_from_within(..40);
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("log.zstd");
    fs::write(&path, bytes).unwrap();
    let answer = why(path.to_str().unwrap(), "--job 0");
    assert_eq!(answer["cause"], "none");
    assert_note(&answer, "may not load it");
}

#[test]
fn a_broken_log() {
    let answer = why_rewritten("log", "--job 0", |text| text.replacen('\n', "\n{\"Event\":\n", 1));
    assert_no_limit_is_blamed(&answer, "broken-log", "line 2 of log");
    let answer =
        why_edited("log", "--job 0", |events| events.insert(6, json!({"Event": "SparkListenerJobEnd"})));
    assert_no_limit_is_blamed(&answer, "broken-log", "stops reading");
}

#[test]
fn compaction() {
    assert_no_limit_is_blamed(&why("fixtures/layouts/compacted", "--job 0"), "compacted", ".compact");
}

#[test]
fn excluded_events() {
    let answer = why_edited("log", "--job 0", |events| {
        remove(events, "JobStart");
        let patterns = json!("SparkListenerUnpersistRDD, SparkListenerJobStart");
        first(events, "EnvironmentUpdate")["Spark Properties"]["spark.eventLog.excludedPatterns"] = patterns;
    });
    assert_no_limit_is_blamed(&answer, "excluded-events", "SparkListenerJobStart");
}

#[test]
fn a_line_too_long() {
    let key = "spark.history.fs.eventLog.maxLineLength";
    let answer = why(FIGURE, &format!("--job 0 --conf {key}=4k"));
    assert_eq!(answer["cause"], "line-too-long");
    assert_eq!(why(FIGURE, &format!("--job 0 --conf {key}={}", answer["fix"][key]))["cause"], "none");
    assert_eq!(why(FIGURE, &format!("--job 0 --conf {key}=4k --spark 3.0.3"))["cause"], "none");
}

#[test]
fn a_log_older_than_1_4() {
    let answer = why_rewritten("log", "--job 0", |text| text.replace("Parent IDs", "Unknown"));
    assert_no_limit_is_blamed(&answer, "old-log", "before Spark 1.4");
}

#[test]
fn drawing_faults() {
    let retried =
        |version| why("fixtures/retention/churn-3.0.3.zstd", &format!("--job 25 --spark {version}"));
    assert_no_limit_is_blamed(&retried("2.3.4"), "drawing-stage-link", "was retried");
    assert_eq!(retried("2.4.8")["cause"], "none");

    let name = |name: &'static str| {
        move |events: &mut Vec<Value>| {
            let renamed = |event: &Value| {
                serde_json::from_str(
                    &event.to_string().replace("\"Name\":\"A\"", &format!("\"Name\":\"{name}\"")),
                )
            };
            *events = events.iter().map(|event| renamed(event).unwrap()).collect();
        }
    };
    assert_no_limit_is_blamed(
        &why_edited("log", "--job 0 --spark 2.4.8", name("a&quot;b")),
        "drawing-label",
        "a&quot;b",
    );
    assert_eq!(why_edited("log", "--job 0 --spark 3.0.3", name("a&quot;b"))["cause"], "none");
    assert_note(&why_edited("log", "--stage 1 --spark 3.5.10", name("a<b")), "label is missing");

    let huge = why_edited("log.inprogress", "--job 0", |events| {
        events.truncate(7);
        let rdds = rdds_of_first_stage(events);
        for id in 100..1100 {
            rdds.push(rdds[0].clone());
            rdds.last_mut().unwrap()["RDD ID"] = json!(id);
        }
    });
    assert_no_limit_is_blamed(&huge, "drawing-size", "RDDs");
}

#[test]
fn an_address_finds_its_log_in_a_directory() {
    let address = "http://spark:18080/history/local-1798908633425/stages/stage/?id=1&attempt=0";
    for words in [
        vec!["fixtures/logs", address],
        vec![address, "fixtures/logs"],
        vec!["fixtures/logs", "--stage", address],
    ] {
        let answer = why(words[0], &words[1..].join(" "));
        assert_eq!(
            (&answer["application"], &answer["stage"], &answer["attempt"]),
            (&json!("local-1798908633425"), &json!(1), &json!(0))
        );
    }
}

#[test]
fn a_question_that_has_no_answer_gets_one_line() {
    for (words, message) in [
        ("--job 7", "has no job 7: its jobs are 0"),
        ("--stage 1.4", "its attempts of stage 1 are 0"),
        ("--job x", "`x` is no job id"),
        ("--json", "say which DAG"),
        ("--job 0 --spark 1.2", "draws no DAGs"),
        ("--job 0 --conf spark.ui.retainedStage=5", "it is called spark.ui.retainedStages"),
        ("http://h/history/other/jobs/job/?id=0", "no log of application other"),
    ] {
        let output = run(["why", FIGURE].into_iter().chain(words.split(' ')));
        assert_eq!((output.status, output.stderr.lines().count()), (2, 1), "{}", output.stderr);
        assert!(output.stderr.contains(message), "{}", output.stderr);
    }
}
