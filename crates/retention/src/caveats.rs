//! What to know beside an answer: where the log is not what Spark would read, and which settings do nothing.

use model::format::{count, counted};
use model::{Anomaly, AnomalyKind, Application};

use crate::scenario::{Spark, TRIED_IN_VAIN, log_version, own_limit};
use crate::simulate::Simulator;
use crate::words::list;
use crate::{Limit, Scenario, Ui, Version};

/// The subject of a sentence.
pub fn name_of(version: Version, ui: Ui) -> String {
    match ui {
        Ui::History => format!("Spark {version}'s history server"),
        Ui::Live => format!("Spark {version}'s live UI"),
    }
}

/// `line 7 of FILE`.
pub fn place(anomaly: &Anomaly) -> String {
    match anomaly.line {
        0 => anomaly.file.clone(),
        line => format!("line {} of {}", count(line), anomaly.file),
    }
}

pub fn about_the_log(application: &Application, simulator: &Simulator) -> Vec<String> {
    let (source, Spark { version, ui, max_line_bytes }) = (&application.source, simulator.spark);
    let mut notes = Vec::new();
    let mut damage = application.anomalies.iter().filter(|anomaly| anomaly.kind.is_damage());
    if let Some(first) = damage.next() {
        let more = damage.fold(first.count - 1, |sum, anomaly| sum + anomaly.count);
        let more = if more == 0 { String::new() } else { format!(", and {}", counted(more, "more fault")) };
        let is_cut = application.anomalies.iter().any(|anomaly| anomaly.kind == AnomalyKind::CutTail);
        let refusal = match refusal(application) {
            _ if ui == Ui::Live => "",
            Some(_) => " Spark itself would not load it.",
            None if is_cut && !source.in_progress => {
                " Spark itself may not load it: unless the name ends in .inprogress, it refuses a last line that is cut."
            }
            None => "",
        };
        notes.push(format!(
            "The log is damaged ({} at {}{more}), so this answer is for the events that were read.{refusal}",
            first.kind.slug(),
            place(first)
        ));
    }
    if source.compacted {
        notes.push("The log was compacted, so this answer is for the events that are left.".into());
    }
    if simulator.spark.is_estimate() {
        notes.push("This is an estimate: the live UI trims in the background, so it may keep a few rows more or fewer.".into());
    }
    if ui == Ui::Live {
        return notes;
    }

    let too_new =
        log_version(application).is_some_and(Version::has_status_store) && !version.has_status_store();
    let form = source
        .unreadable_by_spark
        .as_ref()
        .map(|why| format!("Spark does not read the log in this form ({why})"));
    let form = form.or_else(|| {
        let lacks = [
            (source.rolled && !version.at_least(3, 0, 0), "reads no rolled logs"),
            (source.zstd && !version.has_status_store(), "reads no zstd"),
            (too_new, "may stop at the first event that it does not know in a newer log"),
        ];
        let lacks: Vec<_> = lacks.iter().filter(|lack| lack.0).map(|lack| lack.1.to_owned()).collect();
        (!lacks.is_empty()).then(|| format!("Spark {version} {}", list(&lacks)))
    });
    notes
        .extend(form.map(|form| format!("{form}. This answer is for the log's events, as if it read them.")));
    let is_from_3 = log_version(application).is_some_and(|own| own.at_least(3, 0, 0));
    if is_from_3 && !version.at_least(3, 0, 0) && !application.executions.is_empty() {
        notes.push(format!("Spark {version} misreads the SQL events of a log this new, so it may keep other queries than these."));
    }
    if source.longest_line > u64::from(max_line_bytes) {
        notes.push(format!(
            "Spark {version} skips lines over {} bytes, and the log's longest has {}. This answer leaves out the job \
             starts on such lines, but no other event.",
            count(max_line_bytes),
            count(source.longest_line)
        ));
    }
    notes
}

/// The damage that makes a history server refuse the whole log. It forgives a cut line only in a log
/// whose name says that it is in progress. A cut in zstd often leaves whole lines, which it does read.
pub fn refusal(application: &Application) -> Option<&Anomaly> {
    application.anomalies.iter().find(|anomaly| match anomaly.kind {
        AnomalyKind::BadLine | AnomalyKind::CorruptData => true,
        AnomalyKind::CutTail => !application.source.in_progress && !application.source.zstd,
        _ => false,
    })
}

/// `loses_job_rows` says that `retainedJobs` does matter here.
pub fn about_the_settings(
    application: &Application,
    scenario: &Scenario,
    spark: Spark,
    loses_job_rows: bool,
) -> Vec<String> {
    let limits = scenario.limits(application);
    let mut notes = Vec::new();
    let in_the_log = |key| application.property(key).is_some();
    for (key, instead) in TRIED_IN_VAIN.into_iter().filter(|vain| scenario.sets(vain.0) || in_the_log(vain.0))
    {
        notes.push(format!("{key} does nothing for DAGs: {instead}."));
    }

    let raised = |limit: Limit, value: Option<u32>| value > Some(limit.default_value());
    let jobs = [scenario.given_limits().get(&Limit::Jobs).copied(), own_limit(application, Limit::Jobs)];
    if spark.version.has_status_store()
        && !loses_job_rows
        && jobs.into_iter().any(|value| raised(Limit::Jobs, value))
    {
        notes.push(format!(
            "{} does nothing for DAGs from Spark 2.3: it decides which jobs are listed, and never which have a DAG.",
            Limit::Jobs.key()
        ));
    }

    let only_on_application = Limit::ALL.into_iter().filter_map(|limit| {
        let own =
            own_limit(application, limit).filter(|&own| own > limits[limit] && raised(limit, Some(own)))?;
        Some(format!("{}={own}", limit.key()))
    });
    let only_on_application: Vec<_> = only_on_application.collect();
    if spark.ui == Ui::History && !only_on_application.is_empty() {
        notes.push(format!(
            "The application ran with {}, which does nothing here: a history server uses its own settings.",
            list(&only_on_application)
        ));
    }
    for limit in scenario.given_limits().keys().filter(|limit| !limit.exists_in(spark.version)) {
        notes.push(format!("{} does nothing: Spark {} has no such setting.", limit.key(), spark.version));
    }
    notes
}
