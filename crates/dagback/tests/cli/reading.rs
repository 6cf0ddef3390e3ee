//! Logs as they really come: saved again, damaged, odd or too large. Also `dagback check`.

use std::fs;
use std::io::Write;
use std::path::Path;

use serde_json::{Value, json};
use xtask::served::eventually;

use crate::files::{FIGURE, FIGURE_ID, folder_with, text_of, zip};
use crate::support::{Server, fixture, run, serve};

const FIGURE_EVENTS: usize = 34;

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).and_then(|()| encoder.finish()).unwrap()
}

fn zstd(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    zstd::encode_all(bytes.as_ref(), 1).unwrap()
}

/// The exit status and the report.
fn check(path: &Path) -> (i32, Value) {
    let output = run([Path::new("check"), Path::new("--json"), path]);
    (output.status, serde_json::from_str(&output.stdout).unwrap())
}

/// The exit status, the number of events, and each anomaly as `kind:line`.
fn check_log(bytes: impl AsRef<[u8]>) -> (i32, usize, Vec<String>) {
    let (status, report) = check(folder_with(&[("log", bytes)]).path());
    (status, report["logs"][0]["events"].as_u64().unwrap() as usize, anomalies(&report["logs"][0]))
}

fn anomalies(log: &Value) -> Vec<String> {
    let all = log["anomalies"].as_array().unwrap().iter();
    all.map(|anomaly| format!("{}:{}", anomaly["kind"].as_str().unwrap(), anomaly["line"])).collect()
}

/// The textbook log with a line before its last one, which is line 34.
fn figure_with(line: &str) -> String {
    let end = r#"{"Event":"SparkListenerApplicationEnd""#;
    text_of(FIGURE).replace(end, &format!("{line}\n{end}"))
}

fn answers(server: &Server, id: &str) -> [Value; 4] {
    let paths = ["jobs", "stages?details=true", "allexecutors", "environment"];
    paths.map(|path| server.json(&format!("/api/v1/applications/{id}/{path}")))
}

#[test]
fn ordinary_variants_load_like_the_clean_file() {
    fn rewritten(text: &str, write: fn(&Value) -> String) -> Vec<u8> {
        let lines = text.lines().map(|line| write(&serde_json::from_str(line).unwrap()) + "\n");
        lines.collect::<String>().into_bytes()
    }
    type Variant = (&'static str, fn(&str) -> Vec<u8>);
    let variants: [Variant; 12] = [
        ("clean", |text| text.into()),
        ("crlf", |text| text.replace('\n', "\r\n").into()),
        ("bom", |text| format!("\u{feff}{text}").into()),
        ("blank-lines", |text| format!("\n{}", text.replace('\n', "\n\n \r\n")).into()),
        ("no-last-newline", |text| text.trim_end().into()),
        ("sorted", |text| rewritten(text, Value::to_string)),
        ("spaced", |text| rewritten(text, |event| format!("{event:#}").replace('\n', " "))),
        ("indented", |text| rewritten(text, |event| format!("{event:#}"))),
        ("utf16", |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("my log (2).lz4.json", |text| zstd(text)),
        ("gzip.txt", gzip),
        ("mac.zip", |text| {
            zip(&[("a/log", text.as_bytes()), ("__MACOSX/a/._log", b"\0"), ("a/.DS_Store", b"\0")])
        }),
    ];
    let clean = text_of(FIGURE);
    let named = |index: usize| clean.replace(&format!("ID\":\"{FIGURE_ID}"), &format!("ID\":\"app-{index}"));
    let files =
        Vec::from_iter(variants.iter().enumerate().map(|(index, (name, save))| (*name, save(&named(index)))));
    let folder = folder_with(&files);

    let (status, report) = check(folder.path());
    assert_eq!((status, &report["passedOver"]), (0, &json!([])));
    for log in report["logs"].as_array().unwrap() {
        assert_eq!(
            (&log["events"], &log["anomalies"]),
            (&json!(FIGURE_EVENTS), &json!([])),
            "{}",
            log["log"]
        );
    }
    let server = serve([folder.path()]);
    server.wait_until_idle();
    let listed = server.json("/api/v1/applications?status=completed");
    assert_eq!(listed.as_array().unwrap().len(), variants.len());
    let expected = answers(&server, "app-0");
    for (index, (name, _)) in variants.iter().enumerate() {
        assert!(answers(&server, &format!("app-{index}")) == expected, "{name}");
    }
}

#[test]
fn text_that_is_not_unicode_keeps_its_event() {
    let text = text_of(FIGURE).replace("\"Stage Name\":\"count", "\"Stage Name\":\"\\ud83d \x01 count");
    let bytes = Vec::from_iter(text.bytes().map(|byte| if byte == 1 { 0xff } else { byte }));
    let (status, events, found) = check_log(&bytes);
    assert_eq!((status, events, found[0].as_str()), (0, FIGURE_EVENTS, "repaired-text:6"));
    let folder = folder_with(&[("log", bytes)]);
    assert_eq!(
        answers(&serve([folder.path()]), FIGURE_ID)[0][0]["name"],
        "\u{fffd} \u{fffd} count at Workloads.java:41"
    );
}

fn query(description: &str, depth: usize) -> String {
    let node = r#"{"nodeName":"Project","simpleString":"Project","metadata":{},"metrics":[],"children":["#;
    let plan = node.repeat(depth) + &"]}".repeat(depth);
    let event = "org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart";
    let texts = format!(r#""description":"q","details":"","physicalPlanDescription":"{description}""#);
    format!(r#"{{"Event":"{event}","executionId":0,{texts},"sparkPlanInfo":{plan},"time":1798908635860}}"#)
}

#[test]
fn a_plan_of_21_megabytes_and_3000_levels_loads_whole() {
    let folder = folder_with(&[("log", figure_with(&query(&"x".repeat(21_000_000), 3000)))]);
    let execution = serve([folder.path()]).json(&format!("/api/v1/applications/{FIGURE_ID}/sql/0"));
    assert_eq!(execution["planDescription"].as_str().unwrap().len(), 21_000_000);
    assert_eq!(execution["nodes"].as_array().unwrap().len(), 3000);
}

#[test]
fn nesting_past_the_limit_costs_only_its_line() {
    let brackets = format!(r#"{{"Event":"SparkListenerJobEnd","Extra":{}"#, "[".repeat(1_000_000));
    for line in [query("", 25_000), brackets] {
        let (status, events, found) = check_log(figure_with(&line));
        assert_eq!((status, events, found.len()), (1, FIGURE_EVENTS, 1));
        assert!(found[0].ends_with(":34"), "{found:?}");
    }
}

#[test]
fn what_is_past_a_limit_is_refused_by_name_and_the_rest_is_served() {
    let text = text_of(FIGURE);
    let (head, tail) = text.split_at(text.find("{\"Event\":\"SparkListenerJobStart").unwrap());
    let long_line = [zstd(head), zstd([b'x'; 1 << 20]).repeat(300), zstd("\n"), zstd(tail)].concat();
    let bomb = [zstd(head.replace(FIGURE_ID, "bomb")), zstd(vec![b'\n'; 16 << 20]).repeat(2000)].concat();
    let nested = (0..20).fold(text.clone().into_bytes(), |bytes, _| zip(&[("z", &bytes)]));
    let folder = folder_with(&[("long-line", long_line), ("nested", nested), ("padded", bomb)]);

    let (status, report) = check(folder.path());
    assert_eq!((status, &report["passedOver"][0]["kind"]), (2, &json!("refused")));
    assert_eq!(anomalies(&report["logs"][0]), ["line-too-long:6"]);
    assert!(report["logs"][1].to_string().contains("expands far more than any event log"));
    let server = serve([folder.path()]);
    assert_eq!(answers(&server, FIGURE_ID)[0][0]["numCompletedTasks"], 10);
    assert!(!cfg!(target_os = "linux") || server.peak_memory() < 500 << 20);
}

#[test]
fn a_bad_line_is_named_and_everything_else_loads() {
    assert_eq!(check_log(figure_with("\n{\"Event\":\"Spa")), (1, FIGURE_EVENTS, vec!["bad-line:35".into()]));
}

#[test]
fn a_cut_in_any_codec_is_named_and_earlier_events_load() {
    for path in ["layouts/figure.lz4", "layouts/figure.lzf", "layouts/figure.snappy", "logs/mixed-4.3.0.zstd"]
    {
        let bytes = fs::read(fixture(path)).unwrap();
        let (status, events, found) = check_log(&bytes[..bytes.len() - 40]);
        assert!(status == 1 && events > 20, "{path}");
        assert_eq!(found, [format!("cut-tail:{}", events + 1)], "{path}");
    }
}

#[test]
fn vendors_events_and_values_are_accepted() {
    let vendor = "{\"Event\": \"com.example.Metric\",\"value\":[1]}";
    let accumulable = r#""Accumulables":[{"ID":900,"Name":"usage","Update":[],"Value":[],"Internal":true},{"#;
    let log = figure_with(&format!("{vendor}\n{vendor}")).replace("\"Accumulables\":[{", accumulable);
    let (status, report) = check(folder_with(&[("log", log)]).path());
    assert_eq!((status, anomalies(&report["logs"][0])), (0, vec!["unknown-event:34".into()]));
    assert_eq!(report["logs"][0]["anomalies"][0]["count"], 2);
}

#[test]
fn every_log_that_spark_wrote_is_clean() {
    // mixed-2.2.3 has a FetchFailed with no Map Index, and tasks that end after their stage.
    for folder in ["logs", "layouts"] {
        let output = run(["check", &format!("fixtures/{folder}")]);
        assert_eq!(output.status, 0, "{}", output.stdout);
        assert!(output.stdout.trim_end().ends_with(" clean, 0 damaged."), "{}", output.stdout);
    }
}

#[test]
fn a_late_task_end_counts_and_a_second_one_makes_no_count_negative() {
    let text = text_of(FIGURE);
    let end = text.lines().rfind(|line| line.contains("SparkListenerTaskEnd")).unwrap();
    let again = end.replace("\"Reason\":\"Success\"", "\"Reason\":\"Resubmitted\"");
    let log =
        figure_with("LATE").replace(&format!("{end}\n"), "").replace("LATE", &format!("{end}\n{again}"));
    assert_eq!(check_log(&log), (0, FIGURE_EVENTS + 1, vec![]));
    let folder = folder_with(&[("log", log)]);
    let [jobs, stages, executors, _] = answers(&serve([folder.path()]), FIGURE_ID);
    assert_eq!(stages[0]["numCompleteTasks"], 3);
    assert_eq!(
        [&jobs[0]["numActiveTasks"], &stages[0]["numActiveTasks"], &executors[0]["activeTasks"]],
        [0; 3]
    );
}

#[test]
fn a_dropped_event_is_named() {
    let text = text_of(FIGURE);
    for (event, kind) in [
        ("JobStart", "dropped-job-start"),
        ("StageSubmitted", "dropped-stage-submitted"),
        ("StageCompleted", "dropped-stage-completed"),
        ("TaskStart", "dropped-task-start"),
    ] {
        let line = text.lines().find(|line| line.contains(&format!("SparkListener{event}"))).unwrap();
        let (status, _, found) = check_log(text.replace(&format!("{line}\n"), ""));
        assert!(status == 1 && found[0].starts_with(kind), "{found:?}");
    }
}

#[test]
fn compaction_is_told_but_is_no_damage() {
    let (status, report) = check(&fixture("layouts/compacted"));
    assert_eq!((status, anomalies(&report["logs"][0])), (0, vec!["compacted:0".into()]));
}

#[test]
fn databricks_parts_dated_in_the_future_load_in_order() {
    let text = text_of(FIGURE);
    let lines = Vec::from_iter(text.split_inclusive('\n').skip(1));
    let part = |number: usize| {
        let metadata = json!({"Event": "DBCEventLoggingListenerMetadata", "Spark Version": "2.2.3", "Rollover Number": number});
        format!("{metadata}\n{}", lines[11 * number..][..11].concat())
    };
    let folder = folder_with(&[
        ("eventlog", part(2).into_bytes()),
        ("eventlog-2999-01-01--09-00.gz", gzip(&part(0))),
        ("eventlog-2999-01-01--10-00.gz", gzip(&part(1))),
    ]);
    assert!(answers(&serve([folder.path()]), FIGURE_ID) == answers(&serve([fixture(FIGURE)]), FIGURE_ID));
}

#[test]
fn a_log_that_grows_with_its_time_unchanged_is_seen() {
    let text = text_of(FIGURE);
    let (head, tail) = text.as_bytes().split_at(text.find("\"Job Result\"").unwrap());
    let folder = folder_with(&[("log.inprogress", head)]);
    let path = folder.path().join("log.inprogress");
    let server = serve([folder.path()]);
    let status = || server.json(&format!("/api/v1/applications/{FIGURE_ID}/jobs/0"))["status"].clone();
    assert_eq!(status(), "RUNNING");
    let mut file = fs::File::options().append(true).open(path).unwrap();
    let modified = file.metadata().unwrap().modified().unwrap();
    file.write_all(tail).and_then(|()| file.set_modified(modified)).unwrap();
    eventually("the job has ended", || (status() == "SUCCEEDED").then_some(()));
}

#[test]
fn check_lists_every_file_with_its_reason() {
    let text = text_of(FIGURE);
    let folder = folder_with(&[
        ("eventlog_v2_a/appstatus_a", ""),
        ("eventlog_v2_b/events_1_b", &text),
        ("eventlog_v2_c/appstatus_c.inprogress", ""),
        ("eventlog_v2_c/events_1_c", &text),
        ("eventlog_v2_c/events_3_c", "{\"Event\":\"\x1b[31m"),
        ("notes\x1b[31m.txt", "hello"),
    ]);
    let output = crate::support::dagback().args(["check", "."]).current_dir(&folder).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    insta::assert_snapshot!(String::from_utf8(output.stdout).unwrap());
}

#[test]
fn a_path_with_no_log_gets_one_line_that_says_what_to_do() {
    let folder = folder_with(&[("notes", "hello"), ("empty/.DS_Store", "")]);
    for name in ["absent", "empty", "notes"] {
        let output = run([Path::new("check"), &folder.path().join(name)]);
        assert_eq!((output.status, output.stdout.as_str(), output.stderr.lines().count()), (2, "", 1));
        assert!(output.stderr.contains(": give an event log, or the folder"), "{}", output.stderr);
    }
}
