use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use model::text::for_terminal;
use scheduler::{LogOptions, LogWriter, Program, Summary};

const MAX_WORKLOAD_BYTES: u64 = 16 << 20;

/// Simulate a Spark program and write its event log
///
/// Says how many jobs, stages and tasks the program makes, with no cluster. docs/workloads.md describes
/// the workload file.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dagback generate fixtures/workloads/figure.toml --out target/generated
  dagback generate fixtures/workloads/faults.toml --out target/generated --seed 7 --zstd --rolling")]
pub struct Args {
    /// The workload file
    #[arg(value_name = "WORKLOAD.toml")]
    workload: PathBuf,
    /// The folder to write the log into
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Decides how long each task takes. The same workload and seed give the same log
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Compress the log, which Spark reads from 2.3
    #[arg(long)]
    zstd: bool,
    /// Write a folder of files of this many MiB of text each, which Spark reads from 3.0
    #[arg(long, value_name = "MIB", num_args = 0..=1, require_equals = true, default_missing_value = "128")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    rolling: Option<u32>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let program = read_workload(&args.workload).with_context(|| args.workload.display().to_string())?;
    let roll_at = args.rolling.map(|mebibytes| u64::from(mebibytes) << 20);
    // The name stands for the workload and the seed, so what it replaces is an earlier copy of itself.
    let options = LogOptions { zstd: args.zstd, roll_at, overwrite: true };
    let (path, summary) = write_log(program, args.seed, &args.out, options)?;

    let path = for_terminal(&path.to_string_lossy()).into_owned();
    let Summary { jobs, failed_jobs, stages, stages_run, tasks, .. } = summary;
    let [jobs, failed_jobs, stages, run, not_run, tasks] =
        [jobs, failed_jobs, stages, stages_run, stages - stages_run, tasks].map(HumanCount);
    let mut out = io::stdout().lock();
    writeln!(out, "Wrote {path}")?;
    writeln!(out, "  jobs    {jobs} ({failed_jobs} failed)")?;
    writeln!(out, "  stages  {stages} ({run} run, {not_run} skipped)")?;
    writeln!(out, "  tasks   {tasks}")?;
    writeln!(out, "To see which DAGs Spark would keep: dagback retention {path}")?;
    Ok(ExitCode::SUCCESS)
}

fn read_workload(path: &Path) -> Result<Program> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_WORKLOAD_BYTES + 1).read_to_end(&mut bytes))
        .context("cannot read this workload file")?;
    ensure!(bytes.len() as u64 <= MAX_WORKLOAD_BYTES, "a workload file is at most 16 MiB: use its loops");
    let text = String::from_utf8(bytes).ok().context("a workload file is TOML text: save it as UTF-8")?;
    Ok(scheduler::parse_workload(&text, &path.file_name().unwrap_or_default().to_string_lossy())?)
}

pub fn write_log(
    program: Program,
    seed: u64,
    folder: &Path,
    options: LogOptions,
) -> Result<(PathBuf, Summary)> {
    let style = ProgressStyle::with_template("{spinner} {human_pos} events written")?;
    let progress = ProgressBar::no_length().with_style(style);
    let write = || {
        let mut log = LogWriter::create(folder, &program.application_id(seed), options)?;
        let summary = scheduler::simulate(program, seed, &mut |event| {
            progress.inc(1);
            log.write(event)
        })?;
        io::Result::Ok((log.close()?, summary))
    };
    let written = write();
    progress.finish_and_clear();
    written.with_context(|| format!("cannot write a log into {}; choose another folder", folder.display()))
}
