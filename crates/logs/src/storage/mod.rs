//! The one interface to every place that holds logs. Files are named by their whole address.

pub mod local;
#[cfg(feature = "remote")]
mod remote;

use std::io;
use std::sync::Arc;

#[cfg(feature = "remote")]
pub use remote::connect;

use crate::PassedOver;

#[cfg(not(feature = "remote"))]
pub fn connect(_: &str, _: &str, _: &crate::StorageSettings) -> Result<Arc<dyn Storage>, String> {
    Err("is remote, and this dagback reads only local files: build it with `--features remote`".to_owned())
}

pub trait Storage: Send + Sync {
    /// What is at an address, if anything.
    fn stat(&self, address: &str) -> io::Result<Option<Found>>;

    /// Everything below a folder, at any depth.
    fn list(&self, folder: &str) -> io::Result<Tree>;

    fn open(&self, file: &Entry) -> io::Result<Box<dyn Blob>>;
}

/// An open file.
pub trait Blob: Send {
    /// Appends exactly `length` bytes from `offset` to `out`. A shorter file is `UnexpectedEof`.
    fn read(&mut self, offset: u64, length: usize, out: &mut Vec<u8>) -> io::Result<()>;
}

pub enum Found {
    File(Entry),
    Folder,
    /// A pipe, socket or device.
    Special,
}

/// A file as a listing shows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub address: Arc<str>,
    pub size: u64,
    /// Milliseconds since 1970.
    pub modified: i64,
    /// Differs once the content may: made from an ETag, or from the time of the inode's last change.
    pub version: u64,
}

#[derive(Default)]
pub struct Tree {
    pub files: Vec<Entry>,
    /// Only where folders can be watched.
    pub folders: Vec<String>,
    pub passed_over: Vec<PassedOver>,
}

/// The folder and the last name of an address.
pub fn split(address: &str) -> (&str, &str) {
    address.rsplit_once('/').unwrap_or(("", address))
}

/// What follows `folder/` in an address below that folder.
pub fn below<'a>(folder: &str, address: &'a str) -> Option<&'a str> {
    address.strip_prefix(folder.trim_end_matches('/'))?.strip_prefix('/')
}
