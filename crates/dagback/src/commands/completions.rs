//! `dagback completions`.

use std::io::Write;
use std::process::ExitCode;

use clap::CommandFactory;

const EXAMPLES: &str = "\
Examples:
  dagback completions bash
  dagback completions zsh";

/// Print a script that completes dagback's commands and flags in a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    // Into memory first, because the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::Cli::command(), "dagback", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
