//! The measurements that are taken of both servers.

use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;
use tempfile::TempDir;

use super::inputs;
use super::measure::{Client, Dagback, Subject, bytes_in, heading, median, name, sizes, timed, times};
use crate::spark::{HistoryServer, KEEP_ALL, Spark};

const RUNS: usize = 5;

pub fn subject(dagback: &Dagback, logs: &Path) -> Result<Subject> {
    let store = TempDir::new()?;
    let server = dagback.serve(logs, store.path());
    Subject::find(&Client::new(&server.url))
}

/// A Spark that has listed its log and come to rest, so that its start-up is not counted as replay.
fn rested(spark: &Spark, logs: &Path, settings: &[&str]) -> Result<HistoryServer> {
    let server = spark.history_server(logs, &[&KEEP_ALL, settings].concat())?;
    sleep(Duration::from_secs(3));
    Ok(server)
}

/// From the start of our process on an empty store: the time to open, and the peak memory once stored.
pub fn open_ours(dagback: &Dagback, logs: &Path, subject: &Subject, store: &Path) -> Result<(Duration, u64)> {
    let (time, server) = timed(|| {
        let server = dagback.serve(logs, store);
        subject.open(&Client::new(&server.url)).map(|()| server)
    })?;
    server.wait_until_idle();
    let memory = server.process.peak_memory();
    server.stop();
    Ok((time, memory))
}

pub fn restart_ours(dagback: &Dagback, logs: &Path, subject: &Subject, store: &Path) -> Result<Duration> {
    let (time, server) = timed(|| {
        let server = dagback.serve(logs, store);
        Client::new(&server.url).get(&subject.first_page()).map(|_| server)
    })?;
    server.stop();
    Ok(time)
}

pub fn open(dagback: &Dagback, spark: &Spark, logs: &[PathBuf]) -> Result<()> {
    heading("Opening a log", "Log | Work | Spark | dagback | Ratio");
    for log in logs {
        let folder = inputs::alone(log)?;
        let (logs, log) = (folder.path(), name(log));
        let subject = subject(dagback, logs)?;

        let server = rested(spark, logs, &[])?;
        let (spark_time, ()) = timed(|| subject.open(&Client::new(&server.url)))?;
        let spark_memory = server.process.peak_memory();
        drop(server);
        let (spark_restart, _) = timed(|| {
            let mut server = spark.start_history_server(logs, &KEEP_ALL)?;
            let client = Client::new(&server.url);
            // For a moment as it starts, Spark answers every address with its list of applications.
            let is_jobs = |page: Vec<u8>| String::from_utf8_lossy(&page).contains("Spark Jobs");
            server
                .process
                .wait_until("Spark shows the page", || client.get(&subject.first_page()).is_ok_and(is_jobs))
        })?;

        let (time, memory) = median(RUNS, || open_ours(dagback, logs, &subject, TempDir::new()?.path()))?;
        let store = TempDir::new()?;
        open_ours(dagback, logs, &subject, store.path())?;
        let restart = median(RUNS, || restart_ours(dagback, logs, &subject, store.path()))?;
        println!("| {log} | Open | {} |", times(spark_time, time));
        println!("| | Peak memory | {} |", sizes(spark_memory, memory));
        println!("| | Restart to the first page | {} |", times(spark_restart, restart));
    }
    Ok(())
}

pub fn disk(dagback: &Dagback, spark: &Spark, log: &Path) -> Result<()> {
    let (folder, spark_store, store) = (inputs::alone(log)?, TempDir::new()?, TempDir::new()?);
    let subject = subject(dagback, folder.path())?;
    let setting = format!("spark.history.store.path={}", spark_store.path().display());
    let server = rested(spark, folder.path(), &[&setting])?;
    let (spark_time, ()) = timed(|| subject.open(&Client::new(&server.url)))?;
    let spark_bytes = bytes_in(spark_store.path())?;
    drop(server);
    let (time, _) = open_ours(dagback, folder.path(), &subject, store.path())?;
    heading("With Spark's disk store", "Log | Work | Spark | dagback | Ratio");
    println!("| {} | Open | {} |", name(log), times(spark_time, time));
    println!("| | Store on disk | {} |", sizes(spark_bytes, bytes_in(store.path())?));
    Ok(())
}

/// Whether the list has `count` applications that have ended.
fn lists(client: &Client, count: usize) -> bool {
    let has_all = |list: Vec<u8>| String::from_utf8_lossy(&list).matches("\"attempts\"").count() == count;
    client.get("/api/v1/applications?status=completed").is_ok_and(has_all)
}

/// From the start of our process on an empty store, until every log is listed.
pub fn list_ours(dagback: &Dagback, logs: &Path, count: usize) -> Result<(Duration, u64)> {
    let store = TempDir::new()?;
    let (time, server) = timed(|| {
        let mut server = dagback.serve(logs, store.path());
        let client = Client::new(&server.url);
        server.process.wait_until("dagback lists every log", || lists(&client, count)).map(|()| server)
    })?;
    Ok((time, server.process.peak_memory()))
}

pub fn list(dagback: &Dagback, spark: &Spark) -> Result<()> {
    const COUNT: usize = 10_000;
    let folder = inputs::many(COUNT, false)?;
    let (spark_time, server) = timed(|| {
        let mut server = spark.start_history_server(folder.path(), &[])?;
        let client = Client::new(&server.url);
        // Asking more often would take Spark's time from its scan.
        let ask = || {
            sleep(Duration::from_millis(900));
            lists(&client, COUNT)
        };
        server.process.wait_until("Spark lists every log", ask).map(|()| server)
    })?;
    let spark_memory = server.process.peak_memory();
    drop(server);
    let (time, memory) = median(3, || list_ours(dagback, folder.path(), COUNT))?;
    heading("Listing 10,000 logs", "Work | Spark | dagback | Ratio");
    println!("| From the start of the process | {} |", times(spark_time, time));
    println!("| Peak memory | {} |", sizes(spark_memory, memory));
    Ok(())
}

/// For each path: the first request, and the median of those after it.
fn ask_each(url: &str, subject: &Subject, paths: &[String]) -> Result<Vec<(Duration, Duration)>> {
    let client = Client::new(url);
    client.get(&format!("/api/v1/applications/{}/allmiscellaneousprocess", subject.app))?;
    let ask = |path: &str| timed(|| client.get(path)).map(|(time, _)| time);
    paths.iter().map(|path| Ok((ask(path)?, median(9, || ask(path))?))).collect()
}

pub fn requests(dagback: &Dagback, spark: &Spark, log: &Path) -> Result<()> {
    let (folder, store) = (inputs::alone(log)?, TempDir::new()?);
    let subject = subject(dagback, folder.path())?;
    let paths =
        [vec!["/".to_owned(), "/api/v1/applications".to_owned()], subject.pages(), subject.endpoints()]
            .concat();
    let of_spark = {
        let server = rested(spark, folder.path(), &[])?;
        ask_each(&server.url, &subject, &paths)?
    };
    let server = dagback.serve(folder.path(), store.path());
    server.wait_until_idle();
    let ours = ask_each(&server.url, &subject, &paths)?;
    let columns = "Address | First: Spark | dagback | Ratio | Repeated: Spark | dagback | Ratio";
    heading(&format!("Requests about {}", name(log)), columns);
    for ((path, spark), ours) in paths.iter().zip(of_spark).zip(ours) {
        println!("| `{}` | {} | {} |", subject.shorten(path), times(spark.0, ours.0), times(spark.1, ours.1));
    }
    Ok(())
}
