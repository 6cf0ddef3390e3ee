//! Records what a real history server keeps of a log, into the files of fixtures/survivors.
//!
//! A file names its case by `spark`, `log` (under fixtures/) and `conf`. To add a case, write a file
//! with only those three and record it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::spark::{HistoryServer, Spark};
use crate::{in_repository, net};

/// Records each file again, or all of them if none is named.
pub fn record(files: &[PathBuf]) -> Result<()> {
    for file in if files.is_empty() { all_files()? } else { files.to_vec() } {
        let case: Value = serde_json::from_slice(&fs::read(&file)?)?;
        let text = |key| case[key].as_str().with_context(|| format!("{} lacks `{key}`", file.display()));
        let log = in_repository("fixtures").join(text("log")?);
        let mut recording = OneLog::serve(text("spark")?, &log, &settings_of(&case))?.survivors()?;
        for key in ["spark", "log", "conf"] {
            recording[key] = case[key].clone();
        }
        fs::write(&file, format!("{recording}\n"))?;
        eprintln!("recorded {}", file.display());
    }
    Ok(())
}

pub fn all_files() -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(in_repository("fixtures/survivors"))?;
    let mut files = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.sort();
    Ok(files)
}

/// A recording's `conf`, as `KEY=VALUE` strings.
pub fn settings_of(case: &Value) -> Vec<String> {
    let conf = case["conf"].as_object().into_iter().flatten();
    conf.map(|(key, value)| format!("{key}={}", value.as_str().unwrap_or_default())).collect()
}

/// A history server that has one log.
pub struct OneLog {
    /// Such as `http://127.0.0.1:41234/history/local-1`.
    pub pages: String,
    api: String,
    server: HistoryServer,
    spark: Spark,
    folder: TempDir,
}

impl OneLog {
    /// `log` is plain or zstd. Spark is given it plain, since 2.2 reads no zstd.
    pub fn serve(version: &str, log: &Path, settings: &[String]) -> Result<Self> {
        let folder = TempDir::new()?;
        let bytes = fs::read(log).with_context(|| format!("cannot read {}", log.display()))?;
        let in_progress = log.extension().is_some_and(|extension| extension == "inprogress");
        let plain = folder.path().join(if in_progress { "log.inprogress" } else { "log" });
        fs::write(plain, zstd::decode_all(&bytes[..]).unwrap_or(bytes))?;
        Self::start(Spark::fetch(version)?, folder, settings)
    }

    /// Stops the server, runs `meanwhile`, and starts another on the same folder.
    pub fn restart(self, settings: &[String], meanwhile: impl FnOnce()) -> Result<Self> {
        drop(self.server);
        meanwhile();
        Self::start(self.spark, self.folder, settings)
    }

    fn start(spark: Spark, folder: TempDir, settings: &[String]) -> Result<Self> {
        let settings: Vec<_> = settings.iter().map(String::as_str).collect();
        let mut server = spark.history_server(folder.path(), &settings)?;
        let id = net::get_json(&format!("{}/api/v1/applications", server.url))?[0]["id"].take();
        let id = id.as_str().context("Spark lists no application")?;
        let api = format!("{}/api/v1/applications/{id}", server.url);
        server.process.wait_until("Spark opens the log", || net::get_ok(&format!("{api}/jobs")).is_ok())?;
        Ok(Self { pages: format!("{}/history/{id}", server.url), api, server, spark, folder })
    }

    /// `dag`, `partial-dag` or `no-dag`, if the job has a page.
    pub fn job(&self, id: u64) -> Result<Option<&'static str>> {
        let Some(drawn) = self.drawn_stages(&format!("jobs/job/?id={id}"))? else { return Ok(None) };
        let job = net::get_json(&format!("{}/jobs/{id}", self.api))?;
        let listed: BTreeSet<_> =
            job["stageIds"].as_array().into_iter().flatten().filter_map(Value::as_u64).collect();
        Ok(Some(match drawn {
            _ if drawn.is_empty() => "no-dag",
            _ if drawn == listed => "dag",
            _ => "partial-dag",
        }))
    }

    /// Each job that has a page and each stage attempt whose page shows tasks, with what it draws; how
    /// many tasks each attempt has left; and the executors and SQL executions that are listed.
    pub fn survivors(&self) -> Result<Value> {
        let (mut jobs, mut stages, mut tasks) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
        for id in self.list("jobs")?.iter().filter_map(|job| job["jobId"].as_u64()) {
            jobs.extend(self.job(id)?.map(|shown| (id, shown)));
        }
        for stage in self.list("stages")? {
            let (id, attempt) = (&stage["stageId"], &stage["attemptId"]);
            if let Some(drawn) = self.drawn_stages(&format!("stages/stage/?id={id}&attempt={attempt}"))? {
                stages.insert(format!("{id}.{attempt}"), if drawn.is_empty() { "no-dag" } else { "dag" });
            }
            let kept = self.list(&format!("stages/{id}/{attempt}/taskList?length=100000000"))?.len();
            tasks.extend((kept > 0).then(|| (format!("{id}.{attempt}"), kept)));
        }
        let executors = self.list("allexecutors")?;
        let executors: BTreeSet<_> =
            executors.iter().filter_map(|executor| executor["id"].as_str()).collect();
        Ok(
            json!({"jobs": jobs, "stages": stages, "tasks": tasks, "executors": executors, "queries": self.queries()?}),
        )
    }

    /// The endpoint came with Spark 3.1. Before, the SQL page links to each execution.
    fn queries(&self) -> Result<BTreeSet<u64>> {
        match self.list("sql?details=false&planDescription=false&length=100000000") {
            Ok(queries) => Ok(queries.iter().filter_map(|query| query["id"].as_u64()).collect()),
            Err(_) => {
                let page =
                    net::get(&format!("{}/SQL/", self.pages))?.body.replace("execution/?", "execution?");
                Ok(numbers_after("SQL/execution?id=", &page))
            }
        }
    }

    fn list(&self, path: &str) -> Result<Vec<Value>> {
        Ok(serde_json::from_value(net::get_json(&format!("{}/{path}", self.api))?)?)
    }

    /// The stages whose graphs a page carries, unless Spark has no row for it or it ran no task.
    fn drawn_stages(&self, path: &str) -> Result<Option<BTreeSet<u64>>> {
        let page = net::get_ok(&format!("{}/{path}", self.pages))?;
        let is_empty =
            page.contains("No information to display for") || page.contains("No tasks have started yet");
        Ok((!is_empty).then(|| numbers_after("stage-id=\"", &page)))
    }
}

fn numbers_after(marker: &str, page: &str) -> BTreeSet<u64> {
    let number = |rest: &str| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    page.split(marker).skip(1).filter_map(number).collect()
}
