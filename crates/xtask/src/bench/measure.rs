//! Clocks, memory, and the questions that both servers are asked.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::served::Server;

pub struct Dagback(pub PathBuf);

impl Dagback {
    pub fn command(&self, words: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
        let mut command = Command::new(&self.0);
        command.args(words).env_remove("SPARK_HISTORY_OPTS");
        command
    }

    pub fn serve(&self, logs: &Path, store: &Path) -> Server {
        Server::start(self.command(["serve"]).arg(logs).arg("--store").arg(store))
    }
}

pub fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(Duration, T)> {
    let started = Instant::now();
    let result = work()?;
    Ok((started.elapsed(), result))
}

pub fn median<T: Ord>(runs: usize, measure: impl FnMut() -> Result<T>) -> Result<T> {
    let mut results = std::iter::repeat_with(measure).take(runs).collect::<Result<Vec<_>>>()?;
    results.sort();
    Ok(results.swap_remove(runs / 2))
}

pub fn time(duration: Duration) -> String {
    match duration.as_secs_f64() {
        seconds @ 1.0.. => format!("{seconds:.2} s"),
        seconds @ 0.01.. => format!("{:.0} ms", seconds * 1e3),
        seconds => format!("{:.1} ms", seconds * 1e3),
    }
}

pub fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}

/// The cells for Spark's time, ours, and the ratio.
pub fn times(spark: Duration, ours: Duration) -> String {
    format!("{} | {} | {:.1}x", time(spark), time(ours), spark.div_duration_f64(ours))
}

pub fn sizes(spark: u64, ours: u64) -> String {
    format!("{} | {} | {:.1}x", megabytes(spark), megabytes(ours), spark as f64 / ours as f64)
}

pub fn heading(title: &str, columns: &str) {
    println!("\n### {title}\n\n| {columns} |\n|{}", "---|".repeat(columns.split('|').count()));
}

pub fn name(log: &Path) -> String {
    log.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn bytes_in(path: &Path) -> Result<u64> {
    if !path.is_dir() {
        return Ok(path.metadata()?.len());
    }
    fs::read_dir(path)?.map(|entry| bytes_in(&entry?.path())).sum()
}

/// Keeps its connection open and asks for no compression, so that a time is the server's.
pub struct Client {
    url: String,
    agent: ureq::Agent,
}

impl Client {
    pub fn new(url: &str) -> Self {
        let config = ureq::Agent::config_builder().proxy(None).accept_encoding("identity");
        Self { url: url.to_owned(), agent: config.http_status_as_error(false).build().new_agent() }
    }

    /// Asks again while the answer is dagback's page that says "being indexed".
    pub fn get(&self, path: &str) -> Result<Vec<u8>> {
        loop {
            let mut reply = self.agent.get(format!("{}{path}", self.url)).call()?;
            let body = reply.body_mut().with_config().limit(u64::MAX).read_to_vec()?;
            if reply.status() != 202 {
                ensure!(reply.status() == 200, "GET {path}: HTTP {}", reply.status());
                return Ok(body);
            }
        }
    }

    pub fn json(&self, path: &str) -> Result<Value> {
        Ok(serde_json::from_slice(&self.get(path)?)?)
    }

    /// `{app}[/{attempt}]` of the newest application.
    pub fn application(&self) -> Result<String> {
        let application = &self.json("/api/v1/applications?limit=1")?[0];
        let id = application["id"].as_str().context("no application is listed")?;
        Ok(application["attempts"][0]["attemptId"]
            .as_str()
            .map_or(id.to_owned(), |attempt| format!("{id}/{attempt}")))
    }
}

/// What is worth asking about in one application, found beforehand so that finding it is not timed.
pub struct Subject {
    pub app: String,
    /// The job with the most stages.
    pub job: u64,
    last_stage: (u64, u64),
    /// The stage with the most tasks and, of those, the most RDDs.
    pub stage: (u64, u64),
    query: Option<u64>,
}

impl Subject {
    pub fn find(client: &Client) -> Result<Self> {
        let app = client.application()?;
        let list = |tail: &str| match client.json(&format!("/api/v1/applications/{app}/{tail}"))? {
            Value::Array(items) => Ok(items),
            _ => anyhow::bail!("{tail} is not a list"),
        };
        let length = |list: &Value| list.as_array().map_or(0, Vec::len);
        let key = |stage: &Value| stage["stageId"].as_u64().zip(stage["attemptId"].as_u64());
        let (jobs, stages) = (list("jobs")?, list("stages?status=complete")?);
        let largest =
            stages.iter().max_by_key(|stage| (stage["numTasks"].as_u64(), length(&stage["rddIds"])));
        let queries = list("sql?details=false&planDescription=false")?;
        Ok(Self {
            job: (jobs.iter().max_by_key(|job| length(&job["stageIds"])))
                .and_then(|job| job["jobId"].as_u64())
                .context("the log has no job")?,
            last_stage: stages.first().and_then(key).context("no stage completed")?,
            stage: largest.and_then(key).context("no stage completed")?,
            query: queries
                .iter()
                .max_by_key(|query| length(&query["successJobIds"]))
                .and_then(|one| one["id"].as_u64()),
            app,
        })
    }

    /// What "opening" an application means: its job list, and its last stage's task summary.
    pub fn open(&self, client: &Client) -> Result<()> {
        let (app, (id, attempt)) = (&self.app, self.last_stage);
        client.get(&format!("/api/v1/applications/{app}/jobs"))?;
        client.get(&format!("/api/v1/applications/{app}/stages/{id}/{attempt}/taskSummary")).map(drop)
    }

    pub fn first_page(&self) -> String {
        format!("/history/{}/jobs/", self.app)
    }

    /// The pages that Spark has too.
    pub fn pages(&self) -> Vec<String> {
        let (job, (id, attempt)) = (self.job, self.stage);
        let tails = format!(
            "jobs/ jobs/job/?id={job} stages/ stages/stage/?id={id}&attempt={attempt} storage/ environment/ executors/"
        );
        let of_sql = self.query.map(|query| format!(" SQL/ SQL/execution/?id={query}")).unwrap_or_default();
        (tails + &of_sql).split(' ').map(|tail| format!("/history/{}/{tail}", self.app)).collect()
    }

    /// The endpoints that Spark has too.
    pub fn endpoints(&self) -> Vec<String> {
        let (job, (id, attempt)) = (self.job, self.stage);
        let tails = format!(
            "jobs jobs/{job} stages stages/{id}?details=false stages/{id}/{attempt}/taskSummary \
             stages/{id}/{attempt}/taskList?sortBy=-runtime stages/{id}/{attempt} allexecutors storage/rdd \
             environment sql?details=false&planDescription=false"
        );
        let of_sql = self.query.map(|query| format!(" sql/{query}")).unwrap_or_default();
        (tails + &of_sql).split(' ').map(|tail| format!("/api/v1/applications/{}/{tail}", self.app)).collect()
    }

    pub fn shorten(&self, path: &str) -> String {
        path.replace(&format!("/{}", self.app), "").replace("/v1/applications", "")
    }
}
