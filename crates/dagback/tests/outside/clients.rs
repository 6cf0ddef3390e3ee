//! Two real clients of Spark's REST API say the same of dagback as of Spark 4.3.0.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::{fs, thread};

use serde_json::{Value, json};
use tempfile::TempDir;
use xtask::spark::{KEEP_ALL, Spark};

use crate::support::{fixture, serve};

/// The application ids of sql-4.3.0 and mixed-4.3.0.
const SQL: &str = "local-1798908679993";
const MIXED: &str = "local-1798908648345";

/// Stage 17 of the mixed log failed, stage 27 has two attempts, and query 9 failed.
fn command_lines() -> Vec<String> {
    let general = ["version", "apps", "apps --status completed --limit 1 --min-date 2025-01-01"];
    let of_mixed = [
        "summary",
        "--json attempts",
        "jobs --status failed",
        "--json job 4",
        "job-stages 4",
        "--json stages --status failed",
        "--json stage 27",
        "stage 17 --attempt 0",
        "--json stage-summary 0",
        "--json stage-tasks 17 --length 5 --sort-by -runtime",
        "--json executors --all",
        "processes",
        "--json env",
        "rdds",
    ];
    let of_sql = ["summary", "sql", "--json sql 9", "sql-plan 6 --dot", "sql-jobs 6"];
    let general = general.into_iter().map(str::to_owned).chain([format!("--json app {SQL}")]);
    let of = |app, lines: &[&str]| lines.iter().map(|line| format!("-a {app} {line}")).collect::<Vec<_>>();
    general.chain(of(MIXED, &of_mixed)).chain(of(SQL, &of_sql)).collect()
}

/// Every tool but the thread dump, which no history server can give.
fn tool_calls() -> Vec<(&'static str, Value)> {
    let both = json!({"app_id1": SQL, "app_id2": MIXED});
    let query = json!({"app_id": SQL, "execution_id": 6, "include_plan": true, "include_initial_plan": true,
        "include_aggregated_metrics": true, "include_stages": true});
    let queries = json!({"app_id1": SQL, "app_id2": SQL, "execution_id1": 6, "execution_id2": 9, "include_plan_diff": true});
    vec![
        ("list_applications", json!({"status": ["COMPLETED"], "limit": 5})),
        ("list_jobs", json!({"app_id": MIXED})),
        ("list_stages", json!({"app_id": MIXED, "with_summaries": true, "length": 500})),
        ("get_stage", json!({"app_id": MIXED, "stage_id": 27, "with_summaries": true})),
        ("list_stage_task_failures", json!({"app_id": MIXED, "stage_id": 17})),
        ("get_environment", json!({"app_id": MIXED})),
        ("list_executors", json!({"app_id": MIXED, "include_inactive": true})),
        ("get_executor_summary", json!({"app_id": SQL})),
        ("compare_job_environments", both.clone()),
        ("compare_job_performance", both),
        ("list_sql_executions", json!({"app_id": SQL})),
        ("get_sql_execution", query),
        ("compare_sql_executions", queries),
        ("compare_stages", json!({"app_id1": SQL, "stage_id1": 0, "app_id2": MIXED, "stage_id2": 0})),
        ("get_job_bottlenecks", json!({"app_id": MIXED})),
        ("get_resource_usage_timeline", json!({"app_id": SQL})),
    ]
}

/// A client with nothing of its user's: no variables, and an empty home and working directory.
fn client(program: &str, home: &TempDir) -> Command {
    let mut command = Command::new(xtask::outside::rest_clients().unwrap().join(program));
    command.env_clear().env("HOME", home.path()).current_dir(home);
    // Both order some of their output by Python's hash of a string.
    command.env("PYTHONHASHSEED", "0");
    command
}

fn ask_command_line(url: &str, lines: &[String]) -> Vec<String> {
    let home = TempDir::new().unwrap();
    let ask = |line: &String| {
        let output =
            client("spark-history-cli", &home).args(["--server", url]).args(line.split(' ')).output();
        let output = output.unwrap();
        assert!(output.status.success(), "{url} {line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().replace(url, "URL")
    };
    lines.iter().map(ask).collect()
}

fn ask_mcp_server(url: &str, calls: &[(&str, Value)]) -> Vec<String> {
    let home = TempDir::new().unwrap();
    let mut server = client("spark-mcp", &home)
        // It searches for AWS credentials as it starts, and would end by asking the cloud's metadata address.
        .env("AWS_EC2_METADATA_DISABLED", "true")
        .env("SHS_MCP__TRANSPORT", "stdio")
        .env("SHS_SERVERS__LOCAL__URL", url)
        .env("SHS_SERVERS__LOCAL__DEFAULT", "true")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let (mut input, output) = (server.stdin.take().unwrap(), server.stdout.take().unwrap());
    let mut messages =
        BufReader::new(output).lines().filter_map(|line| serde_json::from_str(&line.ok()?).ok());
    let mut result_of = |id: usize| {
        let mut reply: Value = messages.find(|message: &Value| message["id"] == id).expect("a reply");
        reply["result"].take()
    };
    let hello = json!({"protocolVersion": "2025-03-26", "capabilities": {},
        "clientInfo": {"name": "test", "version": "0"}});
    writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}))
        .unwrap();
    result_of(0);
    writeln!(input, "{}", json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).unwrap();

    let mut answers = Vec::new();
    for (id, (name, arguments)) in (1..).zip(calls) {
        let params = json!({"name": name, "arguments": arguments});
        writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}))
            .unwrap();
        let result = result_of(id);
        assert_eq!(result["isError"], false, "{url} {name}: {result}");
        let texts = result["content"].as_array().unwrap().iter().filter_map(|part| part["text"].as_str());
        answers.push(texts.collect::<Vec<_>>().join("\n").replace(url, "URL"));
    }
    // The end of its input stops it.
    drop(input);
    server.wait().unwrap();
    answers
}

/// JSON is compared as values, since the order of an object's keys means nothing.
fn first_difference(ours: &str, sparks: &str) -> Option<String> {
    let lines = |text: &str| {
        let values: Result<Vec<Value>, _> = serde_json::Deserializer::from_str(text).into_iter().collect();
        let text = values.map_or(text.to_owned(), |values| serde_json::to_string_pretty(&values).unwrap());
        text.lines().map(str::to_owned).chain(["(the end)".to_owned()]).collect::<Vec<_>>()
    };
    let mut pairs = lines(ours).into_iter().zip(lines(sparks));
    pairs.find(|(ours, sparks)| ours != sparks).map(|(ours, sparks)| format!("{ours}\n  Spark: {sparks}"))
}

fn differences(logs: &Path, lines: &[String], calls: &[(&str, Value)]) -> Vec<String> {
    let mut spark = Spark::fetch("4.3.0").unwrap().start_history_server(logs, &KEEP_ALL).unwrap();
    let dagback = serve([logs]);
    spark.wait_for_applications(dagback.applications().len()).unwrap();
    let ask = |url: &str| [ask_mcp_server(url, calls), ask_command_line(url, lines)].concat();
    let (ours, sparks) = thread::scope(|scope| {
        let sparks = scope.spawn(|| ask(&spark.url));
        (ask(&dagback.url), sparks.join().unwrap())
    });
    let questions = calls.iter().map(|(name, _)| *name).chain(lines.iter().map(String::as_str));
    let compare = |(question, (ours, sparks)): (&str, (&String, &String))| {
        assert!(!sparks.trim().is_empty(), "{question} says nothing");
        first_difference(ours, sparks).map(|difference| format!("{question}\ndagback: {difference}"))
    };
    questions.zip(ours.iter().zip(&sparks)).filter_map(compare).collect()
}

#[test]
fn the_command_line_client_and_the_mcp_server_say_the_same_as_of_spark() {
    let logs = TempDir::new().unwrap();
    for name in ["sql-4.3.0.zstd", "mixed-4.3.0.zstd"] {
        fs::copy(fixture("logs").join(name), logs.path().join(name)).unwrap();
    }
    let differences = differences(logs.path(), &command_lines(), &tool_calls());
    assert!(differences.is_empty(), "{}", differences.join("\n\n"));
}
