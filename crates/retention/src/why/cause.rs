//! The causes of a missing DAG, by name.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// Nothing is lost.
    None,
    RetainedStages,
    RetainedJobs,
    RetainedTasks,
    RetainedRootRdds,
    EmptyJob,
    SkippedStage,
    NoTasks,
    OverwrittenAsSkipped,
    DroppedEvents,
    CutLog,
    BrokenLog,
    Compacted,
    ExcludedEvents,
    LineTooLong,
    OldLog,
    DrawingStageLink,
    DrawingLabel,
    DrawingSize,
}

impl Cause {
    pub fn slug(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::RetainedStages => "retained-stages",
            Self::RetainedJobs => "retained-jobs",
            Self::RetainedTasks => "retained-tasks",
            Self::RetainedRootRdds => "retained-root-rdds",
            Self::EmptyJob => "empty-job",
            Self::SkippedStage => "skipped-stage",
            Self::NoTasks => "no-tasks",
            Self::OverwrittenAsSkipped => "overwritten-as-skipped",
            Self::DroppedEvents => "dropped-events",
            Self::CutLog => "cut-log",
            Self::BrokenLog => "broken-log",
            Self::Compacted => "compacted",
            Self::ExcludedEvents => "excluded-events",
            Self::LineTooLong => "line-too-long",
            Self::OldLog => "old-log",
            Self::DrawingStageLink => "drawing-stage-link",
            Self::DrawingLabel => "drawing-label",
            Self::DrawingSize => "drawing-size",
        }
    }

    /// Whether a higher limit brings the DAG back.
    pub fn is_retention(self) -> bool {
        matches!(
            self,
            Self::RetainedStages | Self::RetainedJobs | Self::RetainedTasks | Self::RetainedRootRdds
        )
    }
}

impl serde::Serialize for Cause {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.slug())
    }
}
