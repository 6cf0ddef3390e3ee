//! Any object store as folders and files.

use std::collections::HashSet;
use std::error::Error;
use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::TryStreamExt;
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::path::Path;
use object_store::{ClientOptions, ObjectMeta, ObjectStore, ObjectStoreExt, RetryConfig};
use twox_hash::XxHash3_64;

use super::ranges::{Ranged, Recent};
use super::{Pending, begin, one_line};
use crate::storage::{Blob, Entry, Found, Storage, Tree, split};

/// The library's own timeout covers a whole request, which a large range on a slow link may need.
pub fn client_options() -> ClientOptions {
    ClientOptions::new().with_timeout_disabled().with_read_timeout(Duration::from_secs(30))
}

/// Few, because the next listing tries again, and an outage should show.
pub fn retries() -> RetryConfig {
    RetryConfig { max_retries: 4, retry_timeout: Duration::from_secs(40), ..RetryConfig::default() }
}

/// The library would report these only at the first request, as "builder error".
pub fn check_endpoint(
    endpoint: Option<&str>,
    allows_http: Option<String>,
    variable: &str,
) -> Result<(), String> {
    let is_allowed =
        allows_http.is_some_and(|value| ["true", "1", "yes", "on"].contains(&&*value.to_lowercase()));
    match endpoint.map(|endpoint| endpoint.split_once("://").map_or("", |(scheme, _)| scheme)) {
        None | Some("https") => Ok(()),
        Some("http") if is_allowed => Ok(()),
        Some("http") => {
            Err(format!("has an endpoint that is not encrypted: set {variable}=true to allow that"))
        }
        Some(_) => Err("has an endpoint that is no URL: begin it with https://".to_owned()),
    }
}

trait Bucket: ObjectStore + PaginatedListStore {}

impl<T: ObjectStore + PaginatedListStore> Bucket for T {}

pub fn storage(root: String, bucket: impl ObjectStore + PaginatedListStore) -> Arc<dyn Storage> {
    Arc::new(Objects { root, bucket: Arc::new(bucket), recent: Arc::default() })
}

struct Objects {
    /// The scheme and the bucket.
    root: String,
    bucket: Arc<dyn Bucket>,
    recent: Arc<Recent>,
}

impl Objects {
    fn path(&self, address: &str) -> io::Result<Path> {
        Path::parse(&address[self.root.len()..]).map_err(io::Error::other)
    }
}

impl Storage for Objects {
    fn stat(&self, address: &str) -> io::Result<Option<Found>> {
        let (bucket, path, root) = (Arc::clone(&self.bucket), self.path(address)?, self.root.clone());
        begin(async move {
            // Asking for a folder first keeps a scan to listing requests.
            let prefix = (!path.as_ref().is_empty()).then(|| format!("{path}/"));
            let options = PaginatedListOptions { max_keys: Some(1), ..PaginatedListOptions::default() };
            let page = bucket.list_paginated(prefix.as_deref(), options).await.map_err(failure)?;
            if prefix.is_none() || !page.result.objects.is_empty() || page.page_token.is_some() {
                return Ok(Some(Found::Folder));
            }
            match bucket.head(&path).await {
                Ok(object) if object.size > 0 => Ok(Some(Found::File(entry(&root, object)))),
                // A bucket has no empty folders, so this may be one whose last log was deleted.
                Ok(_) | Err(object_store::Error::NotFound { .. }) => Ok(Some(Found::Folder)),
                Err(error) => Err(failure(error)),
            }
        })
        .wait()
    }

    fn list(&self, folder: &str) -> io::Result<Tree> {
        let root = self.root.clone();
        let objects = self.bucket.list(Some(&self.path(folder)?)).map_ok(move |object| entry(&root, object));
        let mut files: Vec<Entry> = begin(objects.map_err(failure).try_collect()).wait()?;
        // Hadoop marks a folder with an empty object of its name.
        let mut folders = HashSet::from([folder.to_owned()]);
        for file in &files {
            let mut parent = split(&file.address).0;
            while parent.len() > folder.len() && !folders.contains(parent) {
                folders.insert(parent.to_owned());
                parent = split(parent).0;
            }
        }
        files.retain(|file| file.size > 0 || !folders.contains(&*file.address));
        Ok(Tree { files, ..Tree::default() })
    }

    fn open(&self, file: &Entry) -> io::Result<Box<dyn Blob>> {
        let (bucket, path) = (Arc::clone(&self.bucket), self.path(&file.address)?);
        let fetch = move |range: Range<u64>| -> Pending<Bytes> {
            let (bucket, path) = (Arc::clone(&bucket), path.clone());
            begin(async move { bucket.get_range(&path, range).await.map_err(failure) })
        };
        Ok(Box::new(Ranged::new(file, &self.recent, fetch)))
    }
}

fn entry(root: &str, object: ObjectMeta) -> Entry {
    Entry {
        address: format!("{root}/{}", object.location).into(),
        size: object.size,
        modified: object.last_modified.timestamp_millis(),
        version: XxHash3_64::oneshot(object.e_tag.unwrap_or_default().trim_matches('"').as_bytes()),
    }
}

/// Keeps the innermost cause, which is the server's answer or the system's error.
fn failure(error: object_store::Error) -> io::Error {
    let is_gone = matches!(error, object_store::Error::NotFound { .. });
    let cause = std::iter::successors(Some(&error as &dyn Error), |error| Error::source(*error)).last();
    let text = cause.unwrap_or(&error).to_string();
    let element = |name: &str| text.split_once(&format!("<{name}>"))?.1.split(['<', '\n']).next();
    let message = match element("Code").zip(element("Message")) {
        Some((code, message)) => one_line(format!("{message} ({code})")),
        None => one_line(&text),
    };
    io::Error::new(if is_gone { io::ErrorKind::NotFound } else { io::ErrorKind::Other }, message)
}
