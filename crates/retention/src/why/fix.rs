//! What to do about each cause.

use std::collections::BTreeMap;

use super::Cause;
use super::absent::EXCLUDED_PATTERNS;
use super::case::Case;
use crate::scenario::{LONGEST_LINE, MAX_LINE_LENGTH, STORE_PATH, log_version};
use crate::words::list;
use crate::{Limits, Shown, Ui};

pub fn settings(case: &Case, cause: Cause) -> BTreeMap<&'static str, u32> {
    match case.target {
        Some(target) if cause.is_retention() => case
            .simulator
            .fix(target, &case.limits)
            .into_iter()
            .map(|(limit, value)| (limit.key(), value))
            .collect(),
        _ if cause == Cause::LineTooLong => {
            let readable = case.start_line_bytes().filter(|&bytes| bytes <= LONGEST_LINE);
            readable.map(|bytes| (MAX_LINE_LENGTH, bytes)).into_iter().collect()
        }
        _ => BTreeMap::new(),
    }
}

pub fn remedy(case: &Case, cause: Cause, fix: &BTreeMap<&str, u32>) -> String {
    if !fix.is_empty() {
        let values: Vec<_> = fix.iter().map(|(key, value)| format!("{key} to {value} or more")).collect();
        return format!("Set {}. {}", list(&values), where_to_set(case));
    }
    let drawn_here = "dagback draws this DAG from the same log.";
    match cause {
        Cause::None => String::new(),
        Cause::EmptyJob => "There is nothing to fix, and no setting changes it.".into(),
        Cause::SkippedStage | Cause::NoTasks | Cause::OverwrittenAsSkipped => {
            format!("No setting changes it. The stage's graph is part of its job's DAG, and {drawn_here}")
        }
        Cause::DroppedEvents => {
            let old = log_version(case.application).is_some_and(|version| !version.has_status_store());
            format!(
                "No setting brings the events back. The driver's own log says if it dropped any. For the next run, raise \
                 spark.scheduler.listenerbus.eventqueue.{} on the application.",
                if old { "size" } else { "capacity" }
            )
        }
        Cause::CutLog => {
            "No setting helps. Fetch the log again if the application is still running or the copy was cut. \
                          Spark reads what there is of a cut log only if its name ends in .inprogress."
                .into()
        }
        Cause::BrokenLog => {
            "No setting helps. Restore the log, or take the broken line out of a copy. dagback reads all \
                             the rest as it is."
                .into()
        }
        Cause::Compacted => {
            "The events are gone, and no setting restores them. To keep those of later logs, unset \
                             spark.history.fs.eventLog.rolling.maxFilesToRetain on the history server."
                .into()
        }
        Cause::ExcludedEvents => format!(
            "The events are gone, and no setting restores them. For the next run, take that name out of {EXCLUDED_PATTERNS}."
        ),
        Cause::LineTooLong => {
            "No setting lets Spark read a line that long. Cut the job's lineage with a checkpoint.".into()
        }
        Cause::OldLog => {
            "No setting adds what was never logged. Run the application on Spark 1.4 or later.".into()
        }
        Cause::DrawingStageLink => {
            format!("No limit is to blame. Spark 2.4.8 and later do not have this fault, and {drawn_here}")
        }
        _ => format!("No setting changes it, but {drawn_here}"),
    }
}

fn where_to_set(case: &Case) -> String {
    let spark = case.simulator.spark;
    if spark.ui == Ui::Live {
        return "Do that on the application, with --conf, for its next run. A history server needs the same in its own \
                settings."
            .into();
    }
    let server = "Do that in the history server's own spark-defaults.conf or SPARK_HISTORY_OPTS, and restart it: it never \
                  uses the application's settings.";
    match (spark.version.has_status_store(), case.scenario.sets(STORE_PATH)) {
        (false, _) => server.into(),
        (true, false) => format!("{server} If it has a disk store ({STORE_PATH}), {}.", delete_store(case)),
        (true, true) => format!("{server} It has a disk store ({STORE_PATH}), so {}.", delete_store(case)),
    }
}

fn delete_store(case: &Case) -> String {
    let summary = &case.application.summary;
    let attempt = summary.attempt.as_ref().map_or_else(String::new, |attempt| format!("_{attempt}"));
    format!(
        "delete apps/{}{attempt}.* there too: the store keeps the trimmed result until it is deleted",
        summary.id
    )
}

/// When these settings keep a DAG that Spark's defaults lose, someone who still cannot see it most likely
/// has a server that has not taken them up.
pub fn if_still_missing(case: &Case, cause: Cause) -> Option<String> {
    let spark = case.simulator.spark;
    let raised = cause == Cause::None && spark.ui == Ui::History && case.limits != Limits::default();
    (raised && case.shown_in(&case.simulator.pages(&Limits::default())) != Shown::Dag).then(|| {
        let lost = "Spark's defaults do lose it. If it is still missing, the server has most likely";
        match (spark.version.has_status_store(), case.scenario.sets(STORE_PATH)) {
            (false, _) => format!("{lost} not been restarted with these settings."),
            (true, false) => format!(
                "{lost} not been restarted, or has a disk store ({STORE_PATH}): {}.",
                delete_store(case)
            ),
            (true, true) => format!(
                "{lost} reopened a stale disk store. Stop it, and under {STORE_PATH} {}.",
                delete_store(case).replace(" there too", "")
            ),
        }
    })
}
