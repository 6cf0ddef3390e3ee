//! Tests that need outside programs. Run them with `cargo xtask outside`.

mod browser;
mod clients;
mod download;
#[path = "../cli/files.rs"]
#[allow(dead_code, reason = "shared with the other test binary")]
mod files;
mod live_spark;
#[cfg(feature = "remote")]
mod object_stores;
mod proxy;
mod retention_on_spark;
mod scheduler_on_spark;
#[path = "../cli/support.rs"]
#[allow(dead_code, reason = "shared with the other test binary")]
mod support;
