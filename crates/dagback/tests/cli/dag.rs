//! `dagback dag` and the DAG endpoints.

use std::fs;

use serde_json::{Value, json};

use crate::support::{run, serve};

const FIGURE: &str = "fixtures/logs/figure-4.3.0.zstd";
const ITERATIVE: &str = "fixtures/logs/iterative-2.2.3.zstd";

fn print(log: &str, flags: &str) -> String {
    let output = run(["dag", log].into_iter().chain(flags.split(' ')));
    assert_eq!((output.status, output.stderr.as_str()), (0, ""));
    output.stdout
}

fn stages(log: &str, flags: &str) -> Vec<Value> {
    let dag: Value = serde_json::from_str(&print(log, &format!("{flags} --json"))).unwrap();
    dag["stages"].as_array().unwrap().clone()
}

fn each(list: &[Value], key: &str) -> Value {
    list.iter().map(|item| item[key].clone()).collect()
}

#[test]
fn the_textbook_job_has_three_stages_and_says_where_each_ends() {
    let stages = stages(FIGURE, "--job 0");
    assert_eq!(each(&stages, "parents"), json!([[], [], [0, 1]]));
    let last = stages[2]["rdds"].as_array().unwrap();
    assert_eq!(each(last, "id"), json!([2, 3, 10, 11, 12]));
    assert_eq!(each(last, "parents"), json!([[1], [2], [3, 9], [10], [11]]));

    let text = print(FIGURE, "--job 0");
    for line in [
        "join › CoGroupedRDD [10] ← [3] ⇐ shuffle from stage 0",
        "Ends at a shuffle: F [9] (union) is shuffled into CoGroupedRDD [10] (join) in stage 2.",
        "Ends at a shuffle: A [1] (map) is shuffled into ShuffledRDD [2] (groupByKey) in stage 2.",
        "Ends with its job: the action runs on G [12] (join).",
    ] {
        assert!(text.contains(line), "no {line:?} in:\n{text}");
    }
}

#[test]
fn a_stage_is_printed_alone_with_its_parents_named() {
    let stages = stages(FIGURE, "--stage 2");
    assert_eq!((each(&stages, "id"), each(&stages, "parents")), (json!([2]), json!([[0, 1]])));
}

#[test]
fn skipped_stages_fold_in_text_but_never_in_json() {
    let text = print(ITERATIVE, "--job 70");
    assert!(text.contains("69 skipped stages") && text.contains("Skipped · done by stage 2553"), "{text}");
    assert_eq!(print(ITERATIVE, "--job 70 --unfold").matches("─ Stage ").count(), 72);
    assert_eq!(stages(ITERATIVE, "--job 70").len(), 72);
}

#[test]
fn the_api_gives_what_the_command_does() {
    let server = serve([FIGURE]);
    let address = format!("/api/v1/applications/{}/jobs/0/dag", server.applications()[0]);
    assert_eq!(server.json(&address)["stages"], json!(stages(FIGURE, "--job 0")));
    assert_eq!(server.text(&format!("{address}?format=text")), print(FIGURE, "--job 0"));
    let folder = tempfile::tempdir().unwrap();
    for (format, start) in [("svg", "<svg xmlns="), ("dot", "digraph ")] {
        let file = folder.path().join(format!("job.{format}"));
        assert_eq!(run(["dag", FIGURE, "--job", "0", "-o", file.to_str().unwrap()]).status, 0);
        let drawing = fs::read_to_string(file).unwrap();
        assert!(drawing.starts_with(start) && drawing.contains("CoGroupedRDD"), "{drawing}");
        assert_eq!(server.text(&format!("{address}?format={format}")), drawing);
    }
    assert_eq!(server.get(&format!("{address}?format=png")).status, 400);
}

#[test]
fn an_adaptive_query_is_one_dag_with_no_skipped_copies() {
    let server = serve(["fixtures/logs/sql-4.3.0.zstd"]);
    let api = format!("/api/v1/applications/{}", server.applications()[0]);
    let queries = server.json(&format!("{api}/sql?details=false&planDescription=false"));
    let jobs = |query: &Value| query["successJobIds"].as_array().unwrap().clone();
    let query = queries.as_array().unwrap().iter().max_by_key(|query| jobs(query).len()).unwrap();
    let dag = server.json(&format!("{api}/sql/{}/dag", query["id"]));
    let stages = dag["stages"].as_array().unwrap();

    let completed =
        |id: &Value| server.json(&format!("{api}/jobs/{id}"))["numCompletedStages"].as_u64().unwrap();
    assert_eq!(stages.len() as u64, jobs(query).iter().map(completed).sum::<u64>());
    assert!(stages.iter().all(|stage| stage["status"] == "COMPLETE"));
    assert!(stages.iter().filter(|stage| stage["critical"] == true).count() > 1);
}

#[test]
fn a_mistake_gets_one_line_that_says_what_to_do() {
    for (flags, advice) in [
        ("--job 7", "There is no job 7 in this application. The log has 0."),
        ("--stage 3", "The log has 0–2."),
        ("--stage 1 --attempt 4", "no attempt 4 of stage 1"),
        ("--job 0 -o job.png", "end its name with .svg or .dot"),
    ] {
        let output = run(["dag", FIGURE].into_iter().chain(flags.split(' ')));
        assert_eq!((output.status, output.stderr.lines().count()), (2, 1), "{}", output.stderr);
        assert!(output.stderr.contains(advice), "{}", output.stderr);
    }
}
