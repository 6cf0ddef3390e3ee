//! Reads a log's parts in order, and goes on when the log has grown.

use std::collections::VecDeque;
use std::fmt;

use crate::lines::{Lines, Start};
use crate::unpack::Unpacker;
use crate::{Error, Log, Part, limits};

/// Large enough that workers seldom meet at the reader, small enough to stay in a core's cache.
const PIECE_BYTES: usize = 256 << 10;
const HEAD_PIECE_BYTES: usize = 16 << 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    /// An index into [`Log::parts`].
    pub part: usize,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    /// The buffer holds whole lines, each with a newline. A file's last line gets one if it has none.
    Lines,
    /// The buffer is empty.
    Notice(Notice),
}

/// Damage, at the place in the stream where it is met.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notice {
    /// One line was over the limit, and is skipped. No other notice stands for a line.
    LongLine { length: u64 },
    /// The part ends inside a line or a compressed block. What there is of that line is dropped.
    CutTail,
    /// Bytes that do not decode were passed over, with the lines that they touch.
    CorruptBlock { cause: String },
    /// So many parts should have come before this one.
    MissingParts { count: u64 },
    /// A rolled log lacks the file that says whether it is complete. No event is lost by that.
    NoStatusFile,
    /// Text was left out that is past a limit, or in a form that is not read.
    Refused { problem: String },
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Notice::LongLine { length } => {
                write!(f, "a line of {length} bytes is over the limit of {} MiB", limits::LINE_BYTES >> 20)
            }
            Notice::CutTail => f.write_str("the file is cut off here"),
            Notice::CorruptBlock { cause } => write!(f, "compressed data is corrupt ({cause})"),
            Notice::MissingParts { count: 1 } => f.write_str("the part before this file is missing"),
            Notice::MissingParts { count } => write!(f, "the {count} parts before this file are missing"),
            Notice::NoStatusFile => {
                f.write_str("the folder has no appstatus_ file, so Spark would not list it")
            }
            Notice::Refused { problem } => write!(f, "the file {problem}"),
        }
    }
}

pub struct Reader {
    log: Log,
    piece_bytes: usize,
    part: usize,
    lines: Lines,
    /// Notices of the current part that come before its next lines.
    waiting: VecDeque<Notice>,
    /// The end of the current part was judged final, and named as damage.
    has_named_cut: bool,
    /// About how many lines there have been since the last event.
    eventless_lines: usize,
}

impl Reader {
    /// Opens nothing until the first piece is asked for.
    pub fn new(log: &Log) -> Reader {
        let mut reader = Reader {
            log: log.clone(),
            piece_bytes: PIECE_BYTES,
            part: 0,
            lines: lines_of(&log.parts[0]),
            waiting: log.lacks_status_file().then_some(Notice::NoStatusFile).into_iter().collect(),
            has_named_cut: false,
            eventless_lines: 0,
        };
        reader.note_missing_parts();
        reader
    }

    /// Gives small pieces, for a caller that wants only the first events.
    pub fn for_head(log: &Log) -> Reader {
        Reader { piece_bytes: HEAD_PIECE_BYTES, ..Reader::new(log) }
    }

    /// The log as it was last given.
    pub fn log(&self) -> &Log {
        &self.log
    }

    /// About how much of [`Log::size`] is behind it.
    pub fn stored_bytes_read(&self) -> u64 {
        let mut sizes = self.log.parts.iter().map(|part| part.source.stored_size());
        let earlier: u64 = sizes.by_ref().take(self.part).sum();
        earlier + self.lines.text.file.bytes_read.min(sizes.next().unwrap_or_default())
    }

    /// Replaces the buffer's content with the next lines, or gives a notice. Gives nothing at the end
    /// of the log as it was listed. After an error it may be called again, and loses nothing.
    pub fn next(&mut self, buffer: &mut Vec<u8>) -> Result<Option<Piece>, Error> {
        loop {
            if let Some(notice) = self.waiting.pop_front() {
                buffer.clear();
                return Ok(Some(Piece { part: self.part, content: Content::Notice(notice) }));
            }
            if let Some(content) = self.lines.next(buffer, self.piece_bytes)? {
                if content == Content::Lines && self.skips_as_eventless(buffer) {
                    continue;
                }
                return Ok(Some(Piece { part: self.part, content }));
            }
            let is_last = self.part + 1 == self.log.parts.len();
            let is_final = !(is_last && self.log.in_progress);
            if let Some(notice) = self.unfinished_tail().filter(|_| is_final) {
                self.has_named_cut = true;
                self.waiting.push_back(notice);
            } else if is_last {
                return Ok(None);
            } else {
                self.part += 1;
                self.lines = lines_of(&self.log.parts[self.part]);
                self.has_named_cut = false;
                self.note_missing_parts();
            }
        }
    }

    /// At the end of a log in progress: the notice that would come if it never grew again. A running
    /// application's log usually ends so, and so does that of one that was killed.
    pub fn unfinished_tail(&self) -> Option<Notice> {
        self.lines.unfinished_tail().filter(|_| !self.has_named_cut)
    }

    /// Takes a newer listing of the log, expanded. If it says yes, [`Reader::next`] goes on as if it had
    /// read that one from the start. If not, the log was replaced, cut or compacted: start a new reader.
    pub fn follow(&mut self, newer: &Log) -> Result<bool, Error> {
        if newer.fingerprint() != self.log.fingerprint() {
            if !self.may_continue_in(newer) || !self.lines.text.file.follow(&newer.parts[self.part].source)? {
                return Ok(false);
            }
            self.lines.forget_end();
            self.log = newer.clone();
        }
        Ok(true)
    }

    fn may_continue_in(&self, newer: &Log) -> bool {
        let (current, Some(next)) = (&self.log.parts[self.part], newer.parts.get(self.part)) else {
            return false;
        };
        let is_same_part = |old: &Part, new: &Part| {
            old.final_address() == new.final_address() && old.missing_before == new.missing_before
        };
        let mut earlier = self.log.parts.iter().zip(&newer.parts).take(self.part);
        let (before, now) = (&current.source.file, &next.source.file);
        let is_rewritten = !self.log.in_progress && before.size == now.size && before != now;
        newer.lacks_status_file() == self.log.lacks_status_file()
            && earlier.all(|(old, new)| is_same_part(old, new) && old.source.file == new.source.file)
            && is_same_part(current, next)
            && current.source.members.is_empty()
            && !is_rewritten
            && !self.has_named_cut
    }

    /// A small file can unpack to a billion bad lines, which would take minutes to judge one by one.
    fn skips_as_eventless(&mut self, lines: &[u8]) -> bool {
        let limit = limits::EVENTLESS_LINES;
        if memchr::memmem::find(lines, b"\"Event\"").is_some() {
            self.eventless_lines = 0;
        } else if self.eventless_lines <= limit {
            self.eventless_lines += memchr::memchr_iter(b'\n', lines).count();
            if self.eventless_lines > limit {
                let problem =
                    format!("holds no event for over {limit} lines, and is skipped up to the next one");
                self.waiting.push_back(Notice::Refused { problem });
            }
        }
        self.eventless_lines > limit
    }

    fn note_missing_parts(&mut self) {
        let count = self.log.parts[self.part].missing_before;
        self.waiting.extend((count > 0).then_some(Notice::MissingParts { count }));
    }
}

/// Each line of a piece, without the white space around it.
pub fn lines(piece: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', piece)
        .map(move |end| piece[std::mem::replace(&mut start, end + 1)..end].trim_ascii())
}

fn lines_of(part: &Part) -> Lines {
    Lines::new(Unpacker::new(&part.source), Start::Newline)
}
