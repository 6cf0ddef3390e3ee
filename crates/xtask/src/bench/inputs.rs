//! The benchmark's logs. They are made once, and kept in the tools folder.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::measure::Dagback;
use crate::process::run;
use crate::spark::Spark;
use crate::{in_repository, tools};

/// The one log in a folder that `make` fills the first time.
fn made_once(name: &str, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let folder = tools::install_once(&format!("bench-{name}"), make)?;
    let mut logs = fs::read_dir(&folder)?.filter_map(|entry| Some(entry.ok()?.path()));
    logs.find(|path| !super::measure::name(path).starts_with('.'))
        .with_context(|| format!("no log for {name}"))
}

/// 200,000 SQL tasks, about 1 GB of JSON, as Spark 4.3.0 writes it by default: rolled, in zstd.
pub fn wide(spark: &Spark) -> Result<PathBuf> {
    made_once("wide", |to| spark.run_workload(&["wide", "200000"], to, &[]))
}

/// A tenth of that in one file, in one of Spark's codecs or `none`.
pub fn in_codec(spark: &Spark, codec: &str) -> Result<PathBuf> {
    let settings =
        [&format!("spark.eventLog.compression.codec={codec}"), "spark.eventLog.rolling.enabled=false"];
    made_once(&format!("wide-{codec}"), |to| spark.run_workload(&["wide", "20000"], to, &settings))
}

/// The log of a workload in fixtures/workloads/large.
pub fn generated(dagback: &Dagback, workload: &str) -> Result<PathBuf> {
    let file = in_repository(&format!("fixtures/workloads/large/{workload}.toml"));
    made_once(workload, |to| run(dagback.command(["generate", "--zstd"]).arg(file).arg("--out").arg(to)))
}

/// A folder of copies of one small log, each with an id of its own.
pub fn many(count: usize, zstd: bool) -> Result<TempDir> {
    const ID: &str = "local-1798908633009";
    let log = zstd::decode_all(fs::File::open(in_repository("fixtures/logs/figure-2.2.3.zstd"))?)?;
    let log = String::from_utf8(log)?;
    anyhow::ensure!(log.contains(ID), "the fixture's id has changed");
    let folder = TempDir::new()?;
    for number in 0..count {
        let id = format!("app-{number:015}");
        let copy = log.replace(ID, &id).into_bytes();
        match zstd {
            true => fs::write(folder.path().join(id + ".zstd"), zstd::bulk::compress(&copy, 1)?)?,
            false => fs::write(folder.path().join(id), copy)?,
        }
    }
    Ok(folder)
}

/// A folder that holds only a copy of this log, since Spark takes no single file.
pub fn alone(log: &Path) -> Result<TempDir> {
    let folder = TempDir::new()?;
    run(std::process::Command::new("cp").arg("-R").arg(log).arg(folder.path()))?;
    Ok(folder)
}
