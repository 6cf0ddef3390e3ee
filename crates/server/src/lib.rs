//! Read-only HTTP on axum. It knows nothing of parsing, of sled, or of what a page looks like.
//!
//! A request is matched to one of the [`routes`], its user is identified and checked, its application
//! is opened through the catalog, and its handler runs on a blocking thread.

mod answer;
mod http;
mod identity;
mod metrics;
mod routes;
pub mod settings;
mod start;
mod store_folder;
mod transport;

pub use routes::routes;
pub use start::serve;
