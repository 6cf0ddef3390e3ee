//! What the log directories hold, and who may see it. Plain data: `catalog` keeps it true, and
//! handlers read it through `web`.

mod access;
mod entry;
mod log_file;

use std::sync::Arc;

pub use access::{Admins, Viewer};
pub use entry::{Attempts, Directory, Entry};
pub use log_file::LogFile;
use serde::{Deserialize, Serialize};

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
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PassedOver {
    pub location: String,
    /// The rest of a sentence that begins with the location, such as "is empty".
    pub reason: String,
    /// The reason's name for programs.
    pub slug: String,
    /// Whether a log may have been lost here, as opposed to something else lying beside the logs.
    pub is_fault: bool,
}

impl From<&logs::PassedOver> for PassedOver {
    fn from(logs::PassedOver { address, reason }: &logs::PassedOver) -> Self {
        let slug = reason.slug().to_owned();
        Self { location: address.clone(), reason: reason.to_string(), slug, is_fault: reason.is_fault() }
    }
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
