use std::process::ExitCode;

use anyhow::{Context, Result};
use scheduler::{LogOptions, parse_workload};
use server::settings::Flags;

use super::{generate, serve};

const WORKLOADS: [(&str, &str); 3] = [
    ("figure.toml", include_str!("../../../../fixtures/workloads/figure.toml")),
    ("iterative.toml", include_str!("../../../../fixtures/workloads/iterative.toml")),
    ("faults.toml", include_str!("../../../../fixtures/workloads/faults.toml")),
];

/// Serve three simulated applications, with no files at hand
///
/// They are the textbook job, an iterative program whose DAGs Spark would lose, and a run full of faults.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dagback demo
  dagback demo --port 18081")]
pub struct Args {
    #[command(flatten)]
    flags: Flags,
}

pub fn run(mut args: Args) -> Result<ExitCode> {
    let folder = tempfile::TempDir::with_prefix("dagback-demo-").context("cannot make a temporary folder")?;
    let logs = folder.path().join("logs");
    for (name, text) in WORKLOADS {
        generate::write_log(parse_workload(text, name)?, 0, &logs, LogOptions::default())?;
    }
    args.flags.store.get_or_insert_with(|| folder.path().join("store"));
    serve::start(&[logs.to_string_lossy().into_owned()], args.flags)
}
