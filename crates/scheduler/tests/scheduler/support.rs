//! Runs programs, and makes random ones.

use std::fs;
use std::path::{Path, PathBuf};

use events::Event;
use logs::{Location, Log};
use model::Application;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use scheduler::{LogOptions, LogWriter, Program, Summary, parse_workload, simulate};

pub fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures").join(path)
}

pub fn shipped(name: &str) -> Program {
    parse_workload(&fs::read_to_string(fixture("workloads").join(name)).unwrap(), name).unwrap()
}

/// The program's first line is line 2 of the file, after any `settings`.
pub fn program(settings: &str, text: &str) -> Program {
    parse_workload(&format!("{settings}program = '''\n{text}\n'''"), "test.toml").unwrap()
}

pub struct Run {
    pub lines: Vec<String>,
    pub summary: Summary,
}

impl Run {
    pub fn of(program: Program, seed: u64) -> Self {
        let mut lines = Vec::new();
        let summary = simulate(program, seed, &mut |event| {
            lines.push(serde_json::to_string(event)?);
            Ok(())
        });
        Self { summary: summary.unwrap(), lines }
    }

    pub fn events(&self) -> impl Iterator<Item = Event<'_>> {
        self.lines.iter().map(|line| events::decode(line).unwrap())
    }

    /// Job and stage events and failed tasks, in order, a few characters each.
    pub fn story(&self) -> String {
        let tell = |event| match event {
            Event::JobStart(job) => Some(format!("job {} {:?}", job.job_id, job.stage_ids)),
            Event::JobEnd(job) if job.result.succeeded() => Some(format!("job {} done", job.job_id)),
            Event::JobEnd(job) => Some(format!("job {} failed", job.job_id)),
            Event::StageSubmitted(it) => {
                Some(format!("{}.{}x{}", it.stage.id, it.stage.attempt, it.stage.task_count))
            }
            Event::StageCompleted(it) => {
                it.stage.failure.map(|_| format!("{}.{} failed", it.stage.id, it.stage.attempt))
            }
            Event::TaskEnd(end) => (&*end.reason.reason != "Success").then(|| end.reason.reason.to_string()),
            _ => None,
        };
        self.events().filter_map(tell).collect::<Vec<_>>().join(", ")
    }
}

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Jobs that overlap, share stages, cache, fail and lose files, on a cluster of one to six cores.
pub fn any_program() -> impl Strategy<Value = String> {
    let statement = prop::sample::select(vec![
        "X = Y.map().reduceByKey(N)",
        "X = Y.map().reduceByKey(N)",
        "X = Y.join(Z, N)",
        "X = Y.union(Z).coalesce(N)",
        "X = Y.repartition(N)",
        "X = Y.sortByKey(N)",
        "X = Y.mapValues(fail = N)",
        "X = Y.mapValues(skew = 9)",
        "X = Y.map(fail = 'always').groupByKey(N)",
        "X.cache()",
        "X.unpersist()",
        "X.checkpoint()",
        "X.count()",
        "X.first()",
        "X.countAsync()",
        "X.countAsync() Y.countAsync()",
        "X.count() X.loseShuffleFile() X.countAsync()",
        "X.loseShuffleFile()",
        "emptyRDD().count()",
        "sleep(0.N)",
        "await()",
    ]);
    let name = || prop::sample::select(vec!["a", "b", "c"]);
    let filled = (statement, name(), name(), name(), 1..5u8).prop_map(|(statement, x, y, z, n)| {
        statement.replace('X', x).replace('Y', y).replace('Z', z).replace('N', &n.to_string())
    });
    let version = prop::sample::select(vec!["2.2.3", "4.3.0"]);
    (version, 1..7u8, prop::collection::vec(filled, 1..25)).prop_map(|(version, cores, statements)| {
        let sources = "a = parallelize(2) b = textFile(3) c = a.reduceByKey(2)";
        let body = statements.join("\n");
        format!("spark = '{version}'\nexecutors = 1\ncores = {cores}\nprogram = '''\n{sources}\n{body}\n'''")
    })
}

pub fn logs_at(path: &Path) -> Vec<Log> {
    logs::find_logs(&Location::local(path).unwrap()).unwrap().logs
}

/// Every event of every log at `path`, with its log's name.
pub fn each_event(path: &Path, mut visit: impl FnMut(&str, &Event) + Send) {
    for log in logs_at(path) {
        replay::for_each_event(&log, |event| visit(log.name(), event)).unwrap();
    }
}

pub fn replayed(path: &Path) -> Application {
    replay::replay(&logs_at(path)[0], replay::Options::default()).unwrap()
}

pub fn write_log(program: Program, seed: u64, folder: &Path) -> (PathBuf, Summary) {
    let mut log = LogWriter::create(folder, "test", LogOptions::default()).unwrap();
    let summary = simulate(program, seed, &mut |event| log.write(event)).unwrap();
    (log.close().unwrap(), summary)
}

/// A folder of your own logs, for the tests on real logs to check as well.
pub fn more_logs() -> Option<PathBuf> {
    std::env::var_os("DAGBACK_MORE_LOGS").map(PathBuf::from)
}
