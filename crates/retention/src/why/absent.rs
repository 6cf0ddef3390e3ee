//! The events that the DAG needs never reach Spark's UI. No retention limit is to blame.

use model::format::{count, counted};
use model::{AnomalyKind, Application};

use super::case::Case;
use super::{Cause, Finding, Subject};
use crate::caveats::{place, refusal};
use crate::scenario::{MAX_LINE_LENGTH, log_version};
use crate::words::ranges;
use crate::{Error, Shown, Ui};

pub const EXCLUDED_PATTERNS: &str = "spark.eventLog.excludedPatterns";

/// A history server gives up on the log before it gets to the subject.
pub fn unreadable(case: &Case) -> Option<Finding> {
    let (application, who, subject) = (case.application, case.who(), case.subject);
    if case.simulator.spark.ui == Ui::Live {
        return None;
    }
    if let Some(damage) = refusal(application) {
        let (cause, fault) = match damage.kind {
            AnomalyKind::CutTail => (Cause::CutLog, "is cut short, and is not named .inprogress"),
            AnomalyKind::BadLine => (Cause::BrokenLog, "has a line that is not JSON"),
            _ => (Cause::BrokenLog, "has compressed data that cannot be read"),
        };
        let reason =
            format!("The log {fault}: see {}. Spark gives up on the whole log there.", place(damage));
        let shows = format!("{who} cannot open this application, so {subject} has no page.");
        return Some(Finding::certain(cause, reason).showing(Shown::NoPage, shows));
    }

    let bad_event = case.anomaly(|kind| kind == AnomalyKind::BadEvent)?;
    let first_job = match subject {
        Subject::Job(id) => id,
        Subject::Stage { .. } => *case.stage()?.job_ids.first()?,
    };
    let earlier_jobs = application.jobs.partition_point(|job| job.id < first_job);
    (earlier_jobs >= bad_event.jobs_before as usize).then(|| {
        let reason = format!(
            "An event lacks what it needs at {} ({}). Spark most likely stops reading there, in silence, and {subject} \
             comes later.",
            place(bad_event),
            bad_event.detail
        );
        Finding::likely(Cause::BrokenLog, reason).showing(Shown::NoPage, format!("{who} probably has no page for {subject}."))
    })
}

/// The subject's start, or more, is missing from what Spark reads.
pub fn find(case: &Case) -> Result<Finding, Error> {
    let finding = why_missing(case)?;
    if case.simulator.spark.ui == Ui::History {
        return Ok(finding);
    }
    let shows = format!(
        "{} got its events apart from the log, which cannot tell what it showed for {}.",
        case.who(),
        case.subject
    );
    Ok(Finding { likely: true, ..finding }.showing(case.shown(), shows))
}

fn why_missing(case: &Case) -> Result<Finding, Error> {
    let (application, subject) = (case.application, case.subject);
    let lacks = match (subject, case.at_best()) {
        (Subject::Job(_), _) if case.target.is_some() => {
            format!("The log holds the end of {subject}, but not its start")
        }
        _ if case.target.is_none() => format!("The log holds no event of {subject}"),
        _ if case.start_line_bytes().is_none() => {
            format!("The log holds {subject}, but not the job start that has its graph")
        }
        (_, Shown::NoTasks) => format!("The log holds the start of none of {subject}'s tasks"),
        _ => format!("The log does not hold the submission of {subject}"),
    };
    let (id, last) = match subject {
        Subject::Job(id) => (id, application.jobs.last().map(|job| job.id)),
        Subject::Stage { id, .. } => (id, application.stages.last().map(|stage| stage.key.id)),
    };
    let after_the_last = case.target.is_none() && last.is_none_or(|last| id > last);
    let only_attempt_is_unknown = case.target.is_none()
        && matches!(subject, Subject::Stage { .. })
        && !application.attempts(id).is_empty();

    if let Some(finding) = too_long(case).or_else(|| excluded(case, &lacks)) {
        return Ok(finding);
    }
    if application.source.compacted && (!after_the_last || last.is_none()) {
        let file =
            case.anomaly(|kind| kind == AnomalyKind::Compacted).map_or("a .compact file", |it| &it.file);
        let reason = format!(
            "{lacks}. A history server has compacted the log into {file}, which deletes the events of finished jobs."
        );
        return Ok(Finding::certain(Cause::Compacted, reason));
    }
    if (after_the_last || only_attempt_is_unknown) && application.summary.ended.is_none() {
        let cut = case
            .anomaly(|kind| kind == AnomalyKind::CutTail)
            .map_or_else(String::new, |cut| format!(", at {}", place(cut)));
        let reason = format!(
            "{lacks}, and stops before the application's end{cut}. If {subject} ran, it most likely ran after that."
        );
        return Ok(Finding::likely(Cause::CutLog, reason));
    }
    if after_the_last || only_attempt_is_unknown {
        return Err(not_found(application, subject));
    }
    if let Some(damage) =
        case.anomaly(|kind| matches!(kind, AnomalyKind::MissingPart | AnomalyKind::LineTooLong))
    {
        return Ok(match damage.kind {
            AnomalyKind::MissingPart => Finding::likely(
                Cause::BrokenLog,
                format!(
                    "{lacks}. It was most likely in a part of the log that is missing: {}.",
                    damage.detail
                ),
            ),
            _ => Finding::likely(
                Cause::LineTooLong,
                format!("{lacks}. It is most likely on {}, which is too long to read.", place(damage)),
            ),
        });
    }
    Ok(dropped(case, &lacks))
}

fn too_long(case: &Case) -> Option<Finding> {
    let max = case.simulator.spark.max_line_bytes;
    let bytes = case.start_line_bytes().filter(|&bytes| bytes > max)?;
    let reason = format!(
        "The job start that has its graph is a line of {} bytes. Spark skips any line over {MAX_LINE_LENGTH}, which is {} \
         bytes, and says so only in its own log.",
        count(bytes),
        count(max)
    );
    Some(Finding::certain(Cause::LineTooLong, reason))
}

fn excluded(case: &Case, lacks: &str) -> Option<Finding> {
    let needed: &[&str] = match case.subject {
        Subject::Job(_) => &["SparkListenerJobStart"],
        Subject::Stage { .. } => {
            &["SparkListenerJobStart", "SparkListenerStageSubmitted", "SparkListenerTaskStart"]
        }
    };
    let event = excluded_events(case.application).find(|event| needed.contains(event))?;
    let reason = format!(
        "{lacks}. The application ran with {event} in {EXCLUDED_PATTERNS}, so Spark never wrote those events."
    );
    Some(Finding::certain(Cause::ExcludedEvents, reason))
}

/// The setting came with Spark 4.1.
fn excluded_events(application: &Application) -> impl Iterator<Item = &str> {
    let honoured = log_version(application).is_none_or(|version| version.at_least(4, 1, 0));
    application
        .property(EXCLUDED_PATTERNS)
        .filter(|_| honoured)
        .into_iter()
        .flat_map(|list| list.split(',').map(str::trim))
}

fn dropped(case: &Case, lacks: &str) -> Finding {
    let signs = case.application.anomalies.iter().filter(|anomaly| anomaly.kind.is_dropped_event());
    let signs: u64 = signs.map(|anomaly| anomaly.count).sum();
    let first = case.anomaly(AnomalyKind::is_dropped_event);
    let skips_empty_jobs = log_version(case.application).is_none_or(|version| !version.at_least(3, 0, 0));
    let queue = "Most likely the driver's listener queue was full, and dropped events.";
    match first {
        Some(first) => {
            let signs = counted(signs, "sign");
            Finding::likely(
                Cause::DroppedEvents,
                format!("{lacks}. It has {signs} of missing events, the first at {}. {queue}", place(first)),
            )
        }
        None if case.target.is_none() && skips_empty_jobs && matches!(case.subject, Subject::Job(_)) => {
            Finding::likely(
                Cause::EmptyJob,
                format!(
                    "{lacks}, and no sign that events are missing. Most likely it was an action on zero partitions, which \
                 before Spark 3.0 takes an id and logs nothing."
                ),
            )
        }
        None => Finding::likely(
            Cause::DroppedEvents,
            format!(
                "{lacks}, though it holds later ones. {queue} A job that fails while its stages are being made leaves the same gap."
            ),
        ),
    }
}

fn not_found(application: &Application, subject: Subject) -> Error {
    let (kind, mut ids): (_, Vec<u32>) = match subject {
        Subject::Job(_) => ("jobs".into(), application.jobs.iter().map(|job| job.id).collect()),
        Subject::Stage { id, .. } => match application.attempts(id) {
            [] => ("stages".into(), application.stages.iter().map(|stage| stage.key.id).collect()),
            attempts => {
                (format!("attempts of stage {id}"), attempts.iter().map(|stage| stage.key.attempt).collect())
            }
        },
    };
    ids.dedup();
    let known =
        if ids.is_empty() { format!("it has no {kind}") } else { format!("its {kind} are {}", ranges(&ids)) };
    Error::NotFound(format!("{} has no {subject}: {known}", application.summary.id))
}
