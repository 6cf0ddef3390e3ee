//! Divides RDD lineage into stages as Spark does, runs jobs on a simulated clock, and writes event logs.
//!
//! - [`divide`] cuts a [`Lineage`] into stages.
//! - [`parse_workload`] reads a workload file into a [`Program`], and [`simulate`] runs that.
//! - [`LogWriter`] writes events as a log that Spark's history server accepts.
//! - [`Repro`] reduces a real log's events to those that decide which DAGs Spark keeps.
//!
//! It knows nothing of replay or HTTP.
//!
//! ```
//! use scheduler::{LogOptions, LogWriter, parse_workload, simulate};
//!
//! let program = parse_workload("program = 'parallelize(4).reduceByKey().count()'", "tiny.toml")?;
//! let (folder, seed) = (tempfile::tempdir()?, 7);
//! let mut log = LogWriter::create(folder.path(), &program.application_id(seed), LogOptions::default())?;
//! let summary = simulate(program, seed, &mut |event| log.write(event))?;
//! let path = log.close()?;
//! assert_eq!((summary.stages, summary.tasks, path.is_file()), (2, 8, true));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod divide;
mod lineage;
mod program;
mod repro;
mod simulation;
mod workload;
mod writer;

pub use divide::{Stage, StageId, divide};
pub use lineage::{Dependency, Fault, Lineage, Origin, Rdd, RddId, Shuffle, ShuffleId, Work};
pub use program::{Action, Cluster, Program, Step, Storage};
pub use repro::Repro;
pub use simulation::{Summary, simulate};
pub use workload::{Mistake, parse_workload};
pub use writer::{LogOptions, LogWriter};

/// When every log made here starts: 2025-01-01T00:00:00Z, in milliseconds.
const START: i64 = 1_735_689_600_000;
