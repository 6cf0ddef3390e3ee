//! Paths and URLs, and the storage behind each.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use crate::Error;
use crate::storage::{self, Storage, local};

/// The Spark properties that say how to reach remote storage.
#[derive(Clone, Default)]
pub struct StorageSettings {
    pub(crate) properties: BTreeMap<String, String>,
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
        ["spark.hadoop.", "spark.history.kerberos.", "spark.dagback.storage."]
            .iter()
            .any(|start| key.starts_with(start))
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
    pub fn parse(text: &str, settings: &StorageSettings) -> Result<Location, Error> {
        if let Some(rest) = text.strip_prefix("file:") {
            let path = rest.strip_prefix("//localhost").or(rest.strip_prefix("//")).unwrap_or(rest);
            // Hadoop takes these URLs literally, and other programs escape them.
            let decoded = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
            return Location::local(Path::new(if Path::new(path).exists() { path } else { &decoded }));
        }
        match text.split_once(":/") {
            // One letter is a Windows drive.
            Some((scheme, rest)) if scheme.len() > 1 && scheme.chars().all(|c| c.is_ascii_alphanumeric()) => {
                let (authority, path) = match rest.strip_prefix('/') {
                    Some(rest) => rest.split_once('/').unwrap_or((rest, "")),
                    None => ("", rest),
                };
                Location::remote(&scheme.to_ascii_lowercase(), authority, path, settings)
            }
            _ => Location::local(Path::new(text)),
        }
    }

    fn remote(
        scheme: &str,
        authority: &str,
        path: &str,
        settings: &StorageSettings,
    ) -> Result<Location, Error> {
        // An address is shown on pages, so one that holds a password is neither used nor repeated.
        if authority.split_once('@').is_some_and(|(user, _)| user.contains(':')) || path.contains("sig=") {
            let problem = "URL holds credentials: give them in the environment or as settings".to_owned();
            return Err(Error::Unusable { address: format!("the {scheme}"), problem });
        }
        let names = path.split('/').filter(|name| !name.is_empty());
        let address = names.fold(format!("{scheme}://{authority}"), |address, name| address + "/" + name);
        match storage::connect(scheme, authority, settings) {
            Ok(storage) => Ok(Location { storage, address }),
            Err(problem) => Err(Error::Unusable { address, problem }),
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
        is_local(&self.address)
    }
}

pub fn is_local(address: &str) -> bool {
    !address.contains("://")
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
