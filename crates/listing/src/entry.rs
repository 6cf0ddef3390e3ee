//! Logs as attempts of applications.

use std::sync::Arc;

use model::Summary;
use retention::Figures;

use crate::LogFile;

/// A place that was given to the server.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Directory {
    /// From `spark.history.fs.logDirectory.names`; otherwise the location, as in Spark.
    pub name: String,
    /// A URI, such as `file:///var/log/spark`.
    pub location: String,
}

/// One log, which is one attempt of an application.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Names the log in the catalog and the store.
    pub key: u64,
    /// The application's id in addresses. It is `summary.id`, unless this [is a copy](Self::is_copy).
    pub id: String,
    /// Its `totals` are there once the log has been indexed.
    pub summary: Summary,
    pub directory: Arc<Directory>,
    pub log: LogFile,
    /// What Spark would lose under the server's retention settings, once the log has been indexed.
    pub figures: Option<Figures>,
    /// Whether the totals and figures are of the log as it is now. Those of a growing log lag behind.
    pub is_indexed: bool,
}

impl Entry {
    /// Whether another log has the same application id and attempt, and is the one that Spark would
    /// show. This one then has an id of its own, such as `app-1~5f3a9c`.
    pub fn is_copy(&self) -> bool {
        self.id != self.summary.id
    }
}

/// Attempts of one application.
#[derive(Clone, Debug)]
pub struct Attempts {
    /// Spark names an application after the attempt whose log is oldest.
    pub name: String,
    /// Newest first, and never empty.
    pub entries: Vec<Arc<Entry>>,
}

impl Attempts {
    pub fn id(&self) -> &str {
        &self.newest().id
    }

    pub fn newest(&self) -> &Arc<Entry> {
        &self.entries[0]
    }

    /// Those that `keep` accepts, if any.
    pub fn filter(self: &Arc<Self>, keep: impl Fn(&Entry) -> bool) -> Option<Arc<Self>> {
        if self.entries.iter().all(|entry| keep(entry)) {
            return Some(self.clone());
        }
        let entries: Vec<_> = self.entries.iter().filter(|entry| keep(entry)).cloned().collect();
        // The name may have come from an attempt that is now hidden.
        Some(Arc::new(Self { name: entries.last()?.summary.name.clone(), entries }))
    }
}
