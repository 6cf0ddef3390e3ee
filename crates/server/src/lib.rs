//! Read-only HTTP on axum.

pub mod settings;
