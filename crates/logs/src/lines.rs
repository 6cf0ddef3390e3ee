//! Cuts one part's text into whole lines.

use memchr::{memchr, memrchr};

use crate::codec::{Format, is_complete_object};
use crate::unpack::{Stop, Unpacker};
use crate::{Content, Error, Notice, limits};

pub struct Lines {
    pub text: Unpacker,
    /// Text that was read but not yet given.
    held: Vec<u8>,
    /// What follows the held text, if no more does.
    stop: Option<Stop>,
    start: Start,
    /// How much of an overlong line was dropped so far.
    skipped: u64,
}

/// What the next line's beginning follows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    Newline,
    /// Lost bytes, so that it may be only the end of a line.
    Gap,
    /// A line that was given before its newline came.
    EarlyLine,
}

impl Lines {
    pub fn new(text: Unpacker, start: Start) -> Lines {
        Lines { text, held: Vec::new(), stop: None, start, skipped: 0 }
    }

    /// The next lines or notice, or nothing at the end of the file as it was listed.
    pub fn next(&mut self, buffer: &mut Vec<u8>, piece_bytes: usize) -> Result<Option<Content>, Error> {
        buffer.clear();
        // A decoder fills all the room that it finds, so what a long line left is given back.
        buffer.shrink_to(2 * piece_bytes);
        move_all(&mut self.held, buffer);
        self.held.shrink_to(piece_bytes);
        let mut searched = 0;
        loop {
            if let Some(offset) = memchr(b'\n', &buffer[searched..]) {
                if let Some(content) = self.take_lines(buffer, searched + offset) {
                    return Ok(Some(content));
                }
                searched = 0;
                continue;
            }
            if self.skipped > 0 || buffer.len() > limits::LINE_BYTES {
                self.skipped += buffer.len() as u64;
                buffer.clear();
                buffer.shrink_to(piece_bytes);
            }
            searched = buffer.len();
            let notice = match self.stop.take() {
                None => {
                    self.read_more(buffer, piece_bytes).inspect_err(|_| move_all(buffer, &mut self.held))?;
                    continue;
                }
                Some(Stop::End) => return Ok(self.take_last_line(buffer)),
                Some(Stop::Damage(cause)) => Notice::CorruptBlock { cause },
                Some(Stop::Refused(problem)) => Notice::Refused { problem },
            };
            buffer.clear();
            (self.start, self.skipped) = (Start::Gap, 0);
            return Ok(Some(Content::Notice(notice)));
        }
    }

    /// What is wrong with the file's end, if nothing more is ever written to it.
    pub fn unfinished_tail(&self) -> Option<Notice> {
        let has_part_of_line = !self.held.trim_ascii().is_empty();
        if self.skipped > 0 {
            Some(Notice::LongLine { length: self.skipped })
        } else {
            (has_part_of_line || self.text.is_open()).then_some(Notice::CutTail)
        }
    }

    /// To be called when the file has grown.
    pub fn forget_end(&mut self) {
        self.stop.take_if(|stop| *stop == Stop::End);
    }

    fn read_more(&mut self, buffer: &mut Vec<u8>, piece_bytes: usize) -> Result<(), Error> {
        // Short of a piece, fill it up. Inside a long line, double, and from some megabytes add a quarter.
        let growth = buffer.len().min(1 << 20).max(buffer.len() / 4);
        let wanted = piece_bytes.saturating_sub(buffer.len()).max(growth);
        self.stop = self.text.fill(buffer, wanted)?;
        if self.text.format == Some(Format::Zip) {
            buffer.clear();
            self.stop = Some(self.text.refuse("is a zip archive inside a log's folder: unpack it"));
        }
        Ok(())
    }

    /// Leaves whole lines in the buffer, whose first newline is at `end`, unless that line is dropped.
    fn take_lines(&mut self, buffer: &mut Vec<u8>, end: usize) -> Option<Content> {
        let length = std::mem::take(&mut self.skipped) + end as u64;
        let is_fragment = self.is_fragment(&buffer[..end]);
        self.start = Start::Newline;
        if length > limits::LINE_BYTES as u64 {
            self.held.extend_from_slice(&buffer[end + 1..]);
            buffer.clear();
            return Some(Content::Notice(Notice::LongLine { length }));
        }
        if is_fragment {
            buffer.drain(..=end);
            return None;
        }
        let whole = memrchr(b'\n', buffer).unwrap_or(end) + 1;
        self.held.extend_from_slice(&buffer[whole..]);
        buffer.truncate(whole);
        Some(Content::Lines)
    }

    /// A line with no newline is given if it is whole, and otherwise waits for the file to grow.
    fn take_last_line(&mut self, buffer: &mut Vec<u8>) -> Option<Content> {
        if is_complete_object(buffer) && !self.is_fragment(buffer) {
            self.start = Start::EarlyLine;
            buffer.push(b'\n');
            return Some(Content::Lines);
        }
        move_all(buffer, &mut self.held);
        None
    }

    fn is_fragment(&self, line: &[u8]) -> bool {
        match self.start {
            Start::Newline => false,
            Start::Gap => !line.starts_with(b"{\"Event\""),
            Start::EarlyLine => line.trim_ascii().is_empty(),
        }
    }
}

/// Moves bytes to an empty buffer. A long line is not copied, so that it is never held twice.
fn move_all(from: &mut Vec<u8>, to: &mut Vec<u8>) {
    if from.len() > 1 << 20 { std::mem::swap(from, to) } else { to.append(from) }
}
