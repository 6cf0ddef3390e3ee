//! HDFS, over its own protocol, with no Java.

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use hdfs_native::client::FileStatus;
use hdfs_native::{Client, ClientBuilder, HdfsError};

use super::ranges::{Ranged, Recent};
use super::{RUNTIME, Settings, bad_settings, begin, is_true, one_line};
use crate::storage::{Blob, Entry, Found, Storage, Tree, split};
use crate::{PassedOver, Reason, limits};

const TIMEOUT: Duration = Duration::from_secs(60);
const RETRY_DELAYS: [Duration; 2] = [Duration::from_millis(200), Duration::from_secs(1)];
/// Hadoop's defaults keep trying the name nodes for minutes, during which an outage would not show.
const FAILOVER: [(&str, &str); 2] =
    [("dfs.client.failover.max.attempts", "3"), ("dfs.client.failover.sleep.base.millis", "50")];
/// Each rolled log is a folder, and each folder is a request.
const LISTINGS_AT_ONCE: usize = 16;

pub struct Hdfs {
    /// The scheme and the name node or name service, which may be left to `fs.defaultFS`.
    root: String,
    client: Client,
    recent: Arc<Recent>,
}

impl Hdfs {
    pub fn new(root: String, settings: &Settings) -> Result<Hdfs, String> {
        let properties = settings.properties.iter();
        let hadoop = properties.filter_map(|(key, value)| Some((key.strip_prefix("spark.hadoop.")?, value)));
        let hadoop = FAILOVER.into_iter().chain(hadoop.map(|(key, value)| (key, value.as_str())));
        let mut builder = ClientBuilder::new().with_url(format!("{root}/")).with_config(hadoop);
        let kerberos = |key: &str| settings.property(&format!("spark.history.kerberos.{key}"));
        if is_true(kerberos("enabled"))
            && let Some((principal, keytab)) = kerberos("principal").zip(kerberos("keytab"))
        {
            builder = builder.with_kerberos_principal(principal).with_kerberos_keytab(keytab);
        }
        let client = builder.with_io_runtime(RUNTIME.handle().clone()).build().map_err(bad_settings)?;
        Ok(Hdfs { root, client, recent: Arc::default() })
    }

    fn path(&self, address: &str) -> String {
        format!("/{}", address[self.root.len()..].trim_start_matches('/'))
    }

    fn entry(&self, status: &FileStatus) -> Entry {
        let address = format!("{}{}", self.root, status.path).into();
        Entry { address, size: status.length as u64, modified: status.modification_time as i64, version: 0 }
    }

    fn list_each(&self, paths: Vec<String>) -> io::Result<Vec<(String, io::Result<Vec<FileStatus>>)>> {
        let client = self.client.clone();
        let listings = stream::iter(paths).map(move |path| {
            let client = client.clone();
            async move {
                let listing = with_retries(|| client.list_status(&path, false)).await;
                (path, listing)
            }
        });
        begin(async move {
            let (mut listings, mut done) = (listings.buffer_unordered(LISTINGS_AT_ONCE), Vec::new());
            while let Some((path, listing)) = listings.next().await {
                match listing {
                    // In an outage, each of the other folders would fail as slowly.
                    Err(error) if error.kind() == io::ErrorKind::Other => return Err(error),
                    listing => done.push((path, listing)),
                }
            }
            Ok(done)
        })
        .wait()
    }
}

impl Storage for Hdfs {
    fn stat(&self, address: &str) -> io::Result<Option<Found>> {
        let (client, path) = (self.client.clone(), self.path(address));
        match begin(async move { with_retries(|| client.get_file_info(&path)).await }).wait() {
            Ok(status) if status.isdir => Ok(Some(Found::Folder)),
            Ok(status) => Ok(Some(Found::File(Entry { address: address.into(), ..self.entry(&status) }))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn list(&self, folder: &str) -> io::Result<Tree> {
        let mut tree = Tree::default();
        let mut pass_over = |path: &str, reason| {
            tree.passed_over.push(PassedOver { address: format!("{}{path}", self.root), reason });
        };
        let (mut level, mut depth) = (vec![self.path(folder)], 0);
        while !level.is_empty() {
            for (path, listing) in self.list_each(std::mem::take(&mut level))? {
                let statuses = match listing {
                    Ok(statuses) => statuses,
                    Err(error) if depth == 0 => return Err(error),
                    Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                    Err(error) => {
                        pass_over(&path, Reason::Unreachable(error.to_string()));
                        continue;
                    }
                };
                for status in statuses {
                    if !status.isdir {
                        tree.files.push(self.entry(&status));
                    } else if split(&status.path).1.starts_with('.') {
                        pass_over(&status.path, Reason::Hidden);
                    } else if depth == limits::FOLDER_DEPTH {
                        pass_over(&status.path, Reason::TooDeep);
                    } else {
                        level.push(status.path);
                    }
                }
            }
            depth += 1;
        }
        Ok(tree)
    }

    fn open(&self, file: &Entry) -> io::Result<Box<dyn Blob>> {
        let (client, path) = (self.client.clone(), self.path(&file.address));
        let fetch = move |range: Range<u64>| {
            let (client, path) = (client.clone(), path.clone());
            begin(async move { with_retries(|| read_range(&client, &path, range.clone())).await })
        };
        Ok(Box::new(Ranged::new(file, &self.recent, fetch)))
    }
}

async fn read_range(client: &Client, path: &str, range: Range<u64>) -> hdfs_native::Result<Bytes> {
    let reader = client.read(path).await?;
    // The library panics past the end, and the file may have been replaced by a shorter one.
    let [start, end] = [range.start, range.end].map(|offset| reader.file_length().min(offset as usize));
    reader.read_range(start, end - start).await
}

async fn with_retries<T, Attempt: Future<Output = hdfs_native::Result<T>>>(
    attempt: impl Fn() -> Attempt,
) -> io::Result<T> {
    let mut delays = RETRY_DELAYS.into_iter();
    loop {
        let result = tokio::time::timeout(TIMEOUT, attempt()).await;
        let result = result.map_err(|_| io::Error::other("HDFS does not answer"))?.map_err(failure);
        match (&result, delays.next()) {
            (Err(error), Some(delay)) if error.kind() == io::ErrorKind::Other => {
                tokio::time::sleep(delay).await
            }
            _ => return result,
        }
    }
}

fn failure(error: HdfsError) -> io::Error {
    let (kind, message) = match error {
        HdfsError::FileNotFound(message) => (io::ErrorKind::NotFound, message),
        HdfsError::PermissionDenied(message) => (io::ErrorKind::PermissionDenied, message),
        HdfsError::IOError(error) => (io::ErrorKind::Other, error.to_string()),
        HdfsError::RPCError(class, message) | HdfsError::FatalRPCError(class, message) => {
            (io::ErrorKind::Other, format!("{class}: {message}"))
        }
        other => (io::ErrorKind::Other, format!("{other:?}")),
    };
    io::Error::new(kind, one_line(message.lines().next().unwrap_or_default()))
}
