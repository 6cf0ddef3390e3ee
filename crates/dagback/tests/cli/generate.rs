//! `generate`, `demo` and `repro`.

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Server, dagback, fixture, run};

fn path_in(folder: &TempDir, name: &str) -> String {
    folder.path().join(name).into_os_string().into_string().unwrap()
}

#[test]
fn the_iterative_workload_loses_the_dags_that_real_spark_lost() {
    let folder = TempDir::new().unwrap();
    let out = path_in(&folder, "new/folder");
    let said = run(["generate", "fixtures/workloads/iterative.toml", "--out", &out, "--zstd"]).stdout;
    assert!(said.contains("stages  7,380 (240 run, 7,140 skipped)"), "{said}");

    let shown: Value = serde_json::from_str(&run(["retention", &out, "--json"]).stdout).unwrap();
    let recorded = fs::read(fixture("survivors/iterative-2.2.3_on-4.3.0.json")).unwrap();
    let recorded: Value = serde_json::from_slice(&recorded).unwrap();
    assert_eq!((&shown["jobs"], &shown["stages"]), (&recorded["jobs"], &recorded["stages"]));
}

#[test]
fn each_seed_has_one_log() {
    let folder = TempDir::new().unwrap();
    for seed in ["1", "2", "1"] {
        let words = ["generate", "fixtures/workloads/figure.toml", "--rolling", "--seed", seed, "--out"];
        assert_eq!(run(words.into_iter().chain([&*path_in(&folder, "")])).status, 0);
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn a_mistake_is_one_line_and_no_log() {
    let folder = TempDir::new().unwrap();
    let (workload, out) = (path_in(&folder, "w.toml"), path_in(&folder, "out"));
    fs::write(&workload, "program = '''\nparallelize(2).count()\nparallelize(2).cuont()\n'''").unwrap();
    let output = run(["generate", &workload, "--out", &out]);
    let cause = "line 3: RDDs have no operation `cuont`; did you mean `count`?";
    assert_eq!((output.status, output.stderr), (2, format!("dagback: {workload}: {cause}\n")));
    assert!(!fs::exists(out).unwrap());
}

#[test]
fn the_workload_in_the_manual_runs() {
    let manual = fs::read_to_string(xtask::in_repository("docs/workloads.md")).unwrap();
    let example = manual.split("```toml").nth(1).unwrap().split("```").next().unwrap();
    let folder = TempDir::new().unwrap();
    fs::write(path_in(&folder, "orders.toml"), example).unwrap();
    let output = run(["generate", &path_in(&folder, "orders.toml"), "--out", &path_in(&folder, "")]);
    assert!(output.stdout.contains("jobs    10 (0 failed)"), "{}", output.stderr);
}

#[test]
fn demo_serves_three_simulated_applications_from_anywhere_and_tidies_up() {
    let folder = TempDir::new().unwrap();
    let server = Server::start(dagback().arg("demo").current_dir(&folder).env("TMPDIR", folder.path()));
    let applications = server.applications();
    assert_eq!(applications.len(), 3);
    let figure = applications.iter().find(|path| path.contains("figure")).unwrap();
    assert!(server.text(&format!("/history/{figure}/jobs/job/?id=0")).to_lowercase().contains("simulated"));
    server.stop();
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn repro_replaces_a_repro_but_never_a_log() {
    let folder = TempDir::new().unwrap();
    let (log, repro) = (path_in(&folder, "log"), path_in(&folder, "repro"));
    fs::copy(fixture("logs/figure-4.3.0.zstd"), &log).unwrap();
    assert_eq!([(); 2].map(|()| run(["repro", &log, "-o", &repro]).status), [0, 0]);

    let refused = run(["repro", &log, "-o", &log]);
    assert!(refused.status == 2 && refused.stderr.contains("is an event log"), "{}", refused.stderr);
    assert_eq!(fs::read(log).unwrap(), fs::read(fixture("logs/figure-4.3.0.zstd")).unwrap());
}
