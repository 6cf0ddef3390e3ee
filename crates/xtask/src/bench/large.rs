//! dagback alone: every codec, and inputs of ten times the usual size.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::beside_spark::{list_ours, open_ours, restart_ours, subject};
use super::commands::{self, command_time};
use super::inputs;
use super::measure::{Client, Dagback, bytes_in, heading, median, megabytes, name, time, timed};
use crate::process::run;
use crate::spark::Spark;
use crate::{in_repository, tools};

const SHAPES: [(&str, &str); 5] = [
    ("many-tasks", "2,000,000 tasks"),
    ("wide-stage", "A stage of 1,000,000 tasks"),
    ("many-stages", "100,000 stages"),
    ("deep-job", "A job of 5,000 stages"),
    ("wide-union", "A stage of 10,000 RDDs"),
];

pub fn codecs(dagback: &Dagback, spark: &Spark) -> Result<()> {
    let mut logs = Vec::new();
    for codec in ["none", "zstd", "lz4", "snappy", "lzf"] {
        logs.push((codec, inputs::in_codec(spark, codec)?));
    }
    let (plain, scratch) = (logs[0].1.clone(), inputs::alone(&logs[0].1)?);
    let copy = scratch.path().join(name(&plain));
    run(Command::new(tools::debian("zip", "zip")?).arg("-j").arg(scratch.path().join("log.zip")).arg(&copy))?;
    run(Command::new("gzip").arg(&copy))?;
    logs.extend([("gzip", copy.with_added_extension("gz")), ("zip", scratch.path().join("log.zip"))]);
    heading(&format!("`dagback check` on {} of JSON", megabytes(bytes_in(&plain)?)), "Codec | Stored | Time");
    for (codec, log) in logs {
        let took = median(5, || command_time(dagback.command(["check"]).arg(&log)))?;
        println!("| {codec} | {} | {} |", megabytes(bytes_in(&log)?), time(took));
    }
    Ok(())
}

pub fn shapes(dagback: &Dagback) -> Result<()> {
    let mut logs: Vec<(&str, PathBuf)> = vec![("One job", in_repository("fixtures/logs/figure-4.3.0.zstd"))];
    for (workload, title) in SHAPES {
        logs.push((title, inputs::generated(dagback, workload)?));
    }
    let columns = "Input | Open | Memory | Store | Restart | Slowest page | Heaviest page | Slowest endpoint | Slowest command";
    heading("Large inputs", columns);
    for (title, log) in logs {
        println!("| {title} | {} |", shape(dagback, &log).with_context(|| title.to_owned())?.join(" | "));
    }
    many_logs(dagback)
}

fn shape(dagback: &Dagback, log: &Path) -> Result<Vec<String>> {
    let store = TempDir::new()?;
    let subject = subject(dagback, log)?;
    let (open, memory) = open_ours(dagback, log, &subject, store.path())?;
    let stored = bytes_in(store.path())?;
    let restart = median(3, || restart_ours(dagback, log, &subject, store.path()))?;
    let mut cells = vec![time(open), megabytes(memory), megabytes(stored), time(restart)];

    let server = dagback.serve(log, store.path());
    let client = Client::new(&server.url);
    subject.open(&client)?;
    let ask = |path: &String| {
        timed(|| client.get(path)).map(|(took, body)| (took, body.len(), subject.shorten(path)))
    };
    let pages = subject.pages().into_iter().chain([format!("/history/{}/retention/", subject.app)]);
    let pages = pages.map(|path| ask(&path)).collect::<Result<Vec<_>>>()?;
    let endpoints = subject.endpoints().iter().map(ask).collect::<Result<Vec<_>>>()?;
    cells.extend(pages.iter().max().map(|(took, _, path)| format!("{} `{path}`", time(*took))));
    cells.extend(pages.iter().map(|&(_, bytes, _)| bytes as u64).max().map(megabytes));
    let slowest = endpoints.iter().max();
    cells.extend(
        slowest.map(|(took, bytes, path)| format!("{} `{path}` ({})", time(*took), megabytes(*bytes as u64))),
    );
    drop(server);

    let slowest = commands::each(dagback, log, &subject, 1)?.into_iter().zip(commands::NAMES).max();
    cells.extend(slowest.map(|(took, command)| format!("{} `{command}`", time(took))));
    Ok(cells)
}

fn many_logs(dagback: &Dagback) -> Result<()> {
    const COUNT: usize = 100_000;
    let (folder, store) = (inputs::many(COUNT, true)?, TempDir::new()?);
    let (listed, memory) = list_ours(dagback, folder.path(), COUNT)?;
    let server = dagback.serve(folder.path(), store.path());
    let client = Client::new(&server.url);
    client.get("/api/v1/applications?limit=1")?;
    heading("100,000 logs; requests come while they are being indexed", "Work | Time | Size");
    println!(
        "| Listing, from the start of the process | {} | {} of memory |",
        time(listed),
        megabytes(memory)
    );
    for path in
        ["/", "/?app.sort=name", "/?name=77777", "/api/v1/applications", "/history/app-000000000054321/jobs/"]
    {
        let (took, body) = timed(|| client.get(path))?;
        println!("| `{path}` | {} | {} |", time(took), megabytes(body.len() as u64));
    }
    drop(server);
    let address = "http://spark/history/app-000000000054321/jobs/job/?id=0";
    for (command, more) in [("why", &[address][..]), ("check", &[]), ("compare", &[])] {
        let took = command_time(dagback.command([command]).arg(folder.path()).args(more))?;
        println!("| `dagback {command}` | {} | |", time(took));
    }
    Ok(())
}
