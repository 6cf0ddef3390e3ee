//! Lists the logs in a zip. Reading them needs only where each entry lies.

use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};

use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use crate::codec::Member;
use crate::expand::expand;
use crate::source::{Cursor, Source};
use crate::storage::Entry;
use crate::unpack::{Stop, Unpacker};
use crate::{Error, Listing, Part, Reason, layout, limits};

/// What an archive, with all those inside it, may still take.
pub struct Allowance {
    entries: usize,
    bytes: u64,
    depth: usize,
}

impl Allowance {
    pub fn for_archive_of(stored: u64) -> Allowance {
        Allowance { entries: limits::ARCHIVE_ENTRIES, bytes: limits::expanded_bytes(stored, false), depth: 0 }
    }
}

/// With `is_direct`, the zip is the part's file itself, and not something packed in it.
pub fn list(zip: &Part, is_direct: bool, allowance: &mut Allowance) -> Result<Listing, Error> {
    allowance.depth += 1;
    let mut listing = Listing::default();
    let outcome = add_logs(zip, is_direct, allowance, &mut listing);
    allowance.depth -= 1;
    match outcome {
        Ok(()) if listing.logs.is_empty() && listing.passed_over.is_empty() => {
            listing.pass_over(zip.address(), Reason::Empty);
        }
        Ok(()) => {}
        Err(Failure::Refused(problem)) => listing.pass_over(zip.address(), Reason::Refused(problem)),
        Err(Failure::Unreadable(error)) => return Err(error),
    }
    Ok(listing)
}

enum Failure {
    Refused(String),
    Unreadable(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Unreadable(error)
    }
}

impl From<ZipError> for Failure {
    fn from(error: ZipError) -> Failure {
        Failure::Refused(format!("is an incomplete or damaged zip ({error}): copy it again"))
    }
}

fn add_logs(
    zip: &Part,
    is_direct: bool,
    allowance: &mut Allowance,
    listing: &mut Listing,
) -> Result<(), Failure> {
    if allowance.depth > limits::LAYERS {
        return Err(Failure::Refused(format!("lies more than {} archives deep: unpack it", limits::LAYERS)));
    }
    let source = if is_direct { zip.source.clone() } else { unpack_to_scratch(zip, allowance)? };
    let root = format!("{}!", zip.address());
    let mut file = Seekable { cursor: Cursor::new(&source), failure: None };
    let entries = read_directory(&mut file, allowance);
    // The library cannot tell an outage from a damaged archive.
    if let Some(error) = file.failure {
        return Err(error.into());
    }
    let mut files = Vec::new();
    for (name, member) in entries? {
        let address = format!("{root}/{name}");
        match member {
            Ok(member) => {
                files.push(Part {
                    address: address.into(),
                    source: source.inside(&[member]),
                    missing_before: 0,
                });
            }
            Err(problem) => listing.pass_over(&address, Reason::Refused(problem.to_owned())),
        }
    }
    layout::group(&root, files, listing);
    for log in std::mem::take(&mut listing.logs) {
        listing.append(expand(log, allowance)?);
    }
    for part in listing.logs.iter_mut().flat_map(|log| &mut log.parts) {
        part.source = zip.source.inside(&part.source.members);
    }
    Ok(())
}

/// An entry's name, and where it lies or why it is not read.
type Listed = (String, Result<Member, &'static str>);

fn read_directory(file: &mut Seekable, allowance: &mut Allowance) -> Result<Vec<Listed>, Failure> {
    let mut archive = ZipArchive::new(BufReader::new(file))?;
    allowance.entries = allowance.entries.checked_sub(archive.len()).ok_or_else(|| {
        Failure::Refused(format!("holds more than {} entries: unpack it", limits::ARCHIVE_ENTRIES))
    })?;
    let mut entries = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index)?;
        let name = entry.name()?.replace('\\', "/").trim_start_matches('/').to_owned();
        if entry.is_dir() || name.split('/').any(layout::is_litter) {
            continue;
        }
        let is_deflated = entry.compression() == CompressionMethod::DEFLATE;
        let member = if entry.encrypted() {
            Err("is encrypted: unpack it")
        } else if !is_deflated && entry.compression() != CompressionMethod::STORE {
            Err("is compressed by a method other than deflate: unpack it")
        } else if entry.size() > allowance.bytes {
            Err("expands far more than any event log does: unpack it yourself if it is one")
        } else {
            allowance.bytes -= entry.size();
            let offset = entry.data_start().ok_or(ZipError::FileNotFound)?;
            let (stored_size, size) = (entry.compressed_size(), entry.size());
            Ok(Member { offset, stored_size, size, is_deflated, checksum: entry.crc32() })
        };
        entries.push((name, member));
    }
    Ok(entries)
}

/// A zip's directory is at its end, so one that is itself packed is first written to a nameless file.
fn unpack_to_scratch(zip: &Part, allowance: &mut Allowance) -> Result<Source, Failure> {
    let no_room = |cause: io::Error| {
        let cause = io::Error::other(format!("it could not be unpacked in the temporary folder: {cause}"));
        Error::unreachable(zip.address(), cause)
    };
    let mut scratch = tempfile::tempfile().map_err(no_room)?;
    let mut bytes = Unpacker::new(&zip.source);
    let mut buffer = Vec::new();
    let mut size = 0;
    loop {
        buffer.clear();
        let stop = bytes.fill(&mut buffer, 1 << 20)?;
        size += buffer.len() as u64;
        allowance.bytes = allowance.bytes.checked_sub(buffer.len() as u64).ok_or_else(|| {
            Failure::Refused("expands far more than any archive of event logs does: unpack it".to_owned())
        })?;
        scratch.write_all(&buffer).map_err(no_room)?;
        match stop {
            None => {}
            Some(Stop::End) => {
                return Ok(Source::scratch(scratch, Entry { size, ..zip.source.file.clone() }));
            }
            Some(Stop::Damage(cause)) => {
                return Err(Failure::Refused(format!("is corrupt ({cause}): copy it again")));
            }
            Some(Stop::Refused(problem)) => return Err(Failure::Refused(problem)),
        }
    }
}

struct Seekable {
    cursor: Cursor,
    failure: Option<Error>,
}

impl Read for Seekable {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut bytes = Vec::new();
        if let Err(error) = self.cursor.read(buffer.len(), &mut bytes) {
            self.failure = Some(error);
            return Err(io::ErrorKind::Other.into());
        }
        bytes.as_slice().read(buffer)
    }
}

impl Seek for Seekable {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.cursor.end.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.cursor.position.checked_add_signed(offset),
        };
        self.cursor.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.cursor.position)
    }
}
