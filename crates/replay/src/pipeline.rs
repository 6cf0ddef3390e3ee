//! Decodes a log on several threads and delivers it in order.
//!
//! Every worker does all three steps for a piece: read, decode, deliver. The first and last are taken
//! in turns. So a piece's text stays in one core's cache, and events can borrow from it.

use events::Event;
use logs::{Content, Log, Notice, Piece, Reader};
use parking_lot::{Condvar, Mutex};

/// More would only queue for the two steps that are taken in turns.
const MOST_WORKERS: usize = 8;
/// A log smaller than this, as stored, is read before another thread has started.
const SMALL_LOG_BYTES: u64 = 32 << 10;

#[expect(
    clippy::large_enum_variant,
    reason = "nearly all lines are events, and a box for each would cost more"
)]
pub enum Line<'a> {
    Blank,
    Event(Event<'a>, usize),
    /// It did not decode as it stands.
    Doubtful(&'a [u8]),
}

pub enum Delivery<'a> {
    Lines(&'a [Line<'a>]),
    Notice(Notice),
}

#[derive(Clone, Copy)]
pub struct Place {
    /// An index into the log's parts.
    pub part: usize,
    /// About how much of the log's stored size is behind it.
    pub stored_bytes: u64,
}

fn decode(bytes: &[u8]) -> Line<'_> {
    if bytes.is_empty() {
        return Line::Blank;
    }
    match simdutf8::basic::from_utf8(bytes).map(events::decode) {
        Ok(Ok(event)) => Line::Event(event, bytes.len()),
        _ => Line::Doubtful(bytes),
    }
}

/// Calls `deliver` with each piece's place and content, until the log ends. After an error, every piece
/// that was read has been delivered.
pub fn run(
    reader: &mut Reader,
    threads: usize,
    deliver: impl FnMut(Place, Delivery<'_>) + Send,
) -> Result<(), logs::Error> {
    let workers = if reader.log().size() < SMALL_LOG_BYTES { 1 } else { threads.clamp(1, MOST_WORKERS) };
    let pipeline = Pipeline {
        input: Mutex::new(Input { reader, next_turn: 0, end: None }),
        output: Mutex::new(Output { deliver, turn: 0, has_panicked: false }),
        turn_changed: Condvar::new(),
    };
    std::thread::scope(|scope| {
        for _ in 1..workers {
            scope.spawn(|| pipeline.work());
        }
        pipeline.work();
    });
    pipeline.input.into_inner().end.unwrap_or(Ok(()))
}

struct Pipeline<'r, F> {
    input: Mutex<Input<'r>>,
    output: Mutex<Output<F>>,
    turn_changed: Condvar,
}

struct Input<'r> {
    reader: &'r mut Reader,
    next_turn: u64,
    end: Option<Result<(), logs::Error>>,
}

struct Output<F> {
    deliver: F,
    turn: u64,
    has_panicked: bool,
}

impl<F: FnMut(Place, Delivery<'_>)> Pipeline<'_, F> {
    fn work(&self) {
        let _stop_on_panic = StopOnPanic(self);
        let mut buffer = Vec::new();
        let mut expected_lines = 0;
        while let Some((turn, place, content)) = self.read(&mut buffer) {
            let mut decoded = Vec::with_capacity(expected_lines);
            decoded.extend(logs::lines(&buffer).map(decode));
            expected_lines = decoded.len() + decoded.len() / 4;
            let delivery = match content {
                Content::Lines => Delivery::Lines(&decoded),
                Content::Notice(notice) => Delivery::Notice(notice),
            };
            let mut output = self.output.lock();
            self.turn_changed.wait_while(&mut output, |output| output.turn != turn && !output.has_panicked);
            if output.has_panicked {
                return;
            }
            (output.deliver)(place, delivery);
            output.turn += 1;
            self.turn_changed.notify_all();
        }
    }

    fn read(&self, buffer: &mut Vec<u8>) -> Option<(u64, Place, Content)> {
        let mut input = self.input.lock();
        if input.end.is_some() {
            return None;
        }
        match input.reader.next(buffer) {
            Ok(Some(Piece { part, content })) => {
                input.next_turn += 1;
                Some((
                    input.next_turn - 1,
                    Place { part, stored_bytes: input.reader.stored_bytes_read() },
                    content,
                ))
            }
            end => {
                input.end = Some(end.map(drop));
                None
            }
        }
    }
}

/// Without it, the other workers would wait for ever for the turn of the one that panicked.
struct StopOnPanic<'p, 'r, F>(&'p Pipeline<'r, F>);

impl<F> Drop for StopOnPanic<'_, '_, F> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.output.lock().has_panicked = true;
            self.0.turn_changed.notify_all();
        }
    }
}

/// Gives each event of a log, in order. Lines that hold none are passed over.
pub fn for_each_event(log: &Log, mut visit: impl FnMut(&Event<'_>) + Send) -> Result<(), logs::Error> {
    run(&mut Reader::new(log), logs::all_cores(), |_, delivery| {
        let Delivery::Lines(lines) = delivery else { return };
        for line in lines {
            match line {
                Line::Blank => {}
                Line::Event(event, _) => visit(event),
                Line::Doubtful(bytes) => {
                    _ = events::decode(&events::repair(bytes)).map(|event| visit(&event))
                }
            }
        }
    })
}
