//! One application's database.
//!
//! Its pages are joined into packs, and each pack is the only value of a tree of its own. In a shared
//! tree sled would write every value again at each split of its leaf, keep much of that on disk, and
//! read a whole leaf to give one value. The default tree holds the [`Head`].

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use model::{Application, Blobs, Damaged};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use crate::database::{self, guarded};
use crate::lease::Lease;
use crate::{Draft, Edition, Pages, folder};

/// Packs get files of their own, so segments hold only pointers. Whenever sled opens a database, it
/// reads every file that the last segment points to.
const SEGMENT_BYTES: usize = 1 << 10;
const PACK_BYTES: usize = 128 << 10;
const PACKS_HELD: usize = 128;
/// sled's page table and the queues of its cache.
const OPEN_DATABASE_BYTES: usize = 6 << 20;
/// Up to this size, pages are read at once and the database is closed.
const READ_AT_ONCE: usize = 1 << 20;
const ONLY_KEY: &[u8] = b"";

#[derive(Serialize, Deserialize)]
struct Head<'a> {
    key: u64,
    version: u64,
    /// By page id.
    places: Vec<Place>,
    application: &'a [u8],
}

#[derive(Serialize, Deserialize)]
struct Place {
    pack: u32,
    start: usize,
    length: usize,
    /// sled's own checksum cannot tell that a file now belongs to a newer database at the same path.
    checksum: u64,
}

/// A little over what a database of this much data takes: each file ends in a partly used block.
pub fn disk_estimate(data_bytes: u64) -> u64 {
    data_bytes + data_bytes / 16 + (64 << 10)
}

pub fn write(path: &Path, edition: Edition, application: &[u8], draft: &Draft) -> io::Result<()> {
    folder::create_private(path)?;
    guarded(|| {
        let mut packs = Packs::new(path);
        let (mut places, mut pack, mut index) = (Vec::new(), Vec::new(), 0);
        let count = draft.page_count();
        for id in 0..count {
            let page = draft.get(id).map_err(io::Error::other)?;
            let checksum = XxHash3_64::oneshot(&page);
            places.push(Place { pack: index, start: pack.len(), length: page.len(), checksum });
            pack.extend_from_slice(&page);
            if pack.len() >= PACK_BYTES || id + 1 == count {
                let tree = packs.tree(index)?;
                database::change(packs.database()?, |_| tree.insert(ONLY_KEY, &pack[..]))?;
                pack.clear();
                index += 1;
            }
        }
        let head = Head { key: edition.key, version: edition.version, places, application };
        let head = postcard::to_stdvec(&head).map_err(io::Error::other)?;
        database::change(packs.database()?, |database| database.insert(ONLY_KEY, head))?;
        packs.close()?;
        // Opening it for the first time reads all of it, which is better done now than after a restart.
        if draft.len() > READ_AT_ONCE as u64 {
            packs.database()?;
        }
        Ok(())
    })
}

pub fn read(path: &Path, edition: Edition, lease: Arc<Lease>) -> io::Result<(Application, Arc<dyn Pages>)> {
    guarded(|| {
        let mut packs = Packs::new(path);
        let head = packs.database()?.get(ONLY_KEY)?.ok_or_else(|| io::Error::other("its head is missing"))?;
        let head: Head = postcard::from_bytes(&head).map_err(io::Error::other)?;
        if (Edition { key: head.key, version: head.version }) != edition {
            return Err(io::Error::other("it is of another log"));
        }
        let mut application: Application = database::unpack(head.application)?;
        let bytes = head.places.iter().map(|place| place.length).sum();
        let pages: Arc<dyn Pages> = if bytes > READ_AT_ONCE {
            Arc::new(Stored { packs: Mutex::new(packs), places: head.places, bytes, lease })
        } else {
            let pages = Draft::new(path.to_owned());
            for place in &head.places {
                pages.put(packs.page(place)?);
            }
            Arc::new(pages)
        };
        application.bulk.attach(pages.clone());
        Ok((application, pages))
    })
}

/// sled starts to evict after thousands of accesses, whatever their size and its cache's capacity.
/// The only bound on its memory is to close the database now and then.
struct Packs {
    path: PathBuf,
    database: Option<sled::Db>,
    touched: BTreeSet<u32>,
}

impl Packs {
    fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), database: None, touched: BTreeSet::new() }
    }

    fn database(&mut self) -> io::Result<&sled::Db> {
        match &mut self.database {
            Some(database) => Ok(database),
            closed => Ok(closed.insert(database::open(&self.path, SEGMENT_BYTES)?)),
        }
    }

    fn close(&mut self) -> io::Result<()> {
        self.database.take().map_or(Ok(0), |database| database.flush())?;
        Ok(())
    }

    fn tree(&mut self, pack: u32) -> io::Result<sled::Tree> {
        if self.touched.insert(pack) && self.touched.len() > PACKS_HELD {
            self.close()?;
            self.touched = BTreeSet::from([pack]);
        }
        database::change(self.database()?, |database| database.open_tree(pack.to_be_bytes()))
    }

    fn page(&mut self, place: &Place) -> io::Result<Vec<u8>> {
        let pack = self.tree(place.pack)?.get(ONLY_KEY)?.unwrap_or_default();
        let page = pack.get(place.start..place.start + place.length);
        let page = page.filter(|page| XxHash3_64::oneshot(page) == place.checksum);
        page.map(<[u8]>::to_vec).ok_or_else(|| io::Error::other(format!("pack {} is wrong", place.pack)))
    }
}

struct Stored {
    packs: Mutex<Packs>,
    places: Vec<Place>,
    bytes: usize,
    /// Last, so that the database is closed before its folder goes.
    lease: Arc<Lease>,
}

impl Blobs for Stored {
    fn put(&self, _: Vec<u8>) -> u64 {
        unreachable!("only replay adds pages, and it is given a draft")
    }

    fn get(&self, id: u64) -> Result<Arc<[u8]>, Damaged> {
        guarded(|| self.packs.lock().page(&self.places[id as usize])).map(Arc::from).map_err(|error| {
            self.lease.is_damaged.store(true, Ordering::Relaxed);
            Damaged(error.to_string())
        })
    }
}

impl Pages for Stored {
    fn memory_bytes(&self) -> usize {
        self.bytes.min(PACKS_HELD * PACK_BYTES) + OPEN_DATABASE_BYTES
    }

    fn is_damaged(&self) -> bool {
        self.lease.is_damaged.load(Ordering::Relaxed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `catalog` pins the bytes of what is inside.
    #[test]
    fn the_layout_changes_only_with_the_format_version() {
        let places = vec![Place { pack: 3, start: 4, length: 5, checksum: 6 }];
        let head = postcard::to_stdvec(&Head { key: 1, version: 2, places, application: &[7] }).unwrap();
        assert_eq!((head, SEGMENT_BYTES), (vec![1, 2, 1, 3, 4, 5, 6, 1, 7], 1024));
    }
}
