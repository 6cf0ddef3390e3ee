//! Logs for tests and soaks of the server, made from the fixtures.

use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use serde_json::json;

use crate::in_repository;

/// The text of a log in fixtures/logs, with another application id.
pub fn renamed(fixture: &str, id: &str) -> String {
    let packed = fs::read(in_repository("fixtures/logs").join(fixture)).expect("the fixture");
    let text = String::from_utf8(zstd::decode_all(&packed[..]).expect("zstd")).expect("UTF-8");
    let old = text.split_once("\"App ID\":\"").and_then(|(_, rest)| rest.split_once('"')).expect("an id").0;
    text.replace(old, id)
}

/// 72 kB, with one job of three stages.
pub fn small(id: &str) -> String {
    renamed("figure-2.2.3.zstd", id)
}

/// A small log with SQL queries whose plans, 100 kB each, hardly compress: quick to replay, large to store.
pub fn bulky(id: &str, queries: u64) -> String {
    let mut rng = Rng::with_seed(queries);
    let query = |number: u64| {
        let start = json!({
            "Event": "org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart",
            "executionId": number,
            "description": "query",
            "details": "",
            "physicalPlanDescription": (0..100_000).map(|_| rng.alphanumeric()).collect::<String>(),
            "sparkPlanInfo": { "nodeName": "Scan", "simpleString": "Scan", "children": [], "metrics": [] },
            "time": number,
        });
        let end = "org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionEnd";
        [start, json!({ "Event": end, "executionId": number, "time": number + 1 })]
    };
    before_end(&small(id), (0..queries).flat_map(query).map(|event| event.to_string()))
}

/// Adds lines just before a log's last, which ends the application.
pub fn before_end(log: &str, lines: impl IntoIterator<Item = String>) -> String {
    let (body, end) = log.trim_end().rsplit_once('\n').expect("several lines");
    let added: String = lines.into_iter().map(|line| line + "\n").collect();
    format!("{body}\n{added}{end}\n")
}

/// Every file below a folder, in order.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let mut paths = entries(folder);
    paths.retain(|path| path.is_file());
    paths
}

/// Every file and folder below a folder, in order. What is removed meanwhile is left out.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let (mut found, mut unseen) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(folder) = unseen.pop() {
        for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            unseen.extend(path.is_dir().then(|| path.clone()));
            found.push(path);
        }
    }
    found.sort();
    found
}
