//! `dagback retention` and `compare`.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{run, serve};

const ITERATIVE: &str = "fixtures/logs/iterative-2.2.3.zstd";

fn stdout(command: &str) -> String {
    let output = run(command.split(' '));
    assert_eq!(output.status, 0, "{}", output.stderr);
    output.stdout
}

fn answer(command: &str) -> Value {
    serde_json::from_str(&stdout(&format!("{command} --json"))).unwrap()
}

#[test]
fn the_lines_to_paste_lose_nothing() {
    let output = run(["retention", ITERATIVE, "--conf", "spark.ui.retainedStages=5000", "--fail-on-loss"]);
    assert_eq!(output.status, 1);
    insta::assert_snapshot!(output.stdout);

    let folder = TempDir::new().unwrap();
    let file = folder.path().join("spark-defaults.conf");
    let lines: Vec<_> = output.stdout.lines().filter(|line| line.starts_with(['#', 's'])).collect();
    fs::write(&file, format!("\u{feff}{}", lines.join("\r\n"))).unwrap();
    let cured = run(["retention", ITERATIVE, "--fail-on-loss", "--properties-file", file.to_str().unwrap()]);
    assert_eq!(cured.status, 0, "{}", cured.stdout);
}

#[test]
fn safe_is_one_lower_from_2_3() {
    let report = answer(&format!("retention {ITERATIVE} --spark 4.3.0"));
    assert_eq!(report["safe"]["spark.ui.retainedStages"], 7380);
    assert_eq!(report["totals"]["dags"], json!({"kept": 7, "lost": 113}));
}

#[test]
fn a_live_ui_is_an_estimate_only_where_spark_trims_in_the_background() {
    let estimate = |version| {
        answer(&format!("retention fixtures/logs/figure-{version}.zstd --ui live"))["estimate"].clone()
    };
    assert_eq!([estimate("2.2.3"), estimate("4.3.0")], [false, true]);
}

#[test]
fn a_damaged_log_is_answered_for_and_says_so() {
    let notes = answer("retention fixtures/retention/full-queue-4.3.0.zstd")["notes"].to_string();
    assert!(notes.contains("this answer is for the events that were read"), "{notes}");
}

#[test]
fn versions_and_ranges_side_by_side() {
    insta::assert_snapshot!(stdout(&format!(
        "compare {ITERATIVE} --spark 2.2.3,4.3.0 --conf spark.ui.retainedStages=1000..9000:4000"
    )));
}

#[test]
fn a_higher_limit_can_lose_more() {
    let comparison = answer(&format!("compare {ITERATIVE} --conf spark.ui.retainedStages=6710,7380"));
    let [lower, higher] = [0, 1].map(|at| &comparison["scenarios"][at]);
    assert!(lower["dags"]["lost"].as_u64() < higher["dags"]["lost"].as_u64(), "{comparison:#}");
    assert_eq!(higher["jobs_gained"], json!([]));
    assert_ne!(higher["jobs_lost"], json!([]));
}

#[test]
fn a_fleet_under_two_files_with_csv() {
    let folder = TempDir::new().unwrap();
    let csv = folder.path().join("fleet.csv");
    let logs = format!("{ITERATIVE} fixtures/logs/figure-2.2.3.zstd fixtures/logs/figure-4.3.0.zstd");
    let files =
        "--properties-file fixtures/settings/today.conf --properties-file fixtures/settings/planned.conf";
    let comparison = answer(&format!("compare {logs} {files} --csv {}", csv.display()));
    let lost = [0, 1].map(|at| comparison["scenarios"][at]["dags"]["lost"].clone());
    assert_eq!(lost, [70, 0]);
    let stages =
        [0, 3].map(|at| comparison["fleet"]["coverage"][at]["settings"]["spark.ui.retainedStages"].clone());
    assert_eq!(stages, [4, 7381]);
    assert_eq!(comparison["fleet"]["worst"][0]["lost_dags"], 70);
    let rows = fs::read_to_string(csv).unwrap();
    assert_eq!(rows.lines().count(), 1 + 3 * 2);
    assert!(
        rows.lines().nth(1).unwrap().contains(",fixtures/settings/today.conf,2.2.3,1000,5000,"),
        "{rows}"
    );
}

#[test]
fn csv_never_overwrites_a_log_or_holds_a_formula() {
    let folder = TempDir::new().unwrap();
    let log = folder.path().join("log");
    let start = json!({"Event": "SparkListenerApplicationStart", "App Name": "a", "App ID": "=1+1", "Timestamp": 1, "User": "u"});
    fs::write(&log, format!("{start}\n")).unwrap();
    let log = log.to_str().unwrap();
    assert_eq!(run(["compare", "--csv", log, ITERATIVE]).status, 2);
    assert!(stdout(&format!("compare {log} --csv")).lines().nth(1).unwrap().starts_with("'=1+1,"));
}

#[test]
fn the_server_gives_the_answers_of_the_commands() {
    let server = serve([ITERATIVE, "--conf", "spark.ui.retainedStages=5000"]);
    server.wait_until_idle();
    let api = "/api/v1/applications/local-1798908641345/retention";
    let flags = "--conf spark.ui.retainedStages=5000 --spark 4.3.0";
    assert_eq!(server.json(&format!("{api}?spark=4.3.0")), answer(&format!("retention {ITERATIVE} {flags}")));
    assert_eq!(
        server.json(&format!("{api}/why?spark=4.3.0&job=9")),
        answer(&format!("why {ITERATIVE} --job 9 {flags}"))
    );
    let compared = answer(&format!("compare {ITERATIVE} --conf spark.ui.retainedStages=10..30:10"));
    assert_eq!(server.json(&format!("{api}/compare?retainedStages=10..30:10")), compared["scenarios"]);
    assert_eq!(server.text(&format!("{api}/compare?spark=2.2,4.3&format=csv")).lines().count(), 3);
    assert_eq!(server.json("/api/v1/retention")["lost_dags"], 70);
    for (path, status) in
        [("?retainedStages=x", 400), ("?spark=2.2,4.3", 400), ("/why", 400), ("/why?job=120", 404)]
    {
        assert_eq!(server.get(&format!("{api}{path}")).status, status, "{path}");
    }

    let history = "/history/local-1798908641345";
    let page = server.text(&format!("{history}/retention/?b.spark=4.3.0&b.retainedStages=1000"));
    assert!(page.contains("loses 70 of 120 job DAGs") && page.contains("loses 113 of 120 job DAGs"));
    assert!(server.text(&format!("{history}/jobs/job/?id=69")).contains("would have lost this DAG"));
    assert!(server.text(&format!("{history}/jobs/job/?id=70")).contains("would have kept this DAG"));
    assert!(server.text(&format!("{history}/retention/compare/")).contains("Rows held"));
    assert!(server.text("/retention/").contains("7381"));

    let pasted =
        server.get(&format!("/retention/why/?address=http://spark:18080{history}/jobs/job/%3Fid%3D42"));
    assert_eq!(pasted.header("location"), format!("{history}/retention/why/?job=42"));
    assert!(server.text(pasted.header("location")).contains("spark.ui.retainedStages 6710"));
}
