//! One log's replay: keeps its place, and names what is wrong there.

use std::sync::Arc;

use logs::{Codec, Log, Notice, Obstacle, Reader};
use model::{AnomalyKind, Application, Blobs, BulkWriter, MemoryBlobs, Source};

use crate::fold::Fold;
use crate::pipeline::{self, Delivery, Line, Place};
use crate::redact::Redactor;

#[derive(Clone, Debug)]
pub struct Options {
    pub redactor: Redactor,
    pub threads: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self { redactor: Redactor::default(), threads: logs::all_cores() }
    }
}

/// Replays an expanded log as it stands, into memory.
pub fn replay(log: &Log, options: Options) -> Result<Application, logs::Error> {
    let mut replay = Replay::new(log, options, Arc::new(MemoryBlobs::default()));
    replay.read(|_| ())?;
    Ok(replay.finish())
}

pub struct Replay {
    reader: Reader,
    fold: Fold,
    threads: usize,
    part: Option<usize>,
}

impl Replay {
    /// `log` must be expanded. Bulk data goes to `blobs` as it is made.
    pub fn new(log: &Log, options: Options, blobs: Arc<dyn Blobs>) -> Self {
        let mut fold = Fold::new(options.redactor, BulkWriter::new(blobs));
        fold.anomalies.enter(log.parts()[0].name());
        if log.compacted() {
            fold.anomalies
                .add(AnomalyKind::Compacted, "Spark compacted this log, which drops finished jobs for good");
        }
        Self { reader: Reader::new(log), fold, threads: options.threads, part: None }
    }

    /// Reads to the end of the log as it was last given. After an error it may be called again.
    ///
    /// `progress` gets how much of the log's stored size is read, after each piece. It may block.
    pub fn read(&mut self, mut progress: impl FnMut(u64) + Send) -> Result<(), logs::Error> {
        let Self { reader, fold, threads, part: current } = self;
        let log = reader.log().clone();
        pipeline::run(reader, *threads, |Place { part, stored_bytes }, delivery| {
            if current.replace(part) != Some(part) {
                fold.anomalies.enter(log.parts()[part].name());
            }
            match delivery {
                Delivery::Lines(lines) => lines.iter().for_each(|line| apply(fold, line)),
                Delivery::Notice(notice) => note(fold, &notice),
            }
            progress(stored_bytes)
        })
    }

    /// Takes a newer listing of the log, expanded, for the next [`read`](Self::read). If it says no,
    /// the log was replaced, cut or compacted, and needs a new replay.
    pub fn follow(&mut self, newer: &Log) -> Result<bool, logs::Error> {
        self.reader.follow(newer)
    }

    /// The application so far. It adds nothing to the blobs, and the replay can go on.
    pub fn snapshot(&self) -> Application {
        let mut fold = self.fold.clone();
        fold.bulk.keep_inline();
        finish(fold, &self.reader)
    }

    pub fn finish(self) -> Application {
        finish(self.fold, &self.reader)
    }
}

#[inline]
fn apply(fold: &mut Fold, line: &Line<'_>) {
    fold.anomalies.line += 1;
    match line {
        Line::Blank => {}
        Line::Event(event, length) => fold.apply(event, *length),
        Line::Doubtful(bytes) => match events::decode(&events::repair(bytes)) {
            Ok(event) => {
                fold.anomalies.add(AnomalyKind::RepairedText, "text that is not valid Unicode was replaced");
                fold.apply(&event, bytes.len());
            }
            Err(error @ events::Error::NotJson(_)) => {
                fold.anomalies.add(AnomalyKind::BadLine, error.to_string())
            }
            Err(error) => fold.anomalies.add(AnomalyKind::BadEvent, error.to_string()),
        },
    }
}

fn note(fold: &mut Fold, notice: &Notice) {
    let kind = match notice {
        Notice::LongLine { .. } => AnomalyKind::LineTooLong,
        Notice::CutTail => AnomalyKind::CutTail,
        Notice::CorruptBlock { .. } | Notice::Refused { .. } => AnomalyKind::CorruptData,
        Notice::MissingParts { .. } => AnomalyKind::MissingPart,
        Notice::NoStatusFile => AnomalyKind::NoStatusFile,
    };
    // It stands where the next line would, and only a long line takes that line's number for good.
    fold.anomalies.line += 1;
    fold.anomalies.add(kind, notice.to_string());
    fold.anomalies.line -= u64::from(kind != AnomalyKind::LineTooLong);
}

fn finish(mut fold: Fold, reader: &Reader) -> Application {
    if let Some(notice) = reader.unfinished_tail() {
        note(&mut fold, &notice);
    }
    let log = reader.log();
    let source = Source {
        modified: log.modified(),
        in_progress: log.in_progress(),
        compacted: log.compacted(),
        zstd: log.codec() == Some(Codec::Zstd),
        rolled: log.is_rolled(),
        unreadable_by_spark: log.obstacles().first().map(|&obstacle| explain(obstacle).to_owned()),
        ..Source::default()
    };
    fold.finish(crate::summarize::stand_in_name(log), source)
}

fn explain(obstacle: Obstacle) -> &'static str {
    match obstacle {
        Obstacle::Zip => "it is inside a zip",
        Obstacle::Gzip => "it is compressed with gzip",
        Obstacle::DatabricksParts => "it is in Databricks' rolled parts",
        Obstacle::MisleadingName => "what follows the last dot in its name is not its codec",
        Obstacle::MissingPart => "one of its rolled files is missing",
        Obstacle::NoStatusFile => "its folder has no appstatus_ file",
        Obstacle::Reformatted => "it was saved again in another encoding or layout",
    }
}
