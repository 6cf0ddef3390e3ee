//! The `dagback` binary: flags and wiring.

mod commands;
mod input;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use clap::Parser;

/// A history server for Apache Spark that never loses a DAG, and explains why Spark's own UI did.
#[derive(Parser)]
#[command(name = "dagback", version)]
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
