//! The manual is true: its examples run, and its links lead somewhere.
#![cfg(unix)]

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use xtask::in_repository;

use crate::support::{Server, run};

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(in_repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs
        .filter(|path| path.extension().is_some_and(|kind| kind == "md"))
        .chain([in_repository("README.md")]);
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// The `dagback` lines of every `sh` block and every `--help`, each once, in order.
fn examples() -> Vec<String> {
    let mut texts = Vec::new();
    for (_, page) in pages() {
        texts.extend(
            page.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap().replace("\\\n", "")),
        );
    }
    let overview = run(["--help"]).stdout;
    let commands = overview
        .split("Commands:\n")
        .nth(1)
        .unwrap()
        .lines()
        .map_while(|line| line.split_whitespace().next());
    for command in commands.filter(|&command| command != "help") {
        let help = run([command, "--help"]).stdout;
        texts.push(
            help.split_once("Examples:").unwrap_or_else(|| panic!("{command} has no examples")).1.to_owned(),
        );
    }
    texts.push(overview.split_once("Examples:").unwrap().1.to_owned());
    let mut seen = BTreeSet::new();
    let lines = texts.iter().flat_map(|text| text.lines()).map(str::trim);
    lines.filter(|line| line.starts_with("dagback ") && seen.insert(*line)).map(str::to_owned).collect()
}

#[test]
fn every_example_runs() {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(in_repository("fixtures"), folder.path().join("fixtures")).unwrap();
    let examples = examples();
    assert!(examples.len() > 30);
    for example in examples {
        let is_server = example.starts_with("dagback serve") || example.starts_with("dagback demo");
        // The shell expands quotes and patterns. A server gets the test's port and store as "$@".
        let words = example.strip_prefix("dagback").unwrap().replace("--port 18081", "");
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("exec \"$0\" {words} \"$@\""), env!("CARGO_BIN_EXE_dagback")]);
        shell.current_dir(&folder).env_remove("SPARK_HISTORY_OPTS");
        if is_server {
            assert_eq!(Server::start(&mut shell).get("/healthz").status, 200, "{example}");
            continue;
        }
        let output = shell.output().unwrap();
        let is_finding = example.contains("--fail-on-loss") && output.status.code() == Some(1);
        assert!(
            output.status.success() || is_finding,
            "{example}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
}

fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let kept = heading
            .trim_start_matches(['#', ' '])
            .chars()
            .filter(|&c| c.is_alphanumeric() || " -".contains(c));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    fs::read_to_string(page).unwrap().lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

#[test]
fn every_link_leads_somewhere() {
    let mut broken = Vec::new();
    for (path, page) in pages() {
        let links = page.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.starts_with("http")) {
            let (file, anchor) =
                link.split_once('#').map_or((link, None), |(file, anchor)| (file, Some(anchor)));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            if !target.exists()
                || anchor.is_some_and(|anchor| !anchors(&target).iter().any(|one| one == anchor))
            {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
