//! What the log directories hold, and who may see it. Plain data: `catalog` keeps it true, and
//! handlers read it through `web`.

mod access;
mod entry;

use std::sync::Arc;

pub use access::{Admins, Viewer};
pub use entry::{Attempts, Directory, Entry};

/// All of the directories at one moment.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    /// In Spark's order: by the end of the newest attempt, latest first, then those still running.
    pub applications: Vec<Arc<Attempts>>,
    /// By location.
    pub passed_over: Vec<Arc<PassedOver>>,
    pub outages: Vec<Outage>,
    pub directories: Vec<Arc<Directory>>,
    /// Set until every log has been looked at once; counts logs.
    pub first_scan: Option<Progress>,
}

/// A file or folder that gives no application.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PassedOver {
    pub location: String,
    pub reason: String,
}

/// A directory that cannot be listed. Its applications stay as they were last seen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outage {
    pub location: String,
    pub error: String,
    /// In milliseconds since 1970.
    pub since: i64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    pub done: u64,
    pub total: u64,
}
