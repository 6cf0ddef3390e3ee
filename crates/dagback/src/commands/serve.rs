use std::process::ExitCode;

use anyhow::Result;
use server::settings::{Flags, LogFormat};

const EXAMPLES: &str = "\
Examples:
  dagback serve fixtures/logs
  dagback serve fixtures/logs --port 18081 --conf spark.ui.retainedStages=5000
  dagback serve --properties-file fixtures/settings/spark-defaults.conf";

/// Serve event logs as Spark's history server does, with every DAG
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Log directories, logs or archives, local or remote [default: spark.history.fs.logDirectory]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    #[command(flatten)]
    flags: Flags,
}

pub fn run(args: Args) -> Result<ExitCode> {
    start(&args.paths, args.flags)
}

/// Returns once the server has been told to stop.
pub fn start(paths: &[String], flags: Flags) -> Result<ExitCode> {
    let log = tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false);
    let log = log.with_max_level(flags.log_level).log_internal_errors(false);
    match flags.log_format {
        LogFormat::Text => log.init(),
        LogFormat::Json => log.json().flatten_event(true).init(),
    }
    server::serve(paths, flags)?;
    Ok(ExitCode::SUCCESS)
}
