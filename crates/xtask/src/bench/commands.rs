//! The commands that read one log, each from the start of its process to its end.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use super::beside_spark::subject;
use super::measure::{Dagback, Subject, heading, median, name, time, timed};

pub const NAMES: [&str; 6] = ["check", "dag", "retention", "why", "compare", "repro"];

pub fn command_time(command: &mut Command) -> Result<Duration> {
    let (time, status) = timed(|| Ok(command.stdout(Stdio::null()).stderr(Stdio::null()).status()?))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(time)
}

/// The median time of each of [`NAMES`]. `compare` is given 100 settings.
pub fn each(dagback: &Dagback, log: &Path, subject: &Subject, runs: usize) -> Result<Vec<Duration>> {
    let (job, scratch) = (subject.job.to_string(), TempDir::new()?);
    let log = log.canonicalize()?;
    let flags: [&[&str]; NAMES.len()] = [
        &[],
        &["--job", &job, "-o", "dag.svg"],
        &[],
        &["--job", &job],
        &["--conf", "spark.ui.retainedStages=100..10000:100"],
        &["-o", "repro"],
    ];
    let time_one = |(name, flags): (&str, &[&str])| {
        median(runs, || command_time(dagback.command([name]).arg(&log).args(flags).current_dir(&scratch)))
    };
    NAMES.into_iter().zip(flags).map(time_one).collect()
}

pub fn table(dagback: &Dagback, logs: &[PathBuf]) -> Result<()> {
    heading("Commands", &format!("Log | `{}`", NAMES.join("` | `")));
    for log in logs {
        let times = each(dagback, log, &subject(dagback, log)?, 5)?;
        println!("| {} | {} |", name(log), Vec::from_iter(times.into_iter().map(time)).join(" | "));
    }
    Ok(())
}
