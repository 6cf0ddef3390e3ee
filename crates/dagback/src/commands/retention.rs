use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use model::format::{count, counted};
use model::text::for_terminal;
use retention::words::ranges;
use retention::{Limit, Report, Ui};

use super::scenario::Flags;
use crate::output::{paragraph, print_json, table, warn_if_damaged};

/// Say what Spark's own UI keeps of an application, and the settings that would lose nothing
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dagback retention fixtures/logs/iterative-2.2.3.zstd --conf spark.ui.retainedStages=5000
  dagback retention fixtures/logs/iterative-2.2.3.zstd --spark 4.3.0 --json
  dagback retention fixtures/logs/sql-4.3.0.zstd --ui live --fail-on-loss")]
pub struct Args {
    /// An event log: a file, a rolled folder or an archive
    log: String,
    #[command(flatten)]
    flags: Flags,
    /// Exit with status 1 if a limit loses anything
    #[arg(long)]
    fail_on_loss: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (scenario, input) = args.flags.scenario(Ui::History)?;
    let app = input.application(&args.log)?;
    let report = retention::report(&app, &scenario)?;
    if args.flags.json {
        warn_if_damaged(&app);
        print_json(&report)?;
    } else {
        print(&report)?;
    }
    Ok(ExitCode::from(u8::from(args.fail_on_loss && report.totals.loses_anything())))
}

fn print(report: &Report) -> io::Result<()> {
    let mut out = io::stdout().lock();
    writeln!(out, "{}: {}\n", for_terminal(&report.application), report.headline())?;
    let rows = report.totals.counts().into_iter().filter(|(.., rows)| rows.kept + rows.lost > 0);
    let rows = rows.map(|(name, limit, rows)| {
        let limit = limit.filter(|limit| report.safe.contains_key(limit));
        let limit =
            limit.map_or_else(String::new, |limit| format!("{}={}", limit.key(), report.settings[limit]));
        vec![name.to_owned(), count(rows.kept), count(rows.lost), limit]
    });
    writeln!(out, "{}\n", table(["", "Kept", "Lost", "Limit"].map(String::from).into(), rows.collect()))?;
    if report.totals.pruned_graphs > 0 {
        writeln!(
            out,
            "{} prunes {}.\n",
            Limit::RootRdds.key(),
            counted(report.totals.pruned_graphs, "stage graph")
        )?;
    }
    if let Some(first) = report.lost_dags.first() {
        let jobs = format!("{}. `dagback why` with --job {first} says why.", ranges(&report.lost_dags));
        writeln!(out, "{}\n", paragraph("Jobs that lose their DAG: ", &jobs))?;
    }
    let place = match report.ui {
        Ui::History => "the history server's",
        Ui::Live => "the application's",
    };
    write!(
        out,
        "Nothing is lost at or above these values, in {place} spark-defaults.conf:\n\n{}",
        report.safe_properties()
    )?;
    report.notes.iter().try_for_each(|note| writeln!(out, "\n{}", paragraph("Note: ", note)))
}
