//! The REST API, against answers that real Spark gave for the same logs.

use serde_json::{Value, json};
use xtask::answers::{self, Answer};

use crate::support::{Server, dagback, serve};

/// `{app}` of the one application that a server has.
fn base(server: &Server) -> String {
    format!("/api/v1/applications/{}", server.applications()[0])
}

#[test]
fn every_recorded_answer_of_spark_is_ours() {
    let server = serve(["fixtures/logs"]);
    let recorded = answers::recorded().unwrap();
    assert!(recorded.len() > 500);
    let differences: Vec<_> = (recorded.iter())
        .filter_map(|of_spark| {
            let reply = server.get(&of_spark.path);
            of_spark.difference(&Answer::new(&of_spark.path, reply.status, &reply.text()))
        })
        .collect();
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
}

#[test]
fn a_bad_parameter_is_a_400_that_names_it() {
    let server = serve(["fixtures/logs/figure-4.3.0.zstd"]);
    let app = base(&server);
    for (path, name, value) in [
        ("/api/v1/applications".to_owned(), "minDate", "yesterday"),
        ("/api/v1/applications".to_owned(), "limit", "many"),
        ("/api/v1/applications".to_owned(), "status", "done"),
        (format!("{app}/jobs"), "status", "done"),
        (format!("{app}/stages"), "details", "maybe"),
        (format!("{app}/stages/0"), "taskStatus", "done"),
        (format!("{app}/stages/0/0/taskSummary"), "quantiles", "0.5,x"),
        (format!("{app}/stages/0/0/taskList"), "length", "-1"),
        (format!("{app}/stages/0/0/taskList"), "sortBy", "size"),
        (format!("{app}/sql"), "offset", "1.5"),
    ] {
        let reply = server.get(&format!("{path}?{name}={value}"));
        assert_eq!(reply.status, 400, "{path}?{name}");
        assert!(reply.text().contains(name), "{}", reply.text());
    }
}

#[test]
fn dates_are_read_in_each_of_sparks_forms() {
    let server = serve(["fixtures/logs/sql-4.3.0.zstd"]);
    let count = |query: &str| server.json(&format!("/api/v1/applications?{query}")).as_array().unwrap().len();
    // It started at 2027-01-02T16:51:18.789GMT.
    assert_eq!(count("minDate=2027-01-02&maxDate=2027-01-03"), 1);
    assert_eq!(count("maxDate=2027-01-02"), 0);
    assert_eq!(count("minDate=2027-01-02T16:51:18.789GMT"), 1);
    assert_eq!(count("minDate=2027-01-02T16:51:18.790GMT"), 0);
    assert_eq!(count("minDate=2027-01-02T17:51:18.789%2B0100"), 1);
    assert_eq!(count("minDate=2027-01-02T08:51:18.790-0800"), 0);
    assert_eq!(count("maxEndDate=2027-01-02T16:52:00.000GMT"), 0);
}

#[test]
fn sql_metrics_come_as_numbers_too() {
    let server = serve(["fixtures/logs/sql-4.3.0.zstd"]);
    let nodes = server.json(&format!("{}/sql/2/metrics", base(&server)));
    let range = &nodes[26];
    assert_eq!((&range["nodeName"], &range["stageIds"]), (&json!("Range"), &json!([0])));
    assert_eq!(range["metrics"], json!([{"name": "number of output rows", "unit": "count", "total": 97}]));
}

#[test]
fn streaming_queries_are_listed_with_their_batches() {
    let server = serve(["fixtures/logs/features-4.3.0.zstd"]);
    let queries = format!("{}/streaming-queries", base(&server));
    let query = &server.json(&queries)[0];
    assert_eq!((&query["name"], &query["status"]), (&json!("per_second"), &json!("FINISHED")));
    let run = server.json(&format!("{queries}/{}?offset=1&length=2", query["runId"].as_str().unwrap()));
    let ids: Vec<&Value> = run["batches"].as_array().unwrap().iter().map(|batch| &batch["batchId"]).collect();
    assert_eq!(ids, [1, 2]);
    assert_eq!(server.get(&format!("{queries}/none")).status, 404);
}

#[test]
fn a_log_address_template_applies_only_where_the_executor_has_its_attributes() {
    let folder = tempfile::tempdir().unwrap();
    let executor = |id: &str, attributes: Value| {
        let info = json!({"Host": "h", "Total Cores": 1, "Log Urls": {"stderr": "http://h/own"}, "Attributes": attributes});
        json!({"Event": "SparkListenerExecutorAdded", "Timestamp": 1, "Executor ID": id, "Executor Info": info})
    };
    let lines = [
        json!({"Event": "SparkListenerApplicationStart", "App Name": "a", "App ID": "a", "Timestamp": 1, "User": "u"}),
        executor("1", json!({"CONTAINER_ID": "c1", "LOG_FILES": "stderr,stdout"})),
        executor("2", json!({})),
    ];
    std::fs::write(folder.path().join("a"), lines.map(|line| format!("{line}\n")).concat()).unwrap();
    let setting = "-Dspark.history.custom.executor.log.url=http://logs/{{CONTAINER_ID}}/{{FILE_NAME}}";
    let server = Server::start(dagback().arg("serve").arg(folder.path()).env("SPARK_HISTORY_OPTS", setting));
    let executors = server.json("/api/v1/applications/a/allexecutors");
    assert_eq!(
        executors[0]["executorLogs"],
        json!({"stderr": "http://logs/c1/stderr", "stdout": "http://logs/c1/stdout"})
    );
    assert_eq!(executors[1]["executorLogs"], json!({"stderr": "http://h/own"}));
}
