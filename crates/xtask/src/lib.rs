//! Chores that need outside programs, as a library for the outside tests and as `cargo xtask`.
//!
//! - [`tools`] finds or installs a program.
//! - [`spark`] runs real Apache Spark, the reference for what dagback must answer.
//! - [`survivors`] records which DAGs a real history server keeps.
//! - [`answers`] records its REST answers.
//! - [`bench`] times dagback beside it.
//! - [`process`] and [`net`] start servers on loopback and talk to them.
//! - [`served`] runs `dagback serve` and asks it questions; [`soak`] mistreats it, with logs from [`samples`].

pub mod answers;
pub mod bench;
pub mod browser;
pub mod net;
pub mod nginx;
pub mod outside;
pub mod process;
pub mod samples;
pub mod served;
pub mod soak;
pub mod spark;
pub mod stores;
pub mod survivors;
pub mod tools;

use std::path::{Path, PathBuf};

/// A path inside the repository, whatever the working directory.
pub fn in_repository(path: &str) -> PathBuf {
    let crate_folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    crate_folder.ancestors().nth(2).expect("the crate is in crates/").join(path)
}
