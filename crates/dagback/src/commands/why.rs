use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use retention::{Address, Explanation, Subject, Ui};

use super::scenario::Flags;
use crate::output::{paragraph, print_json};

/// Explain why Spark shows no DAG for a job or stage, and how to get it back
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dagback why fixtures/logs/iterative-2.2.3.zstd --job 42 --conf spark.ui.retainedStages=5000
  dagback why fixtures/logs/mixed-4.3.0.zstd --stage 12 --spark 3.5.10 --json
  dagback why fixtures/logs 'http://spark:18080/history/local-1798908641345/jobs/job/?id=42'")]
pub struct Args {
    /// An event log, or with an ADDRESS the directory that holds it
    log: String,
    /// The address of the job's or stage's page in Spark's UI, in place of an id
    #[arg(conflicts_with_all = ["job", "stage"])]
    address: Option<String>,
    /// The job's id
    #[arg(long, value_name = "N", conflicts_with = "stage")]
    job: Option<String>,
    /// The stage's id, or N.A for its attempt A
    #[arg(long, value_name = "N")]
    stage: Option<String>,
    #[command(flatten)]
    flags: Flags,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (path, address) = match (&args.address, args.job.as_ref().or(args.stage.as_ref())) {
        (Some(second), _) if Address::looks_like_one(&args.log) => (second, Address::parse(&args.log)?),
        (Some(address), _) => (&args.log, Address::parse(address)?),
        _ if Address::looks_like_one(&args.log) => {
            bail!("give the directory of event logs too: dagback why DIR ADDRESS")
        }
        (None, Some(address)) if Address::looks_like_one(address) => (&args.log, Address::parse(address)?),
        (None, Some(id)) => {
            let subject = if args.job.is_some() { Subject::job(id)? } else { Subject::stage(id)? };
            (&args.log, Address { application: None, attempt: None, subject: Some(subject), ui: Ui::History })
        }
        (None, None) => {
            bail!("say which DAG: give --job N, --stage N, or the address of its page in Spark's UI")
        }
    };
    let subject = address
        .subject
        .context("that address names no job or stage: copy it from the page that lacks its DAG")?;
    let (scenario, input) = args.flags.scenario(address.ui)?;
    let log = match &address.application {
        Some(id) => input.log_of(path, id, address.attempt.as_deref())?,
        None => input.log(path)?,
    };
    let explanation = retention::why(&input.replay(&log)?, &scenario, subject)?;
    if args.flags.json {
        print_json(&explanation)?;
    } else {
        print(&explanation)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn print(explanation: &Explanation) -> io::Result<()> {
    let mut out = io::stdout().lock();
    let diagnosis = &explanation.diagnosis;
    writeln!(out, "{}", paragraph("", &diagnosis.shows))?;
    let notes = explanation.notes.iter().map(|note| ("Note:  ", note));
    let label = if explanation.remedy.is_empty() { "" } else { "Cause: " };
    for (label, text) in
        [(label, &diagnosis.reason), ("Fix:   ", &explanation.remedy)].into_iter().chain(notes)
    {
        if !text.is_empty() {
            writeln!(out, "\n{}", paragraph(label, text))?;
        }
    }
    Ok(())
}
