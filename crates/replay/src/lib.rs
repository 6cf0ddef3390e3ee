//! Folds a log's events into an [`Application`](model::Application), forgetting nothing.
//!
//! - [`Replay`] reads a log on all cores, and can go on when the log has grown. [`replay`] does it once.
//! - [`summarize`] reads only enough of a log to list it.
//! - [`for_each_event`] hands out the decoded events, in order.
//! - [`Redactor`] hides secrets. Replay applies it before anything is stored.
//!
//! Counts follow Spark 4.3's own bookkeeping, quirks included, because its API is made of them. Damage
//! is an anomaly in the result, never an error. This crate knows nothing of sled or HTTP.

mod anomalies;
mod connect;
mod environment;
mod executors;
mod fold;
mod graphs;
mod header;
mod index_set;
mod jobs;
mod pipeline;
mod redact;
mod replay;
mod sql;
mod stages;
mod storage;
mod streaming;
mod summarize;
mod tasks;
mod texts;
mod trace;

pub use pipeline::for_each_event;
pub use redact::{DEFAULT_PATTERN, REDACTED, Redactor};
pub use replay::{Options, Replay, replay};
pub use summarize::{summarize, summarize_or};
