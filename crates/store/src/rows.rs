//! The listing's rows, as a journal: each value is a compressed batch of changes, and the newest
//! change to a row counts. With a key for each row, 100,000 of them would all stay in sled's memory.

use std::collections::HashSet;
use std::io;
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::database::{self, guarded};
use crate::folder;
use crate::space::Space;

const SEGMENT_BYTES: usize = 16 << 10;
const ROWS_PER_BATCH: usize = 4096;
/// How many batches may be added, beyond doubling, before the journal is written afresh.
const SLACK: u64 = 16;

/// A row's key and its bytes, or `None` for a removal.
type Change = (u64, Option<Vec<u8>>);

pub struct Rows {
    path: PathBuf,
    /// How many batches the live rows took when they were last counted.
    live_batches: u64,
}

impl Rows {
    pub fn new(path: PathBuf) -> Self {
        Self { path, live_batches: 0 }
    }

    pub fn disk_bytes(&self) -> u64 {
        folder::disk_bytes(&self.path)
    }

    /// Rows that are lost do no harm: their logs are read again.
    pub fn read<T: DeserializeOwned>(&mut self, mut each: impl FnMut(u64, T)) {
        if !self.path.exists() {
            return;
        }
        let read = self.live_rows(|key, row| {
            each(key, postcard::from_bytes(&row).map_err(io::Error::other)?);
            Ok(())
        });
        if let Err(error) = read {
            tracing::warn!(error = error.to_string(), "the stored listing cannot be read, and is rebuilt");
            folder::remove(&self.path).ok();
        }
    }

    /// After a failure the journal may be empty, and needs every row again.
    pub fn write<T: Serialize>(
        &mut self,
        changes: impl Iterator<Item = (u64, Option<T>)>,
        space: &Space,
    ) -> io::Result<()> {
        let mut batches = Batches::default();
        for (key, row) in changes {
            let row = row.map(|row| postcard::to_stdvec(&row)).transpose();
            batches.push((key, row.map_err(io::Error::other)?))?;
        }
        // sled writes a leaf's values again when it splits.
        let bytes =
            self.disk_bytes() + 3 * batches.closed.iter().map(|batch| batch.len() as u64).sum::<u64>();
        space.write(bytes, || {
            let written = self.append(batches).and_then(|count| {
                if count > 2 * self.live_batches + SLACK { self.write_afresh() } else { Ok(()) }
            });
            written.inspect_err(|_| drop(folder::remove(&self.path)))
        })
    }

    fn write_afresh(&mut self) -> io::Result<()> {
        let mut batches = Batches::default();
        self.live_rows(|key, row| batches.push((key, Some(row))))?;
        folder::remove(&self.path)?;
        self.append(batches).map(drop)
    }

    /// Gives the number of batches that the journal now has.
    fn append(&self, mut batches: Batches) -> io::Result<u64> {
        batches.close()?;
        folder::create_private(&self.path)?;
        guarded(|| {
            let database = database::open(&self.path, SEGMENT_BYTES)?;
            let mut count = database.len() as u64;
            for batch in batches.closed {
                database::change(&database, |database| database.insert(count.to_be_bytes(), batch))?;
                count += 1;
            }
            database.flush()?;
            Ok(count)
        })
    }

    fn live_rows(&mut self, mut each: impl FnMut(u64, Vec<u8>) -> io::Result<()>) -> io::Result<()> {
        let (mut seen, mut live) = (HashSet::new(), 0usize);
        guarded(|| {
            for batch in database::open(&self.path, SEGMENT_BYTES)?.iter().values().rev() {
                let changes: Vec<Change> = database::unpack(&batch?)?;
                for (key, row) in changes.into_iter().rev() {
                    if let (true, Some(row)) = (seen.insert(key), row) {
                        live += 1;
                        each(key, row)?;
                    }
                }
            }
            Ok(())
        })?;
        self.live_batches = live.div_ceil(ROWS_PER_BATCH) as u64;
        Ok(())
    }
}

#[derive(Default)]
struct Batches {
    closed: Vec<Vec<u8>>,
    open: Vec<Change>,
}

impl Batches {
    fn push(&mut self, change: Change) -> io::Result<()> {
        self.open.push(change);
        if self.open.len() == ROWS_PER_BATCH { self.close() } else { Ok(()) }
    }

    fn close(&mut self) -> io::Result<()> {
        if !self.open.is_empty() {
            self.closed.push(database::pack(&self.open)?);
            self.open.clear();
        }
        Ok(())
    }
}
