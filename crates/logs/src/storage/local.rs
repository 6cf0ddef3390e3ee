//! The local disk, and whatever is mounted on it.

use std::collections::HashSet;
use std::fmt::Write;
use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::{Blob, Entry, Found, Storage, Tree};
use crate::{PassedOver, Reason, layout, limits};

pub struct Disk;

impl Storage for Disk {
    fn stat(&self, address: &str) -> io::Result<Option<Found>> {
        match fs::metadata(path_of(address)) {
            Ok(metadata) => Ok(Some(found(address, &metadata))),
            Err(error) if is_absent(&error) => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn list(&self, folder: &str) -> io::Result<Tree> {
        let root = path_of(folder);
        let mut walk = Walk { root: root.canonicalize()?, ..Walk::default() };
        walk.read_folder(&root, 0)?;
        while let Some((path, depth)) = walk.waiting.pop() {
            match walk.read_folder(&path, depth) {
                Err(error) if !is_absent(&error) => {
                    walk.pass_over(&path, Reason::Unreachable(error.to_string()))
                }
                _ => {}
            }
        }
        Ok(walk.tree)
    }

    fn open(&self, file: &Entry) -> io::Result<Box<dyn Blob>> {
        Ok(Box::new(File::open(path_of(&file.address))?))
    }
}

impl Blob for File {
    fn read(&mut self, offset: u64, length: usize, out: &mut Vec<u8>) -> io::Result<()> {
        self.seek(SeekFrom::Start(offset))?;
        out.reserve_exact(length);
        // Unlike read_exact, this fills the spare capacity without zeroing it first.
        let read = self.take(length as u64).read_to_end(out)?;
        if read < length { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(()) }
    }
}

#[derive(Default)]
struct Walk {
    root: PathBuf,
    waiting: Vec<(PathBuf, usize)>,
    linked: HashSet<PathBuf>,
    tree: Tree,
}

impl Walk {
    fn read_folder(&mut self, folder: &Path, depth: usize) -> io::Result<()> {
        for item in fs::read_dir(folder)? {
            let item = item?;
            if layout::is_litter(&item.file_name().to_string_lossy()) {
                continue;
            }
            let path = item.path();
            let is_link = item.file_type().is_ok_and(|kind| kind.is_symlink());
            let address = address_of(&path);
            match if is_link { fs::metadata(&path) } else { item.metadata() }.map(|m| found(&address, &m)) {
                Ok(Found::File(entry)) => self.tree.files.push(entry),
                Ok(Found::Folder) => self.enter(path, depth + 1, is_link),
                Ok(Found::Special) => self.pass_over(&path, Reason::Special),
                Err(error) if is_absent(&error) && !is_link => self.add_if_just_finished(&address),
                Err(error) => self.pass_over(&path, Reason::Unreachable(error.to_string())),
            }
        }
        self.tree.folders.push(address_of(folder));
        Ok(())
    }

    /// A log that is renamed during a listing can be missed under both of its names.
    fn add_if_just_finished(&mut self, address: &str) {
        if let Some(finished) = address.strip_suffix(layout::IN_PROGRESS)
            && let Ok(Some(Found::File(entry))) = Disk.stat(finished)
        {
            self.tree.files.push(entry);
        }
    }

    fn enter(&mut self, path: PathBuf, depth: usize, is_link: bool) {
        if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) {
            self.pass_over(&path, Reason::Hidden);
        } else if depth > limits::FOLDER_DEPTH {
            self.pass_over(&path, Reason::TooDeep);
        } else if is_link && !self.leads_somewhere_new(&path) {
            self.pass_over(&path, Reason::LinkedTwice);
        } else {
            self.waiting.push((path, depth));
        }
    }

    fn leads_somewhere_new(&mut self, link: &Path) -> bool {
        link.canonicalize().is_ok_and(|target| {
            !target.starts_with(&self.root) && !self.root.starts_with(&target) && self.linked.insert(target)
        })
    }

    fn pass_over(&mut self, path: &Path, reason: Reason) {
        self.tree.passed_over.push(PassedOver { address: address_of(path), reason });
    }
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

fn found(address: &str, metadata: &Metadata) -> Found {
    if metadata.is_dir() {
        return Found::Folder;
    }
    if !metadata.is_file() {
        return Found::Special;
    }
    let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    // Copying tools restore the modification time, but nothing can restore the inode's change time.
    #[cfg(unix)]
    let version = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ctime() as u64).wrapping_mul(1_000_000_000).wrapping_add(metadata.ctime_nsec() as u64)
    };
    #[cfg(not(unix))]
    let version = 0;
    let modified = modified.unwrap_or_default().as_millis() as i64;
    Found::File(Entry { address: address.into(), size: metadata.len(), modified, version })
}

/// Stands before the two hex digits of a byte that is not UTF-8, so that any file name has an address.
const ESCAPE: char = char::REPLACEMENT_CHARACTER;

pub fn address_of(path: &Path) -> String {
    let mut address = String::new();
    for chunk in path.as_os_str().as_encoded_bytes().utf8_chunks() {
        address.push_str(&chunk.valid().replace(ESCAPE, "\u{fffd}ef\u{fffd}bf\u{fffd}bd"));
        for byte in chunk.invalid() {
            let _ = write!(address, "{ESCAPE}{byte:02x}");
        }
    }
    if cfg!(windows) { address.replace('\\', "/") } else { address }
}

#[cfg(unix)]
pub fn path_of(address: &str) -> PathBuf {
    use std::os::unix::ffi::OsStringExt;
    let mut runs = address.split(ESCAPE);
    let mut bytes = Vec::from(runs.next().unwrap_or_default());
    for (digits, rest) in runs.filter_map(|run| run.split_at_checked(2)) {
        bytes.extend(u8::from_str_radix(digits, 16));
        bytes.extend(rest.as_bytes());
    }
    std::ffi::OsString::from_vec(bytes).into()
}

#[cfg(not(unix))]
pub fn path_of(address: &str) -> PathBuf {
    address.into()
}
