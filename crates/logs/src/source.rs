//! The stored bytes of one part.

use std::fs::File;
use std::sync::Arc;
use std::{fmt, io};

use crate::codec::Member;
use crate::storage::{Blob, Entry, Storage};
use crate::{Error, layout};

/// A file, and the way down to a part through the archives in it.
#[derive(Clone)]
pub struct Source {
    holder: Holder,
    pub file: Entry,
    pub members: Vec<Member>,
}

#[derive(Clone)]
enum Holder {
    Storage(Arc<dyn Storage>),
    /// A nested archive, unpacked for as long as it takes to list it.
    Scratch(Arc<File>),
}

impl Source {
    pub fn stored(storage: &Arc<dyn Storage>, file: Entry) -> Source {
        Source { holder: Holder::Storage(Arc::clone(storage)), file, members: Vec::new() }
    }

    pub fn scratch(scratch: File, file: Entry) -> Source {
        Source { holder: Holder::Scratch(Arc::new(scratch)), file, members: Vec::new() }
    }

    pub fn inside(&self, members: &[Member]) -> Source {
        Source { members: [&self.members, members].concat(), ..self.clone() }
    }

    pub fn stored_size(&self) -> u64 {
        self.members.last().map_or(self.file.size, |member| member.stored_size)
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Source").field(&self.file).field(&self.members).finish()
    }
}

/// How much of each end of what was read is kept, to tell a file that grew from another of its name.
const SAMPLE_BYTES: usize = 1024;

/// Reads a file as far as its listed size, so that the lines read match the fingerprint.
pub struct Cursor {
    source: Source,
    blob: Option<Box<dyn Blob>>,
    pub position: u64,
    pub end: u64,
    pub bytes_read: u64,
    first_read: Vec<u8>,
    last_read: Vec<u8>,
}

impl Cursor {
    pub fn new(source: &Source) -> Cursor {
        let (first_read, last_read) = Default::default();
        Cursor {
            source: source.clone(),
            blob: None,
            position: 0,
            bytes_read: 0,
            end: source.file.size,
            first_read,
            last_read,
        }
    }

    /// Appends up to `wanted` bytes, and says how many.
    pub fn read(&mut self, wanted: usize, out: &mut Vec<u8>) -> Result<usize, Error> {
        let length = self.end.saturating_sub(self.position).min(wanted as u64) as usize;
        if length == 0 {
            // Thousands of running applications must not hold a descriptor each.
            self.blob = None;
            return Ok(0);
        }
        self.read_at(self.position, length, out)?;
        let bytes = &out[out.len() - length..];
        if self.position == self.first_read.len() as u64 {
            self.first_read.extend(&bytes[..length.min(SAMPLE_BYTES - self.first_read.len())]);
        }
        self.last_read.extend(&bytes[length.saturating_sub(SAMPLE_BYTES)..]);
        self.last_read.drain(..self.last_read.len().saturating_sub(SAMPLE_BYTES));
        self.position += length as u64;
        self.bytes_read += length as u64;
        Ok(length)
    }

    /// Moves on to a newer listing of the file, if it still holds what was read.
    pub fn follow(&mut self, newer: &Source) -> Result<bool, Error> {
        if newer.file == self.source.file {
            return Ok(true);
        }
        if newer.file.size < self.end {
            return Ok(false);
        }
        let mut cursor = Cursor::new(newer);
        let last_offset = self.position - self.last_read.len() as u64;
        for (offset, sample) in [(0, &self.first_read), (last_offset, &self.last_read)] {
            let mut now = Vec::new();
            if !sample.is_empty() {
                cursor.read_at(offset, sample.len(), &mut now)?;
            }
            if now != *sample {
                return Ok(false);
            }
        }
        (self.source, self.blob, self.end) = (cursor.source, cursor.blob, cursor.end);
        Ok(true)
    }

    fn read_at(&mut self, offset: u64, length: usize, out: &mut Vec<u8>) -> Result<(), Error> {
        let start = out.len();
        let mut result = self.read_once(offset, length, out);
        if let Err(error) = &result
            && error.kind() == io::ErrorKind::NotFound
            && let Some(finished) = self.source.file.address.strip_suffix(layout::IN_PROGRESS)
        {
            // The application has ended since it was listed.
            self.source.file.address = finished.into();
            out.truncate(start);
            result = self.read_once(offset, length, out);
        }
        result.map_err(|cause| {
            out.truncate(start);
            Error::reading(&self.source.file.address, cause)
        })
    }

    fn read_once(&mut self, offset: u64, length: usize, out: &mut Vec<u8>) -> io::Result<()> {
        let mut blob = match (self.blob.take(), &self.source.holder) {
            (Some(blob), _) => blob,
            (None, Holder::Storage(storage)) => storage.open(&self.source.file)?,
            (None, Holder::Scratch(file)) => Box::new(file.try_clone()?),
        };
        blob.read(offset, length, out)?;
        self.blob = Some(blob);
        Ok(())
    }
}
