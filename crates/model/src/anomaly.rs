//! What was wrong or odd in a log.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Anomaly {
    pub kind: AnomalyKind,
    /// The file within the log, and the line in it, from 1. Of the first case, if there are several.
    pub file: String,
    pub line: u64,
    pub detail: String,
    /// How many cases this entry stands for.
    pub count: u64,
    /// How many jobs had started by then.
    pub jobs_before: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum AnomalyKind {
    /// A line that is not JSON. Spark refuses the whole log.
    BadLine,
    /// JSON that lacks what its event needs. Spark stops reading there, in silence.
    BadEvent,
    LineTooLong,
    /// A file ends inside a line or a compressed block.
    CutTail,
    /// Compressed data that cannot be decoded, or that is past a limit.
    CorruptData,
    MissingPart,
    /// The log has no ApplicationStart, so the application's name and id are guesses.
    MissingStart,
    DroppedJobStart,
    DroppedStageSubmitted,
    DroppedStageCompleted,
    DroppedTaskStart,
    /// The application ended with a job still running: it was stopped, or the JobEnd was dropped.
    JobNeverEnded,
    Compacted,
    /// A rolled log lacks the file that says whether it is complete.
    NoStatusFile,
    /// Bytes that are not UTF-8, or half a surrogate pair, were replaced.
    RepairedText,
    UnknownEvent,
}

impl AnomalyKind {
    pub fn slug(self) -> &'static str {
        match self {
            Self::BadLine => "bad-line",
            Self::BadEvent => "bad-event",
            Self::LineTooLong => "line-too-long",
            Self::CutTail => "cut-tail",
            Self::CorruptData => "corrupt-data",
            Self::MissingPart => "missing-part",
            Self::MissingStart => "missing-start",
            Self::DroppedJobStart => "dropped-job-start",
            Self::DroppedStageSubmitted => "dropped-stage-submitted",
            Self::DroppedStageCompleted => "dropped-stage-completed",
            Self::DroppedTaskStart => "dropped-task-start",
            Self::JobNeverEnded => "job-never-ended",
            Self::NoStatusFile => "no-status-file",
            Self::Compacted => "compacted",
            Self::RepairedText => "repaired-text",
            Self::UnknownEvent => "unknown-event",
        }
    }

    /// Whether events are missing because of it. The others are only worth knowing.
    pub fn is_damage(self) -> bool {
        !matches!(
            self,
            Self::JobNeverEnded
                | Self::Compacted
                | Self::NoStatusFile
                | Self::RepairedText
                | Self::UnknownEvent
        )
    }

    /// Whether it is the trace of an event that the log should hold and does not.
    pub fn is_dropped_event(self) -> bool {
        matches!(
            self,
            Self::DroppedJobStart
                | Self::DroppedStageSubmitted
                | Self::DroppedStageCompleted
                | Self::DroppedTaskStart
        )
    }
}
