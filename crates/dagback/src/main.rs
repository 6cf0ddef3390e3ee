//! The `dagback` binary: flags and wiring.

mod commands;
mod input;
mod output;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use clap::Parser;

// Replay makes many small strings on several threads, which this serves faster than the C library does.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXAMPLES: &str = "\
Examples:
  dagback serve fixtures/logs
  dagback why fixtures/logs/iterative-2.2.3.zstd --job 3 --conf spark.ui.retainedStages=5000
  dagback dag fixtures/logs/figure-4.3.0.zstd --job 0
  dagback demo

Exit status: 0 done, 1 a finding such as damage, 2 the work could not be done.";

/// A history server for Apache Spark that never loses a DAG, and explains why Spark's own UI did.
#[derive(Parser)]
#[command(name = "dagback", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

/// The status of a command that could not do its work. 1 is left for findings, such as a loss.
const FAILED: u8 = 2;

fn main() -> ExitCode {
    match Cli::parse().command.run() {
        Ok(status) => status,
        Err(error) if reader_went_away(&error) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("dagback: {}", model::text::for_terminal(&format!("{error:#}")));
            ExitCode::from(FAILED)
        }
    }
}

/// `dagback dag ... | head` is not a failure.
fn reader_went_away(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| {
        let direct = cause.downcast_ref::<io::Error>().map(io::Error::kind);
        let json = cause.downcast_ref::<serde_json::Error>().and_then(serde_json::Error::io_error_kind);
        direct.or(json) == Some(ErrorKind::BrokenPipe)
    })
}
