//! Reads a remote file in ranges that grow while the reading goes straight on.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;

use super::Pending;
use crate::storage::{Blob, Entry};

/// Less than this takes no less time.
const SMALLEST_RANGE: u64 = 256 << 10;
const LARGEST_RANGE: u64 = 8 << 20;
const RECENT_FILES: usize = 32;

/// The first ranges of the files last opened. Listing a log opens it three times, for its format, its
/// head and its tail, and should pay for one request.
#[derive(Default)]
pub struct Recent(Mutex<VecDeque<(Entry, Bytes)>>);

impl Recent {
    fn get(&self, file: &Entry) -> Option<Bytes> {
        self.0.lock().iter().find(|(known, _)| known == file).map(|(_, bytes)| bytes.clone())
    }

    fn add(&self, file: &Entry, bytes: &Bytes) {
        let mut files = self.0.lock();
        files.truncate(RECENT_FILES - 1);
        files.push_front((file.clone(), bytes.clone()));
    }
}

pub struct Ranged<Fetch> {
    file: Entry,
    recent: Arc<Recent>,
    fetch: Fetch,
    /// The range at hand.
    start: u64,
    bytes: Bytes,
    /// The one after it, on its way while this one is decoded.
    ahead: Option<Pending<Bytes>>,
}

impl<Fetch: Fn(Range<u64>) -> Pending<Bytes>> Ranged<Fetch> {
    pub fn new(file: &Entry, recent: &Arc<Recent>, fetch: Fetch) -> Self {
        let bytes = recent.get(file).unwrap_or_default();
        Ranged { file: file.clone(), recent: Arc::clone(recent), fetch, start: 0, bytes, ahead: None }
    }

    fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    fn ask(&self, start: u64, length: u64) -> Pending<Bytes> {
        (self.fetch)(start..self.file.size.min(start + length.clamp(SMALLEST_RANGE, LARGEST_RANGE)))
    }

    fn move_to(&mut self, offset: u64) -> io::Result<()> {
        let goes_on = offset == self.end() && offset > 0;
        let start = if !goes_on && offset < SMALLEST_RANGE { 0 } else { offset };
        let pending = match self.ahead.take() {
            Some(ahead) if goes_on => ahead,
            _ => self.ask(start, if goes_on { 4 * self.bytes.len() as u64 } else { 0 }),
        };
        (self.start, self.bytes) = (start, pending.wait()?);
        if offset >= self.end() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        if start == 0 {
            self.recent.add(&self.file, &self.bytes);
        }
        if goes_on && self.end() < self.file.size {
            self.ahead = Some(self.ask(self.end(), 4 * self.bytes.len() as u64));
        }
        Ok(())
    }
}

impl<Fetch: Fn(Range<u64>) -> Pending<Bytes> + Send> Blob for Ranged<Fetch> {
    fn read(&mut self, mut offset: u64, length: usize, out: &mut Vec<u8>) -> io::Result<()> {
        let end = offset + length as u64;
        while offset < end {
            if !(self.start..self.end()).contains(&offset) {
                self.move_to(offset)?;
            }
            let reached = end.min(self.end());
            out.extend_from_slice(
                &self.bytes[(offset - self.start) as usize..(reached - self.start) as usize],
            );
            offset = reached;
        }
        Ok(())
    }
}
