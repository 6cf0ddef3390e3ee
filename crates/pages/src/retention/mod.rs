//! What Spark's own UI would have kept, and why. The figures and sentences are the `retention` crate's.

pub mod compare;
pub mod fleet;
mod form;
mod plots;
pub mod scenarios;
pub mod why;
