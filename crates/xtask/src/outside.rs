//! Runs the tests that need outside programs.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::spark::Spark;
use crate::{in_repository, stores, tools};

/// Each test also asks for its own programs. Asking here first names what is missing before any test runs.
type Need = (&'static str, fn() -> Result<()>);

/// A module of crates/dagback/tests/outside, and what it needs.
const NEEDS: &[Need] = &[
    ("browser", || tools::debian("chromium", "chromium").map(drop)),
    ("browser", || tools::debian("chromedriver", "chromium-driver").map(drop)),
    ("clients", || Spark::fetch("4.3.0").and(rest_clients()).map(drop)),
    ("download", || Spark::fetch("4.3.0").map(drop)),
    ("live_spark", || Spark::fetch("4.3.0").map(drop)),
    ("object_stores", || stores::install_seaweedfs().and(stores::install_azurite()).map(drop)),
    ("object_stores", || stores::install_hadoop().and(tools::debian("nginx", "nginx")).map(drop)),
    ("proxy", || tools::debian("nginx", "nginx").map(drop)),
    ("retention_on_spark", || Spark::fetch("4.3.0").map(drop)),
    ("scheduler_on_spark", || {
        ["2.2.3", "3.5.10", "4.3.0"].into_iter().try_for_each(|version| Spark::fetch(version).map(drop))
    }),
];

/// Installs what the tests that match `filter` need, and runs them.
pub fn run(filter: Option<&str>) -> Result<()> {
    let module = filter.and_then(|filter| filter.split("::").next()).unwrap_or_default();
    let missing: Vec<String> = (NEEDS.iter().filter(|(name, _)| name.contains(module)))
        .filter_map(|(name, install)| install().err().map(|error| format!("{name}: {error:#}")))
        .collect();
    ensure!(missing.is_empty(), "{}", missing.join("\n"));
    let status = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
        .args(["test", "--package", "dagback", "--test", "outside"])
        .args(filter)
        .current_dir(in_repository(""))
        .status()?;
    ensure!(status.success(), "the outside tests failed");
    Ok(())
}

/// The folder that holds `spark-history-cli` and `spark-mcp`.
pub fn rest_clients() -> Result<PathBuf> {
    let packages = ["spark-history-cli==1.5.0", "mcp-apache-spark-history-server==1.0.2"];
    Ok(tools::pypi("spark-clients", &tools::python(12)?, &packages)?.join("bin"))
}
