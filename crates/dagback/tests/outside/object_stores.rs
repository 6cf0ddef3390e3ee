//! One suite for every kind of storage, against real servers on loopback.

use std::fs;
use std::process::Command;

use serde_json::Value;
use xtask::nginx::Nginx;
use xtask::served::eventually;
use xtask::stores::{AZURE_SAS, S3_ACCESS_KEY, S3_SECRET_KEY, Store};

use crate::files::{FIGURE, FIGURE_ID, text_of, zip};
use crate::support::{Server, dagback, fixture};

/// Has no credentials and no proxy but the store's own.
fn dagback_on(store: &Store) -> Command {
    let mut command = dagback();
    command.env_clear().envs(store.variables.iter().map(|(name, value)| (name, value)));
    command
}

fn serve(mut command: Command, url: &str, flags: &[&str]) -> Server {
    Server::start(
        command.args(["serve", url, "--conf", "spark.history.fs.update.interval=200ms"]).args(flags),
    )
}

/// The exit status and the report, with addresses that start at the store's folder.
fn check(command: &mut Command, folder: &str, name: &str) -> (i32, Value) {
    let output = command.args(["check", "--json", &format!("{folder}{name}")]).output().unwrap();
    let report = String::from_utf8(output.stdout).unwrap().replace(folder.trim_start_matches("file://"), "");
    (output.status.code().unwrap(), serde_json::from_str(&report).unwrap())
}

/// A log in progress, one of several ranges and blocks, a rolled one, a zip, and what is no log.
fn files() -> Vec<(String, Vec<u8>)> {
    let figure = text_of(FIGURE).into_bytes();
    let mut files = Vec::from(
        [
            ("figure.inprogress", figure[..figure.len() - 100].to_vec()),
            ("figure.lz4", fs::read(fixture("layouts/figure.lz4")).unwrap()),
            ("team/mixed", text_of("logs/mixed-2.2.3.zstd").into_bytes()),
            ("team/download.zip", zip(&[("deep", text_of("logs/deep-3.5.10.zstd").as_bytes())])),
            ("notes.txt", b"hello".to_vec()),
            ("empty", Vec::new()),
        ]
        .map(|(name, bytes)| (name.to_owned(), bytes)),
    );
    let rolled = fs::read_dir(fixture("layouts/compacted")).unwrap().next().unwrap().unwrap();
    for file in fs::read_dir(rolled.path()).unwrap().map(Result::unwrap) {
        let name = format!("{}/{}", rolled.file_name().display(), file.file_name().display());
        files.push((name, fs::read(file.path()).unwrap()));
    }
    files
}

fn suite(mut store: Store) {
    store.put(&files()).unwrap();
    let (status, report) = check(&mut dagback_on(&store), &store.url, "/");
    let logs = report["logs"].as_array().unwrap().iter();
    let logs = Vec::from_iter(logs.map(|log| format!("{} {}", log["log"].as_str().unwrap(), log["events"])));
    let passed_over =
        report["passedOver"].as_array().unwrap().iter().map(|file| file["file"].as_str().unwrap());
    let expected =
        ["/figure.inprogress 32", "/figure.lz4 35", "/team/download.zip!/deep 15", "/team/mixed 2832"];
    assert_eq!((status, &logs[1..]), (1, &expected.map(String::from)[..]), "{report:#}");
    assert_eq!(report["logs"][0]["anomalies"][0]["kind"], "compacted");
    assert_eq!(Vec::from_iter(passed_over), ["/empty", "/notes.txt"]);
    assert_eq!(check(&mut dagback_on(&store), &store.url, "/figure.lz4").1["logs"][0], report["logs"][2]);
    assert_eq!(check(&mut dagback_on(&store), &store.url, "/figure.l").0, 2);

    let server = serve(dagback_on(&store), &store.url, &["--index", "on-demand"]);
    let job = || server.get(&format!("/api/v1/applications/{FIGURE_ID}/jobs/0")).text();
    assert!(job().contains("RUNNING"), "{}", job());
    store.put(&[("figure", text_of(FIGURE))]).unwrap();
    store.delete("figure.inprogress").unwrap();
    eventually("the log has ended", || {
        (job().contains("SUCCEEDED") && server.metric("dagback_logs") == 5).then_some(())
    });
    store.delete("figure.lz4").unwrap();
    eventually("the deleted log is gone", || (server.applications().len() == 4).then_some(()));

    let before = job();
    store.stop().unwrap();
    eventually("the outage shows", || (server.metric("dagback_outages") == 1).then_some(()));
    assert!(server.json("/api/v1/anomalies?limit=0")["outages"][0]["error"].is_string());
    assert_eq!((server.applications().len(), job()), (4, before));
}

#[test]
fn local_disk() {
    suite(Store::disk().unwrap());
}

#[test]
fn s3() {
    let store = Store::s3().unwrap();
    let (status, report) = check(dagback_on(&store).env("AWS_SECRET_ACCESS_KEY", "wrong"), &store.url, "");
    assert!(
        status == 2 && report["errors"][0].as_str().unwrap().ends_with("(SignatureDoesNotMatch)"),
        "{report}"
    );
    suite(store);
}

#[test]
fn gcs_on_a_stand_in() {
    suite(Store::gcs().unwrap());
}

#[test]
fn azure() {
    let store = Store::azurite().unwrap();
    store.put(&[("figure.lz4", fs::read(fixture("layouts/figure.lz4")).unwrap())]).unwrap();
    let mut with_signature = dagback_on(&store);
    with_signature.env_remove("AZURE_STORAGE_ACCOUNT_KEY").env("AZURE_STORAGE_SAS_TOKEN", AZURE_SAS);
    assert_eq!(check(&mut with_signature, &store.url.replace("abfs", "wasbs"), "").0, 0);
    suite(store);
}

#[test]
fn hdfs() {
    suite(Store::hdfs().unwrap());
}

#[test]
fn a_rescan_of_unchanged_logs_on_s3_only_lists() {
    // Enough for a second page. DAGBACK_RESCAN_LOGS=10000 tries it at scale.
    let count = std::env::var("DAGBACK_RESCAN_LOGS").map_or(1200, |count| count.parse::<usize>().unwrap());
    let log = |index| {
        let start = format!(r#""App Name":"a","App ID":"app-{index}","Timestamp":1,"User":"u""#);
        (format!("app-{index}"), format!("{{\"Event\":\"SparkListenerApplicationStart\",{start}}}\n"))
    };
    let store = Store::s3().unwrap();
    store.put(&Vec::from_iter((0..count).map(log))).unwrap();
    let relay = format!("proxy_pass http://127.0.0.1:{}; proxy_set_header Host $http_host;", store.port);
    let counter = Nginx::start(&format!("server {{ listen 80; location / {{ {relay} }} }}")).unwrap();
    let settings =
        [("endpoint", &*counter.url), ("access.key", S3_ACCESS_KEY), ("secret.key", S3_SECRET_KEY)];
    let options = settings.map(|(key, value)| format!("-Dspark.hadoop.fs.s3a.{key}={value}")).join(" ");
    let mut command = dagback();
    command.env_clear().env("SPARK_HISTORY_OPTS", options);
    let server = serve(command, &store.url, &["--index", "on-demand"]);

    let is_listing = |request: &String| request.starts_with("GET /logs?") && request.contains("list-type=2");
    eventually("all are listed", || (server.metric("dagback_logs") == count as u64).then_some(()));
    let scans = server.metric("dagback_scans_total");
    eventually("three more scans", || (server.metric("dagback_scans_total") >= scans + 3).then_some(()));
    let requests = counter.requests().unwrap();
    // Each log was fetched once, for its format, its head and its tail together.
    assert_eq!(requests.iter().filter(|request| !is_listing(request)).count(), count);
    // A scan begins by asking for one key, to learn that the location is a folder.
    let last_whole_scan =
        requests.rsplit(|request| request.split(['?', '&']).any(|pair| pair == "max-keys=1")).nth(1).unwrap();
    assert!(last_whole_scan.iter().all(is_listing));
    assert_eq!(last_whole_scan.len(), count.div_ceil(1000));
}
