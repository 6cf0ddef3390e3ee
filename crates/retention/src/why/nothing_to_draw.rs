//! The log is whole and no limit is reached, and still Spark has no DAG for the page.

use model::StageStatus;
use model::format::counted;

use super::case::Case;
use super::{Cause, Finding, Subject};
use crate::Shown;

pub fn find(case: &Case) -> Option<Finding> {
    let subject = case.subject;
    if let Subject::Job(_) = subject {
        return (case.at_best() == Shown::NoDag).then(|| {
            let reason = format!(
                "There is nothing to draw: {subject} has no stages, because its action ran on zero partitions. Spark's \
                 advice to raise a limit does not apply."
            );
            Finding::certain(Cause::EmptyJob, reason)
        });
    }

    let stage = case.stage().filter(|_| case.at_best() == Shown::NoTasks)?;
    let tasks = stage.work().counts.completed + stage.work().counts.failed + stage.work().counts.killed;
    let stops = "A stage's page stops before the DAG when it has no tasks.";
    if stage.overwritten_by.is_some()
        && !stage.tasks.is_empty()
        && case.simulator.spark.version.has_status_store()
    {
        let job = stage.job_ids.last()?;
        let reason = format!(
            "The stage ran {}. Then job {job}, which shared it, listed it again, and at that job's end Spark replaced its \
             row with an empty, skipped one. {stops}",
            counted(tasks.unsigned_abs(), "task")
        );
        return Some(Finding::certain(Cause::OverwrittenAsSkipped, reason));
    }
    let (cause, reason) = match (stage.status, stage.done_by) {
        _ if stage.work.is_some() => return None,
        (StageStatus::Skipped, Some(by)) => {
            (Cause::SkippedStage, format!("It was skipped, since stage {} had already done its work.", by.id))
        }
        (StageStatus::Skipped, None) => {
            (Cause::SkippedStage, "It was skipped: no job needed it to run.".into())
        }
        (StageStatus::Complete, _) if stage.task_count > 0 => return None,
        _ => (Cause::NoTasks, "None of its tasks had started by the time that it, or the log, ended.".into()),
    };
    Some(Finding::certain(cause, format!("{reason} {stops}")))
}
