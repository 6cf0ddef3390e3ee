//! Mistreats a server, and requires the answers of a clean run. `cargo xtask soak` runs these at
//! length; the ordinary tests run them briefly. Each says what it saw, or panics. Linux only.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use fastrand::Rng;
use tempfile::TempDir;

use crate::process::{Running, run};
use crate::served::{Server, eventually};
use crate::{in_repository, samples};

const MB: u64 = 1 << 20;
/// What the server may take beside `--memory` with logs of this size: for its replays and the handlers
/// that compute, and for each answer that is being streamed.
const WORKING_MEMORY: u64 = 192 * MB;
const MEMORY_PER_CLIENT: u64 = 4 * MB;

const LARGE_WORKLOAD: &str = r#"
name = "large"
executors = 20
program = "textFile(\"in\", 60000).map().reduceByKey(40000).count()"
"#;

pub struct Soak {
    binary: PathBuf,
    logs: TempDir,
    /// By path, from a run that nothing disturbed.
    clean: BTreeMap<String, Vec<u8>>,
    /// How long that run took to index and store everything.
    indexing: Duration,
    rng: Rng,
}

/// The long form.
pub fn run_all(binary: &Path, seed: u64) -> Result<()> {
    let binary =
        binary.canonicalize().context("found no binary to soak: run `cargo build --release` first")?;
    let logs = TempDir::new()?;
    for fixture in samples::files(&in_repository("fixtures/logs")) {
        fs::copy(&fixture, logs.path().join(fixture.file_name().expect("a name")))?;
    }
    let workload = TempDir::new()?;
    fs::write(workload.path().join("large.toml"), LARGE_WORKLOAD)?;
    run(Command::new(&binary)
        .args(["generate", "large.toml", "--out"])
        .arg(logs.path())
        .current_dir(&workload))?;
    fs::write(logs.path().join("spills"), samples::bulky("spills", 300))?;
    let mut soak = Soak::new(&binary, logs, 30, seed);
    println!("{}", soak.kills(100));
    println!("{}", soak.overwritten_bytes(30));
    println!("with a limit on file sizes, {}", soak.file_size_limit());
    for free in [0, 20 << 10, 300 << 10, 8 * MB] {
        println!("{}", soak.full_disk(free));
    }
    println!("{}", soak.clients(64, Duration::from_secs(60), 64 * MB));
    println!("{}", disk_budget(&binary, 20 * MB));
    Ok(())
}

impl Soak {
    /// Adds `small_logs` and one bulky log to those in `logs`, and makes the clean run.
    pub fn new(binary: &Path, logs: TempDir, small_logs: usize, seed: u64) -> Self {
        for id in (0..small_logs).map(|number| format!("small-{number}")) {
            fs::write(logs.path().join(&id), samples::small(&id)).expect("a log is written");
        }
        fs::write(logs.path().join("bulky"), samples::bulky("bulky", 16)).expect("a log is written");
        let (clean, indexing, rng) = (BTreeMap::new(), Duration::ZERO, Rng::with_seed(seed));
        let mut soak = Self { binary: binary.to_owned(), logs, clean, indexing, rng };
        let (began, store) = (Instant::now(), temporary());
        let server = Server::start(&mut soak.command(store.path()));
        let count = server.applications().len() as u64;
        eventually("all is stored", || (server.metric("dagback_stored_applications") >= count).then_some(()));
        soak.indexing = began.elapsed();
        let paths = server.applications().into_iter().flat_map(|application| questions(&application));
        let paths = paths.chain(["/api/v1/applications".to_owned()]);
        soak.clean = paths.map(|path| (path.clone(), server.text(&path).into_bytes())).collect();
        soak
    }

    /// `kill -9` at random moments of indexing, always on the same store.
    pub fn kills(&mut self, rounds: usize) -> String {
        let store = temporary();
        for round in 1..=rounds {
            self.touch_logs();
            let process =
                Running::start(self.command(store.path()).args(["--port", "0"])).expect("dagback starts");
            sleep(self.indexing.mul_f64(self.rng.f64() / 2.0));
            drop(process);
            if round % 10 == 0 || round == rounds {
                self.verify(&Server::start(&mut self.command(store.path())));
            }
        }
        format!("after {rounds} kills, all {} answers equal a clean run's", self.clean.len())
    }

    /// Overwrites or cuts a share of the store's files, while the server is stopped or, in turns, running.
    pub fn overwritten_bytes(&mut self, rounds: usize) -> String {
        let (store, mut damaged, mut replays) = (temporary(), 0, 0);
        for round in 0..=rounds {
            let server = Server::start(&mut self.command(store.path()));
            if round % 2 == 0 {
                damaged += self.damage(store.path());
            }
            self.verify(&server);
            server.wait_until_idle();
            replays += if round > 0 { server.metric("dagback_replays_total") } else { 0 };
            server.stop();
            if round % 2 == 0 {
                damaged += self.damage(store.path());
            }
        }
        assert!(replays > 0, "the damage met nothing");
        format!(
            "with {damaged} files of the store damaged in {rounds} rounds, all answers are right, after {replays} replays"
        )
    }

    /// A real file system, in a mount namespace of the server's own, with only so many bytes free.
    pub fn full_disk(&self, free: u64) -> String {
        let store = temporary();
        let fill = format!(
            "mount -t tmpfs -o size={} tmpfs \"$0\" && head -c {MB} /dev/zero > \"$0/filler\"",
            MB + free
        );
        let mut command = Command::new("unshare");
        command
            .args(["--map-root-user", "--mount", "sh", "-c", &format!("{fill} && exec \"$@\"")])
            .arg(store.path());
        format!("with {free} bytes free, {}", self.failing_writes(command, store.path()))
    }

    /// The same failure with no need of privileges: no file may grow past 16 blocks.
    pub fn file_size_limit(&self) -> String {
        let (store, mut command) = (temporary(), Command::new("sh"));
        command.args(["-c", "trap '' XFSZ && ulimit -f 16 && exec \"$@\"", "sh"]);
        let outcome = self.failing_writes(command, store.path());
        self.verify(&Server::start(&mut self.command(store.path())));
        outcome
    }

    fn failing_writes(&self, mut wrapper: Command, store: &Path) -> String {
        let server = Server::start(wrapper.arg(&self.binary).args(self.command(store).get_args()));
        self.verify(&server);
        server.wait_until_idle();
        let failures = server.metric("dagback_store_failures_total");
        assert!(failures > 0, "no write failed");
        self.verify(&server);
        server.stop();
        format!("{failures} writes failed, and all answers are right")
    }

    /// Clients ask at random while the logs keep being indexed again, in too little memory to hold them.
    pub fn clients(&mut self, clients: u64, duration: Duration, memory: u64) -> String {
        let store = temporary();
        let server = Server::start(self.command(store.path()).args(["--memory", &memory.to_string()]));
        let (end, answered, seed) = (Instant::now() + duration, AtomicU64::new(0), self.rng.u64(..));
        let clean = self.clean.clone();
        thread::scope(|scope| {
            for client in 0..clients {
                let (server, clean, answered) = (&server, &clean, &answered);
                scope.spawn(move || {
                    let mut rng = Rng::with_seed(seed.wrapping_add(client));
                    while Instant::now() < end {
                        let (path, expected) = rng.choice(clean).expect("there are answers");
                        require(server, path, expected);
                        answered.fetch_add(1, Ordering::Relaxed);
                    }
                });
            }
            while Instant::now() < end {
                sleep(duration / 20);
                self.touch_logs();
            }
        });
        let (peak, bound) = (server.peak_memory(), memory + WORKING_MEMORY + clients * MEMORY_PER_CLIENT);
        assert!(peak <= bound, "{} MB of memory, over the bound of {}", peak / MB, bound / MB);
        let (answered, replays) = (answered.into_inner(), server.metric("dagback_replays_total"));
        format!(
            "{clients} clients got {answered} right answers and no error during {replays} replays; \
             memory peaked at {} MB with --memory {}m",
            peak / MB,
            memory / MB
        )
    }

    fn command(&self, store: &Path) -> Command {
        serve(&self.binary, self.logs.path(), store)
    }

    fn verify(&self, server: &Server) {
        self.clean.iter().for_each(|(path, expected)| require(server, path, expected));
    }

    /// Has half of the logs indexed again. Their bytes and modification times, and so the answers, stay.
    fn touch_logs(&mut self) {
        for log in samples::files(self.logs.path()).into_iter().filter(|_| self.rng.bool()) {
            fs::set_permissions(&log, fs::metadata(&log).expect("a log").permissions())
                .expect("our own file");
        }
    }

    /// Gives the number of files.
    fn damage(&mut self, store: &Path) -> usize {
        let rng = &mut self.rng;
        let mut damage = |path: &PathBuf| {
            // The format file is spared, or there would often be nothing else left to damage.
            let mut bytes =
                fs::read(path).ok().filter(|_| path.parent() != Some(store) && rng.u8(..5) == 0)?;
            let reach = bytes.len().min(1 << rng.usize(4..20));
            let start = rng.usize(..=reach);
            let end = bytes.len().min(start + (1 << rng.usize(..12)));
            match rng.u8(..4) {
                0 => bytes.truncate(start),
                1 => bytes[start..end].fill(0),
                _ => rng.fill(&mut bytes[start..end]),
            }
            fs::write(path, bytes).ok()
        };
        samples::files(store).iter().filter_map(&mut damage).count()
    }
}

/// Opens new applications until ten times the budget has been stored, and measures the store after each.
pub fn disk_budget(binary: &Path, budget: u64) -> String {
    let (logs, store) = (temporary(), temporary());
    let setting = format!("spark.history.store.maxDiskUsage={budget}");
    let server = Server::start(serve(binary, logs.path(), store.path()).args(["--conf", &setting]));
    let queries = (budget / 600_000).max(1);
    let (template, mut passed, mut largest, mut count) = (samples::bulky("template-id", queries), 0, 0, 0);
    while passed < 10 * budget {
        let id = format!("app-{count}");
        fs::write(logs.path().join(&id), template.replace("template-id", &id)).expect("a log is written");
        server.text(&format!("/api/v1/applications/{id}/jobs"));
        // Six random bits a letter cannot be stored in less.
        passed += queries * 100_000 * 5 / 8;
        count += 1;
        largest = largest.max(disk_bytes(store.path()));
    }
    server.wait_until_idle();
    let (last, held) = (disk_bytes(store.path()), server.metric("dagback_stored_applications"));
    assert!(largest.max(last) <= budget && last > budget / 2, "{largest} and {last} bytes of {budget}");
    server.text("/api/v1/applications/app-0/sql");
    format!(
        "after {passed} bytes in {count} applications, the store holds {held} in {last} bytes; at most {largest} of {budget}"
    )
}

fn disk_bytes(folder: &Path) -> u64 {
    samples::entries(folder).iter().filter_map(|path| Some(fs::metadata(path).ok()?.blocks() * 512)).sum()
}

/// Between them, these read every kind of stored data.
pub fn questions(application: &str) -> [String; 7] {
    let last_tasks = "stages/0/0/taskList?sortBy=-runtime&length=200";
    ["jobs", "stages?withSummaries=true", last_tasks, "allexecutors", "environment", "sql", "retention"]
        .map(|path| format!("/api/v1/applications/{application}/{path}"))
}

fn require(server: &Server, path: &str, expected: &[u8]) {
    let reply = server.get(path);
    let start = || String::from_utf8_lossy(&reply.body[..reply.body.len().min(300)]);
    assert!(
        reply.status == 200 && reply.body == expected,
        "{path}: {} {}\n{}",
        reply.status,
        start(),
        server.process.output()
    );
}

fn serve(binary: &Path, logs: &Path, store: &Path) -> Command {
    let mut command = Command::new(binary);
    command.arg("serve").arg(logs).arg("--store").arg(store);
    command
}

fn temporary() -> TempDir {
    TempDir::new().expect("a temporary folder")
}
