use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use indicatif::ProgressBar;
use logs::{Log, PassedOver, Reason};
use model::Application;
use model::format::{count, counted};
use model::text::for_terminal;
use serde::Serialize;

use crate::input::InputFlags;
use crate::output::{print_json, table};

/// Read logs whole, and list what is wrong with them and every file that was passed over
#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 clean, 1 a log is damaged, 2 something is unreadable.

Examples:
  dagback check fixtures/logs
  dagback check fixtures/layouts/compacted --json")]
pub struct Args {
    /// Event logs, or folders or archives of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<String>,
    /// Print JSON, for programs
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: InputFlags,
}

/// In the order of the exit status.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    #[default]
    Clean,
    Damaged,
    Unreadable,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    verdict: Verdict,
    logs: Vec<Checked>,
    passed_over: Vec<Skipped>,
    /// Why a path or a log gave nothing.
    errors: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Checked {
    log: String,
    verdict: Verdict,
    application: String,
    attempt: Option<String>,
    in_progress: bool,
    events: u64,
    jobs: usize,
    anomalies: Vec<Finding>,
}

#[derive(Serialize)]
struct Finding {
    kind: &'static str,
    damage: bool,
    file: String,
    line: u64,
    count: u64,
    detail: String,
}

#[derive(Serialize)]
struct Skipped {
    file: String,
    kind: &'static str,
    reason: String,
    unreadable: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let input = args.input.input()?;
    let mut report = Report::default();
    let mut logs = Vec::new();
    for path in &args.paths {
        match input.list(path) {
            Ok(listing) => {
                report.errors.extend(listing.require_a_log().err().map(|error| error.to_string()));
                report.passed_over.extend(listing.passed_over.into_iter().map(Skipped::from));
                logs.extend(listing.logs);
            }
            Err(error) => report.errors.push(error.to_string()),
        }
    }
    let progress = ProgressBar::new(logs.len() as u64);
    let check = |log: &Log| {
        let replayed = catch_unwind(AssertUnwindSafe(|| input.replay(log)));
        progress.inc(1);
        let app = replayed.unwrap_or_else(|_| Err(anyhow!("dagback failed on it, which is a bug")))?;
        anyhow::Ok(Checked::new(log, app))
    };
    for (log, checked) in logs.iter().zip(logs::map_together(&logs, check)) {
        match checked {
            Ok(checked) => report.logs.push(checked),
            Err(error) => {
                let (address, reason) = (log.address().to_owned(), Reason::Unreachable(error.to_string()));
                report.passed_over.push(PassedOver { address, reason }.into());
            }
        }
    }
    progress.finish_and_clear();
    let is_unreadable = !report.errors.is_empty() || report.passed_over.iter().any(|file| file.unreadable);
    let worst = report.logs.iter().map(|log| log.verdict).max().unwrap_or_default();
    report.verdict = if is_unreadable { Verdict::Unreadable } else { worst };

    if args.json {
        print_json(&report)?;
    } else if !report.logs.is_empty() || report.passed_over.len() > report.errors.len() {
        print(&report)?;
    }
    for error in &report.errors {
        eprintln!("dagback: {}", for_terminal(error));
    }
    Ok(ExitCode::from(report.verdict as u8))
}

impl Checked {
    fn new(log: &Log, app: Application) -> Checked {
        let findings = app.anomalies.into_iter().map(|anomaly| Finding {
            kind: anomaly.kind.slug(),
            damage: anomaly.kind.is_damage(),
            file: anomaly.file,
            line: anomaly.line,
            count: anomaly.count,
            detail: anomaly.detail,
        });
        let anomalies: Vec<Finding> = findings.collect();
        Checked {
            log: log.address().to_owned(),
            verdict: if anomalies.iter().any(|finding| finding.damage) {
                Verdict::Damaged
            } else {
                Verdict::Clean
            },
            application: app.summary.id,
            attempt: app.summary.attempt,
            in_progress: log.in_progress(),
            events: app.source.events,
            jobs: app.jobs.len(),
            anomalies,
        }
    }
}

impl From<PassedOver> for Skipped {
    fn from(PassedOver { address, reason }: PassedOver) -> Skipped {
        Skipped {
            file: address,
            kind: reason.slug(),
            reason: reason.to_string(),
            unreadable: reason.is_fault(),
        }
    }
}

fn print(report: &Report) -> io::Result<()> {
    let here = std::env::current_dir().map(|folder| format!("{}/", folder.display())).unwrap_or_default();
    let short = |address: &str| address.strip_prefix(&here).unwrap_or(address).to_owned();
    let header = |names: &[&str]| names.iter().map(|name| (*name).to_owned()).collect();
    let mut out = io::BufWriter::new(io::stdout().lock());

    if !report.logs.is_empty() {
        let rows = report.logs.iter().map(|log| {
            let verdict = if log.verdict == Verdict::Clean { "clean" } else { "damaged" };
            let state = [verdict, if log.in_progress { ", in progress" } else { "" }].concat();
            let attempt = log.attempt.as_ref().map(|attempt| format!("/{attempt}")).unwrap_or_default();
            let application = log.application.clone() + &attempt;
            vec![state, application, count(log.events), count(log.jobs as u64), short(&log.log)]
        });
        writeln!(
            out,
            "{}\n",
            table(header(&["State", "Application", "Events", "Jobs", "Log"]), rows.collect())
        )?;
    }
    for log in report.logs.iter().filter(|log| !log.anomalies.is_empty()) {
        let rows = log.anomalies.iter().map(|finding| {
            let line = if finding.line > 0 { format!(":{}", finding.line) } else { String::new() };
            let grade = if finding.damage { "damage" } else { "note" };
            let place = finding.file.clone() + &line;
            vec![grade.into(), finding.kind.into(), place, count(finding.count), finding.detail.clone()]
        });
        let findings = table(header(&["Grade", "Kind", "Where", "Count", "Detail"]), rows.collect());
        writeln!(out, "In {}:\n{findings}\n", for_terminal(&short(&log.log)))?;
    }
    if !report.passed_over.is_empty() {
        let rows = report.passed_over.iter().map(|file| vec![short(&file.file), file.reason.clone()]);
        writeln!(out, "{}\n", table(header(&["Passed over", "Because it"]), rows.collect()))?;
    }

    let damaged = report.logs.iter().filter(|log| log.verdict == Verdict::Damaged).count() as u64;
    let (logs, files) = (report.logs.len() as u64, report.passed_over.len() as u64);
    write!(out, "{}: {} clean, {} damaged.", counted(logs, "log"), count(logs - damaged), count(damaged))?;
    if files > 0 {
        let unreadable = report.passed_over.iter().filter(|file| file.unreadable).count() as u64;
        write!(out, " {} passed over, {} unreadable.", counted(files, "file"), count(unreadable))?;
    }
    writeln!(out)?;
    out.flush()
}
