//! Applications in sled. This is the only crate that names sled, and it knows nothing of logs.
//!
//! Everything here is derived from logs, so whatever cannot be read is deleted, and reported as absent.
//!
//! - A [`Draft`] takes an application's pages while it is replayed.
//! - [`Store::save`] writes an application, once, as a database in a folder of its own. Dropping it is
//!   removing that folder, so the disk budget is exact, damage stays in one place, and a restart opens
//!   only what is asked for.
//! - One more database holds the rows of the listing.

mod application;
mod database;
mod draft;
mod folder;
mod lease;
mod rows;
mod shelf;
mod space;

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use model::Application;
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use draft::Draft;
use folder::Folder;
pub use folder::OpenError;
use rows::Rows;
use shelf::Shelf;
use space::Space;

/// Raise it with any change to a stored type, or to what replay puts in one.
pub const FORMAT: u32 = 1;

/// Names one state of one log. Data and version become visible together, as the name of a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edition {
    pub key: u64,
    pub version: u64,
}

/// The pages behind an open application.
pub trait Pages: model::Blobs {
    /// The most memory that they take.
    fn memory_bytes(&self) -> usize;
    /// Whether a read has failed. The application must then be replayed.
    fn is_damaged(&self) -> bool;
}

pub struct Store {
    folder: Folder,
    shelf: Shelf,
    space: Space,
    rows: Mutex<Rows>,
    /// One application is written at a time, so that the room made for it stays free.
    writing: Mutex<()>,
}

impl Store {
    /// Locks the folder. `settings` is whatever else shapes stored data: if it differs from last time,
    /// or the format does, all that is stored is deleted.
    pub fn open(path: &Path, settings: &str, budget: u64) -> Result<Self, OpenError> {
        let folder = Folder::open(path, settings)?;
        let (shelf, rows) = (Shelf::new(folder.applications(), budget), Rows::new(folder.listing()));
        let space = Space::new(path.to_owned());
        Ok(Self { folder, shelf, space, rows: Mutex::new(rows), writing: Mutex::default() })
    }

    pub fn draft(&self) -> Arc<Draft> {
        Arc::new(Draft::new(self.folder.path().to_owned()))
    }

    pub fn holds(&self, edition: Edition) -> bool {
        self.shelf.path(edition).is_dir()
    }

    pub fn load(&self, edition: Edition) -> Option<(Application, Arc<dyn Pages>)> {
        if !self.holds(edition) {
            return None;
        }
        let path = self.shelf.path(edition);
        let loaded = application::read(&path, edition, self.shelf.leases.take(&path)).inspect_err(|error| {
            tracing::warn!(folder = ?path, error = error.to_string(), "a stored application cannot be read, and is rebuilt");
        });
        match loaded {
            // sled writes a little whenever it opens a database.
            Ok(_) => self.shelf.measure(edition),
            Err(_) => self.shelf.remove(edition.key),
        }
        loaded.ok()
    }

    /// Makes room by dropping applications that were last used before `used`. If that is not enough,
    /// nothing is dropped and the answer is `false`.
    pub fn save(
        &self,
        edition: Edition,
        app: &Application,
        draft: &Draft,
        used: SystemTime,
    ) -> io::Result<bool> {
        let _one_at_a_time = self.writing.lock();
        let encoded = database::pack(app)?;
        self.shelf.remove(edition.key);
        let bytes = application::disk_estimate(encoded.len() as u64 + draft.len());
        if !self.shelf.make_room(bytes, used) {
            return Ok(false);
        }
        let write = |path: &Path| application::write(path, edition, &encoded, draft);
        self.space.write(bytes, || self.shelf.add(edition, used, write))
    }

    pub fn mark_used(&self, edition: Edition) {
        self.shelf.mark_used(edition);
    }

    pub fn remove(&self, key: u64) {
        self.shelf.remove(key);
    }

    /// Drops the applications whose logs are unknown, and whatever is over the budget.
    pub fn retain(&self, is_known: impl Fn(u64) -> bool) {
        self.shelf.keys().into_iter().filter(|&key| !is_known(key)).for_each(|key| self.shelf.remove(key));
        self.shelf.set_listing_bytes(self.rows.lock().disk_bytes());
    }

    /// Hands over every row of the listing that can still be read.
    pub fn read_rows<T: DeserializeOwned>(&self, each: impl FnMut(u64, T)) {
        self.rows.lock().read(each);
    }

    /// Writes rows, and removes those that are `None`.
    pub fn write_rows<T: Serialize>(
        &self,
        changes: impl Iterator<Item = (u64, Option<T>)>,
    ) -> io::Result<()> {
        let mut rows = self.rows.lock();
        let written = rows.write(changes, &self.space);
        self.shelf.set_listing_bytes(rows.disk_bytes());
        written
    }

    /// Real bytes on disk, and how many applications they hold.
    pub fn usage(&self) -> (u64, usize) {
        self.shelf.usage()
    }
}

#[cfg(test)]
mod tests;
