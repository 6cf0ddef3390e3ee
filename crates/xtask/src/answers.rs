//! Records a real history server's REST answers for the project's logs, and compares others with them.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::spark::{KEEP_ALL, Spark};
use crate::{in_repository, net};

const RECORDING: &str = "fixtures/answers/spark-4.3.0.jsonl.zstd";
/// How many of an application's jobs, queries, and stages of each status are asked about one by one.
const SAMPLE: usize = 5;

/// These describe the server and its files, not the application.
const OF_THE_SERVER: [&str; 4] = ["lastUpdated", "lastUpdatedEpoch", "logSourceName", "logSourceFullPath"];
/// Spark fills these from hash tables.
const UNORDERED: [&str; 3] = ["accumulatorUpdates", "partitions", "dataDistribution"];

pub struct Answer {
    pub path: String,
    pub status: u16,
    /// JSON, or the text of an error.
    pub body: Value,
}

impl Answer {
    pub fn new(path: &str, status: u16, text: &str) -> Self {
        let mut body = serde_json::from_str(text).unwrap_or_else(|_| text.into());
        normalize(&mut body);
        Self { path: path.to_owned(), status, body }
    }

    /// Where `other` first differs from this one. An extra field is a difference too.
    pub fn difference(&self, other: &Answer) -> Option<String> {
        if self.status != other.status {
            return Some(format!("{}: status {}, not {}", self.path, other.status, self.status));
        }
        Some(format!("{}: {}", self.path, difference(&self.body, &other.body)?))
    }
}

fn normalize(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(normalize),
        Value::Object(members) => {
            members.retain(|key, _| !OF_THE_SERVER.contains(&key.as_str()));
            // A task with no end is timed to the file's last change, which a checkout does not keep.
            if members.contains_key("taskId") && members["status"] == "RUNNING" {
                members.remove("duration");
            }
            for (key, member) in members {
                normalize(member);
                if let (Value::Array(items), true) = (member, UNORDERED.contains(&key.as_str())) {
                    items.sort_by_key(Value::to_string);
                }
            }
        }
        _ => {}
    }
}

fn difference(wanted: &Value, got: &Value) -> Option<String> {
    match (wanted, got) {
        _ if wanted == got => None,
        (Value::Object(a), Value::Object(b)) => a
            .keys()
            .chain(b.keys())
            .find_map(|key| Some(format!(".{key}{}", difference(&wanted[key], &got[key])?))),
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            a.iter().zip(b).enumerate().find_map(|(at, (a, b))| Some(format!("[{at}]{}", difference(a, b)?)))
        }
        _ => Some(format!(" is {:.200}, not {:.200}", got.to_string(), wanted.to_string())),
    }
}

pub fn recorded() -> Result<Vec<Answer>> {
    let file = File::open(in_repository(RECORDING))?;
    let answer = |line: std::io::Result<String>| {
        let (path, status, mut body) = serde_json::from_str(&line?)?;
        normalize(&mut body);
        Ok(Answer { path, status, body })
    };
    BufReader::new(zstd::Decoder::new(file)?).lines().map(answer).collect()
}

/// Asks Spark 4.3.0, with its limits lifted, about every log in fixtures/logs.
pub fn record() -> Result<()> {
    let logs = in_repository("fixtures/logs");
    let mut spark = Spark::fetch("4.3.0")?.start_history_server(&logs, &KEEP_ALL)?;
    spark.wait_for_applications(logs.read_dir()?.count())?;
    let get = |path: &str| net::get_json(&format!("{}{path}", spark.url));
    crate::served::eventually("Spark has read the end of every log", || {
        get("/api/v1/applications?status=running").ok().filter(|running| *running == json!([]))
    });
    let mut paths: Vec<_> =
        ["version", "applications", "applications?status=COMPLETED&limit=2", "applications/none"]
            .map(|path| format!("/api/v1/{path}"))
            .into();
    for application in get("/api/v1/applications")?.as_array().context("a list")? {
        let base = format!("/api/v1/applications/{}", application["id"].as_str().context("an id")?);
        paths.extend(
            questions(&|tail| get(&format!("{base}{tail}")))?.iter().map(|tail| format!("{base}{tail}")),
        );
    }
    let mut out = zstd::Encoder::new(File::create(in_repository(RECORDING))?, 19)?;
    for path in &paths {
        let reply = net::get(&format!("{}{path}", spark.url))?;
        let Answer { status, body, .. } = Answer::new(path, reply.status, &reply.body);
        writeln!(out, "{}", json!([path, status, body]))?;
    }
    out.finish()?;
    println!("recorded {} answers in {RECORDING}", paths.len());
    Ok(())
}

/// What to ask of one application.
fn questions(get: &dyn Fn(&str) -> Result<Value>) -> Result<Vec<String>> {
    let sample = |path: &str| {
        let Value::Array(all) = get(path)? else { anyhow::bail!("{path} is not a list") };
        let step = all.len().div_ceil(SAMPLE).max(1);
        Ok(all.into_iter().step_by(step))
    };
    let mut tails: Vec<_> = "/jobs /jobs?status=failed /jobs/999999 /stages?status=complete&status=failed&status=active \
        /stages?details=true&taskStatus=failed&taskStatus=killed /stages/999999 /stages/0/9 /stages/999999/0/taskList \
        /executors /allexecutors /allmiscellaneousprocess /executors/driver/threads /executors/x/threads /storage/rdd \
        /storage/rdd/999999 /environment /sql?details=false&planDescription=false /sql?offset=1&length=2 /sql/999999 \
        /connect/sessions /connect/sessions/s1?userId=YW5hbHlzdA /connect/operations /connect/operations/detail \
        /streaming/statistics"
        .split(' ')
        .chain([""])
        .map(str::to_owned)
        .collect();
    tails.extend(sample("/jobs")?.map(|job| format!("/jobs/{}", job["jobId"])));
    tails.extend(sample("/storage/rdd")?.map(|rdd| format!("/storage/rdd/{}", rdd["id"])));
    let queries = get("/sql?details=false")?;
    tails.extend(
        queries.as_array().into_iter().flatten().take(12).map(|query| format!("/sql/{}", query["id"])),
    );
    for status in ["complete", "failed", "active", "skipped"] {
        for stage in sample(&format!("/stages?status={status}"))? {
            tails.push(format!("/stages/{}?details=false", stage["stageId"]));
            let of_attempt = [
                "?withSummaries=true",
                "/taskSummary?quantiles=1,0,0.33",
                "/taskList?offset=1&length=3",
                "/taskList?sortBy=-runtime",
                "/taskList?status=failed",
            ];
            tails.extend(
                of_attempt.map(|tail| format!("/stages/{}/{}{tail}", stage["stageId"], stage["attemptId"])),
            );
        }
    }
    Ok(tails)
}
