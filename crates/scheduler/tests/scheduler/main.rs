//! The scheduler, through its public interface.

mod division;
mod real_logs;
mod repro;
mod scheduling;
mod support;
mod workloads;
mod writer;
