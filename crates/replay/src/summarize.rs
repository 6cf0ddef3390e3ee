//! Lists a log from its first and last lines.

use logs::{Log, Reader};
use model::Summary;

use crate::header::Header;

/// Spark writes the start and the environment within its first few lines, unless executors register first.
const MOST_HEAD_LINES: usize = 20_000;
/// The end is nearly always the last line. The second size is as far back as Spark looks for it.
const TAIL_BYTES: [usize; 2] = [4 << 10, 1 << 20];

/// What replaying the expanded `log` would give as its summary, less the totals.
pub fn summarize(log: &Log) -> Result<Summary, logs::Error> {
    summarize_or(log, || None)
}

/// The same, but if the log's end can be reached only by reading all of it, `instead` is asked first.
pub fn summarize_or(log: &Log, instead: impl FnOnce() -> Option<Summary>) -> Result<Summary, logs::Error> {
    let mut header = Header::default();
    let mut buffer = Vec::new();
    let mut reader = Reader::for_head(log);
    let mut lines_read = 0;
    while !(header.started && header.has_environment) && lines_read < MOST_HEAD_LINES {
        if reader.next(&mut buffer)?.is_none() {
            return Ok(header.finish(stand_in_name(log)));
        }
        lines_read += observe(&mut header, &buffer);
    }
    // As for Spark, an application has not ended while its log's name says that it is running.
    for wanted in TAIL_BYTES {
        if header.has_ended() || log.in_progress() {
            break;
        }
        if let Some(tail) = logs::tail(log, wanted)? {
            observe(&mut header, &tail);
            continue;
        }
        if let Some(summary) = instead() {
            return Ok(summary);
        }
        while reader.next(&mut buffer)?.is_some() {
            observe(&mut header, &buffer);
        }
        break;
    }
    Ok(header.finish(stand_in_name(log)))
}

/// Gives the number of lines.
fn observe(header: &mut Header, text: &[u8]) -> usize {
    let mut observe_line = |line: &str| {
        if Header::reads(&events::name_of(line)?) {
            header.observe(&events::decode(line)?);
        }
        Ok::<_, events::Error>(())
    };
    let observe_bytes = |bytes: &&[u8]| {
        if !simdutf8::basic::from_utf8(bytes).is_ok_and(|line| observe_line(line).is_ok()) {
            // What is wrong with it is named when the log is replayed.
            let _ = observe_line(&events::repair(bytes));
        }
    };
    logs::lines(text).inspect(observe_bytes).count()
}

/// For a log that gives no application id. It does not change when the application ends.
pub fn stand_in_name(log: &Log) -> &str {
    log.name().trim_end_matches(".inprogress")
}
