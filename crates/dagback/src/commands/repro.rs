use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use indicatif::HumanBytes;
use model::text::for_terminal;
use scheduler::Repro;

use crate::input::{Input, InputFlags};

/// Reduce a log to a small one that loses the same DAGs, and is safe to attach to a bug report
///
/// It keeps the jobs, the stages, the edges between stages and the order of events. It drops every name,
/// call site, message, query, host, setting and metric, and nearly all tasks and RDDs.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dagback repro fixtures/logs/mixed-2.2.3.zstd -o target/repro
  dagback repro fixtures/logs/sql-4.3.0.zstd -o target/repro.zstd")]
pub struct Args {
    /// An event log: a file, a rolled folder or an archive
    log: String,
    /// The file to write. Spark reads it if the name has no dot, or ends in .zstd, which compresses it
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    input: InputFlags,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (input, output) = (args.input.input()?, &args.output);
    let log = input.log(&args.log)?;
    ensure!(!is_real_log(&input, output), "{} is an event log; name another file after -o", output.display());
    let mut repro = Repro::default();
    replay::for_each_event(&log, |event| repro.add(event))?;
    repro.save(output).with_context(|| format!("cannot write {}", output.display()))?;

    let name = output.to_string_lossy();
    writeln!(io::stdout(), "Wrote {} ({})", for_terminal(&name), HumanBytes(output.metadata()?.len()))?;
    if output.extension().is_some_and(|extension| extension != "zstd") {
        eprintln!(
            "dagback: Spark takes what follows a dot for a codec: rename the file before Spark reads it"
        );
    }
    Ok(ExitCode::SUCCESS)
}

/// An earlier repro may be replaced, but a log is only ever read.
fn is_real_log(input: &Input, path: &Path) -> bool {
    let is_repro = |log: &_| replay::summarize(log).is_ok_and(|summary| summary.name == Repro::NAME);
    path.is_file() && input.list(&path.to_string_lossy()).is_ok_and(|found| !found.logs.iter().all(is_repro))
}
