//! Paths and URLs, and the storage behind each.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use crate::Error;
use crate::storage::{Storage, local};

/// The Spark properties that say how to reach remote storage.
#[derive(Clone, Default)]
pub struct StorageSettings {
    properties: BTreeMap<String, String>,
}

impl StorageSettings {
    /// Takes what concerns storage from Spark properties. A later value of a key replaces an earlier one.
    pub fn from_properties<K: AsRef<str>, V: AsRef<str>>(
        properties: impl IntoIterator<Item = (K, V)>,
    ) -> StorageSettings {
        let properties = properties.into_iter().filter(|(key, _)| StorageSettings::reads(key.as_ref()));
        let owned =
            properties.map(|(key, value)| (key.as_ref().to_owned(), value.as_ref().trim().to_owned()));
        StorageSettings { properties: owned.collect() }
    }

    /// Whether a property is meant for storage.
    pub fn reads(key: &str) -> bool {
        ["spark.hadoop.fs.", "spark.hadoop.dfs.", "spark.dagback.storage."].iter().any(|p| key.starts_with(p))
    }
}

/// Shows no values, since they are credentials.
impl fmt::Debug for StorageSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.properties.keys()).finish()
    }
}

/// Where logs are: a folder of them, one file, a rolled folder or an archive. It need not exist yet.
#[derive(Clone)]
pub struct Location {
    pub(crate) storage: Arc<dyn Storage>,
    address: String,
}

impl Location {
    pub fn parse(text: &str, _settings: &StorageSettings) -> Result<Location, Error> {
        let unusable =
            |problem: &str| Error::Unusable { address: text.to_owned(), problem: problem.to_owned() };
        if let Some(rest) = text.strip_prefix("file:") {
            let path = rest.strip_prefix("//localhost").or(rest.strip_prefix("//")).unwrap_or(rest);
            // Hadoop takes these URLs literally, and other programs escape them.
            let decoded = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
            return Location::local(Path::new(if Path::new(path).exists() { path } else { &decoded }));
        }
        match text.split_once("://") {
            Some((scheme, _)) if scheme.chars().all(|c| c.is_ascii_alphanumeric()) => {
                Err(unusable("is on storage that this build does not read: copy the logs to a local folder"))
            }
            _ => Location::local(Path::new(text)),
        }
    }

    pub fn local(path: &Path) -> Result<Location, Error> {
        let absolute = std::path::absolute(path)
            .map_err(|_| Error::NotFound { address: format!("the path \"{}\"", path.display()) })?;
        let address = local::address_of(absolute.components().as_path());
        Ok(Location { storage: Arc::new(local::Disk), address })
    }

    /// The absolute path or the URL, with no slash at its end.
    pub fn address(&self) -> &str {
        &self.address
    }

    pub fn is_local(&self) -> bool {
        !self.address.contains("://")
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.address)
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
