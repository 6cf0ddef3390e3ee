//! The benchmark: dagback beside a real Spark 4.3.0 history server, on the same logs in the same run.
//!
//! It prints Markdown tables. Only one server works at a time, so each has the whole machine.

mod beside_spark;
mod commands;
mod inputs;
mod large;
mod measure;

use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use self::measure::Dagback;
use crate::in_repository;
use crate::process::run;
use crate::spark::Spark;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Part {
    /// Opening a log, and restarting, beside Spark
    Open,
    /// The size of the store, beside Spark's disk store
    Disk,
    /// Listing 10,000 logs, beside Spark
    List,
    /// Each page and endpoint, beside Spark
    Requests,
    /// Each command
    Commands,
    /// Each codec
    Codecs,
    /// Commands, pages and endpoints on inputs of ten times the usual size
    Large,
}

#[derive(clap::Args)]
pub struct Args {
    /// More logs to open, in a form that Spark reads
    logs: Vec<PathBuf>,
    /// Run only these parts
    #[arg(long, value_delimiter = ',')]
    only: Vec<Part>,
    /// Measure this binary in place of a fresh release build
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
}

pub fn bench(args: Args) -> Result<()> {
    let dagback = Dagback(args.binary.map_or_else(build, Ok)?.canonicalize()?);
    let spark = Spark::fetch("4.3.0")?;
    let wide = inputs::wide(&spark)?;
    let mut logs = vec![wide.clone(), in_repository("fixtures/logs/iterative-2.2.3.zstd")];
    logs.extend(args.logs);
    let wanted = |part| args.only.is_empty() || args.only.contains(&part);
    if wanted(Part::Open) {
        beside_spark::open(&dagback, &spark, &logs)?;
    }
    if wanted(Part::Disk) {
        beside_spark::disk(&dagback, &spark, &wide)?;
    }
    if wanted(Part::List) {
        beside_spark::list(&dagback, &spark)?;
    }
    if wanted(Part::Requests) {
        logs.iter().try_for_each(|log| beside_spark::requests(&dagback, &spark, log))?;
    }
    if wanted(Part::Commands) {
        commands::table(&dagback, &logs)?;
    }
    if wanted(Part::Codecs) {
        large::codecs(&dagback, &spark)?;
    }
    if wanted(Part::Large) {
        large::shapes(&dagback)?;
    }
    Ok(())
}

fn build() -> Result<PathBuf> {
    eprintln!("building dagback");
    let cargo = env::var_os("CARGO").unwrap_or_else(|| "cargo".into());
    run(Command::new(cargo).args(["build", "--release", "--locked"]).current_dir(in_repository("")))?;
    let target = env::var_os("CARGO_TARGET_DIR").map_or_else(|| in_repository("target"), PathBuf::from);
    Ok(target.join("release/dagback"))
}
