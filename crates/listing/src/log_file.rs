//! Where an entry's log lies.

use std::io;
use std::sync::{Arc, OnceLock};

use logs::Log;
use serde::{Deserialize, Serialize};

/// A log as it was last seen. This much is known even after a restart during an outage.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LogFile {
    /// Stays the same through the rename that ends a log.
    pub key: Arc<str>,
    /// The file or folder, for people.
    pub address: Arc<str>,
    /// Changes whenever the log does.
    pub version: u64,
    /// In milliseconds since 1970.
    pub modified: i64,
    pub size: u64,
    /// Its name says that it is still being written.
    pub in_progress: bool,
    /// Spark's own history server would read it as it lies.
    pub spark_reads_it: bool,
    #[serde(skip)]
    handle: OnceLock<Handle>,
}

#[derive(Clone, Debug)]
enum Handle {
    Expanded(Log),
    /// The log, or the archive that holds it, not yet opened since the server started.
    Listed(Log),
}

impl LogFile {
    pub fn new(expanded: Log) -> Self {
        Self {
            key: expanded.key().into(),
            address: expanded.address().into(),
            version: expanded.fingerprint().0,
            modified: expanded.modified(),
            size: expanded.size(),
            in_progress: expanded.in_progress(),
            spark_reads_it: expanded.obstacles().is_empty(),
            handle: Handle::Expanded(expanded).into(),
        }
    }

    /// The address of the archive that holds it, or else its own.
    pub fn outer_address(&self) -> &str {
        self.address.split_once("!/").map_or(&self.address, |(archive, _)| archive)
    }

    /// Whether a listing has shown it since the server started.
    pub fn is_confirmed(&self) -> bool {
        self.handle.get().is_some()
    }

    /// Says that a listing found it unchanged.
    pub fn confirm(&self, listed: &Log) {
        self.handle.get_or_init(|| Handle::Listed(listed.clone()));
    }

    /// The log, ready to read.
    pub fn expanded(&self) -> Result<Log, logs::Error> {
        let address = self.address.to_string();
        match self.handle.get() {
            Some(Handle::Expanded(log)) => Ok(log.clone()),
            Some(Handle::Listed(listed)) => {
                let mut inside = listed.expand()?.logs.into_iter();
                inside.find(|log| log.key() == &*self.key).ok_or(logs::Error::Changed { address })
            }
            None => {
                let cause = io::Error::other("its directory has been out of reach since the server started");
                Err(logs::Error::Unreachable { address, cause })
            }
        }
    }
}
