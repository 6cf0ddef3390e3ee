//! `cargo xtask`: the project's chores.

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use xtask::spark::Spark;

/// Chores that need outside programs, which are kept in the folder that DAGBACK_TOOLS names
/// (default: dagback-tools in the temporary folder).
#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Chore {
    /// Run the tests that need outside programs, installing those first
    Outside {
        /// Run only the tests whose name holds this
        filter: Option<String>,
    },
    /// Record again what real history servers keep, in fixtures/survivors
    Survivors {
        /// The files to record [default: all]
        files: Vec<PathBuf>,
    },
    /// Record again a real history server's REST answers, in fixtures/answers
    Answers,
    /// Time dagback beside a real Spark 4.3.0 history server (Linux only)
    Bench(xtask::bench::Args),
    /// Kill, starve and crowd a server for some minutes, and require a clean run's answers
    Soak {
        #[arg(long, default_value = "target/release/dagback")]
        binary: PathBuf,
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
    /// Have real Spark write an event log
    SparkLog {
        /// Such as 4.3.0
        version: String,
        /// A program of fixtures/spark/Workloads.java and its size, such as: iterative 120
        #[arg(required = true)]
        workload: Vec<String>,
        /// The folder to write the log into
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// A Spark setting
        #[arg(long, value_name = "KEY=VALUE")]
        conf: Vec<String>,
    },
}

fn main() -> Result<()> {
    match Chore::parse() {
        Chore::Outside { filter } => xtask::outside::run(filter.as_deref()),
        Chore::Survivors { files } => xtask::survivors::record(&files),
        Chore::Answers => xtask::answers::record(),
        Chore::Bench(args) => xtask::bench::bench(args),
        Chore::Soak { binary, seed } => xtask::soak::run_all(&binary, seed),
        Chore::SparkLog { version, workload, out, conf } => {
            Spark::fetch(&version)?.run_workload(&borrowed(&workload), &out, &borrowed(&conf))
        }
    }
}

fn borrowed(words: &[String]) -> Vec<&str> {
    words.iter().map(String::as_str).collect()
}
