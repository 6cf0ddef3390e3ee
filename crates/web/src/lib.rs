//! What a page or an endpoint is given, and what it gives back.
//!
//! A handler is a plain blocking function in a table of [`Route`]s. The `server` crate finds the
//! application, checks access and speaks HTTP; `pages` and `rest` know none of that.

mod error;
mod query;
mod reply;
mod request;
mod retention;
mod route;
mod scope;

pub use error::{Error, Result};
pub use listing::{Attempts, Directory, Entry, LogFile, Outage, PassedOver, Progress, Snapshot};
pub use query::Query;
pub use reply::{Body, Reply, Writer};
pub use request::{Request, Site, encode};
pub use route::{Handler, Route};
pub use scope::{Listing, Opened};
