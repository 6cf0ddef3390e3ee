//! What a given Spark would have kept of an application, and why. Pure functions of its retention trace.
//!
//! A [`Scenario`] names a version of Spark and its settings. Under one:
//!
//! - [`report`] says what each page shows, and which limits would lose nothing.
//! - [`why`] explains one job's or stage's DAG.
//! - A [`Charter`] gives the series that the Retention page draws.
//! - [`figures`] sums an application up for the [`Fleet`].
//!
//! [`compare`] runs a whole [`Grid`] of scenarios. The command line, the pages and the endpoints all show
//! these same values.

mod address;
mod caveats;
mod charts;
mod compare;
mod fleet;
mod grid;
mod limits;
mod report;
mod scenario;
mod simulate;
mod tables;
mod totals;
mod version;
mod why;
pub mod words;

pub use address::Address;
pub use charts::{Charter, Charts, Eviction};
pub use compare::{Compared, compare};
pub use fleet::{Coverage, Figures, Fleet, Worst, figures};
pub use grid::Grid;
pub use limits::{Limit, Limits};
pub use report::{Report, report};
pub use scenario::{Scenario, Ui};
pub use simulate::Shown;
pub use tables::{ComparisonCsv, comparison_table};
pub use totals::{Count, Totals};
pub use version::Version;
pub use why::{Cause, Diagnosis, Explanation, Subject, diagnose, why};

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    BadInput(String),
    /// The job or stage never existed.
    #[error("{0}")]
    NotFound(String),
    #[error(transparent)]
    Damaged(#[from] model::Damaged),
}
