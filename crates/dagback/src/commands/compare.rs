use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use logs::Log;
use model::format::{count, counted};
use model::text::for_terminal;
use model::{Application, Summary};
use retention::{Compared, ComparisonCsv, Figures, Fleet, Limit, Scenario};
use serde::Serialize;

use super::scenario::Flags;
use crate::input::Input;
use crate::output::{paragraph, print_json, table};

/// Results are summed after so many logs, so that a large fleet takes no more memory than a small one.
const LOGS_PER_BATCH: usize = 128;

/// Put retention settings side by side, for one log or for a whole fleet
///
/// Every combination of the given properties files, versions and values is one scenario. --spark takes a
/// list such as 2.4,4.3, and --conf a list such as 1000,5000 or a range such as 1000..9000:500.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dagback compare fixtures/logs/iterative-2.2.3.zstd --spark 2.2.3,4.3.0 --conf spark.ui.retainedStages=1000..9000:2000
  dagback compare fixtures/logs --properties-file fixtures/settings/today.conf --properties-file fixtures/settings/planned.conf
  dagback compare fixtures/logs --spark 4.3.0 --conf spark.ui.retainedStages=1000,10000 --csv")]
pub struct Args {
    /// Event logs, or directories of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<String>,
    #[command(flatten)]
    flags: Flags,
    /// Write a row for each application and scenario, to FILE.csv or else in place of the tables
    #[arg(long, value_name = "FILE.csv")]
    csv: Option<Option<PathBuf>>,
}

#[derive(Serialize)]
struct Comparison {
    /// Summed over the applications.
    scenarios: Vec<Compared>,
    /// Under the first scenario.
    fleet: Fleet<Named>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Named {
    application: String,
    log: String,
}

/// What is kept of an application once it has been compared.
struct Examined {
    summary: Summary,
    is_incomplete: bool,
    compared: Vec<Compared>,
    figures: Figures,
}

impl Examined {
    fn new(app: Application, scenarios: &[Scenario]) -> Result<Self> {
        Ok(Self {
            is_incomplete: app.lacks_events(),
            compared: retention::compare(&app, scenarios)?,
            figures: retention::figures(&app, &scenarios[0])?,
            summary: app.summary,
        })
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (grid, input) = args.flags.grid()?;
    let csv_is_all = args.csv == Some(None);
    ensure!(!(csv_is_all && args.flags.json), "--json and --csv cannot both be printed: give --csv a file");
    let logs = input.logs(&args.paths)?;
    let csv = args.csv.as_ref().map(|path| open_csv(path.as_deref())).transpose()?;
    let comparison = compare(&input, &logs, grid.scenarios(), csv.map(ComparisonCsv::new).transpose()?)?;
    if args.flags.json {
        print_json(&comparison)?;
    } else if csv_is_all {
        comparison.notes.iter().for_each(|note| eprintln!("dagback: {}", for_terminal(note)));
    } else {
        print(&comparison)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn open_csv(path: Option<&Path>) -> Result<Box<dyn Write>> {
    let Some(path) = path else { return Ok(Box::new(io::stdout())) };
    // In `--csv LOG LOG`, the first log would be taken for the file to write.
    ensure!(
        path.extension().is_some_and(|it| it.eq_ignore_ascii_case("csv")),
        "--csv would overwrite {}: name a .csv file, or put --csv last",
        path.display()
    );
    Ok(Box::new(File::create(path).with_context(|| format!("cannot write {}", path.display()))?))
}

fn compare(
    input: &Input,
    logs: &[Log],
    scenarios: &[Scenario],
    mut csv: Option<ComparisonCsv<Box<dyn Write>>>,
) -> Result<Comparison> {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} logs, {eta} left  {wide_msg}")?;
    let progress = ProgressBar::new(logs.len() as u64).with_style(style);
    let (mut sums, mut figures, mut notes) =
        (Vec::<Compared>::new(), Vec::<(Named, Figures)>::new(), Vec::new());
    let mut incomplete = 0_u32;
    let examine = |log: &Log| {
        progress.set_message(for_terminal(log.name()).into_owned());
        let examined = input.replay(log).and_then(|app| Examined::new(app, scenarios));
        progress.inc(1);
        examined
    };
    let batches = logs.chunks(LOGS_PER_BATCH).flat_map(|batch| logs::map_together(batch, examine));
    for (log, examined) in logs.iter().zip(batches) {
        let one = match examined {
            Err(error) if logs.len() > 1 => {
                notes.push(format!("{} is left out: {error:#}", log.address()));
                continue;
            }
            examined => examined?,
        };
        incomplete += u32::from(one.is_incomplete);
        if let Some(csv) = &mut csv {
            progress.suspend(|| csv.add(&one.summary, &one.compared))?;
        }
        sums.iter_mut().zip(&one.compared).for_each(|(sum, row)| sum.add(row));
        if sums.is_empty() {
            sums = one.compared;
        }
        figures.push((Named { application: one.summary.id, log: log.address().to_owned() }, one.figures));
    }
    progress.finish_and_clear();
    ensure!(!figures.is_empty(), "{}", notes.concat());
    if incomplete > 0 {
        let logs = counted(incomplete, "damaged or compacted log");
        notes.push(format!("For {logs}, this counts the events that were read. `dagback check` names them."));
    }
    Ok(Comparison { scenarios: sums, fleet: Fleet::new(figures, |named| named), notes })
}

fn print(comparison: &Comparison) -> io::Result<()> {
    let mut out = io::stdout().lock();
    let fleet = &comparison.fleet;
    let (header, rows) = retention::comparison_table(&comparison.scenarios, fleet.applications > 1);
    writeln!(out, "{}", table(header, rows))?;
    if fleet.applications > 1 {
        let all = counted(fleet.applications, "application");
        writeln!(out, "\nTo keep every DAG of this share of the {all}:\n")?;
        let header = ["Share", "Applications", Limit::Stages.key(), Limit::Jobs.key()];
        let rows = fleet.coverage.iter().map(|row| {
            let [stages, jobs] = [Limit::Stages, Limit::Jobs].map(|limit| row.settings[&limit].to_string());
            vec![format!("{}%", row.percent), count(row.applications), stages, jobs]
        });
        writeln!(out, "{}", table(header.map(String::from).into(), rows.collect()))?;

        writeln!(out, "\nThe applications that need most, and their loss in the first scenario:\n")?;
        let header = ["Application", "Stages needed", "Jobs needed", "DAGs", "Lost", "Log"];
        let rows = fleet.worst.iter().map(|worst| {
            let Figures { dags, lost_dags, safe_stages, safe_jobs } = worst.figures;
            let [stages, jobs, dags, lost] = [safe_stages, safe_jobs, dags, lost_dags].map(count);
            vec![
                worst.application.application.clone(),
                stages,
                jobs,
                dags,
                lost,
                worst.application.log.clone(),
            ]
        });
        writeln!(out, "{}", table(header.map(String::from).into(), rows.collect()))?;
    }
    comparison.notes.iter().try_for_each(|note| writeln!(out, "\n{}", paragraph("Note: ", note)))
}
