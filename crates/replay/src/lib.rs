//! Folds events into an application.

pub mod trace;
