//! `dagback serve`: starting, settings, HTTP and the store.

use std::fs;
use std::net::TcpListener;
use std::path::Path;

use serde_json::Value;
use tempfile::TempDir;
use xtask::samples::{self, bulky, small};
use xtask::served::{Server, eventually};

use crate::support::{dagback, run, serve};

/// A folder of logs that are named after their applications.
pub fn folder_of(ids: &[&str]) -> TempDir {
    let folder = TempDir::new().unwrap();
    ids.iter().for_each(|id| fs::write(folder.path().join(id), small(id)).unwrap());
    folder
}

pub fn path(folder: &TempDir) -> &str {
    folder.path().to_str().unwrap()
}

#[test]
fn what_keeps_it_from_starting_gets_one_line_that_says_what_to_do() {
    let (logs, store, other) = (folder_of(&["app-1"]), TempDir::new().unwrap(), TempDir::new().unwrap());
    let _running = serve([path(&logs), "--store", path(&store)]);
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    let inside = format!("{}/new/store", path(&logs));
    let spark_store = format!("spark.history.store.path={}", path(&other));
    let cases: [(&[&str], &str); 11] = [
        (&[], "give their folder"),
        (&["no/such/folder"], "does not exist: give"),
        (&["Cargo.toml"], "is not a Spark event log: give"),
        (&[path(&logs), "--port", &port], "is in use: stop what listens there, or give another with --port"),
        (&[path(&logs), "--store", path(&store)], "is locked by another dagback: stop that one"),
        (&[path(&logs), "--store", &inside], "is inside the log directory"),
        (&[path(&logs), "--store", path(&other), "--conf", &spark_store], "is inside Spark's own store"),
        (&[path(&logs), "--conf", "spark.history.ui.acls.enable=TRUE"], "name its header with --user-header"),
        (&[path(&logs), "--conf", "spark.ui.filters=org.example.Auth"], "name its header with --user-header"),
        (&[path(&logs), "--conf", "spark.history.fs.update.interval=soon"], "is soon: give a time"),
        (&[path(&logs), "--conf", "spark.redaction.regex=(a"], "spark.redaction.regex is not a pattern"),
    ];
    for (words, expected) in cases {
        let any_port = if words.contains(&"--port") { &[][..] } else { &["--port", "0"] };
        let output = run(["serve"].iter().chain(words).chain(any_port));
        assert_eq!(
            (output.status, output.stdout.as_str(), output.stderr.lines().count()),
            (2, "", 1),
            "{words:?}"
        );
        assert!(output.stderr.contains(expected), "{words:?}: {}", output.stderr);
    }
    assert_eq!((samples::entries(logs.path()).len(), samples::entries(other.path()).len()), (1, 0));
}

#[test]
fn an_empty_folder_is_named_and_then_watched() {
    let logs = folder_of(&[]);
    let server = serve([logs.path()]);
    assert_eq!(server.applications(), [""; 0]);
    eventually("a warning", || server.process.output().contains("spark.eventLog.dir").then_some(()));
    assert_eq!(server.process.output().lines().count(), 2, "{}", server.process.output());
}

#[test]
fn settings_come_from_the_file_then_the_environment_then_the_flags() {
    let (first, second, home) = (folder_of(&["app-1"]), folder_of(&["app-2"]), TempDir::new().unwrap());
    let file = home.path().join("spark-defaults.conf");
    let lines = [
        &format!("\u{feff}spark.history.fs.logDirectory  file://{},{}", path(&first), path(&second)),
        "spark.history.fs.logDirectory.names ,from the file",
        "spark.history.ui.title From the file",
        "spark.history.fs.cleaner.enabled true",
        "spark.executor.memory 4g",
    ];
    fs::write(&file, lines.join("\r\n")).unwrap();
    let options = "-Xmx1g -Dspark.history.fs.logDirectory.names=,Zürich -Dspark.history.ui.title=Lost";
    let mut command = dagback();
    command.env("SPARK_HISTORY_OPTS", options).args(["serve", "--log-format", "json", "--properties-file"]);
    let server = Server::start(command.arg(&file).args(["--conf", "spark.history.ui.title=Our jobs"]));

    let source =
        |id| server.json(&format!("/api/v1/applications/{id}"))["attempts"][0]["logSourceName"].clone();
    assert_eq!([source("app-1"), source("app-2")], [&format!("file://{}", path(&first)), "Zürich"]);
    assert!(server.text("/").contains("Our jobs"));
    let output = server.process.output();
    let events = output.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let ignored: Vec<_> = events.map(|event| format!("{} {}", event["key"], event["reason"])).collect();
    assert_eq!(ignored, [r#""spark.history.fs.cleaner.enabled" "dagback never deletes a log""#]);
}

#[test]
fn http_is_read_only_compressed_and_monitored() {
    let logs = folder_of(&["app-1"]);
    fs::write(logs.path().join("big"), bulky("big", 6)).unwrap();
    let server = serve([logs.path()]);
    for path in ["/", "/healthz", "/api/v1/applications/app-1/jobs", "/no/such/page"] {
        for method in ["POST", "PUT", "DELETE", "OPTIONS", "TRACE"] {
            assert_eq!(server.request(method, path, &[]).status, 405, "{method} {path}");
        }
        let (head, get) = (server.request("HEAD", path, &[]), server.get(path));
        assert_eq!((head.status, head.body.len()), (get.status, 0), "{path}");
    }

    // The client undoes gzip, and then drops the length that it came with.
    let length = |path, coding| {
        server.get_with(path, &[("accept-encoding", coding)]).header("content-length").to_owned()
    };
    let stages = "/api/v1/applications/app-1/stages";
    assert_eq!(length(stages, "gzip;q=0"), server.text(stages).len().to_string());
    assert_eq!(length(stages, "br, gzip"), "");
    assert_eq!(length("/healthz", "gzip"), "3");
    let streamed = server.get_with("/api/v1/applications/big/sql", &[("accept-encoding", "identity")]);
    assert_eq!(streamed.header("transfer-encoding"), "chunked");
    assert!(streamed.body.len() > 600_000 && streamed.text() == server.text("/api/v1/applications/big/sql"));

    assert_eq!(server.text("/readyz"), "ok\n");
    assert_eq!(server.metric("dagback_logs"), 2);
    assert_eq!(
        server.metric(r#"dagback_requests_total{route="/api/v1/applications/{app}/sql",status="200"}"#),
        2
    );
    server.stop();
}

/// The texts are those of Spark 4.3.0.
#[test]
fn unknown_applications_and_attempts_get_sparks_words() {
    let logs = folder_of(&["app-1"]);
    let attempt = small("two").replace(r#""User":"#, r#""App Attempt ID":"2","User":"#);
    fs::write(logs.path().join("two_2"), attempt).unwrap();
    let server = serve([logs.path()]);
    for (path, expected) in [
        ("z", "unknown app: z"),
        ("z/1", "unknown app z, attempt 1"),
        ("app-1/1", "unknown app app-1, attempt 1"),
        ("z/jobs", "no such app: z"),
        ("app-1/1/jobs", "no such app: app-1/1"),
        ("two/jobs", "no such app: two"),
        ("two/3/jobs", "no such app: two/3"),
        ("app-1/nope/x", "/api/v1/applications/app-1/nope/x"),
    ] {
        let reply = server.get(&format!("/api/v1/applications/{path}"));
        assert_eq!((reply.status, reply.text().as_str()), (404, expected));
    }
    let page =
        server.get_with("/history/two/jobs/job/?id=0", &[("x-forwarded-context", "/a/history/proxy/")]);
    assert_eq!(
        (page.status, page.header("location")),
        (302, "/a/history/proxy/history/two/2/jobs/job/?id=0")
    );
    let page = server.get_with("/history/two/jobs/", &[("x-forwarded-context", "/\\example.com")]);
    assert_eq!(page.header("location"), "/history/two/2/jobs/");
}

#[test]
fn a_configured_prefix_may_be_left_on_or_taken_off() {
    let logs = folder_of(&["app-1"]);
    let server = serve([path(&logs), "--conf", "spark.ui.proxyBase=/history/"]);
    let page = server.text("/history/history/app-1/jobs/");
    assert!(page.contains("href=\"/history/history/app-1/stages/\""), "{page}");
    assert_eq!(server.text("/history/app-1/jobs/"), page);
    assert_eq!(server.text("/history/healthz"), "ok\n");
}

fn work_done(server: &Server) -> [u64; 2] {
    server.wait_until_idle();
    ["summaries", "replays"].map(|work| server.metric(&format!("dagback_{work}_total")))
}

#[test]
fn a_restart_reads_no_log_unless_the_log_or_the_pattern_or_the_format_changed() {
    let (logs, store) = (folder_of(&["app-1", "app-2", "app-3"]), TempDir::new().unwrap());
    let start = |conf: &str| serve([path(&logs), "--store", path(&store), "--conf", conf]);
    let environment = |server: &Server| server.text("/api/v1/applications/app-1/environment");
    let server = start("a=b");
    let first = environment(&server);
    assert_eq!(work_done(&server), [3, 3]);
    server.stop();

    let server = start("spark.ui.retainedStages=1");
    assert_eq!((environment(&server), work_done(&server)), (first.clone(), [0, 0]));
    assert_eq!(server.json("/api/v1/retention")["lost_dags"], 3, "the figures follow the new limit");
    drop(server);

    fs::write(logs.path().join("app-2"), small("app-4")).unwrap();
    fs::remove_file(logs.path().join("app-3")).unwrap();
    let server = start("a=b");
    assert_eq!((server.applications(), work_done(&server)), (vec!["app-4".into(), "app-1".into()], [1, 1]));
    assert_eq!(server.metric("dagback_stored_applications"), 2);
    server.stop();

    let server = start("spark.redaction.regex=spark.master");
    assert!(
        first.contains("local[2,3]") && !environment(&server).contains(r#"["spark.master","local[2,3]"]"#)
    );
    assert_eq!(work_done(&server), [2, 2]);
    server.stop();

    fs::write(store.path().join("dagback.format"), "format 0").unwrap();
    assert_eq!(work_done(&start("spark.redaction.regex=spark.master")), [2, 2]);
}

#[test]
fn damage_that_shows_in_the_middle_of_an_answer_is_repaired_within_that_answer() {
    let (logs, store) = (folder_of(&[]), TempDir::new().unwrap());
    fs::write(logs.path().join("big"), bulky("big", 40)).unwrap();
    let start = || serve([path(&logs), "--store", path(&store)]);
    let server = start();
    let clean = server.text("/api/v1/applications/big/sql");
    server.wait_until_idle();
    server.stop();

    // sled names the files of large values after their place in its log.
    let mut packs = samples::files(store.path());
    packs.retain(|pack| pack.metadata().unwrap().len() > 100_000);
    packs.sort_by_key(|pack| pack.file_name().unwrap().to_str().unwrap().parse::<u64>().unwrap());
    fs::write(&packs[3], "overwritten").unwrap();
    let server = start();
    server.text("/api/v1/applications/big/jobs");
    assert_eq!(work_done(&server), [0, 0]);
    assert!(server.text("/api/v1/applications/big/sql") == clean);
    assert_eq!(work_done(&server), [0, 1]);
}

#[test]
fn on_demand_only_what_is_opened_is_replayed() {
    let logs = folder_of(&["app-1", "app-2"]);
    let server = serve([path(&logs), "--index", "on-demand"]);
    assert_eq!((server.applications().len(), work_done(&server)), (2, [2, 0]));
    server.text("/api/v1/applications/app-2/jobs");
    assert_eq!(work_done(&server), [2, 1]);
}

#[cfg(unix)]
#[test]
fn default_stores_are_private_and_do_not_clash() {
    use std::os::unix::fs::PermissionsExt;
    let (logs, cache) = (folder_of(&["app-1"]), TempDir::new().unwrap());
    let start = || {
        Server::start_as_given(dagback().env("XDG_CACHE_HOME", cache.path()).args([
            "serve",
            path(&logs),
            "--port",
            "0",
        ]))
    };
    let (first, second) = (start(), start());
    assert_eq!([work_done(&first), work_done(&second)], [[1, 1]; 2]);
    first.stop();
    assert_eq!(work_done(&start()), [0, 0]);
    let is_private = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o077 == 0;
    assert!(samples::entries(cache.path()).iter().all(|path| is_private(path)));
}
