//! Short forms of `cargo xtask soak`.
#![cfg(target_os = "linux")]

use std::path::Path;
use std::time::Duration;

use tempfile::TempDir;
use xtask::soak::{Soak, disk_budget};

const BINARY: &str = env!("CARGO_BIN_EXE_dagback");

#[test]
fn answers_survive_kills_damage_failing_writes_and_a_crowd() {
    let mut soak = Soak::new(Path::new(BINARY), TempDir::new().unwrap(), 2, 1);
    soak.kills(5);
    soak.overwritten_bytes(2);
    soak.file_size_limit();
    soak.clients(16, Duration::from_secs(1), 1 << 20);
}

#[test]
fn the_store_stays_within_its_budget() {
    disk_budget(Path::new(BINARY), 600_000);
}
