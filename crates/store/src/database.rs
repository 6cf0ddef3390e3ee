//! sled, set up for small databases that may be damaged.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// The operating system caches the files, so sled's own cache need not.
const CACHE_BYTES: u64 = 256 << 10;

/// The folder must exist. A value over a quarter of `segment_bytes` gets a file of its own.
pub fn open(path: &Path, segment_bytes: usize) -> io::Result<sled::Db> {
    // sled would make the folder anew, though it was dropped to make room.
    path.metadata()?;
    let config = sled::Config::new().path(path).segment_size(segment_bytes);
    let config = config.cache_capacity(CACHE_BYTES).flush_every_ms(None);
    // sled's threads may hold a database's lock for a moment after it is dropped.
    for pause in [1, 4, 16, 64, 256] {
        match config.open() {
            Err(sled::Error::Io(error)) if error.to_string().contains("could not acquire lock") => {
                sleep(Duration::from_millis(pause));
            }
            result => return Ok(result?),
        }
    }
    Ok(config.open()?)
}

/// Does something that may write. If that fails, the database is never dropped: sled would wait for
/// ever, in its destructor, for the write to end.
pub fn change<T>(database: &sled::Db, write: impl FnOnce(&sled::Db) -> sled::Result<T>) -> io::Result<T> {
    Ok(write(database).inspect_err(|_| std::mem::forget(database.clone()))?)
}

/// sled answers some damage with a panic.
pub fn guarded<T>(work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(io::Error::other("sled gave up on it")))
}

pub fn pack(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut compressor = zstd::bulk::Compressor::new(1)?;
    compressor.include_checksum(true)?;
    compressor.compress(&postcard::to_stdvec(value).map_err(io::Error::other)?)
}

pub fn unpack<T: DeserializeOwned>(packed: &[u8]) -> io::Result<T> {
    postcard::from_bytes(&zstd::decode_all(packed)?).map_err(io::Error::other)
}
