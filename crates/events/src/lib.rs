//! Spark's event schema, read and written through one set of types.
//!
//! [`decode`] turns a line of an event log into an [`Event`], and serialising an `Event` with
//! serde_json gives the line back. Only what dagback uses, or what Spark needs in order to read a log,
//! is kept. This crate knows nothing of files, or of what came before a line.
//!
//! Fields are declared in the order in which Spark writes them, which `in_order` relies on for speed.

mod application;
mod connect;
mod decode;
mod event;
mod executor;
mod in_order;
mod metrics;
mod plan;
mod sql;
mod stage;
mod streaming;
mod task;
mod text;

pub use application::*;
pub use connect::*;
pub use decode::{Error, decode, decode_plainly, name_of, repair};
pub use event::Event;
pub use executor::*;
pub use metrics::*;
pub use plan::{MAX_PLAN_DEPTH, Operator, OperatorMetric, Plan};
pub use sql::*;
pub use stage::*;
pub use streaming::*;
pub use task::*;
pub use text::{Pairs, Properties, Text};
