//! Object stores and HDFS. Their clients are asynchronous, and run on a small runtime of their own.

mod azure;
mod gcs;
mod hdfs;
mod objects;
mod ranges;
mod s3;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io;
use std::str::FromStr;
use std::sync::{Arc, LazyLock, mpsc};

use tokio::runtime::{Builder, Runtime};

use super::Storage;
use crate::StorageSettings;

const INSTANCE_PROPERTY: &str = "spark.dagback.storage.instanceCredentials";
const INSTANCE_VARIABLE: &str = "DAGBACK_INSTANCE_CREDENTIALS";

/// The storage behind `scheme://authority`, or the rest of a sentence that says what is wrong with the
/// URL or the settings. It contacts nothing yet.
pub fn connect(
    scheme: &str,
    authority: &str,
    settings: &StorageSettings,
) -> Result<Arc<dyn Storage>, String> {
    let variables =
        std::env::vars_os().filter_map(|(key, value)| key.into_string().ok().zip(value.into_string().ok()));
    let variables = variables.filter(|(_, value)| !value.is_empty()).collect();
    connect_with(scheme, authority, &Settings { properties: settings.properties.clone(), variables })
}

fn connect_with(scheme: &str, authority: &str, settings: &Settings) -> Result<Arc<dyn Storage>, String> {
    // It fails only if a provider is already there.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds far faster than aws-lc")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let root = format!("{scheme}://{authority}");
    match scheme {
        "hdfs" | "viewfs" => Ok(Arc::new(hdfs::Hdfs::new(root, settings)?)),
        "s3" | "s3a" | "s3n" | "gs" if authority.is_empty() => Err("names no bucket".to_owned()),
        "s3" | "s3a" | "s3n" => Ok(objects::storage(root, s3::bucket(authority, settings)?)),
        "gs" => Ok(objects::storage(root, gcs::bucket(authority, settings)?)),
        "abfs" | "abfss" | "wasb" | "wasbs" => {
            Ok(objects::storage(root, azure::container(authority, settings)?))
        }
        _ => {
            Err("has an unknown scheme: use a path, or file, s3, s3a, gs, abfs[s], wasb[s] or hdfs"
                .to_owned())
        }
    }
}

#[derive(Default)]
struct Settings {
    properties: BTreeMap<String, String>,
    variables: BTreeMap<String, String>,
}

impl Settings {
    fn property(&self, key: &str) -> Option<&str> {
        self.properties.get(key).map(String::as_str).filter(|value| !value.is_empty())
    }

    fn hadoop(&self, key: &str) -> Option<&str> {
        self.property(&format!("spark.hadoop.{key}"))
    }

    fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str)
    }

    /// The variables that object_store knows for one cloud, as its keys.
    fn cloud_variables<Key: FromStr>(&self, prefix: &str) -> impl Iterator<Item = (Key, &str)> {
        let named = self.variables.iter().filter(move |(name, _)| name.starts_with(prefix));
        named.filter_map(|(name, value)| Some((name.to_ascii_lowercase().parse().ok()?, value.as_str())))
    }

    /// Given no credentials, object_store asks the machine's metadata service. Only a setting may allow that.
    fn require_instance_credentials(&self, others: &str) -> Result<(), String> {
        if is_true(self.property(INSTANCE_PROPERTY).or(self.variable(INSTANCE_VARIABLE))) {
            return Ok(());
        }
        Err(format!(
            "has no credentials: set {others}; or, to use this machine's own, set {INSTANCE_PROPERTY}=true or \
             {INSTANCE_VARIABLE}=true"
        ))
    }
}

fn is_true(value: Option<&str>) -> bool {
    value.is_some_and(|value| value.eq_ignore_ascii_case("true"))
}

fn bad_settings(error: impl Display) -> String {
    format!("has unusable settings: {}", one_line(error))
}

/// Servers answer with pages of XML and with stack traces.
fn one_line(error: impl Display) -> String {
    error.to_string().split_whitespace().collect::<Vec<_>>().join(" ").chars().take(500).collect()
}

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let runtime = Builder::new_multi_thread().worker_threads(2).thread_name("storage").enable_all().build();
    runtime.expect("the system gives two threads")
});

/// Work that has begun. Any thread may wait for it.
struct Pending<T>(mpsc::Receiver<io::Result<T>>);

fn begin<T: Send + 'static>(work: impl Future<Output = io::Result<T>> + Send + 'static) -> Pending<T> {
    let (sender, receiver) = mpsc::channel();
    // Nobody waits for a range that was read ahead in vain.
    RUNTIME.spawn(async move { sender.send(work.await).is_ok() });
    Pending(receiver)
}

impl<T> Pending<T> {
    fn wait(self) -> io::Result<T> {
        self.0.recv().map_err(|_| io::Error::other("the storage client failed"))?
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const AZURE: &str = "logs@account.dfs.core.windows.net";

    pub fn settings(pairs: &[(&str, &str)]) -> Settings {
        let owned = pairs.iter().map(|(key, value)| ((*key).to_owned(), (*value).to_owned()));
        let (properties, variables) = owned.partition(|(key, _)| key.starts_with("spark."));
        Settings { properties, variables }
    }

    /// Connecting sends no request, so this reaches no address even where it fails.
    #[test]
    fn with_no_credentials_the_error_names_the_setting_for_the_machines_own() {
        let hints = settings(&[
            ("AWS_ROLE_ARN", "role"),
            ("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "/credentials"),
            ("AZURE_CLIENT_ID", "id"),
            ("AZURE_CREDENTIAL_TYPE", "managed_identity"),
            (INSTANCE_PROPERTY, "false"),
        ]);
        for (scheme, authority) in [("s3a", "bucket"), ("gs", "bucket"), ("abfss", AZURE)] {
            let problem = connect_with(scheme, authority, &hints).err().unwrap();
            assert!(
                problem.starts_with("has no credentials") && problem.contains(INSTANCE_PROPERTY),
                "{problem}"
            );
        }
    }
}
