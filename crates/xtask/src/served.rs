//! A running `dagback serve`, for tests and soaks. Whatever goes wrong is a panic that says what.

use std::ffi::OsStr;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;
use ureq::http::HeaderMap;

use crate::process::Running;

const PATIENCE: Duration = Duration::from_secs(60);

/// Killed on drop, as by `kill -9`.
pub struct Server {
    /// Such as `http://127.0.0.1:41234`.
    pub url: String,
    pub process: Running,
    agent: ureq::Agent,
    _store: Option<TempDir>,
}

impl Server {
    /// Runs a `dagback serve` or `dagback demo` command and waits until it listens. Unless the command
    /// says otherwise, it gets a free port and a temporary store.
    pub fn start(command: &mut Command) -> Self {
        let store = TempDir::new().expect("a temporary folder");
        for (flag, value) in [("--port", OsStr::new("0")), ("--store", store.path().as_os_str())] {
            if !command.get_args().any(|word| word == flag) {
                command.arg(flag).arg(value);
            }
        }
        Self { _store: Some(store), ..Self::start_as_given(command) }
    }

    pub fn start_as_given(command: &mut Command) -> Self {
        let mut process = Running::start(command).expect("dagback starts");
        let url = eventually("dagback listens", || {
            assert!(!process.has_ended().expect("a status"), "dagback ended: {}", process.output());
            let output = process.output();
            let (address, _) = output.split_once("Serving at ")?.1.split_once('\n')?;
            Some(address.trim_end_matches('/').to_owned())
        });
        let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).max_redirects(0);
        Self { url, process, agent: config.build().new_agent(), _store: None }
    }

    /// Sends any request. Redirects are not followed, and gzip is undone.
    pub fn request(&self, method: &str, path: &str, headers: &[(&str, &str)]) -> Reply {
        let request = ureq::http::Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = headers.iter().fold(request, |request, &(name, value)| request.header(name, value));
        let fail =
            |error: ureq::Error| -> ! { panic!("{method} {path}: {error}\n{}", self.process.output()) };
        let mut reply =
            self.agent.run(request.body(()).expect("a valid request")).unwrap_or_else(|e| fail(e));
        let body = reply.body_mut().with_config().limit(u64::MAX).read_to_vec().unwrap_or_else(|e| fail(e));
        Reply { status: reply.status().as_u16(), headers: reply.headers().clone(), body }
    }

    /// Asks again for as long as the answer is the page that says "being indexed".
    pub fn get_with(&self, path: &str, headers: &[(&str, &str)]) -> Reply {
        eventually(path, || Some(self.request("GET", path, headers)).filter(|reply| reply.status != 202))
    }

    pub fn get(&self, path: &str) -> Reply {
        self.get_with(path, &[])
    }

    /// The body of a reply that must have status 200.
    pub fn text(&self, path: &str) -> String {
        let reply = self.get(path);
        assert_eq!(reply.status, 200, "GET {path}: {}", reply.text());
        reply.text()
    }

    pub fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.text(path)).unwrap_or_else(|error| panic!("GET {path}: {error}"))
    }

    /// `{app}[/{attempt}]` of every listed attempt, in the API's order.
    pub fn applications(&self) -> Vec<String> {
        let mut paths = Vec::new();
        for application in self.json("/api/v1/applications").as_array().expect("a list") {
            let id = application["id"].as_str().expect("an id");
            for attempt in application["attempts"].as_array().expect("attempts") {
                paths
                    .push(attempt["attemptId"].as_str().map_or(id.to_owned(), |name| format!("{id}/{name}")));
            }
        }
        paths
    }

    /// The value of one line of /metrics, such as `dagback_replays_total`.
    pub fn metric(&self, name: &str) -> u64 {
        let metrics = self.text("/metrics");
        let value = metrics.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok());
        value.unwrap_or_else(|| panic!("no {name} in:\n{metrics}"))
    }

    /// Waits until every log is listed and indexed, and the store is written.
    pub fn wait_until_idle(&self) {
        eventually("dagback is idle", || (self.metric("dagback_work_pending") == 0).then_some(()));
    }

    pub fn peak_memory(&self) -> u64 {
        self.process.peak_memory()
    }

    /// Sends SIGTERM, and requires a clean exit.
    pub fn stop(self) {
        let kill = format!("kill -TERM {}", self.process.pid());
        assert!(Command::new("sh").args(["-c", &kill]).status().expect("sh runs").success());
        self.process.finish().expect("a clean exit");
    }
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    /// Empty if the header is absent.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }
}

/// Polls until `attempt` gives a value, for up to a minute.
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(started.elapsed() < PATIENCE, "waited in vain for this: {what}");
        sleep((started.elapsed() / 10).clamp(Duration::from_millis(1), Duration::from_millis(50)));
    }
}
