//! The store's folder, which may hold other people's files too. Ours all have names that say so.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use twox_hash::XxHash3_64;

const LOCK: &str = "dagback.lock";
const FORMAT: &str = "dagback.format";
const LISTING: &str = "dagback-listing";
const APPLICATIONS: &str = "dagback-applications";

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error(
        "the store {0} is locked by another dagback: stop that one, or give this one its own --store DIR"
    )]
    Locked(PathBuf),
    #[error("cannot use {0} as the store ({1}): give a folder that you can write to with --store DIR")]
    Unusable(PathBuf, io::Error),
}

pub struct Folder {
    path: PathBuf,
    _lock: File,
}

impl Folder {
    pub fn open(path: &Path, settings: &str) -> Result<Self, OpenError> {
        let unusable = |error| OpenError::Unusable(path.to_owned(), error);
        create_private(path).map_err(unusable)?;
        let lock = File::options().append(true).create(true).open(path.join(LOCK)).map_err(unusable)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => OpenError::Locked(path.to_owned()),
            TryLockError::Error(error) => unusable(error),
        })?;
        let folder = Self { path: path.to_owned(), _lock: lock };
        folder.reset_unless(settings).map_err(unusable)?;
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn listing(&self) -> PathBuf {
        self.path.join(LISTING)
    }

    pub fn applications(&self) -> PathBuf {
        self.path.join(APPLICATIONS)
    }

    fn reset_unless(&self, settings: &str) -> io::Result<()> {
        let (release, settings) = (env!("CARGO_PKG_VERSION"), XxHash3_64::oneshot(settings.as_bytes()));
        let format = format!("format {}\nrelease {release}\nsettings {settings:016x}\n", crate::FORMAT);
        if fs::read(self.path.join(FORMAT)).is_ok_and(|found| found == format.as_bytes()) {
            return Ok(());
        }
        // Old data may hold what a new redaction pattern hides, so it must be gone before anything else.
        remove(&self.listing())?;
        remove(&self.applications())?;
        // On a full disk this fails, and the next start finds a store to delete. Serving goes on.
        fs::write(self.path.join(FORMAT), format).ok();
        #[cfg(unix)]
        if fs::read_dir(&self.path)?
            .flatten()
            .all(|found| found.file_name() == LOCK || found.file_name() == FORMAT)
        {
            // The folder was made for us, perhaps with mkdir. If it is not ours to close, those inside it are.
            fs::set_permissions(&self.path, std::os::unix::fs::PermissionsExt::from_mode(0o700)).ok();
        }
        Ok(())
    }
}

/// Creates a folder that only its owner can enter.
pub fn create_private(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Removes a folder of ours, or whatever damage has left in its place.
pub fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_dir_all(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) if error.kind() == ErrorKind::NotADirectory => fs::remove_file(path),
        result => result,
    }
}

/// What `du` counts or, where that is more, what `ls` does.
pub fn disk_bytes(path: &Path) -> u64 {
    let (mut total, mut unseen) = (0, vec![path.to_owned()]);
    while let Some(path) = unseen.pop() {
        let Ok(metadata) = fs::symlink_metadata(&path) else { continue };
        #[cfg(unix)]
        let allocated = std::os::unix::fs::MetadataExt::blocks(&metadata) * 512;
        #[cfg(not(unix))]
        let allocated = 0;
        total += metadata.len().max(allocated);
        if metadata.is_dir() {
            unseen.extend(fs::read_dir(&path).into_iter().flatten().flatten().map(|found| found.path()));
        }
    }
    total
}
