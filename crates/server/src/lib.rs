//! Read-only HTTP on axum.
