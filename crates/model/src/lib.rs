//! What is known of an application.

pub mod text;
