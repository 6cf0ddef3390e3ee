use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use dag::{Dag, Subject, View};

use crate::input::InputFlags;
use crate::output::{print_json, warn_if_damaged};

const EXAMPLES: &str = "\
Examples:
  dagback dag fixtures/logs/figure-4.3.0.zstd --job 0
  dagback dag fixtures/logs/iterative-2.2.3.zstd --job 40 -o job-40.svg
  dagback dag fixtures/logs/mixed-4.3.0.zstd --stage 1 --json";

/// Print or draw the DAG of a job, a stage or a SQL query
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group = clap::ArgGroup::new("subject").required(true))]
pub struct Args {
    /// An event log: a file, a rolled folder or an archive
    log: String,
    /// The job's id
    #[arg(long, value_name = "N", group = "subject")]
    job: Option<i64>,
    /// The stage's id
    #[arg(long, value_name = "N", group = "subject")]
    stage: Option<i64>,
    /// The stage's attempt [default: the last that ran]
    #[arg(long, value_name = "N", conflicts_with_all = ["job", "query"])]
    attempt: Option<i64>,
    /// The SQL execution's id, for one DAG of all its jobs
    #[arg(long, value_name = "N", group = "subject")]
    query: Option<i64>,
    /// Show every stage and RDD, however many
    #[arg(long)]
    unfold: bool,
    /// Print JSON, with nothing folded
    #[arg(long, conflicts_with = "output")]
    json: bool,
    /// Write a drawing: FILE.svg, or FILE.dot for Graphviz
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    input: InputFlags,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let drawing =
        args.output.as_deref().map(|path| Ok::<_, anyhow::Error>((path, writer_for(path)?))).transpose()?;
    let app = args.input.input()?.application(&args.log)?;
    let subject = match (args.job, args.stage, args.query) {
        (Some(id), ..) => Subject::Job(id),
        (_, Some(id), _) => Subject::Stage { id, attempt: args.attempt },
        (.., id) => Subject::Query(id.context("name a --job, a --stage or a --query")?),
    };
    warn_if_damaged(&app);
    let dag = Dag::of(&app, subject)?;

    let view = if args.unfold { View::whole() } else { View::default() };
    if let Some((path, write)) = drawing {
        fs::write(path, write(&dag.graph(&view, None)))
            .with_context(|| format!("cannot write {}", path.display()))?;
    } else if args.json {
        print_json(&dag.json())?;
    } else {
        io::stdout().write_all(dag.text(&view).as_bytes())?;
    }
    Ok(ExitCode::SUCCESS)
}

fn writer_for(path: &Path) -> Result<fn(&draw::Graph) -> String> {
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("svg") => Ok(draw::Graph::svg_file),
        Some("dot" | "gv") => Ok(draw::Graph::dot),
        _ => bail!("cannot tell the format of {}; end its name with .svg or .dot", path.display()),
    }
}
